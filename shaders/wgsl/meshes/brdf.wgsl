// The lobes of glTF's BRDF: GGX with height-correlated Smith visibility (Heitz 2014) and Schlick's Fresnel term, and
// Charlie sheen (Estevez and Kulla 2017). Each is given times π.

// The cosines between a normal, the direction to the eye, that to a light, and their half vector.
struct Cosines {
    eye: f32,
    light: f32,
    half: f32,
}

fn cosines_of(normal: vec3f, to_eye: vec3f, to_light: vec3f, half: vec3f) -> Cosines {
    let cosines = saturate(normal * mat3x3(to_eye, to_light, half));
    return Cosines(cosines.x, cosines.y, cosines.z);
}

// Without the Fresnel term.
fn ggx(it: Cosines, roughness: f32) -> f32 {
    let alpha = roughness * roughness;
    let alpha_squared = alpha * alpha;
    let rest = 1 - alpha_squared;
    let masking = it.light * sqrt(it.eye * it.eye * rest + alpha_squared);
    let shadowing = it.eye * sqrt(it.light * it.light * rest + alpha_squared);
    let spread = 1 - it.half * it.half * rest;
    return 0.5 * alpha_squared / (max(masking + shadowing, 1e-6) * spread * spread);
}

fn charlie(it: Cosines, roughness: f32) -> f32 {
    let sharpness = 1 / (roughness * roughness);
    let distribution = pow(max(1 - it.half * it.half, 1e-3), 0.5 * sharpness) * (1 + 0.5 * sharpness);
    return distribution / max(4 * (it.light + it.eye - it.light * it.eye), 1);
}

// The weight of the grazing reflectance.
fn schlick(cosine: f32) -> f32 {
    let rest = 1 - cosine;
    let square = rest * rest;
    return square * square * rest;
}

// One of the `AlbedoFits`, for the cosine to the eye.
fn albedo(fit: array<vec4f, 4>, cosine: f32, roughness: f32) -> f32 {
    return saturate(dot(mat4x4(fit[0], fit[1], fit[2], fit[3]) * powers((1 - cosine) * (1 - cosine)), powers(roughness)));
}

fn powers(x: f32) -> vec4f {
    return vec4(1, x, x * x, x * x * x);
}
