/* A world without a model file, for tests to fill through libthrong. */
#ifndef TESTS_EMBED_H
#define TESTS_EMBED_H

#include "support/sandbox.h"

#include <libthrong.h>
#include <throng/sdk/plugin.h>

static throng_error_t error;

#define MUST(call) cr_assert((call) == THRONG_OK, "%s", error.message)

static inline throng_t *empty_world(const char *threads, const char *batch) {
    throng_t *throng = throng_create();
    MUST(throng_set(throng, "run", "threads", threads, NULL, &error));
    MUST(throng_set(throng, "executor.jobs", "batch", batch, NULL, &error));
    MUST(throng_load(throng, &error));
    return throng;
}

static inline const throng_world_t *world_of(throng_t *throng) {
    return throng_host(throng)->world;
}

/* Defines a component whose variables all have one type. */
static inline void define(throng_t *throng, const char *name, throng_type_t type,
                          const char *const *variables) {
    const throng_world_t *world = world_of(throng);
    throng_component_t component;
    MUST(world->add_component(world, name, &component, &error));
    for (; *variables; variables++)
        MUST(world->add_variable(world, component, *variables, type, NULL, &error));
}

static inline void spawn(throng_t *throng, uint64_t count, const char *const *components) {
    MUST(world_of(throng)->spawn(
        world_of(throng),
        &(throng_spawn_t)THRONG_INIT(throng_spawn_t, count, .components = components), &error));
}

#define ADD_SYSTEM(throng, ...)                                                                    \
    world_of(throng)->add_system(                                                                  \
        world_of(throng), &(throng_system_t)THRONG_INIT(throng_system_t, __VA_ARGS__), &error)

#endif
