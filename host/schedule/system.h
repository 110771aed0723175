/* One system: its declaration bound to the schema, what it conflicts with, and running it. */
#ifndef HOST_SYSTEM_H
#define HOST_SYSTEM_H

#include "world/query.h"

typedef struct reach {
    throng_reach_t declared;
    const throng_space_t *space;
    uint32_t own_axes[THRONG_AXES_MAX];
    throng_near_t *view; /* while the system is open */
} reach_t;

typedef struct system {
    const void *owner;
    throng_place_t place;     /* where its plugin was named */
    throng_system_t declared; /* a deep copy */
    throng_filter_t own;      /* its components, with those that columns and reaches imply */
    throng_query_t query;

    ids_t reads, writes; /* variables of its own entities; `reads` includes `writes` */
    ids_t far_reads;     /* variables of other entities */
    reach_t *reaches;
    const throng_near_t **views;
    uint32_t reach_count;

    uint64_t random_key;
    throng_arena_t arena;
} system_t;

throng_status_t system_create(world_t *world, const throng_system_t *declared, system_t **out,
                              throng_error_t *err);
void system_destroy(system_t *system);

/* Whether one writes what the other reads or writes; if so `*variable`, unless null, is one such.
 */
bool systems_conflict(const system_t *a, const system_t *b, throng_variable_t *variable);

/* An open system holds views, which belong to the spaces' plugins. Both are safe to repeat. */
throng_status_t system_open(system_t *system, throng_error_t *err);
void system_close(system_t *system);

/* Puts rows in the order that suits its reach. Nothing else may be running. */
throng_status_t system_arrange(system_t *system, throng_error_t *err);
/* `alone` promises that nothing else is running. */
throng_status_t system_run(system_t *system, bool alone, throng_error_t *err);

#endif
