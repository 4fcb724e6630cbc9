// Tidemark: water, Gaussian-splat scans and meshes, drawn on the CPU, wgpu or Vulkan.
// Generated from capi/src by cbindgen. The numbers come first, then the structs, then the functions by task.
//
//     tm_app *app = tm_create(640, 360);          // the water
//     tm_step(app, 16667);
//     const uint8_t *rgba = tm_frame(app);
//     tm_destroy(app);
//
// Rules
// - The interface only grows. TM_REVISION says how far, and tm_revision() how far the library has.
// - No call unwinds, prints or calls back. A NULL handle or a bad argument fails, and changes nothing.
// - A function that takes an app leaves the cause of a failure in tm_error().
// - A struct starts with its size: zero it, set `size` to its sizeof, and fill in what you need. Zero means default.
// - The settings of the live world are the exception: fill the struct with its tm_get_ function, change it, and set it.
// - Text is UTF-8. No pointer is kept after the call that takes it, except a window's and a Vulkan device's.
// - Apps share nothing. One may move between threads, one call at a time. It owns its threads until tm_destroy().
// - Space is right-handed with y up, in metres. The still water is y = 0. Pixels count from the top left.

#ifndef TIDEMARK_H
#define TIDEMARK_H

#include <stdint.h>

// What tm_abi_version() gives. It never changes.
#define TM_ABI_VERSION 1

// The additions to version 1 that this header has.
#define TM_REVISION 5

// The longest side of a frame.
#define TM_MAX_SIDE 4096

// The most bytes for tm_alloc(), and in a file that is handed over in memory.
#define TM_MAX_BYTES 1073741824

// The most threads of an app.
#define TM_MAX_THREADS 1024

// Status: it worked.
#define TM_OK 0

// Status: a NULL pointer, a wrong size, or a value outside its range.
#define TM_ERROR_ARGUMENT 1

// Status: the host asks for more than this library has.
#define TM_ERROR_REVISION 2

// Status: a file is missing, damaged or of no use here.
#define TM_ERROR_FILE 3

// Status: the backend, adapter or feature is not there.
#define TM_ERROR_UNAVAILABLE 4

// Status: the device failed or ran out of room. The next frame opens it again.
#define TM_ERROR_DEVICE 5

// Status: the entity was removed, or never was.
#define TM_ERROR_STALE 6

// Status: there is no such thing, be it water, a window, or an item at that index.
#define TM_ERROR_ABSENT 7

// Status: a fault in the library. The app may still be used, and destroyed.
#define TM_ERROR_PANIC 8

// Status, from revision 2: the host has no memory for a load or a frame. The app may still be used for smaller ones.
#define TM_ERROR_MEMORY 9

// Event: `detail` is ASCII for a printable key, or a TM_KEY_ number. Space pauses and the arrows pan; no other key acts.
#define TM_KEY_DOWN 0

// Event: `detail` is 0 for the first button, 1 for the middle and 2 for the second.
#define TM_POINTER_DOWN 1

// Event: `detail` is the button that is down, or -1.
#define TM_POINTER_MOVE 2

// Event: as TM_POINTER_DOWN.
#define TM_POINTER_UP 3

// Event: `detail` is in notches, positive toward the user.
#define TM_WHEEL 4

// Event: as TM_KEY_DOWN.
#define TM_KEY_UP 6

// Key.
#define TM_KEY_ESCAPE 27

// Key.
#define TM_KEY_SPACE 32

// Key.
#define TM_KEY_ARROW_UP 256

// Key.
#define TM_KEY_ARROW_DOWN 257

// Key.
#define TM_KEY_ARROW_LEFT 258

// Key.
#define TM_KEY_ARROW_RIGHT 259

// Key.
#define TM_KEY_SHIFT 260

// Backend: the one that TIDEMARK_BACKEND names, or else as TM_BACKEND_AUTO.
#define TM_BACKEND_DEFAULT 0

// Backend: SIMD kernels. WebAssembly has only this one.
#define TM_BACKEND_CPU 1

// Backend: Vulkan, Metal or DirectX 12, through wgpu.
#define TM_BACKEND_WGPU 2

// Backend: raw Vulkan.
#define TM_BACKEND_VULKAN 3

// Backend: a real GPU if there is one, else the CPU.
#define TM_BACKEND_AUTO 4

// Pixels: red first.
#define TM_FORMAT_RGBA 0

// Pixels: blue first.
#define TM_FORMAT_BGRA 1

// Pixels, only for a command stream: linear half floats. Water is HDR radiance, before bloom, glare and tone mapping.
// Scans and meshes are their display colours, decoded.
#define TM_FORMAT_RGBA16F 2

// Window: `display` is a Display *, and `id` a Window.
#define TM_WINDOW_XLIB 1

// Window: `display` is an xcb_connection_t *, and `id` an xcb_window_t.
#define TM_WINDOW_XCB 2

// Window: `display` is a wl_display *, and `surface` a wl_surface *.
#define TM_WINDOW_WAYLAND 3

// Window: `display` is an HINSTANCE, and `surface` an HWND.
#define TM_WINDOW_WIN32 4

// Window: `surface` is an NSView *.
#define TM_WINDOW_APPKIT 5

// Projection: (x/z, y/z).
#define TM_PROJECTION_PINHOLE 0

// Projection: the angle from the axis, as a radius. Depth is then the distance from the eye.
#define TM_PROJECTION_FISHEYE 1

// Projection: (x, y), so focal lengths are in pixels to a unit of length.
#define TM_PROJECTION_ORTHOGRAPHIC 2

// Projection: longitude and latitude of the whole sphere, whatever the intrinsics. Depth is as a fisheye's.
#define TM_PROJECTION_EQUIRECTANGULAR 3

// Sort: splats by their depth, as scans are trained.
#define TM_SORT_DEPTH 0

// Sort: a pinhole's splats by their distance from the eye, so that nothing pops as the camera turns.
#define TM_SORT_DISTANCE 1

// Shape: a cube of side 1.
#define TM_SHAPE_BOX 1

// Shape: a sphere of diameter 1.
#define TM_SHAPE_SPHERE 2

// Shape: a level square of side 1.
#define TM_SHAPE_PLANE 3

// Kind: it draws nothing, and only places its children. So is an entity that is still loading.
#define TM_KIND_PIVOT 0

// Kind: a shape, or a host's mesh.
#define TM_KIND_MESH 1

// Kind: a glTF model.
#define TM_KIND_MODEL 2

// Kind: a scan.
#define TM_KIND_SCAN 3

// Resource: a scan, a glTF model or a mesh, for tm_add().
#define TM_RESOURCE_OBJECT 0

// Resource: a picture, for a tm_material.
#define TM_RESOURCE_TEXTURE 1

