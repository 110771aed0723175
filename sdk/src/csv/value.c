/* Reads CSV cells as values. Where a number could mean two things, it is refused. */
#include <throng/sdk/csv.h>

#include <math.h>
#include <string.h>
#include <throng/sdk/error.h>
#include <throng/sdk/names.h>
#include <throng/sdk/number.h>
#include <throng/sdk/value.h>

enum { DIGITS_MAX = 1100 };                /* the longest exact decimal of a double fits */
static const double SHORTENED_FROM = 1e11; /* where Excel starts to write 1.23457E+11 */
static const char DIGITS[] = "0123456789", MARKS[] = ".,";

static throng_status_t read_bool(const char *text, throng_value_t *out, throng_error_t *err) {
    bool truth;
    if (throng_truth_parse(text, &truth)) return out->as.integer = truth, THRONG_OK;
    return throng_fail(err, THRONG_E_INPUT, "'%.80s' is not a truth value; write true or false",
                       text);
}

static char other_mark(char mark) { return mark == '.' ? ',' : '.'; }

/* Notes that `cell` has shown which decimal mark the file uses. */
static throng_status_t settle_mark(throng_csv_t *csv, const char *cell, char mark,
                                   throng_error_t *err) {
    const int expected = csv->decimal ? csv->decimal : csv->mark_seen;
    if (expected && mark != expected)
        return throng_fail(err, THRONG_E_INPUT,
                           "'%.80s' needs '%c' as the decimal mark, but this file's is '%c'; use "
                           "one mark throughout",
                           cell, mark, expected);
    csv->mark_seen = mark;
    return THRONG_OK;
}

static void doubt_mark(throng_csv_t *csv, const char *text, char mark) {
    __typeof__(*csv->doubts) *doubt = &csv->doubts[mark == ','];
    if (doubt->line) return;
    doubt->line = csv->place.line;
    snprintf(doubt->text, sizeof doubt->text, "%.15s", text);
}

/* The size of what could separate thousands at `at`, or 0. */
static size_t separator_bytes(const char *at) {
    if (strncmp(at, "’", strlen("’")) == 0) return strlen("’");
    return *at && strchr(".,'", *at) ? 1 : throng_blank_bytes(at);
}

/* Takes out thousands separators, where they can be nothing else. */
static throng_status_t ungroup(throng_csv_t *csv, char *text, throng_error_t *err) {
    char *digits = text + (*text == '-' || *text == '+'), *first = digits;
    while (*first >= '0' && *first <= '9') first++;
    if (first == digits || first > digits + 3 || *digits == '0') return THRONG_OK;
    const size_t size = separator_bytes(first), step = size + 3;
    char *end = first;
    while (size && strncmp(end, first, size) == 0 && strspn(end + size, DIGITS) == 3) end += step;
    if (end == first || (*end && (*end == *first || !strchr(MARKS, *end)))) return THRONG_OK;
    if (strchr(MARKS, *first)) {
        const char decimal = other_mark(*first);
        if (throng_could_group(text) && csv->decimal != decimal && csv->grouping_seen != *first)
            return THRONG_OK;
        THRONG_TRY(settle_mark(csv, text, decimal, err));
        csv->grouping_seen = *first;
    }
    char *to = first;
    for (const char *group = first; group < end; group += step, to += 3)
        memmove(to, group + size, 3);
    memmove(to, end, strlen(end) + 1);
    return THRONG_OK;
}

static bool parse_real(throng_text_t text, throng_value_t *out) {
    if (out->type != THRONG_F32) return throng_number_parse_f64(text, &out->as.real);
    float narrow; /* by way of a double it would be rounded twice */
    if (!throng_number_parse_f32(text, &narrow)) return false;
    out->as.real = narrow;
    return true;
}

/* `text` is `cell` after tidying. It is read as `out->type`, with either decimal mark. */
static throng_status_t read_real(throng_csv_t *csv, const char *cell, char *text,
                                 throng_type_t wanted, throng_value_t *out, throng_error_t *err) {
    char *mark = strpbrk(text, MARKS);
    const char written = *(mark ? mark : text);
    if (mark) *mark = '.';
    if (strchr(text, '%'))
        return throng_fail(err, THRONG_E_INPUT,
                           "'%.80s' is a percentage; write the number that is meant, as 0.25 for "
                           "25%%",
                           cell);
    if (!parse_real((throng_text_t){text, strlen(text)}, out))
        return throng_fail(err, THRONG_E_INPUT,
                           "'%.80s' is not a number that %s can hold; write one within its range, "
                           "without units",
                           cell, throng_type_name(wanted));
    if (!mark) return THRONG_OK;
    *mark = written;
    if (csv->decimal || !throng_could_group(text)) return settle_mark(csv, cell, *mark, err);
    doubt_mark(csv, text, *mark);
    if (throng_type_is_real(wanted)) return THRONG_OK;
    return throng_fail(err, THRONG_E_INPUT,
                       "the '%c' in '%s' could mark decimals or thousands; write plain digits, or "
                       "for thousands in a population set decimal = \"%c\" where it is named",
                       *mark, text, other_mark(*mark));
}

