// A dedicated server and a client on loopback: each call of a session is heard, or told, at the other end.

#include "either_way.h"

#include <time.h>

static const char *BANK = "events.hum = { play = 'half', loop = true }\n"
                          "events.torch = { play = 'half', loop = true, range = [1, 11] }\n"
                          "events.turns = { sequence = ['half', { play = 'half', volume_db = -20 }], loop = true }\n"
                          "events.click.play = 'click'\n";

static CuewireEngine *server;
static CuewireNotice notice = {.struct_size = sizeof notice};
static const CuewirePeer ANA = {0, "ana"};
static uint16_t port;

#define SERVER(...) ON(server, __VA_ARGS__)
#define HEARS(level) await_level(level, __LINE__)
#define TOLD(target, kind) await_notice(target, CUEWIRE_NOTICE_##kind, __LINE__)

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

// Renders the client's next 2 ms once they are due, as a device would. It gives up after a minute in all.
static void tick(int line) {
    static double began;
    static int ticks;
    if (!ticks) began = now();
    expect(ticks++ < 30000, "it never came", line);
    while (now() < began + ticks * 0.002) poll(NULL, 0, 1);
    OK(cuewire_render(renderer, out, 96));
}

static void await_notice(CuewireEngine *target, CuewireNoticeKind kind, int line) {
    for (;;) {
        if (cuewire_next_notice(target, &notice) != CUEWIRE_OK) tick(line);
        else if (notice.kind == kind) return;
    }
}

// For 20 ms, so that a level on the way to another is not taken for it.
static void await_level(double level, int line) {
    for (int steady = 0; steady < 10; steady = fabs(out[95] - level) < 1e-4 ? steady + 1 : 0) tick(line);
}

static void join(void) {
    char address[32];
    snprintf(address, sizeof address, "127.0.0.1:%d", port);
    CuewireJoinOptions options = {.struct_size = sizeof options, .address = address, .passphrase = "sesame", .name = "ana"};
    DO(cuewire_join(engine, &options), "/join %s ana key sesame", address);
    TOLD(engine, JOINED);
    TOLD(server, PEER_JOINED);
    EXPECT(!strcmp(notice.text, "ana"));
}

static void host(void) {
    CuewireHostOptions options = {.struct_size = sizeof options, .address = "127.0.0.1:0", .passphrase = "sesame",
                                  .culling = true, .max_claims_per_peer = 1};
    if (!OVER_OSC) OK(cuewire_host(server, &options, &port));
    else port = (uint16_t)atoi(strrchr(ask(server, __LINE__, "/host 127.0.0.1:0 key sesame culling 1 max_claims_per_peer 1"), ':') + 1);
    join();
    CuewireSessionStatus status = {.struct_size = sizeof status};
    while (!strstr(JSON(server, cuewire_session_status(server, &status), status.json, "/session_status"), "\"ana\"")) tick(__LINE__);
}

// The last loop is for everyone, so once it is heard alone the others are known to have been withheld.
static void audiences(void) {
    SERVER(cuewire_post_loop(server, "hum", POST(.scene = "cave"), NULL), "/post hum lasting 1 scene cave");
    SERVER(cuewire_post_loop(server, "hum", POST(.to = CUEWIRE_TO_GROUP, .group = "red"), NULL), "/post hum lasting 1 to.group red");
    SERVER(cuewire_post_loop(server, "hum", POST(.to = CUEWIRE_TO_ALL_BUT, .peers = &ANA, .peer_count = 1), NULL),
           "/post hum lasting 1 to.all_but ana");
    SERVER(cuewire_post_loop(server, "hum", POST(.volume_db = -20), NULL), "/post hum lasting 1 volume_db -20");
    HEARS(0.05);
    DO(cuewire_enter_scene(engine, "cave"), "/enter_scene cave");
    HEARS(0.55);
    DO(cuewire_leave_scene(engine, "cave"), "/leave_scene cave");
    HEARS(0.05);
    SERVER(cuewire_add_to_group(server, &ANA, "red"), "/add_to_group red ana");
    HEARS(0.55);
    SERVER(cuewire_remove_from_group(server, &ANA, "red"), "/remove_from_group red ana");
    HEARS(0.05);
}

// The torch adds 0.225 at 2 metres, and 0.06 at 5.
static void entities(void) {
    const CuewireEmitter torch = cuewire_entity(7), loose = cuewire_entity(8);
    const char *json = NULL;
    DO(cuewire_set_listener(engine, 0, AT(0, 0, 0), NULL), "/listener 0 0 0");
    SERVER(cuewire_publish(server, torch, true), "/publish 7");
    SERVER(cuewire_set_emitter(server, torch, AT(2, 0, 0)), "/emitter 7 2 0 0");
    SERVER(cuewire_post_loop(server, "torch", POST(.emitter = torch), NULL), "/post torch lasting 1 emitter 7");
    HEARS(0.275);
    SERVER(cuewire_set_emitter(server, torch, AT(5, 0, 0)), "/emitter 7 5 0 0");
    HEARS(0.11);
    while (!strstr(JSON(engine, cuewire_session_loops(engine, &json), json, "/session_loops"), "\"torch\"")) tick(__LINE__);
    SERVER(cuewire_hide(server, torch, &ANA, true), "/hide 7 ana");
    HEARS(0.05);
    SERVER(cuewire_hide(server, torch, &ANA, false), "/hide 7 ana 0");
    HEARS(0.11);
    SERVER(cuewire_set_peer_listeners(server, &ANA, &(CuewireVector){100, 0, 0}, 1), "/peer_listeners ana positions [[100,0,0]]");
    HEARS(0.05);

    DO(cuewire_claim(engine, loose), "/claim 8");
    TOLD(engine, ENTITY_GAINED);
    EXPECT(notice.entity == loose);
    SERVER(cuewire_set_owner(server, loose, NULL), "/owner 8");
    TOLD(engine, ENTITY_LOST);
    EXPECT(notice.entity == loose);
}

