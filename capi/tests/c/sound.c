// Each argument reaches the engine: the samples are what arithmetic says.

#include "support.h"

#include <arpa/inet.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

static const char *BANK =
    "buses.sfx = {}\n"
    "buses.flipped.effects = [{ type = 'custom', name = 'flip' }]\n"
    "parameters.level = { default = 0 }\n"
    "switches.surface.values = ['stone', 'gravel']\n"
    "states.menu.values.open.buses_db = { sfx = -20 }\n"
    "events.click.play = 'click'\n"
    "events.flipped = { play = 'click', bus = 'flipped' }\n"
    "events.step = { by = 'surface', switch = { stone = 'click', gravel = { play = 'click', volume_db = -20 } } }\n"
    "events.hum = { play = 'half', loop = true, bus = 'sfx',"
    "  curves = [{ by = 'level', volume_db = [[0, 0], [1, -20]] }] }\n"
    "events.chat.play = '@live'\n"
    "events.torch = { play = 'half', loop = true, range = [1, 11] }\n";

static CuewireEngine *engine;
static CuewireRenderer *renderer;
static float out[48000];
static int states;

static void *flip_create(void *user, uint32_t rate_hz, uint32_t channels, size_t max_frames) {
    EXPECT(rate_hz == 48000 && channels == 1 && max_frames > 0);
    states++;
    return user;
}

static void flip_process(void *state, float *const *planes, uint32_t channels, size_t frames) {
    for (size_t frame = 0; frame < frames; frame++) planes[channels - 1][frame] *= *(float *)state;
}

static void flip_destroy(void *state) {
    EXPECT(*(float *)state == -2);
    states--;
}

static void start(void) {
    static float factor = -2;
    CuewireEffect flip = {.struct_size = sizeof flip, .name = "flip", .user = &factor,
                          .create = flip_create, .process = flip_process, .destroy = flip_destroy};
    const CuewireEffect *effects[] = {&flip};
    CuewireEngineConfig config = {.struct_size = sizeof config, .channels = 1, .effects = effects, .effect_count = 1};
    CuewireBank *bank = bank_of(BANK);
    OK(cuewire_engine_offline(bank, &config, &engine, &renderer));
    OK(cuewire_bank_destroy(bank));
}

static void end(void) {
    OK(cuewire_engine_destroy(engine));
    OK(cuewire_renderer_destroy(renderer));
    EXPECT(states == 0);
}

// Renders a second, and returns its last sample.
static float settled(void) {
    OK(cuewire_render(renderer, out, 48000));
    return out[47999];
}

static void posts(void) {
    CuewireEngine *timed;
    CuewireBatch *batch;
    const double quarter = 0.25;
    const CuewireSwitch gravel = {"surface", "gravel"};
    OK(cuewire_batch(engine, &batch));
    OK(cuewire_set_tempo(engine, 120, 4));
    OK(cuewire_post(engine, "flipped", NULL, NULL));
    OK(cuewire_post(engine, "click", POST(.at = 101, .volume_db = -20), NULL));
    OK(cuewire_post(engine, "click", POST(.start = &quarter), NULL));
    OK(cuewire_post(engine, "step", POST(.at = 1, .quantize = 1, .switches = &gravel, .switch_count = 1), NULL));
    OK(cuewire_at(engine, 30001, &timed));
    OK(cuewire_post(timed, "step", NULL, NULL));
    OK(cuewire_engine_destroy(timed));
    OK(cuewire_batch_end(batch));
    settled();
    NEAR(out[0], -2);
    NEAR(out[101], 0.1);
    NEAR(out[12000], 1);
    NEAR(out[24000], 0.1);
    NEAR(out[30001], 1);

    uint64_t bar;
    double beat;
    OK(cuewire_musical_time(engine, &bar, &beat, NULL, NULL));
    NEAR((double)bar * 4 + beat, 2);
    int started = 0, beats = 0;
    CuewireNotice notice = {.struct_size = sizeof notice};
    while (cuewire_next_notice(engine, &notice) == CUEWIRE_OK) {
        beats += notice.kind == CUEWIRE_NOTICE_BEAT && notice.frame == notice.beat * 24000;
        started += notice.kind == CUEWIRE_NOTICE_STARTED && !strcmp(notice.event, "step");
    }
    EXPECT(started == 2 && beats == 2);
}

