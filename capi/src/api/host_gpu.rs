//! Frames on a host's own GPU: on its Vulkan device, or as a command stream.

use tidemark_core::DeviceKind;
use tidemark_core::components::{Camera, Projection, single};
use tidemark_gpu::{ColourFormat, DepthEncoding, HostFormat, HostLowering, Tuning};

use crate::boundary::{enter, status};
use crate::convert::nth;
use crate::failure::{Failure, absent, argument};
use crate::memory::{self, Extensible};
use crate::numbers::*;
use crate::stream::Stream;
use crate::structs::*;
use crate::{platform, tm_app};

/// WebGPU's least limit on a storage buffer.
const USUAL_BUFFER_BYTES: u64 = 128 << 20;
const FORMATS: [ColourFormat; 3] = [
    ColourFormat::Rgba8,
    ColourFormat::Bgra8,
    ColourFormat::Rgba16Float,
];

fn encoding(app: &tm_app, exchange: &tm_depth_exchange) -> DepthEncoding {
    let camera = single::<Camera>(&app.engine.world).unwrap_or_default();
    match (exchange.range, camera.projection) {
        ([0.0, 0.0], _) => DepthEncoding::View,
        (range, Projection::Orthographic) => DepthEncoding::Orthographic(range),
        (range, _) => DepthEncoding::Perspective(range),
    }
}

/// ---- On the host's Vulkan device ----
///
/// Lends the app a device for tm_draw_vulkan(), or with NULL takes it back. It must last until then, or until the app is
/// destroyed. The app destroys only what it has made there, and waits only for its own fences. Its own backend stays as it
/// is, so make it with TM_BACKEND_CPU. After TM_ERROR_DEVICE, lend a device again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tm_use_vulkan(
    app: *mut tm_app,
    device: *const tm_vulkan_device,
) -> tm_status {
    let call = |app: &mut tm_app| {
        let given = unsafe { memory::read_optional(device) }?;
        app.on_vulkan = given
            .map(|it| unsafe { platform::OnVulkan::new(&it) })
            .transpose()?;
        Ok(())
    };
    status(unsafe { enter(app, call) })
}

/// Submits a frame to the host's queue, which no other thread may use meanwhile. Nothing is read back. Barriers order it
/// after what the host has submitted there, and before what it submits next. It waits only for the frame before the last.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tm_draw_vulkan(
    app: *mut tm_app,
    target: *const tm_vulkan_target,
) -> tm_status {
    let call = |app: &mut tm_app| {
        let target = unsafe { memory::read(target) }?;
        app.settle();
        let encoding = encoding(app, &target.depth_exchange);
        let renderer = app
            .on_vulkan
            .as_mut()
            .ok_or_else(|| absent("device: call tm_use_vulkan"))?;
        unsafe { renderer.draw(&mut app.engine, &target, encoding) }?;
        app.detail.follow_frame(&mut app.engine, &mut app.ring)
    };
    status(unsafe { enter(app, call) })
}

/// ---- As a command stream ----
///
/// Starts a stream of frames for a device of any GPU API, which has none of its buffers yet. NULL takes the defaults.
/// It ends any earlier stream, whose buffers the host may then destroy.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tm_start_stream(
    app: *mut tm_app,
    desc: *const tm_stream_desc,
) -> tm_status {
    let call = |app: &mut tm_app| {
        let desc = unsafe { memory::read_optional(desc) }?.unwrap_or(tm_stream_desc::zeroed());
        if !(0..=TM_STREAM_VERSION).contains(&desc.version) {
            let cause = format_args!("the library's stream has version {TM_STREAM_VERSION}");
            return Err(Failure::new(TM_ERROR_REVISION, cause));
        }
        let bytes = match u64::try_from(desc.max_buffer_bytes) {
            Ok(0) => USUAL_BUFFER_BYTES,
            Ok(bytes @ USUAL_BUFFER_BYTES..) => bytes,
            _ => return Err(argument("max_buffer_bytes must be at least 128 MiB")),
        };
        let kind = if desc.is_software == 0 {
            DeviceKind::Discrete
        } else {
            DeviceKind::Software
        };
        app.stream = Some(Stream::new(HostLowering::new(
            bytes,
            Tuning::for_device(kind),
        )));
        Ok(())
    };
    status(unsafe { enter(app, call) })
}

/// Describes the stream's kernels, from index 0. Gives TM_ERROR_ABSENT past the last. Their code lasts as long as the
/// stream. A frame uses few of them, so build each when a command first names it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tm_get_kernel(
    app: *mut tm_app,
    index: i32,
    kernel: *mut tm_kernel,
) -> tm_status {
    let found = |app: &mut tm_app| {
        let stream = app
            .stream
            .as_mut()
            .ok_or_else(|| absent("stream: call tm_start_stream"))?;
        stream
            .kernel(index as usize)
            .ok_or_else(|| absent("such kernel"))
    };
    status(unsafe { enter(app, |app| memory::write(kernel, || found(app))) })
}

/// Records a frame without drawing it, and puts its commands in `*commands` and their number in `*count`. `target` may be
/// NULL. The commands and their data last until the next tm_record(), tm_step() or tm_start_stream().
///
/// Replay every frame, in order, on one queue: buffers keep their contents, and what has not changed is not sent again. A
/// frame's releases, creations and uploads all come before its other commands.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tm_record(
    app: *mut tm_app,
    target: *const tm_stream_target,
    commands: *mut *const tm_command,
    count: *mut i32,
) -> tm_status {
    let call = |app: &mut tm_app| {
        let target =
            unsafe { memory::read_optional(target) }?.unwrap_or(tm_stream_target::zeroed());
        let (commands, count) = unsafe {
            (
                memory::array_mut(commands, 1)?,
                memory::array_mut(count, 1)?,
            )
        };
        app.settle();
        let format = HostFormat {
            colour: nth(&FORMATS, target.format, "a format")?,
            depth: encoding(app, &target.depth_exchange),
            is_unorm24: false,
            gives_depth: target.depth_exchange.gives != 0,
            takes_depth: target.depth_exchange.takes != 0,
        };
        let stream = app
            .stream
            .as_mut()
            .ok_or_else(|| absent("stream: call tm_start_stream"))?;
        stream.forget_frame();
        app.engine
            .with_graph(format.readback(), |graph| stream.record(graph, &format))?;
        commands[0] = stream.commands.as_ptr();
        count[0] = stream.commands.len() as i32;
        // The host must replay this frame whatever becomes of the next one's loads.
        let failure = app
            .detail
            .follow_frame(&mut app.engine, &mut app.ring)
            .err();
        app.ring.log(0, failure.map(|it| it.text));
        Ok(())
    };
    status(unsafe { enter(app, call) })
}
