/* One entity at a time, by id. */
#include "columnar.h"

#include <stdlib.h>

static void *cell_at(const column_t *column, uint32_t row) {
    return (char *)column->cells + (size_t)row * column->element_bytes;
}

static bool holds(const table_t *table, throng_component_t component) {
    return throng_sorted_has(table->components.items, table->components.count, component);
}

static throng_status_t find_cell(store_t *store, throng_entity_t id, throng_variable_t variable,
                                 const column_t **column, void **cell, throng_error_t *err) {
    row_t at;
    THRONG_TRY(directory_find(store, id, &at, err));
    if (variable >= at.table->variables_seen) THRONG_TRY(table_conform(store, at.table, err));
    *column = table_column(at.table, variable);
    if (!*column) return THRONG_ABSENT;
    *cell = cell_at(*column, at.row);
    return THRONG_OK;
}

throng_status_t entity_components(void *self, throng_entity_t id, const throng_component_t **out,
                                  uint32_t *count, throng_error_t *err) {
    row_t at;
    THRONG_TRY(directory_find(self, id, &at, err));
    *out = at.table->components.items;
    *count = at.table->components.count;
    return THRONG_OK;
}

throng_status_t entity_read(void *self, throng_entity_t id, throng_variable_t variable,
                            throng_value_t *out, throng_error_t *err) {
    const column_t *column;
    void *cell;
    THRONG_TRY(find_cell(self, id, variable, &column, &cell, err));
    *out = throng_value_load(column->variable->type, cell);
    return THRONG_OK;
}

throng_status_t entity_write(void *self, throng_entity_t id, throng_variable_t variable,
                             const throng_value_t *value, throng_error_t *err) {
    const column_t *column;
    void *cell;
    THRONG_TRY(find_cell(self, id, variable, &column, &cell, err));
    if (value->type == THRONG_STR)
        return text_put(self, column->variable, cell, value->as.text, err);
    throng_value_store(*value, cell);
    return THRONG_OK;
}

/* Hands each cell on to `heir`, where that has the column, and fills the gap with the last row. */
static void vacate(store_t *store, row_t at, const row_t *heir) {
    table_t *table = at.table;
    const uint32_t last = table->listed = --table->count;
    THRONG_EACH(column, &table->columns) {
        const column_t *inherited = heir ? table_column(heir->table, column->variable->id) : NULL;
        void *cell = cell_at(column, at.row);
        if (inherited)
            memcpy(cell_at(inherited, heir->row), cell, column->element_bytes);
        else if (column->variable->type == THRONG_STR)
            text_retire(store, column->variable, *(const throng_text_t *)cell);
        if (at.row != last) memcpy(cell, cell_at(column, last), column->element_bytes);
    }
    if (at.row != last)
        directory_move(&store->directory, table->ids[at.row] = table->ids[last], at);
}

throng_status_t entity_destroy(void *self, throng_entity_t id, throng_error_t *err) {
    store_t *store = self;
    row_t at;
    THRONG_TRY(directory_find(store, id, &at, err));
    vacate(store, at, NULL);
    directory_remove(&store->directory, id);
    return THRONG_OK;
}

/* The table that differs from `from` in just `component`. */
static throng_status_t table_across(store_t *store, const table_t *from,
                                    throng_component_t component, table_t **out,
                                    throng_error_t *err) {
    throng_component_t *components = malloc((from->components.count + 1) * sizeof *components);
    if (!components) return throng_no_memory(err);
    throng_selector_t selector = {sizeof selector, .with = components};
    THRONG_EACH(each, &from->components) {
        if (*each < component) components[selector.with_count++] = *each;
    }
    if (!holds(from, component)) components[selector.with_count++] = component;
    THRONG_EACH(each, &from->components) {
        if (*each > component) components[selector.with_count++] = *each;
    }
    const throng_status_t status = table_for(store, &selector, out, err);
    free(components);
    return status;
}

throng_status_t entity_reshape(void *self, throng_entity_t id, throng_component_t component,
                               uint32_t present, throng_error_t *err) {
    store_t *store = self;
    row_t from, to;
    THRONG_TRY(directory_find(store, id, &from, err));
    if (holds(from.table, component) == (present != 0)) return THRONG_OK;
    THRONG_TRY(table_across(store, from.table, component, &to.table, err));
    to.row = to.table->count;
    THRONG_TRY(table_append(store, to.table, 1, id, NULL, err));
    to.table->listed = to.table->count;

    directory_move(&store->directory, id, to);
    vacate(store, from, &to);
    return THRONG_OK;
}
