/* Checks the types of a tree, and turns it into instructions.
 *
 * Registers form a stack: an expression leaves its value in the register that was on top when it
 * began, and frees those above. */
#include "program.h"

#include <string.h>
#include <throng/sdk/maths.h>
#include <throng/sdk/names.h>

enum { LOCALS_MAX = 1024 };

typedef struct operand {
    uint32_t reg;
    throng_type_t type;
} operand_t;

typedef struct local {
    const char *name;
    operand_t value;
} local_t;

/* What names mean while one piece of code is compiled. */
typedef struct scope {
    throng_program_t *program;
    const throng_world_t *world;
    code_t *code;
    uint32_t top, mask;
    bool has_entity, may_draw;
    const throng_setter_t *setter; /* null but in the outermost code of one */
    local_t *locals;
    uint32_t local_count;
    throng_error_t *err;
} scope_t;

static const char *const AGGREGATES[] = {[COUNT] = "count", "sum",     "mean",
                                         "lowest",          "highest", NULL};

static bool is_call(const tree_t *tree, const char *name) {
    return tree->kind == TREE_CALL && strcmp(tree->name, name) == 0;
}

static throng_type_t widened(throng_type_t type) {
    return type == THRONG_I32 ? THRONG_I64 : type == THRONG_F32 ? THRONG_F64 : type;
}

static throng_status_t emit(scope_t *scope, const tree_t *tree, instruction_t instruction) {
    instruction.mask = scope->mask;
    instruction.spot = tree->spot;
    if (scope->code->registers <= instruction.to) scope->code->registers = instruction.to + 1;
    return THRONG_PUSH(&scope->code->instructions, instruction) ? THRONG_OK
                                                                : throng_no_memory(scope->err);
}

/* Emits an instruction whose result goes to a new register. */
static throng_status_t push(scope_t *scope, const tree_t *tree, instruction_t instruction,
                            throng_type_t type, operand_t *out) {
    *out = (operand_t){instruction.to = scope->top++, widened(type)};
    return emit(scope, tree, instruction);
}

/* The same, after freeing the registers from that of `first` up. */
static throng_status_t replace(scope_t *scope, const tree_t *tree, instruction_t instruction,
                               throng_type_t type, operand_t *first) {
    scope->top = first->reg;
    return push(scope, tree, instruction, type, first);
}

static throng_status_t push_value(scope_t *scope, const tree_t *tree, const throng_value_t *value,
                                  operand_t *out) {
    return push(scope, tree, (instruction_t){op_fill, .value = value}, value->type, out);
}

static throng_status_t make_real(scope_t *scope, const tree_t *tree, operand_t *operand) {
    if (operand->type != THRONG_I64) return THRONG_OK;
    operand->type = THRONG_F64;
    return emit(scope, tree,
                (instruction_t){op_to_real, .to = operand->reg, .from = {operand->reg}});
}

static throng_status_t compile(scope_t *scope, const tree_t *tree, operand_t *out);

/* Compiles something that can be converted to `type`. */
static throng_status_t compile_as(scope_t *scope, const tree_t *tree, throng_type_t type,
                                  operand_t *out) {
    THRONG_TRY(compile(scope, tree, out));
    if (type == THRONG_ANY || out->type == type ||
        (throng_type_is_number(type) && throng_type_is_number(out->type)))
        return THRONG_OK;
    return refuse_at(
        scope->err, tree->spot, "this is %s; write %s", throng_type_described(out->type),
        type == THRONG_BOOL ? "a condition, such as x > 0" : throng_type_described(type));
}

/* Compiles `tree` for the rows where `condition` is `wanted`. */
static throng_status_t compile_when(scope_t *scope, operand_t condition, bool wanted,
                                    const tree_t *tree, throng_type_t type, operand_t *out) {
    const uint32_t outer = scope->mask;
    operand_t mask;
    THRONG_TRY(push(scope, tree,
                    (instruction_t){wanted ? op_and : op_and_not, .from = {outer, condition.reg}},
                    THRONG_BOOL, &mask));
    scope->mask = mask.reg;
    THRONG_TRY(compile_as(scope, tree, type, out));
    scope->mask = outer;
    return THRONG_OK;
}

/* Names */

static throng_status_t need_entity(const scope_t *scope, const tree_t *tree) {
    if (scope->has_entity) return THRONG_OK;
    return refuse_at(
        scope->err, tree->spot,
        "'%s' differs from entity to entity; put it inside count, sum, mean, lowest or highest",
        tree->name);
}

