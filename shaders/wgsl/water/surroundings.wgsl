// Looks up what stands in, on and under the water. `Region` describes the layout.

#include "common/sample.wgsl"
#include "water/surface.wgsl"

struct Seen {
    // Premultiplied radiance, and transmittance.
    light: vec4f,
    uv: vec2f,
    // How far beyond the surface things lie round here.
    reach: f32,
}

fn on_screen(offset: vec3f) -> vec2f {
    let slope = vec2(dot(offset, view.right), dot(offset, view.down)) / max(dot(offset, view.forward), 1e-4);
    return slope * view.focal_px / vec2f(view.size) + 0.5;
}

// A layer was drawn as flat water would show it, which is along `ray`. A wave sends the ray on along `onward` instead.
fn look_into(region: Region, ray: vec3f, hit: Hit, onward: vec3f) -> Seen {
    if region.size.x == 0 {
        return Seen(vec4(0, 0, 0, 1), vec2(0), 0);
    }
    let reach = sample_image(0, region.first + 2 * region.size.x * region.size.y, vec2(COARSE_SIDE), on_screen(ray)).x;
    let uv = on_screen(ray * hit.distance + onward * (reach / dot(ray, view.forward)));
    return Seen(sample_image(0, region.first, region.size, uv), uv, reach);
}

// The pixel's own reach where it has one.
fn reach_at(region: Region, seen: Seen) -> f32 {
    let own = sample_image(0, region.first + region.size.x * region.size.y, region.size, seen.uv);
    return (own.x + seen.reach * 0.01) / (own.y + 0.01);
}

// The part of the sunlight that reaches a point of the surface.
fn sunlit(at: vec2f) -> f32 {
    if view.shade.size.x == 0 {
        return 1;
    }
    let uv = vec2(dot(vec3(at, 1), view.shade_u), dot(vec3(at, 1), view.shade_v));
    let inside = saturate((0.5 - max(abs(uv.x - 0.5), abs(uv.y - 0.5))) * 100);
    return 1 - (1 - sample_image(0, view.shade.first, view.shade.size, uv).a) * inside * (1 - view.shade_floor);
}
