//! Every read and write of the host's memory.

use std::ffi::{CStr, c_char};

use crate::failure::{Failure, Result, argument};
use crate::numbers::{TM_ERROR_REVISION, TM_MAX_BYTES};
use crate::structs::*;

/// No struct will grow past this, so a larger size is a mistake.
const MAX_STRUCT_BYTES: usize = 4096;

/// A struct that starts with its size.
///
/// # Safety
/// It does, as a `u32`, and any bytes are a value of it.
pub(crate) unsafe trait Extensible: Copy {
    fn zeroed() -> Self {
        // SAFETY: any bytes are a value.
        unsafe { std::mem::zeroed() }
    }
}

macro_rules! extensible {
    ($($name:ty),*) => {$(
        // SAFETY: it is `repr(C)`, and holds only numbers and raw pointers.
        unsafe impl Extensible for $name {}
    )*};
}

extensible!(
    tm_file,
    tm_desc,
    tm_adapter,
    tm_target,
    tm_window,
    tm_camera,
    tm_view,
    tm_budget,
    tm_detail,
    tm_transform,
    tm_entity_desc,
    tm_stage,
    tm_message,
    tm_mesh,
    tm_resource_desc,
    tm_progress,
    tm_entity_info,
    tm_material,
    tm_animation,
    tm_body,
    tm_hit,
    tm_water,
    tm_light,
    tm_scene,
    tm_camera_motion,
    tm_vulkan_device,
    tm_vulkan_target,
    tm_stream_desc,
    tm_stream_target,
    tm_kernel
);

/// # Safety
/// Here and below: a pointer is NULL, or valid for the length that comes with it.
unsafe fn size_of_hosts<T: Extensible>(given: *const T) -> Result<usize> {
    // SAFETY: the caller's promise.
    let size = (!given.is_null()).then(|| unsafe { given.cast::<u32>().read_unaligned() } as usize);
    let is_sound = |size: &usize| {
        (size_of::<u32>()..=MAX_STRUCT_BYTES).contains(size) && size.is_multiple_of(align_of::<T>())
    };
    size.filter(is_sound).ok_or_else(|| {
        let name = std::any::type_name::<T>()
            .rsplit("::")
            .next()
            .unwrap_or_default();
        argument(format_args!(
            "the {name} is NULL, or its `size` is not its sizeof"
        ))
    })
}

/// What an older host's struct lacks is zero. What a newer host's has in addition must be zero.
pub(crate) unsafe fn read<T: Extensible>(given: *const T) -> Result<T> {
    // SAFETY: the caller's promise.
    unsafe { read_sized(given, size_of_hosts(given)?) }
}

/// As [`read`], for a struct whose size is known.
#[inline]
pub(crate) unsafe fn read_sized<T: Extensible>(given: *const T, size: usize) -> Result<T> {
    if size == size_of::<T>() {
        // SAFETY: the caller's promise.
        return Ok(unsafe { given.read_unaligned() });
    }
    let mut known = T::zeroed();
    // SAFETY: the caller's promise. The copy stays within both structs.
    let surplus = unsafe {
        let start = given.cast::<u8>();
        let shared = size.min(size_of::<T>());
        start.copy_to_nonoverlapping((&raw mut known).cast(), shared);
        std::slice::from_raw_parts(start.add(shared), size - shared)
    };
    if surplus.iter().any(|&byte| byte != 0) {
        return Err(Failure::new(
            TM_ERROR_REVISION,
            "a struct sets a field that this library is too old to know",
        ));
    }
    Ok(known)
}

/// As [`read`], and NULL is `None`.
pub(crate) unsafe fn read_optional<T: Extensible>(given: *const T) -> Result<Option<T>> {
    // SAFETY: the caller's promise.
    (!given.is_null())
        .then(|| unsafe { read(given) })
        .transpose()
}

/// Fills as much of the host's struct as both know, but for its size. `value` is called only if the
/// struct is sound.
pub(crate) unsafe fn write<T: Extensible>(
    out: *mut T,
    value: impl FnOnce() -> Result<T>,
) -> Result<()> {
    const SKIPPED: usize = size_of::<u32>();
    // SAFETY: the caller's promise. The copy stays within both structs.
    unsafe {
        let shared = size_of_hosts(out)?.min(size_of::<T>());
        let value = value()?;
        (&raw const value)
            .cast::<u8>()
            .add(SKIPPED)
            .copy_to_nonoverlapping(out.cast::<u8>().add(SKIPPED), shared - SKIPPED);
    }
    Ok(())
}

pub(crate) unsafe fn text<'a>(given: *const c_char) -> Result<Option<&'a str>> {
    // SAFETY: the caller's promise, and C's text ends in a NUL.
    let text = (!given.is_null()).then(|| unsafe { CStr::from_ptr(given) });
    text.map(CStr::to_str)
        .transpose()
        .map_err(|_| argument("text must be UTF-8"))
}

/// Fills `out` with as many whole characters as leave room for the NUL.
pub(crate) fn put_text(text: &str, out: &mut [c_char]) {
    let bytes = text
        .bytes()
        .take(text.floor_char_boundary(out.len().saturating_sub(1)))
        .chain([0]);
    out.iter_mut()
        .zip(bytes)
        .for_each(|(out, byte)| *out = byte as c_char);
}

pub(crate) fn c_text<const N: usize>(text: &str) -> [c_char; N] {
    let mut out = [0; N];
    put_text(text, &mut out);
    out
}

fn check_array<T>(start: *const T, len: usize) -> Result<()> {
    let is_sound = !start.is_null()
        && start.is_aligned()
        && len
            .checked_mul(size_of::<T>())
            .is_some_and(|bytes| bytes <= isize::MAX as usize);
    is_sound
        .then_some(())
        .ok_or_else(|| argument("an array is NULL, misaligned or too long"))
}

/// An array of at most `TM_MAX_BYTES`.
pub(crate) unsafe fn array<'a, T>(start: *const T, len: i32) -> Result<&'a [T]> {
    let len = usize::try_from(len)
        .ok()
        .filter(|&len| len <= TM_MAX_BYTES as usize / size_of::<T>());
    let len = len.ok_or_else(|| argument("a length is negative, or past TM_MAX_BYTES"))?;
    // SAFETY: the caller's promise.
    check_array(start, len).map(|()| unsafe { std::slice::from_raw_parts(start, len) })
}

/// Writes one value, unless `out` is NULL.
pub(crate) unsafe fn put<T>(out: *mut T, value: T) {
    // SAFETY: the caller's promise.
    if let Ok([out]) = unsafe { array_mut(out, 1) } {
        *out = value;
    }
}

/// The bytes from one struct of a host's array to the next, which is the size of the first.
pub(crate) unsafe fn stride<T: Extensible>(first: *const T) -> Result<usize> {
    // SAFETY: the caller's promise.
    unsafe { size_of_hosts(first) }
}

pub(crate) unsafe fn array_mut<'a, T>(start: *mut T, len: usize) -> Result<&'a mut [T]> {
    // SAFETY: the caller's promise.
    check_array(start, len).map(|()| unsafe { std::slice::from_raw_parts_mut(start, len) })
}
