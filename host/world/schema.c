#include "world/schema.h"

#include <stdlib.h>
#include <string.h>
#include <throng/sdk/value.h>

enum {
    PARAMETERS_MAX = 65536,
    COMPONENTS_MAX = 4096,
    VARIABLES_MAX = 16384,
    GLOBALS_MAX = 16384,
    PREFABS_MAX = 4096
};

void schema_fini(schema_t *schema) {
    THRONG_EACH(component, &schema->components) free((*component)->variables.items);
    free(schema->parameters.items);
    free(schema->components.items);
    free(schema->variables.items);
    free(schema->globals.items);
    free(schema->prefabs.items);
    throng_map_fini(&schema->global_names);
    throng_map_fini(&schema->prefab_names);
    throng_map_fini(&schema->parameter_names);
    throng_map_fini(&schema->component_names);
    throng_map_fini(&schema->variable_names);
    throng_arena_fini(&schema->arena);
}

static throng_status_t check_new(const throng_map_t *names, const char *what, const char *name,
                                 uint32_t limit, throng_error_t *err) {
    if (throng_map_find(names, name))
        return throng_fail(err, THRONG_E_INPUT,
                           "%s '%s' is already defined; remove or rename one of the two", what,
                           name);
    if (names->count == limit)
        return throng_fail(err, THRONG_E_INPUT, "a world has at most %u %ss; remove some", limit,
                           what);
    return THRONG_OK;
}

static bool keep_text(throng_arena_t *arena, throng_value_t *value) {
    if (value->type != THRONG_STR) return true;
    value->as.text.data = throng_arena_copy(arena, value->as.text.data, value->as.text.size_bytes);
    return value->as.text.data != NULL;
}

throng_status_t schema_add_parameter(schema_t *schema, const throng_parameter_t *parameter,
                                     throng_error_t *err) {
    THRONG_TRY(throng_name_check("parameter", parameter->name, err));
    THRONG_TRY(
        check_new(&schema->parameter_names, "parameter", parameter->name, PARAMETERS_MAX, err));
    throng_parameter_t *copy = THRONG_NEW(&schema->arena, throng_parameter_t, 1);
    if (!copy) return throng_no_memory(err);
    *copy = (throng_parameter_t){sizeof *copy, throng_arena_string(&schema->arena, parameter->name),
                                 parameter->value, parameter->place};
    if (copy->place.file) copy->place.file = throng_arena_string(&schema->arena, copy->place.file);
    if (!copy->name || !keep_text(&schema->arena, &copy->value) ||
        !THRONG_PUSH(&schema->parameters, copy) ||
        !throng_map_put(&schema->parameter_names, copy->name, copy))
        return throng_no_memory(err);
    return THRONG_OK;
}

throng_status_t schema_add_component(schema_t *schema, const char *name, throng_component_t *out,
                                     throng_error_t *err) {
    THRONG_TRY(throng_name_check("component", name, err));
    THRONG_TRY(check_new(&schema->component_names, "component", name, COMPONENTS_MAX, err));
    component_t *component = THRONG_NEW(&schema->arena, component_t, 1);
    if (!component) return throng_no_memory(err);
    *out = schema->components.count;
    component->info = (throng_component_info_t){.struct_size = sizeof component->info,
                                                .id = *out,
                                                .name = throng_arena_string(&schema->arena, name)};
    if (!component->info.name || !THRONG_PUSH(&schema->components, component) ||
        !throng_map_put(&schema->component_names, component->info.name, &component->info))
        return throng_no_memory(err);
    return THRONG_OK;
}

throng_status_t schema_add_variable(schema_t *schema, throng_component_t component,
                                    const char *name, throng_type_t type,
                                    const throng_value_t *initial, throng_error_t *err) {
    THRONG_TRY(throng_name_check("variable", name, err));
    if (component >= schema->components.count || throng_type_bytes(type) == 0)
        return throng_fail(err, THRONG_E_INPUT,
                           "variable '%s' needs a component and a type that exist", name);
    component_t *owner = schema->components.items[component];
    throng_variable_info_t *variable = THRONG_NEW(&schema->arena, throng_variable_info_t, 1);
    const char *full_name = throng_arena_format(&schema->arena, "%s.%s", owner->info.name, name);
    if (!variable || !full_name) return throng_no_memory(err);
    THRONG_TRY(check_new(&schema->variable_names, "variable", full_name, VARIABLES_MAX, err));

    *variable = (throng_variable_info_t){.struct_size = sizeof *variable,
                                         .id = schema->variables.count,
                                         .name = full_name,
                                         .short_name = strchr(full_name, '.') + 1,
                                         .component = component,
                                         .type = type,
                                         .has_default = initial != NULL,
                                         .initial = {.type = type, .as.text = {0}}};
    if (initial) variable->initial = *initial;
    THRONG_TRY(throng_value_convert(&variable->initial, type, err));
    if (!keep_text(&schema->arena, &variable->initial) ||
        !THRONG_PUSH(&schema->variables, variable) ||
        !throng_map_put(&schema->variable_names, full_name, variable) ||
        !THRONG_PUSH(&owner->variables, variable->id))
        return throng_no_memory(err);
    owner->info.variables = owner->variables.items;
    owner->info.variable_count = owner->variables.count;
    return THRONG_OK;
}

