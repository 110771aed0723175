/* What a name stands for. */
#include "scope.h"

#include <throng/sdk/maths.h>

throng_status_t need_entity(const scope_t *scope, const tree_t *tree) {
    if (scope->has_entity) return THRONG_OK;
    return refuse_at(scope->err, tree->spot,
                     "'%.200s' differs from entity to entity; put it inside count, sum, mean, "
                     "lowest or highest%s",
                     tree->name,
                     scope->dialect              ? ", or run the system `for` a component"
                     : scope->program->constants ? ", or test it with `if` inside a system"
                                                 : "");
}

/* Variables */

const throng_component_info_t *component_of(const scope_t *scope,
                                            const throng_variable_info_t *variable) {
    return scope->world->component(scope->world, variable->component);
}

static bool is_known(const scope_t *scope, const throng_component_info_t *component) {
    return !scope->known || throng_names_have(scope->known, component->name);
}

static throng_status_t add_variable(scope_t *scope, spot_t spot,
                                    const throng_variable_info_t *info) {
    const throng_component_info_t *component = component_of(scope, info);
    if (scope->setter && scope->setter->components &&
        !throng_names_have(scope->setter->components, component->name))
        return throng_refuse(scope->err, spot_place(spot),
                             "these entities have no %s; add \"%s\" to their components",
                             info->name, component->name);
    const throng_access_t access = {info->name, info->type,
                                    !scope->known                ? THRONG_FLEETING
                                    : is_known(scope, component) ? THRONG_READ
                                                                 : THRONG_OPTIONAL};
    variable_t variable = {.info = info};
    THRONG_TRY(new_register(scope, spot, &variable.reg));
    uint32_t *place = THRONG_NEW(&scope->program->arena, uint32_t, 1);
    if (!place || !throng_map_put(&scope->code->places, info->name, place))
        return throng_no_memory(scope->err);
    *place = scope->code->variables.count;
    /* A script's own variables are the columns of its system, and the rest are read ahead of it. */
    return THRONG_PUSH(&scope->code->columns, access) &&
                   THRONG_PUSH(&scope->code->variables, variable) &&
                   (scope->dialect || THRONG_PUSH(&scope->program->reads, info->name))
               ? THRONG_OK
               : throng_no_memory(scope->err);
}

throng_status_t use_variable(scope_t *scope, spot_t spot, const throng_variable_info_t *variable,
                             uint32_t flags, operand_t *out) {
    code_t *code = scope->code;
    const uint32_t *place = throng_map_find(&code->places, variable->name),
                   at = place ? *place : code->variables.count;
    if (!place) THRONG_TRY(add_variable(scope, spot, variable));
    code->columns.items[at].flags |= flags;
    if (flags & THRONG_WRITE) code->variables.items[at].spot = spot;
    *out = (operand_t){.reg = code->variables.items[at].reg, .type = widened(variable->type)};
    return THRONG_OK;
}

throng_status_t compile_has(scope_t *scope, spot_t spot, const throng_component_info_t *component,
                            operand_t *out) {
    const instruction_t has = {OP_has, .index = component->id, .note = component->name};
    return compute(scope, spot, has, scope->top, NULL, 0, THRONG_BOOL, out);
}

throng_status_t need_variable(scope_t *scope, spot_t spot, const throng_variable_info_t *variable) {
    const throng_component_info_t *component = component_of(scope, variable);
    if (is_known(scope, component)) return THRONG_OK;
    const char *message = throng_arena_format(
        &scope->program->arena, "the entity lacks this variable; test has(%s) first%s",
        component->name, scope->dialect ? ", or add that component after `for`" : "");
    if (!message) return throng_no_memory(scope->err);
    const uint32_t base = scope->top;
    operand_t has;
    THRONG_TRY(compile_has(scope, spot, component, &has));
    scope->top = base;
    return EMIT(scope, spot, OP_need, .from = {has.reg}, .detail = message);
}

/* States */

throng_status_t find_state(scope_t *scope, spot_t spot, const char *name,
                           const throng_machine_t **machine, operand_t *state_name) {
    throng_program_t *program = scope->program;
    if (!program->scripts.table)
        program->scripts = program->host->find(program->host, THRONG_SCRIPTS_ID, 1);
    const throng_scripts_t *scripts = program->scripts.table;
    char *state = throng_arena_string(&program->arena, name), *owner = strsep(&state, ".");
    if (!owner) return throng_no_memory(scope->err);
    *machine = scripts && state ? scripts->find_machine(program->scripts.self, owner) : NULL;
    if (!*machine) return THRONG_ABSENT;
    if (throng_names_have((*machine)->states, state))
        return use_value(scope, spot,
                         (throng_value_t){THRONG_STR, .as.text = {state, strlen(state)}},
                         state_name);
    if (scope->world->find_component(scope->world, owner, NULL)) return THRONG_ABSENT;
    throng_hint_t hint = {.wrong = state};
    for (const char *const *each = (*machine)->states; *each; each++)
        throng_hint_offer(&hint, *each);
    return refuse_at(scope->err, spot, "machine '%s' has no state '%.200s'; %s", owner, state,
                     throng_hint_text(&hint, ""));
}

