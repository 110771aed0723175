#include "support/sandbox.h"

#include <float.h>
#include <math.h>
#include <throng/sdk/random.h>
#include <throng/sdk/sum.h>

TestSuite(sum, .timeout = 60);

static double mean_of(uint64_t divisor, const double *terms, size_t count) {
    throng_sum_t sum = {0};
    throng_sum_add(&sum, terms, count);
    return throng_sum_mean(&sum, divisor);
}

#define MEAN(divisor, ...)                                                                         \
    mean_of(divisor, (const double[]){__VA_ARGS__}, COUNT(((const double[]){__VA_ARGS__})))
#define TOTAL(...) MEAN(1, __VA_ARGS__)

Test(sum, known_values) {
    cr_expect(TOTAL(1e16, 1, -1e16) == 1 && TOTAL(1, 1e16, -1e16) == 1 &&
              TOTAL(-1e16, 1, 1e16) == 1);
    cr_expect(TOTAL(0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1) == 1);
    cr_expect(TOTAL(DBL_MAX, DBL_MAX, -DBL_MAX) == DBL_MAX && MEAN(2, DBL_MAX, DBL_MAX) == DBL_MAX);
    cr_expect(TOTAL(DBL_MAX, DBL_TRUE_MIN, -DBL_MAX) == DBL_TRUE_MIN);
    cr_expect(TOTAL(-1, 1) == 0 && !signbit(TOTAL(-0.0)));
}

Test(sum, it_rounds_once_and_to_even) {
    cr_expect(TOTAL(0x1p53, 1) == 0x1p53 && TOTAL(0x1p53, 3) == 0x1p53 + 4);
    cr_expect(TOTAL(0x1p53, 1, DBL_TRUE_MIN) == 0x1p53 + 2 &&
              TOTAL(-0x1p53, -1, -1e-300) == -0x1p53 - 2);
    cr_expect(MEAN(2, DBL_TRUE_MIN) == 0 && MEAN(2, 3 * DBL_TRUE_MIN) == 2 * DBL_TRUE_MIN);
    cr_expect(MEAN(3, 0.1, 0.1, 0.1) == 0.1); /* the rounded sum over 3 is not */
}

Test(sum, a_float_is_not_rounded_by_way_of_a_double) {
    throng_sum_t sum = {0}, tiny = {0};
    throng_sum_add(&sum, (const double[]){1, 0x1p-24, 0x1p-60}, 3);
    throng_sum_add(&tiny, (const double[]){0x1p-150, 0x1p-300}, 2);
    cr_expect(throng_sum_total_f32(&sum) == 1 + 0x1p-23F &&
              throng_sum_total_f32(&tiny) == 0x1p-149F);
}

Test(sum, infinities_and_nan) {
    cr_expect(TOTAL(1, INFINITY) == INFINITY && TOTAL(-DBL_MAX, -DBL_MAX) == -INFINITY);
    cr_expect(isnan(TOTAL(INFINITY, -INFINITY)) && isnan(TOTAL(NAN, 1)) && isnan(MEAN(0, 1)));
}

Test(sum, integers_overflow_only_at_the_end) {
    throng_sum_t sum = {0};
    int64_t total;
    throng_sum_add_integers(&sum, (const int64_t[]){INT64_MIN, INT64_MIN}, 2);
    cr_expect_not(throng_sum_integer(&sum, &total));
    throng_sum_add_integers(&sum, (const int64_t[]){INT64_MAX, 1}, 2);
    cr_expect(throng_sum_integer(&sum, &total) && total == INT64_MIN);
}

/* The processor rounds one addition or division correctly, so it can judge those. */
Test(sum, it_agrees_with_the_processor_and_cancels_in_any_order) {
    enum { TERMS = 3000 };
    for (uint64_t seed = 0; seed < 200; seed++) {
        throng_random_t random = throng_random_for(seed, 0);
        const int scale = (int)throng_random_between(&random, -1070, 900);
        double terms[TERMS];
        for (size_t i = 0; i < TERMS; i++)
            terms[i] = ldexp(throng_random_uniform(&random, seed % 2 ? -1 : 0.5, 1),
                             scale + (int)throng_random_below(&random, 1 + seed / 2));
        throng_sum_t whole = {0}, negated = {0};
        throng_sum_add(&whole, terms, TERMS);
        for (size_t i = TERMS - 1; i >= 2; i--) {
            throng_sum_add(&negated, &(double){-terms[i]}, 1);
            if (TOTAL(terms[i], terms[i - 1]) != terms[i] + terms[i - 1] ||
                MEAN(i, terms[i]) != terms[i] / (double)i)
                cr_assert_fail("seed %lu, term %zu", seed, i);
        }
        throng_sum_merge(&whole, &negated);
        cr_assert(throng_sum_total(&whole) == terms[0] + terms[1], "seed %lu", seed);
    }
}
