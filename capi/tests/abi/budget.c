// A streamed scan, with and without a budget.
#include "check.h"

static tm_detail draw(tm_app *app) {
    tm_detail detail = {.size = sizeof detail};
    CHECK(tm_draw(app, NULL) == TM_OK && tm_get_detail(app, &detail) == TM_OK);
    return detail;
}

static tm_app *open_meadow(const tm_budget *budget) {
    tm_app *app = make("core", 160, 90);
    tm_file file = {.size = sizeof file, .name = "meadow"};
    CHECK(tm_set_budget(app, budget) == TM_OK && tm_open(app, &file) == TM_OK);
    tm_camera camera = {.size = sizeof camera, .fov_degrees = 70, .eye = {0, 0.6, 2.6}};
    CHECK(tm_set_camera(app, &camera) == TM_OK);
    return app;
}

static int has_logged(tm_app *app, const char *words) {
    tm_message message = {.size = sizeof message};
    while (tm_poll(app, &message) == TM_OK)
        if (message.kind == TM_MESSAGE_LOG && strstr(message.text, words)) return 1;
    return 0;
}

int main(void) {
    tm_budget budget = {.size = sizeof budget, .splats = 9000};
    tm_app *whole = open_meadow(NULL);
    uint64_t exact = frame_hash(whole);
    CHECK(tm_set_budget(whole, &budget) == TM_OK && draw(whole).splats <= 9000 && frame_hash(whole) != exact);
    CHECK(tm_set_budget(whole, NULL) == TM_OK && frame_hash(whole) == exact);

    tm_app *waiting = open_meadow(&budget);
    tm_detail detail = draw(waiting);
    CHECK(detail.splats > 5000 && detail.splats <= 9000 && detail.megabytes == 1 && !detail.is_loading);

    budget.in_background = 1;
    tm_app *lively = open_meadow(&budget);
    CHECK(draw(lively).is_loading);
    while (draw(lively).is_loading) continue;
    CHECK(frame_hash(lively) == frame_hash(waiting));
    CHECK(tm_splat_info(lively, TM_SPLAT_INFO_COUNT) == 32768);

    CHECK(!remove("meadow/0_3/meta.json"));
    CHECK(tm_set_budget(waiting, NULL) == TM_OK && tm_draw(waiting, NULL) == TM_ERROR_FILE);
    tm_budget unlimited = {.size = sizeof unlimited};
    CHECK(tm_set_budget(waiting, &unlimited) == TM_OK && draw(waiting).splats > 9000 && has_logged(waiting, "0_3"));

    tm_destroy(whole);
    tm_destroy(waiting);
    tm_destroy(lively);
    return 0;
}
