//! The water, in the layout of `tm_gpu_part`. The CPU backend's own kernels make it, once a host
//! asks.

use std::ops::RangeInclusive;

use glam::{Vec2, Vec3};
use tidemark_core::components::{Clock, single};
use tidemark_core::graph::{FrameGraph, Pass, RadiancePass};
use tidemark_core::lens::{Convolver, Spectrum};
use tidemark_core::{Backend, Engine, Readback, Runtime, Texture, Versioned};
use tidemark_cpu::CpuBackend;
use tidemark_layout::texture::Texel;
use tidemark_layout::water::{RIPPLE_LEVEL, RIPPLE_METRES, TILE_METRES};

use crate::failure::{Result, absent};
use crate::numbers::*;
use crate::splat_arrays::Part;

/// What hosts take for the tangent of half the vertical field of view.
const HOSTS_SLOPE: f32 = 0.624_869_35;
const RIPPLE_SIDE: usize = 1 << RIPPLE_LEVEL;
/// The ocean's mips stop at 4×4.
const LEAST_OCEAN_LEVEL: u32 = 2;

#[derive(Default)]
pub(crate) struct WaterParts {
    /// By the number of their part.
    floats: [Vec<f32>; 10],
    tables: [Vec<i64>; 10],
    kernels: Option<CpuBackend>,
    /// The generation of the bed that the parts hold, and how many they have held.
    bed: u64,
    beds_seen: i32,
    spectrum: Option<Versioned<Spectrum>>,
    convolver: Option<Convolver>,
    glints: Vec<Texel>,
    glare: Vec<Texel>,
}

impl WaterParts {
    /// Gives the bed's generation.
    pub(crate) fn prepare(&mut self, engine: &mut Engine) -> Result<i32> {
        let graph = engine.graph(Readback::Nothing);
        let mut water = None;
        let mut offset = Vec2::ZERO;
        let mut spectrum = None;
        let mut passes = Vec::new();
        for pass in graph.passes {
            match pass {
                Pass::Ocean { .. } => passes.push(pass),
                Pass::Caustics { focus, .. } => {
                    offset = focus.offset;
                    passes.push(pass);
                }
                Pass::Radiance(pass) => water = Some(pass),
                Pass::Glare { spectrum: it, .. } => spectrum = Some(it),
                _ => {}
            }
        }
        let (water, spectrum) = water.zip(spectrum).ok_or_else(|| absent("water"))?;
        let mut kernels = self
            .kernels
            .take()
            .unwrap_or_else(|| CpuBackend::new(engine.runtime().clone()));
        kernels.submit(&FrameGraph {
            passes,
            textures: graph.textures,
            ..FrameGraph::default()
        })?;
        let ocean = kernels.texture(water.surface);
        let caustics = kernels.texture(water.caustics);
        self.put::<4>(TM_GPU_SURFACE, ocean, LEAST_OCEAN_LEVEL..=ocean.top());
        self.put::<3>(TM_GPU_CAUSTIC, caustics, 0..=caustics.top());
        self.kernels = Some(kernels);
        if std::mem::replace(&mut self.bed, water.bed.generation()) != self.bed {
            self.put::<3>(TM_GPU_PEBBLE, &water.bed, 0..=water.bed.top());
            self.beds_seen = self.beds_seen.saturating_add(1);
        }
        let ripples = &mut self.floats[TM_GPU_RIPPLE as usize];
        ripples.clear();
        water.ripples[0]
            .iter()
            .flat_map(|it| it.rows())
            .for_each(|row| ripples.extend(row.as_flattened()));
        ripples.resize(4 * RIPPLE_SIDE * RIPPLE_SIDE, 0.0);
        self.floats[TM_GPU_VALUES as usize] =
            values(&water, offset, single(&engine.world).unwrap_or_default());
        if self
            .spectrum
            .replace(spectrum.clone())
            .is_none_or(|old| old.shape.size != spectrum.shape.size)
        {
            self.floats[TM_GPU_SAMPLES as usize] =
                vec![0.0; 3 * spectrum.shape.size.element_product() as usize];
            self.floats[TM_GPU_GRID as usize].clear();
        }
        Ok(self.beds_seen)
    }

