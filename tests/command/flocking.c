/* The flocking model against its rules. */
#include "support/sandbox.h"

#include <math.h>

SUITE(flocking);

enum { X = 2, VX = 4, NEIGHBOURS = 6, COLUMNS };

/* The rules, one bird at a time. */
static void fly(const double *all, size_t birds, const double *bird, double *after) {
    double seen = 0, pull[2] = {0};
    for (const double *other = all; other < all + birds * COLUMNS; other += COLUMNS) {
        const double d[] = {remainder(other[X] - bird[X], 60),
                            remainder(other[X + 1] - bird[X + 1], 60)};
        const double distance = hypot(d[0], d[1]);
        if (other == bird || distance > 5) continue;
        seen++;
        for (int i = 0; i < 2; i++)
            pull[i] += 0.03 * d[i] - (distance < 1 ? 0.015 * d[i] : 0) + 0.05 * other[VX + i];
    }
    for (int i = 0; i < 2; i++) after[VX + i] = bird[VX + i] + (seen > 0 ? pull[i] / seen : 0);
    const double speed = hypot(after[VX], after[VX + 1]);
    for (int i = 0; i < 2; i++)
        after[X + i] = fmod(bird[X + i] + (after[VX + i] /= speed) + 60, 60);
    after[NEIGHBOURS] = seen;
}

Test(flocking, a_tick_follows_the_rules) {
    RUN(CONFIGS "/flocking.ini", "--param", "birds=300", "--param", "side=60", "--ticks", "7",
        "--dump", "before.csv");
    RUN(CONFIGS "/flocking.ini", "--param", "birds=300", "--param", "side=60", "--ticks", "8",
        "--dump", "after.csv");
    size_t birds;
    const double *before = read_numbers("before.csv", COLUMNS, &birds),
                 *after = read_numbers("after.csv", COLUMNS, &birds);
    cr_assert(birds == 300);
    for (size_t at = 0; at < birds * COLUMNS; at += COLUMNS) {
        double wanted[COLUMNS];
        fly(before, birds, before + at, wanted);
        for (size_t column = X; column < COLUMNS; column++)
            cr_assert_float_eq(after[at + column], wanted[column], 1e-12);
    }
}

Test(flocking, birds_start_uniformly_with_unit_speed) {
    const outcome_t outcome = RUN(CONFIGS "/flocking.ini", "--param", "birds=100000", "--param",
                                  "side=600", "--ticks", "1");
    cr_expect_float_eq(metric_of(outcome, "neighbours"), 99999 * M_PI * 25 / (600 * 600), 0.1);
    cr_expect(metric_of(outcome, "polarisation") < 0.01);
    cr_expect_float_eq(metric_of(RUN(CONFIGS "/flocking.ini", "--param", "birds=1", "--ticks", "0"),
                                 "polarisation"),
                       1, 1e-15);
}

Test(flocking, a_dump_flies_on_as_if_never_stopped) {
    RUN(CONFIGS "/flocking.ini", "--param", "birds=30000", "--param", "side=350", "--ticks", "3",
        "--dump", "birds.csv");
    cr_expect_str_eq(hash_of(RUN(CONFIGS "/flocking-csv.ini", "--param", "file=birds.csv",
                                 "--param", "side=350", "--ticks", "2")),
                     hash_of(RUN(CONFIGS "/flocking.ini", "--param", "birds=30000", "--param",
                                 "side=350", "--ticks", "5")));
}

Test(flocking, odd_flocks_fly) {
    cr_expect(metric_of(RUN(CONFIGS "/flocking-csv.ini", "--ticks", "1"), "neighbours") ==
              12.0 / 5);
    cr_expect(isnan(metric_of(RUN(CONFIGS "/flocking.ini", "--param", "birds=0"), "neighbours")));
    write_file("lost.csv", "position.x,position.y,velocity.x,velocity.y\n1,1,nan,0\n");
    expect_error(TRY(CONFIGS "/flocking-csv.ini", "--param", "file=lost.csv"), 1, "throng: tick 1",
                 "position.x is nan");
    write_file(
        "still.csv",
        "components,position.x,position.y,velocity.x,velocity.y\nposition velocity,1,1,0,0\n");
    cr_expect(metric_of(RUN(CONFIGS "/flocking-csv.ini", "--param", "file=still.csv"),
                        "polarisation") == 0);
}
