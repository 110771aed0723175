/* The instruction set of expressions and scripts.
 *
 * An instruction works on whole registers, each of which has a lane for every row of a block, so
 * the cost of interpreting it is shared among those rows. A truth takes one bit, and a register of
 * truths is also a mask. Every instruction has a mask: a lane outside it neither faults, draws nor
 * acts. Branches narrow the mask, and jump only when it is empty. Lanes never meet, so an entity's
 * results do not depend on which others share its block. */
#ifndef LANGUAGE_INSTRUCTIONS_H
#define LANGUAGE_INSTRUCTIONS_H

#include "syntax.h"

#include <throng/plugin.h>

enum {
    PURE = 1 << 0,   /* it cannot fault, so on constants it is run once for each batch */
    BLENDS = 1 << 1, /* it can leave the lanes of `to` outside its mask as they are */
    DRAWS = 1 << 2,
    BURNS = 1 << 3,  /* it uses up the budget of instructions */
    SPENDS = 1 << 4, /* it uses up those of text and commands */
    JUMPS = 1 << 5,
    FORMULA = PURE | BLENDS,
};

/* Each has a name, a cost in simple instructions, and traits. A WIDE one is vector code, compiled
 * for each width; a NARROW one takes its lanes one by one, or works on masks. */
// clang-format off
#define INSTRUCTION_SET(WIDE, NARROW)                                                              \
    /* arithmetic.c */                                                                             \
    WIDE(copy, 1, FORMULA)            WIDE(choose, 1, FORMULA)                                     \
    WIDE(to_real, 1, FORMULA)         WIDE(to_number, 1, FORMULA)                                  \
    WIDE(add_integers, 1, BLENDS)     WIDE(add_reals, 1, FORMULA)                                  \
    WIDE(subtract_integers, 1, BLENDS) WIDE(subtract_reals, 1, FORMULA)                            \
    WIDE(multiply_integers, 2, BLENDS) WIDE(multiply_reals, 1, FORMULA)                            \
    WIDE(negate_integers, 1, BLENDS)  WIDE(negate_reals, 1, FORMULA)                               \
    WIDE(abs_integers, 1, BLENDS)     WIDE(abs_reals, 1, FORMULA)                                  \
    WIDE(min_integers, 1, FORMULA)    WIDE(min_reals, 1, FORMULA)                                  \
    WIDE(max_integers, 1, FORMULA)    WIDE(max_reals, 1, FORMULA)                                  \
    WIDE(equal_integers, 1, PURE)     WIDE(equal_reals, 1, PURE)                                   \
    WIDE(unequal_integers, 1, PURE)   WIDE(unequal_reals, 1, PURE)                                 \
    WIDE(less_integers, 1, PURE)      WIDE(less_reals, 1, PURE)                                    \
    WIDE(at_most_integers, 1, PURE)   WIDE(at_most_reals, 1, PURE)                                 \
    WIDE(divide_reals, 2, FORMULA)    WIDE(sqrt, 2, FORMULA)                                       \
    WIDE(multiply_add, 1, FORMULA)    WIDE(fit_i32, 1, BLENDS)                                     \
    WIDE(product_minus, 1, FORMULA)   WIDE(minus_product, 1, FORMULA)                              \
    WIDE(charge, 1, BURNS)                                                                         \
    /* columns.c */                                                                                \
    WIDE(load, 1, 0)                  WIDE(store, 1, 0)                                            \
    WIDE(fill, 1, PURE)               WIDE(seed, 1, 0)                                             \
    WIDE(id, 1, 0)                    WIDE(index, 1, 0)                                            \
    WIDE(gather, 2, 0)                                                                             \
    /* walks.c */                                                                                  \
    WIDE(walk, 500, 0)                WIDE(next, 4, JUMPS)                                         \
    WIDE(offsets, 4, 0)                                                                            \
    /* flow.c */                                                                                   \
    NARROW(and, 1, PURE)              NARROW(and_not, 1, PURE)                                     \
    NARROW(or, 1, PURE)               NARROW(not, 1, PURE)                                         \
    NARROW(agree, 1, PURE)            NARROW(differ, 1, PURE)                                      \
    NARROW(choose_truths, 1, PURE)    NARROW(has, 1, PURE)                                         \
    NARROW(skip, 1, JUMPS)            NARROW(jump, 1, JUMPS)                                       \
    NARROW(call, 1, JUMPS)            NARROW(return, 1, 0)                                         \
    NARROW(need, 1, 0)                                                                             \
    /* numbers.c */                                                                                \
    NARROW(divide_integers, 10, BLENDS) NARROW(floor_divide_reals, 50, FORMULA)                    \
    NARROW(modulo_integers, 10, BLENDS) NARROW(modulo_reals, 50, FORMULA)                          \
    NARROW(floor, 5, BLENDS)          NARROW(ceil, 5, BLENDS)                                      \
    NARROW(round, 10, BLENDS)         NARROW(convert, 5, BLENDS)                                   \
    NARROW(hypot, 30, FORMULA)        NARROW(pow, 50, FORMULA)                                     \
    NARROW(exp, 30, FORMULA)          NARROW(log, 30, FORMULA)                                     \
    NARROW(sin, 30, FORMULA)          NARROW(cos, 30, FORMULA)                                     \
    NARROW(atan2, 50, FORMULA)        NARROW(shuffled, 50, BLENDS)                                 \
    NARROW(random, 5, BLENDS | DRAWS) NARROW(uniform, 5, BLENDS | DRAWS)                           \
    NARROW(normal, 50, BLENDS | DRAWS) NARROW(randint, 5, BLENDS | DRAWS)                          \
    NARROW(chance, 5, DRAWS)          NARROW(pick, 20, BLENDS | DRAWS)                             \
    /* texts.c */                                                                                  \
    NARROW(equal_texts, 10, BURNS)    NARROW(length, 5, BURNS)                                     \
    NARROW(item, 5, BURNS | SPENDS)   NARROW(contains, 10, BURNS)                                  \
    NARROW(join, 20, SPENDS)          NARROW(spell, 50, SPENDS)                                    \
    NARROW(append, 20, SPENDS)        NARROW(slice, 20, BURNS | SPENDS)                            \
    NARROW(load_texts, 1, 0)          NARROW(store_texts, 1, SPENDS)                               \
    /* acts.c */                                                                                   \
    NARROW(dt, 1, PURE)                                                                            \
    NARROW(set_global, 1, 0)          NARROW(accumulate, 20, 0)                                    \
    NARROW(find, 20, 0)               NARROW(marked, 1, 0)                                         \
    NARROW(cell, 10, 0)               NARROW(issue, 20, SPENDS)                                    \
    NARROW(open_inbox, 1, 0)          NARROW(receive, 20, SPENDS)                                  \
    NARROW(find_state, 1, 0)          NARROW(name_state, 1, 0)                                     \
    NARROW(print, 50, SPENDS)
