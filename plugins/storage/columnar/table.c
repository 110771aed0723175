#include "columnar.h"

#include <stdlib.h>

enum { FILL_ROWS = 1 << 12 };

/* Five bytes for each component, none of them zero. */
static char *key_for(const throng_selector_t *selector) {
    char *key = calloc((size_t)selector->with_count * 5 + 1, 1);
    for (size_t i = 0; key && i < (size_t)selector->with_count * 5; i++)
        key[i] = (char)(0x80 | selector->with[i / 5] >> 7 * (i % 5));
    return key;
}

static void drop_spares(const store_t *store, table_t *table) {
    for (int i = 0; i < ELEMENT_SIZES; i++)
        table->spares[i] = store->host->bulk(store->host, table->spares[i], 0);
}

static bool resize(const store_t *store, table_t *table, uint32_t capacity) {
    bool resized =
        THRONG_BULK_RESIZE(store->host, table->ids, capacity) &&
        THRONG_BULK_RESIZE(store->host, table->gaps, capacity / ROWS_FOR_EACH_LISTED_GAP);
    THRONG_EACH(column, &table->columns) {
        resized = resized &&
                  throng_bulk_resize(store->host, &column->cells, capacity, column->element_bytes);
    }
    if (resized) table->capacity = capacity;
    return resized;
}

/* A table keeps its room for those who come next. To one of a withdrawn component nobody will. */
static void vacate_forsaken(store_t *store) {
    const throng_world_t *world = store->host->world;
    if (!world->component(world, store->components_seen)) return;
    while (world->component(world, store->components_seen)) store->components_seen++;
    THRONG_EACH(table, &store->tables) {
        if ((*table)->count || !(*table)->capacity) continue;
        bool forsaken = false;
        THRONG_EACH(id, &(*table)->components) forsaken |= !*world->component(world, *id)->name;
        if (forsaken) drop_spares(store, *table), resize(store, *table, 0);
    }
}

throng_status_t table_for(store_t *store, const throng_selector_t *selector, table_t **out,
                          throng_error_t *err) {
    char *key = key_for(selector);
    *out = key ? throng_map_find(&store->tables_by_key, key) : NULL;
    table_t *table = key && !*out ? malloc(sizeof *table) : NULL;
    if (!table) {
        free(key);
        return *out ? THRONG_OK : throng_no_memory(err);
    }
    vacate_forsaken(store);
    *table = (table_t){.key = key, .index = store->tables.count};
    bool stored = THRONG_RESERVE(&store->tables, store->tables.count + 1);
    for (uint32_t i = 0; i < selector->with_count && stored; i++)
        stored = THRONG_PUSH(&table->components, selector->with[i]);
    if (stored && throng_map_put(&store->tables_by_key, key, table)) {
        *out = store->tables.items[store->tables.count++] = table;
        return THRONG_OK;
    }
    table_destroy(store, table);
    return throng_no_memory(err);
}

/* Writes the initial value once, then doubles it until the rows are full. */
static void fill_column(const column_t *column, uint32_t first, uint32_t end) {
    if (first == end) return;
    char *cells = (char *)column->cells + (size_t)first * column->element_bytes;
    const size_t total = (size_t)(end - first) * column->element_bytes;
    throng_value_store(column->variable->initial, cells);
    for (size_t done = column->element_bytes; done < total; done *= 2)
        memcpy(cells + done, cells, done < total - done ? done : total - done);
}

static void column_fini(store_t *store, const table_t *table, const column_t *column) {
    const throng_text_t *cells = column->cells;
    for (uint32_t row = 0; throng_type_is_indirect(column->variable->type) && row < table->count;
         row++)
        if (table->ids[row] != THRONG_NONE) text_retire(store, column->variable, cells[row]);
    store->host->bulk(store->host, column->cells, 0);
}

static void drop_withdrawn(store_t *store, table_t *table) {
    THRONG_EACH(column, &table->columns) {
        if (column->variable->withdrawn) column_fini(store, table, column);
    }
    THRONG_KEEP_IF(column, &table->columns, !column->variable->withdrawn);
}

throng_status_t table_conform(store_t *store, table_t *table, throng_error_t *err) {
    const throng_world_t *world = store->host->world;
    const throng_variable_info_t *variable = world->variable(world, table->variables_seen);
    if (variable) drop_withdrawn(store, table);
    for (; variable; variable = world->variable(world, ++table->variables_seen)) {
        if (variable->withdrawn || !throng_sorted_has(table->components.items,
                                                      table->components.count, variable->component))
            continue;
        column_t column = {variable, variable->id,
                           .element_bytes = throng_type_bytes(variable->type)};
        if (!THRONG_RESERVE(&table->columns, table->columns.count + 1) ||
            !throng_bulk_resize(store->host, &column.cells, table->capacity, column.element_bytes))
            return throng_no_memory(err);
        if (column.cells) fill_column(&column, 0, table->count);
        table->columns.items[table->columns.count++] = column;
    }
    return THRONG_OK;
}

