/* The lines of a CSV file, and the cells of a row. */
#ifndef SDK_CSV_SPLIT_H
#define SDK_CSV_SPLIT_H

#include <throng/sdk/csv.h>

/* Moves `line` on. While `searching` it keeps each one, and lowering `next_kept` goes back. */
throng_status_t throng_csv_next_line(throng_csv_t *csv, bool *got, throng_error_t *err);
/* Frees a range of the kept lines. What followed it comes next. */
void throng_csv_forget_lines(throng_csv_t *csv, uint32_t first, uint32_t end);

/* Splits the row that starts at `line`, and leaves that at the row's last. If a quote is to blame
 * for a refusal, it sets `misquoted`, and the row has the cells before that one. */
throng_status_t throng_csv_split(throng_csv_t *csv, throng_error_t *err);
/* The number of cells up to the last that holds something. */
uint32_t throng_csv_used_width(const throng_csv_t *csv);

#endif
