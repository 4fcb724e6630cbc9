//! Times a run of frames on one backend.

use std::hash::Hasher;
use std::time::Duration;

use serde::{Serialize, Serializer};
use tidemark_core::scene::Scene;
use tidemark_core::{Counts, DeviceKind, Engine, Frame, GpuCounts, Readback, RenderError, Stages};

use crate::{Comparison, Machine, Noise, Spread};

/// How far the clock moves between frames.
const FRAME_STEP: Duration = Duration::from_nanos(1_000_000_000 / 60);
/// Frames that are drawn first and not timed, beyond the one that makes the picture.
const WARM_UP_FRAMES: usize = 3;
/// The stages that the host times.
const SYSTEMS: [&str; 5] = ["step", "sort", "stream", "glare", "pack"];

/// One subject on several backends.
#[derive(Clone, Debug, Serialize)]
pub struct Bench {
    /// The app's or the file's name.
    pub subject: String,
    /// Differs when the scene does: its view, its settings or its files' names. See [`scene_hash`].
    pub scene: String,
    /// Its splats and triangles, which tell apart two files of one name.
    pub primitives: u64,
    /// What it ran on.
    pub machine: Machine,
    /// One for each backend.
    pub runs: Vec<Run>,
    /// Against an earlier benchmark, if one was given.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub changes: Vec<Comparison>,
    /// The CPU backend's picture at clock 0.
    #[serde(skip)]
    pub reference: Vec<[u8; 4]>,
}

impl Bench {
    /// Every stage once, each after the stage that it follows in its own run.
    pub(crate) fn stage_names(&self) -> Vec<&'static str> {
        let mut names = Vec::new();
        for run in &self.runs {
            let mut next = 0;
            for &(name, _) in &run.stages {
                next = 1 + names
                    .iter()
                    .position(|&known| known == name)
                    .unwrap_or_else(|| {
                        names.insert(next, name);
                        next
                    });
            }
        }
        names
    }
}

/// One backend's results. Times are in milliseconds.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Run {
    /// The backend's name.
    pub backend: &'static str,
    /// The adapter's name.
    pub device: String,
    /// The API and driver beneath, or the SIMD level.
    pub driver: String,
    /// Whether the device is a GPU driver that runs on the CPU, whose times say little about a real
    /// GPU.
    pub software_gpu: bool,
    /// Width and height.
    pub size: [u32; 2],
    /// The host's threads.
    pub threads: usize,
    /// Frames that were timed.
    pub frames: usize,
    /// Reading or generating the subject. The caller fills it in.
    pub load_ms: f64,
    /// The first frame, with its uploads and shader compilation.
    pub first_frame_ms: f64,
    /// From `step` until the backend has finished, without readback or waiting for streamed parts.
    pub frame_ms: Spread,
    /// The mean CPU time that a GPU backend spends recording and submitting a frame.
    pub submit_ms: f64,
    /// The mean time of each system and pass.
    #[serde(serialize_with = "as_map")]
    pub stages: Vec<(&'static str, f64)>,
    /// How far those times can be trusted.
    pub noise: Noise,
    /// How much work a frame was.
    pub counts: MeanCounts,
    /// The picture at clock 0 against the CPU backend's; `None` if they are equal. The caller fills
    /// it in.
    pub psnr_db: Option<f64>,
    /// The picture at clock 0.
    #[serde(skip)]
    pub picture: Vec<[u8; 4]>,
    /// The time of each frame, in order.
    #[serde(skip)]
    pub times: Vec<f64>,
}

impl Run {
    pub(crate) fn likeness(&self) -> String {
        self.psnr_db
            .map_or("equal".into(), |psnr| format!("{psnr:.1} dB"))
    }

    /// The mean time of a stage, if it has that one.
    pub fn stage(&self, name: &str) -> Option<f64> {
        self.stages
            .iter()
            .find(|stage| stage.0 == name)
            .map(|stage| stage.1)
    }
}

/// Hashes a scene, without its size or its folders.
pub fn scene_hash(scene: &Scene) -> String {
    let mut hasher = fnv::FnvHasher::default();
    hasher.write(
        Scene {
            size: Default::default(),
            ..scene.clone()
        }
        .without_folders()
        .to_toml()
        .as_bytes(),
    );
    format!("{:016x}", hasher.finish())
}

fn as_map<S: Serializer>(pairs: &[(&'static str, f64)], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(pairs.iter().copied())
}

/// The means of a run's [`Counts`], rounded. Only a GPU backend has those that are optional.
#[derive(Clone, Copy, Debug, Default, Serialize)]
#[allow(
    missing_docs,
    reason = "they are the fields of `Counts` and `GpuCounts`"
)]
pub struct MeanCounts {
    pub splats: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dispatches: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub longest_list: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bytes_moved: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub narrowest_dispatch: Option<u64>,
}

