//! Occlusion culling: splats are drawn in waves of depth, and a chunk is skipped if earlier waves
//! have closed all its tiles.
//!
//! Nothing is read back, so the waves are cut before the frame runs. Each costs some twenty
//! dispatches, so there are few, and each is several times as large as the last.

use std::ops::Range;

use glam::UVec2;
use tidemark_graph::scan::Frustum;
use tidemark_graph::{RenderError, SplatsPass};
use tidemark_layout::dispatch::{ChunkWave, NO_KEY, Wave};
use tidemark_layout::splats::CHUNK_SPLATS;
use tidemark_shaders::launch::CullChunks;

use crate::{BufferId, Recorder};

const CHUNK_SLOTS: usize = CHUNK_SPLATS as usize;
/// Well within what a dispatch may have along one axis.
const MAX_GROUPS: u32 = 1 << 15;

/// One wave.
pub(super) struct DepthRange {
    pub(super) wave: Wave,
    pub(super) keys: Range<u32>,
    /// The most splats that can have those keys.
    pub(super) slots: usize,
}

/// A pass's waves.
pub(super) struct Waves {
    pub(super) ranges: Vec<DepthRange>,
    /// For each visible chunk. Empty if there is only one wave.
    chunks: Vec<ChunkWave>,
    /// The same, on the device.
    pub(super) chunk_waves: BufferId,
    /// The number of chunks that were skipped, and then a word for each: 1 if it meets an open tile.
    pub(super) chunk_flags: BufferId,
}

impl Waves {
    pub(super) fn plan(
        recorder: &mut Recorder<'_, '_>,
        pass: &SplatsPass,
        tiles: UVec2,
    ) -> Result<Self, RenderError> {
        let chunk_count = pass.slots() / CHUNK_SLOTS;
        let ranks = end_ranks(recorder, chunk_count);
        let bounds = if ranks.is_empty() {
            Vec::new()
        } else {
            measure(pass, recorder.tuning.config.tile_side)
        };
        let ends = end_keys(&bounds, &ranks);
        let wave_of = |key: u32| ends.partition_point(|&end| end <= key);

        let starts = std::iter::once(0).chain(ends.iter().copied());
        let range = |((first, &end), number)| DepthRange {
            wave: Wave {
                tiles,
                number,
                chunks: bounds.len() as u32,
            },
            keys: first..end,
            slots: if bounds.is_empty() { pass.slots() } else { 0 },
        };
        let mut ranges: Vec<_> = starts.zip(&ends).zip(0..).map(range).collect();
        let mut chunks = Vec::with_capacity(bounds.len());
        for Bounds { keys, tiles } in bounds {
            let [first, last] = keys.map(wave_of);
            for range in &mut ranges[first..=last] {
                range.slots += CHUNK_SLOTS;
            }
            let [first_tile, last_tile] = tiles.map(|tile| tile.x | tile.y << 16);
            chunks.push(ChunkWave {
                wave: first as u32,
                first_tile,
                last_tile,
            });
        }

        let layer = pass.layer.index();
        let chunk_waves = recorder.nth_buffer::<ChunkWave>("chunk waves", layer, chunks.len())?;
        let chunk_flags = recorder.nth_buffer::<u32>("chunk flags", layer, 1 + chunks.len())?;
        if !chunks.is_empty() {
            recorder.upload_owned(chunk_waves, bytemuck::cast_slice(&chunks).to_vec());
            recorder.upload_owned(chunk_flags, vec![0; (1 + chunks.len()) * size_of::<u32>()]);
        }
        Ok(Self {
            ranges,
            chunks,
            chunk_waves,
            chunk_flags,
        })
    }

    pub(super) fn can_cull(&self) -> bool {
        !self.chunks.is_empty()
    }

    /// Whether a wave must visit a run of the visible chunks. The first visits all, to clear their
    /// keys.
    pub(super) fn visits(&self, wave: Wave, ranks: Range<usize>) -> bool {
        wave.number == 0 || self.chunks[ranks].iter().any(|it| it.wave == wave.number)
    }

    /// Flags the wave's chunks that meet an open tile.
    pub(super) fn cull(&self, recorder: &mut Recorder<'_, '_>, wave: Wave, open_tiles: BufferId) {
        if wave.number > 0 {
            let launch = CullChunks {
                params: wave,
                chunk_waves: self.chunk_waves,
                open_tiles,
                chunk_flags: self.chunk_flags,
            };
            recorder.dispatch(wave.chunks.min(MAX_GROUPS), launch);
        }
    }
}

/// A visible chunk's least and greatest depth key, and its first and last tile.
struct Bounds {
    keys: [u32; 2],
    tiles: [UVec2; 2],
}

fn measure(pass: &SplatsPass, tile_side: u32) -> Vec<Bounds> {
    let mut all = Vec::with_capacity(pass.slots() / CHUNK_SLOTS);
    for draw in pass.scans.iter() {
        let frustum = Frustum::new(&draw.view);
        all.extend(draw.chunks.iter().map(|visible| {
            let chunk = &draw.scan.chunks()[visible.index as usize];
            Bounds {
                keys: frustum.keys(chunk),
                tiles: frustum
                    .pixels(chunk)
                    .map(|pixel| pixel >> tile_side.ilog2()),
            }
        }));
    }
    all
}

/// The number of chunks, from the front, after which each wave but the last ends. That one has at
/// least a third of them.
fn end_ranks(recorder: &Recorder<'_, '_>, chunks: usize) -> Vec<usize> {
    let growth = recorder.tuning.wave_growth.max(2) as usize;
    let first = recorder.tuning.wave_chunks.max(1) as usize;
    std::iter::successors(Some(first), |rank| rank.checked_mul(growth))
        .take_while(|&rank| rank <= 2 * chunks / 3)
        .collect()
}

/// The key at which each wave ends. No wave is empty.
fn end_keys(bounds: &[Bounds], ranks: &[usize]) -> Vec<u32> {
    let mut near_keys: Vec<_> = bounds.iter().map(|it| it.keys[0]).collect();
    let mut nearer = &mut near_keys[..];
    let mut ends = vec![NO_KEY];
    for &rank in ranks.iter().rev() {
        let (before, &mut key, _) = nearer.select_nth_unstable(rank);
        if before.iter().any(|&other| other < key) {
            ends.push(key);
        }
        nearer = before;
    }
    ends.reverse();
    ends.dedup();
    ends
}
