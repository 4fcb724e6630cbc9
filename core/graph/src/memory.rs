//! Allocations that may fail, for all memory that grows with a file or a frame.
//!
//! Rust aborts the process when an ordinary allocation fails. So these fail early, while there is
//! still headroom for the small allocations between them, and for the error's way back to the user.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// glibc sets 64 MiB aside for each thread. A smaller probe could succeed within that, or be used
/// up by a thread's first allocation. WebAssembly has no such arenas, and never gives back what a
/// probe has made it take.
const HEADROOM_BYTES: usize = if cfg!(target_arch = "wasm32") {
    8 << 20
} else {
    96 << 20
};
/// The headroom is probed each time that this much has been claimed, since a probe costs two system
/// calls.
const PROBE_INTERVAL_BYTES: usize = 4 << 20;

/// The system refused memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("out of memory")]
pub struct OutOfMemory;

impl From<OutOfMemory> for std::io::Error {
    fn from(_: OutOfMemory) -> Self {
        std::io::ErrorKind::OutOfMemory.into()
    }
}

/// Fails unless `bytes` can be allocated now. Call it before code whose allocations are infallible,
/// such as a decoder's.
pub fn claim(bytes: usize) -> Result<(), OutOfMemory> {
    // It starts full, since there may be no headroom from the start.
    static CLAIMED_SINCE_PROBE: AtomicUsize = AtomicUsize::new(PROBE_INTERVAL_BYTES);
    if bytes < PROBE_INTERVAL_BYTES
        && CLAIMED_SINCE_PROBE.fetch_add(bytes, Ordering::Relaxed) < PROBE_INTERVAL_BYTES
    {
        return Ok(());
    }
    // Concurrent probes would compete for the same headroom.
    let _alone = pause_claims();
    let mut probe = Vec::<u8>::new();
    probe
        .try_reserve_exact(bytes.saturating_add(HEADROOM_BYTES))
        .map_err(|_| OutOfMemory)?;
    // The compiler may remove an allocation that nothing uses.
    std::hint::black_box(&mut probe);
    CLAIMED_SINCE_PROBE.store(0, Ordering::Relaxed);
    Ok(())
}

/// Makes [`claim`] wait while the guard lasts. A host holds it across `fork`, or the child could
/// inherit this lock from a thread that it does not have.
pub fn pause_claims() -> MutexGuard<'static, ()> {
    static PROBING: Mutex<()> = Mutex::new(());
    PROBING.lock().unwrap_or_else(PoisonError::into_inner)
}

/// An estimate of the memory that the parse tree of a JSON or TOML text takes.
pub fn tree_bytes(text: &[u8]) -> usize {
    const VALUE_BYTES: usize = 320;
    let values = text
        .iter()
        .filter(|byte| matches!(byte, b',' | b'=' | b'{'))
        .count();
    values
        .saturating_mul(VALUE_BYTES)
        .saturating_add(text.len())
}

/// As [`Vec::reserve`].
#[inline(always)]
pub fn reserve<T>(items: &mut Vec<T>, additional: usize) -> Result<(), OutOfMemory> {
    if additional > items.capacity() - items.len() {
        grow(items, additional)
    } else {
        Ok(())
    }
}

#[cold]
fn grow<T>(items: &mut Vec<T>, additional: usize) -> Result<(), OutOfMemory> {
    let capacity = items
        .len()
        .saturating_add(additional)
        .max(2 * items.capacity())
        .max(4);
    claim((capacity - items.capacity()).saturating_mul(size_of::<T>()))?;
    items
        .try_reserve_exact(capacity - items.len())
        .map_err(|_| OutOfMemory)
}

/// As [`Vec::resize`].
#[inline]
pub fn resize<T: Clone>(items: &mut Vec<T>, len: usize, value: T) -> Result<(), OutOfMemory> {
    reserve(items, len.saturating_sub(items.len()))?;
    items.resize(len, value);
    Ok(())
}

/// As [`Vec::extend`].
pub fn extend<T>(
    items: &mut Vec<T>,
    more: impl ExactSizeIterator<Item = T>,
) -> Result<(), OutOfMemory> {
    reserve(items, more.len())?;
    items.extend(more);
    Ok(())
}

/// As [`Vec::extend_from_slice`].
#[inline]
pub fn extend_from_slice<T: Clone>(items: &mut Vec<T>, more: &[T]) -> Result<(), OutOfMemory> {
    reserve(items, more.len())?;
    items.extend_from_slice(more);
    Ok(())
}

/// As `vec![0; len]`, whose pages the system zeroes when they are first touched.
pub fn zeroed<T: bytemuck::Zeroable>(len: usize) -> Result<Vec<T>, OutOfMemory> {
    claim(len.saturating_mul(size_of::<T>()))?;
    bytemuck::try_zeroed_vec(len).map_err(|()| OutOfMemory)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_refusal_leaves_the_items() {
        let mut items = vec![7u64];
        assert_eq!(resize(&mut items, usize::MAX / 32, 0), Err(OutOfMemory));
        assert_eq!(zeroed::<u64>(usize::MAX), Err(OutOfMemory));
        assert_eq!(resize(&mut items, 2, 0), Ok(()));
        assert_eq!(items, [7, 0]);
    }
}
