/* Writing a row for each entity, in the order of their ids. */
#include "recorder.h"

#include <stdlib.h>
#include <throng/sdk/bulk.h>
#include <throng/sdk/csv.h>
#include <throng/sdk/value.h>

enum { CHECK_EVERY_ROWS = 4096 };

typedef struct entry {
    throng_entity_t id;
    uint32_t number; /* in the query */
} entry_t;

static throng_status_t list_batch(void *context, const throng_batch_t *batch, throng_error_t *err) {
    (void)err;
    entry_t *entries = context;
    for (uint32_t i = 0; i < batch->count; i++)
        entries[batch->first + i] = (entry_t){batch->ids[i], batch->first + i};
    return THRONG_OK;
}

static int by_id(const void *a, const void *b) {
    const entry_t *first = a, *second = b;
    return (first->id > second->id) - (first->id < second->id);
}

static throng_status_t write_all(sheet_t *sheet, throng_query_t *query, entry_t **entries,
                                 throng_visit_fn write_row, throng_error_t *err) {
    const throng_world_t *world = sheet->host->world;
    uint32_t count;
    THRONG_TRY(world->query_count(query, &count, err));
    if (!THRONG_BULK_RESIZE(sheet->host, *entries, count)) return throng_no_memory(err);
    if (!*entries) return THRONG_OK;
    THRONG_TRY(world->query_scan(query, list_batch, *entries, err));
    qsort(*entries, count, sizeof **entries, by_id);
    for (uint32_t i = 0; i < count; i++) {
        THRONG_TRY(world->query_visit(query, (*entries)[i].number, 1, write_row, sheet, err));
        if (i % CHECK_EVERY_ROWS == 0) THRONG_TRY(throng_output_check(sheet->output, err));
    }
    return THRONG_OK;
}

throng_status_t sheet_write(sheet_t *sheet, throng_visit_fn write_row, throng_error_t *err) {
    const throng_world_t *world = sheet->host->world;
    const throng_filter_t filter = {sizeof filter, .columns = sheet->columns.items};
    throng_query_t *query;
    entry_t *entries = NULL;
    THRONG_TRY(world->query_create(world, &filter, &query, err));
    const throng_status_t status = write_all(sheet, query, &entries, write_row, err);
    world->query_destroy(query);
    sheet->host->bulk(sheet->host, entries, 0);
    return status;
}

void sheet_end_row(const sheet_t *sheet, const throng_batch_t *batch) {
    FILE *out = sheet->output->file;
    for (uint32_t i = 0; i < batch->column_count; i++) {
        const throng_column_t *column = batch->columns[i];
        putc_unlocked(',', out);
        if (column->data) throng_csv_write(out, throng_value_load(column->type, column->data));
    }
    putc_unlocked('\n', out);
}
