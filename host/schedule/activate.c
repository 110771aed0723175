/* Runs a system, in the way of its kind. */
#include "schedule/call.h"

#include <inttypes.h>
#include <throng/sdk/random.h>
#include <throng/sdk/selector.h>

static throng_status_t run_batch(void *context, const throng_batch_t *batch, throng_error_t *err) {
    const call_t *call = context;
    return call->system->declared.run(&call->table, batch, err);
}

static throng_status_t run_parallel(call_t *call, bool alone, throng_error_t *err) {
    system_t *system = call->system;
    for (uint32_t i = 0; i < system->reach_count; i++) {
        const uint32_t flags = THRONG_REFRESH_COPY | (alone && i == 0 ? THRONG_REFRESH_ARRANGE : 0);
        THRONG_TRY(system->reaches[i].space->refresh(system->reaches[i].view, flags, err));
    }
    if (!(system->declared.flags & THRONG_MAIN_THREAD))
        return query_scan(&system->query, run_batch, call, err);
    uint32_t count;
    THRONG_TRY(query_count(&system->query, &count, err));
    return query_visit(&system->query, 0, count, run_batch, call, err);
}

static throng_status_t run_one(call_t *call, throng_batch_t batch, throng_entity_t id,
                               throng_error_t *err) {
    batch.struct_size = sizeof batch;
    batch.count = 1;
    batch.ids = &id;
    throng_error_clear(err);
    return run_batch(call, &batch, err);
}

/* Fisher and Yates's shuffle. No entity has the id THRONG_NONE, so these draws are nobody else's.
 */
static void shuffle(throng_entity_t *ids, uint32_t count, uint64_t key) {
    throng_random_t random = throng_random_for(key, THRONG_NONE);
    for (; count > 1; count--) {
        throng_entity_t *chosen = &ids[throng_random_below(&random, count)];
        const throng_entity_t last = ids[count - 1];
        ids[count - 1] = *chosen;
        *chosen = last;
    }
}

static throng_status_t take_turn(call_t *call, throng_entity_t id, throng_error_t *err) {
    throng_query_t *query = &call->system->query;
    const world_t *world = query->world;
    throng_batch_t batch = {0};
    const throng_status_t status = world->storage->components(
        world->storage_self, id, &batch.components, &batch.component_count, err);
    if (status != THRONG_OK) return status == THRONG_ABSENT ? THRONG_OK : status;
    if (!throng_selector_matches(&query->selector, batch.components, batch.component_count))
        return THRONG_OK;
    return run_one(call, batch, id, err);
}

static throng_status_t run_in_turn(call_t *call, throng_error_t *err) {
    system_t *system = call->system;
    const throng_entity_t *ids;
    uint32_t count;
    THRONG_TRY(query_ids(&system->query, &ids, &count, err));
    if (system->declared.kind == THRONG_EXCLUSIVE_SHUFFLED)
        shuffle(system->query.ids, count, call->table.random_key);
    for (uint32_t i = 0; i < count && call->status == THRONG_OK; i++)
        THRONG_TRY(take_turn(call, ids[i], err));
    return THRONG_OK;
}

static throng_status_t run(system_t *system, bool alone, throng_error_t *err) {
    call_t call;
    throng_error_t mistake;
    THRONG_TRY(call_begin(&call, system, &mistake, err));
    switch (system->declared.kind) {
    case THRONG_PARALLEL: THRONG_TRY(run_parallel(&call, alone, err)); break;
    case THRONG_ONCE:
    case THRONG_EXCLUSIVE: THRONG_TRY(run_one(&call, (throng_batch_t){0}, THRONG_NONE, err)); break;
    default: THRONG_TRY(run_in_turn(&call, err));
    }
    return call_end(&call, err);
}

throng_status_t system_blame(const system_t *system, throng_status_t status, throng_error_t *err) {
    if (status == THRONG_OK) return THRONG_OK;
    if (err->entity != THRONG_NONE) throng_error_prefix(err, "entity %" PRIu64 ": ", err->entity);
    throng_error_prefix(err, "tick %" PRIu64 ", system '%s': ", system->query.world->clock.tick,
                        system->declared.name);
    return status;
}

throng_status_t system_run(system_t *system, bool alone, throng_error_t *err) {
    return system_blame(system, run(system, alone, err), err);
}

throng_status_t system_arrange(system_t *system, throng_error_t *err) {
    const reach_t *first = system->reaches;
    return system->reach_count ? first->space->refresh(first->view, THRONG_REFRESH_ARRANGE, err)
                               : THRONG_OK;
}