// The second post would be the sequence's quiet step. Left to draw for itself, the client is still at the first.
static void variation(void) {
    const bool independent = true;
    SERVER(cuewire_post_loop(server, "turns", NULL, NULL), "/post turns lasting 1");
    HEARS(0.55);
    SERVER(cuewire_post_loop(server, "turns", POST(.independent = &independent), NULL), "/post turns lasting 1 independent 1");
    HEARS(1.05);
    SERVER(cuewire_stop_event(server, "turns", 0), "/stop_event turns");
    HEARS(0.05);
}

static void await_click(int line) {
    do await_notice(engine, CUEWIRE_NOTICE_STARTED, line);
    while (strcmp(notice.event, "click"));
}

// Each makes a click later than it would be, which no load on the machine can undo.
static void delays(void) {
    CuewireSessionStatus status = {.struct_size = sizeof status};
    do tick(__LINE__), OK(cuewire_session_status(engine, &status));
    while (isnan(number_in(status.json, "clock_error")));

    double began = now(), start;
    DO(cuewire_set_playout_delay(engine, 0.6), "/playout_delay 0.6");
    SERVER(cuewire_post(server, "click", POST(.to = CUEWIRE_TO_ALL), NULL), "/post click to all");
    await_click(__LINE__);
    EXPECT(now() - began > 0.5);

    DO(cuewire_set_latency_offset(engine, -1), "/latency_offset -1");
    began = now();
    OK(cuewire_session_time(server, &start));
    start += 0.2;
    SERVER(cuewire_post(server, "click", POST(.to = CUEWIRE_TO_ALL, .start = &start), NULL), "/post click to all start %f", start);
    await_click(__LINE__);
    EXPECT(now() - began > 1.1);
}

static void await_time(double least, int line) {
    double seconds;
    do tick(line), OK(cuewire_session_time(engine, &seconds));
    while (seconds < least);
    EXPECT(seconds < least + 100);
}

// One reading that is far from the last is taken for a stray, unless the clock is being measured afresh.
static void clocks(void) {
    DO(cuewire_supply_time(engine, 7000), "/supply_time 7000");
    await_time(7000, __LINE__);
    DO(cuewire_resync(engine), "/resync");
    DO(cuewire_supply_time(engine, 8000), "/supply_time 8000");
    await_time(8000, __LINE__);
}

static void partings(void) {
    DO(cuewire_leave(engine), "/leave");
    TOLD(server, PEER_DISCONNECTED);
    HEARS(0);
    join();
    SERVER(cuewire_kick(server, &ANA, "goodbye"), "/kick ana goodbye");
    TOLD(engine, ENDED);
    EXPECT(strstr(notice.text, "goodbye"));
}

// A new key admits its holder, and the next one that is made does not.
static void keys(void) {
    uint8_t keys[2][CUEWIRE_KEY_BYTES] = {{0}};
    char address[32];
    OK(cuewire_generate_key(keys[0]));
    OK(cuewire_generate_key(keys[1]));
    OK(cuewire_leave(server));
    CuewireHostOptions host = {.struct_size = sizeof host, .address = "127.0.0.1:0", .key = keys[0]};
    OK(cuewire_host(server, &host, &port));
    snprintf(address, sizeof address, "127.0.0.1:%d", port);
    CuewireJoinOptions join = {.struct_size = sizeof join, .address = address, .key = keys[1]};
    OK(cuewire_join(engine, &join));
    TOLD(engine, ENDED);
    EXPECT(strstr(notice.text, "key"));
    join.key = keys[0];
    OK(cuewire_join(engine, &join));
    TOLD(engine, JOINED);
}

int main(void) {
    CuewireBank *bank = bank_of(BANK);
    CuewireEngineConfig mono = {.struct_size = sizeof mono, .channels = 1};
    OK(cuewire_engine_inert(bank, NULL, &server));
    OK(cuewire_engine_build(bank, &mono, &engine, &renderer));
    OK(cuewire_bank_destroy(bank));
    host();
    audiences();
    entities();
    variation();
    delays();
    clocks();
    partings();
    keys();
    destroy_engine(engine);
    destroy_engine(server);
    OK(cuewire_renderer_destroy(renderer));
    return 0;
}
