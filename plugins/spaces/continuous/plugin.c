/* Reads [spaces.NAME], and keeps positions inside the space. */
#include "continuous.h"

#include <math.h>
#include <stdlib.h>
#include <throng/expressions.h>
#include <throng/sdk/node.h>
#include <throng/sdk/number.h>
#include <throng/sdk/parameter.h>
#include <throng/sdk/value.h>

/* Within these, the square of a distance neither overflows nor vanishes. */
static const double SIZE_LEAST = 1e-100, SIZE_MOST = 1e100;

typedef struct plugin {
    const throng_host_t *host;
    const throng_expressions_t *expressions;
    void *expressions_self;
    throng_arena_t arena;
} plugin_t;

typedef struct edge {
    const space_t *space;
    uint32_t axis;
} edge_t;

/* False if the position cannot be brought inside. */
static bool bring_inside(const space_t *space, double size, double *at) {
    if (space->periodic && isfinite(*at)) {
        const double rest = fmod(*at, size), wrapped = rest < 0 ? rest + size : rest;
        *at = wrapped < size ? fabs(wrapped) : 0; /* a tiny negative rest rounds up to `size` */
        return true;
    }
    if (space->clamps && !isnan(*at)) *at = *at < 0 ? 0 : size;
    return *at == size || *at == 0;
}

static throng_status_t confine(void *context, const throng_batch_t *batch,
                               const throng_column_t *column, throng_error_t *err) {
    const edge_t *edge = context;
    const space_t *space = edge->space;
    const double size = space->table.size[edge->axis];
    double *at = column->data;
    uint32_t stray = UINT32_MAX;
    for (uint32_t i = 0, count = batch->count; i < count; i++) {
        if (__builtin_expect(at[i] >= 0 && at[i] < size, 1) || bring_inside(space, size, &at[i]))
            continue;
        if (stray == UINT32_MAX || batch->ids[i] < batch->ids[stray]) stray = i;
    }
    if (stray == UINT32_MAX) return THRONG_OK;
    char value[THRONG_NUMBER_MAX];
    throng_number_format((throng_value_t){THRONG_F64, .as.real = at[stray]}, value);
    return throng_fail_entity(
        err, batch->ids[stray], "%s is %s, outside space '%s', which runs from 0 to %.15g; %s",
        space->table.axes[edge->axis], value, space->table.name, size,
        isfinite(at[stray])
            ? "keep it inside, or give the space periodic = true or edge = \"clamp\""
            : "look for a division by zero, or a missing value in the data");
}

static throng_status_t read_size(const plugin_t *plugin, const throng_node_t *table, space_t *space,
                                 throng_error_t *err) {
    const throng_node_t *size;
    THRONG_TRY(throng_node_need(table, "size", "[100, 100]", &size, err));
    THRONG_TRY(throng_node_expect(size, THRONG_NODE_ARRAY, err));
    if (size->count != 2 && size->count != 3)
        return throng_refuse(err, size->place,
                             "a space has 2 or 3 dimensions, not %u; give a size for each",
                             size->count);
    space->table.dimensions = size->count;
    for (uint32_t i = 0; i < size->count; i++) {
        throng_value_t value;
        THRONG_TRY(plugin->expressions->constant(plugin->expressions_self, size->items[i],
                                                 THRONG_F64, &value, err));
        if (!(value.as.real >= SIZE_LEAST && value.as.real <= SIZE_MOST))
            return throng_blame_value(
                plugin->host, size->items[i],
                throng_fail(err, THRONG_E_INPUT,
                            "the size is %g; use a positive number from %g to %g", value.as.real,
                            SIZE_LEAST, SIZE_MOST),
                err);
        space->table.size[i] = value.as.real;
    }
    return THRONG_OK;
}

