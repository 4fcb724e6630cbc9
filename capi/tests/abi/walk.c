// A seeded random walk over every function. Pointers are always NULL or sound; all else may be wrong.
#include "check.h"

#define PICK(type, ...) (((type[]){__VA_ARGS__})[below(sizeof((type[]){__VA_ARGS__}) / sizeof(type))])
#define OR_NULL(pointer) (below(12) ? (pointer) : NULL)
#define SIZE_OF(it) (below(12) ? (uint32_t)sizeof(it) : PICK(uint32_t, 0, 3, 8, 1u << 31))

static uint64_t state;
static tm_file files[4];
static volatile uint32_t touched;

static int below(int limit) {
    state = state * 6364136223846793005u + 1442695040888963407u;
    return (state >> 33) % limit;
}

static int32_t number(int usual) { return below(5) ? below(usual) : PICK(int32_t, -1, 260, 4097, INT32_MAX, INT32_MIN); }
static int32_t side(void) { return below(5) ? 1 + below(48) : PICK(int32_t, 0, -1, 4097, INT32_MAX, INT32_MIN); }
static double real(void) { return below(14) ? below(400) / 100.0 - 1 : PICK(double, 0, NAN, INFINITY, -1e300, 1e11, 1e-30); }

// Whole, cut off, damaged, or on disk. It lasts until the next.
static tm_file *file(void) {
    static tm_file made;
    static uint8_t bytes[1 << 17];
    made = files[below(4)];
    CHECK(made.length <= (int)sizeof bytes);
    made.bytes = memcpy(bytes, made.bytes, made.length);
    switch (below(9)) {
    case 0: made.length = below(made.length); break;
    case 1: bytes[below(below(2) ? made.length : 60)] = below(256); break;
    case 2: made.bytes = NULL; break;
    case 3: made.name = PICK(const char *, NULL, "", "missing", "\xff", "builtin:none"); break;
    case 4: made.length = PICK(int32_t, -1, INT32_MAX, INT32_MIN); break;
    case 5: made.next = &made; break;
    }
    return &made;
}

static void touch(const void *words, int count) {
    CHECK(!words == !count);
    if (words) touched += ((const uint32_t *)words)[0] + ((const uint32_t *)words)[count - 1];
}

// Gets a struct, changes some of its words at random, and sets it.
#define EDIT(type, get, set, ...)                                           \
    {                                                                       \
        type value = {.size = sizeof value};                                \
        tm_status status = get(__VA_ARGS__, OR_NULL(&value));               \
        if (below(2)) scramble(&value, sizeof value);                       \
        return below(4) ? set(__VA_ARGS__, OR_NULL(&value)) : status;       \
    }

static void scramble(void *value, int bytes) {
    int32_t whole = number(4);
    float fraction = real();
    memcpy((char *)value + 4 * below(bytes / 4 - 2), below(2) ? (void *)&whole : (void *)&fraction, 4);
}

