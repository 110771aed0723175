/* Wolves, sheep and grass, in parallel form. All animals step, then each claims something to eat in
 * its cell, and then they eat, die or breed. Last, the grass grows. */
#include <stdlib.h>
#include <throng/contest.h>
#include <throng/sdk/commands.h>
#include <throng/sdk/list.h>
#include <throng/sdk/near.h>
#include <throng/sdk/parameter.h>
#include <throng/sdk/plugin.h>
#include <throng/sdk/random.h>

enum { X, Y, ENERGY, MEAL, COUNTDOWN };
static const throng_access_t ANIMAL[] = {
    [X] = {"cell.x", THRONG_I32, THRONG_WRITE},
    [Y] = {"cell.y", THRONG_I32, THRONG_WRITE},
    [ENERGY] = {"animal.energy", THRONG_F64, THRONG_WRITE},
    [MEAL] = {"animal.meal", THRONG_ENTITY, THRONG_WRITE},
    {0},
};

typedef struct species {
    const struct rules *rules;
    bool grazes;
    double gain, starves_below, breeding;
    throng_prefab_t prefab;
} species_t;

typedef struct rules {
    const throng_space_t *field;
    throng_variable_t variables[COUNTDOWN + 1];
    uint32_t claim;
    double regrowth;
    species_t sheep, wolf;
} rules_t;

/* The cells from one below `*at` to one above that are on the grid. Moves `*at` to the first. */
static uint32_t span(int32_t *at, double size) {
    const int32_t last = *at + 1 < size ? *at + 1 : *at;
    if (*at > 0) --*at;
    return (uint32_t)(last - *at + 1);
}

static throng_status_t step(const throng_call_t *call, const throng_batch_t *batch,
                            throng_error_t *err) {
    (void)err;
    const double *size = ((const rules_t *)call->data)->field->size;
    for (uint32_t row = 0; row < batch->count; row++) {
        int32_t *x = &THRONG_CELLS(int32_t, batch, X)[row],
                *y = &THRONG_CELLS(int32_t, batch, Y)[row], left = *x, bottom = *y;
        const uint32_t width = span(&left, size[0]), cells = width * span(&bottom, size[1]);
        const uint32_t here = (uint32_t)(*y - bottom) * width + (uint32_t)(*x - left);
        throng_random_t random = throng_random_for(call->random_key, batch->ids[row]);
        const uint32_t there =
            cells > 1 ? (here + 1 + (uint32_t)throng_random_below(&random, cells - 1)) % cells
                      : here;
        *x = left + (int32_t)(there % width);
        *y = bottom + (int32_t)(there / width);
        THRONG_CELLS(double, batch, ENERGY)[row] -= 1;
        THRONG_CELLS(throng_entity_t, batch, MEAL)[row] = THRONG_NONE;
    }
    return THRONG_OK;
}

static throng_mask_t edible(const species_t *species, const throng_other_t *other) {
    const int32_t countdown = species->grazes ? THRONG_OTHER(int32_t, other, 0) : 0;
    return other->seen & throng_equal(throng_all(countdown), throng_all(0));
}

/* Counts the food in each animal's cell, draws a number, and counts again to find that one. */
static throng_status_t seek(const throng_call_t *call, const throng_batch_t *batch,
                            throng_error_t *err) {
    (void)err;
    const species_t *species = call->data;
    for (throng_group_t group = throng_group_first(batch); group.count; throng_group_next(&group)) {
        throng_lanes_t count = {0}, wanted = {0}, chosen = throng_all(-1);
        for (throng_other_t other = throng_near(call->near[0], &group); throng_near_next(&other);)
            count = throng_add_if(edible(species, &other), count, throng_all(1));
        for (uint32_t lane = 0; lane < group.count; lane++) {
            throng_random_t random =
                throng_random_for(call->random_key, batch->ids[group.row + lane]);
            if (count[lane] > 1)
                wanted[lane] = (double)throng_random_below(&random, (uint64_t)count[lane]);
        }
        for (throng_other_t other = throng_near(call->near[0], &group); throng_near_next(&other);) {
            chosen = throng_select(edible(species, &other) & throng_equal(wanted, throng_all(0)),
                                   throng_all((double)other.row), chosen);
            wanted = throng_add_if(edible(species, &other), wanted, throng_all(-1));
        }
        for (uint32_t lane = 0; lane < group.count; lane++)
            if (chosen[lane] >= 0)
                throng_claim((throng_actor_t){call, batch, group.row + lane}, species->rules->claim,
                             call->near[0]->ids[(size_t)chosen[lane]],
                             species->rules->variables[MEAL]);
    }
    return THRONG_OK;
}

static void breed(throng_actor_t parent, const species_t *species, double *energy) {
    const throng_variable_t *variables = species->rules->variables;
    const throng_target_t young = throng_spawn(parent, species->prefab);
    for (uint32_t axis = X; axis <= Y; axis++)
        throng_assign(parent, young, variables[axis],
                      throng_integer(THRONG_CELLS(int32_t, parent.batch, axis)[parent.row]));
    throng_assign(parent, young, variables[ENERGY], throng_real(*energy /= 2));
}

