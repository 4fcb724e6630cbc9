//! A site's own page, and its copy of the viewer.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use anyhow::{Context, Result};
use maud::{DOCTYPE, html};

use super::SCENE_FILE;

const STYLE: &str = "body { margin: 0; background: #000 } tidemark-viewer { height: 100dvh }";

/// They give the viewer its threads. Netlify and Cloudflare Pages read this file.
const HEADERS: &str = "/*
  Cross-Origin-Opener-Policy: same-origin
  Cross-Origin-Embedder-Policy: require-corp
";

/// The folder of the built page.
pub(super) fn find(given: Option<&Path>) -> Result<PathBuf> {
    let places = match given {
        Some(folder) => vec![folder.to_owned()],
        None => {
            let program = env::current_exe()?;
            let folders = program.ancestors().skip(1).take(2);
            folders.map(|folder| folder.join("web")).collect()
        }
    };
    let is_built = |folder: &&PathBuf| folder.join("tidemark_web_bg.wasm").is_file();
    places.iter().find(is_built).cloned().with_context(|| {
        format!(
            "the built page is not in {}: in Tidemark's source run `cargo xtask web --no-serve`, \
             and give its target/web with --page",
            places[0].display()
        )
    })
}

/// Makes the site's folder, with all but the subject in it.
pub(super) fn write(built_page: &Path, site: &Path, title: &str) -> io::Result<()> {
    // Users keep scans of their own in the built page's folder, and those stay behind.
    let is_viewers = |file: &Path| {
        file.ends_with("pebbles.jpg")
            || file
                .extension()
                .is_some_and(|it| it == "js" || it == "wasm")
    };
    for folder in ["", "codecs"] {
        let copy = site.join("viewer").join(folder);
        fs::create_dir_all(&copy)?;
        for entry in fs::read_dir(built_page.join(folder))? {
            let entry = entry?;
            if is_viewers(&entry.path()) {
                fs::copy(entry.path(), copy.join(entry.file_name()))?;
            }
        }
    }
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) }
                link rel="icon" href="data:,";
                style { (STYLE) }
                script type="module" src="viewer/tidemark.js" {}
            }
            body {
                tidemark-viewer src=(SCENE_FILE) alt=(title) controls engaged {}
            }
        }
    };
    fs::write(site.join("index.html"), page.into_string())?;
    fs::write(site.join("_headers"), HEADERS)
}
