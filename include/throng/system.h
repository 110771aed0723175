/* Systems: logic that declares what it touches, so that the host can run it anywhere. */
#ifndef THRONG_SYSTEM_H
#define THRONG_SYSTEM_H

#include <throng/space.h>

/* What holds for one run of a system. */
typedef struct throng_call {
    uint32_t struct_size;
    void *data; /* the system's own */
    uint64_t tick;
    uint64_t random_key;              /* of this seed, tick and system, for keyed draws */
    const throng_near_t *const *near; /* one for each of the system's reaches */
} throng_call_t;

/* A system runs on many batches at once. It sees its own entities, and through its reaches other
 * entities as they were when it began. */
typedef struct throng_system {
    uint32_t struct_size;
    const char *name;
    const char *schedule; /* "startup" or "main"; null means "main" */

    /* Its own entities, as in throng_filter_t. */
    const char *const *with;
    const char *const *without;
    const throng_access_t *columns;
    const throng_reach_t *const *reaches; /* ends with a null pointer */

    /* Systems of the same schedule, which may be added later than this one. */
    const char *const *before;
    const char *const *after;

    /* [as a throng_visit_fn] Columns that its reaches need may follow the declared ones. */
    throng_status_t (*run)(const throng_call_t *call, const throng_batch_t *batch,
                           throng_error_t *err);
    void *data;
} throng_system_t;

#endif
