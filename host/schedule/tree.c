/* Makes the plans of all the schedules, from the innermost outwards. */
#include "schedule/plan.h"

#include <stdlib.h>

enum { SCHEDULES_MAX = 65536, MEMBERS_MAX = 16384 };

void tree_destroy(tree_t *tree) {
    if (!tree) return;
    THRONG_EACH(each, &tree->plans) {
        plan_t *plan = *each;
        for (uint32_t i = 0; i < plan->node_count; i++) {
            const node_t *node = &plan->nodes[i];
            const ids_t sets[] = {node->predecessors, node->successors, node->exclusions,
                                  node->declared_after, node->ignored};
            for (size_t set = 0; set < THRONG_COUNT(sets); set++) free(sets[set].items);
        }
        free(plan->members.items);
        free(plan->rules.items);
    }
    free(tree->plans.items);
    free(tree->systems.items);
    throng_map_fini(&tree->by_name);
    throng_arena_fini(&tree->arena);
    free(tree);
}

bool footprints_conflict(const tree_t *tree, const footprint_t *a, const footprint_t *b,
                         clash_t *clash) {
    if (a->barrier || b->barrier) return true;
    if (!(a->writes & b->uses) && !(b->writes & a->uses)) return false;
    const system_t *const *systems = tree->systems.items;
    for (uint32_t i = a->first; i < a->end; i++) {
        for (uint32_t j = b->first; j < b->end; j++) {
            uint32_t over;
            if (!systems_conflict(systems[i], systems[j], &over)) continue;
            if (clash) *clash = (clash_t){{systems[i], systems[j]}, over};
            return true;
        }
    }
    return false;
}

/* Sorting the table into schedules */

typedef struct building {
    tree_t *tree;
    const table_t *table;
    throng_map_t scopes; /* by the names of their drivers */
    uint32_t numbered;
} building_t;

static throng_status_t add_plan(building_t *building, const char *name, const rule_t *origin,
                                throng_error_t *err) {
    tree_t *tree = building->tree;
    if (origin && throng_map_find(&tree->by_name, name))
        return throng_refuse(err, origin->place,
                             "schedule '%s' is already defined; rename one of the two", name);
    if (origin && tree->plans.count == SCHEDULES_MAX)
        return throng_refuse(err, origin->place, "a world has at most %d schedules; merge some",
                             SCHEDULES_MAX);
    plan_t *plan = THRONG_NEW(&tree->arena, plan_t, 1);
    if (!plan || !THRONG_PUSH(&tree->plans, plan) || !throng_map_put(&tree->by_name, name, plan))
        return throng_no_memory(err);
    *plan = (plan_t){tree, .lock = PTHREAD_MUTEX_INITIALIZER, .planner.schedule = name,
                     .scheduler = building->table->now.scheduler,
                     .driver = origin && origin->first ? origin->system : NULL};
    return THRONG_OK;
}

static throng_status_t add_scopes(building_t *building, throng_error_t *err) {
    tree_t *tree = building->tree;
    THRONG_EACH(system, &building->table->now.systems) {
        if (!system_is_driver(*system)) continue;
        scope_t *scope = THRONG_NEW(&tree->arena, scope_t, 1);
        if (!scope || !throng_map_put(&building->scopes, (*system)->declared.name, scope))
            return throng_no_memory(err);
        scope->table =
            (throng_scope_t){sizeof scope->table, .await = scope_await, .issuer = scope_issuer};
    }
    for (int filling = 0; filling < 2; filling++) { /* the first pass counts */
        THRONG_EACH(plan, &tree->plans) {
            if (!(*plan)->driver) continue;
            scope_t *scope = throng_map_find(&building->scopes, (*plan)->driver->declared.name);
            const uint32_t count = scope->table.schedule_count;
            if (filling && !scope->plans) {
                scope->plans = THRONG_NEW(&tree->arena, plan_t *, 2 * (size_t)count);
                scope->table.schedules = THRONG_NEW(&tree->arena, const char *, count + 1);
                if (!scope->plans || !scope->table.schedules) return throng_no_memory(err);
                scope->awaited = scope->plans + count;
                scope->table.schedule_count = 0;
            }
            if (filling) scope->plans[scope->table.schedule_count] = *plan;
            if (filling)
                ((const char **)scope->table.schedules)[scope->table.schedule_count] =
                    plan_name(*plan);
            scope->table.schedule_count++;
        }
    }
    return THRONG_OK;
}

