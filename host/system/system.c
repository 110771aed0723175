#include "system/system.h"

#include <stdlib.h>
#include <string.h>
#include <throng/sdk/random.h>
#include <throng/sdk/value.h>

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

/* Gives the number of a variable or a global, as a system's sets have it. */
static throng_status_t find_access(const schema_t *schema, const char *name, uint32_t *out,
                                   throng_error_t *err) {
    const bool dotted = strchr(name, '.');
    const throng_global_info_t *global = schema_find_global(schema, name, dotted ? NULL : err);
    const throng_variable_info_t *variable =
        !global && dotted ? schema_find_variable(schema, name, err) : NULL;
    if (!global && !variable) return THRONG_E_INPUT;
    *out = global ? FIRST_GLOBAL + global->index : variable->id;
    return THRONG_OK;
}

static throng_status_t bind_input(system_t *system, const throng_input_t *input,
                                  throng_error_t *err) {
    if (!input->evaluate)
        return throng_fail(err, THRONG_E_INPUT, "an input has no function; set `evaluate`");
    for (const char *const *name = input->reads; *name; name++) {
        uint32_t id;
        THRONG_TRY(find_access(&system->world->schema, *name, &id, err));
        if (!ids_add(&system->far_reads, id)) return throng_no_memory(err);
    }
    return THRONG_OK;
}

/* What a driver captures is as closed to others as if it wrote it. */
static throng_status_t bind_captures(system_t *system, throng_error_t *err) {
    const schema_t *schema = &system->world->schema;
    for (const char *const *name = system->declared.captures; *name; name++) {
        const throng_component_info_t *component = schema_find_component(schema, *name, NULL);
        uint32_t one;
        if (!component && !strchr(*name, '.') && !schema_find_global(schema, *name, NULL)) {
            throng_hint_t hint = {.wrong = *name};
            throng_hint_offer_all(&hint, &schema->component_names);
            throng_hint_offer_all(&hint, &schema->global_names);
            return throng_fail(err, THRONG_E_INPUT,
                               "it captures '%.200s', which is no component or global; %s", *name,
                               throng_hint_text(&hint, "define it"));
        }
        if (!component) THRONG_TRY(find_access(schema, *name, &one, err));
        for (uint32_t i = 0; i < (component ? component->variable_count : 1); i++) {
            const uint32_t id = component ? component->variables[i] : one;
            if (!ids_add(&system->writes, id) || !ids_add(&system->far_reads, id))
                return throng_no_memory(err);
        }
    }
    return THRONG_OK;
}

static throng_status_t bind_global(system_t *system, const throng_access_t *access,
                                   throng_global_info_t **out, throng_error_t *err) {
    const throng_global_info_t *global = *out =
        schema_find_global(&system->world->schema, access->variable, err);
    if (!global) return THRONG_E_INPUT;
    const throng_type_t type = global->value.type;
    if (system->world->schema.globals.items[global->index]->is_queue)
        return throng_fail(err, THRONG_E_INPUT,
                           "global '%s' is a queue of events; list those in `events`",
                           global->name);
    if (access->type != THRONG_ANY && access->type != type)
        return throng_fail(
            err, THRONG_E_INPUT,
            "global '%s' is %s in the model, and is asked for as %s; make the two agree",
            global->name, throng_type_name(type), throng_type_name(access->type));
    if (access->flags & THRONG_WRITE && system->declared.kind == THRONG_PARALLEL)
        return throng_fail(
            err, THRONG_E_INPUT,
            "a parallel system cannot write global '%s'; use THRONG_ACCUMULATE, or THRONG_ONCE",
            global->name);
    if (access->flags & THRONG_ACCUMULATE && !throng_type_is_number(type))
        return throng_fail(err, THRONG_E_INPUT,
                           "global '%s' is not a number; it cannot be added to", global->name);
    const uint32_t id = FIRST_GLOBAL + global->index, earlier = system->far_reads.count;
    if (!ids_add(&system->far_reads, id) ||
        (access->flags != THRONG_READ && !ids_add(&system->writes, id)))
        return throng_no_memory(err);
    if (system->far_reads.count == earlier)
        return throng_fail(err, THRONG_E_INPUT, "global '%s' is asked for twice; list it once",
                           global->name);
    return THRONG_OK;
}

