//! Loads that run while frames go on.
//!
//! A [`Loader`] opens no file and starts no thread. Starting a load gives the host a [`Job`] to run
//! where it likes, and the job asks for bytes through a [`Library`] that the host has made. The host
//! answers those requests on the job's own thread, straight into the reader's buffer: a trip
//! through the drawing thread would cost each one a frame and a copy.

use std::io::{self, Read, Seek, SeekFrom};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::formats::File;
use crate::scene::Library;

/// The work of one load. A host with no thread to spare calls it at once.
pub type Job = Box<dyn FnOnce() + Send>;

/// How far a load has read in the file that it is reading.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Progress {
    /// From the file's start.
    pub read_bytes: u64,
    /// The file's length.
    pub file_bytes: u64,
}

impl Progress {
    /// From 0 to 1.
    pub fn fraction(self) -> f64 {
        (self.read_bytes as f64 / self.file_bytes.max(1) as f64).min(1.0)
    }
}

/// Keeps the loads that are under way, at most one for each key, until their results are polled.
/// Dropping it cancels them.
///
/// ```
/// use tidemark_core::Runtime;
/// use tidemark_core::loader::Loader;
/// use tidemark_core::scene::Library;
///
/// let mut loader = Loader::default();
/// let library = Library::on_disk(&Runtime::default());
/// let job = loader.start("garden", |monitor| monitor.watch(library).scan("missing.spz"));
/// let thread = std::thread::spawn(job);
///
/// // A host would draw frames, and poll after each.
/// thread.join().unwrap();
/// assert!(matches!(loader.poll(), Some(("garden", Err(_)))));
/// ```
pub struct Loader<K, T> {
    loads: Vec<(K, Load<T>)>,
}

struct Load<T> {
    monitor: Monitor,
    /// Shared with the job, for as long as that exists.
    result: Arc<Mutex<Option<T>>>,
}

impl<T> Drop for Load<T> {
    fn drop(&mut self) {
        // The library of a finished load lives on in its result, and must still open files.
        if !self.monitor.0.is_finished.load(Ordering::Relaxed) {
            self.monitor.cancel();
        }
    }
}

impl<K, T> Default for Loader<K, T> {
    fn default() -> Self {
        Self { loads: Vec::new() }
    }
}

impl<K: PartialEq, T: Send + 'static> Loader<K, T> {
    /// Starts a load, which supersedes any other with this key. If the job is dropped or panics,
    /// the load has no result.
    #[must_use = "nothing is loaded until the job is run"]
    pub fn start(&mut self, key: K, work: impl FnOnce(&Monitor) -> T + Send + 'static) -> Job {
        self.cancel(&key);
        let monitor = Monitor::default();
        let result = Arc::new(Mutex::new(None));
        let load = Load {
            monitor: monitor.clone(),
            result: Arc::clone(&result),
        };
        self.loads.push((key, load));
        Box::new(move || {
            let outcome = work(&monitor);
            monitor.0.is_finished.store(true, Ordering::Relaxed);
            *lock(&result) = Some(outcome);
        })
    }

    /// The load will have no result, and its job fails at its next request for a file or for bytes.
    pub fn cancel(&mut self, key: &K) {
        self.loads.retain(|(other, _)| other != key);
    }

    /// Cancels every load.
    pub fn cancel_all(&mut self) {
        self.loads.clear();
    }

    /// The link to a load that has started, until its result is polled.
    pub fn monitor(&self, key: &K) -> Option<&Monitor> {
        let (_, load) = self.loads.iter().find(|(other, _)| other == key)?;
        Some(&load.monitor)
    }

    /// `None` unless the load is reading a file.
    pub fn progress(&self, key: &K) -> Option<Progress> {
        *lock(&self.monitor(key)?.0.progress)
    }

    /// Takes the result of a finished load, the earliest started first. It never waits for a job.
    pub fn poll(&mut self) -> Option<(K, T)> {
        self.loads.retain(|(_, load)| {
            Arc::strong_count(&load.result) > 1 || lock(&load.result).is_some()
        });
        let (index, result) = self
            .loads
            .iter()
            .enumerate()
            .find_map(|(index, (_, load))| Some((index, lock(&load.result).take()?)))?;
        let (key, _) = self.loads.remove(index);
        Some((key, result))
    }
}

/// A job's link to its [`Loader`]. The default has none, for a load that the caller waits for.
#[derive(Clone, Default)]
pub struct Monitor(Arc<Status>);

#[derive(Default)]
struct Status {
    is_cancelled: AtomicBool,
    is_finished: AtomicBool,
    progress: Mutex<Option<Progress>>,
}

impl Monitor {
    /// Makes a library's files report their progress, and fail once the load is cancelled.
    pub fn watch(&self, library: Library) -> Library {
        let monitor = self.clone();
        library.wrap_open(move |open, name| {
            monitor.check()?;
            let mut file = open(name)?;
            let file_bytes = file.seek(SeekFrom::End(0))?;
            file.rewind()?;
            Ok(Box::new(WatchedFile {
                file,
                monitor: monitor.clone(),
                progress: Progress {
                    read_bytes: 0,
                    file_bytes,
                },
            }))
        })
    }

