//! The `tidemark` program, as its users run it.

mod command_line;
mod page;
mod profiling;
mod shell;
mod window;
