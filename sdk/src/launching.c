#include <throng/sdk/launching.h>

#include <stdlib.h>
#include <string.h>
#include <throng/sdk/error.h>
#include <throng/sdk/options.h>

/* Each is a short way to set a key of the launch. */
static const throng_option_t KEYS[] = {
    {"--ticks", "N", "run", "ticks"},
    {"--seed", "N", "run", "seed"},
    {"--threads", "N", "run", "threads"},
    {"--param", "NAME=VALUE", "params", NULL},
    {"--set", "SECTION.KEY=VALUE", NULL, NULL},
    {"--out", "DIR", "service.recorder", "out"},
    {"--dump", "FILE.csv", "service.recorder", "dump"},
    {"--checkpoint", "FILE", "service.checkpoint", "file"},
    {"--resume", "FILE", "service.checkpoint", "resume"},
    {"--workers", "N", "service.cluster", "processes"},
    {"--serve", "HOST:PORT", "service.server", "listen"},
    {"--paused", NULL, "service.server", "paused"},
    {"--watch", NULL, "service.watch", "enabled"},
    {"--trace", "FILE.json", "service.tracer", "file"},
};

typedef struct launching {
    const throng_runtime_t *runtime;
    throng_t *throng;
    throng_givens_t givens;
    throng_arena_t arena;
} launching_t;

/* The flags follow the keys. */
static const throng_option_t *list_options(const throng_flag_t *flags, throng_arena_t *arena) {
    size_t count = 0;
    while (flags[count].name) count++;
    throng_option_t *options = THRONG_NEW(arena, throng_option_t, THRONG_COUNT(KEYS) + count + 1);
    if (!options) return NULL;
    memcpy(options, KEYS, sizeof KEYS);
    for (size_t i = 0; i < count; i++) options[THRONG_COUNT(KEYS) + i].name = flags[i].name;
    return options;
}

static throng_status_t set_key(launching_t *launching, throng_given_t given, throng_error_t *err) {
    const throng_option_t *option = given.option;
    throng_entry_t entry = {
        .section = option->section, .key = option->key, .text = "true", .place.file = option->name};
    if (given.operand) THRONG_TRY(throng_option_entry(given, &launching->arena, &entry, err));
    return launching->runtime->set(launching->throng, entry.section, entry.key, entry.text,
                                   entry.place.file, err);
}

static throng_status_t raise_flag(const throng_flag_t *flag, throng_error_t *err) {
    if (!flag->given) return throng_fail(err, THRONG_E_INPUT, "%s", flag->refusal);
    return *flag->given = true, THRONG_OK;
}

static bool brings_a_model(throng_given_t given) {
    return strcmp(given.option->name, "--serve") == 0 ||
           (given.operand && strstr(given.operand, "cluster.join="));
}

static throng_status_t launch(launching_t *launching, char **arguments, const throng_flag_t *flags,
                              const char **file, throng_error_t *err) {
    const throng_option_t *options = list_options(flags, &launching->arena);
    if (!options) return throng_no_memory(err);
    THRONG_TRY(throng_options_parse(options, arguments, file, &launching->givens, err));
    if (*file) THRONG_TRY(launching->runtime->read(launching->throng, *file, err));
    bool has_a_model = *file;
    THRONG_EACH(given, &launching->givens) {
        const size_t index = (size_t)(given->option - options);
        has_a_model |= brings_a_model(*given);
        THRONG_TRY(index < THRONG_COUNT(KEYS)
                       ? set_key(launching, *given, err)
                       : raise_flag(&flags[index - THRONG_COUNT(KEYS)], err));
    }
    if (has_a_model) return THRONG_OK;
    return throng_fail(err, THRONG_E_INPUT,
                       "no file was given; name a launch (.ini) or a model (.toml)");
}

int32_t throng_launch(const throng_runtime_t *runtime, char **arguments, const throng_flag_t *flags,
                      throng_launched_fn launched, void *context, throng_error_t *err) {
    launching_t launching = {runtime, .throng = runtime->create()};
    if (!launching.throng) return throng_error_set(err, "out of memory"), THRONG_EXIT_FAILED;
    const char *file = NULL;
    const int32_t status = launch(&launching, arguments, flags, &file, err) == THRONG_OK
                               ? launched(context, runtime, launching.throng, file, err)
                               : THRONG_EXIT_REFUSED;
    runtime->destroy(launching.throng);
    free(launching.givens.items);
    throng_arena_fini(&launching.arena);
    return status;
}
