//! Builds every interface for the survey in `profiling/survey`, and runs that.

use std::process::Command;

use anyhow::Result;

use crate::{command, run, target, tools, web};

pub(crate) fn build_and_run(arguments: &[String]) -> Result<()> {
    run(&mut command("cargo build --release -p tidemark -p tidemark-capi -p tidemark-survey"))?;
    let built = std::path::absolute(target().join("release"))?;
    let mut compile = command("cc -O2 -Wall -Wextra -Icapi/include profiling/survey/in_c.c -ltidemark -o");
    run(compile
        .arg(built.join("survey-c"))
        .arg("-L")
        .arg(&built)
        .args(["-Xlinker", "-rpath", "-Xlinker"])
        .arg(&built))?;
    if let Err(cause) =
        tools::installed(&["node", "chromium"]).and_then(|()| tools::node_packages()).and_then(|()| web::build())
    {
        eprintln!("WebAssembly cannot be timed: {cause:#}");
    }
    run(Command::new(built.join("tidemark-survey")).args(arguments).envs(tools::software_vulkan().unwrap_or_default()))
}
