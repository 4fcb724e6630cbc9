//! Every number of the interface. None is ever changed or reused.

/// What tm_abi_version() gives. It never changes.
pub const TM_ABI_VERSION: i32 = 1;
/// The additions to version 1 that this header has.
pub const TM_REVISION: i32 = 5;
/// The longest side of a frame.
pub const TM_MAX_SIDE: i32 = 4096;
/// The most bytes for tm_alloc(), and in a file that is handed over in memory.
pub const TM_MAX_BYTES: i32 = 1073741824;
/// The most threads of an app.
pub const TM_MAX_THREADS: i32 = 1024;

/// Status: it worked.
pub const TM_OK: i32 = 0;
/// Status: a NULL pointer, a wrong size, or a value outside its range.
pub const TM_ERROR_ARGUMENT: i32 = 1;
/// Status: the host asks for more than this library has.
pub const TM_ERROR_REVISION: i32 = 2;
/// Status: a file is missing, damaged or of no use here.
pub const TM_ERROR_FILE: i32 = 3;
/// Status: the backend, adapter or feature is not there.
pub const TM_ERROR_UNAVAILABLE: i32 = 4;
/// Status: the device failed or ran out of room. The next frame opens it again.
pub const TM_ERROR_DEVICE: i32 = 5;
/// Status: the entity was removed, or never was.
pub const TM_ERROR_STALE: i32 = 6;
/// Status: there is no such thing, be it water, a window, or an item at that index.
pub const TM_ERROR_ABSENT: i32 = 7;
/// Status: a fault in the library. The app may still be used, and destroyed.
pub const TM_ERROR_PANIC: i32 = 8;
/// Status, from revision 2: the host has no memory for a load or a frame. The app may still be used for smaller ones.
pub const TM_ERROR_MEMORY: i32 = 9;

/// Event: `detail` is ASCII for a printable key, or a TM_KEY_ number. Space pauses and the arrows pan; no other key acts.
pub const TM_KEY_DOWN: i32 = 0;
/// Event: `detail` is 0 for the first button, 1 for the middle and 2 for the second.
pub const TM_POINTER_DOWN: i32 = 1;
/// Event: `detail` is the button that is down, or -1.
pub const TM_POINTER_MOVE: i32 = 2;
/// Event: as TM_POINTER_DOWN.
pub const TM_POINTER_UP: i32 = 3;
/// Event: `detail` is in notches, positive toward the user.
pub const TM_WHEEL: i32 = 4;
/// Event: as TM_KEY_DOWN.
pub const TM_KEY_UP: i32 = 6;

/// Key.
pub const TM_KEY_ESCAPE: i32 = 27;
/// Key.
pub const TM_KEY_SPACE: i32 = 32;
/// Key.
pub const TM_KEY_ARROW_UP: i32 = 256;
/// Key.
pub const TM_KEY_ARROW_DOWN: i32 = 257;
/// Key.
pub const TM_KEY_ARROW_LEFT: i32 = 258;
/// Key.
pub const TM_KEY_ARROW_RIGHT: i32 = 259;
/// Key.
pub const TM_KEY_SHIFT: i32 = 260;

/// Backend: the one that TIDEMARK_BACKEND names, or else as TM_BACKEND_AUTO.
pub const TM_BACKEND_DEFAULT: i32 = 0;
/// Backend: SIMD kernels. WebAssembly has only this one.
pub const TM_BACKEND_CPU: i32 = 1;
/// Backend: Vulkan, Metal or DirectX 12, through wgpu.
pub const TM_BACKEND_WGPU: i32 = 2;
/// Backend: raw Vulkan.
pub const TM_BACKEND_VULKAN: i32 = 3;
/// Backend: a real GPU if there is one, else the CPU.
pub const TM_BACKEND_AUTO: i32 = 4;

/// Pixels: red first.
pub const TM_FORMAT_RGBA: i32 = 0;
/// Pixels: blue first.
pub const TM_FORMAT_BGRA: i32 = 1;
/// Pixels, only for a command stream: linear half floats. Water is HDR radiance, before bloom, glare and tone mapping.
/// Scans and meshes are their display colours, decoded.
pub const TM_FORMAT_RGBA16F: i32 = 2;

/// Window: `display` is a Display *, and `id` a Window.
pub const TM_WINDOW_XLIB: i32 = 1;
/// Window: `display` is an xcb_connection_t *, and `id` an xcb_window_t.
pub const TM_WINDOW_XCB: i32 = 2;
/// Window: `display` is a wl_display *, and `surface` a wl_surface *.
pub const TM_WINDOW_WAYLAND: i32 = 3;
/// Window: `display` is an HINSTANCE, and `surface` an HWND.
pub const TM_WINDOW_WIN32: i32 = 4;
/// Window: `surface` is an NSView *.
pub const TM_WINDOW_APPKIT: i32 = 5;

