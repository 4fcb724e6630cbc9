//! Any number of splats, in blocks, of which only a few are in memory at a time.

use std::ops::Range;

use bytemuck::Zeroable;
use tidemark_graph::memory;
use tidemark_graph::random::Random;

use crate::error::Result;
use crate::gaussian::Gaussian;
use crate::job::{Job, Stage};
use crate::spill::Spill;

/// The most splats in a block, which one thread handles. It fits in a core's cache.
pub(crate) const BLOCK_SPLATS: usize = 1024;
/// The blocks that threads share out between two reports of progress.
pub(crate) const BATCH_BLOCKS: usize = 32;

pub(crate) struct Store {
    spill: Spill,
    blocks: Vec<Block>,
    len: usize,
    sh_degree: u32,
}

struct Block {
    bytes: Range<u64>,
    /// The indices of its splats in the store.
    splats: Range<usize>,
    sh_degree: u32,
}

impl Store {
    pub(crate) fn new(job: &Job<'_>) -> Self {
        Self {
            spill: Spill::new(&job.scratch),
            blocks: Vec::new(),
            len: 0,
            sh_degree: 0,
        }
    }

    pub(crate) fn len(&self) -> usize {
        self.len
    }

    /// The highest degree of any splat. Bands that a splat lacks read as zero.
    pub(crate) fn sh_degree(&self) -> u32 {
        self.sh_degree
    }

    pub(crate) fn block_count(&self) -> usize {
        self.blocks.len()
    }

    pub(crate) fn block_len(&self, block: usize) -> usize {
        self.blocks[block].splats.len()
    }

    /// Appends splats as new blocks, without their bands above `sh_degree`.
    pub(crate) fn push(&mut self, splats: &[Gaussian], sh_degree: u32) -> Result<()> {
        for block in splats.chunks(BLOCK_SPLATS) {
            self.push_block(&pack(block, sh_degree), sh_degree)?;
        }
        Ok(())
    }

    /// Appends one block, of at most [`BLOCK_SPLATS`] rows of [`Gaussian::stored_bytes`].
    pub(crate) fn push_block(&mut self, rows: &[u8], sh_degree: u32) -> Result<()> {
        let start = self.spill.len();
        let end = self.len + rows.len() / Gaussian::stored_bytes(sh_degree);
        self.spill.append(rows)?;
        self.blocks.push(Block {
            bytes: start..self.spill.len(),
            splats: self.len..end,
            sh_degree,
        });
        self.len = end;
        self.sh_degree = self.sh_degree.max(sh_degree);
        Ok(())
    }

    /// Appends the splats of one block to `rows`, as they are stored at the store's SH degree.
    pub(crate) fn read_rows(&self, block: usize, rows: &mut Vec<u8>) -> Result<()> {
        let block = &self.blocks[block];
        let bytes = self.spill.read(block.bytes.clone())?;
        let stride = Gaussian::stored_bytes(self.sh_degree);
        memory::reserve(rows, block.splats.len() * stride)?;
        for row in bytes.chunks(Gaussian::stored_bytes(block.sh_degree)) {
            rows.extend_from_slice(row);
            rows.resize(rows.len() + stride - row.len(), 0);
        }
        Ok(())
    }

    /// Appends the splats of one block to `splats`.
    pub(crate) fn read(&self, block: usize, splats: &mut Vec<Gaussian>) -> Result<()> {
        let block = &self.blocks[block];
        let bytes = self.spill.read(block.bytes.clone())?;
        let rows = bytes.chunks(Gaussian::stored_bytes(block.sh_degree));
        let first = splats.len();
        memory::resize(splats, first + rows.len(), Gaussian::zeroed())?;
        for (splat, row) in splats[first..].iter_mut().zip(rows) {
            unpack(row, splat);
        }
        Ok(())
    }

    /// Runs `map` on every block, on any thread, and gives the results to `take` in order.
    pub(crate) fn map<T: Send>(
        &self,
        job: &Job<'_>,
        stage: Stage,
        map: impl Fn(Vec<Gaussian>) -> T + Sync,
        mut take: impl FnMut(T) -> Result<()>,
    ) -> Result<()> {
        for batch in self.batches(0) {
            self.map_batch(batch, job, stage, &map)?
                .into_iter()
                .try_for_each(&mut take)?;
        }
        Ok(())
    }