static void levels(void) {
    CuewirePlay hum;
    CuewireEmitter fridge;
    double playhead;
    float peak_db;
    const CuewireParameter low = {"level", 1};
    OK(cuewire_new_emitter(engine, &fridge));
    OK(cuewire_post(engine, "hum", POST(.emitter = fridge, .age = 0.25, .parameters = &low, .parameter_count = 1),
                    &hum));
    NEAR(settled(), 0.05);
    OK(cuewire_playhead(engine, hum, &playhead));
    NEAR(playhead, 0.25);

#define GIVES(call, level) (OK(call), NEAR(settled(), level))
    GIVES(cuewire_unset(engine, CUEWIRE_SCOPE_PLAY, hum, "level"), 0.5);
    GIVES(cuewire_set_parameter(engine, CUEWIRE_SCOPE_GLOBAL, 0, "level", 1), 0.05);
    GIVES(cuewire_glide_parameter(engine, CUEWIRE_SCOPE_EMITTER, fridge, "level", 0, 0.1f), 0.5);
    GIVES(cuewire_set_volume(engine, hum, 20, 0.1f), 5);
    GIVES(cuewire_set_bus_volume(engine, "sfx", -20, 0.1f), 0.5);
    GIVES(cuewire_set_player_volume(engine, "sfx", 20), 5);
    GIVES(cuewire_set_state(engine, "menu", "open"), 0.5);
    GIVES(cuewire_leave_state(engine, "menu"), 5);
    GIVES(cuewire_duck(engine, "sfx", -20, 0.1f, 1.2f, 0.2f), 0.5);
    GIVES(cuewire_set_mute(engine, "sfx", true), 0);
    GIVES(cuewire_set_mute(engine, "sfx", false), 5);
    GIVES(cuewire_set_solo(engine, "flipped", true), 0);
    GIVES(cuewire_set_solo(engine, "flipped", false), 5);
    OK(cuewire_meter(engine, "sfx", &peak_db, NULL, NULL));
    NEAR(peak_db, 20 * log10(5));
    GIVES(cuewire_pause_emitter(engine, fridge), 0);
    GIVES(cuewire_resume_emitter(engine, fridge), 5);
    GIVES(cuewire_pause_bus(engine, "sfx"), 0);
    GIVES(cuewire_resume_bus(engine, "sfx"), 5);
    GIVES(cuewire_stop_event(engine, "hum", 0.5f), 0);
    EXPECT(fabs(out[12000] - 2.5) < 0.01 && cuewire_playhead(engine, hum, &playhead) == CUEWIRE_NOTHING);
}

static void space(void) {
    const CuewireEmitter torch = cuewire_entity(7);
    CuewireEmitter rays[4];
    size_t count;
    OK(cuewire_set_coordinates(engine, CUEWIRE_AXES_LEFT_HANDED_Z_UP, 100));
    OK(cuewire_set_emitters(engine, &torch, &(CuewirePose){.position = {200, 0, 0}}, 1));
    // The gain at d metres is (1 / d) * (11 - d) / 10.
    GIVES(cuewire_post(engine, "torch", POST(.emitter = torch), NULL), 0.5 * 0.45);
    OK(cuewire_rays(engine, rays, 4, &count));
    EXPECT(count == 1 && rays[0] == torch);
    GIVES(cuewire_set_listener(engine, 0, &(CuewirePose){.position = {-300, 0, 0}}, NULL), 0.5 * 0.12);
    GIVES(cuewire_set_listener(engine, 0, &(CuewirePose){0}, &(CuewireVector){100, 0, 0}), 0.5);
    OK(cuewire_set_full_occlusion(engine, -20, 5000));
    GIVES(cuewire_set_occlusion(engine, torch, 1), 0.05);
    GIVES(cuewire_set_occlusion(engine, torch, 0), 0.5);

    CuewireRoom cell = {.struct_size = sizeof cell, .pose.position = {200, 0, 0}, .radius = 20,
                        .walls_db = -20, .walls_low_pass_hz = 5000};
    GIVES(cuewire_set_room(engine, "cell", &cell), 0.05);
    CuewirePortal door = {.struct_size = sizeof door, .room = "cell", .position = {180, 0, 0}, .openness = 1};
    OK(cuewire_set_portal(engine, "door", &door));
    EXPECT(settled() > 0.4);
    GIVES(cuewire_remove_portal(engine, "door"), 0.05);
    GIVES(cuewire_remove_room(engine, "cell"), 0.5);
    GIVES(cuewire_destroy_emitter(engine, torch), 0);
}

