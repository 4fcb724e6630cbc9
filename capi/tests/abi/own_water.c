// Checks the water's parts against each other, and against tm_water_height.
#include "check.h"

static tm_app *app;

// Each level must be the mean of the one before. Gives the first level's side.
static int check_mips(int part, int channels, int numbers, int least_side) {
    const int64_t *table = tm_gpu_part(app, part + 1), *level = table + 1;
    const float *texels = tm_gpu_part(app, part);
    CHECK(table[0] < 15 && tm_gpu_words(app, part + 1) == 2 + 2 * numbers * (table[0] + 1));
    for (int index = 0; index < table[0]; index++, level += numbers) {
        int side = level[0], row = side * channels;
        const float *fine = texels + level[numbers - 1], *coarse = texels + level[2 * numbers - 1];
        CHECK(level[numbers] == side / 2 && coarse == fine + side * row);
        for (int at = 0; at < side * row / 4; at++) {
            const float *quad = fine + at / (row / 2) * 2 * row + at % (row / 2) / channels * 2 * channels + at % channels;
            CHECK(NEAR(coarse[at], (quad[0] + quad[channels] + quad[row] + quad[row + channels]) / 4, 1e-4));
        }
    }
    CHECK(level[0] == least_side && tm_gpu_words(app, part) == level[numbers - 1] + least_side * least_side * channels);
    return table[1];
}

static void check_ocean(const float *values) {
    int side = check_mips(TM_GPU_SURFACE, 4, 2, 4);
    const float *texels = tm_gpu_part(app, TM_GPU_SURFACE);
    double metres = values[16] / side, slopes = 0, slope_error = 0, heights = 0, height_error = 0;
    int count = 0;
    for (int z = 1; z < side - 1; z += 9) {
        for (int x = 1; x < side - 1; x += 9, count++) {
            const float *texel = texels + 4 * (z * side + x);
            float height;
            CHECK(NEAR(texel[3], texel[1] * texel[1] + texel[2] * texel[2], 1e-5));
            CHECK(tm_water_height(app, (x + 0.5) * metres, (z + 0.5) * metres, &height) == TM_OK);
            slopes += texel[3], heights += texel[0] * texel[0], height_error += pow(height - texel[0], 2);
            slope_error += pow((texel[4] - texel[-4]) / (2 * metres) - texel[1], 2);
            slope_error += pow((texel[4 * side] - texel[-4 * side]) / (2 * metres) - texel[2], 2);
        }
    }
    CHECK(NEAR(sqrt(slopes / count), 0.078, 0.01) && slope_error < slopes / 10 && height_error < heights / 10);
}

static void check_ripples(void) {
    CHECK(tm_ripple(app, 2, -3) == TM_OK);
    tm_step(app, 50000);
    CHECK(tm_gpu_prepare(app) == 1);
    const float *values = tm_gpu_part(app, TM_GPU_VALUES), *texels = tm_gpu_part(app, TM_GPU_RIPPLE);
    int side = tm_gpu_info(app, TM_GPU_INFO_RIPPLE_SIDE), lowest = 0;
    CHECK(tm_gpu_words(app, TM_GPU_RIPPLE) == 4 * side * side);
    for (int at = 0; at < side * side; at++) lowest = texels[4 * at] < texels[4 * lowest] ? at : lowest;
    CHECK(NEAR(values[18] + ((lowest % side + 0.5) / side - 0.5) * values[17], 2, 0.03));
    CHECK(NEAR(values[19] + ((lowest / side + 0.5) / side - 0.5) * values[17], -3, 0.03));
    float height, when_calm;
    tm_app *calm = make("water", 8, 8);
    tm_step(calm, 1550000);
    CHECK(tm_water_height(app, 2, -3, &height) == TM_OK && tm_water_height(calm, 2, -3, &when_calm) == TM_OK);
    CHECK(texels[4 * lowest] < -0.01 && NEAR((height - when_calm) / texels[4 * lowest], 1, 0.15));
    tm_destroy(calm);
}

