/* The life of a program. */
#include "program.h"

#include <stdlib.h>
#include <throng/sdk/demand.h>

throng_program_t *program_create(const throng_host_t *host) {
    throng_program_t *program = malloc(sizeof *program);
    if (!program) return NULL;
    *program =
        (throng_program_t){.host = host,
                           .vector = strcmp(host->vector, "avx512") == 0 ? THRONG_VECTOR_AVX512
                                     : strcmp(host->vector, "avx2") == 0 ? THRONG_VECTOR_AVX2
                                                                         : THRONG_VECTOR_PORTABLE,
                           .tick.type = THRONG_I64,
                           .budget = {INT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX, 0},
                           .term_budget = {INT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX, 0},
                           .room = INT64_MAX};
    return program;
}

static void code_fini(code_t *code, uint32_t threads) {
    for (uint32_t slot = 0; code->frames && slot < threads; slot++)
        frame_destroy(code->frames[slot]);
    for (int part = 0; part < PARTS; part++) free(code->parts[part].items);
    free(code->columns.items);
    free(code->variables.items);
    throng_map_fini(&code->places);
    free(code->stack.items);
}

void program_destroy(throng_program_t *program) {
    if (!program) return;
    const throng_host_t *host = program->host;
    THRONG_EACH(aggregate, &program->aggregates) {
        host->world->query_destroy((*aggregate)->query);
        code_fini(&(*aggregate)->code, host->threads);
    }
    THRONG_EACH(roster, &program->rosters) host->world->query_destroy((*roster)->query);
    code_fini(&program->code, host->threads);
    free(program->rosters.items);
    free(program->aggregates.items);
    free(program->reads.items);
    throng_arena_fini(&program->arena);
    free(program);
}

static throng_status_t list_roster(const throng_world_t *world, roster_t *roster,
                                   throng_error_t *err) {
    THRONG_TRY(throng_query_fetch_all(world, roster->query, err));
    THRONG_TRY(world->query_count(roster->query, &roster->count, err));
    const uint64_t stamp = world->query_stamp(roster->query, THRONG_NO_VARIABLE);
    if (stamp && stamp == roster->stamp) return THRONG_OK;
    THRONG_TRY(world->query_ids(roster->query, &roster->ids, &roster->count, err));
    roster->stamp = stamp;
    return THRONG_OK;
}

throng_status_t program_prepare(throng_program_t *program, uint64_t random_key,
                                throng_error_t *err) {
    const throng_world_t *world = program->host->world;
    program->code.random_key = random_key;
    program->code.tick = world->clock->tick;
    program->tick.as.integer = (int64_t)world->clock->tick;
    THRONG_EACH(roster, &program->rosters) THRONG_TRY(list_roster(world, *roster, err));
    for (uint32_t i = program->aggregates.count; i-- > 0;) {
        aggregate_t *aggregate = program->aggregates.items[i];
        aggregate->code.random_key = throng_key_with(random_key, i);
        aggregate->code.tick = world->clock->tick;
        THRONG_TRY(aggregate_reduce(program, aggregate, err));
    }
    return THRONG_OK;
}

throng_status_t program_evaluate(throng_program_t *program, uint64_t random_key,
                                 throng_value_t *out, throng_error_t *err) {
    static const throng_entity_t NOBODY = THRONG_NONE;
    static const throng_batch_t WORLD = {.struct_size = sizeof WORLD, .count = 1, .ids = &NOBODY};
    const code_t *code = &program->code;
    THRONG_TRY(program_prepare(program, random_key, err));
    THRONG_TRY(code_run(program, code, &WORLD, 0, NULL, NULL, err));
    *out = lane_value(code->frames[0]->registers[code->result.reg], code->result.type, 0);
    return THRONG_OK;
}

static throng_status_t evaluate_input(void *program, uint64_t random_key, throng_value_t *out,
                                      throng_error_t *err) {
    return program_evaluate(program, random_key, out, err);
}

throng_status_t program_make_input(throng_program_t *program, const char *text,
                                   throng_error_t *err) {
    if (!THRONG_PUSH(&program->reads, NULL)) return throng_no_memory(err);
    program->input = (throng_input_t){sizeof program->input, program->reads.items, evaluate_input,
                                      program, text};
    return THRONG_OK;
}
