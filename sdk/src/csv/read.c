/* Splits a CSV file into rows and cells. */
#include <throng/sdk/csv.h>

#include <stdlib.h>
#include <string.h>
#include <throng/sdk/error.h>
#include <throng/sdk/names.h>
#include <throng/sdk/number.h>

/* Cells */

static bool append(throng_csv_t *csv, const char *bytes, size_t count) {
    if (!THRONG_RESERVE(&csv->bytes, csv->bytes.count + count + 1)) return false;
    memcpy(csv->bytes.items + csv->bytes.count, bytes, count);
    csv->bytes.count += (uint32_t)count;
    return true;
}

static const char *skip_blanks(const throng_csv_t *csv, const char *at) {
    for (size_t size; *at != csv->delimiter && (size = throng_blank_bytes(at));) at += size;
    return at;
}

/* Goes on with a quoted cell on the next line. The file's own kind of line end reads as "\n", so
 * that converting the file changes no cell; any other kind is part of the text. */
static throng_status_t continue_line(throng_csv_t *csv, const char **at, throng_error_t *err) {
    bool got = false;
    if (csv->bytes.count <= THRONG_LINE_MAX) {
        const char *ending =
            strcmp(csv->reader.ending, csv->ending) == 0 ? "\n" : csv->reader.ending;
        if (!append(csv, ending, strlen(ending))) return throng_no_memory(err);
        THRONG_TRY(throng_reader_next(&csv->reader, &got, err));
    }
    if (!got)
        return throng_refuse(err, csv->place,
                             "a quote opens here and never closes; add the closing \"");
    *at = csv->reader.line.items;
    return THRONG_OK;
}

