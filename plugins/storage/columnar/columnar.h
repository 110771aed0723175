/* Columnar storage: a table for each set of components, and in it an array for each variable. */
#ifndef COLUMNAR_H
#define COLUMNAR_H

#include <stdatomic.h>
#include <throng/sdk/bulk.h>
#include <throng/sdk/list.h>
#include <throng/sdk/names.h>
#include <throng/sdk/plugin.h>
#include <throng/sdk/value.h>
#include <throng/storage.h>

enum { ELEMENT_SIZES = 5 }; /* 1, 2, 4, 8 and 16 bytes */
enum { ROWS_FOR_EACH_LISTED_GAP = 32, RETIRED_LISTS = 64 };

typedef struct column {
    const throng_variable_info_t *variable;
    throng_variable_t id;
    uint32_t element_bytes;
    void *cells;
    uint64_t writes; /* rises whenever they may have been written */
    bool stamped;    /* since it rose for a write by id; until then it need not rise again */
} column_t;

typedef struct fresh {
    uint64_t count;
    throng_entity_t lowest, highest;
} fresh_t;

typedef struct table {
    THRONG_LIST(throng_component_t) components;
    THRONG_LIST(column_t) columns; /* by variable, ascending */
    uint32_t variables_seen;       /* of the schema; later ones have no column yet */
    throng_entity_t *ids;
    char *key;      /* its components, as a name */
    uint32_t index; /* in the store */
    uint32_t count, capacity;
    uint64_t changes;            /* rises whenever rows come, go or move */
    void *spares[ELEMENT_SIZES]; /* arranging fills one of these, then trades it for the column */

    uint32_t entered; /* the rows below this are in the directory */
    bool shuffled;    /* the directory has the right table for them, but not the right row */
    bool behind;      /* it is among those with rows to enter */
    fresh_t fresh;    /* their ids, and any that have gone since */
    struct table *next_behind;

    /* Rows that were left since the last commit have no id. They are listed while they are few. */
    atomic_uint gap_count;
    uint32_t *gaps;
    struct table *next_with_gaps;

    struct table *across;            /* where the last entity to be reshaped went */
    throng_component_t across_which; /* the component in which that differs */
} table_t;

typedef struct row {
    table_t *table;
    uint32_t row;
} row_t;

enum { PAGE_IDS = 64 };

typedef struct entry {
    uint32_t table, row; /* tables count from 1, and 0 is nobody */
} entry_t;

typedef struct page {
    entry_t at[PAGE_IDS];
} page_t;

typedef struct directory {
    struct bucket *buckets;
    size_t count, capacity;
    atomic_size_t emptied; /* how often a page has lost its last entity, since the last sweep */
    THRONG_BULK_LIST(page_t) pages;
    uint32_t free_page; /* the first of a chain, counting from 1 */
    table_t *behind;    /* the first of the tables with rows to enter */
} directory_t;

typedef struct store {
    const throng_host_t *host;
    THRONG_LIST(table_t *) tables;
    throng_map_t tables_by_key;
    uint32_t components_seen; /* of the schema, when the last table was made */
    directory_t directory;
    _Atomic(table_t *) with_gaps; /* the first of the tables that have any */
    atomic_bool any_retired, warned_of_order;
    struct {
        _Atomic(struct owned_text *) first;
        char rest_of_line[56];
    } retired[RETIRED_LISTS];
} store_t;

/* The rows of one table that a selection holds. */
typedef struct part {
    table_t *table;
    uint32_t first_row;  /* in the table */
    uint32_t first, end; /* in the selection's numbering */
} part_t;

struct throng_selection {
    store_t *store;
    const throng_selector_t *selector;
    THRONG_LIST(part_t) parts;
    uint32_t tables_seen;
    bool fixed;               /* to the rows that `create` made */
    struct cursor *cursors[]; /* one for each slot, made on first use */
};

/* table.c */
throng_status_t table_for(store_t *store, const throng_selector_t *selector, table_t **out,
                          throng_error_t *err);
/* Adds columns for the variables that were defined since it last looked, and if there are any,
 * drops those that have been withdrawn. */
throng_status_t table_conform(store_t *store, table_t *table, throng_error_t *err);
throng_status_t table_append(store_t *store, table_t *table, uint32_t count,
                             throng_entity_t first_id, const throng_entity_t *ids,
                             throng_error_t *err);
void table_destroy(store_t *store, table_t *table);
/* Has `fill` make each array of the table anew from the old one, on every thread, in ranges of
 * `grain` rows. False, with nothing changed, when memory is short. */
