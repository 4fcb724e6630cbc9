// Fetches a triangle by its index.

@group(0) @binding(0) var<uniform> run: MeshRun;
@group(0) @binding(1) var<storage> draws: array<MeshDraw>;
@group(0) @binding(2) var<storage> instances: array<Instance>;
@group(0) @binding(3) var<storage> places: array<MeshPlace>;
@group(0) @binding(4) var<storage> geometry: array<u32>;

// The offsets of a vertex's attributes, in words.
const NORMAL_WORD = 3u;
const UV_WORD = 6u;
const SECOND_UV_WORD = 8u;
const COLOUR_WORD = 10u;
const TANGENT_WORD = 11u;

// A triangle whose mesh may be in another page.
struct Found {
    instance: Instance,
    // Its index in the mesh.
    index: u32,
}

struct Fetched {
    instance: Instance,
    flags: u32,
    // Each vertex's offset in `geometry`, in words.
    vertices: vec3u,
    // The corners: in mesh space, and in view space.
    local: mat3x3f,
    seen: mat3x3f,
}

fn find(number: u32) -> Found {
    var draw = 0u;
    for (var step = 1u << firstLeadingBit(run.view.draws); step > 0; step /= 2) {
        if draw + step < run.view.draws && draws[min(draw + step, run.view.draws - 1)].first_triangle <= number {
            draw += step;
        }
    }
    return Found(instances[draws[draw].instance], number - draws[draw].first_triangle);
}

fn is_in_page(found: Found) -> bool {
    return places[found.instance.mesh].page == run.page;
}

fn fetch(found: Found) -> Fetched {
    let place = &places[found.instance.mesh];
    let first = place.indices + 3 * found.index;
    let vertices = place.vertices + vec3(geometry[first], geometry[first + 1], geometry[first + 2]) * VERTEX_WORDS;
    let local = vectors_at(vertices);
    // A compiler may round each copy of an expression in its own way, and a vertex or an edge that two triangles share
    // must come out the same for both. So one copy does all three, in a loop whose length the compiler cannot know.
    var seen = local;
    for (var turn = 0u; turn < run.corners; turn++) {
        seen = mat3x3(seen[1], seen[2], in_view(run.view, in_world(found.instance, seen[0])));
    }
    if (place.flags & (LINES | POINTS)) != 0 {
        seen = widened(seen, found.index % 2 == 1, place.flags);
    }
    return Fetched(found.instance, place.flags, vertices, local, seen);
}

fn floats_at(word: u32) -> vec3f {
    return bitcast<vec3f>(vec3(geometry[word], geometry[word + 1], geometry[word + 2]));
}

fn vectors_at(words: vec3u) -> mat3x3f {
    return mat3x3(floats_at(words.x), floats_at(words.y), floats_at(words.z));
}

fn in_world(instance: Instance, point: vec3f) -> vec3f {
    return mat4x3(instance.x_axis, instance.y_axis, instance.z_axis, instance.origin) * vec4(point, 1);
}

fn in_view(view: MeshView, point: vec3f) -> vec3f {
    let seen = (point - view.eye) * mat3x3(view.right, view.down, view.forward);
    if view.far > 0 {
        return vec3(seen.xy, 1) / (1 - seen.z / view.far);
    }
    return seen;
}

// Makes a triangle of a line or a point one half of a quad that is a pixel wide.
fn widened(corners: mat3x3f, is_second: bool, flags: u32) -> mat3x3f {
    var along = vec3f(1, 0, 0);
    var across = vec3f(0, 1, 0);
    if (flags & LINES) != 0 {
        along = vec3(0);
        across = unit(cross(corners[0], corners[1]) * vec3(1, 1, 0));
    }
    let half = select(-1.0, 1.0, is_second);
    let scales = transpose(corners)[2] * (0.5 / run.view.focal_px);
    return corners + mat3x3((-along - across) * scales.x, (along + half * across) * scales.y,
        (across - half * along) * scales.z);
}

// Normalises a vector. Zero stays zero.
fn unit(v: vec3f) -> vec3f {
    return v * inverseSqrt(max(dot(v, v), 1e-30));
}

// Planes whose dot products with a pixel's ray are its perspective-correct barycentrics, times the last product.
fn barycentric_planes(seen: mat3x3f) -> mat4x3f {
    // An orthographic view has no perspective to correct.
    let scales = select(vec3(1), 1 / transpose(seen)[2], run.view.far > 0);
    let a = seen[0] * scales.x;
    let b = seen[1] * scales.y;
    let c = seen[2] * scales.z;
    return mat4x3(cross(b, c - b), cross(c, a - c), cross(a, b - a), cross(b - a, c - a));
}

// Each corner's coordinates in a map.
fn map_corners(it: Fetched, map: MapSampler) -> mat3x2f {
    let words = vectors_at(it.vertices + select(UV_WORD, SECOND_UV_WORD, (map.flags & SECOND_UV) != 0));
    let rows = mat2x3(map.u_row, map.v_row);
    return mat3x2(vec3(words[0].xy, 1) * rows, vec3(words[1].xy, 1) * rows, vec3(words[2].xy, 1) * rows);
}

// Each corner's linear colour and alpha.
fn vertex_colours(it: Fetched) -> mat3x4f {
    let words = it.vertices + COLOUR_WORD;
    let a = unpack4x8unorm(geometry[words.x]);
    let b = unpack4x8unorm(geometry[words.y]);
    let c = unpack4x8unorm(geometry[words.z]);
    return mat3x4(a * a, b * b, c * c);
}
