// Files that are partly damaged or of two kinds, and the narrowest camera.
#include "check.h"

static int has_log(tm_app *app, const char *text) {
    tm_message message = {.size = sizeof message};
    int found = 0;
    while (tm_poll(app, &message) == TM_OK) found |= message.kind == TM_MESSAGE_LOG && strstr(message.text, text);
    return found;
}

int main(void) {
    tm_app *app = make("scene", 32, 32);
    tm_file holed = {.size = sizeof holed, .name = "holed.ply"}, both = {.size = sizeof both, .name = "both.glb"};
    tm_entity_desc desc = {.size = sizeof desc, .file = &holed};
    CHECK(tm_add(app, &desc, NULL) == TM_OK && has_log(app, "1 of 400 splats"));
    CHECK(tm_open(app, &holed) == TM_OK && has_log(app, "1 of 400 splats"));
    tm_destroy(app);

    tm_entity entity;
    app = make("scene", 32, 32);
    desc.file = &both;
    CHECK(tm_add(app, &desc, &entity) == TM_OK && tm_frame(app) && tm_splat_prepare(app) == 0);
    CHECK(tm_remove(app, entity) == TM_OK && tm_splat_prepare(app) == 1);

    tm_camera camera = {.size = sizeof camera, .fov_degrees = 0.01f, .eye = {0, 1, 5}};
    CHECK(tm_set_camera(app, &camera) == TM_OK && tm_get_camera(app, &camera) == TM_OK);
    CHECK(tm_set_camera(app, &camera) == TM_OK);
    tm_destroy(app);
    return 0;
}
