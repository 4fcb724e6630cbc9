//! Builds the Python package, and checks it as a user gets it: in a clean virtual environment
//! outside the checkout.

use std::fs;
use std::path::{Path, PathBuf, absolute};
use std::process::Command;

use anyhow::{Context, Result};

use crate::tools::{self, Environment};
use crate::{command, output, run};

const PACKAGE: &str = "hosts/python";
const MATURIN: &str = "maturin~=1.17";
const CHECKERS: &str = "mypy~=2.5 ruff~=0.17.9";
const TEST_TOOLS: &str = "numpy~=2.2 pillow~=12.0 pytest~=9.0";

/// Fails if this machine cannot make a virtual environment.
pub(crate) fn available() -> Result<()> {
    output(command("python3 -c").arg("import ensurepip"))
        .map(drop)
        .context("python3 or its venv module is not installed")
}

/// Packs the module that `build` makes into a wheel, and runs ruff, mypy, stubtest and pytest on
/// that. A backend among the `skipped` suites is left out.
pub(crate) fn test(build: &str, environment: &Environment, skipped: &[&str]) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let wheel = wheel(build, folder.path())?;
    let venv = Venv::new(folder.path())?;
    run(venv
        .install(&format!("--only-binary :all: {CHECKERS} {TEST_TOOLS}"))
        .arg(wheel))?;

    let package = absolute(PACKAGE)?;
    run(venv.module("ruff format --no-cache --check").arg(&package))?;
    run(venv.module("ruff check --no-cache").arg(&package))?;
    run(venv.module("mypy --strict").arg(&package))?;
    run(&mut venv.module("mypy.stubtest tidemark._native"))?;
    let missing = ["wgpu", "vulkan"]
        .into_iter()
        .filter(|it| skipped.contains(it));
    let wanted = Vec::from_iter(missing.map(|backend| format!("not {backend}")));
    run(venv
        .pytest(&package, environment)
        .args(["-k", &wanted.join(" and ")]))
}

/// Installs the package from a checkout as its manual says, and tests that release build.
pub(crate) fn install_and_test(checkout: &Path, builds: &Path) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let venv = Venv::new(folder.path())?;
    let package = checkout.join(PACKAGE);
    run(venv
        .install(TEST_TOOLS)
        .arg(&package)
        .env("CARGO_TARGET_DIR", builds))?;
    run(&mut venv.pytest(&package, &tools::software_vulkan()?))
}

/// Installs a release build in a virtual environment in `folder`.
pub(crate) fn install(folder: &Path) -> Result<()> {
    run(Venv::new(folder)?.install("").arg(absolute(PACKAGE)?))
}

/// maturin would ask cargo for this package alone. That selects other features than the workspace's
/// build, and so would compile every crate again. It is given that build's messages instead.
fn wheel(build: &str, folder: &Path) -> Result<PathBuf> {
    let messages = folder.join("messages.json");
    fs::write(
        &messages,
        output(command(build).args(["--quiet", "--message-format", "json"]))?,
    )?;
    let maturin = tools::pip("maturin", MATURIN)?.join("bin/maturin");
    let wheels = folder.join("wheels");
    run(Command::new(maturin)
        .args("build --quiet --profile dev --compression-level 1 --out".split(' '))
        .arg(&wheels)
        .current_dir(PACKAGE)
        .env("CARGO", absolute("xtask/prebuilt-cargo")?)
        .env("TIDEMARK_BUILD_MESSAGES", messages))?;
    let wheel = fs::read_dir(wheels)?.next();
    Ok(wheel.context("maturin made no wheel")??.path())
}

/// A virtual environment, whose commands run in the folder around it.
struct Venv<'a>(&'a Path);

impl<'a> Venv<'a> {
    fn new(folder: &'a Path) -> Result<Self> {
        run(command("python3 -m venv").arg(folder.join("venv")))?;
        Ok(Self(folder))
    }

    fn module(&self, line: &str) -> Command {
        let mut python = Command::new(self.0.join("venv/bin/python"));
        // Isolated from PYTHONPATH, and with no bytecode left in the checkout.
        python.args(["-I", "-B", "-m"]);
        python.args(line.split_whitespace());
        python.current_dir(self.0);
        python
    }

    fn install(&self, line: &str) -> Command {
        self.module(&format!(
            "pip install --quiet --disable-pip-version-check --no-compile {line}"
        ))
    }

    fn pytest(&self, package: &Path, environment: &Environment) -> Command {
        let mut pytest = self.module("pytest --quiet --tb=short -p no:cacheprovider");
        pytest.arg(package.join("tests")).envs(environment.clone());
        pytest
    }
}
