//! Cuts a store into regions of space whose splats fit in memory.

use tidemark_graph::memory;

use super::kd_tree::{KdTree, Point};
use crate::error::Result;
use crate::gaussian::Gaussian;
use crate::job::{Job, Stage};
use crate::store::{BATCH_BLOCKS, Store};

/// The most splats that a bucket is meant to hold. It bounds a conversion's memory.
const BUCKET_SPLATS: usize = if cfg!(test) { 1 << 11 } else { 1 << 19 };
/// Cuts are placed by this many samples for each bucket, so that sizes stray by about 3%.
const BUCKET_SAMPLES: usize = 1024;
/// The splats that a bucket gathers before they are stored as a block.
const PENDING_SPLATS: usize = 512;

pub(crate) struct Buckets {
    store: Store,
    /// The blocks of each bucket. None is empty, since each has its part of the sample.
    blocks: Vec<Vec<usize>>,
    /// Its leaves are the buckets.
    pub(crate) tree: KdTree,
}

impl Buckets {
    /// Splats keep their order within a bucket.
    pub(crate) fn new(source: Store, job: &Job<'_>) -> Result<Self> {
        let count = source.len().div_ceil(BUCKET_SPLATS);
        if count <= 1 {
            return Ok(Self {
                blocks: vec![(0..source.block_count()).collect()],
                store: source,
                tree: KdTree::build(&mut [], 1),
            });
        }
        let point = |index, splat: Gaussian| Point {
            centre: splat.centre,
            index,
        };
        let mut sample = source.sample(0..source.len(), count * BUCKET_SAMPLES, job, point)?;
        let tree = KdTree::build(&mut sample, BUCKET_SAMPLES);

        let mut store = Store::new(job);
        let mut blocks = vec![Vec::new(); count];
        let mut flush = |bucket: usize, splats: &mut Vec<Gaussian>| -> Result<()> {
            let first = store.block_count();
            store.push(splats, source.sh_degree())?;
            blocks[bucket].extend(first..store.block_count());
            splats.clear();
            Ok(())
        };
        let mut pending = vec![Vec::new(); count];
        let mut index = 0;
        source.map(job, Stage::Sorting, std::convert::identity, |splats| {
            for splat in splats {
                let bucket = tree.leaf_of(&point(index, splat));
                index += 1;
                pending[bucket].push(splat);
                if pending[bucket].len() == PENDING_SPLATS {
                    flush(bucket, &mut pending[bucket])?;
                }
            }
            Ok(())
        })?;
        for (bucket, splats) in pending.iter_mut().enumerate() {
            flush(bucket, splats)?;
        }
        Ok(Self {
            store,
            blocks,
            tree,
        })
    }

    pub(crate) fn count(&self) -> usize {
        self.blocks.len()
    }

    /// Gives `take` the splats of each bucket in turn.
    pub(crate) fn for_each(
        &self,
        job: &Job<'_>,
        stage: Stage,
        take: impl FnMut(Vec<Gaussian>) -> Result<()>,
    ) -> Result<()> {
        self.visit(job, stage, 1, Store::read, take)
    }

    /// As [`for_each`](Self::for_each), with the splats as they are stored. At a low SH degree that
    /// is a fraction of the memory.
    pub(crate) fn for_each_stored(
        &self,
        job: &Job<'_>,
        stage: Stage,
        take: impl FnMut(Vec<u8>) -> Result<()>,
    ) -> Result<()> {
        let stride = Gaussian::stored_bytes(self.store.sh_degree());
        self.visit(job, stage, stride, Store::read_rows, take)
    }

    /// As [`for_each`](Self::for_each), with one item that `map` makes of each splat. It is given a
    /// block at a time, on any thread.
    pub(crate) fn for_each_mapped<T: Send>(
        &self,
        job: &Job<'_>,
        stage: Stage,
        map: impl Fn(Vec<Gaussian>) -> Vec<T> + Sync,
        mut take: impl FnMut(Vec<T>) -> Result<()>,
    ) -> Result<()> {
        let mut done = 0;
        for blocks in &self.blocks {
            let mut items = Vec::new();
            memory::reserve(&mut items, self.splats_in(blocks))?;
            for batch in blocks.chunks(BATCH_BLOCKS) {
                job.advance(stage, done, Some(self.store.len()))?;
                let mapped = self.store.map_blocks(batch.iter().copied(), job, &map)?;
                mapped.into_iter().for_each(|block| items.extend(block));
                done += self.splats_in(batch);
            }
            take(items)?;
        }
        Ok(())
    }

    fn splats_in(&self, blocks: &[usize]) -> usize {
        blocks.iter().map(|&it| self.store.block_len(it)).sum()
    }

    /// `read` appends `stride` items for each splat of a block.
    fn visit<T>(
        &self,
        job: &Job<'_>,
        stage: Stage,
        stride: usize,
        read: impl Fn(&Store, usize, &mut Vec<T>) -> Result<()>,
        mut take: impl FnMut(Vec<T>) -> Result<()>,
    ) -> Result<()> {
        let mut done = 0;
        for blocks in &self.blocks {
            job.advance(stage, done, Some(self.store.len()))?;
            let len = self.splats_in(blocks);
            let mut items = Vec::new();
            memory::reserve(&mut items, len * stride)?;
            for &block in blocks {
                read(&self.store, block, &mut items)?;
            }
            take(items)?;
            done += len;
        }
        Ok(())
    }
}
