//! Formatters, linters and type checkers for every language in the repository, and checks of its
//! dependencies.

use std::process::Command;

use anyhow::Result;

use crate::{command, toolchain, tools, web};

pub(crate) fn run() -> Result<()> {
    let python = tools::python_packages()?;
    tools::node_packages()?;
    // The scripts are checked against the types of the module.
    web::build()?;
    let others = format!("{} -p tidemark-capi -- -D warnings", web::ON_NEED_PACKAGES);
    crate::run(web::cargo("clippy")?.args(others.split(' ')))?;
    let checkers = tools::dependency_checkers()?;
    crate::run(Command::new(checkers.join("cargo-deny")).args(["check", "licenses"]))?;
    crate::run(&mut Command::new(checkers.join("cargo-machete")))?;
    let lines = [
        "cargo fmt --all --check",
        "cargo clippy --locked --workspace --all-targets --all-features -- -D warnings",
        "cargo fmt --manifest-path profiling/peer/Cargo.toml --check",
        "cargo clippy --manifest-path profiling/peer/Cargo.toml --target-dir target -- -D warnings",
        "python3 -m ruff format --no-cache --check --line-length 120 capi profiling/survey",
        "python3 -m ruff check --no-cache capi profiling/survey",
        "python3 -m mypy --strict --cache-dir target/mypy capi/examples",
        "npx --no -- prettier --check --log-level warn **/*.{js,mjs,ts,css,html}",
        "npx --no -- eslint --max-warnings 0",
        "npx --no -- tsc",
    ];
    lines
        .into_iter()
        .try_for_each(|line| crate::run(command(line).envs(python.clone())))
}

/// The API reference must build without a warning. That takes minutes, so the release check runs it.
pub(crate) fn reference() -> Result<()> {
    crate::run(
        command("cargo doc --locked --workspace --no-deps").env("RUSTDOCFLAGS", "-Dwarnings"),
    )
}

/// The command and the C library, for Windows and macOS. Each takes minutes, so the release check
/// runs it.
pub(crate) fn other_platforms() -> Result<()> {
    // Tracy is C++, which would need each platform's own compiler.
    for target in ["x86_64-pc-windows-msvc", "aarch64-apple-darwin"] {
        let hosts = "-p tidemark -p tidemark-capi --no-default-features -- -D warnings";
        crate::run(toolchain::cargo_for("clippy", target, "target")?.args(hosts.split(' ')))?;
    }
    Ok(())
}
