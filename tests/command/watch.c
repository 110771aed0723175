/* `throng run --watch`, while its files are saved as editors and linkers save them. */
#include "command/live.h"

#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

SUITE(watch);

#define TALLY(step) TEST_PLUGINS "/tally/model-" #step ".so"
#define BUNDLED(name) BINARY_DIR "/lib/throng/" name ".so"

/* Each tick adds the plugin's step to `total`, and what the script says to each of 10 purses. */
static const char MODEL[] = "[model]\nplugins = ['./tally.so']\nscripts = ['rules.throng']\n"
                            "[components]\npurse = { coins = 'i64' }\n"
                            "[[spawn]]\ncomponents = ['purse']\ncount = 10\n"
                            "[metrics]\ntotal = 'total'\ncoins = 'sum(purse.coins)'\n";

static const char *earning(const char *coins) {
    return format("system earn for purse\n  purse.coins += %s\nend\n", coins);
}

/* In place. Whatever follows the code makes it another build. */
static void copy(const char *from, const char *to, const char *tail) {
    size_t size;
    const char *bytes = read_stream(fopen(from, "r"), &size);
    FILE *file = fopen(to, "w");
    cr_assert(file && fwrite(bytes, 1, size, file) == size && fputs(tail, file) >= 0);
    fclose(file);
}

static void write_model(void) {
    write_file("m.toml", MODEL);
    write_file("rules.throng", earning("1"));
    copy(TALLY(1), "tally.so", "");
}

static void begin(served_t served) {
    world = served;
    await_line(world.process, "watching for changes");
}

static void step(void) { ask("step", "{`ticks`: 1}"); }

static void await_reload(const char *path, int tick) {
    await_line(world.process, format("reloaded %s after tick %d", path, tick));
}

static void await_refusal(const char *path, int tick, const char *words) {
    expect_text(await_line(world.process,
                           format("%s: warning: after tick %d, the old one goes on: ", path, tick)),
                words);
}

static outcome_t expect_sums(outcome_t outcome, double total, double coins) {
    expect_done(outcome);
    cr_expect(metric_of(outcome, "total") == total && metric_of(outcome, "coins") == coins, "%s%s",
              outcome.out, outcome.err);
    return outcome;
}

/* Five ticks, with a change after each but the last. */
static outcome_t save_in_every_way(void) {
    step();
    copy(TALLY(2), "tally.so", "");
    await_reload("./tally.so", 1);
    step();
    write_file("rules.throng", earning("10"));
    await_reload("rules.throng", 2);
    step();
    cr_assert(rename("rules.throng", "rules.throng~") == 0);
    write_file("new", earning("100"));
    cr_assert(rename("new", "rules.throng") == 0);
    await_reload("rules.throng", 3);
    step();
    cr_assert(unlink("tally.so") == 0);
    copy(TALLY(1), "tally.so", "again");
    await_reload("./tally.so", 4);
    step();
    return expect_sums(served_stop(&world), 1 + 2 + 2 + 2 + 1, 10 * (1 + 1 + 10 + 100 + 100));
}

Test(watch, each_save_takes_over_and_a_replay_repeats_them_all) {
    write_model();
    begin(PAUSED("m.toml", "--watch", "--out", "out"));
    const char *hash = hash_of(save_in_every_way());
    copy(TALLY(3), "tally.so", "");
    cr_assert(unlink("rules.throng") == 0 && rename("out", "moved") == 0);
    const outcome_t again = expect_done(THRONG("replay", "moved", "--json"));
    cr_expect_str_eq(hash_of(again), hash);
    cr_expect(!strstr(again.err, "warning"), "%s", again.err);
}

Test(watch, every_worker_of_a_cluster_takes_the_change) {
    write_model();
    begin(PAUSED("m.toml", "--watch", "--workers", "2"));
    save_in_every_way();
}

Test(watch, a_run_that_was_killed_resumes_with_its_builds_and_watches_on) {
    write_model();
    begin(PAUSED("m.toml", "--watch", "--checkpoint", "w.ck"));
    step();
    copy(TALLY(2), "tally.so", "");
    await_reload("./tally.so", 1);
    write_file("rules.throng", earning("10"));
    await_reload("rules.throng", 1);
    step();
    ask("spawn", "{`components`: [`purse`]}");
    kill(world.process.id, SIGKILL);
    process_wait(world.process);

    begin(PAUSED("m.toml", "--watch", "--checkpoint", "w.ck", "--resume", "w.ck"));
    step();
    copy(TALLY(1), "tally.so", "");
    await_reload("./tally.so", 3);
    step();
    expect_sums(served_stop(&world), 1 + 2 + 2 + 1, 10 * (1 + 10) + 11 * (10 + 10));
}

/* A system that a reload adds comes after the others, wherever it is in the file. */
Test(watch, a_resumed_run_has_its_systems_in_the_same_order) {
    write_model();
    write_file("rules.throng", format("%smachine m for purse state s end end", earning("1")));
    begin(PAUSED("m.toml", "--watch", "--checkpoint", "w.ck"));
    write_file("rules.throng",
               format("system double for purse\n  purse.coins *= 2\nend\n%s", earning("1")));
    await_reload("rules.throng", 0);
    step();
    expect_sums(served_stop(&world), 1, 10 * 2);
    for (const char *const *workers = WORDS("1", "2"); *workers; workers++)
        cr_expect_str_empty(
            expect_sums(TRY("m.toml", "--resume", "w.ck", "--ticks", "2", "--workers", *workers), 2,
                        10 * 6)
                .err);
}

