//! The exact picture of some splats: every formula as it is written, in `f64`, with nothing skipped
//! or packed.

use std::f64::consts::{PI, TAU};

use glam::{DAffine3, DMat2, DMat3, DVec2, DVec3, U8Vec3, Vec3};
use tidemark_core::colour::Srgb;
use tidemark_core::components::{
    Background, Camera, ClipPlane, GlobalTransform, Projection, SplatOrder, Splats,
};
use tidemark_core::hecs::World;
use tidemark_core::scan::{Splat, Traits};
use tidemark_core::{Frame, Size, Versioned};

use crate::{generate, lenses};

/// Splats in a place.
#[derive(Clone, Default)]
pub struct Placed {
    /// In their own frame.
    pub splats: Vec<Splat>,
    /// The highest SH band to draw.
    pub sh_degree: u32,
    /// Whether they were trained with antialiasing.
    pub antialiased: bool,
    /// Their place.
    pub world_from_scan: DAffine3,
}

/// What is to be drawn.
#[derive(Clone)]
pub struct Stage {
    /// The scans.
    pub scans: Vec<Placed>,
    /// The camera.
    pub camera: Camera,
    /// The frame.
    pub size: Size,
    /// The plane, if any.
    pub clip: Option<ClipPlane>,
    /// The focal lengths and the principal point as they were given, if the camera was calibrated.
    pub calibration: Option<(DVec2, DVec2)>,
}

const BACKGROUND: [u8; 3] = [30, 60, 120];

#[derive(Clone, Copy)]
struct Projected {
    sort_key: f64,
    depth: f64,
    centre: DVec2,
    covariance: DMat2,
    opacity: f64,
    colour: DVec3,
}

impl Stage {
    /// One scan in a frame of odd size, seen from `eye` toward the origin.
    pub fn new(splats: Vec<Splat>, sh_degree: u32, eye: DVec3) -> Self {
        let (yaw, pitch) = Camera::heading(-eye);
        let camera = Camera {
            eye,
            world_from_camera: Camera::orientation(yaw, pitch),
            ..Camera::new(0.9, 0.05)
        };
        let scans = vec![Placed {
            splats,
            sh_degree,
            ..Placed::default()
        }];
        Self {
            scans,
            camera,
            size: Size::new(203, 141).unwrap(),
            clip: None,
            calibration: None,
        }
    }

    /// Sets the camera's intrinsics. The exact picture uses these numbers, and not what the camera
    /// makes of them.
    pub fn calibrate(&mut self, focal_px: DVec2, principal_px: DVec2) {
        self.camera
            .set_intrinsics(self.size, focal_px, principal_px);
        self.calibration = Some((focal_px, principal_px));
    }

    /// The focal lengths and the principal point of the exact picture.
    pub fn intrinsics(&self) -> (DVec2, DVec2) {
        let camera = &self.camera;
        let sides = self.size.sides().as_dvec2();
        if camera.projection == Projection::Equirectangular {
            return (sides / DVec2::new(TAU, PI), sides / 2.0);
        }
        let focal = sides.y / (2.0 * (camera.fov_y / 2.0).tan());
        self.calibration.unwrap_or((
            DVec2::new(camera.focal_ratio * focal, focal),
            sides / 2.0 + camera.shift * focal,
        ))
    }

    /// The same, as entities.
    pub fn world(&self) -> World {
        let mut world = World::new();
        world.spawn((self.camera, Background(Some(Srgb(BACKGROUND)))));
        world.extend(self.clip.map(|plane| (plane,)));
        for placed in &self.scans {
            let has_band = |degree: &u32| {
                placed
                    .splats
                    .iter()
                    .any(|it| it.sh[(degree * degree - 1) as usize] != [0.0; 3])
            };
            let traits = Traits {
                antialiased: placed.antialiased,
                ..Traits::default()
            };
            let scan = generate::scan(&placed.splats, (1..=3).rfind(has_band).unwrap_or(0), traits);
            let mut splats = Splats::new(Versioned::new(scan));
            splats.sh_degree = placed.sh_degree;
            let DAffine3 {
                matrix3,
                translation,
            } = placed.world_from_scan;
            world.spawn((
                splats,
                GlobalTransform {
                    axes: matrix3.as_mat3(),
                    origin: translation,
                },
            ));
        }
        world
    }

