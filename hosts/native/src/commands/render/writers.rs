//! Threads that encode and write frames while the next are drawn. A GPU draws a frame many times as
//! fast as one thread compresses it.

use std::sync::mpsc::sync_channel;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;

use anyhow::{Context, Result, anyhow};
use tidemark_core::{Frame, Size, memory};

/// The most memory that all writers take together.
const MAX_BYTES: usize = 1 << 30;
/// An upper estimate of a writer's memory for a pixel: a frame's copy, and its encoding.
const PIXEL_BYTES: usize = 96;

/// Gives a frame to a writer, and waits if none is free.
type HandOver<'a> = &'a (dyn Fn(usize, &Frame) -> Result<()> + Sync);

/// Runs `draw`, and `write` for each frame that it hands over, on at most `threads` other threads.
/// The first error stops both.
pub(super) fn with_writers(
    threads: usize,
    sizes: &[Size],
    write: impl Fn(usize, &Frame) -> Result<()> + Sync,
    draw: impl FnOnce(HandOver<'_>) -> Result<()>,
) -> Result<()> {
    let pixels = sizes.iter().map(|size| size.area()).max().unwrap_or(1);
    let count = threads
        .min(sizes.len())
        .min(MAX_BYTES / (pixels * PIXEL_BYTES));
    let failure = Mutex::new(None);
    let drawn = thread::scope(|scope| {
        let (sender, receiver) = sync_channel::<(usize, Frame)>(0);
        // Only the writers hold it, so a frame never waits for writers that have all ended.
        let receiver = Arc::new(Mutex::new(receiver));
        for receiver in vec![receiver; count.max(1)] {
            let next = move || lock(&receiver).recv();
            let (write, failure) = (&write, &failure);
            let work = move || {
                while let Ok((index, frame)) = next() {
                    if let Err(error) = write(index, &frame) {
                        lock(failure).get_or_insert(error);
                    }
                }
            };
            let writer = thread::Builder::new().name("writer".into());
            writer
                .spawn_scoped(scope, work)
                .context("cannot start threads")?;
        }
        draw(&|index, frame| {
            if let Some(error) = lock(&failure).take() {
                return Err(error);
            }
            memory::claim(frame.size.area() * PIXEL_BYTES)?;
            (sender.send((index, frame.clone()))).map_err(|_| anyhow!("the writers have stopped"))
        })
    });
    drawn?;
    lock(&failure).take().map_or(Ok(()), Err)
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
