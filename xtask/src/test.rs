//! Runs every suite whose needs can be met, and names the rest. In CI, one that cannot run is a
//! failure.

use anyhow::{Context, Result, anyhow, ensure};
use serde_json::Value;

use crate::{capi, command, output, python, target, together, toolchain, tools, web};

/// All that has tests, so that they and the Python wheel reuse every crate.
const BUILD: &str =
    "cargo build --workspace --exclude xtask --exclude tidemark-fuzz --lib --bins --tests";
const TEST: &str = "cargo test --workspace --exclude xtask --exclude tidemark-fuzz --no-fail-fast -- --include-ignored";

/// With `filters`, runs only the tests whose names hold one of them.
pub(crate) fn run(filters: &[String]) -> Result<()> {
    let mut environment = tools::software_vulkan().unwrap_or_else(|error| {
        eprintln!("Using the system's Vulkan driver and layers, if it has any: {error:#}");
        Vec::new()
    });
    environment.push((
        "TIDEMARK_CACHE",
        std::path::absolute(target().join("tmp/cache"))?.into(),
    ));
    // WebAssembly takes minutes to build, so a run of a few tests leaves it out unless it is named.
    let is_wanted = |suite| filters.is_empty() || filters.iter().any(|it| it.contains(suite));
    let wasm = (is_wanted("wasm32::") || is_wanted("page::"))
        .then(|| {
            tools::installed(&["node"])
                .and_then(|()| toolchain::cargo_for("check", toolchain::WASM, "target/wasm"))
        })
        .context("it was not named")
        .flatten();
    let page = is_wanted("page::").then(|| {
        tools::installed(&["node", "chromium", "firefox-esr"]).and_then(|()| tools::node_packages())
    });
    let page = page.context("it was not named").flatten();
    environment.extend(build(wasm.is_ok(), page.is_ok())?);
    let binary = target().join("debug/tidemark");
    let listing = output(
        std::process::Command::new(binary)
            .args(["backends", "--json"])
            .envs(environment.clone()),
    )?;
    let listing: Value = serde_json::from_str(&listing)?;

    let validation = backend(&listing, "vulkan").and_then(|()| tools::validation_layer());
    environment.extend(validation.iter().flatten().cloned());
    let capture = tools::tracy_capture();
    environment.extend(capture.iter().flatten().cloned());
    let python = python::available().and_then(|()| tools::python_packages());
    let library = install_library();
    environment.extend([&python, &library].into_iter().flatten().flatten().cloned());
    let suites = [
        ("wgpu", backend(&listing, "wgpu")),
        ("vulkan", backend(&listing, "vulkan")),
        ("validation", validation.map(drop)),
        ("window", tools::installed(&["Xvfb", "xdotool"])),
        (
            "wayland",
            tools::installed(&["weston", "weston-screenshooter"]),
        ),
        ("tracy", capture.map(drop)),
        ("capi", library.map(drop)),
        ("python", python.map(drop)),
        ("page", page),
        ("wasm32", wasm.map(drop)),
        (
            "samples",
            std::env::var_os("TIDEMARK_SAMPLES")
                .map(drop)
                .context("TIDEMARK_SAMPLES is not set"),
        ),
    ];
    let mut tests = command(TEST);
    for (suite, _) in suites.iter().filter(|(_, ready)| ready.is_err()) {
        tests.args(["--skip", &format!("{suite}::")]);
    }
    let in_rust = crate::run(tests.args(filters).envs(environment.clone()));

    let missed: Vec<_> = suites
        .iter()
        .filter_map(|(suite, ready)| Some((suite, ready.as_ref().err()?)))
        .collect();
    let skipped = Vec::from_iter(missed.iter().map(|(suite, _)| **suite));
    if is_wanted("python") && !skipped.contains(&"python") {
        python::test(BUILD, &environment, &skipped)?;
    }
    in_rust?;
    for (suite, cause) in missed.iter() {
        println!("Could not run the {suite} suite: {cause:#}");
    }
    ensure!(
        missed.is_empty() || std::env::var_os("CI").is_none(),
        "in CI every suite must run"
    );
    Ok(())
}

/// Builds the tests, and what they need beside. Gives the variables that say where that is.
fn build(with_wasm: bool, with_page: bool) -> Result<tools::Environment> {
    let native_then_module = || {
        crate::run(&mut command(BUILD))?;
        with_wasm.then(capi::wasm).transpose()
    };
    let (module, page) = together(native_then_module, || with_page.then(web::build));
    let paths = [
        ("TIDEMARK_WASM", module?),
        ("TIDEMARK_PAGE", page.transpose()?),
        ("TIDEMARK_XTASK", Some(std::env::current_exe()?)),
    ];
    let built = paths
        .into_iter()
        .filter_map(|(variable, path)| Some((variable, path?.into())));
    Ok(built.collect())
}

/// The CPU kernels' own tests, and the pictures of the CPU backend, on NEON.
pub(crate) fn on_neon() -> Result<()> {
    tools::installed(&["aarch64-linux-gnu-gcc", "qemu-aarch64"])?;
    let mut cargo = toolchain::cargo_for("test", "aarch64-unknown-linux-gnu", "target")?;
    cargo.args(
        "-p tidemark-cpu -p tidemark-tests --lib --test product -- cpu:: simd:: sort:: --skip samples::".split(' '),
    );
    cargo.env(
        "CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER",
        "aarch64-linux-gnu-gcc",
    );
    cargo.env(
        "CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER",
        "qemu-aarch64 -L /usr/aarch64-linux-gnu",
    );
    crate::run(&mut cargo)
}

fn install_library() -> Result<tools::Environment> {
    tools::installed(&["cc", "c++", "cmake", "pkg-config", "glslangValidator"])?;
    let prefix = std::path::absolute(target().join("prefix"))?;
    capi::install(&target().join("debug"), &prefix, "")?;
    Ok(vec![("TIDEMARK_PREFIX", prefix.into())])
}

fn backend(listing: &Value, name: &str) -> Result<()> {
    let entry = listing["backends"]
        .as_array()
        .into_iter()
        .flatten()
        .find(|entry| entry["backend"] == name);
    entry.context("it is not listed")?["reason"]
        .as_str()
        .map_or(Ok(()), |reason| Err(anyhow!("{reason}")))
}
