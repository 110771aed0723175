/* The expression language, as a service to other plugins.
 *
 * An expression arrives as a node: a string is compiled, and any other value stands for itself.
 * Nodes are borrowed for as long as the program made from them. */
#ifndef THRONG_EXPRESSIONS_H
#define THRONG_EXPRESSIONS_H

#include <throng/node.h>
#include <throng/system.h>

#define THRONG_EXPRESSIONS_ID "throng.expressions/1"

typedef struct throng_program throng_program_t;

/* Starting values for new entities. The key of each node is the name that it gives a value to. */
typedef struct throng_setter {
    uint32_t struct_size;
    uint32_t local_count, assignment_count;
    const throng_node_t *const *locals;      /* evaluated first, in order */
    const throng_node_t *const *assignments; /* to "component.variable", in order */
    const char *const *components;           /* the only ones that may be named; null allows any */
} throng_setter_t;

/* Every slot but `apply` and `evaluate_each` is called [at rest]. */
typedef struct throng_expressions {
    uint32_t struct_size;

    /* The value, as `type`, of an expression without random draws. For str, a string is the text.
     */
    throng_status_t (*constant)(void *self, const throng_node_t *node, throng_type_t type,
                                throng_value_t *out, throng_error_t *err);

    /* The same kind of expression as `compile` takes, as an input for one system. It lasts as long
     * as this service, and `text` is copied. */
    throng_status_t (*input)(void *self, const char *text, const throng_input_t **out,
                             throng_error_t *err);

    /* The same, for a truth that a model file gives. `node` must last while the input is in use. */
    throng_status_t (*condition)(void *self, const throng_node_t *node, const throng_input_t **out,
                                 throng_error_t *err);

    /* Compiles a number or a truth about the whole world, such as a metric. `type` may be
     * THRONG_ANY. */
    throng_status_t (*compile)(void *self, const throng_node_t *node, throng_type_t type,
                               throng_program_t **out, throng_error_t *err);
    throng_status_t (*evaluate)(throng_program_t *program, uint64_t random_key, throng_value_t *out,
                                throng_error_t *err);

    /* `columns` receives what the batches given to `apply` must start with; `program` owns it. */
    throng_status_t (*compile_setter)(void *self, const throng_setter_t *setter,
                                      throng_program_t **out, const throng_access_t **columns,
                                      throng_error_t *err);
    /* Evaluates a setter's aggregates and fixes its draws, for the calls of `apply` that follow. */
    throng_status_t (*prepare)(throng_program_t *program, uint64_t random_key, throng_error_t *err);
    /* [as a throng_visit_fn] `first_index` is the `index` of row 0. */
    throng_status_t (*apply)(throng_program_t *program, const throng_batch_t *batch,
                             uint64_t first_index, throng_error_t *err);

    /* Compiles a number, a truth or an entity, of `type`, for each entity. It takes `prepare` and
     * batches as a setter does. */
    throng_status_t (*compile_each)(void *self, const throng_node_t *node, throng_type_t type,
                                    throng_program_t **out, const throng_access_t **columns,
                                    throng_error_t *err);
    /* [as a throng_visit_fn] `out` gets a value for each row. */
    throng_status_t (*evaluate_each)(throng_program_t *program, const throng_batch_t *batch,
                                     uint64_t first_index, throng_value_t *out,
                                     throng_error_t *err);

    void (*destroy)(throng_program_t *program);
} throng_expressions_t;

#endif
