//! `cameras.bin` and `images.bin`: little-endian records, with no padding and no magic number.

use std::io::{self, BufRead, BufReader, Read, SeekFrom};

use glam::DVec2;

use super::model::{Image, Lenses, MODELS};
use crate::cameras::listing::corrupt;
use crate::cameras::view::View;
use crate::formats::{Cause, File};

const MAX_NAME_BYTES: u64 = 4096;
/// Two coordinates, and the id of a point in space.
const POINT_BYTES: u64 = 24;

struct Records {
    file: BufReader<Box<dyn File>>,
    left_bytes: u64,
}

impl Records {
    fn new(mut file: Box<dyn File>) -> io::Result<Self> {
        let left_bytes = file.seek(SeekFrom::End(0))?;
        file.rewind()?;
        let file = BufReader::new(file);
        Ok(Self { file, left_bytes })
    }

    fn count_off(&mut self, bytes: u64) -> Result<(), Cause> {
        self.left_bytes = self.left_bytes.checked_sub(bytes).ok_or(Cause::CutOff)?;
        Ok(())
    }

    fn next<T, const BYTES: usize>(&mut self, decode: fn([u8; BYTES]) -> T) -> Result<T, Cause> {
        let mut bytes = [0; BYTES];
        self.count_off(BYTES as u64)?;
        self.file.read_exact(&mut bytes)?;
        Ok(decode(bytes))
    }

    fn fill(&mut self, numbers: &mut [f64]) -> Result<(), Cause> {
        for number in numbers {
            *number = self.next(f64::from_le_bytes)?;
        }
        Ok(())
    }

    fn name(&mut self) -> Result<String, Cause> {
        let mut bytes = Vec::new();
        let mut start = self.file.by_ref().take(MAX_NAME_BYTES);
        let len = start.read_until(0, &mut bytes)? as u64;
        self.count_off(len)?;
        match bytes.strip_suffix(&[0]) {
            Some(name) => Ok(String::from_utf8_lossy(name).into()),
            None if len < MAX_NAME_BYTES => Err(Cause::CutOff),
            None => Err(corrupt("an image's name has no end")),
        }
    }

    fn skip(&mut self, bytes: u64) -> Result<(), Cause> {
        self.count_off(bytes)?;
        Ok(self.file.seek_relative(bytes.cast_signed())?)
    }
}

pub(super) fn lenses(file: Box<dyn File>) -> Result<Lenses, Cause> {
    let mut records = Records::new(file)?;
    let mut lenses = Lenses::default();
    for _ in 0..records.next(u64::from_le_bytes)? {
        let id = records.next(u32::from_le_bytes)?;
        let number = records.next(u32::from_le_bytes)?;
        let model = MODELS.get(number as usize).ok_or_else(|| {
            corrupt(format_args!(
                "camera {id}: the camera model with id {} is unknown",
                number.cast_signed()
            ))
        })?;
        let width = records.next(u64::from_le_bytes)?;
        let height = records.next(u64::from_le_bytes)?;
        let mut parameters = vec![0.0; model.parameters];
        records.fill(&mut parameters)?;
        lenses.add(
            id,
            model,
            DVec2::new(width as f64, height as f64),
            &parameters,
        )?;
    }
    Ok(lenses)
}

pub(super) fn views(file: Box<dyn File>, lenses: &Lenses) -> Result<Vec<View>, Cause> {
    let mut records = Records::new(file)?;
    let mut views = Vec::new();
    for _ in 0..records.next(u64::from_le_bytes)? {
        let _id = records.next(u32::from_le_bytes)?;
        let mut pose = [0.0; 7];
        records.fill(&mut pose)?;
        let camera = records.next(u32::from_le_bytes)?;
        let name = records.name()?;
        let points = records.next(u64::from_le_bytes)?;
        records.skip(points.saturating_mul(POINT_BYTES))?;
        lenses.push_view(Image { pose, camera, name }, &mut views)?;
    }
    Ok(views)
}