/* Gives the index of a variable's column. A setter's are optional, as its rows may differ. */
static throng_status_t use_column(scope_t *scope, const throng_variable_info_t *variable,
                                  uint32_t flags, uint32_t *index) {
    const char *component = scope->world->component(scope->world, variable->component)->name;
    if (scope->setter && scope->setter->components &&
        !throng_names_have(scope->setter->components, component))
        return throng_fail(scope->err, THRONG_E_INPUT,
                           "these entities have no %s; add \"%s\" to their components",
                           variable->name, component);
    *index = 0;
    THRONG_EACH(column, &scope->code->columns) {
        if (column->variable == variable->name) return column->flags |= flags, THRONG_OK;
        ++*index;
    }
    const throng_access_t access = {variable->name, variable->type,
                                    flags | (scope->setter ? THRONG_OPTIONAL : 0)};
    return THRONG_PUSH(&scope->code->columns, access) ? THRONG_OK : throng_no_memory(scope->err);
}

static throng_status_t compile_variable(scope_t *scope, const tree_t *tree, operand_t *out) {
    const throng_variable_info_t *variable =
        scope->world->find_variable(scope->world, tree->name, scope->err);
    instruction_t load = {.op = op_load};
    if (!variable) return spot_mark(tree->spot, scope->err), THRONG_E_INPUT;
    THRONG_TRY(need_entity(scope, tree));
    THRONG_TRY(throng_at(tree->spot.node->place,
                         use_column(scope, variable, THRONG_READ, &load.index), scope->err));
    return push(scope, tree, load, variable->type, out);
}

static const struct {
    const char *name;
    op_fn op; /* for those that differ by entity */
    throng_value_t value;
} BUILT_IN[] = {
    {"true", NULL, {THRONG_BOOL, .as.integer = 1}},
    {"false", NULL, {THRONG_BOOL, .as.integer = 0}},
    {"none", NULL, {THRONG_ENTITY, .as.integer = 0}},
    {"pi", NULL, {THRONG_F64, .as.real = THRONG_PI}},
    {"tick", NULL, {.type = THRONG_ANY}}, /* the program holds its value */
    {"id", op_id, {.type = THRONG_I64}},
    {"self", op_id, {.type = THRONG_ENTITY}},
    {"index", op_index, {.type = THRONG_I64}},
};

static throng_status_t compile_built_in(scope_t *scope, const tree_t *tree, size_t which,
                                        operand_t *out) {
    const throng_value_t *value = &BUILT_IN[which].value;
    const throng_parameter_t *hidden = scope->world->find_parameter(scope->world, tree->name, NULL);
    if (hidden)
        return refuse_at(scope->err, tree->spot,
                         "'%s' is both built in and a parameter; rename the parameter", tree->name);
    if (!BUILT_IN[which].op)
        return push_value(scope, tree, value->type ? value : &scope->program->tick, out);
    if (BUILT_IN[which].op == op_index && !scope->setter)
        return refuse_at(scope->err, tree->spot,
                         "'index' counts within a spawn block only; use 'id' here");
    THRONG_TRY(need_entity(scope, tree));
    return push(scope, tree, (instruction_t){.op = BUILT_IN[which].op}, value->type, out);
}

static throng_status_t refuse_name(const scope_t *scope, const tree_t *tree) {
    const throng_world_t *world = scope->world;
    if (world->find_component(world, tree->name, NULL))
        return refuse_at(scope->err, tree->spot,
                         "'%s' is a component; write has(%s), count(%s) or %s.VARIABLE", tree->name,
                         tree->name, tree->name, tree->name);
    throng_hint_t hint = {.wrong = tree->name};
    const throng_parameter_t *parameter;
    const throng_component_info_t *component;
    const throng_variable_info_t *variable;
    for (uint32_t i = 0; i < scope->local_count; i++)
        throng_hint_offer(&hint, scope->locals[i].name);
    for (uint32_t i = 0; (parameter = world->parameter(world, i)); i++)
        throng_hint_offer(&hint, parameter->name);
    for (size_t i = 0; i < THRONG_COUNT(BUILT_IN); i++) throng_hint_offer(&hint, BUILT_IN[i].name);
    for (uint32_t i = 0; (component = world->component(world, i)); i++)
        throng_hint_offer(&hint, component->name);
    for (uint32_t i = 0; !hint.nearest && (variable = world->variable(world, i)); i++)
        if (throng_name_same(variable->short_name, tree->name)) hint.nearest = variable->name;
    return refuse_at(scope->err, tree->spot, "unknown name '%.200s'; %s", tree->name,
                     hint.nearest ? throng_hint_text(&hint, "")
                                  : "define it under [params], or write component.variable");
}

