// Posts, plays, values and buses: the samples are what arithmetic says.

#include "either_way.h"

static const char *BANK =
    "buses.sfx = {}\n"
    "buses.flipped.effects = [{ type = 'custom', name = 'flip' }]\n"
    "buses.echo.effects = [{ type = 'delay', time = 1.5, feedback_db = -20, mix = 1 }]\n"
    "parameters.level = { default = 0 }\n"
    "switches.surface.values = ['stone', 'gravel']\n"
    "states.menu.values.open.buses_db = { sfx = -20 }\n"
    "events.click.play = 'click'\n"
    "events.flipped = { play = 'click', bus = 'flipped' }\n"
    "events.echoed = { play = 'click', bus = 'echo' }\n"
    "events.step = { by = 'surface', switch = { stone = 'click', gravel = { play = 'click', volume_db = -20 } } }\n"
    "events.turns.sequence = ['click', { play = 'click', volume_db = -20 }, { play = 'click', volume_db = -40 }]\n"
    "events.hum = { play = 'half', loop = true, bus = 'sfx',"
    "  curves = [{ by = 'level', volume_db = [[0, 0], [1, -20]] }] }\n"
    "events.drone = { play = 'half', loop = true, volume_db = -20 }\n"
    "events.score = { play = 'half', tempo = 120, beats_per_bar = 3, bars = 100, bus = 'pressed', volume_db = -20 }\n"
    "buses.pressed.effects = [{ type = 'compressor', threshold_db = -46.0206 }]\n"
    "events.chat.play = '@live'\n";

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

static void posts(void) {
    CuewireEngine *timed, *on_the_bar;
    const double quarter = 0.25, later = 0.6;
    const CuewireSwitch gravel = {"surface", "gravel"};
    DO(cuewire_set_tempo(engine, 120, 3), "/tempo 120 3");
    DO(cuewire_post(engine, "flipped", NULL, NULL), "/post flipped");
    OK(cuewire_post(engine, "click", POST(.at = 101, .volume_db = -20), NULL));
    DO(cuewire_post(engine, "click", POST(.start = &quarter), NULL), "/post click start 0.25");
    OK(cuewire_at(engine, 30001, &timed));
    OK(cuewire_post(timed, "step", NULL, NULL));
    OK(cuewire_engine_destroy(timed));
    OK(cuewire_at_time(engine, 0.75, &timed));
    DO(cuewire_post(timed, "click", NULL, NULL), "/post click start 0.75");
    OK(cuewire_engine_destroy(timed));
    DO(cuewire_post(engine, "step", POST(.start = &later, .switches = &gravel, .switch_count = 1), NULL),
       "/post step start 0.6 switches.surface gravel");
    settled();
    NEAR(out[0], -2);
    NEAR(out[101], 0.1);
    NEAR(out[12000], 1);
    NEAR(out[28800], 0.1);
    NEAR(out[30001], 1);
    NEAR(out[36000], 1);

    uint64_t bar, frame;
    uint32_t beats_per_bar;
    double beat, bpm, seconds;
    NEAR(NUMBER(cuewire_musical_time(engine, &bar, &beat, NULL, NULL), (double)bar * 3 + beat, "beat", "/time"), 2);
    NEAR(NUMBER(cuewire_musical_time(engine, NULL, NULL, &bpm, NULL), bpm, "tempo", "/time"), 120);
    NEAR(NUMBER(cuewire_musical_time(engine, NULL, NULL, NULL, &beats_per_bar), beats_per_bar, "beats_per_bar", "/time"), 3);
    NEAR(NUMBER(cuewire_frame(engine, &frame), frame, "frame", "/time"), 48000);
    NEAR(NUMBER(cuewire_session_time(engine, &seconds), seconds, "session_time", "/time"), 1);
    int started = 0, beats = 0;
    CuewireNotice notice = {.struct_size = sizeof notice};
    while (cuewire_next_notice(engine, &notice) == CUEWIRE_OK) {
        beats += notice.kind == CUEWIRE_NOTICE_BEAT && notice.frame == notice.beat * 24000;
        started += notice.kind == CUEWIRE_NOTICE_STARTED && !strcmp(notice.event, "step");
    }
    EXPECT(started == 2 && beats == 2);

    // The next bar is at 1.5 s, and the next multiple of 2.5 beats at 1.25 s.
    OK(cuewire_quantized(engine, CUEWIRE_BAR, &on_the_bar));
    DO(cuewire_post(on_the_bar, "click", NULL, NULL), "/post click quantize bar");
    DO(cuewire_post(engine, "flipped", POST(.quantize = 2.5), NULL), "/post flipped quantize 2.5");
    OK(cuewire_engine_destroy(on_the_bar));
    settled();
    NEAR(out[12000], -2);
    NEAR(out[24000], 1);
}

