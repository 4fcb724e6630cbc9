// Calibrated cameras and lenses, checked by where a small ball shows.
#include "check.h"

enum { WIDTH = 96, HEIGHT = 64 };
static float depth[HEIGHT][WIDTH];

static tm_status draw(tm_app *app) {
    tm_target target = {.size = sizeof target, .depth = &depth[0][0]};
    return tm_draw(app, &target);
}

static tm_app *open_scene(const char *text) {
    tm_app *app = make("core", WIDTH, HEIGHT);
    tm_file file = {.size = sizeof file, .name = "a.toml", .bytes = (const uint8_t *)text, .length = strlen(text)};
    CHECK(tm_open(app, &file) == TM_OK);
    return app;
}

static int is_refused(tm_app *app, tm_view view, const char *words) {
    return tm_set_view(app, &view) == TM_ERROR_ARGUMENT && strstr(tm_error(app), words);
}

int main(void) {
    // From (0, 0, 4) toward -z, and rolled so that the camera's x is the world's y: the ball is at (1, 0.5, 4).
    const tm_view rolled = {.size = sizeof rolled,
                            .pose = {0, 1, 0, 0, 1, 0, 0, 0, 0, 0, -1, 4},
                            .focal = {80, 48},
                            .principal = {30.5, 20.5}};
    tm_app *ball = open_scene("version = 1\nentity = [{ shape = 'sphere', scale = 0.4, position = [0.5, 1, 0] }]");
    CHECK(tm_set_view(ball, &rolled) == TM_OK && draw(ball) == TM_OK && NEAR(depth[26][50], 3.8, 0.03));
    tm_view view = {.size = sizeof view};
    CHECK(tm_get_view(ball, &view) == TM_OK && NEAR(view.focal[0], 80, 1e-9) && NEAR(view.principal[1], 20.5, 1e-9));
    for (int index = 0; index < 12; index++) CHECK(NEAR(view.pose[index], rolled.pose[index], 1e-9));

    view = rolled;
    view.projection = TM_PROJECTION_ORTHOGRAPHIC;
    view.focal[0] = 40;
    CHECK(tm_set_view(ball, &view) == TM_OK && draw(ball) == TM_OK && NEAR(depth[44][70], 3.8, 0.01));
    CHECK(isinf(depth[26][50]));

    uint64_t before = frame_hash(ball);
    view.projection = TM_PROJECTION_FISHEYE;
    CHECK(is_refused(ball, view, "a fisheye camera cannot draw meshes"));
    view = rolled, view.pose[1] = -1;
    CHECK(is_refused(ball, view, "rotation"));
    view = rolled, view.pose[3] = NAN;
    CHECK(is_refused(ball, view, "eye"));
    view = rolled, view.focal[1] = 0;
    CHECK(is_refused(ball, view, "focal"));
    view = rolled, view.projection = 9;
    CHECK(is_refused(ball, view, "projection"));
    CHECK(tm_set_view(ball, NULL) == TM_ERROR_ARGUMENT && frame_hash(ball) == before);

    // The same camera, from a scene file and from here.
    tm_app *named = open_scene("version = 1\nentity = [{ scan = 'builtin:amphora' }]\n[camera]\neye = [0, 0.5, 1]\n"
                               "roll = 20\nprojection = 'fisheye'\nfov = 200\ndistortion = [-0.02]");
    tm_app *given = open_scene("version = 1\nentity = [{ scan = 'builtin:amphora' }]");
    CHECK(tm_get_view(named, &view) == TM_OK && view.projection == TM_PROJECTION_FISHEYE && view.distortion[0] == -0.02);
    CHECK(frame_hash(given) != frame_hash(named));
    CHECK(tm_set_view(given, &view) == TM_OK && frame_hash(given) == frame_hash(named));
    CHECK(tm_splat_prepare(given) == 1 && strstr(tm_error(given), "pinhole"));

    tm_camera level = {.size = sizeof level, .eye = {0, 1, 2}};
    CHECK(tm_set_camera(given, &level) == TM_OK && tm_get_view(given, &view) == TM_OK);
    CHECK(view.projection == TM_PROJECTION_FISHEYE && NEAR(view.pose[4], 0, 1e-9));

    tm_entity box;
    tm_entity_desc desc = {.size = sizeof desc, .shape = TM_SHAPE_BOX};
    CHECK(tm_add(given, &desc, &box) == TM_OK && draw(given) == TM_ERROR_ARGUMENT && strstr(tm_error(given), "fisheye"));
    CHECK(tm_remove(given, box) == TM_OK && draw(given) == TM_OK);

    tm_destroy(ball);
    tm_destroy(named);
    tm_destroy(given);
    return 0;
}
