/* Replacing a script. States are kept in the world by name, so all that a new version needs is to
 * know every state that an entity is in. */
#include "machine.h"

#include <inttypes.h>
#include <throng/sdk/plugin.h>

static bool shares_a_system(const script_t *a, const script_t *b) {
    THRONG_EACH(unit, &a->units) {
        if (throng_map_find(&b->outline.by_name[0], (*unit)->declaration->name->name)) return true;
    }
    return false;
}

static throng_status_t take_place_of(script_t *heir, script_t *old, throng_error_t *err) {
    heir->service->replaced = old;
    heir->name = throng_arena_string(&heir->arena, old->name);
    return heir->name ? THRONG_OK : throng_no_memory(err);
}

throng_status_t reload_choose(script_t *heir, bool named, throng_error_t *err) {
    service_t *service = heir->service;
    script_t *earlier = script_from_file(service, heir->text.place.file);
    if (!named && earlier && earlier != heir) return take_place_of(heir, earlier, err);
    throng_hint_t hint = {.wrong = heir->name};
    THRONG_EACH(script, &service->scripts) {
        if (*script == heir) continue;
        throng_hint_offer(&hint, (*script)->name);
        if (strcmp((*script)->name, heir->name) == 0) return service->replaced = *script, THRONG_OK;
    }
    if (named)
        return throng_fail(err, THRONG_E_INPUT, "no script called '%.200s' is in use; %s",
                           heir->name, throng_hint_text(&hint, "to add one, write `script FILE`"));
    THRONG_EACH(script, &service->scripts) {
        if (*script != heir && shares_a_system(heir, *script))
            return take_place_of(heir, *script, err);
    }
    return THRONG_OK;
}

static const unit_t *find_forebear(const unit_t *heir) {
    const script_t *old = heir->script->service->replaced;
    for (uint32_t i = 0; old && i < old->units.count; i++) {
        const unit_t *unit = old->units.items[i];
        if (unit->machine.name && strcmp(unit->machine.name, heir->declaration->name->name) == 0)
            return unit;
    }
    return NULL;
}

/* A machine's variables are in the first of its components, so that one stays first. */
throng_status_t reload_keep_home(const unit_t *heir, throng_error_t *err) {
    const unit_t *old = find_forebear(heir);
    if (!old) return THRONG_OK;
    for (const char **name = heir->with; *name; name++) {
        if (strcmp(*name, *old->with) != 0) continue;
        const char *home = *name;
        *name = *heir->with;
        *heir->with = home;
        return THRONG_OK;
    }
    return throng_fail(err, THRONG_E_INPUT,
                       "its states are kept in %s; keep '%s' after `for`, or rename the machine",
                       old->machine.variable->name, *old->with);
}

static throng_status_t find_stranded(void *context, const throng_batch_t *batch,
                                     throng_error_t *err) {
    const unit_t *unit = context;
    const throng_text_t *names = batch->columns[0]->data;
    const uint8_t *entered = batch->columns[1]->data;
    uint32_t first = THRONG_NO_ROW;
    for (uint32_t row = 0; row < batch->count; row++)
        if (state_number(&unit->states, names[row], entered[row]) == unit->states.count &&
            (first == THRONG_NO_ROW || batch->ids[row] < batch->ids[first]))
            first = row;
    if (first == THRONG_NO_ROW) return THRONG_OK;
    return throng_fail_entity(
        err, batch->ids[first],
        "entity %" PRIu64
        " is in state '%.*s', which this version of '%s' lacks; keep the state until it is empty",
        batch->ids[first], (int)throng_min_u32((uint32_t)names[first].size_bytes, THRONG_NAME_MAX),
        names[first].data ? names[first].data : "", unit->machine.name);
}

/* Not for a new machine, which may yet be refused: a scan would make room for its variables. */
static throng_status_t check_states(unit_t *unit, throng_error_t *err) {
    const throng_world_t *world = unit->script->service->world;
    const throng_filter_t filter = {
        sizeof filter, .columns = THRONG_COLUMNS({.variable = unit->machine.variable->name},
                                                 {.variable = unit->entered->name})};
    throng_query_t *query;
    THRONG_TRY(world->query_create(world, &filter, &query, err));
    const throng_status_t status = world->query_scan(query, find_stranded, unit, err);
    world->query_destroy(query);
    return at_spot(unit->declaration->name->spot, status == THRONG_E_RUN ? THRONG_E_INPUT : status,
                   err);
}

/* Events may be waiting that the new version has no handler for, so it listens to those too. */
throng_status_t reload_hand_over(script_t *heir, throng_error_t *err) {
    const service_t *service = heir->service;
    THRONG_EACH(unit, &heir->units) {
        if (!(*unit)->machine.name) continue;
        if ((*unit)->had_states) THRONG_TRY(check_states(*unit, err));
        const unit_t *old = find_forebear(*unit);
        for (uint32_t i = 0; old && i < old->events.count; i++)
            if (!THRONG_PUSH(&(*unit)->events, old->events.items[i])) return throng_no_memory(err);
    }
    for (uint32_t i = 0; service->replaced && i < service->replaced->units.count; i++) {
        const unit_t *old = service->replaced->units.items[i];
        const throng_edit_t edit = {sizeof edit, THRONG_EDIT_REPLACE_SYSTEM,
                                    .first = old->declaration->name->name};
        if (old->live) THRONG_TRY(service->world->edit(service->world, &edit, err));
    }
    return THRONG_OK;
}