// Resource: an .exr or .hdr picture, for a tm_light.
#define TM_RESOURCE_ENVIRONMENT 2

// Resource: a picture of stones, for a tm_water.
#define TM_RESOURCE_BED 3

// In place of a resource: the one that is in use now, whatever it came from.
#define TM_RESOURCE_CURRENT 4294967295

// Space: where an entity is drawn, with its parents, its spin and its floating.
#define TM_SPACE_WORLD 0

// Space: the transform that it was given, in its parent's frame.
#define TM_SPACE_LOCAL 1

// Shading: Lambertian.
#define TM_SHADING_MATT 0

// Shading: glTF's metallic-roughness model.
#define TM_SHADING_PHYSICAL 1

// Shading: the base colour, whatever the light.
#define TM_SHADING_UNLIT 2

// Alpha: it is ignored.
#define TM_ALPHA_OPAQUE 0

// Alpha: the surface is cut away where it is below the cutoff.
#define TM_ALPHA_MASK 1

// Alpha: it is the surface's opacity.
#define TM_ALPHA_BLEND 2

// Tone mapping: light is clipped.
#define TM_TONE_NONE 0

// Tone mapping: Khronos PBR Neutral.
#define TM_TONE_NEUTRAL 1

// Tone mapping: a fit of ACES.
#define TM_TONE_ACES 2

// Controls: events orbit the target, and it eases to a stop.
#define TM_CONTROLS_ORBIT 0

// Controls: it stops with the pointer.
#define TM_CONTROLS_UNDAMPED_ORBIT 1

// Controls: it turns in place, and a tap drops a pebble.
#define TM_CONTROLS_LOOK 2

// Controls: it turns in place, and the wheel moves it ahead.
#define TM_CONTROLS_FLY 3

// Inspection: each splat is a dot.
#define TM_INSPECT_POINTS 1

// Inspection: near splats are white, and far ones black.
#define TM_INSPECT_DEPTH 2

// Inspection: splats are tinted by their level of detail.
#define TM_INSPECT_LOD 3

// Diagnostic: the caustics' tile.
#define TM_DIAGNOSTIC_CAUSTICS 1

// Diagnostic: the water without bloom and glare.
#define TM_DIAGNOSTIC_PLAIN 2

// Diagnostic: the glare alone.
#define TM_DIAGNOSTIC_GLARE 3

// The version of tm_command that this header describes.
#define TM_STREAM_VERSION 1

// Command: destroy `buffer`, once the frames that use it are finished.
#define TM_COMMAND_RELEASE 1

// Command: make `buffer` of `bytes`, for storage, uniforms, indirect dispatches and copies. It need not be zeroed.
#define TM_COMMAND_CREATE 2

// Command: write `bytes` from `data` to `buffer` at `offset`. Both are multiples of 4.
#define TM_COMMAND_UPLOAD 3

// Command: copy your colour image to `buffer`, with `bytes` from one row to the next.
#define TM_COMMAND_READ_COLOUR 4

// Command: the same for your depth image, as floats.
#define TM_COMMAND_READ_DEPTH 5

// Command: run `kernel` with `bindings`, in `groups` workgroups.
#define TM_COMMAND_DISPATCH 6

// Command: the same, in as many workgroups as the first three words of `buffer` say.
#define TM_COMMAND_DISPATCH_INDIRECT 7

// Command: copy `buffer` to your colour image, with `bytes` from one row to the next.
#define TM_COMMAND_WRITE_COLOUR 8

// Command: the same for your depth image.
#define TM_COMMAND_WRITE_DEPTH 9

// Message: a line for a log.
#define TM_MESSAGE_LOG 1

// Message: the device failed.
#define TM_MESSAGE_DEVICE_LOST 2

// Message: a load is finished, well or badly.
#define TM_MESSAGE_LOADED 3

// Water part: the ocean and its mips down to 4x4, as height, its slopes along x and z, and their summed squares.
#define TM_GPU_SURFACE 0

// Water part: int64s. The number of levels after the first, then the side and the first float of each level.
#define TM_GPU_SURFACE_TABLE 1

// Water part: the ripples, as height, its slopes along x and z, and its Laplacian.
#define TM_GPU_RIPPLE 2

// Water part: the caustics and their mips, as RGB factors that are 1 under flat water.
#define TM_GPU_CAUSTIC 3

// Water part: as TM_GPU_SURFACE_TABLE.
#define TM_GPU_CAUSTIC_TABLE 4

// Water part: the bed and its mips, as linear RGB.
#define TM_GPU_PEBBLE 5

// Water part: as TM_GPU_SURFACE_TABLE, with a width and a height for each side.
#define TM_GPU_PEBBLE_TABLE 6

// Water part: 23 floats. 0-8 the camera's forward, right and up, the last two scaled so that the host may take
// 0.62486935 for the tangent of half the field of view; 9-11 the eye; 12-14 toward the sun; 15 the clock; 16 the
// ocean's tile; 17 the ripples' window, 18-19 its centre; 20 the caustics' tile, 21-22 their offset.
#define TM_GPU_VALUES 7

// Water part: RGB glints, which the host writes.
#define TM_GPU_SAMPLES 8

// Water part: RGB glare, on the scale of the glints.
#define TM_GPU_GRID 9

// Water number: the side of TM_GPU_RIPPLE.
#define TM_GPU_INFO_RIPPLE_SIDE 0

// Water number: the width of TM_GPU_SAMPLES and TM_GPU_GRID.
#define TM_GPU_INFO_GRID_WIDTH 1

// Water number: their height.
#define TM_GPU_INFO_GRID_HEIGHT 2

// Splat part: 3 floats each, in the file's frame. Splats do not keep the file's order.
#define TM_SPLAT_CENTERS 0

// Splat part: 6 floats each: xx, xy, xz, yy, yz, zz.
#define TM_SPLAT_COVARIANCES 1

// Splat part: 4 bytes each: red, green, blue and opacity.
#define TM_SPLAT_COLORS 2

// Splat part: 9 bytes each as r0 g0 b0 r1 ..., padded to 12. A byte b means (b - 128) / 128.
#define TM_SPLAT_SH1 3

// Splat part: 15 bytes each, padded to 16.
#define TM_SPLAT_SH2 4

// Splat part: 21 bytes each, padded to 24.
#define TM_SPLAT_SH3 5

// Splat part: uint32 indices, the farthest first. Those behind the near plane come last, in any order.
#define TM_SPLAT_ORDER 6

// Splat part: floats. 0-15 model-view and 16-31 projection, column-major, looking down -z with clip depth from -1
// to 1; 32-33 the frame's size; 34-36 the eye in the file's frame; 37 the degree; 38 the count; 40-42 the background.
#define TM_SPLAT_VIEW 7

