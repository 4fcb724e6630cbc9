//! A square texture that repeats, with its mips. `tidemark_layout::texture` gives the layout.

use glam::Vec4;
use tidemark_layout::texture::{Texel, level_start, texels};

/// Fill the finest mip level through [`rows_mut`](Self::rows_mut), then call
/// [`reduce`](Self::reduce).
#[derive(Clone)]
pub struct Texture {
    texels: Vec<Texel>,
    top: u32,
}

impl Texture {
    /// Its finest mip level.
    pub fn top(&self) -> u32 {
        self.top
    }

    /// The texels of every mip level.
    pub fn texels(&self) -> &[Texel] {
        &self.texels
    }

    /// All zero, with 2 to the power `top` texels along a side.
    pub fn new(top: u32) -> Self {
        Self {
            texels: vec![[0.0; 4]; texels(top)],
            top,
        }
    }

    /// The rows of the finest mip level.
    pub fn rows(&self) -> impl ExactSizeIterator<Item = &[Texel]> {
        self.level(self.top)
    }

    /// The rows of the level that has 2 to this power texels along a side.
    pub fn level(&self, level: u32) -> impl ExactSizeIterator<Item = &[Texel]> {
        let side = 1 << level;
        self.texels[level_start(level)..]
            .chunks(side + 1)
            .take(side)
            .map(move |row| &row[..side])
    }

    /// The rows of the finest mip level, to write.
    pub fn rows_mut(&mut self) -> impl ExactSizeIterator<Item = &mut [Texel]> + Send {
        let side = 1 << self.top;
        self.texels[level_start(self.top)..]
            .chunks_mut(side + 1)
            .take(side)
            .map(move |row| &mut row[..side])
    }

    /// Generates the mips by a box filter, and repeats their edges. Its twin is `mips.wgsl`.
    pub fn reduce(&mut self) {
        for level in (0..=self.top).rev() {
            let (smaller, rest) = self.texels.split_at_mut(level_start(level));
            let side = 1 << level;
            let stride = (1 << level) + 1;
            rest.chunks_mut(stride)
                .take(side)
                .for_each(|row| row[side] = row[0]);
            rest.copy_within(..stride, side * stride);

            let rows = smaller[level_start(level.saturating_sub(1))..].chunks_mut(side / 2 + 1);
            for (row, pair) in rows.zip(rest[..side * stride].chunks_exact(2 * stride)) {
                let quads = pair[..side]
                    .as_chunks::<2>()
                    .0
                    .iter()
                    .zip(pair[stride..].as_chunks::<2>().0);
                for (texel, (&[a, b], &[c, d])) in row.iter_mut().zip(quads) {
                    *texel = ((Vec4::from(a) + Vec4::from(b) + Vec4::from(c) + Vec4::from(d))
                        * 0.25)
                        .into();
                }
            }
        }
    }
}

impl Default for Texture {
    fn default() -> Self {
        Self::new(0)
    }
}

impl std::fmt::Debug for Texture {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "Texture({0}x{0})", 1 << self.top)
    }
}

/// Box-filter taps: the pixels under the box, in a line of `len`, each with its weight. Partial
/// coverage counts, so a small highlight keeps its energy as it moves.
#[inline(always)]
pub fn box_taps(middle: f32, width: f32, len: f32) -> impl Iterator<Item = (usize, f32)> {
    let start = (middle - width / 2.0).max(0.0);
    let end = (middle + width / 2.0).min(len);
    let scale = (end - start).recip();
    (start as i32..end.ceil() as i32).map(move |pixel| {
        (
            pixel as usize,
            (end.min(pixel as f32 + 1.0) - start.max(pixel as f32)) * scale,
        )
    })
}
