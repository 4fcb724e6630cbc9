// Times the C ABI on a scan, with the camera turning 2 degrees a frame as in `tidemark bench`.
//
//     cc -O2 abi.c $(pkg-config --cflags --libs tidemark) -lm -o abi && ./abi scan.spz
#include <math.h>
#include <stdio.h>
#include <tidemark.h>
#include <time.h>

enum { FRAMES = 180, WARM_UP = 3 };

static double milliseconds(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1e3 + time.tv_nsec * 1e-6;
}

static int draw(tm_app *app) { return tm_draw(app, NULL); }
static int frame(tm_app *app) { return !tm_frame(app); }

static double mean_ms(tm_app *app, int (*call)(tm_app *), tm_camera camera) {
    double x = camera.eye[0] - camera.target[0], z = camera.eye[2] - camera.target[2], start = 0;
    for (int index = -WARM_UP; index < FRAMES; index++) {
        double angle = index * 2 * M_PI / FRAMES;
        if (index == 0) start = milliseconds();
        camera.eye[0] = camera.target[0] + x * cos(angle) - z * sin(angle);
        camera.eye[2] = camera.target[2] + x * sin(angle) + z * cos(angle);
        tm_step(app, 16667);
        if (tm_set_camera(app, &camera) || call(app)) return NAN;
    }
    return (milliseconds() - start) / FRAMES;
}

int main(int argc, char **argv) {
    char error[256];
    tm_app *app;
    tm_file file = {.size = sizeof file, .name = argc > 1 ? argv[1] : NULL};
    tm_desc desc = {.size = sizeof desc, .file = &file};
    tm_camera camera = {.size = sizeof camera};
    if (tm_create_from(&desc, &app, error, sizeof error)) return fprintf(stderr, "%s\n", error), 1;
    tm_get_camera(app, &camera);
    printf("tm_draw %.3f ms\n", mean_ms(app, draw, camera));
    printf("tm_frame %.3f ms\n", mean_ms(app, frame, camera));
    printf("tm_splat_prepare %.3f ms\n", mean_ms(app, tm_splat_prepare, camera));
    tm_destroy(app);
    return 0;
}
