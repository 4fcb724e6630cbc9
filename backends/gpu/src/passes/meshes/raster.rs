//! Sets runs of triangles up, and rasterises them: small ones by a thread each, and the rest in
//! tiles, binned as splats are.

use std::ops::Range;

use tidemark_graph::RenderError;
use tidemark_layout::dispatch::{MeshRun, Slice};
use tidemark_layout::meshes::Triangle;
use tidemark_shaders::launch::{RasteriseSegments, RasteriseSmall, RasteriseTiles, SetUpTriangles};

use super::{Inputs, Samples};
use crate::passes::bins::{Binned, Item, LaterSegments, bin, plan};
use crate::{BufferId, Recorder};

/// What the alpha test needs of a triangle.
type Cutout = [u32; 16];

/// The triangles of one page that a layer may draw, among others that it skips.
pub(super) struct Span {
    pub(super) page: u32,
    pub(super) numbers: Range<u32>,
    pub(super) has_cutouts: bool,
}

/// A run of triangles that is set up and binned.
struct Prepared {
    page: u32,
    numbers: Range<u32>,
    tiles: glam::UVec2,
    triangles: BufferId,
    cutouts: BufferId,
    small_boxes: BufferId,
    binned: Binned,
}

/// Rasterises the same triangles into any number of layers. If they are one run, it is set up once.
pub(super) struct Rasteriser<'a> {
    inputs: &'a Inputs<'a>,
    spans: &'a [Span],
    last: Option<Prepared>,
}

impl<'a> Rasteriser<'a> {
    pub(super) fn new(inputs: &'a Inputs<'a>, spans: &'a [Span]) -> Self {
        Self {
            inputs,
            spans,
            last: None,
        }
    }

    pub(super) fn draw(
        &mut self,
        recorder: &mut Recorder<'_, '_>,
        layer: MeshRun,
        samples: BufferId,
    ) -> Result<(), RenderError> {
        let most = recorder
            .tuning
            .slice_items
            .min(recorder.max_len::<Triangle>());
        let mut continues = 0;
        for span in self.spans {
            let room = most.min(span.numbers.len() as u32);
            for first in span.numbers.clone().step_by(room as usize) {
                let numbers = first..span.numbers.end.min(first + room);
                let known = self
                    .last
                    .take()
                    .filter(|it| it.page == span.page && it.numbers == numbers);
                let run = match known {
                    Some(run) => run,
                    None => self.prepare(recorder, layer, span, numbers, room)?,
                };
                self.rasterise(recorder, MeshRun { continues, ..layer }, &run, samples);
                self.last = Some(run);
                continues = 1;
            }
        }
        Ok(())
    }

    fn prepare(
        &self,
        recorder: &mut Recorder<'_, '_>,
        layer: MeshRun,
        span: &Span,
        numbers: Range<u32>,
        room: u32,
    ) -> Result<Prepared, RenderError> {
        let len = numbers.len() as u32;
        let lists = plan(recorder, layer.size, room);
        let triangles = recorder.buffer::<Triangle>("triangles", room as usize)?;
        let items = recorder.buffer::<Item>("items", room as usize)?;
        let small_boxes = recorder.buffer::<u32>("small boxes", room as usize)?;
        let cutout_count = if span.has_cutouts { room as usize } else { 1 };
        let cutouts = recorder.buffer::<Cutout>("cutouts", cutout_count)?;
        let set_up = SetUpTriangles {
            params: MeshRun {
                first: numbers.start,
                triangles: len,
                page: span.page,
                ..layer
            },
            draws: self.inputs.draws,
            instances: self.inputs.instances,
            places: self.inputs.pages.places_buffer,
            geometry: self.inputs.pages.pages[span.page as usize].geometry,
            triangles,
            items,
            small_boxes,
            cutouts,
        };
        recorder.dispatch_items(len, set_up);
        // Three indices and positions are read. The triangle and its bounding box are written.
        recorder.count_bytes(len as usize * (48 + size_of::<Triangle>() + 4));
        let slice = Slice {
            items: len,
            ..lists
        };
        Ok(Prepared {
            page: span.page,
            numbers,
            tiles: lists.tiles,
            triangles,
            cutouts,
            small_boxes,
            binned: bin(recorder, slice, items, size_of::<Triangle>())?,
        })
    }

    fn rasterise(
        &self,
        recorder: &mut Recorder<'_, '_>,
        layer: MeshRun,
        run: &Prepared,
        samples: BufferId,
    ) {
        let Prepared {
            triangles,
            cutouts,
            small_boxes,
            ..
        } = *run;
        let Binned {
            ranges,
            pair_keys,
            pair_items,
            later,
        } = run.binned;
        let texels = self.inputs.pages.pages[run.page as usize].texels;
        let params = MeshRun {
            tiles: run.tiles,
            triangles: run.numbers.len() as u32,
            ..layer
        };
        let in_tiles = RasteriseTiles {
            params,
            ranges,
            pair_keys,
            pair_items,
            triangles,
            cutouts,
            texels,
            samples,
        };
        recorder.dispatch_grid(run.tiles, in_tiles);

        let shared_samples = samples;
        // A shadow map needs only depths.
        let phases = if layer.is_shadow != 0 { 1 } else { 2 };
        for finds_numbers in 0..phases {
            let params = MeshRun {
                finds_numbers,
                ..params
            };
            let small = RasteriseSmall {
                params,
                small_boxes,
                triangles,
                cutouts,
                texels,
                shared_samples,
            };
            recorder.dispatch_items(params.triangles, small);
            if let Some(LaterSegments { segments, groups }) = later {
                let rest = RasteriseSegments {
                    params,
                    segments,
                    pair_keys,
                    pair_items,
                    triangles,
                    cutouts,
                    texels,
                    shared_samples,
                };
                recorder.dispatch_groups(groups, rest);
            }
        }
        let triangle_bytes = phases as usize * (size_of::<Triangle>() + 4);
        let pixels = layer.size.element_product() as usize;
        recorder.count_bytes(run.numbers.len() * triangle_bytes + pixels * size_of::<Samples>());
    }
}
