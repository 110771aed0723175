/* Programs: compiled code, with the aggregates and rosters that are worked out before it runs. */
#ifndef LANGUAGE_PROGRAM_H
#define LANGUAGE_PROGRAM_H

#include "frame.h"

#include <stdio.h>
#include <throng/expressions.h>
#include <throng/scripts.h>
#include <throng/sdk/names.h>

typedef THRONG_LIST(instruction_t) instructions_t;

/* The parts of some code, in the order of running. The first runs once for each batch, and the
 * others for each block of it. Only the body jumps. */
enum { SETUP, ENTRY, BODY, EXIT, PARTS };

/* A variable of the entities that some code runs for. It stays in one register throughout. */
typedef struct variable {
    const throng_variable_info_t *info;
    uint32_t reg;
    bool held;   /* its column must stay as it was until the block ends */
    spot_t spot; /* of its last assignment */
} variable_t;

/* What is run for each entity, or once for the world. */
typedef struct code {
    instructions_t parts[PARTS];
    THRONG_LIST(throng_access_t) columns;
    THRONG_LIST(variable_t) variables; /* one for each of those */
    throng_map_t places;               /* the index of each in both, by its name */
    uint32_t registers, walks;
    uint32_t traits; /* of all its instructions */
    operand_t result;

    uint64_t random_key, tick; /* of the run in progress */
    frame_t **frames;          /* one for each slot, made on first use */

    /* For the compiler: the register at each height of its stack, for a truth and for the rest. */
    THRONG_LIST(uint32_t) stack;
} code_t;

typedef struct aggregate {
    enum { COUNT, SUM, MEAN, LOWEST, HIGHEST } kind;
    code_t code;
    uint32_t mask;         /* the register that holds its `where` */
    const char *component; /* for count(COMPONENT), or null */
    throng_query_t *query;
    throng_value_t value;
    spot_t spot;
} aggregate_t;

struct throng_program {
    const throng_host_t *host;
    uint32_t vector;
    code_t code;
    THRONG_LIST(aggregate_t *) aggregates; /* each before those that it contains */
    THRONG_LIST(roster_t *) rosters;
    THRONG_LIST(const char *) reads; /* variables and globals */
    throng_input_t input;
    throng_value_t tick;
    budget_t budget, term_budget; /* the second is for the entities of its aggregates */
    throng_arena_t arena;

    /* For the compiler. */
    bool varies;                   /* it names something that is not a constant of the model */
    int64_t room;                  /* how much more it may grow; see `grow` */
    const throng_map_t *constants; /* more names, each of a throng_value_t; may be null */
    throng_binding_t scripts;      /* for the states of machines; found when first needed */
};

/* program.c. It starts with no limit on its size, and none on its budgets. */
throng_program_t *program_create(const throng_host_t *host);
void program_destroy(throng_program_t *program);
/* Works out its aggregates and rosters, and fixes its draws, for the runs that follow. */
throng_status_t program_prepare(throng_program_t *program, uint64_t random_key,
                                throng_error_t *err);
/* Text in the result lasts until the next run. */
throng_status_t program_evaluate(throng_program_t *program, uint64_t random_key,
                                 throng_value_t *out, throng_error_t *err);
/* Fills in `input`, which then evaluates it. */
throng_status_t program_make_input(throng_program_t *program, const char *text,
                                   throng_error_t *err);

/* aggregates.c */
throng_status_t aggregate_reduce(throng_program_t *program, aggregate_t *aggregate,
                                 throng_error_t *err);

/* run.c. Gives the frame of a batch's slot, ready for its blocks; null when memory runs out. */
frame_t *frame_open(throng_program_t *program, const code_t *code, const throng_batch_t *batch,
                    const throng_call_t *call);
void frame_destroy(frame_t *frame);
/* Runs up to BLOCK_ROWS rows, but for any whose id is above `horizon`. */
void frame_run(frame_t *frame, const code_t *code, uint32_t first, uint32_t count,
               throng_entity_t horizon);

typedef void (*block_fn)(void *context, const frame_t *frame);

/* Runs a whole batch, and reports its first fault. `after`, unless null, follows each block. */
throng_status_t code_run(throng_program_t *program, const code_t *code, const throng_batch_t *batch,
                         uint64_t first_index, block_fn after, void *context, throng_error_t *err);

/* disassemble.c */
void program_disassemble(const throng_program_t *program, FILE *out);

#endif
