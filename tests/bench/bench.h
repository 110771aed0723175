/* Benchmarks. Each figure is a ratio of two things timed in turn, over several rounds. */
#ifndef BENCH_H
#define BENCH_H

#include "support/process.h"

#include <stdbool.h>

enum { ROUNDS = 7 };

typedef enum { AT_MOST, AT_LEAST, NO_TARGET } bound_t;

/* Prints the median and the range of one value from each round, beside its target. */
void report(const char *what, const double values[ROUNDS], bound_t bound, double target);
/* Ends the program unless `holds`: a figure for wrong work would mean nothing. */
void insist(bool holds, const char *complaint);

void bench_flocking(void);
void bench_iteration(void);

#endif
