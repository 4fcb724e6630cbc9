//! The passes of the lens: bloom, glare and the grade.

use glam::{IVec2, UVec2, Vec2};
use tidemark_layout::lens::{Blur, Downsample, EXPOSURE, Grade};
use tidemark_layout::water::Mask;

use crate::Versioned;
use crate::components::{Clock, Diagnostic, Lens};
use crate::graph::{Depth, FrameGraph, GradePass, Handle, Image, Layer, Pass};
use crate::lens::Spectrum;

/// Adds bloom and glare from the radiance that `layer` does not occlude, and then the grade.
pub(super) fn lens_effects(
    graph: &mut FrameGraph,
    radiance: Handle<Image>,
    layer: Option<Handle<Layer>>,
    lens: &Lens,
    spectrum: &Versioned<Spectrum>,
    clock: Clock,
) {
    let frame = graph.size.sides();
    let depths = graph.readback.depths();
    let uncovered = layer.map_or(radiance, |layer| {
        let params = Mask {
            size: frame,
            keep_depth: depths.median.into(),
            keep_expected: depths.expected.into(),
        };
        let out = graph.image(frame);
        graph.passes.push(Pass::Mask {
            source: radiance,
            layer,
            params,
            out,
        });
        out
    });
    graph.depth = (depths.count() > 0).then_some(Depth::Radiance(uncovered));

    let half = (frame + 1) / 2;
    let eighth = (frame + 7) / 8;
    let cells = spectrum.shape.size;
    let downsample = |source_size: UVec2, size: UVec2, threshold, cap| {
        let window = (source_size.as_vec2() / size.as_vec2()).max(Vec2::splat(4.0));
        Downsample {
            source_size,
            size,
            window,
            threshold,
            cap,
        }
    };
    let blur = |graph: &mut FrameGraph, image, size, sigma, reach| {
        [IVec2::X, IVec2::Y].into_iter().fold(image, |image, step| {
            graph.blur(
                image,
                Blur {
                    size,
                    step,
                    sigma,
                    reach,
                },
            )
        })
    };
    let bright = graph.downsample("bloom", uncovered, downsample(frame, half, 2.5, 160.0));
    let bloom = blur(graph, bright, half, 1.69, 4);
    let coarse = graph.downsample("bloom", bloom, downsample(half, eighth, 0.0, 160.0));
    let veil = blur(graph, coarse, eighth, 3.6, 10);
    let glints = graph.downsample("glare", uncovered, downsample(frame, cells, 14.0, 60_000.0));
    let glare = graph.glare(glints, spectrum.clone());

    let amounts = match lens.diagnostic {
        Some(Diagnostic::Plain) => [1.0, 0.0, 0.0],
        Some(Diagnostic::Glare) => [0.0, 0.0, 11.0],
        _ => [1.0, 0.035 * lens.bloom, 0.9 * lens.glare],
    };
    let params = Grade {
        size: frame,
        bloom_size: half,
        veil_size: eighth,
        glare_size: cells,
        radiance: amounts[0],
        bloom: amounts[1],
        glare: amounts[2],
        exposure: EXPOSURE * lens.exposure,
        grain: 0.018 * lens.grain,
        tick: clock.ticks() as u32,
        has_layer: layer.is_some().into(),
    };
    graph.passes.push(Pass::Grade(GradePass {
        params,
        radiance,
        bloom,
        veil,
        glare,
        layer,
    }));
}
