/* The `throng` command. */
#ifndef HOST_CLI_H
#define HOST_CLI_H

#include <libthrong.h>
#include <stdbool.h>
#include <throng/sdk/error.h>

enum { EXIT_DONE = 0, EXIT_FAILED = 1, EXIT_REFUSED = 2 };

typedef struct options {
    const char *file;
    bool json;
} options_t;

/* options.c: reads the file among `arguments`, if any, and then applies the options in order. */
throng_status_t options_apply(throng_t *throng, char **arguments, options_t *out,
                              throng_error_t *err);

/* run.c: runs a loaded world to its end, and prints the summary. */
throng_status_t run_world(throng_t *throng, const options_t *options, throng_error_t *err);

/* progress.c: a bar on standard error, if that is a terminal. */
typedef struct progress {
    bool wanted, showing;
    double began, drawn; /* seconds */
} progress_t;

void progress_init(progress_t *progress);
void progress_update(progress_t *progress, const throng_clock_t *clock);
void progress_fini(progress_t *progress);

#endif