static throng_status_t bind_globals(system_t *system, throng_error_t *err) {
    while (system->declared.globals[system->global_count].variable) system->global_count++;
    system->globals = THRONG_NEW(&system->arena, throng_global_info_t *, system->global_count);
    system->global_values = THRONG_NEW(&system->arena, throng_value_t, system->global_count);
    system->totals = THRONG_NEW(&system->arena, throng_sum_t *, system->world->threads);
    if (!system->globals || !system->global_values || !system->totals) return throng_no_memory(err);
    for (uint32_t i = 0; i < system->global_count; i++)
        THRONG_TRY(bind_global(system, &system->declared.globals[i], &system->globals[i], err));
    return THRONG_OK;
}

/* Whether a reach starts from its own entities. */
static bool reaches_from_home(const system_t *system) {
    for (uint32_t i = 0; i < system->reach_count; i++)
        if (!(system->reaches[i].declared.flags & THRONG_REACH_ANYONE)) return true;
    return system->reach_count && system->declared.kind != THRONG_ONCE;
}

static throng_status_t check_kind(const system_t *system, throng_error_t *err) {
    const throng_system_t *declared = &system->declared;
    if (!declared->run) return throng_fail(err, THRONG_E_INPUT, "it has no function; set `run`");
    if (declared->kind != THRONG_DRIVER && (*declared->schedules || *declared->captures))
        return throng_fail(err, THRONG_E_INPUT,
                           "only a driver has schedules and captures; change its kind");
    if (declared->kind == THRONG_DRIVER && declared->flags & THRONG_ISSUES_COMMANDS)
        return throng_fail(err, THRONG_E_INPUT,
                           "a driver issues no commands; leave them to a system in its schedules");
    if (declared->kind > THRONG_DRIVER)
        return throng_fail(err, THRONG_E_INPUT, "there is no kind %u; see system.h",
                           declared->kind);
    if (declared->kind != THRONG_PARALLEL &&
        (*declared->with || *declared->without || declared->columns->variable ||
         reaches_from_home(system)))
        return throng_fail(err, THRONG_E_INPUT,
                           "only a parallel system has entities and reaches of its own; %s",
                           declared->kind == THRONG_EXCLUSIVE ? "use `crowds`" : "use inputs");
    if (declared->kind == THRONG_EXCLUSIVE && system->world->cluster)
        return throng_fail(err, THRONG_E_INPUT,
                           "it is exclusive, so it needs the whole world in one process; use a "
                           "parallel form of it, or run without a cluster");
    if (declared->kind != THRONG_EXCLUSIVE && system->crowd_count)
        return throng_fail(err, THRONG_E_INPUT,
                           "only an exclusive system has crowds; change its kind");
    return THRONG_OK;
}

/* Its entities' inboxes are a variable of the first component that it names. */
static throng_status_t bind_events(system_t *system, throng_error_t *err) {
    const throng_system_t *declared = &system->declared;
    world_t *world = system->world;
    system->listens = *declared->events;
    if (!system->listens) return THRONG_OK;
    if (declared->kind != THRONG_PARALLEL)
        return listener_init(&system->listener, world, declared->name, declared->events, NULL,
                             THRONG_NO_COMPONENT, err);
    throng_component_t home = *declared->with
                                  ? schema_find_component(&world->schema, *declared->with, NULL)->id
                                  : THRONG_NO_COMPONENT;
    THRONG_EACH(column, &system->query.columns) {
        if (home == THRONG_NO_COMPONENT && !(column->flags & THRONG_OPTIONAL))
            home = world->schema.variables.items[column->variable]->component;
    }
    if (home == THRONG_NO_COMPONENT)
        return throng_fail(err, THRONG_E_INPUT,
                           "it listens, but its entities have nowhere to keep events; name a "
                           "component in `with`");
    return listener_init(&system->listener, world, declared->name, declared->events, &system->query,
                         home, err);
}

