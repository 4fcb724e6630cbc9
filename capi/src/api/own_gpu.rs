//! Arrays for a host that draws with its own GPU.

use std::ffi::c_void;
use std::ptr::null_mut;

use crate::boundary::enter;
use crate::detail::read_first_scan_whole;
use crate::splat_arrays::Part;
use crate::tm_app;

const ABSENT: Part = (null_mut(), 0);

unsafe fn water_part(app: *mut tm_app, which: i32) -> Part {
    unsafe { enter(app, |app| Ok(app.water.part(which))) }
        .ok()
        .flatten()
        .unwrap_or(ABSENT)
}

unsafe fn splat_part(app: *mut tm_app, which: i32) -> Part {
    let part = |app: &mut tm_app| {
        read_first_scan_whole(&mut app.engine)?;
        app.splats.part(&app.engine, which)
    };
    unsafe { enter(app, part) }.ok().flatten().unwrap_or(ABSENT)
}

/// ---- Water for a host with its own GPU ----
///
/// In each frame: step, prepare, upload, shade, write TM_GPU_SAMPLES, glare, read TM_GPU_GRID, grade. Texels are floats
/// with their channels interleaved. Columns run along +x and rows along +z, and mips follow one another, finest first.
///
/// Rebuilds the parts for the present clock and camera; any address may change. Gives the bed's generation, from 1: upload
/// its two parts only when that grows. Gives -1 for an app with no water.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tm_gpu_prepare(app: *mut tm_app) -> i32 {
    let prepare = |app: &mut tm_app| {
        app.settle();
        app.water.prepare(&mut app.engine)
    };
    unsafe { enter(app, prepare) }.unwrap_or(-1)
}

/// The address of a TM_GPU_ part. NULL before the first prepare, and for TM_GPU_GRID before the first glare of its size.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tm_gpu_part(app: *mut tm_app, which: i32) -> *mut c_void {
    unsafe { water_part(app, which) }.0.cast()
}

/// Its length in 32-bit words, or 0 where its address is NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tm_gpu_words(app: *mut tm_app, which: i32) -> i32 {
    unsafe { water_part(app, which) }.1 as i32
}

/// A TM_GPU_INFO_ number, or 0 before the first prepare.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tm_gpu_info(app: *mut tm_app, which: i32) -> i32 {
    unsafe { enter(app, |app| Ok(app.water.info(which))) }.unwrap_or(0)
}

/// Spreads each glint of TM_GPU_SAMPLES into a star of the same light about it, in TM_GPU_GRID. Gives 0, or 1 before the
/// first prepare. The glints are zeroed only when their size changes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tm_gpu_glare(app: *mut tm_app) -> i32 {
    unsafe { enter(app, |app| app.water.glare(app.engine.runtime())) }
        .is_err()
        .into()
}

/// ---- The app's first scan, for a host with its own GPU ----
///
/// Sorts the splats if their depths have changed, and writes the view. Gives 0; or 1 for an app with no scan, or whose
/// camera is not an undistorted pinhole that sorts by depth.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tm_splat_prepare(app: *mut tm_app) -> i32 {
    let prepare = |app: &mut tm_app| {
        app.settle();
        read_first_scan_whole(&mut app.engine)?;
        app.splats.prepare(&app.engine)
    };
    unsafe { enter(app, prepare) }.is_err().into()
}

/// The address of a TM_SPLAT_ part, which lasts until the part changes. NULL for an absent band, and for the order before
/// the scan's first prepare.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tm_splat_part(app: *mut tm_app, which: i32) -> *mut c_void {
    unsafe { splat_part(app, which) }.0.cast()
}

/// Its length in 32-bit words, or 0 where its address is NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tm_splat_words(app: *mut tm_app, which: i32) -> i32 {
    unsafe { splat_part(app, which) }.1 as i32
}

/// A TM_SPLAT_INFO_ number.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tm_splat_info(app: *mut tm_app, which: i32) -> i32 {
    let info = |app: &mut tm_app| {
        read_first_scan_whole(&mut app.engine)?;
        Ok(app.splats.info(&app.engine, which))
    };
    unsafe { enter(app, info) }.unwrap_or(0)
}
