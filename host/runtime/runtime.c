/* The life of a world, from its launch to its last tick. */
#include "runtime/runtime.h"
#include "cluster/orders.h"
#include "swap/swap.h"

#include <stdlib.h>
#include <string.h>
#include <throng/sdk/clock.h>

const char *throng_version(void) { return THRONG_VERSION; }

static void forget(instance_t *instance) {
    world_forget(&instance->throng->world, instance);
    instance_disuse(&instance->throng->embedder, instance);
}

static void init(throng_t *throng) {
    throng->embedder.throng = throng;
    host_table_init(&throng->embedder);
    world_table_init(&throng->embedder);
    throng->plugins = (plugins_t){.launch = &throng->launch,
                                  .pattern = &throng->embedder,
                                  .dismiss = schedules_dismiss,
                                  .forget = forget};
    throng->world.clock = (throng_clock_t){sizeof throng->world.clock, .workers = 1};
    throng->world.host = &throng->embedder.host;
    throng->table.world = &throng->world;
}

throng_t *throng_create(void) {
    throng_t *throng = calloc(1, sizeof *throng);
    if (throng) init(throng);
    return throng;
}

static void fini(throng_t *throng) {
    schedules_close(throng); /* while every space still runs */
    schedules_dismiss(&throng->embedder);
    forget(&throng->embedder);
    throng->world.tracer = NULL;
    plugins_fini(&throng->plugins);
    table_fini(&throng->table);
    free(throng->embedder.uses.items);
    free(throng->appointments.items);
    world_fini(&throng->world);
    launch_fini(&throng->launch);
}

void throng_destroy(throng_t *throng) {
    if (!throng) return;
    fini(throng);
    launch_fini(&throng->given);
    free(throng);
}

/* A plugin may amend the launch as it stops. */
uint32_t throng_regroup(throng_t *throng) {
    if (!throng->world.share.again) return false;
    fini(throng);
    const launch_t given = throng->given;
    memset(throng, 0, sizeof *throng);
    throng->launch = given;
    launch_compact(&throng->launch);
    init(throng);
    return true;
}

uint32_t throng_is_quiet(const throng_t *throng) { return throng->world.share.quiet; }

const throng_host_t *throng_host(throng_t *throng) { return &throng->embedder.host; }

static throng_status_t expect(bool in_order, const char *function, throng_error_t *err) {
    if (in_order) return THRONG_OK;
    return throng_fail(err, THRONG_E_INPUT,
                       "%s was called out of order, or after a failure; see libthrong.h", function);
}

throng_status_t throng_set(throng_t *throng, const char *section, const char *key, const char *text,
                           const char *origin, throng_error_t *err) {
    THRONG_TRY(expect(throng->phase == CREATED, __func__, err));
    if (!text) return launch_remove(&throng->launch, section, key), THRONG_OK;
    const throng_entry_t entry = {
        .section = section, .key = key, .text = text, .directory = "", .place.file = origin};
    return launch_put(&throng->launch, &entry, err);
}

throng_status_t throng_put(throng_t *throng, const throng_entry_t *entry, throng_error_t *err) {
    THRONG_TRY(expect(throng->phase == CREATED, __func__, err));
    return launch_put(&throng->launch, entry, err);
}

void throng_redirect(throng_t *throng, throng_locate_fn locate, void *context) {
    throng->launch.locate = locate;
    throng->launch.locate_context = context;
}

throng_status_t throng_read(throng_t *throng, const char *path, throng_error_t *err) {
    THRONG_TRY(expect(throng->phase == CREATED && !throng->launch.file, __func__, err));
    throng->launch.file = throng_arena_string(&throng->launch.arena, path);
    if (!throng->launch.file) return throng_no_memory(err);
    const char *extension = strrchr(path, '.');
    if (extension && throng_name_same(extension, ".toml"))
        return throng_set(throng, "run", "model", path, path, err);
    return launch_read_ini(&throng->launch, throng->launch.file, err);
}

typedef throng_status_t (*hook_fn)(void *self, throng_error_t *err);

/* A hook may load more plugins, which then get their turn too. */
throng_status_t notify_from(throng_t *throng, uint32_t first, size_t hook_offset,
                            throng_error_t *err) {
    for (uint32_t i = first; i < throng->plugins.started.count; i++) {
        const instance_t *instance = throng->plugins.started.items[i];
        hook_fn hook;
        memcpy(&hook, (const char *)instance->info.description + hook_offset, sizeof hook);
        if (!hook) continue;
        throng_error_clear(err);
        const throng_status_t status =
            hook_outcome(CALLING(instance, hook(instance->self, err)), err);
        if (status != THRONG_OK) return instance_blame(instance, status, err);
    }
    return THRONG_OK;
}

static throng_status_t notify(throng_t *throng, size_t hook_offset, throng_error_t *err) {
    return notify_from(throng, 0, hook_offset, err);
}

