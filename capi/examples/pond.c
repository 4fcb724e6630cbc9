// Floats a box on the water, drops a pebble beside it, and draws into memory of its own.
//
//     cc pond.c $(pkg-config --cflags --libs tidemark) -o pond && ./pond > pond.pam
#include <stdio.h>
#include <tidemark.h>

enum { WIDTH = 640, HEIGHT = 360 };
static uint8_t pixels[HEIGHT][WIDTH][4];

int main(void) {
    char error[256];
    tm_app *app;
    tm_desc desc = {.size = sizeof desc, .revision = TM_REVISION, .app = "water", .width = WIDTH, .height = HEIGHT};
    if (tm_create_from(&desc, &app, error, sizeof error) != TM_OK) return fprintf(stderr, "%s\n", error), 1;

    tm_camera camera = {.size = sizeof camera, .eye = {0, 1.2, 2}, .fov_degrees = 45};
    tm_transform place = {.size = sizeof place, .scale = {0.5f, 0.3f, 0.4f}, .rotation = {0, 0.3f, 0, 1}};
    tm_entity_desc box = {.size = sizeof box, .shape = TM_SHAPE_BOX, .transform = &place, .colour = 0xFFE07020, .density = 0.4f};
    tm_target target = {.size = sizeof target, .pixels = &pixels[0][0][0]};

    int failed = tm_set_camera(app, &camera) || tm_add(app, &box, NULL) || tm_ripple(app, 0.7, 0.4);
    tm_step(app, 700000);
    failed = failed || tm_draw(app, &target);
    if (failed) {
        fprintf(stderr, "%s\n", tm_error(app));
    } else {
        printf("P7\nWIDTH %d\nHEIGHT %d\nDEPTH 4\nMAXVAL 255\nTUPLTYPE RGB_ALPHA\nENDHDR\n", WIDTH, HEIGHT);
        fwrite(pixels, sizeof pixels, 1, stdout);
    }
    tm_destroy(app);
    return failed;
}
