//! Cameras, and the files that other tools would write for them.

use glam::{DAffine3, DMat3, DQuat, DVec2, DVec3, UVec2, dvec2, dvec3};
use serde_json::{Value, json};
use tidemark_core::cameras::View;
use tidemark_core::components::{Camera, Projection};
use tidemark_core::random::Random;

/// Pinholes around the origin that look about there, each with its own roll, size, focal lengths
/// and principal point. Their photos are `0.jpg` and so on.
pub fn random_views(seed: u32, count: usize) -> Vec<View> {
    let mut random = Random::new(seed);
    let mut signed = move || 2.0 * random.unit() - 1.0;
    let view = |index: usize| {
        let eye = dvec3(signed(), signed(), signed()).normalize() * (2.6 + 0.4 * signed());
        let target = 0.2 * dvec3(signed(), signed(), signed());
        let axes = Camera::looking(eye, target).world_from_camera;
        let axes = axes * DMat3::from_rotation_z(3.0 * signed());
        let size = (dvec2(110.0, 90.0) + 25.0 * dvec2(signed(), signed())).as_uvec2();
        View {
            name: index.to_string(),
            photo: format!("{index}.jpg"),
            size,
            scan_from_camera: DAffine3::from_mat3_translation(axes, eye),
            focal_px: 110.0 + 30.0 * dvec2(signed(), signed()),
            principal_px: size.as_dvec2() / 2.0 + 20.0 * dvec2(signed(), signed()),
            projection: Projection::Pinhole,
        }
    };
    (0..count).map(view).collect()
}

/// The four rows of a transform.
pub fn rows(transform: DAffine3) -> [[f64; 4]; 4] {
    glam::DMat4::from(transform).transpose().to_cols_array_2d()
}

/// A `cameras.json`, which has no principal points.
pub fn inria(views: &[View]) -> Value {
    let entry = |(id, view): (usize, &View)| {
        json!({
            "id": id,
            "img_name": view.photo,
            "width": view.size.x,
            "height": view.size.y,
            "position": view.scan_from_camera.translation,
            "rotation": view.scan_from_camera.matrix3.transpose().to_cols_array_2d(),
            "fx": view.focal_px.x,
            "fy": view.focal_px.y,
        })
    };
    views.iter().enumerate().map(entry).collect()
}

/// A `transforms.json` with intrinsics in each frame, in coordinates that are `file_from_scan` away
/// from the scan's.
pub fn nerfstudio(views: &[View], file_from_scan: DAffine3) -> Value {
    let frame = |view: &View| {
        let pose = file_from_scan * view.scan_from_camera;
        let [right, down, forward] = [0, 1, 2].map(|axis| pose.matrix3.col(axis).normalize());
        json!({
            "file_path": format!("./images/{}", view.photo),
            "transform_matrix": rows(DAffine3::from_cols(right, -down, -forward, pose.translation)),
            "w": f64::from(view.size.x),
            "h": view.size.y,
            "fl_x": view.focal_px.x,
            "fl_y": view.focal_px.y,
            "cx": view.principal_px.x,
            "cy": view.principal_px.y,
        })
    };
    json!({ "camera_model": "OPENCV", "frames": Vec::from_iter(views.iter().map(frame)) })
}

/// A `transforms.json` and its run's `dataparser_transforms.json`, for a scan that the run exported.
pub fn nerfstudio_run(views: &[View]) -> [Value; 2] {
    let applied = DAffine3::from_cols(DVec3::X, DVec3::NEG_Z, DVec3::Y, DVec3::ZERO);
    let turn = DQuat::from_scaled_axis(dvec3(0.3, -0.8, 0.5));
    let transform = DAffine3::from_rotation_translation(turn, dvec3(40.0, -70.0, 20.0));
    let scale = 0.15;
    let scan_from_original = DAffine3::from_scale(DVec3::splat(scale)) * transform;
    let mut file = nerfstudio(views, applied * scan_from_original.inverse());
    file["applied_transform"] = json!(rows(applied)[..3]);
    [
        file,
        json!({ "transform": rows(transform)[..3], "scale": scale }),
    ]
}

/// COLMAP's QW QX QY QZ TX TY TZ.
fn colmap_pose(view: &View) -> [f64; 7] {
    let inverse = view.scan_from_camera.inverse();
    let [x, y, z, w] = DQuat::from_mat3(&inverse.matrix3).to_array();
    let [tx, ty, tz] = inverse.translation.to_array();
    [w, x, y, z, tx, ty, tz]
}

fn pinhole(view: &View) -> Vec<f64> {
    [view.focal_px, view.principal_px]
        .iter()
        .flat_map(DVec2::to_array)
        .collect()
}

/// Ids are neither ordered nor contiguous.
fn colmap_id(index: usize) -> u32 {
    1000 - 7 * index as u32
}

/// `cameras.txt` and `images.txt`. View N has N times `points` points, so the first has none.
pub fn colmap_text(views: &[View], points: usize) -> [String; 2] {
    let words = |numbers: &[f64]| Vec::from_iter(numbers.iter().map(f64::to_string)).join(" ");
    let mut cameras = String::from("# Camera list with one line of data per camera:\n");
    let mut images = String::from("# Image list with two lines of data per image:\n");
    for (index, view) in views.iter().enumerate() {
        let id = colmap_id(index);
        let UVec2 { x, y } = view.size;
        cameras += &format!("{id} PINHOLE {x} {y} {}\n", words(&pinhole(view)));
        images += &format!(
            "{} {} {id} {}\n",
            id + 1,
            words(&colmap_pose(view)),
            view.photo
        );
        images += &(vec!["12.5 7.25 -1"; index * points].join(" ") + "\n");
    }
    [cameras, images]
}

/// `cameras.bin` and `images.bin`, with points as in [`colmap_text`].
pub fn colmap_binary(views: &[View], points: usize) -> [Vec<u8>; 2] {
    let mut cameras = Vec::from((views.len() as u64).to_le_bytes());
    let mut images = cameras.clone();
    for (index, view) in views.iter().enumerate() {
        let id = colmap_id(index);
        cameras.extend([id, 1].map(u32::to_le_bytes).concat());
        cameras.extend(
            view.size
                .as_u64vec2()
                .to_array()
                .map(u64::to_le_bytes)
                .concat(),
        );
        cameras.extend(pinhole(view).into_iter().flat_map(f64::to_le_bytes));
        images.extend((id + 1).to_le_bytes());
        images.extend(colmap_pose(view).map(f64::to_le_bytes).concat());
        images.extend(id.to_le_bytes());
        images.extend(view.photo.bytes().chain([0]));
        images.extend(((index * points) as u64).to_le_bytes());
        images.extend(vec![0xff; 24 * index * points]);
    }
    [cameras, images]
}
