/* Schedulers: turn a schedule into a plan. The host checks each plan before it runs it. */
#ifndef THRONG_SCHEDULER_H
#define THRONG_SCHEDULER_H

#include <throng/base.h>

#define THRONG_SCHEDULER_ID "throng.scheduler/1"

enum {
    THRONG_DECLARED = 1 << 0, /* a `before` or an `after` puts the earlier node first */
    THRONG_CONFLICT = 1 << 1, /* one writes what the other uses, or is a sync or exclusive */
};

/* A schedule to plan. Its nodes, which are systems and syncs, are numbered from 0 in canonical
 * order. */
typedef struct throng_planner throng_planner_t;
struct throng_planner {
    uint32_t struct_size;
    uint32_t node_count;
    const char *schedule;

    /* [during `plan`] The flags that hold between two nodes, where `earlier` < `later`. */
    uint32_t (*relation)(const throng_planner_t *planner, uint32_t earlier, uint32_t later);
    /* [during `plan`] `later` will not start before `earlier` has ended. */
    throng_status_t (*add_edge)(throng_planner_t *planner, uint32_t earlier, uint32_t later,
                                throng_error_t *err);
};

typedef struct throng_scheduler {
    uint32_t struct_size;
    /* [at rest; whenever the schedule has changed] A path of edges must join each related pair. */
    throng_status_t (*plan)(void *self, throng_planner_t *planner, throng_error_t *err);
} throng_scheduler_t;

#endif
