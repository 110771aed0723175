#include "plot.h"

#include <math.h>
#include <string.h>

enum { BINS_MAX = 1024, PLOT_WIDTH = 440, PLOT_HEIGHT = 200, LABELS = 5 };
enum { MARGIN_LEFT = 72, MARGIN_TOP = 10, MARGIN_RIGHT = 24, MARGIN_BOTTOM = 26 };

void html_text(FILE *out, const char *text) {
    for (; *text; text++) {
        if (strchr("&<>\"'", *text))
            fprintf(out, "&#%d;", *text);
        else
            fputc(*text, out);
    }
}

/* Halving first keeps the difference of two huge values finite. */
double axes_share(const axes_t *axes, int side, double value) {
    return (value / 2 - axes->low[side] / 2) / (axes->high[side] / 2 - axes->low[side] / 2);
}

/* Tenths, by way of integers, so that no locale can put a comma in. */
static void write_length(FILE *out, double length) {
    const long tenths = lround(fmin(fmax(length, 0), 1e6) * 10);
    fprintf(out, "%ld.%ld", tenths / 10, tenths % 10);
}

void axes_point(FILE *out, const axes_t *axes, double x, double y) {
    write_length(out, axes_share(axes, 0, x) * axes->width);
    fputc(' ', out);
    write_length(out, (1 - axes_share(axes, 1, y)) * axes->height);
}

void axes_make_room(axes_t *axes, int side) {
    double *low = &axes->low[side], *high = &axes->high[side];
    if (*low > *high) *low = 0, *high = 1;
    const double size = fmax(fabs(*low), fabs(*high));
    if (*high - *low > fmax(size * 1e-9, 1e-300)) return;
    const double room = size > 1e-290 ? size / 10 : 1;
    *low -= room;
    *high += room;
}

/* Labels one side at multiples of 1, 2 or 5 times a power of ten. */
static void label_side(FILE *out, const axes_t *axes, int side) {
    const double rough = axes->high[side] / LABELS - axes->low[side] / LABELS,
                 power = pow(10, floor(log10(rough)));
    double step = power * (rough > 5 * power ? 10 : rough > 2 * power ? 5 : rough > power ? 2 : 1);
    if (side == 0 && axes->whole_x) step = fmax(step, 1);
    const double size = fmax(fabs(axes->low[side]), fabs(axes->high[side]));
    const int digits = (int)fmin(fmax(log10(size / step) + 2, 7), 17);
    for (int i = 0; i <= LABELS; i++) {
        const double value = (ceil(axes->low[side] / step) + i) * step;
        if (!(value <= axes->high[side] + step / 1e6)) break;
        const double share = axes_share(axes, side, value);
        const long at = lround(side ? (1 - share) * axes->height : share * axes->width);
        if (side)
            fprintf(out,
                    "<path class=\"grid\" d=\"M0 %ldh%d\"/><text x=\"-8\" y=\"%ld\" "
                    "text-anchor=\"end\">",
                    at, axes->width, at + 4);
        else
            fprintf(out,
                    "<path class=\"grid\" d=\"M%ld 0v%d\"/><text x=\"%ld\" y=\"%d\" "
                    "text-anchor=\"middle\">",
                    at, axes->height, at, axes->height + 18);
        fprintf(out, "%.*g</text>\n", digits, value);
    }
}

void axes_open(FILE *out, const axes_t *axes, const char *label) {
    fprintf(out, "<svg viewBox=\"%d %d %d %d\" role=\"img\" aria-label=\"", -MARGIN_LEFT,
            -MARGIN_TOP, axes->width + MARGIN_LEFT + MARGIN_RIGHT,
            axes->height + MARGIN_TOP + MARGIN_BOTTOM);
    html_text(out, label);
    fputs("\">\n", out);
    label_side(out, axes, 0);
    label_side(out, axes, 1);
    fprintf(out, "<rect class=\"frame\" width=\"%d\" height=\"%d\"/>\n", axes->width, axes->height);
}

static void bin_merge(bin_t *bin, bin_t other) {
    if (isnan(bin->lowest.value) || other.lowest.value < bin->lowest.value)
        bin->lowest = other.lowest;
    if (isnan(bin->highest.value) || other.highest.value > bin->highest.value)
        bin->highest = other.highest;
}

bool series_add(series_t *series, uint64_t tick, double value) {
    const sample_t sample = {tick, isfinite(value) ? value : NAN};
    bin_t *bins = series->bins.items;
    if (series->samples >> series->shift == BINS_MAX) {
        for (size_t i = 0; i < BINS_MAX / 2; i++) {
            bins[i] = bins[2 * i];
            bin_merge(&bins[i], bins[2 * i + 1]);
        }
        series->bins.count = BINS_MAX / 2;
        series->shift++;
    }
    series->last_tick = tick;
    const uint64_t index = series->samples++ >> series->shift;
    if (index == series->bins.count) return THRONG_PUSH(&series->bins, (bin_t){sample, sample});
    bin_merge(&bins[index], (bin_t){sample, sample});
    return true;
}

void series_plot(FILE *out, const series_t *series, const char *label) {
    axes_t axes = {PLOT_WIDTH,
                   PLOT_HEIGHT,
                   {0, INFINITY},
                   {fmax((double)series->last_tick, 1), -INFINITY},
                   true};
    THRONG_EACH(bin, &series->bins) {
        axes.low[1] = fmin(axes.low[1], bin->lowest.value);
        axes.high[1] = fmax(axes.high[1], bin->highest.value);
    }
    axes_make_room(&axes, 1);
    axes_open(out, &axes, label);

    /* Each stretch of finite values is a line, which its round caps show even as one point. */
    fputs("<path class=\"line\" d=\"", out);
    bool drawing = false;
    THRONG_EACH(bin, &series->bins) {
        const bool rises = bin->lowest.tick <= bin->highest.tick;
        const sample_t ends[] = {rises ? bin->lowest : bin->highest,
                                 rises ? bin->highest : bin->lowest};
        const int count = isnan(ends[0].value)                      ? 0
                          : drawing && ends[0].tick == ends[1].tick ? 1
                                                                    : 2;
        for (int i = 0; i < count; i++) {
            fputc(drawing || i ? 'L' : 'M', out);
            axes_point(out, &axes, (double)ends[i].tick, ends[i].value);
        }
        drawing = count > 0;
    }
    fputs("\"/></svg>\n", out);
}
