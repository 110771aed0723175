/* Reading the tables of a model file. Keys match in any letter case. Errors name the line. */
#ifndef THRONG_SDK_NODE_H
#define THRONG_SDK_NODE_H

#include <stdbool.h>
#include <throng/node.h>

THRONG_BEGIN_C

/* Null if `table` is null or has no such key. */
const throng_node_t *throng_node_find(const throng_node_t *table, const char *key);

/* The same, but a missing key is refused; `example` shows a value for it. */
throng_status_t throng_node_need(const throng_node_t *table, const char *key, const char *example,
                                 const throng_node_t **out, throng_error_t *err);

/* The rest accept a null node, and then leave `out` as it is. */

/* Refuses a node that is not of `kind`. */
throng_status_t throng_node_expect(const throng_node_t *node, uint32_t kind, throng_error_t *err);
/* Refuses anything but a table whose keys are among `known`, which ends with a null pointer. */
throng_status_t throng_node_keys(const throng_node_t *table, const char *const *known,
                                 throng_error_t *err);
/* Refuses anything but an array of strings. */
throng_status_t throng_node_strings(const throng_node_t *array, throng_error_t *err);

throng_status_t throng_node_string(const throng_node_t *node, const char **out,
                                   throng_error_t *err);
/* Gives the index of a string among `choices`, which ends with a null pointer. `what` is what
 * they are choices of, for the message. */
throng_status_t throng_node_choice(const throng_node_t *node, const char *const *choices,
                                   const char *what, uint32_t *out, throng_error_t *err);

static inline uint32_t throng_node_count(const throng_node_t *node) {
    return node ? node->count : 0;
}

THRONG_END_C

#endif
