#include "schedule/table.h"

#include <stdlib.h>

enum { SYSTEMS_MAX = 65536 };

#define COPY_LIST(to, from)                                                                        \
    (THRONG_RESERVE(to, (from)->count + 1) &&                                                      \
     ((to)->count = (from)->count,                                                                 \
      !(from)->count || memcpy((to)->items, (from)->items, (from)->count * sizeof *(to)->items)))

void table_fini(table_t *table) {
    const layout_t layouts[] = {table->now, table->before};
    for (size_t i = 0; i < THRONG_COUNT(layouts); i++) {
        free(layouts[i].systems.items);
        free(layouts[i].rules.items);
    }
    free(table->added.items);
    free(table->removed.items);
    throng_map_fini(&table->by_name);
    throng_map_fini(&table->names);
    throng_map_fini(&table->scheduled);
    throng_arena_fini(&table->arena);
}

throng_status_t table_touch(table_t *table, throng_error_t *err) {
    if (table->changed) return THRONG_OK;
    if (!COPY_LIST(&table->before.systems, &table->now.systems) ||
        !COPY_LIST(&table->before.rules, &table->now.rules))
        return throng_no_memory(err);
    table->before.scheduler = table->now.scheduler;
    table->changed = true;
    return THRONG_OK;
}

/* Its name is interned and in the map already, so this cannot fail. */
static void index_as(table_t *table, const system_t *system, system_t *value) {
    throng_map_put(&table->by_name, throng_map_find(&table->names, system->declared.name), value);
}

void table_commit(table_t *table) {
    THRONG_EACH(system, &table->added) {
        if ((*system)->fuse.global) (*system)->fuse.global->value.as.integer = false;
    }
    THRONG_EACH(system, &table->removed) system_destroy(*system);
    table->added.count = table->removed.count = 0;
    table->changed = false;
}

void table_undo(table_t *table) {
    if (!table->changed) return;
    const layout_t abandoned = table->now;
    table->now = table->before;
    table->before = abandoned;
    THRONG_EACH(system, &table->added) {
        index_as(table, *system, NULL);
        listener_withdraw(&(*system)->listener);
        system_destroy(*system);
    }
    THRONG_EACH(system, &table->now.systems) index_as(table, *system, *system);
    table->added.count = table->removed.count = 0;
    table->changed = false;
}

const char *table_intern(table_t *table, const char *name) {
    return throng_map_intern(&table->names, &table->arena, name);
}

system_t *table_find(const table_t *table, const char *name, throng_error_t *err) {
    system_t *found = throng_map_find(&table->by_name, name);
    if (found) return found;
    throng_hint_t hint = {.wrong = name};
    THRONG_EACH(system, &table->now.systems) throng_hint_offer(&hint, (*system)->declared.name);
    throng_error_set(err, "there is no system '%.200s'; %s", name,
                     throng_hint_text(&hint, "add it first"));
    return NULL;
}

static throng_status_t check_new(const table_t *table, const system_t *system,
                                 throng_error_t *err) {
    if (table->now.systems.count == SYSTEMS_MAX)
        return throng_fail(err, THRONG_E_INPUT, "a world has at most %d systems; merge some",
                           SYSTEMS_MAX);
    if (throng_map_find(&table->by_name, system->declared.name))
        return throng_fail(err, THRONG_E_INPUT,
                           "system '%s' is already defined; rename one of the two",
                           system->declared.name);
    return THRONG_OK;
}

/* Ranks rise through the list, and are never given twice. */
static void insert(table_t *table, system_t *system) {
    system->rank = table->next_rank++;
    THRONG_EACH(gone, &table->removed) {
        if (strcmp((*gone)->declared.name, system->declared.name) != 0) continue;
        system->rank = (*gone)->rank;
        system->timing = (*gone)->timing;
        system->last_tick = (*gone)->last_tick;
        system->runs = (*gone)->runs;
    }
    system_t **systems = table->now.systems.items;
    uint32_t at = table->now.systems.count++;
    for (; at && systems[at - 1]->rank > system->rank; at--) systems[at] = systems[at - 1];
    systems[at] = system;
}

