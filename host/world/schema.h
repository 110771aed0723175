/* The schema: the parameters, components, variables, globals and prefabs of a world. It only grows.
 */
#ifndef HOST_SCHEMA_H
#define HOST_SCHEMA_H

#include <throng/sdk/arena.h>
#include <throng/sdk/list.h>
#include <throng/sdk/names.h>
#include <throng/world.h>

typedef THRONG_LIST(uint32_t) ids_t;

typedef struct component {
    throng_component_info_t info;
    ids_t variables;
} component_t;

/* Starts zeroed. */
typedef struct schema {
    THRONG_LIST(throng_parameter_t *) parameters;
    THRONG_LIST(component_t *) components;
    THRONG_LIST(throng_variable_info_t *) variables;
    THRONG_LIST(throng_global_t *) globals;
    THRONG_LIST(throng_prefab_info_t *) prefabs;
    throng_map_t parameter_names, component_names, variable_names, global_names, prefab_names;
    throng_arena_t arena;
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
throng_global_t *schema_find_global(const schema_t *schema, const char *name, throng_error_t *err);
const throng_prefab_info_t *schema_find_prefab(const schema_t *schema, const char *name,
                                               throng_error_t *err);
const throng_parameter_t *schema_find_parameter(const schema_t *schema, const char *name,
                                                throng_error_t *err);
const throng_component_info_t *schema_find_component(const schema_t *schema, const char *name,
                                                     throng_error_t *err);
const throng_variable_info_t *schema_find_variable(const schema_t *schema, const char *name,
                                                   throng_error_t *err);

/* Sets of ids, kept ascending. `ids_add` is false when memory runs out. */
bool ids_add(ids_t *set, uint32_t id);
/* Whether the sets meet; if so `*shared`, unless null, is the lowest id in both. */
bool ids_meet(const ids_t *a, const ids_t *b, uint32_t *shared);

#endif
