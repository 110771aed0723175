#include "schedule/system.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <throng/sdk/random.h>

/* Each `keep_` replaces a borrowed pointer with a copy, and is false when memory runs out. */

static bool keep_string(throng_arena_t *arena, const char **string) {
    *string = throng_arena_string(arena, *string);
    return *string != NULL;
}

static bool keep_names(throng_arena_t *arena, const char *const **names) {
    size_t count = 0;
    while (*names && (*names)[count]) count++;
    const char **copy = THRONG_NEW(arena, const char *, count + 1);
    for (size_t i = 0; copy && i < count; i++) {
        copy[i] = (*names)[i];
        if (!keep_string(arena, &copy[i])) return false;
    }
    *names = copy;
    return copy != NULL;
}

static bool keep_columns(throng_arena_t *arena, const throng_access_t **columns) {
    size_t count = 0;
    while (*columns && (*columns)[count].variable) count++;
    throng_access_t *copy = THRONG_NEW(arena, throng_access_t, count + 1);
    for (size_t i = 0; copy && i < count; i++) {
        copy[i] = (*columns)[i];
        if (!keep_string(arena, &copy[i].variable)) return false;
    }
    *columns = copy;
    return copy != NULL;
}

static bool keep_reaches(system_t *system) {
    const throng_reach_t *const *declared = system->declared.reaches;
    while (declared && declared[system->reach_count]) system->reach_count++;
    system->declared.reaches = NULL;
    system->reaches = THRONG_NEW(&system->arena, reach_t, system->reach_count);
    system->views = THRONG_NEW(&system->arena, const throng_near_t *, system->reach_count);
    if (!system->reaches || !system->views) return system->reach_count = 0, false;
    for (uint32_t i = 0; declared && i < system->reach_count; i++) {
        throng_reach_t *reach = &system->reaches[i].declared;
        THRONG_COPY_TAGGED(reach, declared[i]);
        if (!reach->space) reach->space = "";
        if (!keep_string(&system->arena, &reach->space) ||
            !keep_names(&system->arena, &reach->with) ||
            !keep_columns(&system->arena, &reach->columns))
            return false;
    }
    return true;
}

static bool keep_declaration(system_t *system) {
    throng_arena_t *arena = &system->arena;
    throng_system_t *declared = &system->declared;
    if (!declared->schedule) declared->schedule = "main";
    return keep_string(arena, &declared->name) && keep_string(arena, &declared->schedule) &&
           keep_names(arena, &declared->with) && keep_names(arena, &declared->without) &&
           keep_names(arena, &declared->before) && keep_names(arena, &declared->after) &&
           keep_columns(arena, &declared->columns) && keep_reaches(system);
}

static throng_status_t note_far_reads(system_t *system, const throng_query_t *others,
                                      throng_error_t *err) {
    THRONG_EACH(column, &others->columns) {
        if (column->flags != THRONG_READ)
            return throng_fail(err, THRONG_E_INPUT,
                               "a reach can only read; declare %s in it as THRONG_READ",
                               others->world->schema.variables.items[column->variable]->name);
        if (!ids_add(&system->far_reads, column->variable)) return throng_no_memory(err);
    }
    return THRONG_OK;
}

/* Finding neighbours reads the position of the system's own entities, and of the others. */
static throng_status_t bind_reach(system_t *system, reach_t *reach, throng_error_t *err) {
    world_t *world = system->query.world;
    reach->space = world_find_space(world, reach->declared.space, err);
    if (!reach->space) return THRONG_E_INPUT;
    if (!(reach->declared.radius >= 0) || isinf(reach->declared.radius))
        return throng_fail(err, THRONG_E_INPUT, "its radius is %g; use a finite number from 0 up",
                           reach->declared.radius);
    for (uint32_t i = 0; i < reach->space->dimensions; i++) {
        const throng_variable_info_t *axis =
            schema_find_variable(&world->schema, reach->space->axes[i], err);
        if (!axis) return THRONG_E_INPUT;
        if (!query_add_column(&system->query, (throng_use_t){axis->id, THRONG_READ},
                              &reach->own_axes[i]) ||
            !ids_add(&system->far_reads, axis->id))
            return throng_no_memory(err);
    }
    throng_query_t others;
    const throng_filter_t filter = {sizeof filter, .with = reach->declared.with,
                                    .columns = reach->declared.columns};
    throng_status_t status = query_init(&others, world, &filter, err);
    if (status == THRONG_OK) status = note_far_reads(system, &others, err);
    query_fini(&others);
    return status;
}

static throng_status_t note_own(system_t *system, throng_error_t *err) {
    const throng_query_t *query = &system->query;
    const schema_t *schema = &query->world->schema;
    uint32_t both;
    if (ids_meet(&query->with, &query->without, &both))
        return throng_fail(err, THRONG_E_INPUT,
                           "it both needs and excludes '%s'; remove one of the two",
                           schema->components.items[both]->info.name);
    THRONG_EACH(column, &query->columns) {
        if (!ids_add(&system->reads, column->variable) ||
            (column->flags & THRONG_WRITE && !ids_add(&system->writes, column->variable)))
            return throng_no_memory(err);
    }
    const char **with = THRONG_NEW(&system->arena, const char *, query->with.count + 1);
    if (!with) return throng_no_memory(err);
    for (uint32_t i = 0; i < query->with.count; i++)
        with[i] = schema->components.items[query->with.items[i]]->info.name;
    system->own =
        (throng_filter_t){sizeof system->own, .with = with, .without = system->declared.without};
    return THRONG_OK;
}

