/* The mean of each metric over the runs of one combination, with its 95% confidence interval. */
#ifndef SWEEP_MEANS_H
#define SWEEP_MEANS_H

#include "sweep.h"

#include <throng/sdk/plot.h>

/* Welford's running mean and sum of squared deviations. Starts zeroed. */
typedef struct moments {
    double count, mean, squares;
} moments_t;

/* The mean is NaN without a finite value, and the margin is 0 with only one. */
throng_estimate_t moments_estimate(moments_t moments, uint64_t tick);

/* Over each run's last row, into a moments_t for each metric. Gives the number of finished runs. */
uint32_t means_at_end(const sweep_t *sweep, uint32_t combination, moments_t *out);
/* Over time, as a band for each metric, in `arena`. Null when memory runs out. */
throng_band_t *means_by_tick(const sweep_t *sweep, uint32_t combination, throng_arena_t *arena);

#endif
