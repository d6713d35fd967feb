// Voice chat, a kill-cam and a change of host, between two engines on loopback.

#include "either_way.h"

#include <time.h>

static const char *BANK = "events.chat.play = '@live'\n"
                          "events.half.play = 'half'\n"
                          "events.hum = { play = 'half', loop = true, on_owner_leave = 'pass_to_server' }\n";

static CuewireEngine *server;
static CuewireLiveSource *voice;
static CuewireNotice notice = {.struct_size = sizeof notice};
static const CuewirePeer HAL = {0, "hal"};

#define SERVER(...) ON(server, __VA_ARGS__)
#define HEARS(least, most) await_peak(least, most, __LINE__)
#define TOLD(target, kind) await_notice(target, CUEWIRE_NOTICE_##kind, __LINE__)

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

// The server hums for 4 ms, and the client renders them. Gives the peak, and gives up after a minute in all.
static float tick(int line) {
    static double began;
    static int ticks;
    float hum[192], peak = 0;
    if (!ticks) began = now();
    expect(ticks++ < 15000, "it never came", line);
    while (now() < began + ticks * 0.004) poll(NULL, 0, 1);
    for (int frame = 0; frame < 192; frame++) hum[frame] = 0.4f * sinf((float)frame * 6.2831853f / 96);
    if (voice) OK(cuewire_push(voice, hum, 192, NULL));
    OK(cuewire_render(renderer, out, 192));
    for (int frame = 0; frame < 192; frame++) peak = fmaxf(peak, fabsf(out[frame]));
    return peak;
}

static void await_notice(CuewireEngine *target, CuewireNoticeKind kind, int line) {
    for (;;) {
        if (cuewire_next_notice(target, &notice) != CUEWIRE_OK) tick(line);
        else if (notice.kind == kind) return;
    }
}

static void await_peak(float least, float most, int line) {
    for (int steady = 0; steady < 10;) {
        const float peak = tick(line);
        steady = peak >= least && peak <= most ? steady + 1 : 0;
    }
}

static void voice_chat(void) {
    const CuewireLiveFormat format = {.struct_size = sizeof format, .rate_hz = 48000};
    OK(cuewire_post_live(server, "chat", POST(.to = CUEWIRE_TO_ALL), &format, &voice, NULL));
    TOLD(engine, SPEAKING_BEGAN);
    EXPECT(notice.peer == 0 && !strcmp(notice.text, "hal") && !strcmp(notice.event, "chat"));
    HEARS(0.3f, 0.5f);
    DO(cuewire_set_peer_volume(engine, &HAL, -20), "/peer_volume hal -20");
    HEARS(0.03f, 0.05f);
    DO(cuewire_mute_peer(engine, &HAL, true), "/mute_peer hal 1");
    TOLD(engine, SPEAKING_ENDED);
    HEARS(0, 0);
    DO(cuewire_mute_peer(engine, &HAL, false), "/mute_peer hal 0");
    HEARS(0.03f, 0.05f);
    SERVER(cuewire_silence_peer(server, &HAL, true), "/silence_peer hal 1");
    TOLD(server, REJECTED);
    HEARS(0, 0);
    SERVER(cuewire_silence_peer(server, &HAL, false), "/silence_peer hal 0");
    HEARS(0.03f, 0.05f);
    SERVER(cuewire_set_voice_activation(server, -3), "/voice_activation -3");
    HEARS(0, 0);
    OK(cuewire_end_live(voice));
    voice = NULL;
}

// A device of ALSA's that needs no hardware, so that no real microphone is opened.
static void capture(void) {
    FILE *file = fopen("alsa.conf", "w");
    EXPECT(file && fputs("pcm.!default { type null }", file) >= 0 && !fclose(file));
    EXPECT(!setenv("ALSA_CONFIG_PATH", "alsa.conf", 1) && !setenv("PULSE_SERVER", "unix:no-such-server", 1));
    CuewireLiveSource *input;
    CuewireLiveStatus status = {.struct_size = sizeof status};
    OK(cuewire_post_input(engine, "chat", "", POST(.volume_db = -200), &input, NULL));
    do OK(cuewire_live_status(input, &status)), tick(__LINE__);
    while (status.buffered == 0);
    OK(cuewire_end_live(input));
}

static void migration(void) {
    OK(cuewire_post_loop(server, "hum", NULL, NULL));
    HEARS(0.49f, 0.51f);
    OK(cuewire_leave(server));
    TOLD(engine, LINGERING);
    const CuewireHostOptions host = {.struct_size = sizeof host, .address = "127.0.0.1:0", .migrate = true};
    DO(cuewire_host(engine, &host, NULL), "/host 127.0.0.1:0 migrate 1");
    TOLD(engine, SNAPSHOT_APPLIED);
    for (int count = 0; count < 100; count++) EXPECT(tick(__LINE__) == 0.5f);
    OK(cuewire_stop_all(engine, 0));
}

// A quarter of a second of `half`, heard again at half its speed.
static void kill_cam(CuewireBank *bank, const CuewireEngineConfig *config) {
    OK(cuewire_engine_offline(bank, config, &engine, &renderer));
    OK(cuewire_set_emitter(engine, cuewire_entity(7), AT(0, 0, 0)));
    OK(cuewire_post(engine, "half", NULL, NULL));
    OK(cuewire_render(renderer, out, 12000));
    OK(cuewire_stop_all(engine, 0));
    OK(cuewire_render(renderer, out, 36000));
    CuewireLiveSource *source = NULL;
    const CuewireKillCam cam = {.struct_size = sizeof cam, .last = 1, .heard_by = cuewire_entity(7), .speed = 0.5};
    DO(cuewire_post_kill_cam(engine, "chat", NULL, &cam, &source, NULL), "/post_kill_cam chat 1 7 0.5");
    NEAR(settled(), 0);
    NEAR(out[20000], 0.5);
    if (source) OK(cuewire_end_live(source));
    destroy_engine(engine);
    OK(cuewire_renderer_destroy(renderer));
}

int main(void) {
    CuewireBank *bank = bank_of(BANK);
    const CuewireEngineConfig mono = {.struct_size = sizeof mono, .channels = 1, .kill_cam_window = 2};
    kill_cam(bank, &mono);
    OK(cuewire_engine_inert(bank, NULL, &server));
    OK(cuewire_engine_build(bank, &mono, &engine, &renderer));
    OK(cuewire_bank_destroy(bank));

    uint16_t port;
    char address[32];
    const CuewireHostOptions host = {.struct_size = sizeof host, .address = "127.0.0.1:0", .name = "hal", .migrate = true};
    OK(cuewire_host(server, &host, &port));
    snprintf(address, sizeof address, "127.0.0.1:%d", port);
    const CuewireJoinOptions join = {.struct_size = sizeof join, .address = address, .linger = 60};
    OK(cuewire_join(engine, &join));
    TOLD(engine, JOINED);
    voice_chat();
    migration();
    if (getenv("CUEWIRE_TEST_HAS_ALSA")) capture();
    destroy_engine(engine);
    destroy_engine(server);
    OK(cuewire_renderer_destroy(renderer));
    return 0;
}
