//! Builds the page into a folder of static files.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use crate::{run, together, toolchain};

/// A module serves with and without threads: any page may make shared memory, though only an
/// isolated one may share it.
const THREAD_FLAGS: &str = "-Ctarget-feature=+atomics,+bulk-memory,+simd128 -Clink-arg=--shared-memory \
    -Clink-arg=--import-memory -Clink-arg=--max-memory=4294967296 -Clink-arg=--export=__wasm_init_tls \
    -Clink-arg=--export=__tls_size -Clink-arg=--export=__tls_align -Clink-arg=--export=__tls_base";

/// A panic is a trap either way, and nothing shows its message, so the code that formats one need
/// not be downloaded.
const SIZE_FLAGS: &str = "-Zunstable-options -Cpanic=immediate-abort";

pub(crate) const FOLDER: &str = "target/web";
const SCRIPTS: &str = "hosts/web/page";
const PACKAGE_FOLDER: &str = "hosts/web/dist";

/// The name of each build, and the target feature of its kernels. Relaxed SIMD has fused
/// multiply-adds, and the CPU's own minimum, maximum and truncation. A browser that lacks it refuses
/// the whole module, so a page fetches only one.
const MODULES: [(&str, &str); 2] = [
    ("tidemark_web", "simd128"),
    ("tidemark_web_relaxed", "relaxed-simd"),
];
/// The crates that differ between those builds. All others are compiled once.
const KERNEL_CRATES: [&str; 2] = ["fearless_simd", "tidemark-cpu"];
const BUILD: &str = "tidemark_web";

/// The modules that a page fetches on need: the name of each one's script, its library and its file.
/// They have no threads.
const ON_NEED: [[&str; 3]; 2] = [
    ["tidemark_codecs", "tidemark_web_codecs", "decoders.wasm"],
    [
        "tidemark_contacts",
        "tidemark_web_contacts",
        "contacts.wasm",
    ],
];
pub(crate) const ON_NEED_PACKAGES: &str = "-p tidemark-web-codecs -p tidemark-web-contacts";
const ON_NEED_BUILD: &str = "tidemark_codecs";

/// Threads need a standard library that was built for them.
pub(crate) fn cargo(task: &str) -> Result<Command> {
    let target = format!("target/{BUILD}");
    let mut cargo = toolchain::cargo_from_source(task, toolchain::WASM, &target)?;
    // In cargo's older layout, each build of the module would replace the other and be linked anew.
    cargo
        .args("-p tidemark-web --profile wasm -Zbuild-dir-new-layout".split(' '))
        .env("RUSTFLAGS", format!("{THREAD_FLAGS} {SIZE_FLAGS}"));
    Ok(cargo)
}

fn build_modules() -> Result<()> {
    for (name, feature) in MODULES {
        let mut cargo = cargo("build")?;
        cargo.arg("-Zprofile-rustflags");
        for kernels in KERNEL_CRATES {
            cargo.arg("--config").arg(format!(
                "profile.wasm.package.{kernels}.rustflags = ['-Ctarget-feature=+{feature}']"
            ));
        }
        run(&mut cargo)?;
        bind(BUILD, "tidemark_web", name)?;
    }
    Ok(())
}

fn build_modules_on_need() -> Result<()> {
    let target = format!("target/{ON_NEED_BUILD}");
    run(toolchain::cargo_for("build", toolchain::WASM, &target)?
        .args(ON_NEED_PACKAGES.split(' '))
        .args(["--profile", "wasm"]))?;
    // The top of the folder holds only what a first visit downloads.
    let folder = Path::new(FOLDER);
    fs::create_dir_all(folder.join("codecs"))?;
    for [name, library, file] in ON_NEED {
        bind(ON_NEED_BUILD, library, name)?;
        let module = folder.join(format!("{name}_bg.wasm"));
        fs::rename(module, folder.join("codecs").join(file))?;
    }
    Ok(())
}

/// Writes the module of a build, and its JavaScript, into the page's folder.
fn bind(build: &str, library: &str, name: &str) -> Result<()> {
    let module = format!("target/{build}/{}/wasm/{library}.wasm", toolchain::WASM);
    wasm_bindgen_cli_support::Bindgen::new()
        .input_path(module)
        .out_name(name)
        .web(true)?
        .typescript(true)
        .remove_name_section(true)
        .generate(FOLDER)
}

/// Other files in the folder, such as scans, stay.
pub(crate) fn build() -> Result<PathBuf> {
    let folder = Path::new(FOLDER);
    let (main, on_need) = together(build_modules, build_modules_on_need);
    main.and(on_need)?;
    for (from, to) in [(SCRIPTS, ""), ("assets/scenes", "scenes")] {
        fs::create_dir_all(folder.join(to))?;
        for file in fs::read_dir(from)? {
            let file = file?;
            fs::copy(file.path(), folder.join(to).join(file.file_name()))?;
        }
    }
    fs::copy("assets/pebbles.jpg", folder.join("pebbles.jpg"))?;
    fill_package(folder)?;
    Ok(std::path::absolute(folder)?)
}

/// Copies the viewer, without the page around it, to where `npm pack` takes it from.
fn fill_package(folder: &Path) -> Result<()> {
    let package = Path::new(PACKAGE_FOLDER);
    if package.exists() {
        fs::remove_dir_all(package)?;
    }
    fs::create_dir_all(package.join("codecs"))?;
    let mut names = vec!["pebbles.jpg".to_owned(), "tidemark.d.ts".to_owned()];
    for (name, _) in MODULES {
        names.extend([format!("{name}.js"), format!("{name}_bg.wasm")]);
    }
    for [name, _, file] in ON_NEED {
        names.extend([format!("{name}.js"), format!("codecs/{file}")]);
    }
    for file in fs::read_dir(SCRIPTS)? {
        let name = file?.file_name().to_string_lossy().into_owned();
        if name.ends_with(".js") && !name.starts_with("page") {
            names.push(name);
        }
    }
    for name in names {
        fs::copy(folder.join(&name), package.join(&name))?;
    }
    for licence in ["LICENSE-APACHE", "LICENSE-MIT", "NOTICE"] {
        fs::copy(licence, package.join(licence))?;
    }
    Ok(())
}
