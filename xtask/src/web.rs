//! Builds the page into a folder of static files.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::{run, toolchain};

/// One module serves with and without threads: any page may make shared memory, though only an isolated one may share it.
const THREAD_FLAGS: &str = "-Ctarget-feature=+atomics,+bulk-memory,+simd128 -Clink-arg=--shared-memory \
    -Clink-arg=--import-memory -Clink-arg=--max-memory=4294967296 -Clink-arg=--export=__wasm_init_tls \
    -Clink-arg=--export=__tls_size -Clink-arg=--export=__tls_align -Clink-arg=--export=__tls_base";

pub(crate) const FOLDER: &str = "target/web";

/// Threads need a standard library that was built for them.
pub(crate) fn cargo(task: &str) -> Result<std::process::Command> {
    let mut cargo = toolchain::cargo_from_source(task, toolchain::WASM, "target/wasm-threads")?;
    cargo.args(["-p", "tidemark-web"]).env("RUSTFLAGS", THREAD_FLAGS);
    Ok(cargo)
}

/// Other files in the folder, such as scans, stay.
pub(crate) fn build() -> Result<PathBuf> {
    run(cargo("build")?.args(["--profile", "wasm"]))?;
    let (module, folder) =
        (Path::new("target/wasm-threads/wasm32-unknown-unknown/wasm/tidemark_web.wasm"), Path::new(FOLDER));
    let mut bindings = wasm_bindgen_cli_support::Bindgen::new();
    bindings.input_path(module).web(true)?.typescript(true).remove_name_section(true).generate(folder)?;
    for (from, to) in [("hosts/web/page", ""), ("assets/scenes", "scenes")] {
        fs::create_dir_all(folder.join(to))?;
        for file in fs::read_dir(from)? {
            let file = file?;
            fs::copy(file.path(), folder.join(to).join(file.file_name()))?;
        }
    }
    Ok(std::path::absolute(folder)?)
}
