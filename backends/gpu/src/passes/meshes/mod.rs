//! Meshes, through a visibility buffer with 4× MSAA. Each pixel is shaded only once its triangles
//! are known, so hidden ones cost no shading. Transparent surfaces take a buffer for each layer,
//! which depth peeling finds.

mod pages;
mod raster;

use glam::UVec2;
use pages::Pages;
use raster::{Rasteriser, Span};
use tidemark_graph::{Cascades, FrameGraph, Handle, MeshDraws, MeshesPass, RenderError, ShadowMap};
use tidemark_layout::dispatch::MeshRun;
use tidemark_layout::materials::{ALBEDO_FITS, ALPHA_TESTED, TRANSPARENT, TRANSPARENT_LAYERS};
use tidemark_layout::meshes::MAX_CASCADES;
use tidemark_shaders::launch::ShadeMeshes;

use super::resources::opaque_buffer;
use crate::{BufferId, Recorder};

/// A pixel's four MSAA samples: a depth and a triangle index each.
type Samples = [u32; 8];

/// The planes of the samples' buffer. The opaque surfaces come first.
const SUMS_PLANE: u32 = 1;
const FIRST_PEELED_PLANE: u32 = 2;

/// What every mesh kernel reads.
struct Inputs<'a> {
    draws: BufferId,
    instances: BufferId,
    pages: &'a Pages,
}

impl<'p> Inputs<'p> {
    fn upload<'a>(
        recorder: &mut Recorder<'_, 'a>,
        graph: &'a FrameGraph,
        seen: &'a MeshDraws,
        index: [u64; 2],
        pages: &'p Pages,
    ) -> Result<Self, RenderError> {
        let instances = &graph.instances;
        Ok(Self {
            draws: recorder.cached("mesh draws", index, seen.draws.generation(), &seen.draws)?,
            instances: recorder.cached("instances", [0, 0], instances.generation(), instances)?,
            pages,
        })
    }
}

/// For each page that has any, the draws whose flags are wanted.
fn spans(
    graph: &FrameGraph,
    seen: &MeshDraws,
    pages: &Pages,
    is_wanted: impl Fn(u32) -> bool,
) -> Result<Vec<Span>, RenderError> {
    let ends = seen.draws[1..].iter().map(|it| it.first_triangle);
    let mut spans = Vec::from_iter(pages.pages.iter().map(|_| None));
    for (draw, end) in seen.draws.iter().zip(ends.chain([seen.numbered()?])) {
        let place = &pages.places[graph.instances[draw.instance as usize].mesh as usize];
        if is_wanted(place.flags) {
            let span = spans[place.page as usize].get_or_insert(Span {
                page: place.page,
                numbers: draw.first_triangle..end,
                has_cutouts: false,
            });
            span.numbers.end = end;
            span.has_cutouts |= place.flags & ALPHA_TESTED != 0;
        }
    }
    Ok(spans.into_iter().flatten().collect())
}

pub(super) fn shadows<'a>(
    recorder: &mut Recorder<'_, 'a>,
    graph: &'a FrameGraph,
    cascades: &'a Cascades,
    map: Handle<ShadowMap>,
) -> Result<(), RenderError> {
    let samples = shadow_buffer(recorder, graph, map, cascades.iter().flatten().count())?;
    let pages = Pages::upload(recorder, graph)?;
    for (seen, index) in cascades.iter().flatten().zip(0..) {
        let name = [0, u64::from(map.index() as u32 * MAX_CASCADES + index)];
        let inputs = Inputs::upload(recorder, graph, seen, name, &pages)?;
        let size = seen.view.size;
        let layer = MeshRun {
            view: seen.view,
            size,
            first_pixel: index * size.element_product(),
            corners: 3,
            is_shadow: 1,
            ..MeshRun::default()
        };
        let spans = spans(graph, seen, &pages, |_| true)?;
        Rasteriser::new(&inputs, &spans).draw(recorder, layer, samples)?;
    }
    Ok(())
}

fn shadow_buffer(
    recorder: &mut Recorder<'_, '_>,
    graph: &FrameGraph,
    map: Handle<ShadowMap>,
    cascades: usize,
) -> Result<BufferId, RenderError> {
    let len = cascades * graph.shadow_maps[map.index()].area();
    recorder.nth_buffer::<Samples>("shadow map", map.index(), len)
}