static throng_status_t bind(system_t *system, world_t *world, throng_error_t *err) {
    const throng_system_t *declared = &system->declared;
    THRONG_TRY(check_kind(system, err));
    const throng_filter_t filter = {sizeof filter, declared->with, declared->without,
                                    declared->columns};
    THRONG_TRY(query_init(&system->query, world, &filter, err));
    for (uint32_t i = 0; i < system->reach_count; i++)
        THRONG_TRY(system_bind_reach(system, &system->reaches[i], err));
    THRONG_TRY(bind_globals(system, err));
    for (uint32_t i = 0; i < system->input_count; i++)
        THRONG_TRY(bind_input(system, &system->inputs[i], err));
    if (declared->when) THRONG_TRY(bind_input(system, declared->when, err));
    THRONG_TRY(bind_captures(system, err));
    if (system_is_exclusive(system))
        THRONG_TRY(crowds_init(&system->crowds, world, system->crowd_filters, system->crowd_count,
                               &system->arena, err));
    if ((system_defers(system) || system_is_exclusive(system)) &&
        !outbox_init(&system->outbox, world))
        return throng_no_memory(err);
    THRONG_TRY(bind_events(system, err));
    if (declared->fuse) THRONG_TRY(fuse_bind(system, err));
    if (!declared->fuse) query_let_text_go(&system->query); /* a fuse keeps it, to undo a run */
    system->run = declared->run;
    system->audits = true;
    system->bare = (declared->kind == THRONG_ONCE || system_is_driver(system)) &&
                   !system->reach_count && !system->input_count && !system->global_count &&
                   !system->listens && !declared->fuse && !declared->conclude;
    system->random_key = throng_key(world->clock.seed, "system", declared->name);
    call_init(system);
    return note_own(system, err);
}

throng_status_t system_create(world_t *world, const throng_system_t *declared, system_t **out,
                              throng_error_t *err) {
    enum { LINE_BYTES = 64 };
    system_t *system = aligned_alloc(LINE_BYTES, (sizeof *system / LINE_BYTES + 1) * LINE_BYTES);
    if (!system && THRONG_HAS(throng_system_t, declared, release))
        declared->release(declared->data);
    if (!system) return throng_no_memory(err);
    *system = (system_t){.world = world};
    pthread_mutex_init(&system->lock, NULL);
    THRONG_COPY_TAGGED(&system->declared, declared);
    throng_status_t status =
        throng_name_check("system", system->declared.name ? system->declared.name : "", err);
    if (status != THRONG_OK) return system_destroy(system), status;
    status = system_keep_declaration(system) ? bind(system, world, err) : throng_no_memory(err);
    if (status == THRONG_OK) return *out = system, THRONG_OK;
    throng_error_prefix(err, "system '%s': ", declared->name);
    system_destroy(system);
    return status;
}

void system_destroy(system_t *system) {
    system_close(system);
    if (system->declared.release) system->declared.release(system->declared.data);
    outbox_fini(&system->outbox);
    fuse_fini(system);
    crowds_fini(&system->crowds);
    listener_fini(&system->listener);
    for (uint32_t slot = 0; system->totals && slot < system->world->threads; slot++)
        free(system->totals[slot]);
    query_fini(&system->query);
    free(system->reads.items);
    free(system->writes.items);
    free(system->far_reads.items);
    throng_arena_fini(&system->arena);
    free(system);
}

/* Excluding a component that the other needs keeps their own entities apart, but not their reach.
 */
static bool disturbs(const system_t *writer, const system_t *reader, uint32_t *over) {
    if (ids_meet(&writer->writes, &reader->far_reads, over)) return true;
    return ids_meet(&writer->writes, &reader->reads, over) &&
           !ids_meet(&writer->query.with, &reader->query.without, NULL) &&
           !ids_meet(&writer->query.without, &reader->query.with, NULL);
}

bool systems_conflict(const system_t *a, const system_t *b, uint32_t *over) {
    return disturbs(a, b, over) || disturbs(b, a, over);
}

throng_status_t system_open(system_t *system, throng_error_t *err) {
    for (uint32_t i = 0; i < system->reach_count; i++) {
        reach_t *reach = &system->reaches[i];
        if (reach->view) continue;
        const throng_status_t status = reach->space->open(reach->space->self, &reach->declared,
                                                          &system->own, &reach->view, err);
        if (status != THRONG_OK)
            return throng_error_prefix(err, "system '%s': ", system->declared.name), status;
        for (uint32_t axis = 0; axis < THRONG_AXES_MAX; axis++)
            reach->view->own_axes[axis] = reach->own_axes[axis];
        reach->view->own_tie = reach->own_tie;
        reach->view->column_count = reach->column_count;
        system->views[i] = reach->view;
    }
    THRONG_TRY(listener_open(&system->listener, err));
    return query_select(&system->query, err);
}

void system_close(system_t *system) {
    for (uint32_t i = 0; i < system->reach_count; i++) {
        reach_t *reach = &system->reaches[i];
        if (reach->view) reach->space->close(reach->view);
        reach->view = NULL;
    }
}
