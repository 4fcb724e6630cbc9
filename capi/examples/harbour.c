// A game loop: it drops crates into the water, steers a boat through them, and prints where they all float.
//
//     cc harbour.c $(pkg-config --cflags --libs tidemark) -lm -o harbour && ./harbour harbour.pam
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <tidemark.h>

enum { CRATES = 6, WIDTH = 640, HEIGHT = 360, FRAMES = 600, FRAME_MICROSECONDS = 16667 };

static tm_app *app;

static void must(tm_status status) {
    if (status) fprintf(stderr, "%s\n", tm_error(app)), exit(1);
}

// Pushes the boat ahead from its stern, a little to one side if it is to turn toward a point.
static void steer(tm_entity boat, double x, double z) {
    tm_transform at = {.size = sizeof at};
    tm_body body = {.size = sizeof body};
    must(tm_get_transform(app, boat, &at));
    must(tm_get_body(app, boat, &body));
    double heading = 2 * atan2(at.rotation[1], at.rotation[3]);
    double wanted = atan2(at.position[0] - x, at.position[2] - z);
    double thrust = heading - fmax(-0.8, fmin(0.8, 2 * sin(wanted - heading)));
    double strength = body.mass * 1.5 * FRAME_MICROSECONDS / 1e6;
    double impulse[3] = {-sin(thrust) * strength, 0, -cos(thrust) * strength};
    double stern[3] = {at.position[0] + 2.4 * sin(heading), at.position[1], at.position[2] + 2.4 * cos(heading)};
    must(tm_push(app, boat, impulse, stern));
}

int main(int argc, char **argv) {
    tm_desc desc = {.size = sizeof desc, .revision = TM_REVISION, .app = "water", .width = WIDTH, .height = HEIGHT};
    char error[256];
    if (tm_create_from(&desc, &app, error, sizeof error)) return fprintf(stderr, "%s\n", error), 1;
    must(tm_set_camera(app, &(tm_camera){.size = sizeof(tm_camera), .eye = {-5, 4.5, 7}, .target = {2, 0.5, -3}}));
    tm_water water = {.size = sizeof water};
    must(tm_get_water(app, &water));
    water.wind_speed = 3, water.depth = 2.5;
    must(tm_set_water(app, &water));

    tm_resource sloop;
    tm_file file = {.size = sizeof file, .name = "builtin:boat"};
    must(tm_load(app, &(tm_resource_desc){.size = sizeof(tm_resource_desc), .file = &file}, &sloop));
    tm_entity boat;
    tm_transform berth = {.size = sizeof berth, .position = {0, 0, 7}};
    tm_entity_desc added = {.size = sizeof added, .name = "boat", .resource = sloop, .transform = &berth, .density = 0.3f};
    must(tm_add(app, &added, &boat));

    for (int frame = 0; frame < FRAMES; frame++) {
        int crate = frame / 20;
        if (frame % 20 == 0 && crate < CRATES) {
            tm_transform place = {.size = sizeof place, .scale = {0.6f, 0.6f, 0.6f}, .position = {crate - 2.0, 2, -crate % 3}};
            tm_entity_desc box = {.size = sizeof box, .shape = TM_SHAPE_BOX, .transform = &place};
            box.colour = 0xFFC8883C, box.density = 0.5f;
            must(tm_add(app, &box, NULL));
        }
        steer(boat, 8, -25);
        tm_step(app, FRAME_MICROSECONDS);
    }

    tm_entity all[CRATES + 1];
    tm_transform places[CRATES + 1] = {{.size = sizeof(tm_transform)}};
    int count;
    must(tm_list(app, all, CRATES + 1, &count));
    must(tm_get_transforms(app, TM_SPACE_WORLD, all, count, places));
    for (int index = 0; index < count; index++) {
        const double *at = places[index].position;
        printf("%s %.2f %.2f %.2f\n", all[index] == boat ? "boat" : "crate", at[0], at[1], at[2]);
    }

    FILE *picture = argc > 1 ? fopen(argv[1], "wb") : NULL;
    if (picture) {
        fprintf(picture, "P7\nWIDTH %d\nHEIGHT %d\nDEPTH 4\nMAXVAL 255\nTUPLTYPE RGB_ALPHA\nENDHDR\n", WIDTH, HEIGHT);
        fwrite(tm_frame(app), 4, WIDTH * HEIGHT, picture);
        fclose(picture);
    }
    tm_destroy(app);
    return argc > 1 && !picture;
}
