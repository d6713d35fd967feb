// Null pointers, stale handles, bad text and bad numbers are errors.

#include "support.h"

#include <pthread.h>
#include <sched.h>

static CuewireEngine *engine;
static CuewireRenderer *renderer;

static void handles(CuewireBank *bank) {
    CuewireEngine *first, *second;
    OK(cuewire_engine_inert(bank, NULL, &first));
    OK(cuewire_engine_destroy(first));
    OK(cuewire_engine_inert(bank, NULL, &second));
    EXPECT(first != second);
    FAILS(cuewire_post(first, "click", NULL, NULL), STALE_HANDLE, "CuewireEngine has been destroyed");
    FAILS(cuewire_engine_destroy(first), STALE_HANDLE, "destroyed");
    FAILS(cuewire_stop_all((CuewireEngine *)bank, 0), STALE_HANDLE, "never was one");
    FAILS(cuewire_stop_all((CuewireEngine *)&first, 0), STALE_HANDLE, "never was one");
    FAILS(cuewire_stop_all(NULL, 0), NULL_POINTER, "CuewireEngine is null");
    OK(cuewire_engine_destroy(second));

    float samples[2] = {1, 1};
    FAILS(cuewire_render(NULL, samples, 2), NULL_POINTER, "CuewireRenderer");
    EXPECT(samples[0] == 0 && samples[1] == 0);
}

static void arguments(void) {
    CuewirePlay play = 7;
    FAILS(cuewire_post(engine, NULL, NULL, &play), NULL_POINTER, "`event` is null");
    EXPECT(play == 0);
    FAILS(cuewire_post(engine, "caf\xe9", NULL, NULL), BAD_UTF8, "`event`");
    FAILS(cuewire_post(engine, "clik", NULL, NULL), UNKNOWN_NAME, "did you mean `click`?");
    FAILS(cuewire_render(renderer, NULL, 2), NULL_POINTER, "`samples`");
    FAILS(cuewire_frame(engine, NULL), NULL_POINTER, "`frame`");
    FAILS(cuewire_next_notice(engine, NULL), NULL_POINTER, "`notice`");
    FAILS(cuewire_set_volume(engine, 1, NAN, 0), INVALID, "volume_db");
    FAILS(cuewire_set_parameter(engine, 9, 0, "level", 0), INVALID, "`scope` is 9");
    FAILS(cuewire_set_emitter(engine, 0, &(CuewirePose){0}), INVALID, "the emitter is 0");
    FAILS(cuewire_set_listener(engine, 0, &(CuewirePose){.up = {0, 1, 0}}, NULL), INVALID, "");
    FAILS(cuewire_host(engine, NULL, NULL), NULL_POINTER, "address");
    CuewireEngine *timed = engine;
    FAILS(cuewire_quantized(engine, CUEWIRE_BAR, &timed), NO_TEMPO, "no tempo");
    EXPECT(timed == NULL);
    FAILS(cuewire_at_time(engine, NAN, &timed), INVALID, "session time");

    CuewirePost post = {.struct_size = sizeof post, .parameter_count = 1};
    FAILS(cuewire_post(engine, "click", &post, NULL), NULL_POINTER, "`parameters`");
    post = (CuewirePost){.struct_size = sizeof post, .to = 99};
    FAILS(cuewire_post(engine, "click", &post, NULL), INVALID, "`to` is 99");
}

static void sizes(void) {
    FAILS(cuewire_post(engine, "click", &(CuewirePost){0}, NULL), INVALID, "struct_size");

    // A caller from an older release has fewer fields, and one from a newer release more.
    CuewirePost older = {.struct_size = offsetof(CuewirePost, parameters), .parameter_count = 99};
    OK(cuewire_post(engine, "click", &older, NULL));
    struct {
        CuewirePost known;
        uint64_t added;
    } newer = {.known.struct_size = sizeof newer};
    OK(cuewire_post(engine, "click", &newer.known, NULL));
    newer.added = 1;
    FAILS(cuewire_post(engine, "click", &newer.known, NULL), INVALID, "newer library");

    CuewireStatus status = {.struct_size = offsetof(CuewireStatus, json), .plays = 99, .json = "untouched"};
    OK(cuewire_status(engine, &status));
    EXPECT(status.struct_size == offsetof(CuewireStatus, json) && status.plays == 0);
    EXPECT(!strcmp(status.json, "untouched"));
}

static void settings(CuewireBank *bank) {
    CuewireBank *none;
    CuewireEngine *made;
    FAILS(cuewire_bank_open("absent.toml", &none), BANK, "absent.toml");
    CuewireBankBuilder *builder = builder_of("\nevents.a.plya = 'click'");
    FAILS(cuewire_bank_builder_build(builder, &none), BANK, "bank.toml:2");
    FAILS(cuewire_bank_builder_destroy(builder), STALE_HANDLE, "CuewireBankBuilder");
    CuewireEngineConfig config = {.struct_size = sizeof config, .channels = 3};
    FAILS(cuewire_engine_inert(bank, &config, &made), INVALID, "1, 2, 4, 6 or 8");
    config = (CuewireEngineConfig){.struct_size = sizeof config, .output = "absent/out.wav"};
    FAILS(cuewire_engine_start(bank, &config, &made), FAILED, "cannot write absent/out.wav");
}

static void *post_until_stale(void *unused) {
    EXPECT(!strcmp(cuewire_last_error(), ""));
    CuewireResult result;
    while ((result = cuewire_post(engine, "click", NULL, NULL)) == CUEWIRE_OK || result == CUEWIRE_ERROR_FULL) {
        sched_yield();
    }
    EXPECT(result == CUEWIRE_ERROR_STALE_HANDLE);
    return unused;
}

static void destroying_an_engine_that_is_in_use(void) {
    pthread_t threads[3];
    float samples[256];
    CuewireStatus status = {.struct_size = sizeof status};
    for (int index = 0; index < 3; index++) EXPECT(!pthread_create(&threads[index], NULL, post_until_stale, NULL));
    do OK(cuewire_status(engine, &status));
    while (strstr(status.json, "\"overflowed_posts\":0"));
    OK(cuewire_engine_destroy(engine));
    for (int index = 0; index < 3; index++) pthread_join(threads[index], NULL);
    OK(cuewire_render(renderer, samples, 256));
    EXPECT(samples[0] > 0);
}

int main(void) {
    CuewireBank *bank = bank_of("events.click.play = 'click'\nparameters.level = {}");
    OK(cuewire_engine_offline(bank, NULL, &engine, &renderer));
    handles(bank);
    arguments();
    sizes();
    settings(bank);
    OK(cuewire_bank_destroy(bank));
    destroying_an_engine_that_is_in_use();
    OK(cuewire_renderer_destroy(renderer));
    return 0;
}
