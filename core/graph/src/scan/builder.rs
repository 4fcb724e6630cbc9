//! Gathers splats as a file gives them, then puts them in Morton order.

use std::io;
use std::ops::Range;

use glam::DVec3;
use tidemark_layout::splats::{CHUNK_SPLATS, planes, sh_coefficients};

use super::encode::reach_squared;
use super::packer::BLANK_ROWS;
use super::{
    ChunkWriter, MAX_SH_DEGREE, RobustBounds, Scan, ScanPacker, Splat, SplatSink, SplatTransform,
    Traits,
};
use crate::memory::{self, OutOfMemory};
use crate::{Runtime, Versioned};

/// Splats that one thread encodes at a time.
const BLOCK_SPLATS: usize = 4096;
/// Splats that are sampled to find the robust bounds.
const SAMPLE_SPLATS: usize = 8192;
/// Bits of a Morton code for each axis. A splat's index among the blocks takes the rest of 64.
const MORTON_BITS: u32 = 11;
const PLACE_BITS: u32 = 64 - 3 * MORTON_BITS;

/// Encoded splats in the file's order. Centres stay `f64` until the origin is known.
struct Block {
    /// The number of splats that were offered before it.
    first: usize,
    /// Those that were dropped, counted from `first`.
    dropped: Vec<u16>,
    centres: Vec<DVec3>,
    words: Vec<u32>,
}

/// Makes a [`Scan`] on all of a runtime's threads. A `Splats` component then draws it.
///
/// ```
/// use glam::{DVec3, Vec3};
/// use tidemark_graph::Runtime;
/// use tidemark_graph::scan::{ScanBuilder, Splat};
///
/// let runtime = Runtime::default();
/// let bead = Splat { scale: Vec3::splat(0.1), opacity: 1.0, colour: Vec3::X, ..Splat::default() };
/// let mut builder = ScanBuilder::new(0, &runtime);
/// builder.extend(10, |index| Splat { centre: DVec3::X * index as f64, ..bead })?;
/// let scan = builder.finish(Default::default())?;
/// assert_eq!(scan.bounds(), [DVec3::ZERO, DVec3::X * 9.0]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct ScanBuilder<'a> {
    runtime: &'a Runtime,
    sh_degree: u32,
    blocks: Vec<Block>,
    offered: usize,
    /// The transform applied to the splats that are added next. By default there is none.
    pub place: Option<SplatTransform>,
}

impl<'a> ScanBuilder<'a> {
    /// Starts a scan that keeps SH bands up to `sh_degree`, and at most to [`MAX_SH_DEGREE`].
    pub fn new(sh_degree: u32, runtime: &'a Runtime) -> Self {
        Self {
            runtime,
            sh_degree: sh_degree.min(MAX_SH_DEGREE),
            blocks: Vec::new(),
            offered: 0,
            place: None,
        }
    }

    /// Adds `splat(0)` to `splat(count - 1)`. Those that cannot be drawn are dropped and counted.
    pub fn extend(
        &mut self,
        count: usize,
        splat: impl Fn(usize) -> Splat + Sync,
    ) -> Result<(), OutOfMemory> {
        let stride = planes(self.sh_degree);
        let coefficients = sh_coefficients(self.sh_degree);
        let encode = |first: usize| {
            let len = BLOCK_SPLATS.min(count - first);
            let mut block = Block {
                first: self.offered + first,
                dropped: Vec::new(),
                centres: Vec::new(),
                words: memory::zeroed(len * stride)?,
            };
            memory::reserve(&mut block.centres, len)?;
            for index in first..first + len {
                let mut splat = splat(index);
                if let Some(place) = &self.place {
                    place.carry(&mut splat);
                }
                if splat
                    .encode(
                        self.place.as_ref().map(SplatTransform::axes),
                        coefficients,
                        &mut block.words[block.centres.len() * stride..][..stride],
                    )
                    .is_some()
                {
                    block.centres.push(splat.centre);
                } else {
                    memory::extend_from_slice(&mut block.dropped, &[(index - first) as u16])?;
                }
            }
            Ok::<_, OutOfMemory>(block)
        };
        for block in self.runtime.map((0..count).step_by(BLOCK_SPLATS), encode) {
            self.blocks.push(block?);
        }
        self.offered += count;
        Ok(())
    }

