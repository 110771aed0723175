/* Changes to single entities: what a command does when its turn comes. */
#ifndef HOST_CHANGE_H
#define HOST_CHANGE_H

#include "world/world.h"

/* A command that has been checked, with its value in the type of its variable. */
typedef struct change {
    uint32_t kind, subject;
    throng_entity_t target;
    throng_value_t value;
} change_t;

/* Checks a command against the schema. The targets are left for the caller to resolve. */
throng_status_t change_init(change_t *change, const schema_t *schema,
                            const throng_command_t *command, throng_error_t *err);
/* Applies anything but a spawn. One that finds no target is counted, and is no failure. */
throng_status_t change_apply(world_t *world, const change_t *change, throng_error_t *err);

#endif
