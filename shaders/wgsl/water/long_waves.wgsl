// Sums the long waves of open water, and marches a ray to them by the secant method.

#include "common/maths.wgsl"

// Where a ray meets the surface, before the ocean's tile and the ripples are added to it.
struct Approach {
    // The ray, turned toward the surface if it would miss.
    ray: vec3f,
    // The part of the pixel that misses.
    missing: f32,
    distance: f32,
    // The length of ray that closes a metre of the gap to the surface.
    per_drop: f32,
    slope: vec2f,
    // The variance of the slopes that are too fine for the pixel.
    variance: f32,
    // How far the crest is past breaking, in standard deviations.
    breaking: f32,
}

// `side` is 1 for a ray in the air, and -1 for one in the water. `angle` is the pixel's angular width, in radians.
fn approach(ray: vec3f, angle: f32, side: f32) -> Approach {
    let aimed = normalize(vec3(ray.x, min(ray.y * side, -MIN_RAY_DESCENT) * side, ray.z));
    let per_drop = -side / aimed.y;
    let missing = ease_over(HORIZON_BLEND, ray.y * side);
    var found = Approach(aimed, missing, per_drop * view.eye.y * side, per_drop, vec2(0), 0, 0);
    if view.long_waves.count > 0 {
        march(ray, angle, side, &found);
    }
    return found;
}

// A march ends by degrees, so that rounding cannot change a result by a whole step.
fn march(ray: vec3f, angle: f32, side: f32, found: ptr<function, Approach>) {
    let reach = view.long_waves.reach;
    let descent = -ray.y * side;
    let growth = saturate(1 - descent / MARCH_LEAST_RATE) * MARCH_GROWTH;
    var along = (*found).per_drop * max(view.eye.y * side - reach, 0);
    var live = 1.0;
    var gap = 1.0;
    var last_step = 1.0;
    for (var index = 0u; index < MARCH_STEPS; index++) {
        let point = view.eye + ray * along;
        if live < MARCH_ENDED || (point.y * side > reach && descent <= 0) {
            break;
        }
        let width = along * angle + 1e-3;
        let now = (point.y - long_height(point.xz, width)) * side;
        let rate = select((gap - now) / (last_step + 1e-9), descent + MARCH_LEAST_RATE, index == 0);
        let stride = saturate(now / reach * 4) * growth * along;
        live *= saturate(abs(now) / (width * MARCH_TOLERANCE) - 0.5);
        last_step = (now / max(rate, MARCH_LEAST_RATE) + stride) * live;
        gap = now;
        along = max(along + last_step, 0);
    }

    // What has not met a wave by now meets the level sea.
    if live < 0.5 || gap < 0 {
        (*found).ray = ray;
        (*found).missing = 0;
        (*found).distance = along;
    }
    (*found).distance = max((*found).distance, along);
    let stretch = clamp((*found).per_drop * 0.5, 1, WAVE_MAX_ANISOTROPY);
    let at = view.eye.xz + (*found).ray.xz * (*found).distance;
    add_slopes(at, (*found).distance * angle * stretch + 1e-3, found);
    let grazing = (dot((*found).slope, (*found).ray.xz) - (*found).ray.y) * side;
    (*found).per_drop = 1 / max(max(grazing, descent * 0.5), WAVE_LEAST_GRAZING);
}

// How much of a wave a filter leaves.
fn wave_kept(wave: LongWave, width: f32) -> f32 {
    return saturate(wave.wavelength / (WAVE_FILTER_WIDTHS * width) - 1);
}

// Within half a turn, where `sin` and `cos` are accurate.
fn wave_phase(wave: LongWave, at: vec2f) -> f32 {
    let turns = (dot(at, wave.vector) + wave.phase) / (2 * PI);
    return (turns - round(turns)) * (2 * PI);
}

// The long waves' height, filtered over `width` metres.
fn long_height(at: vec2f, width: f32) -> f32 {
    var sum = 0.0;
    for (var index = 0u; index < view.long_waves.count; index++) {
        let wave = view.long_waves.waves[index];
        if wave.wavelength < width * WAVE_FILTER_WIDTHS {
            break;
        }
        let root = sqrt(WAVE_ROUNDING - cos(wave_phase(wave, at)));
        sum += (WAVE_MEAN - root) * wave_kept(wave, width) * wave.amplitude;
    }
    return sum;
}

fn add_slopes(at: vec2f, width: f32, sums: ptr<function, Approach>) {
    (*sums).breaking -= view.long_waves.breaking_threshold;
    for (var index = 0u; index < view.long_waves.count; index++) {
        let wave = view.long_waves.waves[index];
        let kept = wave_kept(wave, width);
        let phase = wave_phase(wave, at);
        let root = sqrt(WAVE_ROUNDING - cos(phase));
        (*sums).slope += wave.vector * (sin(phase) / root * kept * -0.5 * wave.amplitude);
        (*sums).variance += (1 - kept * kept) * wave.variance;
        (*sums).breaking += (WAVE_MEAN - root) * kept * wave.breaking;
    }
}
