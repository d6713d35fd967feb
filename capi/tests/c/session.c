// A dedicated server and a client, over a transport written in C, with both hooks.

#include "support.h"

#include <pthread.h>
#include <time.h>

typedef struct Letter {
    struct Letter *next;
    CuewireTransportEvent event;
    uint8_t bytes[];
} Letter;

typedef struct End {
    struct End *other;
    Letter *first, *lent;
    const CuewireWaker *waker;
    int releases;
} End;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static End ends[2] = {{.other = &ends[1]}, {.other = &ends[0]}};

static void deliver(End *to, CuewireTransportEventKind kind, bool reliable, const uint8_t *bytes, size_t count) {
    Letter *letter = calloc(1, sizeof *letter + count), **last = &to->first;
    if (count) memcpy(letter->bytes, bytes, count);
    letter->event = (CuewireTransportEvent){kind, reliable, 42, letter->bytes, count};
    pthread_mutex_lock(&lock);
    while (*last) last = &(*last)->next;
    *last = letter;
    if (to->waker) cuewire_wake(to->waker);
    pthread_mutex_unlock(&lock);
}

static bool end_connect(void *user) {
    deliver(((End *)user)->other, CUEWIRE_TRANSPORT_CONNECTED, true, NULL, 0);
    deliver(user, CUEWIRE_TRANSPORT_CONNECTED, true, NULL, 0);
    return true;
}

static bool end_receive(void *user, CuewireTransportEvent *event) {
    End *end = user;
    free(end->lent);
    pthread_mutex_lock(&lock);
    end->lent = end->first;
    if (end->lent) end->first = end->lent->next, *event = end->lent->event;
    pthread_mutex_unlock(&lock);
    return end->lent;
}

static CuewireSend end_send(void *user, uint64_t connection, bool reliable, const uint8_t *bytes, size_t count) {
    EXPECT(connection == 42);
    deliver(((End *)user)->other, CUEWIRE_TRANSPORT_RECEIVED, reliable, bytes, count);
    return CUEWIRE_SEND_QUEUED;
}

static void end_disconnect(void *user, uint64_t connection) {
    EXPECT(connection == 42);
    deliver(((End *)user)->other, CUEWIRE_TRANSPORT_CLOSED, true, NULL, 0);
}

static void end_set_waker(void *user, const CuewireWaker *waker) {
    pthread_mutex_lock(&lock);
    ((End *)user)->waker = waker;
    pthread_mutex_unlock(&lock);
}

static void end_release(void *user) {
    pthread_mutex_lock(&lock);
    ((End *)user)->releases++;
    pthread_mutex_unlock(&lock);
}

static CuewireTransport transport_of(End *end) {
    return (CuewireTransport){.struct_size = sizeof(CuewireTransport), .user = end, .connect = end_connect,
                              .receive = end_receive, .send = end_send, .disconnect = end_disconnect,
                              .set_waker = end_set_waker, .release = end_release};
}

static const char *admit(void *user, const CuewireApplicant *applicant) {
    EXPECT(!strcmp(applicant->name, "ana") && applicant->ticket_size == 4 && !memcmp(applicant->ticket, user, 4));
    OK(cuewire_applicant_add_to_group(applicant, "red"));
    // Her posts are made from here, and the server allows them only a metre from her listener.
    OK(cuewire_applicant_add_listener(applicant, &(CuewireVector){3, 0, 0}));
    return NULL;
}

static const char *validate(void *user, const CuewireClientPost *post) {
    float level;
    EXPECT(user && !strcmp(post->event, "hum") && post->is_loop && post->position && post->position->x == 3);
    OK(cuewire_client_post_has_switch(post, "surface", "gravel"));
    EXPECT(cuewire_client_post_has_switch(post, "surface", "stone") == CUEWIRE_NOTHING);
    return cuewire_client_post_parameter(post, "level", &level) == CUEWIRE_OK && level > 0.5 ? "too loud" : NULL;
}

static CuewireEngine *server, *client;
static CuewireRenderer *renderer;
static CuewireNotice notice = {.struct_size = sizeof notice};
static float out[96];

#define HEARS(level) await_level(level, __LINE__)
#define TOLD(target, kind) await_notice(target, CUEWIRE_NOTICE_##kind, __LINE__)

// Lets 2 ms pass, and gives up after a minute in all.
static void tick(int line) {
    static int ticks;
    expect(ticks++ < 30000, "it never came", line);
    OK(cuewire_render(renderer, out, 96));
    nanosleep(&(struct timespec){.tv_nsec = 2000000}, NULL);
}

static void await_notice(CuewireEngine *engine, CuewireNoticeKind kind, int line) {
    for (;;) {
        if (cuewire_next_notice(engine, &notice) != CUEWIRE_OK) tick(line);
        else if (notice.kind == kind) return;
    }
}

