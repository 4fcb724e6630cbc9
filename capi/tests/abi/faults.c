// Draws on through a fault of the driver. The failure is reported, and the next frame shows the world as it stood.
#include "check.h"

enum { SIDE = 48, BYTES = 4 * SIDE * SIDE };

static tm_app *pond(void) {
    tm_app *app = tm_create(SIDE, SIDE);
    tm_entity_desc ball = {.size = sizeof ball, .shape = TM_SHAPE_SPHERE, .density = 0.5f};
    CHECK(app && tm_add(app, &ball, NULL) == TM_OK && tm_ripple(app, 0, -1.5) == TM_OK);
    return app;
}

int main(void) {
    static uint8_t pixels[BYTES];
    tm_app *app = pond();
    tm_target target = {.size = sizeof target, .pixels = pixels};
    tm_message message = {.size = sizeof message};
    int failures = 0, messages = 0;
    for (int frame = 0; frame < 12; frame++) {
        tm_step(app, 16667);
        tm_status status = tm_draw(app, &target);
        CHECK(status == TM_OK || ((status == TM_ERROR_DEVICE || status == TM_ERROR_UNAVAILABLE) && frame < 11));
        failures += status == TM_ERROR_DEVICE;
    }
    while (tm_poll(app, &message) == TM_OK) messages += message.kind == TM_MESSAGE_DEVICE_LOST;
    CHECK(failures > 0 && messages == failures);
    tm_destroy(app);

    app = pond();
    for (int frame = 0; frame < 12; frame++) tm_step(app, 16667);
    CHECK(!memcmp(tm_frame(app), pixels, BYTES));
    tm_destroy(app);
    return 0;
}
