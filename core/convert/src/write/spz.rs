//! SPZ 3: six arrays of quantised values under one gzip. More viewers open it than version 4.

use std::f32::consts::SQRT_2;
use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;
use glam::{DVec3, Vec4};
use tidemark_graph::scan::Traits;

use super::quantise::{smallest_three, unorm, unorm8};
use super::survey::{FINE_STEP, Survey};
use crate::error::Result;
use crate::gaussian::Gaussian;
use crate::job::{Job, Stage};
use crate::output::Output;
use crate::report::Note;
use crate::spill::Spill;
use crate::store::Store;

const VERSION: u32 = 3;
const ANTIALIASED: u8 = 0x01;
const HAS_EXTENSIONS: u8 = 0x02;
/// The extension that names the coordinate system, its length, and right-up-back.
const FRAME_RECORD: [u32; 3] = [0xADBE_0003, 4, 4];
/// SH bytes are multiples of this, which gzip shrinks. Other writers use 8 and 16.
const SH_STEP: f32 = 4.0;
/// The logarithms of the sizes that a byte holds.
const LOG_SCALES: std::ops::Range<f32> = -10.0..6.0;

/// The greatest coordinate, in steps.
const MAX_STEPS: f64 = ((1 << 23) - 1) as f64;
const USUAL_FRACTION_BITS: i32 = 12;
const MAX_FRACTION_BITS: i32 = 24;
/// A step of more than this many splat sizes plainly shows.
const COARSE_STEP: f64 = 0.25;
/// Beyond this many times the bulk's reach, splats are taken for a sky or for strays.
const BACKDROP: f64 = 4.0;

/// The 24-bit fixed-point numbers that hold centres.
struct Grid {
    origin: DVec3,
    fraction_bits: i32,
}

impl Grid {
    /// A scan that fits the usual grid is never moved. Otherwise precision comes first: the grid is
    /// centred on a scan that is far off, and does not stretch to take in a distant backdrop.
    fn fit(survey: &Survey) -> Self {
        let bits_for_step = |sizes: f64| (-(sizes * survey.splat_size).log2()).ceil() as i32;
        let bits_for_reach = |reach: f64| (MAX_STEPS / reach).log2().floor() as i32;
        let wanted = bits_for_step(FINE_STEP).clamp(USUAL_FRACTION_BITS, MAX_FRACTION_BITS);
        let needed = bits_for_step(FINE_STEP).min(USUAL_FRACTION_BITS);

        let subject_reach = BACKDROP * survey.bulk_reach;
        let offset = survey.middle.abs().max_element();
        let is_far_off =
            offset > survey.bulk_reach && bits_for_reach(offset + subject_reach) < needed;
        let origin = if is_far_off {
            survey.middle.round()
        } else {
            DVec3::ZERO
        };

        let distance = |point: DVec3| (point - origin).abs().max_element();
        let [low, high] = survey.bounds;
        let for_all = bits_for_reach(distance(low).max(distance(high)));
        let for_subject = bits_for_reach(distance(survey.middle) + subject_reach);
        Self {
            origin,
            fraction_bits: for_all.max(needed.min(for_subject)).clamp(0, wanted),
        }
    }

    fn steps_per_unit(&self) -> f64 {
        2f64.powi(self.fraction_bits)
    }
}

