//! The options of the camera's roll and lens.

use clap::{Args, ValueEnum};
use glam::DVec2;
use tidemark_core::Size;
use tidemark_core::components::SplatOrder;
use tidemark_core::scene::{Intrinsics, ProjectionKind, Scene};

use crate::values;

#[derive(Args)]
pub(crate) struct CameraArgs {
    /// The vertical field of view
    #[arg(long, value_name = "DEGREES", value_parser = values::positive, allow_hyphen_values = true, help_heading = "Camera")]
    fov: Option<f64>,
    /// Turn the camera clockwise about its axis
    #[arg(
        long,
        value_name = "DEGREES",
        allow_hyphen_values = true,
        help_heading = "Camera"
    )]
    roll: Option<f64>,
    /// The camera's model [default: pinhole]
    #[arg(long, value_name = "MODEL", help_heading = "Camera")]
    projection: Option<Model>,
    /// The focal lengths and the principal point, in the frame's pixels
    #[arg(long, value_name = "FX,FY,CX,CY", value_parser = values::intrinsics, allow_hyphen_values = true, conflicts_with = "fov", help_heading = "Camera")]
    intrinsics: Option<[DVec2; 2]>,
    /// OpenCV's coefficients, as far as they go: k1,k2,p1,p2,k3,k4,k5,k6, or a fisheye's k1,k2,k3,k4
    #[arg(
        long,
        value_name = "K1,K2,...",
        value_delimiter = ',',
        allow_hyphen_values = true,
        help_heading = "Camera"
    )]
    distortion: Option<Vec<f64>>,
    /// The height that an orthographic camera shows [default: as much as a pinhole at the target]
    #[arg(long, value_name = "LENGTH", value_parser = values::positive, allow_hyphen_values = true, conflicts_with_all = ["fov", "intrinsics"], help_heading = "Camera")]
    ortho_height: Option<f64>,
    /// What splats are sorted by; with distance, nothing pops as the camera turns [default: depth]
    #[arg(long, value_name = "BY", help_heading = "Camera")]
    sort: Option<Order>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Model {
    Pinhole,
    Fisheye,
    #[value(alias = "ortho")]
    Orthographic,
    #[value(alias = "equirect")]
    Equirectangular,
}

#[derive(Clone, Copy, ValueEnum)]
enum Order {
    Depth,
    Distance,
}

impl CameraArgs {
    /// Replaces what the options name, and whatever of the scene's own contradicts that. `size` is
    /// the one that was asked for.
    pub(crate) fn apply(&self, scene: &mut Scene, size: Option<Size>) {
        let is_new_panorama = self.projection == Some(Model::Equirectangular)
            && scene.camera.projection != ProjectionKind::Equirectangular;
        // Twice as wide as high, a panorama's pixels are square.
        let height = scene.size.height();
        let panorama = Size::new(2 * height, height).ok();
        let usual = panorama.filter(|_| is_new_panorama).unwrap_or(scene.size);
        scene.size = size.unwrap_or(usual);

        let camera = &mut scene.camera;
        if let Some(model) = self.projection {
            camera.set_projection(match model {
                Model::Pinhole => ProjectionKind::Pinhole,
                Model::Fisheye => ProjectionKind::Fisheye,
                Model::Orthographic => ProjectionKind::Orthographic,
                Model::Equirectangular => ProjectionKind::Equirectangular,
            });
        }
        if self.fov.is_some() || self.ortho_height.is_some() || self.intrinsics.is_some() {
            camera.forget_focal_length();
            camera.fov = self.fov;
            camera.ortho_height = self.ortho_height;
            camera.intrinsics = self.intrinsics.map(|[focal, principal]| Intrinsics {
                size: scene.size,
                focal,
                principal: Some(principal),
            });
        }
        if let Some(distortion) = &self.distortion {
            camera.distortion.clone_from(distortion);
        }
        if self.roll.is_some() {
            camera.roll = self.roll;
            camera.up = None;
        }
        match self.sort {
            Some(Order::Depth) => camera.sort = SplatOrder::Depth,
            Some(Order::Distance) => camera.sort = SplatOrder::Distance,
            None => {}
        }
    }
}
