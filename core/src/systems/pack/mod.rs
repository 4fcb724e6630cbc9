//! Turns components into a frame graph. Large arrays are shared, never copied.

mod background;
mod layers;
mod lens;
mod lighting;
mod patterns;
mod surroundings;
mod water;

use glam::IVec2;
use hecs::World;
use layers::Layers;
pub(super) use layers::MeshTable;
use tidemark_layout::test_card::Card;

use super::Packed;
use crate::components::{Clock, TestCard, single};
use crate::graph::{Depth, FrameGraph, Pass, Purpose};
use crate::{Readback, Size};

/// Describes the frame that shows the world as [`sort`](super::sort()) last saw it.
pub fn pack<'a>(world: &World, packed: &'a mut Packed, readback: Readback) -> &'a mut FrameGraph {
    let _span = tracing::info_span!("pack").entered();
    let graph = &mut packed.graph;
    graph.clear();
    graph.size = packed.size;
    graph.readback = readback;
    let clock = packed.inputs.clock;
    if let Some(card) = single::<TestCard>(world) {
        graph
            .passes
            .push(Pass::TestCard(test_card(card, clock, packed.size)));
        return graph;
    }
    packed.meshes.pack(world, packed.views.anchor, graph);
    let lighting = lighting::pack(world, packed.inputs.light, packed.views.anchor, graph);
    let layers = Layers::new(lighting, &packed.views, graph);
    if !water::pack(world, packed.inputs, &packed.views, &layers, graph) {
        let depths = readback.depths();
        let layer = layers.draw(graph, Purpose::Camera, &packed.views.direct, depths);
        background::pack(world, layer, &lighting, graph);
        graph.depth = (depths.count() > 0).then_some(Depth::Layer(layer));
    }
    graph
}

fn test_card(card: TestCard, clock: Clock, size: Size) -> Card {
    let sides = size.sides().as_ivec2();
    let percent = |x, y| sides * IVec2::new(x, y) / 100;
    let tick = (clock.elapsed.as_micros() / 16_667 % 120) as i32;
    let shift = IVec2::X * ((tick - 60).abs() - 30);
    let pointer = card
        .pointer
        .map(|at| at.floor().as_ivec2().clamp(IVec2::ZERO, sides - 1));
    Card {
        size: size.sides(),
        red: pointer.unwrap_or(percent(50, 15) + shift),
        green: percent(85, 85),
        blue: percent(15, 85) + shift,
        marked: pointer.is_some().into(),
    }
}
