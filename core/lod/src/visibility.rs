//! Estimates what is hidden, from a small volume of transmittance in camera space.
//!
//! A cut of a few chunks is rasterised into the slices of the volume. The transmittance in front of
//! a node then weights its error. The estimate is the same on every backend, is continuous in the
//! camera, and has a floor, so a wrong guess only blurs.

use glam::{UVec4, Vec2, Vec2Swizzles, Vec3, Vec4, Vec4Swizzles};
use tidemark_graph::scan::{Chunk, Plane, Scan};
use tidemark_layout::splats::{
    BATCH_SPLATS, MAX_ALPHA, PLANE_CENTRE, PLANE_FACTOR, PLANE_OPACITY, ScanView, VisibleChunk,
    planes,
};

use crate::cut::{Budget, Cut, Instance, Root, VisibleFraction};
use crate::hierarchy::Hierarchy;

/// The cells that span the frame.
const COLUMNS: usize = 48;
const ROWS: usize = 28;
const SIDES: Vec2 = Vec2::new(COLUMNS as f32, ROWS as f32);
const SLICES: usize = 48;
/// Slices are evenly spaced in log₂ of depth, around the occluders' mean.
const SLICES_PER_OCTAVE: f32 = 8.0;
/// The budget of the cut that fills the volume. Four times as many gain little.
const OCCLUDER_SPLATS: usize = 12288;
/// The least fraction of a node that counts as visible.
const FLOOR: f32 = 0.005;
/// A splat hides only what lies this many slices behind it, so that a surface does not hide itself.
const DEPTH_BIAS: f32 = 1.5;
/// The cells by which a node's rectangle is widened on each side.
const MARGIN: f32 = 0.5;
/// The variance that is added to each footprint, in squared cells, so that none slips between them.
const BLUR: f32 = 0.15;
/// Multiplies opacities: splats as coarse as these leave gaps in a surface that has none.
const DENSITY: f32 = 2.0;
/// Fainter footprints are skipped.
const LEAST_ALPHA: f32 = 0.01;
/// Transmittance stops here, short of the subnormal numbers that are slow.
const DARK: Vec4 = Vec4::splat(1e-6);

type Slice = [[f32; COLUMNS]; ROWS];
/// A summed-area table of a slice, with a first row and column of zeros.
type Table = [[f32; COLUMNS + 1]; ROWS + 1];

/// Splats that may hide others.
#[derive(Clone, Copy)]
pub struct Occluder<'a> {
    /// The splats.
    pub hierarchy: &'a Hierarchy,
    /// The camera, in the scan's frame.
    pub view: &'a ScanView,
    /// The groups that are drawn. `None` is all of them.
    pub roots: Option<&'a [Root]>,
}

/// What one camera can see. By default nothing is hidden.
#[derive(Default)]
pub struct Visibility {
    cut: Cut,
    /// The transmittance of each slice by itself.
    slices: Vec<Slice>,
    /// The transmittance up to the back of each slice. Empty if nothing is hidden.
    tables: Vec<Table>,
    /// log₂ of the depth of the middle slice.
    middle_log2_depth: f32,
}

struct AllVisible;

impl VisibleFraction for AllVisible {
    fn visible_fraction(&self, _: &ScanView, _: &Chunk) -> f32 {
        1.0
    }
}

