/* Runs compiled code over batches, and reduces its results to aggregates. */
#include "program.h"

#include <inttypes.h>
#include <stdalign.h>
#include <stdlib.h>
#include <string.h>
#include <throng/sdk/maths.h>
#include <throng/sdk/sum.h>

static frame_t *frame_for(const code_t *code, uint32_t slot) {
    if (code->frames[slot]) return code->frames[slot];
    frame_t *frame = code->frames[slot] =
        calloc(1, sizeof *frame + code->registers * sizeof(block_t));
    for (uint32_t i = 0; frame && i < BLOCK_ROWS; i++) frame->registers[ALL_ROWS].integers[i] = 1;
    return frame;
}

typedef void (*block_fn)(void *context, const frame_t *frame);

/* Calls `after`, unless it is null, when each block has been computed. */
static throng_status_t run_code(const code_t *code, const throng_batch_t *batch,
                                uint64_t first_index, block_fn after, void *context,
                                throng_error_t *err) {
    frame_t *frame = frame_for(code, batch->slot);
    if (!frame) return throng_no_memory(err);
    frame->batch = batch;
    frame->first_index = first_index;
    frame->random_key = code->random_key;
    frame->status = THRONG_OK;
    frame->err = err;
    for (frame->first = 0; frame->first < batch->count; frame->first += frame->count) {
        frame->count = throng_min_u32(batch->count - frame->first, BLOCK_ROWS);
        for (uint32_t i = 0; code->draws && i < frame->count; i++)
            frame->random[i] = throng_random_for(code->random_key, batch->ids[frame->first + i]);
        THRONG_EACH(instruction, &code->instructions) instruction->op(frame, instruction);
        if (after) after(context, frame);
    }
    if (frame->status == THRONG_OK) return THRONG_OK;
    if (err->entity != THRONG_NONE) throng_error_prefix(err, "entity %" PRIu64 ": ", err->entity);
    if (code->tick) throng_error_prefix(err, "tick %" PRIu64 ": ", code->tick);
    spot_mark(frame->fault, err);
    return frame->status;
}

/* One thread's part of an aggregate. Every way of combining these is exact. */
typedef struct partial {
    alignas(64) throng_sum_t sum;
    uint64_t count;
    double extreme;
} partial_t;

typedef struct reduction {
    const aggregate_t *aggregate;
    partial_t *partials;
} reduction_t;

static double more_extreme(const aggregate_t *aggregate, double a, double b) {
    return aggregate->kind == LOWEST ? throng_min(a, b) : throng_max(a, b);
}

static void reduce_block(void *context, const frame_t *frame) {
    const reduction_t *reduction = context;
    const aggregate_t *aggregate = reduction->aggregate;
    partial_t *partial = &reduction->partials[frame->batch->slot];
    const block_t *terms = &frame->registers[aggregate->code.result];
    const bool real = aggregate->code.type == THRONG_F64;

    block_t kept;
    uint32_t count = frame->count;
    if (aggregate->mask != ALL_ROWS) {
        count = 0;
        for (uint32_t i = 0; i < frame->count; i++) {
            kept.integers[count] = terms->integers[i];
            count += (uint32_t)frame->registers[aggregate->mask].integers[i];
        }
        terms = &kept;
    }
    partial->count += count;
    if (aggregate->kind >= LOWEST)
        for (uint32_t i = 0; i < count; i++)
            partial->extreme = more_extreme(aggregate, partial->extreme,
                                            real ? terms->reals[i] : (double)terms->integers[i]);
    else if (real)
        throng_sum_add(&partial->sum, terms->reals, count);
    else
        throng_sum_add_integers(&partial->sum, terms->integers, count);
}

static throng_status_t reduce_batch(void *context, const throng_batch_t *batch,
                                    throng_error_t *err) {
    return run_code(&((reduction_t *)context)->aggregate->code, batch, 0, reduce_block, context,
                    err);
}

static throng_status_t conclude(aggregate_t *aggregate, partial_t *partials, uint32_t count,
                                throng_error_t *err) {
    partial_t *all = partials;
    for (uint32_t i = 1; i < count; i++) {
        throng_sum_merge(&all->sum, &partials[i].sum);
        all->count += partials[i].count;
        all->extreme = more_extreme(aggregate, all->extreme, partials[i].extreme);
    }
    throng_value_t *value = &aggregate->value;
    if (aggregate->kind >= LOWEST)
        value->as.real = all->count ? all->extreme : NAN;
    else if (value->type == THRONG_F64)
        value->as.real = throng_sum_mean(&all->sum, aggregate->kind == MEAN ? all->count : 1);
    else if (!throng_sum_integer(&all->sum, &value->as.integer)) {
        throng_error_set(err,
                         "the sum is too large for an integer; sum floats, as in sum(1.0 * x)");
        spot_mark(aggregate->spot, err);
        return THRONG_E_RUN;
    }
    return THRONG_OK;
}

static throng_status_t reduce(const throng_host_t *host, aggregate_t *aggregate,
                              throng_error_t *err) {
    reduction_t reduction = {aggregate,
                             aligned_alloc(alignof(partial_t), host->threads * sizeof(partial_t))};
    if (!reduction.partials) return throng_no_memory(err);
    for (uint32_t i = 0; i < host->threads; i++)
        reduction.partials[i] =
            (partial_t){.extreme = aggregate->kind == LOWEST ? INFINITY : -INFINITY};
    throng_status_t status =
        host->world->query_scan(aggregate->query, reduce_batch, &reduction, err);
    if (status == THRONG_OK) status = conclude(aggregate, reduction.partials, host->threads, err);
    free(reduction.partials);
    return status;
}

static bool prepare_code(throng_program_t *program, code_t *code, uint64_t random_key) {
    code->random_key = random_key;
    code->tick = program->host->world->clock->tick;
    if (!code->frames)
        code->frames = THRONG_NEW(&program->arena, frame_t *, program->host->threads);
    return code->frames != NULL;
}

throng_status_t program_prepare(throng_program_t *program, uint64_t random_key,
                                throng_error_t *err) {
    program->tick.as.integer = (int64_t)program->host->world->clock->tick;
    THRONG_EACH(roster, &program->rosters) {
        THRONG_TRY(program->host->world->query_ids((*roster)->query, &(*roster)->ids,
                                                   &(*roster)->count, err));
    }
    for (uint32_t i = program->aggregates.count; i-- > 0;) {
        aggregate_t *aggregate = program->aggregates.items[i];
        if (!prepare_code(program, &aggregate->code, throng_key_with(random_key, i)))
            return throng_no_memory(err);
        THRONG_TRY(reduce(program->host, aggregate, err));
    }
    return prepare_code(program, &program->code, random_key) ? THRONG_OK : throng_no_memory(err);
}

throng_status_t program_apply(throng_program_t *program, const throng_batch_t *batch,
                              uint64_t first_index, throng_error_t *err) {
    return run_code(&program->code, batch, first_index, NULL, NULL, err);
}

throng_status_t program_evaluate(throng_program_t *program, uint64_t random_key,
                                 throng_value_t *out, throng_error_t *err) {
    static const throng_entity_t NOBODY = THRONG_NONE;
    const throng_batch_t world = {.struct_size = sizeof world, .count = 1, .ids = &NOBODY};
    const code_t *code = &program->code;
    THRONG_TRY(program_prepare(program, random_key, err));
    THRONG_TRY(program_apply(program, &world, 0, err));
    *out = block_value(&code->frames[0]->registers[code->result], code->type, 0);
    return THRONG_OK;
}
