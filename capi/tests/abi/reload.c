// Loads, uses and unloads the library 100 times, each on a thread that ends afterwards.
#include "check.h"
#include <dirent.h>
#include <dlfcn.h>
#include <malloc.h>
#include <pthread.h>
#include <sched.h>

#define FIND(name) __typeof__(name) *found_##name; CHECK((*(void **)&found_##name = dlsym(library, #name)))

static int entries(const char *path) {
    DIR *folder = opendir(path);
    int count = -2;
    while (readdir(folder)) count++;
    return closedir(folder), count;
}

// A thread that has been joined stays in the kernel's list for a moment.
static int threads_come_to(int count) {
    for (int tries = 0; tries < 100000 && entries("/proc/self/task") != count; tries++) sched_yield();
    return entries("/proc/self/task") == count;
}

static void *once(void *path) {
    int files = entries("/proc/self/fd");
    void *library = dlopen(path, RTLD_NOW);
    CHECK(library && threads_come_to(2) && entries("/proc/self/fd") == files);
    FIND(tm_create_from); FIND(tm_frame); FIND(tm_destroy);
    tm_app *app;
    tm_desc desc = {.size = sizeof desc, .app = "scene", .backend = TM_BACKEND_CPU, .width = 64, .height = 64, .threads = 4};
    CHECK(found_tm_create_from(&desc, &app, NULL, 0) == TM_OK && found_tm_frame(app) && threads_come_to(5));
    found_tm_destroy(app);
    CHECK(threads_come_to(2) && !dlclose(library));
    return NULL;
}

int main(int argc, char **argv) {
    size_t early = 0;
    for (int round = 0; round < 100; round++) {
        pthread_t thread;
        CHECK(argc == 2 && !pthread_create(&thread, NULL, once, argv[1]) && !pthread_join(thread, NULL));
        if (round == 20) early = mallinfo2().uordblks;
    }
    CHECK(mallinfo2().uordblks < early + (64 << 10));
    // With the threads that used it gone, nothing holds it.
    CHECK(!dlclose(dlopen(argv[1], RTLD_NOW)) && !dlopen(argv[1], RTLD_NOW | RTLD_NOLOAD));
    return 0;
}
