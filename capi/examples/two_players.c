// Ana hosts, Ben joins her over loopback, and she rings a bell that he hears.
//
//     cargo build --release -p cuewire-capi
//     cc capi/examples/two_players.c -Icapi/include target/release/libcuewire_c.a -lasound -lm -o two_players
//
// Both pull their own samples here, so that it runs anywhere. A game would call cuewire_engine_start instead, and
// have no renderer.

#define _POSIX_C_SOURCE 200809L

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "cuewire.h"

enum { RATE = 48000, BLOCK = 480 };

typedef struct {
    CuewireEngine *engine;
    CuewireRenderer *renderer;
    double left, right; // the energy that each ear has had
} Player;

static void check(CuewireResult result) {
    if (result < 0) {
        fprintf(stderr, "error: %s\n", cuewire_last_error());
        exit(1);
    }
}

// A game would call cuewire_bank_open("sounds/bank.toml", &bank). This one makes its sound up.
static CuewireBank *make_bank(void) {
    static float bell[RATE / 4];
    for (int frame = 0; frame < RATE / 4; frame++) {
        bell[frame] = 0.5f * sinf(0.1f * (float)frame) * expf((float)frame / -2000.0f);
    }
    CuewireBankBuilder *builder;
    CuewireBank *bank;
    check(cuewire_bank_builder_create(NULL, &builder));
    check(cuewire_bank_builder_text(builder, "bank.toml", "events.bell = { play = 'bell', range = [2, 40] }"));
    check(cuewire_bank_builder_clip(builder, "bell", RATE, 1, bell, RATE / 4));
    check(cuewire_bank_builder_build(builder, &bank));
    return bank;
}

// What an audio callback would do.
static void pull(Player *player) {
    float samples[2 * BLOCK];
    check(cuewire_render(player->renderer, samples, 2 * BLOCK));
    for (int frame = 0; frame < BLOCK; frame++) {
        player->left += samples[2 * frame] * samples[2 * frame];
        player->right += samples[2 * frame + 1] * samples[2 * frame + 1];
    }
}

int main(void) {
    Player ana = {0}, ben = {0};
    CuewireBank *bank = make_bank();
    CuewireEngineConfig config = {.struct_size = sizeof config, .rate_hz = RATE, .channels = 2};
    check(cuewire_engine_build(bank, &config, &ana.engine, &ana.renderer));
    check(cuewire_engine_build(bank, &config, &ben.engine, &ben.renderer));
    check(cuewire_bank_destroy(bank));

    // The game's own lobby would hand the address and the key to each player.
    uint8_t key[CUEWIRE_KEY_BYTES];
    uint16_t port;
    char address[32];
    check(cuewire_generate_key(key));
    CuewireHostOptions host = {.struct_size = sizeof host, .address = "127.0.0.1:0", .key = key};
    check(cuewire_host(ana.engine, &host, &port));
    snprintf(address, sizeof address, "127.0.0.1:%u", (unsigned)port);
    CuewireJoinOptions join = {.struct_size = sizeof join, .address = address, .key = key, .name = "ben"};
    check(cuewire_join(ben.engine, &join));

    bool heard = false;
    for (int tick = 0; tick < 6000 && !heard; tick++) {
        CuewireNotice notice = {.struct_size = sizeof notice};
        pull(&ana);
        pull(&ben);
        while (cuewire_next_notice(ana.engine, &notice) == CUEWIRE_OK) {
            if (notice.kind == CUEWIRE_NOTICE_PEER_JOINED) {
                printf("%s has joined; ana rings\n", notice.text);
                CuewireVector place = {3, 0, -1};
                CuewirePost post = {.struct_size = sizeof post, .to = CUEWIRE_TO_ALL, .position = &place};
                check(cuewire_post(ana.engine, "bell", &post, NULL));
            }
        }
        while (cuewire_next_notice(ben.engine, &notice) == CUEWIRE_OK) {
            if (notice.kind == CUEWIRE_NOTICE_FINISHED && notice.origin == CUEWIRE_ORIGIN_NETWORK) {
                printf("ben hears `%s` from the network, on his %s\n", notice.event,
                       ben.right > ben.left ? "right" : "left");
                heard = true;
            }
        }
        nanosleep(&(struct timespec){.tv_nsec = 10000000}, NULL);
    }

    check(cuewire_engine_destroy(ben.engine));
    check(cuewire_engine_destroy(ana.engine));
    check(cuewire_renderer_destroy(ben.renderer));
    check(cuewire_renderer_destroy(ana.renderer));
    return heard ? 0 : 1;
}
