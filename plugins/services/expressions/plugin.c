/* Expressions, as a service. The compiler is the SDK's, which scripts use too. */
#include "language/scope.h"

#include <stdlib.h>
#include <string.h>
#include <throng/sdk/plugin.h>

typedef struct service {
    const throng_host_t *host;
    THRONG_LIST(throng_program_t *) inputs;
    throng_arena_t arena;
} service_t;

static throng_status_t hand_over(throng_program_t *program, throng_status_t status,
                                 throng_program_t **out) {
    if (status == THRONG_OK)
        *out = program;
    else
        program_destroy(program);
    return status;
}

static throng_status_t compile_node(throng_program_t *program, const throng_node_t *node,
                                    throng_type_t type, bool may_draw, throng_error_t *err) {
    const tree_t *tree;
    THRONG_TRY(parse_node(&program->arena, node, type == THRONG_STR, &tree, err));
    return compile_value(program, tree, type, may_draw, err);
}

/* Text in the result must outlive the program. */
static throng_status_t evaluate_once(service_t *service, throng_program_t *program,
                                     throng_value_t *out, throng_error_t *err) {
    THRONG_TRY(program_evaluate(program, 0, out, err));
    if (!throng_type_is_indirect(out->type)) return THRONG_OK;
    out->as.text.data =
        throng_arena_copy(&service->arena, out->as.text.data, out->as.text.size_bytes);
    return out->as.text.data ? THRONG_OK : throng_no_memory(err);
}

static throng_status_t constant(void *self, const throng_node_t *node, throng_type_t type,
                                throng_value_t *out, throng_error_t *err) {
    if (type == THRONG_STR && node->kind == THRONG_NODE_VALUE && node->value.type == THRONG_STR)
        return *out = node->value,
               throng_at(node->place, throng_value_convert(out, type, err), err);
    throng_program_t *program = program_create(((service_t *)self)->host);
    if (!program) return throng_no_memory(err);
    throng_status_t status = compile_node(program, node, type, false, err);
    if (status == THRONG_OK) status = evaluate_once(self, program, out, err);
    if (status == THRONG_OK) status = throng_value_convert(out, type, err);
    program_destroy(program);
    return throng_at(node->place, status, err);
}

static throng_status_t compile(void *self, const throng_node_t *node, throng_type_t type,
                               throng_program_t **out, throng_error_t *err) {
    throng_program_t *program = program_create(((service_t *)self)->host);
    if (!program) return throng_no_memory(err);
    throng_status_t status = compile_node(program, node, type, true, err);
    if (status == THRONG_OK && throng_type_is_indirect(program->code.result.type))
        status = throng_refuse(err, node->place, "this is %s; write a number or a condition",
                               described(program->code.result.type));
    return hand_over(program, status, out);
}

static throng_status_t compile_assignments(void *self, const throng_setter_t *setter,
                                           throng_program_t **out, const throng_access_t **columns,
                                           throng_error_t *err) {
    throng_program_t *program = program_create(((service_t *)self)->host);
    if (!program) return throng_no_memory(err);
    const throng_status_t status = compile_setter(program, setter, err);
    *columns = program->code.columns.items;
    return hand_over(program, status, out);
}

static throng_status_t apply(throng_program_t *program, const throng_batch_t *batch,
                             uint64_t first_index, throng_error_t *err) {
    return code_run(program, &program->code, batch, first_index, NULL, NULL, err);
}

static throng_status_t compile_each(void *self, const throng_node_t *node, throng_type_t type,
                                    throng_program_t **out, const throng_access_t **columns,
                                    throng_error_t *err) {
    throng_program_t *program = program_create(((service_t *)self)->host);
    if (!program) return throng_no_memory(err);
    const throng_status_t status = compile_formula(program, node, type, err);
    *columns = program->code.columns.items;
    return hand_over(program, status, out);
}

typedef struct results {
    operand_t operand;
    throng_value_t *values;
} results_t;

static void take_results(void *context, const frame_t *frame) {
    const results_t *results = context;
    const block_t *block = frame->registers[results->operand.reg];
    for (uint32_t lane = 0; lane < frame->count; lane++)
        results->values[frame->first + lane] = lane_value(block, results->operand.type, lane);
}

static throng_status_t evaluate_each(throng_program_t *program, const throng_batch_t *batch,
                                     uint64_t first_index, throng_value_t *out,
                                     throng_error_t *err) {
    return code_run(program, &program->code, batch, first_index, take_results,
                    &(results_t){program->code.result, out}, err);
}

static throng_status_t make_input(service_t *service, const throng_node_t *node, throng_type_t type,
                                  const throng_input_t **out, throng_error_t *err) {
    throng_program_t *program;
    if (!THRONG_RESERVE(&service->inputs, service->inputs.count + 1)) return throng_no_memory(err);
    THRONG_TRY(compile(service, node, type, &program, err));
    service->inputs.items[service->inputs.count++] = program;
    *out = &program->input;
    return program_make_input(
        program, node->value.type == THRONG_STR ? node->value.as.text.data : NULL, err);
}

static throng_status_t input(void *self, const char *text, const throng_input_t **out,
                             throng_error_t *err) {
    service_t *service = self;
    throng_node_t *node = THRONG_NEW(&service->arena, throng_node_t, 1);
    const char *copy = throng_arena_string(&service->arena, text);
    if (!node || !copy) return throng_no_memory(err);
    *node = (throng_node_t){sizeof *node, .key = "input",
                            .value = {THRONG_STR, .as.text = {copy, strlen(copy)}}};
    return make_input(service, node, THRONG_ANY, out, err);
}

static throng_status_t condition(void *self, const throng_node_t *node, const throng_input_t **out,
                                 throng_error_t *err) {
    return make_input(self, node, THRONG_BOOL, out, err);
}

static throng_status_t start(const throng_host_t *host, void **self, throng_error_t *err) {
    service_t *service = *self = malloc(sizeof *service);
    if (!service) return throng_no_memory(err);
    *service = (service_t){.host = host};
    return THRONG_OK;
}

static void stop(void *self) {
    service_t *service = self;
    THRONG_EACH(program, &service->inputs) program_destroy(*program);
    free(service->inputs.items);
    throng_arena_fini(&service->arena);
    free(service);
}

static const throng_expressions_t EXPRESSIONS = {
    .struct_size = sizeof EXPRESSIONS,
    .constant = constant,
    .input = input,
    .condition = condition,
    .compile = compile,
    .evaluate = program_evaluate,
    .compile_setter = compile_assignments,
    .prepare = program_prepare,
    .apply = apply,
    .compile_each = compile_each,
    .evaluate_each = evaluate_each,
    .destroy = program_destroy,
};

THRONG_PLUGIN(.kind = "service", .name = "expressions", .version = THRONG_VERSION,
              .summary = "typed expressions, compiled and run a column at a time",
              .offers = THRONG_OFFERS({THRONG_EXPRESSIONS_ID, 1, &EXPRESSIONS}), .start = start,
              .stop = stop);
