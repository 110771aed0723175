#include "bench.h"

#include <stdlib.h>
#include <string.h>

static int ascending(const void *a, const void *b) {
    const double first = *(const double *)a, second = *(const double *)b;
    return (first > second) - (first < second);
}

void report(const char *what, const double values[ROUNDS], bound_t bound, double target) {
    double sorted[ROUNDS];
    memcpy(sorted, values, sizeof sorted);
    qsort(sorted, ROUNDS, sizeof *sorted, ascending);
    const double median = sorted[ROUNDS / 2];
    printf("%-52s %7.2f  %-18s", what, median,
           format("(%.2f to %.2f)", sorted[0], sorted[ROUNDS - 1]));
    if (bound != NO_TARGET)
        printf(" %s %g: %s", bound == AT_MOST ? "at most" : "at least", target,
               (bound == AT_MOST ? median <= target : median >= target) ? "met" : "MISSED");
    putchar('\n');
    fflush(stdout);
}

void insist(bool holds, const char *complaint) {
    if (holds) return;
    fprintf(stderr, "bench: %s\n", complaint);
    exit(EXIT_FAILURE);
}

int main(int argc, char **argv) {
    const char *only = argc > 1 ? argv[1] : NULL;
    const bool flocking = !only || strcmp(only, "flocking") == 0,
               iteration = !only || strcmp(only, "iteration") == 0;
    insist(argc <= 2 && (flocking || iteration), "name flocking, iteration, or nothing for both");
    printf("Median and range of %d rounds\n", ROUNDS);
    if (flocking) bench_flocking();
    if (iteration) bench_iteration();
    return EXIT_SUCCESS;
}
