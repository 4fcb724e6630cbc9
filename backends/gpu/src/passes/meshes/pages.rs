//! Shares the frame's meshes out among pages, each with one buffer of geometry and one of texels
//! that fit a binding. A buffer is uploaded again only when its own contents change.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hasher};

use tidemark_graph::mesh::{Bitmap, Map, Mesh};
use tidemark_graph::{FrameGraph, RenderError, Versioned};
use tidemark_layout::dispatch::MeshPlace;
use tidemark_layout::materials::MapSampler;

use crate::{BufferId, Recorder};

/// The uploaded meshes of a frame.
pub(super) struct Pages {
    /// For each mesh.
    pub(super) places: Vec<MeshPlace>,
    pub(super) places_buffer: BufferId,
    pub(super) pages: Vec<Page>,
    /// It lies at the start of every page's texels.
    pub(super) environment: MapSampler,
}

#[derive(Clone, Copy)]
pub(super) struct Page {
    pub(super) geometry: BufferId,
    pub(super) texels: BufferId,
}

/// Arrays that follow one another in a buffer.
#[derive(Default)]
struct Contents<'a> {
    parts: Vec<&'a [u8]>,
    words: usize,
    /// Of the parts' generations and lengths.
    hash: DefaultHasher,
}

impl<'a> Contents<'a> {
    /// Returns its offset in words.
    fn add(&mut self, generation: u64, part: &'a [u8]) -> u32 {
        let offset = self.words as u32;
        self.parts.push(part);
        self.words += part.len() / 4;
        self.hash.write_u64(generation);
        self.hash.write_usize(part.len());
        offset
    }

    fn upload(
        &self,
        recorder: &mut Recorder<'_, 'a>,
        name: &'static str,
        page: u64,
    ) -> Result<BufferId, RenderError> {
        let (buffer, is_stale) =
            recorder.holding::<u32>(name, [page, 0], self.hash.finish(), self.words)?;
        let mut offset = 0;
        for part in self.parts.iter().filter(|_| is_stale) {
            recorder.upload(buffer, offset, part);
            offset += part.len();
        }
        Ok(buffer)
    }
}

#[derive(Default)]
struct Builder<'a> {
    geometry: Contents<'a>,
    texels: Contents<'a>,
    /// The first texel of each bitmap, by its generation and the first level that is uploaded.
    known: HashMap<(u64, usize), u32>,
    /// The offset of each array of geometry, by its address. Meshes may share one.
    arrays: HashMap<*const u8, u32>,
}

impl<'a> Builder<'a> {
    /// The words of geometry that a mesh would add.
    fn missing_geometry(&self, mesh: &Mesh) -> usize {
        let is_missing = |it: &&[u8]| !self.arrays.contains_key(&it.as_ptr());
        let missing = arrays(mesh).into_iter().filter(is_missing);
        missing.map(|it| it.len() / 4).sum()
    }

    /// The texels that a mesh would add.
    fn missing_texels(&self, mesh: &Mesh, skipped: usize) -> usize {
        let is_missing = |it: &&Versioned<Bitmap>| !self.known.contains_key(&key(it, skipped));
        bitmaps(mesh)
            .filter(is_missing)
            .map(|it| from_level(it, skipped).len())
            .sum()
    }

    fn add_map(&mut self, bitmap: &'a Versioned<Bitmap>, map: &Map, skipped: usize) -> MapSampler {
        let (generation, level) = key(bitmap, skipped);
        let texels = from_level(bitmap, skipped).as_flattened();
        let first_texel = self.known.entry((generation, level));
        let sampler = map.sampler();
        MapSampler {
            first_texel: *first_texel.or_insert_with(|| self.texels.add(generation, texels)),
            size: bitmap.levels()[level].size,
            levels: sampler.levels.saturating_sub(level as u32).max(1),
            ..sampler
        }
    }

    fn add_mesh(&mut self, mesh: &'a Versioned<Mesh>, skipped: usize) -> MeshPlace {
        let [vertices, indices] = arrays(mesh).map(|array| {
            let offset = self.arrays.entry(array.as_ptr());
            *offset.or_insert_with(|| self.geometry.add(mesh.generation(), array))
        });
        let mut place = MeshPlace {
            factors: mesh.material.factors,
            flags: mesh.flags(),
            vertices,
            indices,
            ..MeshPlace::default()
        };
        for (kind, map) in mesh.material.maps.iter().enumerate() {
            if let Some(map) = map {
                place.maps[kind] = self.add_map(&map.bitmap, map, skipped);
                place.map_kinds |= 1 << kind;
            }
        }
        place
    }
}