// The length of TM_SPLAT_VIEW.
#define TM_SPLAT_VIEW_FLOATS 48

// Where its background starts.
#define TM_SPLAT_VIEW_BACKGROUND 40

// Splat number: how many there are.
#define TM_SPLAT_INFO_COUNT 0

// Splat number: the highest SH band.
#define TM_SPLAT_INFO_DEGREE 1

// Splat number: it grows when parts 0 to 5 change.
#define TM_SPLAT_INFO_SCAN 2

// Splat number: it grows when the order changes.
#define TM_SPLAT_INFO_ORDER 3

// A world, a backend and their threads.
typedef struct tm_app tm_app;

// TM_OK, or a TM_ERROR_ number.
typedef int32_t tm_status;

// A file: on disk, or in memory.
typedef struct tm_file {
  // Its sizeof.
  uint32_t size;
  // The number of `bytes`.
  int32_t length;
  // Its path; never NULL. With `bytes`, the name by which messages and other files call it.
  const char *name;
  // Its contents, or NULL to read it from disk.
  const uint8_t *bytes;
  // With `bytes`: another file in memory that this one needs, or NULL. The disk is then never read.
  const struct tm_file *next;
} tm_file;

// How to make an app.
typedef struct tm_desc {
  // Its sizeof.
  uint32_t size;
  // TM_REVISION, so that an older library refuses at once.
  int32_t revision;
  // "core", "scene", "water" or "splat". The default is what TIDEMARK_APP names, or else "water".
  const char *app;
  // In place of `app`: a scan, a glTF model, a scene file, or a PNG that carries a scene.
  const struct tm_file *file;
  // Part of a GPU's name.
  const char *adapter;
  // A TM_BACKEND_ number.
  int32_t backend;
  // Up to TM_MAX_SIDE. With both 0, the scene's own size, which is 640x360 for an app.
  int32_t width;
  // Likewise.
  int32_t height;
  // Those that draw, the caller's among them. The default is one for each core.
  int32_t threads;
} tm_desc;

// Names an entity of one app. It is never 0, and never used twice.
typedef uint32_t tm_entity;

// Something that happened.
typedef struct tm_message {
  // Its sizeof.
  uint32_t size;
  // A TM_MESSAGE_ number.
  int32_t kind;
  // How it went.
  tm_status status;
  // For a load by tm_add(). After a failure it is stale.
  tm_entity entity;
  // How many earlier messages were lost since the last poll, because the ring of 64 was full.
  uint32_t lost;
  // One line.
  char text[512];
} tm_message;

// A device, as one backend sees it.
typedef struct tm_adapter {
  // Its sizeof.
  uint32_t size;
  // TM_BACKEND_CPU, TM_BACKEND_WGPU or TM_BACKEND_VULKAN.
  int32_t backend;
  // 1 for a GPU driver that runs on the CPU.
  int32_t is_software;
  // The device's name.
  char name[256];
  // The driver or the SIMD level; or why the backend is unavailable.
  char detail[256];
} tm_adapter;

// The time of a system or a pass.
typedef struct tm_stage {
  // Its sizeof.
  uint32_t size;
  // On a GPU, by the device's timestamps. WebAssembly has no clock, and gives 0.
  float milliseconds;
  // Such as "sort" or "glare".
  char name[32];
} tm_stage;

// The host's memory for a frame.
typedef struct tm_target {
  // Its sizeof.
  uint32_t size;
  // A TM_FORMAT_ number. Alpha is 255 unless the scene is transparent, and is never premultiplied.
  int32_t format;
  // Top row first, or NULL.
  uint8_t *pixels;
  // Each pixel's distance along the view axis, infinite where nothing has one, in packed rows; or NULL.
  float *depth;
  // Bytes from one row of `pixels` to the next: 4 x width or more. The default is 4 x width.
  int64_t stride;
} tm_target;

// A native window.
typedef struct tm_window {
  // Its sizeof.
  uint32_t size;
  // A TM_WINDOW_ number.
  int32_t kind;
  // See the kind.
  void *display;
  // See the kind.
  void *surface;
  // See the kind.
  uint32_t id;
  // 1 if a GPU should not wait for the display. The CPU never does.
  int32_t no_vsync;
} tm_window;

// A level camera.
typedef struct tm_camera {
  // Its sizeof.
  uint32_t size;
  // The vertical field of view, or 0 for a projection that has none. When set, 0 leaves it alone, and any other number
  // replaces a tm_view's `focal` and `principal`.
  float fov_degrees;
  // Where it is. It may be under water, and is held above the bed.
  double eye[3];
  // The point that it looks at.
  double target[3];
  // Nothing nearer is drawn. When set, 0 leaves it alone.
  double near_plane;
} tm_camera;

// Any camera. Its own axes are OpenCV's: x right, y down and z forward.
typedef struct tm_view {
  // Its sizeof.
  uint32_t size;
  // A TM_PROJECTION_ number.
  int32_t projection;
  // A TM_SORT_ number.
  int32_t sort;
  // Nothing nearer is drawn. When set, 0 leaves it alone.
  float near_plane;
  // Camera to world, as three rows of four: the columns are right, down, forward and the eye. When set, all 0 leaves
  // it alone.
  double pose[12];
  // fx and fy, in the present frame's pixels. They follow its height when it is resized. When set, both 0 leaves them
  // and `principal` alone.
  double focal[2];
  // cx and cy, where the first pixel's centre is (0.5, 0.5). Both 0 is the middle.
  double principal[2];
  // OpenCV's coefficients: a pinhole's k1, k2, p1, p2, k3, k4, k5, k6, or a fisheye's k1 to k4.
  double distortion[8];
} tm_view;

// Triangles from a host's own arrays, which are copied.
typedef struct tm_mesh {
  // Its sizeof.
  uint32_t size;
  // At most TM_MAX_BYTES / 12.
  int32_t vertex_count;
  // Three floats for each vertex.
  const float *positions;
  // The same, or NULL for flat faces.
  const float *normals;
  // Two for each vertex, from the top left, or NULL.
  const float *uvs;
  // Four for each vertex, as linear RGBA, or NULL.
  const float *colours;
  // Three for each triangle, anticlockwise from outside.
  const uint32_t *indices;
  // At most TM_MAX_BYTES / 12.
  int64_t triangle_count;
} tm_mesh;

// What to load: exactly one of `file`, `mesh` and `pixels`.
typedef struct tm_resource_desc {
  // Its sizeof.
  uint32_t size;
  // A TM_RESOURCE_ number.
  int32_t kind;
  // Of any kind. A name such as "builtin:boat" needs no file.
  const struct tm_file *file;
  // An object.
  const struct tm_mesh *mesh;
  // A texture: sRGB colour and alpha, four bytes each, in packed rows from the top.
  const uint8_t *pixels;
  // That of `pixels`.
  int32_t width;
  // Likewise.
  int32_t height;
  // 1 to return at once and read `file` on other threads.
  int64_t in_background;
} tm_resource_desc;

