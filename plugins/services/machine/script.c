/* The life of one script. */
#include "compiler.h"

#include <stdlib.h>
#include <throng/checkpoint.h>
#include <throng/sdk/reader.h>

enum { SCRIPT_BYTES_MAX = 1 << 20, SCRIPT_ROOM = 1000000 };

const char **list_names(throng_arena_t *arena, const entry_t *entries) {
    size_t count = 0;
    EACH_NEXT(entry, entries) count++;
    const char **names = THRONG_NEW(arena, const char *, count + 1), **next = names;
    for (; names && entries; entries = entries->next) *next++ = entries->name->name;
    return names;
}

/* A client may send a file as it was saved, where a bare CR would not end a comment. */
static char *copy_lines(throng_arena_t *arena, const char *text) {
    char *copy = throng_arena_string(arena, text);
    for (char *c = copy; c && (c = strchr(c, '\r')); c++)
        if (c[1] != '\n') *c = '\n';
    return copy;
}

static throng_status_t read_text(script_t *script, const char *text, throng_error_t *err) {
    const throng_host_t *host = script->service->host;
    throng_text_t *out = &script->text.value.as.text;
    const throng_binding_t saved = host->find(host, THRONG_CHECKPOINT_ID, 1);
    if (!text && saved.table)
        text = ((const throng_checkpoint_t *)saved.table)
                   ->replaced_text(saved.self, script->text.place.file);
    if (!text)
        return throng_read_text(&script->arena, host->locate(host, script->text.place.file),
                                SCRIPT_BYTES_MAX, "a script", "split it", out, err);
    *out = (throng_text_t){copy_lines(&script->arena, text), strlen(text)};
    if (!out->data) return throng_no_memory(err);
    if (out->size_bytes <= SCRIPT_BYTES_MAX && throng_utf8_valid(text, out->size_bytes))
        return THRONG_OK;
    return throng_refuse(err, script->text.place,
                         "a script is UTF-8, and holds at most %d MiB; convert it, or split it",
                         SCRIPT_BYTES_MAX >> 20);
}

/* The name of a file may hold anything, and that of a script is also part of a global's. */
static const char *name_after(throng_arena_t *arena, const char *path) {
    const char *slash = strrchr(path, '/'), *file = slash ? slash + 1 : path,
               *dot = strrchr(file, '.');
    const bool starts_well = throng_name_char(*file) && (*file < '0' || *file > '9');
    char *name = throng_arena_format(
        arena, "%s%.*s", starts_well ? "" : "_",
        (int)throng_min_u32((uint32_t)(dot ? (size_t)(dot - file) : strlen(file)),
                            THRONG_NAME_MAX - 1),
        file);
    for (char *c = name; c && *(c += throng_name_bytes(c));) *c = '_';
    return name;
}

static throng_status_t add_unit(script_t *script, const declaration_t *declaration,
                                throng_error_t *err) {
    const throng_world_t *world = script->service->world;
    unit_t *unit = THRONG_NEW(&script->arena, unit_t, 1);
    if (!unit || !THRONG_PUSH(&script->units, unit)) return throng_no_memory(err);
    unit->script = script;
    unit->declaration = declaration;
    if (!throng_map_put(&script->units_by_name, declaration->name->name, unit))
        return throng_no_memory(err);
    unit->with = list_names(&script->arena, declaration->with);
    for (int list = 0; list < 2; list++)
        EACH_NEXT(entry, list ? declaration->without : declaration->with) {
            if (!world->find_component(world, entry->name->name, err))
                return at_spot(entry->name->spot, THRONG_E_INPUT, err);
        }
    return unit->with ? THRONG_OK : throng_no_memory(err);
}

script_t *script_from_file(const service_t *service, const char *path) {
    THRONG_EACH(script, &service->scripts) {
        if ((*script)->file.path && strcmp((*script)->file.path, path) == 0) return *script;
    }
    return NULL;
}

