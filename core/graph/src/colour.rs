//! Display colours, and linear light.

use std::str::FromStr;

use glam::{U8Vec3, Vec3, Vec4};
use serde::{Deserialize, Serialize};
use tidemark_layout::meshes::{SRGB_GAMMA, SRGB_OFFSET, SRGB_SCALE, SRGB_TOE_END, SRGB_TOE_SLOPE};

/// A display colour, written `RRGGBB`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(try_from = "String", into = "String")]
pub struct Srgb(pub [u8; 3]);

impl Srgb {
    /// From 0 to 1, sRGB-encoded.
    pub fn display(self) -> Vec3 {
        U8Vec3::from(self.0).as_vec3() / 255.0
    }

    /// From 0 to 1, in linear light.
    pub fn linear(self) -> Vec3 {
        self.display().map(linear_from_display)
    }
}

impl FromStr for Srgb {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let digits = text.strip_prefix('#').unwrap_or(text);
        let is_hex = digits.len() == 6 && digits.bytes().all(|digit| digit.is_ascii_hexdigit());
        let value = u32::from_str_radix(digits, 16)
            .ok()
            .filter(|_| is_hex)
            .ok_or("expected RRGGBB, such as 07080F")?;
        let [_, red, green, blue] = value.to_be_bytes();
        Ok(Self([red, green, blue]))
    }
}

impl TryFrom<String> for Srgb {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

impl From<Srgb> for String {
    fn from(Srgb([red, green, blue]): Srgb) -> Self {
        format!("{red:02X}{green:02X}{blue:02X}")
    }
}

/// Encodes linear light as 8-bit square roots (gamma 2), which keep precision in the shadows as
/// sRGB does, and are cheaper to decode.
pub fn root_bytes(linear: Vec4) -> [u8; 4] {
    (linear.map(f32::sqrt) * 255.0 + 0.5).as_u8vec4().into()
}

/// The sRGB transfer function: encodes linear light for display.
pub fn display_from_linear(linear: f32) -> f32 {
    if linear <= SRGB_TOE_END {
        SRGB_TOE_SLOPE * linear
    } else {
        SRGB_SCALE * linear.powf(1.0 / SRGB_GAMMA) - SRGB_OFFSET
    }
}

/// The inverse of [`display_from_linear`].
pub fn linear_from_display(encoded: f32) -> f32 {
    if encoded <= 0.04045 {
        encoded / SRGB_TOE_SLOPE
    } else {
        ((encoded + SRGB_OFFSET) / SRGB_SCALE).powf(SRGB_GAMMA)
    }
}
