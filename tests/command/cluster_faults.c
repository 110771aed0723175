/* Workers that come, go, die, freeze or are cut off, as real processes. */
#include "support/crew.h"

#include <sched.h>
#include <signal.h>
#include <unistd.h>

SUITE(cluster_faults);

/* Only for tests that wait it out. A busy machine can stall a sound worker for a second, and if
 * that is the leader the run ends. */
enum { SILENCE_SECONDS = 3 };
#define SILENCE format("--set=cluster.silence=%d", SILENCE_SECONDS)
#define SERVED "m.toml", "--set=server.nng=ipc://door", "--set=run.rate=200"
#define DURABLE SERVED, "--out=out", "--checkpoint=ck", "--set=checkpoint.every=7"

enum { WALKERS = 300 };

static void write_model(void) {
    write_file("m.toml",
               format("model.scripts = ['m.throng']\n"
                      "[components]\nposition = { x = 'f64', y = 'f64' }\nwalker.coins = { type = "
                      "'i64', default = 10 }\nnote.n = 'i64'\n"
                      "[prefabs.walker]\ncomponents = ['position', 'walker']\n"
                      "[spaces.town]\nkind = 'continuous'\nsize = [50, 50]\nperiodic = true\n"
                      "[[spawn]]\nprefab = 'walker'\ncount = %d\n"
                      "[metrics]\nwalkers = 'count(walker)'\ncoins = 'sum(walker.coins)'\nnotes = "
                      "'sum(note.n)'\n",
                      WALKERS));
    write_file("m.throng",
               "system trade for position, walker\n"
               "  position.x += uniform(-5, 5)\n  position.y += uniform(-5, 5)\n"
               "  for other in nearest(town, 3, walker) do\n"
               "    other.walker.coins += 1\n    walker.coins -= 1\n  end\nend\n"
               "system renew for position, walker after trade\n  if chance(0.02) then\n"
               "    spawn walker with walker.coins = walker.coins, position.x = position.x\n"
               "    despawn self\n  end\nend\n");
}

static leader_t leader;

/* As a client would, it asks until it has an answer. */
static json_t *insist(const char *op, const char *body) {
    for (;; usleep(20000)) {
        const outcome_t outcome = THRONG("ctl", "ipc://door", op, body, "--timeout=60");
        if (outcome.status == 0) return outcome.json;
        cr_assert(outcome.status == 1, "%s: %s", op, outcome.err);
        if (has_ended(leader.process))
            cr_assert_fail("the leader has ended: %s", process_wait(leader.process).err);
    }
}

static void await_workers(size_t most, size_t least) {
    for (size_t count; (count = count_workers(insist("status", "{}"))) > most || count < least;)
        usleep(20000);
}

static void add_notes(int *sent, int count) {
    for (const int end = *sent + count; *sent < end; ++*sent)
        insist("spawn", format("{\"components\": [\"note\"], \"values\": {\"note.n\": %d}, "
                               "\"request_id\": \"%d\"}",
                               *sent + 1, *sent));
}

/* Every entity and input is there once, and one process comes to the same hash. */
static void expect_whole(int notes) {
    insist("stop", "{}");
    const outcome_t outcome = expect_done(process_wait(leader.process));
    cr_expect(metric_of(outcome, "walkers") == WALKERS &&
                  metric_of(outcome, "coins") == 10 * WALKERS,
              "%s", outcome.out);
    cr_expect(2 * metric_of(outcome, "notes") == notes * (notes + 1), "%s", outcome.out);
    cr_expect_str_eq(hash_of(expect_done(THRONG("replay", "out", "--json", "--out", "again"))),
                     hash_of(outcome));
    cr_expect_str_eq(read_file("again/metrics.csv"), read_file("out/metrics.csv"));
}

Test(cluster_faults, workers_join_and_are_drained_while_it_runs) {
    write_model();
    int sent = 0;
    leader = LEAD(1, DURABLE);
    add_notes(&sent, 2);
    const process_t first = START(leader.join), second = START(leader.join);
    await_workers(3, 3);
    add_notes(&sent, 2);
    kill(first.id, SIGTERM);
    expect_done(process_wait(first));
    await_workers(2, 2);
    cr_expect(worker_figure(insist("status", "{}"), 1, "entities") > 0);
    add_notes(&sent, 2);
    expect_whole(sent);
    expect_done(process_wait(second));
}

Test(cluster_faults, a_local_worker_is_lost_and_the_rest_go_on) {
    write_model();
    leader = (leader_t){.process = START("--json", "--workers=3", DURABLE)};
    const char *name = json_string_value(json_object_get(
        json_array_get(json_object_get(insist("status", "{}"), "workers"), 2), "name"));
    kill((pid_t)strtol(strrchr(name, ':') + 1, NULL, 10), SIGKILL);
    await_workers(2, 2);
    expect_whole(0);
}

Test(cluster_faults, a_regrouping_is_blind_to_edited_files) {
    write_model();
    const char *script = read_file("m.throng"), *model = read_file("m.toml");
    leader = (leader_t){.process = START("--json", "--workers=3", DURABLE)};
    insist("status", "{}");
    write_file("m.throng", "system half_written for");
    cr_assert(unlink("m.toml") == 0);
    insist("drain", "{\"worker\": 1}");
    await_workers(2, 2);
    write_file("m.throng", script);
    write_file("m.toml", model);
    expect_whole(0);
}

