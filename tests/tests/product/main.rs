//! Whole-product tests, in one program so that they link once.

mod bed;
mod controls;
mod engine;
mod formats;
mod lowering;
mod samples;
mod splats;
mod test_card;
mod water;