static void keys(void) {
    const CuewireKey key = {.tick = 9, .emitter = 2, .ordinal = 1};
    const uint64_t count = 2;
    for (int copy = 0; copy < 2; copy++) {
        DO(cuewire_post(engine, "turns", POST(.key = &key, .count = &count), NULL),
           "/post turns key.tick 9 key.emitter 2 key.ordinal 1 count 2");
    }
    settled();
    NEAR(out[0], 0.01);
}

static void batches(void) {
    CuewireBatch *batch;
    OK(cuewire_batch(engine, &batch));
    OK(cuewire_post(engine, "hum", NULL, NULL));
    NEAR(settled(), 0);
    OK(cuewire_batch_end(batch));
    NEAR(settled(), 0.5);
}

// The hum is 0.5, on `sfx` and entity 1. The drone is 0.05, and only the calls for all plays may touch it.
static void plays(void) {
    CuewirePlay hum = 0;
    const CuewireEmitter fridge = cuewire_entity(1);
#define HUM() GIVES(0.55, cuewire_post(engine, "hum", POST(.emitter = fridge), &hum), "/post hum emitter 1 name hum")
#define FADES(...) (GIVES(0.05, __VA_ARGS__), EXPECT(fabs(out[12000] - 0.3) < 0.002))
    DO(cuewire_post(engine, "drone", NULL, NULL), "/post drone");
    HUM();
    GIVES(0.05, cuewire_pause(engine, hum), "/pause hum");
    GIVES(0.55, cuewire_resume(engine, hum), "/resume hum");
    GIVES(0.05, cuewire_pause_event(engine, "hum"), "/pause_event hum");
    GIVES(0.55, cuewire_resume_event(engine, "hum"), "/resume_event hum");
    GIVES(0.05, cuewire_pause_emitter(engine, fridge), "/pause_emitter 1");
    GIVES(0.55, cuewire_resume_emitter(engine, fridge), "/resume_emitter 1");
    GIVES(0.05, cuewire_pause_bus(engine, "sfx"), "/pause_bus sfx");
    GIVES(0.55, cuewire_resume_bus(engine, "sfx"), "/resume_bus sfx");
    GIVES(0, cuewire_pause_all(engine), "/pause_all");
    GIVES(0.55, cuewire_resume_all(engine), "/resume_all");
    CuewireStatus status = {.struct_size = sizeof status};
    NEAR(NUMBER(cuewire_status(engine, &status), status.plays, "plays", "/status"), 2);

    FADES(cuewire_stop(engine, hum, 0.5f), "/stop hum 0.5");
    HUM();
    FADES(cuewire_stop_event(engine, "hum", 0.5f), "/stop_event hum 0.5");
    HUM();
    FADES(cuewire_stop_emitter(engine, fridge, 0.5f), "/stop_emitter 1 0.5");
    HUM();
    FADES(cuewire_stop_bus(engine, "sfx", 0.5f), "/stop_bus sfx 0.5");
    HUM();
    GIVES(0, cuewire_stop_all(engine, 0.5f), "/stop_all 0.5");
    EXPECT(fabs(out[12000] - 0.275) < 0.002);
}

// The clip is a second long, so a second at a speed of s moves the playhead by s, less any whole number.
static void pitch(void) {
    CuewirePlay hum = 0;
    double seconds;
#define PLAYHEAD() NUMBER(cuewire_playhead(engine, hum, &seconds), seconds, "playhead", "/playhead hum")
    GIVES(0.5, cuewire_post(engine, "hum", POST(.age = 0.25), &hum), "/post hum age 0.25 name hum");
    NEAR(PLAYHEAD(), 0.25);
    DO(cuewire_set_pitch(engine, hum, -1200), "/pitch hum -1200");
    settled();
    EXPECT(fabs(PLAYHEAD() - 0.75) < 0.02);
    DO(cuewire_post(engine, "hum", POST(.pitch_cents = -2400), &hum), "/post hum pitch_cents -2400 name hum");
    settled();
    NEAR(PLAYHEAD(), 0.25);
    GIVES(0, cuewire_stop_all(engine, 0), "/stop_all");
    EXPECT(OVER_OSC ? isnan(PLAYHEAD()) : cuewire_playhead(engine, hum, &seconds) == CUEWIRE_NOTHING);
}

