/* Compiles whole programs, and emits their instructions. */
#include "scope.h"

#include <throng/sdk/names.h>

enum { LOCALS_MAX = 1024 };

scope_t scope_of(throng_program_t *program, code_t *code, throng_error_t *err) {
    code->registers = ALL_ROWS + 1;
    return (scope_t){program,          program->host->world, code,      .top = ALL_ROWS + 1,
                     .mask = ALL_ROWS, .may_draw = true,     .err = err};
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

throng_status_t push(scope_t *scope, const tree_t *tree, instruction_t instruction,
                     throng_type_t type, operand_t *out) {
    *out = (operand_t){instruction.to = scope->top++, widened(type)};
    return emit(scope, tree, instruction);
}

throng_status_t replace(scope_t *scope, const tree_t *tree, instruction_t instruction,
                        throng_type_t type, operand_t *first) {
    scope->top = first->reg;
    return push(scope, tree, instruction, type, first);
}

throng_status_t push_value(scope_t *scope, const tree_t *tree, const throng_value_t *value,
                           operand_t *out) {
    return push(scope, tree, (instruction_t){op_fill, .value = value}, value->type, out);
}

throng_status_t make_real(scope_t *scope, const tree_t *tree, operand_t *operand) {
    if (operand->type != THRONG_I64) return THRONG_OK;
    operand->type = THRONG_F64;
    return emit(scope, tree,
                (instruction_t){op_to_real, .to = operand->reg, .from = {operand->reg}});
}

throng_status_t compile_as(scope_t *scope, const tree_t *tree, throng_type_t type, operand_t *out) {
    THRONG_TRY(tree->kind == TREE_VALUE  ? push_value(scope, tree, &tree->value, out)
               : tree->kind == TREE_NAME ? compile_name(scope, tree, out)
                                         : compile_call(scope, tree, out));
    if (type == THRONG_ANY || out->type == type ||
        (throng_type_is_number(type) && throng_type_is_number(out->type)))
        return THRONG_OK;
    return refuse_at(
        scope->err, tree->spot, "this is %s; write %s", throng_type_described(out->type),
        type == THRONG_BOOL ? "a condition, such as x > 0" : throng_type_described(type));
}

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