/* Each of the steps below leaves the world OVER unless it reaches its end. */

static throng_status_t load(throng_t *throng, throng_error_t *err) {
    THRONG_TRY(assemble(throng, err));
    THRONG_TRY(notify(throng, HOOK(build), err));
    THRONG_TRY(assemble_check_sections(throng, err));
    THRONG_TRY(schedules_replan(throng, err));
    THRONG_TRY(appointments_read(throng, err));
    return notify(throng, HOOK(ready), err);
}

throng_status_t throng_load(throng_t *throng, throng_error_t *err) {
    THRONG_TRY(expect(throng->phase == CREATED, __func__, err));
    throng->phase = OVER;
    THRONG_TRY(order_conclude(throng, load(throng, err), err));
    throng->phase = LOADED;
    return THRONG_OK;
}

static void settle(const world_t *world) {
    if (THRONG_HAS(throng_storage_t, world->storage, settle))
        world->storage->settle(world->storage_self);
    if (world->led) world->by_id->settle(world->by_id_self);
}

/* Systems are timed when their plans are new, and then now and again. */
static throng_status_t run_plan(throng_t *throng, plan_t *plan, throng_error_t *err) {
    enum { ALWAYS_TIMED = 4, TIMED_ONE_IN = 61 };
    const world_t *world = &throng->world;
    tree_t *tree = throng->tree;
    const uint64_t age = throng->tree_age++;
    tree->timed = world->tracer || tree->watched || age < ALWAYS_TIMED || age % TIMED_ONE_IN == 0;
    tree->watched = false;
    THRONG_TRY(plan_run(plan, err));
    if (hook_outcome(THRONG_OK, err) != THRONG_OK)
        return throng_error_prefix(err, "a system of '%s': ", plan_name(plan)), THRONG_E_RUN;
    settle(world);
    for (uint32_t i = 0; tree->timed && i < tree->plans.count; i++) {
        plan_prioritise(tree->plans.items[i]);
        plan_straighten(tree->plans.items[i]);
    }
    return THRONG_OK;
}

throng_status_t run_schedule(throng_t *throng, const char *name, throng_error_t *err) {
    const world_t *world = &throng->world;
    THRONG_TRY(schedules_replan(throng, err));
    plan_t *plan =
        name ? throng_map_find(&throng->tree->by_name, name) : throng->tree->plans.items[MAIN];
    if (!plan) return table_check_schedule(&throng->table, name, err);
    if (world->cluster) THRONG_TRY(world->cluster->place(world->cluster_self, false, err));
    return run_plan(throng, plan, err);
}

static throng_status_t run_everywhere(throng_t *throng, const char *name, throng_error_t *err) {
    return throng->world.led ? order_give(throng, (order_t){ORDER_RUN, .name = name}, err)
                             : run_schedule(throng, name, err);
}

throng_status_t start_up(throng_t *throng, throng_error_t *err) {
    const double began = throng_seconds();
    THRONG_TRY(run_everywhere(throng, "startup", err));
    world_trace(&throng->world, THRONG_TRACE_TICK, "startup", began);
    return notify(throng, HOOK(observe), err);
}

static throng_status_t come_to_rest(throng_t *throng, throng_error_t *err) {
    if (appointments_are_due(throng))
        THRONG_TRY(order_give(throng, (order_t){.kind = ORDER_APPOINTMENTS}, err));
    return notify(throng, HOOK(rest), err);
}

throng_status_t throng_begin(throng_t *throng, throng_error_t *err) {
    THRONG_TRY(expect(throng->phase == LOADED && !throng->world.clock.worker, __func__, err));
    throng->phase = OVER;
    THRONG_TRY(notify(throng, HOOK(begin), err));
    THRONG_TRY(schedules_replan(throng, err));
    const bool resumed = throng->world.clock.resumed;
    throng->begun = true;
    throng->world.clock.resumed = throng->world.schema.restoring = false;
    if (!resumed) THRONG_TRY(start_up(throng, err));
    if (!resumed) THRONG_TRY(come_to_rest(throng, err));
    throng->phase = RUNNING;
    throng->last_tick_began = throng_seconds();
    return THRONG_OK;
}

/* A swap that one plugin makes may move the others, and cost one of them this visit. */
static throng_status_t visit_gap(throng_t *throng, throng_gap_t *gap, throng_error_t *err) {
    for (uint32_t i = 0; i < throng->plugins.started.count; i++) {
        const instance_t *instance = throng->plugins.started.items[i];
        if (!instance->info.description->attend) continue;
        throng->phase = OVER;
        throng_error_clear(err);
        THRONG_TRY(CALLING(instance, instance->info.description->attend(instance->self, gap, err)));
        if (hook_outcome(THRONG_OK, err) != THRONG_OK)
            return instance_blame(instance, THRONG_E_RUN, err);
        if (throng->ruined) return *err = throng->ruin, THRONG_E_RUN;
        world_commit(&throng->world);
        settle(&throng->world);
        throng->phase = RUNNING;
    }
    return THRONG_OK;
}

