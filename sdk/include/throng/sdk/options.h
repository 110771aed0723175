/* The command line of a command: one file, and options that mostly stand for keys of the launch. */
#ifndef THRONG_SDK_OPTIONS_H
#define THRONG_SDK_OPTIONS_H

#include <throng/sdk/arena.h>
#include <throng/sdk/list.h>

THRONG_BEGIN_C

typedef struct throng_option {
    const char *name;
    const char *operand;       /* its form, for messages; null for a flag */
    const char *section, *key; /* whichever is null comes from the operand */
} throng_option_t;

typedef struct throng_given {
    const throng_option_t *option;
    const char *operand; /* null for a flag */
} throng_given_t;

typedef THRONG_LIST(throng_given_t) throng_givens_t;

/* `options` ends with a zeroed one. `*file` starts null, and stays so if none is given. */
throng_status_t throng_options_parse(const throng_option_t *options, char **arguments,
                                     const char **file, throng_givens_t *out, throng_error_t *err);
/* The key that an option with an operand sets. Its place is the option as it was typed. */
throng_status_t throng_option_entry(throng_given_t given, throng_arena_t *arena,
                                    throng_entry_t *out, throng_error_t *err);

THRONG_END_C

#endif
