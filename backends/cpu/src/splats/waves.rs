//! Occlusion culling: chunks are drawn in waves, from front to back, and one that lies behind opaque
//! blocks is skipped.
//!
//! A wave projects the next chunks by their nearest depth, and blends only the splats that no later
//! chunk can come before. The others wait for a later wave. So splats are blended in the same order
//! however the waves are cut, and the picture is the same to the bit.

use std::cmp::Reverse;

use tidemark_graph::memory::{self, OutOfMemory};
use tidemark_graph::scan::Frustum;
use tidemark_graph::{ScanDraw, SplatsPass};
use tidemark_layout::splats::{CHUNK_SPLATS, VisibleChunk};

use crate::bins::Entry;
use crate::layer::BLOCK_SIDE;
use crate::open_blocks::OpenBlocks;

const CHUNK_SLOTS: usize = CHUNK_SPLATS as usize;
/// Smaller waves skip more, but each costs a visit to every open tile and every run's bins.
const USUAL_WAVES: usize = 16;
const MIN_WAVE_CHUNKS: usize = 384;
const MIN_RUN_CHUNKS: usize = 32;
/// The footprints of this many chunks, 8 MiB, stay in the last-level cache.
const MAX_WAVE_CHUNKS: usize = 1024;
/// A shallow scene of up to this many chunks is drawn in one wave.
const SHALLOW_CHUNKS: usize = 4096;
/// The end of the last wave.
const NO_END: u32 = u32::MAX;

/// A visible chunk, by its place in the pass. These sort in the order that settles equal depths.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct ChunkId {
    draw: u32,
    visible: u32,
}

impl ChunkId {
    pub(super) fn find(self, pass: &SplatsPass) -> (&ScanDraw, &VisibleChunk) {
        let draw = &pass.scans[self.draw as usize];
        (draw, &draw.chunks[self.visible as usize])
    }
}

#[derive(Clone, Copy, Default)]
pub(super) struct Queued {
    pub(super) id: ChunkId,
    near_key: u32,
    far_key: u32,
    /// Its first slot among the footprints, once it is in a wave.
    pub(super) first_slot: usize,
}

/// The chunks of a pass that are still to be drawn, and the slots of those whose splats wait.
#[derive(Default)]
pub(super) struct Waves {
    frusta: Vec<Frustum>,
    /// The nearest is last.
    queue: Vec<Queued>,
    /// The chunk that last took each chunk's worth of slots. Slots are reused, so that footprints
    /// stay in the cache.
    holders: Vec<Queued>,
    /// The current wave, in the order of its slots.
    pub(super) chunks: Vec<Queued>,
    /// The current wave blends the splats whose keys are below this.
    pub(super) end_key: u32,
    /// Chunks skipped so far.
    pub(super) occluded: usize,
    wave_chunks: usize,
    started: usize,
}

impl Waves {
    /// Queues a pass's chunks, to be taken `wave_chunks` at a time. By default that suits the scene,
    /// and the number of `runs` into which threads split a wave.
    pub(super) fn start(
        &mut self,
        pass: &SplatsPass,
        wave_chunks: Option<usize>,
        runs: usize,
    ) -> Result<(), OutOfMemory> {
        let chunks = pass.slots() / CHUNK_SLOTS;
        self.frusta.clear();
        self.queue.clear();
        self.holders.clear();
        self.end_key = 0;
        self.occluded = 0;
        self.started = 0;

        memory::reserve(&mut self.queue, chunks)?;
        for (index, draw) in (0..).zip(pass.scans.iter()) {
            let frustum = Frustum::new(&draw.view);
            self.queue
                .extend((0..).zip(draw.chunks.iter()).map(|(visible, chunk)| {
                    let [near_key, far_key] =
                        frustum.keys(&draw.scan.chunks()[chunk.index as usize]);
                    let id = ChunkId {
                        draw: index,
                        visible,
                    };
                    Queued {
                        id,
                        near_key,
                        far_key,
                        first_slot: 0,
                    }
                }));
            self.frusta.push(frustum);
        }
        self.queue
            .sort_unstable_by_key(|chunk| Reverse(chunk.near_key));
        let depth_shift = pass.scans.first().map_or(0, |draw| draw.view.depth_shift);
        self.wave_chunks = match wave_chunks {
            Some(wave_chunks) => wave_chunks.min(chunks),
            None if chunks <= SHALLOW_CHUNKS && self.is_shallow(depth_shift) => chunks,
            None => (chunks / USUAL_WAVES)
                .clamp(MIN_WAVE_CHUNKS, MAX_WAVE_CHUNKS)
                .max(runs * MIN_RUN_CHUNKS),
        };
        Ok(())
    }

