/* Finds the header of a CSV file, and its delimiter. Each row is split in every way, so the lines
 * are kept until the search has passed them. */
#include "split.h"

#include <stdlib.h>
#include <string.h>
#include <throng/sdk/error.h>
#include <throng/sdk/names.h>
#include <throng/sdk/number.h>

/* How well a row would do as the header, when it is split at `delimiter`. */
typedef struct fit {
    char delimiter;
    uint32_t names, width; /* its known cells, and all */
    uint32_t lines;        /* just the first, if it is misquoted: a title may have a stray quote */
    bool misquoted;
    bool commented;                     /* its first name follows a '#', as NumPy writes it */
    bool shares_name;                   /* with the header so far */
    char name[2 * THRONG_NAME_MAX + 2]; /* the first */
} fit_t;

typedef struct search {
    throng_csv_t *csv;
    throng_csv_known_fn known;
    void *context;
    char delimiters[sizeof ",,;\t|"]; /* of several that fit as well, the first is taken */
    uint32_t data_line;               /* the first with several numbers */
    uint32_t first;                   /* of the kept lines, that of the row being tried */
    fit_t header;
} search_t;

/* Makes one space of each line break, with the spaces round it. */
static void unwrap(char *text) {
    char *out = text;
    while (*text) {
        const size_t gap = strspn(text, " \r\n");
        const bool breaks = strspn(text, " ") < gap;
        for (size_t spaces = breaks ? 1 : gap; spaces; spaces--) *out++ = ' ';
        if (*(text += gap)) *out++ = *text++;
    }
    *out = '\0';
}

/* Even in quotes, a name has no blanks at its ends. True if the first followed a '#'. */
static bool tidy_names(const search_t *search) {
    throng_csv_t *csv = search->csv;
    THRONG_EACH(cell, &csv->cells) {
        char *text = csv->bytes.items + (cell->text - csv->bytes.items);
        unwrap(text);
        cell->text = throng_trim(text);
        cell->size_bytes = (uint32_t)strlen(cell->text);
    }
    throng_csv_cell_t *first = csv->cells.items;
    if (!csv->cells.count || *first->text != '#' || search->known(search->context, first->text))
        return false;
    const char *name = throng_skip_blanks(first->text + 1);
    if (!search->known(search->context, name)) return false;
    *first = (throng_csv_cell_t){.text = name, (uint32_t)strlen(name)};
    return true;
}

/* Splits the row that starts at a kept line. */
static throng_status_t split_from(throng_csv_t *csv, uint32_t first, char delimiter,
                                  throng_error_t *err) {
    csv->delimiter = delimiter;
    csv->line = csv->kept.items[first];
    csv->next_kept = first + 1;
    return throng_csv_split(csv, err);
}

static fit_t fit_cells(search_t *search) {
    throng_csv_t *csv = search->csv;
    fit_t fit = {csv->delimiter, .lines = csv->misquoted ? 1 : csv->next_kept - search->first,
                 .misquoted = csv->misquoted, .commented = tidy_names(search)};
    uint32_t numbers = 0;
    THRONG_EACH(cell, &csv->cells) {
        double number;
        numbers += throng_number_parse_f64((throng_text_t){cell->text, cell->size_bytes}, &number);
        if (!cell->size_bytes || !search->known(search->context, cell->text)) continue;
        if (fit.names++ == 0) snprintf(fit.name, sizeof fit.name, "%s", cell->text);
        fit.shares_name = fit.shares_name || throng_name_same(cell->text, search->header.name);
    }
    if (numbers >= 2 && !search->data_line) search->data_line = csv->place.line;
    fit.width = throng_csv_used_width(csv);
    return fit;
}

/* With the delimiter that yields the most known names. Without any, the row is as long as it can
 * be, so that no line within a title's cell is taken for a row. */
