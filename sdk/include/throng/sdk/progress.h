/* A progress bar on standard error, if that is a terminal. */
#ifndef THRONG_SDK_PROGRESS_H
#define THRONG_SDK_PROGRESS_H

#include <stdbool.h>
#include <throng/base.h>

THRONG_BEGIN_C

typedef struct throng_progress {
    const char *unit;
    uint64_t first;
    bool wanted, showing;
    double began, drawn; /* seconds */
} throng_progress_t;

/* `unit` is a noun such as "tick". The `done` so far do not count towards the rate. */
void throng_progress_init(throng_progress_t *progress, const char *unit, uint64_t done);
/* Cheap to call often: it draws ten times a second at most. */
void throng_progress_update(throng_progress_t *progress, uint64_t done, uint64_t total);
/* Call before printing anything else, and at the end. An update brings the bar back. */
void throng_progress_clear(throng_progress_t *progress);

THRONG_END_C

#endif
