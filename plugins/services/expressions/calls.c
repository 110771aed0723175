/* Operators, functions and aggregates. */
#include "scope.h"

#include <string.h>
#include <throng/sdk/names.h>

static const char *const AGGREGATES[] = {[COUNT] = "count", "sum",     "mean",
                                         "lowest",          "highest", NULL};

static const char *const FORMS[] = {"choose", "has", "pick", "shuffled", NULL};

static bool is_call(const tree_t *tree, const char *name) {
    return tree->kind == TREE_CALL && strcmp(tree->name, name) == 0;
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

static throng_status_t compile_shuffled(scope_t *scope, const tree_t *tree, operand_t *out) {
    if (!scope->setter)
        return refuse_at(scope->err, tree->spot,
                         "shuffled() deals within a spawn block only; use randint() here");
    THRONG_TRY(need_operands(scope, tree, 1));
    THRONG_TRY(compile_as(scope, tree->operands[0], THRONG_ANY, out));
    if (out->type != THRONG_I64)
        return refuse_at(scope->err, tree->operands[0]->spot, "this is %s; write a whole number",
                         throng_type_described(out->type));
    return replace(scope, tree, (instruction_t){op_shuffled, .from = {out->reg}}, THRONG_I64, out);
}

static throng_status_t sole_component(const scope_t *scope, const tree_t *call,
                                      const throng_component_info_t **out) {
    THRONG_TRY(need_operands(scope, call, 1));
    *out = scope->world->find_component(scope->world, call->operands[0]->name, scope->err);
    return *out ? THRONG_OK : (spot_mark(call->operands[0]->spot, scope->err), THRONG_E_INPUT);
}

static throng_status_t compile_has(scope_t *scope, const tree_t *tree, operand_t *out) {
    const throng_component_info_t *component;
    THRONG_TRY(sole_component(scope, tree, &component));
    THRONG_TRY(need_entity(scope, tree));
    return push(scope, tree, (instruction_t){op_has, .index = component->id}, THRONG_BOOL, out);
}

static throng_status_t note_draw(const scope_t *scope, const tree_t *call) {
    scope->code->draws = true;
    if (scope->may_draw) return THRONG_OK;
    return refuse_at(
        scope->err, call->spot,
        "this must be the same in every run; replace %s() with a number or a parameter",
        call->name);
}

static throng_status_t compile_pick(scope_t *scope, const tree_t *tree, operand_t *out) {
    const throng_component_info_t *component;
    THRONG_TRY(sole_component(scope, tree, &component));
    THRONG_TRY(note_draw(scope, tree));
    roster_t *roster = THRONG_NEW(&scope->program->arena, roster_t, 1);
    if (!roster || !THRONG_PUSH(&scope->program->rosters, roster))
        return throng_no_memory(scope->err);
    const throng_filter_t filter = {sizeof filter,
                                    .with = (const char *const[]){component->name, NULL}};
    THRONG_TRY(scope->world->query_create(scope->world, &filter, &roster->query, scope->err));
    return push(scope, tree, (instruction_t){op_pick, .roster = roster}, THRONG_ENTITY, out);
}

/* Aggregates */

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
    for (const char *const *name = FORMS; *name; name++) throng_hint_offer(&hint, *name);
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
        THRONG_TRY(compile_as(scope, call->operands[i], THRONG_ANY, &operands[i]));
    const signature_t *signature = SIGNATURES;
    while (signature->name && !fits(signature, call, operands)) signature++;
    if (!signature->name) return refuse_types(scope, call, operands);
    if (signature->draws) THRONG_TRY(note_draw(scope, call));

    instruction_t instruction = {.op = signature->op};
    for (uint32_t i = 0; i < call->count; i++) {
        if (signature->operands[i] == THRONG_F64) THRONG_TRY(make_real(scope, call, &operands[i]));
        instruction.from[i] = operands[i].reg;
    }

    return replace(scope, call, instruction, signature->result, out);
}

throng_status_t compile_call(scope_t *scope, const tree_t *tree, operand_t *out) {
    if (is_call(tree, "and") || is_call(tree, "or")) return compile_logic(scope, tree, out);
    if (is_call(tree, "choose")) return compile_choose(scope, tree, out);
    if (is_call(tree, "shuffled")) return compile_shuffled(scope, tree, out);
    if (is_call(tree, "pick")) return compile_pick(scope, tree, out);
    if (is_call(tree, "has")) return compile_has(scope, tree, out);
    for (uint32_t kind = 0; AGGREGATES[kind]; kind++)
        if (is_call(tree, AGGREGATES[kind])) return compile_aggregate(scope, tree, kind, out);
    return compile_function(scope, tree, out);
}