impl Visibility {
    /// Starts afresh from `occluder(0)` to `occluder(count - 1)`, which one camera must see.
    pub fn estimate<'a>(&mut self, count: usize, occluder: &dyn Fn(usize) -> Occluder<'a>) {
        let instance = |index: usize| {
            let occluder = occluder(index);
            Instance {
                tree: occluder.hierarchy.tree(),
                view: occluder.view,
                roots: occluder.roots,
            }
        };
        let budget = Budget {
            splats: OCCLUDER_SPLATS,
            cross_fade: true,
        };
        let mut cut = std::mem::take(&mut self.cut);
        cut.choose(count, &instance, budget, &AllVisible);
        let each_chunk = |visit: &mut dyn FnMut(&ScanView, &Scan, &VisibleChunk)| {
            for index in 0..count {
                let Occluder {
                    hierarchy, view, ..
                } = occluder(index);
                for (scan, chunks) in hierarchy.scans().into_iter().zip(cut.chunks(index)) {
                    for chunk in chunks {
                        visit(view, scan, chunk);
                    }
                }
            }
        };

        let mut sum = 0.0;
        let mut total_weight = f32::MIN_POSITIVE;
        each_chunk(&mut |view, scan, chunk| {
            let Chunk { min, max, .. } = scan.chunks()[chunk.index as usize];
            let distance = min.midpoint(max).distance(view.eye) * view.forward.length();
            let weight = chunk.log2_gain.exp2();
            sum += weight * distance.max(view.near).log2();
            total_weight += weight;
        });
        self.middle_log2_depth = sum / total_weight;
        self.slices.clear();
        self.slices.resize(SLICES, [[1.0; COLUMNS]; ROWS]);
        each_chunk(&mut |view, scan, chunk| {
            let batches = scan.chunk_planes(chunk.index as usize);
            for batch in batches.chunks(planes(scan.sh_degree())) {
                for lane in 0..BATCH_SPLATS as usize {
                    self.rasterise(view, batch, lane, chunk.log2_gain);
                }
            }
        });
        self.integrate();
        self.cut = cut;
    }

    /// A depth's place among the slices.
    fn slice_at(&self, depth: f32) -> f32 {
        (depth.log2() - self.middle_log2_depth) * SLICES_PER_OCTAVE + SLICES as f32 / 2.0
    }

    /// Blends one splat into the two slices nearest to its depth.
    fn rasterise(&mut self, view: &ScanView, batch: &[Plane], lane: usize, log2_gain: f32) {
        let float = |plane: u32| f32::from_bits(batch[plane as usize].0[lane]);
        let vector = |plane: u32| Vec3::new(float(plane), float(plane + 1), float(plane + 2));
        let centre = vector(PLANE_CENTRE);
        let offset = centre - view.eye;
        let depth = view.forward.dot(offset);
        let slope = Vec2::new(view.right.dot(offset), view.down.dot(offset)) / depth;
        // 1 in the frame, and 0 where the Jacobian is no longer true.
        let edge = (view.last_px + 1.0) / (2.0 * view.focal_px);
        let in_frame = ((view.slope_limit - slope.abs()) / (view.slope_limit - edge)).min_element();
        let presence = in_frame.min(depth / view.near - 1.0).min(1.0);
        if !(depth > view.near && presence > 0.0 && is_kept(view, centre)) {
            return;
        }

        let [xx, yx, yy] = vector(PLANE_FACTOR).into();
        let [zx, zy, zz] = vector(PLANE_FACTOR + 3).into();
        let cells_per_slope = cells_per_slope(view);
        let project = |axis: Vec3, slope: f32, scale: f32| {
            let Vec3 { x, y, z } = (axis - view.forward * slope) * (scale / depth);
            Vec3::new(x * xx + y * yx + z * zx, y * yy + z * zy, z * zz)
        };
        let across = project(view.right, slope.x, cells_per_slope.x);
        let down = project(view.down, slope.y, cells_per_slope.y);
        let sharp = Vec2::new(across.length_squared(), down.length_squared());
        let covariance = across.dot(down);
        let variance = sharp + BLUR;
        let sharp_determinant = across.cross(down).length_squared();
        let determinant = sharp_determinant + BLUR * (sharp.x + sharp.y + BLUR);
        let opacity = (float(PLANE_OPACITY) + log2_gain).exp2() * presence * DENSITY;
        let peak = opacity * (sharp_determinant / determinant).sqrt();
        // The first slice stays clear, since it also stands for all that is nearer.
        let slice = (self.slice_at(depth) + DEPTH_BIAS).max(1.0);
        if !(peak > LEAST_ALPHA && slice < SLICES as f32 - 1.0) {
            return;
        }

        // The footprint is (1 - d²/8)³ in Mahalanobis distance d: a Gaussian's integral, no tail.
        let middle = slope * cells_per_slope + SIDES / 2.0 - 0.5;
        let radius = (variance * 8.0).map(f32::sqrt);
        let first = (middle - radius + 1.0).as_uvec2();
        let end = (middle + radius + 1.0).min(SIDES).as_uvec2();
        let conic = Vec3::new(variance.y, -2.0 * covariance, variance.x) / (8.0 * determinant);
        let behind = slice - slice as usize as f32;
        let [.., front, back] = &mut self.slices[..slice as usize + 2] else {
            return;
        };
        for row in first.y as usize..end.y as usize {
            let dy = row as f32 - middle.y;
            let front = front[row].as_chunks_mut::<4>().0;
            let back = back[row].as_chunks_mut::<4>().0;
            for quad in first.x as usize / 4..end.x.div_ceil(4) as usize {
                let dx = Vec4::new(0.0, 1.0, 2.0, 3.0) + ((4 * quad) as f32 - middle.x);
                let inside = 1.0 - ((conic.x * dx + conic.y * dy) * dx + conic.z * dy * dy);
                let inside = inside.max(Vec4::ZERO);
                let alpha = (peak * inside * inside * inside).min(Vec4::splat(MAX_ALPHA));
                let front_part = 1.0 - alpha * (1.0 - behind);
                front[quad] = (Vec4::from(front[quad]) * front_part).max(DARK).into();
                back[quad] = (Vec4::from(back[quad]) * (1.0 - alpha) / front_part)
                    .max(DARK)
                    .into();
            }
        }
    }

    /// Accumulates the slices from front to back, into summed-area tables.
    fn integrate(&mut self) {
        self.tables.resize(SLICES, [[0.0; COLUMNS + 1]; ROWS + 1]);
        let mut transmittance: Slice = [[1.0; COLUMNS]; ROWS];
        for (slice, table) in self.slices.iter().zip(&mut self.tables) {
            for row in 0..ROWS {
                let mut sum = 0.0;
                for column in 0..COLUMNS {
                    let cell = &mut transmittance[row][column];
                    *cell = (*cell * slice[row][column]).max(DARK.x);
                    sum += *cell;
                    table[row + 1][column + 1] = table[row][column + 1] + sum;
                }
            }
        }
    }
}