Test(watch, a_client_cannot_switch_it_on) {
    write_model();
    world = PAUSED("m.toml", "--set", "server.allow_native=true");
    ask("load", "{`model`: `model.plugins = ['watch']`}");
    write_file("rules.throng", earning("10"));
    step();
    const char *messages = expect_sums(served_stop(&world), 1, 10).err;
    expect_text(messages, "watches nothing; give --watch");
    cr_expect_null(strstr(messages, "watching for changes"));
}

Test(watch, a_broken_save_is_reported_and_the_old_one_goes_on) {
    write_model();
    begin(PAUSED("m.toml", "--watch", "--out", "out"));
    write_file("rules.throng", earning("purse.cons"));
    await_refusal("rules.throng", 0, "rules.throng:2:");
    write_bytes("tally.so", read_file(TALLY(2)), 5000);
    await_refusal("./tally.so", 0, "'./tally.so' is truncated or damaged");
    step();
    copy(TALLY(4), "tally.so", "");
    await_refusal("./tally.so", 1, "crashes or exits as it is loaded");
    step();
    copy(TALLY(3), "tally.so", "");
    await_refusal("./tally.so", 2, "it would rather not");
    step();
    cr_expect(count_files("out/builds/*") == 1, "only the build that ran is kept");
    copy(TALLY(2), "tally.so", "");
    await_reload("./tally.so", 3);
    step();
    expect_sums(served_stop(&world), 1 + 1 + 1 + 2, 10 * 4);
}

/* Its first half would compile. Without leases, only a long wait could show that more is to come.
 */
Test(watch, a_file_that_is_still_being_written_waits) {
    write_model();
    FILE *script = fopen("rules.throng", "r+e");
    if (fcntl(fileno(script), F_SETLEASE, F_WRLCK) != 0) cr_skip_test("there are no leases here");
    fcntl(fileno(script), F_SETLEASE, F_UNLCK);
    begin(PAUSED("m.toml", "--watch"));
    fputs(earning("10"), script);
    fflush(script);
    expect_text(await_line(world.process, "rules.throng: warning: this waits"), "open for writing");
    step();
    fputs("system tip for purse\n  purse.coins += 100\nend\n", script);
    fclose(script);
    await_reload("rules.throng", 1);
    step();
    expect_sums(served_stop(&world), 2, 10 * (1 + 110));
}

Test(watch, every_kind_is_reloaded_or_says_why_not) {
    static const char *const FILES[][2] = {
        {BUNDLED("entity"), "./storage.so"},
        {BUNDLED("threads"), "./executor.so"},
        {BUNDLED("ordered"), "./scheduler.so"},
        {BUNDLED("stages"), "./driver.so"},
        {TEST_PLUGINS "/tally/service-1.so", "./service.so"},
        {BUNDLED("grid"), "./space.so"},
    };
    for (size_t i = 0; i < COUNT(FILES); i++) copy(FILES[i][0], FILES[i][1], "");
    write_file("l.ini", "[run]\nmodel = m.toml\n[host]\nstorage = ./storage.so\n"
                        "executor = ./executor.so\nscheduler = ./scheduler.so\n"
                        "services = ./service.so\n");
    write_file("m.toml",
               "[model]\nscripts = ['rules.throng']\n"
               "[components]\npurse = { coins = 'i64' }\ncell = { x = 'i32', y = 'i32' }\n"
               "[spaces]\ntown = { kind = './space.so', size = [2, 2], position = 'cell' }\n"
               "[drivers]\nday = { kind = './driver.so', stages = ['work'] }\n"
               "night = { kind = './driver.so', stages = ['rest'] }\n"
               "[[spawn]]\ncomponents = ['purse']\ncount = 10\n");
    write_file("rules.throng", "system earn for purse in day.work\n  purse.coins += id\nend\n"
                               "system save for purse in night.rest\n  purse.coins *= 2\nend\n");
    const char *hash = hash_of(RUN("l.ini", "--ticks", "2"));
    begin(PAUSED("l.ini", "--watch"));
    step();
    for (size_t i = 0; i < COUNT(FILES); i++) copy(FILES[i][0], FILES[i][1], "rebuilt");
    for (size_t i = 0; i < COUNT(FILES) - 1; i++) await_reload(FILES[i][1], 1);
    expect_text(await_line(world.process, "./space.so: warning: this has changed"), "run again");
    step();
    cr_expect_str_eq(stop_for_hash(), hash);
}

Test(watch, a_world_that_is_not_served_runs_past_its_ticks_until_it_is_interrupted) {
    write_model();
    write_file("l.ini", "[run]\nmodel = m.toml\nticks = 1\nrate = 100\n");
    const process_t run = process_start(WORDS(THRONG_COMMAND, "run", "l.ini", "--watch", "--json"),
                                        (process_options_t){0});
    await_line(run, "watching for changes, until Ctrl-C");
    write_file("m.toml", format("%smore = '1'\n", MODEL));
    await_line(run, "m.toml: warning: this has changed, but it is read only at launch");
    write_file("rules.throng", "system greet when tick > 1\n  log \"hello\"\nend\n");
    await_line(run, "rules.throng:2: tick ");
    kill(run.id, SIGINT);
    expect_done(process_wait(run));
    expect_sums(TRY("l.ini", "--watch", "--ticks", "3"), 3, 0);
}

#ifndef SANITIZED /* as it only waits */
Test(watch, a_plugin_that_hangs_as_it_loads_is_refused_here_and_at_launch) {
    write_model();
    begin(PAUSED("m.toml", "--watch"));
    write_unsound("tally.so", "hangs");
    expect_error(TRY("m.toml"), 2, "m.toml:2:", "'./tally.so' hangs as it is loaded; move slow");
    await_refusal("./tally.so", 0, "'./tally.so' hangs as it is loaded");
    step();
    expect_sums(served_stop(&world), 1, 10);
}
#endif