// Names something that has been loaded once, to be used many times. It is never 0, and never used twice.
typedef uint32_t tm_resource;

// How far a load has come.
typedef struct tm_progress {
  // Its sizeof.
  uint32_t size;
  // 1 until it has ended, well or badly.
  int32_t is_loading;
  // How much of its present file it has read, from 0 to 1.
  float part;
  // How it went.
  tm_status status;
  // The cause of a failure, in one line.
  char text[512];
} tm_progress;

// Where an entity is: scaled, then turned, then moved.
typedef struct tm_transform {
  // Its sizeof.
  uint32_t size;
  // Along its own axes. 0 means 1.
  float scale[3];
  // A quaternion as x, y, z, w, of any length. All 0 is no turn.
  float rotation[4];
  // Where its origin goes.
  double position[3];
} tm_transform;

// What to add: exactly one of `file`, `shape`, `positions`, `resource` and `is_pivot`.
typedef struct tm_entity_desc {
  // Its sizeof.
  uint32_t size;
  // A TM_SHAPE_ number.
  int32_t shape;
  // A scan or a glTF model.
  const struct tm_file *file;
  // The default is the origin.
  const struct tm_transform *transform;
  // A mesh: three floats for each vertex.
  const float *positions;
  // The same, or NULL for flat faces.
  const float *normals;
  // A mesh needs three for each triangle, anticlockwise from outside.
  const uint32_t *indices;
  // At most TM_MAX_BYTES / 12.
  int32_t vertex_count;
  // Likewise.
  int32_t triangle_count;
  // 0xFFRRGGBB in sRGB, which multiplies a mesh's own. The default is white.
  uint32_t colour;
  // Over the water's, from 0.05 to 0.99. With one, it floats.
  float density;
  // 1 to return at once and load `file` on other threads. TM_MESSAGE_LOADED tells the outcome.
  int32_t in_background;
  // The file's axis that points up: 2 for y, -2 for -y, 3 for z, -3 for -z. The default is its own hint.
  int32_t up_axis;
  // From revision 5, as the rest are: a mesh's texture coordinates, two for each vertex from the top left, or NULL.
  const float *uvs;
  // For tm_find(), or NULL.
  const char *name;
  // A TM_RESOURCE_OBJECT, which all its entities share. If it is still loading, the entity shows when it has loaded.
  tm_resource resource;
  // A TM_RESOURCE_TEXTURE that has loaded, for a shape or a mesh.
  tm_resource texture;
  // The entity in whose frame `transform` is.
  tm_entity parent;
  // 1 for an entity that draws nothing.
  int32_t is_pivot;
} tm_entity_desc;

// All that a scene file says of an entity, but for its name and its transform. What its kind lacks is ignored.
typedef struct tm_entity_info {
  // Its sizeof.
  uint32_t size;
  // Only read: a TM_KIND_ number.
  int32_t kind;
  // Only read: 1 for a mesh, and one for each of a model's primitives.
  int32_t material_count;
  // Only read: how many a model has.
  int32_t animation_count;
  // The entity in whose frame its transform is, or 0.
  tm_entity parent;
  // 0xFFRRGGBB in sRGB, which multiplies its own.
  uint32_t colour;
  // From 0.05 to 0.99 if it floats, and else 0. Set 0 to hold a body where its transform puts it.
  float density;
  // An axis of its own, as long as the degrees that it turns in a second.
  float spin[3];
  // A scan's or a model's, as in tm_entity_desc. 0 if its file turns it some other way.
  int32_t up_axis;
  // The index of what a model plays, or -1 for none.
  int32_t animation;
  // 1 if a model's own lights are on.
  int32_t lights;
  // The highest SH band of a scan to draw.
  int32_t sh_degree;
  // Two opposite corners of the part of a scan to draw, in its file's coordinates. All 0 is no box.
  double crop[6];
  // The centre and the radius of that part. A radius of 0 is no sphere.
  double crop_sphere[4];
} tm_entity_info;

// One of a model's animations.
typedef struct tm_animation {
  // Its sizeof.
  uint32_t size;
  // How long it takes before it loops.
  float seconds;
  // It may be empty.
  char name[256];
} tm_animation;

// How a mesh's surface looks. Its other maps and layers stay as they are.
typedef struct tm_material {
  // Its sizeof.
  uint32_t size;
  // A TM_SHADING_ number.
  int32_t shading;
  // A TM_ALPHA_ number.
  int32_t alpha_mode;
  // 1 if back faces are drawn.
  int32_t double_sided;
  // Its colour map: a TM_RESOURCE_TEXTURE, TM_RESOURCE_CURRENT, or 0 for none.
  tm_resource texture;
  // Linear RGBA, from 0 to 1.
  float colour[4];
  // The radiance that it gives off, in linear RGB.
  float emission[3];
  // From 0 to 1, for TM_SHADING_PHYSICAL.
  float metallic;
  // Likewise.
  float roughness;
  // For TM_ALPHA_MASK.
  float alpha_cutoff;
} tm_material;

// What shows at a point of the frame.
typedef struct tm_hit {
  // Its sizeof.
  uint32_t size;
  // 0 for the water's surface.
  tm_entity entity;
  // In the world.
  double point[3];
  // Along the view axis.
  double depth;
} tm_hit;

// A floating body.
typedef struct tm_body {
  // Its sizeof.
  uint32_t size;
  // 1 if a push has cast it off from its mooring.
  int32_t is_adrift;
  // In kilograms.
  double mass;
  // That of its centre of mass, in metres a second.
  double velocity[3];
  // In radians a second.
  double angular_velocity[3];
} tm_body;

// The water and the lens through which it is seen, with the keys and ranges of a scene file.
typedef struct tm_water {
  // Its sizeof.
  uint32_t size;
  // From 0.5 to 20 m/s.
  float wind_speed;
  // Where it blows to, in degrees from +x toward +z.
  float wind_direction;
  // A factor from 0 to 3.
  float wave_height;
  // From 0.1 to 20 m.
  float depth;
  // A factor from 0.05 to 20.
  float clarity;
  // 1 if there is a bed of stones.
  int32_t seabed;
  // 1 if land stands on the horizon.
  int32_t headland;
  // A TM_RESOURCE_BED, TM_RESOURCE_CURRENT, or 0 for the built-in stones.
  tm_resource bed;
  // A factor from 0 to 100.
  float exposure;
  // Likewise.
  float bloom;
  // Likewise.
  float glare;
  // Likewise.
  float grain;
  // Turns the streaks, in degrees.
  float aperture_angle;
  // A TM_DIAGNOSTIC_ number, or 0.
  int32_t diagnostic;
} tm_water;

