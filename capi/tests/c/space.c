// Emitters, listeners and rooms: the samples are what arithmetic says.

#include "either_way.h"

static const char *BANK = "events.torch = { play = 'half', loop = true, range = [1, 11] }\n"
                          "events.siren = { play = 'half', loop = true, range = [1, 11], doppler = 1 }\n";

// The torch at this many metres.
#define TORCH(metres) (0.5 / (metres) * (11 - (metres)) / 10)

static void places(void) {
    const CuewireEmitter torch = cuewire_entity(7);
    CuewirePlay loose = 0;
    CuewireEmitter rays[4];
    size_t count;
    DO(cuewire_set_coordinates(engine, CUEWIRE_AXES_LEFT_HANDED_Z_UP, 100), "/coordinates left_handed_z_up 100");
    DO(cuewire_set_emitters(engine, &torch, AT(200, 0, 0), 1), "/emitters [{\"emitter\":7,\"position\":[200,0,0]}]");
    GIVES(TORCH(2.0), cuewire_post(engine, "torch", POST(.emitter = torch), NULL), "/post torch emitter 7");
    EXPECT(OVER_OSC ? strstr(ask(engine, __LINE__, "/rays 4"), "[7]") != NULL
                    : cuewire_rays(engine, rays, 4, &count) == CUEWIRE_OK && count == 1 && rays[0] == torch);
    GIVES(TORCH(5.0), cuewire_set_listener(engine, 0, AT(-300, 0, 0), NULL), "/listener -300 0 0");
    GIVES(TORCH(3.0), cuewire_set_listener(engine, 1, AT(900, 0, 0), &(CuewireVector){500, 0, 0}),
          "/listener 900 0 0 index 1 distance_from 500 0 0");
    GIVES(TORCH(5.0), cuewire_remove_listener(engine, 1), "/remove_listener 1");
    GIVES(TORCH(4.0), cuewire_set_emitter(engine, torch, &(CuewirePose){.position = {100, 0, 0}, .teleport = true}),
          "/emitter 7 100 0 0 teleport 1");
    NEAR(out[2400], TORCH(4.0));

    const CuewireVector both[] = {{-100, 0, 0}, {-500, 0, 0}};
    GIVES(TORCH(2.0) * sqrt(2), cuewire_set_positions(engine, torch, both, 2, CUEWIRE_COMBINE_SOURCES),
          "/positions [[-100,0,0],[-500,0,0]] emitter 7 combine sources");
    GIVES(TORCH(2.0), cuewire_set_positions(engine, torch, both, 2, CUEWIRE_COMBINE_DIRECTIONS),
          "/positions [[-100,0,0],[-500,0,0]] emitter 7 combine directions");
    GIVES(0, cuewire_destroy_emitter(engine, torch), "/destroy_emitter 7");

    GIVES(TORCH(3.0), cuewire_post(engine, "torch", POST(.position = &(CuewireVector){0, 0, 0}), &loose),
          "/post torch position 0 0 0 name loose");
    GIVES(TORCH(6.0), cuewire_set_position(engine, loose, &(CuewireVector){300, 0, 0}), "/position 300 0 0 loose");
}

// Receding at 10 metres a second, doubled, from sound of 60 gives a speed of 60 / 80. The limit then makes it a half.
static void doppler(void) {
    CuewirePlay siren = 0;
    double seconds;
#define PLAYHEAD() NUMBER(cuewire_playhead(engine, siren, &seconds), seconds, "playhead", "/playhead siren")
    DO(cuewire_set_doppler(engine, 2, 60, 1200), "/doppler 2 60 1200");
    DO(cuewire_set_emitter(engine, cuewire_entity(7), &(CuewirePose){.position = {2, 0, 0}, .velocity = {10, 0, 0}}),
       "/emitter 7 2 0 0 velocity 10 0 0");
    DO(cuewire_post(engine, "siren", POST(.emitter = cuewire_entity(7)), &siren), "/post siren emitter 7 name siren");
    settled();
    EXPECT(fabs(PLAYHEAD() - 0.75) < 0.02);
    DO(cuewire_set_doppler(engine, 2, 5, 1200), "/doppler 2 5 1200");
    settled();
    EXPECT(fabs(PLAYHEAD() - 0.25) < 0.05);
}