static throng_status_t bind(system_t *system, world_t *world, throng_error_t *err) {
    const throng_system_t *declared = &system->declared;
    if (!declared->run) return throng_fail(err, THRONG_E_INPUT, "it has no function; set `run`");
    if (!keep_declaration(system)) return throng_no_memory(err);
    const throng_filter_t filter = {sizeof filter, declared->with, declared->without,
                                    declared->columns};
    THRONG_TRY(query_init(&system->query, world, &filter, err));
    for (uint32_t i = 0; i < system->reach_count; i++)
        THRONG_TRY(bind_reach(system, &system->reaches[i], err));
    system->random_key = throng_key(world->clock.seed, "system", declared->name);
    return note_own(system, err);
}

throng_status_t system_create(world_t *world, const throng_system_t *declared, system_t **out,
                              throng_error_t *err) {
    THRONG_TRY(throng_name_check(
        "system", THRONG_HAS(throng_system_t, declared, name) ? declared->name : "", err));
    system_t *system = calloc(1, sizeof *system);
    if (!system) return throng_no_memory(err);
    THRONG_COPY_TAGGED(&system->declared, declared);
    const throng_status_t status = bind(system, world, err);
    if (status == THRONG_OK) return *out = system, THRONG_OK;
    throng_error_prefix(err, "system '%s': ", declared->name);
    system_destroy(system);
    return status;
}

void system_destroy(system_t *system) {
    system_close(system);
    query_fini(&system->query);
    free(system->reads.items);
    free(system->writes.items);
    free(system->far_reads.items);
    throng_arena_fini(&system->arena);
    free(system);
}

/* Excluding a component that the other needs keeps their own entities apart, but not their reach.
 */
static bool disturbs(const system_t *writer, const system_t *reader, throng_variable_t *variable) {
    if (ids_meet(&writer->writes, &reader->far_reads, variable)) return true;
    return ids_meet(&writer->writes, &reader->reads, variable) &&
           !ids_meet(&writer->query.with, &reader->query.without, NULL) &&
           !ids_meet(&writer->query.without, &reader->query.with, NULL);
}

bool systems_conflict(const system_t *a, const system_t *b, throng_variable_t *variable) {
    return disturbs(a, b, variable) || disturbs(b, a, variable);
}

throng_status_t system_open(system_t *system, throng_error_t *err) {
    for (uint32_t i = 0; i < system->reach_count; i++) {
        reach_t *reach = &system->reaches[i];
        if (reach->view) continue;
        THRONG_TRY(reach->space->open(reach->space->self, &reach->declared, &system->own,
                                      &reach->view, err));
        for (uint32_t axis = 0; axis < THRONG_AXES_MAX; axis++)
            reach->view->own_axes[axis] = reach->own_axes[axis];
        system->views[i] = reach->view;
    }
    return query_select(&system->query, err);
}

void system_close(system_t *system) {
    for (uint32_t i = 0; i < system->reach_count; i++) {
        reach_t *reach = &system->reaches[i];
        if (reach->view) reach->space->close(reach->view);
        reach->view = NULL;
    }
}

throng_status_t system_arrange(system_t *system, throng_error_t *err) {
    const reach_t *first = system->reaches;
    return system->reach_count ? first->space->refresh(first->view, THRONG_REFRESH_ARRANGE, err)
                               : THRONG_OK;
}

typedef struct run {
    const system_t *system;
    throng_call_t call;
} run_t;

static throng_status_t run_batch(void *context, const throng_batch_t *batch, throng_error_t *err) {
    const run_t *run = context;
    return run->system->declared.run(&run->call, batch, err);
}

throng_status_t system_run(system_t *system, bool alone, throng_error_t *err) {
    const uint64_t tick = system->query.world->clock.tick;
    run_t run = {system,
                 {sizeof run.call, system->declared.data, tick,
                  throng_key_with(system->random_key, tick), system->views}};
    throng_status_t status = THRONG_OK;
    for (uint32_t i = 0; i < system->reach_count && status == THRONG_OK; i++) {
        const uint32_t flags = THRONG_REFRESH_COPY | (alone && i == 0 ? THRONG_REFRESH_ARRANGE : 0);
        status = system->reaches[i].space->refresh(system->reaches[i].view, flags, err);
    }
    if (status == THRONG_OK) status = query_scan(&system->query, run_batch, &run, err);
    if (status == THRONG_OK) return THRONG_OK;
    if (err->entity != THRONG_NONE) throng_error_prefix(err, "entity %" PRIu64 ": ", err->entity);
    throng_error_prefix(err, "tick %" PRIu64 ", system '%s': ", tick, system->declared.name);
    return status;
}
