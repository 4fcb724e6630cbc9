//! Every struct of the interface. Fields are only ever added at the end, and leave no padding there.

mod host_gpu;
mod live;

use std::ffi::{c_char, c_void};

pub use host_gpu::*;
pub use live::*;

/// TM_OK, or a TM_ERROR_ number.
pub type tm_status = i32;
/// Names an entity of one app. It is never 0, and never used twice.
pub type tm_entity = u32;
/// Names something that has been loaded once, to be used many times. It is never 0, and never used twice.
pub type tm_resource = u32;

/// A file: on disk, or in memory.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct tm_file {
    /// Its sizeof.
    pub size: u32,
    /// The number of `bytes`.
    pub length: i32,
    /// Its path; never NULL. With `bytes`, the name by which messages and other files call it.
    pub name: *const c_char,
    /// Its contents, or NULL to read it from disk.
    pub bytes: *const u8,
    /// With `bytes`: another file in memory that this one needs, or NULL. The disk is then never read.
    pub next: *const tm_file,
}

/// How to make an app.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct tm_desc {
    /// Its sizeof.
    pub size: u32,
    /// TM_REVISION, so that an older library refuses at once.
    pub revision: i32,
    /// "core", "scene", "water" or "splat". The default is what TIDEMARK_APP names, or else "water".
    pub app: *const c_char,
    /// In place of `app`: a scan, a glTF model, a scene file, or a PNG that carries a scene.
    pub file: *const tm_file,
    /// Part of a GPU's name.
    pub adapter: *const c_char,
    /// A TM_BACKEND_ number.
    pub backend: i32,
    /// Up to TM_MAX_SIDE. With both 0, the scene's own size, which is 640x360 for an app.
    pub width: i32,
    /// Likewise.
    pub height: i32,
    /// Those that draw, the caller's among them. The default is one for each core.
    pub threads: i32,
}

/// A device, as one backend sees it.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct tm_adapter {
    /// Its sizeof.
    pub size: u32,
    /// TM_BACKEND_CPU, TM_BACKEND_WGPU or TM_BACKEND_VULKAN.
    pub backend: i32,
    /// 1 for a GPU driver that runs on the CPU.
    pub is_software: i32,
    /// The device's name.
    pub name: [c_char; 256],
    /// The driver or the SIMD level; or why the backend is unavailable.
    pub detail: [c_char; 256],
}

/// The host's memory for a frame.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct tm_target {
    /// Its sizeof.
    pub size: u32,
    /// A TM_FORMAT_ number. Alpha is 255 unless the scene is transparent, and is never premultiplied.
    pub format: i32,
    /// Top row first, or NULL.
    pub pixels: *mut u8,
    /// Each pixel's distance along the view axis, infinite where nothing has one, in packed rows; or NULL.
    pub depth: *mut f32,
    /// Bytes from one row of `pixels` to the next: 4 x width or more. The default is 4 x width.
    pub stride: i64,
}

/// A native window.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct tm_window {
    /// Its sizeof.
    pub size: u32,
    /// A TM_WINDOW_ number.
    pub kind: i32,
    /// See the kind.
    pub display: *mut c_void,
    /// See the kind.
    pub surface: *mut c_void,
    /// See the kind.
    pub id: u32,
    /// 1 if a GPU should not wait for the display. The CPU never does.
    pub no_vsync: i32,
}

/// A level camera.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct tm_camera {
    /// Its sizeof.
    pub size: u32,
    /// The vertical field of view, or 0 for a projection that has none. When set, 0 leaves it alone, and any other number
    /// replaces a tm_view's `focal` and `principal`.
    pub fov_degrees: f32,
    /// Where it is. It may be under water, and is held above the bed.
    pub eye: [f64; 3],
    /// The point that it looks at.
    pub target: [f64; 3],
    /// Nothing nearer is drawn. When set, 0 leaves it alone.
    pub near_plane: f64,
}

/// Any camera. Its own axes are OpenCV's: x right, y down and z forward.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct tm_view {
    /// Its sizeof.
    pub size: u32,
    /// A TM_PROJECTION_ number.
    pub projection: i32,
    /// A TM_SORT_ number.
    pub sort: i32,
    /// Nothing nearer is drawn. When set, 0 leaves it alone.
    pub near_plane: f32,
    /// Camera to world, as three rows of four: the columns are right, down, forward and the eye. When set, all 0 leaves
    /// it alone.
    pub pose: [f64; 12],
    /// fx and fy, in the present frame's pixels. They follow its height when it is resized. When set, both 0 leaves them
    /// and `principal` alone.
    pub focal: [f64; 2],
    /// cx and cy, where the first pixel's centre is (0.5, 0.5). Both 0 is the middle.
    pub principal: [f64; 2],
    /// OpenCV's coefficients: a pinhole's k1, k2, p1, p2, k3, k4, k5, k6, or a fisheye's k1 to k4.
    pub distortion: [f64; 8],
}

