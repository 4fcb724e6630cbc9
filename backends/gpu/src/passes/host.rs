//! The dispatches that join a frame with a host's own images. `host.wgsl` says how.

use tidemark_graph::{Depth, FrameGraph, Handle, Layer, Pass, Purpose, RenderError, SplatsPass};
use tidemark_layout::host::{HostFrame, NO_DEPTH};
use tidemark_shaders::launch::{CutByHost, DrawOverHost, GiveToHost};

use super::resources::{image_buffer, layer_depths, layer_pixels, radiance_depths};
use super::{lower_pass, splats};
use crate::host::{ColourFormat, DepthEncoding, HostBuffer, HostCopies, HostFormat, ROW_ALIGNMENT};
use crate::{BufferId, Recorder};

pub(crate) fn lower_for_host<'a>(
    recorder: &mut Recorder<'_, 'a>,
    graph: &'a FrameGraph,
    format: &HostFormat,
) -> Result<HostCopies, RenderError> {
    let area = graph.size.area();
    let picture = recorder.buffer::<[u8; 4]>("picture", area)?;
    let host = Host::new(recorder, graph, format, picture)?;
    let mut is_drawn_over = !host.copies.colour.is_read;
    for pass in &graph.passes {
        let changes_layer_or_depth = matches!(pass, Pass::Panorama { .. } | Pass::Mask { .. });
        if changes_layer_or_depth && !std::mem::replace(&mut is_drawn_over, true) {
            host.draw_over(recorder, graph)?;
        }
        recorder.zone(pass.name());
        match pass {
            Pass::Splats(pass) if pass.purpose == Purpose::Camera && format.gives_depth => {
                let opaque = host.cut(recorder, graph, pass)?;
                splats::lower_over(recorder, graph, pass, opaque)?;
            }
            _ => lower_pass(recorder, graph, pass, picture)?,
        }
    }
    if !is_drawn_over {
        host.draw_over(recorder, graph)?;
    }
    host.give(recorder, graph)?;
    Ok(host.copies)
}

struct Host {
    params: HostFrame,
    copies: HostCopies,
    layer: Option<Handle<Layer>>,
    shows_host: BufferId,
    /// It is also bound in place of whatever the frame lacks.
    picture: BufferId,
}

impl Host {
    fn new(
        recorder: &mut Recorder<'_, '_>,
        graph: &FrameGraph,
        format: &HostFormat,
        picture: BufferId,
    ) -> Result<Self, RenderError> {
        let size = graph.size.sides();
        let is_wide = format.colour == ColourFormat::Rgba16Float;
        let row_bytes = |bytes: u32| (bytes * size.x).next_multiple_of(ROW_ALIGNMENT);
        let [colour_row, depth_row] = [if is_wide { 8 } else { 4 }, 4].map(row_bytes);
        let mut params = HostFrame {
            size,
            colour_stride: colour_row / 4,
            depth_stride: depth_row / 4,
            format: format.colour as u32,
            reads_depth: format.gives_depth.into(),
            writes_depth: format.takes_depth.into(),
            is_unorm24: format.is_unorm24.into(),
            has_depths: graph.depth.is_some().into(),
            water_exposure: -1.0,
            ..depth_encoding(format.depth)
        };
        let mut layer = None;
        for pass in &graph.passes {
            match pass {
                Pass::Composite {
                    layer: own,
                    backdrop,
                } => {
                    layer = Some(*own);
                    params.backdrop = backdrop.colour;
                    params.is_transparent = backdrop.transparent;
                }
                Pass::Grade(grade) => {
                    layer = grade.layer;
                    params.water_exposure = grade.params.exposure;
                }
                _ => {}
            }
        }
        params.has_layer = layer.is_some().into();

        let shows = format.gives_depth || params.is_transparent != 0;
        let has_depth = format.gives_depth || format.takes_depth;
        let rows = size.y as usize;
        let depth_rows = usize::from(has_depth) * rows;
        let copies = HostCopies {
            size,
            colour: HostBuffer {
                buffer: recorder.buffer::<u8>("host colour", colour_row as usize * rows)?,
                row_bytes: colour_row,
                is_read: shows,
                is_written: true,
            },
            depth: HostBuffer {
                buffer: recorder.buffer::<u8>("host depth", depth_row as usize * depth_rows)?,
                row_bytes: depth_row,
                is_read: format.gives_depth,
                is_written: format.takes_depth,
            },
        };
        let flags = usize::from(shows) * graph.size.area();
        Ok(Self {
            params,
            copies,
            layer,
            shows_host: recorder.buffer::<u32>("shows host", flags)?,
            picture,
        })
    }

