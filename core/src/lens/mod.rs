//! Glare: the diffraction pattern of a lens, and convolution with it by FFT.

mod convolution;
mod diffraction;

pub use convolution::{Convolver, Spectrum};
pub use diffraction::Diffraction;
