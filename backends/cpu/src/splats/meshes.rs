//! Composites meshes with splats by depth.
//!
//! A pixel's transparent surfaces act as one more splat, and its opaque ones as another behind
//! that. The tile starts with the colour of both. Each splat then adds its own, as far as the meshes
//! in front let it through, and takes away that of the meshes which it hides. The sum for the
//! expected depth is blended as a fourth channel of colour.

use fearless_simd::prelude::*;
use tidemark_graph::memory::OutOfMemory;
use tidemark_graph::{DepthKinds, FrameGraph, Handle, OpaqueTarget, Pass, SplatsPass};
use tidemark_layout::splats::{DEPTH_TRANSMITTANCE, STOP_TRANSMITTANCE};

use crate::layer::{BLOCK_PIXELS, BLOCKS, Block, Layer, MeshTile, Tile};

pub(super) const DEPTH_CHANNEL: usize = 3;

type Pixels = [f32; BLOCK_PIXELS];

/// The meshes in one block. Each pair is the transparent surfaces, and then all of them.
pub(super) struct MeshBlock {
    depths: [Pixels; 2],
    transmittances: [Pixels; 2],
    /// For each channel, the part of the sum that is the opaque surfaces', and the whole.
    sums: [[Pixels; 2]; 4],
}

impl MeshBlock {
    pub(super) fn new(tile: &MeshTile, block: usize) -> Self {
        let all = &tile.all.blocks[block];
        let front = tile.transparent.blocks.get(block);
        let front_depths = front.map(|_| tile.transparent.depths[block]);
        let front = front.unwrap_or(&Block::CLEAR);
        let depths = [
            front_depths.unwrap_or([f32::INFINITY; _]),
            tile.all.depths[block],
        ];
        let mut sums = [[[0.0; BLOCK_PIXELS]; 2]; 4];
        for pixel in 0..BLOCK_PIXELS {
            for (channel, [opaque, whole]) in sums[..DEPTH_CHANNEL].iter_mut().enumerate() {
                whole[pixel] = all.colour[channel][pixel];
                opaque[pixel] = whole[pixel] - front.colour[channel][pixel];
            }
            // An uncovered pixel's depth is infinite.
            let [front_depth, depth] = [0, 1].map(|it| depths[it][pixel].min(f32::MAX));
            let passing = front.transmittance[pixel];
            let [opaque, whole] = &mut sums[DEPTH_CHANNEL];
            opaque[pixel] = (passing - all.transmittance[pixel]) * depth;
            whole[pixel] = opaque[pixel] + (1.0 - passing) * front_depth;
        }
        Self {
            depths,
            transmittances: [front.transmittance, all.transmittance],
            sums,
        }
    }

    /// What a splat at `depth` adds to a channel for each unit of its weight, in the pixels from
    /// `first`.
    #[inline(always)]
    pub(super) fn term<S: Simd>(
        &self,
        simd: S,
        first: usize,
        depth: f32,
        channel: usize,
        value: S::f32s,
    ) -> S::f32s {
        let load = {
            #[inline(always)]
            |pixels: &Pixels| S::f32s::from_slice(simd, &pixels[first..][..S::f32s::LEN])
        };
        let [opaque, whole] = &self.sums[channel];
        let between = value * load(&self.transmittances[0]) - load(opaque);
        let behind = value * load(&self.transmittances[1]);
        let is_past_transparent = load(&self.depths[0]).simd_lt(depth);
        let in_front = is_past_transparent.select(between, value - load(whole));
        load(&self.depths[1])
            .simd_lt(depth)
            .select(behind, in_front)
    }
}

/// A pass's meshes, if its layer is only their colour and no other pass reads them.
pub(crate) fn lone_meshes(pass: &SplatsPass, graph: &FrameGraph) -> Option<Handle<OpaqueTarget>> {
    let meshes = pass.opaque?;
    let is_reader = |other: &&Pass| match other {
        Pass::Splats(other) => other.opaque.is_some_and(|it| it.index() == meshes.index()),
        _ => false,
    };
    let readers = graph.passes.iter().filter(is_reader).count();
    let is_only_colour = pass.slots() == 0 && pass.depths == DepthKinds::NONE;
    (is_only_colour && readers == 1).then_some(meshes)
}

