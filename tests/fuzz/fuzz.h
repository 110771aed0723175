/* What a fuzzer's target defines, and how it reports a finding. */
#ifndef TESTS_FUZZ_H
#define TESTS_FUZZ_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* Takes one input, and returns 0. */
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size_bytes);

/* Aborts unless it holds. It explains on standard output, since the fuzzer closes the other. */
static inline void insist_or_show(bool holds, const char *text) {
    if (holds) return;
    dprintf(STDOUT_FILENO, "%s\n", text);
    abort();
}

#define insist(condition) insist_or_show(condition, "does not hold: " #condition)

/* Sections, keys and values of a launch. Low budgets keep each script quick. */
#define LOW_BUDGETS                                                                                \
    {"service.machine", "instructions", "3000"}, {"service.machine", "commands", "20"},            \
        {"service.machine", "text_kib", "2"}, {"service.machine", "entities", "100"},              \
        {"service.machine", "run_mib", "1"}, {                                                     \
        "service.machine", "log_lines", "1"                                                        \
    }

static inline void save_input(const char *path, const uint8_t *bytes, size_t size_bytes) {
    FILE *file = fopen(path, "wb");
    insist(file && fwrite(bytes, 1, size_bytes, file) == size_bytes && fclose(file) == 0);
}

#endif