static void check_glare(void) {
    int width = tm_gpu_info(app, TM_GPU_INFO_GRID_WIDTH), height = tm_gpu_info(app, TM_GPU_INFO_GRID_HEIGHT);
    int glint = (height / 2 - 3) * width + width / 2 + 7, brightest = 0;
    CHECK(tm_gpu_words(app, TM_GPU_SAMPLES) == 3 * width * height && !tm_gpu_part(app, TM_GPU_GRID));
    ((float *)tm_gpu_part(app, TM_GPU_SAMPLES))[3 * glint + 1] = 5;
    CHECK(tm_gpu_prepare(app) == 1 && tm_gpu_glare(app) == 0 && tm_gpu_words(app, TM_GPU_GRID) == 3 * width * height);
    const float *glare = tm_gpu_part(app, TM_GPU_GRID);
    double sum = 0, x = 0, y = 0;
    for (int at = 0; at < width * height; at++) {
        float green = glare[3 * at + 1];
        CHECK(green >= 0 && glare[3 * at] == 0);
        sum += green, x += green * (at % width), y += green * (at / width);
        brightest = green > glare[3 * brightest + 1] ? at : brightest;
    }
    CHECK(brightest == glint && NEAR(sum, 5, 0.1) && NEAR(x / sum, glint % width, 0.5) && NEAR(y / sum, glint / width, 0.5));
    CHECK(glare[3 * glint + 1] < 0.9 * sum);
}

int main(void) {
    app = make("water", 160, 90);
    for (int part = -1; part <= 10; part++) CHECK(!tm_gpu_part(app, part) && !tm_gpu_words(app, part) && !tm_gpu_info(app, part));
    CHECK(tm_gpu_glare(app) == 1);
    tm_step(app, 1500000);
    CHECK(tm_gpu_prepare(app) == 1 && tm_gpu_words(app, TM_GPU_VALUES) == 23 && !tm_gpu_part(app, 10));
    const float *values = tm_gpu_part(app, TM_GPU_VALUES);
    const float expected[23] = {0, -0.659, -0.752, 1, 0, 0, 0, 0.752, -0.659, 0, 1.55, 0, 0.0896, 0.515, -0.8525,
                                1.5, 4.6, 7, 0, 0, 4.6, -0.1403, 1.3352};
    // The camera sways.
    for (int at = 0; at < 23; at++) CHECK(NEAR(values[at], expected[at], at < 12 ? 0.04 : 1e-3));
    check_ocean(values);
    check_mips(TM_GPU_CAUSTIC, 3, 2, 1);
    const float *caustics = tm_gpu_part(app, TM_GPU_CAUSTIC), *mean = caustics + tm_gpu_words(app, TM_GPU_CAUSTIC) - 3;
    float most = 0;
    for (const float *at = caustics; at < mean; at++) most = fmaxf(most, *at);
    CHECK(NEAR(mean[0], 1, 0.05) && NEAR(mean[2], 1, 0.05) && most > 3);
    check_mips(TM_GPU_PEBBLE, 3, 3, 1);
    check_ripples();
    check_glare();

    tm_file bed = read_file("bed.jpg"), scan = read_file("scan.ply");
    CHECK(tm_asset(app, scan.bytes, scan.length) == 1 && tm_asset(app, bed.bytes, 200) == 1 && tm_gpu_prepare(app) == 1);
    CHECK(tm_asset(app, bed.bytes, bed.length) == 0 && tm_gpu_prepare(app) == 2 && tm_gpu_prepare(app) == 2);
    const float *stone = tm_gpu_part(app, TM_GPU_PEBBLE);
    CHECK(check_mips(TM_GPU_PEBBLE, 3, 3, 1) == 16 && NEAR(stone[0], 1, 0.02) && NEAR(stone[1], 0.216, 0.02));
    free((void *)bed.bytes), free((void *)scan.bytes);
    tm_destroy(app);
    return 0;
}