/* `*at` is just past the opening quote, and is left at the delimiter or the end of the line. */
static throng_status_t read_quoted(throng_csv_t *csv, const char **at, throng_error_t *err) {
    for (;;) {
        const char *quote = strchrnul(*at, '"');
        const bool doubled = quote[0] && quote[1] == '"';
        if (!append(csv, *at, (size_t)(quote - *at) + doubled)) return throng_no_memory(err);
        if (!*quote && !csv->ending) return *at = quote, csv->left_open = true, THRONG_OK;
        if (!*quote) {
            THRONG_TRY(continue_line(csv, at, err));
        } else if (doubled) {
            *at = quote + 2;
        } else {
            *at = skip_blanks(csv, quote + 1);
            if (!**at || **at == csv->delimiter) return THRONG_OK;
            return throng_refuse(
                err, csv->reader.place,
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

/* Splits the row that starts with `line`. Once the header is found, it may go on over more. */
static throng_status_t split(throng_csv_t *csv, const char *line, throng_error_t *err) {
    csv->cells.count = csv->bytes.count = 0;
    csv->left_open = false;
    for (const char *at = line;; at++) {
        const uint32_t start = csv->bytes.count;
        at = skip_blanks(csv, at);
        const bool quoted = *at == '"';
        if (quoted) {
            at++;
            THRONG_TRY(read_quoted(csv, &at, err));
        } else {
            const char *end = strchrnul(at, csv->delimiter);
            if (!append(csv, at, (size_t)(end - at))) return throng_no_memory(err);
            at = end;
        }
        if (csv->cells.count == THRONG_CSV_COLUMNS_MAX)
            return throng_refuse(err, csv->place, "the row has over %d cells; remove some columns",
                                 THRONG_CSV_COLUMNS_MAX);
        const throng_csv_cell_t cell = {.size_bytes = csv->bytes.count - start, .quoted = quoted};
        if (!append(csv, "", 1) || !THRONG_PUSH(&csv->cells, cell)) return throng_no_memory(err);
        if (!*at) break;
    }
    point_cells(csv);
    return THRONG_OK;
}

/* The number of cells up to the last that holds something. */
static uint32_t used_width(const throng_csv_t *csv) {
    uint32_t width = csv->cells.count;
    while (width && !csv->cells.items[width - 1].size_bytes) width--;
    return width;
}

/* The header */

enum { WRAPPED_BYTES_MAX = 4096 };

/* What might be the header: a line, or several that a quoted cell spans. */
typedef struct candidate {
    const char *text;
    uint32_t line;
    bool left_open; /* with some delimiter */
} candidate_t;

/* How well one would do, when it is split at `delimiter`. */
typedef struct fit {
    candidate_t candidate;
    char delimiter;
    uint32_t names, width; /* its known cells, and all */
    bool commented;        /* its first name follows a '#', as NumPy writes it */
    bool left_open;        /* its last cell goes on in the next line, and does not count */
    bool shares_name;      /* with the header so far */
    char name[2 * THRONG_NAME_MAX + 2]; /* the first */
} fit_t;

typedef struct search {
    throng_csv_t *csv;
    throng_csv_known_fn known;
    void *context;
    char delimiters[sizeof ",,;\t|"]; /* of several that fit as well, the first is taken */
    uint32_t data_line;               /* the first with several numbers */
    fit_t header;
    candidate_t wrapped; /* the lines since a quote was left open; it may be a title's, and stray */
    char wrapped_text[WRAPPED_BYTES_MAX];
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
    if (*first->text != '#' || search->known(search->context, first->text)) return false;
    const char *name = throng_skip_blanks(first->text + 1);
    if (!search->known(search->context, name)) return false;
    *first = (throng_csv_cell_t){.text = name, (uint32_t)strlen(name)};
    return true;
}

static fit_t fit_cells(search_t *search, candidate_t candidate) {
    throng_csv_t *csv = search->csv;
    fit_t fit = {candidate, csv->delimiter, .commented = tidy_names(search),
                 .left_open = csv->left_open};
    csv->cells.count -= fit.left_open;
    uint32_t numbers = 0;
    THRONG_EACH(cell, &csv->cells) {
        double number;
        numbers += throng_number_parse_f64((throng_text_t){cell->text, cell->size_bytes}, &number);
        if (!cell->size_bytes || !search->known(search->context, cell->text)) continue;
        if (fit.names++ == 0) snprintf(fit.name, sizeof fit.name, "%s", cell->text);
        fit.shares_name = fit.shares_name || throng_name_same(cell->text, search->header.name);
    }
    if (numbers >= 2 && !search->data_line) search->data_line = csv->reader.place.line;
    fit.width = used_width(csv);
    return fit;
}

/* Improves on `best`, if some delimiter yields more known names. */
static throng_status_t fit_candidate(search_t *search, candidate_t *candidate, fit_t *best,
                                     throng_error_t *err) {
    throng_csv_t *csv = search->csv;
    csv->place = csv->reader.place;
    for (const char *delimiter = search->delimiters; *delimiter; delimiter++) {
        csv->delimiter = *delimiter;
        const throng_status_t status = split(csv, candidate->text, err);
        if (status == THRONG_E_INPUT && csv->cells.count < THRONG_CSV_COLUMNS_MAX) continue;
        THRONG_TRY(status);
        const fit_t fit = fit_cells(search, *candidate);
        candidate->left_open |= fit.left_open;
        if (fit.names > best->names) *best = fit;
    }
    return THRONG_OK;
}

/* Puts the reader's line after the first `kept` bytes of `wrapped`, if there is room. */
static bool wrap(search_t *search, size_t kept, uint32_t first_line) {
    const size_t room = sizeof search->wrapped_text - kept;
    search->wrapped = (candidate_t){.text = search->wrapped_text, first_line};
    return (size_t)snprintf(search->wrapped_text + kept, room, "%s%s", kept ? "\n" : "",
                            search->csv->reader.line.items) < room;
}

/* The reader's line, as the rest of a row whose first names are wrapped, or else by itself. */
static throng_status_t fit_line(search_t *search, fit_t *best, throng_error_t *err) {
    const throng_reader_t *reader = &search->csv->reader;
    candidate_t alone = {.text = reader->line.items, reader->place.line},
                *wrapped = &search->wrapped;
    *best = (fit_t){0};
    if (wrapped->left_open && wrap(search, strlen(wrapped->text), wrapped->line))
        THRONG_TRY(fit_candidate(search, wrapped, best, err));
    THRONG_TRY(fit_candidate(search, &alone, best, err));
    if (!best->names && !wrapped->left_open && alone.left_open && wrap(search, 0, alone.line))
        wrapped->left_open = true;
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

static throng_status_t take_as_header(search_t *search, const fit_t *fit, throng_error_t *err) {
    throng_csv_t *csv = search->csv;
    search->header = *fit;
    search->wrapped.left_open = false;
    csv->header_line = fit->candidate.line;
    free(csv->header);
    csv->header = strdup(fit->candidate.text);
    return csv->header ? THRONG_OK : throng_no_memory(err);
}

/* Gives the header's line end. Unless the header is beyond doubt, it reads on to the next row. */
static throng_status_t find_header(search_t *search, const char **ending, throng_error_t *err) {
    throng_csv_t *csv = search->csv;
    const fit_t *header = &search->header;
    while (header->names || csv->reader.place.line <= THRONG_CSV_TITLE_LINES_MAX) {
        bool got;
        fit_t fit;
        THRONG_TRY(throng_reader_next(&csv->reader, &got, err));
        if (!got) break;
        const char *line = csv->reader.line.items;
        if (header->names && !line[strspn(line, (char[]){' ', header->delimiter, 0})]) continue;
        if (!header->names) heed_separator(search, line);
        THRONG_TRY(fit_line(search, &fit, err));
        if (header->names && !was_title(header, &fit)) return csv->read_ahead = true, THRONG_OK;
        if (!fit.names) continue;
        THRONG_TRY(take_as_header(search, &fit, err));
        *ending = csv->reader.ending;
        if (fit.left_open || (fit.names >= 2 && fit.names == fit.width && !fit.commented)) break;
    }
    return THRONG_OK;
}

throng_status_t throng_csv_init(throng_csv_t *csv, const char *path, char decimal,
                                throng_csv_known_fn known, void *context, throng_error_t *err) {
    *csv = (throng_csv_t){.place.file = path, .decimal = decimal};
    search_t search = {csv, known, context, .delimiters = ",,;\t|"};
    if (decimal == ',') search.delimiters[0] = ';'; /* for a file of one column */
    const char *ending = NULL;
    THRONG_TRY(throng_reader_init(&csv->reader, path, err));
    THRONG_TRY(find_header(&search, &ending, err));
    csv->cells.count = 0;
    if (!csv->header) return THRONG_OK;
    if (search.data_line && search.data_line < csv->header_line)
        return throng_refuse(
            err, ((throng_place_t){path, search.data_line}),
            "this looks like data, but the header is on line %u; move the header above it",
            csv->header_line);
    csv->place.line = csv->header_line;
    csv->delimiter = search.header.delimiter;
    csv->ending = ending;
    THRONG_TRY(split(csv, csv->header, err));
    *strchrnul(csv->header, '\n') = '\0';
    tidy_names(&search);
    csv->header_cells = csv->cells.count;
    csv->cells.count = csv->width = used_width(csv);
    return THRONG_OK;
}

/* Rows */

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
           (csv->width > 1 && used_width(csv) == 1 && csv->cells.items->text[1] == ' ');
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

throng_status_t throng_csv_next(throng_csv_t *csv, bool *got, throng_error_t *err) {
    uint32_t width = 0;
    for (*got = true; !width; csv->read_ahead = false) {
        if (!csv->read_ahead) THRONG_TRY(throng_reader_next(&csv->reader, got, err));
        if (!*got) return THRONG_OK;
        csv->place = csv->reader.place;
        const char *line = csv->reader.line.items;
        if (strcmp(throng_skip_blanks(line), throng_skip_blanks(csv->header)) == 0)
            return throng_refuse(err, csv->place,
                                 "this repeats the header of line %u; remove it, or if it is data "
                                 "put quotes round its cells",
                                 csv->header_line);
        const bool marked = *throng_skip_blanks(line) == '#';
        THRONG_TRY(split(csv, line, err));
        if (marked && is_comment(csv)) continue;
        width = used_width(csv);
        if (csv->width == 1 && csv->cells.items[0].quoted && !width) width = 1; /* one empty text */
    }
    note_total(csv, width);
    note_footer(csv, width);
    return check_width(csv, width, err);
}

void throng_csv_fini(throng_csv_t *csv) {
    throng_reader_fini(&csv->reader);
    free(csv->header);
    free(csv->cells.items);
    free(csv->bytes.items);
    free(csv->list.items);
    free(csv->item.items);
    *csv = (throng_csv_t){0};
}
