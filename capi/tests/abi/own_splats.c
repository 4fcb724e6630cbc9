// Draws a scan from tm_splat_part alone, and holds it to 35 dB against tm_frame.
#include "check.h"

enum { WIDTH = 200, HEIGHT = 150 };
static float picture[HEIGHT][WIDTH][3];

static void colour_of(tm_app *app, uint32_t splat, const float *from_eye, float *colour) {
    float length = sqrtf(from_eye[0] * from_eye[0] + from_eye[1] * from_eye[1] + from_eye[2] * from_eye[2]);
    float x = from_eye[0] / length, y = from_eye[1] / length, z = from_eye[2] / length, ring = x * x + y * y;
    float basis[15] = {-0.488603f * y, 0.488603f * z, -0.488603f * x, 1.092548f * x * y, -1.092548f * y * z,
        0.315392f * (2 * z * z - ring), -1.092548f * x * z, 0.546274f * (x * x - y * y),
        -0.590044f * y * (3 * x * x - y * y), 2.890611f * x * y * z, -0.457046f * y * (4 * z * z - ring),
        0.373176f * z * (2 * z * z - 3 * ring), -0.457046f * x * (4 * z * z - ring), 1.445306f * z * (x * x - y * y),
        -0.590044f * x * (x * x - 3 * y * y)};
    const uint8_t *base = (const uint8_t *)tm_splat_part(app, TM_SPLAT_COLORS) + 4 * splat;
    for (int channel = 0; channel < 4; channel++) colour[channel] = base[channel] / 255.0f;
    for (int band = 1; band <= tm_splat_info(app, TM_SPLAT_INFO_DEGREE); band++) {
        const uint8_t *bytes = (const uint8_t *)tm_splat_part(app, TM_SPLAT_SH1 + band - 1) + (int[]){12, 16, 24}[band - 1] * splat;
        for (int at = 0; at < 3 * (2 * band + 1); at++) colour[at % 3] += basis[band * band - 1 + at / 3] * (bytes[at] - 128) / 128;
    }
}

// Gives its depth.
static float draw(tm_app *app, const float *view, uint32_t splat) {
    const float *centre = (const float *)tm_splat_part(app, TM_SPLAT_CENTERS) + 3 * splat;
    const float *c = (const float *)tm_splat_part(app, TM_SPLAT_COVARIANCES) + 6 * splat;
    float t[3], from_eye[3], colour[4], middle[2], rows[2][3], spread[2][2] = {{0.3f, 0}, {0, 0.3f}};
    for (int i = 0; i < 3; i++) {
        t[i] = view[i] * centre[0] + view[4 + i] * centre[1] + view[8 + i] * centre[2] + view[12 + i];
        from_eye[i] = centre[i] - view[34 + i];
    }
    float depth = -t[2], clip_depth = (view[26] * t[2] + view[30]) / depth;
    if (depth <= 0 || clip_depth <= -1) return 0;
    CHECK(clip_depth <= 1);
    for (int axis = 0; axis < 2; axis++) {
        float zoom = view[16 + 5 * axis], focal = zoom * view[32 + axis] / 2 * (axis ? -1 : 1);
        float slope = fmaxf(-1.3f / zoom, fminf(1.3f / zoom, t[axis] / depth));
        middle[axis] = focal * t[axis] / depth + view[32 + axis] / 2 - 0.5f;
        for (int i = 0; i < 3; i++) rows[axis][i] = focal / depth * (view[4 * i + axis] + slope * view[4 * i + 2]);
    }
    float covariance[9] = {c[0], c[1], c[2], c[1], c[3], c[4], c[2], c[4], c[5]};
    for (int a = 0; a < 4; a++) {
        for (int i = 0; i < 9; i++) spread[a / 2][a % 2] += rows[a / 2][i / 3] * covariance[i] * rows[a % 2][i % 3];
    }
    colour_of(app, splat, from_eye, colour);
    float xx = spread[0][0], xy = spread[0][1], yy = spread[1][1], reach = 3.4f * sqrtf(fmaxf(xx, yy));
    for (float y = fmaxf(0, ceilf(middle[1] - reach)); y < fminf(HEIGHT, middle[1] + reach); y++) {
        for (float x = fmaxf(0, ceilf(middle[0] - reach)); x < fminf(WIDTH, middle[0] + reach); x++) {
            float dx = x - middle[0], dy = y - middle[1], *pixel = picture[(int)y][(int)x];
            float power = (yy * dx * dx - 2 * xy * dx * dy + xx * dy * dy) / (xx * yy - xy * xy);
            float alpha = fminf(0.99f, colour[3] * expf(-power / 2));
            for (int i = 0; i < 3 && alpha >= 1 / 255.0f; i++) pixel[i] += alpha * (fmaxf(0, colour[i]) - pixel[i]);
        }
    }
    return depth;
}

