/* Reads the rows of a CSV file, below its header. */
#include "split.h"

#include <stdlib.h>
#include <string.h>
#include <throng/sdk/error.h>
#include <throng/sdk/number.h>

/* An empty cell past the last column is harmless, unless a stray delimiter pushed it there. That
 * may be so where other rows end with an empty cell in the last column itself. */
static throng_status_t check_shifted(throng_csv_t *csv, uint32_t width, throng_error_t *err) {
    const bool longer = csv->cells.count > csv->header_cells;
    if (longer && width == csv->width && !csv->longer_line) csv->longer_line = csv->place.line;
    if (!longer && width < csv->width && !csv->open_line) csv->open_line = csv->place.line;
    if (!csv->longer_line || !csv->open_line) return THRONG_OK;
    return throng_refuse(err, ((throng_place_t){csv->place.file, csv->longer_line}),
                         "the row has more cells than line %u; put quotes round a cell that holds "
                         "'%c', or remove the last '%c'",
                         csv->open_line, csv->delimiter, csv->delimiter);
}

static throng_status_t check_width(throng_csv_t *csv, uint32_t width, throng_error_t *err) {
    if (csv->cells.count < csv->width)
        return throng_refuse(
            err, csv->place,
            "the row has %u cell%s, and the header on line %u has %u; add the missing ones, or "
            "remove a line that is no data",
            csv->cells.count, csv->cells.count == 1 ? "" : "s", csv->header_line, csv->width);
    if (width > csv->width)
        return throng_refuse(
            err, csv->place,
            "the row has %u cells, and the header on line %u names %u; name every "
            "column, and put quotes round a cell that holds '%c'%s",
            width, csv->header_line, csv->width, csv->delimiter,
            csv->header_cells == 1 && csv->delimiter == ','
                ? ". For decimal commas, set decimal = \",\" where the file is named"
                : "");
    return check_shifted(csv, width, err);
}

/* Of a line that starts with '#'. A spreadsheet pads a comment with empty cells. */
static bool is_comment(const throng_csv_t *csv) {
    return csv->cells.count < csv->width ||
           (csv->width > 1 && throng_csv_used_width(csv) == 1 && csv->cells.items->text[1] == ' ');
}

/* Notes below a table have text in their first cell, and nothing else. */
static void note_footer(throng_csv_t *csv, uint32_t width) {
    const throng_csv_cell_t *first = csv->cells.items;
    double number;
    if (width > 1 ||
        throng_number_parse_f64((throng_text_t){first->text, first->size_bytes}, &number))
        csv->footer_line = 0;
    else if (csv->had_wide_row && !csv->footer_line)
        csv->footer_line = csv->place.line;
    csv->had_wide_row |= width > 1;
}

/* What people and spreadsheets call a row that sums up the others. */
static bool names_a_total(const throng_csv_cell_t *cell) {
    static const char *const WORDS[] = {
        "total",          "totals",   "grand total", "sum",  "average", "mean",   "summe", "gesamt",
        "gesamtergebnis", "ergebnis", "somme",       "suma", "soma",    "totale", "totaal"};
    char word[16];
    const size_t size =
        cell->size_bytes - (cell->size_bytes && cell->text[cell->size_bytes - 1] == ':');
    if (size >= sizeof word || *cell->text < 'A') return false;
    for (size_t i = 0; i < size; i++) word[i] = (char)(cell->text[i] | ('a' - 'A'));
    word[size] = '\0';
    for (size_t i = 0; i < THRONG_COUNT(WORDS); i++)
        if (*word == *WORDS[i] && strcmp(word, WORDS[i]) == 0) return true;
    return false;
}

/* Notes may follow it. */
static void note_total(throng_csv_t *csv, uint32_t width) {
    if (width < 2) return;
    if (!names_a_total(csv->cells.items))
        csv->total_line = 0;
    else if (csv->had_wide_row && !csv->total_line)
        csv->total_line = csv->place.line;
}

static bool has_header_cells(const throng_csv_t *csv) {
    return csv->bytes.count == csv->header.count &&
           memcmp(csv->bytes.items, csv->header.items, csv->header.count) == 0;
}

throng_status_t throng_csv_next(throng_csv_t *csv, bool *got, throng_error_t *err) {
    uint32_t width = 0;
    while (!width) {
        THRONG_TRY(throng_csv_next_line(csv, got, err));
        if (!*got) return THRONG_OK;
        const char *start = throng_skip_blanks(csv->line.text);
        const bool alike = strcmp(start, csv->header_start) == 0, marked = *start == '#';
        THRONG_TRY(throng_csv_split(csv, err));
        if (alike && has_header_cells(csv))
            return throng_refuse(err, csv->place,
                                 "this repeats the header of line %u; remove it, or if it is data "
                                 "put quotes round its cells",
                                 csv->header_line);
        if (marked && is_comment(csv)) continue;
        width = throng_csv_used_width(csv);
        if (csv->width == 1 && csv->cells.items[0].quoted && !width) width = 1; /* one empty text */
    }
    note_total(csv, width);
    note_footer(csv, width);
    return check_width(csv, width, err);
}

void throng_csv_fini(throng_csv_t *csv) {
    throng_reader_fini(&csv->reader);
    throng_csv_forget_lines(csv, 0, csv->kept.count);
    free(csv->kept.items);
    free(csv->header.items);
    free(csv->cells.items);
    free(csv->bytes.items);
    free(csv->list.items);
    free(csv->item.items);
    *csv = (throng_csv_t){0};
}
