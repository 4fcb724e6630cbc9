//! Builds every interface for the survey in `profiling/survey`, and runs that.

use std::process::Command;

use anyhow::Result;

use crate::{command, python, run, target, tools, web};

pub(crate) fn build_and_run(arguments: &[String]) -> Result<()> {
    run(&mut command(
        "cargo build --release -p tidemark -p tidemark-capi -p tidemark-survey",
    ))?;
    let built = std::path::absolute(target().join("release"))?;
    let mut compile =
        command("cc -O2 -Wall -Wextra -Icapi/include profiling/survey/in_c.c -ltidemark -o");
    run(compile
        .arg(built.join("survey-c"))
        .arg("-L")
        .arg(&built)
        .args(["-Xlinker", "-rpath", "-Xlinker"])
        .arg(&built))?;
    if let Err(cause) = tools::installed(&["node", "chromium"])
        .and_then(|()| tools::node_packages())
        .and_then(|()| web::build())
    {
        eprintln!("WebAssembly cannot be timed: {cause:#}");
    }
    if let Err(cause) = python::install(&built.join("survey-python")) {
        eprintln!("Python cannot be timed: {cause:#}");
    }
    // Cargo has put the debug build of the library on that path.
    run(Command::new(built.join("tidemark-survey"))
        .args(arguments)
        .env_remove("LD_LIBRARY_PATH")
        .envs(tools::software_vulkan().unwrap_or_default()))
}