// The functions of the live world.
static tm_status call_live(tm_app *app, tm_transform place) {
    tm_entity listed[3] = {number(6), number(6), number(6)};
    if (below(4)) tm_list(app, listed, 3, NULL);
    tm_entity entity = listed[below(3)];
    tm_transform places[3] = {place, place, place};
    double vector[3] = {real(), real(), real()};
    const char *name = PICK(const char *, "a", "b", "", "\xff", NULL);
    float corners[12] = {real(), real(), real(), 1, 0, 0, 0, 1, 0};
    tm_mesh mesh = {SIZE_OF(mesh), PICK(int32_t, 3, 3, 0, -1), OR_NULL(corners), OR_NULL(corners), OR_NULL(corners),
                    OR_NULL(corners), OR_NULL(((uint32_t[]){0, 1, number(3)})), PICK(int64_t, 1, 1, 0, -1, INT64_MAX)};
    tm_progress progress = {.size = SIZE_OF(progress)};
    tm_depth_exchange exchange = {below(2), below(2), {real(), real()}};
    char text[8];
    int32_t count;
    switch (below(30)) {
    case 0: case 1: {
        tm_resource_desc desc = {.size = SIZE_OF(desc), .kind = below(2) ? 0 : number(4), .in_background = below(2)};
        if (below(2)) desc.file = file();
        else if (below(2)) desc.mesh = &mesh;
        else desc.pixels = (uint8_t *)corners, desc.width = PICK(int32_t, 2, 0, -1, INT32_MAX), desc.height = 2;
        return tm_load(app, OR_NULL(&desc), OR_NULL(&(tm_resource){0}));
    }
    case 2: return below(3) ? tm_get_progress(app, number(6), OR_NULL(&progress)) : tm_release(app, number(6));
    case 3: case 4: case 5: {
        tm_entity_desc desc = {.size = sizeof desc, .transform = &place, .name = name, .parent = below(2) * entity};
        desc.texture = below(4) ? 0 : number(6), desc.density = below(2) * 0.5f;
        if (below(2)) desc.shape = 1 + below(3);
        else desc.resource = below(2) * number(6), desc.is_pivot = below(2);
        return tm_add(app, &desc, NULL);
    }
    case 6: return below(2) ? tm_find(app, name, OR_NULL(&entity)) : tm_list(app, OR_NULL(listed), below(5) - 1, OR_NULL(&count));
    case 7: return below(2) ? tm_set_name(app, entity, name) : tm_get_name(app, entity, OR_NULL(text), below(10) - 1);
    case 8: return tm_get_entity_progress(app, entity, OR_NULL(&progress));
    case 9: case 10: EDIT(tm_entity_info, tm_get_entity, tm_set_entity, app, entity)
    case 11: return tm_get_animation(app, entity, number(2), OR_NULL(&(tm_animation){.size = SIZE_OF(tm_animation)}));
    case 12: EDIT(tm_material, tm_get_material, tm_set_material, app, entity, below(4) ? 0 : number(2))
    case 13: return tm_set_mesh(app, entity, OR_NULL(&mesh));
    case 14: return tm_pick(app, 9 * real(), 9 * real(), OR_NULL(&(tm_hit){.size = SIZE_OF(tm_hit)}));
    case 15: return tm_set_transforms(app, OR_NULL(listed), below(5) - 1, OR_NULL(places));
    case 16: return tm_get_transform(app, entity, OR_NULL(places));
    case 17: return tm_get_transforms(app, number(2), OR_NULL(listed), below(5) - 1, OR_NULL(places));
    case 18: return below(2) ? tm_drop(app, entity) : tm_get_body(app, entity, OR_NULL(&(tm_body){.size = SIZE_OF(tm_body)}));
    case 19: return (below(2) ? tm_push : tm_set_velocity)(app, entity, OR_NULL(vector), OR_NULL(vector));
    case 20: EDIT(tm_water, tm_get_water, tm_set_water, app)
    case 21: return tm_sample_water(app, OR_NULL(vector), below(3) - 1, OR_NULL(&(tm_water_point){0}));
    case 22: EDIT(tm_light, tm_get_light, tm_set_light, app)
    case 23: EDIT(tm_scene, tm_get_scene, tm_set_scene, app)
    case 24: {
        tm_keyframe path[2] = {{real(), {real(), 1, 2}, {0, 0, real()}, 0}, {2, {1, 1, real()}, {0, 0, 0}, 40 * real()}};
        tm_camera_motion motion = {SIZE_OF(motion), number(4), below(2), below(4) - 1, real(), OR_NULL(path)};
        return below(3) ? tm_set_camera_motion(app, OR_NULL(&motion)) : tm_get_camera_motion(app, OR_NULL(&motion));
    }
    case 25: return tm_get_budget(app, OR_NULL(&(tm_budget){.size = SIZE_OF(tm_budget)}));
    case 26:
        if (below(2)) return tm_use_vulkan(app, OR_NULL(&(tm_vulkan_device){.size = SIZE_OF(tm_vulkan_device)}));
        return tm_draw_vulkan(app, OR_NULL((&(tm_vulkan_target){.size = SIZE_OF(tm_vulkan_target), .depth_exchange = exchange})));
    case 27: return tm_start_stream(app, OR_NULL((&(tm_stream_desc){SIZE_OF(tm_stream_desc), number(2), below(2) * number(2), below(2)})));
    case 28: return tm_get_kernel(app, number(60), OR_NULL(&(tm_kernel){.size = SIZE_OF(tm_kernel)}));
    default: {
        const tm_command *commands;
        tm_stream_target target = {SIZE_OF(target), number(3), exchange};
        tm_status status = tm_record(app, OR_NULL(&target), OR_NULL(&commands), OR_NULL(&count));
        for (int index = 0; !status && index < count; index++)
            if (commands[index].kind == TM_COMMAND_UPLOAD) touch((void *)(uintptr_t)commands[index].data, commands[index].bytes / 4);
        return status;
    }
    }
}