/// Projection: (x/z, y/z).
pub const TM_PROJECTION_PINHOLE: i32 = 0;
/// Projection: the angle from the axis, as a radius. Depth is then the distance from the eye.
pub const TM_PROJECTION_FISHEYE: i32 = 1;
/// Projection: (x, y), so focal lengths are in pixels to a unit of length.
pub const TM_PROJECTION_ORTHOGRAPHIC: i32 = 2;
/// Projection: longitude and latitude of the whole sphere, whatever the intrinsics. Depth is as a fisheye's.
pub const TM_PROJECTION_EQUIRECTANGULAR: i32 = 3;

/// Sort: splats by their depth, as scans are trained.
pub const TM_SORT_DEPTH: i32 = 0;
/// Sort: a pinhole's splats by their distance from the eye, so that nothing pops as the camera turns.
pub const TM_SORT_DISTANCE: i32 = 1;

/// Shape: a cube of side 1.
pub const TM_SHAPE_BOX: i32 = 1;
/// Shape: a sphere of diameter 1.
pub const TM_SHAPE_SPHERE: i32 = 2;
/// Shape: a level square of side 1.
pub const TM_SHAPE_PLANE: i32 = 3;

/// Kind: it draws nothing, and only places its children. So is an entity that is still loading.
pub const TM_KIND_PIVOT: i32 = 0;
/// Kind: a shape, or a host's mesh.
pub const TM_KIND_MESH: i32 = 1;
/// Kind: a glTF model.
pub const TM_KIND_MODEL: i32 = 2;
/// Kind: a scan.
pub const TM_KIND_SCAN: i32 = 3;

/// Resource: a scan, a glTF model or a mesh, for tm_add().
pub const TM_RESOURCE_OBJECT: i32 = 0;
/// Resource: a picture, for a tm_material.
pub const TM_RESOURCE_TEXTURE: i32 = 1;
/// Resource: an .exr or .hdr picture, for a tm_light.
pub const TM_RESOURCE_ENVIRONMENT: i32 = 2;
/// Resource: a picture of stones, for a tm_water.
pub const TM_RESOURCE_BED: i32 = 3;

/// In place of a resource: the one that is in use now, whatever it came from.
pub const TM_RESOURCE_CURRENT: u32 = 4294967295;

/// Space: where an entity is drawn, with its parents, its spin and its floating.
pub const TM_SPACE_WORLD: i32 = 0;
/// Space: the transform that it was given, in its parent's frame.
pub const TM_SPACE_LOCAL: i32 = 1;

/// Shading: Lambertian.
pub const TM_SHADING_MATT: i32 = 0;
/// Shading: glTF's metallic-roughness model.
pub const TM_SHADING_PHYSICAL: i32 = 1;
/// Shading: the base colour, whatever the light.
pub const TM_SHADING_UNLIT: i32 = 2;

/// Alpha: it is ignored.
pub const TM_ALPHA_OPAQUE: i32 = 0;
/// Alpha: the surface is cut away where it is below the cutoff.
pub const TM_ALPHA_MASK: i32 = 1;
/// Alpha: it is the surface's opacity.
pub const TM_ALPHA_BLEND: i32 = 2;

/// Tone mapping: light is clipped.
pub const TM_TONE_NONE: i32 = 0;
/// Tone mapping: Khronos PBR Neutral.
pub const TM_TONE_NEUTRAL: i32 = 1;
/// Tone mapping: a fit of ACES.
pub const TM_TONE_ACES: i32 = 2;

/// Controls: events orbit the target, and it eases to a stop.
pub const TM_CONTROLS_ORBIT: i32 = 0;
/// Controls: it stops with the pointer.
pub const TM_CONTROLS_UNDAMPED_ORBIT: i32 = 1;
/// Controls: it turns in place, and a tap drops a pebble.
pub const TM_CONTROLS_LOOK: i32 = 2;
/// Controls: it turns in place, and the wheel moves it ahead.
pub const TM_CONTROLS_FLY: i32 = 3;

/// Inspection: each splat is a dot.
pub const TM_INSPECT_POINTS: i32 = 1;
/// Inspection: near splats are white, and far ones black.
pub const TM_INSPECT_DEPTH: i32 = 2;
/// Inspection: splats are tinted by their level of detail.
pub const TM_INSPECT_LOD: i32 = 3;

/// Diagnostic: the caustics' tile.
pub const TM_DIAGNOSTIC_CAUSTICS: i32 = 1;
/// Diagnostic: the water without bloom and glare.
pub const TM_DIAGNOSTIC_PLAIN: i32 = 2;
/// Diagnostic: the glare alone.
pub const TM_DIAGNOSTIC_GLARE: i32 = 3;

/// The version of tm_command that this header describes.
pub const TM_STREAM_VERSION: i32 = 1;
/// Command: destroy `buffer`, once the frames that use it are finished.
pub const TM_COMMAND_RELEASE: i32 = 1;
/// Command: make `buffer` of `bytes`, for storage, uniforms, indirect dispatches and copies. It need not be zeroed.
pub const TM_COMMAND_CREATE: i32 = 2;
/// Command: write `bytes` from `data` to `buffer` at `offset`. Both are multiples of 4.
pub const TM_COMMAND_UPLOAD: i32 = 3;
/// Command: copy your colour image to `buffer`, with `bytes` from one row to the next.
pub const TM_COMMAND_READ_COLOUR: i32 = 4;
/// Command: the same for your depth image, as floats.
pub const TM_COMMAND_READ_DEPTH: i32 = 5;
/// Command: run `kernel` with `bindings`, in `groups` workgroups.
pub const TM_COMMAND_DISPATCH: i32 = 6;
/// Command: the same, in as many workgroups as the first three words of `buffer` say.
pub const TM_COMMAND_DISPATCH_INDIRECT: i32 = 7;
/// Command: copy `buffer` to your colour image, with `bytes` from one row to the next.
pub const TM_COMMAND_WRITE_COLOUR: i32 = 8;
/// Command: the same for your depth image.
pub const TM_COMMAND_WRITE_DEPTH: i32 = 9;