static throng_status_t add_members(const building_t *building, throng_error_t *err) {
    THRONG_EACH(each, &building->table->now.systems) {
        system_t *system = *each;
        const throng_system_t *declared = &system->declared;
        plan_t *plan = throng_map_find(&building->tree->by_name, declared->schedule);
        if (!plan) {
            table_check_schedule(building->table, declared->schedule, err);
            throng_error_prefix(err, "system '%s' is in ", declared->name);
            return throng_at(declared->place, THRONG_E_INPUT, err);
        }
        if (plan->members.count == MEMBERS_MAX)
            return throng_refuse(err, declared->place,
                                 "a schedule has at most %d systems; merge some", MEMBERS_MAX);
        if (!THRONG_PUSH(&plan->members, system)) return throng_no_memory(err);
    }
    return THRONG_OK;
}

static throng_status_t sort_table(building_t *building, throng_error_t *err) {
    const table_t *table = building->table;
    THRONG_TRY(add_plan(building, "startup", NULL, err));
    THRONG_TRY(add_plan(building, "main", NULL, err));
    THRONG_EACH(rule, &table->now.rules) {
        if (rule->kind == THRONG_EDIT_ADD_SCHEDULE)
            THRONG_TRY(add_plan(building, rule->schedule, rule, err));
    }
    THRONG_TRY(add_members(building, err));
    THRONG_EACH(rule, &table->now.rules) {
        plan_t *plan = throng_map_find(&building->tree->by_name, rule->schedule);
        if (!plan)
            return throng_at(rule->place, table_check_schedule(table, rule->schedule, err), err);
        if (rule->kind == THRONG_EDIT_SCHEDULER) plan->scheduler = rule->scheduler;
        if (!THRONG_PUSH(&plan->rules, rule)) return throng_no_memory(err);
    }
    return add_scopes(building, err);
}

/* The plan that holds a plan's driver. */
static const plan_t *outer(const tree_t *tree, const plan_t *plan) {
    return plan->driver ? throng_map_find(&tree->by_name, plan->driver->declared.schedule) : NULL;
}

static throng_status_t refuse_recursion(const tree_t *tree, const plan_t *start,
                                        throng_error_t *err) {
    throng_error_set(err, "'%s'", start->driver->declared.name);
    const plan_t *plan = start;
    do {
        plan = outer(tree, plan);
        throng_error_prefix(err, "'%s'%s runs schedule '%s', which holds ",
                            plan->driver->declared.name, plan == start ? "" : ", which",
                            plan_name(plan));
    } while (plan != start);
    return throng_refuse(err, start->driver->declared.place,
                         "a driver would run itself: %.1500s; move one of them to another schedule",
                         err->message);
}

/* Going outwards for longer than there are plans can only be going round. */
static throng_status_t check_nesting(const tree_t *tree, throng_error_t *err) {
    THRONG_EACH(each, &tree->plans) {
        const plan_t *plan = *each;
        uint32_t depth = 0;
        while (plan->driver && depth++ <= tree->plans.count &&
               (plan = outer(tree, plan)) != *each) {
        }
        if (plan->driver) return refuse_recursion(tree, plan, err);
        if (depth > THRONG_NESTING_MAX)
            return throng_refuse(err, (*each)->driver->declared.place,
                                 "driver '%s' is nested %u deep; use at most %d",
                                 (*each)->driver->declared.name, depth, THRONG_NESTING_MAX);
    }
    return THRONG_OK;
}

/* Planning */

