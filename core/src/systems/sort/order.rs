//! A depth sort of all of one scan's splats, for a host that draws them itself.
//!
//! It is one counting sort. Its bins are logarithmic in depth, and span only the depths at which a
//! sample finds most of the splats. The outliers on either side share two bins, which are then
//! sorted exactly, so they cost no precision.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use glam::Vec3;
use hecs::World;
use tidemark_layout::splats::{BATCH_SPLATS, PLANE_CENTRE, ScanView};

use super::{Viewpoint, scans};
use crate::components::{Camera, Splats, single};
use crate::scan::{Plane, Scan};
use crate::{Runtime, Size, Versioned};

const LANES: usize = BATCH_SPLATS as usize;
const BINS: usize = 1 << 16;
/// The bins, from the farthest: far outliers, the sampled depth range, near outliers, and what is
/// not in front of the camera.
const FAR_OUTLIERS: usize = 0;
const NEAR_OUTLIERS: usize = BINS - 2;
const UNSEEN: usize = BINS - 1;
const SAMPLES: usize = 2048;
/// One sample in this many, at either end, counts as an outlier.
const OUTLIER_RARITY: usize = 512;
/// A thread takes at least this many batches, or its counters would cost more than its splats.
const MIN_SHARE: usize = 16 << 10;

/// Splats from the farthest to the nearest. Those at or behind the near plane come last, in any
/// order.
#[derive(Default)]
pub struct DepthOrder {
    /// The scan's generation.
    scan: u64,
    /// Its centres, packed more densely than in the scan.
    centres: Vec<[[f32; LANES]; 3]>,
    sorted_for: Option<Axis>,
    shares: Vec<Share>,
    /// Threads scatter into it together. The second is the previous order.
    orders: [Vec<AtomicU32>; 2],
    changes: u64,
}

/// The view axis, which maps a centre to its depth.
#[derive(Clone, Copy, PartialEq)]
struct Axis {
    forward: Vec3,
    at_origin: f32,
    near: f32,
}

#[derive(Default)]
struct Share {
    bins: Vec<[u16; LANES]>,
    /// For each bin: first this share's count of splats, then its write offset.
    places: Vec<u32>,
}

/// The first scan of a world, and how the camera sees it.
pub fn first_scan(world: &World, size: Size) -> Option<(Splats, ScanView)> {
    let viewpoint = Viewpoint::new(single::<Camera>(world).unwrap_or_default(), size, None);
    let view = |it: scans::Scans<'_>| {
        (
            it.0.clone(),
            scans::scan_view(it.0, &it.0.scan, scans::world_from_scan(it), &viewpoint),
        )
    };
    world.query::<scans::Scans<'_>>().iter().next().map(view)
}

impl Axis {
    #[inline(always)]
    fn depth(&self, [x, y, z]: &[[f32; LANES]; 3], lane: usize) -> f32 {
        x[lane] * self.forward.x
            + y[lane] * self.forward.y
            + (z[lane] * self.forward.z + self.at_origin)
    }
}

impl DepthOrder {
    /// The indices, if they were last sorted for this scan.
    pub fn of(&self, scan: &Versioned<Scan>) -> Option<&[AtomicU32]> {
        (self.scan == scan.generation()).then_some(&self.orders[0])
    }

    /// How many times the indices have changed.
    pub fn changes(&self) -> u64 {
        self.changes
    }

    /// Sorts, unless no depth has changed.
    pub fn update(&mut self, scan: &Versioned<Scan>, view: &ScanView, runtime: &Runtime) {
        let _span = tracing::info_span!("sort").entered();
        if std::mem::replace(&mut self.scan, scan.generation()) != self.scan {
            let batches = scan.batches().take(scan.len().div_ceil(LANES));
            let centres = |batch: &[Plane]| {
                [0, 1, 2].map(|axis| bytemuck::cast(batch[PLANE_CENTRE as usize + axis]))
            };
            self.centres = batches.map(centres).collect();
            self.sorted_for = None;
        }
        let axis = Axis {
            forward: view.forward,
            at_origin: -view.forward.dot(view.eye),
            near: view.near,
        };
        if self.sorted_for.replace(axis) == Some(axis) {
            return;
        }
        self.orders.swap(0, 1);
        self.orders[0].resize_with(scan.len(), AtomicU32::default);
        self.sort(&axis, runtime);
        let [new, old] = self
            .orders
            .each_ref()
            .map(|order| order.iter().map(|index| index.load(Relaxed)));
        if new.eq(old) {
            self.orders.swap(0, 1);
        } else {
            self.changes += 1;
        }
    }