static throng_status_t admit(table_t *table, system_t *system, throng_error_t *err) {
    THRONG_TRY(check_new(table, system, err));
    THRONG_TRY(table_touch(table, err));
    const char *name = table_intern(table, system->declared.name);
    if (!name || !THRONG_RESERVE(&table->now.systems, table->now.systems.count + 1) ||
        !THRONG_RESERVE(&table->added, table->added.count + 1) ||
        !throng_map_put(&table->by_name, name, NULL))
        return throng_no_memory(err);
    const uint32_t rules = table->now.rules.count;
    const throng_status_t status = table_add_rules(table, system, err);
    if (status != THRONG_OK) return table->now.rules.count = rules, status;
    insert(table, system);
    index_as(table, system, system);
    table->added.items[table->added.count++] = system;
    return THRONG_OK;
}

static throng_status_t add(table_t *table, const void *owner, throng_place_t place,
                           const throng_system_t *declared, system_t **out, throng_error_t *err) {
    system_t *system;
    THRONG_TRY(system_create(table->world, declared, &system, err));
    system->owner = owner;
    if (!system->declared.place.file) system->declared.place = place;
    const throng_status_t status = admit(table, system, err);
    if (status != THRONG_OK) system_destroy(system);
    if (status == THRONG_OK && out) *out = system;
    return status;
}

/* One that is refused leaves no queue behind. */
throng_status_t table_add(table_t *table, const void *owner, throng_place_t place,
                          const throng_system_t *declared, system_t **out, throng_error_t *err) {
    const extent_t extent = schema_extent(&table->world->schema);
    const throng_status_t status = add(table, owner, place, declared, out, err);
    if (status != THRONG_OK) schema_withdraw(&table->world->schema, extent);
    return status;
}

throng_status_t table_remove(table_t *table, system_t *system, throng_error_t *err) {
    THRONG_TRY(table_touch(table, err));
    if (!THRONG_PUSH(&table->removed, system)) return throng_no_memory(err);
    index_as(table, system, NULL);
    THRONG_KEEP_IF(kept, &table->now.systems, *kept != system);
    THRONG_KEEP_IF(rule, &table->now.rules, rule->system != system);
    return THRONG_OK;
}

static bool belongs(const system_t *system, const void *owner) {
    return system->owner == owner || system->provider == owner;
}

static bool rule_belongs(const rule_t *rule, const void *owner) {
    return rule->owner == owner || rule->scheduler.instance == owner ||
           (rule->system && belongs(rule->system, owner));
}

throng_status_t table_remove_all(table_t *table, const void *owner, throng_error_t *err) {
    THRONG_TRY(table_touch(table, err));
    if (!THRONG_RESERVE(&table->removed, table->removed.count + table->now.systems.count))
        return throng_no_memory(err);
    THRONG_EACH(system, &table->now.systems) {
        if (!belongs(*system, owner)) continue;
        table->removed.items[table->removed.count++] = *system;
        index_as(table, *system, NULL);
    }
    THRONG_KEEP_IF(system, &table->now.systems, !belongs(*system, owner));
    THRONG_KEEP_IF(rule, &table->now.rules, !rule_belongs(rule, owner));
    return THRONG_OK;
}

/* Every system is in `now` or in `removed`, and in just one of those. */
bool table_forget(table_t *table, const void *owner) {
    const uint32_t rules = table->now.rules.count;
    bool any = false;
    THRONG_KEEP_IF(rule, &table->now.rules, !rule_belongs(rule, owner));
    if (table->changed) {
        THRONG_KEEP_IF(rule, &table->before.rules, !rule_belongs(rule, owner));
        THRONG_KEEP_IF(system, &table->before.systems, !belongs(*system, owner));
        THRONG_KEEP_IF(system, &table->added, !belongs(*system, owner));
    }
    THRONG_EACH(system, &table->now.systems) {
        if (!belongs(*system, owner)) continue;
        index_as(table, *system, NULL);
        system_destroy(*system);
        *system = NULL;
        any = true;
    }
    THRONG_EACH(system, &table->removed) {
        if (!belongs(*system, owner)) continue;
        system_destroy(*system);
        *system = NULL;
        any = true;
    }
    THRONG_KEEP_IF(system, &table->now.systems, *system);
    THRONG_KEEP_IF(system, &table->removed, *system);
    return any || rules != table->now.rules.count;
}
