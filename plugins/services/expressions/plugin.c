#include "program.h"

#include <stdlib.h>
#include <throng/sdk/plugin.h>

static void code_fini(code_t *code, uint32_t threads) {
    for (uint32_t slot = 0; code->frames && slot < threads; slot++) free(code->frames[slot]);
    free(code->instructions.items);
    free(code->columns.items);
}

static void program_destroy(throng_program_t *program) {
    if (!program) return;
    const throng_host_t *host = program->host;
    THRONG_EACH(aggregate, &program->aggregates) {
        host->world->query_destroy((*aggregate)->query);
        code_fini(&(*aggregate)->code, host->threads);
    }
    code_fini(&program->code, host->threads);
    free(program->aggregates.items);
    throng_arena_fini(&program->arena);
    free(program);
}

static throng_program_t *program_create(const throng_host_t *host) {
    throng_program_t *program = malloc(sizeof *program);
    if (program) *program = (throng_program_t){.host = host, .tick.type = THRONG_I64};
    return program;
}

static throng_status_t hand_over(throng_program_t *program, throng_status_t status,
                                 throng_program_t **out) {
    if (status == THRONG_OK)
        *out = program;
    else
        program_destroy(program);
    return status;
}

/* Text in the result lies in the node or in a parameter, so it outlives the program. */
static throng_status_t constant(void *self, const throng_node_t *node, throng_type_t type,
                                throng_value_t *out, throng_error_t *err) {
    throng_program_t *program = program_create(self);
    if (!program) return throng_no_memory(err);
    throng_status_t status = compile_value(program, node, type, false, err);
    if (status == THRONG_OK) status = program_evaluate(program, 0, out, err);
    if (status == THRONG_OK) status = throng_value_convert(out, type, err);
    program_destroy(program);
    return throng_at(node->place, status, err);
}

static throng_status_t compile(void *self, const throng_node_t *node, throng_program_t **out,
                               throng_error_t *err) {
    throng_program_t *program = program_create(self);
    if (!program) return throng_no_memory(err);
    throng_status_t status = compile_value(program, node, THRONG_ANY, true, err);
    if (status == THRONG_OK && program->code.type == THRONG_STR)
        status = throng_refuse(err, node->place, "this is text; write a number or a condition");
    return hand_over(program, status, out);
}

static throng_status_t compile_assignments(void *self, const throng_setter_t *setter,
                                           throng_program_t **out, const throng_access_t **columns,
                                           throng_error_t *err) {
    throng_program_t *program = program_create(self);
    if (!program) return throng_no_memory(err);
    const throng_status_t status = compile_setter(program, setter, err);
    *columns = program->code.columns.items;
    return hand_over(program, status, out);
}

static throng_status_t start(const throng_host_t *host, void **self, throng_error_t *err) {
    (void)err;
    *self = (void *)host; /* programs hold all other state */
    return THRONG_OK;
}

static const throng_expressions_t EXPRESSIONS = {
    .struct_size = sizeof EXPRESSIONS,
    .constant = constant,
    .compile = compile,
    .evaluate = program_evaluate,
    .compile_setter = compile_assignments,
    .prepare = program_prepare,
    .apply = program_apply,
    .destroy = program_destroy,
};

THRONG_PLUGIN(.kind = "service", .name = "expressions", .version = THRONG_VERSION,
              .summary = "typed expressions, compiled and run a column at a time",
              .offers = THRONG_OFFERS({THRONG_EXPRESSIONS_ID, 1, &EXPRESSIONS}), .start = start);
