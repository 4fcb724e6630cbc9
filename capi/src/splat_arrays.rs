//! The first scan of a world, in the layout of `tm_splat_part`. Nothing is built until a host asks.

use glam::{DMat3, DMat4, DVec3, Vec3};
use tidemark_core::Engine;
use tidemark_core::components::{Background, Camera, Splats, single};
use tidemark_core::memory::{self, OutOfMemory};
use tidemark_core::scan::{Scan, Stored};
use tidemark_core::systems::{DepthOrder, first_scan};
use tidemark_layout::optics::PROJECTION_PINHOLE;
use tidemark_layout::splats::{ScanView, sh_coefficients};

use crate::failure::{Result, absent, argument};
use crate::numbers::*;

/// Words for each splat in parts 0 to 5.
const WIDTHS: [usize; 6] = [3, 6, 1, 3, 4, 6];
const SPLATS_AT_ONCE: usize = 4096;
/// What a [`DepthOrder`] keeps for each splat: its centre, its bin, and its place in two orders.
const ORDER_BYTES: usize = 24;

/// An array's address, and its length in words.
pub(crate) type Part = (*mut u32, usize);

#[derive(Default)]
pub(crate) struct SplatArrays {
    /// The generation and the degree of the scan that `parts` is for.
    holds: Option<(u64, u32)>,
    scans_seen: i32,
    parts: [Vec<u32>; 6],
    order: DepthOrder,
    view: Vec<f32>,
}

fn degree(splats: &Splats) -> u32 {
    splats.sh_degree.min(splats.scan.sh_degree())
}

impl SplatArrays {
    fn follow(&mut self, engine: &Engine) -> Result<(Splats, ScanView)> {
        let found = first_scan(&engine.world, engine.size);
        let holds = found
            .as_ref()
            .map(|(splats, _)| (splats.scan.generation(), degree(splats)));
        if std::mem::replace(&mut self.holds, holds) != holds {
            self.parts = Default::default();
            self.scans_seen = self.scans_seen.saturating_add(1);
        }
        found.ok_or_else(|| absent("scan"))
    }

    pub(crate) fn prepare(&mut self, engine: &Engine) -> Result<()> {
        let (splats, view) = self.follow(engine)?;
        if view.optics.projection != PROJECTION_PINHOLE || view.optics.sorts_by_distance != 0 {
            return Err(argument(
                "a host's own GPU needs an undistorted pinhole that sorts by depth",
            ));
        }
        if self.order.of(&splats.scan).is_none() {
            memory::claim(splats.scan.len() * ORDER_BYTES)?;
        }
        self.order.update(&splats.scan, &view, engine.runtime());
        self.write_view(engine, &splats, &view);
        Ok(())
    }

    pub(crate) fn info(&mut self, engine: &Engine, which: i32) -> i32 {
        let splats = self.follow(engine).ok().map(|(splats, _)| splats);
        match which {
            TM_SPLAT_INFO_COUNT => splats.map_or(0, |it| it.scan.len() as i32),
            TM_SPLAT_INFO_DEGREE => splats.map_or(0, |it| degree(&it) as i32),
            TM_SPLAT_INFO_SCAN => self.scans_seen,
            TM_SPLAT_INFO_ORDER => self.order.changes().try_into().unwrap_or(i32::MAX),
            _ => 0,
        }
    }

    pub(crate) fn part(&mut self, engine: &Engine, which: i32) -> Result<Option<Part>> {
        let Ok((splats, view)) = self.follow(engine) else {
            return Ok(None);
        };
        Ok(match which {
            TM_SPLAT_CENTERS..=TM_SPLAT_SH3
                if which - TM_SPLAT_COLORS <= degree(&splats) as i32 =>
            {
                let words = &mut self.parts[which as usize];
                if words.is_empty() {
                    *words = build(engine, &splats.scan, which)?;
                }
                Some((words.as_mut_ptr(), words.len()))
            }
            TM_SPLAT_ORDER => self
                .order
                .of(&splats.scan)
                .map(|order| (order.as_ptr().cast_mut().cast(), order.len())),
            TM_SPLAT_VIEW => {
                if self.view.is_empty() {
                    self.write_view(engine, &splats, &view);
                }
                Some((self.view.as_mut_ptr().cast(), self.view.len()))
            }
            _ => None,
        })
    }

