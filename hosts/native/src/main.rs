//! The `tidemark` command.

#![forbid(unsafe_code)]

mod cli;
mod commands;
mod output;
mod subject;
mod values;
mod water_args;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::Parser;
use cli::{Cli, Command, UsageError};

fn main() -> ExitCode {
    let cli = Cli::parse();
    let outcome = match cli.command.unwrap_or(Command::View(cli.view)) {
        Command::View(args) => commands::view(&args),
        Command::Render(args) => commands::render(&args),
        Command::Bench(args) => commands::bench(&args),
        Command::Info(args) => commands::info(&args),
        Command::Backends(args) => commands::backends(&args),
    };
    let Err(error) = outcome else { return ExitCode::SUCCESS };
    // A file's name or contents must not break the line, or steer the terminal.
    let line = format!("{error:#}").replace(char::is_control, " ");
    _ = writeln!(io::stderr(), "tidemark: {line}");
    ExitCode::from(if error.is::<UsageError>() { 2 } else { 1 })
}
