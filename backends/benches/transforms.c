// Times frames in which 10,000 boxes move, as transforms.rs does in Rust.
//
//     cc -O2 transforms.c $(pkg-config --cflags --libs tidemark) -o transforms && ./transforms
#include <stdio.h>
#include <stdlib.h>
#include <tidemark.h>
#include <time.h>

enum { BOXES = 10000, FRAMES = 100 };

static tm_app *app;
static tm_entity boxes[BOXES];
static tm_transform transforms[BOXES];

static void must(tm_status status) {
    if (status) fprintf(stderr, "%s\n", tm_error(app)), exit(1);
}

static double microseconds(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1e6 + time.tv_nsec * 1e-3;
}

int main(void) {
    tm_desc desc = {.size = sizeof desc, .revision = TM_REVISION, .app = "scene", .width = 640, .height = 360};
    char error[256];
    if (tm_create_from(&desc, &app, error, sizeof error)) return fprintf(stderr, "%s\n", error), 1;
    for (int index = 0; index < BOXES; index++) {
        transforms[index] = (tm_transform){.size = sizeof(tm_transform), .scale = {0.01f, 0.01f, 0.01f}, .rotation = {0, 0, 0, 1}};
        must(tm_add(app, &(tm_entity_desc){.size = sizeof(tm_entity_desc), .shape = TM_SHAPE_BOX}, &boxes[index]));
    }

    double setting = 0, began = microseconds();
    for (int frame = 0; frame < FRAMES; frame++) {
        for (int index = 0; index < BOXES; index++) {
            int cell[3] = {index % 100, index / 100, frame};
            for (int axis = 0; axis < 3; axis++) transforms[index].position[axis] = cell[axis] / 50.0 - 1;
        }
        double before = microseconds();
        must(tm_set_transforms(app, boxes, BOXES, transforms));
        setting += microseconds() - before;
        tm_step(app, 16667);
        must(!tm_frame(app));
    }
    printf("%.0f µs a frame, of which %.0f to set the transforms\n", (microseconds() - began) / FRAMES, setting / FRAMES);
    tm_destroy(app);
}