    fn write_view(&mut self, engine: &Engine, splats: &Splats, view: &ScanView) {
        let camera = single::<Camera>(&engine.world).unwrap_or_default();
        let sides = engine.size.sides().as_dvec2();
        let eye = splats.scan.origin() + view.eye.as_dvec3();
        let turn = DMat3::from_cols(
            view.right.as_dvec3(),
            -view.down.as_dvec3(),
            -view.forward.as_dvec3(),
        )
        .transpose();
        let [low, high] = splats.scan.bounds();
        let farthest = view.forward.as_dvec3().dot(low.midpoint(high) - eye)
            + view.forward.as_dvec3().abs().dot(high - low) / 2.0;
        let near = camera.near;
        let far = 2.0 * farthest.max(camera.near);
        let focal = 2.0 * camera.focal_px(engine.size) / sides;
        let projection = [
            [focal.x, 0.0, 0.0, 0.0],
            [0.0, focal.y, 0.0, 0.0],
            [0.0, 0.0, (far + near) / (near - far), -1.0],
            [0.0, 0.0, 2.0 * far * near / (near - far), 0.0],
        ];
        let background = single::<Background>(&engine.world)
            .and_then(|it| it.0)
            .map_or(DVec3::ZERO, |it| it.display().as_dvec3());
        let rest = [
            sides.x,
            sides.y,
            eye.x,
            eye.y,
            eye.z,
            degree(splats).into(),
            splats.scan.len() as f64,
            0.0,
        ];
        let model_view = (DMat4::from_mat3(turn) * DMat4::from_translation(-eye)).to_cols_array();
        self.view.clear();
        self.view.extend(
            [
                &model_view[..],
                projection.as_flattened(),
                &rest,
                &background.to_array(),
            ]
            .into_iter()
            .flatten()
            .map(|&it| it as f32),
        );
        self.view.resize(TM_SPLAT_VIEW_FLOATS as usize, 0.0);
    }
}

fn build(engine: &Engine, scan: &Scan, which: i32) -> Result<Vec<u32>, OutOfMemory> {
    let width = WIDTHS[which as usize];
    let mut words = memory::zeroed(scan.len() * width)?;
    engine.runtime().for_each(
        words.chunks_mut(SPLATS_AT_ONCE * width).enumerate(),
        |(run, words)| {
            (run * SPLATS_AT_ONCE..)
                .zip(words.chunks_mut(width))
                .for_each(|(index, out)| encode(&scan.stored(index), which, out));
        },
    );
    Ok(words)
}

fn encode(splat: &Stored, which: i32, out: &mut [u32]) {
    let byte = |value: f32| value.round_ties_even() as u8;
    let covariance = splat.covariance;
    match which {
        TM_SPLAT_CENTERS => {
            out.copy_from_slice(&splat.centre.as_vec3().to_array().map(f32::to_bits))
        }
        TM_SPLAT_COVARIANCES => {
            let Vec3 {
                x: xx,
                y: xy,
                z: xz,
            } = covariance.x_axis;
            out.copy_from_slice(
                &[
                    xx,
                    xy,
                    xz,
                    covariance.y_axis.y,
                    covariance.y_axis.z,
                    covariance.z_axis.z,
                ]
                .map(f32::to_bits),
            );
        }
        TM_SPLAT_COLORS => {
            out[0] = u32::from_ne_bytes(
                (splat.colour.extend(splat.opacity) * 255.0)
                    .to_array()
                    .map(byte),
            )
        }
        _ => {
            let band = (which - TM_SPLAT_COLORS) as u32;
            let values = splat.sh[sh_coefficients(band - 1)..sh_coefficients(band)]
                .as_flattened()
                .iter()
                .chain([&0.0; 3]);
            bytemuck::cast_slice_mut::<u32, u8>(out)
                .iter_mut()
                .zip(values)
                .for_each(|(out, value)| *out = byte(128.0 * value + 128.0));
        }
    }
}
