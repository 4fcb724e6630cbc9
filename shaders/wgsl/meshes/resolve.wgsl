// Deferred shading from the visibility buffer, and the MSAA resolve.
//
// Each triangle of a pixel is one fragment, shaded at the pixel's centre, and the samples are averaged as display colour.
// It runs for each transparent layer from the front, and last for the opaque one; and within each, for each page.

#include "meshes/samples.wgsl"
#include "meshes/shade.wgsl"

@group(0) @binding(5) var<storage, read_write> samples: array<Samples>;
@group(0) @binding(6) var<storage> texels: array<u32>;
@group(0) @binding(7) var<storage> shadow_map: array<Samples>;
// As `splats/opaque.wgsl` reads it.
@group(0) @binding(8) var<storage, read_write> opaque: array<vec2u>;

@compute @workgroup_size(PIXEL_GROUP_SIDE, PIXEL_GROUP_SIDE)
fn shade_meshes(@builtin(global_invocation_id) id: vec3u) {
    if any(id.xy >= run.size) {
        return;
    }
    let pixel = id.y * run.size.x + id.x;
    let found = samples[run.first_pixel + pixel];
    // Every binding is taken, so sums between dispatches lie among the samples: the layer's, then the earlier layers'.
    let sums = &samples[run.first_sum + pixel];
    var layer = resolve(found, vec2f(id.xy + vec2(0, run.top)) + 0.5 - run.view.middle);
    if run.continues != 0 {
        layer += sums.inverse_depth;
    }
    if run.is_last_page == 0 {
        sums.inverse_depth = layer;
        return;
    }

    var front = vec4f(0);
    if run.layers_in_front > 0 {
        front = bitcast<vec4f>(sums.numbers);
    }
    let sum = front + (1 - front.a) * layer;
    let index = (id.y + run.top) * run.size.x + id.x;
    let transparent_index = index + run.view.size.x * run.view.size.y;
    var depth = depth_of(found);
    if run.is_transparent != 0 {
        sums.numbers = bitcast<vec4u>(sum);
        if run.layers_in_front == 0 {
            opaque[transparent_index].y = depth;
        }
        return;
    }
    if run.layers_in_front > 0 {
        opaque[transparent_index].x = pack4x8unorm(vec4(front.rgb, 1 - front.a));
        depth = select(opaque[transparent_index].y, depth, layer.a > 0);
    }
    opaque[index] = vec2(pack4x8unorm(vec4(sum.rgb, 1 - sum.a)), depth);
}

// The premultiplied colour and the alpha of a pixel's triangles that are in this page.
fn resolve(found: Samples, at: vec2f) -> vec4f {
    var sum = vec4f(0);
    var left = found.inverse_depth > vec4(0);
    // Each turn takes the lowest index that is left, so that neighbouring threads shade together.
    while any(left) {
        let numbers = select(vec4(NO_TRIANGLE), found.numbers, left);
        let number = min(min(numbers.x, numbers.y), min(numbers.z, numbers.w));
        let same = left & (numbers == vec4(number));
        let triangle = find(number);
        if is_in_page(triangle) {
            sum += shade(fragment_at(fetch(triangle), at)) * dot(vec4f(same), vec4(0.25));
        }
        left &= !same;
    }
    return sum;
}

// The bits of the nearest sample's depth.
fn depth_of(found: Samples) -> u32 {
    let inverse = found.inverse_depth;
    let nearest = max(max(inverse.x, inverse.y), max(inverse.z, inverse.w));
    return bitcast<u32>(select(1 / max(nearest, 1e-30), run.view.far * (1 - nearest), run.view.far > 0 && nearest > 0));
}
