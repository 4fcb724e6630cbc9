// A host finds a scene's entities, and changes its world while it runs.
#include "check.h"

#define OK(call) ((call) == TM_OK ? (void)0 : (fprintf(stderr, "line %d: %s\n", __LINE__, tm_error(app)), exit(1)))
#define SIZED(type, name) type name = {.size = sizeof(type)}

enum { WIDTH = 64, HEIGHT = 48 };
static const char SCENE[] = "version = 1\n[camera]\neye = [0, 2, 4]\ntarget = [0, 0, 0]\n[water]\nwave_height = 0\ndepth = 9\n"
                            "[[entity]]\nname = 'arm'\nposition = [3, 0, 0]\n"
                            "[[entity]]\nname = 'crate'\nshape = 'box'\nfloat = 0.5\nposition = [0, 1, 0]\n"
                            "[[entity]]\nparent = 'arm'\nshape = 'sphere'\nposition = [0, 2, 0]\n";
static tm_app *app;

static void open_text(const char *text) {
    tm_file file = {.size = sizeof file, .name = "a.toml", .bytes = (const uint8_t *)text, .length = strlen(text)};
    OK(tm_open(app, &file));
}

static tm_transform where(tm_entity entity) {
    SIZED(tm_transform, at);
    OK(tm_get_transform(app, entity, &at));
    return at;
}

static const uint8_t *middle(void) { return tm_frame(app) + 4 * (HEIGHT / 2 * WIDTH + WIDTH / 2); }

static void entities(void) {
    open_text(SCENE);
    tm_entity all[4], arm, crate;
    int count;
    char name[4];
    OK(tm_find(app, "crate", &crate));
    OK(tm_find(app, "arm", &arm));
    OK(tm_list(app, all, 4, &count));
    CHECK(count == 3 && all[0] == arm && all[1] == crate && tm_find(app, "raft", &arm) == TM_ERROR_ABSENT);
    OK(tm_get_name(app, crate, name, sizeof name));
    CHECK(!strcmp(name, "cra") && tm_set_name(app, all[2], "arm") == TM_ERROR_ARGUMENT);

    SIZED(tm_entity_info, info);
    OK(tm_get_entity(app, all[2], &info));
    CHECK(info.parent == arm && info.kind == TM_KIND_MESH && where(all[2]).position[0] == 3);
    OK(tm_get_entity(app, arm, &info));
    info.parent = all[2];
    CHECK(info.kind == TM_KIND_PIVOT && tm_set_entity(app, arm, &info) == TM_ERROR_ARGUMENT);
    info.parent = 0, info.spin[2] = 90;
    OK(tm_set_entity(app, arm, &info));
    tm_step(app, 1000000);
    CHECK(NEAR(where(all[2]).position[0], 1, 1e-4));
    tm_transform locals[3] = {{.size = sizeof(tm_transform)}};
    OK(tm_get_transforms(app, TM_SPACE_LOCAL, all, 3, locals));
    CHECK(locals[2].position[1] == 2 && locals[2].size == sizeof(tm_transform));
    locals[0].position[0] = 9;
    OK(tm_set_transforms(app, all, 3, locals));
    CHECK(NEAR(where(all[2]).position[0], 7, 1e-4));
    OK(tm_remove(app, arm));
    CHECK(tm_get_entity(app, all[2], &info) == TM_ERROR_STALE && tm_find(app, "arm", &arm) == TM_ERROR_ABSENT);
}

static void floating(void) {
    open_text(SCENE);
    tm_entity crate;
    OK(tm_find(app, "crate", &crate));
    tm_step(app, 6000000);
    CHECK(NEAR(where(crate).position[1], 0, 0.01));
    tm_transform place = {.size = sizeof place, .position = {1, 1, 0}};
    OK(tm_move(app, crate, &place));
    CHECK(NEAR(where(crate).position[0], 1, 1e-6) && NEAR(where(crate).position[1], 0, 0.01));
    OK(tm_drop(app, crate));
    CHECK(where(crate).position[1] == 1);
    place.position[0] = 0, place.position[1] = 3;
    OK(tm_move(app, crate, &place));
    CHECK(where(crate).position[1] == 3);
    tm_step(app, 500000);
    SIZED(tm_body, body);
    OK(tm_get_body(app, crate, &body));
    CHECK(NEAR(body.velocity[1], -4.9, 0.1) && NEAR(body.mass, 500, 1) && !body.is_adrift);
    tm_step(app, 6000000);

    SIZED(tm_hit, hit);
    OK(tm_pick(app, WIDTH / 2, HEIGHT / 2, &hit));
    CHECK(hit.entity == crate && NEAR(hit.point[2], 0.5, 0.01) && NEAR(hit.point[1], 0.25, 0.01));
    OK(tm_pick(app, 1, HEIGHT - 1, &hit));
    CHECK(hit.entity == 0 && NEAR(hit.point[1], 0, 0.01));
    // Drag stops it after its speed over 3.5 a second.
    OK(tm_set_velocity(app, crate, (double[]){-3.5, 0, 0}, NULL));
    tm_step(app, 4000000);
    CHECK(NEAR(where(crate).position[0], -1, 0.02));
    OK(tm_push(app, crate, (double[]){0, 0, -3.5 * 500}, NULL));
    tm_step(app, 4000000);
    CHECK(NEAR(where(crate).position[2], -1, 0.02));
}

