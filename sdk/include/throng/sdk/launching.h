/* For a command that takes the file and the options of `throng run`. */
#ifndef THRONG_SDK_LAUNCHING_H
#define THRONG_SDK_LAUNCHING_H

#include <stdbool.h>
#include <throng/subcommand.h>

/* Their part of the command's help. */
#define THRONG_LAUNCH_HELP                                                                         \
    "Options override the file, and a later option overrides an earlier one:\n"                    \
    "  --ticks N                  the tick to stop at (default 100)\n"                             \
    "  --seed N                   the seed of all random draws (default 1)\n"                      \
    "  --threads N                default: every core that the process may use\n"                  \
    "  --param NAME=VALUE         a parameter of the model\n"                                      \
    "  --set SECTION.KEY=VALUE    any key of the launch, such as host.executor=serial\n"           \
    "  --out DIR                  write metrics.csv, run.json and report.html there\n"             \
    "  --dump FILE.csv            write the final entities, in a form that loads back\n"           \
    "  --checkpoint FILE          save the world at the end, and every [checkpoint] every ticks\n" \
    "  --resume FILE              go on from such a checkpoint\n"                                  \
    "  --workers N                share the world among N local processes\n"                       \
    "  --serve HOST:PORT          serve the API and the viewer, until a client stops the world\n"  \
    "  --paused                   with --serve: wait for a client's step or resume\n"              \
    "  --watch                    reload plugins and scripts as they change, until Ctrl-C\n"       \
    "  --trace FILE.json          write what ran on each thread, for Perfetto\n"

THRONG_BEGIN_C

/* An option of the command's own, which takes no value. A list of these ends with a null name. */
typedef struct throng_flag {
    const char *name;
    bool *given;
    const char *refusal; /* or, if `given` is null, why this command does not take it */
} throng_flag_t;

/* What a command does with its world, which has yet to be loaded. `file` is null if there is none,
 * as there need not be for a world that is served or joins a cluster. Gives the exit status. */
typedef int32_t (*throng_launched_fn)(void *context, const throng_runtime_t *runtime,
                                      throng_t *throng, const char *file, throng_error_t *err);

/* Has a new world read the file among `arguments` and apply the options in order, gives it to
 * `launched`, and destroys it. Gives the exit status. */
int32_t throng_launch(const throng_runtime_t *runtime, char **arguments, const throng_flag_t *flags,
                      throng_launched_fn launched, void *context, throng_error_t *err);

THRONG_END_C

#endif
