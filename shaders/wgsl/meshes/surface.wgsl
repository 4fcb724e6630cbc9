// Evaluates a material at a pixel: its factors, its maps and the vertices' attributes.

#include "meshes/fetch.wgsl"
#include "meshes/sampler.wgsl"

// A point on a triangle.
struct Fragment {
    triangle: Fetched,
    // The barycentrics at which attributes are read, and their derivatives along a row and down a column.
    weights: vec3f,
    across: vec3f,
    down: vec3f,
}

// The inputs of glTF's BRDF.
struct Surface {
    diffuse: vec3f,
    // The specular reflectance at normal incidence, and at grazing angles.
    reflectance: vec3f,
    grazing: f32,
    // The greatest channel of the first, were it no metal.
    dielectric: f32,
    roughness: f32,
    occlusion: f32,
    // The fraction of the light from behind that passes, before Fresnel's losses.
    transmittance: f32,
    coat: f32,
    coat_roughness: f32,
    sheen: vec3f,
}

// Each of the fragment's maps, or all ones.
var<private> mapped: array<vec4f, MAPS>;

// A pixel's centre may lie outside its triangle, so attributes are read at its edge.
fn fragment_at(triangle: Fetched, at: vec2f) -> Fragment {
    let planes = barycentric_planes(triangle.seen);
    let volumes = vec3(at, run.view.focal_px) * planes;
    let whole = select(volumes.w, 1, volumes.w == 0);
    let exact = volumes.xyz / whole;
    let slopes = transpose(planes);
    let weights = saturate(exact) / max(dot(saturate(exact), vec3(1)), 1e-6);
    return Fragment(triangle, weights, (slopes[0].xyz - exact * slopes[0].w) / whole,
        (slopes[1].xyz - exact * slopes[1].w) / whole);
}

fn sample_maps(it: Fragment) {
    let place = &places[it.triangle.instance.mesh];
    for (var kind = 0u; kind < MAPS; kind++) {
        mapped[kind] = vec4(1);
    }
    for (var left = place.map_kinds; left != 0; left &= left - 1) {
        let kind = firstTrailingBit(left);
        let map = place.maps[kind];
        let uvs = map_corners(it.triangle, map);
        mapped[kind] = filtered(map, uvs * it.weights, uvs * it.across, uvs * it.down);
    }
}

// Linear red, green and blue, and alpha.
fn base_colour(it: Fragment, factors: Factors) -> vec4f {
    let instance = it.triangle.instance;
    let tint = vec4(instance.red, instance.green, instance.blue, 1);
    return factors.colour * tint * mapped[MAP_COLOUR] * (vertex_colours(it.triangle) * it.weights);
}

// A normal of the triangle, in the mesh's space.
fn face_of(it: Fetched) -> vec3f {
    return unit(cross(unit(it.local[1] - it.local[0]), unit(it.local[2] - it.local[0])));
}

// The interpolated unit normal in the mesh's space, or else the face's.
fn local_normal(it: Fragment) -> vec3f {
    let smoothed = vectors_at(it.triangle.vertices + NORMAL_WORD) * it.weights;
    return select(unit(smoothed), face_of(it.triangle), all(smoothed == vec3(0)));
}

// A normal in the mesh's space, as a unit vector in the world on the side that is seen.
fn normal_in_world(it: Fetched, normal: vec3f) -> vec3f {
    let x = it.instance.x_axis;
    let y = it.instance.y_axis;
    let z = it.instance.z_axis;
    let cofactors = mat3x3(cross(y, z), cross(z, x), cross(x, y));
    let largest = greatest(abs(cofactors[0]) + abs(cofactors[1]) + abs(cofactors[2]));
    let volume = dot(it.seen[0], cross(it.seen[1] - it.seen[0], it.seen[2] - it.seen[0]));
    return unit(cofactors * normal / largest) * select(-1.0, 1.0, volume * run.view.handedness < 0);
}

fn greatest(v: vec3f) -> f32 {
    return max(max(v.x, v.y), v.z);
}

// Tilts a unit normal in the mesh's space by the normal map, if there is one.
fn mapped_normal(it: Fragment, factors: Factors, normal: vec3f) -> vec3f {
    let map = places[it.triangle.instance.mesh].maps[MAP_NORMAL];
    if map.levels == 0 {
        return normal;
    }
    let words = it.triangle.vertices + TANGENT_WORD;
    let tangents = mat3x4(unpack4x8snorm(geometry[words.x]), unpack4x8snorm(geometry[words.y]),
        unpack4x8snorm(geometry[words.z]));
    let tangent = unit((tangents * it.weights).xyz);
    var frame = mat2x3(tangent, cross(normal, tangent) * tangents[0].w);
    if geometry[words.x] == 0 {
        frame = cotangent_frame(it.triangle, map, normal);
    }
    let texel = mapped[MAP_NORMAL].xyz * 2 - 1;
    return frame * texel.xy * factors.normal_scale + normal * texel.z;
}

// The gradients of a map's u and −v, of which the longer is a unit vector (Schüler 2013).
fn cotangent_frame(it: Fetched, map: MapSampler, normal: vec3f) -> mat2x3f {
    let uvs = map_corners(it, map);
    let first = uvs[1] - uvs[0];
    let second = uvs[2] - uvs[0];
    let across_first = cross(normal, it.local[1] - it.local[0]);
    let across_second = cross(it.local[2] - it.local[0], normal);
    let along_u = across_second * first.x + across_first * second.x;
    let along_v = across_second * first.y + across_first * second.y;
    let scale = inverseSqrt(max(max(dot(along_u, along_u), dot(along_v, along_v)), 1e-36));
    return mat2x3(along_u, -along_v) * select(scale, -scale, dot(across_first, it.local[2] - it.local[0]) < 0);
}

fn surface_of(it: Fragment, factors: Factors, colour: vec3f) -> Surface {
    let normals = vectors_at(it.triangle.vertices + NORMAL_WORD);
    let curvature = max(length(normals * it.across), length(normals * it.down)) * CURVATURE_ROUGHNESS;
    let metallic = mapped[MAP_METAL_ROUGH].b * factors.metallic;
    let dielectric = saturate(mapped[MAP_SPECULAR_COLOUR].rgb * factors.specular_colour) * factors.specular;

    let entering = colour * (1 - metallic);
    let transmission = mapped[MAP_TRANSMISSION].r * factors.transmission;
    let tint = entering + greatest(-entering);
    var surface: Surface;
    surface.diffuse = mix(entering, tint * TINT_SCATTERING, transmission);
    surface.reflectance = mix(dielectric, colour, metallic);
    surface.dielectric = greatest(dielectric);
    surface.grazing = mix(factors.specular, 1, metallic);
    surface.roughness = min(max(mapped[MAP_METAL_ROUGH].g * factors.roughness, MIN_ROUGHNESS) + curvature, 1);
    surface.occlusion = mix(1, mapped[MAP_OCCLUSION].r, factors.occlusion_strength);
    surface.transmittance = dot(entering, vec3(1.0 / 3)) * transmission;
    surface.coat = mapped[MAP_CLEAR_COAT].r * factors.clear_coat;
    surface.coat_roughness = min(max(factors.clear_coat_roughness, MIN_ROUGHNESS) + curvature, 1);
    surface.sheen = mapped[MAP_SHEEN_COLOUR].rgb * factors.sheen_colour;
    return surface;
}
