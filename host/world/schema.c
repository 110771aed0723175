#include "world/schema.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <throng/sdk/random.h>
#include <throng/sdk/value.h>

enum {
    PARAMETERS_MAX = 65536,
    COMPONENTS_MAX = 4096,
    VARIABLES_MAX = 16384,
    GLOBALS_MAX = 16384,
    PREFABS_MAX = 4096,
    EVENTS_MAX = 4096
};

static void global_fini(global_t *global) {
    free(global->items.items);
    free(global->replaced);
}

void schema_fini(schema_t *schema) {
    THRONG_EACH(component, &schema->components) free((*component)->variables.items);
    THRONG_EACH(global, &schema->globals) global_fini(*global);
    THRONG_EACH(prefab, &schema->prefabs) free((*prefab)->components.items);
    free(schema->events.items);
    throng_map_fini(&schema->event_names);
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
    throng_arena_fini(&schema->lasting);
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

static throng_status_t check_type(const char *name, throng_type_t known, throng_type_t declared,
                                  throng_error_t *err) {
    if (known == declared) return THRONG_OK;
    return throng_fail(err, THRONG_E_INPUT, "%s is %s in the running world; keep that type", name,
                       throng_type_name(known));
}

static throng_status_t refuse_twin(const char *name, throng_error_t *err) {
    return throng_fail(
        err, THRONG_E_INPUT,
        "'%s' would be both a variable and a global; rename the component or the driver", name);
}

static bool keep_text(throng_arena_t *arena, throng_value_t *value) {
    if (!throng_type_is_indirect(value->type)) return true;
    value->as.text.data = throng_arena_copy(arena, value->as.text.data, value->as.text.size_bytes);
    return value->as.text.data != NULL;
}

throng_status_t schema_add_parameter(schema_t *schema, const throng_parameter_t *parameter,
                                     throng_error_t *err) {
    THRONG_TRY(throng_name_check("parameter", parameter->name, err));
    if (schema_allows_repeats(schema) && schema_find_parameter(schema, parameter->name, NULL))
        return THRONG_OK;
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
    const throng_component_info_t *known = schema_find_component(schema, name, NULL);
    if (known && schema_allows_repeats(schema)) return *out = known->id, THRONG_OK;
    THRONG_TRY(check_new(&schema->component_names, "component", name, COMPONENTS_MAX, err));
    component_t *component = THRONG_NEW(&schema->lasting, component_t, 1);
    if (!component) return throng_no_memory(err);
    *out = schema->components.count;
    component->info =
        (throng_component_info_t){.struct_size = sizeof component->info,
                                  .id = *out,
                                  .name = throng_arena_string(&schema->lasting, name)};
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
    char full_name[2 * (THRONG_NAME_MAX + 1)];
    snprintf(full_name, sizeof full_name, "%s.%s", owner->info.name, name);
    const throng_variable_info_t *known = schema_find_variable(schema, full_name, NULL);
    if (known && schema_allows_repeats(schema))
        return check_type(full_name, known->type, type, err);
    if (schema_find_global(schema, full_name, NULL)) return refuse_twin(full_name, err);
    THRONG_TRY(check_new(&schema->variable_names, "variable", full_name, VARIABLES_MAX, err));

    throng_variable_info_t *variable = THRONG_NEW(&schema->lasting, throng_variable_info_t, 1);
    name = throng_arena_string(&schema->lasting, full_name);
    if (!variable || !name) return throng_no_memory(err);
    *variable = (throng_variable_info_t){.struct_size = sizeof *variable,
                                         .id = schema->variables.count,
                                         .name = name,
                                         .short_name = strchr(name, '.') + 1,
                                         .component = component,
                                         .type = type,
                                         .has_default = initial != NULL,
                                         .initial = {.type = type, .as.text = {0}}};
    if (initial) variable->initial = *initial;
    THRONG_TRY(throng_value_convert(&variable->initial, type, err));
    if (!keep_text(&schema->lasting, &variable->initial) ||
        !THRONG_PUSH(&schema->variables, variable) ||
        !throng_map_put(&schema->variable_names, name, variable) ||
        !THRONG_PUSH(&owner->variables, variable->id))
        return throng_no_memory(err);
    owner->info.variables = owner->variables.items;
    owner->info.variable_count = owner->variables.count;
    return THRONG_OK;
}

throng_status_t global_set(global_t *global, throng_value_t value, throng_error_t *err) {
    THRONG_TRY(throng_value_convert(&value, global->info.value.type, err));
    if (throng_type_is_indirect(value.type)) {
        const throng_text_t text = value.as.text;
        if (throng_text_equal(text, global->info.value.as.text)) return THRONG_OK;
        __typeof__(global->items) items = {0};
        if (!THRONG_RESERVE(&items, text.size_bytes / sizeof *items.items + 1))
            return throng_no_memory(err);
        items.count = (uint32_t)(text.size_bytes / sizeof *items.items);
        items.items[items.count] = 0;
        if (text.size_bytes) memcpy(items.items, text.data, text.size_bytes);
        free(global->replaced);
        global->replaced = global->items.items;
        global->items = items;
        value.as.text.data = (const char *)items.items;
    }
    global->info.value = value;
    return THRONG_OK;
}

throng_status_t schema_add_global(schema_t *schema, const char *name, const throng_value_t *initial,
                                  throng_error_t *err) {
    THRONG_TRY(throng_dotted_name_check("global", name, 2, err));
    if (throng_type_bytes(initial->type) == 0)
        return throng_fail(err, THRONG_E_INPUT, "global '%s' needs a type that exists", name);
    const throng_global_info_t *known = schema_find_global(schema, name, NULL);
    if (known && schema_allows_repeats(schema))
        return check_type(name, known->value.type, initial->type, err);
    if (schema_find_variable(schema, name, NULL)) return refuse_twin(name, err);
    THRONG_TRY(check_new(&schema->global_names, "global", name, GLOBALS_MAX, err));
    if (throng_map_find(&schema->parameter_names, name))
        return throng_fail(err, THRONG_E_INPUT, "'%s' is a parameter too; rename one of the two",
                           name);
    global_t *global = THRONG_NEW(&schema->arena, global_t, 1);
    name = throng_arena_string(&schema->arena, name);
    if (!global || !name || !THRONG_RESERVE(&schema->globals, schema->globals.count + 1))
        return throng_no_memory(err);
    global->info = (throng_global_info_t){
        sizeof global->info, schema->globals.count, name, {initial->type, .as.text = {0}}};
    THRONG_TRY(global_set(global, *initial, err));
    if (!throng_map_put(&schema->global_names, name, &global->info))
        return global_fini(global), throng_no_memory(err);
    schema->globals.items[schema->globals.count++] = global;
    return THRONG_OK;
}

extent_t schema_extent(const schema_t *schema) {
    return (extent_t){schema->parameters.count,
                      schema->components.count,
                      schema->variables.count,
                      schema->globals.count,
                      schema->prefabs.count,
                      schema->events.count,
                      throng_arena_mark(&schema->arena)};
}

void schema_withdraw_global(schema_t *schema, global_t *global) {
    schema->globals.count--;
    for (uint32_t i = global->info.index; i < schema->globals.count; i++)
        (schema->globals.items[i] = schema->globals.items[i + 1])->info.index = i;
    throng_map_remove(&schema->global_names, global->info.name);
    global_fini(global);
}

void schema_withdraw_variable(schema_t *schema, throng_variable_t id) {
    throng_variable_info_t *variable = schema->variables.items[id];
    if (!variable->withdrawn) throng_map_remove(&schema->variable_names, variable->name);
    variable->name = variable->short_name = "";
    variable->withdrawn = true;
}

/* A storage may have made room for a component or a variable already, so its number stays taken. */
void schema_withdraw(schema_t *schema, extent_t extent) {
    for (uint32_t id = extent.components; id < schema->components.count; id++) {
        throng_component_info_t *component = &schema->components.items[id]->info;
        throng_map_remove(&schema->component_names, component->name);
        component->name = "";
    }
    for (uint32_t id = extent.variables; id < schema->variables.count; id++)
        schema_withdraw_variable(schema, id);
    while (schema->globals.count > extent.globals)
        schema_withdraw_global(schema, schema->globals.items[schema->globals.count - 1]);
    while (schema->prefabs.count > extent.prefabs) {
        prefab_t *prefab = schema->prefabs.items[--schema->prefabs.count];
        throng_map_remove(&schema->prefab_names, prefab->key);
        free(prefab->components.items);
    }
    while (schema->parameters.count > extent.parameters)
        throng_map_remove(&schema->parameter_names,
                          schema->parameters.items[--schema->parameters.count]->name);
    while (schema->events.count > extent.events)
        throng_map_remove(&schema->event_names,
                          schema->events.items[--schema->events.count]->info.name);
    throng_arena_rewind(&schema->arena, extent.mark);
}

throng_status_t schema_add_queue(schema_t *schema, const char *name, throng_error_t *err) {
    const throng_value_t empty = {THRONG_LIST_OF | THRONG_I64, .as.text = {0}};
    THRONG_TRY(schema_add_global(schema, name, &empty, err));
    schema->globals.items[schema->globals.count - 1]->is_queue = true;
    return THRONG_OK;
}

/* `key` is its name, and for one that is derived the names of its fields too. */
static throng_status_t add_prefab(schema_t *schema, const char *key, const char *name,
                                  const char *const *components, prefab_t **out,
                                  throng_error_t *err) {
    THRONG_TRY(check_new(&schema->prefab_names, "prefab", key, PREFABS_MAX, err));
    const size_t count = throng_names_count(components);
    prefab_t *prefab = *out = THRONG_NEW(&schema->arena, prefab_t, 1);
    const char **names = THRONG_NEW(&schema->arena, const char *, count + 1);
    if (!prefab || !names) return throng_no_memory(err);
    for (size_t i = 0; i < count; i++) {
        const throng_component_info_t *component =
            schema_find_component(schema, components[i], err);
        if (!component) return THRONG_E_INPUT;
        names[i] = component->name;
    }
    prefab->info = (throng_prefab_info_t){sizeof prefab->info, schema->prefabs.count, name,
                                          .components = names};
    prefab->key = key;
    bool stored = THRONG_PUSH(&schema->prefabs, prefab) &&
                  throng_map_put(&schema->prefab_names, key, &prefab->info);
    for (size_t i = 0; i < count && stored; i++)
        stored = ids_add(&prefab->components, schema_find_component(schema, names[i], NULL)->id);
    return stored ? THRONG_OK : throng_no_memory(err);
}

static bool same_names(const char *const *known, const char *const *declared) {
    for (size_t i = 0; known[i]; i++)
        if (!throng_names_have(declared, known[i])) return false;
    return throng_names_count(known) == throng_names_count(declared);
}

throng_status_t schema_add_prefab(schema_t *schema, const char *name, const char *const *components,
                                  throng_error_t *err) {
    THRONG_TRY(throng_name_check("prefab", name, err));
    const throng_prefab_info_t *known =
        schema_allows_repeats(schema) ? schema_find_prefab(schema, name, NULL) : NULL;
    if (known && same_names(known->components, components)) return THRONG_OK;
    name = throng_arena_string(&schema->arena, name);
    prefab_t *prefab;
    return name ? add_prefab(schema, name, name, components, &prefab, err) : throng_no_memory(err);
}

static throng_status_t check_field(const prefab_t *base, const throng_variable_info_t *variable,
                                   const throng_field_t *earlier, throng_error_t *err) {
    if (!ids_have(&base->components, variable->component))
        return throng_fail(err, THRONG_E_INPUT, "prefab '%s' has no %s; add the component to it",
                           base->info.name, variable->name);
    for (; earlier->name; earlier++)
        if (earlier->name == variable->name)
            return throng_fail(err, THRONG_E_INPUT, "%s is asked for twice; list it once",
                               variable->name);
    return THRONG_OK;
}

throng_status_t schema_derive_prefab(schema_t *schema, const char *name,
                                     const char *const *variables, throng_prefab_t *out,
                                     throng_error_t *err) {
    const throng_prefab_info_t *base = schema_find_prefab(schema, name, err);
    if (!base) return THRONG_E_INPUT;
    const size_t count = throng_names_count(variables);
    const throng_arena_spot_t mark = throng_arena_mark(&schema->arena);
    throng_field_t *fields = THRONG_NEW(&schema->arena, throng_field_t, count + 1);
    throng_access_t *columns = THRONG_NEW(&schema->arena, throng_access_t, count + 1);
    const char *key = fields && columns ? base->name : NULL;
    for (size_t i = 0; key && i < count; i++) {
        const throng_variable_info_t *variable = schema_find_variable(schema, variables[i], err);
        if (!variable) return THRONG_E_INPUT;
        THRONG_TRY(check_field(schema->prefabs.items[base->id], variable, fields, err));
        fields[i] = (throng_field_t){variable->name, variable->initial};
        columns[i] = (throng_access_t){variable->name, variable->type, THRONG_WRITE};
        key = throng_arena_format(&schema->arena, "%s %u", key, variable->id);
    }
    if (!key) return throng_no_memory(err);
    const throng_prefab_info_t *known = throng_map_find(&schema->prefab_names, key);
    if (known) return throng_arena_rewind(&schema->arena, mark), *out = known->id, THRONG_OK;

    prefab_t *prefab;
    THRONG_TRY(add_prefab(schema, key, base->name, base->components, &prefab, err));
    prefab->info.fields = fields;
    prefab->info.field_count = (uint32_t)count;
    prefab->columns = columns;
    *out = prefab->info.id;
    return THRONG_OK;
}

static throng_status_t keep_field(schema_t *schema, throng_field_t *fields, uint32_t index,
                                  throng_error_t *err) {
    throng_field_t *field = &fields[index];
    THRONG_TRY(throng_name_check("variable", field->name, err));
    bool taken = strcmp(field->name, "sender") == 0;
    for (uint32_t i = 0; i < index; i++) taken = taken || strcmp(field->name, fields[i].name) == 0;
    if (taken)
        return throng_fail(err, THRONG_E_INPUT,
                           "the event has a variable '%s' already; choose another name",
                           field->name);
    if (throng_type_bytes(field->initial.type) == 0)
        return throng_fail(err, THRONG_E_INPUT, "an event's '%s' cannot be %s; choose another type",
                           field->name, throng_type_name(field->initial.type));
    THRONG_TRY(throng_value_convert(&field->initial, field->initial.type, err));
    field->name = throng_arena_string(&schema->arena, field->name);
    return field->name && keep_text(&schema->arena, &field->initial) ? THRONG_OK
                                                                     : throng_no_memory(err);
}

static bool same_fields(const throng_field_t *a, const throng_field_t *b) {
    for (; a->name && b->name; a++, b++)
        if (strcmp(a->name, b->name) != 0 || a->initial.type != b->initial.type) return false;
    return !a->name && !b->name;
}

throng_status_t schema_add_event(schema_t *schema, const char *name, const throng_field_t *fields,
                                 throng_event_t *out, throng_error_t *err) {
    const throng_event_info_t *known = schema_find_event(schema, name, NULL);
    if (known && (!fields || (schema_allows_repeats(schema) && same_fields(known->fields, fields))))
        return *out = known->id, THRONG_OK;
    THRONG_TRY(throng_dotted_name_check("event", name, 2, err));
    THRONG_TRY(check_new(&schema->event_names, "event", name, EVENTS_MAX, err));
    uint32_t count = 0;
    while (fields && fields[count].name) count++;
    if (count > THRONG_EVENT_FIELDS_MAX)
        return throng_fail(err, THRONG_E_INPUT, "an event has at most %d variables; remove some",
                           THRONG_EVENT_FIELDS_MAX);
    event_t *event = THRONG_NEW(&schema->arena, event_t, 1);
    throng_field_t *copies = THRONG_NEW(&schema->arena, throng_field_t, count + 1);
    name = throng_arena_string(&schema->arena, name);
    if (!event || !copies || !name) return throng_no_memory(err);
    for (uint32_t i = 0; i < count; i++) {
        copies[i] = fields[i];
        THRONG_TRY(keep_field(schema, copies, i, err));
    }
    *out = schema->events.count;
    *event =
        (event_t){{sizeof event->info, *out, name, copies, count}, throng_key(0, "event", name)};
    return THRONG_PUSH(&schema->events, event) &&
                   throng_map_put(&schema->event_names, name, &event->info)
               ? THRONG_OK
               : throng_no_memory(err);
}
