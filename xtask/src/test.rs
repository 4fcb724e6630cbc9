//! Runs every suite whose needs can be met, and names the rest. In CI, one that cannot run is a failure.

use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use serde_json::Value;

use crate::{command, output, tools};

const BROWSER_PACKAGES: &str = "-p tidemark-core -p tidemark-cpu -p tidemark-gpu -p tidemark-wgpu";

/// With `filters`, runs only the tests whose names hold one of them.
pub(crate) fn run(filters: &[String]) -> Result<()> {
    let mut environment = tools::software_vulkan().unwrap_or_else(|error| {
        eprintln!("Using the system's Vulkan driver and layers, if it has any: {error:#}");
        Vec::new()
    });
    // Built with the whole workspace, so that the tests reuse every crate.
    crate::run(&mut command("cargo build --workspace --tests"))?;
    let binary = Path::new(&std::env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into())).join("debug/tidemark");
    let listing = output(std::process::Command::new(binary).args(["backends", "--json"]).envs(environment.clone()))?;
    let listing: Value = serde_json::from_str(&listing)?;

    let validation = backend(&listing, "vulkan").and_then(|()| tools::validation_layer());
    environment.extend(validation.iter().flatten().cloned());
    let capture = tools::tracy_capture();
    environment.extend(capture.iter().flatten().cloned());
    let mut suites = vec![
        ("wgpu", backend(&listing, "wgpu")),
        ("vulkan", backend(&listing, "vulkan")),
        ("validation", validation.map(drop)),
        ("window", tools::installed(&["Xvfb", "xdotool"])),
        ("wayland", tools::installed(&["weston", "weston-screenshooter"])),
        ("tracy", capture.map(drop)),
        ("samples", std::env::var_os("TIDEMARK_SAMPLES").map(drop).context("TIDEMARK_SAMPLES is not set")),
    ];
    let mut tests = command("cargo test --workspace --no-fail-fast -- --include-ignored");
    for (suite, _) in suites.iter().filter(|(_, ready)| ready.is_err()) {
        tests.args(["--skip", &format!("{suite}::")]);
    }
    crate::run(tests.args(filters).envs(environment))?;

    if filters.is_empty() {
        match tools::wasm_cargo("check") {
            Ok(mut cargo) => crate::run(cargo.args(BROWSER_PACKAGES.split(' ')))?,
            Err(error) => suites.push(("wasm32", Err(error))),
        }
    }
    let missed: Vec<_> = suites.iter().filter_map(|(suite, ready)| Some((suite, ready.as_ref().err()?))).collect();
    missed.iter().for_each(|(suite, cause)| println!("Could not run the {suite} suite: {cause:#}"));
    ensure!(missed.is_empty() || std::env::var_os("CI").is_none(), "in CI every suite must run");
    Ok(())
}

fn backend(listing: &Value, name: &str) -> Result<()> {
    let entry = listing["backends"].as_array().into_iter().flatten().find(|entry| entry["backend"] == name);
    entry.context("it is not listed")?["reason"].as_str().map_or(Ok(()), |reason| Err(anyhow!("{reason}")))
}
