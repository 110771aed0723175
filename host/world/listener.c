/* The queues of one system, and reading them. */
#include "world/events.h"

#include <stdio.h>
#include <stdlib.h>
#include <throng/sdk/items.h>
#include <throng/sdk/plugin.h>

enum { QUEUE = THRONG_LIST_OF | THRONG_I64, VALUES_APART = 3 /* more than a cache line */ };

static throng_status_t refuse_taken(const char *name, throng_error_t *err) {
    return throng_fail(err, THRONG_E_INPUT,
                       "its events need the name '%s', which is taken; rename that, or the system",
                       name);
}

/* Queues that are there already were those of a system of this name, and it takes them over. */
static throng_status_t find_announcements(listener_t *listener, const char *name,
                                          throng_error_t *err) {
    schema_t *schema = &listener->world->schema;
    if (!schema_find_global(schema, name, NULL)) {
        THRONG_TRY(schema_add_queue(schema, name, err));
        listener->made_queue = true;
    }
    const throng_global_info_t *global = schema_find_global(schema, name, NULL);
    listener->announcements = schema->globals.items[global->index];
    listener->announcements->is_queue = global->value.type == QUEUE;
    return listener->announcements->is_queue ? THRONG_OK : refuse_taken(name, err);
}

static throng_status_t find_inbox(listener_t *listener, const char *name, throng_component_t home,
                                  throng_error_t *err) {
    schema_t *schema = &listener->world->schema;
    char full_name[2 * (size_t)THRONG_NAME_MAX + sizeof "._inbox"];
    snprintf(full_name, sizeof full_name, "%s.%s", schema->components.items[home]->info.name, name);
    const throng_variable_info_t *inbox = schema_find_variable(schema, full_name, NULL);
    if (!inbox) {
        const throng_value_t empty = {QUEUE, .as.text = {0}};
        THRONG_TRY(schema_add_variable(schema, home, name, QUEUE, &empty, err));
        inbox = schema->variables.items[schema->variables.count - 1];
        listener->made_inbox = true;
    }
    if (inbox->type != QUEUE) return refuse_taken(inbox->name, err);
    listener->inbox = inbox->id;
    const throng_use_t use = {inbox->id, THRONG_WRITE};
    listener->holders.world = listener->world;
    return query_add_column(listener->query, use, &listener->inbox_column) &&
                   query_add_column(&listener->holders,
                                    (throng_use_t){use.variable, use.flags | THRONG_FLEETING}, NULL)
               ? THRONG_OK
               : throng_no_memory(err);
}

throng_status_t listener_init(listener_t *listener, world_t *world, const char *system,
                              const char *const *events, throng_query_t *query,
                              throng_component_t home, throng_error_t *err) {
    *listener = (listener_t){.world = world, .system = system, .query = query};
    for (; *events; events++) {
        const throng_event_info_t *event = schema_find_event(&world->schema, *events, err);
        if (!event) return THRONG_E_INPUT;
        if (!ids_add(&listener->events, event->id)) return throng_no_memory(err);
        if (event->field_count + VALUES_APART > listener->values_stride)
            listener->values_stride = event->field_count + VALUES_APART;
    }
    char name[THRONG_NAME_MAX + sizeof "_inbox"];
    snprintf(name, sizeof name, "%s_inbox", system);
    THRONG_TRY(find_announcements(listener, name, err));
    if (query) THRONG_TRY(find_inbox(listener, name, home, err));
    listener->values =
        calloc((size_t)world->threads * listener->values_stride + 1, sizeof *listener->values);
    return listener->values && events_init(world) && THRONG_PUSH(&world->listeners, listener)
               ? THRONG_OK
               : throng_no_memory(err);
}

throng_status_t listener_open(listener_t *listener, throng_error_t *err) {
    return listener->holders.world ? query_select(&listener->holders, err) : THRONG_OK;
}

void listener_withdraw(const listener_t *listener) {
    if (listener->made_queue)
        schema_withdraw_global(&listener->world->schema, listener->announcements);
    if (listener->made_inbox) schema_withdraw_variable(&listener->world->schema, listener->inbox);
}

void listener_fini(listener_t *listener) {
    if (!listener->world) return;
    THRONG_KEEP_IF(each, &listener->world->listeners, *each != listener);
    query_fini(&listener->holders);
    free(listener->events.items);
    free(listener->values);
}

