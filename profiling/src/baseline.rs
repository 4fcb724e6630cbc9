//! Compares a benchmark with the JSON of an earlier one.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use tidemark_core::one_line;

use crate::{Bench, Run, Spread};

/// Between shorter times than this, a ratio is only noise.
const LEAST_MS: f64 = 0.02;

/// An earlier benchmark.
#[derive(Debug, Deserialize)]
pub struct Baseline {
    subject: Option<String>,
    scene: Option<String>,
    runs: Vec<EarlierRun>,
}

#[derive(Debug, Deserialize)]
struct EarlierRun {
    backend: String,
    device: String,
    size: [u32; 2],
    threads: usize,
    frame_ms: Spread,
    submit_ms: f64,
    stages: BTreeMap<String, f64>,
}

/// One backend, then and now.
#[derive(Clone, Debug, Serialize)]
pub struct Comparison {
    /// Its name.
    pub backend: &'static str,
    /// Why the two may not be comparable.
    pub caveats: Vec<String>,
    /// The frame's times, then the stages'.
    pub changes: Vec<Change>,
}

/// One time, then and now. A stage may be in only one of them.
#[derive(Clone, Debug, Serialize)]
pub struct Change {
    /// What was timed.
    pub name: String,
    /// In the baseline.
    pub before_ms: Option<f64>,
    /// In this benchmark.
    pub now_ms: Option<f64>,
}

impl Change {
    /// Before, now and the change, as text.
    pub(crate) fn cells(&self) -> [String; 3] {
        let time = |time: Option<f64>| time.map_or("-".into(), |time| format!("{time:.2}"));
        let ratio = self
            .now_ms
            .zip(self.before_ms)
            .filter(|&(now, before)| now.max(before) >= LEAST_MS)
            .map(|(now, before)| now / before)
            .filter(|it| it.is_finite());
        [time(self.before_ms), time(self.now_ms), ratio.map_or("-".into(), |it| format!("{:+.1}%", 100.0 * (it - 1.0)))]
    }
}

impl Baseline {
    /// Reads what `bench --json` printed. PowerShell saves that as UTF-16.
    pub fn from_json(bytes: &[u8]) -> serde_json::Result<Self> {
        serde_json::from_str(&encoding_rs::UTF_8.decode(bytes).0)
    }

    /// Each run against the earlier one on the same backend.
    pub fn compare(&self, bench: &Bench) -> Vec<Comparison> {
        let compare = |run: &Run| {
            let Some(earlier) = self.runs.iter().find(|it| it.backend == run.backend) else {
                let caveats = vec!["the baseline has no run on this backend".into()];
                return Comparison { backend: run.backend, caveats, changes: Vec::new() };
            };
            let subject = self.subject.as_ref().filter(|&it| *it != bench.subject);
            let view = self
                .scene
                .as_ref()
                .filter(|&it| *it != bench.scene)
                .map(|_| "the baseline had another view or other settings".into());
            let caveats = subject
                .map(|it| format!("the baseline's subject was {it:?}"))
                .or(view)
                .into_iter()
                .chain(earlier.caveats(run));
            Comparison { backend: run.backend, caveats: caveats.collect(), changes: earlier.changes(run) }
        };
        bench.runs.iter().map(compare).collect()
    }
}

impl EarlierRun {
    fn caveats(&self, run: &Run) -> impl Iterator<Item = String> {
        let differences = [
            (self.device != run.device).then(|| format!("the baseline's device was {:?}", self.device)),
            (self.size != run.size).then(|| format!("the baseline's size was {}x{}", self.size[0], self.size[1])),
            (self.threads != run.threads).then(|| format!("the baseline's threads were {}", self.threads)),
        ];
        differences.into_iter().flatten()
    }

    fn changes(&self, run: &Run) -> Vec<Change> {
        let change = |name: &str, before_ms, now_ms| Change { name: one_line(name), before_ms, now_ms };
        let (before, now) = (self.frame_ms, run.frame_ms);
        let whole = [
            ("frame, mean", before.mean, now.mean),
            ("frame, median", before.median, now.median),
            ("frame, 99th", before.p99, now.p99),
            ("submit", self.submit_ms, run.submit_ms),
        ];
        let whole =
            whole.into_iter().filter(|it| it.2 > 0.0).map(|(name, before, now)| change(name, Some(before), Some(now)));
        let stages = run.stages.iter().map(|&(name, now)| change(name, self.stages.get(name).copied(), Some(now)));
        let gone = self.stages.iter().filter(|(name, _)| run.stage(name).is_none());
        whole.chain(stages).chain(gone.map(|(name, &before)| change(name, Some(before), None))).collect()
    }
}
