//! `cargo xtask`: the project's own tasks.

#![forbid(unsafe_code)]

mod capi;
mod lint;
mod python;
mod release;
mod serve;
mod survey;
mod test;
mod toolchain;
mod tools;
mod web;

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use clap::Parser;

/// The project's own tasks.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Run every suite that this machine can, or the tests whose names hold one of these
    Test { names: Vec<String> },
    /// Run the CPU backend's tests on NEON, under emulation
    Neon,
    /// Run the formatters, linters and type checkers
    Lint,
    /// Check packaging and installing from the last commit, and run the long soak and the tests on NEON
    ReleaseCheck,
    /// Time every app, backend and interface; paths are from the repository's root
    #[command(disable_help_flag = true)]
    Survey {
        #[arg(allow_hyphen_values = true)]
        arguments: Vec<String>,
    },
    /// Build the C library, and install it with its header and files for pkg-config and CMake
    Install {
        #[arg(long, value_name = "DIR")]
        prefix: PathBuf,
        /// With the Tracy client
        #[arg(long)]
        tracy: bool,
    },
    /// Build the C library as a WebAssembly module, and print its path
    Wasm,
    /// Build the page into target/web, and serve that
    Web {
        /// Only build it
        #[arg(long)]
        no_serve: bool,
        #[command(flatten)]
        server: ServerArgs,
    },
    /// Serve a folder on the loopback address
    Serve {
        folder: PathBuf,
        #[command(flatten)]
        server: ServerArgs,
    },
}

#[derive(clap::Args)]
struct ServerArgs {
    /// 0 takes any that is free
    #[arg(long, default_value_t = 8080)]
    port: u16,
    /// Leave out the headers that allow threads
    #[arg(long)]
    no_isolation: bool,
}

fn main() -> Result<()> {
    let task = Task::parse();
    let start = std::env::current_dir()?;
    std::env::set_current_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(".."))?;
    match task {
        Task::Test { names } => test::run(&names),
        Task::Neon => test::on_neon(),
        Task::Lint => lint::run(),
        Task::ReleaseCheck => release::check(),
        Task::Survey { arguments } => survey::build_and_run(&arguments),
        Task::Install { prefix, tracy } => capi::build_and_install(&start.join(prefix), tracy),
        Task::Wasm => capi::wasm().map(|module| println!("{}", module.display())),
        Task::Web { no_serve: true, .. } => {
            web::build().map(|folder| println!("{}", folder.display()))
        }
        Task::Web { server, .. } => serve::serve(&web::build()?, server.port, !server.no_isolation),
        Task::Serve { folder, server } => {
            serve::serve(&start.join(folder), server.port, !server.no_isolation)
        }
    }
}

fn target() -> PathBuf {
    std::env::var_os("CARGO_TARGET_DIR")
        .unwrap_or("target".into())
        .into()
}

fn command(line: &str) -> Command {
    let mut words = line.split_whitespace();
    let mut command = Command::new(words.next().unwrap_or_default());
    command.args(words);
    command
}

fn run(command: &mut Command) -> Result<()> {
    let program = command.get_program().display().to_string();
    let status = command
        .status()
        .with_context(|| format!("cannot run {program}"))?;
    ensure!(status.success(), "{program} failed ({status})");
    Ok(())
}

/// Does two jobs at the same time. A build's last crates, and a linker, use only one core.
fn together<A: Send, B>(first: impl FnOnce() -> A + Send, second: impl FnOnce() -> B) -> (A, B) {
    std::thread::scope(|scope| {
        let first = scope.spawn(first);
        let second = second();
        (first.join().expect("a job does not panic"), second)
    })
}

fn output(command: &mut Command) -> Result<String> {
    let output = command.stderr(std::process::Stdio::inherit()).output()?;
    ensure!(
        output.status.success(),
        "{} failed ({})",
        command.get_program().display(),
        output.status
    );
    Ok(String::from_utf8(output.stdout)?.trim().into())
}
