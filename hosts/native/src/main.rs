//! The `tidemark` command.

#![forbid(unsafe_code)]

mod camera_args;
mod cli;
mod commands;
mod convert_args;
mod files;
mod model_args;
mod output;
mod profile;
mod stored_path;
mod subject;
mod usage;
mod values;
mod views_args;
mod water_args;
mod window;

use std::io::{self, Write};
use std::process::ExitCode;

use cli::{Cli, Command};
use files::Files;
use profile::CtrlC;
use tidemark_core::one_line;
use usage::UsageError;

fn main() -> ExitCode {
    tidemark_backends::quiet_device_select();
    let print_panic = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if !tidemark_backends::is_caught(panic) {
            print_panic(panic);
        }
    }));
    let cli = Cli::read();
    let command = cli.command.unwrap_or(Command::View(cli.view));
    let files = &Files::new(command.search_folders());
    let outcome = match &command {
        Command::View(args) => args
            .profile
            .run(files, CtrlC::Quits, || commands::view(args, files)),
        Command::Render(args) => args
            .profile
            .run(files, CtrlC::Kills, || commands::render(args, files)),
        Command::Bench(args) => args
            .profile
            .run(files, CtrlC::Kills, || commands::bench(args, files)),
        Command::Convert { args, threads } => commands::convert(args, threads),
        Command::Publish(args) => commands::publish(args, files),
        Command::Check(args) => commands::check(args, files),
        Command::Graph(args) => commands::graph(args, files),
        Command::Info(args) => commands::info(args, files),
        Command::Backends(args) => commands::backends(args),
        Command::Completions { shell } => commands::completions(*shell),
    };
    let Err(error) = outcome else {
        return ExitCode::SUCCESS;
    };
    warn(format_args!("{error:#}"));
    ExitCode::from(if error.is::<UsageError>() { 2 } else { 1 })
}

/// One line on standard error.
fn warn(text: impl ToString) {
    _ = writeln!(io::stderr(), "tidemark: {}", one_line(&text.to_string()));
}
