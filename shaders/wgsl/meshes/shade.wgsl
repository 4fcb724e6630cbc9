// Shades one fragment.

#include "meshes/lighting.wgsl"
#include "meshes/shadows.wgsl"
#include "meshes/tone.wgsl"

// Premultiplied display colour, and alpha.
fn shade(it: Fragment) -> vec4f {
    let flags = it.triangle.flags;
    let factors = places[it.triangle.instance.mesh].factors;
    sample_maps(it);
    let base = base_colour(it, factors);
    var light = base.rgb;
    var transmittance = 0.0;
    if (flags & UNLIT) == 0 {
        let radiance = lit(it, factors, base.rgb);
        light = tone_mapped(radiance.rgb * run.lighting.exposure, run.lighting.tone_mapping);
        // Emission is shown as it was authored, like an unlit colour.
        light += mapped[MAP_EMISSION].rgb * factors.emission;
        transmittance = radiance.a;
    }
    var shown = vec4(display(light + transmittance * TYPICAL_BACKDROP), 1);
    if transmittance > 0 {
        // Less shows through a highlight, where display colour is compressed.
        let glare = saturate(greatest(shown.rgb) - TYPICAL_BACKDROP_DISPLAY);
        let passing = pow(transmittance, 1 / SRGB_GAMMA) * (1 - glare);
        shown = vec4(saturate(shown.rgb - passing * TYPICAL_BACKDROP_DISPLAY), 1 - passing);
    }
    return shown * select(1, saturate(base.a), (flags & ALPHA_BLENDED) != 0);
}

// The radiance and the transmittance.
fn lit(it: Fragment, factors: Factors, colour: vec3f) -> vec4f {
    let triangle = it.triangle;
    let normal = local_normal(it);
    var point: Lit;
    point.position = in_world(triangle.instance, triangle.local * it.weights);
    point.sunlit = unshadowed(point.position, normal_in_world(triangle, face_of(triangle)));
    point.to_eye = unit(select(run.view.eye - point.position, -run.view.forward, run.view.far > 0));
    point.normal = normal_in_world(triangle, mapped_normal(it, factors, normal));
    point.smoothed = normal_in_world(triangle, normal);
    if (triangle.flags & MATT) != 0 {
        return vec4(colour * matt(point), 0);
    }
    return physical(factors, surface_of(it, factors, colour), point);
}
