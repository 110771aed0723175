/* Compiled expressions. An instruction works on whole registers, each of which holds one value for
 * every row of a block, so the cost of interpreting it is shared among those rows.
 *
 * There are no jumps. Both sides of `and`, `or`, `choose` and `where` are computed for every row,
 * under a mask: a row that is masked out neither faults nor draws. */
#ifndef EXPRESSIONS_PROGRAM_H
#define EXPRESSIONS_PROGRAM_H

#include "syntax.h"

#include <throng/expressions.h>
#include <throng/sdk/list.h>
#include <throng/sdk/random.h>
#include <throng/sdk/value.h>

enum { BLOCK_ROWS = 256, ALL_ROWS = 0 /* the register that masks nothing */ };

/* Registers hold bool, i64 and entity as `integers`, f64 as `reals`, and str as `texts`. */
typedef union block {
    int64_t integers[BLOCK_ROWS];
    double reals[BLOCK_ROWS];
    const throng_text_t *texts[BLOCK_ROWS];
} block_t;

/* The entities that one call of pick() draws from, by id. They are listed before each run. */
typedef struct roster {
    throng_query_t *query;
    const throng_entity_t *ids;
    uint32_t count;
} roster_t;

typedef struct frame frame_t;
typedef struct instruction instruction_t;
typedef void (*op_fn)(frame_t *frame, const instruction_t *instruction);

struct instruction {
    op_fn op;
    uint32_t to, from[OPERANDS_MAX], mask; /* registers; `to` may be one of `from` */
    uint32_t index;                        /* of a column or a component */
    throng_type_t type;                    /* of the first operand, for a store */
    const roster_t *roster;                /* for a pick */
    const throng_value_t *value;           /* for a fill; read when it runs */
    spot_t spot;
};

/* One thread's state while it runs some code. */
struct frame {
    const throng_batch_t *batch;
    uint32_t first, count; /* the rows of the block */
    uint64_t first_index;  /* the `index` of the batch's row 0 */
    uint64_t random_key;
    throng_random_t random[BLOCK_ROWS];

    throng_status_t status; /* the fault of the lowest id so far, and its first */
    throng_error_t *err;
    spot_t fault;

    block_t registers[];
};

/* What is run for each entity, or once for the world. */
typedef struct code {
    THRONG_LIST(instruction_t) instructions;
    THRONG_LIST(throng_access_t) columns;
    uint32_t registers;
    bool draws;
    uint64_t random_key, tick; /* of the run in progress */
    frame_t **frames;          /* one for each slot, made on first use */

    uint32_t result; /* a register */
    throng_type_t type;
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
    code_t code;
    THRONG_LIST(aggregate_t *) aggregates; /* each before those that it contains */
    THRONG_LIST(roster_t *) rosters;
    THRONG_LIST(const char *) reads; /* variables and globals */
    throng_input_t input;
    throng_value_t tick;
    throng_arena_t arena;
};

/* An operator or a function, for one choice of operand types. */
typedef struct signature {
    const char *name;
    op_fn op;
    throng_type_t result, operands[OPERANDS_MAX]; /* unused operands are THRONG_ANY */
    bool draws;
} signature_t;

/* ops.c. The table ends with a null name; the first signature that fits is the one to use. */
extern const signature_t SIGNATURES[];
void op_fill(frame_t *frame, const instruction_t *instruction);
void op_load(frame_t *frame, const instruction_t *instruction);
void op_store(frame_t *frame, const instruction_t *instruction);
void op_id(frame_t *frame, const instruction_t *instruction);
void op_index(frame_t *frame, const instruction_t *instruction);
void op_shuffled(frame_t *frame, const instruction_t *instruction);
void op_pick(frame_t *frame, const instruction_t *instruction);
void op_has(frame_t *frame, const instruction_t *instruction);
void op_to_real(frame_t *frame, const instruction_t *instruction);
void op_copy(frame_t *frame, const instruction_t *instruction);
void op_and(frame_t *frame, const instruction_t *instruction);
void op_and_not(frame_t *frame, const instruction_t *instruction);
void op_or(frame_t *frame, const instruction_t *instruction);
void op_choose(frame_t *frame, const instruction_t *instruction);
throng_value_t block_value(const block_t *block, throng_type_t type, uint32_t row);

/* compile.c. `type` is what the result must convert to. */
throng_status_t compile_value(throng_program_t *program, const throng_node_t *node,
                              throng_type_t type, bool may_draw, throng_error_t *err);
throng_status_t compile_setter(throng_program_t *program, const throng_setter_t *setter,
                               throng_error_t *err);

/* run.c: the slots of throng_expressions_t with the same names. */
throng_status_t program_prepare(throng_program_t *program, uint64_t random_key,
                                throng_error_t *err);
throng_status_t program_evaluate(throng_program_t *program, uint64_t random_key,
                                 throng_value_t *out, throng_error_t *err);
throng_status_t program_apply(throng_program_t *program, const throng_batch_t *batch,
                              uint64_t first_index, throng_error_t *err);

#endif
