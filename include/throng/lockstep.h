/* What passes between the host and the plugin that makes it one worker of a cluster. cluster.h has
 * the terms, and all that other plugins need. */
#ifndef THRONG_LOCKSTEP_H
#define THRONG_LOCKSTEP_H

#include <throng/cluster.h>
#include <throng/storage.h>

#define THRONG_LOCKSTEP_ID "throng.lockstep/1"

#define THRONG_NOBODY UINT32_MAX

/* The host's side. It outlasts the cluster. */
typedef struct throng_share throng_share_t;
struct throng_share {
    uint32_t struct_size;
    uint32_t worker, workers; /* set by `meet` */
    uint32_t again; /* set by the cluster: the failure that it reports calls for a new launch */
    uint32_t quiet; /* set by the cluster: the leader's user hears of every failure anyway */

    const throng_storage_t *storage; /* of this worker's entities; a swap changes it */
    void *storage_self;

    /* Whether any system runs for an entity with these components, which are ascending. */
    uint32_t (*is_matched)(throng_share_t *share, const throng_component_t *components,
                           uint32_t count);
    /* Puts a key in the launch that the world will have. */
    throng_status_t (*put)(throng_share_t *share, const throng_entry_t *entry, throng_error_t *err);
    throng_status_t (*amend)(throng_share_t *share, const char *section, const char *key,
                             const char *text, throng_error_t *err);
};

/* Copies of other workers' entities, which a query visits after its own. */
typedef struct throng_guests throng_guests_t;

/* Every slot but `visit` is called on the control thread. Those that give a status make a *round*,
 * unless they say otherwise: all the workers call them together.
 *
 * A worker that fails goes straight to the next `agree` or `disperse`. Whichever round the others
 * are in then fails too, as does each later one until they have come to the same place. */
typedef struct throng_lockstep {
    uint32_t struct_size;

    /* Finds the others, and has the leader's launch `put`. The workers are then together. */
    throng_status_t (*meet)(void *self, throng_share_t *share, throng_error_t *err);
    /* [together] The `locate` of throng_host_t: this worker's copy of the leader's file. */
    const char *(*locate)(void *self, const char *path);

    /* [led] Brings the workers together, and gives the others `order`. */
    throng_status_t (*summon)(void *self, throng_text_t order, throng_error_t *err);
    /* [led] The others' side: answers the leader until then. THRONG_ABSENT when the run is over.
     * `leaving` asks to be drained. `order` lasts until the next call. */
    throng_status_t (*await)(void *self, uint32_t leaving, throng_text_t *order,
                             throng_error_t *err);
    /* Gives all the same outcome of something that they can undo: THRONG_OK, or the failure of the
     * lowest entity. It is THRONG_E_SYSTEM if some worker has gone on to `disperse`. */
    throng_status_t (*agree)(void *self, throng_status_t status, throng_error_t *err);
    /* Ends the time together, with the failure of the lowest `step` and then entity. `*tally`
     * becomes the sum of all theirs. It fails if their `fingerprint`s differ. */
    throng_status_t (*disperse)(void *self, throng_status_t status, uint64_t step, uint64_t *tally,
                                uint64_t fingerprint, throng_error_t *err);

    /* `sent` and `*received` have a message for each worker, this one too. Those that are received
     * are aligned to 8 bytes, and last until the next round. */
    throng_status_t (*exchange)(void *self, const throng_text_t *sent,
                                const throng_text_t **received, throng_error_t *err);

    /* The worker that holds an entity, or THRONG_NOBODY. Another's death is known from `mourn` on.
     */
    uint32_t (*holder)(void *self, throng_entity_t id);
    uint64_t (*population)(void *self);
    /* No round. Shares out entities that are about to be created, whose ids are as for a storage's
     * `create`. This worker is to create those from number `mine[0]` to before `mine[1]`. */
    throng_status_t (*deal)(void *self, uint64_t count, throng_entity_t first_id,
                            const throng_entity_t *ids, uint64_t mine[2], throng_error_t *err);
    /* No round. A worker has created an entity, or this one has destroyed one. */
    throng_status_t (*note_birth)(void *self, throng_entity_t id, uint32_t worker,
                                  throng_error_t *err);
    throng_status_t (*note_death)(void *self, throng_entity_t id, throng_error_t *err);
    /* A worker has aimed a command at one of this one's entities. */
    void (*note_command)(void *self, throng_entity_t id, uint32_t worker);
    /* Tells each of the others' deaths. */
    throng_status_t (*mourn)(void *self, throng_error_t *err);
    /* Moves entities to where they belong: at the end of a sync just those that must move. */
    throng_status_t (*place)(void *self, uint32_t in_sync, throng_error_t *err);

    /* Replaces `*guests`, which starts null, with those of a selection that `demand` asks for. When
     * led it is no round, and they are all the others', brought as they are visited. */
    throng_status_t (*fetch)(void *self, throng_selection_t *selection,
                             const throng_selector_t *selector, const throng_demand_t *demand,
                             throng_guests_t **guests, uint32_t *count, throng_error_t *err);
    /* [as a storage's; when led, on the control thread] They are numbered from `base`. */
    throng_status_t (*visit)(throng_guests_t *guests, uint32_t base, uint32_t slot, uint32_t first,
                             uint32_t count, throng_visit_fn visit, void *context,
                             throng_error_t *err);
    void (*release)(throng_guests_t *guests);

    /* [led] The whole world by id: only the slots from `components` to `destroy`, and `settle`, are
     * set. Its `self` is the cluster's. */
    const throng_storage_t *by_id;
} throng_lockstep_t;

#endif
