// Deferred Lambertian shading from the visibility buffer, and the MSAA resolve.
//
// Each triangle of a pixel is shaded once, at the pixel's centre, and the samples are averaged as display colour.

#include "common/texture.wgsl"
#include "meshes/fetch.wgsl"
#include "meshes/samples.wgsl"
#include "meshes/shadows.wgsl"

@group(0) @binding(4) var<storage> samples: array<Samples>;
@group(0) @binding(5) var<storage> texels: array<u32>;
@group(0) @binding(6) var<storage> shadow_map: array<Samples>;
@group(0) @binding(7) var<storage, read_write> opaque: array<vec2u>;

// A texture is identified by the offset of its first texel.
fn texel(texture: u32, index: u32) -> vec4f {
    return from_roots(texels[texture + index]);
}

fn from_roots(bytes: u32) -> vec4f {
    return unpack4x8unorm(bytes) * unpack4x8unorm(bytes);
}

@compute @workgroup_size(PIXEL_GROUP_SIDE, PIXEL_GROUP_SIDE)
fn shade_meshes(@builtin(global_invocation_id) id: vec3u) {
    if any(id.xy >= run.size) {
        return;
    }
    let found = samples[id.y * run.size.x + id.x];
    let at = vec2f(id.xy + vec2(0, run.top)) + 0.5 - run.view.middle;
    var sum = vec4f(0, 0, 0, 1);
    var left = found.inverse_depth > vec4(0);
    for (var sample = 0; sample < 4; sample++) {
        if left[sample] {
            let same = left & (found.numbers == vec4(found.numbers[sample]));
            sum += vec4(shade(fetch(found.numbers[sample]), at), -1) * dot(vec4f(same), vec4(0.25));
            left &= !same;
        }
    }
    let nearest = max(max(found.inverse_depth.x, found.inverse_depth.y), max(found.inverse_depth.z, found.inverse_depth.w));
    let depth = select(1 / max(nearest, 1e-30), run.view.far * (1 - nearest), run.view.far > 0 && nearest > 0);
    opaque[(id.y + run.top) * run.size.x + id.x] = vec2(pack4x8unorm(sum), bitcast<u32>(depth));
}

// Perspective-correct barycentrics at a pixel. Outside the triangle, some are negative.
fn barycentrics(corners: mat3x3f, at: vec2f) -> vec3f {
    let ray = vec3(at, run.view.focal_px);
    // An orthographic view has no perspective to correct.
    let scales = select(vec3(1), 1 / transpose(corners)[2], run.view.far > 0);
    let a = corners[0] * scales.x;
    let b = corners[1] * scales.y;
    let c = corners[2] * scales.z;
    let volumes = ray * mat3x3(cross(b, c - b), cross(c, a - c), cross(a, b - a));
    let whole = dot(ray, cross(b - a, c - a));
    return volumes / select(whole, 1, whole == 0);
}

fn vertex_floats(it: Fetched, word: u32) -> mat3x3f {
    return mat3x3(floats_at(it.vertices.x + word), floats_at(it.vertices.y + word), floats_at(it.vertices.z + word));
}

fn shade(it: Fetched, at: vec2f) -> vec3f {
    let exact = barycentrics(it.seen, at);
    let inside = saturate(exact) / max(dot(saturate(exact), vec3(1)), 1e-6);
    let tints = mat3x4(from_roots(geometry[it.vertices.x + 8]), from_roots(geometry[it.vertices.y + 8]),
        from_roots(geometry[it.vertices.z + 8]));
    var colour = (tints * inside).rgb * vec3(it.instance.red, it.instance.green, it.instance.blue);
    if (it.place.flags & TEXTURED) != 0 {
        let words = vertex_floats(it, 5);
        let uvs = mat3x2(words[0].yz, words[1].yz, words[2].yz);
        colour *= texture_colour(it.place, uvs * inside, uvs * (barycentrics(it.seen, at + vec2(1, 0)) - exact),
            uvs * (barycentrics(it.seen, at + vec2(0, 1)) - exact));
    }
    if (it.place.flags & UNLIT) == 0 {
        let instance = it.instance;
        let cofactors = mat3x3(cross(instance.y_axis, instance.z_axis), cross(instance.z_axis, instance.x_axis),
            cross(instance.x_axis, instance.y_axis));
        let face = cross(it.world[1] - it.world[0], it.world[2] - it.world[0]);
        let toward_us = sign(dot(face, select(run.view.eye - it.world[0], -run.view.forward, run.view.far > 0)));
        let smoothed = vertex_floats(it, 3) * inside;
        let normal = normalize(select(cofactors * smoothed, face, all(smoothed == vec3(0)))) * toward_us;
        let sunlight =
            max(dot(normal, run.lighting.sun), 0) * unshadowed(it.world * inside, normalize(face) * toward_us);
        colour *= run.lighting.direct * sunlight + run.lighting.ambient;
    }
    let light = clamp(colour, vec3(1e-30), vec3(1));
    return select(SRGB_SCALE * pow(light, vec3(1 / SRGB_GAMMA)) - SRGB_OFFSET, light * SRGB_TOE_SLOPE, light < vec3(SRGB_TOE_END));
}

fn wrapped(coordinate: f32, flags: u32, margin: f32) -> f32 {
    let folded = select(coordinate, 2 * abs(coordinate / 2 - round(coordinate / 2)), (flags & MIRROR_U) != 0);
    return select(coordinate, clamp(folded, margin, 1 - margin), (flags & (CLAMP_U | MIRROR_U)) != 0);
}

// `across` and `down` are the screen-space derivatives of the texture coordinates.
fn texture_colour(place: MeshPlace, uv: vec2f, across: vec2f, down: vec2f) -> vec3f {
    let top = place.flags >> 16;
    let long = max(max(length(across), length(down)), 1e-9);
    let margin = min(max(long, 0.5 / f32(1u << top)), 0.5);
    let centre = vec2(wrapped(uv.x, place.flags, margin), wrapped(uv.y, place.flags >> 1, margin));
    let footprint =
        FilterFootprint(centre, select(down, across, length(across) > length(down)), long, min(length(across), length(down)));
    return anisotropic(place.texels, top, footprint).rgb;
}