// The same world from a file and from calls.
static void settings(void) {
    open_text("version = 1\ntime = 2\n[camera]\neye = [0, 2, 4]\ntarget = [0, 0, 0]\n"
              "[light]\nelevation = 9\ncolour = 'FF8040'\nenvironment = 'builtin:studio'\ntone_mapping = 'aces'\n"
              "[water]\nwind_speed = 12\nseabed = false\n[lens]\nbloom = 3\n"
              "[[entity]]\nmodel = 'builtin:boat'\ncolour = '80FF80'\nup_axis = 'z'");
    uint64_t from_file = frame_hash(app);
    open_text("version = 1\n[camera]\neye = [0, 2, 4]\ntarget = [0, 0, 0]\n[[entity]]\nname = 'it'\nmodel = 'builtin:boat'");
    SIZED(tm_water, water);
    SIZED(tm_light, light);
    SIZED(tm_scene, scene);
    SIZED(tm_entity_info, info);
    CHECK(tm_get_water(app, &water) == TM_ERROR_ABSENT && water.wind_speed == 2);
    water.wind_speed = 21;
    CHECK(tm_set_water(app, &water) == TM_ERROR_ARGUMENT && strstr(tm_error(app), "wind_speed"));
    water.wind_speed = 12, water.seabed = 0, water.bloom = 3;
    OK(tm_set_water(app, &water));
    OK(tm_get_light(app, &light));
    tm_file studio = {.size = sizeof studio, .name = "builtin:studio"};
    tm_resource_desc desc = {.size = sizeof desc, .kind = TM_RESOURCE_ENVIRONMENT, .file = &studio};
    OK(tm_load(app, &desc, &light.environment));
    light.elevation = 9, light.colour = 0xFFFF8040, light.tone_mapping = TM_TONE_ACES;
    OK(tm_set_light(app, &light));
    tm_entity boat;
    OK(tm_find(app, "it", &boat));
    OK(tm_get_entity(app, boat, &info));
    CHECK(info.kind == TM_KIND_MODEL && info.material_count == 2 && info.up_axis == 2 && info.animation == -1);
    info.colour = 0xFF80FF80, info.up_axis = 3;
    OK(tm_set_entity(app, boat, &info));
    OK(tm_get_scene(app, &scene));
    scene.time = 2;
    OK(tm_set_scene(app, &scene));
    CHECK(frame_hash(app) == from_file);

    tm_water_point point;
    OK(tm_sample_water(app, (double[]){30, 4}, 1, &point));
    CHECK(fabs(point.height) > 0.001 && point.normal[1] > 0.8 && isinf(point.bed_depth));

    SIZED(tm_camera_motion, motion);
    SIZED(tm_camera, camera);
    OK(tm_get_camera_motion(app, &motion));
    motion.keyframes = (tm_keyframe[]){{2, {0, 9, 9}, {0, 0, 0}, 0}, {3, {5, 9, 9}, {0, 0, 0}, 0}}, motion.keyframe_count = 2;
    OK(tm_set_camera_motion(app, &motion));
    tm_step(app, 1000000);
    OK(tm_get_camera(app, &camera));
    OK(tm_get_camera_motion(app, &motion));
    CHECK(NEAR(camera.eye[0], 5, 1e-6) && motion.keyframe_count == 2 && motion.keyframes[1].time == 3);
}