    /// Sorts the splats and packs them into batches.
    pub fn finish(self, traits: Traits) -> Result<Scan, OutOfMemory> {
        let all = 0..self.offered;
        self.finish_groups(traits, &[all])
    }

    /// As [`finish`](Self::finish), but each run of the splats, counted as they were offered,
    /// becomes one of the scan's [groups](Scan::groups). Splats in no run are left out.
    pub fn finish_groups(self, traits: Traits, runs: &[Range<usize>]) -> Result<Scan, OutOfMemory> {
        const CHUNK: usize = CHUNK_SPLATS as usize;
        let mut order = Vec::new();
        let mut groups = Vec::new();
        memory::reserve(&mut order, self.offered)?;
        memory::reserve(&mut groups, runs.len())?;
        let mut slots = 0;
        for run in runs {
            let before = order.len();
            for places in self.places(run.clone()) {
                memory::extend(&mut order, places.map(|place| place as u64))?;
            }
            let len = order.len() - before;
            groups.push(slots..slots + len);
            slots += len.next_multiple_of(CHUNK);
        }

        // WebAssembly's allocator writes every zero, which need not hold up the sort.
        let (packer, robust) = self.runtime.join(
            || ScanPacker::zeroed(self.sh_degree, slots / CHUNK),
            || self.sort(&mut order, &groups),
        );
        let mut packer = packer?;
        packer.origin = robust.centre;
        let chunks = split(&mut order, &groups).flat_map(|group| group.chunks(CHUNK));
        self.runtime
            .for_each(chunks.zip(packer.writers()?), |(places, writer)| {
                self.pack_chunk(places, writer)
            });

        let filled = groups.iter().rfind(|group| !group.is_empty());
        Ok(Scan {
            traits,
            pages: packer.pages.into_iter().map(Versioned::new).collect(),
            chunks: packer.chunks,
            len: filled.map_or(0, |group| group.end),
            groups,
            dropped: self.blocks.iter().map(|block| block.dropped.len()).sum(),
            sh_degree: self.sh_degree,
            origin: robust.centre,
            robust,
        })
    }

    /// Finds the robust bounds, and puts each group's places in Morton order within them.
    fn sort(&self, order: &mut [u64], groups: &[Range<usize>]) -> RobustBounds {
        let sample = order
            .iter()
            .step_by(order.len() / SAMPLE_SPLATS + 1)
            .map(|&place| self.stored(place));
        let robust = RobustBounds::of(
            &sample
                .map(|(centre, words)| (centre, f64::from(reach_squared(words)).sqrt() / 2.0))
                .collect::<Vec<_>>(),
        );

        self.runtime
            .for_each(order.chunks_mut(BLOCK_SPLATS), |places| {
                for place in places.iter_mut() {
                    *place |= morton(self.stored(*place).0, robust) << PLACE_BITS;
                }
            });
        if groups.len() < self.runtime.threads() {
            for group in split(order, groups) {
                sort_on_threads(group, self.runtime);
            }
        } else {
            self.runtime
                .for_each(split(order, groups), <[u64]>::sort_unstable);
        }
        robust
    }

    /// Where the blocks keep a run of the splats that were offered.
    fn places(&self, run: Range<usize>) -> impl Iterator<Item = Range<usize>> {
        let after = self.blocks.partition_point(|it| it.first <= run.start);
        let blocks = self.blocks.iter().enumerate().skip(after.saturating_sub(1));
        let blocks = blocks.take_while(move |(_, block)| block.first < run.end);
        blocks.map(move |(index, block)| {
            let place = |offered: usize| {
                let row = offered.saturating_sub(block.first);
                let dropped = block.dropped.partition_point(|&it| usize::from(it) < row);
                index * BLOCK_SPLATS + (row - dropped).min(block.centres.len())
            };
            place(run.start)..place(run.end)
        })
    }

    fn stored(&self, place: u64) -> (DVec3, &[u32]) {
        let place = (place % (1 << PLACE_BITS)) as usize;
        let stride = planes(self.sh_degree);
        let block = &self.blocks[place / BLOCK_SPLATS];
        let row = place % BLOCK_SPLATS;
        (block.centres[row], &block.words[row * stride..][..stride])
    }

