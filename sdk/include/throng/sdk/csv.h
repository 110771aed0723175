/* CSV, read as people and spreadsheets save it, and written so that it reads back exactly. */
#ifndef THRONG_SDK_CSV_H
#define THRONG_SDK_CSV_H

#include <stdio.h>
#include <throng/sdk/reader.h>
#include <throng/value.h>

THRONG_BEGIN_C

enum { THRONG_CSV_COLUMNS_MAX = 1 << 17, THRONG_CSV_TITLE_LINES_MAX = 100 };

typedef struct throng_csv_cell {
    const char *text; /* ends in a NUL; trimmed unless it was quoted */
    uint32_t size_bytes;
    bool quoted;
} throng_csv_cell_t;

typedef struct throng_csv_line {
    char *text;
    const char *ending;
    uint32_t number;
} throng_csv_line_t;

typedef struct throng_csv {
    throng_place_t place;                 /* where the current row starts */
    THRONG_LIST(throng_csv_cell_t) cells; /* of the current row; they last until the next */

    throng_reader_t reader;
    throng_csv_line_t line;
    THRONG_LIST(throng_csv_line_t) kept; /* the header's lines, and any that were read past it */
    uint32_t next_kept;
    throng_bytes_t bytes, list, item;
    char delimiter, decimal;
    bool searching;           /* for the header */
    bool misquoted;           /* the current row is */
    throng_bytes_t header;    /* its `bytes` */
    const char *header_start; /* its first line, past any blanks */
    const char *ending;       /* of the header */
    uint32_t header_line, header_cells;
    uint32_t width;       /* of the header, without empty cells at its end */
    uint32_t longer_line; /* the first full row with empty cells past the header's */
    uint32_t open_line;   /* the first other row whose last column is empty */
    uint32_t footer_line; /* the first of the latest rows that have only text in a first cell */
    uint32_t total_line;  /* the same, for those that start with a word such as "Total" */
    bool had_wide_row;
    char grouping_seen; /* the point or comma that some number has shown to separate thousands */
    char mark_seen;     /* the decimal mark that some number has shown beyond doubt */
    struct {
        uint32_t line;
        char text[16];
    } doubts[2]; /* the first number such as 1.234, and the first such as 1,234 */
} throng_csv_t;

/* Whether a cell would be the name of a wanted column. */
typedef bool (*throng_csv_known_fn)(void *context, const char *name);

/* Finds the header, and makes it the current row. It is the first row that has a known name when
 * split at commas, semicolons, tabs or bars, unless the next is clearly a better one; rows
 * above it are a title. If there is no such row, the current one has no cells. `decimal` is '.' or
 * ',', or 0 to go by the numbers. `throng_csv_fini` is safe afterwards, whatever the result. */
throng_status_t throng_csv_init(throng_csv_t *csv, const char *path, char decimal,
                                throng_csv_known_fn known, void *context, throng_error_t *err);
/* Moves to the next row that is not empty. It has at least as many cells as the header. */
throng_status_t throng_csv_next(throng_csv_t *csv, bool *got, throng_error_t *err);
/* Reads a cell of the current row as `type`. A list lasts until the next call. An error is not
 * located. */
throng_status_t throng_csv_value(throng_csv_t *csv, const throng_csv_cell_t *cell,
                                 throng_type_t type, throng_value_t *out, throng_error_t *err);
/* The same for a list: items with blanks between them, or in brackets with blanks or commas. */
throng_status_t throng_csv_list(throng_csv_t *csv, const throng_csv_cell_t *cell,
                                throng_type_t type, throng_value_t *out, throng_error_t *err);
/* The same for an item of a list, which has no thousands separators. */
throng_status_t throng_csv_item(throng_csv_t *csv, const throng_csv_cell_t *item,
                                throng_type_t type, throng_value_t *out, throng_error_t *err);
/* Call after the last row: refuses a file whose numbers could be read in two ways, and warns of
 * what it had to guess. */
throng_status_t throng_csv_confirm(const throng_csv_t *csv, const throng_host_t *host,
                                   throng_error_t *err);
void throng_csv_fini(throng_csv_t *csv);

/* Writes one cell. Text that a spreadsheet would take for a formula gets an apostrophe in front. */
void throng_csv_write(FILE *file, throng_value_t value);
void throng_csv_write_string(FILE *file, const char *string);
/* Undoes that apostrophe. */
throng_text_t throng_csv_unguard(throng_text_t text);

THRONG_END_C

#endif
