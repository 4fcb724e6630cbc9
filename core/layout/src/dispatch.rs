//! What only the GPU kernels need: how work is divided into workgroups, and each dispatch's
//! parameters.

use glam::UVec2;

use crate::materials::{AlbedoFits, Factors, MAPS, MapSampler};
use crate::meshes::{Lighting, MeshView};
use crate::splats::ScanView;

shared! {
    constants {
        /// The planes of an opaque target that has transparent surfaces too.
        pub const WITH_TRANSPARENT: u32 = 2;
        /// The side of the square of pixels that a workgroup of a per-pixel kernel covers. A GPU
        /// starts about one workgroup a clock, which with smaller ones takes longer than a light
        /// kernel's work.
        pub const PIXEL_GROUP_SIDE: u32 = 16;
        /// Depths are stored as their bits, since WGSL has no infinity.
        pub const INFINITY_BITS: u32 = f32::INFINITY.to_bits();
        /// Key bits per pass of the radix sort.
        pub const RADIX_BITS: u32 = 8;
        /// Values of one digit.
        pub const RADIX: u32 = 1 << RADIX_BITS;
        /// A key that the first pass of the radix sort drops.
        pub const NO_KEY: u32 = u32::MAX;
        /// Threads in a workgroup that has one for each splat or triangle.
        pub const ITEM_GROUP_THREADS: u32 = 256;
        /// Sizes of cell that the binning kernels choose among.
        pub const BIN_LEVELS: u32 = 8;
        /// The most pairs that one workgroup writes.
        pub const BIN_GROUP_PAIRS: u32 = 4096;
        /// The most cells in a frame: two digits of the sort, less the value that [`NO_KEY`] has
        /// there.
        pub const MAX_CELLS: u32 = (1 << (2 * RADIX_BITS)) - 1;
        /// The most entries of a tile's list that one workgroup walks, while there is room for the
        /// segments.
        pub const MAX_SEGMENT_ENTRIES: u32 = 4096;
        /// Mip levels that one dispatch builds.
        pub const FUSED_MIPS: u32 = PIXEL_GROUP_SIDE.ilog2() + 1;
    }

    /// A range of depths whose splats are sorted and blended before any that lie behind.
    pub struct Wave {
        /// The frame, in tiles.
        pub tiles: UVec2,
        /// Its index, from the front.
        pub number: u32,
        /// The pass's visible chunks, or 0 if it has only this wave.
        pub chunks: u32,
    }

    /// When and where a visible chunk is drawn, for occlusion culling.
    pub struct ChunkWave {
        /// The wave of its nearest splat.
        pub wave: u32,
        /// The first tile that it may touch: the column, and from bit 16 up the row.
        pub first_tile: u32,
        /// The last.
        pub last_tile: u32,
    }

    /// Projects a run of chunks from one page of a scan into one page of footprints.
    pub struct ProjectRun {
        /// The scan and the camera.
        pub view: ScanView,
        /// The wave whose chunks are projected.
        pub wave: Wave,
        /// Its least depth key.
        pub first_key: u32,
        /// The run's index in the frame's list of visible chunks.
        pub first_visible: u32,
        /// The chunk with which the scan's page starts.
        pub page_first_chunk: u32,
        /// The slot with which the page of footprints starts.
        pub page_first_slot: u32,
    }

    /// One pass of the radix sort.
    pub struct SortPass {
        /// The digit's lowest bit.
        pub shift: u32,
        /// Teams of threads that share the keys.
        pub teams: u32,
        /// If not 0: the number of keys, whose values are their indices. Else the `key_count`
        /// buffer holds the number.
        pub unsorted: u32,
        /// 0 to write only the values.
        pub keeps_keys: u32,
        /// Keys below this are dropped.
        pub first_key: u32,
        /// So are keys from this one up.
        pub end_key: u32,
    }

    /// A table of counts, to prefix-sum.
    pub struct Table {
        /// Numbers in a row: a multiple of four.
        pub columns: u32,
    }

    /// A run of splats in depth order, or of triangles, that is binned and drawn before the next.
    pub struct Slice {
        /// The frame, in pixels.
        pub size: UVec2,
        /// The frame, in tiles.
        pub tiles: UVec2,
        /// The rank of its first item.
        pub first: u32,
        /// The most items that it holds.
        pub items: u32,
        /// The groups in which they are counted: a multiple of four.
        pub groups: u32,
        /// The most pairs of cell and item that the lists hold.
        pub max_pairs: u32,
        /// The cost of writing and sorting a pair, relative to a tile's stepping over one.
        pub pair_cost: f32,
        /// The usual length of a segment of a tile's list.
        pub segment_entries: u32,
        /// The most segments, besides each tile's first.
        pub max_segments: u32,
        /// Its index among the [`ListCounts`].
        pub number: u32,
        /// Slots in a page of footprints, or 0 if there is only one page.
        pub page_slots: u32,
        /// The slot with which the bound page of footprints starts.
        pub page_first_slot: u32,
        /// 1 if the layer keeps its median depth.
        pub keep_depth: u32,
        /// 1 if it keeps its expected depth.
        pub keep_expected: u32,
        /// The planes of the opaque target to depth-composite with the splats: 0 without one.
        pub has_opaque: u32,
    }

    /// What binning found in one slice.
    pub struct ListCounts {
        /// Pairs of cell and item.
        pub pairs: u32,
        /// The tiles that share each cell's list.
        pub cell_tiles: u32,
        /// Pairs of tile and item.
        pub tile_pairs: u32,
        /// Entries in the longest segment.
        pub longest: u32,
    }

    /// A run of triangles, in a band of rows whose samples fit one binding.
    pub struct MeshRun {
        /// The camera.
        pub view: MeshView,
        /// The light.
        pub lighting: Lighting,
        /// The environment's radiance, if it has any levels.
        pub environment: MapSampler,
        /// Always [`ALBEDO_FITS`](crate::materials::ALBEDO_FITS).
        pub albedos: AlbedoFits,
        /// The band, in pixels.
        pub size: UVec2,
        /// The band, in tiles.
        pub tiles: UVec2,
        /// Its first row.
        pub top: u32,
        /// The index of the run's first triangle.
        pub first: u32,
        /// The triangles in the run.
        pub triangles: u32,
        /// Always 3. `meshes/fetch.wgsl` says why it is not a constant.
        pub corners: u32,
        /// 0 in the phase that writes samples' depths, and 1 in the phase that writes their
        /// triangle indices.
        pub finds_numbers: u32,
        /// Where the layer starts in its buffer of samples, in pixels. The cascades of a shadow map
        /// share one, as do the layers of a band.
        pub first_pixel: u32,
        /// Where the layer in front of it starts.
        pub first_peeled: u32,
        /// Where the sums of the band's pixels start.
        pub first_sum: u32,
        /// The page of meshes that is bound. Other triangles are skipped.
        pub page: u32,
        /// 1 if an earlier run or page has written this layer.
        pub continues: u32,
        /// 1 if no later page shades it.
        pub is_last_page: u32,
        /// 1 if it is a shadow map.
        pub is_shadow: u32,
        /// 1 if it is of transparent surfaces.
        pub is_transparent: u32,
        /// The transparent layers that come before it.
        pub layers_in_front: u32,
        /// Makes the size a multiple of 16 bytes, as WGSL does.
        pub padding: UVec2,
    }

    /// A mesh's material, and its offsets in its page's buffers.
    pub struct MeshPlace {
        /// Its material's numbers.
        pub factors: Factors,
        /// Its maps.
        pub maps: [MapSampler; MAPS as usize],
        /// The offset of its vertices, in words.
        pub vertices: u32,
        /// The offset of its indices, in words.
        pub indices: u32,
        /// Its flags.
        pub flags: u32,
        /// Its page.
        pub page: u32,
        /// A bit for each kind of map that it has.
        pub map_kinds: u32,
        /// Makes the size a multiple of 16 bytes, as WGSL does.
        pub padding: [u32; 3],
    }
}