static void await_level(float level, int line) {
    do tick(line);
    while (fabsf(out[0] - level) > 1e-5 || fabsf(out[95] - level) > 1e-5);
}

int main(void) {
    CuewireBank *bank = bank_of("parameters.level = {}\nswitches.surface.values = ['stone', 'gravel']\n"
                                "events.hum = { play = 'half', loop = true, range = [5, 10] }");
    CuewireEngineConfig mono = {.struct_size = sizeof mono, .channels = 1};
    OK(cuewire_engine_inert(bank, NULL, &server));
    OK(cuewire_engine_build(bank, &mono, &client, &renderer));
    OK(cuewire_bank_destroy(bank));

    char ticket[] = "t\0kt";
    CuewireTransport server_end = transport_of(&ends[0]), client_end = transport_of(&ends[1]);
    CuewireHostOptions host = {.struct_size = sizeof host, .transport = &server_end, .passphrase = "a test's own",
                               .admission = admit, .validator = validate, .user = ticket, .name = "referee",
                               .max_post_distance = 1};
    CuewireJoinOptions join = {.struct_size = sizeof join, .transport = &client_end, .passphrase = host.passphrase,
                               .name = "ana", .ticket = (uint8_t *)ticket, .ticket_size = 4};
    FAILS(cuewire_host(NULL, &host, NULL), NULL_POINTER, "CuewireEngine");
    EXPECT(ends[0].releases-- == 1);
    OK(cuewire_host(server, &host, NULL));

    // Of two loops for teams, a joiner gets only its own team's.
    CuewirePlay red, own;
    OK(cuewire_post_loop(server, "hum", POST(.to = CUEWIRE_TO_GROUP, .group = "red", .volume_db = -20), &red));
    OK(cuewire_post_loop(server, "hum", POST(.to = CUEWIRE_TO_GROUP, .group = "blue"), NULL));
    OK(cuewire_join(client, &join));
    TOLD(server, PEER_JOINED);
    EXPECT(!strcmp(notice.text, "ana") && notice.peer != 0);
    const CuewirePeer by_id = {notice.peer, NULL}, by_name = {0, "ana"};
    TOLD(client, STARTED);
    EXPECT(notice.origin == CUEWIRE_ORIGIN_SNAPSHOT);
    HEARS(0.05f);

    const CuewireParameter loud = {"level", 1};
    const CuewireVector place = {3, 0, 0};
    const CuewireSwitch gravel = {"surface", "gravel"};
    const CuewirePost *options =
        POST(.position = &place, .parameters = &loud, .parameter_count = 1, .switches = &gravel, .switch_count = 1);
    OK(cuewire_post_loop(client, "hum", options, &own));
    TOLD(client, REJECTED);
    EXPECT(notice.play == own && !strcmp(notice.text, "too loud"));
    OK(cuewire_post_loop(server, "hum", POST(.to = CUEWIRE_TO_GROUP, .group = "green"), NULL));
    TOLD(server, UNKNOWN_ADDRESSEE);
    EXPECT(!strcmp(notice.event, "hum") && !strcmp(notice.text, "group"));
    OK(cuewire_stop(server, red, 0));
    HEARS(0);
    OK(cuewire_add_to_group(server, &by_name, "blue"));
    HEARS(0.5f);
    OK(cuewire_set_owner(server, cuewire_entity(7), &by_id));
    TOLD(client, ENTITY_GAINED);
    EXPECT(notice.entity == cuewire_entity(7));
    OK(cuewire_set_owner(server, cuewire_entity(8), &(CuewirePeer){99, "referee"}));
    TOLD(server, ENTITY_GAINED);
    EXPECT(notice.entity == cuewire_entity(8));

    CuewireSessionStatus status = {.struct_size = sizeof status};
    do tick(__LINE__), OK(cuewire_session_status(client, &status));
    while (status.phase != CUEWIRE_PHASE_JOINED);
    EXPECT(status.peer == by_id.id && strstr(status.json, "round_trip"));
    OK(cuewire_kick(server, &by_id, "goodbye"));
    TOLD(client, ENDED);
    EXPECT(strstr(notice.text, "goodbye"));
    HEARS(0);

    OK(cuewire_engine_destroy(client));
    OK(cuewire_engine_destroy(server));
    OK(cuewire_renderer_destroy(renderer));
    for (End *end = ends; end < ends + 2; end++) {
        CuewireTransportEvent unread;
        while (end_receive(end, &unread)) continue;
        EXPECT(end->releases == 1);
        FAILS(cuewire_wake(end->waker), STALE_HANDLE, "CuewireWaker");
    }
    return 0;
}