static tm_status call(tm_app **slot) {
    tm_app *app = *slot;
    int which = number(11);
    tm_transform place = {SIZE_OF(place), {real(), real(), real()}, {real(), real(), real(), real()}, {real(), real(), real()}};
    tm_camera camera = {SIZE_OF(camera), 50 * real(), {real(), real(), real()}, {real(), real(), real()}, real() / 10};
    tm_adapter adapter = {.size = SIZE_OF(adapter)};
    if (below(2)) return call_live(app, place);
    switch (below(30)) {
    case 0: {
        if (app && below(3)) return TM_OK;
        tm_destroy(app), *slot = NULL;
        if (!below(4)) return *slot = tm_create(side(), side()), TM_OK;
        char error[16];
        tm_desc desc = {.size = sizeof desc, .revision = below(9) / 4, .width = side(), .height = side(), .threads = below(9) ? 1 + below(3) : -1};
        if (below(2)) desc.file = file();
        else desc.app = PICK(const char *, "core", "scene", "water", "", "\xff");
        tm_status status = tm_create_from(&desc, OR_NULL(slot), OR_NULL(error), below(18) - 1);
        return *slot ? tm_resize(*slot, 1 + below(48), 1 + below(48)) : status;
    }
    case 1: case 2: tm_event(app, number(8), number(50), number(50), below(2) ? number(3) : 32); return TM_OK;
    case 3: tm_step(app, below(4) ? below(100000) : PICK(int32_t, -1, INT32_MIN, 3000000)); return TM_OK;
    case 4: case 5: {
        int pixels = tm_width(app) * tm_height(app);
        return touch(tm_frame(app), pixels), TM_OK;
    }
    case 6: return tm_resize(app, side(), side());
    case 7: tm_init(), tm_free(tm_alloc(number(1000))); return tm_abi_version() * tm_revision() == 0;
    case 8: case 9: {
        tm_file *asset = file();
        return tm_asset(app, asset->bytes, asset->length);
    }
    case 10: return tm_gpu_prepare(app) < 0;
    case 11: return touch(tm_gpu_part(app, which), tm_gpu_words(app, which)), tm_gpu_info(app, which) < 0;
    case 12: {
        float *glints = tm_gpu_part(app, TM_GPU_SAMPLES);
        if (glints) glints[below(tm_gpu_words(app, TM_GPU_SAMPLES))] = real();
        return tm_gpu_glare(app);
    }
    case 13: return tm_splat_prepare(app);
    case 14: return touch(tm_splat_part(app, which), tm_splat_words(app, which)), tm_splat_info(app, which) < 0;
    case 15: return tm_poll(app, OR_NULL(&(tm_message){.size = SIZE_OF(tm_message)}));
    case 16: return tm_list_adapter(PICK(int32_t, TM_BACKEND_CPU, 0, -1, 99), number(2), OR_NULL(&adapter));
    case 17: return tm_get_adapter(app, OR_NULL(&adapter));
    case 18: return tm_set_backend(app, PICK(int32_t, TM_BACKEND_DEFAULT, TM_BACKEND_CPU, -1, 99), PICK(const char *, NULL, NULL, "?"));
    case 19: return tm_get_stage(app, which, OR_NULL(&(tm_stage){.size = SIZE_OF(tm_stage)}));
    case 20: {
        int row = 4 * tm_width(app) + 8;
        uint8_t *pixels = malloc(row * tm_height(app));
        float *depth = malloc(4 * tm_width(app) * tm_height(app));
        int64_t stride = PICK(int64_t, 0, row, row, 3, -4, INT64_MIN);
        tm_status status = tm_draw(app, OR_NULL((&(tm_target){SIZE_OF(tm_target), number(2), OR_NULL(pixels), OR_NULL(depth), stride})));
        return free(pixels), free(depth), status;
    }
    case 21: return below(2) ? tm_present(app, side(), side()) : tm_attach(app, OR_NULL((&(tm_window){.size = SIZE_OF(tm_window), .kind = which})));
    case 22: return tm_open(app, OR_NULL(file()));
    case 23: return below(2) ? tm_get_camera(app, OR_NULL(&camera)) : tm_set_camera(app, OR_NULL(&camera));
    case 24: case 25: case 26: {
        float corners[9] = {real(), real(), real(), 1, 0, 0, 0, 1, 0};
        uint32_t indices[3] = {0, 1, number(3)};
        tm_entity added;
        tm_entity_desc desc = {.size = SIZE_OF(desc), .transform = OR_NULL(&place), .colour = number(9), .in_background = below(2)};
        desc.density = below(3) ? 0 : real(), desc.up_axis = below(3) ? 0 : number(4);
        if (which % 3 == 0) desc.shape = number(4);
        if (which % 3 == 1) desc.file = file();
        if (which % 3 == 2) desc.positions = corners, desc.normals = OR_NULL(corners), desc.indices = OR_NULL(indices);
        desc.vertex_count = PICK(int32_t, 3, 3, 3, 0, -1, INT32_MAX), desc.triangle_count = PICK(int32_t, 1, 1, 1, 0, INT32_MAX);
        return tm_add(app, OR_NULL(&desc), OR_NULL(&added));
    }
    case 27: return below(3) ? tm_move(app, number(6), OR_NULL(&place)) : tm_remove(app, number(6));
    case 28: return tm_ripple(app, real(), real());
    default: return tm_water_height(app, real(), real(), OR_NULL(&(float){0}));
    }
}

int main(int argc, char **argv) {
    CHECK(argc == 3 && tm_start_tracy() == TM_ERROR_UNAVAILABLE);
    state = atoi(argv[1]);
    const char *names[] = {"scan.ply", "scan.spz", "bed.jpg", "pond.toml"};
    for (int at = 0; at < 4; at++) files[at] = read_file(names[at]);
    tm_app *apps[3] = {make("water", 30, 20), make("scene", 9, 9), NULL};
    int worked = 0, steps = atoi(argv[2]);
    for (int step = 0; step < steps; step++) {
        tm_app **slot = &apps[below(3)];
        tm_status status = call(slot);
        worked += status == TM_OK;
        // Calls that give no status leave a fault here.
        if (status == TM_ERROR_PANIC || strstr(tm_error(*slot), "a fault")) return fprintf(stderr, "step %d: %s\n", step, tm_error(*slot)), 1;
    }
    CHECK(worked > steps / 4);
    for (int at = 0; at < 3; at++) tm_destroy(apps[at]);
    for (int at = 0; at < 4; at++) free((void *)files[at].bytes);
    return 0;
}
