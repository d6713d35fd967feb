// Loads the library, uses an engine and unloads it, as an editor does: on its main thread, and on threads that end.

#include <dirent.h>
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "cuewire.h"

#define EXPECT(condition) ((condition) ? (void)0 : (fprintf(stderr, "line %d: %s\n", __LINE__, #condition), exit(1)))
#define OK(function, ...) EXPECT(((__typeof__(function) *)dlsym(library, #function))(__VA_ARGS__) == CUEWIRE_OK)

static int entries(const char *folder) {
    int count = 0;
    DIR *listing = opendir(folder);
    while (readdir(listing)) count++;
    closedir(listing);
    return count;
}

static void *visit(void *path) {
    void *library = dlopen(path, RTLD_NOW);
    EXPECT(library);
    int files = entries("/proc/self/fd");
    CuewireBank *bank;
    CuewireEngine *engine;
    CuewireOscServer *osc;
    OK(cuewire_bank_open, "bank.toml", &bank);
    CuewireEngineConfig config = {.struct_size = sizeof config, .output = "null", .record = "game.cwr"};
    OK(cuewire_engine_start, bank, &config, &engine);
    CuewireHostOptions host = {.struct_size = sizeof host, .address = "127.0.0.1:0"};
    OK(cuewire_host, engine, &host, NULL);
    CuewireOscOptions options = {.struct_size = sizeof options, .socket = "osc.sock"};
    OK(cuewire_osc_serve, engine, &options, &osc, NULL);
    OK(cuewire_post, engine, "long", NULL, NULL);
    usleep(20000);
    OK(cuewire_reload_banks, engine);
    OK(cuewire_osc_destroy, osc);
    OK(cuewire_bank_destroy, bank);
    OK(cuewire_engine_destroy, engine);
    EXPECT(entries("/proc/self/fd") == files);
    EXPECT(dlclose(library) == 0);
    return NULL;
}

int main(int count, char **arguments) {
    EXPECT(count == 2);
    // The main thread is last, since the system keeps a library for as long as a thread that has used it.
    for (int round = 0; round < 4; round++) {
        pthread_t thread;
        EXPECT(pthread_create(&thread, NULL, visit, arguments[1]) == 0 && pthread_join(thread, NULL) == 0);
        // Any close now lets the system unmap it, and a thread that was left would crash.
        dlclose(dlopen(arguments[1], RTLD_NOW));
        EXPECT(!dlopen(arguments[1], RTLD_NOW | RTLD_NOLOAD));
        usleep(20000);
    }
    visit(arguments[1]);
    return 0;
}
