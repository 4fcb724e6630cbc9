//! `convert`.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::{Context, Result};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use tidemark_convert::{Error, Note, Observer, Progress};

use crate::cli::Threads;
use crate::convert_args::ConvertArgs;

/// What a shell reports for a command that Ctrl-C has ended.
const INTERRUPTED: i32 = 130;

pub(crate) fn convert(args: &ConvertArgs, threads: &Threads) -> Result<()> {
    let inputs = args.inputs()?;
    let runtime = threads.runtime()?;
    let terminal = Terminal::new()?;
    let outcome =
        tidemark_convert::convert(&inputs, &args.output, &args.options(), &runtime, &terminal);
    drop(terminal);

    let name = args.output.display();
    let report = match outcome {
        Ok(report) => report,
        Err(Error::Cancelled) => {
            crate::warn(format_args!("interrupted: {name} is as it was"));
            std::process::exit(INTERRUPTED);
        }
        Err(Error::Input(error)) => return Err(error.into()),
        Err(error) => return Err(error).context(name.to_string()),
    };
    for note in &report.notes {
        let advice = match note {
            Note::UpGuessed { .. } => "; --up-axis sets it",
            Note::FarOff { .. } => "; --translate moves it",
            _ => "",
        };
        crate::warn(format_args!("{note}{advice}"));
    }
    super::print(format_args!(
        "{name}: {} splats, SH degree {}",
        report.splats, report.sh_degree
    ))
}

/// Shows progress if standard error is a terminal, and turns a signal into a request to stop.
pub(super) struct Terminal {
    bar: ProgressBar,
    with_total: ProgressStyle,
    without_total: ProgressStyle,
    is_cancelled: Arc<AtomicBool>,
}

impl Terminal {
    pub(super) fn new() -> Result<Self> {
        let is_cancelled = Arc::new(AtomicBool::new(false));
        let flag = Arc::clone(&is_cancelled);
        // The first signal lets the temporary files be removed. A second does not wait for that.
        ctrlc::set_handler(move || {
            if flag.swap(true, Ordering::Relaxed) {
                std::process::exit(INTERRUPTED);
            }
        })?;
        let with_total = ProgressStyle::with_template(
            "{spinner} {msg:12} {wide_bar} {human_pos}/{human_len} splats",
        )?;
        let without_total = ProgressStyle::with_template("{spinner} {msg:12} {human_pos} splats")?;
        let bar = ProgressBar::no_length()
            .with_style(without_total.clone())
            .with_message("reading")
            .with_finish(ProgressFinish::AndClear);
        bar.enable_steady_tick(Duration::from_millis(100));
        Ok(Self {
            bar,
            with_total,
            without_total,
            is_cancelled,
        })
    }
}

impl Observer for Terminal {
    fn progress(&self, Progress { stage, done, total }: Progress) {
        let style = if total.is_some() {
            &self.with_total
        } else {
            &self.without_total
        };
        self.bar.set_style(style.clone());
        self.bar.update(|state| {
            state.set_len(total.unwrap_or(done) as u64);
            state.set_pos(done as u64);
        });
        self.bar.set_message(stage.name());
    }

    fn is_cancelled(&self) -> bool {
        self.is_cancelled.load(Ordering::Relaxed)
    }
}
