//! Turns components into a frame graph. Large arrays are shared, never copied.

mod water;

use glam::{IVec2, U8Vec3};
use hecs::World;
use tidemark_layout::test_card::Card;

use crate::components::{Background, Clock, Splats, TestCard, single};
use crate::graph::{Depth, FrameGraph, Pass, ScanDraw};
use crate::{Readback, Size};

/// Describes the frame that shows the world as [`sort`](super::sort) last saw it.
pub fn pack(world: &World, size: Size, readback: Readback) -> FrameGraph {
    let _span = tracing::info_span!("pack").entered();
    let mut graph = FrameGraph::new(size, readback);
    let clock = single::<Clock>(world).unwrap_or_default();
    if let Some(card) = single::<TestCard>(world) {
        graph.passes.push(Pass::TestCard(test_card(card, clock, size)));
    } else if !water::pack(world, clock, &mut graph) {
        scans_over_background(world, &mut graph);
    }
    graph
}

fn scans_over_background(world: &World, graph: &mut FrameGraph) {
    let draw = |it: &Splats| ScanDraw { scan: it.scan.clone(), chunks: it.visible.clone(), view: it.view };
    let keep_depth = graph.readback == Readback::PixelsAndDepth;
    let layer = graph.splats(world.query::<&Splats>().iter().map(draw).collect(), keep_depth);
    let Background(colour) = single(world).unwrap_or_default();
    graph.composite(layer, U8Vec3::from(colour).as_vec3() / 255.0);
    graph.depth = keep_depth.then_some(Depth::Layer(layer));
}

fn test_card(card: TestCard, clock: Clock, size: Size) -> Card {
    let sides = size.sides().as_ivec2();
    let percent = |x, y| sides * IVec2::new(x, y) / 100;
    let tick = (clock.elapsed.as_micros() / 16_667 % 120) as i32;
    let shift = IVec2::X * ((tick - 60).abs() - 30);
    let pointer = card.pointer.map(|at| at.floor().as_ivec2().clamp(IVec2::ZERO, sides - 1));
    Card {
        size: size.sides(),
        red: pointer.unwrap_or(percent(50, 15) + shift),
        green: percent(85, 85),
        blue: percent(15, 85) + shift,
        marked: pointer.is_some().into(),
    }
}