pub(super) fn write(
    store: Store,
    traits: Traits,
    survey: &Survey,
    output: &Output,
    job: &Job<'_>,
    notes: &mut Vec<Note>,
) -> Result<()> {
    let grid = Grid::fit(survey);
    let count = store.len();
    let sh_degree = store.sh_degree();
    let mut arrays: [_; 6] = std::array::from_fn(|_| Spill::new(&job.scratch));
    let mut pulled_in = 0;
    let encode = |splats: Vec<Gaussian>| Block::new(&splats, sh_degree, &grid);
    store.map(job, Stage::Writing, encode, |block| {
        pulled_in += block.pulled_in;
        for (array, bytes) in arrays.iter_mut().zip(block.arrays) {
            array.append(&bytes)?;
        }
        Ok(())
    })?;
    drop(store);

    if grid.origin != DVec3::ZERO {
        notes.push(Note::Recentred(-grid.origin));
    }
    if pulled_in > 0 {
        notes.push(Note::PulledIn(pulled_in));
    }
    if grid.steps_per_unit().recip() > COARSE_STEP * survey.splat_size
        || !LOG_SCALES.contains(&(survey.splat_size.ln() as f32))
    {
        notes.push(Note::Coarse);
    }

    let flag = |is_set: bool, flag: u8| if is_set { flag } else { 0 };
    let flags = flag(traits.antialiased, ANTIALIASED) | flag(traits.is_up_stated, HAS_EXTENSIONS);
    let header = [
        *b"NGSP",
        VERSION.to_le_bytes(),
        (count as u32).to_le_bytes(),
        [sh_degree as u8, grid.fraction_bits as u8, flags, 0],
    ];
    let splat_bytes = arrays.iter().map(Spill::len).sum::<u64>() / count as u64;
    output.replace(job, |file| {
        let mut gzip = GzEncoder::new(file, Compression::default());
        gzip.write_all(header.as_flattened())?;
        let mut written = 0;
        for piece in arrays.iter().flat_map(Spill::pieces) {
            job.advance(
                Stage::Compressing,
                (written / splat_bytes) as usize,
                Some(count),
            )?;
            let piece = piece?;
            gzip.write_all(&piece)?;
            written += piece.len() as u64;
        }
        if traits.is_up_stated {
            gzip.write_all(FRAME_RECORD.map(u32::to_le_bytes).as_flattened())?;
        }
        gzip.finish()?;
        Ok(())
    })
}

#[derive(Default)]
struct Block {
    /// Centres, opacities, colours, scales, rotations and SH.
    arrays: [Vec<u8>; 6],
    pulled_in: usize,
}

impl Block {
    fn new(splats: &[Gaussian], sh_degree: u32, grid: &Grid) -> Self {
        let mut block = Self::default();
        let [centres, opacities, colours, scales, rotations, sh] = &mut block.arrays;
        let steps_per_unit = grid.steps_per_unit();
        for splat in splats {
            let mut steps = (splat.centre - grid.origin) * steps_per_unit;
            let mut log_scale = splat.log_scale;
            // Scaled toward the origin, a splat looks the same from there.
            let excess = steps.abs().max_element() / MAX_STEPS;
            if excess > 1.0 {
                steps /= excess;
                log_scale -= excess.ln() as f32;
                block.pulled_in += 1;
            }
            for coordinate in steps.round().as_ivec3().to_array() {
                centres.extend(&coordinate.to_le_bytes()[..3]);
            }
            opacities.push(unorm8(splat.opacity));
            colours.extend((splat.dc * 0.15 + 0.5).to_array().map(unorm8));
            scales.extend(
                ((log_scale - LOG_SCALES.start) * (16.0 / 255.0))
                    .to_array()
                    .map(unorm8),
            );
            rotations.extend(pack_rotation(splat.unit_rotation().into()).to_le_bytes());
            sh.extend(
                splat
                    .sh_values(sh_degree)
                    .iter()
                    .map(|&value| sh_byte(value)),
            );
        }
        block
    }
}

fn sh_byte(value: f32) -> u8 {
    let steps = ((value + 1.0) * (128.0 / SH_STEP) + 0.5) as u8;
    steps.saturating_mul(SH_STEP as u8)
}

/// Each of the smallest three is a sign and nine bits of magnitude.
fn pack_rotation(xyzw: Vec4) -> u32 {
    let (largest, others) = smallest_three(xyzw);
    others.to_array().into_iter().fold(largest, |word, value| {
        word << 10 | u32::from(value < 0.0) << 9 | unorm(value.abs() * SQRT_2, 511)
    })
}
