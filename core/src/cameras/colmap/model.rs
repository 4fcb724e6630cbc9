//! What COLMAP's numbers mean, in either form of its files.

use std::collections::HashMap;

use glam::{DAffine3, DQuat, DVec2, DVec3};

use crate::cameras::listing::{check_room, corrupt, quoted};
use crate::cameras::view::{Intrinsics, View};

use crate::formats::Cause;
use crate::memory;
use crate::scene::ProjectionKind::{self, Equirectangular, Fisheye, Pinhole};

/// A camera model.
pub(super) struct Model {
    pub(super) name: &'static str,
    pub(super) parameters: usize,
    focal_lengths: usize,
    /// `None` if no projection is the same. Its coefficients follow the principal point.
    kind: Option<ProjectionKind>,
}

const fn model(
    name: &'static str,
    parameters: usize,
    focal_lengths: usize,
    kind: Option<ProjectionKind>,
) -> Model {
    Model {
        name,
        parameters,
        focal_lengths,
        kind,
    }
}

/// By their ids.
pub(super) static MODELS: [Model; 18] = [
    model("SIMPLE_PINHOLE", 3, 1, Some(Pinhole)),
    model("PINHOLE", 4, 2, Some(Pinhole)),
    model("SIMPLE_RADIAL", 4, 1, Some(Pinhole)),
    model("RADIAL", 5, 1, Some(Pinhole)),
    model("OPENCV", 8, 2, Some(Pinhole)),
    model("OPENCV_FISHEYE", 8, 2, Some(Fisheye)),
    model("FULL_OPENCV", 12, 2, Some(Pinhole)),
    model("FOV", 5, 2, None),
    model("SIMPLE_RADIAL_FISHEYE", 4, 1, Some(Fisheye)),
    model("RADIAL_FISHEYE", 5, 1, Some(Fisheye)),
    model("THIN_PRISM_FISHEYE", 12, 2, None),
    model("RAD_TAN_THIN_PRISM_FISHEYE", 16, 2, None),
    model("SIMPLE_DIVISION", 4, 1, None),
    model("DIVISION", 5, 2, None),
    model("SIMPLE_FISHEYE", 3, 1, Some(Fisheye)),
    model("FISHEYE", 4, 2, Some(Fisheye)),
    model("EUCM", 6, 2, None),
    model("EQUIRECTANGULAR", 2, 0, Some(Equirectangular)),
];

impl Model {
    /// The name of the model, if it is not supported.
    fn intrinsics(&self, size: DVec2, parameters: &[f64]) -> Result<Intrinsics, &'static str> {
        let kind = self.kind.ok_or(self.name)?;
        if kind == Equirectangular {
            return Ok(Intrinsics::equirectangular(size));
        }
        let (focal, rest) = parameters.split_at(self.focal_lengths);
        let (principal, coefficients) = rest.split_at(2);
        Ok(Intrinsics {
            size,
            focal_px: DVec2::new(focal[0], focal[focal.len() - 1]),
            principal_px: DVec2::from_slice(principal),
            projection: kind.with_distortion(coefficients),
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
    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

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
