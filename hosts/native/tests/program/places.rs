//! Budgets and streamed scans, on the command line and in the window.

use std::fs;

use tidemark_profiling::psnr;
use tidemark_tests::meadow::{self, Dialect};

use crate::shell::Shell;

const VIEW: &str = "--size 160x90 --eye 0,0.6,2.6 --target 0,0,0 --fov 70";

/// With the folder `meadow`.
pub(crate) fn shell() -> Shell {
    let shell = Shell::new();
    for (name, bytes) in meadow::files(Dialect::Measured) {
        shell.write(&format!("meadow/{name}"), bytes);
    }
    shell
}

#[test]
fn bench_keeps_to_a_budget_and_a_picture_remembers_its_own() {
    let shell = shell();
    let bench = shell.json(&format!(
        "bench meadow {VIEW} --budget 9k --frames 5 --json"
    ));
    let splats = bench["runs"][0]["counts"]["splats"].as_u64().unwrap();
    assert!((5000..=9000).contains(&splats), "{splats}");
    assert_eq!(bench["primitives"], 32_768);

    shell.ok(&format!("render meadow {VIEW} -o exact.png"));
    shell.ok(&format!("render meadow {VIEW} --budget 9000 -o cut.png"));
    shell.ok("render cut.png -o again.png");
    let [exact, cut, again] = ["exact.png", "cut.png", "again.png"].map(|it| shell.picture(it));
    assert!(cut == again && (24.0..50.0).contains(&psnr(&cut, &exact)));
    assert!(
        shell
            .fails("render meadow --budget 0 -o -", 2)
            .contains("1 or more")
    );
}

#[test]
fn a_missing_part_is_a_warning_with_a_budget_and_an_error_without() {
    let shell = shell();
    fs::remove_dir_all(shell.0.path().join("meadow/0_0")).unwrap();
    let line = format!("render meadow {VIEW} -o out.png");
    assert!(shell.fails(&line, 1).contains("0_0/meta.json"));
    let warnings = shell.fails(&format!("{line} --budget 1M --frames 0..1"), 0);
    assert!(warnings.contains("0_0/meta.json") && warnings.lines().count() == 1);
}

mod window {
    use tidemark_tests::display::Display;
    use tidemark_tests::{Rig, eventually, on_every_backend};

    use super::*;

    on_every_backend!(
        #[ignore = "needs Xvfb and xdotool"]
        [a_place_streams_and_its_screenshot_is_exact]
    );

    fn a_place_streams_and_its_screenshot_is_exact(rig: &Rig) {
        let shell = shell();
        let display = Display::start();
        let mut command = shell.command(&format!("view meadow {VIEW} --backend {}", rig.kind));
        let _program = shell.start(command.env("DISPLAY", &display.name));
        display.sees("the meadow", |shot| {
            shot.pixels.iter().any(|it| it[1] > 120 && it[2] < 80)
        });
        display.act("windowfocus --sync W key p");
        eventually("it is saved", || {
            shell.log().contains("saved").then_some(())
        });
        shell.ok("render tidemark.png -o exact.png");
        let [saved, exact] = ["tidemark.png", "exact.png"].map(|it| shell.picture(it));
        assert!(psnr(&saved, &exact) > 45.0);
    }
}
