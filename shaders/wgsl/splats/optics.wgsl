// Camera models: where each maps a splat, and its Jacobian there.

#include "common/maths.wgsl"

struct Gaussian {
    // Its centre, relative to the eye.
    offset: vec3f,
    // The transpose of its covariance's Cholesky factor L.
    factor: mat3x3f,
    // The squared Mahalanobis distance at which it fades out.
    reach_squared: f32,
}

// A Gaussian on the screen.
struct Projected {
    // In pixel indices.
    centre: vec2f,
    depth: f32,
    // The rows of J·W·L: the footprint's covariance is their dot products, and its determinant their cross product's.
    across: vec3f,
    down: vec3f,
}

// A point of the image plane at unit focal length, with the rows of the Jacobian in camera space.
struct Mapped {
    point: vec2f,
    across: vec3f,
    down: vec3f,
}

// Its columns are the rows of the view matrix W.
fn camera_axes(view: ScanView) -> mat3x3f {
    return mat3x3(view.optics.right, view.optics.down, view.forward);
}

// Along the view axis, or from the eye for a camera that can see behind itself.
fn depth_of(offset: vec3f, view: ScanView) -> f32 {
    if view.optics.projection == PROJECTION_FISHEYE || view.optics.projection == PROJECTION_EQUIRECTANGULAR {
        return length(offset * camera_axes(view));
    }
    return dot(offset, view.forward);
}

fn through_pinhole(it: Gaussian, depth: f32, view: ScanView) -> Projected {
    let slope = vec2(dot(it.offset, view.right), dot(it.offset, view.down)) / depth;
    let limited = clamp(slope, -view.slope_limit, view.slope_limit);
    let across = it.factor * (view.right - limited.x * view.forward) * (view.size_px / depth);
    let down = it.factor * (view.down - limited.y * view.forward) * (view.size_px / depth);
    return Projected(slope * view.focal_px + view.last_px / 2, depth, across, down);
}

fn through_lens(it: Gaussian, depth: f32, view: ScanView) -> Projected {
    let optics = view.optics;
    let axes = camera_axes(view);
    let seen = it.offset * axes;
    var mapped = Mapped(seen.xy, vec3(1, 0, 0), vec3(0, 1, 0));
    if optics.projection == PROJECTION_OPEN_CV {
        mapped = perspective(seen, optics);
    } else if optics.projection == PROJECTION_FISHEYE {
        mapped = equidistant(seen, depth);
    } else if optics.projection == PROJECTION_EQUIRECTANGULAR {
        mapped = equirectangular(seen, depth);
    }
    if optics.projection == PROJECTION_OPEN_CV || optics.projection == PROJECTION_FISHEYE {
        mapped = distort(mapped, optics);
    }
    let size_px = optics.focal_px * (view.size_px / view.focal_px);
    let across = it.factor * (axes * mapped.across) * size_px.x;
    let down = it.factor * (axes * mapped.down) * size_px.y;
    let projected = Projected(mapped.point * optics.focal_px + optics.principal_px, depth, across, down);
    if optics.projection == PROJECTION_EQUIRECTANGULAR {
        return wrap(projected, mapped.point, it.reach_squared, optics);
    }
    return projected;
}

// Fits a footprint to a panorama, whose sides meet. One that would reach all round it is a ring if it is near a pole,
// and is otherwise narrowed, so that its two images never overlap.
fn wrap(it: Projected, angles: vec2f, reach_squared: f32, optics: Optics) -> Projected {
    let width = 2 * PI * optics.focal_px.x;
    let reach = sqrt(dot(it.across, it.across) * max(reach_squared, 0));
    if reach > width / 2 && abs(angles.y) > PI / 4 {
        // A ring has one image. The near plane drops the other.
        let depth = select(it.depth, 0, optics.is_wrapped != 0);
        let centre = vec2(optics.principal_px.x, it.centre.y);
        return Projected(centre, depth, vec3(RING_WIDTHS * width, 0, 0), vec3(0, length(it.down), 0));
    }
    var centre = it.centre;
    if optics.is_wrapped != 0 {
        centre.x -= select(width, -width, angles.x < 0);
    }
    return Projected(centre, it.depth, it.across * (width / 2 / max(reach, width / 2)), it.down);
}