/// Limits on the detail of scans.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct tm_budget {
    /// Its sizeof.
    pub size: u32,
    /// The most splats that a frame draws, of all scans together. 0 is no limit.
    pub splats: u32,
    /// The most memory that the parts of streamed scans take, in millions of bytes. 0 is 2500, or 1500 in WebAssembly.
    pub megabytes: u32,
    /// 1 if frames should go on while levels of detail are read and merged. A scan is then drawn whole until its levels
    /// are merged, and a part fades in over the level that it replaces: both may exceed `splats`. With 0 each frame waits
    /// for all that it wants, and depends on its camera alone.
    pub in_background: i32,
}

/// What the last frame drew of the scans.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct tm_detail {
    /// Its sizeof.
    pub size: u32,
    /// The splats that the camera drew, in whole chunks of 256.
    pub splats: u32,
    /// The memory that the parts of streamed scans take, in millions of bytes.
    pub megabytes: u32,
    /// 1 if another frame of the same view will show more: something is still loading, or fading in.
    pub is_loading: i32,
}

/// Where an entity is: scaled, then turned, then moved.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct tm_transform {
    /// Its sizeof.
    pub size: u32,
    /// Along its own axes. 0 means 1.
    pub scale: [f32; 3],
    /// A quaternion as x, y, z, w, of any length. All 0 is no turn.
    pub rotation: [f32; 4],
    /// Where its origin goes.
    pub position: [f64; 3],
}

/// What to add: exactly one of `file`, `shape`, `positions`, `resource` and `is_pivot`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct tm_entity_desc {
    /// Its sizeof.
    pub size: u32,
    /// A TM_SHAPE_ number.
    pub shape: i32,
    /// A scan or a glTF model.
    pub file: *const tm_file,
    /// The default is the origin.
    pub transform: *const tm_transform,
    /// A mesh: three floats for each vertex.
    pub positions: *const f32,
    /// The same, or NULL for flat faces.
    pub normals: *const f32,
    /// A mesh needs three for each triangle, anticlockwise from outside.
    pub indices: *const u32,
    /// At most TM_MAX_BYTES / 12.
    pub vertex_count: i32,
    /// Likewise.
    pub triangle_count: i32,
    /// 0xFFRRGGBB in sRGB, which multiplies a mesh's own. The default is white.
    pub colour: u32,
    /// Over the water's, from 0.05 to 0.99. With one, it floats.
    pub density: f32,
    /// 1 to return at once and load `file` on other threads. TM_MESSAGE_LOADED tells the outcome.
    pub in_background: i32,
    /// The file's axis that points up: 2 for y, -2 for -y, 3 for z, -3 for -z. The default is its own hint.
    pub up_axis: i32,
    /// From revision 5, as the rest are: a mesh's texture coordinates, two for each vertex from the top left, or NULL.
    pub uvs: *const f32,
    /// For tm_find(), or NULL.
    pub name: *const c_char,
    /// A TM_RESOURCE_OBJECT, which all its entities share. If it is still loading, the entity shows when it has loaded.
    pub resource: tm_resource,
    /// A TM_RESOURCE_TEXTURE that has loaded, for a shape or a mesh.
    pub texture: tm_resource,
    /// The entity in whose frame `transform` is.
    pub parent: tm_entity,
    /// 1 for an entity that draws nothing.
    pub is_pivot: i32,
}

/// The time of a system or a pass.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct tm_stage {
    /// Its sizeof.
    pub size: u32,
    /// On a GPU, by the device's timestamps. WebAssembly has no clock, and gives 0.
    pub milliseconds: f32,
    /// Such as "sort" or "glare".
    pub name: [c_char; 32],
}

/// Something that happened.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct tm_message {
    /// Its sizeof.
    pub size: u32,
    /// A TM_MESSAGE_ number.
    pub kind: i32,
    /// How it went.
    pub status: tm_status,
    /// For a load by tm_add(). After a failure it is stale.
    pub entity: tm_entity,
    /// How many earlier messages were lost since the last poll, because the ring of 64 was full.
    pub lost: u32,
    /// One line.
    pub text: [c_char; 512],
}
