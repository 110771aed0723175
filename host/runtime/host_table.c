/* The functions behind throng_host_t. Each finds out who is calling from the address of the table,
 * and passes the call to the part of the host that does the work. */
#include "cluster/orders.h"
#include "swap/swap.h"

#include <string.h>

static instance_t *caller(const throng_host_t *host) {
    return THRONG_OWNER(instance_t, host, host);
}

static const throng_entry_t *setting(const throng_host_t *host, const char *key) {
    const throng_entry_t **entry = caller(host)->settings;
    while (*entry && strcmp((*entry)->key, key) != 0) entry++;
    if (!*entry)
        throng_warn(
            host, caller(host)->place,
            "plugin '%s' asked for the setting '%.80s', and got null; list it in `settings`",
            caller(host)->info.name, key);
    return *entry;
}

static const throng_entry_t *entry(const throng_host_t *host, uint32_t index) {
    return ITEM(caller(host)->throng->launch.entries, index);
}

static const char *locate(const throng_host_t *host, const char *path) {
    const throng_t *throng = caller(host)->throng;
    path = launch_locate(&throng->launch, path);
    return world_is_together(&throng->world)
               ? throng->world.cluster->locate(throng->world.cluster_self, path)
               : path;
}

static throng_binding_t find(const throng_host_t *host, const char *id, uint32_t revision) {
    return plugins_find(&caller(host)->throng->plugins, caller(host), id, revision);
}

static throng_status_t load(const throng_host_t *host, const char *name, throng_place_t place,
                            const char *id, uint32_t revision, throng_binding_t *out,
                            throng_error_t *err) {
    plugins_t *plugins = &caller(host)->throng->plugins;
    instance_t *instance;
    /* Its own instance lets a space that comes later be built, or be dropped, by itself. */
    const bool apart = caller(host)->throng->transacting && id && strcmp(id, THRONG_SPACE_ID) == 0;
    THRONG_TRY(
        plugins_open_for(plugins, name, place, (wanted_t){id, revision, apart}, &instance, err));
    if (id) THRONG_TRY(instance_offer(instance, id, &out->table, err));
    THRONG_TRY(plugins_start(plugins, instance, err));
    if (id) out->self = instance->self;
    return !id || instance_use(caller(host), instance) ? THRONG_OK : throng_no_memory(err);
}

static const throng_plugin_info_t *plugin(const throng_host_t *host, uint32_t index) {
    const instance_t *instance = ITEM(caller(host)->throng->plugins.started, index);
    return instance ? &instance->info : NULL;
}

static throng_status_t list_plugins(const throng_host_t *host, throng_listing_fn each,
                                    void *context, throng_error_t *err) {
    return shelf_visit(&caller(host)->throng->plugins.shelf, NULL, each, context, err);
}

static const throng_plugin_info_t *in_slot(const throng_host_t *host, const char *name) {
    const int slot = slot_named(name);
    const instance_t *instance = slot < SLOTS ? caller(host)->throng->slots[slot] : NULL;
    return instance ? &instance->info : NULL;
}

static throng_status_t swap(const throng_host_t *host, const char *slot, const char *name,
                            throng_error_t *err) {
    return order_give(caller(host)->throng,
                      (order_t){ORDER_SWAP, slot, .text = {name, strlen(name)}}, err);
}

static throng_status_t together(const throng_host_t *host, throng_text_t message,
                                throng_error_t *err) {
    const instance_t *instance = caller(host);
    return order_give(instance->throng,
                      (order_t){ORDER_WORK, instance->info.name, message, .worker = instance}, err);
}

static throng_status_t transact_for(const throng_host_t *host, uint32_t flags,
                                    throng_status_t (*change)(void *context, throng_error_t *err),
                                    void *context, throng_error_t *err) {
    return transact(caller(host)->throng, flags, change, context, err);
}

static throng_status_t start_up_for(const throng_host_t *host, throng_error_t *err) {
    return start_up(caller(host)->throng, err);
}

static void loop(const throng_host_t *host, uint32_t count, uint32_t grain, throng_range_fn body,
                 void *context) {
    world_loop(&caller(host)->throng->world, count, grain, body, context);
}

static void *bulk(const throng_host_t *host, void *block, uint64_t size_bytes) {
    return bulk_resize(&caller(host)->throng->bulk, block, size_bytes);
}

static void warn(const throng_host_t *host, throng_place_t place, const char *message) {
    if (caller(host)->throng->world.clock.worker) return; /* the leader has the same to say */
    throng_error_t line;
    throng_error_set(&line, "warning: %s", message);
    throng_error_locate(&line, place);
    fprintf(stderr, "%s\n", line.message);
}

void host_table_init(instance_t *instance) {
    instance->host = (throng_host_t){
        .struct_size = sizeof instance->host,
        .version = THRONG_VERSION,
        .world = &instance->world,
        .setting = setting,
        .entry = entry,
        .find = find,
        .load = load,
        .plugin = plugin,
        .list_plugins = list_plugins,
        .in_slot = in_slot,
        .swap = swap,
        .transact = transact_for,
        .start_up = start_up_for,
        .loop = loop,
        .bulk = bulk,
        .warn = warn,
        .locate = locate,
        .together = together,
    };
}
