//! Runs `tests/page`, which holds the web page to this program's pictures in real browsers.

use std::fs;
use std::process::Command;

use tidemark_tests::camera_files::{colmap_binary, inria, random_views};
use tidemark_tests::generate::cloud;
use tidemark_tests::writers;

#[test]
#[ignore = "needs the built page, Node, Chromium and Firefox"]
fn in_browsers() {
    let shell = crate::places::shell();
    fs::create_dir(shell.0.path().join("my sog")).unwrap();
    for (name, bytes) in writers::sog_files(&cloud(2, 300, 0.1, 0), 0, 2) {
        fs::write(shell.0.path().join("my sog").join(name), bytes).unwrap();
    }
    let mut views = random_views(1, 3);
    for view in &mut views {
        view.size = [240, 160].into();
    }
    let [cameras, images] = colmap_binary(&views, 2);
    shell.write("model/cameras.bin", cameras);
    shell.write("model/images.bin", images);
    shell.write("cameras.json", inria(&views[1..]).to_string());
    for file in ["viewer", "page", "site", "stream"] {
        let folder = env!("CARGO_MANIFEST_DIR");
        let output = Command::new("node")
            .arg(format!("{folder}/../../tests/page/{file}.test.js"))
            .current_dir(shell.0.path())
            .env("TIDEMARK", env!("CARGO_BIN_EXE_tidemark"))
            .output()
            .unwrap();
        assert!(
            output.status.success(),
            "{}",
            String::from_utf8_lossy(&[output.stdout, output.stderr].concat())
        );
    }
}