static throng_status_t read_edges(const plugin_t *plugin, const throng_node_t *table,
                                  space_t *space, throng_error_t *err) {
    const throng_node_t *periodic = throng_node_find(table, "periodic"),
                        *edge = throng_node_find(table, "edge");
    throng_value_t wraps = {0};
    uint32_t clamps = 0;
    if (periodic)
        THRONG_TRY(plugin->expressions->constant(plugin->expressions_self, periodic, THRONG_BOOL,
                                                 &wraps, err));
    THRONG_TRY(throng_node_choice(edge, THRONG_NAMES("error", "clamp"), "edge", &clamps, err));
    space->periodic = wraps.as.integer;
    space->clamps = clamps;
    if (edge && space->periodic)
        return throng_refuse(err, edge->place,
                             "a periodic space has no edge; remove 'edge' or 'periodic'");
    return THRONG_OK;
}

static throng_status_t bind_axis(plugin_t *plugin, space_t *space, const char *component,
                                 uint32_t axis, throng_error_t *err) {
    const throng_world_t *world = plugin->host->world;
    const char *name = throng_arena_format(&plugin->arena, "%s.%c", component, "xyz"[axis]);
    edge_t *edge = THRONG_NEW(&plugin->arena, edge_t, 1);
    if (!name || !edge) return throng_no_memory(err);
    const throng_variable_info_t *variable = world->find_variable(world, name, NULL);
    if (!variable || variable->type != THRONG_F64)
        return throng_fail(
            err, THRONG_E_INPUT,
            "space '%s' places entities by %s; declare %c = \"f64\" under [components.%s]",
            space->table.name, name, "xyz"[axis], component);
    space->table.axes[axis] = name;
    *edge = (edge_t){space, axis};
    return world->add_constraint(
        world, &(throng_constraint_t){sizeof(throng_constraint_t), name, confine, edge}, err);
}

static throng_status_t read_position(plugin_t *plugin, const throng_node_t *table, space_t *space,
                                     throng_error_t *err) {
    const throng_world_t *world = plugin->host->world;
    const throng_node_t *position = throng_node_find(table, "position");
    const throng_place_t place = position ? position->place : table->place;
    const char *component = "position";
    THRONG_TRY(throng_node_string(position, &component, err));
    if (!world->find_component(world, component, err)) return throng_at(place, THRONG_E_INPUT, err);
    for (uint32_t axis = 0; axis < space->table.dimensions; axis++)
        THRONG_TRY(throng_at(place, bind_axis(plugin, space, component, axis, err), err));
    return THRONG_OK;
}

static throng_status_t create(void *self, const throng_node_t *table, throng_error_t *err) {
    plugin_t *plugin = self;
    space_t *space = THRONG_NEW(&plugin->arena, space_t, 1);
    if (!space) return throng_no_memory(err);
    *space = (space_t){.table = THRONG_INIT(throng_space_t, .name = table->key, .self = space,
                                            .open = view_open, .refresh = view_refresh,
                                            .close = view_close),
                       .host = plugin->host,
                       .place = table->place};
    THRONG_TRY(
        throng_node_keys(table, THRONG_NAMES("kind", "size", "periodic", "edge", "position"), err));
    THRONG_TRY(read_size(plugin, table, space, err));
    THRONG_TRY(read_edges(plugin, table, space, err));
    THRONG_TRY(read_position(plugin, table, space, err));
    return plugin->host->world->add_space(plugin->host->world, &space->table, err);
}

static throng_status_t start(const throng_host_t *host, void **self, throng_error_t *err) {
    plugin_t *plugin = *self = malloc(sizeof *plugin);
    if (!plugin) return throng_no_memory(err);
    const throng_binding_t expressions = host->find(host, THRONG_EXPRESSIONS_ID, 1);
    *plugin = (plugin_t){
        .host = host, .expressions = expressions.table, .expressions_self = expressions.self};
    return THRONG_OK;
}

static void stop(void *self) {
    throng_arena_fini(&((plugin_t *)self)->arena);
    free(self);
}

static const throng_space_kind_t KIND = {.struct_size = sizeof KIND, .create = create};

THRONG_PLUGIN(.kind = "space", .name = "continuous", .version = THRONG_VERSION,
              .summary = "real positions in two or three dimensions, periodic or bounded",
              .offers = THRONG_OFFERS({THRONG_SPACE_ID, 1, &KIND}),
              .needs = THRONG_NEEDS({THRONG_EXPRESSIONS_ID, 1, "expressions"}), .start = start,
              .stop = stop);