// The water at one point, as it is drawn. It has no size, and will not grow.
typedef struct tm_water_point {
  // The surface's y.
  float height;
  // Its unit normal.
  float normal[3];
  // In metres a second: y is the rate at which it rises, and x and z are the waves' orbital velocity.
  float velocity[3];
  // How far below y = 0 the bed is, or a fixed mesh or scan. Negative on dry land, and infinite with none.
  float bed_depth;
} tm_water_point;

// The light, with the keys and ranges of a scene file.
typedef struct tm_light {
  // Its sizeof.
  uint32_t size;
  // The sun above the horizon, from 0 to 90 degrees.
  float elevation;
  // The sun to the right of -z, in degrees.
  float azimuth;
  // Its irradiance on meshes.
  float sun;
  // Its colour, as 0xFFRRGGBB in sRGB.
  uint32_t colour;
  // The irradiance on every surface.
  float ambient;
  // 1 if the sun casts any.
  int32_t shadows;
  // A TM_RESOURCE_ENVIRONMENT, TM_RESOURCE_CURRENT, or 0 for none.
  tm_resource environment;
  // Multiplies it.
  float environment_strength;
  // Turns it about y, in degrees.
  float environment_rotation;
  // 1 if it is also the background.
  int32_t environment_background;
  // A TM_TONE_ number, for meshes.
  int32_t tone_mapping;
  // Multiplies their radiance.
  float exposure;
} tm_light;

// What a scene file says at its top.
typedef struct tm_scene {
  // Its sizeof.
  uint32_t size;
  // 0xFFRRGGBB in sRGB, or 0 for a transparent one.
  uint32_t background;
  // A TM_INSPECT_ number, or 0.
  int32_t inspect;
  // 1 if the test card replaces the picture.
  int32_t test_card;
  // 1 if steps leave the clock alone.
  int64_t paused;
  // The clock, in seconds. Another time makes the world what stepping there would; an earlier one undoes ripples and pushes.
  double time;
} tm_scene;

// A point of a camera's path. It has no size, and will not grow.
typedef struct tm_keyframe {
  // In seconds, each later than the last.
  double time;
  // Where the camera is.
  double eye[3];
  // The point that it looks at.
  double target[3];
  // 0 for the camera's own.
  double fov_degrees;
} tm_keyframe;

// How the camera moves by itself, and with events.
typedef struct tm_camera_motion {
  // Its sizeof.
  uint32_t size;
  // A TM_CONTROLS_ number.
  int32_t controls;
  // 1 if a camera that looks about drifts as if held in the hand.
  int32_t sway;
  // With any, it follows a smooth curve through them.
  int32_t keyframe_count;
  // The period in which an orbit turns by itself, or 0.
  double turn_seconds;
  // Those that tm_get_camera_motion() gives last until it is next called.
  const struct tm_keyframe *keyframes;
} tm_camera_motion;

// Limits on the detail of scans.
typedef struct tm_budget {
  // Its sizeof.
  uint32_t size;
  // The most splats that a frame draws, of all scans together. 0 is no limit.
  uint32_t splats;
  // The most memory that the parts of streamed scans take, in millions of bytes. 0 is 2500, or 1500 in WebAssembly.
  uint32_t megabytes;
  // 1 if frames should go on while levels of detail are read and merged. A scan is then drawn whole until its levels
  // are merged, and a part fades in over the level that it replaces: both may exceed `splats`. With 0 each frame waits
  // for all that it wants, and depends on its camera alone.
  int32_t in_background;
} tm_budget;

// What the last frame drew of the scans.
typedef struct tm_detail {
  // Its sizeof.
  uint32_t size;
  // The splats that the camera drew, in whole chunks of 256.
  uint32_t splats;
  // The memory that the parts of streamed scans take, in millions of bytes.
  uint32_t megabytes;
  // 1 if another frame of the same view will show more: something is still loading, or fading in.
  int32_t is_loading;
} tm_detail;

// A host's Vulkan handles, from the system's loader.
typedef struct tm_vulkan_device {
  // Its sizeof.
  uint32_t size;
  // That of `queue`.
  uint32_t queue_family;
  // A VkInstance of Vulkan 1.1 or later.
  void *instance;
  // Its VkPhysicalDevice.
  void *physical_device;
  // A VkDevice with robustBufferAccess enabled.
  void *device;
  // A VkQueue that computes. To take depth in a depth format, it must also be a graphics queue.
  void *queue;
} tm_vulkan_device;

// A 2D image with one sample and the frame's size. It has no size, and will not grow.
typedef struct tm_vulkan_image {
  // A VkImage, with TRANSFER_SRC usage if it is read and TRANSFER_DST if it is written.
  uint64_t image;
  // Its VkFormat.
  int32_t format;
  // Its VkImageLayout before the frame. UNDEFINED suits one that is only written.
  int32_t layout;
  // The layout to leave it in. 0 is `layout`.
  int64_t final_layout;
} tm_vulkan_image;

// What a host does with depth. It has no size, and will not grow.
typedef struct tm_depth_exchange {
  // 1 if its depth image has what it has drawn, so that its geometry and the app's hide each other.
  int32_t gives;
  // 1 if the app's depth is written there, wherever it is nearer than any that was given.
  int32_t takes;
  // The view depths that the image stores as 0 and as 1, through the camera's projection: {near, far}, or
  // {INFINITY, near} for reversed Z. With both 0 it stores view depths, and 0 or at least 3e38 for nothing.
  float range[2];
} tm_depth_exchange;

// A host's Vulkan images.
typedef struct tm_vulkan_target {
  // Its sizeof.
  uint32_t size;
  // 0.
  uint32_t reserved;
  // 8-bit RGBA or BGRA, UNORM or sRGB; or R16G16B16A16_SFLOAT, as TM_FORMAT_RGBA16F. If the host gives its depth
  // or the background is transparent, it is also read, and the frame is blended over it.
  struct tm_vulkan_image colour;
  // D32_SFLOAT or a 24-bit depth, with or without stencil; R32_SFLOAT; or all 0.
  struct tm_vulkan_image depth;
  // What is done with that.
  struct tm_depth_exchange depth_exchange;
  // A binary VkSemaphore to wait for before the images are touched, or 0.
  uint64_t wait_semaphore;
  // One to signal when they are finished, or 0.
  uint64_t signal_semaphore;
} tm_vulkan_target;

