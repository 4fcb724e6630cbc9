// An X11 window that the library presents into. Drag to look about, click to drop a pebble, and Escape to quit.
//
//     cc window.c $(pkg-config --cflags --libs tidemark x11) -o window
#define _POSIX_C_SOURCE 200809L
#include <X11/Xlib.h>
#include <X11/keysym.h>
#include <stdio.h>
#include <tidemark.h>
#include <time.h>

static int64_t microseconds(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * INT64_C(1000000) + time.tv_nsec / 1000;
}

// Gives 0 to quit.
static int forward(tm_app *app, XEvent *event) {
    XButtonEvent *pointer = &event->xbutton;
    switch (event->type) {
    case ButtonPress:
        if (pointer->button == Button4 || pointer->button == Button5) {
            tm_event(app, TM_WHEEL, pointer->x, pointer->y, pointer->button == Button5 ? 1 : -1);
        } else {
            tm_event(app, TM_POINTER_DOWN, pointer->x, pointer->y, pointer->button - Button1);
        }
        return 1;
    case ButtonRelease: tm_event(app, TM_POINTER_UP, pointer->x, pointer->y, pointer->button - Button1); return 1;
    case MotionNotify: tm_event(app, TM_POINTER_MOVE, event->xmotion.x, event->xmotion.y, -1); return 1;
    case ConfigureNotify: tm_resize(app, event->xconfigure.width, event->xconfigure.height); return 1;
    case KeyPress:
        if (XLookupKeysym(&event->xkey, 0) == XK_space) tm_event(app, TM_KEY_DOWN, 0, 0, TM_KEY_SPACE);
        return XLookupKeysym(&event->xkey, 0) != XK_Escape;
    default: return event->type != ClientMessage;
    }
}

int main(void) {
    Display *display = XInitThreads() ? XOpenDisplay(NULL) : NULL;
    if (!display) return fputs("there is no display\n", stderr), 1;
    char error[256];
    tm_app *app;
    tm_desc desc = {.size = sizeof desc, .revision = TM_REVISION};
    if (tm_create_from(&desc, &app, error, sizeof error) != TM_OK) return fprintf(stderr, "%s\n", error), 1;

    Window id = XCreateSimpleWindow(display, DefaultRootWindow(display), 0, 0, tm_width(app), tm_height(app), 0, 0, 0);
    Atom on_close = XInternAtom(display, "WM_DELETE_WINDOW", False);
    XSetWMProtocols(display, id, &on_close, 1);
    XSelectInput(display, id, KeyPressMask | ButtonPressMask | ButtonReleaseMask | PointerMotionMask | StructureNotifyMask);
    XMapWindow(display, id);
    XSync(display, False);
    tm_window window = {.size = sizeof window, .kind = TM_WINDOW_XLIB, .display = display, .id = id};
    tm_status status = tm_attach(app, &window);

    for (int64_t last = microseconds(), is_open = 1; is_open && status == TM_OK;) {
        for (XEvent event; XPending(display);) XNextEvent(display, &event), is_open &= forward(app, &event);
        int64_t now = microseconds();
        tm_step(app, now - last);
        last = now;
        status = tm_present(app, tm_width(app), tm_height(app));
        // The CPU backend does not wait for the display.
        struct timespec rest = {0, 1000 * (now + 16000 - microseconds())};
        if (rest.tv_nsec > 0) nanosleep(&rest, NULL);
    }
    if (status != TM_OK) fprintf(stderr, "%s\n", tm_error(app));
    tm_destroy(app);
    XCloseDisplay(display);
    return status;
}
