/* An order takes with it all that the leader may have changed by itself, apart from entities. */
#include "cluster/orders.h"
#include "swap/swap.h"

#include <throng/sdk/random.h>
#include <throng/sdk/value.h>
#include <throng/sdk/wire.h>

static instance_t *find_working(const plugins_t *plugins, const char *name) {
    THRONG_EACH(instance, &plugins->started) {
        if ((*instance)->info.description->work && strcmp((*instance)->info.name, name) == 0)
            return *instance;
    }
    return NULL;
}

/* It may be a plugin that the leader alone has so far. */
static throng_status_t work(throng_t *throng, order_t order, throng_error_t *err) {
    instance_t *instance =
        order.worker ? (instance_t *)order.worker : find_working(&throng->plugins, order.name);
    if (!instance) {
        THRONG_TRY(
            plugins_open(&throng->plugins, order.name, "", (throng_place_t){0}, &instance, err));
        THRONG_TRY(plugins_start(&throng->plugins, instance, err));
    }
    if (!instance->info.description->work)
        return throng_fail(err, THRONG_E_INPUT,
                           "plugin '%s' has no `work` to do together; set that", order.name);
    return hook_outcome(instance->info.description->work(instance->self, order.text, err), err);
}

static throng_status_t carry_out(throng_t *throng, order_t order, throng_error_t *err) {
    switch (order.kind) {
    case ORDER_RUN: return run_schedule(throng, order.name, err);
    case ORDER_HASH: return world_hash(&throng->world, order.hash, err);
    case ORDER_SWAP:
        return swap_now(throng, order.name, order.text.data, &(throng_entry_t){.directory = ""},
                        err);
    case ORDER_APPOINTMENTS: return appointments_keep(throng), THRONG_OK;
    default: return work(throng, order, err);
    }
}

/* Commands name things by number, so the workers must have declared the same in the same order. */
static uint64_t fingerprint(const throng_t *throng) {
    const world_t *world = &throng->world;
    const extent_t extent = schema_extent(&world->schema);
    const uint32_t counts[] = {extent.components,
                               extent.variables,
                               extent.globals,
                               extent.events,
                               world->contests.count,
                               world->handlers.count,
                               throng->table.now.systems.count};
    uint64_t print = 0;
    for (size_t i = 0; i < THRONG_COUNT(counts); i++) print = throng_key_with(print, counts[i]);
    return print;
}

throng_status_t order_conclude(throng_t *throng, throng_status_t status, throng_error_t *err) {
    world_t *world = &throng->world;
    if (!world->cluster) return status;
    world_commit(world);
    status = world->cluster->disperse(world->cluster_self, status, world->steps,
                                      &world->clock.dropped_commands, fingerprint(throng), err);
    world_lead(world, world->clock.worker == 0);
    return status;
}

static void write_order(const world_t *world, order_t order, throng_message_t *message) {
    throng_put_word(message, order.kind);
    throng_put_string(message, order.name);
    throng_put_text(message, order.text);
    throng_put_word(message, world->clock.tick);
    throng_put_value(message, throng_real(world->clock.dt));
    throng_put_word(message, world->last_id);
    throng_put_word(message, world->syncs);
    throng_put_word(message, world->tapped);
    throng_put_word(message, world->schema.globals.count);
    THRONG_EACH(global, &world->schema.globals) throng_put_value(message, (*global)->info.value);
}

static throng_status_t read_order(world_t *world, throng_cursor_t cursor, order_t *order,
                                  throng_error_t *err) {
    order->kind = (uint32_t)throng_take_below(&cursor, ORDER_WORK + 1);
    order->name = throng_take_string(&cursor);
    throng_cursor_expect(&cursor,
                         order->name || (order->kind != ORDER_SWAP && order->kind != ORDER_WORK));
    order->text = throng_take_text(&cursor);
    world->clock.tick = throng_take_below(&cursor, (uint64_t)INT64_MAX + 1);
    world->clock.dt = throng_take_value(&cursor, THRONG_F64).as.real;
    world->clock.dropped_commands = 0; /* the leader has the total */
    world->last_id = throng_take_below(&cursor, ID_MAX + 1);
    world->syncs = (uint32_t)throng_take_word(&cursor);
    world->tapped = throng_take_word(&cursor);
    THRONG_TRY(throng_cursor_check(&cursor, err));
    if (throng_take_word(&cursor) != world->schema.globals.count)
        return throng_fail(err, THRONG_E_RUN,
                           "a plugin added a global on the leader alone; do that in its `work`");
    THRONG_EACH(global, &world->schema.globals)
        THRONG_TRY(
            global_set(*global, throng_take_value(&cursor, (*global)->info.value.type), err));
    return throng_cursor_check(&cursor, err);
}

throng_status_t order_give(throng_t *throng, order_t order, throng_error_t *err) {
    world_t *world = &throng->world;
    if (!world->led) return carry_out(throng, order, err);
    throng_message_t message = {.host = world->host};
    world->tapped = world->tap.call != NULL;
    write_order(world, order, &message);
    world_commit(world);
    const throng_status_t status =
        message.starved
            ? throng_no_memory(err)
            : world->cluster->summon(world->cluster_self, throng_message_bytes(&message), err);
    throng_message_fini(&message);
    THRONG_TRY(status);
    world_lead(world, false);
    return order_conclude(throng, carry_out(throng, order, err), err);
}

/* Whether a failure ends the run is for the leader to say. */
throng_status_t throng_follow(throng_t *throng, uint32_t leaving, throng_error_t *err) {
    world_t *world = &throng->world;
    if (!world->clock.worker || throng->phase == OVER)
        return throng_fail(err, THRONG_E_INPUT, "this world follows no leader; see libthrong.h");
    throng->begun = true;
    world->clock.resumed = world->schema.restoring = false;
    throng_text_t bytes;
    throng_status_t status = world->cluster->await(world->cluster_self, leaving, &bytes, err);
    if (status != THRONG_OK) return throng->phase = OVER, status;
    order_t order = {.hash = &(uint64_t){0}};
    status = read_order(world, throng_cursor(bytes), &order, err);
    order_conclude(throng, status == THRONG_OK ? carry_out(throng, order, err) : status, err);
    return THRONG_OK;
}
