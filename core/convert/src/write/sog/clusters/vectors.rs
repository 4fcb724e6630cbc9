//! Vectors of many dimensions.

use glam::Vec4;

/// Vectors of one length, which is padded to whole SIMD registers.
pub(crate) struct Vectors {
    /// The registers in one vector.
    pub(super) width: usize,
    pub(super) values: Vec<Vec4>,
}

impl Vectors {
    pub(crate) fn new(dimensions: usize) -> Self {
        Self {
            width: dimensions.div_ceil(4),
            values: Vec::new(),
        }
    }

    pub(super) fn empty_like(&self) -> Self {
        Self {
            width: self.width,
            values: Vec::new(),
        }
    }

    pub(crate) fn len(&self) -> usize {
        self.values.len() / self.width
    }

    pub(crate) fn push(&mut self, vector: impl IntoIterator<Item = f32>) {
        let start = self.values.len();
        self.values.resize(start + self.width, Vec4::ZERO);
        let slots = bytemuck::cast_slice_mut::<_, f32>(&mut self.values[start..]);
        for (slot, value) in slots.iter_mut().zip(vector) {
            *slot = value;
        }
    }

    pub(crate) fn get(&self, index: usize) -> &[Vec4] {
        &self.values[index * self.width..][..self.width]
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &[Vec4]> {
        self.values.chunks_exact(self.width)
    }
}

pub(super) fn distance_squared(a: &[Vec4], b: &[Vec4]) -> f32 {
    let squares = a.iter().zip(b).map(|(a, b)| (a - b) * (a - b));
    squares
        .fold(Vec4::ZERO, |sum, square| sum + square)
        .element_sum()
}

/// A running weighted mean.
#[derive(Clone)]
pub(super) struct Mean {
    sum: Vec<Vec4>,
    weight: f32,
}

impl Mean {
    pub(super) fn new(width: usize) -> Self {
        Self {
            sum: vec![Vec4::ZERO; width],
            weight: 0.0,
        }
    }

    pub(super) fn add(&mut self, vector: &[Vec4], weight: f32) {
        for (sum, value) in self.sum.iter_mut().zip(vector) {
            *sum += value * weight;
        }
        self.weight += weight;
    }

    pub(super) fn get(&self) -> Option<Vec<Vec4>> {
        (self.weight > 0.0).then(|| self.sum.iter().map(|sum| sum / self.weight).collect())
    }
}

/// Vectors to be clustered, each with a positive weight.
pub(super) struct Training<'a> {
    pub(super) vectors: &'a Vectors,
    pub(super) weights: &'a [f32],
}
