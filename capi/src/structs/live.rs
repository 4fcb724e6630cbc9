//! The structs of the live world: resources, entities and settings.

use std::ffi::c_char;

use super::{tm_entity, tm_file, tm_resource, tm_status};

/// Triangles from a host's own arrays, which are copied.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct tm_mesh {
    /// Its sizeof.
    pub size: u32,
    /// At most TM_MAX_BYTES / 12.
    pub vertex_count: i32,
    /// Three floats for each vertex.
    pub positions: *const f32,
    /// The same, or NULL for flat faces.
    pub normals: *const f32,
    /// Two for each vertex, from the top left, or NULL.
    pub uvs: *const f32,
    /// Four for each vertex, as linear RGBA, or NULL.
    pub colours: *const f32,
    /// Three for each triangle, anticlockwise from outside.
    pub indices: *const u32,
    /// At most TM_MAX_BYTES / 12.
    pub triangle_count: i64,
}

/// What to load: exactly one of `file`, `mesh` and `pixels`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct tm_resource_desc {
    /// Its sizeof.
    pub size: u32,
    /// A TM_RESOURCE_ number.
    pub kind: i32,
    /// Of any kind. A name such as "builtin:boat" needs no file.
    pub file: *const tm_file,
    /// An object.
    pub mesh: *const tm_mesh,
    /// A texture: sRGB colour and alpha, four bytes each, in packed rows from the top.
    pub pixels: *const u8,
    /// That of `pixels`.
    pub width: i32,
    /// Likewise.
    pub height: i32,
    /// 1 to return at once and read `file` on other threads.
    pub in_background: i64,
}

/// How far a load has come.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct tm_progress {
    /// Its sizeof.
    pub size: u32,
    /// 1 until it has ended, well or badly.
    pub is_loading: i32,
    /// How much of its present file it has read, from 0 to 1.
    pub part: f32,
    /// How it went.
    pub status: tm_status,
    /// The cause of a failure, in one line.
    pub text: [c_char; 512],
}

/// All that a scene file says of an entity, but for its name and its transform. What its kind lacks is ignored.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct tm_entity_info {
    /// Its sizeof.
    pub size: u32,
    /// Only read: a TM_KIND_ number.
    pub kind: i32,
    /// Only read: 1 for a mesh, and one for each of a model's primitives.
    pub material_count: i32,
    /// Only read: how many a model has.
    pub animation_count: i32,
    /// The entity in whose frame its transform is, or 0.
    pub parent: tm_entity,
    /// 0xFFRRGGBB in sRGB, which multiplies its own.
    pub colour: u32,
    /// From 0.05 to 0.99 if it floats, and else 0. Set 0 to hold a body where its transform puts it.
    pub density: f32,
    /// An axis of its own, as long as the degrees that it turns in a second.
    pub spin: [f32; 3],
    /// A scan's or a model's, as in tm_entity_desc. 0 if its file turns it some other way.
    pub up_axis: i32,
    /// The index of what a model plays, or -1 for none.
    pub animation: i32,
    /// 1 if a model's own lights are on.
    pub lights: i32,
    /// The highest SH band of a scan to draw.
    pub sh_degree: i32,
    /// Two opposite corners of the part of a scan to draw, in its file's coordinates. All 0 is no box.
    pub crop: [f64; 6],
    /// The centre and the radius of that part. A radius of 0 is no sphere.
    pub crop_sphere: [f64; 4],
}

/// How a mesh's surface looks. Its other maps and layers stay as they are.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct tm_material {
    /// Its sizeof.
    pub size: u32,
    /// A TM_SHADING_ number.
    pub shading: i32,
    /// A TM_ALPHA_ number.
    pub alpha_mode: i32,
    /// 1 if back faces are drawn.
    pub double_sided: i32,
    /// Its colour map: a TM_RESOURCE_TEXTURE, TM_RESOURCE_CURRENT, or 0 for none.
    pub texture: tm_resource,
    /// Linear RGBA, from 0 to 1.
    pub colour: [f32; 4],
    /// The radiance that it gives off, in linear RGB.
    pub emission: [f32; 3],
    /// From 0 to 1, for TM_SHADING_PHYSICAL.
    pub metallic: f32,
    /// Likewise.
    pub roughness: f32,
    /// For TM_ALPHA_MASK.
    pub alpha_cutoff: f32,
}

/// One of a model's animations.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct tm_animation {
    /// Its sizeof.
    pub size: u32,
    /// How long it takes before it loops.
    pub seconds: f32,
    /// It may be empty.
    pub name: [c_char; 256],
}

