#include <throng/sdk/options.h>

#include <stdio.h>
#include <string.h>
#include <throng/sdk/names.h>
#include <throng/sdk/reader.h>

/* Reads "--name operand" or "--name=operand", and leaves `*at` on the last word of it. */
static throng_status_t take_option(const throng_option_t *options, char ***at, throng_given_t *out,
                                   throng_error_t *err) {
    char name[64];
    const char *word = **at, *equals = strchr(word, '=');
    snprintf(name, sizeof name, "%.*s", (int)strcspn(word, "="), word);
    throng_hint_t hint = {.wrong = name};
    for (const throng_option_t *option = options; option->name; option++) {
        throng_hint_offer(&hint, option->name);
        if (strcmp(option->name, name) != 0) continue;
        *out = (throng_given_t){option, equals ? equals + 1 : NULL};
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

throng_status_t throng_options_parse(const throng_option_t *options, char **arguments,
                                     const char **file, throng_givens_t *out, throng_error_t *err) {
    bool only_files = false;
    for (char **at = arguments; *at; at++) {
        if (!only_files && strcmp(*at, "--") == 0) {
            only_files = true;
        } else if (!only_files && **at == '-') {
            throng_given_t given;
            THRONG_TRY(take_option(options, &at, &given, err));
            if (!THRONG_PUSH(out, given)) return throng_no_memory(err);
        } else if (*file) {
            return throng_fail(err, THRONG_E_INPUT, "'%s' and '%s' are two files; give one", *file,
                               *at);
        } else {
            *file = *at;
        }
    }
    return THRONG_OK;
}

throng_status_t throng_option_entry(throng_given_t given, throng_arena_t *arena,
                                    throng_entry_t *out, throng_error_t *err) {
    const throng_option_t *option = given.option;
    char *rest = throng_arena_string(arena, given.operand);
    *out = (throng_entry_t){
        .struct_size = sizeof *out,
        .section = option->section,
        .key = option->key,
        .text = rest,
        .directory = "",
        .place.file = throng_arena_format(arena, "%s %.200s", option->name, given.operand)};
    if (!out->place.file || !rest) return throng_no_memory(err);
    if (option->key) return THRONG_OK;

    char *name = throng_trim(strsep(&rest, "=")), *dot = strrchr(name, '.');
    if (!rest || !*name || (!option->section && !dot))
        return throng_refuse(err, out->place, "write %s %s", option->name, option->operand);
    out->key = name;
    out->text = throng_trim(rest);
    if (option->section) return THRONG_OK;
    *dot = '\0';
    out->section = name;
    out->key = dot + 1;
    return THRONG_OK;
}
