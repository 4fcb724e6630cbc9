//! A frame's float outputs: colour and alpha, the median depth and the expected depth.

use fearless_simd::dispatch;
use fearless_simd::prelude::*;
use glam::Vec3;
use tidemark_graph::memory::{self, OutOfMemory};
use tidemark_graph::{Frame, FrameGraph};
use tidemark_layout::splats::Backdrop;

use crate::Machine;
use crate::layer::{Layer, Pixels, TILE_SIDE};
use crate::simd::{Floats, LANES, V3, store, store_channels};

/// Gives each output its size, or none if this frame does not have it.
pub(crate) fn fit(graph: &FrameGraph, frame: &mut Frame) -> Result<(), OutOfMemory> {
    let len = |is_kept: bool| usize::from(is_kept) * graph.size.area();
    let kinds = graph.readback.depths();
    let has_depth = graph.depth.is_some();
    memory::resize(&mut frame.colour, len(graph.has_float_colour()), [0.0; 4])?;
    memory::resize(&mut frame.depth, len(has_depth && kinds.median), 0.0)?;
    memory::resize(
        &mut frame.expected_depth,
        len(has_depth && kinds.expected),
        0.0,
    )
}

/// Fills whichever outputs are not empty from a layer over a solid colour.
pub(crate) fn read_layer(machine: &Machine, layer: &Layer, backdrop: &Backdrop, frame: &mut Frame) {
    if frame.colour.is_empty() && frame.depth.is_empty() {
        return;
    }
    let width = backdrop.width as usize;
    let mut colours = frame.colour.chunks_mut(width * TILE_SIDE);
    let mut medians = frame.depth.chunks_mut(width * TILE_SIDE);
    let mut expected = frame.expected_depth.chunks_mut(width * TILE_SIDE);
    let height = backdrop.height as usize;
    let bands = (0..height).step_by(TILE_SIDE).map(|top| Band {
        top,
        width,
        height: TILE_SIDE.min(height - top),
        colour: colours.next(),
        median: medians.next(),
        expected: expected.next(),
    });
    machine.runtime.for_each(bands, |mut band| {
        dispatch!(machine.level, simd => band.fill(simd, layer, backdrop.colour));
    });
}

/// The outputs of one row of tiles.
struct Band<'a> {
    top: usize,
    width: usize,
    height: usize,
    colour: Option<&'a mut [[f32; 4]]>,
    median: Option<&'a mut [f32]>,
    expected: Option<&'a mut [f32]>,
}

impl Band<'_> {
    #[inline(always)]
    fn fill<S: Simd>(&mut self, simd: S, layer: &Layer, background: Vec3) {
        let nothing_behind = Floats::splat(simd, f32::INFINITY);
        for row in 0..self.height {
            for batch in 0..self.width.div_ceil(LANES) {
                let pixels = layer.read(simd, self.width as u32, batch, self.top + row);
                let pixels = pixels.unwrap_or(Pixels::clear(simd));
                let first = row * self.width + batch * LANES;
                let end = (first + LANES).min((row + 1) * self.width);
                if let Some(out) = &mut self.colour {
                    let colour = pixels.colour + V3::scaled(background, pixels.transmittance);
                    let V3 { x, y, z } = colour.saturate();
                    store_channels(&mut out[first..end], [x, y, z, 1.0 - pixels.transmittance]);
                }
                if let Some(out) = &mut self.median {
                    store(&mut out[first..end], *pixels.depth);
                }
                if let Some(out) = &mut self.expected {
                    store(&mut out[first..end], *pixels.expected_depth(nothing_behind));
                }
            }
        }
    }
}
