/* Managed services: programs that run beside a world, as its clients, for as long as it does. */
#ifndef THRONG_SUPERVISOR_H
#define THRONG_SUPERVISOR_H

#include <throng/base.h>

#define THRONG_SUPERVISOR_ID "throng.supervisor/1"

enum { THRONG_RESTART_ON_FAILURE = 0, THRONG_RESTART_ALWAYS, THRONG_RESTART_NEVER };

/* Lists end with a null pointer, and a null list is an empty one. */
typedef struct throng_service {
    uint32_t struct_size;
    const char *name;
    throng_place_t place;       /* of its command */
    const char *const *command; /* the program, then its arguments */
    const char *directory;      /* where it runs; empty for the present one */
    const char *const *env;     /* NAME=VALUE, over the environment of this process */
    const char *const *needs;   /* the components that it works on */
    const char *const *tags;    /* of the workers of a cluster that each run it */
    double turn_seconds;        /* above 0 it is synced, and may hold each gap for this long */
    double grace_seconds;       /* that it has to leave, before each firmer way of asking */
    uint32_t restart;
    uint32_t retries;    /* the most restarts in a row; UINT32_MAX for no limit */
    uint32_t required;   /* nonzero if the world fails once it has failed for good */
    uint32_t everywhere; /* nonzero if every worker runs it. With no tags either, the leader does */
} throng_service_t;

typedef struct throng_supervisor {
    uint32_t struct_size;
    /* [at rest] It starts when the world begins, unless that is a replay. `service` is copied, but
     * what it points to must last as long as the world, or until `settle` forgets it. */
    throng_status_t (*add)(void *self, const throng_service_t *service, throng_error_t *err);
    /* [at rest] Starts those that were added after the world began. Follow it with `settle`. */
    throng_status_t (*start_added)(void *self, throng_error_t *err);
    /* [at rest] Unless `kept`, ends and forgets those that were added since the last call. Those of
     * the launch are settled as it is ready. */
    void (*settle)(void *self, uint32_t kept);
} throng_supervisor_t;

#endif
