//! Vectors and colours whose components are lanes. They mix freely with lanes, scalars and glam's
//! vectors.

use std::ops::{Add, Div, Mul, Neg, Sub};

use fearless_simd::prelude::*;
use glam::{Vec2, Vec3};

use super::{Floats, Mask};

macro_rules! vector {
    ($name:ident, $glam:ident, $len:literal, $first:ident $(, $rest:ident)*) => {
        #[derive(Clone, Copy)]
        pub(crate) struct $name<S: Simd> {
            pub(crate) $first: Floats<S>,
            $(pub(crate) $rest: Floats<S>,)*
        }

        impl<S: Simd> $name<S> {
            #[inline(always)]
            pub(crate) fn new($first: Floats<S>, $($rest: Floats<S>),*) -> Self {
                Self { $first, $($rest),* }
            }

            #[inline(always)]
            pub(crate) fn dot(self, other: impl SimdInto<Self, S>) -> Floats<S> {
                let other = other.simd_into(self.x.simd);
                let sum = self.$first * other.$first;
                $(let sum = self.$rest.mul_add(other.$rest, sum);)*
                sum
            }

            #[inline(always)]
            pub(crate) fn normalize(self) -> Self {
                self * (1.0 / self.dot(self).max(1e-30).sqrt())
            }

            #[inline(always)]
            pub(crate) fn mul_add(self, factor: impl SimdInto<Self, S>, term: impl SimdInto<Self, S>) -> Self {
                let factor = factor.simd_into(self.x.simd);
                let term = term.simd_into(self.x.simd);
                let $first = self.$first.mul_add(factor.$first, term.$first);
                Self::new($first, $(self.$rest.mul_add(factor.$rest, term.$rest)),*)
            }
        }

        impl<S: Simd> From<[Floats<S>; $len]> for $name<S> {
            #[inline(always)]
            fn from([$first, $($rest),*]: [Floats<S>; $len]) -> Self {
                Self { $first, $($rest),* }
            }
        }

        impl<S: Simd> SimdFrom<$glam, S> for $name<S> {
            #[inline(always)]
            fn simd_from(simd: S, value: $glam) -> Self {
                Self::new(Floats::splat(simd, value.$first), $(Floats::splat(simd, value.$rest)),*)
            }
        }

        impl<S: Simd> SimdFrom<Floats<S>, S> for $name<S> {
            #[inline(always)]
            fn simd_from(_: S, value: Floats<S>) -> Self {
                Self { $first: value, $($rest: value),* }
            }
        }

        impl<S: Simd> SimdFrom<f32, S> for $name<S> {
            #[inline(always)]
            fn simd_from(simd: S, value: f32) -> Self {
                Self::simd_from(simd, Floats::splat(simd, value))
            }
        }

        impl<S: Simd> Neg for $name<S> {
            type Output = Self;

            #[inline(always)]
            fn neg(self) -> Self {
                Self::new(-self.$first, $(-self.$rest),*)
            }
        }

        operator!($name, Add, add, $first $(, $rest)*);
        operator!($name, Sub, sub, $first $(, $rest)*);
        operator!($name, Mul, mul, $first $(, $rest)*);
        operator!($name, Div, div, $first $(, $rest)*);
    };
}

macro_rules! operator {
    ($name:ident, $trait:ident, $method:ident, $($field:ident),*) => {
        impl<S: Simd, T: SimdInto<$name<S>, S>> $trait<T> for $name<S> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: T) -> Self {
                let other = other.simd_into(self.x.simd);
                Self::new($($trait::$method(self.$field, other.$field)),*)
            }
        }
    };
}

vector!(V2, Vec2, 2, x, y);
vector!(V3, Vec3, 3, x, y, z);

impl<S: Simd> V2<S> {
    /// Rotates by the angle of `by`, and scales by its length.
    #[inline(always)]
    pub(crate) fn rotate(self, by: Vec2) -> Self {
        Self::new(
            self.dot(Vec2::new(by.x, -by.y)),
            self.dot(Vec2::new(by.y, by.x)),
        )
    }

    #[inline(always)]
    pub(crate) fn floor(self) -> Self {
        Self::new(self.x.floor(), self.y.floor())
    }
}

impl<S: Simd> V3<S> {
    /// A constant times lanes.
    #[inline(always)]
    pub(crate) fn scaled(constant: Vec3, factor: Floats<S>) -> Self {
        Self::simd_from(factor.simd, factor) * constant
    }

    /// The first three of a texel's channels.
    #[inline(always)]
    pub(crate) fn rgb([x, y, z, _]: [Floats<S>; 4]) -> Self {
        Self { x, y, z }
    }

    #[inline(always)]
    pub(crate) fn mix(
        from: impl SimdInto<Self, S>,
        to: impl SimdInto<Self, S>,
        part: Floats<S>,
    ) -> Self {
        let from = from.simd_into(part.simd);
        let to = to.simd_into(part.simd);
        (to - from).mul_add(part, from)
    }

    #[inline(always)]
    pub(crate) fn select(mask: Mask<S>, set: Self, clear: Self) -> Self {
        Self::new(
            mask.select(set.x, clear.x),
            mask.select(set.y, clear.y),
            mask.select(set.z, clear.z),
        )
    }

    #[inline(always)]
    pub(crate) fn to_array(self) -> [Floats<S>; 3] {
        [self.x, self.y, self.z]
    }

    #[inline(always)]
    pub(crate) fn xz(self) -> V2<S> {
        V2::new(self.x, self.z)
    }

    #[inline(always)]
    pub(crate) fn cross(self, other: Self) -> Self {
        let a = self;
        let b = other;
        Self::new(
            a.y.mul_sub(b.z, a.z * b.y),
            a.z.mul_sub(b.x, a.x * b.z),
            a.x.mul_sub(b.y, a.y * b.x),
        )
    }

    /// Refracts a unit vector into a denser medium, by Snell's law.
    #[inline(always)]
    pub(crate) fn refract(self, normal: Self, index: f32) -> Self {
        let cosine = -self.dot(normal);
        let inside = (cosine.mul_add(cosine, index * index - 1.0)).sqrt();
        normal.mul_add(cosine - inside, self) * index.recip()
    }

    #[inline(always)]
    pub(crate) fn max_element(self) -> Floats<S> {
        self.x.max(self.y).max(self.z)
    }

    #[inline(always)]
    pub(crate) fn saturate(self) -> Self {
        Self::new(
            super::saturate(self.x),
            super::saturate(self.y),
            super::saturate(self.z),
        )
    }

    #[inline(always)]
    pub(crate) fn exp(self) -> Self {
        Self::new(super::exp(self.x), super::exp(self.y), super::exp(self.z))
    }

    #[inline(always)]
    pub(crate) fn pow(self, exponent: f32) -> Self {
        Self::new(
            super::pow(self.x, exponent),
            super::pow(self.y, exponent),
            super::pow(self.z, exponent),
        )
    }

    /// Packs a display colour into opaque RGBA8 pixels.
    #[inline(always)]
    pub(crate) fn to_pixels(self) -> [[u8; 4]; super::LANES] {
        let Self { x, y, z } = self.saturate().mul_add(255.0, 0.5);
        let [red, green, blue]: [super::Ints<S>; 3] = [x.to_int(), y.to_int(), z.to_int()];
        bytemuck::cast(*(red | green << 8 | blue << 16 | 0xff << 24))
    }
}
