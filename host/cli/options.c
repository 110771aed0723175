/* Options. Nearly all are short ways to set a key of the launch. */
#include "cli/cli.h"

#include <stdlib.h>
#include <string.h>
#include <throng/sdk/arena.h>
#include <throng/sdk/list.h>
#include <throng/sdk/names.h>
#include <throng/sdk/reader.h>

typedef struct option {
    const char *name;
    const char *operand;       /* null for a flag */
    const char *section, *key; /* whichever is null comes from the operand */
} option_t;

static const option_t OPTIONS[] = {
    {"--ticks", "N", "run", "ticks"},
    {"--seed", "N", "run", "seed"},
    {"--threads", "N", "run", "threads"},
    {"--param", "NAME=VALUE", "params", NULL},
    {"--set", "SECTION.KEY=VALUE", NULL, NULL},
    {"--out", "DIR", "service.recorder", "out"},
    {"--dump", "FILE.csv", "service.recorder", "dump"},
    {"--json", NULL, NULL, NULL},
};

typedef struct given {
    const option_t *option;
    const char *operand;
} given_t;

/* Reads "--name operand" or "--name=operand", and leaves `*at` on the last word of it. */
static throng_status_t take_option(char ***at, given_t *out, throng_error_t *err) {
    char name[64];
    const char *word = **at, *equals = strchr(word, '=');
    snprintf(name, sizeof name, "%.*s", (int)strcspn(word, "="), word);
    throng_hint_t hint = {.wrong = name};
    for (const option_t *option = OPTIONS; option < OPTIONS + THRONG_COUNT(OPTIONS); option++) {
        throng_hint_offer(&hint, option->name);
        if (strcmp(option->name, name) != 0) continue;
        *out = (given_t){option, equals ? equals + 1 : NULL};
        if (!option->operand)
            return equals ? throng_fail(err, THRONG_E_INPUT, "%s takes no value; remove '%s'", name,
                                        equals)
                          : THRONG_OK;
        if (!equals && (*at)[1] && strncmp((*at)[1], "--", 2) != 0) out->operand = *++*at;
        if (out->operand) return THRONG_OK;
        return throng_fail(err, THRONG_E_INPUT, "%s needs a value; write %s %s", name, name,
                           option->operand);
    }
    return throng_fail(err, THRONG_E_INPUT, "unknown option '%s'; %s", name,
                       throng_hint_text(&hint, ""));
}

static throng_status_t set_key(throng_t *throng, given_t given, throng_arena_t *arena,
                               throng_error_t *err) {
    const option_t *option = given.option;
    const throng_place_t origin = {
        .file = throng_arena_format(arena, "%s %.200s", option->name, given.operand)};
    char *rest = throng_arena_string(arena, given.operand);
    if (!origin.file || !rest) return throng_no_memory(err);
    if (option->key)
        return throng_set(throng, option->section, option->key, rest, origin.file, err);

    char *name = throng_trim(strsep(&rest, "=")), *dot = strrchr(name, '.');
    if (!rest || !*name || (!option->section && !dot))
        return throng_refuse(err, origin, "write %s %s", option->name, option->operand);
    if (option->section)
        return throng_set(throng, option->section, name, throng_trim(rest), origin.file, err);
    *dot = '\0';
    return throng_set(throng, name, dot + 1, throng_trim(rest), origin.file, err);
}

typedef THRONG_LIST(given_t) givens_t;

static throng_status_t parse(char **arguments, options_t *out, givens_t *keys,
                             throng_error_t *err) {
    bool only_files = false;
    for (char **at = arguments; *at; at++) {
        if (!only_files && strcmp(*at, "--") == 0) {
            only_files = true;
        } else if (!only_files && **at == '-') {
            given_t given;
            THRONG_TRY(take_option(&at, &given, err));
            if (!given.option->operand)
                out->json = true;
            else if (!THRONG_PUSH(keys, given))
                return throng_no_memory(err);
        } else if (out->file) {
            return throng_fail(err, THRONG_E_INPUT, "'%s' and '%s' are two files; give one",
                               out->file, *at);
        } else {
            out->file = *at;
        }
    }
    return THRONG_OK;
}

throng_status_t options_apply(throng_t *throng, char **arguments, options_t *out,
                              throng_error_t *err) {
    givens_t keys = {0};
    throng_arena_t arena = {0};
    *out = (options_t){0};
    throng_status_t status = parse(arguments, out, &keys, err);
    if (status == THRONG_OK && out->file) status = throng_read(throng, out->file, err);
    for (uint32_t i = 0; i < keys.count && status == THRONG_OK; i++)
        status = set_key(throng, keys.items[i], &arena, err);
    free(keys.items);
    throng_arena_fini(&arena);
    return status;
}
