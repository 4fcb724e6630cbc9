//! Cameras, in gsplat's terms.

use std::path::PathBuf;

use glam::{DMat3, DMat4, DVec2, UVec2};
use pyo3::prelude::*;
use tidemark_core::Size;
use tidemark_core::cameras::{self, Alignment};
use tidemark_core::components::{Camera, OpenCvDistortion, Projection};

use crate::failure::{Failure, Result};
use crate::worker;

/// One camera at one size. Matrices go by rows.
#[derive(FromPyObject, IntoPyObject)]
#[pyo3(from_item_all)]
pub(crate) struct View {
    /// From the world to OpenCV's axes.
    viewmat: [[f64; 4]; 4],
    focal: [f64; 2],
    principal: [f64; 2],
    model: String,
    radial: [f64; 6],
    tangential: [f64; 2],
}

impl View {
    pub(crate) fn of(camera: &Camera, size: Size) -> Self {
        let mut radial = [0.0; 6];
        let mut tangential = [0.0; 2];
        let model = match camera.projection {
            Projection::Pinhole => "pinhole",
            Projection::OpenCv(distortion) => {
                radial = distortion.k;
                tangential = distortion.p;
                "pinhole"
            }
            Projection::Fisheye { k } => {
                radial[..4].copy_from_slice(&k);
                "fisheye"
            }
            Projection::Orthographic => "ortho",
            Projection::Equirectangular => "equirectangular",
        };
        let rotation = camera.world_from_camera.transpose();
        let viewmat = DMat4::from_mat3(rotation) * DMat4::from_translation(-camera.eye);
        let (focal_px, principal_px) = camera.intrinsics(size);
        Self {
            viewmat: viewmat.transpose().to_cols_array_2d(),
            focal: focal_px.into(),
            principal: principal_px.into(),
            model: model.into(),
            radial,
            tangential,
        }
    }

    pub(crate) fn camera(&self, size: Size) -> Result<Camera> {
        let viewmat = DMat4::from_cols_array_2d(&self.viewmat).transpose();
        let rotation = DMat3::from_mat4(viewmat);
        // The eye takes the true inverse, so that a matrix that was rounded still maps each point
        // as it is written.
        let mut camera = Camera {
            eye: rotation.inverse() * -viewmat.w_axis.truncate(),
            world_from_camera: rotation.transpose(),
            projection: self.projection()?,
            ..Camera::default()
        };
        camera.set_intrinsics(size, DVec2::from(self.focal), DVec2::from(self.principal));
        Ok(camera)
    }

    fn projection(&self) -> Result<Projection> {
        let [k1, k2, k3, k4, ..] = self.radial;
        let distortion = OpenCvDistortion {
            k: self.radial,
            p: self.tangential,
        };
        Ok(match &*self.model {
            "pinhole" if distortion == OpenCvDistortion::default() => Projection::Pinhole,
            "pinhole" => Projection::OpenCv(distortion),
            "fisheye" => Projection::Fisheye {
                k: [k1, k2, k3, k4],
            },
            "ortho" => Projection::Orthographic,
            "equirectangular" => Projection::Equirectangular,
            other => return Err(Failure::value(format_args!("camera_model: {other:?}"))),
        })
    }
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub(crate) struct Options {
    scan: Option<PathBuf>,
    run: Option<PathBuf>,
    as_written: bool,
    photo_size: Option<[u32; 2]>,
    scale: f64,
}

/// A camera's name, its photo's, its width and height, and its view.
type Listed = (String, String, [u32; 2], View);

/// Returns the cameras, and a line on how their poses were moved.
#[pyfunction]
pub(crate) fn read_cameras(
    py: Python<'_>,
    path: PathBuf,
    options: Options,
) -> Result<(Vec<Listed>, Option<String>)> {
    let scale = options.scale;
    let options = cameras::Options {
        scan: options.scan,
        alignment: match options.run {
            Some(run) => Alignment::Run(run),
            None if options.as_written => Alignment::AsWritten,
            None => Alignment::Auto,
        },
        photo_size: options.photo_size.map(UVec2::from),
    };
    let file = worker::run(py, |_| Ok(cameras::read(&path, &options)?))?;
    let list = |view: cameras::View| {
        let size = view.frame_size(scale);
        let camera = View::of(&view.camera(size), size);
        (view.name, view.photo, size.sides().into(), camera)
    };
    Ok((file.views.into_iter().map(list).collect(), file.note))
}