throng_status_t script_create(service_t *service, const char *name, const char *path,
                              const char *text, script_t **out, throng_error_t *err) {
    script_t *script = *out = calloc(1, sizeof *script);
    if (!script) return throng_no_memory(err);
    script->service = service;
    script->room = SCRIPT_ROOM;
    script->name = name_after(&script->arena, name ? name : path);
    script->text = (throng_node_t){sizeof script->text,
                                   .place = {throng_arena_string(&script->arena, path), 1},
                                   .value.type = THRONG_STR};
    if (!script->name || !script->text.place.file) return throng_no_memory(err);
    THRONG_TRY(read_text(script, text, err));
    if (!text || script_from_file(service, path))
        script->file = (throng_source_t){sizeof script->file, script->text.place.file,
                                         script->text.value.as.text.data};
    THRONG_TRY(outline_parse(&script->outline, &script->arena, &script->text, err));
    THRONG_EACH(declaration, &script->outline.declarations) {
        if ((*declaration)->kind <= MACHINE) THRONG_TRY(add_unit(script, *declaration, err));
        script->has_functions |= (*declaration)->kind == FUNCTION;
    }
    return THRONG_OK;
}

static void unit_fini(unit_t *unit) {
    const throng_host_t *host = unit->script->service->host;
    for (uint32_t slot = 0; unit->accounts && slot < host->threads; slot++) {
        THRONG_BULK_FINI(host, &unit->accounts[slot].debts);
        free(unit->accounts[slot].lines.items);
        free(unit->accounts[slot].order.items);
    }
    free(unit->accounts);
    free(unit->events.items);
    program_destroy(unit->program);
    program_destroy(unit->condition);
}

void script_destroy(script_t *script) {
    if (!script) return;
    THRONG_EACH(unit, &script->units) unit_fini(*unit);
    free(script->units.items);
    throng_map_fini(&script->constants);
    throng_map_fini(&script->units_by_name);
    outline_fini(&script->outline);
    throng_arena_fini(&script->arena);
    free(script);
}

unit_t *find_unit(const service_t *service, const char *name) {
    THRONG_EACH(script, &service->scripts) {
        unit_t *unit = throng_map_find(&(*script)->units_by_name, name);
        if (unit && *script != service->replaced) return unit;
    }
    return NULL;
}

throng_status_t add_unit_variable(const unit_t *unit, const char *suffix, throng_value_t initial,
                                  const throng_variable_info_t **out, throng_error_t *err) {
    const throng_world_t *world = unit->script->service->world;
    const char *name = throng_arena_format(&unit->script->arena, "%s.%s_%s", *unit->with,
                                           unit->declaration->name->name, suffix);
    if (!name) return throng_no_memory(err);
    THRONG_TRY(world->add_variable(world, world->find_component(world, *unit->with, NULL)->id,
                                   strchr(name, '.') + 1, initial.type, &initial, err));
    *out = world->find_variable(world, name, NULL);
    return THRONG_OK;
}

static throng_status_t declare_machine(unit_t *unit, throng_error_t *err) {
    throng_arena_t *arena = &unit->script->arena;
    const char **states = list_names(arena, unit->declaration->states);
    const uint32_t count = (uint32_t)throng_names_count(states);
    throng_text_t *names = THRONG_NEW(arena, throng_text_t, count);
    const throng_text_t **sorted = THRONG_NEW(arena, const throng_text_t *, count);
    if (!states || !names || !sorted) return throng_no_memory(err);
    for (uint32_t i = 0; i < count; i++) names[i] = (throng_text_t){states[i], strlen(states[i])};
    THRONG_TRY(reload_keep_home(unit, err));
    unit->machine = (throng_machine_t){sizeof unit->machine, unit->declaration->name->name,
                                       unit->with, .states = states};
    const throng_world_t *world = unit->script->service->world;
    const throng_component_info_t *home = world->find_component(world, *unit->with, NULL);
    const uint32_t variables = home->variable_count;
    THRONG_TRY(add_unit_variable(unit, "state", (throng_value_t){THRONG_STR, .as.text = names[0]},
                                 &unit->machine.variable, err));
    unit->had_states = home->variable_count == variables;
    unit->states = (state_names_t){names, sorted, count, unit->machine.variable};
    state_names_sort(&unit->states);
    return add_unit_variable(unit, "entered", (throng_value_t){THRONG_BOOL, {0}}, &unit->entered,
                             err);
}

