//! Quantisation that several formats share.

use glam::{Quat, Vec3, Vec4};

/// The nearest of the codes from 0 to `max`, which stand for 0 to 1. NaN gives 0.
pub(super) fn unorm(value: f32, max: u32) -> u32 {
    ((value * max as f32 + 0.5) as u32).min(max)
}

pub(super) fn unorm8(value: f32) -> u8 {
    unorm(value, 255) as u8
}

pub(super) fn wxyz(rotation: Quat) -> Vec4 {
    Vec4::new(rotation.w, rotation.x, rotation.y, rotation.z)
}

/// The index of a unit quaternion's largest component, and the other three with the signs that
/// make it positive. Those lie within ±√½.
pub(super) fn smallest_three(quaternion: Vec4) -> (u32, Vec3) {
    let largest = quaternion.abs().max_position();
    let positive = quaternion * quaternion[largest].signum();
    let others = [0, 1, 2].map(|slot| positive[slot + usize::from(slot >= largest)]);
    (largest as u32, Vec3::from(others))
}
