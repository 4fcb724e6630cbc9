//! Runs `tests/page`, which holds the web page to this program's pictures in real Chromium.

use std::fs;
use std::process::Command;

use tidemark_tests::generate::cloud;
use tidemark_tests::writers;

#[test]
#[ignore = "needs the built page, Node and Chromium"]
fn in_chromium() {
    let shell = crate::places::shell();
    fs::create_dir(shell.0.path().join("my sog")).unwrap();
    for (name, bytes) in writers::sog_files(&cloud(2, 300, 0.1, 0), 0, 2) {
        fs::write(shell.0.path().join("my sog").join(name), bytes).unwrap();
    }
    let mut node = Command::new("node");
    node.arg(concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/../../tests/page/page.test.js"
    ))
    .current_dir(shell.0.path());
    let output = node
        .env("TIDEMARK", env!("CARGO_BIN_EXE_tidemark"))
        .output()
        .unwrap();
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&[output.stdout, output.stderr].concat())
    );
}
