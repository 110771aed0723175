/* sweep.csv: the journal's rows in the order of the runs, whichever finished first. */
#include "sweep.h"

#include <string.h>
#include <throng/sdk/csv.h>

static void write_heading(const sweep_t *sweep, FILE *out) {
    THRONG_EACH(axis, &sweep->plan.axes) fprintf(out, "%s,", axis->name);
    fputs("seed,tick", out);
    THRONG_EACH(metric, &sweep->metrics) {
        fputc(',', out);
        throng_csv_write_string(out, *metric);
    }
    fputc('\n', out);
}

void table_write(const sweep_t *sweep, FILE *out) {
    write_heading(sweep, out);
    for (uint32_t run = 0; run < sweep->plan.runs && !ferror(out); run++) {
        const char *prefix;
        const throng_text_t rows = journal_rows(&sweep->journal, run, &prefix);
        for (const char *row = rows.data, *next; row < rows.data + rows.size_bytes; row = next) {
            next = (const char *)rawmemchr(row, '\n') + 1;
            fputs_unlocked(prefix, out);
            fwrite_unlocked(row, 1, (size_t)(next - row), out);
        }
    }
}
