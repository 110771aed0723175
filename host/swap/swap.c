/* Swaps: start the new instance, hand over, switch, and only then retire the old one. Up to the
 * switch any failure leaves the world as it was. */
#include "swap/swap.h"

#include <string.h>
#include <throng/sdk/clock.h>
#include <throng/sdk/value.h>

typedef struct swap {
    throng_t *throng;
    const struct kind *kind;
    const char *name; /* after the colon, or null */
    const throng_entry_t *origin;
    instance_t *heir;
    instance_t *old; /* null if there is no single one */
} swap_t;

typedef struct kind {
    const char *name;
    const char *id; /* that the plugin must offer, or null */
    /* Checks the name, and finds the old instance. `heir` describes the new one, if that is known.
     */
    throng_status_t (*find)(swap_t *swap, const throng_plugin_info_t *heir, throng_error_t *err);
    /* Makes the switch, all but retiring the old instance. The heir is open. */
    throng_status_t (*install)(swap_t *swap, throng_error_t *err);
} kind_t;

static throng_status_t run_hook(const swap_t *swap,
                                throng_status_t (*hook)(void *, throng_error_t *),
                                throng_error_t *err) {
    throng_error_clear(err);
    return hook ? hook_outcome(CALLING(swap->heir, hook(swap->heir->self, err)), err) : THRONG_OK;
}

static throng_status_t hand_over(const swap_t *swap, throng_error_t *err) {
    const throng_plugin_t *heir = swap->heir->info.description,
                          *old = swap->old ? swap->old->info.description : NULL;
    if (!old || !old->bequeath || !heir->inherit || strcmp(old->name, heir->name) != 0)
        return THRONG_OK;
    throng_legacy_t legacy = {.struct_size = sizeof legacy};
    throng_error_clear(err);
    THRONG_TRY(hook_outcome(old->bequeath(swap->old->self, &legacy, err), err));
    return hook_outcome(heir->inherit(swap->heir->self, &legacy, err), err);
}

static throng_status_t bring_up(const swap_t *swap, throng_error_t *err) {
    const throng_plugin_t *heir = swap->heir->info.description;
    THRONG_TRY(plugins_start(&swap->throng->plugins, swap->heir, err));
    THRONG_TRY(run_hook(swap, heir->build, err));
    THRONG_TRY(hand_over(swap, err));
    THRONG_TRY(run_hook(swap, heir->ready, err));
    return gets_begin(swap->throng) ? run_hook(swap, heir->begin, err) : THRONG_OK;
}

static throng_status_t check_free(const throng_t *throng, const instance_t *old,
                                  throng_error_t *err) {
    const char *user = instance_uses(&throng->embedder, old) ? "the program" : NULL;
    THRONG_EACH(instance, &throng->plugins.started) {
        if (*instance != old && instance_uses(*instance, old)) user = (*instance)->info.name;
    }
    THRONG_EACH(space, &throng->world.spaces) {
        if (space->owner == old) user = space->table->name;
    }
    if (!user) return THRONG_OK;
    return throng_fail(err, THRONG_E_INPUT,
                       "'%s' depends on plugin '%s', so that must stay; choose it at launch", user,
                       old->info.name);
}

/* Executors and storages */

static throng_status_t find_only(swap_t *swap, const throng_plugin_info_t *heir,
                                 throng_error_t *err) {
    (void)heir;
    swap->old = swap->throng->slots[slot_named(swap->kind->name)];
    if (!swap->name) return check_free(swap->throng, swap->old, err);
    return throng_fail(err, THRONG_E_INPUT, "a world has one %s; remove ':%.200s'",
                       swap->kind->name, swap->name);
}

static throng_status_t install_storage(swap_t *swap, throng_error_t *err) {
    const void *table;
    THRONG_TRY(instance_offer(swap->heir, THRONG_STORAGE_ID, &table, err));
    THRONG_TRY(bring_up(swap, err));
    THRONG_TRY(schedules_replan(swap->throng, err));
    THRONG_TRY(world_migrate(&swap->throng->world, table, swap->heir->self, err));
    swap->throng->slots[STORAGE] = swap->heir;
    return THRONG_OK;
}

static throng_status_t install_executor(swap_t *swap, throng_error_t *err) {
    const void *table;
    THRONG_TRY(instance_offer(swap->heir, THRONG_EXECUTOR_ID, &table, err));
    THRONG_TRY(bring_up(swap, err));
    THRONG_TRY(schedules_replan(swap->throng, err));
    swap->throng->slots[EXECUTOR] = swap->heir;
    swap->throng->world.executor = table;
    swap->throng->world.executor_self = swap->heir->self;
    return THRONG_OK;
}

