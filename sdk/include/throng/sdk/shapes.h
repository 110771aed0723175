/* For those who write a storage. A *shape* is a set of components, with their variables and the
 * number of entities that have just that set. The storage numbers those as rows, from 0.
 *
 * Whatever changes a shape is [alone]. */
#ifndef THRONG_SDK_SHAPES_H
#define THRONG_SDK_SHAPES_H

#include <throng/sdk/bulk.h>
#include <throng/sdk/keymap.h>
#include <throng/sdk/list.h>
#include <throng/sdk/pool.h>

THRONG_BEGIN_C

#define THRONG_NO_PLACE UINT32_MAX

typedef struct throng_shape {
    uint32_t count;  /* of rows; change it with `throng_shapes_resize` */
    uint32_t number; /* its own, until it is swept away */
    uint32_t component_count, variable_count;
    throng_component_t *components; /* ascending */
    throng_variable_t *variables;   /* ascending, so those defined later join at the end */
    uint64_t hash;
    struct throng_shape *twin; /* another with that hash */
} throng_shape_t;

/* What a storage asks most often about a variable. */
typedef struct throng_cell_kind {
    const throng_variable_info_t *info;
    throng_type_t type;
    uint32_t element_bytes;
    uint64_t initial; /* the bytes of a new cell, and then zeros; 0 for text and lists */
    bool stillborn;   /* it had been withdrawn when it was first seen, so no shape has it */
} throng_cell_kind_t;

/* The rows of `shape` must get cells for variables[shape->variable_count] and those after it. After
 * a failure it is asked again, later. */
typedef bool (*throng_widen_fn)(struct throng_shape *shape, const throng_variable_t *variables,
                                uint32_t count, void *context);

typedef struct throng_shapes {
    const throng_host_t *host;
    THRONG_BULK_LIST(throng_shape_t *) all; /* by number; null where one was swept away */
    THRONG_LIST(throng_cell_kind_t) kinds;  /* by variable */
    uint64_t changes;                       /* rises whenever a count changes */

    size_t shape_bytes;
    throng_widen_fn widen;
    void *context;
    uint32_t conformed; /* every shape has its variables below this */
    uint32_t first_free, living, survivors;
    throng_keymap_t by_hash;
    throng_pool_t pool;
    THRONG_LIST(throng_component_t) scratch;
} throng_shapes_t;

/* Each shape takes `shape_bytes` and comes zeroed, so it can be the first member of a struct of the
 * storage's own. `widen` may be null. */
void throng_shapes_init(throng_shapes_t *shapes, const throng_host_t *host, size_t shape_bytes,
                        throng_widen_fn widen, void *context);
void throng_shapes_fini(throng_shapes_t *shapes);

/* Takes in the variables that were defined since it last looked, and changes nothing if there are
 * none. The next two do this first. All three give false or null when memory runs out. */
bool throng_shapes_conform(throng_shapes_t *shapes);
/* The shape with these components, which are ascending. */
throng_shape_t *throng_shapes_find(throng_shapes_t *shapes, const throng_component_t *components,
                                   uint32_t count);
/* The shape that differs from `from` in just `component`. */
throng_shape_t *throng_shapes_across(throng_shapes_t *shapes, const throng_shape_t *from,
                                     throng_component_t component);

/* [in `settle`] Frees the shapes that have no rows, if enough have been made since it last did. */
void throng_shapes_sweep(throng_shapes_t *shapes);

static inline void throng_shapes_resize(throng_shapes_t *shapes, throng_shape_t *shape,
                                        uint32_t count) {
    shape->count = count;
    shapes->changes++;
}

static inline bool throng_shape_has(const throng_shape_t *shape, throng_component_t component) {
    return throng_sorted_has(shape->components, shape->component_count, component);
}

/* The index of `variable` among the shape's, or THRONG_NO_PLACE. It halves without a branch. */
static inline uint32_t throng_shape_place(const throng_shape_t *shape, throng_variable_t variable) {
    uint32_t low = 0;
    for (uint32_t count = shape->variable_count; count > 1; count -= count / 2)
        low += shape->variables[low + count / 2] <= variable ? count / 2 : 0;
    return shape->variable_count && shape->variables[low] == variable ? low : THRONG_NO_PLACE;
}

THRONG_END_C

#endif
