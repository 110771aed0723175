/* The schema: the parameters, components, variables, globals, prefabs and events of a world. It
 * only grows. */
#ifndef HOST_SCHEMA_H
#define HOST_SCHEMA_H

#include "world/ids.h"

#include <throng/sdk/arena.h>
#include <throng/sdk/names.h>
#include <throng/world.h>

typedef struct component {
    throng_component_info_t info;
    ids_t variables;
} component_t;

typedef struct global {
    throng_global_info_t info;
    THRONG_LIST(uint64_t) items; /* hold the bytes of text or a list */
    uint64_t *replaced;          /* the items before, which another value may yet be copied from */
    bool is_queue;
    bool is_fuse; /* so it is hashed only while it is true */
} global_t;

typedef struct prefab {
    throng_prefab_info_t info;
    const char *key; /* in the map of names */
    ids_t components;
    const throng_access_t *columns; /* for its fields */
} prefab_t;

typedef struct event {
    throng_event_info_t info;
    uint64_t key; /* stands for it in queues, as it depends on the name alone */
} event_t;

/* Starts zeroed. */
typedef struct schema {
    THRONG_LIST(throng_parameter_t *) parameters;
    THRONG_LIST(component_t *) components;
    THRONG_LIST(throng_variable_info_t *) variables;
    THRONG_LIST(global_t *) globals;
    THRONG_LIST(prefab_t *) prefabs;
    THRONG_LIST(event_t *) events;
    throng_map_t parameter_names, component_names, variable_names, global_names, prefab_names,
        event_names;
    bool swapping, restoring; /* either way, what exists may be declared again */
    throng_arena_t lasting;   /* for components and variables, whose numbers are never given back */
    throng_arena_t arena;     /* for the rest */
} schema_t;

void schema_fini(schema_t *schema);

/* These are the slots of throng_world_t with the same names. */
throng_status_t schema_add_parameter(schema_t *schema, const throng_parameter_t *parameter,
                                     throng_error_t *err);
throng_status_t schema_add_component(schema_t *schema, const char *name, throng_component_t *out,
                                     throng_error_t *err);
throng_status_t schema_add_variable(schema_t *schema, throng_component_t component,
                                    const char *name, throng_type_t type,
                                    const throng_value_t *initial, throng_error_t *err);
throng_status_t schema_add_global(schema_t *schema, const char *name, const throng_value_t *initial,
                                  throng_error_t *err);
throng_status_t schema_add_prefab(schema_t *schema, const char *name, const char *const *components,
                                  throng_error_t *err);
throng_status_t schema_derive_prefab(schema_t *schema, const char *name,
                                     const char *const *variables, throng_prefab_t *out,
                                     throng_error_t *err);
throng_status_t schema_add_event(schema_t *schema, const char *name, const throng_field_t *fields,
                                 throng_event_t *out, throng_error_t *err);
const throng_event_info_t *schema_find_event(const schema_t *schema, const char *name,
                                             throng_error_t *err);
throng_global_info_t *schema_find_global(const schema_t *schema, const char *name,
                                         throng_error_t *err);
const throng_prefab_info_t *schema_find_prefab(const schema_t *schema, const char *name,
                                               throng_error_t *err);
const throng_parameter_t *schema_find_parameter(const schema_t *schema, const char *name,
                                                throng_error_t *err);
const throng_component_info_t *schema_find_component(const schema_t *schema, const char *name,
                                                     throng_error_t *err);
const throng_variable_info_t *schema_find_variable(const schema_t *schema, const char *name,
                                                   throng_error_t *err);

static inline bool schema_allows_repeats(const schema_t *schema) {
    return schema->swapping || schema->restoring;
}

/* How many of each there were at some time. */
typedef struct extent {
    uint32_t parameters, components, variables, globals, prefabs, events;
    throng_arena_spot_t mark;
} extent_t;

extent_t schema_extent(const schema_t *schema);
/* Takes back all that came later, which nothing may be using. */
void schema_withdraw(schema_t *schema, extent_t extent);
/* Just one, which nothing may be using. Later globals move down, so no system may use those. */
void schema_withdraw_global(schema_t *schema, global_t *global);
void schema_withdraw_variable(schema_t *schema, throng_variable_t id);
/* A global that is an empty list of i64, for events to wait in. */
throng_status_t schema_add_queue(schema_t *schema, const char *name, throng_error_t *err);
/* Converts the value, and copies any text. */
throng_status_t global_set(global_t *global, throng_value_t value, throng_error_t *err);

#endif