static void values(void) {
    CuewirePlay hum = 0;
    CuewireEmitter fridge, other;
    const CuewireParameter low = {"level", 1};
    OK(cuewire_new_emitter(engine, &fridge));
    OK(cuewire_new_emitter(engine, &other));
    GIVES(0.05, cuewire_post(engine, "hum", POST(.emitter = fridge, .parameters = &low, .parameter_count = 1), &hum),
          "/post hum emitter fridge parameters.level 1 name hum");
    GIVES(0.5, cuewire_unset(engine, CUEWIRE_SCOPE_PLAY, hum, "level"), "/unset level play hum");
    GIVES(0.05, cuewire_set_parameter(engine, CUEWIRE_SCOPE_GLOBAL, 0, "level", 1), "/parameter level 1");
    GIVES(0.05, cuewire_set_parameter(engine, CUEWIRE_SCOPE_EMITTER, other, "level", 0), "/parameter level 0 emitter other");
    GIVES(0.5, cuewire_glide_parameter(engine, CUEWIRE_SCOPE_EMITTER, fridge, "level", 0, 0.5f),
          "/parameter level 0 emitter fridge glide 0.5");
    EXPECT(fabs(out[12000] - 0.5 / sqrt(10)) < 0.005);
    GIVES(5, cuewire_set_volume(engine, hum, 20, 0.1f), "/volume hum 20 0.1");
    DO(cuewire_set_switch(engine, CUEWIRE_SCOPE_GLOBAL, 0, "surface", "gravel"), "/switch surface gravel");
    settled();
    GIVES(5, cuewire_post(engine, "step", NULL, NULL), "/post step");
    NEAR(out[0], 5.1);
}

static void buses(void) {
    float peak_db;
    GIVES(5, cuewire_post(engine, "hum", POST(.volume_db = 20), NULL), "/post hum volume_db 20");
    GIVES(0.5, cuewire_set_bus_volume(engine, "sfx", -20, 0.1f), "/bus_volume sfx -20 0.1");
    GIVES(5, cuewire_set_player_volume(engine, "sfx", 20), "/player_volume sfx 20");
    GIVES(0.5, cuewire_set_state(engine, "menu", "open"), "/state menu open");
    GIVES(5, cuewire_leave_state(engine, "menu"), "/leave_state menu");
    GIVES(0.5, cuewire_duck(engine, "sfx", -20, 0.1f, 1.2f, 0.2f), "/duck sfx -20 attack 0.1 hold 1.2 release 0.2");
    NEAR(settled(), 5);
    GIVES(0, cuewire_set_mute(engine, "sfx", true), "/mute sfx");
    GIVES(5, cuewire_set_mute(engine, "sfx", false), "/mute sfx 0");
    GIVES(0, cuewire_set_solo(engine, "flipped", true), "/solo flipped");
    GIVES(5, cuewire_set_solo(engine, "flipped", false), "/solo flipped 0");
    NEAR(NUMBER(cuewire_meter(engine, "sfx", &peak_db, NULL, NULL), peak_db, "peak_db", "/meter sfx"), 20 * log10(5));
}

static void music(void) {
    CuewirePlay score;
    CuewireMusicPosition position = {.struct_size = sizeof position};
    const char *json = "";
    float reduction;
    DO(cuewire_set_bus_speed(engine, "pressed", 0.5f, 0), "/bus_speed pressed 0.5");
    settled();
    DO(cuewire_post(engine, "score", NULL, &score), "/post score name score");
    settled();
    EXPECT(fabs(NUMBER(cuewire_music_position(engine, &position), position.beat, "beat", "/music_position") - 1) < 0.01);
    EXPECT(OVER_OSC || (position.play == score && position.beats_per_bar == 3 && !strcmp(position.segment, "score")));
    EXPECT(fabs(NUMBER(cuewire_meter_gain_reduction(engine, "pressed", &reduction), reduction, "gain_reduction_db",
                       "/meter pressed") - 15) < 0.05);
    EXPECT(fabs(NUMBER(cuewire_gains(engine, score, &json), atof(strrchr(json, ':') + 1), "total_db", "/gains score") + 35) < 0.05);
}

static float loudest(void) {
    float peak = settled();
    for (int frame = 0; frame < 48000; frame++) peak = fmaxf(peak, fabsf(out[frame]));
    return peak;
}

// The echoes are 0.1 at 1.5 s, and 0.01 at 3 s.
static void tails(void) {
    DO(cuewire_post(engine, "echoed", NULL, NULL), "/post echoed");
    settled();
    NEAR(loudest(), 0.1);
    DO(cuewire_clear_tails(engine, "echo"), "/clear_tails echo");
    EXPECT(loudest() == 0 && loudest() == 0);
}

