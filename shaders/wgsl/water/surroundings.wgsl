// Samples the planar reflection, the refraction image and the cascaded shadow maps of the objects round the water.
//
// Waves distort the first two in screen space, in proportion to reach: the view depth from the surface to the object.
// `Region` describes the layout.

#include "common/sample.wgsl"
#include "water/surface.wgsl"

struct Seen {
    // Premultiplied radiance, and transmittance.
    light: vec4f,
    uv: vec2f,
    // The reach from the coarse grid: the mean for the objects near this pixel.
    reach: f32,
}

fn on_screen(offset: vec3f) -> vec2f {
    let slope = vec2(dot(offset, view.right), dot(offset, view.down)) / max(dot(offset, view.forward), 1e-4);
    return (slope * vec2(view.focal_ratio, 1) * view.focal_px + view.shift_px) / vec2f(view.size) + 0.5;
}

// Samples a region with the waves' distortion. It was rendered for flat water, where the ray continues along `ray`. The
// wave deflects it along `onward`. In a mirrored region, the hit itself shows mirrored in the region's plane.
fn look_into(region: Region, is_mirrored: bool, ray: vec3f, hit: Hit, onward: vec3f) -> Seen {
    if region.size.x == 0 {
        return Seen(vec4(0, 0, 0, 1), vec2(0), 0);
    }
    var start = ray * hit.distance;
    var past_plane = 0.0;
    if is_mirrored {
        let lift = hit.point.y - view.level;
        start.y -= 2 * lift;
        past_plane = hit.depth * clamp(-lift * start.y / (start.y * start.y + 1e-6), -1, 1);
    }
    let reach = sample_image(0, region.first + 2 * region.size.x * region.size.y, vec2(COARSE_SIDE), on_screen(start)).x;
    let bent = on_screen(start + onward * (max(reach - past_plane, 0) / dot(ray, view.forward)));
    // Past the frame's edge, a mirror image is more believable than a smear.
    let uv = 1 - abs(1 - abs(bent));
    return Seen(sample_image(0, region.first, region.size, uv), uv, reach);
}

// The pixel's own reach, which falls back to the coarse grid's where the pixel has no depth.
fn reach_at(region: Region, seen: Seen) -> f32 {
    let own = sample_image(0, region.first + region.size.x * region.size.y, region.size, seen.uv);
    return (own.x + seen.reach * COARSE_REACH_WEIGHT) / (own.y + COARSE_REACH_WEIGHT);
}

// The sun's visibility at a point of the surface. `depth` is the pixel's view depth, which selects the cascades.
fn sunlit(at: vec2f, depth: f32) -> f32 {
    var shadow = 0.0;
    var taken = 0.0;
    for (var index = 0u; index < view.shade_count; index++) {
        let cascade = view.shade[index];
        let reached = saturate((cascade.far - depth) / (CASCADE_BLEND * cascade.far));
        let uv = vec2(dot(vec3(at, 1), cascade.u), dot(vec3(at, 1), cascade.v));
        let inside = saturate((0.5 - max(abs(uv.x - 0.5), abs(uv.y - 0.5))) * CASCADE_EDGE_SHARPNESS);
        let weight = (reached - taken) * inside;
        if weight > 0 {
            shadow += weight * (1 - sample_image(0, cascade.first, vec2(view.shade_side), uv).a);
        }
        taken = reached;
    }
    return 1 - shadow * (1 - view.shade_floor);
}
