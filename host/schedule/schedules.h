/* The table of systems, and the schedules that they belong to. */
#ifndef HOST_SCHEDULES_H
#define HOST_SCHEDULES_H

#include "schedule/plan.h"

#include <stdio.h>

enum { SCHEDULE_STARTUP, SCHEDULE_MAIN, SCHEDULE_COUNT };

typedef struct schedules {
    world_t *world;
    const throng_scheduler_t *scheduler;
    void *scheduler_self;
    THRONG_LIST(system_t *) systems; /* in the order of declaration */
    plan_t plans[SCHEDULE_COUNT];
    bool planned; /* false once the table has changed */
} schedules_t;

throng_status_t schedules_add(schedules_t *schedules, const void *owner, throng_place_t place,
                              const throng_system_t *declared, throng_error_t *err);
/* Drops the systems of `owner`, and every view, since `owner` may be the plugin of a space. */
void schedules_forget(schedules_t *schedules, const void *owner);
/* Drops the plans and closes every system. */
void schedules_close(schedules_t *schedules);
void schedules_fini(schedules_t *schedules);

/* Makes the plans, unless they are up to date. */
throng_status_t schedules_plan(schedules_t *schedules, throng_error_t *err);

/* explain.c */
throng_status_t plan_explain(const plan_t *plan, FILE *out, throng_error_t *err);

#endif
