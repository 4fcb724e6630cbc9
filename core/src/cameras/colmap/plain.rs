//! `cameras.txt` and `images.txt`.

use std::fmt::Display;
use std::io::{self, BufRead, Read};

use glam::DVec2;

use super::model::{Image, Lenses, MODELS};
use crate::cameras::listing::{corrupt, quoted};
use crate::cameras::text;
use crate::cameras::view::View;
use crate::formats::{Cause, File};

/// Only a list of points is longer, and that may take megabytes.
const MAX_LINE_BYTES: u64 = 4096;

/// The start of each line that is neither blank nor a comment.
struct Lines {
    text: Box<dyn BufRead>,
    number: u64,
    is_cut: bool,
}

impl Lines {
    fn new(file: Box<dyn File>) -> io::Result<Self> {
        Ok(Self {
            text: text::utf8(file)?,
            number: 0,
            is_cut: false,
        })
    }

    fn next(&mut self) -> io::Result<Option<String>> {
        let mut bytes = Vec::new();
        loop {
            if self.is_cut {
                self.text.skip_until(b'\n')?;
            }
            bytes.clear();
            let mut start = self.text.by_ref().take(MAX_LINE_BYTES);
            let len = start.read_until(b'\n', &mut bytes)?;
            self.is_cut = len as u64 == MAX_LINE_BYTES && !bytes.ends_with(b"\n");
            self.number += 1;
            match bytes.trim_ascii() {
                _ if len == 0 => return Ok(None),
                [] | [b'#', ..] => {}
                line => return Ok(Some(String::from_utf8_lossy(line).into())),
            }
        }
    }

    fn mistake(&self, cause: impl Display) -> Cause {
        corrupt(format_args!("line {}: {cause}", self.number))
    }
}

/// Takes the first word off a line.
fn word<'a>(line: &mut &'a str) -> &'a str {
    let (word, rest) = line.split_once([' ', '\t']).unwrap_or((line, ""));
    *line = rest.trim_ascii_start();
    word
}

fn numbers(line: &str) -> Option<Vec<f64>> {
    let words = line.split_ascii_whitespace();
    words.map(|word| word.parse().ok()).collect()
}

pub(super) fn lenses(file: Box<dyn File>) -> Result<Lenses, Cause> {
    let mut lines = Lines::new(file)?;
    let mut lenses = Lenses::default();
    while let Some(line) = lines.next()? {
        let mut rest = line.as_str();
        let id = word(&mut rest).parse();
        let name = word(&mut rest);
        let numbers = numbers(rest).unwrap_or_default();
        let (Ok(id), [width, height, parameters @ ..]) = (id, &numbers[..]) else {
            return Err(lines.mistake("expected CAMERA_ID MODEL WIDTH HEIGHT PARAMS"));
        };
        let model = MODELS.iter().find(|model| model.name == name);
        let model = model.ok_or_else(|| {
            lines.mistake(format_args!("the camera model {} is unknown", quoted(name)))
        })?;
        lenses
            .add(id, model, DVec2::new(*width, *height), parameters)
            .map_err(|cause| lines.mistake(cause))?;
    }
    Ok(lenses)
}

/// Each image has a second line, of points. That may be empty, and then an editor or a script may
/// have dropped it, so it is known by what it holds.
pub(super) fn views(file: Box<dyn File>, lenses: &Lenses) -> Result<Vec<View>, Cause> {
    let mut lines = Lines::new(file)?;
    let mut views = Vec::new();
    let mut last_image_line = None;
    while let Some(line) = lines.next()? {
        let follows_image = last_image_line == Some(lines.number - 1);
        let is_points = || numbers(&line).is_some_and(|it| it.len() % 3 == 0);
        if follows_image && (lines.is_cut || is_points()) {
            continue;
        }
        let image = image(&line).filter(|_| !lines.is_cut);
        let image = image.ok_or_else(|| {
            lines.mistake("expected IMAGE_ID QW QX QY QZ TX TY TZ CAMERA_ID NAME")
        })?;
        lenses
            .push_view(image, &mut views)
            .map_err(|cause| lines.mistake(cause))?;
        last_image_line = Some(lines.number);
    }
    Ok(views)
}

/// The name is the rest of the line, since it may hold spaces.
fn image(mut line: &str) -> Option<Image> {
    let _id: i64 = word(&mut line).parse().ok()?;
    let mut pose = [0.0; 7];
    for number in &mut pose {
        *number = word(&mut line).parse().ok()?;
    }
    let camera = word(&mut line).parse().ok()?;
    let name = Some(line).filter(|it| !it.is_empty())?.into();
    Some(Image { pose, camera, name })
}