    fn sort(&mut self, axis: &Axis, runtime: &Runtime) {
        let [nearest, farthest] = self.robust_depths(axis).map(|depth| depth.to_bits() as i32);
        let Self {
            centres,
            shares,
            orders: [order, _],
            ..
        } = self;
        let len = order.len();
        let batches = centres.len().div_ceil(runtime.threads()).max(MIN_SHARE);
        // Positive floats sort as their bits do, and the bits are about logarithmic in the value.
        let scale = (NEAR_OUTLIERS - 2) as f32 / (farthest - nearest).max(1) as f32;
        let bin = |depth: f32| {
            let steps = farthest.wrapping_sub(depth.to_bits() as i32) as f32 * scale + 1.0;
            let steps = if depth > axis.near {
                steps.clamp(0.0, NEAR_OUTLIERS as f32)
            } else {
                UNSEEN as f32
            };
            // The sum's low bits are the nearest integer, and unlike a cast this vectorises on any
            // CPU.
            (steps + 8_388_608.0).to_bits() as u16
        };
        shares.resize_with(centres.len().div_ceil(batches), Share::default);
        let own = |share: usize| {
            (
                share * batches * LANES,
                (len - share * batches * LANES).min(batches * LANES),
            )
        };
        runtime.for_each(
            shares.iter_mut().zip(centres.chunks(batches)).enumerate(),
            |(index, (share, centres))| {
                share.bins.clear();
                share.bins.extend(
                    centres
                        .iter()
                        .map(|batch| std::array::from_fn(|lane| bin(axis.depth(batch, lane)))),
                );
                share.places.clear();
                share.places.resize(BINS, 0);
                let counts = &mut share.places[..BINS];
                share.bins.as_flattened()[..own(index).1]
                    .iter()
                    .for_each(|&bin| counts[usize::from(bin)] += 1);
            },
        );
        let mut next = 0;
        let mut places: Vec<_> = shares
            .iter_mut()
            .map(|share| &mut share.places[..BINS])
            .collect();
        for bin in 0..BINS {
            places
                .iter_mut()
                .for_each(|places| next += std::mem::replace(&mut places[bin], next));
        }
        let start = |bin: usize| places.first().map_or(0, |places| places[bin] as usize);
        let outliers = [FAR_OUTLIERS, NEAR_OUTLIERS].map(|bin| start(bin)..start(bin + 1));
        runtime.for_each(shares.iter_mut().enumerate(), |(index, share)| {
            let (first, len) = own(index);
            let places = &mut share.places[..BINS];
            let order = &order[..];
            for (&bin, splat) in share.bins.as_flattened()[..len].iter().zip(first as u32..) {
                let place = &mut places[usize::from(bin)];
                order[*place as usize].store(splat, Relaxed);
                *place += 1;
            }
        });
        let depth = |splat: &AtomicU32| {
            axis.depth(
                &centres[splat.load(Relaxed) as usize / LANES],
                splat.load(Relaxed) as usize % LANES,
            )
        };
        outliers.into_iter().for_each(|outliers| {
            order[outliers].sort_by_cached_key(|splat| !depth(splat).to_bits())
        });
    }

    fn robust_depths(&self, axis: &Axis) -> [f32; 2] {
        let len = self.orders[0].len();
        let sample = (0..len)
            .step_by(len / SAMPLES + 1)
            .map(|splat| axis.depth(&self.centres[splat / LANES], splat % LANES));
        let mut depths: Vec<_> = sample.filter(|&depth| depth > axis.near).collect();
        let Some(last) = depths.len().checked_sub(1) else {
            return [axis.near; 2];
        };
        let outliers = depths.len().div_ceil(OUTLIER_RARITY).min(last / 2);
        [outliers, last - outliers]
            .map(|rank| *depths.select_nth_unstable_by(rank, f32::total_cmp).1)
    }
}
