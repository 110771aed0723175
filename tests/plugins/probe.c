/* Writes down what each entity with `probe` sees of those with `beacon`, in space `room`. */
#include <throng/sdk/near.h>
#include <throng/sdk/parameter.h>
#include <throng/sdk/plugin.h>

enum { SEEN, IDS, SQUARES, TRAIL, DX, DY, DZ, LANES, FINDINGS };
static const throng_access_t OWN[] = {
    [SEEN] = {"probe.seen", THRONG_F64, THRONG_WRITE},
    [IDS] = {"probe.ids", THRONG_F64, THRONG_WRITE},
    [SQUARES] = {"probe.squares", THRONG_F64, THRONG_WRITE},
    [TRAIL] = {"probe.trail", THRONG_F64, THRONG_WRITE}, /* depends on their order */
    [DX] = {"probe.dx", THRONG_F64, THRONG_WRITE},
    [DY] = {"probe.dy", THRONG_F64, THRONG_WRITE},
    [DZ] = {"probe.dz", THRONG_F64, THRONG_WRITE},
    [LANES] = {"width.lanes", THRONG_F64, THRONG_WRITE | THRONG_OPTIONAL},
    {0},
};

static throng_status_t look(const throng_call_t *call, const throng_batch_t *batch,
                            throng_error_t *err) {
    (void)err;
    for (throng_group_t group = throng_group_first(batch); group.count; throng_group_next(&group)) {
        throng_lanes_t found[FINDINGS] = {[LANES] = throng_all(THRONG_LANES)};
        for (throng_other_t other = throng_near(call->near[0], &group); throng_near_next(&other);) {
            const throng_lanes_t id = throng_all((double)other.id),
                                 label = throng_all(THRONG_OTHER(int32_t, &other, 0));
            const throng_lanes_t terms[] = {
                throng_all(1), id, id * label, id - found[TRAIL] / 3, other.dx, other.dy, other.dz};
            for (int i = SEEN; i <= DZ; i++)
                found[i] = throng_add_if(other.seen, found[i], terms[i]);
        }
        for (uint32_t i = 0; i < FINDINGS; i++)
            if (batch->columns[i]->data) throng_store_f64(&group, i, found[i]);
    }
    return THRONG_OK;
}

/* Runs first, and shifts every entity by the parameter `shift` along x. */
static throng_status_t shove(const throng_call_t *call, const throng_batch_t *batch,
                             throng_error_t *err) {
    (void)err;
    for (uint32_t i = 0; i < batch->count; i++)
        THRONG_CELLS(double, batch, 0)[i] += *(const double *)call->data;
    return THRONG_OK;
}

static throng_status_t start(const throng_host_t *host, void **self, throng_error_t *err) {
    (void)self;
    const throng_world_t *world = host->world;
    const throng_parameter_t *shift = world->find_parameter(world, "shift", err);
    if (!shift) return THRONG_E_INPUT;
    throng_reach_t reach =
        THRONG_INIT(throng_reach_t, .space = "room",
                    .columns = THRONG_COLUMNS({"beacon.label", THRONG_I32, THRONG_READ}));
    THRONG_TRY(throng_parameter_real(host, "radius", -INFINITY, &reach.radius, err));
    const throng_system_t systems[] = {
        THRONG_INIT(throng_system_t, .name = "shove", .run = shove,
                    .data = (void *)&shift->value.as.real,
                    .columns = THRONG_COLUMNS({"position.x", THRONG_F64, THRONG_WRITE})),
        THRONG_INIT(throng_system_t, .name = "look", .run = look, .columns = OWN,
                    .reaches = THRONG_REACHES(&reach)),
    };
    THRONG_TRY(world->add_system(world, &systems[0], err));
    return world->add_system(world, &systems[1], err);
}

THRONG_PLUGIN(.kind = "model", .name = "probe", .start = start);
