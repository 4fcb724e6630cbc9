//! How option values are spelled.

use std::ops::Range;
use std::path::PathBuf;

use clap::builder::{PathBufValueParser, TypedValueParser};
use glam::{DVec2, DVec3};
use tidemark_core::BackendKind;

type Parsed<T> = Result<T, &'static str>;

pub(crate) fn finite(text: &str) -> Parsed<f64> {
    text.trim()
        .parse()
        .ok()
        .filter(|number: &f64| number.is_finite())
        .ok_or("expected a finite number")
}

pub(crate) fn positive(text: &str) -> Parsed<f64> {
    finite(text)
        .ok()
        .filter(|&number| number > 0.0)
        .ok_or("expected a number above 0")
}

/// A number of at least 1, after one of `units` has scaled it. A huge one is as good as the largest.
fn scaled(text: &str, units: [(char, f64); 2]) -> Option<u32> {
    let text = text.trim().to_ascii_uppercase();
    let with_unit = |&(unit, scale): &(char, f64)| Some((text.strip_suffix(unit)?, scale));
    let (digits, scale) = units.iter().find_map(with_unit).unwrap_or((&text, 1.0));
    let number = (finite(digits).ok()? * scale).round();
    (number >= 1.0).then_some(number as u32)
}

pub(crate) fn count(text: &str) -> Parsed<u32> {
    scaled(text, [('K', 1e3), ('M', 1e6)]).ok_or("expected 1 or more, such as 500000 or 1.5M")
}

pub(crate) fn megabytes(text: &str) -> Parsed<u32> {
    scaled(text.trim_end_matches(['B', 'b']), [('M', 1.0), ('G', 1e3)])
        .ok_or("expected 1 or more megabytes, such as 500 or 4G")
}

pub(crate) fn percent(text: &str) -> Parsed<f64> {
    let number = finite(text.trim().trim_end_matches('%'));
    number
        .ok()
        .filter(|&number| number >= 0.0)
        .ok_or("expected a percentage of 0 or more, such as 10")
}

/// Parses a pitch in radians, and returns it in degrees.
pub(crate) fn pitch(text: &str) -> Parsed<f64> {
    finite(text)
        .ok()
        .filter(|pitch| pitch.abs() <= 1.571)
        .map(|pitch| pitch.to_degrees().clamp(-90.0, 90.0))
        .ok_or("expected radians from -1.57 to 1.57")
}

pub(crate) fn point(text: &str) -> Parsed<DVec3> {
    numbers(text)
        .map(DVec3::from)
        .ok_or("expected three finite numbers, such as 0,1.5,-2")
}

fn numbers<const COUNT: usize>(text: &str) -> Option<[f64; COUNT]> {
    let numbers: Parsed<Vec<_>> = text.split(',').map(finite).collect();
    numbers.ok()?.try_into().ok()
}

/// The focal lengths and the principal point.
pub(crate) fn intrinsics(text: &str) -> Parsed<[DVec2; 2]> {
    numbers(text)
        .filter(|&[fx, fy, _, _]| fx > 0.0 && fy > 0.0)
        .map(|[fx, fy, cx, cy]| [DVec2::new(fx, fy), DVec2::new(cx, cy)])
        .ok_or("expected two focal lengths above 0 and a point, such as 500,500,320,180")
}

/// Two opposite corners.
pub(crate) fn corners(text: &str) -> Parsed<[f64; 6]> {
    numbers(text)
        .filter(|[x0, y0, z0, x1, y1, z1]| x0 != x1 && y0 != y1 && z0 != z1)
        .ok_or("expected two corners that differ on every axis, such as -1,0,-1,1,2,1")
}

/// A centre and a radius.
pub(crate) fn sphere(text: &str) -> Parsed<[f64; 4]> {
    numbers(text)
        .filter(|&[_, _, _, radius]| radius > 0.0)
        .ok_or("expected a centre and a radius above 0, such as 0,1,0,2.5")
}

pub(crate) fn seconds(text: &str) -> Parsed<f64> {
    finite(text)
        .ok()
        .filter(|seconds| (0.0..=1e12).contains(seconds))
        .ok_or("expected 0 to 1e12 seconds")
}

pub(crate) fn frames(text: &str) -> Parsed<Range<u32>> {
    let range = text
        .split_once("..")
        .and_then(|(first, end)| Some(first.parse().ok()?..end.parse().ok()?));
    range
        .filter(|range| !range.is_empty())
        .ok_or("expected A..B with B above A, such as 0..60")
}

/// A file's name. Requiring the extension keeps a typo from overwriting some other file.
pub(crate) fn ending_in(ending: &'static str) -> impl TypedValueParser<Value = PathBuf> {
    PathBufValueParser::new().try_map(move |path| match path.extension() {
        Some(found) if found.eq_ignore_ascii_case(ending) => Ok(path),
        _ => Err(format!("the name must end in .{ending}")),
    })
}

/// A backend, or none for `auto`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Wanted(pub(crate) Option<BackendKind>);

pub(crate) fn backend(text: &str) -> Parsed<Wanted> {
    BackendKind::parse(text).map(Wanted)
}