    /// Edits the blocks from `first_block` on, in place.
    pub(crate) fn update(
        &mut self,
        first_block: usize,
        job: &Job<'_>,
        edit: impl Fn(&mut [Gaussian]) -> Result<()> + Sync,
    ) -> Result<()> {
        let edit = |mut splats: Vec<Gaussian>| edit(&mut splats).map(|()| splats);
        for batch in self.batches(first_block) {
            let edited = self.map_batch(batch.clone(), job, Stage::Transforming, &edit)?;
            for (block, splats) in self.blocks[batch].iter().zip(edited) {
                self.spill
                    .write_at(block.bytes.start, &pack(&splats?, block.sh_degree))?;
            }
        }
        Ok(())
    }

    /// A stratified random sample of at most `count` of the splats in `range`. `pick` is given each
    /// with its index.
    pub(crate) fn sample<T>(
        &self,
        range: Range<usize>,
        count: usize,
        job: &Job<'_>,
        pick: impl Fn(usize, Gaussian) -> T,
    ) -> Result<Vec<T>> {
        let count = count.min(range.len());
        let boundary = |stratum: usize| {
            range.start + (stratum as u64 * range.len() as u64 / count as u64) as usize
        };
        let mut random = Random::new(1);
        let indices = (0..count).map(|stratum| {
            let width = boundary(stratum + 1) - boundary(stratum);
            boundary(stratum) + (random.unit() * width as f64) as usize
        });
        let mut indices = indices.peekable();
        let mut sample = Vec::new();
        memory::reserve(&mut sample, count)?;
        for block in &self.blocks {
            if indices
                .peek()
                .is_none_or(|index| !block.splats.contains(index))
            {
                continue;
            }
            job.check()?;
            let bytes = self.spill.read(block.bytes.clone())?;
            let stride = Gaussian::stored_bytes(block.sh_degree);
            while let Some(index) = indices.next_if(|index| block.splats.contains(index)) {
                let row = &bytes[(index - block.splats.start) * stride..][..stride];
                let mut splat = Gaussian::zeroed();
                unpack(row, &mut splat);
                sample.push(pick(index, splat));
            }
        }
        Ok(sample)
    }

    fn batches(&self, first_block: usize) -> impl Iterator<Item = Range<usize>> + use<> {
        let end = self.blocks.len();
        (first_block..end)
            .step_by(BATCH_BLOCKS)
            .map(move |first| first..end.min(first + BATCH_BLOCKS))
    }

    fn map_batch<T: Send>(
        &self,
        batch: Range<usize>,
        job: &Job<'_>,
        stage: Stage,
        map: &(impl Fn(Vec<Gaussian>) -> T + Sync),
    ) -> Result<Vec<T>> {
        job.advance(stage, self.blocks[batch.start].splats.start, Some(self.len))?;
        self.map_blocks(batch, job, map)
    }

    /// Runs `map` on each of these blocks, on any thread.
    pub(crate) fn map_blocks<T: Send>(
        &self,
        blocks: impl ExactSizeIterator<Item = usize> + Send,
        job: &Job<'_>,
        map: &(impl Fn(Vec<Gaussian>) -> T + Sync),
    ) -> Result<Vec<T>> {
        let results = job.runtime.map(blocks, |block| {
            let mut splats = Vec::new();
            self.read(block, &mut splats)?;
            Ok(map(splats))
        });
        results.into_iter().collect()
    }
}

fn pack(splats: &[Gaussian], sh_degree: u32) -> Vec<u8> {
    let stride = Gaussian::stored_bytes(sh_degree);
    let mut bytes = Vec::with_capacity(splats.len() * stride);
    for splat in splats {
        bytes.extend_from_slice(splat.stored(sh_degree));
    }
    bytes
}

fn unpack(row: &[u8], splat: &mut Gaussian) {
    bytemuck::bytes_of_mut(splat)[..row.len()].copy_from_slice(row);
}
