// A server and a client whose netcode lives on the game's own thread.

#include "support.h"

#include <time.h>

static CuewireMailbox *mailboxes[2];

static void deliver(int to, CuewireTransportEventKind kind, const CuewireOutgoing *sent) {
    CuewireTransportEvent event = {kind, sent->reliable, 42, sent->bytes, sent->count};
    EXPECT(cuewire_mailbox_deliver(mailboxes[to], &event, 0) >= 0);
}

// One frame of the game. It gives up after a minute in all.
static void frame(CuewireRenderer *renderer, float out[800]) {
    static int frames;
    EXPECT(frames++ < 3600);
    CuewireOutgoing outgoing = {.struct_size = sizeof outgoing};
    for (int from = 0; from < 2; from++) {
        while (cuewire_mailbox_next_outgoing(mailboxes[from], &outgoing) == CUEWIRE_OK) {
            if (outgoing.kind == CUEWIRE_OUTGOING_CONNECT) {
                deliver(0, CUEWIRE_TRANSPORT_CONNECTED, &outgoing);
                deliver(1, CUEWIRE_TRANSPORT_CONNECTED, &outgoing);
            } else {
                EXPECT(outgoing.connection == 42);
                bool sends = outgoing.kind == CUEWIRE_OUTGOING_SEND;
                deliver(!from, sends ? CUEWIRE_TRANSPORT_RECEIVED : CUEWIRE_TRANSPORT_CLOSED, &outgoing);
            }
        }
    }
    OK(cuewire_render(renderer, out, 800));
    nanosleep(&(struct timespec){.tv_nsec = 16666667}, NULL);
}

int main(void) {
    const char text[] = "events.hum = { play = 'half', loop = true }";
    CuewireBankBuilder *builder = builder_of("");
    CuewireBank *bank;
    OK(cuewire_bank_builder_bytes(builder, "more.toml", (const uint8_t *)text, sizeof text - 1));
    OK(cuewire_bank_builder_build(builder, &bank));
    CuewireEngine *server, *client;
    CuewireRenderer *renderer;
    CuewireEngineConfig mono = {.struct_size = sizeof mono, .channels = 1};
    OK(cuewire_engine_inert(bank, NULL, &server));
    OK(cuewire_engine_build(bank, &mono, &client, &renderer));
    OK(cuewire_bank_destroy(bank));

    OK(cuewire_mailbox_create(&mailboxes[0]));
    OK(cuewire_mailbox_create(&mailboxes[1]));
    CuewireHostOptions host = {.struct_size = sizeof host, .mailbox = mailboxes[0], .passphrase = "a test's own"};
    CuewireJoinOptions join = {.struct_size = sizeof join, .mailbox = mailboxes[0], .passphrase = host.passphrase};
    OK(cuewire_host(server, &host, NULL));
    FAILS(cuewire_join(client, &join), INVALID, "given to a session already");
    join.mailbox = mailboxes[1];
    OK(cuewire_post_loop(server, "hum", NULL, NULL));
    OK(cuewire_join(client, &join));
    float out[800];
    do frame(renderer, out);
    while (fabsf(out[799] - 0.5f) > 1e-5);

    CuewireTransportEvent event = {.kind = CUEWIRE_TRANSPORT_RECEIVED, .connection = 42, .count = 1};
    FAILS(cuewire_mailbox_deliver(mailboxes[0], &event, 0), NULL_POINTER, "bytes");
    event.kind = 99;
    FAILS(cuewire_mailbox_deliver(mailboxes[0], &event, 0), INVALID, "99");
    event.kind = CUEWIRE_TRANSPORT_CONNECTED;
    FAILS(cuewire_mailbox_deliver(mailboxes[0], &event, NAN), INVALID, "age");

    // The server's last words are in its mailbox after it has gone.
    OK(cuewire_engine_destroy(server));
    do frame(renderer, out);
    while (out[799] != 0);
    EXPECT(cuewire_mailbox_deliver(mailboxes[0], &event, 0) == CUEWIRE_NOTHING);
    OK(cuewire_mailbox_destroy(mailboxes[0]));
    OK(cuewire_mailbox_destroy(mailboxes[1]));
    OK(cuewire_engine_destroy(client));
    OK(cuewire_renderer_destroy(renderer));
    return 0;
}
