/* The host: its parts, put together. */
#ifndef HOST_RUNTIME_H
#define HOST_RUNTIME_H

#include "bulk.h"
#include "loader/plugins.h"
#include "schedule/schedules.h"

#include <libthrong.h>

struct throng {
    enum { CREATED, LOADED, RUNNING, OVER } phase;
    launch_t launch;
    bulk_t bulk;
    plugins_t plugins;
    world_t world;
    schedules_t schedules;
    instance_t embedder; /* stands for the program that called throng_create */
};

/* tables.c: points `instance` at the functions that plugins call. */
void tables_init(instance_t *instance, throng_t *throng);

/* assemble.c */
throng_status_t assemble_shelf(throng_t *throng, throng_error_t *err);
/* Applies the host's own settings, then opens and starts the plugins that the launch names. */
throng_status_t assemble(throng_t *throng, throng_error_t *err);
/* Checks the [KIND.NAME] sections. Call it last, when the model has loaded its own plugins. */
throng_status_t assemble_check_sections(throng_t *throng, throng_error_t *err);

#endif
