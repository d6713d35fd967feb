// Banks, recordings and outputs, in files that the test makes.

#include "either_way.h"

#include <time.h>

static void write_file(const char *path, const char *text) {
    FILE *file = fopen(path, "w");
    EXPECT(file && fputs(text, file) >= 0 && !fclose(file));
}

static CuewireNotice notice = {.struct_size = sizeof notice};

static void await_notice(CuewireNoticeKind kind) {
    do OK(cuewire_next_notice(engine, &notice));
    while (notice.kind != kind);
}

// The first sample of an event on the engine, or NaN if its bank has none of that name.
static float first_sample(const char *event) {
    if (cuewire_post(engine, event, NULL, NULL) == CUEWIRE_ERROR_UNKNOWN_NAME) return NAN;
    settled();
    return out[0];
}

// Builds a bank, gives it to the engine, and returns its fingerprint.
static uint64_t use(CuewireBankBuilder *builder) {
    CuewireBank *bank;
    uint64_t fingerprint;
    OK(cuewire_bank_builder_build(builder, &bank));
    OK(cuewire_set_bank(engine, bank));
    OK(cuewire_bank_fingerprint(bank, &fingerprint));
    OK(cuewire_bank_destroy(bank));
    return fingerprint;
}

// A builder that starts with the engine's bank.
static CuewireBankBuilder *further(void) {
    CuewireBank *bank;
    CuewireBankBuilder *builder;
    OK(cuewire_bank(engine, &bank));
    OK(cuewire_bank_builder_create(bank, &builder));
    OK(cuewire_bank_destroy(bank));
    return builder;
}

static void builders(void) {
    CuewireBankBuilder *builder = builder_of("events.click.play = 'click'");
    const uint64_t alone = use(builder);
    write_file("more.toml", "events.more = { play = 'click', volume_db = -20 }");
    OK(cuewire_bank_builder_file(builder = further(), "more.toml"));
    EXPECT(use(builder) != alone);
    NEAR(first_sample("more"), 0.1);
    write_file("more.toml", "events.more = { play = 'click', volume_db = -40.0 }");
    OK(cuewire_bank_builder_reload(builder = further()));
    use(builder);
    NEAR(first_sample("more"), 0.01);
    OK(cuewire_bank_builder_without_file(builder = further(), "more.toml"));
    EXPECT(use(builder) == alone && isnan(first_sample("more")));

    OK(cuewire_bank_builder_destroy(builder = further()));
    FAILS(cuewire_bank_builder_reload(builder), STALE_HANDLE, "CuewireBankBuilder");
    CuewireBank *bank;
    FAILS(cuewire_bank_builder_build(builder_of("events.far.play = 'absent.wav'"), &bank), BANK, "absent.wav");
    OK(cuewire_bank_builder_without_audio(builder = builder_of("events.far.play = 'absent.wav'")));
    use(builder);
    NEAR(first_sample("far"), 0);

    const char *text;
    write_file("lone.toml", "events.lone.play = 'supplied.wav'\nclips.'supplied.wav'.from_game = true");
    OK(cuewire_bank_open("lone.toml", &bank));
    OK(cuewire_bank_warnings(bank, &text));
    EXPECT(strstr(text, "lone.toml:") && strstr(text, "supplied"));
    OK(cuewire_bank_event(bank, 0, &text));
    EXPECT(!strcmp(text, "lone") && cuewire_bank_event(bank, 1, &text) == CUEWIRE_NOTHING);
    OK(cuewire_bank_destroy(bank));
}

static void loading(void) {
    write_file("late.toml", "events.late = { play = 'click', volume_db = -20 }");
    OK(cuewire_load_bank(engine, "absent.toml"));
    await_notice(CUEWIRE_NOTICE_BANK_FAILED);
    EXPECT(strstr(notice.text, "absent.toml"));
    DO(cuewire_load_bank(engine, "late.toml"), "/load_bank late.toml");
    await_notice(CUEWIRE_NOTICE_BANK_CHANGED);
    EXPECT(strstr(notice.json, "late.toml\""));
    NEAR(first_sample("late"), 0.1);
    write_file("late.toml", "events.late = { play = 'click', volume_db = -40.0 }");
    DO(cuewire_reload_banks(engine), "/reload_banks");
    NEAR(first_sample("late"), 0.01);
    DO(cuewire_unload_bank(engine, "late.toml"), "/unload_bank late.toml");
    EXPECT(isnan(first_sample("late")));
}