    fn pack_chunk(&self, places: &[u64], mut writer: ChunkWriter<'_>) {
        // On its own, this loop lets the cache misses overlap.
        let mut rows = BLANK_ROWS;
        for (row, &place) in rows.iter_mut().zip(places) {
            let (centre, words) = self.stored(place);
            row.0 = centre;
            row.1[..words.len()].copy_from_slice(words);
        }
        writer.write_rows(&mut rows, places.len());
    }
}

impl SplatSink for ScanBuilder<'_> {
    fn begin(&mut self, sh_degree: u32) {
        *self = Self::new(sh_degree, self.runtime);
    }

    fn push(
        &mut self,
        count: usize,
        place: Option<&SplatTransform>,
        splat: impl Fn(usize) -> Splat + Sync,
    ) -> io::Result<()> {
        self.place = place.cloned();
        Ok(self.extend(count, splat)?)
    }
}

/// The keys of each group. They follow one another with no padding.
fn split<'a>(
    mut keys: &'a mut [u64],
    groups: &'a [Range<usize>],
) -> impl Iterator<Item = &'a mut [u64]> {
    let groups = groups.iter();
    groups.filter_map(move |group| keys.split_off_mut(..group.len()))
}

/// Splits the keys at their quantiles, and sorts each part on a thread of its own.
fn sort_on_threads(keys: &mut [u64], runtime: &Runtime) {
    let mut parts = vec![keys];
    while parts.len() < runtime.threads() && parts[0].len() > BLOCK_SPLATS {
        let halve = |part: &'_ mut [u64]| _ = part.select_nth_unstable(part.len() / 2);
        runtime.for_each(parts.iter_mut(), |part| halve(part));
        parts = parts
            .into_iter()
            .flat_map(|part| <[_; 2]>::from(part.split_at_mut(part.len() / 2)))
            .collect();
    }
    runtime.for_each(parts.into_iter(), <[u64]>::sort_unstable);
}

/// A Morton code. All of space is contracted into the grid, and the robust bounds get most of its
/// resolution.
fn morton(centre: DVec3, robust: RobustBounds) -> u64 {
    let offset = (centre - robust.centre) / robust.radius;
    let cell = ((offset / (offset.abs() + 1.0) + 1.0) * f64::from((1 << (MORTON_BITS - 1)) - 1))
        .as_u64vec3();
    let spread = |bits: u64| {
        let steps = [
            (16, 0xff00_00ff),
            (8, 0x0f00_f00f),
            (4, 0xc30c_30c3),
            (2, 0x4924_9249),
        ];
        steps
            .iter()
            .fold(bits, |bits, (shift, mask)| (bits | bits << shift) & mask)
    };
    spread(cell.x) | spread(cell.y) << 1 | spread(cell.z) << 2
}

#[cfg(test)]
mod tests {
    use glam::Vec3;

    use super::*;

    #[test]
    fn groups_hold_their_own_runs_whatever_is_dropped() {
        let is_sound = |index: usize| !index.is_multiple_of(7);
        let bead = |index: usize| Splat {
            centre: DVec3::X * index as f64,
            scale: Vec3::ONE,
            opacity: if is_sound(index) { 1.0 } else { f32::NAN },
            ..Splat::default()
        };
        let runtime = Runtime::default();
        let mut builder = ScanBuilder::new(0, &runtime);
        builder.extend(5000, bead).unwrap();
        builder.extend(1000, |index| bead(5000 + index)).unwrap();
        let runs = [4000..5500, 9..9, 0..300, 5900..7000, 8000..9000];
        let scan = builder.finish_groups(Traits::default(), &runs).unwrap();

        assert_eq!(scan.groups().len(), runs.len());
        assert_eq!(scan.len(), scan.groups()[3].end);
        for (group, run) in scan.groups().iter().zip(runs) {
            assert_eq!(group.start % CHUNK_SPLATS as usize, 0);
            let offered = |index| scan.stored(index).centre.x.round() as usize;
            let mut found: Vec<_> = group.clone().map(offered).collect();
            found.sort_unstable();
            let expected = run.filter(|&index| index < 6000 && is_sound(index));
            assert_eq!(found, expected.collect::<Vec<_>>());
        }
    }
}
