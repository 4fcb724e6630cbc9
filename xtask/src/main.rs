//! `cargo xtask`: the project's own tasks.

#![forbid(unsafe_code)]

mod capi;
mod lint;
mod test;
mod tools;

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};

const USAGE: &str = "usage: cargo xtask TASK
  test [NAME...]                             every suite that this machine can run
  lint                                       formatters, linters and type checkers
  install --prefix DIR [--features tracy]    the C library, its header, and files for pkg-config and CMake
  wasm                                       the C library as a WebAssembly module";

fn main() -> Result<()> {
    let start = std::env::current_dir()?;
    std::env::set_current_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(".."))?;
    match &std::env::args().skip(1).collect::<Vec<_>>()[..] {
        [task, filters @ ..] if task == "test" => test::run(filters),
        [task] if task == "lint" => lint::run(),
        [task, flag, prefix, options @ ..] if task == "install" && flag == "--prefix" => {
            capi::build_and_install(&start.join(prefix), options)
        }
        [task] if task == "wasm" => capi::wasm().map(|module| println!("{}", module.display())),
        _ => bail!(USAGE),
    }
}

fn target() -> PathBuf {
    std::env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into()).into()
}

fn command(line: &str) -> Command {
    let mut words = line.split_whitespace();
    let mut command = Command::new(words.next().unwrap_or_default());
    command.args(words);
    command
}

fn run(command: &mut Command) -> Result<()> {
    let program = command.get_program().display().to_string();
    let status = command.status().with_context(|| format!("cannot run {program}"))?;
    ensure!(status.success(), "{program} failed ({status})");
    Ok(())
}

fn output(command: &mut Command) -> Result<String> {
    let output = command.stderr(std::process::Stdio::inherit()).output()?;
    ensure!(output.status.success(), "{} failed ({})", command.get_program().display(), output.status);
    Ok(String::from_utf8(output.stdout)?.trim().into())
}