    /// Writes a part, and the table that follows it.
    fn put<const CHANNELS: usize>(
        &mut self,
        part: i32,
        texture: &Texture,
        levels: RangeInclusive<u32>,
    ) {
        let floats = &mut self.floats[part as usize];
        let table = &mut self.tables[part as usize + 1];
        floats.clear();
        *table = vec![i64::from(levels.end() - levels.start())];
        for level in levels.rev() {
            table.extend(std::iter::repeat_n(
                1 << level,
                if part == TM_GPU_PEBBLE { 2 } else { 1 },
            ));
            table.push(floats.len() as i64);
            texture
                .level(level)
                .flatten()
                .for_each(|texel| floats.extend_from_slice(&texel[..CHANNELS]));
        }
    }

    pub(crate) fn part(&mut self, which: i32) -> Option<Part> {
        let which = usize::try_from(which).ok()?;
        let floats = self.floats.get_mut(which)?;
        let table = &mut self.tables[which];
        let part: Part = if table.is_empty() {
            (floats.as_mut_ptr().cast(), floats.len())
        } else {
            (table.as_mut_ptr().cast(), 2 * table.len())
        };
        Some(part).filter(|(_, words)| *words > 0)
    }

    pub(crate) fn info(&self, which: i32) -> i32 {
        self.spectrum.as_ref().map_or(0, |spectrum| match which {
            TM_GPU_INFO_RIPPLE_SIDE => RIPPLE_SIDE as i32,
            TM_GPU_INFO_GRID_WIDTH => spectrum.shape.size.x as i32,
            TM_GPU_INFO_GRID_HEIGHT => spectrum.shape.size.y as i32,
            _ => 0,
        })
    }

    pub(crate) fn glare(&mut self, runtime: &Runtime) -> Result<()> {
        let spectrum = self
            .spectrum
            .as_ref()
            .ok_or_else(|| absent("water that has been prepared"))?;
        self.glints.clear();
        self.glints.extend(
            self.floats[TM_GPU_SAMPLES as usize]
                .as_chunks()
                .0
                .iter()
                .map(|&[red, green, blue]| [red, green, blue, 0.0]),
        );
        self.glare.resize(self.glints.len(), [0.0; 4]);
        self.convolver.get_or_insert_default().convolve(
            runtime,
            spectrum,
            &self.glints,
            &mut self.glare,
        );
        let grid = &mut self.floats[TM_GPU_GRID as usize];
        grid.clear();
        grid.extend(self.glare.iter().flat_map(|texel| &texel[..3]));
        Ok(())
    }
}

fn values(
    RadiancePass {
        view,
        origin,
        ripples,
        ..
    }: &RadiancePass,
    caustic_offset: Vec2,
    clock: Clock,
) -> Vec<f32> {
    let zoom = view.size.y as f32 / (2.0 * view.focal_px * HOSTS_SLOPE);
    let origin = origin.as_vec2();
    let eye = view.eye + Vec3::new(origin.x, 0.0, origin.y);
    let vectors = [
        view.forward,
        view.right * zoom,
        -view.down * zoom,
        eye,
        view.sun,
    ]
    .map(|it: Vec3| it.to_array());
    let centre = ripples[0].as_ref().map_or(Vec2::ZERO, |_| {
        origin + view.ripple_corners[0].truncate().truncate() + RIPPLE_METRES / 2.0
    });
    let rest = [
        clock.elapsed.as_secs_f32(),
        TILE_METRES,
        RIPPLE_METRES,
        centre.x,
        centre.y,
        TILE_METRES,
        caustic_offset.x,
        caustic_offset.y,
    ];
    [vectors.as_flattened(), &rest].concat()
}