/// A floating body.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct tm_body {
    /// Its sizeof.
    pub size: u32,
    /// 1 if a push has cast it off from its mooring.
    pub is_adrift: i32,
    /// In kilograms.
    pub mass: f64,
    /// That of its centre of mass, in metres a second.
    pub velocity: [f64; 3],
    /// In radians a second.
    pub angular_velocity: [f64; 3],
}

/// What shows at a point of the frame.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct tm_hit {
    /// Its sizeof.
    pub size: u32,
    /// 0 for the water's surface.
    pub entity: tm_entity,
    /// In the world.
    pub point: [f64; 3],
    /// Along the view axis.
    pub depth: f64,
}

/// The water and the lens through which it is seen, with the keys and ranges of a scene file.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct tm_water {
    /// Its sizeof.
    pub size: u32,
    /// From 0.5 to 20 m/s.
    pub wind_speed: f32,
    /// Where it blows to, in degrees from +x toward +z.
    pub wind_direction: f32,
    /// A factor from 0 to 3.
    pub wave_height: f32,
    /// From 0.1 to 20 m.
    pub depth: f32,
    /// A factor from 0.05 to 20.
    pub clarity: f32,
    /// 1 if there is a bed of stones.
    pub seabed: i32,
    /// 1 if land stands on the horizon.
    pub headland: i32,
    /// A TM_RESOURCE_BED, TM_RESOURCE_CURRENT, or 0 for the built-in stones.
    pub bed: tm_resource,
    /// A factor from 0 to 100.
    pub exposure: f32,
    /// Likewise.
    pub bloom: f32,
    /// Likewise.
    pub glare: f32,
    /// Likewise.
    pub grain: f32,
    /// Turns the streaks, in degrees.
    pub aperture_angle: f32,
    /// A TM_DIAGNOSTIC_ number, or 0.
    pub diagnostic: i32,
}

/// The water at one point, as it is drawn. It has no size, and will not grow.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct tm_water_point {
    /// The surface's y.
    pub height: f32,
    /// Its unit normal.
    pub normal: [f32; 3],
    /// In metres a second: y is the rate at which it rises, and x and z are the waves' orbital velocity.
    pub velocity: [f32; 3],
    /// How far below y = 0 the bed is, or a fixed mesh or scan. Negative on dry land, and infinite with none.
    pub bed_depth: f32,
}

/// The light, with the keys and ranges of a scene file.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct tm_light {
    /// Its sizeof.
    pub size: u32,
    /// The sun above the horizon, from 0 to 90 degrees.
    pub elevation: f32,
    /// The sun to the right of -z, in degrees.
    pub azimuth: f32,
    /// Its irradiance on meshes.
    pub sun: f32,
    /// Its colour, as 0xFFRRGGBB in sRGB.
    pub colour: u32,
    /// The irradiance on every surface.
    pub ambient: f32,
    /// 1 if the sun casts any.
    pub shadows: i32,
    /// A TM_RESOURCE_ENVIRONMENT, TM_RESOURCE_CURRENT, or 0 for none.
    pub environment: tm_resource,
    /// Multiplies it.
    pub environment_strength: f32,
    /// Turns it about y, in degrees.
    pub environment_rotation: f32,
    /// 1 if it is also the background.
    pub environment_background: i32,
    /// A TM_TONE_ number, for meshes.
    pub tone_mapping: i32,
    /// Multiplies their radiance.
    pub exposure: f32,
}

/// What a scene file says at its top.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct tm_scene {
    /// Its sizeof.
    pub size: u32,
    /// 0xFFRRGGBB in sRGB, or 0 for a transparent one.
    pub background: u32,
    /// A TM_INSPECT_ number, or 0.
    pub inspect: i32,
    /// 1 if the test card replaces the picture.
    pub test_card: i32,
    /// 1 if steps leave the clock alone.
    pub paused: i64,
    /// The clock, in seconds. Another time makes the world what stepping there would; an earlier one undoes ripples and pushes.
    pub time: f64,
}

/// A point of a camera's path. It has no size, and will not grow.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct tm_keyframe {
    /// In seconds, each later than the last.
    pub time: f64,
    /// Where the camera is.
    pub eye: [f64; 3],
    /// The point that it looks at.
    pub target: [f64; 3],
    /// 0 for the camera's own.
    pub fov_degrees: f64,
}

/// How the camera moves by itself, and with events.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct tm_camera_motion {
    /// Its sizeof.
    pub size: u32,
    /// A TM_CONTROLS_ number.
    pub controls: i32,
    /// 1 if a camera that looks about drifts as if held in the hand.
    pub sway: i32,
    /// With any, it follows a smooth curve through them.
    pub keyframe_count: i32,
    /// The period in which an orbit turns by itself, or 0.
    pub turn_seconds: f64,
    /// Those that tm_get_camera_motion() gives last until it is next called.
    pub keyframes: *const tm_keyframe,
}
