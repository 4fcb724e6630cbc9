//! Runs long work without the GIL, and stops it on Ctrl-C.
//!
//! Python runs signal handlers only on its main thread, and only when it is asked to. So the work
//! gets a thread of its own, while the caller's waits and asks.

use std::any::Any;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use pyo3::Python;
use tidemark_core::Runtime;
use tidemark_core::loader::Monitor;

use crate::failure::{Failure, Result};

const SIGNAL_INTERVAL: Duration = Duration::from_millis(50);
/// As a main thread has on Linux, since GPU drivers compile shaders on their caller's stack.
const STACK_BYTES: usize = 8 << 20;

/// If a signal's handler raises an exception, `work`'s monitor is cancelled. The exception is
/// returned once `work` has ended, so that it can remove its temporary files.
pub(crate) fn run<T: Send>(
    py: Python<'_>,
    work: impl FnOnce(&Monitor) -> Result<T> + Send,
) -> Result<T> {
    let monitor = &Monitor::default();
    py.detach(|| {
        thread::scope(|scope| {
            let (running, ended) = mpsc::channel::<()>();
            let builder = thread::Builder::new().name("tidemark".into());
            let worker = builder
                .stack_size(STACK_BYTES)
                .spawn_scoped(scope, move || {
                    let _running = running;
                    work(monitor)
                });
            let worker = worker.map_err(no_threads)?;

            let mut signal = Ok(());
            while signal.is_ok()
                && ended.recv_timeout(SIGNAL_INTERVAL) == Err(RecvTimeoutError::Timeout)
            {
                // A daemon thread may outlast the interpreter.
                signal = Python::try_attach(|py| py.check_signals()).unwrap_or(Ok(()));
            }
            if signal.is_err() {
                monitor.cancel();
            }
            let outcome = worker.join();
            signal?;
            outcome.unwrap_or_else(|panic| Err(internal_error(&*panic)))
        })
    })
}

/// Fails once the work has been cancelled. The signal's exception takes this one's place.
pub(crate) fn check(monitor: &Monitor) -> Result<()> {
    if monitor.is_cancelled() {
        return Err(Failure::runtime("interrupted"));
    }
    Ok(())
}

/// Starts a pool of threads. 0 is one for each core.
pub(crate) fn runtime(threads: usize) -> Result<Runtime> {
    Runtime::native(threads).map_err(no_threads)
}

/// Lets a monitor stop a conversion.
pub(crate) struct Observer<'a>(pub(crate) &'a Monitor);

impl tidemark_convert::Observer for Observer<'_> {
    fn is_cancelled(&self) -> bool {
        self.0.is_cancelled()
    }
}

fn no_threads(error: impl std::fmt::Display) -> Failure {
    Failure::runtime(format_args!("cannot start threads: {error}"))
}

fn internal_error(panic: &(dyn Any + Send)) -> Failure {
    let text = panic.downcast_ref::<String>().map(String::as_str);
    let text = text.or(panic.downcast_ref::<&str>().copied());
    Failure::runtime(format_args!(
        "a bug in Tidemark: {}",
        text.unwrap_or("it gave no message")
    ))
}
