//! A splat's values as a PLY file stores them, for a program that must write them back to the bit.

use std::io;

use glam::Vec3;
use tidemark_graph::scan::{Splat, SplatSink};

/// The stored values that a [`Splat`] holds only after a function that rounds. Each is `None` if the
/// file has no such value, or if the splat does not follow from it alone.
#[derive(Clone, Copy, Debug, Default)]
pub struct Parameters {
    /// The logarithm of each scale.
    pub log_scale: [Option<f32>; 3],
    /// The logit of the opacity.
    pub logit: Option<f32>,
    /// The coefficients of SH band 0.
    pub dc: Option<Vec3>,
}

/// A sink that takes each splat's [`Parameters`] too.
pub trait ParameterSink: SplatSink {
    /// As [`SplatSink::push`].
    fn push_parameters(
        &mut self,
        count: usize,
        splat: impl Fn(usize) -> (Splat, Parameters) + Sync,
    ) -> io::Result<()>;
}
