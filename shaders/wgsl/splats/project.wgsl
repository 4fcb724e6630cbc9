// Projects 3D Gaussians to 2D by EWA splatting (Zwicker et al. 2002).
//
// A workgroup turns one chunk of splats into footprints, tile bounding boxes and depth keys.

#include "common/cells.wgsl"
#include "splats/open_tiles.wgsl"
#include "splats/optics.wgsl"
#include "splats/sh.wgsl"

@group(0) @binding(0) var<uniform> run: ProjectRun;
@group(0) @binding(1) var<storage> visible_chunks: array<VisibleChunk>;
@group(0) @binding(2) var<storage> scan: array<u32>;
@group(0) @binding(3) var<storage, read_write> footprints: array<Footprint>;
@group(0) @binding(4) var<storage, read_write> keys: array<u32>;
@group(0) @binding(5) var<storage, read_write> boxes: array<TileBox>;
@group(0) @binding(6) var<storage> chunk_waves: array<ChunkWave>;
// The number of chunks that were skipped, and then for each chunk 1 if it meets an open tile.
@group(0) @binding(7) var<storage, read_write> chunk_flags: array<atomic<u32>>;
@group(0) @binding(8) var<storage> open_tiles: array<u32>;

// The offset of this thread's splat in the first plane, in words.
var<private> first_word: u32;

fn word(plane: u32) -> u32 {
    return scan[first_word + plane * BATCH_SPLATS];
}

fn floats(plane: u32) -> vec3f {
    return bitcast<vec3f>(vec3(word(plane), word(plane + 1), word(plane + 2)));
}

@compute @workgroup_size(CHUNK_SPLATS)
fn project_splats(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    let rank = run.first_visible + group.x;
    let slot = rank * CHUNK_SPLATS + thread;
    if run.wave.chunks > 0 && chunk_waves[rank].wave != run.wave.number {
        if run.wave.number == 0 {
            keys[slot] = NO_KEY;
        }
        return;
    }
    if run.wave.number > 0 && atomicLoad(&chunk_flags[1 + rank]) == 0 {
        if thread == 0 {
            atomicAdd(&chunk_flags[0], 1);
        }
        return;
    }
    let chunk = visible_chunks[rank];
    let splat = (chunk.index - run.page_first_chunk) * CHUNK_SPLATS + thread;
    first_word = splat / BATCH_SPLATS * run.view.planes * BATCH_SPLATS + splat % BATCH_SPLATS;
    keys[slot] = project(run.view, chunk, slot);
}

// Writes the footprint and the bounding box of a visible splat, and returns its depth key.
fn project(view: ScanView, chunk: VisibleChunk, slot: u32) -> u32 {
    let position = floats(PLANE_CENTRE);
    if view.is_cropped != 0 && !is_in_crop(position, view) {
        return NO_KEY;
    }
    let offset = position - view.eye;
    let depth = depth_of(offset, view);
    if !(depth > view.near && dot(offset, view.clip_normal) >= -view.clip_offset) {
        return NO_KEY;
    }

    var log2_opacity = bitcast<f32>(word(PLANE_OPACITY)) + chunk.log2_gain;
    let upper = floats(PLANE_FACTOR);
    let factor = mat3x3(vec3(upper.x, 0, 0), vec3(upper.yz, 0), floats(PLANE_FACTOR + 3));
    let gaussian = Gaussian(offset, factor, reach_squared_of(log2_opacity));
    var projected: Projected;
    if view.optics.projection == PROJECTION_PINHOLE {
        projected = through_pinhole(gaussian, depth, view);
    } else {
        projected = through_lens(gaussian, depth, view);
    }
    let centre = projected.centre;
    let across = projected.across;
    let down = projected.down;
    let variance = vec2(dot(across, across), dot(down, down)) + view.low_pass;
    let normal = cross(across, down);
    let sharp_determinant = dot(normal, normal);
    let full_determinant = (variance.x + variance.y - view.low_pass) * view.low_pass + sharp_determinant;

    if view.antialiased != 0 {
        log2_opacity += log2(max(sharp_determinant / full_determinant, MIN_COVERAGE_SQUARED)) * 0.5;
    }
    let reach_squared = reach_squared_of(log2_opacity);
    let reach = sqrt(variance * max(reach_squared, 0));
    let first = max(ceil(centre - reach), vec2(0));
    let last = min(floor(centre + reach), view.last_px);
    if !(projected.depth > view.near && reach_squared >= 0 && full_determinant < MAX_DETERMINANT && all(first <= last)) {
        return NO_KEY;
    }
    let tiles = tiles_between(vec2u(first) / TILE_SIDE, vec2u(last) / TILE_SIDE);
    if run.wave.number > 0 && is_hidden(tiles, run.wave.tiles) {
        return NO_KEY;
    }
    boxes[slot] = tiles;

    let falloff = sqrt(variance.y * HALF_LOG2_E / full_determinant);
    let shear = -dot(across, down) / variance.y * falloff;
    var shaded = shade(offset, view.sh_degree) * unpack4x8unorm(view.tint).rgb;
    if view.colouring != COLOUR_OWN {
        shaded = inspect(shaded, depth, view, chunk.level);
    }
    let colour = pack_colour(shaded);
    footprints[slot - run.page_first_slot] =
        Footprint(centre.x, centre.y, falloff, shear, sqrt(HALF_LOG2_E / variance.y), log2_opacity, colour, depth);
    var order = depth;
    if view.optics.sorts_by_distance != 0 {
        order = length(offset * camera_axes(view));
    }
    let key = (max(bitcast<u32>(order), view.depth_base) - view.depth_base) >> view.depth_shift;
    // Rounding must not move a splat into a wave that is over.
    return clamp(key, run.first_key, (1u << DEPTH_KEY_BITS) - 1);
}

