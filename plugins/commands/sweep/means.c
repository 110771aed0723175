#include "means.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <throng/sdk/number.h>

enum { STEPS_MAX = 250 };

/* The 97.5th percentile of Student's t: from a table, and then from its Cornish-Fisher series. */
static double student(double freedom) {
    static const double FIRST[] = {12.7062, 4.3027, 3.1824, 2.7764, 2.5706,
                                   2.4469,  2.3646, 2.3060, 2.2622, 2.2281};
    const size_t index = (size_t)freedom - 1;
    if (index < THRONG_COUNT(FIRST)) return FIRST[index];
    return 1.959964 + (2.372272 + (2.822499 + 2.555850 / freedom) / freedom) / freedom;
}

throng_estimate_t moments_estimate(moments_t moments, uint64_t tick) {
    const double count = moments.count;
    return (throng_estimate_t){
        tick, count > 0 ? moments.mean : NAN,
        count > 1 ? student(count - 1) * sqrt(moments.squares / (count - 1) / count) : 0};
}

static void moments_add(moments_t *moments, double value) {
    if (!isfinite(value)) return;
    const double deviation = value - moments->mean;
    moments->mean += deviation / ++moments->count;
    moments->squares += deviation * (value - moments->mean);
}

/* Every row is a tick, then a comma and a cell for each metric, then a newline. */

static uint64_t tick_of(const char *row) { return strtoull(row, NULL, 10); }

static void add_row(const char *row, moments_t *metrics) {
    for (row += strcspn(row, ",\n"); *row++ == ','; metrics++) {
        const throng_text_t cell = {row, strcspn(row, ",\n")};
        double value;
        if (!throng_number_parse_f64(cell, &value)) value = *row == 't'; /* "true" or "false" */
        moments_add(metrics, value);
        row += cell.size_bytes;
    }
}

static throng_text_t rows_of(const sweep_t *sweep, uint32_t combination, uint32_t replicate) {
    const char *prefix;
    return journal_rows(&sweep->journal, combination * sweep->plan.seeds.count + replicate,
                        &prefix);
}

/* Null for a run that has not finished. */
static const char *last_row(throng_text_t rows) {
    if (rows.size_bytes == 0) return NULL;
    const char *before = memrchr(rows.data, '\n', rows.size_bytes - 1);
    return before ? before + 1 : rows.data;
}

uint32_t means_at_end(const sweep_t *sweep, uint32_t combination, moments_t *out) {
    uint32_t finished = 0;
    memset(out, 0, sweep->metrics.count * sizeof *out);
    for (uint32_t i = 0; i < sweep->plan.seeds.count; i++) {
        const char *row = last_row(rows_of(sweep, combination, i));
        if (row) add_row(row, out), finished++;
    }
    return finished;
}

/* The ticks to plot: multiples of `stride`, and the last of the longest run. The odd last tick of a
 * shorter run is left out, as no other run has a row there to average it with. */
typedef struct grid {
    uint64_t stride, last;
    uint32_t count;
} grid_t;

static grid_t choose_grid(const sweep_t *sweep, uint32_t combination) {
    grid_t grid = {0};
    for (uint32_t i = 0; i < sweep->plan.seeds.count; i++) {
        const char *row = last_row(rows_of(sweep, combination, i));
        if (row && tick_of(row) > grid.last) grid.last = tick_of(row);
    }
    grid.stride = (grid.last / sweep->every / (STEPS_MAX + 1) + 1) * sweep->every;
    grid.count = (uint32_t)((grid.last + grid.stride - 1) / grid.stride) + 1;
    return grid;
}

static void add_run(throng_text_t rows, grid_t grid, uint32_t metrics, moments_t *points) {
    for (const char *row = rows.data; row < rows.data + rows.size_bytes;
         row = (const char *)rawmemchr(row, '\n') + 1) {
        const uint64_t tick = tick_of(row);
        if (tick == grid.last)
            add_row(row, points + (size_t)(grid.count - 1) * metrics);
        else if (tick % grid.stride == 0)
            add_row(row, points + tick / grid.stride * metrics);
    }
}

throng_band_t *means_by_tick(const sweep_t *sweep, uint32_t combination, throng_arena_t *arena) {
    const grid_t grid = choose_grid(sweep, combination);
    const uint32_t metrics = sweep->metrics.count;
    moments_t *moments = THRONG_NEW(arena, moments_t, (size_t)grid.count * metrics);
    throng_estimate_t *points = THRONG_NEW(arena, throng_estimate_t, (size_t)grid.count * metrics);
    throng_band_t *bands = THRONG_NEW(arena, throng_band_t, metrics);
    if (!moments || !points || !bands) return NULL;
    for (uint32_t i = 0; i < sweep->plan.seeds.count; i++)
        add_run(rows_of(sweep, combination, i), grid, metrics, moments);
    for (uint32_t metric = 0; metric < metrics; metric++) {
        bands[metric] = (throng_band_t){points, grid.count};
        for (size_t i = 0; i < grid.count; i++)
            *points++ = moments_estimate(moments[i * metrics + metric],
                                         i + 1 < grid.count ? i * grid.stride : grid.last);
    }
    return bands;
}
