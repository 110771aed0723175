/* Swapping logic and services in a running world, for rebuilt copies above all. */
#include "embedded/diary.h"
#include "support/heap.h"

#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

SUITE(swap);

/* Over the old file, as `cp` would. */
static void install(const char *kind, int step, size_t cut) {
    size_t size;
    const char *bytes =
        read_stream(fopen(format(TEST_PLUGINS "/tally/%s-%d.so", kind, step), "r"), &size);
    write_bytes("tally.so", bytes, size - cut);
}

static uint64_t hash_now(throng_t *throng) {
    uint64_t hash;
    MUST(world_of(throng)->hash(world_of(throng), &hash, &error));
    return hash;
}

Test(swap, a_rebuilt_copy_takes_over_with_its_rank_its_edges_and_what_it_inherits) {
    for (int is_service = 0; is_service < 2; is_service++) {
        const char *kind = is_service ? "service" : "model";
        throng_t *throng;
        install(kind, 1, 0);
        MUST(try_model(&throng,
                       is_service ? "globals.order = 'i64'"
                                  : "globals.order = 'i64'\nmodel.plugins = ['./tally.so']",
                       WORDS("host", "services", is_service ? "./tally.so" : "")));
        ERRAND(throng, "main", "total % 2 == 1", "odd");
        ERRAND(throng, "main", "total == 5", "early");
        MUST(EDIT(throng, THRONG_EDIT_ADD_EDGE, "main", "early", "add"));
        MUST(EDIT(throng, THRONG_EDIT_ADD_EDGE, "main", "add", "odd"));
        MUST(try_ticks(throng, 2));
        install(kind, 2, 0);
        next_tick(throng);
        cr_expect(global_of(throng, "total") == 3, "until the swap the old code runs");
        const uint64_t hash = hash_now(throng);
        MUST(throng_swap(throng, is_service ? "service" : "logic:tally", "./tally.so", &error));
        cr_expect(hash_now(throng) == hash);
        cr_expect_str_eq(next_tick(throng), "odd");
        cr_expect_str_eq(next_tick(throng), "early odd");
        cr_expect(global_of(throng, "total") == 7 && global_of(throng, "runs") == 5);
        throng_destroy(throng);
    }
}

Test(swap, a_broken_or_refusing_plugin_leaves_the_old_one_running) {
    static const struct {
        int step;
        size_t cut;
        const char *words;
    } CASES[] = {
        {2, 3000, "is truncated or damaged"},       {3, 0, "it would rather not"},
        {4, 0, "crashes or exits as it is loaded"}, {5, 0, "it cannot read version 1"},
        {6, 0, "cycle: 'add' before 'add'"},
    };
    install("model", 1, 0);
    throng_t *throng = load_model("model.plugins = ['./tally.so']");
    MUST(try_ticks(throng, 0));
    for (size_t i = 0; i < COUNT(CASES); i++) {
        const uint64_t hash = hash_now(throng);
        install("model", CASES[i].step, CASES[i].cut);
        cr_expect(throng_swap(throng, "logic", "./tally.so", &error) != THRONG_OK);
        expect_text(error.message, CASES[i].words);
        cr_expect(hash_now(throng) == hash);
        next_tick(throng);
        cr_expect(global_of(throng, "total") == (double)i + 1 &&
                  global_of(throng, "runs") == (double)i + 1);
    }
    throng_destroy(throng);
}

static uint32_t count_plugins(throng_t *throng) {
    uint32_t count = 0;
    while (throng_host(throng)->plugin(throng_host(throng), count)) count++;
    return count;
}

Test(swap, many_leave_no_instances_threads_or_descriptors_behind) {
    install("model", 1, 0);
    throng_t *throng = load_model(
        "model.plugins = ['./tally.so']\ndrivers.d = { kind = 'states', values = ['a'] }");
    MUST(try_ticks(throng, 1));
    const uint32_t plugins = count_plugins(throng);
    const size_t descriptors = count_files("/proc/self/fd/*"),
                 threads = count_files("/proc/self/task/*");
    const char *const swaps[][2] = {{"executor", "threads"},  {"scheduler:d.a.update", "explicit"},
                                    {"driver:d", "states"},   {"logic", "./tally.so"},
                                    {"scheduler", "ordered"}, {"executor", "jobs"}};
    for (size_t i = 0; i < 20 * COUNT(swaps); i++) {
        MUST(throng_swap(throng, swaps[i % COUNT(swaps)][0], swaps[i % COUNT(swaps)][1], &error));
        next_tick(throng);
    }
    cr_expect(count_plugins(throng) == plugins && count_files("/proc/self/fd/*") == descriptors);
    cr_expect(count_files("/proc/self/task/*") <= threads + 2,
              "a thread may linger after its join");
    throng_destroy(throng);
}

#ifdef SANITIZED /* it finds a leak in the first */
enum { RELOADS = 40 };
#else
enum { RELOADS = 1000 };
#endif

typedef struct holdings {
    size_t descriptors, mappings;
    double heap_kib, resident_kib;
} holdings_t;

static holdings_t holdings_now(void) {
    holdings_t now = {count_files("/proc/self/fd/*"), .heap_kib = (double)heap_bytes() / 1024};
    char line[PATH_MAX];
    FILE *maps = fopen("/proc/self/smaps", "r");
    while (fgets(line, sizeof line, maps))
        if (strncmp(line, "Rss:", 4) == 0)
            now.mappings++, now.resident_kib += strtod(line + 4, NULL);
    fclose(maps);
    return now;
}

/* Its last line makes it a file that the process has not seen. */
static void rebuild(const char *path, const char *bytes, size_t size, int build) {
    FILE *file = fopen(path, "w");
    cr_assert(file && fwrite(bytes, 1, size, file) == size && fprintf(file, "\n# %d\n", build) > 0);
    fclose(file);
}

