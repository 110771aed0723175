#include "split.h"

#include <stdlib.h>
#include <string.h>
#include <throng/sdk/error.h>

enum { HEADER_LINES_MAX = 10000 }; /* and so how far a title's stray quote is followed */

/* Lines */

throng_status_t throng_csv_next_line(throng_csv_t *csv, bool *got, throng_error_t *err) {
    *got = csv->next_kept < csv->kept.count;
    if (*got) return csv->line = csv->kept.items[csv->next_kept++], THRONG_OK;
    const throng_reader_t *reader = &csv->reader;
    THRONG_TRY(throng_reader_next(&csv->reader, got, err));
    if (!*got) return THRONG_OK;
    csv->line = (throng_csv_line_t){reader->line.items, reader->ending, reader->place.line};
    if (!csv->searching) return THRONG_OK;
    if (!THRONG_RESERVE(&csv->kept, csv->kept.count + 1) ||
        !(csv->line.text = strdup(reader->line.items)))
        return throng_no_memory(err);
    csv->kept.items[csv->next_kept++] = csv->line;
    csv->kept.count++;
    return THRONG_OK;
}

void throng_csv_forget_lines(throng_csv_t *csv, uint32_t first, uint32_t end) {
    throng_csv_line_t *lines = csv->kept.items;
    csv->next_kept = first;
    if (first == end) return;
    for (uint32_t i = first; i < end; i++) free(lines[i].text);
    memmove(lines + first, lines + end, (csv->kept.count - end) * sizeof *lines);
    csv->kept.count -= end - first;
}

/* Cells */

static const char *skip_blanks(const throng_csv_t *csv, const char *at) {
    for (size_t size; *at != csv->delimiter && (size = throng_blank_bytes(at));) at += size;
    return at;
}

/* Goes on with a quoted cell on the next line. The file's own kind of line end reads as "\n", so
 * that converting the file changes no cell; any other kind is part of the text. */
static throng_status_t continue_line(throng_csv_t *csv, const char **at, throng_error_t *err) {
    bool got = false;
    const uint32_t lines = csv->line.number - csv->place.line + 1;
    if (csv->bytes.count <= THRONG_LINE_MAX && (!csv->searching || lines < HEADER_LINES_MAX)) {
        const char *ending = strcmp(csv->line.ending, csv->ending) == 0 ? "\n" : csv->line.ending;
        if (!throng_bytes_add(&csv->bytes, ending, strlen(ending))) return throng_no_memory(err);
        THRONG_TRY(throng_csv_next_line(csv, &got, err));
    }
    if (got) return *at = csv->line.text, THRONG_OK;
    csv->misquoted = true;
    return throng_refuse(err, csv->place,
                         "a quote opens here and never closes; add the closing \"");
}

/* `*at` is just past the opening quote, and is left at the delimiter or the end of the line. */
static throng_status_t read_quoted(throng_csv_t *csv, const char **at, throng_error_t *err) {
    for (;;) {
        const char *quote = strchrnul(*at, '"');
        const bool doubled = quote[0] && quote[1] == '"';
        if (!throng_bytes_add(&csv->bytes, *at, (size_t)(quote - *at) + doubled))
            return throng_no_memory(err);
        if (!*quote) {
            THRONG_TRY(continue_line(csv, at, err));
        } else if (doubled) {
            *at = quote + 2;
        } else {
            *at = skip_blanks(csv, quote + 1);
            if (!**at || **at == csv->delimiter) return THRONG_OK;
            csv->misquoted = true;
            return throng_refuse(
                err, ((throng_place_t){csv->place.file, csv->line.number}),
                "text follows a closing quote; write a quote inside a cell as \"\"");
        }
    }
}

/* `bytes` may move while a row is read, so cells learn their addresses last. */
static void point_cells(throng_csv_t *csv) {
    char *text = csv->bytes.items;
    THRONG_EACH(cell, &csv->cells) {
        char *next = text + cell->size_bytes + 1;
        cell->text = cell->quoted ? text : throng_trim(text);
        cell->size_bytes = (uint32_t)strlen(cell->text);
        text = next;
    }
}

static throng_status_t read_cells(throng_csv_t *csv, throng_error_t *err) {
    for (const char *at = csv->line.text;; at++) {
        const uint32_t start = csv->bytes.count;
        at = skip_blanks(csv, at);
        const bool quoted = *at == '"';
        if (quoted) {
            at++;
            THRONG_TRY(read_quoted(csv, &at, err));
        } else {
            const char *end = strchrnul(at, csv->delimiter);
            if (!throng_bytes_add(&csv->bytes, at, (size_t)(end - at)))
                return throng_no_memory(err);
            at = end;
        }
        if (csv->cells.count == THRONG_CSV_COLUMNS_MAX)
            return throng_refuse(err, csv->place, "the row has over %d cells; remove some columns",
                                 THRONG_CSV_COLUMNS_MAX);
        const throng_csv_cell_t cell = {.size_bytes = csv->bytes.count - start, .quoted = quoted};
        if (!THRONG_PUSH(&csv->bytes, '\0') || !THRONG_PUSH(&csv->cells, cell))
            return throng_no_memory(err);
        if (!*at) return THRONG_OK;
    }
}

throng_status_t throng_csv_split(throng_csv_t *csv, throng_error_t *err) {
    csv->place.line = csv->line.number;
    csv->cells.count = csv->bytes.count = 0;
    csv->misquoted = false;
    const throng_status_t status = read_cells(csv, err);
    point_cells(csv);
    return status;
}

uint32_t throng_csv_used_width(const throng_csv_t *csv) {
    uint32_t width = csv->cells.count;
    while (width && !csv->cells.items[width - 1].size_bytes) width--;
    return width;
}