static throng_status_t live(const throng_call_t *call, const throng_batch_t *batch,
                            throng_error_t *err) {
    (void)err;
    const species_t *species = call->data;
    for (uint32_t row = 0; row < batch->count; row++) {
        const throng_actor_t animal = {call, batch, row};
        const throng_entity_t meal = THRONG_CELLS(throng_entity_t, batch, MEAL)[row];
        double *energy = &THRONG_CELLS(double, batch, ENERGY)[row];
        if (meal != THRONG_NONE) *energy += species->gain;
        if (species->grazes)
            throng_assign(animal, throng_id(meal), species->rules->variables[COUNTDOWN],
                          throng_real(species->rules->regrowth));
        else
            throng_despawn(animal, throng_id(meal));

        throng_random_t random = throng_random_for(call->random_key, batch->ids[row]);
        if (*energy < species->starves_below)
            throng_despawn(animal, throng_self(animal));
        else if (throng_random_chance(&random, species->breeding))
            breed(animal, species, energy);
    }
    return THRONG_OK;
}

static throng_status_t regrow(const throng_call_t *call, const throng_batch_t *batch,
                              throng_error_t *err) {
    (void)call, (void)err;
    int32_t *countdown = THRONG_CELLS(int32_t, batch, 0);
    for (uint32_t row = 0, count = batch->count; row < count; row++)
        countdown[row] -= countdown[row] > 0;
    return THRONG_OK;
}

static throng_status_t look_up(const throng_host_t *host, rules_t *rules, throng_error_t *err) {
    const throng_world_t *world = host->world;
    for (int i = X; i <= COUNTDOWN; i++) {
        const throng_variable_info_t *variable = world->find_variable(
            world, i == COUNTDOWN ? "grass.countdown" : ANIMAL[i].variable, err);
        if (!variable) return THRONG_E_INPUT;
        rules->variables[i] = variable->id;
    }
    const throng_prefab_info_t *sheep = world->find_prefab(world, "sheep", err),
                               *wolf = world->find_prefab(world, "wolf", err);
    rules->field = world->find_space(world, "field", err);
    if (!sheep || !wolf || !rules->field) return THRONG_E_INPUT;
    if (rules->field->flags & THRONG_SPACE_PERIODIC)
        return throng_fail(
            err, THRONG_E_INPUT,
            "these animals live on a bounded grid; remove 'periodic' from [spaces.field]");
    const throng_binding_t claims = host->find(host, THRONG_CLAIMS_ID, 1);
    rules->claim = ((const throng_claims_t *)claims.table)->kind(claims.self);
    rules->sheep = (species_t){rules, .grazes = true, .starves_below = 1, .prefab = sheep->id};
    rules->wolf = (species_t){rules, .prefab = wolf->id};
    THRONG_TRY(throng_parameter_real(host, "sheep_gain", 0, &rules->sheep.gain, err));
    THRONG_TRY(throng_parameter_real(host, "wolf_gain", 0, &rules->wolf.gain, err));
    THRONG_TRY(throng_parameter_real(host, "sheep_breeding", 0, &rules->sheep.breeding, err));
    THRONG_TRY(throng_parameter_real(host, "wolf_breeding", 0, &rules->wolf.breeding, err));
    return throng_parameter_real(host, "regrowth", 0, &rules->regrowth, err);
}

#define SYSTEM(...) THRONG_INIT(throng_system_t, __VA_ARGS__)

static throng_status_t start(const throng_host_t *host, void **self, throng_error_t *err) {
    rules_t *rules = *self = malloc(sizeof *rules);
    if (!rules) return throng_no_memory(err);
    THRONG_TRY(look_up(host, rules, err));
    const char *const *sheep = THRONG_NAMES("sheep"), *const *wolf = THRONG_NAMES("wolf"),
                      *const *seeking = THRONG_NAMES("graze", "hunt");
    const throng_reach_t pasture =
        THRONG_INIT(throng_reach_t, "field", 0,
                    .columns = THRONG_COLUMNS({"grass.countdown", THRONG_I32, THRONG_READ}));
    const throng_reach_t prey = THRONG_INIT(throng_reach_t, "field", 0, .with = sheep);
    const uint32_t issues = THRONG_ISSUES_COMMANDS;
    const throng_system_t systems[] = {
        SYSTEM("step", .columns = ANIMAL, .run = step, .data = rules),
        SYSTEM("graze", .flags = issues, .with = sheep, .reaches = THRONG_REACHES(&pasture),
               .run = seek, .data = &rules->sheep),
        /* Without the edge these two could overlap, but then neither could put its rows in order.
         */
        SYSTEM("hunt", .flags = issues, .with = wolf, .reaches = THRONG_REACHES(&prey),
               .after = THRONG_NAMES("graze"), .run = seek, .data = &rules->wolf),
        SYSTEM("sheep_live", .flags = issues, .with = sheep, .columns = ANIMAL, .after = seeking,
               .run = live, .data = &rules->sheep),
        SYSTEM("wolves_live", .flags = issues, .with = wolf, .without = sheep, .columns = ANIMAL,
               .after = seeking, .run = live, .data = &rules->wolf),
        SYSTEM("regrow", .columns = THRONG_COLUMNS({"grass.countdown", THRONG_I32, THRONG_WRITE}),
               .after = THRONG_NAMES("sheep_live"), .run = regrow),
    };
    for (size_t i = 0; i < THRONG_COUNT(systems); i++)
        THRONG_TRY(host->world->add_system(host->world, &systems[i], err));
    return THRONG_OK;
}

THRONG_PLUGIN(.kind = "model", .name = "wolfsheep", .version = THRONG_VERSION,
              .summary = "wolves eat sheep, and sheep eat grass",
              .needs = THRONG_NEEDS({THRONG_CLAIMS_ID, 1, "claims"}), .start = start, .stop = free);