static throng_status_t compile_name(scope_t *scope, const tree_t *tree, operand_t *out) {
    if (strchr(tree->name, '.')) return compile_variable(scope, tree, out);
    for (const local_t *local = scope->locals; local && local < scope->locals + scope->local_count;
         local++)
        if (strcmp(local->name, tree->name) == 0)
            return push(scope, tree, (instruction_t){op_copy, .from = {local->value.reg}},
                        local->value.type, out);
    for (size_t i = 0; i < THRONG_COUNT(BUILT_IN); i++)
        if (strcmp(BUILT_IN[i].name, tree->name) == 0) return compile_built_in(scope, tree, i, out);
    const throng_parameter_t *parameter =
        scope->world->find_parameter(scope->world, tree->name, NULL);
    return parameter ? push_value(scope, tree, &parameter->value, out) : refuse_name(scope, tree);
}

/* Calls that control which rows their operands are computed for */

static throng_status_t need_operands(const scope_t *scope, const tree_t *call, uint32_t count) {
    if (call->count == count) return THRONG_OK;
    const bool extreme = call->count == 1 && (is_call(call, "min") || is_call(call, "max"));
    return refuse_at(scope->err, call->spot, "%s() takes %u %s, not %u; %s", call->name, count,
                     count == 1 ? "value" : "values", call->count,
                     !extreme               ? "correct the call"
                     : is_call(call, "min") ? "over entities, use lowest()"
                                            : "over entities, use highest()");
}

static throng_status_t compile_logic(scope_t *scope, const tree_t *tree, operand_t *out) {
    const bool both = is_call(tree, "and");
    operand_t right;
    THRONG_TRY(compile_as(scope, tree->operands[0], THRONG_BOOL, out));
    THRONG_TRY(compile_when(scope, *out, both, tree->operands[1], THRONG_BOOL, &right));
    return replace(scope, tree,
                   (instruction_t){both ? op_and : op_or, .from = {out->reg, right.reg}},
                   THRONG_BOOL, out);
}

static throng_status_t compile_choose(scope_t *scope, const tree_t *tree, operand_t *out) {
    operand_t yes, no;
    THRONG_TRY(need_operands(scope, tree, 3));
    THRONG_TRY(compile_as(scope, tree->operands[0], THRONG_BOOL, out));
    THRONG_TRY(compile_when(scope, *out, true, tree->operands[1], THRONG_ANY, &yes));
    THRONG_TRY(compile_when(scope, *out, false, tree->operands[2], yes.type, &no));
    if (yes.type != no.type) {
        THRONG_TRY(make_real(scope, tree, &yes));
        THRONG_TRY(make_real(scope, tree, &no));
    }
    return replace(scope, tree, (instruction_t){op_choose, .from = {out->reg, yes.reg, no.reg}},
                   yes.type, out);
}

static throng_status_t compile_has(scope_t *scope, const tree_t *tree, operand_t *out) {
    THRONG_TRY(need_operands(scope, tree, 1));
    THRONG_TRY(need_entity(scope, tree));
    const tree_t *name = tree->operands[0];
    const throng_component_info_t *component =
        scope->world->find_component(scope->world, name->name, scope->err);
    if (!component) return spot_mark(name->spot, scope->err), THRONG_E_INPUT;
    return push(scope, tree, (instruction_t){op_has, .index = component->id}, THRONG_BOOL, out);
}

/* Aggregates */

static scope_t scope_of(throng_program_t *program, code_t *code, throng_error_t *err) {
    code->registers = ALL_ROWS + 1;
    return (scope_t){program,          program->host->world, code,      .top = ALL_ROWS + 1,
                     .mask = ALL_ROWS, .may_draw = true,     .err = err};
}

static throng_status_t compile_term(scope_t *scope, aggregate_t *aggregate, const tree_t *term) {
    operand_t value = {ALL_ROWS, THRONG_BOOL};
    if (is_call(term, "where")) {
        THRONG_TRY(compile_as(scope, term->operands[1], THRONG_BOOL, &value));
        aggregate->mask = scope->mask = value.reg;
        term = term->operands[0];
    }
    if (aggregate->kind == COUNT && term->kind == TREE_NAME &&
        scope->world->find_component(scope->world, term->name, NULL))
        aggregate->component = term->name;
    else
        THRONG_TRY(
            compile_as(scope, term, aggregate->kind == COUNT ? THRONG_BOOL : THRONG_ANY, &value));
    if (value.type == THRONG_STR || value.type == THRONG_ENTITY)
        return refuse_at(scope->err, term->spot, "this is %s; write a number",
                         throng_type_described(value.type));
    aggregate->code.result = value.reg;
    aggregate->code.type = value.type;
    aggregate->value.type =
        aggregate->kind <= SUM && value.type != THRONG_F64 ? THRONG_I64 : THRONG_F64;
    return THRONG_PUSH(&aggregate->code.columns, (throng_access_t){0})
               ? THRONG_OK
               : throng_no_memory(scope->err);
}

