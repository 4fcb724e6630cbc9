//! How option values are spelled.

use std::ops::{Range, RangeInclusive};
use std::time::Duration;

use glam::DVec3;
use tidemark_core::BackendKind;

type Parsed<T> = Result<T, &'static str>;

fn finite(text: &str) -> Parsed<f64> {
    text.trim().parse().ok().filter(|number: &f64| number.is_finite()).ok_or("expected a finite number")
}

pub(crate) fn positive(text: &str) -> Parsed<f64> {
    finite(text).ok().filter(|&number| number > 0.0).ok_or("expected a number above 0")
}

pub(crate) fn within(range: RangeInclusive<f32>) -> impl Fn(&str) -> Result<f32, String> + Clone {
    move |text| {
        let number = finite(text).ok().map(|number| number as f32).filter(|number| range.contains(number));
        number.ok_or_else(|| format!("expected a number from {} to {}", range.start(), range.end()))
    }
}

pub(crate) fn pitch(text: &str) -> Parsed<f64> {
    finite(text).ok().filter(|pitch| pitch.abs() <= 1.571).ok_or("expected radians from -1.57 to 1.57")
}

pub(crate) fn point(text: &str) -> Parsed<DVec3> {
    match text.split(',').map(finite).collect::<Vec<_>>()[..] {
        [Ok(x), Ok(y), Ok(z)] => Ok(DVec3::new(x, y, z)),
        _ => Err("expected three finite numbers, such as 0,1.5,-2"),
    }
}

/// Degrees, as radians.
pub(crate) fn field_of_view(text: &str) -> Parsed<f64> {
    let degrees = positive(text).ok().filter(|&degrees| degrees < 180.0);
    degrees.map(f64::to_radians).ok_or("expected degrees between 0 and 180")
}

pub(crate) fn seconds(text: &str) -> Parsed<Duration> {
    Duration::try_from_secs_f64(finite(text)?).map_err(|_| "expected 0 or more seconds")
}

pub(crate) fn colour(text: &str) -> Parsed<[u8; 3]> {
    let digits = text.strip_prefix('#').unwrap_or(text);
    let is_hex = digits.len() == 6 && digits.bytes().all(|digit| digit.is_ascii_hexdigit());
    let value = u32::from_str_radix(digits, 16).ok().filter(|_| is_hex).ok_or("expected RRGGBB, such as 07080F")?;
    let [_, red, green, blue] = value.to_be_bytes();
    Ok([red, green, blue])
}

pub(crate) fn frames(text: &str) -> Parsed<Range<u32>> {
    let range = text.split_once("..").and_then(|(first, end)| Some(first.parse().ok()?..end.parse().ok()?));
    range.filter(|range| !range.is_empty()).ok_or("expected A..B with B above A, such as 0..60")
}

/// A backend, or none for `auto`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Wanted(pub(crate) Option<BackendKind>);

pub(crate) fn backend(text: &str) -> Parsed<Wanted> {
    let name = text.trim().to_ascii_lowercase();
    match BackendKind::ALL.into_iter().find(|kind| kind.name() == name) {
        None if !matches!(&*name, "auto" | "") => Err("expected auto, cpu, wgpu or vulkan"),
        kind => Ok(Wanted(kind)),
    }
}