static throng_status_t read_integer(throng_csv_t *csv, const char *cell, char *text,
                                    throng_value_t *out, throng_error_t *err) {
    const throng_type_t type = out->type;
    out->type = THRONG_I64;
    if (throng_number_parse_i64((throng_text_t){text, strlen(text)}, &out->as.integer))
        return throng_value_convert(out, type, err);
    out->type = THRONG_F64;
    THRONG_TRY(read_real(csv, cell, text, type, out, err));
    if (fabs(out->as.real) >= SHORTENED_FROM && strstr(text, "E+") && strpbrk(text, MARKS))
        return throng_fail(err, THRONG_E_INPUT,
                           "'%.80s' is how a spreadsheet shortens a long number, which loses its "
                           "last digits; save the column with all of them",
                           cell);
    if (!throng_is_whole(out->as.real) || fabs(out->as.real) >= 0x1p53)
        return throng_fail(
            err, THRONG_E_INPUT,
            "'%.80s' is not a whole number that %s can hold; write plain digits, or declare "
            "the variable as f64",
            cell, throng_type_name(type));
    return throng_value_convert(out, type, err);
}

static throng_status_t read_number(throng_csv_t *csv, const char *cell, bool may_group,
                                   throng_value_t *out, throng_error_t *err) {
    char buffer[DIGITS_MAX];
    const size_t size = strnlen(cell, sizeof buffer);
    if (size == sizeof buffer)
        return throng_fail(err, THRONG_E_INPUT,
                           "'%.40s...' is not a number of up to %d characters; shorten it", cell,
                           DIGITS_MAX - 1);
    char *text = throng_trim(memcpy(buffer, cell, size + 1));
    if (strncmp(text, "\u2212", 3) == 0) *(text += 2) = '-'; /* the typographer's minus */
    if (may_group) THRONG_TRY(ungroup(csv, text, err));
    return throng_type_is_real(out->type) ? read_real(csv, cell, text, out->type, out, err)
                                          : read_integer(csv, cell, text, out, err);
}

static throng_status_t read_entity(throng_csv_t *csv, const char *text, bool may_group,
                                   throng_value_t *out, throng_error_t *err) {
    *out = (throng_value_t){.type = THRONG_I64};
    if (!throng_name_same(text, "none") &&
        (read_number(csv, text, may_group, out, err) != THRONG_OK || out->as.integer < 0))
        return throng_fail(err, THRONG_E_INPUT,
                           "'%.80s' is not an id; write a whole number from 1, in plain digits",
                           text);
    out->type = THRONG_ENTITY;
    return THRONG_OK;
}

static throng_status_t read_single(throng_csv_t *csv, const throng_csv_cell_t *cell,
                                   throng_type_t type, bool may_group, throng_value_t *out,
                                   throng_error_t *err) {
    *out = (throng_value_t){.type = type};
    switch (type) {
    case THRONG_STR: out->as.text = (throng_text_t){cell->text, cell->size_bytes}; return THRONG_OK;
    case THRONG_BOOL: return read_bool(cell->text, out, err);
    case THRONG_ENTITY: return read_entity(csv, cell->text, may_group, out, err);
    default: return read_number(csv, cell->text, may_group, out, err);
    }
}

throng_status_t throng_csv_value(throng_csv_t *csv, const throng_csv_cell_t *cell,
                                 throng_type_t type, throng_value_t *out, throng_error_t *err) {
    return throng_type_is_list(type) ? throng_csv_list(csv, cell, type, out, err)
                                     : read_single(csv, cell, type, true, out, err);
}

throng_status_t throng_csv_item(throng_csv_t *csv, const throng_csv_cell_t *item,
                                throng_type_t type, throng_value_t *out, throng_error_t *err) {
    return read_single(csv, item, type, false, out, err);
}

static void doubt_text(const throng_csv_t *csv, bool comma, throng_error_t *out) {
    throng_error_set(out,
                     "the '%c' in '%s' could mark decimals or thousands; where the file is named, "
                     "set decimal = \"%c\" for decimals, or \"%c\" for thousands",
                     MARKS[comma], csv->doubts[comma].text, MARKS[comma], MARKS[!comma]);
}

/* With no other evidence, semicolons go with decimal commas and commas with points. Other
 * delimiters go with points too, but are not to be relied on. */
throng_status_t throng_csv_confirm(const throng_csv_t *csv, const throng_host_t *host,
                                   throng_error_t *err) {
    const bool commas = csv->mark_seen ? csv->mark_seen == ',' : csv->delimiter == ';',
               sure = csv->mark_seen || (csv->width > 1 && strchr(",;", csv->delimiter));
    const char *file = csv->place.file;
    if (csv->doubts[!commas].line) {
        doubt_text(csv, !commas, err);
        return throng_at((throng_place_t){file, csv->doubts[!commas].line}, THRONG_E_INPUT, err);
    }
    if (!sure && csv->doubts[commas].line) {
        doubt_text(csv, commas, err);
        throng_warn(host, (throng_place_t){file, csv->doubts[commas].line},
                    "%s. It is read as decimals", err->message);
    }
    if (csv->total_line)
        throng_warn(host, (throng_place_t){file, csv->total_line},
                    "this row is named like a total, and is read as data; if it sums up the "
                    "others, remove it");
    if (csv->footer_line)
        throng_warn(host, (throng_place_t){file, csv->footer_line},
                    "from here on the rows have only a first cell, and are read as data; if they "
                    "are notes, remove them or start them with '# '");
    return THRONG_OK;
}
