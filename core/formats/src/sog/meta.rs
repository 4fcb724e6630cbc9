//! The `meta.json` of a SOG scan.

use glam::DVec3;
use serde::Deserialize;
use tidemark_graph::memory;

use super::Table;
use crate::{Cause, corrupt, foreign, is_bare_name, splat_count, without_bom};

/// The limit on the JSON's size. A streamed scan's tree is the largest.
pub(super) const MAX_BYTES: u64 = 8 << 20;
const NOT_SOG: &str = "this JSON file is not the meta.json of a SOG scan";

pub(super) fn bad(error: serde_json::Error) -> Cause {
    if error.is_eof() {
        Cause::CutOff
    } else {
        corrupt(format!("not a valid SOG meta.json: {error}"))
    }
}

/// Whether it is a `lod-meta.json`.
pub(super) fn is_tree(json: &serde_json::Value) -> bool {
    json.get("lodLevels").is_some()
}

/// Parses a `meta.json` or a `lod-meta.json`, and refuses any other JSON.
pub(super) fn parse(bytes: &[u8]) -> Result<serde_json::Value, Cause> {
    let json = if bytes.len() as u64 > MAX_BYTES {
        Err(corrupt("it is far larger than the meta.json of a SOG scan"))
    } else {
        memory::claim(memory::tree_bytes(bytes))?;
        serde_json::from_slice::<serde_json::Value>(without_bom(bytes)).map_err(bad)
    };
    let cause = match json {
        Ok(json) if json.get("means").is_some() || is_tree(&json) => {
            return Ok(json);
        }
        Ok(_) => Cause::Unknown(NOT_SOG),
        Err(cause) => cause,
    };
    Err(foreign::by_json_keys(bytes).map_or(cause, Cause::Foreign))
}

#[derive(Deserialize)]
pub(super) struct Meta {
    #[serde(skip)]
    pub(super) version: u32,
    count: Option<u64>,
    pub(super) model: Option<String>,
    #[serde(rename = "upAxis")]
    pub(super) up_axis: Option<String>,
    pub(super) means: Part,
    pub(super) scales: Part,
    quats: Part,
    pub(super) sh0: Part,
    #[serde(rename = "shN")]
    pub(super) sh: Option<Part>,
}

/// One property of the splats: its images, and what their bytes mean.
#[derive(Deserialize)]
pub(super) struct Part {
    files: Vec<String>,
    /// The SH degree, from version 2.
    pub(super) bands: Option<u32>,
    #[serde(default)]
    shape: Vec<u64>,
    mins: Option<Limit>,
    maxs: Option<Limit>,
    /// JSON has no infinity, so writers leave `null` for the logarithm of zero.
    codebook: Option<Vec<Option<f32>>>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Limit {
    Shared(f64),
    ByChannel(Vec<f64>),
}

impl Meta {
    pub(super) fn new(json: serde_json::Value) -> Result<Self, Cause> {
        if json.get("means").is_none() {
            return Err(Cause::Unknown(NOT_SOG));
        }
        if json.get("opacities").is_some() && json["means"].get("files").is_none() {
            return Err(Cause::Foreign("a scan in gsplat's PNG compression"));
        }
        match json
            .get("version")
            .map_or(Ok(1), u32::deserialize)
            .map_err(bad)?
        {
            version @ 1..=3 => Ok(Self {
                version,
                ..Self::deserialize(json).map_err(bad)?
            }),
            version => Err(Cause::Version("SOG", version)),
        }
    }

    pub(super) fn count(&self) -> Result<usize, Cause> {
        let count = self.count.or(self.means.shape.first().copied());
        splat_count(count.ok_or_else(|| corrupt("meta.json does not give the number of splats"))?)
    }

    /// The images of centres (low and high bytes), scales, rotations and colours; then any SH
    /// palette and its labels.
    pub(super) fn files(&self) -> Result<Vec<&str>, Cause> {
        let parts = [
            (&self.means, 2),
            (&self.scales, 1),
            (&self.quats, 1),
            (&self.sh0, 1),
        ];
        let mut names = Vec::new();
        for (part, needed) in parts
            .into_iter()
            .chain(self.sh.iter().map(|part| (part, 2)))
        {
            let files = part
                .files
                .get(..needed)
                .ok_or_else(|| corrupt("meta.json names too few images"))?;
            names.extend(files.iter().map(String::as_str));
        }
        match names.iter().find(|name| !is_bare_name(name)) {
            Some(name) => Err(corrupt(format!(
                "meta.json names {name:?}, which is not a file beside it"
            ))),
            None => Ok(names),
        }
    }
}

impl Part {
    fn limits(&self, channel: usize) -> Result<(f64, f64), Cause> {
        let value = |limit: &Option<Limit>| match limit.as_ref()? {
            Limit::Shared(value) => Some(*value),
            Limit::ByChannel(values) => values.get(channel).copied(),
        };
        value(&self.mins)
            .zip(value(&self.maxs))
            .ok_or_else(|| corrupt("meta.json lacks a codebook, mins or maxs"))
    }

    pub(super) fn range(&self) -> Result<[DVec3; 2], Cause> {
        let x = self.limits(0)?;
        let y = self.limits(1)?;
        let z = self.limits(2)?;
        Ok([DVec3::new(x.0, y.0, z.0), DVec3::new(x.1, y.1, z.1)])
    }

    /// What each byte of a channel means. Past the end of a codebook it is NaN, which drops the
    /// splat.
    pub(super) fn table(&self, channel: usize) -> Result<Table, Cause> {
        if let Some(codebook) = &self.codebook {
            let entry = |code: usize| {
                codebook
                    .get(code)
                    .map_or(f32::NAN, |entry| entry.unwrap_or(f32::NEG_INFINITY))
            };
            return Ok(std::array::from_fn(entry));
        }
        let (least, greatest) = self.limits(channel)?;
        Ok(std::array::from_fn(|code| {
            (least + (greatest - least) * code as f64 / 255.0) as f32
        }))
    }
}
