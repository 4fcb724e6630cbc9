//! Packs splats into chunks, in an order that the caller has chosen.

use glam::{DVec3, Vec3};
use tidemark_layout::splats::{
    BATCH_SPLATS, CHUNK_SPLATS, PLANE_CENTRE, PLANE_OPACITY, planes, sh_coefficients,
};

use super::encode::{HIDDEN, reach_squared};
use super::{Chunk, MAX_SH_DEGREE, PAGE_CHUNKS, Page, Plane, Scan, Stored, planes_per_chunk};
use crate::Versioned;
use crate::memory::{self, OutOfMemory};

const MOST_WORDS: usize = planes(MAX_SH_DEGREE);

/// A splat's centre, and its encoded words.
pub(super) type Row = (DVec3, [u32; MOST_WORDS]);
pub(super) static BLANK_ROWS: [Row; CHUNK_SPLATS as usize] =
    [(DVec3::ZERO, [0; MOST_WORDS]); CHUNK_SPLATS as usize];

/// Makes a companion of a scan, such as its coarser levels of detail, a chunk at a time.
pub struct ScanPacker {
    pub(super) pages: Vec<Page>,
    pub(super) chunks: Vec<Chunk>,
    pub(super) origin: DVec3,
    sh_degree: u32,
}

impl ScanPacker {
    /// Makes room for `chunk_count` chunks with the origin and SH degree of `like`.
    pub fn new(like: &Scan, chunk_count: usize) -> Result<Self, OutOfMemory> {
        let mut packer = Self::zeroed(like.sh_degree, chunk_count)?;
        packer.origin = like.origin;
        Ok(packer)
    }

    pub(super) fn zeroed(sh_degree: u32, chunk_count: usize) -> Result<Self, OutOfMemory> {
        let chunk_planes = planes_per_chunk(sh_degree);
        let page = |first: usize| Page::zeroed(PAGE_CHUNKS.min(chunk_count - first) * chunk_planes);
        let pages = (0..chunk_count).step_by(PAGE_CHUNKS).map(page);
        let mut chunks = Vec::new();
        memory::resize(&mut chunks, chunk_count, Chunk::default())?;
        Ok(Self {
            pages: pages.collect::<Result<_, _>>()?,
            chunks,
            origin: DVec3::ZERO,
            sh_degree,
        })
    }

    /// A writer for each chunk, in order. They may go to different threads.
    pub fn writers(&mut self) -> Result<Vec<ChunkWriter<'_>>, OutOfMemory> {
        let chunk_planes = planes_per_chunk(self.sh_degree);
        let pages = self.pages.iter_mut();
        let planes = pages.flat_map(|page| page.planes_mut().chunks_mut(chunk_planes));
        let mut writers = Vec::new();
        memory::reserve(&mut writers, self.chunks.len())?;
        for (planes, bounds) in planes.zip(&mut self.chunks) {
            writers.push(ChunkWriter {
                planes,
                bounds,
                origin: self.origin,
                sh_degree: self.sh_degree,
            });
        }
        Ok(writers)
    }

    /// A scan with the traits and robust bounds of `like`. Its length counts every slot of every
    /// chunk.
    pub fn finish(self, like: &Scan) -> Scan {
        let len = self.chunks.len() * CHUNK_SPLATS as usize;
        Scan {
            pages: self.pages.into_iter().map(Versioned::new).collect(),
            chunks: self.chunks,
            groups: std::iter::once(0..len).collect(),
            len,
            dropped: 0,
            sh_degree: self.sh_degree,
            origin: self.origin,
            ..*like
        }
    }
}

/// One chunk of a [`ScanPacker`].
pub struct ChunkWriter<'a> {
    planes: &'a mut [Plane],
    bounds: &'a mut Chunk,
    origin: DVec3,
    sh_degree: u32,
}

impl ChunkWriter<'_> {
    /// Stores the first [`CHUNK_SPLATS`] of `splats`, which must be finite, and returns their
    /// bounds. An opacity may exceed 1.
    pub fn write(&mut self, splats: impl Iterator<Item = Stored>) -> Chunk {
        let coefficients = sh_coefficients(self.sh_degree);
        let mut rows = BLANK_ROWS;
        let mut len = 0;
        for ((centre, words), splat) in rows.iter_mut().zip(splats) {
            *centre = splat.centre;
            splat.encode(coefficients, &mut words[..planes(self.sh_degree)]);
            len += 1;
        }
        self.write_rows(&mut rows, len)
    }

    /// Stores the first `len` rows, and pads the chunk with invisible splats.
    pub(super) fn write_rows(
        &mut self,
        rows: &mut [Row; CHUNK_SPLATS as usize],
        len: usize,
    ) -> Chunk {
        let mut min = Vec3::INFINITY;
        let mut max = Vec3::NEG_INFINITY;
        let mut reach = 0f32;
        for (centre, words) in &mut rows[..len] {
            let centre = (*centre - self.origin).as_vec3();
            words[PLANE_CENTRE as usize..][..3]
                .copy_from_slice(&centre.to_array().map(f32::to_bits));
            min = min.min(centre);
            max = max.max(centre);
            reach = reach.max(reach_squared(words));
        }
        for (_, words) in &mut rows[len..] {
            words[PLANE_OPACITY as usize] = HIDDEN.to_bits();
        }
        let batches = self.planes.chunks_mut(planes(self.sh_degree));
        for (batch, rows) in batches.zip(rows.as_chunks::<{ BATCH_SPLATS as usize }>().0) {
            for (plane, word) in batch.iter_mut().zip(0..MOST_WORDS) {
                plane.0 = rows.each_ref().map(|row| row.1[word]);
            }
        }
        *self.bounds = Chunk {
            min,
            max,
            reach: reach.sqrt(),
        };
        *self.bounds
    }
}