/* As Ctrl-Z and Ctrl-C do, it signals the whole process group. */
Test(cluster_faults, local_workers_are_suspended_and_interrupted_as_one) {
    write_model();
    leader.process = process_start(
        WORDS("setsid", THRONG_COMMAND, "run", "--json", "--workers=3", SERVED, SILENCE),
        (process_options_t){0});
    insist("status", "{}");
    cr_assert(kill(-leader.process.id, SIGSTOP) == 0);
    usleep(SILENCE_SECONDS * 1300000);
    cr_assert(kill(-leader.process.id, SIGCONT) == 0);
    cr_expect(count_workers(insist("status", "{}")) == 3);
    kill(-leader.process.id, SIGINT);
    const outcome_t outcome = expect_done(process_wait(leader.process));
    cr_expect(count_workers(outcome.json) == 3 && !strstr(outcome.err, "warning"), "%s",
              outcome.err);
}

Test(cluster_faults, all_exit_when_the_last_runner_is_lost) {
    write_model();
    leader = LEAD(2, DURABLE, "--set=cluster.roles=leader");
    const process_t runner = START(leader.join, "--seed=5");
    insist("status", "{}");
    kill(runner.id, SIGKILL);
    const outcome_t joiner = process_wait(runner), outcome = process_wait(leader.process);
    expect_text(joiner.err, "as worker 1 of 2");
    expect_text(joiner.err, "a joiner has no say");
    cr_expect(outcome.status == 1);
    expect_text(outcome.err, format(":%d); it was the last runner", runner.id));
}

Test(cluster_faults, without_a_checkpoint_or_a_leader_all_exit_with_the_cause) {
    write_model();
    for (int victim = 0; victim < 2; victim++) {
        leader = victim ? LEAD(3, SERVED) : LEAD(3, DURABLE);
        const process_t all[] = {leader.process, START(leader.join), START(leader.join)};
        insist("status", "{}");
        kill(all[victim].id, SIGKILL);
        for (int i = 0; i < 3; i++) {
            const outcome_t outcome = process_wait(all[i]);
            if (i == victim) continue;
            cr_expect(outcome.status == 1, "%s", outcome.err);
            expect_text(outcome.err, victim ? "give the leader --checkpoint" : "worker 0 is lost");
        }
    }
    leader = (leader_t){.process = START("--json", "--workers=2", DURABLE, "--resume=ck")};
    insist("status", "{}");
    expect_whole(0);
}

/* The test's process is the leader's machine. The other machine lasts as long as `holder`. */
typedef struct island {
    process_t holder;
    const char *enter; /* the option of nsenter */
} island_t;

static void sh(const char *script) {
    expect_done(process_run(WORDS("sh", "-ec", format("PATH=$PATH:/usr/sbin:/sbin\n%s", script))));
}

static bool make_island(island_t *island) {
    if (unshare(CLONE_NEWNET) != 0) return false;
    island->holder =
        process_start(WORDS("unshare", "--net", "sh", "-c", "echo apart >&2; exec sleep 200"),
                      (process_options_t){0});
    await_line(island->holder, "apart");
    island->enter = format("--net=/proc/%d/ns/net", island->holder.id);
    sh(format("ip link set lo up; ip link add near type veth peer name far netns %d\n"
              "ip address add 10.0.0.1/24 dev near; ip link set near up\n"
              "nsenter %s sh -ec 'ip link set lo up; ip address add 10.0.0.2/24 dev far; ip link "
              "set far up'",
              island->holder.id, island->enter));
    return true;
}

enum { KILL, FREEZE, CUT_OFF };

/* The fault comes at a random moment, among ticks, moves, saves and inputs. */
static void outlive(unsigned seed, int fault) {
    island_t island = {0};
    int sent = 0;
    if (fault == CUT_OFF && !make_island(&island))
        cr_log_warn("it may make no network namespace, so it cuts nobody off"), fault = FREEZE;
    sh("rm -rf out again ck*");
    leader = LEAD(3, DURABLE, SILENCE,
                  island.enter ? "--set=cluster.listen=tcp://10.0.0.1:0" : "--seed=2",
                  rand_r(&seed) % 2 ? "--set=cluster.placement=shuffle" : "--set=cluster.every=2");
    const process_t sound = START(leader.join),
                    victim = island.enter
                                 ? process_start(WORDS("nsenter", island.enter, THRONG_COMMAND,
                                                       "run", leader.join,
                                                       "--set=cluster.regroup=0.1", SILENCE),
                                                 (process_options_t){0})
                                 : START(leader.join, "--set=cluster.regroup=0.1", SILENCE);
    add_notes(&sent, 2);
    const char *blow = fault == CUT_OFF
                           ? "ip link set near down"
                           : format("kill -%s %d", fault == KILL ? "KILL" : "STOP", victim.id);
    const process_t striker = process_start(
        WORDS("sh", "-ec",
              format("PATH=$PATH:/usr/sbin:/sbin; sleep 0.%03d; %s", rand_r(&seed) % 150, blow)),
        (process_options_t){0});
    add_notes(&sent, 8);
    expect_done(process_wait(striker));
    await_workers(2, 1);
    if (fault == FREEZE) kill(victim.id, SIGCONT);
    cr_expect(process_wait(victim).status == (fault == KILL ? -SIGKILL : 1));
    add_notes(&sent, 2);
    expect_whole(sent);
    expect_done(process_wait(sound));
    if (island.enter) kill(island.holder.id, SIGKILL), process_wait(island.holder);
}

Test(cluster_faults, no_entity_or_input_is_lost_with_a_worker, .timeout = 3000) {
    write_model();
    cr_assert(setenv("THRONG_SECRET", "for the veth pair", 1) == 0);
    for (unsigned run = 0; run < (is_thorough() ? 100 : 3); run++) {
        cr_log_info("seed %u", run);
        outlive(run, (int)run % 3);
    }
}