static throng_status_t fit_row(search_t *search, fit_t *best, throng_error_t *err) {
    throng_csv_t *csv = search->csv;
    *best = (fit_t){.lines = 1};
    for (const char *delimiter = search->delimiters; *delimiter; delimiter++) {
        const throng_status_t status = split_from(csv, search->first, *delimiter, err);
        if (!csv->misquoted) THRONG_TRY(status);
        const fit_t fit = fit_cells(search);
        if (fit.names > best->names || (fit.names == best->names && fit.lines > best->lines))
            *best = fit;
    }
    return THRONG_OK;
}

/* Excel heeds a line such as sep=; above the header. */
static void heed_separator(search_t *search, const char *line) {
    line += *line == '"';
    if (strncmp(line, "sep=", strlen("sep=")) != 0) return;
    const char delimiter = line[strlen("sep=")];
    if (delimiter && strchr(",;\t|:^~", delimiter)) search->delimiters[0] = delimiter;
}

/* A title may have a known name in it, as "Source,Census 2020" does above source,target. */
static bool was_title(const fit_t *above, const fit_t *below) {
    const bool better = below->names > above->names ||
                        (below->names == above->names && above->commented && !below->commented);
    return better && (below->shares_name || below->width > above->width);
}

static bool is_empty(const char *line, char delimiter) {
    return !line[strspn(line, (char[]){' ', delimiter, 0})];
}

static bool is_beyond_doubt(const fit_t *fit) {
    return fit->names >= 2 && fit->names == fit->width && !fit->commented && !fit->misquoted;
}

/* Leaves the header's lines as the first of those kept. */
static throng_status_t find_header(search_t *search, throng_error_t *err) {
    throng_csv_t *csv = search->csv;
    fit_t *header = &search->header, fit;
    for (bool got; !is_beyond_doubt(header);) {
        search->first = csv->next_kept;
        THRONG_TRY(throng_csv_next_line(csv, &got, err));
        if (!got || (!header->names && csv->line.number > THRONG_CSV_TITLE_LINES_MAX + 1)) break;
        const char *line = csv->line.text;
        if (header->names && !header->misquoted && is_empty(line, header->delimiter)) {
            throng_csv_forget_lines(csv, search->first, search->first + 1);
            continue;
        }
        if (!header->names) heed_separator(search, line);
        THRONG_TRY(fit_row(search, &fit, err));
        if (header->names && !was_title(header, &fit)) break;
        throng_csv_forget_lines(csv, 0, search->first);
        csv->next_kept = fit.lines;
        *header = fit;
    }
    return THRONG_OK;
}

/* Makes it the current row. The lines that were read past it come next. */
static throng_status_t take_header(const search_t *search, throng_error_t *err) {
    throng_csv_t *csv = search->csv;
    csv->header_line = csv->kept.items->number;
    if (search->data_line && search->data_line < csv->header_line)
        return throng_refuse(
            err, ((throng_place_t){csv->place.file, search->data_line}),
            "this looks like data, but the header is on line %u; move the header above it",
            csv->header_line);
    csv->header_start = throng_skip_blanks(csv->kept.items->text);
    csv->ending = csv->kept.items[search->header.lines - 1].ending;
    THRONG_TRY(split_from(csv, 0, search->header.delimiter, err));
    if (!throng_bytes_add(&csv->header, csv->bytes.items, csv->bytes.count))
        return throng_no_memory(err);
    tidy_names(search);
    csv->header_cells = csv->cells.count;
    csv->cells.count = csv->width = throng_csv_used_width(csv);
    return THRONG_OK;
}

throng_status_t throng_csv_init(throng_csv_t *csv, const char *path, char decimal,
                                throng_csv_known_fn known, void *context, throng_error_t *err) {
    *csv =
        (throng_csv_t){.place.file = path, .decimal = decimal, .ending = "\n", .searching = true};
    search_t search = {csv, known, context, .delimiters = ",,;\t|"};
    if (decimal == ',') search.delimiters[0] = ';'; /* for a file of one column */
    THRONG_TRY(throng_reader_init(&csv->reader, path, err));
    THRONG_TRY(find_header(&search, err));
    csv->cells.count = 0;
    if (search.header.names) THRONG_TRY(take_header(&search, err));
    csv->searching = false;
    return THRONG_OK;
}
