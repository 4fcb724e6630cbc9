// Loads the library at run time, draws some frames, and prints the hash of the last.
//
//     cc headless.c -I PREFIX/include -ldl -o headless
//     TIDEMARK_APP=splat ./headless PREFIX/lib/libtidemark.so 640 360 --frames 10 --dump last.ppm
#define _POSIX_C_SOURCE 200809L
#include <dlfcn.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tidemark.h>
#include <time.h>

#define FUNCTIONS(EACH) \
    EACH(abi_version) EACH(init) EACH(create) EACH(destroy) EACH(event) EACH(step) EACH(frame) EACH(asset)
#define DECLARE(name) __typeof__(tm_##name) *name;
#define LOOK_UP(name) require((*(void **)&tm.name = dlsym(library, "tm_" #name)) != NULL, "no tm_" #name);
static struct { FUNCTIONS(DECLARE) } tm;

static void require(int is_so, const char *otherwise) {
    if (is_so) return;
    fprintf(stderr, "headless: %s\n", otherwise);
    exit(1);
}

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + time.tv_nsec * 1e-9;
}

static void load_asset(tm_app *app, const char *path) {
    FILE *file = fopen(path, "rb");
    require(file && fseek(file, 0, SEEK_END) == 0, "cannot read the scan");
    long length = ftell(file);
    uint8_t *bytes = length > 0 && length <= TM_MAX_BYTES ? malloc(length) : NULL;
    rewind(file);
    require(bytes && fread(bytes, length, 1, file) == 1 && tm.asset(app, bytes, length) == 0, "cannot use the scan");
    free(bytes);
    fclose(file);
}

static void dump(const char *path, const uint8_t *rgba, int width, int height) {
    FILE *file = fopen(path, "wb");
    require(file && fprintf(file, "P6\n%d %d\n255\n", width, height) > 0, "cannot write the picture");
    for (int pixel = 0; pixel < width * height; pixel++) fwrite(rgba + 4 * pixel, 3, 1, file);
    require(!ferror(file) && fclose(file) == 0, "cannot write the picture");
}

int main(int argc, char **argv) {
    const char *usage = "usage: LIBRARY [WIDTH HEIGHT] [--headless] [--frames N] [--dump FILE.ppm] [--cpu] "
                        "[--scan FILE] [--pointer X,Y]";
    const char *picture = NULL, *scan = NULL;
    int width = 480, height = 320, frames = 60, x = -1, y = -1, next = 2;
    require(argc > 1, usage);
    if (argc > 3 && argv[2][0] != '-') width = atoi(argv[2]), height = atoi(argv[3]), next = 4;
    while (next < argc) {
        const char *option = argv[next++], *value = argv[next];
        if (!strcmp(option, "--headless")) continue;
        if (!strcmp(option, "--cpu")) setenv("TIDEMARK_BACKEND", "cpu", 1);
        else if (next++ == argc) require(0, usage);
        else if (!strcmp(option, "--frames")) frames = atoi(value);
        else if (!strcmp(option, "--dump")) picture = value;
        else if (!strcmp(option, "--scan")) scan = value;
        else require(!strcmp(option, "--pointer") && sscanf(value, "%d,%d", &x, &y) == 2, usage);
    }

    void *library = dlopen(argv[1], RTLD_NOW);
    if (!library) require(0, dlerror());
    FUNCTIONS(LOOK_UP)
    require(tm.abi_version() == TM_ABI_VERSION, "the library has another version");
    tm.init();
    tm_app *app = tm.create(width, height);
    require(app != NULL, "cannot make the app: check the size, TIDEMARK_APP and TIDEMARK_BACKEND");
    if (scan) load_asset(app, scan);

    const uint8_t *rgba = tm.frame(app);
    double start = now();
    for (int frame = 1; frame <= frames; frame++) {
        tm.step(app, 16667);
        if (frame == frames && x >= 0) tm.event(app, TM_POINTER_MOVE, x, y, -1);
        rgba = tm.frame(app);
    }
    double seconds = now() - start;

    uint64_t hash = 0xcbf29ce484222325;
    for (int byte = 0; byte < 4 * width * height; byte++) hash = (hash ^ rgba[byte]) * 0x100000001b3;
    if (picture) dump(picture, rgba, width, height);
    printf("%d frames in %.3f s: %.1f fps, %.3f ms a frame in the library, frame hash %" PRIu64 "\n", frames, seconds,
           frames ? frames / seconds : 0, frames ? 1e3 * seconds / frames : 0, hash);
    tm.destroy(app);
    return dlclose(library);
}