/// Message: a line for a log.
pub const TM_MESSAGE_LOG: i32 = 1;
/// Message: the device failed.
pub const TM_MESSAGE_DEVICE_LOST: i32 = 2;
/// Message: a load is finished, well or badly.
pub const TM_MESSAGE_LOADED: i32 = 3;

/// Water part: the ocean and its mips down to 4x4, as height, its slopes along x and z, and their summed squares.
pub const TM_GPU_SURFACE: i32 = 0;
/// Water part: int64s. The number of levels after the first, then the side and the first float of each level.
pub const TM_GPU_SURFACE_TABLE: i32 = 1;
/// Water part: the ripples, as height, its slopes along x and z, and its Laplacian.
pub const TM_GPU_RIPPLE: i32 = 2;
/// Water part: the caustics and their mips, as RGB factors that are 1 under flat water.
pub const TM_GPU_CAUSTIC: i32 = 3;
/// Water part: as TM_GPU_SURFACE_TABLE.
pub const TM_GPU_CAUSTIC_TABLE: i32 = 4;
/// Water part: the bed and its mips, as linear RGB.
pub const TM_GPU_PEBBLE: i32 = 5;
/// Water part: as TM_GPU_SURFACE_TABLE, with a width and a height for each side.
pub const TM_GPU_PEBBLE_TABLE: i32 = 6;
/// Water part: 23 floats. 0-8 the camera's forward, right and up, the last two scaled so that the host may take
/// 0.62486935 for the tangent of half the field of view; 9-11 the eye; 12-14 toward the sun; 15 the clock; 16 the
/// ocean's tile; 17 the ripples' window, 18-19 its centre; 20 the caustics' tile, 21-22 their offset.
pub const TM_GPU_VALUES: i32 = 7;
/// Water part: RGB glints, which the host writes.
pub const TM_GPU_SAMPLES: i32 = 8;
/// Water part: RGB glare, on the scale of the glints.
pub const TM_GPU_GRID: i32 = 9;
/// Water number: the side of TM_GPU_RIPPLE.
pub const TM_GPU_INFO_RIPPLE_SIDE: i32 = 0;
/// Water number: the width of TM_GPU_SAMPLES and TM_GPU_GRID.
pub const TM_GPU_INFO_GRID_WIDTH: i32 = 1;
/// Water number: their height.
pub const TM_GPU_INFO_GRID_HEIGHT: i32 = 2;

/// Splat part: 3 floats each, in the file's frame. Splats do not keep the file's order.
pub const TM_SPLAT_CENTERS: i32 = 0;
/// Splat part: 6 floats each: xx, xy, xz, yy, yz, zz.
pub const TM_SPLAT_COVARIANCES: i32 = 1;
/// Splat part: 4 bytes each: red, green, blue and opacity.
pub const TM_SPLAT_COLORS: i32 = 2;
/// Splat part: 9 bytes each as r0 g0 b0 r1 ..., padded to 12. A byte b means (b - 128) / 128.
pub const TM_SPLAT_SH1: i32 = 3;
/// Splat part: 15 bytes each, padded to 16.
pub const TM_SPLAT_SH2: i32 = 4;
/// Splat part: 21 bytes each, padded to 24.
pub const TM_SPLAT_SH3: i32 = 5;
/// Splat part: uint32 indices, the farthest first. Those behind the near plane come last, in any order.
pub const TM_SPLAT_ORDER: i32 = 6;
/// Splat part: floats. 0-15 model-view and 16-31 projection, column-major, looking down -z with clip depth from -1
/// to 1; 32-33 the frame's size; 34-36 the eye in the file's frame; 37 the degree; 38 the count; 40-42 the background.
pub const TM_SPLAT_VIEW: i32 = 7;
/// The length of TM_SPLAT_VIEW.
pub const TM_SPLAT_VIEW_FLOATS: i32 = 48;
/// Where its background starts.
pub const TM_SPLAT_VIEW_BACKGROUND: i32 = 40;
/// Splat number: how many there are.
pub const TM_SPLAT_INFO_COUNT: i32 = 0;
/// Splat number: the highest SH band.
pub const TM_SPLAT_INFO_DEGREE: i32 = 1;
/// Splat number: it grows when parts 0 to 5 change.
pub const TM_SPLAT_INFO_SCAN: i32 = 2;
/// Splat number: it grows when the order changes.
pub const TM_SPLAT_INFO_ORDER: i32 = 3;
