/* The account of a run. */
#ifndef THRONG_RECORDER_H
#define THRONG_RECORDER_H

#include <throng/base.h>

#define THRONG_RECORDER_ID "throng.recorder/1"

enum { THRONG_SUMMARY_TEXT = 0, THRONG_SUMMARY_JSON };

typedef struct throng_recorder {
    uint32_t struct_size;
    /* [at rest, once the world has begun] Where the run stands: its hash, metrics and plugins.
     * `out` is borrowed until the next call. */
    throng_status_t (*summary)(void *self, uint32_t format, const char **out, throng_error_t *err);
} throng_recorder_t;

#endif
