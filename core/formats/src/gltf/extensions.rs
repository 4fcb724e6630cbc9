//! Which extensions are read, and what becomes of a file that has others.

use std::collections::BTreeSet;

use serde_json::Value;

use super::container::items;
use crate::{Cause, corrupt};

/// The splat extension's names, including those of its drafts.
pub(super) const SPLAT_EXTENSIONS: [&str; 4] = [
    "KHR_gaussian_splatting",
    "KHR_gaussian_splatting_compression_spz_2",
    "KHR_spz_gaussian_splats_compression",
    "KHR_spz_compression",
];
pub(super) const DRACO: &str = "KHR_draco_mesh_compression";
pub(super) const MESHOPT: [&str; 2] = ["EXT_meshopt_compression", "KHR_meshopt_compression"];

const OTHERS_READ: [&str; 19] = [
    DRACO,
    "EXT_mesh_gpu_instancing",
    "EXT_texture_webp",
    "KHR_lights_punctual",
    "KHR_materials_clearcoat",
    "KHR_materials_emissive_strength",
    "KHR_materials_ior",
    "KHR_materials_pbrSpecularGlossiness",
    "KHR_materials_sheen",
    "KHR_materials_specular",
    "KHR_materials_transmission",
    "KHR_materials_unlit",
    "KHR_mesh_quantization",
    "KHR_node_visibility",
    "KHR_texture_basisu",
    "KHR_texture_transform",
    // These change no picture: metadata, and the choices beside the default material.
    "KHR_materials_variants",
    "KHR_xmp",
    "KHR_xmp_json_ld",
];

/// What a file has that is not drawn or played.
pub(super) type LeftOut = BTreeSet<String>;

/// Without the extension a file draws as points, so writers do not always list it as required.
pub(super) fn is_splats(primitive: &Value) -> bool {
    SPLAT_EXTENSIONS
        .iter()
        .any(|name| primitive["extensions"].get(name).is_some())
}

fn names(list: &Value) -> impl Iterator<Item = &str> {
    items(list).filter_map(Value::as_str)
}

fn is_read(name: &str) -> bool {
    [&SPLAT_EXTENSIONS[..], &MESHOPT, &OTHERS_READ]
        .iter()
        .any(|known| known.contains(&name))
}

/// Whether a model still has its shape without this extension, so that a warning will do.
fn is_dispensable(name: &str) -> bool {
    name.starts_with("KHR_materials_") || name == "KHR_animation_pointer"
}

fn refuse_required(json: &Value, is_refused: impl Fn(&str) -> bool) -> Result<(), Cause> {
    match names(&json["extensionsRequired"]).find(|name| is_refused(name)) {
        Some(name) => Err(corrupt(format!(
            "it needs the glTF extension {name}, which is not supported"
        ))),
        None => Ok(()),
    }
}

/// Refuses splats that need an extension which is not read. They are read straight from the disk,
/// so they cannot be in meshopt's views.
pub(super) fn check_splats(json: &Value) -> Result<(), Cause> {
    refuse_required(json, |name| {
        MESHOPT.contains(&name) || !(is_read(name) || is_dispensable(name))
    })
}

/// Refuses a model that needs an extension which is not read, and names those that it only uses.
pub(super) fn check_model(json: &Value) -> Result<LeftOut, Cause> {
    let version = json["asset"]["version"].as_str().unwrap_or("2.0");
    if let Some(Ok(major @ (0 | 1 | 3..))) = version.split('.').next().map(str::parse) {
        return Err(Cause::Version("glTF", major));
    }
    let least = json["asset"]["minVersion"].as_str();
    if let Some(least) = least.filter(|it| it.parse().is_ok_and(|it: f64| it > 2.0)) {
        return Err(corrupt(format!(
            "it needs glTF {least}, and only 2.0 is supported"
        )));
    }
    refuse_required(json, |name| !is_read(name) && !is_dispensable(name))?;
    let listed = names(&json["extensionsUsed"]).chain(names(&json["extensionsRequired"]));
    Ok(listed.filter(|it| !is_read(it)).map(String::from).collect())
}
