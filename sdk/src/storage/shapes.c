#include <throng/sdk/shapes.h>

#include <stdlib.h>
#include <throng/sdk/value.h>

enum { FEW_SHAPES = 64 };

void throng_shapes_init(throng_shapes_t *shapes, const throng_host_t *host, size_t shape_bytes,
                        throng_widen_fn widen, void *context) {
    *shapes = (throng_shapes_t){.host = host,
                                .shape_bytes = shape_bytes,
                                .widen = widen,
                                .context = context,
                                .by_hash.host = host,
                                .pool.host = host};
}

static void give_variables(throng_shapes_t *shapes, throng_variable_t *variables, uint32_t count) {
    throng_pool_give(&shapes->pool, variables, count * sizeof *variables);
}

/* Its components follow it. */
static size_t block_bytes(const throng_shapes_t *shapes, uint32_t component_count) {
    return shapes->shape_bytes + component_count * sizeof(throng_component_t);
}

static void give_shape(throng_shapes_t *shapes, throng_shape_t *shape) {
    give_variables(shapes, shape->variables, shape->variable_count);
    throng_pool_give(&shapes->pool, shape, block_bytes(shapes, shape->component_count));
}

void throng_shapes_fini(throng_shapes_t *shapes) {
    THRONG_EACH(shape, &shapes->all) {
        if (*shape) give_shape(shapes, *shape);
    }
    THRONG_BULK_FINI(shapes->host, &shapes->all);
    throng_keymap_fini(&shapes->by_hash);
    throng_pool_fini(&shapes->pool);
    free(shapes->kinds.items);
    free(shapes->scratch.items);
}

/* Variables */

/* Gives their count, and unless `out` is null lists them: by an insertion sort, as components are
 * mostly defined one after another. */
static uint32_t list_variables(const throng_shapes_t *shapes, const throng_shape_t *shape,
                               throng_variable_t *out) {
    const throng_world_t *world = shapes->host->world;
    uint32_t count = 0;
    for (uint32_t i = 0; i < shape->component_count; i++) {
        const throng_component_info_t *component = world->component(world, shape->components[i]);
        for (uint32_t j = 0; j < component->variable_count; j++) {
            const throng_variable_t variable = component->variables[j];
            if (shapes->kinds.items[variable].stillborn) continue;
            uint32_t at = count++;
            for (; out && at && out[at - 1] > variable; at--) out[at] = out[at - 1];
            if (out) out[at] = variable;
        }
    }
    return count;
}

static bool conform_shape(throng_shapes_t *shapes, throng_shape_t *shape) {
    const uint32_t count = list_variables(shapes, shape, NULL);
    if (count == shape->variable_count) return true;
    throng_variable_t *variables = throng_pool_take(&shapes->pool, count * sizeof *variables);
    if (!variables) return false;
    list_variables(shapes, shape, variables);
    if (shape->count && shapes->widen && !shapes->widen(shape, variables, count, shapes->context))
        return give_variables(shapes, variables, count), false;
    give_variables(shapes, shape->variables, shape->variable_count);
    shape->variables = variables;
    shape->variable_count = count;
    return true;
}

static throng_cell_kind_t kind_of(const throng_variable_info_t *variable) {
    throng_value_t cell = {0};
    if (!throng_type_is_indirect(variable->type)) throng_value_store(variable->initial, &cell.as);
    throng_cell_kind_t kind = {variable, variable->type, throng_type_bytes(variable->type),
                               .stillborn = variable->withdrawn};
    memcpy(&kind.initial, &cell.as, sizeof kind.initial);
    return kind;
}

bool throng_shapes_conform(throng_shapes_t *shapes) {
    const throng_world_t *world = shapes->host->world;
    if (!world->variable(world, shapes->conformed)) return true;
    for (const throng_variable_info_t *next; (next = world->variable(world, shapes->kinds.count));)
        if (!THRONG_PUSH(&shapes->kinds, kind_of(next))) return false;
    THRONG_EACH(shape, &shapes->all) {
        if (*shape && !conform_shape(shapes, *shape)) return false;
    }
    shapes->conformed = shapes->kinds.count;
    return true;
}

/* Finding */

