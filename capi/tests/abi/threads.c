// Eight apps, made on this thread, run on eight others at once and give the pictures that they give alone.
#include "check.h"
#include <pthread.h>

typedef struct { tm_app *app; uint64_t hash; } Job;

static void *run(void *given) {
    Job *job = given;
    for (int frame = 0; frame < 10; frame++) tm_step(job->app, 50000), job->hash = frame_hash(job->app);
    return NULL;
}

static Job start(int index) {
    tm_app *app = make((const char *[]){"core", "scene", "water", "scene"}[index % 4], 64, 48);
    CHECK(index % 4 != 3 || tm_open(app, &(tm_file){.size = sizeof(tm_file), .name = "scan.ply"}) == TM_OK);
    return (Job){app, 0};
}

int main(void) {
    Job jobs[8], alone[4];
    pthread_t threads[8];
    for (int at = 0; at < 4; at++) alone[at] = start(at), run(&alone[at]), tm_destroy(alone[at].app);
    for (int at = 0; at < 8; at++) jobs[at] = start(at);
    for (int at = 0; at < 8; at++) CHECK(!pthread_create(&threads[at], NULL, run, &jobs[at]));
    for (int at = 0; at < 8; at++) {
        CHECK(!pthread_join(threads[at], NULL) && jobs[at].hash == alone[at % 4].hash);
        tm_destroy(jobs[at].app);
    }
    return 0;
}
