//! A material's texture: any size, four bytes a texel, with its mips.

use glam::{UVec2, Vec3, Vec4};

use crate::Runtime;
use crate::colour::{Srgb, root_bytes};
use crate::memory::{self, OutOfMemory};

/// What a texel's bytes mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Encoding {
    /// Data, such as normals or roughness: each byte is its channel.
    Linear,
    /// Colour and alpha, as [`root_bytes`] gives them.
    SquareRoots,
    /// Radiance, as [`shared_exponent`] gives it.
    SharedExponent,
}

/// Texels as [`MapSampler`](tidemark_layout::materials::MapSampler) lays them out.
#[derive(Clone)]
pub struct Bitmap {
    texels: Vec<[u8; 4]>,
    levels: Vec<MipLevel>,
    encoding: Encoding,
}

/// One level of a [`Bitmap`].
#[derive(Clone, Copy, Debug)]
pub struct MipLevel {
    /// The index of its first texel.
    pub start: usize,
    /// Its size, without the repeated column and row.
    pub size: UVec2,
}

impl MipLevel {
    /// The distance between its rows, in texels.
    pub fn stride(self) -> usize {
        self.size.x as usize + 1
    }

    fn end(self) -> usize {
        self.start + self.stride() * (self.size.y as usize + 1)
    }
}

impl Bitmap {
    /// The most texels along a side.
    pub const MAX_SIDE: u32 = 16384;

    /// A picture of sRGB colour and linear alpha. `pixel` takes an index, row by row from the top.
    pub fn of_colours(
        size: UVec2,
        pixel: impl Fn(usize) -> [u8; 4] + Sync,
        runtime: &Runtime,
    ) -> Result<Self, OutOfMemory> {
        let roots: [[u8; 4]; 256] = std::array::from_fn(|code| {
            root_bytes(Srgb([code as u8; 3]).linear().extend(code as f32 / 255.0))
        });
        let texel = |index| {
            let codes = pixel(index);
            std::array::from_fn(|channel| roots[usize::from(codes[channel])][channel])
        };
        Self::filtered(size, Encoding::SquareRoots, &texel, runtime)
    }

    /// A picture whose bytes are linear data.
    pub fn of_data(
        size: UVec2,
        pixel: impl Fn(usize) -> [u8; 4] + Sync,
        runtime: &Runtime,
    ) -> Result<Self, OutOfMemory> {
        Self::filtered(size, Encoding::Linear, &pixel, runtime)
    }

    /// A bitmap with this many levels, of which `texel` gives each place of each.
    pub fn of_levels(
        size: UVec2,
        levels: u32,
        encoding: Encoding,
        texel: impl Fn(u32, UVec2) -> [u8; 4] + Sync,
        runtime: &Runtime,
    ) -> Result<Self, OutOfMemory> {
        let mut bitmap = Self::zeroed(size, levels, encoding)?;
        for index in 0..bitmap.levels.len() {
            bitmap.fill(index, |_, at| texel(index as u32, at), runtime);
        }
        Ok(bitmap)
    }

    /// Sides are clamped from 1 to [`MAX_SIDE`](Self::MAX_SIDE).
    fn zeroed(size: UVec2, levels: u32, encoding: Encoding) -> Result<Self, OutOfMemory> {
        let size = size.clamp(UVec2::ONE, UVec2::splat(Self::MAX_SIDE));
        let mut end = 0;
        let level = |index: u32| {
            let level = MipLevel {
                start: end,
                size: (size >> index).max(UVec2::ONE),
            };
            end = level.end();
            level
        };
        let count = levels.clamp(1, size.max_element().ilog2() + 1);
        Ok(Self {
            levels: (0..count).map(level).collect(),
            texels: memory::zeroed(end)?,
            encoding,
        })
    }

    /// Makes every mip from the one before it, by a 2×2 box filter.
    fn filtered(
        size: UVec2,
        encoding: Encoding,
        texel: &(impl Fn(usize) -> [u8; 4] + Sync),
        runtime: &Runtime,
    ) -> Result<Self, OutOfMemory> {
        let mut bitmap = Self::zeroed(size, u32::MAX, encoding)?;
        let finest = |_: &_, at: UVec2| texel(at.y as usize * size.x as usize + at.x as usize);
        bitmap.fill(0, finest, runtime);
        for index in 1..bitmap.levels.len() {
            let finer = bitmap.levels[index - 1];
            let ratio = finer.size.as_vec2() / bitmap.levels[index].size.as_vec2();
            let reduced = |texels: &[[u8; 4]], at: UVec2| {
                let corner = ((at.as_vec2() + 0.5) * ratio - 0.5).as_uvec2();
                let upper = finer.start + corner.y as usize * finer.stride() + corner.x as usize;
                let lower = upper + finer.stride();
                mean(
                    [upper, upper + 1, lower, lower + 1].map(|it| texels[it]),
                    encoding,
                )
            };
            bitmap.fill(index, reduced, runtime);
        }
        Ok(bitmap)
    }

    /// `texel` is also given the texels of the finer levels.
    fn fill(
        &mut self,
        index: usize,
        texel: impl Fn(&[[u8; 4]], UVec2) -> [u8; 4] + Sync,
        runtime: &Runtime,
    ) {
        let level = self.levels[index];
        let (finer, own) = self.texels[..level.end()].split_at_mut(level.start);
        let rows = own.chunks_mut(level.stride()).zip(0..level.size.y);
        runtime.for_each(rows, |(row, y)| {
            for (out, x) in row.iter_mut().zip(0..level.size.x) {
                *out = texel(finer, UVec2::new(x, y));
            }
            row[level.size.x as usize] = row[0];
        });
        own.copy_within(..level.stride(), level.stride() * level.size.y as usize);
    }

    /// The size of its finest level.
    pub fn size(&self) -> UVec2 {
        self.levels[0].size
    }

    /// From the finest.
    pub fn levels(&self) -> &[MipLevel] {
        &self.levels
    }

    /// The texels of every level.
    pub fn texels(&self) -> &[[u8; 4]] {
        &self.texels
    }

    /// What its bytes mean.
    pub fn encoding(&self) -> Encoding {
        self.encoding
    }
}

#[inline]
fn mean(texels: [[u8; 4]; 4], encoding: Encoding) -> [u8; 4] {
    let values = texels.map(|it| Vec4::from(it.map(f32::from)));
    let mean = match encoding {
        Encoding::SquareRoots => {
            (values.map(|it| it * it).iter().sum::<Vec4>() / 4.0).map(f32::sqrt)
        }
        _ => values.iter().sum::<Vec4>() / 4.0,
    };
    (mean + 0.5).as_u8vec4().into()
}

/// Encodes radiance as [`SHARED_EXPONENT`](tidemark_layout::materials::SHARED_EXPONENT) describes.
pub fn shared_exponent(radiance: Vec3) -> [u8; 4] {
    let radiance = radiance.max(Vec3::ZERO).min(Vec3::splat(1e30));
    let exponent = (radiance.max_element().max(1e-20).to_bits() >> 23) + 1;
    let bytes = radiance * (255.0 / f32::from_bits(exponent << 23)) + 0.5;
    bytes.as_u8vec3().extend(exponent as u8).into()
}

/// The reverse of [`shared_exponent`].
pub fn from_shared_exponent([red, green, blue, exponent]: [u8; 4]) -> Vec3 {
    let scale = f32::from_bits(u32::from(exponent) << 23) / 255.0;
    Vec3::new(red.into(), green.into(), blue.into()) * scale
}

impl std::fmt::Debug for Bitmap {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "Bitmap({}x{})", self.size().x, self.size().y)
    }
}
