/* Schelling's segregation model, in parallel form. An agent with too few of its own group nearby
 * bids for a random empty cell, and stays where it is if another wins that. */
#include <stdlib.h>
#include <throng/sdk/commands.h>
#include <throng/sdk/near.h>
#include <throng/sdk/parameter.h>
#include <throng/sdk/plugin.h>
#include <throng/sdk/random.h>

enum { GROUP, HAPPY };
static const throng_access_t OWN[] = {
    [GROUP] = {"agent.group", THRONG_I32, THRONG_READ},
    [HAPPY] = {"agent.happy", THRONG_BOOL, THRONG_WRITE},
    {0},
};

typedef struct rules {
    const throng_space_t *town;
    double wanted;
} rules_t;

static void move_out(throng_actor_t agent, const throng_space_t *town) {
    const throng_near_t *near = agent.call->near[0];
    throng_random_t random = throng_random_for(agent.call->random_key, agent.batch->ids[agent.row]);
    throng_cell_t cell;
    if (near->empty_cell(near, throng_random_bits(&random), &cell)) throng_move(agent, town, cell);
}

static throng_status_t decide(const throng_call_t *call, const throng_batch_t *batch,
                              throng_error_t *err) {
    (void)err;
    const rules_t *rules = call->data;
    for (throng_group_t agents = throng_group_first(batch); agents.count;
         throng_group_next(&agents)) {
        const throng_lanes_t group = throng_load_i32(&agents, GROUP);
        throng_lanes_t alike = {0};
        for (throng_other_t other = throng_near(call->near[0], &agents); throng_near_next(&other);)
            alike = throng_add_if(
                other.seen & throng_equal(group, throng_all(THRONG_OTHER(int32_t, &other, 0))),
                alike, throng_all(1));

        for (uint32_t lane = 0, row = agents.row; lane < agents.count; lane++, row++) {
            const bool happy = alike[lane] >= rules->wanted;
            THRONG_CELLS(uint8_t, batch, HAPPY)[row] = happy;
            if (!happy) move_out((throng_actor_t){call, batch, row}, rules->town);
        }
    }
    return THRONG_OK;
}

static throng_status_t start(const throng_host_t *host, void **self, throng_error_t *err) {
    rules_t *rules = *self = malloc(sizeof *rules);
    if (!rules) return throng_no_memory(err);
    throng_reach_t sight =
        THRONG_INIT(throng_reach_t, .space = "town", .flags = THRONG_REACH_EMPTY_CELLS,
                    .columns = THRONG_COLUMNS({"agent.group", THRONG_I32, THRONG_READ}));
    THRONG_TRY(throng_parameter_real(host, "radius", 0, &sight.radius, err));
    THRONG_TRY(throng_parameter_real(host, "wanted", 0, &rules->wanted, err));
    rules->town = host->world->find_space(host->world, sight.space, err);
    if (!rules->town) return THRONG_E_INPUT;
    const throng_system_t system = THRONG_INIT(
        throng_system_t, .name = "decide", .flags = THRONG_ISSUES_COMMANDS, .columns = OWN,
        .reaches = THRONG_REACHES(&sight), .run = decide, .data = rules);
    return host->world->add_system(host->world, &system, err);
}

THRONG_PLUGIN(.kind = "model", .name = "schelling", .version = THRONG_VERSION,
              .summary = "agents that move until they live among their own", .start = start,
              .stop = free);
