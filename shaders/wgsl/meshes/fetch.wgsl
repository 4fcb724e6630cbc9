// Fetches a triangle by its index.

@group(0) @binding(0) var<uniform> run: MeshRun;
@group(0) @binding(1) var<storage> draws: array<MeshDraw>;
@group(0) @binding(2) var<storage> instances: array<Instance>;
@group(0) @binding(3) var<storage> geometry: array<u32>;

struct Fetched {
    instance: Instance,
    place: MeshPlace,
    // Each vertex's offset in `geometry`, in words.
    vertices: vec3u,
    // The corners: in mesh space, relative to the anchor, and in view space.
    local: mat3x3f,
    world: mat3x3f,
    seen: mat3x3f,
}

fn floats_at(word: u32) -> vec3f {
    return bitcast<vec3f>(vec3(geometry[word], geometry[word + 1], geometry[word + 2]));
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

fn fetch(number: u32) -> Fetched {
    var draw = 0u;
    for (var step = 1u << firstLeadingBit(run.view.draws); step > 0; step /= 2) {
        if draw + step < run.view.draws && draws[min(draw + step, run.view.draws - 1)].first_triangle <= number {
            draw += step;
        }
    }
    let instance = instances[draws[draw].instance];
    let header = 4 * instance.mesh;
    let place = MeshPlace(geometry[header], geometry[header + 1], geometry[header + 2], geometry[header + 3]);
    let first = place.indices + 3 * (number - draws[draw].first_triangle);
    let vertices = place.vertices + vec3(geometry[first], geometry[first + 1], geometry[first + 2]) * VERTEX_WORDS;
    let local = mat3x3(floats_at(vertices.x), floats_at(vertices.y), floats_at(vertices.z));
    let world = mat3x3(in_world(instance, local[0]), in_world(instance, local[1]), in_world(instance, local[2]));
    let seen = mat3x3(in_view(run.view, world[0]), in_view(run.view, world[1]), in_view(run.view, world[2]));
    return Fetched(instance, place, vertices, local, world, seen);
}

// −1 if an instance is mirrored, else 1.
fn handedness(instance: Instance) -> f32 {
    return select(1.0, -1.0, dot(cross(instance.x_axis, instance.y_axis), instance.z_axis) < 0);
}
