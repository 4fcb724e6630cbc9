//! The water's state: an ocean that follows the clock, and ripples that advance in ticks.
//!
//! The model is Clearwater's, by Aurélien Gimazane.

mod noise;
mod ocean;
mod ripples;
mod swell;

pub use noise::Noise;
pub use ocean::Ocean;
pub use ripples::Ripples;
pub use swell::Swell;