static void live(void) {
    static float packet[2400];
    CuewireLiveSource *source;
    CuewireLiveStatus status = {.struct_size = sizeof status};
    CuewireLiveFormat format = {.struct_size = sizeof format, .rate_hz = 24000, .no_drift_correction = true};
    size_t taken;
    for (int frame = 0; frame < 2400; frame++) packet[frame] = 0.25f;
    OK(cuewire_post_live(engine, "chat", POST(.volume_db = 20), &format, &source, NULL));
    OK(cuewire_push(source, packet, 2400, &taken));
    OK(cuewire_live_status(source, &status));
    EXPECT(taken == 2400);
    EXPECT(fabs(status.buffered - 0.1) < 0.005);
    NEAR(settled(), 0);
    EXPECT(fabs(out[2400] - 2.5) < 0.01);
    OK(cuewire_end_live(source));
}

// A datagram to the engine's own loopback port posts an event.
static void osc(void) {
    static const char MESSAGE[] = "/post\0\0\0,s\0\0hum";
    CuewireOscServer *server;
    uint16_t port;
    OK(cuewire_osc_serve(engine, &(CuewireOscOptions){.struct_size = sizeof(CuewireOscOptions), .udp = "127.0.0.1:0"},
                         &server, &port));
    struct sockaddr_in to = {.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
    int sender = socket(AF_INET, SOCK_DGRAM, 0);
    EXPECT(sendto(sender, MESSAGE, sizeof MESSAGE, 0, (struct sockaddr *)&to, sizeof to) == sizeof MESSAGE);
    for (int waited = 0; waited < 3000 && settled() == 0; waited++) poll(NULL, 0, 20);
    NEAR(out[47999], 0.5);
    close(sender);
    OK(cuewire_osc_destroy(server));
}

// A loop from a tick that is played again without it fades out, and one that is posted again plays on.
static void rollback(void) {
    CuewireEngine *tick;
    OK(cuewire_set_rollback_tolerance(engine, 0));
    OK(cuewire_tick(engine, 5, &tick));
    OK(cuewire_post(tick, "torch", POST(.volume_db = -20), NULL));
    GIVES(cuewire_post(tick, "hum", NULL, NULL), 0.55);
    OK(cuewire_engine_destroy(tick));

    OK(cuewire_roll_back(engine, 5));
    OK(cuewire_tick(engine, 5, &tick));
    OK(cuewire_post(tick, "hum", NULL, NULL));
    OK(cuewire_engine_destroy(tick));
    GIVES(cuewire_end_rollback(engine), 0.5);
    for (int frame = 0; frame < 48000; frame++) EXPECT(out[frame] >= 0.5f && out[frame] < 0.551f);
    OK(cuewire_confirm_tick(engine, 5));
    FAILS(cuewire_roll_back(engine, 5), INVALID, "");
    OK(cuewire_forget_ticks(engine));
}

static void replay(void) {
    static float replayed[48000];
    CuewireBank *bank = bank_of("events.torch = { play = 'half', loop = true, range = [1, 11] }");
    CuewireEngineConfig config = {.struct_size = sizeof config, .channels = 1, .record = "run.cuerec"};
    end();
    OK(cuewire_engine_offline(bank, &config, &engine, &renderer));
    OK(cuewire_post(engine, "torch", POST(.at = 1001, .position = &(CuewireVector){2, 0, 0}), NULL));
    NEAR(settled(), 0.5 * 0.45);
    OK(cuewire_finish_recording(engine));

    CuewireReplay *again;
    CuewireReplayStatus status = {.struct_size = sizeof status};
    size_t frames;
    OK(cuewire_replay_open("run.cuerec", bank, NULL, &again));
    OK(cuewire_replay_status(again, &status));
    EXPECT(status.frames == 48000 && status.channels == 1 && !strcmp(status.warnings, ""));
    OK(cuewire_replay_render(again, replayed, 48000, &frames));
    EXPECT(frames == 48000 && !memcmp(replayed, out, sizeof out));
    OK(cuewire_replay_set_listener(again, &(CuewirePose){.position = {-3, 0, 0}}, NULL));
    OK(cuewire_replay_seek(again, 0.5));
    OK(cuewire_replay_render(again, replayed, 48000, &frames));
    EXPECT(frames == 24000);
    NEAR(replayed[23999], 0.5 * 0.12);
    OK(cuewire_replay_destroy(again));
    OK(cuewire_bank_destroy(bank));
}

// An archive with one file, and a count of what is open, the source itself included.
static const char ARCHIVED[] = "events.late = { play = 'click', volume_db = -20 }";
static int open_things = 1;

static void *archive_open(void *user, const char *path, uint64_t *size) {
    if (strcmp(path, "levels/late.toml")) return NULL;
    *size = sizeof ARCHIVED - 1;
    open_things++;
    return user;
}

static bool archive_read(void *file, uint64_t offset, uint8_t *bytes, size_t count) {
    memcpy(bytes, (const char *)file + offset, count);
    return true;
}

static void archive_close(void *thing) {
    open_things -= thing == ARCHIVED;
}

static void banks(void) {
    CuewireBank *bank;
    const char *name;
    CuewireBankBuilder *builder = builder_of("");
    CuewireFileSource source = {.struct_size = sizeof source, .user = (void *)ARCHIVED, .open = archive_open,
                                .read = archive_read, .close = archive_close, .release = archive_close};
    OK(cuewire_bank_builder_source(builder, &source));
    OK(cuewire_bank_builder_build(builder, &bank));
    OK(cuewire_set_bank(engine, bank));
    OK(cuewire_bank_destroy(bank));

    CuewireNotice notice = {.struct_size = sizeof notice};
    OK(cuewire_load_bank(engine, "absent.toml"));
    OK(cuewire_next_notice(engine, &notice));
    EXPECT(notice.kind == CUEWIRE_NOTICE_BANK_FAILED && strstr(notice.text, "absent.toml"));
    OK(cuewire_load_bank(engine, "levels/late.toml"));
    OK(cuewire_next_notice(engine, &notice));
    EXPECT(notice.kind == CUEWIRE_NOTICE_BANK_CHANGED && strstr(notice.json, "\"file\":\"levels/late.toml\""));
    OK(cuewire_post(engine, "late", NULL, NULL));
    settled();
    NEAR(out[0], 0.1);

    OK(cuewire_bank(engine, &bank));
    OK(cuewire_bank_event(bank, 0, &name));
    EXPECT(!strcmp(name, "late") && cuewire_bank_event(bank, 1, &name) == CUEWIRE_NOTHING);
    OK(cuewire_bank_destroy(bank));
}

int main(void) {
    void (*const tests[])(void) = {posts, levels, space, live, osc, rollback, replay, banks};
    for (size_t index = 0; index < sizeof tests / sizeof *tests; index++) {
        start();
        tests[index]();
        end();
    }
    EXPECT(open_things == 0);
    return 0;
}