/// A mesh's vertices and its indices.
fn arrays(mesh: &Mesh) -> [&[u8]; 2] {
    [
        bytemuck::cast_slice(mesh.vertices()),
        bytemuck::cast_slice(mesh.triangles()),
    ]
}

/// Each of a mesh's bitmaps, once.
fn bitmaps(mesh: &Mesh) -> impl Iterator<Item = &Versioned<Bitmap>> {
    let all = mesh.material.maps.iter().flatten().map(|map| &map.bitmap);
    all.clone().enumerate().filter_map(move |(index, bitmap)| {
        let mut earlier = all.clone().take(index);
        earlier
            .all(|it| it.generation() != bitmap.generation())
            .then_some(bitmap)
    })
}

fn key(bitmap: &Versioned<Bitmap>, skipped: usize) -> (u64, usize) {
    (bitmap.generation(), skipped.min(bitmap.levels().len() - 1))
}

fn from_level(bitmap: &Versioned<Bitmap>, skipped: usize) -> &[[u8; 4]] {
    &bitmap.texels()[bitmap.levels()[key(bitmap, skipped).1].start..]
}

impl Pages {
    pub(super) fn upload<'a>(
        recorder: &mut Recorder<'_, 'a>,
        graph: &'a FrameGraph,
    ) -> Result<Self, RenderError> {
        let page_words = recorder.tuning.page_bytes as usize / 4;
        let binding_words = recorder.max_len::<u32>() as usize;
        let mut environment = MapSampler::default();
        let mut new_page = || {
            let mut page = Builder::default();
            if let Some(it) = &graph.environment {
                environment = page.add_map(&it.radiance, &it.map(), 0);
            }
            page
        };
        let empty = new_page();
        let mut builders = vec![new_page()];
        let mut places = vec![MeshPlace::default(); graph.meshes.len()];
        let mut hash = DefaultHasher::new();

        // Meshes that change in every frame come last, in pages of their own.
        let mut order = Vec::from_iter(graph.meshes.iter().zip(&mut places));
        order.sort_by_key(|(mesh, _)| mesh.is_deformed());
        let mut was_deformed = false;
        for (mesh, place) in order {
            // One material's maps must share a binding, which may have no room for their finest levels.
            let is_too_large = |&skipped: &usize| {
                empty.texels.words + empty.missing_texels(mesh, skipped) > binding_words
            };
            let skipped = (0..Bitmap::MAX_SIDE.ilog2() as usize)
                .take_while(is_too_large)
                .count();
            let last = &builders[builders.len() - 1];
            let geometry_words = last.missing_geometry(mesh);
            let missing_texels = last.missing_texels(mesh, skipped);
            let is_full = (geometry_words > 0 && last.geometry.words + geometry_words > page_words)
                || (missing_texels > 0 && last.texels.words + missing_texels > page_words);
            if !last.geometry.parts.is_empty() && (is_full || mesh.is_deformed() != was_deformed) {
                builders.push(new_page());
            }
            was_deformed = mesh.is_deformed();
            let page = builders.len() - 1;
            *place = MeshPlace {
                page: page as u32,
                ..builders[page].add_mesh(mesh, skipped)
            };
        }

        let mut pages = Vec::new();
        for (index, builder) in (0..).zip(&builders) {
            pages.push(Page {
                geometry: builder.geometry.upload(recorder, "mesh geometry", index)?,
                texels: builder.texels.upload(recorder, "mesh textures", index)?,
            });
            hash.write_u64(builder.texels.hash.finish());
        }
        hash.write_u64(graph.meshes.generation());
        let (places_buffer, is_stale) =
            recorder.holding::<MeshPlace>("mesh places", [0, 0], hash.finish(), places.len())?;
        if is_stale {
            recorder.upload_owned(places_buffer, bytemuck::cast_slice(&places).to_vec());
        }
        Ok(Self {
            places,
            places_buffer,
            pages,
            environment,
        })
    }
}