// The device that will replay a command stream.
typedef struct tm_stream_desc {
  // Its sizeof.
  uint32_t size;
  // TM_STREAM_VERSION.
  int32_t version;
  // Its largest storage buffer. The default is WebGPU's least: 128 MiB.
  int64_t max_buffer_bytes;
  // 1 for a driver that runs on the CPU, for which kernels have another shape.
  int64_t is_software;
} tm_stream_desc;

// A compute shader with WebGPU's least limits. In group or set 0 it has a uniform buffer at binding 0, and storage
// buffers.
typedef struct tm_kernel {
  // Its sizeof.
  uint32_t size;
  // The size of its uniform.
  uint32_t uniform_bytes;
  // At most 8.
  uint32_t storage_count;
  // Bit n is set if storage buffer n is declared read_write.
  uint32_t writable;
  // The binding number of each storage buffer.
  uint32_t storage_bindings[8];
  // Its name in both forms.
  char entry_point[64];
  // The length of `wgsl`, which also ends in a NUL.
  uint32_t wgsl_bytes;
  // The length of `spirv`.
  uint32_t spirv_bytes;
  // Its whole module.
  const char *wgsl;
  // SPIR-V 1.3, which needs robust buffer access.
  const uint32_t *spirv;
} tm_kernel;

// What a host's images are like.
typedef struct tm_stream_target {
  // Its sizeof.
  uint32_t size;
  // A TM_FORMAT_ number.
  int32_t format;
  // What is done with its depth, which is one float for each pixel.
  struct tm_depth_exchange depth_exchange;
} tm_stream_target;

// One step of a frame. Its layout is the same in WebAssembly, and changes only with TM_STREAM_VERSION. Buffers are named
// by numbers that a stream never uses twice.
typedef struct tm_command {
  // A TM_COMMAND_ number, which says which other fields count.
  int32_t kind;
  // See the kind.
  uint32_t buffer;
  // An index for tm_get_kernel().
  uint32_t kernel;
  // 1 if a dispatch must wait for all before it, and see what they wrote. Copies always need barriers.
  uint32_t after_barrier;
  // Along x, y and z.
  uint32_t groups[3];
  // The buffer of the uniform, and then the kernel's storage buffers, whole.
  uint32_t bindings[9];
  // In `buffer`; or for a dispatch that of its uniform, a multiple of 256.
  uint64_t offset;
  // See the kind.
  uint64_t bytes;
  // The address of an upload's bytes.
  uint64_t data;
} tm_command;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// ---- Starting and ending ----
//
// Gives TM_ABI_VERSION. Compare it for equality.
int32_t tm_abi_version(void);

// Gives the library's TM_REVISION. It has all that the headers up to that one have.
int32_t tm_revision(void);

// Does nothing. It may be repeated or left out.
void tm_init(void);

// Makes the app that TIDEMARK_APP names (by default "water"; for WebAssembly it is read when the module is built), on
// the backend that TIDEMARK_BACKEND names. Gives NULL on any failure, such as a side that is not 1 to TM_MAX_SIDE.
struct tm_app *tm_create(int32_t width, int32_t height);

// Makes an app from a descriptor, which may be NULL, and puts it in `*app`. On a failure that is NULL, and `error`,
// unless it is NULL, gets as much of the cause as fits in `error_size` bytes.
tm_status tm_create_from(const struct tm_desc *desc, struct tm_app **app, char *error, int32_t error_size);

// Waits for an app's loads and threads to end, and frees it.
void tm_destroy(struct tm_app *app);

// The cause of the app's last failure, in one line. It is never NULL, and lasts until the next call with this app.
const char *tm_error(struct tm_app *app);

// Takes the oldest message. Gives TM_ERROR_ABSENT, and leaves tm_error() alone, when there is none.
tm_status tm_poll(struct tm_app *app, struct tm_message *message);

// Room in the library's memory, aligned to 16, for WebAssembly hosts. NULL unless `size` is 1 to TM_MAX_BYTES.
void *tm_alloc(int32_t size);

// Frees room from tm_alloc(), or NULL.
void tm_free(void *room);

// ---- Running ----
//
// Reports input at a pixel of the frame. An event that the app has no use for is dropped.
void tm_event(struct tm_app *app, int32_t kind, int32_t x, int32_t y, int32_t detail);

// Moves the app on. A negative time is ignored.
void tm_step(struct tm_app *app, int32_t microseconds);

// The frame's width, or 0 for a NULL app.
int32_t tm_width(struct tm_app *app);

// The frame's height, likewise.
int32_t tm_height(struct tm_app *app);

// Gives 0, or 1 for a size that tm_create() would refuse. Of the view, only the aspect ratio changes.
int32_t tm_resize(struct tm_app *app, int32_t width, int32_t height);

// Describes the adapters of TM_BACKEND_CPU, _WGPU or _VULKAN from index 0, the most wanted first. Gives
// TM_ERROR_ABSENT past the last, or TM_ERROR_UNAVAILABLE with the cause in `detail`.
tm_status tm_list_adapter(int32_t backend, int32_t index, struct tm_adapter *adapter);

// Describes what the app draws on.
tm_status tm_get_adapter(struct tm_app *app, struct tm_adapter *adapter);

// Carries on with another backend, and any window. `adapter` is part of a GPU's name, or NULL. After a failure the app
// has the backend that it had.
tm_status tm_set_backend(struct tm_app *app, int32_t backend, const char *adapter);

// The times of the last frame that was finished, from index 0. Gives TM_ERROR_ABSENT past the last.
tm_status tm_get_stage(struct tm_app *app, int32_t index, struct tm_stage *stage);

// Listens for Tracy on the loopback address, for all apps. It cannot be stopped, and the library must then stay loaded.
// Gives TM_ERROR_UNAVAILABLE unless the library was built with its `tracy` feature.
tm_status tm_start_tracy(void);

// ---- Drawing ----
//
// Draws, and gives width x height x 4 bytes of RGBA, top row first. Any later call with this app may invalidate them.
// After a failure it gives the previous picture, or black if there is none of this size. NULL for a NULL app,
// or if there is no memory even for that.
const uint8_t *tm_frame(struct tm_app *app);

// Draws into the host's memory, which must hold a frame of tm_width() x tm_height(). With a NULL target it only draws.
tm_status tm_draw(struct tm_app *app, const struct tm_target *target);

// Gives the app a window for tm_present(), or with NULL takes it away. After a failure it has none. The window must last
// until it is taken away, or the app is destroyed.
//
// The CPU backend presents from a thread of its own, so call XInitThreads() first under Xlib. On macOS call this, and
// tm_set_backend() while there is a window, on the main thread.
tm_status tm_attach(struct tm_app *app,
                    const struct tm_window *window);

// Draws, and shows the frame scaled to fit the window, whose inside is `width` x `height` pixels. On a GPU it never
// passes through the CPU, and may still be drawing when this returns.
tm_status tm_present(struct tm_app *app, int32_t width, int32_t height);