static throng_status_t compile_state(scope_t *scope, const tree_t *tree, operand_t *out) {
    const uint32_t base = scope->top;
    const throng_machine_t *machine;
    operand_t wanted, held, has;
    THRONG_TRY(find_state(scope, tree->spot, tree->name, &machine, &wanted));
    THRONG_TRY(need_entity(scope, tree));
    THRONG_TRY(use_variable(scope, tree->spot, machine->variable, THRONG_READ, &held));
    THRONG_TRY(COMPUTE(scope, tree->spot, base, out, OP_equal_texts, THRONG_BOOL, held, wanted));
    for (const char *const *name = machine->with + 1; *name; name++) {
        THRONG_TRY(compile_has(scope, tree->spot,
                               scope->world->find_component(scope->world, *name, NULL), &has));
        THRONG_TRY(COMPUTE(scope, tree->spot, base, out, OP_and, THRONG_BOOL, *out, has));
    }
    return THRONG_OK;
}

static throng_status_t compile_dotted(scope_t *scope, const tree_t *tree, operand_t *out) {
    const throng_world_t *world = scope->world;
    const throng_variable_info_t *variable = world->find_variable(world, tree->name, NULL);
    if (!variable) {
        const throng_status_t status = compile_state(scope, tree, out);
        if (status != THRONG_ABSENT) return status;
        throng_hint_t hint = {.wrong = tree->name};
        offer_names(scope, &hint);
        if (hint.nearest && strchr(hint.nearest, '.'))
            return refuse_at(scope->err, tree->spot, "unknown name '%.200s'; %s", tree->name,
                             throng_hint_text(&hint, ""));
        world->find_variable(world, tree->name, scope->err);
        return spot_mark(tree->spot, scope->err), THRONG_E_INPUT;
    }
    THRONG_TRY(need_entity(scope, tree));
    THRONG_TRY(use_variable(scope, tree->spot, variable, THRONG_READ, out));
    return need_variable(scope, tree->spot, variable);
}

/* Plain names */

static const struct {
    const char *name;
    op_t op;
    throng_value_t value; /* of a fill; otherwise just the type */
} BUILT_IN[] = {
    {"true", OP_fill, {THRONG_BOOL, .as.integer = 1}},
    {"false", OP_fill, {THRONG_BOOL, .as.integer = 0}},
    {"none", OP_fill, {THRONG_ENTITY, .as.integer = 0}},
    {"pi", OP_fill, {THRONG_F64, .as.real = THRONG_PI}},
    {"tick", OP_fill, {.type = THRONG_ANY}}, /* the program holds its value */
    {"id", OP_id, {.type = THRONG_I64}},
    {"self", OP_id, {.type = THRONG_ENTITY}},
    {"index", OP_index, {.type = THRONG_I64}},
};

static throng_status_t compile_built_in(scope_t *scope, const tree_t *tree, size_t which,
                                        operand_t *out) {
    const throng_value_t *value = &BUILT_IN[which].value;
    const op_t op = BUILT_IN[which].op;
    if (scope->world->find_parameter(scope->world, tree->name, NULL) ||
        scope->world->find_global(scope->world, tree->name, NULL))
        return refuse_at(scope->err, tree->spot,
                         "'%s' is built in; rename the parameter or global of that name",
                         tree->name);
    scope->program->varies |= value->type == THRONG_ANY;
    if (op == OP_fill)
        return watch_value(scope, tree->spot, value->type ? value : &scope->program->tick,
                           BUILT_IN[which].name, out);
    if (op == OP_index && !scope->setter)
        return refuse_at(scope->err, tree->spot,
                         "'index' counts within a spawn block only; use 'id' here");
    THRONG_TRY(need_entity(scope, tree));
    return compute(scope, tree->spot, (instruction_t){.op = op}, scope->top, NULL, 0, value->type,
                   out);
}

/* A system's queue of events changes as that runs, and nothing is ordered after that. */
static bool is_queue(const throng_global_info_t *global) {
    const char *last = strrchr(global->name, '_');
    return throng_type_is_list(global->value.type) && last && strcmp(last, "_inbox") == 0;
}

void offer_names(const scope_t *scope, throng_hint_t *hint) {
    const throng_world_t *world = scope->world;
    const throng_parameter_t *parameter;
    const throng_global_info_t *global;
    for (uint32_t i = scope->first_local; i < scope->local_count; i++)
        throng_hint_offer(hint, scope->locals[i].name);
    if (scope->program->constants) throng_hint_offer_all(hint, scope->program->constants);
    for (uint32_t i = 0; (parameter = world->parameter(world, i)); i++)
        throng_hint_offer(hint, parameter->name);
    for (uint32_t i = 0; (global = world->global(world, i)); i++)
        if (!is_queue(global)) throng_hint_offer(hint, global->name);
}

