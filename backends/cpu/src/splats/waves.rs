//! Occlusion culling: chunks are drawn in waves, from front to back, and one that lies behind opaque
//! blocks is skipped.
//!
//! A wave projects the next chunks by their nearest depth, and blends only the splats that no later
//! chunk can come before. The others wait for a later wave. So splats are blended in the same order
//! however the waves are cut, and the picture is the same to the bit.

use std::cmp::Reverse;

use glam::U16Vec2;
use tidemark_graph::memory::{self, OutOfMemory};
use tidemark_graph::scan::Frustum;
use tidemark_graph::{Runtime, ScanDraw, SplatsPass};
use tidemark_layout::splats::VisibleChunk;

use super::CHUNK_SLOTS;
use crate::bins::Entry;
use crate::layer::BLOCK_SIDE;
use crate::open_blocks::OpenBlocks;

/// Smaller waves skip more, but each costs a visit to every open tile and every run's bins.
const USUAL_WAVES: usize = 16;
const MIN_WAVE_CHUNKS: usize = 384;
const MIN_RUN_CHUNKS: usize = 32;
/// The footprints of this many chunks, 8 MiB, stay in the last-level cache.
const MAX_WAVE_CHUNKS: usize = 1024;
/// Up to this many chunks are drawn in one wave, where few of them seem to be hidden.
const SHALLOW_CHUNKS: usize = 4096;
/// A first wave that closes less of the frame than this is a sign of open country.
const LEAST_CLOSED: f32 = 0.04;
/// Chunks that a thread measures at a time.
const MEASURED_CHUNKS: usize = 512;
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
    /// The first and last block of its bounds on screen.
    blocks: [U16Vec2; 2],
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
    /// Whether the second wave may take all that is left.
    may_merge: bool,
    started: usize,
}

impl Waves {
    /// Queues a pass's chunks, to be taken `wave_chunks` at a time. By default that suits the scene,
    /// and the number of `runs` into which threads split a wave.
    pub(super) fn start(
        &mut self,
        runtime: &Runtime,
        pass: &SplatsPass,
        wave_chunks: Option<usize>,
        runs: usize,
    ) -> Result<(), OutOfMemory> {
        let chunks = pass.slots() / CHUNK_SLOTS;
        self.holders.clear();
        self.end_key = 0;
        self.occluded = 0;
        self.started = 0;

        self.measure(runtime, pass)?;
        self.queue
            .sort_unstable_by_key(|chunk| Reverse(chunk.near_key));
        let depth_shift = pass.scans.first().map_or(0, |draw| draw.view.depth_shift);
        self.may_merge = wave_chunks.is_none() && chunks <= SHALLOW_CHUNKS;
        self.wave_chunks = match wave_chunks {
            Some(wave_chunks) => wave_chunks.min(chunks),
            None if chunks <= SHALLOW_CHUNKS && self.is_shallow(depth_shift) => chunks,
            None => (chunks / USUAL_WAVES)
                .clamp(MIN_WAVE_CHUNKS, MAX_WAVE_CHUNKS)
                .max(runs * MIN_RUN_CHUNKS),
        };
        Ok(())
    }

    /// Queues every chunk, with its bounds in depth and on screen.
    fn measure(&mut self, runtime: &Runtime, pass: &SplatsPass) -> Result<(), OutOfMemory> {
        self.frusta.clear();
        self.queue.clear();
        for (index, draw) in (0..).zip(pass.scans.iter()) {
            let queued = |visible| Queued {
                id: ChunkId {
                    draw: index,
                    visible,
                },
                ..Queued::default()
            };
            memory::extend(&mut self.queue, (0..draw.chunks.len() as u32).map(queued))?;
            self.frusta.push(Frustum::new(&draw.view));
        }
        runtime.for_each(self.queue.chunks_mut(MEASURED_CHUNKS), |run| {
            for queued in run {
                let (draw, chunk) = queued.id.find(pass);
                let bounds = &draw.scan.chunks()[chunk.index as usize];
                let frustum = &self.frusta[queued.id.draw as usize];
                [queued.near_key, queued.far_key] = frustum.keys(bounds);
                let pixels = frustum.pixels(bounds);
                queued.blocks = pixels.map(|pixel| (pixel / BLOCK_SIDE as u32).as_u16vec2());
            }
        });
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

    pub(super) fn is_only(&self) -> bool {
        self.is_first() && self.is_last()
    }

    pub(super) fn is_last(&self) -> bool {
        self.end_key == NO_END
    }

    /// The slots that the current wave and the waiting splats may use.
    pub(super) fn slots(&self) -> usize {
        self.holders.len() * CHUNK_SLOTS
    }

    /// Moves on to the next wave.
    pub(super) fn advance(&mut self, open: &OpenBlocks) -> Result<(), OutOfMemory> {
        let first_key = std::mem::replace(&mut self.end_key, NO_END);
        if self.is_first() && self.may_merge && open.closed_fraction() < LEAST_CLOSED {
            self.wave_chunks = self.queue.len();
        }
        self.started += 1;
        self.chunks.clear();
        memory::reserve(&mut self.chunks, self.wave_chunks)?;
        while let Some(chunk) = self.queue.pop() {
            let [first, last] = chunk.blocks.map(|block| block.as_uvec2());
            if !open.any_between(first, last) {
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
    #[inline(always)]
    pub(super) fn settle_ties(&self, entries: &mut [Entry]) {
        let mut rest = entries;
        while let Some(first) = first_tie(rest) {
            let key = rest[first].key();
            let len = rest[first..]
                .iter()
                .take_while(|it| it.key() == key)
                .count();
            let (ties, after) = rest[first..].split_at_mut(len);
            self.sort_ties(ties);
            rest = after;
        }
    }

    fn sort_ties(&self, ties: &mut [Entry]) {
        ties.sort_unstable_by_key(|entry| {
            let slot = entry.slot();
            (self.holders[slot / CHUNK_SLOTS].id, slot)
        });
    }
}

/// The first entry whose key is that of the next. Ties are rare, so it looks at many at once.
#[inline(always)]
fn first_tie(entries: &[Entry]) -> Option<usize> {
    const STEP: usize = 16;
    let is_tie = |pair: &[Entry]| pair[0].key() == pair[1].key();
    let mut start = 0;
    while let Some(some) = entries[start..].first_chunk::<{ STEP + 1 }>()
        && !some.windows(2).fold(false, |any, pair| any | is_tie(pair))
    {
        start += STEP;
    }
    Some(start + entries[start..].windows(2).position(is_tie)?)
}
