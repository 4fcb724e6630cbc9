// Repeats a level's edges, and averages it into the next smaller one. One thread takes one texel of the smaller.

#include "common/levels.wgsl"

@group(0) @binding(0) var<uniform> mip: Mip;
@group(0) @binding(1) var<storage, read_write> texels: array<vec4f>;

fn read_and_repeat(at: vec2u) -> vec4f {
    let side = 1u << mip.level;
    let value = texels[texel_index(mip.level, at)];
    if at.x == 0 {
        texels[texel_index(mip.level, vec2(side, at.y))] = value;
    }
    if at.y == 0 {
        texels[texel_index(mip.level, vec2(at.x, side))] = value;
    }
    if all(at == vec2(0)) {
        texels[texel_index(mip.level, vec2(side))] = value;
    }
    return value;
}

@compute @workgroup_size(PIXEL_GROUP_SIDE, PIXEL_GROUP_SIDE)
fn reduce(@builtin(global_invocation_id) id: vec3u) {
    let at = 2 * id.xy;
    if all(at < vec2(1u << mip.level)) {
        let first = read_and_repeat(at);
        if mip.level > 0 {
            let rest = read_and_repeat(at + vec2(1, 0)) + read_and_repeat(at + vec2(0, 1)) + read_and_repeat(at + 1);
            texels[texel_index(mip.level - 1, id.xy)] = (first + rest) * 0.25;
        }
    }
}