/* Time that the world is held for does not count as real time. */
throng_status_t throng_attend(throng_t *throng, double seconds, uint32_t *held,
                              throng_error_t *err) {
    THRONG_TRY(expect(throng->phase == RUNNING, __func__, err));
    throng_gap_t gap = {sizeof gap, THRONG_GAP_OPEN, .seconds = seconds};
    const double began = throng->realtime ? throng_seconds() : 0;
    THRONG_TRY(visit_gap(throng, &gap, err));
    throng->world.clock.rate = gap.hurried ? 0 : throng->rate;
    if (gap.seconds > 0 && !gap.hurried) throng_sleep(gap.seconds);
    if (throng->realtime && (gap.held || *held))
        throng->last_tick_began += throng_seconds() - began;
    *held = gap.held;
    throng->cleared = !gap.held;
    return THRONG_OK;
}

static throng_status_t read_wall_clock(throng_t *throng, throng_error_t *err) {
    const double now = throng_seconds();
    throng_gap_t gap = {sizeof gap, THRONG_GAP_CLOSING, .dt = now - throng->last_tick_began};
    THRONG_TRY(visit_gap(throng, &gap, err));
    throng->world.clock.dt = gap.dt;
    throng->last_tick_began = now;
    return THRONG_OK;
}

throng_status_t throng_step(throng_t *throng, throng_error_t *err) {
    THRONG_TRY(expect(throng->phase == RUNNING, __func__, err));
    world_t *world = &throng->world;
    const uint64_t last_tick = world->clock.last_tick;
    for (uint32_t held = false; !throng->cleared;)
        THRONG_TRY(throng_attend(throng, held ? 1 : 0, &held, err));
    throng->cleared = false;
    if (world->clock.last_tick != last_tick && world->clock.last_tick == world->clock.tick)
        return THRONG_OK;
    THRONG_TRY(schedules_replan(throng, err));
    if (throng->realtime) THRONG_TRY(read_wall_clock(throng, err));
    throng->phase = OVER;
    const double began = throng_seconds();
    world->clock.tick++;
    world->syncs = 0;
    const throng_status_t status = run_everywhere(throng, NULL, err);
    world->clock.seconds += throng_seconds() - began;
    world_trace(world, THRONG_TRACE_TICK, "tick", began);
    THRONG_TRY(status);
    THRONG_TRY(notify(throng, HOOK(observe), err));
    THRONG_TRY(come_to_rest(throng, err));
    throng->phase = RUNNING;
    return THRONG_OK;
}

throng_status_t throng_run_schedule(throng_t *throng, const char *schedule, throng_error_t *err) {
    THRONG_TRY(expect(throng->phase == RUNNING, __func__, err));
    THRONG_TRY(schedules_replan(throng, err));
    if (!throng_map_find(&throng->tree->by_name, schedule))
        return table_check_schedule(&throng->table, schedule, err);
    throng->phase = OVER;
    THRONG_TRY(run_everywhere(throng, schedule, err));
    throng->phase = RUNNING;
    return THRONG_OK;
}

throng_status_t throng_swap(throng_t *throng, const char *slot, const char *plugin,
                            throng_error_t *err) {
    THRONG_TRY(expect(throng->phase == RUNNING, __func__, err));
    return throng_host(throng)->swap(throng_host(throng), slot, plugin, err);
}

throng_status_t throng_finish(throng_t *throng, throng_error_t *err) {
    THRONG_TRY(expect(throng->phase == RUNNING, __func__, err));
    THRONG_TRY(
        visit_gap(throng, &(throng_gap_t){sizeof(throng_gap_t), .stage = THRONG_GAP_LAST}, err));
    throng->phase = OVER;
    return notify(throng, HOOK(finish), err);
}

throng_status_t throng_list_plugins(throng_t *throng, throng_listing_fn each, void *context,
                                    throng_error_t *err) {
    THRONG_TRY(expect(throng->phase == CREATED, __func__, err));
    throng->phase = OVER;
    THRONG_TRY(assemble_shelf(throng, err));
    return shelf_visit(&throng->plugins.shelf, throng_host(throng), each, context, err);
}

throng_status_t throng_describe_plugin(throng_t *throng, const char *plugin,
                                       const throng_plugin_info_t **out, throng_error_t *err) {
    THRONG_TRY(expect(throng->phase == CREATED, __func__, err));
    throng->phase = OVER;
    THRONG_TRY(assemble_shelf(throng, err));
    const library_t *library;
    THRONG_TRY(shelf_open(&throng->plugins.shelf, plugin, "", &library, err));
    return *out = &library->info, THRONG_OK;
}
