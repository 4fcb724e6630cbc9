//! `bench`.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use tidemark_core::components::{MeshInstance, Splats, Turntable};
use tidemark_core::hecs::World;
use tidemark_core::{BackendKind, Engine, Frame, Readback, RenderError};
use tidemark_profiling::{
    Baseline, Bench, Machine, changes_table, measure, psnr, report, scene_hash, table,
};

use super::render::warn_of_parts;
use super::{frame_progress, print};
use crate::cli::BenchArgs;
use crate::files::Files;
use crate::subject::Subject;

/// Two degrees a frame.
const TURN: Duration = Duration::from_secs(3);

pub(crate) fn bench(args: &BenchArgs, files: &Files) -> Result<()> {
    let read = |path: &std::path::Path| {
        Baseline::from_json(&files.read(path)?)
            .with_context(|| format!("{}: not what `bench --json` prints", path.display()))
    };
    let baseline = args.baseline.as_deref().map(read).transpose()?;
    if let Some(path) = &args.report {
        files.check(path)?;
    }
    let mut bench = run(args, files)?;
    if let Some(baseline) = &baseline {
        bench.changes = baseline.compare(&bench);
    }
    if args.json {
        print(serde_json::to_string_pretty(&bench)?)?;
    } else {
        print((table(&bench) + &changes_table(&bench.changes)).trim_end())?;
    }
    if let Some(path) = &args.report {
        let page = report(&bench)?;
        files.replace(path, |out| out.write_all(page.as_bytes()))?;
    }
    let Some((threshold, baseline)) = args.threshold.zip(baseline) else {
        return Ok(());
    };
    let mut failures = Vec::from_iter(bench.changes.iter().filter_map(|it| it.failure(threshold)));
    if args.backend.is_empty() {
        let missing = baseline.missing_from(&bench);
        failures
            .extend(missing.map(|name| format!("the baseline has {name:?}, which did not run")));
    }
    ensure!(failures.is_empty(), "{}", failures.join("; "));
    Ok(())
}

fn run(args: &BenchArgs, files: &Files) -> Result<Bench> {
    let runtime = args.common.threads.runtime()?;
    let open = |backend| tidemark_backends::open(&args.common.choice(backend), &runtime);
    let mut backends = args
        .backend
        .iter()
        .map(|wanted| open(wanted.0))
        .collect::<Result<Vec<_>, _>>()?;
    for kind in BackendKind::ALL
        .into_iter()
        .filter(|_| args.backend.is_empty())
    {
        match open(Some(kind)) {
            Err(error @ RenderError::Unavailable(..)) => crate::warn(error),
            backend => backends.push(backend?),
        }
    }

    let mut stopwatch = runtime.stopwatch();
    let subject = Subject::find(&args.subject, files, &runtime)?
        .at(args.time)
        .with(&args.common)?;
    let (scene, mut world) = subject.spawn(false)?;
    let load_ms = stopwatch.lap().as_secs_f64() * 1e3;
    for turntable in world.query_mut::<&mut Turntable>() {
        turntable.period = TURN;
    }
    let mut engine = Engine::new(
        world,
        scene.size,
        open(Some(BackendKind::Cpu))?,
        runtime.clone(),
    );
    let start = Duration::from_secs_f64(scene.time);
    let mut on_cpu = Frame::default();
    engine.seek(start);
    engine.draw(Readback::Pixels, &mut on_cpu)?;

    let mut runs = Vec::new();
    let frames = args.frames as usize;
    for backend in backends {
        let progress = frame_progress(backend.adapter().backend.name(), frames)?;
        engine.set_backend(backend);
        engine.seek(start);
        let mut run = measure(&mut engine, frames, || progress.inc(1))?;
        warn_of_parts(&mut engine);
        run.load_ms = load_ms;
        run.psnr_db = Some(psnr(&run.picture, &on_cpu.pixels)).filter(|psnr| psnr.is_finite());
        runs.push(run);
    }
    // A report is for sharing, and folders can name people.
    let subject = args
        .subject
        .file_name()
        .unwrap_or(args.subject.as_os_str())
        .to_string_lossy()
        .into();
    Ok(Bench {
        subject,
        scene: scene_hash(&scene),
        primitives: primitives(&engine.world),
        machine: Machine::this(),
        runs,
        changes: Vec::new(),
        reference: on_cpu.pixels,
    })
}

/// A world's splats and triangles.
fn primitives(world: &World) -> u64 {
    let splats: u64 = world
        .query::<&Splats>()
        .iter()
        .map(Splats::splat_count)
        .sum();
    let triangles: usize = world
        .query::<&MeshInstance>()
        .iter()
        .map(|it| it.mesh.triangles().len())
        .sum();
    splats + triangles as u64
}