static void compare(tm_app *app) {
    CHECK(tm_splat_prepare(app) == 0 && tm_splat_words(app, TM_SPLAT_VIEW) == TM_SPLAT_VIEW_FLOATS);
    const float *view = tm_splat_part(app, TM_SPLAT_VIEW);
    const uint32_t *order = tm_splat_part(app, TM_SPLAT_ORDER);
    int count = tm_splat_info(app, TM_SPLAT_INFO_COUNT), degree = tm_splat_info(app, TM_SPLAT_INFO_DEGREE);
    CHECK(view[38] == count && view[37] == degree && view[32] == WIDTH && tm_splat_words(app, TM_SPLAT_ORDER) == count);
    for (int part = 0; part < 6; part++) {
        CHECK(tm_splat_words(app, part) == (part - 2 > degree ? 0 : (int[]){3, 6, 1, 3, 4, 6}[part] * count));
    }
    for (int at = 0; at < 3 * WIDTH * HEIGHT; at++) picture[at / 3 / WIDTH][at / 3 % WIDTH][at % 3] = view[TM_SPLAT_VIEW_BACKGROUND + at % 3];
    char *is_drawn = calloc(count, 1);
    float last = INFINITY;
    for (int rank = 0; rank < count; rank++) {
        float depth = draw(app, view, order[rank]);
        CHECK(!is_drawn[order[rank]]++ && depth <= last * 1.0002f);
        last = depth;
    }
    free(is_drawn);
    const uint8_t *frame = tm_frame(app);
    double error = 0;
    for (int at = 0; at < 3 * WIDTH * HEIGHT; at++) {
        error += pow(fminf(1, picture[at / 3 / WIDTH][at / 3 % WIDTH][at % 3]) - frame[at / 3 * 4 + at % 3] / 255.0, 2);
    }
    double db = -10 * log10(error / (3 * WIDTH * HEIGHT));
    printf("%d splats: %.1f dB\n", count, db);
    CHECK(db >= 35);
}

int main(int argc, char **argv) {
    tm_app *app = make("splat", WIDTH, HEIGHT);
    CHECK(!tm_splat_part(app, TM_SPLAT_ORDER) && tm_splat_part(app, TM_SPLAT_CENTERS) && !tm_splat_part(app, 8));
    compare(app);
    for (int next = 1; next < argc; next++) {
        int scan = tm_splat_info(app, TM_SPLAT_INFO_SCAN), order = tm_splat_info(app, TM_SPLAT_INFO_ORDER);
        tm_file file = read_file(argv[next]);
        CHECK(tm_asset(app, file.bytes, file.length / 2) == 1 && tm_splat_prepare(app) == 0);
        CHECK(tm_splat_info(app, TM_SPLAT_INFO_SCAN) == scan && tm_splat_info(app, TM_SPLAT_INFO_ORDER) == order);
        CHECK(tm_asset(app, file.bytes, file.length) == 0 && tm_splat_info(app, TM_SPLAT_INFO_SCAN) > scan);
        free((void *)file.bytes);
        tm_step(app, 2000000);
        compare(app);
        CHECK(tm_splat_info(app, TM_SPLAT_INFO_ORDER) > order);
        // From among the splats.
        tm_event(app, TM_WHEEL, 0, 0, -30);
        compare(app);
    }
    tm_destroy(app);
    return 0;
}