// The squared Mahalanobis distance at which alpha falls to the cutoff.
fn reach_squared_of(log2_opacity: f32) -> f32 {
    return (log2_opacity - LOG2_MIN_ALPHA) / HALF_LOG2_E;
}

fn is_in_crop(position: vec3f, view: ScanView) -> bool {
    let radial = position - view.crop_centre;
    let is_in_box = all(position >= view.crop_min) && all(position <= view.crop_max);
    return is_in_box && dot(radial, radial) <= view.crop_radius_squared;
}

// A splat's colour by its depth, or by its level of detail.
fn inspect(own: vec3f, depth: f32, view: ScanView, level: u32) -> vec3f {
    if view.colouring == COLOUR_BY_DEPTH {
        return vec3(saturate(log2(depth) * view.grey_ramp.x + view.grey_ramp.y));
    }
    let bits = LEVEL_TINTS >> (level % LEVEL_TINT_COUNT * 3);
    return (own + vec3f((vec3(bits) >> vec3(0, 1, 2)) & vec3(1))) * 0.5;
}

// Four SH functions times their coefficients, which take three planes.
fn weigh(first_plane: u32, basis: vec4f) -> vec3f {
    let a = signed_bytes(word(first_plane));
    let b = signed_bytes(word(first_plane + 1));
    let c = signed_bytes(word(first_plane + 2));
    return mat4x3(a.xyz, vec3(a.w, b.xy), vec3(b.zw, c.x), c.yzw) * basis;
}

fn signed_bytes(packed: u32) -> vec4f {
    return vec4f((vec4(bitcast<i32>(packed)) << vec4(24, 16, 8, 0)) >> vec4(24));
}

// The splat's view-dependent colour, from its spherical harmonics.
fn shade(offset: vec3f, sh_degree: u32) -> vec3f {
    let words = bitcast<vec2i>(vec2(word(PLANE_COLOUR), word(PLANE_COLOUR + 1)));
    let base = vec3f((words.xxy << vec3(16, 0, 16)) >> vec3(16)) * BASE_COLOUR_STEP;
    if sh_degree == 0 {
        return base;
    }
    let direction = normalize(offset);
    let basis = sh_basis(direction.x, direction.y, direction.z);
    var sum = weigh(PLANE_SH, vec4(basis[0], basis[1], basis[2], select(0, basis[3], sh_degree >= 2)));
    if sh_degree >= 2 {
        sum += weigh(PLANE_SH + 3, vec4(basis[4], basis[5], basis[6], basis[7]));
    }
    if sh_degree >= 3 {
        sum += weigh(PLANE_SH + 6, vec4(basis[8], basis[9], basis[10], basis[11]));
        sum += weigh(PLANE_SH + 9, vec4(basis[12], basis[13], basis[14], 0));
    }
    return base + sum * bitcast<f32>(words.y & -0x10000);
}

// As `Footprint::colour` describes.
fn pack_colour(colour: vec3f) -> u32 {
    let brightest = max(max(colour.r, colour.g), colour.b);
    let range = u32(brightest >= 1) + u32(brightest >= 4) + u32(brightest >= 16);
    let steps = vec3u(clamp(colour * (1023 / f32(1u << (2 * range))) + 0.5, vec3(0), vec3(1023)));
    return steps.r | (steps.g << 10) | (steps.b << 20) | (range << 30);
}
