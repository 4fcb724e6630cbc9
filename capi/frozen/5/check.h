// What the test hosts share. They compile as C99.
#define _POSIX_C_SOURCE 200809L
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tidemark.h>

#define CHECK(condition) ((condition) ? (void)0 : (fprintf(stderr, "line %d: %s\n", __LINE__, #condition), exit(1)))
#define NEAR(a, b, tolerance) (fabs((double)(a) - (double)(b)) <= (tolerance))

static inline tm_app *make(const char *name, int width, int height) {
    tm_desc desc = {.size = sizeof desc, .app = name, .width = width, .height = height, .threads = 2};
    char error[200];
    tm_app *app;
    if (tm_create_from(&desc, &app, error, sizeof error)) fprintf(stderr, "%s\n", error), exit(1);
    return app;
}

// The caller frees `bytes`.
static inline tm_file read_file(const char *name) {
    FILE *file = fopen(name, "rb");
    CHECK(file && !fseek(file, 0, SEEK_END));
    tm_file read = {.size = sizeof read, .length = ftell(file), .name = name, .bytes = malloc(ftell(file))};
    rewind(file);
    CHECK(fread((void *)read.bytes, read.length, 1, file) == 1 && !fclose(file));
    return read;
}

static inline uint64_t frame_hash(tm_app *app) {
    int bytes = 4 * tm_width(app) * tm_height(app);
    uint64_t hash = 0xcbf29ce484222325;
    for (const uint8_t *at = tm_frame(app); bytes--; at++) hash = (hash ^ *at) * 0x100000001b3;
    return hash;
}
