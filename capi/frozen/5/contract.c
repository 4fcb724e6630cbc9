// What the header promises, call by call.
#include "check.h"
#include <time.h>

static void version_1(void) {
    CHECK(tm_abi_version() == 1 && tm_revision() >= TM_REVISION);
    CHECK(!tm_create(0, 0) && !tm_create(1, 4097) && !tm_create(-1, 5));
    CHECK(!tm_alloc(0) && !tm_alloc(-1) && !tm_alloc(TM_MAX_BYTES + 1));
    void *room = tm_alloc(128 << 20);
    CHECK(room && (uintptr_t)room % 16 == 0);
    tm_free(room);
    CHECK(!tm_frame(NULL) && tm_resize(NULL, 1, 1) == 1 && tm_gpu_prepare(NULL) == -1 && tm_splat_prepare(NULL) == 1);

    tm_app *app = make("core", 96, 64);
    tm_step(app, -500000);
    tm_event(app, TM_KEY_DOWN, 0, 0, TM_KEY_SPACE);
    tm_step(app, 500000);
    CHECK(tm_resize(app, 4097, 1) == 1 && tm_width(app) == 96 && frame_hash(app) == 1275981141803364349u);
    CHECK(tm_resize(app, 1, 4096) == 0 && tm_height(app) == 4096 && tm_frame(app)[4 * 4095 + 3] == 255);
    tm_file scan = read_file("scan.ply");
    CHECK(tm_asset(app, scan.bytes, scan.length) == 1 && tm_gpu_prepare(app) == -1 && tm_splat_prepare(app) == 1);
    CHECK(!tm_gpu_part(app, 0) && !tm_splat_part(app, 0) && tm_gpu_glare(app) == 1 && !tm_splat_info(app, 0));
    free((void *)scan.bytes);
    tm_destroy(app);
}

static void descriptors(void) {
    char error[8];
    tm_app *app;
    struct { tm_desc known; int64_t added; } newer = {{.size = sizeof newer, .app = "core"}, 0};
    CHECK(tm_create_from(&newer.known, &app, NULL, 0) == TM_OK && tm_width(app) == 640);
    tm_destroy(app);
    newer.added = 1;
    CHECK(tm_create_from(&newer.known, &app, error, sizeof error) == TM_ERROR_REVISION && !app && strlen(error) == 7);
    tm_desc desc = {.size = sizeof desc, .revision = tm_revision() + 1};
    CHECK(tm_create_from(&desc, &app, NULL, 0) == TM_ERROR_REVISION);
    desc = (tm_desc){.size = sizeof desc, .backend = TM_BACKEND_VULKAN, .adapter = "no such thing"};
    CHECK(tm_create_from(&desc, &app, NULL, 0) == TM_ERROR_UNAVAILABLE);

    const char *text = "version = 1\nsize = [40, 30]\n[[entity]]\nscan = 'scan.ply'";
    tm_file scene = {.size = sizeof scene, .name = "my.toml", .bytes = (const uint8_t *)text, .length = strlen(text)};
    desc = (tm_desc){.size = sizeof desc, .file = &scene};
    CHECK(tm_create_from(&desc, &app, NULL, 0) == TM_ERROR_FILE);
    tm_file scan = read_file("scan.ply"), on_disk = {.size = sizeof on_disk, .name = "scan.ply"};
    scene.next = &scan;
    CHECK(tm_create_from(&desc, &app, NULL, 0) == TM_OK && tm_width(app) == 40);
    uint64_t first = frame_hash(app);
    CHECK(tm_open(app, &on_disk) == TM_OK && frame_hash(app) == first);
    scan.length /= 2;
    CHECK(tm_open(app, &scan) == TM_ERROR_FILE && strstr(tm_error(app), "scan.ply: ") && frame_hash(app) == first);
    free((void *)scan.bytes);
    tm_destroy(app);
}

static void backends(void) {
    tm_app *app = make("core", 96, 64);
    tm_adapter listed = {.size = sizeof listed}, used = listed;
    for (int backend = TM_BACKEND_CPU; backend <= TM_BACKEND_VULKAN; backend++) {
        for (int frame = 0; frame < 20; frame++) tm_step(app, 16667);
        if (tm_list_adapter(backend, 0, &listed) == TM_OK) {
            CHECK(tm_set_backend(app, backend, listed.name) == TM_OK && tm_get_adapter(app, &used) == TM_OK);
            CHECK(used.backend == backend && !strcmp(used.name, listed.name));
            CHECK(tm_list_adapter(backend, 99, &listed) == TM_ERROR_ABSENT);
        } else {
            CHECK(backend != TM_BACKEND_CPU && *listed.detail);
        }
    }
    CHECK(tm_set_backend(app, TM_BACKEND_WGPU, "no such thing") == TM_ERROR_UNAVAILABLE);
    CHECK(frame_hash(app) == 658073559776311977u && tm_present(app, 9, 9) == TM_ERROR_ABSENT);

    tm_message message = {.size = sizeof message};
    while (tm_poll(app, &message) == TM_OK) CHECK(message.kind == TM_MESSAGE_LOG);
    for (int line = 0; line < 70; line++) tm_set_backend(app, TM_BACKEND_CPU, NULL);
    CHECK(tm_poll(app, &message) == TM_OK && message.lost == 6 && tm_poll(app, &message) == TM_OK && message.lost == 0);
    tm_destroy(app);
}