impl VisibleFraction for Visibility {
    fn visible_fraction(&self, view: &ScanView, bounds: &Chunk) -> f32 {
        if self.tables.is_empty() {
            return 1.0;
        }
        let middle = bounds.min.midpoint(bounds.max) - view.eye;
        let half = (bounds.max - bounds.min) / 2.0;
        let half_depth = view.forward.abs().dot(half);
        let front = (view.forward.dot(middle) - half_depth).max(view.near);
        let depth = view.forward.dot(middle).max(front);
        let slope = Vec2::new(view.right.dot(middle), view.down.dot(middle)) / depth;
        let spread = |axis: Vec3, slope: f32| (axis - view.forward * slope).abs().dot(half) / depth;
        let spread = Vec2::new(spread(view.right, slope.x), spread(view.down, slope.y));
        let cell = |slope: Vec2| slope * cells_per_slope(view) + SIDES / 2.0;
        // At least a cell wide, and within the frame.
        let first = (cell(slope - spread) - MARGIN)
            .max(Vec2::ZERO)
            .min(SIDES - 1.0);
        let last = (cell(slope + spread) + MARGIN).max(first + 1.0).min(SIDES);

        let slice = self.slice_at(front).max(0.0).min(SLICES as f32 - 1.0);
        let index = (slice as usize).min(SLICES - 2);
        let rectangle = Rectangle::new(first, last);
        let near = rectangle.sum(&self.tables[index]);
        let far = rectangle.sum(&self.tables[index + 1]);
        let sum = near + (far - near) * (slice - index as f32);
        let mean = sum / (last - first).element_product();
        FLOOR + (1.0 - FLOOR) * mean.clamp(0.0, 1.0)
    }
}

fn cells_per_slope(view: &ScanView) -> Vec2 {
    SIDES * view.focal_px / (view.last_px + 1.0)
}

/// Whether the view's clip plane and crop keep a splat.
fn is_kept(view: &ScanView, centre: Vec3) -> bool {
    let is_in_crop = || {
        centre.cmpge(view.crop_min).all()
            && centre.cmple(view.crop_max).all()
            && centre.distance_squared(view.crop_centre) <= view.crop_radius_squared
    };
    view.clip_normal.dot(centre - view.eye) + view.clip_offset >= 0.0
        && (view.is_cropped == 0 || is_in_crop())
}

/// A rectangle whose corners need not be whole cells.
struct Rectangle {
    /// The cells of its left, top, right and bottom sides.
    cells: UVec4,
    /// How far into those cells its sides lie.
    parts: Vec4,
}

impl Rectangle {
    fn new(first: Vec2, last: Vec2) -> Self {
        let sides = Vec4::from((first, last));
        let cells = sides.min(SIDES.xyxy() - 1.0).as_uvec4();
        Self {
            cells,
            parts: sides - cells.as_vec4(),
        }
    }

    /// The integral of a slice over it.
    fn sum(&self, table: &Table) -> f32 {
        let [left, top, right, bottom] = self.cells.as_usizevec4().into();
        let corners = |dx: usize, dy: usize| {
            let upper = &table[top + dy];
            let lower = &table[bottom + dy];
            Vec4::new(
                upper[left + dx],
                upper[right + dx],
                lower[left + dx],
                lower[right + dx],
            )
        };
        let above = corners(0, 0) + (corners(1, 0) - corners(0, 0)) * self.parts.xzxz();
        let below = corners(0, 1) + (corners(1, 1) - corners(0, 1)) * self.parts.xzxz();
        let up_to = above + (below - above) * self.parts.yyww();
        up_to.w - up_to.z - up_to.y + up_to.x
    }
}
