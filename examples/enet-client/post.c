/* A client that needs only libenet and docs/protocol.md. It joins an open server and posts one event.
 *
 *     cc post.c -lenet -lm -o post
 *     ./post 127.0.0.1 7777 door 3 0 0
 */

#include <enet/enet.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { VERSION = 1, RELIABLE = 0, CHANNELS = 2, PATIENCE_MS = 10000 };
enum { HELLO = 0x10, GOODBYE = 0x11, WELCOME = 0x20, FAREWELL = 0x21, POST = 0x80 };
enum { CENTIMETRES = 1, FLOATS = 3, NO_TICKS = 2048 };

typedef struct {
    uint8_t bytes[64];
    size_t length;
} Packet;

static void put(Packet *packet, uint64_t value, int bytes) {
    for (int byte = 0; byte < bytes; byte++) packet->bytes[packet->length++] = (uint8_t)(value >> 8 * byte);
}

static void put_letters(Packet *packet, const char *letters) {
    while (*letters) put(packet, (uint8_t)*letters++, 1);
}

static uint32_t id_of(const char *name) {
    uint32_t id = 0x811c9dc5;
    while (*name) id = (id ^ (uint8_t)*name++) * 0x01000193;
    return id;
}

static Packet hello(void) {
    Packet packet = {0};
    put(&packet, HELLO, 1);
    put_letters(&packet, "cuewire");
    put(&packet, VERSION, 2);
    put(&packet, 0, 8); /* It has no bank, so no fingerprint. */
    put(&packet, 0, 8); /* It will not come back, so no token. */
    put(&packet, strlen("libenet"), 1);
    put_letters(&packet, "libenet");
    put(&packet, 0, 1); /* No ticket. */
    put(&packet, 0, 1); /* No listeners. */
    return packet;
}

/* The packet has no base, so the post counts as made when it arrives. */
static Packet post(const char *event, unsigned peer, const float *position) {
    int form = position ? CENTIMETRES : 0;
    for (int axis = 0; position && axis < 3; axis++)
        if (fabsf(position[axis]) > 327.0f) form = FLOATS;

    Packet packet = {0};
    put(&packet, POST + 16 * form, 1);
    put(&packet, id_of(event), 4);
    put(&packet, 0, 2);
    put(&packet, peer | NO_TICKS << 12, 3);
    for (int axis = 0; position && axis < 3; axis++) {
        uint32_t bits;
        memcpy(&bits, &position[axis], sizeof bits);
        if (form == FLOATS) put(&packet, bits, 4);
        else put(&packet, (uint16_t)lroundf(position[axis] * 100.0f), 2);
    }
    return packet;
}

static void send_reliably(ENetPeer *server, Packet packet) {
    enet_peer_send(server, RELIABLE, enet_packet_create(packet.bytes, packet.length, ENET_PACKET_FLAG_RELIABLE));
}

static int fail(const char *message) {
    fprintf(stderr, "error: %s\n", message);
    return 1;
}

static int converse(ENetHost *host, ENetPeer *server, const char *name, const float *position) {
    int posted = 0;
    ENetEvent event;
    while (enet_host_service(host, &event, PATIENCE_MS) > 0) {
        if (event.type == ENET_EVENT_TYPE_CONNECT) send_reliably(server, hello());
        if (event.type == ENET_EVENT_TYPE_DISCONNECT) return posted ? 0 : fail("the server hung up; it may need a key");
        if (event.type != ENET_EVENT_TYPE_RECEIVE) continue;

        /* Only the start of the first reliable packet matters here. */
        uint8_t start[5] = {0};
        if (!posted && event.channelID == RELIABLE && event.packet->dataLength >= sizeof start)
            memcpy(start, event.packet->data, sizeof start);
        enet_packet_destroy(event.packet);
        if (start[0] != WELCOME && start[0] != FAREWELL) continue;
        if ((start[1] | start[2] << 8) != VERSION) return fail("the server speaks another version");
        if (start[0] == FAREWELL) return fail("the server refused this client");

        unsigned peer = start[3] | start[4] << 8;
        printf("joined as peer %u\n", peer);
        send_reliably(server, post(name, peer, position));
        send_reliably(server, (Packet){{GOODBYE}, 1});
        enet_peer_disconnect_later(server, 0);
        posted = 1;
    }
    return fail("the server did not answer");
}

int main(int count, char **arguments) {
    if (count != 4 && count != 7) {
        fprintf(stderr, "usage: %s HOST PORT EVENT [X Y Z]\n", arguments[0]);
        return 2;
    }
    float position[3];
    for (int axis = 0; axis < count - 4; axis++) position[axis] = strtof(arguments[4 + axis], NULL);

    ENetAddress address = {.port = (enet_uint16)atoi(arguments[2])};
    if (enet_initialize() != 0 || enet_address_set_host(&address, arguments[1]) != 0) return fail("no such host");
    ENetHost *host = enet_host_create(NULL, 1, CHANNELS, 0, 0);
    ENetPeer *server = host ? enet_host_connect(host, &address, CHANNELS, 0) : NULL;
    if (!server) return fail("cannot open a socket");

    int status = converse(host, server, arguments[3], count == 7 ? position : NULL);
    enet_host_destroy(host);
    enet_deinitialize();
    return status;
}
