/* Events, from the command that sends one to the system that receives it.
 *
 * Queues are part of the world, so they are hashed and dumped like the rest. A system that listens
 * has a global for events to the world, and a parallel one also a variable for those to its
 * entities. Both are lists of i64, called SYSTEM_inbox. */
#ifndef HOST_EVENTS_H
#define HOST_EVENTS_H

#include "world/change.h"
#include "world/query.h"

typedef struct listener {
    world_t *world;
    const char *system;
    ids_t events;
    global_t *announcements;
    bool made_queue, made_inbox; /* and did not take over an earlier system's */
    uint64_t announcing; /* the words that have been posted for that queue, and not delivered */

    throng_query_t *query; /* null unless it has entities of its own */
    throng_variable_t inbox;
    uint32_t inbox_column;
    throng_query_t holders; /* of inboxes, if some of those may not match `query` */

    throng_value_t *values; /* for each slot, those of the letter last received */
    uint32_t values_stride;
} listener_t;

/* listener.c. Unless `query` is null, it gets a column for the inbox, which becomes a variable of
 * `home`. `listener_fini` is safe afterwards, whatever the result, and on a zeroed listener. */
throng_status_t listener_init(listener_t *listener, world_t *world, const char *system,
                              const char *const *events, throng_query_t *query,
                              throng_component_t home, throng_error_t *err);
/* As its system is planned, and no sooner: it has the storage make room for the inbox. */
throng_status_t listener_open(listener_t *listener, throng_error_t *err);
/* Takes the queues that it made out of the world, as the edits that brought it are undone. */
void listener_withdraw(const listener_t *listener);
void listener_fini(listener_t *listener);
/* [concurrent for different slots] THRONG_ABSENT after the last. */
throng_status_t listener_receive(const listener_t *listener, const throng_batch_t *batch,
                                 uint32_t row, throng_letter_t *letter, throng_error_t *err);
/* Empties the inboxes of a batch that has been visited, those of entities that have ceased to
 * match, and takes so many words from the queue for the world. */
throng_status_t listener_drain_batch(const listener_t *listener, const throng_batch_t *batch,
                                     throng_error_t *err);
throng_status_t listener_drain_the_rest(listener_t *listener, throng_error_t *err);
void listener_drain(listener_t *listener, uint64_t words);

/* events.c. The first is false when memory runs out, and may be repeated. */
bool events_init(world_t *world);
void events_fini(world_t *world);
/* [concurrent for targets of different shards] Events must be posted in canonical order. */
throng_status_t events_post(world_t *world, const change_t *change, throng_error_t *err);
/* [alone] Queues what was posted for each system that listens. */
throng_status_t events_deliver(world_t *world, throng_error_t *err);

/* [at rest] Both, for one command. */
void events_tell_tap(const world_t *world, const change_t *change);
throng_status_t events_send_now(world_t *world, const throng_command_t *command,
                                throng_error_t *err);

/* The words that start an event in a queue. A word for each field follows; that of text is its size
 * in bytes, and is followed by the text, padded with zeros. */
enum { LETTER_KEY, LETTER_WORDS, LETTER_SENDER, LETTER_ANNOUNCED, LETTER_HEAD };

static inline uint64_t words_for(uint64_t size_bytes) {
    return size_bytes / sizeof(uint64_t) + (size_bytes % sizeof(uint64_t) != 0);
}

#endif
