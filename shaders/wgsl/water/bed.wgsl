// The bed: stones at two sizes, with sand rising through their gaps, and weed.
//
// Ground is a colour and then its relief, which is low in the gaps between stones.

#include "common/texture.wgsl"
#include "water/noise.wgsl"

const BRIGHTNESS = vec3(0.3, 0.55, 0.15);
// The width of the stones' tile in the fine and the coarse layer.
const FINE_METRES = 0.78;
const COARSE_METRES = 1.326;

fn bed_depth(at: vec2f) -> f32 {
    return (clamp(1.5 - at.y, 0, 14) * 0.17 + 0.75 + noise(at * 0.22) * 0.30 + noise(at * 0.9 + 7) * 0.10)
        * view.depth_scale;
}

// Its albedo and relief.
fn bed(spot: Spot) -> vec4f {
    let at = spot.centre;
    let coarseness = ease(0.45, 0.62, fractal(at * 0.21 + 40));
    var ground = vec4f(0);
    if coarseness < 1 {
        ground += stones(spot, FINE_METRES) * (1 - coarseness);
    }
    if coarseness > 0 {
        ground += stones(mapped(spot, vec2(0, 1), vec2(5.3)), COARSE_METRES) * coarseness;
    }
    let sand_level = (fractal(at * 0.16 + 3) + noise(at * 2.5) * 0.1 - 0.51) * 1.6;
    let cover = ease(0.02, 0.16, sand_level - ground.a);
    if cover > 0 {
        ground = mix(ground, sand(spot), cover);
    }

    let muted = mix(vec3(dot(ground.rgb, BRIGHTNESS)), ground.rgb, 0.8) * vec3(1.10, 1, 0.86);
    let patches = mix(0.62, 1.22, noise(at * 0.45) * 0.65 + noise(at * 1.3 + 3.1) * 0.35);
    let weed = mix(vec3(1), vec3(0.55, 0.62, 0.40), ease(0.55, 0.85, noise(at * 0.32 + 11)) * 0.7);
    return vec4(0.6 * mix(vec3(0.30, 0.29, 0.27), pow(max(muted * patches * weed, vec3(1e-30)), vec3(1.2)), 0.72),
        ground.a);
}

// Noise chooses among eight shifts of the tile and blends each into the next, so that it never visibly repeats.
fn stones(spot: Spot, tile_metres: f32) -> vec4f {
    let choice = noise(spot.centre * 0.85) * 8;
    let first = shifted(spot, tile_metres, floor(choice));
    let second = shifted(spot, tile_metres, floor(choice) + 1);
    return mix(first, second, ease(0.2, 0.8, choice - floor(choice) - dot(first.rgb - second.rgb, vec3(0.1))));
}

fn shifted(on_bed: Spot, tile_metres: f32, shift: f32) -> vec4f {
    let spot = mapped(on_bed, vec2(1 / tile_metres, 0), sin(shift * vec2(3, 7)));
    let blurred = trilinear(STONES, spot.centre, level_for(side_of(spot) * 6, view.bed_level));
    return vec4(anisotropic(STONES, view.bed_level, spot).rgb, dot(blurred.rgb, BRIGHTNESS));
}

// Grains and ridges fade out as they become too small for the pixel.
fn sand(spot: Spot) -> vec4f {
    let at = spot.centre;
    let wave = sin(dot(at, vec2(0.93, 0.37) * 16) + noise(at * 0.8) * 3);
    let ridges = wave * ease(0.25, 0.08, side_of(spot)) * 0.5 + 0.5;
    let grains = mix(0.5, noise(at * 40), ease(0.04, 0.012, side_of(spot)));
    let tone = vec3(0.60, 0.55, 0.44) * (grains * 0.22 + ridges * 0.10 + 0.82);
    return vec4(tone * tone * 1.4, ridges * 0.05 + 0.42);
}