/* The hash of a set is the exclusive or of these. */
static uint64_t hash_of(throng_component_t component) {
    return throng_mix(component + THRONG_GOLDEN);
}

static void enrol(throng_shapes_t *shapes, throng_shape_t *shape) {
    while (shapes->first_free < shapes->all.count && shapes->all.items[shapes->first_free])
        shapes->first_free++;
    shape->number = shapes->first_free;
    shapes->all.count += shape->number == shapes->all.count;
    shapes->all.items[shape->number] = shape;
    shapes->living++;
    shape->twin = throng_keymap_find(&shapes->by_hash, shape->hash);
    throng_keymap_put(&shapes->by_hash, shape->hash, shape);
}

static throng_shape_t *create(throng_shapes_t *shapes, uint64_t hash,
                              const throng_component_t *components, uint32_t count) {
    if (shapes->living == UINT32_MAX || !throng_keymap_reserve(&shapes->by_hash, 1) ||
        !THRONG_BULK_RESERVE(shapes->host, &shapes->all, shapes->all.count + 1))
        return NULL;
    throng_shape_t *shape = throng_pool_take(&shapes->pool, block_bytes(shapes, count));
    if (!shape) return NULL;
    memset(shape, 0, shapes->shape_bytes);
    shape->hash = hash;
    shape->component_count = count;
    shape->components = (void *)((char *)shape + shapes->shape_bytes);
    if (count) memcpy(shape->components, components, count * sizeof *components);
    if (!conform_shape(shapes, shape)) return give_shape(shapes, shape), NULL;
    enrol(shapes, shape);
    return shape;
}

static throng_shape_t *find(throng_shapes_t *shapes, uint64_t hash,
                            const throng_component_t *components, uint32_t count) {
    if (!throng_shapes_conform(shapes)) return NULL;
    throng_shape_t *shape = throng_keymap_find(&shapes->by_hash, hash);
    for (; shape; shape = shape->twin)
        if (shape->component_count == count &&
            (!count || memcmp(shape->components, components, count * sizeof *components) == 0))
            return shape;
    return create(shapes, hash, components, count);
}

throng_shape_t *throng_shapes_find(throng_shapes_t *shapes, const throng_component_t *components,
                                   uint32_t count) {
    uint64_t hash = 0;
    for (uint32_t i = 0; i < count; i++) hash ^= hash_of(components[i]);
    return find(shapes, hash, components, count);
}

throng_shape_t *throng_shapes_across(throng_shapes_t *shapes, const throng_shape_t *from,
                                     throng_component_t component) {
    if (!THRONG_RESERVE(&shapes->scratch, (uint64_t)from->component_count + 1)) return NULL;
    const throng_component_t *next = from->components, *const end = next + from->component_count;
    throng_component_t *out = shapes->scratch.items;
    while (next < end && *next < component) *out++ = *next++;
    if (next < end && *next == component)
        next++;
    else
        *out++ = component;
    while (next < end) *out++ = *next++;
    return find(shapes, from->hash ^ hash_of(component), shapes->scratch.items,
                (uint32_t)(out - shapes->scratch.items));
}

/* Sweeping */

static void strike_out(throng_shapes_t *shapes, const throng_shape_t *shape) {
    throng_shape_t *earlier = throng_keymap_find(&shapes->by_hash, shape->hash);
    if (earlier != shape) {
        while (earlier->twin != shape) earlier = earlier->twin;
        earlier->twin = shape->twin;
    } else if (shape->twin) {
        throng_keymap_put(&shapes->by_hash, shape->hash, shape->twin);
    } else {
        throng_keymap_remove(&shapes->by_hash, shape->hash);
    }
    shapes->all.items[shape->number] = NULL;
    shapes->living--;
}

void throng_shapes_sweep(throng_shapes_t *shapes) {
    if (shapes->living < 2 * (uint64_t)shapes->survivors + FEW_SHAPES) return;
    THRONG_EACH(each, &shapes->all) {
        throng_shape_t *shape = *each;
        if (!shape || shape->count) continue;
        strike_out(shapes, shape);
        give_shape(shapes, shape);
    }
    while (shapes->all.count && !shapes->all.items[shapes->all.count - 1]) shapes->all.count--;
    shapes->first_free = 0;
    shapes->survivors = shapes->living;
}
