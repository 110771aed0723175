/* --dump: every entity, by id, in a form that `from` loads back bit for bit. */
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

typedef struct dump {
    const throng_host_t *host;
    throng_output_t *output;
    THRONG_LIST(throng_access_t) columns;
    throng_query_t *query;
    entry_t *entries;
} dump_t;

static throng_status_t list_batch(void *context, const throng_batch_t *batch, throng_error_t *err) {
    (void)err;
    const dump_t *dump = context;
    for (uint32_t i = 0; i < batch->count; i++)
        dump->entries[batch->first + i] = (entry_t){batch->ids[i], batch->first + i};
    return THRONG_OK;
}

static int by_id(const void *a, const void *b) {
    const entry_t *first = a, *second = b;
    return (first->id > second->id) - (first->id < second->id);
}

static throng_status_t write_row(void *context, const throng_batch_t *batch, throng_error_t *err) {
    (void)err;
    const dump_t *dump = context;
    const throng_world_t *world = dump->host->world;
    FILE *out = dump->output->file;
    throng_csv_write(out, throng_value_load(THRONG_ENTITY, batch->ids));
    putc_unlocked(',', out);
    for (uint32_t i = 0; i < batch->component_count; i++) {
        if (i) putc_unlocked(' ', out);
        fputs_unlocked(world->component(world, batch->components[i])->name, out);
    }
    for (uint32_t i = 0; i < batch->column_count; i++) {
        const throng_column_t *column = batch->columns[i];
        putc_unlocked(',', out);
        if (column->data) throng_csv_write(out, throng_value_load(column->type, column->data));
    }
    putc_unlocked('\n', out);
    return THRONG_OK;
}

static throng_status_t write_header(dump_t *dump, throng_error_t *err) {
    const throng_world_t *world = dump->host->world;
    const throng_variable_info_t *variable;
    fputs("id,components", dump->output->file);
    for (uint32_t i = 0; (variable = world->variable(world, i)); i++) {
        fprintf(dump->output->file, ",%s", variable->name);
        if (!THRONG_PUSH(&dump->columns,
                         (throng_access_t){variable->name, THRONG_ANY, THRONG_OPTIONAL}))
            return throng_no_memory(err);
    }
    fputc('\n', dump->output->file);
    return THRONG_PUSH(&dump->columns, (throng_access_t){0}) ? THRONG_OK : throng_no_memory(err);
}

static throng_status_t write_all(dump_t *dump, throng_error_t *err) {
    const throng_world_t *world = dump->host->world;
    uint32_t count;
    THRONG_TRY(write_header(dump, err));
    const throng_filter_t everything = {sizeof everything, .columns = dump->columns.items};
    THRONG_TRY(world->query_create(world, &everything, &dump->query, err));
    THRONG_TRY(world->query_count(dump->query, &count, err));
    if (!THRONG_BULK_RESIZE(dump->host, dump->entries, count)) return throng_no_memory(err);
    if (!dump->entries) return THRONG_OK;
    THRONG_TRY(world->query_scan(dump->query, list_batch, dump, err));
    qsort(dump->entries, count, sizeof *dump->entries, by_id);
    for (uint32_t i = 0; i < count; i++) {
        THRONG_TRY(
            world->query_visit(dump->query, dump->entries[i].number, 1, write_row, dump, err));
        if (i % CHECK_EVERY_ROWS == 0) THRONG_TRY(throng_output_check(dump->output, err));
    }
    return THRONG_OK;
}

throng_status_t dump_write(const throng_host_t *host, throng_output_t *output,
                           throng_error_t *err) {
    dump_t dump = {.host = host, .output = output};
    const throng_status_t status = write_all(&dump, err);
    host->world->query_destroy(dump.query);
    host->bulk(host, dump.entries, 0);
    free(dump.columns.items);
    return status;
}
