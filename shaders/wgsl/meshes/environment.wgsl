// Looks up an equirectangular environment.

#include "common/maths.wgsl"
#include "meshes/sampler.wgsl"

// The direction need not be a unit vector.
fn radiance_toward(map: MapSampler, light: EnvironmentLight, direction: vec3f, level: f32) -> vec3f {
    let flat = rotate(direction.xz, light.turn) + vec2(1e-20, 0);
    let uv = vec2(atan2(flat.y, flat.x) / (2 * PI) + 0.5, atan2(length(flat), direction.y) / PI);
    return trilinear(map, uv, level).rgb * light.gain;
}
