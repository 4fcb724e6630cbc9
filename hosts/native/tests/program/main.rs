//! The `tidemark` program, as its users run it.

mod cameras;
mod check;
mod command_line;
mod convert;
#[cfg(target_os = "linux")]
mod faults;
#[cfg(target_os = "linux")]
mod memory;
mod outputs;
mod page;
mod pictures;
mod places;
mod profiling;
mod publish;
mod shell;
mod window;