// ---- The world ----
//
// A JPEG replaces the water's bed. A scan, known by its first bytes, replaces the app's first scan and is framed. Gives
// 0, or 1 with the app unchanged, which a file that the app has no use for also gets.
int32_t tm_asset(struct tm_app *app, const uint8_t *bytes, int32_t length);

// Replaces the world with a scan, a glTF model, a scene file, or a PNG that carries a scene. The frame keeps its size,
// and every tm_entity goes stale.
tm_status tm_open(struct tm_app *app, const struct tm_file *file);

// Where the camera is now.
tm_status tm_get_camera(struct tm_app *app, struct tm_camera *camera);

// Puts the camera there, level, with the lens that it has. It stops any turning, sway or path of its own. Events still
// move it: in "water" a drag looks about and a tap drops a pebble, and in the others it orbits the target. The "core" app
// shows no entity.
tm_status tm_set_camera(struct tm_app *app,
                        const struct tm_camera *camera);

// ---- Calibrated cameras and lenses ----
//
// The whole of the camera as it is now, in the pixels of the present frame.
tm_status tm_get_view(struct tm_app *app, struct tm_view *view);

// As tm_set_camera(), for any camera. Only an undistorted pinhole draws water, and only that or an orthographic camera
// draws meshes: anything else is TM_ERROR_ARGUMENT, here or in the frame after a mesh is added.
tm_status tm_set_view(struct tm_app *app, const struct tm_view *view);

// ---- Resources ----
//
// Loads something once, and puts its handle in `*resource`. All that use it share its memory. It outlasts tm_open().
tm_status tm_load(struct tm_app *app, const struct tm_resource_desc *desc, tm_resource *resource);

// How far a load has come. It never waits. A resource that has failed keeps its handle until it is released.
tm_status tm_get_progress(struct tm_app *app, tm_resource resource, struct tm_progress *progress);

// Makes a handle stale, and cancels its load. The memory is freed once no entity or setting uses it.
tm_status tm_release(struct tm_app *app, tm_resource resource);

// ---- Entities ----
//
// Adds an entity, and puts its handle in `*entity` unless that is NULL.
tm_status tm_add(struct tm_app *app, const struct tm_entity_desc *desc, tm_entity *entity);

// Removes an entity and its descendants. If it is still loading, no message will come.
tm_status tm_remove(struct tm_app *app, tm_entity entity);

// Finds the entity that a scene file or a host has given this name. Gives TM_ERROR_ABSENT if there is none.
tm_status tm_find(struct tm_app *app, const char *name, tm_entity *entity);

// Puts the number of entities in `*count` unless that is NULL, and as many of their handles as fit in `entities`, from
// the lowest. With a `capacity` of 0 that may be NULL.
tm_status tm_list(struct tm_app *app, tm_entity *entities, int32_t capacity, int32_t *count);

// Puts as much of an entity's name as fits in `name_size` bytes in `name`. It is empty if it has none.
tm_status tm_get_name(struct tm_app *app, tm_entity entity, char *name, int32_t name_size);

// No two entities may have one name. NULL takes its name away.
tm_status tm_set_name(struct tm_app *app, tm_entity entity, const char *name);

// How far an entity's load has come. After a failure the entity is stale, and a TM_MESSAGE_LOADED has the cause.
tm_status tm_get_entity_progress(struct tm_app *app, tm_entity entity, struct tm_progress *progress);

// Describes an entity.
tm_status tm_get_entity(struct tm_app *app, tm_entity entity, struct tm_entity_info *info);

// Changes an entity. It keeps its transform, now in the frame of any new parent. Gives TM_ERROR_ABSENT while it is
// loading.
tm_status tm_set_entity(struct tm_app *app, tm_entity entity, const struct tm_entity_info *info);

// Describes the animations of an entity's model, from index 0. Gives TM_ERROR_ABSENT past the last.
tm_status tm_get_animation(struct tm_app *app, tm_entity entity, int32_t index, struct tm_animation *animation);

// Describes the materials of a mesh or a model, from index 0. Gives TM_ERROR_ABSENT past the last.
tm_status tm_get_material(struct tm_app *app, tm_entity entity, int32_t index, struct tm_material *material);

// Changes one of them, for this entity alone.
tm_status tm_set_material(struct tm_app *app, tm_entity entity, int32_t index, const struct tm_material *material);

// Replaces the triangles of a TM_KIND_MESH, for this entity alone. It keeps its material, and floats by its new hull.
tm_status tm_set_mesh(struct tm_app *app, tm_entity entity, const struct tm_mesh *mesh);

// Finds what shows at a point of the frame, where the first pixel's centre is (0.5, 0.5). A scan is met where it hides
// half of what is behind it, and a mesh whatever its alpha. Gives TM_ERROR_ABSENT if nothing is there. It draws no frame.
tm_status tm_pick(struct tm_app *app,
                  double x,
                  double y,
                  struct tm_hit *hit);

// ---- Transforms and floating bodies ----
//
// Gives an entity a transform in its parent's frame, even while it is loading.
//
// A floating body is moored there. At the height that it last had, the move tows it over the water. A new height lifts it
// there and lets it fall, as does any move of a body that is adrift.
tm_status tm_move(struct tm_app *app,
                  tm_entity entity,
                  const struct tm_transform *transform);

// Moves many entities, as tm_move() does. The first transform's size is the stride of them all. After a failure, those
// before the one at fault have moved.
tm_status tm_set_transforms(struct tm_app *app,
                            const tm_entity *entities,
                            int32_t count,
                            const struct tm_transform *transforms);

// Where an entity is drawn now, in the world: with its parents, its spin and its floating.
tm_status tm_get_transform(struct tm_app *app, tm_entity entity, struct tm_transform *transform);

// The transforms of many entities, in a TM_SPACE_. Only the first needs its size, which is the stride of them all.
tm_status tm_get_transforms(struct tm_app *app,
                            int32_t space,
                            const tm_entity *entities,
                            int32_t count,
                            struct tm_transform *transforms);

// Takes a floating body back to its transform, at that height too, and lets it fall. It is then moored again.
tm_status tm_drop(struct tm_app *app, tm_entity entity);

// Describes a floating body. Gives TM_ERROR_ABSENT for an entity that does not float, as the next two do.
tm_status tm_get_body(struct tm_app *app, tm_entity entity, struct tm_body *body);

// Gives a body an impulse at the next tick: three numbers, in newton seconds. It acts at a `point` of the world, or with
// NULL at the centre of mass. For a steady force, push before each step with the force times the step's seconds. A push
// casts the body off from its mooring.
tm_status tm_push(struct tm_app *app,
                  tm_entity entity,
                  const double *impulse,
                  const double *point);