static void languages(void) {
    CuewireBank *bank;
    const char *name;
    OK(cuewire_bank_builder_build(builder_of("languages = ['en', 'de']"), &bank));
    OK(cuewire_bank_language(bank, 1, &name));
    EXPECT(!strcmp(name, "de") && cuewire_bank_language(bank, 2, &name) == CUEWIRE_NOTHING);
    OK(cuewire_bank_destroy(bank));
    CuewireBankBuilder *builder = builder_of("languages = ['en', 'de']");
    OK(cuewire_bank_builder_language(builder, "fr"));
    FAILS(cuewire_bank_builder_build(builder, &bank), BANK, "`fr`");
    use(builder_of("languages = ['en', 'de']"));
    FAILS(cuewire_set_language(engine, "fr"), UNKNOWN_NAME, "`fr`");
    DO(cuewire_set_language(engine, "de"), "/language de");
    await_notice(CUEWIRE_NOTICE_BANK_CHANGED);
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

static void archives(void) {
    CuewireBankBuilder *builder = builder_of("");
    CuewireFileSource source = {.struct_size = sizeof source, .user = (void *)ARCHIVED, .open = archive_open,
                                .read = archive_read, .close = archive_close, .release = archive_close};
    OK(cuewire_bank_builder_source(builder, &source));
    use(builder);
    OK(cuewire_load_bank(engine, "levels/late.toml"));
    NEAR(first_sample("late"), 0.1);
}

static void replay(void) {
    static float replayed[48000];
    CuewireBank *bank = bank_of("events.torch = { play = 'half', loop = true, range = [1, 11] }");
    CuewireEngineConfig config = {.struct_size = sizeof config, .channels = 1, .record = "run.cuerec"};
    destroy_engine(engine);
    OK(cuewire_renderer_destroy(renderer));
    OK(cuewire_engine_offline(bank, &config, &engine, &renderer));
    OK(cuewire_post(engine, "torch", POST(.at = 1001, .position = &(CuewireVector){2, 0, 0}), NULL));
    // The gain at d metres is (1 / d) * (11 - d) / 10.
    NEAR(settled(), 0.5 * 0.45);
    DO(cuewire_finish_recording(engine), "/finish_recording");
    OK(cuewire_render(renderer, replayed, 48000));

    CuewireReplay *again;
    CuewireReplayStatus status = {.struct_size = sizeof status};
    size_t frames;
    OK(cuewire_replay_open("run.cuerec", bank, NULL, &again));
    OK(cuewire_replay_status(again, &status));
    EXPECT(status.frames == 48000 && status.channels == 1 && !strcmp(status.warnings, ""));
    OK(cuewire_replay_render(again, replayed, 48000, &frames));
    EXPECT(frames == 48000 && !memcmp(replayed, out, sizeof out));
    // In these axes +y is to the right, where the torch is.
    OK(cuewire_replay_set_coordinates(again, CUEWIRE_AXES_LEFT_HANDED_Z_UP, 100));
    OK(cuewire_replay_set_listener(again, AT(0, -300, 0), NULL));
    OK(cuewire_replay_seek(again, 0.5));
    OK(cuewire_replay_render(again, replayed, 48000, &frames));
    EXPECT(frames == 24000);
    NEAR(replayed[23999], 0.5 * 0.12);
    OK(cuewire_replay_destroy(again));
    FAILS(cuewire_replay_seek(again, 0), STALE_HANDLE, "CuewireReplay");
    OK(cuewire_bank_destroy(bank));
}

static void count_progress(void *user, size_t done, size_t total) {
    EXPECT(total == 1);
    *(size_t *)user = done;
}

// One engine plays a loop into a WAV file in real time, and the other plays that file.
static void output(void) {
    CuewireEngine *writer;
    CuewireBank *bank = bank_of("events.hum = { play = 'half', loop = true }");
    CuewireEngineConfig config = {.struct_size = sizeof config, .channels = 1, .output = "out.wav"};
    const char *json = NULL;
    uint64_t began, frame;
    EXPECT(cuewire_output(engine, &json) == CUEWIRE_NOTHING);
    OK(cuewire_engine_start(bank, &config, &writer));
    OK(cuewire_bank_destroy(bank));
    OK(cuewire_post(writer, "hum", NULL, NULL));
    OK(cuewire_frame(writer, &began));
    for (int waited = 0; OK(cuewire_frame(writer, &frame)), frame < began + 9600; waited++) {
        EXPECT(waited < 6000);
        poll(NULL, 0, 10);
    }
    EXPECT(strstr(JSON(writer, cuewire_output(writer, &json), json, "/output"), "out.wav"));
    ON(writer, cuewire_suspend_output(writer), "/suspend_output");
    EXPECT(strstr(JSON(writer, cuewire_output(writer, &json), json, "/output"), "\"playing\":false"));
    ON(writer, cuewire_resume_output(writer), "/resume_output");
    EXPECT(strstr(JSON(writer, cuewire_output(writer, &json), json, "/output"), "\"playing\":true"));
    OK(cuewire_close_output(writer));
    OK(cuewire_frame(writer, &began));
    poll(NULL, 0, 50);
    OK(cuewire_frame(writer, &frame));
    EXPECT(frame == began);

    size_t loaded = 0;
    CuewireBankBuilder *builder = builder_of("events.again.play = 'out.wav'");
    OK(cuewire_bank_builder_progress(builder, count_progress, &loaded));
    use(builder);
    destroy_engine(writer);
    OK(cuewire_post(engine, "again", NULL, NULL));
    int humming = 0;
    for (uint64_t heard = 0; heard < frame; heard += 48000) {
        OK(cuewire_render(renderer, out, 48000));
        for (int index = 0; index < 48000; index++) humming += out[index] == 0.5f;
    }
    EXPECT(loaded == 1 && humming >= 4800);
}

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void formats(void) {
    CuewireEngine *made;
    CuewireRenderer *own;
    CuewireBank *bank = bank_of("");
    CuewireEngineConfig config = {.struct_size = sizeof config, .rate_hz = 8000, .channels = 6, .first_frame = 1000};
    uint32_t rate_hz, channels;
    uint64_t frame;
    OK(cuewire_engine_offline(bank, &config, &made, &own));
    OK(cuewire_rate_hz(made, &rate_hz));
    OK(cuewire_layout(made, &channels));
    OK(cuewire_render(own, out, 600));
    OK(cuewire_renderer_frame(own, &frame));
    EXPECT(rate_hz == 8000 && channels == 6 && frame == 1100);
    OK(cuewire_engine_destroy(made));
    OK(cuewire_renderer_destroy(own));
    FAILS(cuewire_renderer_frame(own, &frame), STALE_HANDLE, "CuewireRenderer");

    // What has been heard, 50 ms after a render, is 50 ms less the latency.
    config = (CuewireEngineConfig){.struct_size = sizeof config, .channels = 1};
    for (int latency = 0; latency < 2; latency++) {
        double heard;
        const double began = now();
        OK(cuewire_engine_build(bank, &config, &made, &own));
        OK(cuewire_renderer_set_latency(own, latency));
        OK(cuewire_render(own, out, 48000));
        poll(NULL, 0, 50);
        OK(cuewire_session_time(made, &heard));
        EXPECT(heard >= 0.049 - latency && heard <= fmax(now() - began - latency, 0) + 0.001);
        OK(cuewire_engine_destroy(made));
        OK(cuewire_renderer_destroy(own));
    }
    OK(cuewire_bank_destroy(bank));
    EXPECT(!strcmp(cuewire_version(), getenv("CARGO_PKG_VERSION")));
}

// The only device is one that the test describes to ALSA, and the only sound server a socket that does not exist.
static void devices(void) {
    char folder[900], server[1000];
    const char *json;
    write_file("alsa.conf", "pcm.made_up { type null hint { show on description \"Made up\" } }");
    EXPECT(getcwd(folder, sizeof folder));
    snprintf(server, sizeof server, "unix:%s/no-server", folder);
    EXPECT(!setenv("ALSA_CONFIG_PATH", "alsa.conf", 1) && !setenv("PULSE_SERVER", server, 1));
    OK(cuewire_devices(&json));
    EXPECT(getenv("CUEWIRE_TEST_HAS_ALSA") ? strstr(json, "made_up") != NULL : json[0] == '[');
}

int main(void) {
    devices();
    RUN("", NULL, builders, loading, languages, archives, replay, output, formats);
    EXPECT(open_things == 0);
    return 0;
}