    /// Returns the camera's opaque target, and its planes.
    fn cut(
        &self,
        recorder: &mut Recorder<'_, '_>,
        graph: &FrameGraph,
        pass: &SplatsPass,
    ) -> Result<(BufferId, u32), RenderError> {
        let (mut opaque, mesh_planes) = splats::opaque_target(recorder, graph, pass)?;
        if mesh_planes == 0 {
            opaque = recorder.buffer::<[u32; 2]>("host's opaque target", graph.size.area())?;
        }
        let launch = CutByHost {
            params: HostFrame {
                mesh_planes,
                ..self.params
            },
            host_depth: self.copies.depth.buffer,
            opaque,
        };
        recorder.dispatch_pixels(self.params.size, launch);
        Ok((opaque, mesh_planes.max(1)))
    }

    fn layer_and_depths(
        &self,
        recorder: &mut Recorder<'_, '_>,
        graph: &FrameGraph,
    ) -> Result<[BufferId; 2], RenderError> {
        let layer = match self.layer {
            Some(layer) => layer_pixels(recorder, graph, layer)?,
            None => self.picture,
        };
        let depths = match graph.depth {
            Some(Depth::Layer(layer)) => layer_depths(recorder, layer, 0)?,
            Some(Depth::Radiance(_)) => radiance_depths(recorder, 0)?,
            None => self.picture,
        };
        Ok([layer, depths])
    }

    fn draw_over(
        &self,
        recorder: &mut Recorder<'_, '_>,
        graph: &FrameGraph,
    ) -> Result<(), RenderError> {
        let [layer, depths] = self.layer_and_depths(recorder, graph)?;
        let launch = DrawOverHost {
            params: self.params,
            host_depth: self.copies.depth.buffer,
            host_colour: self.copies.colour.buffer,
            shows_host: self.shows_host,
            layer,
            depths,
        };
        recorder.zone("host");
        recorder.dispatch_pixels(self.params.size, launch);
        Ok(())
    }

    fn give(&self, recorder: &mut Recorder<'_, '_>, graph: &FrameGraph) -> Result<(), RenderError> {
        let [layer, depths] = self.layer_and_depths(recorder, graph)?;
        let radiance = match graph.passes.last() {
            Some(Pass::Grade(grade)) => image_buffer(recorder, graph, grade.radiance)?,
            _ => self.picture,
        };
        let launch = GiveToHost {
            params: self.params,
            host_depth: self.copies.depth.buffer,
            host_colour: self.copies.colour.buffer,
            shows_host: self.shows_host,
            layer,
            depths,
            picture: self.picture,
            radiance,
        };
        recorder.zone("host");
        recorder.dispatch_pixels(self.params.size, launch);
        Ok(())
    }
}

fn depth_encoding(encoding: DepthEncoding) -> HostFrame {
    let (range, ends) = match encoding {
        DepthEncoding::View => ([0.0, NO_DEPTH], [0.0, 1.0]),
        DepthEncoding::Perspective(range) => (range, range.map(f32::recip)),
        DepthEncoding::Orthographic(range) => (range, range),
    };
    let depth_scale = (ends[1] - ends[0]).recip();
    HostFrame {
        depth_scale,
        depth_bias: -ends[0] * depth_scale,
        is_inverse: matches!(encoding, DepthEncoding::Perspective(_)).into(),
        empty_depth: match encoding {
            DepthEncoding::View => NO_DEPTH,
            _ => f32::from(range[1] > range[0]),
        },
        ..HostFrame::default()
    }
}
