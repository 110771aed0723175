#include "support/sandbox.h"

#include <stdlib.h>
#include <throng/sdk/maths.h>
#include <throng/sdk/random.h>

TestSuite(random, .timeout = 60);

Test(random, known_values) {
    throng_random_t splitmix = {0}; /* the generator's published sequence from 0 */
    cr_expect(throng_random_bits(&splitmix) == 0xe220a8397b1dcdaf);
    cr_expect(throng_random_bits(&splitmix) == 0x6e789e6aa1b965f4);
    throng_random_t keyed = throng_random_for(throng_key(1, "system", "fly"), 7);
    cr_expect(throng_random_bits(&keyed) == 0xf7f2263b2fe1835d);
}

/* Pairs of draws must fill a 16 by 16 table evenly: chi-squared has mean 255 and deviation 23. */
Test(random, neighbouring_ids_keys_and_draws_are_independent) {
    enum { PAIRS = 256000 };
    for (uint64_t differ = 0; differ < 4; differ++) {
        double table[256] = {0}, chi2 = 0;
        for (uint64_t i = 0; i < PAIRS; i++) {
            const uint64_t tick = i % 500, id = i / 500;
            throng_random_t a = throng_random_for(throng_key_with(1, 2 * tick), 2 * id);
            throng_random_t b =
                differ == 3 ? throng_random_for(throng_key_with(1, 2 * id + 1), 2 * tick)
                            : throng_random_for(throng_key_with(1, 2 * tick + (differ == 1)),
                                                2 * id + (differ == 2));
            if (differ == 0) throng_random_bits(&b);
            table[throng_random_below(&a, 16) * 16 + throng_random_below(&b, 16)]++;
        }
        for (size_t i = 0; i < 256; i++) chi2 += pow(table[i] - PAIRS / 256.0, 2) / (PAIRS / 256.0);
        cr_expect(chi2 > 165 && chi2 < 350, "case %lu: %g", differ, chi2);
    }
}

Test(random, ranges_hold_at_their_extremes) {
    throng_random_t random = throng_random_for(1, 1);
    int low_third = 0, negative = 0;
    for (int i = 0; i < 3000; i++) {
        cr_assert(throng_random_uniform(&random, 1, nextafter(1, 2)) == 1 &&
                  throng_random_between(&random, 5, 5) == 5);
        negative += throng_random_between(&random, INT64_MIN, INT64_MAX) < 0;
        low_third +=
            throng_random_below(&random, UINT64_C(3) << 62) % 3 == 0; /* half, were none rejected */
    }
    cr_expect(abs(negative - 1500) < 150 && abs(low_third - 1000) < 150);
}

Test(random, maths_is_close_to_the_c_library) {
    throng_random_t random = throng_random_for(2, 1);
    for (int i = 0; i < 1000; i++) {
        const double x = throng_random_uniform(&random, 0.01, 20),
                     y = throng_random_uniform(&random, -5, 5);
        const double ours[] = {throng_sin(x),     throng_cos(x),    throng_exp(y),
                               throng_log(x),     throng_pow(x, y), throng_atan2(y, x),
                               throng_hypot(x, y)};
        const double theirs[] = {sin(x),    cos(x),      exp(y),     log(x),
                                 pow(x, y), atan2(y, x), hypot(x, y)};
        for (size_t f = 0; f < COUNT(ours); f++)
            cr_assert(fabs(ours[f] / theirs[f] - 1) < 5e-16, "function %zu of %g, %g", f, x, y);
    }
}