impl MeanCounts {
    fn of(frames: &[Counts]) -> Self {
        let len = frames.len().max(1) as u64;
        let mean = |sum: u64| (sum + len / 2) / len;
        let on_gpu = |count: fn(GpuCounts) -> u64| {
            frames
                .iter()
                .map(|frame| frame.gpu.map(count))
                .sum::<Option<u64>>()
                .map(mean)
        };
        Self {
            splats: mean(frames.iter().map(|frame| frame.splats).sum()),
            dispatches: on_gpu(|it| it.dispatches.into()),
            longest_list: on_gpu(|it| it.longest_list.into()),
            bytes_moved: on_gpu(|it| it.bytes_moved),
            narrowest_dispatch: on_gpu(|it| it.narrowest_dispatch),
        }
    }
}

fn milliseconds(time: Duration) -> f64 {
    time.as_secs_f64() * 1e3
}

/// Each stage's time in each frame. A GPU may time the passes of only some frames, and the others
/// are then left out.
fn stage_times(mut frames: Vec<Stages>) -> Vec<(&'static str, Vec<f64>)> {
    let has_passes = |stages: &Stages| stages.iter().any(|(name, _)| !SYSTEMS.contains(&name));
    if frames.iter().any(has_passes) {
        frames.retain(has_passes);
    }
    let mut all = Stages::default();
    all.extend(frames.iter().flat_map(Stages::iter));
    let time_in = |frame: &Stages, stage| {
        frame
            .iter()
            .find(|it| it.0 == stage)
            .map_or(0.0, |it| milliseconds(it.1))
    };
    all.iter()
        .map(|(name, _)| {
            (
                name,
                frames.iter().map(|frame| time_in(frame, name)).collect(),
            )
        })
        .collect()
}

/// Warms up, then draws `frames` frames, 1/60 s apart on the clock, waiting for each. `progress` is
/// called after each.
pub fn measure(
    engine: &mut Engine,
    frames: usize,
    progress: impl Fn(),
) -> Result<Run, RenderError> {
    let runtime = engine.runtime().clone();
    let mut frame = Frame::default();
    let mut stopwatch = runtime.stopwatch();
    let _run = tracing::info_span!("run", name = engine.adapter().backend.name()).entered();
    let mut warming_up = Some(tracing::info_span!("warm-up").entered());
    engine.draw(Readback::Pixels, &mut frame)?;
    let first_frame_ms = milliseconds(stopwatch.lap());
    let picture = std::mem::take(&mut frame.pixels);

    let mut times = Vec::new();
    let mut stages = Vec::new();
    let mut submit_times = Vec::new();
    let mut counts = Vec::new();
    for index in 0..WARM_UP_FRAMES + frames {
        warming_up.take_if(|_| index == WARM_UP_FRAMES);
        stopwatch.lap();
        engine.step(FRAME_STEP);
        engine.draw(Readback::Nothing, &mut frame)?;
        if index >= WARM_UP_FRAMES {
            // A viewer would have loaded in the background. The stage still shows the wait.
            let streaming = frame.stages.iter().find(|(name, _)| *name == "stream");
            let waited = streaming.map_or(Duration::ZERO, |(_, time)| time);
            times.push(milliseconds(stopwatch.lap().saturating_sub(waited)));
            stages.push(frame.stages.clone());
            submit_times.push(milliseconds(frame.submit_time));
            counts.push(frame.counts);
            progress();
        }
    }
    let adapter = engine.adapter();
    let stages = stage_times(stages);
    let noise = Noise {
        frame_ms: Spread::of_jitter(&times),
        submit_ms: Spread::of_jitter(&submit_times).mean,
        stages: stages
            .iter()
            .map(|(name, times)| (name.to_string(), Spread::of_jitter(times).mean))
            .collect(),
    };
    Ok(Run {
        backend: adapter.backend.name(),
        device: adapter.name.clone(),
        driver: adapter.driver.clone(),
        software_gpu: adapter.kind == DeviceKind::Software,
        size: engine.size.sides().into(),
        threads: runtime.threads(),
        frames,
        load_ms: 0.0,
        first_frame_ms,
        frame_ms: Spread::of(times.clone()),
        times,
        submit_ms: Spread::of(submit_times).mean,
        stages: stages
            .into_iter()
            .map(|(name, times)| (name, Spread::of(times).mean))
            .collect(),
        noise,
        counts: MeanCounts::of(&counts),
        psnr_db: None,
        picture,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn frames_without_timestamps_do_not_lower_the_means() {
        let frame = |names: &[&'static str]| {
            let mut stages = Stages::default();
            stages.extend(names.iter().map(|&name| (name, Duration::from_millis(2))));
            stages
        };
        assert_eq!(
            stage_times(vec![frame(&["sort"]), frame(&["sort", "blend"])]),
            [("sort", vec![2.0]), ("blend", vec![2.0])]
        );
        assert_eq!(
            stage_times(vec![frame(&["sort"]); 2]),
            [("sort", vec![2.0; 2])]
        );
    }
}
