#include <throng/sdk/node.h>

#include <throng/sdk/error.h>
#include <throng/sdk/names.h>
#include <throng/sdk/value.h>

static const char *described(const throng_node_t *node) {
    if (node->kind == THRONG_NODE_VALUE) return throng_type_described(node->value.type);
    return node->kind == THRONG_NODE_ARRAY ? "an array" : "a table";
}

const throng_node_t *throng_node_find(const throng_node_t *table, const char *key) {
    if (!table || table->kind != THRONG_NODE_TABLE) return NULL;
    for (uint32_t i = 0; i < table->count; i++)
        if (throng_name_same(table->items[i]->key, key)) return table->items[i];
    return NULL;
}

throng_status_t throng_node_need(const throng_node_t *table, const char *key, const char *example,
                                 const throng_node_t **out, throng_error_t *err) {
    *out = throng_node_find(table, key);
    if (*out) return THRONG_OK;
    return throng_refuse(err, table->place, "'%s' has no '%s'; add, for example, %s = %s",
                         table->key, key, key, example);
}

throng_status_t throng_node_expect(const throng_node_t *node, uint32_t kind, throng_error_t *err) {
    static const char *const REMEDIES[] = {
        [THRONG_NODE_VALUE] = "a single value",
        [THRONG_NODE_ARRAY] = "an array, in [ ]",
        [THRONG_NODE_TABLE] = "a table, in { } or under a [header]",
    };
    if (!node || node->kind == kind) return THRONG_OK;
    return throng_refuse(err, node->place, "'%s' is %s; write %s", node->key, described(node),
                         REMEDIES[kind]);
}

/* The index of `word` among `choices`; failing that, a message about an unknown `what`. */
static throng_status_t choose(const char *word, const char *const *choices, const char *what,
                              uint32_t *out, throng_error_t *err) {
    for (uint32_t i = 0; choices[i]; i++)
        if (throng_name_same(word, choices[i])) return *out = i, THRONG_OK;
    throng_hint_t hint = {.wrong = word};
    for (; *choices; choices++) throng_hint_offer(&hint, *choices);
    return throng_fail(err, THRONG_E_INPUT, "unknown %s '%.200s'; %s", what, word,
                       throng_hint_text(&hint, "remove it"));
}

throng_status_t throng_node_keys(const throng_node_t *table, const char *const *known,
                                 throng_error_t *err) {
    THRONG_TRY(throng_node_expect(table, THRONG_NODE_TABLE, err));
    for (uint32_t i = 0, index; i < throng_node_count(table); i++) {
        const throng_node_t *item = table->items[i];
        THRONG_TRY(throng_at(item->place, choose(item->key, known, "key", &index, err), err));
        const throng_node_t *first = throng_node_find(table, item->key);
        if (first != item)
            return throng_refuse(err, item->place, "'%s' repeats '%s' of line %u; keep one",
                                 item->key, first->key, first->place.line);
    }
    return THRONG_OK;
}

throng_status_t throng_node_string(const throng_node_t *node, const char **out,
                                   throng_error_t *err) {
    if (!node) return THRONG_OK;
    if (node->kind != THRONG_NODE_VALUE || node->value.type != THRONG_STR)
        return throng_refuse(err, node->place, "'%s' holds %s; write text, in quotes", node->key,
                             described(node));
    *out = node->value.as.text.data;
    return THRONG_OK;
}

throng_status_t throng_node_strings(const throng_node_t *array, throng_error_t *err) {
    THRONG_TRY(throng_node_expect(array, THRONG_NODE_ARRAY, err));
    const char *string;
    for (uint32_t i = 0; i < throng_node_count(array); i++)
        THRONG_TRY(throng_node_string(array->items[i], &string, err));
    return THRONG_OK;
}

throng_status_t throng_node_choice(const throng_node_t *node, const char *const *choices,
                                   const char *what, uint32_t *out, throng_error_t *err) {
    if (!node) return THRONG_OK;
    const char *word;
    THRONG_TRY(throng_node_string(node, &word, err));
    return throng_at(node->place, choose(word, choices, what, out, err), err);
}
