/* Commands: everything that a system does beyond writing its own entities' variables.
 *
 * They wait for a sync, and apply one by one in canonical order: by system, then by the issuer's
 * id, then as issued. Those of an exclusive system apply at once. One that is aimed at a dead
 * entity, or at a variable that its target lacks, is dropped and counted. */
#ifndef THRONG_COMMANDS_H
#define THRONG_COMMANDS_H

#include <throng/batch.h>

typedef uint32_t throng_prefab_t;

/* An id, or the provisional handle that a spawn returns. A handle is legal only in later commands
 * of the same issuer, in the same run of its system. */
typedef struct throng_target {
    uint64_t bits;
} throng_target_t;

enum {
    THRONG_COMMAND_SPAWN = 1, /* of the prefab `subject` */
    THRONG_COMMAND_DESPAWN,
    THRONG_COMMAND_ATTACH, /* the component `subject`, with its initial values, unless it is there
                            */
    THRONG_COMMAND_DETACH,
    THRONG_COMMAND_SET, /* the variable `subject`, to `value` */
    THRONG_COMMAND_ADD,
    THRONG_COMMAND_MIN,
    THRONG_COMMAND_MAX,
    THRONG_COMMAND_POINT, /* the entity variable `subject`, at `other` */
};

typedef struct throng_command {
    uint32_t struct_size;
    uint32_t kind;
    uint32_t subject;
    throng_target_t target; /* a command aimed at THRONG_NONE does nothing */
    throng_target_t other;
    throng_value_t value; /* text is copied */
} throng_command_t;

#endif