/* Schedulers and drivers. Their old instances retire by themselves, once nothing needs them. */

static throng_status_t find_scheduler(swap_t *swap, const throng_plugin_info_t *heir,
                                      throng_error_t *err) {
    (void)heir;
    const throng_t *throng = swap->throng;
    if (swap->name) THRONG_TRY(table_check_schedule(&throng->table, swap->name, err));
    const plan_t *plan = swap->name ? throng_map_find(&throng->tree->by_name, swap->name) : NULL;
    swap->old = (instance_t *)(plan ? plan->scheduler : throng->table.now.scheduler).instance;
    return THRONG_OK;
}

static throng_status_t install_scheduler(swap_t *swap, throng_error_t *err) {
    throng_t *throng = swap->throng;
    scheduler_t scheduler;
    THRONG_TRY(bring_up(swap, err));
    THRONG_TRY(scheduler_of(swap->heir, &scheduler, err));
    THRONG_TRY(table_touch(&throng->table, err));
    if (swap->name) {
        const throng_edit_t edit = {sizeof edit, THRONG_EDIT_SCHEDULER, swap->name, scheduler.name,
                                    .place = swap->origin->place};
        THRONG_TRY(table_edit(&throng->table, &throng->embedder, &edit, &scheduler, err));
    } else {
        throng->table.now.scheduler = scheduler;
        THRONG_KEEP_IF(rule, &throng->table.now.rules, rule->kind != THRONG_EDIT_SCHEDULER);
    }
    swap->heir->on_call = true;
    return schedules_replan(throng, err);
}

static throng_status_t find_driver(swap_t *swap, const throng_plugin_info_t *heir,
                                   throng_error_t *err) {
    (void)heir;
    const table_t *table = &swap->throng->table;
    const system_t *driver = swap->name ? throng_map_find(&table->by_name, swap->name) : NULL;
    if (driver && driver->provider) return swap->old = (instance_t *)driver->provider, THRONG_OK;
    throng_hint_t hint = {.wrong = swap->name ? swap->name : ""};
    THRONG_EACH(system, &table->now.systems) {
        if ((*system)->provider) throng_hint_offer(&hint, (*system)->declared.name);
    }
    return throng_fail(err, THRONG_E_INPUT, "driver:%.200s names none of the model's drivers; %s",
                       hint.wrong, throng_hint_text(&hint, "it has none"));
}

static throng_status_t replace_driver(const swap_t *swap, system_t *old, throng_error_t *err) {
    table_t *table = &swap->throng->table;
    system_t *new;
    THRONG_TRY(table_remove(table, old, err));
    THRONG_TRY(schedules_make_driver(swap->throng, old->owner, swap->heir, &old->declared,
                                     old->table, &new, err));
    return table_pass_on_rules(table, old, new, err);
}

static throng_status_t install_driver(swap_t *swap, throng_error_t *err) {
    system_t *old = throng_map_find(&swap->throng->table.by_name, swap->name);
    THRONG_TRY(bring_up(swap, err));
    THRONG_TRY(replace_driver(swap, old, err));
    swap->heir->on_call = true;
    return schedules_replan(swap->throng, err);
}

/* Either of those, wherever it is in use. Of two that have one name, the file's name decides. */

static throng_status_t find_namesake(swap_t *swap, const throng_plugin_info_t *heir,
                                     throng_error_t *err) {
    if (swap->name)
        return throng_fail(err, THRONG_E_INPUT, "`rebuilt` takes no name; remove ':%.200s'",
                           swap->name);
    if (!heir) return THRONG_OK;
    THRONG_EACH(instance, &swap->throng->plugins.started) {
        const throng_plugin_info_t *info = &(*instance)->info;
        if ((*instance)->on_call && strcmp(info->name, heir->name) == 0 &&
            (!swap->old || strcmp(basename(info->path), basename(heir->path)) == 0))
            swap->old = *instance;
    }
    if (swap->old) return THRONG_OK;
    return throng_fail(err, THRONG_E_INPUT,
                       "no scheduler or driver called '%s' is in use; keep the name that it had",
                       heir->name);
}

static bool is_outdated(const swap_t *swap, const instance_t *instance) {
    return instance && strcmp(instance->info.path, swap->old->info.path) == 0;
}

