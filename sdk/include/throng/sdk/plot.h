/* Axes, and plots of values over time, in inline SVG for a page from html.h. */
#ifndef THRONG_SDK_PLOT_H
#define THRONG_SDK_PLOT_H

#include <stdio.h>
#include <throng/sdk/list.h>

THRONG_BEGIN_C

/* A rectangle of the picture, and the range of values along each of its sides. */
typedef struct throng_axes {
    int width, height;
    double low[2], high[2];
    bool whole_x; /* label only whole numbers */
} throng_axes_t;

/* Opens an <svg> whose origin is the top left corner of the rectangle, and draws the axes. */
void throng_axes_open(FILE *out, const throng_axes_t *axes, const char *label);
/* Where a value lies along side 0 or 1, from 0 to 1. */
double throng_axes_share(const throng_axes_t *axes, int side, double value);
/* Writes "x y" in the picture's coordinates. */
void throng_axes_point(FILE *out, const throng_axes_t *axes, double x, double y);
/* Widens a range that is empty or a single value. */
void throng_axes_make_room(throng_axes_t *axes, int side);

typedef struct throng_sample {
    uint64_t tick;
    double value;
} throng_sample_t;

/* The extremes of some ticks; NaN if none was finite. */
typedef struct throng_bin {
    throng_sample_t lowest, highest;
} throng_bin_t;

/* A value over any number of ticks, in bounded memory and with every spike kept. Starts zeroed. */
typedef struct throng_series {
    THRONG_LIST(throng_bin_t) bins;
    uint64_t samples, last_tick;
    uint32_t shift; /* a bin holds 2^shift samples */
} throng_series_t;

/* False when memory runs out. */
bool throng_series_add(throng_series_t *series, uint64_t tick, double value);
void throng_series_plot(FILE *out, const throng_series_t *series, const char *label);

/* A mean, give or take `margin`. One that is not finite leaves a gap. */
typedef struct throng_estimate {
    uint64_t tick;
    double mean, margin;
} throng_estimate_t;

typedef struct throng_band {
    const throng_estimate_t *points; /* by tick */
    uint32_t count;
} throng_band_t;

/* Draws each as a line in a shaded band, in the page's colours in turn. */
void throng_bands_plot(FILE *out, const throng_band_t *bands, uint32_t count, const char *label);

THRONG_END_C

#endif