// clang-format on

#define OP_NUMBER(name, cost, traits) OP_##name,
typedef enum op { INSTRUCTION_SET(OP_NUMBER, OP_NUMBER) OPS } op_t;

enum { OPERANDS_MAX = 3 };

/* Registers with a fixed meaning. The first stands for one that is not used. */
enum { NO_REGISTER, ALL_ROWS, FIRST_REGISTER };

typedef struct frame frame_t;
typedef struct instruction instruction_t;
typedef void (*op_fn)(frame_t *frame, const instruction_t *in);

struct instruction {
    op_t op;
    uint32_t to, from[OPERANDS_MAX], mask; /* registers; `to` may be one of `from` */
    bool blends;
    op_fn run;

    /* What these mean is said at each instruction that uses them. */
    uint32_t index, number;
    throng_type_t type;
    const void *detail;

    uint32_t target;  /* of a jump */
    const char *note; /* for the disassembly */
    spot_t spot;
};

typedef struct op_facts {
    const char *name;
    uint32_t cost, traits;
    op_fn run[THRONG_VECTOR_AVX512 + 1];
} op_facts_t;

extern const op_facts_t OP_FACTS[OPS];

/* A value in a register. Whole numbers are i64, and the others f64. */
typedef struct operand {
    uint32_t reg;
    throng_type_t type;
    bool constant; /* for a whole run of its code */
    bool fresh;    /* the latest instruction made it, and nothing else has it */
} operand_t;

/* The details of some instructions. */

/* Of `pick`: the entities to draw from, by id. They are listed before each run. */
typedef struct roster {
    throng_query_t *query;
    const throng_entity_t *ids;
    uint32_t count;
    uint64_t stamp; /* of the query, when they were listed */
} roster_t;

/* Of `offsets`: the registers to fill, or NO_REGISTER for those that are not wanted. */
enum { DISTANCE = THRONG_AXES_MAX, OFFSETS };
typedef struct offsets {
    uint32_t registers[OFFSETS];
    const throng_space_t *space;
} offsets_t;

/* Of `issue`. A value in NO_REGISTER is left to its default. */
typedef struct order {
    uint32_t kind, subject;
    const operand_t *values;
    uint32_t value_count;
} order_t;

/* Of `receive`: where each part of an event goes. A field has a register of each kind. */
typedef struct tray {
    uint32_t event, sender;
    const uint32_t *truths, *others;
    const throng_world_t *world;
} tray_t;

/* Of `find_state` and `name_state`. */
typedef struct state_names {
    const throng_text_t *names;
    const throng_text_t **sorted; /* points at those, in the order of `state_names_sort` */
    uint32_t count;
    const throng_variable_info_t *variable;
} state_names_t;

/* acts.c: fills `sorted`. */
void state_names_sort(state_names_t *states);
/* The number of the state that an entity is in, or `count` if there is no such one. */
uint32_t state_number(const state_names_t *states, throng_text_t name, bool entered);

#endif