static uint64_t bits_of(const ids_t *set) {
    uint64_t bits = 0;
    THRONG_EACH(id, set) bits |= UINT64_C(1) << (*id >= FIRST_GLOBAL ? 63 - *id % 64 : *id % 64);
    return bits;
}

static void merge(footprint_t *into, const footprint_t *from) {
    into->writes |= from->writes;
    into->uses |= from->uses;
    into->barrier |= from->barrier;
    into->end = from->end;
}

static throng_status_t make(building_t *building, plan_t *plan, throng_error_t *err);

static throng_status_t measure(building_t *building, const system_t *system, footprint_t *out,
                               throng_error_t *err) {
    tree_t *tree = building->tree;
    *out = (footprint_t){bits_of(&system->writes),
                         bits_of(&system->reads) | bits_of(&system->far_reads),
                         system_is_exclusive(system), tree->systems.count, tree->systems.count + 1};
    if (!THRONG_PUSH(&tree->systems, system)) return throng_no_memory(err);
    const scope_t *scope = throng_map_find(&building->scopes, system->declared.name);
    for (uint32_t i = 0; scope && i < scope->table.schedule_count; i++) {
        THRONG_TRY(make(building, scope->plans[i], err));
        merge(out, &scope->plans[i]->footprint);
    }
    return THRONG_OK;
}

/* It goes no deeper than drivers nest. */
static throng_status_t make(building_t *building, plan_t *plan, throng_error_t *err) {
    tree_t *tree = building->tree;
    footprint_t *footprints = THRONG_NEW(&tree->arena, footprint_t, plan->members.count);
    if (!footprints) return throng_no_memory(err);
    plan->footprint.first = plan->footprint.end = tree->systems.count;
    for (uint32_t i = 0; i < plan->members.count; i++) {
        THRONG_TRY(measure(building, plan->members.items[i], &footprints[i], err));
        merge(&plan->footprint, &footprints[i]);
    }
    THRONG_TRY(plan_order(plan, building->table, footprints, err));
    for (node_t *node = plan->nodes; node < plan->nodes + plan->node_count; node++) {
        plan->footprint.barrier |= !node->system;
        node->scope = node->system ? throng_map_find(&building->scopes, node_name(node)) : NULL;
        if (node->scope) node->scope->node = node;
    }
    return plan_connect(plan, err);
}

static void number(building_t *building, const plan_t *plan) {
    for (node_t *node = plan->nodes; node < plan->nodes + plan->node_count; node++) {
        node->number = building->numbered++;
        for (uint32_t i = 0; node->scope && i < node->scope->table.schedule_count; i++)
            number(building, node->scope->plans[i]);
        node->last_number = building->numbered - 1;
    }
}

static throng_status_t build(building_t *building, throng_error_t *err) {
    THRONG_TRY(sort_table(building, err));
    THRONG_TRY(check_nesting(building->tree, err));
    THRONG_EACH(plan, &building->tree->plans) {
        if ((*plan)->driver) continue;
        THRONG_TRY(make(building, *plan, err));
        number(building, *plan);
    }
    THRONG_TRY(tree_find_rivals(building->tree, err));
    THRONG_TRY(tree_check_inputs(building->tree, err));
    THRONG_TRY(tree_check_owners(building->tree, building->table, err));
    /* This is last, as it has the storage make room for variables that a refusal would withdraw. */
    THRONG_EACH(system, &building->table->now.systems)
        THRONG_TRY(throng_at((*system)->declared.place, system_open(*system, err), err));
    return THRONG_OK;
}

throng_status_t tree_create(const table_t *table, tree_t **out, throng_error_t *err) {
    tree_t *tree = malloc(sizeof *tree);
    if (!tree) return throng_no_memory(err);
    *tree = (tree_t){table->world, .lock = PTHREAD_MUTEX_INITIALIZER};
    building_t building = {tree, .table = table};
    const throng_status_t status = build(&building, err);
    throng_map_fini(&building.scopes);
    if (status == THRONG_OK)
        *out = tree;
    else
        tree_destroy(tree);
    return status;
}
