//! Text as editors and shells save it: UTF-8 or UTF-16, with or without a byte order mark.

use std::io::{self, BufRead, BufReader, Read};

use serde::de::DeserializeOwned;

use super::listing::{check_room, corrupt, quoted};
use crate::formats::{Cause, File, read_up_to};
use crate::memory;

pub(super) const NOT_CAMERAS: Cause = Cause::Unknown(
    "not a camera file (3DGS's cameras.json, a COLMAP model or Nerfstudio's transforms.json)",
);

const MAX_JSON_BYTES: u64 = 256 << 20;
const MAX_CAUSE_BYTES: usize = 200;
const BUFFER_BYTES: usize = 64 << 10;

/// Makes a unit of UTF-16 from its bytes.
type ByteOrder = fn([u8; 2]) -> u16;

/// A file as UTF-8 with no mark, decoded as it is read.
pub(super) fn utf8(file: Box<dyn File>) -> io::Result<Box<dyn BufRead>> {
    let mut file = BufReader::with_capacity(BUFFER_BYTES, file);
    let (mark_bytes, unit): (_, Option<ByteOrder>) = match file.fill_buf()? {
        [0xef, 0xbb, 0xbf, ..] => (3, None),
        [0xff, 0xfe, ..] => (2, Some(u16::from_le_bytes)),
        [0xfe, 0xff, ..] => (2, Some(u16::from_be_bytes)),
        // Each of these formats starts with ASCII.
        [1..=0x7f, 0, ..] => (0, Some(u16::from_le_bytes)),
        [0, 1..=0x7f, ..] => (0, Some(u16::from_be_bytes)),
        _ => (0, None),
    };
    file.consume(mark_bytes);
    let Some(unit) = unit else {
        return Ok(Box::new(file));
    };
    Ok(Box::new(BufReader::new(Utf16 {
        file,
        unit,
        decoded: io::Cursor::default(),
    })))
}

/// A library's decoder would add every legacy encoding's tables to the page's download.
struct Utf16 {
    file: BufReader<Box<dyn File>>,
    unit: ByteOrder,
    decoded: io::Cursor<String>,
}

impl Utf16 {
    fn read_units(&mut self, most: usize, units: &mut Vec<u16>) -> io::Result<()> {
        let mut bytes = Vec::new();
        let mut block = self.file.by_ref().take(2 * most as u64);
        block.read_to_end(&mut bytes)?;
        units.extend(bytes.as_chunks().0.iter().copied().map(self.unit));
        Ok(())
    }
}

impl Read for Utf16 {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        if self.decoded.fill_buf()?.is_empty() {
            let mut units = Vec::new();
            self.read_units(BUFFER_BYTES / 2, &mut units)?;
            // A block must not end between the halves of a surrogate pair.
            if matches!(units.last(), Some(0xd800..0xdc00)) {
                self.read_units(1, &mut units)?;
            }
            self.decoded = io::Cursor::new(String::from_utf16_lossy(&units));
        }
        self.decoded.read(out)
    }
}

/// The whole of a file that may be JSON. Bytes of a legacy code page are replaced.
pub(super) fn json(file: Box<dyn File>) -> Result<String, Cause> {
    let mut text = utf8(file)?;
    match text.fill_buf()? {
        [] => return Err(Cause::Unknown("the file is empty")),
        start if !matches!(start.trim_ascii_start(), [] | [b'[' | b'{', ..]) => {
            return Err(NOT_CAMERAS);
        }
        _ => {}
    }
    let bytes = read_up_to(&mut text, MAX_JSON_BYTES + 1)?;
    if bytes.len() as u64 > MAX_JSON_BYTES {
        return Err(corrupt(format_args!(
            "a JSON camera file may have at most {} MiB",
            MAX_JSON_BYTES >> 20
        )));
    }
    Ok(String::from_utf8(bytes)
        .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into()))
}

/// Parses JSON in which each object takes at most `object_bytes`. `what` names the kind of file.
pub(super) fn parse<T: DeserializeOwned>(
    json: &str,
    object_bytes: usize,
    what: &str,
) -> Result<T, Cause> {
    let objects = json.matches('{').count();
    check_room(objects.saturating_sub(2))?;
    memory::claim(json.len() + 2 * objects * object_bytes)?;
    serde_json::from_str(json).map_err(|error| {
        if error.is_eof() {
            return Cause::CutOff;
        }
        if error.is_syntax() {
            let has_nan = json.contains("NaN") || json.contains("Infinity");
            let hint = if has_nan {
                " (JSON has no NaN or Infinity)"
            } else {
                ""
            };
            return corrupt(format_args!("not valid JSON: {error}{hint}"));
        }
        // The parser quotes a string of the wrong type whole.
        let mut cause = error.to_string();
        if cause.len() > MAX_CAUSE_BYTES {
            cause = format!("{} at line {}", quoted(&cause), error.line());
        }
        corrupt(format_args!("cannot be read as {what}: {cause}"))
    })
}
