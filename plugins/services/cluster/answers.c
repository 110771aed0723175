/* The other workers' side of the time between orders. */
#include "freight.h"

static throng_status_t change(const cluster_t *cluster, uint64_t kind, throng_cursor_t *in,
                              throng_error_t *err) {
    const throng_share_t *share = cluster->share;
    const throng_entity_t id = throng_take_word(in);
    if (kind == ASK_DESTROY) return share->storage->destroy(share->storage_self, id, err);
    const uint32_t subject = (uint32_t)throng_take_word(in);
    if (kind == ASK_RESHAPE) {
        const bool present = throng_take_word(in);
        if (!throng_cursor_expect(in, are_components(cluster->world, &subject, 1)))
            return throng_cursor_check(in, err);
        return share->storage->reshape(share->storage_self, id, subject, present, err);
    }
    const throng_variable_info_t *variable = cluster->world->variable(cluster->world, subject);
    if (!throng_cursor_expect(in, variable)) return throng_cursor_check(in, err);
    const throng_value_t value = throng_take_value(in, variable->type);
    THRONG_TRY(throng_cursor_check(in, err));
    return share->storage->write(share->storage_self, id, subject, &value, err);
}

/* Its components, and then the value of each of their variables. */
static throng_status_t describe(const cluster_t *cluster, throng_entity_t id, throng_message_t *out,
                                throng_error_t *err) {
    const throng_share_t *share = cluster->share;
    const throng_component_t *components;
    uint32_t count;
    THRONG_TRY(share->storage->components(share->storage_self, id, &components, &count, err));
    put_components(out, components, count);
    for (uint32_t i = 0; i < count; i++) {
        const throng_component_info_t *component =
            cluster->world->component(cluster->world, components[i]);
        for (uint32_t j = 0; j < component->variable_count; j++) {
            const throng_variable_info_t *variable =
                cluster->world->variable(cluster->world, component->variables[j]);
            throng_value_t value = variable->initial;
            if (!variable->withdrawn)
                THRONG_TRY(
                    share->storage->read(share->storage_self, id, variable->id, &value, err));
            throng_put_value(out, value);
        }
    }
    return THRONG_OK;
}

static throng_status_t answer_selection(cluster_t *cluster, uint64_t kind, throng_cursor_t *in,
                                        throng_error_t *err) {
    const throng_share_t *share = cluster->share;
    const throng_selector_t selector = take_selector(cluster->world, in);
    THRONG_TRY(throng_cursor_check(in, err));

    throng_selection_t *selection;
    uint32_t count = 0;
    THRONG_TRY(share->storage->select(share->storage_self, &selector, &selection, err));
    throng_status_t status = share->storage->count(selection, &count, err);
    if (kind == ASK_COUNT) throng_put_word(&own_worker(cluster)->out, count);
    if (kind == ASK_ROWS && status == THRONG_OK) {
        const uint32_t first = (uint32_t)throng_take_below(in, count),
                       rows = (uint32_t)throng_take_below(in, count - first + 1);
        status = in->broken ? throng_cursor_check(in, err)
                            : freight_write(cluster, selection, first, rows, err);
    }
    share->storage->release(selection);
    return status;
}

static throng_status_t answer(cluster_t *cluster, uint64_t kind, throng_cursor_t *in,
                              throng_error_t *err) {
    throng_message_t *out = &own_worker(cluster)->out;
    out->words.count = out->starved = 0;
    throng_put_word(out, TO_ANSWER);
    throng_put_word(out, false); /* whether it has failed */
    throng_status_t status =
        kind == ASK_ENTITIES ? THRONG_OK : answer_selection(cluster, kind, in, err);
    while (kind == ASK_ENTITIES && in->left && status == THRONG_OK)
        status = describe(cluster, throng_take_word(in), out, err);
    if (status == THRONG_ABSENT)
        status = throng_fail(err, THRONG_E_RUN, "it lacks an entity that it should hold");
    if (status == THRONG_OK && out->starved) status = throng_no_memory(err);
    if (status != THRONG_OK) {
        out->words.count = 0;
        throng_put_word(out, TO_ANSWER);
        throng_put_word(out, true);
        put_failure(out, status, err);
    }
    cluster->legs[0] = (throng_leg_t){THRONG_SENDS, .sent = throng_message_bytes(out)};
    return trade(cluster, err);
}

/* The order is copied, as rounds will follow. */
static throng_status_t take_order(cluster_t *cluster, throng_cursor_t *in, throng_text_t *order,
                                  throng_error_t *err) {
    throng_message_t *copy = &own_worker(cluster)->mail;
    cluster->can_roll_back = throng_take_word(in);
    THRONG_TRY(directory_hear(&cluster->directory, in, cluster->count, err));
    const throng_text_t sent = throng_take_text(in);
    THRONG_TRY(throng_cursor_check(in, err));
    THRONG_BULK_RECYCLE(cluster->host, &copy->words);
    throng_put_raw(copy, sent.data, sent.size_bytes);
    *order = throng_message_bytes(copy);
    cluster->led = false;
    return copy->starved ? throng_no_memory(err) : THRONG_OK;
}

static throng_status_t take_end(cluster_t *cluster, uint64_t how, throng_error_t *err) {
    cluster->finished = true;
    if (how == END_FINISHED) return THRONG_ABSENT;
    if (how == END_REGROUPS) rejoin(cluster);
    return throng_fail(err, THRONG_E_RUN, "the leader's run has failed; its messages say why");
}

/* Makes the changes that a message starts with, and gives what follows them. */
static throng_status_t take_changes(const cluster_t *cluster, throng_cursor_t *in, uint64_t *kind,
                                    throng_error_t *err) {
    const throng_share_t *share = cluster->share;
    bool reshaped = false;
    for (;;) {
        *kind = throng_take_word(in);
        throng_cursor_expect(in, *kind >= ASK_WRITE && *kind <= ASK_END);
        THRONG_TRY(throng_cursor_check(in, err));
        if (*kind > ASK_DESTROY) break;
        const throng_status_t status = change(cluster, *kind, in, err);
        if (status != THRONG_ABSENT) THRONG_TRY(status);
        reshaped |= *kind != ASK_WRITE;
    }
    if (reshaped && THRONG_HAS(throng_storage_t, share->storage, commit))
        share->storage->commit(share->storage_self);
    return THRONG_OK;
}

throng_status_t await(void *self, uint32_t leaving, throng_text_t *order, throng_error_t *err) {
    cluster_t *cluster = self;
    const throng_share_t *share = cluster->share;
    throng_cursor_t *in = &cluster->workers[0].in;
    own_worker(cluster)->leaving = leaving;
    for (uint64_t kind;;) {
        if (THRONG_HAS(throng_storage_t, share->storage, settle))
            share->storage->settle(share->storage_self);
        cluster->legs[0].flags = THRONG_RECEIVES;
        THRONG_TRY(trade(cluster, err));
        THRONG_TRY(take_changes(cluster, in, &kind, err));
        if (kind == ASK_ORDER) return take_order(cluster, in, order, err);
        if (kind == ASK_END) return take_end(cluster, throng_take_word(in), err);
        THRONG_TRY(answer(cluster, kind, in, err));
    }
}
