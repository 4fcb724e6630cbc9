// Alpha blending from front to back, on a quad of 2×2 pixels in one thread's registers.
//
// A pixel's transparent meshes act as one more splat, and its opaque ones as another behind that. The layer starts with
// the colour of both. Each splat then adds its own, as far as the meshes in front let it through, and takes away that of
// the meshes which it hides. The sum for the expected depth is blended as a fourth channel of colour.

// Pixels are in row-major order.
struct Quad {
    // The first pixel.
    corner: vec2f,
    red: vec4f,
    green: vec4f,
    blue: vec4f,
    transmittance: vec4f,
    // The median depth: that of the last splat blended while transmittance was at least a half, or zero.
    depth: vec4f,
    // Σwz: the numerator of the expected depth.
    depth_sum: vec4f,
    // The meshes' red, green, blue and transmittance, and their depth. That is negated where it is the depth of a host's
    // own geometry, behind which no splat is drawn.
    opaque: mat4x4f,
    opaque_depth: vec4f,
    // The same for the transparent ones alone.
    transparent: mat4x4f,
    transparent_depth: vec4f,
}

// A footprint with its colour unpacked.
struct Splat {
    // `x`, `y`, `across` and `shear`.
    ellipse: vec4f,
    // Red, green, blue and `log2_opacity`.
    colour: vec4f,
    down: f32,
    depth: f32,
}

// Each entry point sets them first, so they are constant-folded, and a frame pays only for what it has.
var<private> has_opaque: bool;
var<private> has_depth: bool;
var<private> has_expected: bool;

fn unpack_splat(it: Footprint) -> Splat {
    let steps = (vec3(it.colour) >> vec3(0, 10, 20)) & vec3(1023);
    let colour = vec3f(steps) * (f32(1u << (2 * (it.colour >> 30))) / 1023);
    return Splat(vec4(it.x, it.y, it.across, it.shear), vec4(colour, it.log2_opacity), it.down, it.depth);
}

fn blend_quad(quad: ptr<private, Quad>, splat: Splat) {
    let offset = quad.corner - splat.ellipse.xy;
    let first_u = dot(splat.ellipse.zw, offset);
    let upper_u = vec2(first_u, first_u + splat.ellipse.z);
    let u = vec4(upper_u, upper_u + splat.ellipse.w);
    let v = splat.down * vec2(offset.y, offset.y + 1);
    let log2_alpha = (splat.colour.a - v * v).xxyy - u * u;
    var is_drawn = log2_alpha >= vec4(LOG2_MIN_ALPHA);
    if has_opaque {
        is_drawn &= (quad.opaque_depth >= vec4(0)) | (vec4(-splat.depth) >= quad.opaque_depth);
    }
    let alpha = select(vec4(0), min(exp2(log2_alpha), vec4(MAX_ALPHA)), is_drawn);
    if has_depth {
        quad.depth = select(quad.depth, vec4(splat.depth), quad.transmittance >= vec4(DEPTH_TRANSMITTANCE));
    }
    let weight = alpha * quad.transmittance;
    let colour = splat.colour.rgb;
    var depth = vec4(splat.depth);
    if has_opaque {
        let is_behind = depth > abs(quad.opaque_depth);
        let is_between = depth > quad.transparent_depth;
        let passing = select(select(vec4(1), quad.transparent[3], is_between), quad.opaque[3], is_behind);
        let hides_all = vec4f(!is_behind);
        let spares_front = select(vec4(0), hides_all, is_between);
        let front_sum = (1 - quad.transparent[3]) * quad.transparent_depth;
        let whole_sum = (quad.transparent[3] - quad.opaque[3]) * quad.opaque_depth + front_sum;
        depth = depth * passing - hides_all * whole_sum + spares_front * front_sum;
        quad.red += weight * (colour.r * passing - hides_all * quad.opaque[0] + spares_front * quad.transparent[0]);
        quad.green += weight * (colour.g * passing - hides_all * quad.opaque[1] + spares_front * quad.transparent[1]);
        quad.blue += weight * (colour.b * passing - hides_all * quad.opaque[2] + spares_front * quad.transparent[2]);
    } else {
        quad.red += weight * colour.r;
        quad.green += weight * colour.g;
        quad.blue += weight * colour.b;
    }
    if has_expected {
        quad.depth_sum += weight * depth;
    }
    quad.transmittance -= weight;
}
