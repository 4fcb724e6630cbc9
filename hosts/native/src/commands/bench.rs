//! `bench`.

use std::io::{self, Write};
use std::time::Duration;

use anyhow::Result;
use tidemark_backends::Choice;
use tidemark_core::components::Turntable;
use tidemark_core::{BackendKind, Engine, Frame, Readback, RenderError};
use tidemark_profiling::{measure, psnr, table};

use super::{frame_progress, print};
use crate::cli::BenchArgs;
use crate::subject::Subject;

/// Two degrees a frame.
const TURN: Duration = Duration::from_secs(3);

pub(crate) fn bench(args: &BenchArgs) -> Result<()> {
    let runtime = args.common.threads.runtime()?;
    let open = |backend| tidemark_backends::open(&Choice { backend, adapter: args.common.adapter.clone() }, &runtime);
    let mut backends = args.backend.iter().map(|wanted| open(wanted.0)).collect::<Result<Vec<_>, _>>()?;
    for kind in BackendKind::ALL.into_iter().filter(|_| args.backend.is_empty()) {
        match open(Some(kind)) {
            Err(error @ RenderError::Unavailable(..)) => _ = writeln!(io::stderr(), "tidemark: {error}"),
            backend => backends.push(backend?),
        }
    }

    let mut stopwatch = runtime.stopwatch();
    let Subject { scene, mut world, .. } = Subject::open(&args.subject, &args.common, false, &runtime)?;
    let load_ms = stopwatch.lap().as_secs_f64() * 1e3;
    world.query_mut::<&mut Turntable>().into_iter().for_each(|turntable| turntable.period = TURN);
    let mut engine = Engine::new(world, scene.size, open(Some(BackendKind::Cpu))?, runtime.clone());
    let mut on_cpu = Frame::default();
    engine.draw(Readback::Pixels, &mut on_cpu)?;

    let (mut runs, frames) = (Vec::new(), args.frames as usize);
    for backend in backends {
        let progress = frame_progress(backend.adapter().backend.name(), frames)?;
        engine.set_backend(backend);
        engine.seek(Duration::ZERO);
        let mut run = measure(&mut engine, &runtime, frames, || progress.inc(1))?;
        (run.load_ms, run.psnr_db) =
            (load_ms, Some(psnr(&run.picture, &on_cpu.pixels)).filter(|psnr| psnr.is_finite()));
        runs.push(run);
    }
    if args.json {
        return print(serde_json::to_string_pretty(&serde_json::json!({ "runs": runs }))?);
    }
    let (subject, size, threads) = (args.subject.display(), scene.size, runtime.threads());
    print(format_args!("{subject}: {size}, frames {frames}, threads {threads}, loaded in {load_ms:.0} ms\n"))?;
    print(table(&runs).trim_end())
}