    /// Makes the files that it watches fail from now on.
    pub fn cancel(&self) {
        self.0.is_cancelled.store(true, Ordering::Relaxed);
    }

    /// Whether the load will have no result, so that its job may as well end.
    pub fn is_cancelled(&self) -> bool {
        self.0.is_cancelled.load(Ordering::Relaxed)
    }

    fn check(&self) -> io::Result<()> {
        if self.is_cancelled() {
            // Not `ErrorKind::Interrupted`, after which readers try again.
            return Err(io::Error::other("the load was cancelled"));
        }
        Ok(())
    }
}

struct WatchedFile {
    file: Box<dyn File>,
    monitor: Monitor,
    progress: Progress,
}

impl Read for WatchedFile {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        self.monitor.check()?;
        let len = self.file.read(out)?;
        self.progress.read_bytes += len as u64;
        *lock(&self.monitor.0.progress) = Some(self.progress);
        Ok(len)
    }
}

impl Seek for WatchedFile {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.progress.read_bytes = self.file.seek(to)?;
        Ok(self.progress.read_bytes)
    }
}

impl Drop for WatchedFile {
    fn drop(&mut self) {
        *lock(&self.monitor.0.progress) = None;
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(test)]
mod tests {
    use std::io::Cursor;
    use std::sync::mpsc::{Receiver, Sender, channel};
    use std::thread;

    use super::*;
    use crate::Runtime;

    const SCENE: &[u8] = b"version = 1\n";

    /// Gives four bytes at a time, each when the test lets it.
    struct SlowFile {
        bytes: Cursor<&'static [u8]>,
        asks: Sender<Sender<()>>,
    }

    impl Read for SlowFile {
        fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
            let (allow, allowed) = channel();
            _ = self.asks.send(allow);
            _ = allowed.recv();
            self.bytes.by_ref().take(4).read(out)
        }
    }

    impl Seek for SlowFile {
        fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
            self.bytes.seek(to)
        }
    }

    /// Each read sends a token, and waits until that is dropped.
    fn slow_library() -> (Library, Receiver<Sender<()>>) {
        let (asks, reads) = channel();
        let library = Library::new(&Runtime::default(), move |_| {
            Ok(Box::new(SlowFile {
                bytes: Cursor::new(SCENE),
                asks: asks.clone(),
            }))
        });
        (library, reads)
    }

    #[test]
    fn progress_is_polled_while_a_read_waits() {
        let (library, reads) = slow_library();
        let mut loader = Loader::default();
        let job = loader.start((), |monitor| monitor.watch(library).scene("a.toml").is_ok());
        assert_eq!(loader.progress(&()), None);
        let thread = thread::spawn(job);

        drop(reads.recv());
        let second_read = reads.recv();
        let expected = Progress {
            read_bytes: 4,
            file_bytes: 12,
        };
        assert_eq!(loader.progress(&()), Some(expected));
        assert_eq!(loader.poll(), None);

        drop((second_read, reads));
        thread.join().unwrap();
        assert_eq!(loader.progress(&()), None);
        assert_eq!(loader.poll(), Some(((), true)));
        assert_eq!(loader.poll(), None);
    }

    #[test]
    fn a_load_that_is_cancelled_in_any_way_reads_no_more() {
        let ways: [fn(&mut Loader<u32, ()>); 4] = [
            |loader| loader.cancel(&1),
            |loader| loader.cancel_all(),
            |loader| drop(loader.start(1, |_| ())),
            |loader| *loader = Loader::default(),
        ];
        for cancel in ways {
            let (library, reads) = slow_library();
            let mut loader = Loader::default();
            let thread = thread::spawn(loader.start(1, |monitor| {
                let error = monitor.watch(library).scene("a.toml").unwrap_err();
                assert_eq!(error.to_string(), "a.toml: the load was cancelled");
            }));
            let first_read = reads.recv();
            cancel(&mut loader);
            drop(first_read);
            assert_eq!(reads.iter().count(), 0);
            thread.join().unwrap();
            assert_eq!(loader.poll(), None);
        }
    }

    #[test]
    fn only_the_newest_load_of_each_key_has_a_result() {
        let mut loader = Loader::default();
        loader.start('a', |_| "finished, then superseded")();
        let late = loader.start('a', |_| "superseded, then finished");
        let other = loader.start('b', |_| "other");
        loader.start('a', |_| "newest")();
        late();
        assert_eq!(loader.poll(), Some(('a', "newest")));
        assert_eq!(loader.poll(), None);
        other();
        assert_eq!(loader.poll(), Some(('b', "other")));
    }

    #[test]
    fn a_job_that_is_dropped_or_panics_is_forgotten() {
        let mut loader = Loader::default();
        drop(loader.start(1, |_| ()));
        let panics = loader.start(2, |_| panic!("injected"));
        assert!(thread::spawn(panics).join().is_err());
        assert_eq!(loader.poll(), None);
        assert!(loader.loads.is_empty());
    }

    #[test]
    fn the_library_of_a_finished_load_still_opens_files() {
        let (library, _) = slow_library();
        let mut loader = Loader::default();
        loader.start((), |monitor| monitor.watch(library))();
        let ((), library) = loader.poll().unwrap();
        drop(loader);
        assert!(library.scene("a.toml").is_ok());
    }
}
