//! A plain point cloud, as small round splats.

use std::io;

use glam::{DVec3, Quat, Vec3};
use tidemark_graph::scan::{Splat, SplatSink};
use tidemark_graph::{Runtime, memory};

use super::{Column, Element, RowReader};
use crate::{Cause, base_colour};

/// Points whose nearest neighbours are found, to learn the spacing.
const PROBES: usize = 33;
/// A point's standard deviation, in spacings: enough to nearly close a dense surface.
const SPREAD: f64 = 0.6;
/// In a sparse cloud it is at most this fraction of the distance between typical points, so that
/// they still look like points.
const MAX_SPREAD: f64 = 0.01;

/// A larger cloud is read three times over, and is never whole in memory.
const MAX_HELD_POINTS: u64 = 8 << 20;

/// A centre and a colour.
type Point = (DVec3, Vec3);

pub(super) fn read(
    vertices: &Element,
    mut rows: RowReader<'_>,
    runtime: &Runtime,
    sink: &mut impl SplatSink,
) -> Result<(), Cause> {
    let place = vertices.columns(["x", "y", "z"])?;
    let stride = vertices.stride();
    let rgb = vertices.rgb();
    let coefficients = vertices.columns(["f_dc_0", "f_dc_1", "f_dc_2"]).ok();
    let colour = |row: &[u8]| {
        let read = |columns: [Column; 3]| Vec3::from(columns.map(|column| column.f32(row)));
        rgb.map(read)
            .or(coefficients.map(|columns| base_colour(read(columns))))
            .unwrap_or(Vec3::splat(0.8))
    };
    let start = rows.position()?;
    let mut held: Vec<Vec<Point>> = Vec::new();
    let mut pass = |take: &mut dyn FnMut(&[Point]) -> io::Result<()>| {
        if !held.is_empty() {
            return Ok(held.iter().try_for_each(|points| take(points))?);
        }
        rows.seek(start)?;
        rows.blocks(vertices, |block| {
            let point = |row| (DVec3::from(place.map(|it| it.f64(row))), colour(row));
            let mut points = Vec::new();
            memory::extend(&mut points, block.chunks(stride).map(point))?;
            take(&points)?;
            if vertices.rows <= MAX_HELD_POINTS {
                held.push(points);
            }
            Ok(())
        })
    };

    let mut brightest = 0.0;
    let mut probes = Vec::new();
    let probe_step = vertices.rows as usize / PROBES + 1;
    let mut seen: usize = 0;
    pass(&mut |points| {
        brightest = points
            .iter()
            .map(|point| point.1.max_element())
            .fold(brightest, f32::max);
        let first = seen.next_multiple_of(probe_step) - seen;
        probes.extend(
            points
                .iter()
                .skip(first)
                .step_by(probe_step)
                .map(|point| point.0),
        );
        seen += points.len();
        Ok(())
    })?;

    let mut nearest = vec![f64::INFINITY; probes.len()];
    pass(&mut |points| {
        runtime.for_each(probes.iter().zip(&mut nearest), |(probe, nearest)| {
            let squares = points.iter().map(|point| point.0.distance_squared(*probe));
            let least = squares.filter(|&it| it > 0.0).fold(f64::INFINITY, f64::min);
            *nearest = nearest.min(least.sqrt());
        });
        Ok(())
    })?;

    // Whatever their type, colours are written up to 1, 255 or 65535.
    let white = match rgb.map(|columns| columns[0].scalar) {
        None => 1.0,
        Some(scalar) if scalar.is_float() && brightest < 2.0 => 1.0,
        Some(_) if brightest <= 255.0 => 255.0,
        Some(_) => 65535.0,
    };
    let scale = Vec3::splat(spread(&probes, nearest) as f32);
    sink.begin(0);
    pass(&mut |points| {
        sink.push(points.len(), None, |index| {
            let (centre, colour) = points[index];
            Splat {
                centre,
                scale,
                rotation: Quat::IDENTITY,
                opacity: 1.0,
                colour: colour / white,
                sh: Default::default(),
            }
        })
    })
}

/// `nearest` is the distance from each probe to its nearest neighbour.
fn spread(probes: &[DVec3], nearest: Vec<f64>) -> f64 {
    let median = |mut distances: Vec<f64>| {
        distances.retain(|it| it.is_normal());
        distances.sort_unstable_by(f64::total_cmp);
        distances.get(distances.len() / 2).copied().unwrap_or(1.0)
    };
    let apart = probes
        .iter()
        .flat_map(|a| probes.iter().map(|b| a.distance(*b)))
        .collect();
    (SPREAD * median(nearest)).min(MAX_SPREAD * median(apart))
}
