//! The `transforms.json` of Nerfstudio (Tancik et al. 2023), of Instant NGP and of the synthetic
//! NeRF scenes: camera-to-world poses with OpenGL's axes.

use std::fmt;
use std::path::Path;

use glam::{DAffine3, DMat3, DVec2, DVec3, UVec2};
use serde::de::{Error, IgnoredAny, Unexpected, Visitor};
use serde::{Deserialize, Deserializer};

use super::listing::{Format, Inputs, Listing, corrupt, quoted};
use super::text;
use super::view::{Intrinsics, View, rotation};
use crate::components::Projection;
use crate::formats::{Cause, picture_size};
use crate::scene::ProjectionKind;

/// What Nerfstudio applied to COLMAP's world before it kept a record: (x, y, z) to (y, x, −z).
const UNRECORDED: DMat3 = DMat3::from_cols(DVec3::Y, DVec3::X, DVec3::NEG_Z);
const OPENGL_FROM_OPENCV: DMat3 = DMat3::from_diagonal(DVec3::new(1.0, -1.0, -1.0));
/// What a photo's path may lack.
const PHOTO_ENDINGS: [&str; 4] = ["", ".png", ".jpg", ".jpeg"];

/// The rows of an affine transform, with or without the fourth.
#[derive(Deserialize)]
#[serde(expecting = "a matrix of three or four rows")]
pub(super) struct Rows([f64; 4], [f64; 4], [f64; 4], #[serde(default)] IgnoredAny);

impl Rows {
    pub(super) fn affine(&self) -> DAffine3 {
        DAffine3::from_cols_array_2d(&[0, 1, 2, 3].map(|at| [self.0[at], self.1[at], self.2[at]]))
    }
}

/// A number that may be missing. Nerfstudio also takes one in quotes, so some exporters write that.
#[derive(Default)]
struct Number(Option<f64>);

impl<'de> Deserialize<'de> for Number {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self(None))
    }
}

impl Visitor<'_> for Number {
    type Value = Self;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("a number")
    }

    fn visit_f64<E>(self, number: f64) -> Result<Self, E> {
        Ok(Self(Some(number)))
    }

    fn visit_u64<E>(self, number: u64) -> Result<Self, E> {
        Ok(Self(Some(number as f64)))
    }

    fn visit_i64<E>(self, number: i64) -> Result<Self, E> {
        Ok(Self(Some(number as f64)))
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<Self, E> {
        let number = text.trim().parse().ok().filter(|it: &f64| it.is_finite());
        let number = number.ok_or_else(|| E::invalid_value(Unexpected::Str(text), &self))?;
        Ok(Self(Some(number)))
    }

    fn visit_unit<E>(self) -> Result<Self, E> {
        Ok(Self(None))
    }
}

/// The top of the file, or one of its frames. Intrinsics may be in either.
#[derive(Default, Deserialize)]
#[serde(default, expecting = "a frame")]
struct Keys {
    frames: Option<Vec<Keys>>,
    applied_transform: Option<Rows>,
    applied_scale: Option<f64>,
    ply_file_path: Option<String>,
    file_path: Option<String>,
    transform_matrix: Option<Rows>,
    camera_model: Option<String>,
    is_fisheye: Option<bool>,
    camera_angle_x: Number,
    camera_angle_y: Number,
    w: Number,
    h: Number,
    fl_x: Number,
    fl_y: Number,
    cx: Number,
    cy: Number,
    k1: Number,
    k2: Number,
    k3: Number,
    k4: Number,
    k5: Number,
    k6: Number,
    p1: Number,
    p2: Number,
    /// k1 to k4, p1 and p2, and for FISHEYE624 six more.
    distortion_params: Option<Vec<f64>>,
}

/// A frame's keys, and behind them the file's.
struct Frame<'a>([&'a Keys; 2]);