    /// Its pixels, float colour and depths.
    pub fn exact(&self) -> Frame {
        let all = self.scans.iter().flat_map(|scan| {
            scan.splats
                .iter()
                .filter_map(move |it| self.project(scan, it))
        });
        let mut projected: Vec<_> = all.collect();
        if self.camera.projection == Projection::Equirectangular {
            let turn = DVec2::X * f64::from(self.size.width());
            let images = |it: &Projected| {
                [it.centre - turn, it.centre, it.centre + turn]
                    .map(|centre| Projected { centre, ..*it })
            };
            projected = projected.iter().flat_map(images).collect();
        }
        projected.sort_by(|a, b| a.sort_key.total_cmp(&b.sort_key));

        let mut pixels = vec![(DVec3::ZERO, 1.0, f32::INFINITY, 0.0); self.size.area()];
        for splat in projected {
            let variance = DVec2::new(splat.covariance.x_axis.x, splat.covariance.y_axis.y);
            let reach =
                (variance * 2.0 * (255.0 * splat.opacity).ln().max(0.0)).map(f64::sqrt) + 1.0;
            let first = (splat.centre - reach).as_uvec2();
            let end = (splat.centre + reach).as_uvec2().min(self.size.sides());
            let inverse = splat.covariance.inverse();
            for (x, y) in (first.y..end.y).flat_map(|y| (first.x..end.x).map(move |x| (x, y))) {
                let (colour, transmittance, depth, depth_sum) =
                    &mut pixels[(y * self.size.width() + x) as usize];
                let offset = DVec2::new(x.into(), y.into()) + 0.5 - splat.centre;
                let alpha = (splat.opacity * (-offset.dot(inverse * offset) / 2.0).exp()).min(0.99);
                if alpha >= 1.0 / 255.0 {
                    *colour += *transmittance * alpha * splat.colour;
                    *depth_sum += *transmittance * alpha * splat.depth;
                    *transmittance *= 1.0 - alpha;
                    if *transmittance < 0.5 && depth.is_infinite() {
                        *depth = splat.depth as f32;
                    }
                }
            }
        }
        let background = U8Vec3::from(BACKGROUND).as_dvec3() / 255.0;
        let mut frame = Frame {
            size: self.size,
            ..Frame::default()
        };
        for (colour, transmittance, depth, depth_sum) in pixels {
            let shown = (colour + transmittance * background).min(DVec3::ONE);
            let alpha = 1.0 - transmittance;
            let expected = if alpha > 0.0 { depth_sum / alpha } else { 0.0 };
            let bytes = (shown * 255.0).round().as_u8vec3();
            frame.pixels.push(bytes.extend(255).into());
            frame.colour.push(shown.extend(alpha).as_vec4().into());
            frame.depth.push(depth);
            frame.expected_depth.push(expected as f32);
        }
        frame
    }

    fn project(&self, scan: &Placed, splat: &Splat) -> Option<Projected> {
        let camera = &self.camera;
        let sides = self.size.sides().as_dvec2();
        let in_world = scan.world_from_scan.transform_point3(splat.centre);
        let t = camera.world_from_camera.transpose() * (in_world - camera.eye);
        let (depth, sort_key) = match (camera.projection, camera.order) {
            (Projection::Fisheye { .. } | Projection::Equirectangular, _) => {
                (t.length(), t.length())
            }
            (Projection::Orthographic, _) | (_, SplatOrder::Depth) => (t.z, t.z),
            (_, SplatOrder::Distance) => (t.z, t.length()),
        };
        if depth <= camera.near
            || self
                .clip
                .is_some_and(|plane| plane.normal.dot(in_world - plane.point) < 0.0)
        {
            return None;
        }
        let (focal, principal) = self.intrinsics();
        let centre = focal * lenses::image_of(camera.projection, t) + principal;
        let padded = centre.clamp(-0.15 * sides, 1.15 * sides);
        let linearised_at = match camera.projection {
            // gsplat's clamp.
            Projection::Pinhole => ((padded - principal) / focal).extend(1.0) * t.z,
            // A calibration holds only in its frame.
            Projection::OpenCv(_) | Projection::Fisheye { .. }
                if centre != padded || lenses::is_past_fold(camera.projection, t) =>
            {
                return None;
            }
            _ => t,
        };
        let jacobian = DMat3::from_diagonal(focal.extend(0.0))
            * lenses::jacobian(camera.projection, linearised_at);
        let axes = DMat3::from_quat(splat.rotation.as_dquat().normalize())
            * DMat3::from_diagonal(splat.scale.as_dvec3());
        let on_screen =
            jacobian * camera.world_from_camera.transpose() * scan.world_from_scan.matrix3 * axes;
        let sharp = DMat2::from_mat3(on_screen * on_screen.transpose());
        let covariance = sharp + DMat2::IDENTITY * if scan.antialiased { 0.1 } else { 0.3 };
        let coverage = if scan.antialiased {
            (sharp.determinant() / covariance.determinant())
                .max(0.000_025)
                .sqrt()
        } else {
            1.0
        };

        let direction = (splat.centre
            - scan.world_from_scan.inverse().transform_point3(camera.eye))
        .normalize();
        let terms = harmonics(direction)
            .into_iter()
            .zip(splat.sh)
            .take((scan.sh_degree * (scan.sh_degree + 2)) as usize);
        let colour = splat.colour.as_dvec3()
            + terms
                .map(|(basis, sh)| basis * Vec3::from(sh).as_dvec3())
                .sum::<DVec3>();
        let opacity = f64::from(splat.opacity) * coverage;
        Some(Projected {
            sort_key,
            depth,
            centre,
            covariance,
            opacity,
            colour: colour.max(DVec3::ZERO),
        })
    }
}

/// From the associated Legendre functions, so that it shares nothing with the kernels' table.
fn harmonics(direction: DVec3) -> Vec<f64> {
    let z = direction.z;
    let azimuth = direction.y.atan2(direction.x);
    let factorial = |n: i32| (1..=n).map(f64::from).product::<f64>();
    let function = |l: i32, signed_m: i32| {
        let m = signed_m.abs();
        let mut legendre = (
            0.0,
            (1..=m)
                .map(|k| -f64::from(2 * k - 1) * (1.0 - z * z).sqrt())
                .product::<f64>(),
        );
        for n in m + 1..=l {
            legendre = (
                legendre.1,
                (f64::from(2 * n - 1) * z * legendre.1 - f64::from(n + m - 1) * legendre.0)
                    / f64::from(n - m),
            );
        }
        let norm = (f64::from(2 * l + 1) / (4.0 * std::f64::consts::PI) * factorial(l - m)
            / factorial(l + m))
        .sqrt();
        let (sine, cosine) = (f64::from(m) * azimuth).sin_cos();
        norm * legendre.1
            * [2f64.sqrt() * sine, 1.0, 2f64.sqrt() * cosine][(signed_m.signum() + 1) as usize]
    };
    (1..=3)
        .flat_map(|l| (-l..=l).map(move |m| function(l, m)))
        .collect()
}
