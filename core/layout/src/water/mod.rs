//! The water: its constants, and the parameters of its passes. Units are metres, seconds and linear
//! RGB.
//!
//! The model is Clearwater's, by Aurélien Gimazane.

pub mod bed;
pub mod dive;
pub mod foam;
pub mod long_waves;
pub mod radiance;
pub mod sky;
pub mod surface;
pub mod surroundings;
pub mod underwater;

use glam::{UVec2, Vec2, Vec3, Vec4};

use self::long_waves::LongWaves;
use self::sky::Sky;
use self::surface::{SECOND_TURN, THIRD_TURN};
use crate::meshes::MAX_CASCADES;

shared! {
    constants {
        /// The ocean's tile has 2 to this power texels along a side.
        pub const OCEAN_LEVEL: u32 = 8;
        /// Its texels along a side.
        pub const OCEAN_SIDE: u32 = 1 << OCEAN_LEVEL;
        /// The distance after which the ocean and its caustics repeat.
        pub const TILE_METRES: f32 = 4.6;
        /// A window of ripples has 2 to this power cells along a side.
        pub const RIPPLE_LEVEL: u32 = 8;
        /// The side of that window.
        pub const RIPPLE_METRES: f32 = 7.0;
        /// The most windows at once.
        pub const MAX_RIPPLE_WINDOWS: u32 = 16;
        /// Lattice points along a side of the noise table, after which noise repeats.
        pub const NOISE_SIDE: u32 = 1024;

        /// The refractive index for green light.
        pub const WATER_INDEX: f32 = 1.3335;
        /// Cells of drifting motes in a metre.
        pub const MOTE_CELLS: f32 = 48.0;

        /// Take a point in metres to the ocean's tile, as products of complex numbers, for its
        /// second and third layers.
        pub const SECOND_LAYER: Vec2 =
            Vec2::new(SECOND_TURN.x / (0.41 * TILE_METRES), SECOND_TURN.y / (0.41 * TILE_METRES));
        /// See [`SECOND_LAYER`].
        pub const THIRD_LAYER: Vec2 =
            Vec2::new(THIRD_TURN.x / (0.13 * TILE_METRES), THIRD_TURN.y / (0.13 * TILE_METRES));
        /// The width of the stones' tile in the bed's fine layer.
        pub const FINE_METRES: f32 = 0.78;
        /// The same in its coarse layer, which is turned a quarter.
        pub const COARSE_METRES: f32 = 1.326;
        /// The wave vector of the sand's ridges, in radians a metre.
        pub const RIDGE_WAVE: Vec2 = Vec2::new(0.93 * 16.0, 0.37 * 16.0);
        /// How many times finer each octave of fractal noise is than the last.
        pub const LACUNARITY: f32 = 2.03;
        /// What each octave is then shifted by.
        pub const OCTAVE_SHIFT: f32 = 17.1;

        /// Cells along each side of a [`Region`]'s coarse grid.
        pub const COARSE_SIDE: u32 = 24;

        /// Caustic vertices snap to this many bits below a texel.
        pub const SUBTEXEL_BITS: u32 = 6;
        /// The caustic raster counts irradiance in this many parts, as integers, so that order does
        /// not matter.
        pub const CAUSTIC_PARTS: f32 = 4096.0;
        /// The most that one triangle concentrates light.
        pub const MAX_CAUSTIC: f32 = 40.0;
        /// The most light in a texel. One in a hundred reaches a third of it, and the grade shows
        /// it as white.
        pub const BRIGHTEST_CAUSTIC: f32 = 32.0;
        /// A triangle that spans more texels than this is too dim to matter.
        pub const MAX_CAUSTIC_SPAN: u32 = 160;
        /// The least sine of depression of a refracted sunbeam, which bounds how far away it lands.
        pub const MIN_SUNBEAM_DESCENT: f32 = 0.1;
    }

    /// One wave of the ocean.
    pub struct Mode {
        /// Its complex amplitude.
        pub real: f32,
        /// See `real`.
        pub imaginary: f32,
        /// The times that it turns in one loop of the ocean.
        pub harmonic: u32,
    }

    /// A moment of the ocean.
    pub struct OceanTime {
        /// The part of the loop that has passed, in 2³²nds: as exact after a year as after a
        /// second.
        pub phase: u32,
    }

    /// How sunlight falls through the ocean's tile.
    pub struct CausticsParams {
        /// The direction toward the sun.
        pub sun: Vec3,
        /// The depth at which the light lands.
        pub depth: f32,
        /// Where light lands under flat water, from where it came in.
        pub offset: Vec2,
        /// How much farther red light lands than green, in raster texels.
        pub red_shift: Vec2,
        /// The same for blue.
        pub blue_shift: Vec2,
        /// The texture's largest level. The raster is one level larger.
        pub level: u32,
    }

    /// Where one layer lies in the water's surroundings: an image of one row, which holds several.
    /// Colours come first: premultiplied radiance, and transmittance. Then, for a layer with depth,
    /// reaches: how far beyond the still surface each pixel's content lies, times a weight, and
    /// that weight. Then the same on a coarse grid, blurred.
    pub struct Region {
        /// The layer, in pixels. Zero if there is none.
        pub size: UVec2,
        /// The index of its first colour.
        pub first: u32,
        /// 1 if it has depth.
        pub has_depth: u32,
    }

    /// One cascade of the shadows on the water: a [`Region`] without depth.
    pub struct ShadeCascade {
        /// Gives, from a point (x, z, 1) of the surface, its u in the region.
        pub u: Vec3,
        /// The index of its first colour.
        pub first: u32,
        /// Gives its v.
        pub v: Vec3,
        /// The depth of the surface, in the view, at which the next cascade has taken over.
        pub far: f32,
    }

    /// Turns a layer into a [`Region`].
    pub struct Surround {
        /// Where it goes.
        pub region: Region,
        /// Gives, from a layer's pixel (x, y, 1), how much nearer to the still surface its ray
        /// comes in a unit of depth.
        pub fall: Vec3,
        /// The eye's distance from that surface.
        pub eye_height: f32,
    }

    /// Dims radiance where a layer covers it.
    pub struct Mask {
        /// The frame, in pixels.
        pub size: UVec2,
        /// 1 if the median depth is wanted.
        pub keep_depth: u32,
        /// 1 if the expected depth is wanted.
        pub keep_expected: u32,
    }

    /// One use of value noise. A point (x, z) lies at `point * frequency + shift` in the lattice.
    pub struct NoiseMap {
        /// In cells.
        pub shift: Vec2,
        /// In cells a metre.
        pub frequency: f32,
        /// Unused.
        pub padding: f32,
    }

    /// One use of fractal noise. Each later octave lies at the last one's place times
    /// [`LACUNARITY`], plus its shift.
    pub struct FractalMap {
        /// The first octave.
        pub first: NoiseMap,
        /// The second octave's shift.
        pub second: Vec2,
        /// The third's.
        pub third: Vec2,
        /// The fourth's.
        pub fourth: Vec2,
        /// Unused.
        pub padding: Vec2,
    }

    /// Where each of the water's repeating patterns stands at the local origin. The kernels measure
    /// x and z from there, near the camera, so `f32` is as exact anywhere in the world as at its
    /// middle.
    pub struct Patterns {
        /// The bed's broad rises.
        pub banks: NoiseMap,
        /// Its smaller ones.
        pub bumps: NoiseMap,
        /// Where the stones are coarse.
        pub coarseness: FractalMap,
        /// Chooses among shifts of the fine stones' tile.
        pub fine_choice: NoiseMap,
        /// The same for the coarse stones, from a point that has been turned.
        pub coarse_choice: NoiseMap,
        /// How high the sand rises.
        pub sand: FractalMap,
        /// Frays its edge.
        pub sand_edge: NoiseMap,
        /// Bends its ridges.
        pub ridge_bends: NoiseMap,
        /// Its grains.
        pub grains: NoiseMap,
        /// Broad patches of light and dark.
        pub patches: NoiseMap,
        /// Smaller ones.
        pub mottling: NoiseMap,
        /// Where weed grows.
        pub weed: NoiseMap,
        /// The lace of foam.
        pub foam: FractalMap,
        /// Shifts the ocean's tile from place to place, by [`WaterView::tile_warp`].
        pub warp: NoiseMap,
        /// The shift of the ocean's first layer, and of its caustics, in tiles.
        pub first_layer: Vec2,
        /// That of its second.
        pub second_layer: Vec2,
        /// That of its third.
        pub third_layer: Vec2,
        /// That of the fine stones.
        pub fine_stones: Vec2,
        /// That of the coarse stones.
        pub coarse_stones: Vec2,
        /// The phase of the sand's ridges, in radians.
        pub ridge_phase: f32,
        /// The z from which the bed slopes down.
        pub shelf_edge: f32,
    }

    /// The water as one camera sees it. Positions are from the local origin of its [`Patterns`].
    pub struct WaterView {
        /// Where the waves and the bed stand.
        pub patterns: Patterns,
        /// The sky, and its light.
        pub sky: Sky,
        /// The waves that are too long for the ocean's tile.
        pub long_waves: LongWaves,
        /// What stands above the water, mirrored in its still surface.
        pub mirrored: Region,
        /// What lies below it, with depths shortened as refraction makes them seem.
        pub submerged: Region,
        /// For an eye under the water: what lies there, mirrored in the surface.
        pub mirrored_below: Region,
        /// For that eye: what stands above the water, with heights stretched by refraction.
        pub emerged: Region,
        /// What stands above it, as the sun sees it: from the nearest cascade to the farthest.
        pub shade: [ShadeCascade; MAX_CASCADES as usize],
        /// The corner (x, z) of each window of ripples, in the first two components.
        pub ripple_corners: [Vec4; MAX_RIPPLE_WINDOWS as usize],
        /// The cascades in use.
        pub shade_count: u32,
        /// Texels along the side of each.
        pub shade_side: u32,
        /// The part of the sunlight that is left in full shade.
        pub shade_floor: f32,
        /// What depths in `submerged` were multiplied by.
        pub squash: f32,
        /// The camera's position.
        pub eye: Vec3,
        /// Its focal length.
        pub focal_px: f32,
        /// Its x axis.
        pub right: Vec3,
        /// Multiplies the bed's depth.
        pub depth_scale: f32,
        /// Its y axis.
        pub down: Vec3,
        /// The clock, within the time after which the motes repeat.
        pub mote_time: f32,
        /// Its z axis.
        pub forward: Vec3,
        /// The windows of ripples in use.
        pub ripple_count: u32,
        /// The direction toward the sun.
        pub sun: Vec3,
        /// The part of the sunlight that enters flat water.
        pub sun_entering: f32,
        /// The direction in which it then travels.
        pub sunbeam: Vec3,
        /// The caustics' largest level.
        pub caustic_level: u32,
        /// Absorption in a metre.
        pub absorption: Vec3,
        /// The bed's largest level.
        pub bed_level: u32,
        /// Scattering in a metre.
        pub scattering: Vec3,
        /// 1 if depth is wanted.
        pub keep_depth: u32,
        /// The extinction coefficient of the haze along a ray to the water, in 1/m.
        pub haze_extinction: f32,
        /// Unused.
        pub padding: f32,
        /// The frame, in pixels.
        pub size: UVec2,
        /// The principal point's offset from the middle of the frame, in pixels.
        pub shift_px: Vec2,
        /// The horizontal focal length over `focal_px`.
        pub focal_ratio: f32,
        /// As [`CausticsParams::depth`].
        pub focus_depth: f32,
        /// [`EYE_IN_AIR`](dive::EYE_IN_AIR), or one of the two constants after it.
        pub medium: u32,
        /// The height of the plane about which the regions were mirrored and refracted.
        pub level: f32,
        /// 1 if there is a bed.
        pub has_bed: u32,
        /// How many tiles noise shifts the ocean by, so that it does not repeat from high above.
        pub tile_warp: f32,
        /// How far above the surface things are wet.
        pub wet_band: f32,
        /// From 0 to 1: how much foam gathers where things touch the surface.
        pub contact_foam: f32,
        /// 1 if the camera's layer has median depths, which come before its expected ones.
        pub layer_has_median: u32,
        /// Unused.
        pub more_padding: u32,
    }

    /// Shows a texture, ungraded, one tile to the frame's height.
    pub struct Swatch {
        /// The frame, in pixels.
        pub size: UVec2,
        /// The texture's largest level.
        pub level: u32,
        /// Multiplies its values.
        pub gain: f32,
    }
}

impl Region {
    /// The index after its last texel.
    pub fn end(&self) -> u32 {
        self.first
            + self.size.element_product() * (1 + self.has_depth)
            + COARSE_SIDE * COARSE_SIDE * self.has_depth
    }
}

/// The signed number of waves across the ocean's tile, at an index in FFT order.
#[inline]
pub fn waves_in_tile(index: usize) -> i32 {
    let side = OCEAN_SIDE as i32;
    (index as i32 + side / 2) % side - side / 2
}