pub(super) fn lower<'a>(
    recorder: &mut Recorder<'_, 'a>,
    graph: &'a FrameGraph,
    pass: &'a MeshesPass,
) -> Result<(), RenderError> {
    let pages = Pages::upload(recorder, graph)?;
    let name = [1, pass.opaque.index() as u64];
    let inputs = Inputs::upload(recorder, graph, &pass.seen, name, &pages)?;
    let transparent = spans(graph, &pass.seen, &pages, |flags| flags & TRANSPARENT != 0)?;
    let mut solid = spans(graph, &pass.seen, &pages, |flags| flags & TRANSPARENT == 0)?;
    if solid.is_empty() {
        // A triangle that is skipped still clears the samples.
        solid.push(Span {
            page: 0,
            numbers: 0..1,
            has_cutouts: false,
        });
    }
    let planes = match (transparent.len(), solid.len()) {
        (0, 1) => 1,
        (0, _) => SUMS_PLANE + 1,
        _ => FIRST_PEELED_PLANE + 2,
    };

    let view = pass.seen.view;
    let page_pixels = (recorder.tuning.page_bytes / size_of::<Samples>() as u64) as u32 / planes;
    let rows = (page_pixels / view.size.x).clamp(1, view.size.y);
    let plane = rows * view.size.x;
    let cascades = pass.lighting.cascade_count as usize;
    let shader = Shader {
        inputs: &inputs,
        samples: recorder.buffer::<Samples>("samples", (planes * plane) as usize)?,
        // Without shadows none is read, so any buffer will do.
        shadow_map: pass.shadows.map_or(Ok(inputs.instances), |map| {
            shadow_buffer(recorder, graph, map, cascades)
        })?,
        opaque: opaque_buffer(recorder, graph, pass.opaque)?,
    };
    let is_lit = pass.lighting.environment.gain > 0.0;
    for top in (0..view.size.y).step_by(rows as usize) {
        let mut band = MeshRun {
            view,
            lighting: pass.lighting,
            environment: if is_lit {
                pages.environment
            } else {
                Default::default()
            },
            albedos: ALBEDO_FITS,
            size: UVec2::new(view.size.x, rows.min(view.size.y - top)),
            top,
            corners: 3,
            first_sum: SUMS_PLANE * plane,
            ..MeshRun::default()
        };
        Rasteriser::new(&inputs, &solid).draw(recorder, band, shader.samples)?;
        let mut peeler = Rasteriser::new(&inputs, &transparent);
        for index in (0..TRANSPARENT_LAYERS).take_while(|_| !transparent.is_empty()) {
            let layer = MeshRun {
                is_transparent: 1,
                first_pixel: (FIRST_PEELED_PLANE + index % 2) * plane,
                first_peeled: (FIRST_PEELED_PLANE + 1 - index % 2) * plane,
                ..band
            };
            peeler.draw(recorder, layer, shader.samples)?;
            shader.shade(recorder, layer, &transparent);
            band.layers_in_front += 1;
        }
        shader.shade(recorder, band, &solid);
    }
    Ok(())
}

struct Shader<'a> {
    inputs: &'a Inputs<'a>,
    samples: BufferId,
    shadow_map: BufferId,
    opaque: BufferId,
}

impl Shader<'_> {
    fn shade(&self, recorder: &mut Recorder<'_, '_>, layer: MeshRun, spans: &[Span]) {
        for (index, span) in spans.iter().enumerate() {
            let page = self.inputs.pages.pages[span.page as usize];
            let launch = ShadeMeshes {
                params: MeshRun {
                    page: span.page,
                    continues: (index > 0).into(),
                    is_last_page: (index + 1 == spans.len()).into(),
                    ..layer
                },
                draws: self.inputs.draws,
                instances: self.inputs.instances,
                places: self.inputs.pages.places_buffer,
                geometry: page.geometry,
                samples: self.samples,
                texels: page.texels,
                shadow_map: self.shadow_map,
                opaque: self.opaque,
            };
            recorder.dispatch_pixels(layer.size, launch);
        }
    }
}
