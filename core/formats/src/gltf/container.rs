//! The JSON of a glTF or GLB file, and the files that it names.

use std::io::{Cursor, SeekFrom};
use std::ops::Range;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Deserialize;
use serde_json::Value;
use tidemark_graph::memory;

use crate::{Cause, File, Siblings, corrupt, field, inner_path, read_bytes, without_bom};

/// A file's JSON, and where a GLB's own buffer lies.
pub(super) struct Container {
    pub(super) json: Value,
    pub(super) own_buffer: Range<u64>,
}

/// A part of a buffer.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Slice {
    pub(super) buffer: usize,
    #[serde(default)]
    byte_offset: u64,
    byte_length: u64,
}

impl Slice {
    pub(super) fn read(json: &Value) -> Result<Self, Cause> {
        if json.is_null() {
            return Err(corrupt("it names a buffer view that is not there"));
        }
        Self::deserialize(json).map_err(bad)
    }

    /// Where it lies, given where its buffer does.
    pub(super) fn within(&self, buffer: Range<u64>) -> Result<Range<u64>, Cause> {
        let start = buffer.start.saturating_add(self.byte_offset);
        let end = start.saturating_add(self.byte_length);
        (end <= buffer.end)
            .then_some(start..end)
            .ok_or(Cause::CutOff)
    }
}

pub(super) fn bad(error: impl std::fmt::Display) -> Cause {
    corrupt(format!("not a valid glTF file: {error}"))
}

pub(super) fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

pub(super) fn as_index(index: &Value) -> Option<usize> {
    index.as_u64()?.try_into().ok()
}

/// The item of a list that an index names.
pub(super) fn item<'a>(list: &'a Value, index: &Value) -> Option<&'a Value> {
    list.get(as_index(index)?)
}

/// The same, or an error that says what `kind` of item is missing.
pub(super) fn required<'a>(list: &'a Value, index: &Value, kind: &str) -> Result<&'a Value, Cause> {
    item(list, index).ok_or_else(|| corrupt(format!("it names {kind} {index}, which is not there")))
}

/// A finite number, or the default.
pub(super) fn number(json: &Value, default: f32) -> f32 {
    let number = json.as_f64().map(|it| it as f32);
    number.filter(|it| it.is_finite()).unwrap_or(default)
}

/// The same for each of a list.
pub(super) fn numbers<const N: usize>(json: &Value, defaults: [f32; N]) -> [f32; N] {
    std::array::from_fn(|index| number(&json[index], defaults[index]))
}

impl Container {
    pub(super) fn read(file: &mut dyn File) -> Result<Self, Cause> {
        let len = file.seek(SeekFrom::End(0))?;
        file.rewind()?;
        let mut text = read_bytes(file, len.min(20))?;
        let mut own_buffer = 0..0;
        if text.starts_with(b"glTF") {
            let [_, version, total, json_bytes, _] =
                field::<[u32; 5]>(text.get(..20).ok_or(Cause::CutOff)?, 0);
            if version != 2 {
                return Err(Cause::Version("GLB", version));
            }
            let total = u64::from(total);
            let json_end = 20 + u64::from(json_bytes);
            if total > len || json_end > total {
                return Err(Cause::CutOff);
            }
            text = read_bytes(file, json_bytes.into())?;
            if json_end + 8 <= total {
                own_buffer = json_end + 8
                    ..total.min(json_end + 8 + u64::from(field::<u32>(&read_bytes(file, 8)?, 0)));
            }
        } else if without_bom(&text)
            .trim_ascii_start()
            .first()
            .is_some_and(|&first| first != b'{')
        {
            return Err(Cause::Unknown("not a glTF or GLB model"));
        } else {
            file.rewind()?;
            text = read_bytes(file, len)?;
        }
        memory::claim(memory::tree_bytes(&text))?;
        let json: serde_json::Map<_, _> =
            serde_json::from_slice(without_bom(&text)).map_err(|error| {
                if error.is_eof() {
                    Cause::CutOff
                } else {
                    bad(error)
                }
            })?;
        let mut json = Value::Object(json);
        make_integers(&mut json);
        Ok(Self { json, own_buffer })
    }
}

/// The specification lets an integer be written as `1.0` or `1e2`.
fn make_integers(json: &mut Value) {
    match json {
        Value::Array(items) => items.iter_mut().for_each(make_integers),
        Value::Object(members) => members.values_mut().for_each(make_integers),
        Value::Number(number) if number.is_f64() => {
            let value = number.as_f64().unwrap_or_default();
            if value.is_sign_positive() && value as u64 as f64 == value {
                *json = (value as u64).into();
            }
        }
        _ => {}
    }
}

pub(super) fn decode_uri(uri: &str) -> String {
    percent_encoding::percent_decode_str(uri)
        .decode_utf8_lossy()
        .into()
}

/// A data URI, or a file in the model's folder or below it.
pub(super) fn open_uri(uri: &str, siblings: Siblings<'_>) -> Result<Box<dyn File>, Cause> {
    if let Some((_, data)) = uri
        .strip_prefix("data:")
        .and_then(|rest| rest.split_once(";base64,"))
    {
        memory::claim(data.len())?;
        let bytes = BASE64_STANDARD
            .decode(data)
            .map_err(|error| corrupt(format!("a data URI is damaged: {error}")))?;
        return Ok(Box::new(Cursor::new(bytes)));
    }
    open_named(&inner_path(&decode_uri(uri))?, siblings)
}

/// As [`open_uri`], but `outside` is asked for a relative path that climbs out of the folder.
pub(super) fn open_picture(
    uri: &str,
    siblings: Siblings<'_>,
    outside: Siblings<'_>,
) -> Result<Box<dyn File>, Cause> {
    if uri.starts_with("data:") {
        return open_uri(uri, siblings);
    }
    let path = decode_uri(uri).replace('\\', "/");
    let climbs = path.split('/').any(|part| part == "..");
    if climbs && !path.starts_with('/') && !path.contains(':') {
        open_named(&path, outside)
    } else {
        open_uri(uri, siblings)
    }
}

fn open_named(path: &str, files: Siblings<'_>) -> Result<Box<dyn File>, Cause> {
    files(path).map_err(|error| corrupt(format!("{path:?}: {error}")))
}

/// All of a file.
pub(super) fn read_whole(mut file: Box<dyn File>) -> Result<Vec<u8>, Cause> {
    let len = file.seek(SeekFrom::End(0))?;
    file.rewind()?;
    read_bytes(&mut file, len)
}