static void live(void) {
    float packet[100];
    char list[512] = "[0.25";
    CuewireLiveSource *source = NULL;
    CuewireLiveStatus status = {.struct_size = sizeof status};
    CuewireLiveFormat format = {.struct_size = sizeof format, .rate_hz = 24000, .no_drift_correction = true};
    size_t taken = 100;
    for (int frame = 0; frame < 100; frame++) packet[frame] = 0.25f, strcat(list, frame < 99 ? ",0.25" : "]");
    DO(cuewire_post_live(engine, "chat", POST(.volume_db = 20), &format, &source, NULL),
       "/post_live chat voice 24000 volume_db 20 drift_correction 0");
    for (int packets = 0; packets < 24; packets++) DO(cuewire_push(source, packet, 100, &taken), "/push voice %s", list);
    EXPECT(taken == 100);
    EXPECT(fabs(NUMBER(cuewire_live_status(source, &status), status.buffered, "buffered", "/live_status voice") - 0.1) < 0.005);
    NEAR(settled(), 0);
    EXPECT(fabs(out[2400] - 2.5) < 0.01);
    CuewireStatus counts = {.struct_size = sizeof counts};
    NEAR(NUMBER(cuewire_status(engine, &counts), counts.plays, "plays", "/status"), 1);
    GIVES(0, cuewire_end_live(source), "/end_live voice");
    NEAR(NUMBER(cuewire_status(engine, &counts), counts.plays, "plays", "/status"), 0);
}

static void post_on_tick(uint64_t number, const char *event) {
    CuewireEngine *tick = NULL;
    DO(cuewire_tick(engine, number, &tick), "/begin_tick %d", (int)number);
    if (event) DO(cuewire_post(tick, event, NULL, NULL), "/post %s tick %d", event, (int)number);
    if (tick) OK(cuewire_engine_destroy(tick));
}

static bool rolls_back_to(int tick) {
    char line[32];
    snprintf(line, sizeof line, "/roll_back %d", tick);
    return OVER_OSC ? try_line(engine, line) != NULL : cuewire_roll_back(engine, (uint64_t)tick) == CUEWIRE_OK;
}

// A loop from a tick that is played again without it fades out, and one that is posted again plays on.
static void rollback(void) {
    DO(cuewire_set_rollback_tolerance(engine, 0), "/rollback_tolerance 0");
    post_on_tick(5, "drone");
    post_on_tick(5, "hum");
    NEAR(settled(), 0.55);
    EXPECT(rolls_back_to(5));
    post_on_tick(5, "hum");
    GIVES(0.5, cuewire_end_rollback(engine), "/end_rollback");
    for (int frame = 0; frame < 48000; frame++) EXPECT(out[frame] >= 0.5f && out[frame] < 0.551f);
    post_on_tick(6, NULL);
    DO(cuewire_confirm_tick(engine, 5), "/confirm_tick 5");
    EXPECT(!rolls_back_to(5) && rolls_back_to(6));
    DO(cuewire_end_rollback(engine), "/end_rollback");
    DO(cuewire_forget_ticks(engine), "/forget_ticks");
    post_on_tick(1, "drone");
    NEAR(settled(), 0.55);
    EXPECT(rolls_back_to(1));
    post_on_tick(1, NULL);
    GIVES(0.5, cuewire_end_rollback(engine), "/end_rollback");
}

// A post that a rollback moves by three ticks is the same sound only if the tolerance is raised from 2.
static void tolerance(void) {
    DO(cuewire_set_rollback_tolerance(engine, 3), "/rollback_tolerance 3");
    for (int tick = 1; tick <= 4; tick++) post_on_tick(tick, tick == 1 ? "hum" : NULL), settled();
    EXPECT(rolls_back_to(1));
    for (int tick = 1; tick <= 4; tick++) post_on_tick(tick, tick == 4 ? "hum" : NULL);
    GIVES(0.5, cuewire_end_rollback(engine), "/end_rollback");
    int started = 0;
    CuewireNotice notice = {.struct_size = sizeof notice};
    while (cuewire_next_notice(engine, &notice) == CUEWIRE_OK) started += notice.kind == CUEWIRE_NOTICE_STARTED;
    EXPECT(started == 1);
}

int main(void) {
    static float factor = -2;
    CuewireEffect flip = {.struct_size = sizeof flip, .name = "flip", .user = &factor,
                          .create = flip_create, .process = flip_process, .destroy = flip_destroy};
    RUN(BANK, &flip, posts, keys, batches, plays, pitch, values, buses, music, tails, live, rollback, tolerance);
    EXPECT(states == 0);
    return 0;
}