static throng_status_t compile_aggregate(scope_t *scope, const tree_t *tree, uint32_t kind,
                                         operand_t *out) {
    throng_program_t *program = scope->program;
    THRONG_TRY(need_operands(scope, tree, 1));
    aggregate_t *aggregate = THRONG_NEW(&program->arena, aggregate_t, 1);
    if (!aggregate || !THRONG_PUSH(&program->aggregates, aggregate))
        return throng_no_memory(scope->err);
    aggregate->kind = kind;
    aggregate->spot = tree->spot;

    scope_t inner = scope_of(program, &aggregate->code, scope->err);
    inner.has_entity = true;
    inner.may_draw = scope->may_draw;
    THRONG_TRY(compile_term(&inner, aggregate, tree->operands[0]));
    const char *const with[] = {aggregate->component, NULL};
    const throng_filter_t filter = {sizeof filter, .with = with,
                                    .columns = aggregate->code.columns.items};
    THRONG_TRY(scope->world->query_create(scope->world, &filter, &aggregate->query, scope->err));
    return push_value(scope, tree, &aggregate->value, out);
}

/* Operators and functions */

static uint32_t arity(const signature_t *signature) {
    uint32_t count = 0;
    while (count < OPERANDS_MAX && signature->operands[count] != THRONG_ANY) count++;
    return count;
}

static bool fits(const signature_t *signature, const tree_t *call, const operand_t *operands) {
    if (strcmp(signature->name, call->name) != 0 || arity(signature) != call->count) return false;
    for (uint32_t i = 0; i < call->count; i++)
        if (operands[i].type != signature->operands[i] &&
            (operands[i].type != THRONG_I64 || signature->operands[i] != THRONG_F64))
            return false;
    return true;
}

/* Refuses a call that no choice of types could mend. */
static throng_status_t check_call(const scope_t *scope, const tree_t *call) {
    const signature_t *named = NULL;
    for (const signature_t *signature = SIGNATURES; signature->name; signature++) {
        if (strcmp(signature->name, call->name) != 0) continue;
        if (arity(signature) == call->count) return THRONG_OK;
        named = signature;
    }
    if (named) return need_operands(scope, call, arity(named));
    if (is_call(call, "where"))
        return refuse_at(scope->err, call->spot,
                         "'where' belongs directly inside an aggregate; write sum(x where c)");
    throng_hint_t hint = {.wrong = call->name};
    for (const char *const *name = AGGREGATES; *name; name++) throng_hint_offer(&hint, *name);
    throng_hint_offer(&hint, "has");
    throng_hint_offer(&hint, "choose");
    for (const signature_t *signature = SIGNATURES + 1; signature->name; signature++)
        if (throng_name_char(*signature->name) && strcmp(signature->name, signature[-1].name) != 0)
            throng_hint_offer(&hint, signature->name);
    return refuse_at(scope->err, call->spot, "unknown function '%.200s'; %s", call->name,
                     throng_hint_text(&hint, ""));
}

static throng_status_t refuse_types(const scope_t *scope, const tree_t *call,
                                    const operand_t *operands) {
    const signature_t *wanted = SIGNATURES;
    for (const signature_t *signature = SIGNATURES; signature->name; signature++)
        if (strcmp(signature->name, call->name) == 0) wanted = signature;
    return refuse_at(scope->err, call->spot, "'%s' cannot take %s%s%s; give it %s", call->name,
                     throng_type_described(operands[0].type), call->count > 1 ? " and " : "",
                     call->count > 1 ? throng_type_described(operands[call->count - 1].type) : "",
                     wanted->operands[0] == THRONG_STR    ? "two values of one type"
                     : wanted->operands[0] == THRONG_BOOL ? "a condition"
                     : wanted->operands[0] == THRONG_I64  ? "whole numbers"
                                                          : "numbers");
}

