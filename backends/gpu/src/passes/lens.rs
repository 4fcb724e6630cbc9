//! The post-processing passes: bloom, glare and tone mapping.

use std::sync::LazyLock;

use glam::{DVec2, UVec2, Vec2};
use tidemark_graph::convolution::Spectrum;
use tidemark_graph::{FrameGraph, GradePass, RenderError, Versioned};
use tidemark_layout::lens::MAX_FFT;
use tidemark_shaders::launch::*;

use super::resources::{colour_buffer, image_buffer, layer_pixels};
use crate::{BufferId, Recorder};

static TWIDDLES: LazyLock<[Vec2; MAX_FFT as usize / 2]> = LazyLock::new(|| {
    std::array::from_fn(|step| {
        DVec2::from_angle(std::f64::consts::TAU * step as f64 / f64::from(MAX_FFT)).as_vec2()
    })
});

pub(super) fn twiddles(recorder: &mut Recorder<'_, '_>) -> Result<BufferId, RenderError> {
    recorder.cached("twiddles", [0, 0], 0, &*TWIDDLES)
}

pub(super) fn glare<'a>(
    recorder: &mut Recorder<'_, 'a>,
    [source, out]: [BufferId; 2],
    spectrum: &'a Versioned<Spectrum>,
) -> Result<(), RenderError> {
    let params = spectrum.shape;
    let twiddles = twiddles(recorder)?;
    let spectrum = recorder.cached(
        "glare spectrum",
        [0, 0],
        spectrum.generation(),
        &spectrum.values,
    )?;
    let rows = params.size.y;
    let kept_columns = 3 * (params.grid.x / 2 + 1);
    let columns = recorder.buffer::<Vec2>("glare columns", (kept_columns * rows) as usize)?;
    recorder.dispatch_grid(
        UVec2::new(rows, 3),
        GlareRows {
            params,
            twiddles,
            source,
            columns,
        },
    );
    recorder.dispatch(
        kept_columns,
        GlareColumns {
            params,
            twiddles,
            spectrum,
            columns,
        },
    );
    recorder.dispatch(
        rows,
        GlareRowsBack {
            params,
            twiddles,
            columns,
            out,
        },
    );
    // The columns are written and read twice, and the spectrum has about as many values again.
    recorder.count_bytes(6 * size_of::<Vec2>() * (kept_columns * rows) as usize);
    Ok(())
}

pub(super) fn grade(
    recorder: &mut Recorder<'_, '_>,
    graph: &FrameGraph,
    pass: &GradePass,
    picture: BufferId,
) -> Result<(), RenderError> {
    let mut image = |handle| image_buffer(recorder, graph, handle);
    let radiance = image(pass.radiance)?;
    let bloom = image(pass.bloom)?;
    let veil = image(pass.veil)?;
    let glare = image(pass.glare)?;
    // With no layer none is read, so any buffer will do.
    let layer = pass
        .layer
        .map_or(Ok(radiance), |layer| layer_pixels(recorder, graph, layer))?;
    let params = pass.params;
    if graph.has_float_colour() {
        let colours = colour_buffer(recorder, graph)?;
        let launch = DrawGradeWithColour {
            params,
            radiance,
            bloom,
            veil,
            glare,
            picture,
            layer,
            colours,
        };
        recorder.dispatch_pixels(params.size, launch);
    } else {
        let launch = DrawGrade {
            params,
            radiance,
            bloom,
            veil,
            glare,
            picture,
            layer,
        };
        recorder.dispatch_pixels(params.size, launch);
    }
    Ok(())
}