static throng_status_t reserve(const store_t *store, table_t *table, uint32_t wanted,
                               throng_error_t *err) {
    if (wanted <= table->capacity) return THRONG_OK;
    drop_spares(store, table);
    const uint64_t roomy = (uint64_t)table->capacity + table->capacity / 4;
    if (roomy > wanted && roomy <= UINT32_MAX && resize(store, table, (uint32_t)roomy))
        return THRONG_OK;
    if (resize(store, table, wanted)) return THRONG_OK;
    resize(store, table, table->capacity); /* gives back what the columns that did grow took */

    uint64_t row_bytes = sizeof *table->ids;
    THRONG_EACH(column, &table->columns) row_bytes += column->element_bytes;
    return throng_fail(err, THRONG_E_MEMORY,
                       "%u entities need %.0f MiB, which is more memory than is available; lower "
                       "the count, or see [host] memory_mib",
                       wanted, (double)(row_bytes * wanted) / (1 << 20));
}

typedef struct append {
    table_t *table;
    throng_entity_t first_id;
    const throng_entity_t *ids;
} append_t;

static void fill_rows(void *context, uint32_t slot, uint32_t first, uint32_t end) {
    (void)slot;
    const append_t *append = context;
    const table_t *table = append->table;
    for (uint32_t i = first; i < end; i++)
        table->ids[table->count + i] = append->ids ? append->ids[i] : append->first_id + i;
    THRONG_EACH(column, &table->columns)
        fill_column(column, table->count + first, table->count + end);
}

static fresh_t range_of(uint32_t count, throng_entity_t first_id, const throng_entity_t *ids) {
    if (!ids && count) return (fresh_t){count, first_id, first_id + count - 1};
    fresh_t fresh = {count, .lowest = UINT64_MAX};
    for (uint32_t i = 0; i < count; i++) {
        fresh.lowest = ids[i] < fresh.lowest ? ids[i] : fresh.lowest;
        fresh.highest = ids[i] > fresh.highest ? ids[i] : fresh.highest;
    }
    return fresh;
}

throng_status_t table_append(store_t *store, table_t *table, uint32_t count,
                             throng_entity_t first_id, const throng_entity_t *ids,
                             throng_error_t *err) {
    THRONG_TRY(table_conform(store, table, err));
    if (count > UINT32_MAX - table->count) return throng_no_memory(err); /* gaps take rows too */
    THRONG_TRY(reserve(store, table, table->count + count, err));
    append_t append = {table, first_id, ids};
    store->host->loop(store->host, count, FILL_ROWS, fill_rows, &append);
    table->count += count;
    table->changes++;
    directory_note_new(&store->directory, table, range_of(count, first_id, ids));
    return THRONG_OK;
}

static void **spare_for(table_t *table, uint32_t element_bytes) {
    return &table->spares[__builtin_ctz(element_bytes)];
}

static bool ensure_spare(const throng_host_t *host, table_t *table, uint32_t element_bytes) {
    void **spare = spare_for(table, element_bytes);
    return *spare || throng_bulk_resize(host, spare, table->capacity, element_bytes);
}

bool table_remake(const throng_host_t *host, table_t *table, uint32_t grain, throng_range_fn fill,
                  const void *plan) {
    bool ready = ensure_spare(host, table, sizeof *table->ids);
    THRONG_EACH(column, &table->columns)
        ready = ready && ensure_spare(host, table, column->element_bytes);
    for (uint32_t i = 0; ready && i <= table->columns.count; i++) {
        column_t *column = i < table->columns.count ? &table->columns.items[i] : NULL;
        const uint32_t element_bytes = column ? column->element_bytes : sizeof *table->ids;
        void **spare = spare_for(table, element_bytes), *old = column ? column->cells : table->ids;
        host->loop(host, table->count, grain, fill, &(remake_t){*spare, old, element_bytes, plan});
        if (column)
            column->cells = *spare;
        else
            table->ids = *spare;
        *spare = old;
    }
    return ready;
}

void table_destroy(store_t *store, table_t *table) {
    THRONG_EACH(column, &table->columns) column_fini(store, table, column);
    table->columns.count = 0;
    drop_spares(store, table);
    resize(store, table, 0);
    free(table->columns.items);
    free(table->components.items);
    free(table->key);
    free(table);
}