/* A reload before each tick of a flock, beside a twin that is left alone. Growth is counted from
 * half way, when the host holds all that it will hold anyway. */
static void reload_often(const char *model, const char *slot, const char *file) {
    size_t size;
    const char *bytes = read_stream(fopen(file, "r"), &size),
               *path = format("./%s", basename(file));
    throng_t *worlds[2];
    for (int i = 0; i < 2; i++) {
        MUST(try_model(&worlds[i], format("model.include = ['" CONFIGS "/flocking/%s']", model),
                       WORDS("params", "birds", "30", "run", "threads", "1")));
        MUST(try_ticks(worlds[i], 0));
    }
    /* Each new build costs a fork, and makes the next fork slower. */
    const int reloads_a_build = is_thorough() ? 1 : RELOADS / 40, first = RELOADS / 2;
    holdings_t before = {0};
    for (int i = 0; i < RELOADS; i++) {
        if (i == first) before = holdings_now();
        if (i % reloads_a_build == 0) rebuild(path, bytes, size, i);
        MUST(throng_swap(worlds[0], slot, path, &error));
        MUST(throng_step(worlds[0], &error));
        MUST(throng_step(worlds[1], &error));
    }
    const holdings_t after = holdings_now();
    const double counted = RELOADS - first;
    cr_expect(hash_now(worlds[0]) == hash_now(worlds[1]), "%s", file);
    cr_expect(after.descriptors == before.descriptors, "%s", file);
    cr_log_info("%s, %zu bytes; each reload: %.1f KiB resident, %.1f KiB of heap, %.1f mappings",
                path, size, (after.resident_kib - before.resident_kib) / counted,
                (after.heap_kib - before.heap_kib) / counted,
                ((double)after.mappings - (double)before.mappings) / counted);
    for (int i = 0; i < 2; i++) throng_destroy(worlds[i]);
}

Test(swap, a_thousand_reloads_of_a_plugin_leave_the_hash_and_the_descriptors_as_they_were) {
    reload_often("random.toml", "logic", BINARY_DIR "/lib/throng/flocking.so");
}

Test(swap, a_thousand_reloads_of_a_script_leave_the_hash_and_the_descriptors_as_they_were) {
    reload_often("script.toml", "script", CONFIGS "/flocking/flocking.throng");
}

static pid_t tester;

static void leave_a_mark(void) {
    if (getpid() != tester) mkdir("mark", 0777);
}

Test(swap, one_that_exits_as_it_loads_reaches_no_file_or_exit_handler_of_the_program) {
    install("model", 1, 0);
    throng_t *throng = load_model("model.plugins = ['./tally.so']");
    MUST(try_ticks(throng, 0));
    install("model", 7, 0);
    FILE *rows = fopen("rows", "w");
    fputs("once", rows);
    tester = getpid();
    atexit(leave_a_mark);
    cr_expect(throng_swap(throng, "logic", "./tally.so", &error) != THRONG_OK);
    fclose(rows);
    cr_expect_str_eq(read_stream(fopen("rows", "r"), NULL), "once");
    cr_expect(count_files("mark") == 0);
    throng_destroy(throng);
}

Test(swap, a_stage_that_the_plugin_added_keeps_its_place) {
    install("model", 1, 0);
    throng_t *throng = load_drivers("globals.staged = 'bool'\nmodel.plugins = ['./tally.so']\n"
                                    "drivers.day = { kind = 'stages', stages = [] }");
    MUST(EDIT(throng, THRONG_EDIT_ADD_SCHEDULE, "day.last", "day"));
    ERRAND(throng, "day.tally", NULL, "a");
    ERRAND(throng, "day.last", NULL, "z");
    MUST(try_ticks(throng, 1));
    MUST(throng_swap(throng, "logic", "./tally.so", &error));
    cr_expect_str_eq(next_tick(throng), "a z");
    throng_destroy(throng);
}

static throng_status_t try_to_load(throng_t *throng, const char *path) {
    const throng_host_t *host = throng_host(throng);
    return host->load(host, path, (throng_place_t){0}, NULL, 0, &(throng_binding_t){0}, &error);
}

Test(swap, a_binding_has_its_revision_and_keeps_its_plugin) {
    throng_t *throng = load_drivers("");
    const throng_host_t *host = throng_host(throng);
    throng_binding_t binding;
    cr_expect(host->load(host, "jobs", (throng_place_t){0}, THRONG_EXECUTOR_ID, 99, &binding,
                         &error) == THRONG_E_INPUT);
    expect_text(error.message, "revision 99 of throng.executor/1 is needed");
    MUST(try_ticks(throng, 1));
    cr_assert(host->find(host, THRONG_EXECUTOR_ID, 1).table);
    cr_expect(throng_swap(throng, "executor", "threads", &error) == THRONG_E_INPUT);
    expect_text(error.message, "'the program' depends on plugin");
    throng_destroy(throng);
}

Test(swap, a_plugin_that_was_refused_does_not_stand_in_for_its_mended_copy) {
    throng_t *throng = load_drivers("");
    install("model", 3, 0);
    cr_expect(EDIT(throng, THRONG_EDIT_SCHEDULER, "main", "./tally.so") == THRONG_E_INPUT);
    cr_expect(try_to_load(throng, TEST_PLUGINS "/tally/model-3.so") == THRONG_E_INPUT);
    expect_text(error.message, "it would rather not");
    install("model", 1, 0);
    try_to_load(throng, "./tally.so");
    expect_text(error.message, "global 'total' is already defined"); /* so it did start */
    throng_destroy(throng);
}
