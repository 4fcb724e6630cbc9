// Times the C ABI for the survey, on the backend that TIDEMARK_BACKEND names: survey-c SUBJECT WxH:FRAMES...
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tidemark.h>
#include <time.h>

enum { MAX_SIZES = 64 };

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1e3 + time.tv_nsec * 1e-6;
}

static void check(tm_app *app, int status) {
    if (status) fprintf(stderr, "%s\n", tm_error(app)), exit(1);
}

static int draw(tm_app *app) { return tm_draw(app, NULL); }

// The mean milliseconds of a step and a call.
static double mean(tm_app *app, int (*call)(tm_app *), int frames) {
    double start = now();
    for (int frame = 0; frame < frames; frame++) tm_step(app, 16667), check(app, call(app));
    return (now() - start) / frames;
}

static void print_list(const char *name, const double *values, int count) {
    printf(", \"%s\": [", name);
    for (int index = 0; index < count; index++) printf("%s%f", index ? ", " : "", values[index]);
    printf("]");
}

int main(int argc, char **argv) {
    char error[256];
    int sizes = argc - 2, count;
    double frames[MAX_SIZES], resizes[MAX_SIZES], began = now();
    if (sizes < 1 || sizes > MAX_SIZES) return 2;
    tm_app *app;
    tm_file file = {.size = sizeof file, .name = argv[1]};
    int is_file = strpbrk(argv[1], "./") != NULL;
    tm_desc desc = {.size = sizeof desc, .app = is_file ? NULL : argv[1], .file = is_file ? &file : NULL};
    sscanf(argv[2], "%dx%d", &desc.width, &desc.height);
    if (tm_create_from(&desc, &app, error, sizeof error)) return fprintf(stderr, "%s\n", error), 1;
    mean(app, draw, 1);
    printf("{\"start\": %f", now() - began);

    began = now();
    check(app, tm_set_backend(app, TM_BACKEND_DEFAULT, NULL));
    mean(app, draw, 1);
    printf(", \"change\": %f", now() - began);

    for (int index = 0; index < sizes; index++) {
        sscanf(argv[2 + index], "%dx%d:%d", &desc.width, &desc.height, &count);
        check(app, tm_resize(app, desc.width, desc.height));
        resizes[index] = mean(app, draw, 1);
        frames[index] = mean(app, draw, count);
    }
    print_list("frames", frames, sizes);
    print_list("resizes", resizes, sizes);
    if (tm_splat_prepare(app) == 0) printf(", \"tm_splat_prepare\": %f", mean(app, tm_splat_prepare, 180));
    printf("}\n");
    tm_destroy(app);
    return 0;
}