/* False if the words are not such an event. */
static bool decode(const throng_event_info_t *event, const uint64_t *words,
                   throng_value_t *values) {
    const uint64_t *at = words + LETTER_HEAD, *const end = words + words[LETTER_WORDS];
    for (uint32_t i = 0; i < event->field_count; i++) {
        if (at == end) return false;
        const uint64_t word = *at++;
        values[i] = (throng_value_t){event->fields[i].initial.type, {(int64_t)word}};
        if (!throng_type_is_indirect(values[i].type)) continue;
        if (words_for(word) > (uint64_t)(end - at)) return false;
        values[i].as.text = (throng_text_t){(const char *)at, word};
        if (throng_type_is_list(values[i].type) &&
            throng_items_check(values[i], &(throng_error_t){0}) != THRONG_OK)
            return false;
        at += words_for(word);
    }
    return at == end;
}

/* An inbox may have come from a file, so nothing in it is trusted. THRONG_ABSENT for an event that
 * only an earlier system of this name listened to. */
static throng_status_t open_letter(const listener_t *listener, const uint64_t *words, uint64_t left,
                                   uint32_t slot, throng_letter_t *letter, throng_error_t *err) {
    throng_value_t *values = listener->values + (size_t)slot * listener->values_stride;
    if (left >= LETTER_HEAD && words[LETTER_WORDS] >= LETTER_HEAD && words[LETTER_WORDS] <= left) {
        THRONG_EACH(id, &listener->events) {
            const event_t *event = listener->world->schema.events.items[*id];
            if (event->key != words[LETTER_KEY] || !decode(&event->info, words, values)) continue;
            letter->event = *id;
            letter->sender = words[LETTER_SENDER];
            letter->values = values;
            return THRONG_OK;
        }
        THRONG_EACH(event, &listener->world->schema.events) {
            if ((*event)->key == words[LETTER_KEY] &&
                !ids_have(&listener->events, (*event)->info.id))
                return THRONG_ABSENT;
        }
    }
    return throng_fail(err, THRONG_E_RUN,
                       "%s_inbox holds something that is none of its events; load the column as it "
                       "was dumped, or leave it out",
                       listener->system);
}

/* What has yet to be read of a queue. */
typedef struct rest {
    const uint64_t *words; /* null if there are none */
    uint64_t count, *place;
} rest_t;

static rest_t rest_of(throng_text_t queue, uint64_t *place) {
    const uint64_t *words = (const void *)queue.data, count = words_for(queue.size_bytes);
    return words && *place < count ? (rest_t){words + *place, count - *place, place} : (rest_t){0};
}

throng_status_t listener_receive(const listener_t *listener, const throng_batch_t *batch,
                                 uint32_t row, throng_letter_t *letter, throng_error_t *err) {
    const throng_text_t inbox =
        listener->query ? THRONG_CELLS(const throng_text_t, batch, listener->inbox_column)[row]
                        : (throng_text_t){0};
    for (;;) {
        const rest_t own = rest_of(inbox, &letter->cursor[0]),
                     world =
                         rest_of(listener->announcements->info.value.as.text, &letter->cursor[1]);
        const bool announced_first = !own.words || (world.words && own.count >= LETTER_HEAD &&
                                                    own.words[LETTER_ANNOUNCED] > *world.place);
        const rest_t next = announced_first ? world : own;
        if (!next.words) return THRONG_ABSENT;
        const throng_status_t status =
            open_letter(listener, next.words, next.count, batch->slot, letter, err);
        if (status != THRONG_E_RUN) *next.place += next.words[LETTER_WORDS];
        if (status != THRONG_ABSENT) return status;
    }
}

static throng_status_t empty_inboxes(const throng_batch_t *batch, uint32_t column,
                                     throng_error_t *err) {
    const throng_text_t *inboxes = batch->columns[column]->data;
    for (uint32_t row = 0; row < batch->count; row++)
        if (inboxes[row].size_bytes)
            THRONG_TRY(batch->put_text(batch, column, row, (throng_text_t){0}, err));
    return THRONG_OK;
}

throng_status_t listener_drain_batch(const listener_t *listener, const throng_batch_t *batch,
                                     throng_error_t *err) {
    return empty_inboxes(batch, listener->inbox_column, err);
}

static throng_status_t drain_unless_matched(void *query, const throng_batch_t *batch,
                                            throng_error_t *err) {
    return query_matches(query, batch->components, batch->component_count)
               ? THRONG_OK
               : empty_inboxes(batch, 0, err);
}

throng_status_t listener_drain_the_rest(listener_t *listener, throng_error_t *err) {
    if (listener->query->with.count == 1 && listener->query->without.count == 0) return THRONG_OK;
    return query_scan(&listener->holders, drain_unless_matched, listener->query, err);
}

void listener_drain(listener_t *listener, uint64_t words) {
    global_t *queue = listener->announcements;
    const uint32_t left = words < queue->items.count ? queue->items.count - (uint32_t)words : 0;
    if (left && words) memmove(queue->items.items, queue->items.items + words, left * sizeof words);
    queue->items.count = left;
    queue->info.value.as.text.size_bytes = left * sizeof words;
}
