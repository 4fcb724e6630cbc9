//! Morton order.

use glam::UVec3;
use tidemark_graph::boxes::around;

use super::kd_tree::Point;

/// Bits for each axis. With so many, an outlier does not put all the rest in one cell.
const BITS: u32 = 21;

/// Sorts points along a Z-order curve through their bounding cube.
pub(crate) fn sort(points: &mut [Point]) {
    let [low, high] = around(points.iter().map(|it| [it.centre; 2])).unwrap_or_default();
    let cells_per_unit = f64::from((1 << BITS) - 1) / (high - low).max_element();
    points.sort_by_cached_key(|point| code(((point.centre - low) * cells_per_unit).as_uvec3()));
}

/// A cell's place along the curve. Each coordinate has up to [`BITS`] bits.
pub(crate) fn code(cell: UVec3) -> u64 {
    spread(cell.x) | spread(cell.y) << 1 | spread(cell.z) << 2
}

/// Puts two zero bits after each bit.
fn spread(bits: u32) -> u64 {
    const STEPS: [(u32, u64); 5] = [
        (32, 0x001f_0000_0000_ffff),
        (16, 0x001f_0000_ff00_00ff),
        (8, 0x100f_00f0_0f00_f00f),
        (4, 0x10c3_0c30_c30c_30c3),
        (2, 0x1249_2492_4924_9249),
    ];
    STEPS.iter().fold(bits.into(), |bits: u64, (shift, mask)| {
        (bits | bits << shift) & mask
    })
}