static void meshes(void) {
    open_text("version = 1\n[camera]\neye = [0, 0, 4]\ntarget = [0, 0, 0]");
    float positions[] = {-2, -2, 0, 2, -2, 0, 0, 2, 0}, uvs[] = {0.25f, 0.5f, 0.25f, 0.5f, 0.25f, 0.5f};
    tm_mesh mesh = {.size = sizeof mesh, .vertex_count = 3, .positions = positions, .uvs = uvs};
    mesh.indices = (uint32_t[]){0, 1, 2}, mesh.triangle_count = 1;
    tm_resource_desc picture = {.size = sizeof picture, .kind = TM_RESOURCE_TEXTURE, .width = 2, .height = 1};
    picture.pixels = (uint8_t[]){255, 0, 0, 255, 0, 0, 255, 255};
    SIZED(tm_entity_desc, desc);
    tm_entity entity;
    OK(tm_load(app, &picture, &desc.texture));
    OK(tm_load(app, &(tm_resource_desc){.size = sizeof picture, .mesh = &mesh}, &desc.resource));
    OK(tm_add(app, &desc, &entity));
    OK(tm_release(app, desc.texture));
    CHECK(tm_add(app, &desc, NULL) == TM_ERROR_STALE);
    SIZED(tm_material, material);
    OK(tm_get_material(app, entity, 0, &material));
    material.shading = TM_SHADING_UNLIT;
    OK(tm_set_material(app, entity, 0, &material));
    CHECK(!memcmp(middle(), "\xff\0\0", 3) && tm_get_material(app, entity, 1, &material) == TM_ERROR_ABSENT);
    uvs[0] = uvs[2] = uvs[4] = 0.75f;
    OK(tm_set_mesh(app, entity, &mesh));
    CHECK(!memcmp(middle(), "\0\0\xff", 3));
}

static void loading(void) {
    open_text("version = 1\n[camera]\neye = [0, 0, 4]\ntarget = [0, 0, 0]");
    uint64_t empty = frame_hash(app);
    tm_file file = {.size = sizeof file, .name = "scan.ply"};
    tm_resource_desc load = {.size = sizeof load, .file = &file, .in_background = 1};
    SIZED(tm_entity_desc, desc);
    SIZED(tm_progress, progress);
    tm_entity copies[2];
    OK(tm_load(app, &load, &desc.resource));
    OK(tm_add(app, &desc, &copies[0]));
    do OK(tm_get_entity_progress(app, copies[0], &progress)), tm_frame(app);
    while (progress.is_loading);
    uint64_t one = frame_hash(app);
    OK(tm_add(app, &desc, &copies[1]));
    CHECK(one != empty && frame_hash(app) != one);
    OK(tm_remove(app, copies[1]));

    static float depths[HEIGHT][WIDTH];
    OK(tm_draw(app, &(tm_target){.size = sizeof(tm_target), .depth = &depths[0][0]}));
    int agreed = 0, covered = 0;
    for (int x = 0; x < WIDTH; x++) {
        SIZED(tm_hit, hit);
        float depth = depths[HEIGHT / 2][x];
        covered += isfinite(depth);
        agreed += !tm_pick(app, x + 0.5, HEIGHT / 2 + 0.5, &hit) && hit.entity == copies[0] && NEAR(hit.depth, depth, 0.15);
    }
    CHECK(covered > 10 && agreed > covered / 2);

    file.name = "missing.ply";
    OK(tm_load(app, &load, &desc.resource));
    do OK(tm_get_progress(app, desc.resource, &progress));
    while (progress.is_loading);
    CHECK(progress.status == TM_ERROR_FILE && strstr(progress.text, "missing.ply") && tm_add(app, &desc, NULL) == TM_ERROR_FILE);
}

static void stream(void) {
    open_text(SCENE);
    const tm_command *commands;
    int count, created[2] = {0, 0};
    CHECK(tm_record(app, NULL, &commands, &count) == TM_ERROR_ABSENT);
    CHECK(tm_start_stream(app, &(tm_stream_desc){.size = sizeof(tm_stream_desc), .version = 99}) == TM_ERROR_REVISION);
    OK(tm_start_stream(app, NULL));
    for (int frame = 0; frame < 2; frame++) {
        OK(tm_record(app, NULL, &commands, &count));
        for (const tm_command *command = commands; command < commands + count; command++) {
            SIZED(tm_kernel, kernel);
            created[frame] += command->kind == TM_COMMAND_CREATE;
            if (command->kind != TM_COMMAND_DISPATCH) continue;
            OK(tm_get_kernel(app, command->kernel, &kernel));
            CHECK(kernel.spirv[0] == 0x07230203 && strstr(kernel.wgsl, kernel.entry_point));
            CHECK(command->bindings[kernel.storage_count] && command->offset % 256 == 0);
        }
        CHECK(commands[count - 1].kind == TM_COMMAND_WRITE_COLOUR && commands[count - 1].bytes == 256);
    }
    CHECK(created[0] > 10 && created[1] == 0 && sizeof(tm_command) == 88);
}

int main(void) {
    app = make("scene", WIDTH, HEIGHT);
    entities(), floating(), settings(), meshes(), loading(), stream();
    tm_destroy(app);
    return 0;
}