typedef struct remake {
    void *to;
    const void *from;
    uint32_t element_bytes;
    const void *plan;
} remake_t;
bool table_remake(const throng_host_t *host, table_t *table, uint32_t grain, throng_range_fn fill,
                  const void *plan);

/* Null if it has none. */
static inline column_t *table_column(const table_t *table, throng_variable_t variable) {
    for (uint32_t low = 0, high = table->columns.count; low < high;) {
        const uint32_t middle = low + (high - low) / 2;
        column_t *column = &table->columns.items[middle];
        if (column->id == variable) return column;
        if (column->id < variable)
            low = middle + 1;
        else
            high = middle;
    }
    return NULL;
}

static inline void *cell_at(const column_t *column, uint32_t row) {
    return (char *)column->cells + (size_t)row * column->element_bytes;
}

/* gaps.c */
void gap_leave(store_t *store, row_t at);
/* The slots `commit` and `cull` of throng_storage_t. */
void gaps_close(void *self);
uint32_t gaps_cull(throng_selection_t *selection, const uint8_t *keep);

/* selection.c and arrange.c: the slots of throng_storage_t. */
throng_status_t selection_of_new(void *self, const throng_selector_t *selector, uint32_t count,
                                 throng_entity_t first_id, const throng_entity_t *ids,
                                 throng_selection_t **out, throng_error_t *err);
throng_status_t selection_create(void *self, const throng_selector_t *selector,
                                 throng_selection_t **out, throng_error_t *err);
void selection_destroy(throng_selection_t *selection);
throng_status_t selection_count(throng_selection_t *selection, uint32_t *out, throng_error_t *err);
throng_status_t selection_visit(throng_selection_t *selection, uint32_t slot, uint32_t first,
                                uint32_t count, throng_visit_fn visit, void *context,
                                throng_error_t *err);
throng_status_t selection_arrange(throng_selection_t *selection, const uint32_t *order,
                                  throng_error_t *err);
uint64_t selection_stamp(const throng_selection_t *selection, throng_variable_t variable);
/* The index of the part that holds entity `number`. */
uint32_t selection_part(const throng_selection_t *selection, uint32_t number);

/* directory.c */
throng_status_t directory_table(store_t *store, throng_entity_t id, table_t **out,
                                throng_error_t *err);
throng_status_t directory_find(store_t *store, throng_entity_t id, row_t *out, throng_error_t *err);
/* The entity must have been found first. */
void directory_move(directory_t *directory, throng_entity_t id, row_t to);
/* [concurrent] Does nothing if it has not been entered. A sweep frees the pages that are left
 * empty. */
void directory_remove(directory_t *directory, throng_entity_t id);
void directory_sweep(directory_t *directory);
/* Notes that `table` has new rows, or that its rows have changed places. */
void directory_note_new(directory_t *directory, table_t *table, fresh_t added);
void directory_note_shuffle(table_t *table);
/* The slots `spread` and `expect` of throng_storage_t. */
throng_status_t directory_spread(void *self, throng_error_t *err);
void directory_expect(void *self, uint32_t count, const throng_entity_t *ids,
                      const throng_variable_t *variables);
void directory_fini(store_t *store);

/* entity.c: the slots of throng_storage_t that take an id. */
throng_status_t entity_components(void *self, throng_entity_t id, const throng_component_t **out,
                                  uint32_t *count, throng_error_t *err);
throng_status_t entity_read(void *self, throng_entity_t id, throng_variable_t variable,
                            throng_value_t *out, throng_error_t *err);
throng_status_t entity_write(void *self, throng_entity_t id, throng_variable_t variable,
                             const throng_value_t *value, throng_error_t *err);
throng_status_t entity_reshape(void *self, throng_entity_t id, throng_component_t component,
                               uint32_t present, throng_error_t *err);
throng_status_t entity_destroy(void *self, throng_entity_t id, throng_error_t *err);

/* text.c: a cell of text or of a list points at its variable's initial value, or at an allocation
 * of its own. */
throng_status_t text_put(store_t *store, const throng_variable_info_t *variable,
                         throng_text_t *cell, throng_text_t text, throng_error_t *err);
void text_retire(store_t *store, const throng_variable_info_t *variable, throng_text_t text);
/* The slot `settle`, and the same on this thread alone. */
void text_settle(void *self);
void text_free_retired(store_t *store);

#endif
