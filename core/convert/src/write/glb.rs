//! GLB with one primitive of `KHR_gaussian_splatting`, in 32-bit floats.

use glam::DVec3;
use serde_json::{Map, Value, json};
use tidemark_layout::splats::sh_coefficients;

use super::planes;
use super::survey::Survey;
use crate::GENERATOR;
use crate::error::{Error, Result};
use crate::gaussian::Gaussian;
use crate::job::Job;
use crate::output::Output;
use crate::store::Store;

const EXTENSION: &str = "KHR_gaussian_splatting";
const FLOAT: u32 = 5126;
const ARRAY_BUFFER: u32 = 34962;
const POINTS: u32 = 0;

#[derive(Clone, Copy)]
enum Attribute {
    Position,
    Rotation,
    Scale,
    Opacity,
    /// An SH coefficient, counted from that of band 0.
    Sh(usize),
}

impl Attribute {
    fn name(self) -> String {
        match self {
            Self::Position => "POSITION".into(),
            Self::Rotation => format!("{EXTENSION}:ROTATION"),
            Self::Scale => format!("{EXTENSION}:SCALE"),
            Self::Opacity => format!("{EXTENSION}:OPACITY"),
            Self::Sh(index) => {
                let band = index.isqrt();
                format!("{EXTENSION}:SH_DEGREE_{band}_COEF_{}", index - band * band)
            }
        }
    }

    /// Its accessor's type, and the bytes of one value.
    fn shape(self) -> (&'static str, u64) {
        match self {
            Self::Opacity => ("SCALAR", 4),
            Self::Rotation => ("VEC4", 16),
            _ => ("VEC3", 12),
        }
    }

    fn encode(self, splats: &[Gaussian], origin: DVec3) -> Vec<u8> {
        let mut values = Vec::<f32>::new();
        for splat in splats {
            match self {
                Self::Position => values.extend((splat.centre - origin).as_vec3().to_array()),
                Self::Rotation => values.extend(splat.unit_rotation().to_array()),
                Self::Scale => values.extend(splat.scale().to_array()),
                Self::Opacity => values.push(splat.opacity.clamp(0.0, 1.0)),
                Self::Sh(0) => values.extend(splat.dc.to_array()),
                Self::Sh(index) => values.extend(splat.sh[index - 1]),
            }
        }
        values.into_iter().flat_map(f32::to_le_bytes).collect()
    }
}

pub(super) fn write(store: &Store, survey: &Survey, output: &Output, job: &Job<'_>) -> Result<()> {
    // A node's translation is text, so it holds what 32-bit centres cannot.
    let origin = if survey.is_far_off() {
        survey.middle
    } else {
        DVec3::ZERO
    };
    let mut attributes = vec![
        Attribute::Position,
        Attribute::Rotation,
        Attribute::Scale,
        Attribute::Opacity,
    ];
    attributes.extend((0..=sh_coefficients(store.sh_degree())).map(Attribute::Sh));
    let lengths = Vec::from_iter(
        attributes
            .iter()
            .map(|it| it.shape().1 * store.len() as u64),
    );

    let mut document = document(&attributes, &lengths, store.len());
    let [min, max] = survey.bounds.map(|corner| (corner - origin).as_vec3());
    document["accessors"][0]["min"] = json!(min);
    document["accessors"][0]["max"] = json!(max);
    if origin != DVec3::ZERO {
        document["nodes"][0]["translation"] = json!(origin);
    }
    let header = header(&document, lengths.iter().sum())?;
    let encode = |splats: Vec<Gaussian>| {
        Vec::from_iter(
            attributes
                .iter()
                .map(|attribute| attribute.encode(&splats, origin)),
        )
    };
    output.replace(job, |file| {
        planes::write(file, &header, &lengths, store, job, encode)
    })
}

/// Each attribute has an accessor and a buffer view, by its own index.
fn document(attributes: &[Attribute], lengths: &[u64], count: usize) -> Value {
    let mut names = Map::new();
    let mut accessors = Vec::new();
    let mut views = Vec::new();
    let mut offset = 0;
    for (index, (attribute, length)) in attributes.iter().zip(lengths).enumerate() {
        names.insert(attribute.name(), index.into());
        accessors.push(json!({
            "bufferView": index,
            "componentType": FLOAT,
            "count": count,
            "type": attribute.shape().0,
        }));
        views.push(json!({
            "buffer": 0,
            "byteOffset": offset,
            "byteLength": length,
            "target": ARRAY_BUFFER,
        }));
        offset += length;
    }
    let primitive = json!({
        "mode": POINTS,
        "attributes": names,
        "extensions": { EXTENSION: { "kernel": "ellipse", "colorSpace": "srgb_rec709_display" } },
    });
    json!({
        "asset": { "version": "2.0", "generator": GENERATOR },
        "extensionsUsed": [EXTENSION],
        "scene": 0,
        "scenes": [{ "nodes": [0] }],
        "nodes": [{ "mesh": 0 }],
        "meshes": [{ "primitives": [primitive] }],
        "accessors": accessors,
        "bufferViews": views,
        "buffers": [{ "byteLength": offset }],
    })
}

/// All that comes before the buffer.
fn header(document: &Value, buffer_bytes: u64) -> Result<Vec<u8>> {
    /// The file's header, and those of its two chunks.
    const FRAMING_BYTES: u64 = 12 + 8 + 8;
    let mut text = document.to_string().into_bytes();
    text.resize(text.len().next_multiple_of(4), b' ');
    let total = FRAMING_BYTES + text.len() as u64 + buffer_bytes;
    let total = u32::try_from(total).map_err(|_| {
        Error::TooLarge(format!(
            "it would take {} MiB, and GLB holds under 4096: keep fewer splats or SH bands",
            total >> 20
        ))
    })?;
    let word = u32::to_le_bytes;
    let before = [
        *b"glTF",
        word(2),
        word(total),
        word(text.len() as u32),
        *b"JSON",
    ];
    let after = [word(buffer_bytes as u32), *b"BIN\0"];
    Ok([before.as_flattened(), &text, after.as_flattened()].concat())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_past_four_gibibytes_is_refused() {
        assert!(header(&json!({}), (4 << 30) - 36).is_ok());
        assert!(matches!(
            header(&json!({}), (4 << 30) - 32),
            Err(Error::TooLarge(_))
        ));
    }
}