throng_status_t schema_add_global(schema_t *schema, const char *name, const throng_value_t *initial,
                                  throng_error_t *err) {
    THRONG_TRY(throng_name_check("global", name, err));
    THRONG_TRY(check_new(&schema->global_names, "global", name, GLOBALS_MAX, err));
    if (throng_map_find(&schema->parameter_names, name))
        return throng_fail(err, THRONG_E_INPUT, "'%s' is a parameter too; rename one of the two",
                           name);
    if (initial->type == THRONG_STR || throng_type_bytes(initial->type) == 0)
        return throng_fail(err, THRONG_E_INPUT,
                           "global '%s' cannot be %s; make it a number, a truth or an entity", name,
                           throng_type_name(initial->type));
    throng_global_t *global = THRONG_NEW(&schema->arena, throng_global_t, 1);
    if (!global) return throng_no_memory(err);
    *global = (throng_global_t){sizeof *global, schema->globals.count,
                                throng_arena_string(&schema->arena, name), *initial};
    THRONG_TRY(throng_value_convert(&global->value, initial->type, err));
    if (!global->name || !THRONG_PUSH(&schema->globals, global) ||
        !throng_map_put(&schema->global_names, global->name, global))
        return throng_no_memory(err);
    return THRONG_OK;
}

throng_status_t schema_add_prefab(schema_t *schema, const char *name, const char *const *components,
                                  throng_error_t *err) {
    THRONG_TRY(throng_name_check("prefab", name, err));
    THRONG_TRY(check_new(&schema->prefab_names, "prefab", name, PREFABS_MAX, err));
    const size_t count = throng_names_count(components);
    throng_prefab_info_t *prefab = THRONG_NEW(&schema->arena, throng_prefab_info_t, 1);
    const char **names = THRONG_NEW(&schema->arena, const char *, count + 1);
    if (!prefab || !names) return throng_no_memory(err);
    for (size_t i = 0; i < count; i++) {
        const throng_component_info_t *component =
            schema_find_component(schema, components[i], err);
        if (!component) return THRONG_E_INPUT;
        names[i] = component->name;
    }
    *prefab = (throng_prefab_info_t){sizeof *prefab, schema->prefabs.count,
                                     throng_arena_string(&schema->arena, name), names};
    if (!prefab->name || !THRONG_PUSH(&schema->prefabs, prefab) ||
        !throng_map_put(&schema->prefab_names, prefab->name, prefab))
        return throng_no_memory(err);
    return THRONG_OK;
}

/* `section` is where a model would define one. */
static void *find(const throng_map_t *names, const char *what, const char *section,
                  const char *name, throng_error_t *err) {
    void *found = throng_map_find(names, name);
    if (found || !err) return found;
    throng_hint_t hint = {.wrong = name};
    throng_hint_offer_all(&hint, names);
    const char *advice = throng_hint_text(&hint, NULL);
    throng_error_set(err, "unknown %s '%.200s'; %s%s", what, name,
                     advice ? advice : "define it under ", advice ? "" : section);
    return NULL;
}

const throng_parameter_t *schema_find_parameter(const schema_t *schema, const char *name,
                                                throng_error_t *err) {
    return find(&schema->parameter_names, "parameter", "[params]", name, err);
}

const throng_component_info_t *schema_find_component(const schema_t *schema, const char *name,
                                                     throng_error_t *err) {
    return find(&schema->component_names, "component", "[components.NAME]", name, err);
}

throng_global_t *schema_find_global(const schema_t *schema, const char *name, throng_error_t *err) {
    return find(&schema->global_names, "global", "[globals]", name, err);
}

const throng_prefab_info_t *schema_find_prefab(const schema_t *schema, const char *name,
                                               throng_error_t *err) {
    return find(&schema->prefab_names, "prefab", "[prefabs.NAME]", name, err);
}

const throng_variable_info_t *schema_find_variable(const schema_t *schema, const char *name,
                                                   throng_error_t *err) {
    const throng_variable_info_t *found = throng_map_find(&schema->variable_names, name);
    if (found || !err) return found;
    throng_hint_t hint = {.wrong = name};
    THRONG_EACH(variable, &schema->variables) {
        throng_hint_offer(&hint, (*variable)->name);
        if (!hint.nearest && throng_name_same(name, (*variable)->short_name))
            hint.nearest = (*variable)->name;
    }
    throng_error_set(err, "unknown variable '%.200s'; %s", name,
                     throng_hint_text(&hint, "define it under [components.NAME]"));
    return NULL;
}

bool ids_add(ids_t *set, uint32_t id) {
    if (throng_sorted_has(set->items, set->count, id)) return true;
    if (!THRONG_PUSH(set, id)) return false;
    uint32_t at = set->count - 1;
    for (; at && set->items[at - 1] > id; at--) set->items[at] = set->items[at - 1];
    set->items[at] = id;
    return true;
}

bool ids_meet(const ids_t *a, const ids_t *b, uint32_t *shared) {
    for (uint32_t i = 0, j = 0; i < a->count && j < b->count;) {
        if (a->items[i] == b->items[j]) {
            if (shared) *shared = a->items[i];
            return true;
        }
        if (a->items[i] < b->items[j])
            i++;
        else
            j++;
    }
    return false;
}