/* A new driver takes the old one's place in the list. */
static throng_status_t install_everywhere(swap_t *swap, throng_error_t *err) {
    layout_t *layout = &swap->throng->table.now;
    THRONG_TRY(bring_up(swap, err));
    THRONG_TRY(table_touch(&swap->throng->table, err));
    if (is_outdated(swap, layout->scheduler.instance))
        THRONG_TRY(scheduler_of(swap->heir, &layout->scheduler, err));
    THRONG_EACH(rule, &layout->rules) {
        if (is_outdated(swap, rule->scheduler.instance))
            THRONG_TRY(scheduler_of(swap->heir, &rule->scheduler, err));
    }
    for (uint32_t i = 0; i < layout->systems.count; i++)
        if (is_outdated(swap, layout->systems.items[i]->provider))
            THRONG_TRY(replace_driver(swap, layout->systems.items[i], err));
    swap->heir->on_call = true;
    return schedules_replan(swap->throng, err);
}

/* Logic and services */

static throng_status_t find_plugin(swap_t *swap, const throng_plugin_info_t *heir,
                                   throng_error_t *err) {
    const char *kind = strcmp(swap->kind->name, "logic") == 0 ? "model" : "service",
               *name = swap->name ? swap->name
                       : heir     ? heir->name
                                  : NULL;
    if (!name) return THRONG_OK;
    if (heir && strcmp(heir->kind, kind) != 0)
        return throng_fail(err, THRONG_E_INPUT, "plugin '%s' is of the kind %s; choose a %s",
                           heir->name, heir->kind, kind);
    throng_hint_t hint = {.wrong = name};
    THRONG_EACH(instance, &swap->throng->plugins.started) {
        const throng_plugin_info_t *info = &(*instance)->info;
        if (strcmp(info->kind, kind) != 0) continue;
        throng_hint_offer(&hint, info->name);
        if (throng_name_same(info->name, name)) swap->old = *instance;
    }
    if (swap->old)
        return swap->old->info.description->pinned ? THRONG_OK
                                                   : check_free(swap->throng, swap->old, err);
    /* An earlier swap of the launch may bring it. */
    THRONG_EACH(earlier, &swap->throng->appointments) {
        if (!swap->heir && strchr(earlier->slot, ':') &&
            strncmp(earlier->slot, swap->kind->name, 5) == 0)
            return THRONG_OK;
    }
    return throng_fail(err, THRONG_E_INPUT,
                       "no %s called '%.200s' is in use; to replace another, write %s:NAME (%s)",
                       swap->kind->name, name, swap->kind->name,
                       throng_hint_text(&hint, "there is none"));
}

static throng_status_t install_plugin(swap_t *swap, throng_error_t *err) {
    THRONG_TRY(table_remove_all(&swap->throng->table, swap->old, err));
    THRONG_TRY(bring_up(swap, err));
    THRONG_TRY(check_free(swap->throng, swap->old, err));
    return schedules_replan(swap->throng, err);
}

static const kind_t KINDS[] = {
    {"executor", THRONG_EXECUTOR_ID, find_only, install_executor},
    {"storage", THRONG_STORAGE_ID, find_only, install_storage},
    {"scheduler", THRONG_SCHEDULER_ID, find_scheduler, install_scheduler},
    {"driver", THRONG_DRIVER_ID, find_driver, install_driver},
    {"rebuilt", NULL, find_namesake, install_everywhere},
    {"logic", NULL, find_plugin, install_plugin},
    {"service", NULL, find_plugin, install_plugin},
};

static throng_status_t read_slot(swap_t *swap, const char *slot, throng_error_t *err) {
    const char *colon = strchr(slot, ':');
    char word[32];
    snprintf(word, sizeof word, "%.*s", (int)strcspn(slot, ":"), slot);
    throng_hint_t hint = {.wrong = word};
    swap->name = colon ? colon + 1 : NULL;
    for (const kind_t *kind = KINDS; kind < KINDS + THRONG_COUNT(KINDS); kind++) {
        if (throng_name_same(word, kind->name)) return swap->kind = kind, THRONG_OK;
        throng_hint_offer(&hint, kind->name);
    }
    throng_hint_offer(&hint, "script");
    return throng_fail(err, THRONG_E_INPUT, "'%.200s' cannot be swapped; %s", slot,
                       throng_hint_text(&hint, ""));
}