const char *our_word_for(const char *word, unsigned kind) {
    static const struct {
        const char *theirs, *ours;
        unsigned kind;
    } WORDS[] = {
        {"nil", "none", TREE_NAME},      {"null", "none", TREE_NAME},
        {"nobody", "none", TREE_NAME},   {"this", "self", TREE_NAME},
        {"who", "id", TREE_NAME},        {"range", "FIRST..LAST", TREE_CALL},
        {"len", "length", TREE_CALL},    {"int", "floor", TREE_CALL},
        {"float", "1.0 * x", TREE_CALL}, {"str", "text", TREE_CALL},
        {"tostring", "text", TREE_CALL}, {"mod", "a % b", TREE_CALL},
        {"ln", "log", TREE_CALL},        {"choice", "pick", TREE_CALL},
        {"gauss", "normal", TREE_CALL},  {"average", "mean", TREE_CALL},
    };
    for (size_t i = 0; i < THRONG_COUNT(WORDS); i++)
        if (WORDS[i].kind == kind && throng_name_same(WORDS[i].theirs, word)) return WORDS[i].ours;
    return NULL;
}

static throng_status_t refuse_name(const scope_t *scope, const tree_t *tree) {
    const throng_world_t *world = scope->world;
    if (world->find_component(world, tree->name, NULL))
        return refuse_at(scope->err, tree->spot,
                         "'%s' is a component; write has(%s), count(%s) or %s.VARIABLE", tree->name,
                         tree->name, tree->name, tree->name);
    throng_hint_t hint = {.wrong = tree->name};
    const throng_component_info_t *component;
    const throng_variable_info_t *variable;
    offer_names(scope, &hint);
    for (size_t i = 0; i < THRONG_COUNT(BUILT_IN); i++) throng_hint_offer(&hint, BUILT_IN[i].name);
    for (uint32_t i = 0; (component = world->component(world, i)); i++)
        throng_hint_offer(&hint, component->name);
    for (uint32_t i = 0; !hint.nearest && (variable = world->variable(world, i)); i++)
        if (throng_name_same(variable->short_name, tree->name)) hint.nearest = variable->name;
    if (!hint.nearest) hint.nearest = our_word_for(tree->name, TREE_NAME);
    if (!hint.nearest && is_built_in_function(tree->name))
        return refuse_at(scope->err, tree->spot,
                         "unknown name '%s'; define it first, or write %s(...) for the function",
                         tree->name, tree->name);
    return refuse_at(
        scope->err, tree->spot, "unknown name '%.200s'; %s", tree->name,
        hint.nearest ? throng_hint_text(&hint, "")
        : scope->dialect
            ? "start a local with `let` in this block or one round it, define it under [params] or "
              "[globals], or write component.variable"
            : "define it under [params], or write component.variable");
}

throng_status_t compile_name(scope_t *scope, const tree_t *tree, operand_t *out) {
    throng_program_t *program = scope->program;
    const size_t head = strcspn(tree->name, ".");
    for (const scope_t *outer = scope->outer; outer; outer = outer->outer)
        if (outer->dialect && find_local(outer, tree->name, head) &&
            !scope->world->find_variable(scope->world, tree->name, NULL))
            return refuse_at(scope->err, tree->spot,
                             "an aggregate is worked out before its system runs, so it cannot use "
                             "the local '%.*s'; use a parameter or a global",
                             (int)head, tree->name);
    const throng_global_info_t *global = scope->world->find_global(scope->world, tree->name, NULL);
    if (tree->name[head] && !global) return compile_dotted(scope, tree, out);
    const local_t *local = tree->name[head] ? NULL : find_local(scope, tree->name, head);
    if (local) return *out = local->value, THRONG_OK;
    for (size_t i = 0; i < THRONG_COUNT(BUILT_IN); i++)
        if (strcmp(BUILT_IN[i].name, tree->name) == 0) return compile_built_in(scope, tree, i, out);
    const throng_value_t *constant =
        program->constants ? throng_map_find(program->constants, tree->name) : NULL;
    if (constant) return watch_value(scope, tree->spot, constant, NULL, out);
    const throng_parameter_t *parameter =
        scope->world->find_parameter(scope->world, tree->name, NULL);
    if (parameter) return watch_value(scope, tree->spot, &parameter->value, parameter->name, out);
    if (!global || is_queue(global)) return refuse_name(scope, tree);
    program->varies = true;
    if (!THRONG_PUSH(&program->reads, global->name)) return throng_no_memory(scope->err);
    return watch_value(scope, tree->spot, &global->value, global->name, out);
}
