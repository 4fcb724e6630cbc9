//! Runs side by side, as text.

use crate::Run;

/// One column for each run, with the devices below.
pub fn table(runs: &[Run]) -> String {
    let row = |label: &str, cell: &dyn Fn(&Run) -> String| {
        format!("{label:<20}{}\n", runs.iter().map(|run| format!("{:>11}", cell(run))).collect::<String>())
    };
    let times = |label: &str, time: &dyn Fn(&Run) -> Option<f64>| {
        row(label, &|run| time(run).map_or("-".into(), |time| format!("{time:.2}")))
    };
    let mut text = row("", &|run| run.backend.into());
    text += &times("frame, mean ms", &|run| Some(run.frame_ms.mean));
    text += &times("  median", &|run| Some(run.frame_ms.median));
    text += &times("  99th percentile", &|run| Some(run.frame_ms.p99));
    text += &row("frames a second", &|run| format!("{:.1}", 1e3 / run.frame_ms.mean));
    text += "stages, mean ms\n";
    for name in stage_names(runs) {
        text +=
            &times(&format!("  {name}"), &|run| run.stages.iter().find(|stage| stage.0 == name).map(|stage| stage.1));
    }
    text += &times("submit, mean ms", &|run| (run.submit_ms > 0.0).then_some(run.submit_ms));
    text += &times("first frame, ms", &|run| Some(run.first_frame_ms));
    text += &row("PSNR against cpu", &|run| run.psnr_db.map_or("equal".into(), |psnr| format!("{psnr:.1} dB")));
    text += "\n";
    for run in runs {
        let caveat = if run.software_gpu { ": a software GPU, which says little about a real one" } else { "" };
        text += &format!("{:<7} {}, {}{caveat}\n", run.backend, run.device, run.driver);
    }
    text
}

/// Every stage once, each after the stage that it follows in its own run.
fn stage_names(runs: &[Run]) -> Vec<&'static str> {
    let mut names = Vec::new();
    for run in runs {
        let mut next = 0;
        for &(name, _) in &run.stages {
            next = 1 + names.iter().position(|&known| known == name).unwrap_or_else(|| {
                names.insert(next, name);
                next
            });
        }
    }
    names
}