static throng_status_t compile_function(scope_t *scope, const tree_t *call, operand_t *out) {
    operand_t operands[OPERANDS_MAX] = {{0}};
    THRONG_TRY(check_call(scope, call));
    out->reg = scope->top;
    for (uint32_t i = 0; i < call->count; i++)
        THRONG_TRY(compile(scope, call->operands[i], &operands[i]));
    const signature_t *signature = SIGNATURES;
    while (signature->name && !fits(signature, call, operands)) signature++;
    if (!signature->name) return refuse_types(scope, call, operands);
    if (signature->draws && !scope->may_draw)
        return refuse_at(
            scope->err, call->spot,
            "this must be the same in every run; replace %s() with a number or a parameter",
            call->name);

    instruction_t instruction = {.op = signature->op};
    for (uint32_t i = 0; i < call->count; i++) {
        if (signature->operands[i] == THRONG_F64) THRONG_TRY(make_real(scope, call, &operands[i]));
        instruction.from[i] = operands[i].reg;
    }
    scope->code->draws |= signature->draws;
    return replace(scope, call, instruction, signature->result, out);
}

static throng_status_t compile(scope_t *scope, const tree_t *tree, operand_t *out) {
    if (tree->kind == TREE_VALUE) return push_value(scope, tree, &tree->value, out);
    if (tree->kind == TREE_NAME) return compile_name(scope, tree, out);
    if (is_call(tree, "and") || is_call(tree, "or")) return compile_logic(scope, tree, out);
    if (is_call(tree, "choose")) return compile_choose(scope, tree, out);
    if (is_call(tree, "has")) return compile_has(scope, tree, out);
    for (uint32_t kind = 0; AGGREGATES[kind]; kind++)
        if (is_call(tree, AGGREGATES[kind])) return compile_aggregate(scope, tree, kind, out);
    return compile_function(scope, tree, out);
}

/* Programs */

static throng_status_t compile_node(scope_t *scope, const throng_node_t *node, throng_type_t type,
                                    operand_t *out) {
    const tree_t *tree;
    THRONG_TRY(parse(&scope->program->arena, node, type == THRONG_STR, &tree, scope->err));
    return compile_as(scope, tree, type, out);
}

throng_status_t compile_value(throng_program_t *program, const throng_node_t *node,
                              throng_type_t type, bool may_draw, throng_error_t *err) {
    scope_t scope = scope_of(program, &program->code, err);
    operand_t value;
    scope.may_draw = may_draw;
    THRONG_TRY(compile_node(&scope, node, type, &value));
    program->code.result = value.reg;
    program->code.type = value.type;
    return THRONG_OK;
}

static throng_status_t compile_local(scope_t *scope, const throng_node_t *node) {
    THRONG_TRY(throng_name_check("local", node->key, scope->err));
    if (scope->local_count == LOCALS_MAX)
        return throng_fail(scope->err, THRONG_E_INPUT, "a block has at most %d locals; remove some",
                           LOCALS_MAX);
    local_t local = {.name = node->key};
    THRONG_TRY(compile_node(scope, node, THRONG_ANY, &local.value));
    if (local.value.type == THRONG_STR) /* its register would follow the cell, not keep the text */
        return throng_fail(scope->err, THRONG_E_INPUT,
                           "a local cannot hold text; keep the result of comparing it");
    scope->locals[scope->local_count++] = local;
    return THRONG_OK;
}

static throng_status_t compile_assignment(scope_t *scope, const throng_node_t *node) {
    const throng_variable_info_t *variable =
        scope->world->find_variable(scope->world, node->key, scope->err);
    if (!variable) return THRONG_E_INPUT;
    instruction_t store = {.op = op_store};
    operand_t value;
    const tree_t whole = {.spot.node = node};
    THRONG_TRY(use_column(scope, variable, THRONG_WRITE, &store.index));
    THRONG_TRY(compile_node(scope, node, variable->type, &value));
    if (throng_type_is_real(variable->type)) THRONG_TRY(make_real(scope, &whole, &value));
    scope->top = store.from[0] = value.reg;
    store.type = value.type;
    return emit(scope, &whole, store);
}

throng_status_t compile_setter(throng_program_t *program, const throng_setter_t *setter,
                               throng_error_t *err) {
    scope_t scope = scope_of(program, &program->code, err);
    scope.has_entity = true;
    scope.setter = setter;
    scope.locals = THRONG_NEW(&program->arena, local_t, setter->local_count);
    if (!scope.locals) return throng_no_memory(err);
    for (uint32_t i = 0; i < setter->local_count; i++)
        THRONG_TRY(
            throng_at(setter->locals[i]->place, compile_local(&scope, setter->locals[i]), err));
    for (uint32_t i = 0; i < setter->assignment_count; i++)
        THRONG_TRY(throng_at(setter->assignments[i]->place,
                             compile_assignment(&scope, setter->assignments[i]), err));
    return THRONG_PUSH(&program->code.columns, (throng_access_t){0}) ? THRONG_OK
                                                                     : throng_no_memory(err);
}
