/* Issuing commands from a system:
 *
 *     const throng_actor_t ewe = {call, batch, row};
 *     const throng_target_t lamb = throng_spawn(ewe, sheep_prefab);
 *     throng_assign(ewe, lamb, energy_variable, throng_real(half));
 *
 * Look prefabs, components and variables up once, when the plugin starts. */
#ifndef THRONG_SDK_COMMANDS_H
#define THRONG_SDK_COMMANDS_H

#include <throng/sdk/value.h>
#include <throng/system.h>

/* The entity on whose behalf a system acts. */
typedef struct throng_actor {
    const throng_call_t *call;
    const throng_batch_t *batch;
    uint32_t row;
} throng_actor_t;

static inline throng_target_t throng_id(throng_entity_t id) { return (throng_target_t){id}; }

static inline throng_target_t throng_self(throng_actor_t actor) {
    return throng_id(actor.batch->ids[actor.row]);
}

static inline throng_target_t throng_issue(throng_actor_t actor, throng_command_t command) {
    command.struct_size = sizeof command;
    return actor.call->issue(actor.call, actor.batch, actor.row, &command);
}

static inline throng_target_t throng_spawn(throng_actor_t actor, throng_prefab_t prefab) {
    return throng_issue(actor, (throng_command_t){.kind = THRONG_COMMAND_SPAWN, .subject = prefab});
}

static inline void throng_despawn(throng_actor_t actor, throng_target_t target) {
    throng_issue(actor, (throng_command_t){.kind = THRONG_COMMAND_DESPAWN, .target = target});
}

static inline void throng_attach(throng_actor_t actor, throng_target_t target,
                                 throng_component_t component) {
    throng_issue(actor, (throng_command_t){
                            .kind = THRONG_COMMAND_ATTACH, .subject = component, .target = target});
}

static inline void throng_detach(throng_actor_t actor, throng_target_t target,
                                 throng_component_t component) {
    throng_issue(actor, (throng_command_t){
                            .kind = THRONG_COMMAND_DETACH, .subject = component, .target = target});
}

/* `kind` is THRONG_COMMAND_SET, _ADD, _MIN or _MAX. */
static inline void throng_change(throng_actor_t actor, uint32_t kind, throng_target_t target,
                                 throng_variable_t variable, throng_value_t value) {
    throng_issue(actor, (throng_command_t){
                            .kind = kind, .subject = variable, .target = target, .value = value});
}

static inline void throng_assign(throng_actor_t actor, throng_target_t target,
                                 throng_variable_t variable, throng_value_t value) {
    throng_change(actor, THRONG_COMMAND_SET, target, variable, value);
}

static inline void throng_add(throng_actor_t actor, throng_target_t target,
                              throng_variable_t variable, throng_value_t value) {
    throng_change(actor, THRONG_COMMAND_ADD, target, variable, value);
}

/* Sets an entity variable; `other` may be an entity that is not yet born. */
static inline void throng_point(throng_actor_t actor, throng_target_t target,
                                throng_variable_t variable, throng_target_t other) {
    throng_issue(actor, (throng_command_t){.kind = THRONG_COMMAND_POINT,
                                           .subject = variable,
                                           .target = target,
                                           .other = other});
}

/* `kind` comes from the claims service. After the sync the actor's `outcome` variable holds `prize`
 * if it won, and THRONG_NONE if not. */
static inline void throng_claim(throng_actor_t actor, uint32_t kind, throng_entity_t prize,
                                throng_variable_t outcome) {
    if (prize == THRONG_NONE)
        throng_point(actor, throng_self(actor), outcome, throng_id(THRONG_NONE));
    throng_issue(actor,
                 (throng_command_t){.kind = kind, .subject = outcome, .target = throng_id(prize)});
}

/* Bids for room in a cell of a grid. An actor that gets none stays where it is. */
static inline void throng_move(throng_actor_t actor, const throng_space_t *grid, throng_cell_t to) {
    const int64_t at[] = {to.x, to.y, to.z};
    uint64_t number = 0;
    for (uint32_t axis = grid->dimensions == 3 ? 3 : 2; axis-- > 0 && number != THRONG_OFF_GRID;) {
        const int64_t size = (int64_t)grid->size[axis];
        int64_t inside = at[axis];
        if (grid->flags & THRONG_SPACE_PERIODIC) inside = (inside % size + size) % size;
        if (grid->flags & THRONG_SPACE_CLAMPS)
            inside = inside < 0 ? 0 : inside < size ? inside : size - 1;
        number = inside >= 0 && inside < size ? number * (uint64_t)size + (uint64_t)inside
                                              : THRONG_OFF_GRID;
    }
    throng_issue(actor,
                 (throng_command_t){.kind = grid->move_kind,
                                    .target = {number == THRONG_OFF_GRID ? number : number + 1}});
}

static inline void throng_accumulate(throng_actor_t actor, uint32_t global, throng_value_t term) {
    actor.call->accumulate(actor.call, actor.batch, actor.row, global, term);
}

static inline throng_value_t throng_peek(throng_actor_t actor, throng_entity_t entity,
                                         throng_variable_t variable) {
    return actor.call->read(actor.call, actor.batch, actor.row, entity, variable);
}

#endif