static void walls(void) {
    const CuewireEmitter torch = cuewire_entity(7);
    DO(cuewire_set_emitter(engine, torch, AT(1, 0, 0)), "/emitter 7 1 0 0");
    GIVES(0.5, cuewire_post(engine, "torch", POST(.emitter = torch), NULL), "/post torch emitter 7");
    DO(cuewire_set_full_occlusion(engine, -20, 5000), "/full_occlusion -20 5000");
    DO(cuewire_set_full_obstruction(engine, -80, 4000), "/full_obstruction -80 4000");
    GIVES(0.05, cuewire_set_occlusion(engine, torch, 1), "/occlusion 7 1");
    GIVES(0.5, cuewire_set_occlusion(engine, torch, 0), "/occlusion 7 0");
    GIVES(0.005, cuewire_set_obstruction(engine, torch, 0.5f), "/obstruction 7 0.5");
    GIVES(0.5, cuewire_set_obstruction(engine, torch, 0), "/obstruction 7 0");

    CuewireRoom cell = {.struct_size = sizeof cell, .pose.position = {1, 0, 0}, .radius = 0.25f,
                        .walls_db = -40, .walls_low_pass_hz = 5000};
    GIVES(0.005, cuewire_set_room(engine, "cell", &cell), "/room cell 1 0 0 radius 0.25 walls_db -40 walls_low_pass_hz 5000");
    CuewirePortal door = {.struct_size = sizeof door, .room = "cell", .position = {0.75f, 0, 0}, .width = 0.5f,
                          .openness = 1, .closed_db = -20, .closed_low_pass_hz = 4000};
    GIVES(0.5, cuewire_set_portal(engine, "door", &door),
          "/portal door 0.75 0 0 cell width 0.5 openness 1 closed_db -20 closed_low_pass_hz 4000");
    GIVES(0.05, cuewire_set_openness(engine, "door", 0), "/openness door 0");
    GIVES(0.005, cuewire_remove_portal(engine, "door"), "/remove_portal door");
    GIVES(0.5, cuewire_remove_room(engine, "cell"), "/remove_room cell");

    // A box that is long in x holds the listener too, until it is turned to lie along z.
    CuewireRoom hall = {.struct_size = sizeof hall, .pose.position = {1, 0, 0}, .size = {4, 1, 1}, .ambience = "torch"};
    GIVES(1, cuewire_set_room(engine, "hall", &hall), "/room hall 1 0 0 size 4 1 1 ambience torch");
    hall.pose.forward = (CuewireVector){1, 0, 0};
    hall.ambience = NULL;
    DO(cuewire_set_room(engine, "hall", &hall), "/room hall 1 0 0 size 4 1 1 forward 1 0 0");
    settled();
    NEAR(settled(), 0.005);
}

static void meshes(void) {
    const float vertices[] = {0, -50, -50, 0, -50, 50, 0, 50, 0};
    const uint32_t triangles[] = {0, 1, 2};
    const CuewireMesh wall = {.struct_size = sizeof wall, .pose = &(CuewirePose){.position = {0.5f, 0, 0}}, .vertices = vertices,
                              .coordinate_count = 9, .triangles = triangles, .index_count = 3,
                              .transmission_db = &(float){-20}, .transmission_low_pass_hz = 5000};
    DO(cuewire_set_mesh(engine, "wall", &wall), "/mesh wall 0.5 0 0 vertices [[0,-50,-50],[0,-50,50],[0,50,0]] "
       "triangles [[0,1,2]] transmission_db -20 transmission_low_pass_hz 5000");
    GIVES(0.05, cuewire_post(engine, "torch", POST(.position = &(CuewireVector){1, 0, 0}), NULL), "/post torch position 1 0 0");
    const CuewirePose behind = {.position = {2, 0, 0}};
    GIVES(0.5, cuewire_set_mesh(engine, "wall", &(CuewireMesh){.struct_size = sizeof wall, .pose = &behind}), "/mesh wall 2 0 0");
    // It stays behind the sound.
    GIVES(0.5, cuewire_set_mesh(engine, "wall", &(CuewireMesh){.struct_size = sizeof wall, .transmission_db = &(float){-40}}),
          "/mesh wall transmission_db -40");
    GIVES(0.005, cuewire_set_mesh(engine, "wall", &(CuewireMesh){.struct_size = sizeof wall, .pose = wall.pose}),
          "/mesh wall 0.5 0 0");
    GIVES(0.5, cuewire_remove_mesh(engine, "wall"), "/remove_mesh wall");
}

// A sound to the right is on that speaker alone, and a steady one is the same in both ears.
static void headphones(void) {
    CuewireBank *bank = bank_of(BANK);
    OK(cuewire_engine_offline(bank, &(CuewireEngineConfig){.struct_size = sizeof(CuewireEngineConfig), .binaural = true},
                              &engine, &renderer));
    DO(cuewire_post(engine, "torch", POST(.position = &(CuewireVector){1, 0, 0}), NULL), "/post torch position 1 0 0");
    settled();
    EXPECT(fabs(out[47998] - 0.5 * sqrt(0.5)) < 0.05);
    GIVES(0.5, cuewire_set_binaural(engine, false), "/binaural 0");
    NEAR(out[47998], 0);
    destroy_engine(engine);
    OK(cuewire_renderer_destroy(renderer));
    OK(cuewire_bank_destroy(bank));
}

int main(void) {
    RUN(BANK, NULL, places, doppler, walls, meshes);
    headphones();
    return 0;
}