throng_status_t script_declare(script_t *script, throng_error_t *err) {
    THRONG_EACH(unit, &script->units) {
        const tree_t *name = (*unit)->declaration->name;
        const unit_t *twin = find_unit(script->service, name->name);
        if (twin != *unit)
            return refuse_at(err, name->spot, "'%s' is in %s too; rename one of the two",
                             name->name, twin->script->text.place.file);
        if ((*unit)->declaration->kind == MACHINE)
            THRONG_TRY(at_spot(name->spot, declare_machine(*unit, err), err));
    }
    return THRONG_OK;
}

throng_program_t *script_program(script_t *script, uint32_t shares) {
    const uint64_t *limits = script->service->limits;
    throng_program_t *program = program_create(script->service->host);
    if (!program) return NULL;
    program->constants = &script->constants;
    program->scripts = (throng_binding_t){&SCRIPTS, script->service};
    program->room = script->room;
    program->budget.instructions = (int64_t)(limits[INSTRUCTIONS] * shares);
    program->budget.commands = limits[COMMANDS] * shares;
    program->budget.text_bytes = (limits[TEXT_KIB] << 10) * shares;
    program->term_budget.instructions = (int64_t)limits[INSTRUCTIONS];
    program->term_budget.text_bytes = limits[TEXT_KIB] << 10;
    return program;
}

static throng_status_t evaluate(throng_program_t *program, script_t *script, const tree_t *tree,
                                throng_type_t type, throng_value_t *out, throng_error_t *err) {
    THRONG_TRY(compile_value(program, tree, type, false, err));
    script->room = program->room;
    if (program->varies) return THRONG_ABSENT;
    THRONG_TRY(program_evaluate(program, 0, out, err));
    if (!throng_type_is_indirect(out->type)) return THRONG_OK;
    THRONG_TRY(grow(&(scope_t){program, .err = err}, tree->spot,
                    (int64_t)(out->as.text.size_bytes / sizeof(instruction_t))));
    script->room = program->room;
    out->as.text.data =
        throng_arena_copy(&script->arena, out->as.text.data, out->as.text.size_bytes);
    return out->as.text.data ? THRONG_OK : throng_no_memory(err);
}

throng_status_t evaluate_constant(script_t *script, const tree_t *tree, throng_type_t type,
                                  throng_value_t *out, throng_error_t *err) {
    throng_program_t *program = script_program(script, 1);
    const throng_status_t status =
        program ? evaluate(program, script, tree, type, out, err) : throng_no_memory(err);
    program_destroy(program);
    return status;
}

static throng_status_t define_constant(script_t *script, const declaration_t *constant,
                                       throng_error_t *err) {
    static const char *const BUILT_IN[] = {"true", "false", "none",  "pi", "tick",
                                           "id",   "self",  "index", NULL};
    const throng_world_t *world = script->service->world;
    const tree_t *name = constant->name;
    if (world->find_parameter(world, name->name, NULL) ||
        world->find_global(world, name->name, NULL) || throng_names_have(BUILT_IN, name->name))
        return refuse_at(err, name->spot,
                         "'%s' is a parameter, a global or built in; choose another name",
                         name->name);
    throng_value_t *value = THRONG_NEW(&script->arena, throng_value_t, 1);
    const throng_status_t status =
        value ? evaluate_constant(script, constant->value, THRONG_ANY, value, err)
              : throng_no_memory(err);
    if (status == THRONG_ABSENT)
        return refuse_at(
            err, constant->value->spot,
            "outside a system `let` makes a constant, which depends on parameters only; "
            "declare what changes under [globals]");
    THRONG_TRY(status);
    return throng_map_put(&script->constants, name->name, value) ? THRONG_OK
                                                                 : throng_no_memory(err);
}

throng_status_t script_install(script_t *script, throng_error_t *err) {
    THRONG_EACH(each, &script->outline.declarations) {
        const tree_t *name = (*each)->name;
        if ((*each)->kind == CONSTANT) THRONG_TRY(define_constant(script, *each, err));
        if ((*each)->kind == FUNCTION &&
            (is_built_in_function(name->name) || is_script_function(name->name)))
            return refuse_at(err, name->spot, "%s() is built in; choose another name", name->name);
    }
    THRONG_EACH(unit, &script->units) THRONG_TRY(unit_install(*unit, err));
    return THRONG_OK;
}
