// What the C tests share.

#define _POSIX_C_SOURCE 200809L

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cuewire.h"

// Reports a call that has succeeded. The test's runner writes `reported.h`, which puts this round every function.
static inline CuewireResult reported(const char *function, CuewireResult result) {
    if (result == CUEWIRE_OK) printf("called %s\n", function);
    return result;
}

#include "reported.h"

#define EXPECT(condition) expect((condition), #condition, __LINE__)
#define OK(call) EXPECT((call) == CUEWIRE_OK)
#define FAILS(call, code, message) EXPECT((call) == CUEWIRE_ERROR_##code && strstr(cuewire_last_error(), message))
#define POST(...) (&(CuewirePost){.struct_size = sizeof(CuewirePost), __VA_ARGS__})
#define NEAR(actual, expected) near((actual), (expected), __LINE__)

static inline void expect(bool holds, const char *condition, int line) {
    if (!holds) {
        fprintf(stderr, "line %d: %s\nlast error: %s\n", line, condition, cuewire_last_error());
        exit(1);
    }
}

static inline void near(double actual, double expected, int line) {
    if (!(fabs(actual - expected) <= 1e-4)) {
        fprintf(stderr, "line %d: %f is not %f\n", line, actual, expected);
        exit(1);
    }
}

// With two mono clips: `click`, one sample of 1, and `half`, a second of 0.5.
static inline CuewireBankBuilder *builder_of(const char *text) {
    static float half[48000];
    const float click = 1;
    CuewireBankBuilder *builder;
    for (int frame = 0; frame < 48000; frame++) half[frame] = 0.5f;
    OK(cuewire_bank_builder_create(NULL, &builder));
    OK(cuewire_bank_builder_text(builder, "bank.toml", text));
    OK(cuewire_bank_builder_clip(builder, "click", 48000, 1, &click, 1));
    OK(cuewire_bank_builder_clip(builder, "half", 48000, 1, half, 48000));
    return builder;
}

static inline CuewireBank *bank_of(const char *text) {
    CuewireBank *bank;
    OK(cuewire_bank_builder_build(builder_of(text), &bank));
    return bank;
}
