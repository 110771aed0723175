/* Joins the table of systems to the plugins that fill it and plan it. */
#include "runtime/runtime.h"

#include <throng/sdk/node.h>

throng_status_t schedules_add_system(instance_t *owner, const throng_system_t *system,
                                     throng_error_t *err) {
    return table_add(&owner->throng->table, owner, owner->place, system, NULL, err);
}

static throng_status_t call_up(instance_t *asker, const char *name, throng_place_t place,
                               const char *id, instance_t **out, throng_error_t *err) {
    plugins_t *plugins = &asker->throng->plugins;
    THRONG_TRY(plugins_open_for(plugins, name, place, (wanted_t){.id = id}, out, err));
    if ((*out)->state == OPENED) (*out)->on_call = true;
    return plugins_start(plugins, *out, err);
}

throng_status_t schedules_make_driver(throng_t *throng, const void *owner, instance_t *provider,
                                      const throng_system_t *placement, const throng_node_t *table,
                                      system_t **out, throng_error_t *err) {
    const throng_driver_kind_t *kind;
    THRONG_TRY(instance_offer(provider, THRONG_DRIVER_ID, (const void **)&kind, err));
    throng_system_t placed = {0};
    THRONG_COPY_TAGGED(&placed, placement);
    throng_system_t system = {sizeof system,
                              placed.name,
                              placed.schedule,
                              THRONG_DRIVER,
                              .before = placed.before,
                              .after = placed.after,
                              .labels = placed.labels,
                              .when = placed.when,
                              .captures = placed.captures,
                              .place = placed.place};
    throng_error_clear(err);
    const throng_status_t status =
        CALLING(provider, kind->create(provider->self, table, &system, err));
    if (status != THRONG_OK && system.release) system.release(system.data);
    THRONG_TRY(status);
    THRONG_TRY(
        CALLING(provider, table_add(&throng->table, owner, table->place, &system, out, err)));
    (*out)->provider = provider;
    (*out)->table = table;
    return THRONG_OK;
}

throng_status_t schedules_add_driver(instance_t *owner, const throng_system_t *placement,
                                     const char *kind, const throng_node_t *table,
                                     throng_error_t *err) {
    const throng_node_t *named = throng_node_find(table, "kind");
    instance_t *provider;
    system_t *driver;
    THRONG_TRY(
        call_up(owner, kind, (named ? named : table)->place, THRONG_DRIVER_ID, &provider, err));
    return schedules_make_driver(owner->throng, owner, provider, placement, table, &driver, err);
}

throng_status_t scheduler_of(const instance_t *instance, scheduler_t *out, throng_error_t *err) {
    *out = (scheduler_t){instance, instance->info.name, .self = instance->self};
    return instance_offer(instance, THRONG_SCHEDULER_ID, (const void **)&out->table, err);
}

throng_status_t schedules_edit(instance_t *owner, const throng_edit_t *edit, throng_error_t *err) {
    throng_edit_t known = {0};
    scheduler_t scheduler = {0};
    instance_t *instance;
    THRONG_COPY_TAGGED(&known, edit);
    if (!known.place.file) known.place = owner->place;
    if (known.kind == THRONG_EDIT_SCHEDULER && known.first) {
        THRONG_TRY(call_up(owner, known.first, known.place, THRONG_SCHEDULER_ID, &instance, err));
        THRONG_TRY(throng_at(known.place, scheduler_of(instance, &scheduler, err), err));
    }
    return throng_at(known.place, table_edit(&owner->throng->table, owner, &known, &scheduler, err),
                     err);
}

static bool is_needed(const throng_t *throng, const instance_t *instance) {
    const layout_t *layout = &throng->table.now;
    THRONG_EACH(rule, &layout->rules) {
        if (rule->scheduler.instance == instance) return true;
    }
    THRONG_EACH(system, &layout->systems) {
        if ((*system)->provider == instance) return true;
    }
    THRONG_EACH(user, &throng->plugins.started) {
        if (instance_uses(*user, instance)) return true;
    }
    return layout->scheduler.instance == instance;
}

static void retire_the_idle(throng_t *throng) {
    for (uint32_t i = throng->plugins.started.count; i-- > 0;) {
        instance_t *instance = throng->plugins.started.items[i];
        if (instance->on_call && !is_needed(throng, instance))
            plugins_retire(&throng->plugins, instance);
    }
}

static throng_status_t plan_anew(throng_t *throng, throng_error_t *err) {
    tree_t *tree;
    const throng_status_t status = tree_create(&throng->table, &tree, err);
    if (status != THRONG_OK && throng->begun) table_undo(&throng->table);
    THRONG_TRY(status);
    tree_destroy(throng->tree);
    throng->tree = tree;
    throng->tree_age = 0;
    table_commit(&throng->table);
    throng->slots[SCHEDULER] = (instance_t *)throng->table.now.scheduler.instance;
    retire_the_idle(throng);
    return THRONG_OK;
}

/* A plugin that retires may take systems of its own with it. */
throng_status_t schedules_replan(throng_t *throng, throng_error_t *err) {
    while (throng->table.changed || !throng->tree) THRONG_TRY(plan_anew(throng, err));
    return THRONG_OK;
}

void schedules_close(throng_t *throng) {
    tree_destroy(throng->tree);
    throng->tree = NULL;
    THRONG_EACH(system, &throng->table.now.systems) system_close(*system);
    THRONG_EACH(system, &throng->table.removed) system_close(*system);
}

void schedules_dismiss(instance_t *instance) {
    throng_t *throng = instance->throng;
    bool has_a_space = false;
    THRONG_EACH(space, &throng->world.spaces) has_a_space = has_a_space || space->owner == instance;
    if (has_a_space) schedules_close(throng);
    if (!table_forget(&throng->table, instance)) return;
    tree_destroy(throng->tree);
    throng->tree = NULL;
}
