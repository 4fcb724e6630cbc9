//! What COLMAP's numbers mean, in either form of its files.

use std::collections::HashMap;

use glam::{DAffine3, DQuat, DVec2, DVec3};

use crate::cameras::listing::{check_room, corrupt, quoted};
use crate::cameras::view::{Intrinsics, View, distorted};
use crate::components::{OpenCvDistortion, Projection};
use crate::formats::Cause;
use crate::memory;

/// What follows a model's focal lengths and principal point.
#[derive(Clone, Copy)]
enum Family {
    /// As many as it has of k1, k2, p1, p2, k3, k4, k5 and k6.
    OpenCv,
    /// As many as it has of k1 to k4.
    Fisheye,
    Equirectangular,
    /// No [`Projection`] is the same.
    Unsupported,
}

/// A camera model.
pub(super) struct Model {
    pub(super) name: &'static str,
    pub(super) parameters: usize,
    focal_lengths: usize,
    family: Family,
}

const fn model(
    name: &'static str,
    parameters: usize,
    focal_lengths: usize,
    family: Family,
) -> Model {
    Model {
        name,
        parameters,
        focal_lengths,
        family,
    }
}

/// By their ids.
pub(super) static MODELS: [Model; 18] = [
    model("SIMPLE_PINHOLE", 3, 1, Family::OpenCv),
    model("PINHOLE", 4, 2, Family::OpenCv),
    model("SIMPLE_RADIAL", 4, 1, Family::OpenCv),
    model("RADIAL", 5, 1, Family::OpenCv),
    model("OPENCV", 8, 2, Family::OpenCv),
    model("OPENCV_FISHEYE", 8, 2, Family::Fisheye),
    model("FULL_OPENCV", 12, 2, Family::OpenCv),
    model("FOV", 5, 2, Family::Unsupported),
    model("SIMPLE_RADIAL_FISHEYE", 4, 1, Family::Fisheye),
    model("RADIAL_FISHEYE", 5, 1, Family::Fisheye),
    model("THIN_PRISM_FISHEYE", 12, 2, Family::Unsupported),
    model("RAD_TAN_THIN_PRISM_FISHEYE", 16, 2, Family::Unsupported),
    model("SIMPLE_DIVISION", 4, 1, Family::Unsupported),
    model("DIVISION", 5, 2, Family::Unsupported),
    model("SIMPLE_FISHEYE", 3, 1, Family::Fisheye),
    model("FISHEYE", 4, 2, Family::Fisheye),
    model("EUCM", 6, 2, Family::Unsupported),
    model("EQUIRECTANGULAR", 2, 0, Family::Equirectangular),
];

impl Model {
    /// The name of the model, if it is not supported.
    fn intrinsics(&self, size: DVec2, parameters: &[f64]) -> Result<Intrinsics, &'static str> {
        let (focal, rest) = parameters.split_at(self.focal_lengths);
        let (principal, coefficients) = rest.split_at(2);
        let padded: [f64; 8] = std::array::from_fn(|at| *coefficients.get(at).unwrap_or(&0.0));
        let projection = match (self.family, padded) {
            (Family::OpenCv, [k1, k2, p1, p2, k3, k4, k5, k6]) => distorted(OpenCvDistortion {
                k: [k1, k2, k3, k4, k5, k6],
                p: [p1, p2],
            }),
            (Family::Fisheye, [k1, k2, k3, k4, ..]) => Projection::Fisheye {
                k: [k1, k2, k3, k4],
            },
            (Family::Equirectangular, _) => return Ok(Intrinsics::equirectangular(size)),
            (Family::Unsupported, _) => return Err(self.name),
        };
        Ok(Intrinsics {
            size,
            focal_px: DVec2::new(focal[0], focal[focal.len() - 1]),
            principal_px: DVec2::from_slice(principal),
            projection,
        })
    }
}

/// The intrinsics of each camera, by its id. An unsupported one is an error only once it is used.
#[derive(Default)]
pub(super) struct Lenses(HashMap<u32, Result<Intrinsics, &'static str>>);

/// An image's record.
pub(super) struct Image {
    /// The world-to-camera rotation as w, x, y and z, and then the translation.
    pub(super) pose: [f64; 7],
    pub(super) camera: u32,
    pub(super) name: String,
}

impl Lenses {
    pub(super) fn add(
        &mut self,
        id: u32,
        model: &Model,
        size: DVec2,
        parameters: &[f64],
    ) -> Result<(), Cause> {
        let mistake = |cause: &str| Err(corrupt(format_args!("camera {id}: {cause}")));
        if parameters.len() != model.parameters {
            let Model {
                name, parameters, ..
            } = model;
            return mistake(&format!("{name} takes {parameters} parameters"));
        }
        if !parameters.iter().all(|it| it.is_finite()) {
            return mistake("it holds a NaN or an infinity");
        }
        check_room(self.0.len())?;
        match self.0.insert(id, model.intrinsics(size, parameters)) {
            Some(_) => mistake("it is listed twice"),
            None => Ok(()),
        }
    }

    /// Adds the view of an image to a list.
    pub(super) fn push_view(&self, image: Image, views: &mut Vec<View>) -> Result<(), Cause> {
        let Image { pose, camera, name } = image;
        let label = quoted(&name);
        let mistake = |cause: String| corrupt(format_args!("image {label}: {cause}"));
        let lens = self.0.get(&camera);
        let lens = lens.ok_or_else(|| mistake(format!("the model has no camera {camera}")))?;
        let lens = lens.map_err(|model| {
            mistake(format!(
                "the camera model {model} is not supported; `colmap image_undistorter` makes \
                 pinholes of it"
            ))
        })?;
        let [w, x, y, z, translation @ ..] = pose;
        let rotation = DQuat::from_xyzw(x, y, z, w);
        if rotation.length_squared() == 0.0 {
            return Err(mistake("its quaternion is zero".into()));
        }
        let inverse = rotation.normalize().conjugate();
        let pose =
            DAffine3::from_rotation_translation(inverse, inverse * -DVec3::from(translation));
        check_room(views.len())?;
        memory::reserve(views, 1)?;
        views.push(View::new(name, pose, lens).map_err(mistake)?);
        Ok(())
    }
}
