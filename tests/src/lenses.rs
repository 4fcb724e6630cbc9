//! Each camera model as OpenCV and gsplat write it, and a Jacobian by finite differences. It shares
//! no code with the product.

use glam::{DMat3, DVec2, DVec3, dvec2};
use tidemark_core::components::{OpenCvDistortion, Projection};

/// Where a point of the camera's frame lands, at unit focal length.
pub fn image_of(projection: Projection, point: DVec3) -> DVec2 {
    let DVec3 { x, y, z } = point;
    match projection {
        Projection::Pinhole => dvec2(x / z, y / z),
        Projection::OpenCv(OpenCvDistortion { k, p }) => {
            let (x, y) = (x / z, y / z);
            let r2 = x * x + y * y;
            let radial = (1.0 + k[0] * r2 + k[1] * r2.powi(2) + k[2] * r2.powi(3))
                / (1.0 + k[3] * r2 + k[4] * r2.powi(2) + k[5] * r2.powi(3));
            dvec2(
                x * radial + 2.0 * p[0] * x * y + p[1] * (r2 + 2.0 * x * x),
                y * radial + p[0] * (r2 + 2.0 * y * y) + 2.0 * p[1] * x * y,
            )
        }
        Projection::Fisheye { k } => {
            let rho = x.hypot(y);
            let theta = rho.atan2(z);
            let terms = (0..4).map(|index| k[index] * theta.powi(2 * index as i32 + 2));
            dvec2(x, y) / rho * theta * (1.0 + terms.sum::<f64>())
        }
        Projection::Orthographic => dvec2(x, y),
        Projection::Equirectangular => dvec2(x.atan2(z), (y / point.length()).asin()),
    }
}

/// The derivative of [`image_of`], with a third row of zeros.
pub fn jacobian(projection: Projection, point: DVec3) -> DMat3 {
    let step = 1e-7 * point.length();
    let [x, y, z] = DVec3::AXES.map(|axis| {
        let [ahead, behind] = [step, -step].map(|it| image_of(projection, point + axis * it));
        ((ahead - behind) / (2.0 * step)).extend(0.0)
    });
    DMat3::from_cols(x, y, z)
}

/// Whether a lens's polynomial has folded back between its axis and a point.
pub fn is_past_fold(projection: Projection, point: DVec3) -> bool {
    let outward = point.truncate().normalize();
    let radii = (1..=32).map(|step| {
        let angle = point.angle_between(DVec3::Z) * f64::from(step) / 32.0;
        image_of(projection, (outward * angle.sin()).extend(angle.cos())).dot(outward)
    });
    !radii.is_sorted()
}
