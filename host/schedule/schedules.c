#include "schedule/schedules.h"

#include <stdlib.h>
#include <string.h>

enum { SYSTEMS_MAX = 16384 };

static const char *const NAMES[SCHEDULE_COUNT + 1] = {"startup", "main"};

/* Two systems may run at once, and evaluating an input changes its context. */
static bool share_an_input(const system_t *a, const system_t *b) {
    for (uint32_t i = 0; i < a->input_count; i++)
        for (uint32_t j = 0; j < b->input_count; j++)
            if (a->inputs[i].context && a->inputs[i].context == b->inputs[j].context) return true;
    return false;
}

static throng_status_t admit(schedules_t *schedules, system_t *system, throng_error_t *err) {
    const throng_system_t *declared = &system->declared;
    if (!throng_names_have(NAMES, declared->schedule))
        return throng_fail(err, THRONG_E_INPUT,
                           "system '%s' is in unknown schedule '%s'; choose startup or main",
                           declared->name, declared->schedule);
    if (schedules->systems.count == SYSTEMS_MAX)
        return throng_fail(err, THRONG_E_INPUT, "a world has at most %d systems; merge some",
                           SYSTEMS_MAX);
    THRONG_EACH(other, &schedules->systems) {
        if (share_an_input(system, *other))
            return throng_fail(err, THRONG_E_INPUT,
                               "systems '%s' and '%s' share an input; make one for each",
                               (*other)->declared.name, declared->name);
        if (strcmp((*other)->declared.name, declared->name) == 0)
            return throng_fail(err, THRONG_E_INPUT,
                               "system '%s' is already defined; rename one of the two",
                               declared->name);
    }
    return THRONG_PUSH(&schedules->systems, system) ? THRONG_OK : throng_no_memory(err);
}

throng_status_t schedules_add(schedules_t *schedules, const void *owner, throng_place_t place,
                              const throng_system_t *declared, throng_error_t *err) {
    system_t *system;
    THRONG_TRY(system_create(schedules->world, declared, &system, err));
    system->owner = owner;
    system->place = place;
    const throng_status_t status = admit(schedules, system, err);
    if (status == THRONG_OK)
        schedules->planned = false;
    else
        system_destroy(system);
    return status;
}

void schedules_close(schedules_t *schedules) {
    for (int i = 0; i < SCHEDULE_COUNT; i++) plan_fini(&schedules->plans[i]);
    THRONG_EACH(system, &schedules->systems) system_close(*system);
    schedules->planned = false;
}

void schedules_forget(schedules_t *schedules, const void *owner) {
    schedules_close(schedules);
    THRONG_EACH(system, &schedules->systems) {
        if ((*system)->owner != owner) continue;
        system_destroy(*system);
        *system = NULL;
    }
    THRONG_KEEP_IF(system, &schedules->systems, *system);
}

void schedules_fini(schedules_t *schedules) { free(schedules->systems.items); }

/* `members` has room for every system. */
static throng_status_t plan_one(schedules_t *schedules, int which, const throng_map_t *all,
                                system_t **members, throng_error_t *err) {
    uint32_t count = 0;
    THRONG_EACH(system, &schedules->systems) {
        if (strcmp((*system)->declared.schedule, NAMES[which]) != 0) continue;
        THRONG_TRY(throng_at((*system)->place, system_open(*system, err), err));
        members[count++] = *system;
    }
    plan_t *plan = &schedules->plans[which];
    plan_fini(plan);
    THRONG_TRY(plan_init(plan, schedules->world, NAMES[which], count, err));
    THRONG_TRY(plan_order(plan, members, count, all, err));
    return plan_connect(plan, schedules->scheduler, schedules->scheduler_self, err);
}

throng_status_t schedules_plan(schedules_t *schedules, throng_error_t *err) {
    if (schedules->planned) return THRONG_OK;
    throng_map_t all = {0};
    system_t **members = calloc(schedules->systems.count + 1, sizeof(system_t *));
    bool stored = members != NULL;
    THRONG_EACH(system, &schedules->systems)
        stored = stored && throng_map_put(&all, (*system)->declared.name, *system);
    throng_status_t status = stored ? THRONG_OK : throng_no_memory(err);
    for (int i = 0; i < SCHEDULE_COUNT && status == THRONG_OK; i++)
        status = plan_one(schedules, i, &all, members, err);
    free(members);
    throng_map_fini(&all);
    schedules->planned = status == THRONG_OK;
    return status;
}
