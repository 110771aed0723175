/* A million birds for 20 ticks: the real command against baselines/flocking.c. */
#include "bench.h"

#include <math.h>

static double number(const json_t *object, const char *key) {
    return json_number_value(json_object_get(object, key));
}

/* Throng's time over the baseline's. Their birds differ, but must have been about as crowded. */
static double race(const char *threads, const char *vector, outcome_t *ours) {
    const outcome_t theirs = process_run(
        WORDS(BINARY_DIR "/tests/bench/baseline-flocking", "1000000", "2000", "5", "20", threads));
    *ours = process_run(WORDS(THRONG_COMMAND, "run", CONFIGS "/flocking.ini", "--ticks", "20",
                              "--threads", threads, "--set", vector, "--json"));
    insist(theirs.json, theirs.err);
    insist(ours->json, ours->err);
    insist(fabs(number(json_object_get(ours->json, "metrics"), "neighbours") -
                number(theirs.json, "neighbours")) < 0.1,
           "the two flocks did different work");
    return number(ours->json, "seconds") / number(theirs.json, "seconds");
}

void bench_flocking(void) {
    double one[ROUNDS], two[ROUNDS], speed_up[ROUNDS], bytes[ROUNDS], tick_ms[ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        outcome_t single, pair;
        one[round] = race("1", "host.vector=auto", &single);
        two[round] = race("2", "host.vector=auto", &pair);
        speed_up[round] = number(single.json, "seconds") / number(pair.json, "seconds");
        bytes[round] = (double)pair.peak_kib * 1024 / 1e6;
        tick_ms[round] = number(pair.json, "seconds") / 20 * 1000;
    }
    report("flocking, 1 thread: time over the baseline's", one, AT_MOST, 1.75);
    report("flocking, 2 threads: time over the baseline's", two, AT_MOST, 1.75);
    report("flocking: speed of 2 threads over 1", speed_up, AT_LEAST, 1.7);
    report("flocking: peak bytes a bird", bytes, AT_MOST, 200);
    report("flocking, 2 threads: milliseconds a tick", tick_ms, NO_TARGET, 0);

#ifdef __x86_64__
    if (!__builtin_cpu_supports("avx512vl")) return;
    outcome_t narrow;
    for (int round = 0; round < ROUNDS; round++)
        two[round] = race("2", "host.vector=avx2", &narrow);
    report("flocking, 2 threads, held to AVX2: the same ratio", two, NO_TARGET, 0);
#endif
}