    /// Whether most chunks lie within a factor of two in depth, as an object's do from outside.
    /// Few of those are wholly hidden.
    fn is_shallow(&self, depth_shift: u32) -> bool {
        const OCTAVE: u32 = 1 << (f32::MANTISSA_DIGITS - 1);
        let outliers = self.queue.len() / 10;
        let most = &self.queue[outliers..self.queue.len() - outliers];
        let [far, near] = [most.first(), most.last()].map(|it| it.map_or(0, |it| it.near_key));
        far - near < OCTAVE >> depth_shift
    }

    pub(super) fn is_first(&self) -> bool {
        self.started == 1
    }

    pub(super) fn is_last(&self) -> bool {
        self.end_key == NO_END
    }

    /// The slots that the current wave and the waiting splats may use.
    pub(super) fn slots(&self) -> usize {
        self.holders.len() * CHUNK_SLOTS
    }

    /// Moves on to the next wave.
    pub(super) fn advance(
        &mut self,
        pass: &SplatsPass,
        open: &OpenBlocks,
    ) -> Result<(), OutOfMemory> {
        let first_key = std::mem::replace(&mut self.end_key, NO_END);
        self.started += 1;
        self.chunks.clear();
        memory::reserve(&mut self.chunks, self.wave_chunks)?;
        while let Some(chunk) = self.queue.pop() {
            if !self.is_first() && !self.may_show(chunk.id, pass, open) {
                self.occluded += 1;
            } else if self.chunks.len() < self.wave_chunks {
                self.chunks.push(chunk);
            } else {
                self.end_key = chunk.near_key;
                self.queue.push(chunk);
                break;
            }
        }
        // Storage order reads memory in runs, and mostly settles equal depths.
        self.chunks.sort_unstable_by_key(|chunk| chunk.id);
        self.assign_slots(first_key)
    }

    fn may_show(&self, id: ChunkId, pass: &SplatsPass, open: &OpenBlocks) -> bool {
        let (draw, chunk) = id.find(pass);
        let pixels =
            self.frusta[id.draw as usize].pixels(&draw.scan.chunks()[chunk.index as usize]);
        let [first, last] = pixels.map(|pixel| pixel / BLOCK_SIDE as u32);
        open.any_between(first, last)
    }

    /// All splats with keys below `first_key` have been blended.
    fn assign_slots(&mut self, first_key: u32) -> Result<(), OutOfMemory> {
        memory::reserve(&mut self.holders, self.chunks.len())?;
        let mut next = 0;
        for chunk in &mut self.chunks {
            while self
                .holders
                .get(next)
                .is_some_and(|it| it.far_key >= first_key)
            {
                next += 1;
            }
            chunk.first_slot = next * CHUNK_SLOTS;
            match self.holders.get_mut(next) {
                Some(holder) => *holder = *chunk,
                None => self.holders.push(*chunk),
            }
            next += 1;
        }
        Ok(())
    }

    /// Puts the splats of equal depth in a sorted list in the pass's own order, whichever waves and
    /// bins they came from.
    pub(super) fn settle_ties(&self, entries: &mut [Entry]) {
        let rank = |entry: &Entry| {
            let slot = entry.slot();
            (self.holders[slot / CHUNK_SLOTS].id, slot)
        };
        let mut rest = entries;
        while let Some(first) = rest.windows(2).position(|it| it[0].key() == it[1].key()) {
            let key = rest[first].key();
            let len = rest[first..]
                .iter()
                .take_while(|it| it.key() == key)
                .count();
            let (ties, after) = rest[first..].split_at_mut(len);
            ties.sort_unstable_by_key(rank);
            rest = after;
        }
    }
}
