//! glTF 2.0 and GLB, by Khronos's specification: models, and the splats of
//! `KHR_gaussian_splatting`.

mod accessors;
mod allowance;
mod animations;
mod buffers;
mod container;
mod extensions;
mod geometry;
mod hierarchy;
mod lights;
mod materials;
mod model;
mod primitives;
mod skins;
mod splats;
mod streamed;
mod textures;
mod topology;

use std::io::{self, BufReader, SeekFrom};

use container::{Container, decode_uri, items};
use extensions::is_splats;
pub use model::load_model;
use serde::Deserialize;
pub(super) use splats::read_splats;

use super::{Cause, File, read_bytes, without_bom};

/// Whether a file of JSON has the keys of a glTF file. It is left at its start.
pub fn is_gltf(file: &mut dyn File) -> io::Result<bool> {
    #[derive(Deserialize)]
    struct Keys {
        meshes: Option<serde::de::IgnoredAny>,
    }
    let start = read_bytes(file, 3).unwrap_or_default();
    file.seek(SeekFrom::Start(
        (start.len() - without_bom(&start).len()) as u64,
    ))?;
    let keys = serde_json::from_reader::<_, Keys>(BufReader::new(&mut *file));
    file.rewind()
        .map(|()| keys.is_ok_and(|keys| keys.meshes.is_some()))
}

/// Whether a glTF file has splats, and whether it has anything else to draw.
pub fn model_contents(file: &mut dyn File) -> Result<(bool, bool), Cause> {
    let json = Container::read(file)?.json;
    let primitives = || items(&json["meshes"]).flat_map(|mesh| items(&mesh["primitives"]));
    Ok((
        primitives().any(is_splats),
        primitives().any(|it| !is_splats(it)),
    ))
}

/// The buffers and images that are files of their own.
pub(super) fn named_files(file: &mut dyn File) -> Result<Vec<String>, Cause> {
    let json = Container::read(file)?.json;
    let uris = items(&json["buffers"])
        .chain(items(&json["images"]))
        .filter_map(|it| it["uri"].as_str());
    Ok(uris
        .filter(|uri| !uri.starts_with("data:"))
        .map(decode_uri)
        .collect())
}
