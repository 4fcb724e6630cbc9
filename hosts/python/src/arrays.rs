//! Splats in gsplat's layout: an array for each property.

use glam::{DVec3, Quat, Vec3};
use numpy::{IntoPyArray, PyArray1, PyReadonlyArrayDyn};
use pyo3::prelude::*;
use tidemark_core::memory::{self, OutOfMemory};
use tidemark_core::scan::sh::SH_0;
use tidemark_core::scan::{MAX_SH_DEGREE, MAX_SPLATS, Splat};

use crate::failure::{Failure, Result};

/// Contiguous NumPy arrays.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub(crate) struct Arrays<'py> {
    means: PyReadonlyArrayDyn<'py, f64>,
    quats: PyReadonlyArrayDyn<'py, f32>,
    scales: PyReadonlyArrayDyn<'py, f32>,
    opacities: PyReadonlyArrayDyn<'py, f32>,
    colors: PyReadonlyArrayDyn<'py, f32>,
    /// `None` if `colors` has final colours, and not SH coefficients.
    sh_degree: Option<u32>,
}

/// Their memory, which any thread can read.
pub(crate) struct Rows<'a> {
    means: &'a [[f64; 3]],
    quats: &'a [[f32; 4]],
    scales: &'a [[f32; 3]],
    opacities: &'a [f32],
    colors: &'a [[f32; 3]],
    sh_degree: Option<u32>,
}

fn coefficients(sh_degree: u32) -> usize {
    (sh_degree as usize + 1).pow(2)
}

impl Arrays<'_> {
    pub(crate) fn rows(&self) -> Result<Rows<'_>> {
        let rows = Rows {
            means: self.means.as_slice()?.as_chunks().0,
            quats: self.quats.as_slice()?.as_chunks().0,
            scales: self.scales.as_slice()?.as_chunks().0,
            opacities: self.opacities.as_slice()?,
            colors: self.colors.as_slice()?.as_chunks().0,
            sh_degree: self.sh_degree.map(|degree| degree.min(MAX_SH_DEGREE)),
        };
        if rows.len() > MAX_SPLATS {
            let limit = format!("means: a scan has at most {MAX_SPLATS} splats");
            return Err(Failure::value(limit));
        }
        Ok(rows)
    }
}

impl Rows<'_> {
    pub(crate) fn len(&self) -> usize {
        self.means.len()
    }

    pub(crate) fn sh_degree(&self) -> u32 {
        self.sh_degree.unwrap_or(0)
    }

    pub(crate) fn splat(&self, index: usize) -> Splat {
        let stride = coefficients(self.sh_degree());
        let colors = &self.colors[index * stride..][..stride];
        let mut sh = [[0.0; 3]; 15];
        sh[..stride - 1].copy_from_slice(&colors[1..]);
        let [w, x, y, z] = self.quats[index];
        Splat {
            centre: DVec3::from(self.means[index]),
            scale: Vec3::from(self.scales[index]),
            rotation: Quat::from_xyzw(x, y, z, w),
            opacity: self.opacities[index],
            colour: match self.sh_degree {
                Some(_) => 0.5 + SH_0 * Vec3::from(colors[0]),
                None => Vec3::from(colors[0]),
            },
            sh,
        }
    }
}

/// Flat arrays that are being filled. `colors` has SH coefficients.
#[derive(Default)]
pub(crate) struct Columns {
    means: Vec<f64>,
    quats: Vec<f32>,
    scales: Vec<f32>,
    opacities: Vec<f32>,
    colors: Vec<f32>,
    sh_degree: u32,
}

/// The same, once NumPy owns their memory.
#[derive(IntoPyObject)]
pub(crate) struct NumPyColumns<'py> {
    means: Bound<'py, PyArray1<f64>>,
    quats: Bound<'py, PyArray1<f32>>,
    scales: Bound<'py, PyArray1<f32>>,
    opacities: Bound<'py, PyArray1<f32>>,
    colors: Bound<'py, PyArray1<f32>>,
    sh_degree: u32,
}

impl Columns {
    pub(crate) fn with_capacity(
        splats: usize,
        sh_degree: u32,
    ) -> std::result::Result<Self, OutOfMemory> {
        let mut columns = Self {
            sh_degree,
            ..Self::default()
        };
        memory::reserve(&mut columns.means, 3 * splats)?;
        memory::reserve(&mut columns.quats, 4 * splats)?;
        memory::reserve(&mut columns.scales, 3 * splats)?;
        memory::reserve(&mut columns.opacities, splats)?;
        memory::reserve(&mut columns.colors, 3 * coefficients(sh_degree) * splats)?;
        Ok(columns)
    }

    pub(crate) fn push(&mut self, splat: &Splat) {
        let [x, y, z, w] = splat.rotation.to_array();
        self.means.extend(splat.centre.to_array());
        self.quats.extend([w, x, y, z]);
        self.scales.extend(splat.scale.to_array());
        self.opacities.push(splat.opacity);
        self.colors.extend(((splat.colour - 0.5) / SH_0).to_array());
        let higher_bands = &splat.sh[..coefficients(self.sh_degree) - 1];
        self.colors.extend(higher_bands.as_flattened());
    }

    pub(crate) fn into_numpy(self, py: Python<'_>) -> NumPyColumns<'_> {
        NumPyColumns {
            means: self.means.into_pyarray(py),
            quats: self.quats.into_pyarray(py),
            scales: self.scales.into_pyarray(py),
            opacities: self.opacities.into_pyarray(py),
            colors: self.colors.into_pyarray(py),
            sh_degree: self.sh_degree,
        }
    }
}
