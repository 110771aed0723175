/* Pieces of the report: escaped text, axes, and plots of a value over time, all in inline SVG. */
#ifndef RECORDER_PLOT_H
#define RECORDER_PLOT_H

#include <stdio.h>
#include <throng/sdk/list.h>

void html_text(FILE *out, const char *text);

/* A rectangle of the picture, and the range of values along each of its sides. */
typedef struct axes {
    int width, height;
    double low[2], high[2];
    bool whole_x; /* label only whole numbers */
} axes_t;

/* Opens an <svg> whose origin is the top left corner of the rectangle, and draws the axes. */
void axes_open(FILE *out, const axes_t *axes, const char *label);
/* Where a value lies along side 0 or 1, from 0 to 1. */
double axes_share(const axes_t *axes, int side, double value);
/* Writes "x y" in the picture's coordinates. */
void axes_point(FILE *out, const axes_t *axes, double x, double y);
/* Widens a range that is empty or a single value. */
void axes_make_room(axes_t *axes, int side);

typedef struct sample {
    uint64_t tick;
    double value;
} sample_t;

/* The extremes of some ticks; NaN if none was finite. */
typedef struct bin {
    sample_t lowest, highest;
} bin_t;

/* A value over any number of ticks, in bounded memory and with every spike kept. Starts zeroed. */
typedef struct series {
    THRONG_LIST(bin_t) bins;
    uint64_t samples, last_tick;
    uint32_t shift; /* a bin holds 2^shift samples */
} series_t;

/* False when memory runs out. */
bool series_add(series_t *series, uint64_t tick, double value);
void series_plot(FILE *out, const series_t *series, const char *label);

#endif
