/* Compiles its input as a script, and runs it in two ways that must agree. */
#include "fuzz/fuzz.h"

#include <libthrong.h>
#include <string.h>

enum { TICKS = 2 };

typedef struct result {
    throng_status_t status;
    uint64_t hash;
    throng_error_t err;
} result_t;

static const char *const SETTINGS[][3] = {
    {"run", "threads", "1"},
    LOW_BUDGETS,
};

/* The script is reloaded half-way, so that a later fault is discarded. */
static throng_status_t live(throng_t *throng, result_t *result) {
    throng_error_t *err = &result->err;
    throng_status_t status = throng_begin(throng, err);
    for (int tick = 0; tick < TICKS && status == THRONG_OK; tick++) {
        status = throng_step(throng, err);
        if (status == THRONG_OK && tick == 0) throng_swap(throng, "script", "s.throng", err);
    }
    const throng_world_t *world = throng_host(throng)->world;
    return status == THRONG_OK ? world->hash(world, &result->hash, err) : status;
}

/* False if the script is refused. */
static bool run(const char *batch, const char *vector, result_t *result) {
    throng_error_t *err = &result->err;
    throng_t *throng = throng_create();
    insist(throng && throng_read(throng, "model.toml", err) == THRONG_OK);
    for (size_t i = 0; i < sizeof SETTINGS / sizeof *SETTINGS; i++)
        insist(throng_set(throng, SETTINGS[i][0], SETTINGS[i][1], SETTINGS[i][2], NULL, err) ==
               THRONG_OK);
    insist(throng_set(throng, "executor.jobs", "batch", batch, NULL, err) == THRONG_OK &&
           throng_set(throng, "host", "vector", vector, NULL, err) == THRONG_OK);
    const bool accepted = throng_load(throng, err) == THRONG_OK;
    if (accepted) result->status = live(throng, result);
    throng_destroy(throng);
    return accepted;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size_bytes) {
    insist(access("model.toml", R_OK) == 0);
    save_input("s.throng", bytes, size_bytes);
    result_t one = {0}, other = {0};
    if (!run("4096", "auto", &one))
        return insist_or_show(strncmp(one.err.message, "s.throng:", 9) == 0, one.err.message), 0;
    insist(run("3", "portable", &other) && one.status == other.status && one.hash == other.hash);
    insist(one.status == THRONG_OK || strcmp(one.err.message, other.err.message) == 0);
    return 0;
}
