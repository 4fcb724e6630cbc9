//! rustfft's plans. Making them all here builds its algorithms once, and not for each crate that
//! uses them.

use std::sync::Arc;

use rustfft::{Fft, FftDirection};

/// An FFT planner, which caches its plans. Lengths are powers of two.
#[derive(Default)]
pub struct Planner(Vec<Arc<dyn Fft<f32>>>);

impl Planner {
    /// The forward FFT.
    pub fn forward(&mut self, len: usize) -> Arc<dyn Fft<f32>> {
        self.plan(len, FftDirection::Forward)
    }

    /// The inverse FFT, unnormalised.
    pub fn inverse(&mut self, len: usize) -> Arc<dyn Fft<f32>> {
        self.plan(len, FftDirection::Inverse)
    }

    #[inline(never)]
    fn plan(&mut self, len: usize, direction: FftDirection) -> Arc<dyn Fft<f32>> {
        let suits =
            |plan: &&Arc<dyn Fft<f32>>| plan.len() == len && plan.fft_direction() == direction;
        if let Some(plan) = self.0.iter().find(suits) {
            return Arc::clone(plan);
        }
        // rustfft's planners bring the algorithms for every length, which a page would download.
        #[cfg(target_arch = "wasm32")]
        let plan: Arc<dyn Fft<f32>> = Arc::new(rustfft::algorithm::Radix4::new(len, direction));
        #[cfg(not(target_arch = "wasm32"))]
        let plan = rustfft::FftPlanner::new().plan_fft(len, direction);
        self.0.push(Arc::clone(&plan));
        plan
    }
}