/// Moves such meshes into the layer, without a copy.
pub(crate) fn take_tiles(meshes: &mut [MeshTile], layer: &mut Layer) -> Result<(), OutOfMemory> {
    layer.tiles.resize_with(meshes.len(), Tile::default);
    for (tile, meshes) in layer.tiles.iter_mut().zip(meshes) {
        tile.depths.clear();
        tile.depth_sums.clear();
        if meshes.all.blocks.is_empty() {
            tile.blocks.clear();
        } else {
            tile.reserve(DepthKinds::NONE)?;
            std::mem::swap(&mut tile.blocks, &mut meshes.all.blocks);
        }
    }
    Ok(())
}

/// Before the first splat, gives the tile the meshes' colour and depth.
pub(super) fn start_tile(meshes: Option<&MeshTile>, kinds: DepthKinds, tile: &mut Tile) {
    let blocks = meshes.iter().flat_map(|it| &it.all.blocks);
    tile.blocks.extend(blocks.map(|it| Block {
        colour: it.colour,
        ..Block::CLEAR
    }));
    tile.blocks.resize(BLOCKS, Block::CLEAR);
    let depth_blocks = if kinds.median { BLOCKS } else { 0 };
    tile.depths.resize(depth_blocks, [0.0; BLOCK_PIXELS]);
    tile.depth_sums.clear();
    if kinds.expected {
        tile.depth_sums.extend((0..BLOCKS).map(|block| {
            meshes.map_or([0.0; _], |it| {
                MeshBlock::new(it, block).sums[DEPTH_CHANNEL][1]
            })
        }));
    }
}

/// After the last splat, merges the meshes' transmittance and depth into the tile.
pub(super) fn close_tile(meshes: &MeshTile, kinds: DepthKinds, tile: &mut Tile) {
    if tile.blocks.is_empty() && kinds == DepthKinds::NONE {
        tile.blocks.clone_from(&meshes.all.blocks);
        tile.depths.clear();
        tile.depth_sums.clear();
        return;
    }
    if tile.blocks.is_empty() {
        start_tile(Some(meshes), kinds, tile);
    }
    for (block, depths) in tile.depths.iter_mut().enumerate() {
        let splats = tile.blocks[block].transmittance;
        let front = meshes
            .transparent
            .blocks
            .get(block)
            .unwrap_or(&Block::CLEAR);
        for (pixel, depth) in depths.iter_mut().enumerate() {
            let is_hidden = front.transmittance[pixel] < DEPTH_TRANSMITTANCE;
            let surfaces = if is_hidden {
                &meshes.transparent
            } else {
                &meshes.all
            };
            let own = surfaces.depths[block][pixel];
            *depth = if splats[pixel] < DEPTH_TRANSMITTANCE {
                depth.min(own)
            } else {
                own
            };
        }
    }
    if kinds.expected {
        drop_hidden_depths(meshes, tile);
    }
    for (block, meshes) in tile.blocks.iter_mut().zip(&meshes.all.blocks) {
        for (own, uncovered) in block.transmittance.iter_mut().zip(meshes.transmittance) {
            *own *= uncovered;
        }
    }
}

/// Where blending may have terminated early, takes the remaining weight away from the meshes. It
/// belongs to splats that were skipped, and a distant mesh would pull the expected depth far back.
fn drop_hidden_depths(meshes: &MeshTile, tile: &mut Tile) {
    for (block, sums) in tile.depth_sums.iter_mut().enumerate() {
        let own = MeshBlock::new(meshes, block);
        for (pixel, sum) in sums.iter_mut().enumerate() {
            let rest = tile.blocks[block].transmittance[pixel];
            let uncovered = own.transmittances[1][pixel];
            if rest < STOP_TRANSMITTANCE && uncovered < 1.0 {
                let expected = (*sum - rest * own.sums[DEPTH_CHANNEL][1][pixel]) / (1.0 - rest);
                *sum = expected * (1.0 - rest * uncovered);
            }
        }
    }
}
