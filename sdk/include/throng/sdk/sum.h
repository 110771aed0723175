/* Exact sums. Nothing is rounded until the result is read, so neither the order of the terms nor
 * their division among threads can change it. */
#ifndef THRONG_SDK_SUM_H
#define THRONG_SDK_SUM_H

#include <stdbool.h>
#include <throng/value.h>

THRONG_BEGIN_C

/* Enough 32-bit digits for 2^64 terms of any size that a double has. */
enum { THRONG_SUM_DIGITS = 68 };

/* A fixed-point number in units of 2^-1074. It starts zeroed. */
typedef struct throng_sum {
    int64_t digits[THRONG_SUM_DIGITS]; /* the spare bits of each hold carries until they are due */
    uint32_t uncarried;                /* terms added since the last carry */
    uint32_t specials;                 /* which of NaN and the infinities were among the terms */
} throng_sum_t;

void throng_sum_add(throng_sum_t *sum, const double *terms, size_t count);
void throng_sum_add_integers(throng_sum_t *sum, const int64_t *terms, size_t count);
void throng_sum_add_value(throng_sum_t *sum, throng_value_t number);
void throng_sum_merge(throng_sum_t *sum, const throng_sum_t *other);

/* The nearest double, ties to even. A sum of exactly zero is +0. */
double throng_sum_total(const throng_sum_t *sum);
float throng_sum_total_f32(const throng_sum_t *sum);
/* The nearest double to the exact quotient; NaN when `count` is 0. */
double throng_sum_mean(const throng_sum_t *sum, uint64_t count);
/* For a sum of integers. False when it does not fit. */
bool throng_sum_integer(const throng_sum_t *sum, int64_t *out);

THRONG_END_C

#endif
