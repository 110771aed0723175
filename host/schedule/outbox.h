/* The commands of one system, from their issue to their sync. */
#ifndef HOST_OUTBOX_H
#define HOST_OUTBOX_H

#include "world/change.h"

typedef struct outbox {
    world_t *world;
    struct tray **trays; /* one for each slot, so that issuing takes no lock; made on first use */
    uint32_t run;        /* tells a stale handle from a fresh one */
} outbox_t;

/* False when memory runs out. `outbox_fini` is safe afterwards, and on a zeroed outbox. */
bool outbox_init(outbox_t *outbox, world_t *world);
void outbox_fini(outbox_t *outbox);

/* [concurrent for different slots] `*spawned` receives the handle of a spawn. */
throng_status_t outbox_post(outbox_t *outbox, uint32_t slot, throng_entity_t issuer,
                            const throng_command_t *command, throng_target_t *spawned,
                            throng_error_t *err);
/* [nothing else running] Applies and empties it. `system` marks its bids. `err->entity` is the
 * issuer of one that fails, or a new entity that breaks a constraint. */
throng_status_t outbox_deliver(outbox_t *outbox, uint32_t system, throng_error_t *err);

#endif
