/* The world: what all plugins must agree on about entities. The storage holds their bytes.
 *
 * An `owner` is whoever registered a thing. The world only ever compares it. */
#ifndef HOST_WORLD_H
#define HOST_WORLD_H

#include "world/schema.h"

#include <throng/storage.h>

typedef struct constraint {
    const void *owner;
    throng_variable_t variable;
    throng_constraint_t declared;
} constraint_t;

typedef struct space {
    const void *owner;
    const throng_space_t *table;
} space_t;

typedef struct contest {
    const void *owner; /* null once that has stopped */
    throng_contest_t declared;
    THRONG_LIST(throng_bid_t) bids;
} contest_t;

typedef struct world {
    schema_t schema;
    throng_clock_t clock;
    throng_entity_t last_id;
    uint64_t entity_count;
    THRONG_LIST(constraint_t) constraints;
    THRONG_LIST(space_t) spaces;
    THRONG_LIST(contest_t) contests;
    uint32_t syncs;          /* so far in this tick */
    throng_query_t *queries; /* a list of those that plugins hold */

    uint32_t threads;
    struct bulk *bulk;
    const throng_storage_t *storage;
    void *storage_self;
    const throng_executor_t *executor;
    void *executor_self;
} world_t;

void world_fini(world_t *world);
/* Drops the constraints, contests, spaces and queries of `owner`. */
void world_forget(world_t *world, const void *owner);

throng_status_t world_add_constraint(world_t *world, const void *owner,
                                     const throng_constraint_t *constraint, throng_error_t *err);
throng_status_t world_add_space(world_t *world, const void *owner, const throng_space_t *space,
                                throng_error_t *err);
const throng_space_t *world_find_space(const world_t *world, const char *name, throng_error_t *err);

throng_status_t world_spawn(world_t *world, const throng_spawn_t *spawn, throng_error_t *err);

/* The two halves of a spawn. The first moves `last_id` on; the second takes ids that are unused, or
 * without them the last ones taken. */
throng_status_t world_take_ids(world_t *world, uint64_t count, throng_error_t *err);
throng_status_t world_create(world_t *world, const throng_spawn_t *spawn, throng_error_t *err);

/* hash.c */
throng_status_t world_hash(world_t *world, uint64_t *out, throng_error_t *err);

#endif