static throng_status_t check_unpinned(const instance_t *instance, throng_error_t *err) {
    if (!instance || !instance->info.description->pinned) return THRONG_OK;
    return throng_fail(err, THRONG_E_INPUT,
                       "plugin '%s' cannot be swapped, as %s; choose it at launch",
                       instance->info.name, instance->info.description->pinned);
}

/* `heir` may be null, or just have its `info`. */
static throng_status_t check(swap_t *swap, const instance_t *heir, throng_error_t *err) {
    const void *table;
    if (heir && swap->kind->id) THRONG_TRY(instance_offer(heir, swap->kind->id, &table, err));
    THRONG_TRY(swap->kind->find(swap, heir ? &heir->info : NULL, err));
    THRONG_TRY(check_unpinned(swap->old, err));
    return check_unpinned(heir, err);
}

/* A file may be built, or mended, by the time that it is wanted. A name must be right now. */
throng_status_t swap_check(throng_t *throng, const char *slot, const char *plugin,
                           const throng_entry_t *origin, throng_error_t *err) {
    swap_t swap = {throng, .origin = origin};
    const library_t *library;
    if (is_script_slot(slot)) return reload_check(throng, slot, plugin, origin, err);
    THRONG_TRY(read_slot(&swap, slot, err));
    const throng_status_t opened =
        shelf_open(&throng->plugins.shelf, plugin, origin->directory, &library, err);
    if (!shelf_is_path(plugin))
        return opened == THRONG_OK ? check(&swap, &(instance_t){.info = library->info}, err)
                                   : opened;
    if (opened != THRONG_OK)
        throng_warn(&throng->embedder.host, origin->place,
                    "unless this changes, the swap will fail: %s", err->message);
    return check(&swap, NULL, err);
}

static throng_status_t install(swap_t *swap, throng_error_t *err) {
    throng_t *throng = swap->throng;
    const extent_t extent = schema_extent(&throng->world.schema);
    throng->world.schema.swapping = true;
    throng_status_t status = check(swap, swap->heir, err);
    if (status == THRONG_OK) status = swap->kind->install(swap, err);
    throng->world.schema.swapping = false;
    if (status == THRONG_OK) return THRONG_OK;
    table_undo(&throng->table);
    plugins_retire(&throng->plugins, swap->heir);
    schema_withdraw(&throng->world.schema, extent);
    return status;
}

static throng_status_t check_builds(const swap_t *swap, throng_error_t *err) {
    const throng_plugin_info_t *info = &swap->heir->info;
    const uint64_t checksum = strcmp(info->kind, "model") == 0 ? info->checksum : 0;
    const throng_text_t own = {(const char *)&checksum, sizeof checksum}, *all;
    uint32_t count;
    THRONG_TRY(world_pool(&swap->throng->world, &own, &all, &count, err));
    for (uint32_t worker = 1; worker < count; worker++)
        if (!throng_text_equal(all[worker], *all))
            return throng_fail(
                err, THRONG_E_INPUT,
                "worker %u has another build of plugin '%s'; copy the leader's to it", worker,
                info->name);
    return THRONG_OK;
}

/* Every worker of a cluster must have the plugin, or none may go on. */
static throng_status_t open_heir(swap_t *swap, const char *plugin, throng_error_t *err) {
    plugins_t *plugins = &swap->throng->plugins;
    const throng_status_t opened = plugins_open_anew(plugins, plugin, swap->origin->directory,
                                                     swap->origin->place, &swap->heir, err);
    const throng_status_t status = world_agree(
        &swap->throng->world, opened == THRONG_OK ? check_builds(swap, err) : opened, err);
    if (status != THRONG_OK && opened == THRONG_OK) plugins_retire(plugins, swap->heir);
    return opened == THRONG_OK ? status : opened;
}

throng_status_t swap_now(throng_t *throng, const char *slot, const char *plugin,
                         const throng_entry_t *origin, throng_error_t *err) {
    const double began = throng_seconds();
    swap_t swap = {throng, .origin = origin};
    if (is_script_slot(slot)) return reload_now(throng, slot, plugin, origin, err);
    THRONG_TRY(read_slot(&swap, slot, err));
    THRONG_TRY(schedules_replan(throng, err));
    THRONG_TRY(open_heir(&swap, plugin, err));
    THRONG_TRY(install(&swap, err));
    if (!swap.heir->on_call) {
        plugins_seat(&throng->plugins, swap.heir, swap.old);
        plugins_retire(&throng->plugins, swap.old);
    }
    world_trace(&throng->world, THRONG_TRACE_SWAP, swap.kind->name, began);
    return THRONG_OK;
}