static tm_message next_load(tm_app *app) {
    tm_message message = {.size = sizeof message};
    while (tm_poll(app, &message) != TM_OK || message.kind != TM_MESSAGE_LOADED) {
        nanosleep(&(struct timespec){0, 1000000}, NULL);
    }
    return message;
}

static void entities(void) {
    enum { SIDE = 21, MIDDLE = SIDE / 2, STRIDE = 4 * SIDE + 3 };
    uint8_t pixels[SIDE][STRIDE], *centre = &pixels[MIDDLE][4 * MIDDLE];
    float depth[SIDE][SIDE];
    tm_target target = {.size = sizeof target, .format = TM_FORMAT_BGRA, .pixels = *pixels, .depth = *depth, .stride = STRIDE};
    tm_app *app = make("scene", SIDE, SIDE);
    tm_camera camera = {.size = sizeof camera, .eye = {100, 0, 5}, .target = {100, 0, 0}}, found = {.size = sizeof found};
    CHECK(tm_set_camera(app, &camera) == TM_OK && tm_get_camera(app, &found) == TM_OK);
    CHECK(NEAR(found.eye[2], 5, 1e-9) && NEAR(found.target[0], 100, 1e-9) && NEAR(found.fov_degrees, 45, 1e-4));
    camera.eye[0] = NAN;
    CHECK(tm_set_camera(app, &camera) == TM_ERROR_ARGUMENT);
    uint64_t empty = frame_hash(app);

    tm_entity box, triangle, scan;
    tm_transform place = {.size = sizeof place, .position = {100, 0, 0}};
    tm_entity_desc desc = {.size = sizeof desc, .shape = TM_SHAPE_BOX, .transform = &place, .colour = 0xFFFF0000};
    memset(pixels, 7, sizeof pixels);
    CHECK(tm_add(app, &desc, &box) == TM_OK && tm_draw(app, &target) == TM_OK);
    CHECK(centre[0] == 0 && centre[2] > 100 && pixels[0][STRIDE - 1] == 7);
    CHECK(NEAR(depth[MIDDLE][MIDDLE], 4.5, 1e-3) && isinf(depth[0][0]));
    place.position[2] = -2;
    CHECK(tm_move(app, box, &place) == TM_OK && tm_draw(app, &target) == TM_OK && NEAR(depth[MIDDLE][MIDDLE], 6.5, 1e-3));
    tm_stage stage = {.size = sizeof stage};
    int index = 0;
    do CHECK(tm_get_stage(app, index++, &stage) == TM_OK);
    while (strcmp(stage.name, "meshes"));
    CHECK(stage.milliseconds > 0 && tm_remove(app, box) == TM_OK && frame_hash(app) == empty);

    desc = (tm_entity_desc){.size = sizeof desc, .transform = &place, .vertex_count = 3, .triangle_count = 1};
    desc.positions = (float[]){-1, -1, 0, 1, -1, 0, 0, 1, 0}, desc.indices = (uint32_t[]){0, 1, 2};
    CHECK(tm_add(app, &desc, &triangle) == TM_OK && tm_draw(app, &target) == TM_OK && NEAR(depth[MIDDLE][MIDDLE], 7, 1e-3));
    CHECK(tm_move(app, box, &place) == TM_ERROR_STALE && tm_remove(app, box) == TM_ERROR_STALE);
    desc.vertex_count = 2;
    CHECK(tm_add(app, &desc, NULL) == TM_ERROR_ARGUMENT && tm_remove(app, triangle) == TM_OK);

    tm_file file = {.size = sizeof file, .name = "missing.ply"};
    desc = (tm_entity_desc){.size = sizeof desc, .file = &file, .in_background = 1};
    CHECK(tm_add(app, &desc, &scan) == TM_OK && next_load(app).status == TM_ERROR_FILE);
    CHECK(tm_remove(app, scan) == TM_ERROR_STALE);
    file.name = "scan.ply";
    CHECK(tm_add(app, &desc, &scan) == TM_OK && tm_move(app, scan, &place) == TM_OK && next_load(app).entity == scan);
    CHECK(frame_hash(app) != empty && tm_open(app, &file) == TM_OK && tm_remove(app, scan) == TM_ERROR_STALE);
    tm_destroy(app);
}

int main(void) {
    tm_init();
    version_1();
    descriptors();
    backends();
    entities();
    return 0;
}
