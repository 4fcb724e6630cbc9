//! Checks that take too long for CI. They look at the last commit, as a stranger would get it.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};

use crate::{command, output, run, target};

pub(crate) fn check() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let here = std::env::current_dir()?;
    // One folder for the release builds, so that they share the libraries.
    let folder = folder.path();
    let builds = std::path::absolute(target().join("release-check"))?;
    let cargo = |line: &str| {
        let mut cargo = command(&format!("cargo {line}"));
        cargo.current_dir(folder).env("CARGO_TARGET_DIR", &builds);
        cargo
    };
    run(command("git clone --quiet")
        .arg(here)
        .arg(folder.join("clone")))?;
    let url = format!("file://{}", folder.join("clone").display());

    let unpublished = "--exclude tidemark-python --exclude tidemark-survey --exclude tidemark-tests \
        --exclude tidemark-fuzz --exclude tidemark-web --exclude tidemark-web-codecs \
        --exclude tidemark-web-contacts --exclude xtask";
    // Cargo takes a packaged version to be unchanging, so in a folder that lasts it would verify
    // the last check's crates.
    run(cargo(&format!(
        "package --locked --manifest-path clone/Cargo.toml --workspace {unpublished}"
    ))
    .env("CARGO_TARGET_DIR", folder.join("packaged")))?;
    carry_the_licences(&folder.join("packaged/package"))?;
    run(cargo("install --locked --root from-git tidemark --git").arg(&url))?;
    run(&mut cargo(
        "install --locked --root from-path --path clone/hosts/native",
    ))?;
    write_outside_program(&folder.join("outside"), &url)?;
    run(&mut cargo(
        "run --release --manifest-path outside/Cargo.toml",
    ))?;
    crate::python::install_and_test(&folder.join("clone"), &builds)?;

    fs::remove_dir_all(folder.join("clone"))?;
    for root in ["from-git", "from-path"] {
        draws_every_app(&folder.join(root).join("bin/tidemark"))?;
    }
    crate::lint::reference()?;
    crate::lint::other_platforms()?;
    crate::test::on_neon()?;
    run(command("cargo xtask test wgpu:: vulkan::")
        .env("TIDEMARK_ALL_TUNINGS", "1")
        .env("TIDEMARK_SOAK_FRAMES", "100000")
        .env("RUST_TEST_NOCAPTURE", "1"))
}

/// Cargo leaves each crate that it has verified unpacked in `packages`.
fn carry_the_licences(packages: &Path) -> Result<()> {
    let mut crates = fs::read_dir(packages)?
        .map(|entry| Ok(entry?.path()))
        .collect::<Result<Vec<_>>>()?;
    crates.retain(|path| path.join("Cargo.toml").exists());
    ensure!(
        !crates.is_empty(),
        "no crate is unpacked in {}",
        packages.display()
    );
    for licence in ["LICENSE-APACHE", "LICENSE-MIT"] {
        let text = fs::read(licence)?;
        for folder in &crates {
            let has_it = fs::read(folder.join(licence)).is_ok_and(|packaged| packaged == text);
            ensure!(has_it, "{} lacks the text of {licence}", folder.display());
        }
    }
    Ok(())
}

/// The library's own example, as a program with nothing but the URL.
fn write_outside_program(folder: &Path, url: &str) -> Result<()> {
    let crates = ["tidemark-backends", "tidemark-core"]
        .map(|name| format!("{name} = {{ git = {url:?} }}\n"))
        .concat();
    fs::create_dir_all(folder.join("src"))?;
    fs::write(
        folder.join("Cargo.toml"),
        format!("[package]\nname = 'outside'\nedition = '2024'\n[dependencies]\n{crates}"),
    )?;
    Ok(fs::copy("backends/examples/frame.rs", folder.join("src/main.rs")).map(drop)?)
}

fn draws_every_app(program: &Path) -> Result<()> {
    let anywhere = tempfile::tempdir()?;
    for app in ["core", "scene", "water", "splat"] {
        output(
            Command::new(program)
                .args(["render", app, "-o", "out.ppm"])
                .current_dir(&anywhere),
        )?;
        let picture = fs::read(anywhere.path().join("out.ppm"))?;
        let shades: std::collections::HashSet<_> = picture.iter().collect();
        ensure!(
            shades.len() > 50,
            "{} drew nothing for {app}",
            program.display()
        );
    }
    Ok(())
}