/// How the kernels divide their work on one kind of device. Each field is a WGSL constant, in upper
/// case.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WorkgroupConfig {
    /// Threads in a workgroup that sorts or bins: from 8 to [`RADIX`].
    pub group_threads: u32,
    /// Threads that sort a run of keys together: all of a workgroup, or 1.
    pub sort_team_threads: u32,
    /// Pairs in a row that one thread of the binning kernels writes.
    pub bin_run_pairs: u32,
    /// Items that one workgroup of the binning kernels takes: a power of two, up to 1024.
    pub bin_group_items: u32,
    /// Threads that share one FFT.
    pub fft_threads: u32,
    /// The side of a tile, in pixels.
    pub tile_side: u32,
    /// Quads of 2×2 pixels that one thread blends: 1 or 2.
    pub blend_quads: u32,
    /// 1 if a tile's threads fetch footprints together, through workgroup memory. They must be 8×8.
    pub blend_staged: u32,
}

impl WorkgroupConfig {
    /// For a real GPU: several warps, which fetch in batches and write in runs.
    pub const HARDWARE: Self = Self {
        group_threads: 128,
        sort_team_threads: 128,
        bin_run_pairs: 1,
        bin_group_items: 1024,
        fft_threads: 128,
        tile_side: 16,
        blend_quads: 1,
        blend_staged: 1,
    };

    /// For a driver that runs on the CPU: a workgroup is one vector of eight lanes, so a barrier
    /// costs little.
    pub const SOFTWARE: Self = Self {
        group_threads: 8,
        sort_team_threads: 1,
        bin_run_pairs: 16,
        bin_group_items: 256,
        fft_threads: 8,
        tile_side: 8,
        blend_quads: 2,
        blend_staged: 0,
    };

    /// Every workgroup configuration for which the kernels are built.
    pub const ALL: [Self; 2] = [Self::HARDWARE, Self::SOFTWARE];

    /// The WGSL constants.
    pub fn constants(&self) -> [(&'static str, u32); 8] {
        [
            ("GROUP_THREADS", self.group_threads),
            ("SORT_TEAM_THREADS", self.sort_team_threads),
            ("BIN_RUN_PAIRS", self.bin_run_pairs),
            ("BIN_GROUP_ITEMS", self.bin_group_items),
            ("FFT_THREADS", self.fft_threads),
            ("TILE_SIDE", self.tile_side),
            ("BLEND_QUADS", self.blend_quads),
            ("BLEND_STAGED", self.blend_staged),
        ]
    }
}