// Sets a body's velocity and angular velocity at the next tick, and casts it off. Each is three numbers, or NULL to stay
// as it is.
tm_status tm_set_velocity(struct tm_app *app,
                          tm_entity entity,
                          const double *linear,
                          const double *angular);

// ---- Water ----
//
// Gives the water's settings. If there is no water it gives TM_ERROR_ABSENT, and still fills in the defaults.
tm_status tm_get_water(struct tm_app *app, struct tm_water *water);

// Changes the water, or fills the world with it. NULL takes it away, and floating bodies then stay where they are.
tm_status tm_set_water(struct tm_app *app, const struct tm_water *water);

// Drops a pebble on the water, whose rings spread as the app is stepped.
tm_status tm_ripple(struct tm_app *app, double x, double z);

// The water's height at a point: its ripples, and the waves longer than 0.38 m that floating bodies ride. It is the same
// on every backend.
tm_status tm_water_height(struct tm_app *app,
                          double x,
                          double z,
                          float *height);

// The surface with all its waves, and the bed, at `count` points of two numbers each: x and z. It is the same on every
// backend. Each call first sums the waves' spectrum, so ask for a frame's points together.
tm_status tm_sample_water(struct tm_app *app, const double *points, int32_t count, struct tm_water_point *samples);

// ---- Light, time and the camera's motion ----
//
// Gives the light.
tm_status tm_get_light(struct tm_app *app, struct tm_light *light);

// Changes it.
tm_status tm_set_light(struct tm_app *app, const struct tm_light *light);

// Gives the background, the clock and the rest.
tm_status tm_get_scene(struct tm_app *app, struct tm_scene *scene);

// Changes them.
tm_status tm_set_scene(struct tm_app *app, const struct tm_scene *scene);

// Gives how the camera moves.
tm_status tm_get_camera_motion(struct tm_app *app, struct tm_camera_motion *motion);

// Changes that. The camera keeps its lens, and without a path starts from where it is.
tm_status tm_set_camera_motion(struct tm_app *app, const struct tm_camera_motion *motion);

// ---- Levels of detail ----
//
// Limits the detail of scans from the next frame on, or with NULL makes frames exact again. It outlasts tm_open(), and
// overrules a scene's own budget.
//
// A streamed SOG that is opened or added while there is a budget is read part by part, as frames need it. A part that
// is missing, slow or damaged leaves a coarser level on show, and a TM_MESSAGE_LOG that names it; an exact frame gives
// TM_ERROR_FILE instead. Any other scan has its levels merged when a budget first needs them.
tm_status tm_set_budget(struct tm_app *app, const struct tm_budget *budget);

// Gives the limits that hold, whether a scene or tm_set_budget() set them.
tm_status tm_get_budget(struct tm_app *app, struct tm_budget *budget);

// Describes the last frame that was drawn since tm_set_budget().
tm_status tm_get_detail(struct tm_app *app, struct tm_detail *detail);

// ---- On the host's Vulkan device ----
//
// Lends the app a device for tm_draw_vulkan(), or with NULL takes it back. It must last until then, or until the app is
// destroyed. The app destroys only what it has made there, and waits only for its own fences. Its own backend stays as it
// is, so make it with TM_BACKEND_CPU. After TM_ERROR_DEVICE, lend a device again.
tm_status tm_use_vulkan(struct tm_app *app,
                        const struct tm_vulkan_device *device);

// Submits a frame to the host's queue, which no other thread may use meanwhile. Nothing is read back. Barriers order it
// after what the host has submitted there, and before what it submits next. It waits only for the frame before the last.
tm_status tm_draw_vulkan(struct tm_app *app,
                         const struct tm_vulkan_target *target);

// ---- As a command stream ----
//
// Starts a stream of frames for a device of any GPU API, which has none of its buffers yet. NULL takes the defaults.
// It ends any earlier stream, whose buffers the host may then destroy.
tm_status tm_start_stream(struct tm_app *app, const struct tm_stream_desc *desc);

// Describes the stream's kernels, from index 0. Gives TM_ERROR_ABSENT past the last. Their code lasts as long as the
// stream. A frame uses few of them, so build each when a command first names it.
tm_status tm_get_kernel(struct tm_app *app, int32_t index, struct tm_kernel *kernel);

// Records a frame without drawing it, and puts its commands in `*commands` and their number in `*count`. `target` may be
// NULL. The commands and their data last until the next tm_record(), tm_step() or tm_start_stream().
//
// Replay every frame, in order, on one queue: buffers keep their contents, and what has not changed is not sent again. A
// frame's releases, creations and uploads all come before its other commands.
tm_status tm_record(struct tm_app *app,
                    const struct tm_stream_target *target,
                    const struct tm_command **commands,
                    int32_t *count);

// ---- Water for a host with its own GPU ----
//
// In each frame: step, prepare, upload, shade, write TM_GPU_SAMPLES, glare, read TM_GPU_GRID, grade. Texels are floats
// with their channels interleaved. Columns run along +x and rows along +z, and mips follow one another, finest first.
//
// Rebuilds the parts for the present clock and camera; any address may change. Gives the bed's generation, from 1: upload
// its two parts only when that grows. Gives -1 for an app with no water.
int32_t tm_gpu_prepare(struct tm_app *app);

// The address of a TM_GPU_ part. NULL before the first prepare, and for TM_GPU_GRID before the first glare of its size.
void *tm_gpu_part(struct tm_app *app, int32_t which);

// Its length in 32-bit words, or 0 where its address is NULL.
int32_t tm_gpu_words(struct tm_app *app, int32_t which);

// A TM_GPU_INFO_ number, or 0 before the first prepare.
int32_t tm_gpu_info(struct tm_app *app, int32_t which);

// Spreads each glint of TM_GPU_SAMPLES into a star of the same light about it, in TM_GPU_GRID. Gives 0, or 1 before the
// first prepare. The glints are zeroed only when their size changes.
int32_t tm_gpu_glare(struct tm_app *app);

// ---- The app's first scan, for a host with its own GPU ----
//
// Sorts the splats if their depths have changed, and writes the view. Gives 0; or 1 for an app with no scan, or whose
// camera is not an undistorted pinhole that sorts by depth.
int32_t tm_splat_prepare(struct tm_app *app);

// The address of a TM_SPLAT_ part, which lasts until the part changes. NULL for an absent band, and for the order before
// the scan's first prepare.
void *tm_splat_part(struct tm_app *app,
                    int32_t which);

// Its length in 32-bit words, or 0 where its address is NULL.
int32_t tm_splat_words(struct tm_app *app, int32_t which);

// A TM_SPLAT_INFO_ number.
int32_t tm_splat_info(struct tm_app *app, int32_t which);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* TIDEMARK_H */
