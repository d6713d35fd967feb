// A test that is run twice: with each call made from C, and with each sent as OSC, which the engine takes as a cue and
// hands to its Rust method. Both runs must pass the same checks and, where they are offline, hear the same bytes.

#include "support.h"

#include <arpa/inet.h>
#include <poll.h>
#include <stdarg.h>
#include <sys/socket.h>
#include <unistd.h>

#define OVER_OSC (getenv("CUEWIRE_TEST_OVER_OSC") != NULL)
// After the C call comes the same as OSC: a format for the address and its arguments.
#define ON(target, call, ...) (OVER_OSC ? (void)ask(target, __LINE__, __VA_ARGS__) : OK(call))
#define DO(...) ON(engine, __VA_ARGS__)
// The number that the call writes to `variable`, which is that of `key` in the reply.
#define NUMBER(call, variable, key, text) \
    (OVER_OSC ? number_in(ask(engine, __LINE__, text), key) : (OK(call), (double)(variable)))
// The JSON that the call writes to `variable`.
#define JSON(target, call, variable, text) (OVER_OSC ? ask(target, __LINE__, text) : (OK(call), (variable)))
#define GIVES(level, ...) (DO(__VA_ARGS__), NEAR(settled(), level))
#define AT(x, y, z) (&(CuewirePose){.position = {x, y, z}})

static CuewireEngine *engine;
static CuewireRenderer *renderer;
static float out[48000];

// An engine's own OSC server on loopback, and a socket that reaches only that.
static struct Door {
    const CuewireEngine *engine;
    CuewireOscServer *server;
    int socket;
} doors[2];

static inline int socket_to(const CuewireEngine *target) {
    struct Door *door = doors[1].engine == target || (doors[0].engine && doors[0].engine != target) ? doors + 1 : doors;
    if (door->engine != target) {
        uint16_t port;
        CuewireOscOptions options = {.struct_size = sizeof options, .udp = "127.0.0.1:0"};
        EXPECT(!door->engine);
        OK(cuewire_osc_serve(target, &options, &door->server, &port));
        struct sockaddr_in to = {.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
        door->engine = target;
        door->socket = socket(AF_INET, SOCK_DGRAM, 0);
        EXPECT(!connect(door->socket, (struct sockaddr *)&to, sizeof to));
    }
    return door->socket;
}

static inline void destroy_engine(CuewireEngine *target) {
    for (struct Door *door = doors; door < doors + 2; door++) {
        if (door->engine != target) continue;
        OK(cuewire_osc_destroy(door->server));
        close(door->socket);
        door->engine = NULL;
    }
    OK(cuewire_engine_destroy(target));
}

static inline size_t padded(const char *text) {
    return (strlen(text) + 4) / 4 * 4;
}

// Sends a line's words, whole numbers as integers and the rest as text. Returns the reply's JSON, or null for an error.
static inline const char *try_line(const CuewireEngine *target, const char *line) {
    static char packet[65536];
    char words[1024], tags[128] = ",", arguments[2048] = {0}, *rest;
    size_t size = 0;
    snprintf(words, sizeof words, "%s reply_id 1", line);
    const char *address = strtok(words, " ");
    for (char *word; (word = strtok(NULL, " "));) {
        const uint32_t whole = htonl((uint32_t)strtol(word, &rest, 10));
        strcat(tags, *rest ? "s" : "i");
        memcpy(arguments + size, *rest ? word : (const char *)&whole, *rest ? strlen(word) : 4);
        size += *rest ? padded(word) : 4;
    }
    memset(packet, 0, sizeof packet);
    strcpy(packet, address);
    strcpy(packet + padded(address), tags);
    memcpy(packet + padded(address) + padded(tags), arguments, size);
    struct pollfd door = {.fd = socket_to(target), .events = POLLIN};
    EXPECT(send(door.fd, packet, padded(address) + padded(tags) + size, 0) > 0);
    EXPECT(poll(&door, 1, 60000) == 1 && recv(door.fd, packet, sizeof packet - 1, 0) > 0);
    // After `/reply` or `/error` come the tags `,sis`, the address, the id and the text.
    const char *text = packet + 16 + padded(address) + 4;
    if (strcmp(packet, "/reply")) return fprintf(stderr, "%s: %s\n", line, text), NULL;
    printf("answered %s\n", line);
    return text;
}

static inline const char *ask(const CuewireEngine *target, int source_line, const char *format, ...) {
    char line[1000];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    const char *json = try_line(target, line);
    expect(json, line, source_line);
    return json;
}

// NaN if there is no such key, or it has no number.
static inline double number_in(const char *json, const char *key) {
    char quoted[64], *end;
    const int length = snprintf(quoted, sizeof quoted, "\"%s\":", key);
    const char *found = strstr(json, quoted);
    const double number = found ? strtod(found + length, &end) : NAN;
    return found && end != found + length ? number : NAN;
}

// Renders a second, reports the FNV-1a hash of its bytes, and returns its last sample.
#define settled() settled_at(__LINE__)
static inline float settled_at(int line) {
    uint32_t hash = 2166136261u;
    OK(cuewire_render(renderer, out, 48000));
    for (size_t index = 0; index < sizeof out; index++) hash = (hash ^ ((uint8_t *)out)[index]) * 16777619u;
    printf("heard %08x on line %d\n", (unsigned)hash, line);
    return out[47999];
}

// Runs each test on a new offline engine in mono.
#define RUN(bank, effect, ...) run(bank, effect, (void (*const[])(void)){__VA_ARGS__, NULL})
static inline void run(const char *text, const CuewireEffect *effect, void (*const *tests)(void)) {
    CuewireEngineConfig config = {.struct_size = sizeof config, .channels = 1, .effects = &effect, .effect_count = !!effect};
    for (; *tests; tests++) {
        CuewireBank *bank = bank_of(text);
        OK(cuewire_engine_offline(bank, &config, &engine, &renderer));
        OK(cuewire_bank_destroy(bank));
        (*tests)();
        destroy_engine(engine);
        OK(cuewire_renderer_destroy(renderer));
    }
}