fn perspective(seen: vec3f, optics: Optics) -> Mapped {
    let point = seen.xy / seen.z;
    var limited = clamp(point, optics.slope_min, optics.slope_max);
    // Wide limits would smear splats from beside the eye across the frame, so far outside it they narrow to an
    // undistorted pinhole's.
    let overshoot = dot(abs(point - limited), vec2(1));
    limited *= max(1 - overshoot, optics.min_gain);
    return Mapped(point, vec3(1, 0, -limited.x) / seen.z, vec3(0, 1, -limited.y) / seen.z);
}

// A vector across a polar axis, moved off that axis if it has no direction.
fn off_axis(sideways: vec2f, range: f32) -> vec2f {
    let least = range * POLE_OFFSET;
    return vec2(sideways.x, select(sideways.y, least, dot(sideways, sideways) < least * least));
}

fn equidistant(seen: vec3f, range: f32) -> Mapped {
    let sideways = off_axis(seen.xy, range);
    let from_axis = length(sideways);
    let outward = sideways / from_axis;
    let angle = fine_atan2(from_axis, seen.z);
    // The gradient of the angle, and that of the arc round the axis.
    let radial = vec3(outward * seen.z, -from_axis) / (range * range);
    let arc = vec3(-outward.y, outward.x, 0) * min(angle / from_axis, MAX_FISHEYE_STRETCH / range);
    return Mapped(outward * angle, radial * outward.x - arc * outward.y, radial * outward.y + arc * outward.x);
}

fn equirectangular(seen: vec3f, range: f32) -> Mapped {
    let sideways = off_axis(seen.xz, range);
    let from_axis = length(sideways);
    let outward = sideways / from_axis;
    let angles = vec2(fine_atan2(outward.x, outward.y), fine_atan2(seen.y, from_axis));
    let down = vec3(-outward.x * seen.y, from_axis, -outward.y * seen.y) / (range * range);
    return Mapped(angles, vec3(outward.y, 0, -outward.x) / from_axis, down);
}

// OpenCV's radial and tangential distortion, continued linearly past its `max_radius`.
fn distort(it: Mapped, optics: Optics) -> Mapped {
    let excess = max(length(it.point) / optics.max_radius, 1);
    let inner = it.point / excess;
    let square = dot(inner, inner);
    let above = polynomial(optics.numerator, square);
    let below = polynomial(vec4(optics.denominator, 0), square);
    let gain = above.x / below.x;
    let gain_slope = select((above.y - gain * below.y) / below.x, 0, excess > 1);

    // The map is inner·scale + swapped·square, whose Jacobian is symmetric.
    let swapped = optics.tangential.yx;
    let scale = gain + 2 * dot(swapped, inner);
    let diagonal = 2 * (inner * inner * gain_slope + 2 * swapped * inner) + scale;
    let mixed = 2 * (inner.x * inner.y * gain_slope + dot(swapped, inner.yx));
    let point = (inner * scale + swapped * square) * excess;
    return Mapped(point, it.across * diagonal.x + it.down * mixed, it.across * mixed + it.down * diagonal.y);
}

// 1 + a·x + b·x² + c·x³ + d·x⁴, and its derivative.
fn polynomial(terms: vec4f, x: f32) -> vec2f {
    let powers = vec4(1, x, x * x, x * x * x);
    return vec2(1 + x * dot(terms, powers), dot(terms * vec4(1, 2, 3, 4), powers));
}

// Within 0.000 000 5.
fn fine_atan2(y: f32, x: f32) -> f32 {
    let ratio = min(abs(y), abs(x)) / max(max(abs(y), abs(x)), 1e-30);
    let square = ratio * ratio;
    let powers = vec4(1, square, square * square, square * square * square) * square;
    let octant = (1 + dot(ATAN_LOW_TERMS + ATAN_HIGH_TERMS * powers.w, powers)) * ratio;
    let quadrant = select(octant, PI / 2 - octant, abs(y) > abs(x));
    let half = select(quadrant, PI - quadrant, x < 0);
    return select(half, -half, y < 0);
}