impl<'a> Frame<'a> {
    fn get<T>(&self, key: fn(&'a Keys) -> Option<T>) -> Option<T> {
        self.0.into_iter().find_map(key)
    }

    fn size(&self) -> Option<DVec2> {
        Some(DVec2::new(self.get(|it| it.w.0)?, self.get(|it| it.h.0)?))
    }

    fn intrinsics(&self, size: DVec2) -> Result<Intrinsics, String> {
        let projection = self.projection()?;
        if projection == Projection::Equirectangular {
            return Ok(Intrinsics::equirectangular(size));
        }
        let focal = |length: Option<f64>, angle: Option<f64>, side: f64| {
            length.or(angle.map(|angle| side / (2.0 * (angle / 2.0).tan())))
        };
        let along_x = |it: &Keys| focal(it.fl_x.0, it.camera_angle_x.0, size.x);
        let along_y = |it: &Keys| focal(it.fl_y.0, it.camera_angle_y.0, size.y);
        let fx = self.0.into_iter().find_map(along_x);
        let fy = self.0.into_iter().find_map(along_y);
        let (fx, fy) = (fx.or(fy).zip(fy.or(fx))).ok_or("it has no fl_x or camera_angle_x")?;
        Ok(Intrinsics {
            size,
            focal_px: DVec2::new(fx, fy),
            principal_px: DVec2::new(
                self.get(|it| it.cx.0).unwrap_or(size.x / 2.0),
                self.get(|it| it.cy.0).unwrap_or(size.y / 2.0),
            ),
            projection,
        })
    }

    fn projection(&self) -> Result<Projection, String> {
        let listed = self.get(|it| it.distortion_params.as_deref());
        let coefficient = |index: usize, key| {
            let listed = listed.and_then(|list| list.get(index).copied());
            listed.or(self.get(key)).unwrap_or(0.0)
        };
        let [k1, k2, k3, k4, p1, p2, k5, k6] = [
            coefficient(0, |it| it.k1.0),
            coefficient(1, |it| it.k2.0),
            coefficient(2, |it| it.k3.0),
            coefficient(3, |it| it.k4.0),
            coefficient(4, |it| it.p1.0),
            coefficient(5, |it| it.p2.0),
            coefficient(6, |it| it.k5.0),
            coefficient(7, |it| it.k6.0),
        ];
        let is_fisheye = self.get(|it| it.is_fisheye) == Some(true);
        let model = self.get(|it| it.camera_model.as_deref());
        let model = if is_fisheye {
            "OPENCV_FISHEYE"
        } else {
            model.unwrap_or("OPENCV")
        };
        match model.trim().to_ascii_uppercase().as_str() {
            // Nerfstudio's k4 multiplies r⁸, where OpenCV's is in a divisor.
            "SIMPLE_PINHOLE" | "PINHOLE" | "SIMPLE_RADIAL" | "RADIAL" | "OPENCV" if k4 != 0.0 => {
                Err("the camera model OPENCV is not supported with a k4 other than 0".into())
            }
            "SIMPLE_PINHOLE" | "PINHOLE" | "SIMPLE_RADIAL" | "RADIAL" | "OPENCV"
            | "FULL_OPENCV" => {
                Ok(ProjectionKind::Pinhole.with_distortion(&[k1, k2, p1, p2, k3, k4, k5, k6]))
            }
            "OPENCV_FISHEYE" => Ok(Projection::Fisheye {
                k: [k1, k2, k3, k4],
            }),
            "EQUIRECTANGULAR" => Ok(Projection::Equirectangular),
            "ORTHOPHOTO" => Ok(Projection::Orthographic),
            _ => Err(format!(
                "the camera model {} is not supported",
                quoted(model)
            )),
        }
    }
}

/// `fallback_size` serves a view that has no size, until a photo has given one.
pub(super) fn read(
    json: &str,
    inputs: &Inputs<'_>,
    file: &Path,
    mut fallback_size: Option<UVec2>,
) -> Result<Listing, Cause> {
    let what = "Nerfstudio's transforms.json";
    let top: Keys = text::parse(json, size_of::<Keys>(), what)?;
    let frames = top.frames.as_ref().ok_or(text::NOT_CAMERAS)?;
    let folder = file.parent().unwrap_or(file);
    let mut listing = Listing::new(Format::Nerfstudio, Vec::new());
    for (index, keys) in frames.iter().enumerate() {
        let photo = (keys.file_path.clone()).unwrap_or_else(|| format!("{index:05}"));
        let label = quoted(&photo);
        let mistake = |cause: String| corrupt(format_args!("frame {label}: {cause}"));
        let frame = Frame([keys, &top]);
        let size = match frame.size() {
            Some(size) => size,
            None => {
                fallback_size = photo_size(inputs, folder, &photo)?.or(fallback_size);
                let cause = "it has no w and h, and no photo to take them from: give a size";
                fallback_size.ok_or_else(|| mistake(cause.into()))?.into()
            }
        };
        let pose = keys.transform_matrix.as_ref();
        let pose = pose.ok_or_else(|| mistake("it has no transform_matrix".into()))?;
        let pose = pose.affine() * DAffine3::from_mat3(OPENGL_FROM_OPENCV);
        let lens = frame.intrinsics(size).map_err(mistake)?;
        let view = View::new(photo, pose, lens).map_err(mistake)?;
        listing.views.push(view);
        listing.is_synthetic = frame.get(|it| it.fl_x.0).is_none();
    }

    let has_model = |name| inputs.has(&folder.join("colmap/sparse/0").join(name));
    if let Some(rows) = &top.applied_transform {
        listing.applied = rows.affine();
    } else if has_model("cameras.bin") || has_model("cameras.txt") {
        listing.applied = DAffine3::from_mat3(UNRECORDED);
    }
    listing.points = top.ply_file_path.clone();
    listing.applied_scale = top.applied_scale.unwrap_or(1.0);
    if rotation(listing.applied.matrix3).is_none() {
        return Err(corrupt("its applied_transform is not a rotation"));
    }
    if listing.applied_scale <= 0.0 {
        return Err(corrupt("its applied_scale is not positive"));
    }
    Ok(listing)
}

/// `None` if the photo is missing.
fn photo_size(inputs: &Inputs<'_>, folder: &Path, photo: &str) -> Result<Option<UVec2>, Cause> {
    let paths = PHOTO_ENDINGS.map(|ending| folder.join(photo.replace('\\', "/") + ending));
    let found = paths.iter().find(|path| inputs.has(path));
    let size = found.map(|path| inputs.read(path, |mut file| picture_size(&mut file)));
    size.transpose().map_err(corrupt)
}
