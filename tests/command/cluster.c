/* One world on several workers. same_bits.c runs the bundled models on them. */
#include "support/crew.h"
#include "support/placement.h"

#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

SUITE(cluster);

#define PLUGINS "--set=host.plugin_path=" TEST_PLUGINS
#define EVEN "--set=cluster.follow_load=false" /* or the shares would depend on the clock */
#define WALKERS                                                                                    \
    "model.scripts = ['m.throng']\nglobals.steps = 'i64'\n"                                        \
    "[components]\nposition = { x = 'f64', y = 'f64' }\nwalker.steps = 'i32'\nasleep.n = 'i32'\n"  \
    "[prefabs.walker]\ncomponents = ['walker']\n"                                                  \
    "[spaces.town]\nkind = 'continuous'\nsize = [100, 100]\nperiodic = true\n"                     \
    "[[spawn]]\ncomponents = ['position', 'walker']\ncount = 500\n"                                \
    "set = { position.x = 'uniform(0, 100)', position.y = 'uniform(0, 100)' }\n"                   \
    "[metrics]\nwalkers = 'count(walker)'\nfewest = 'lowest(walker.steps)'\nsteps = 'steps'\n"

static void write_walkers(const char *script) {
    write_file("m.toml", WALKERS);
    write_file("m.throng", script);
}

static const char JUMPS[] = "system walk for position, walker\n"
                            "  for other in near(town, 9) with walker do\n"
                            "    if other.walker.steps != tick - 1 then walker.steps = -1000 end\n"
                            "  end\n"
                            "  walker.steps += 1\n  steps += 1\n"
                            "  position.x += 3\n"
                            "  if id % 2 == 0 then position.y += uniform(0, 100) end\nend\n";

static void expect_walked(outcome_t outcome, int ticks) {
    double held = 0;
    for (size_t i = 0; i < count_workers(outcome.json); i++)
        held += worker_figure(outcome.json, i, "entities");
    cr_expect(held == 500 && metric_of(outcome, "walkers") == 500);
    cr_expect(metric_of(outcome, "fewest") == ticks && metric_of(outcome, "steps") == 500 * ticks);
}

Test(cluster, an_agent_that_crosses_or_jumps_has_one_owner_and_is_never_stale) {
    write_walkers(JUMPS);
    const outcome_t outcome =
        RUN("m.toml", "--workers=5", "--ticks=9", "--set=cluster.every=1", EVEN, "--out=shared");
    expect_walked(outcome, 9);
    for (size_t i = 0; i < 5; i++) cr_expect(worker_figure(outcome.json, i, "entities") == 100);
    RUN("m.toml", "--ticks=9", "--out=alone");
    cr_expect_str_eq(read_file("shared/metrics.csv"), read_file("alone/metrics.csv"));
    expect_text(expect_done(THRONG("replay", "shared", "--json")).err,
                "the same as the recorded run");
}

Test(cluster, an_entity_exists_once_when_the_receiver_of_its_move_dies) {
    write_walkers(JUMPS);
    const leader_t leader = LEAD(3, "m.toml", "--ticks=6", "--checkpoint=ck",
                                 "--set=checkpoint.every=2", "--set=cluster.placement=shuffle");
    const process_t sound = START(leader.join),
                    doomed = START(leader.join,
                                   "--set=host.storage=" BINARY_DIR "/tests/conformance/flawed.so",
                                   "--set=storage.flawed.flaw=dies");
    const outcome_t outcome = expect_done(process_wait(leader.process));
    expect_text(outcome.err, "the others go back to the checkpoint");
    cr_expect(process_wait(doomed).status == -SIGKILL && count_workers(outcome.json) == 2);
    expect_walked(outcome, 6);
    cr_expect_str_eq(hash_of(outcome), hash_of(RUN("m.toml", "--ticks=6")));
    cr_expect_str_empty(expect_done(process_wait(sound)).out);
}

/* In `elsewhere` no relative path leads to the leader's files. */
Test(cluster, a_joiner_gets_the_model_its_data_and_its_checkpoint_from_the_leader) {
    cr_assert(symlink(CONFIGS "/examples/epidemic", "model") == 0 && mkdir("elsewhere", 0700) == 0);
    const char *hash = hash_of(RUN("model/model.toml", "--ticks=6"));
    for (int life = 0; life < 2; life++) {
        const leader_t leader = LEAD(2, "model/model.toml", life ? "--ticks=6" : "--ticks=2",
                                     life ? "--resume=ck" : "--checkpoint=ck",
                                     "--set=swap.4=script model/epidemic.throng");
        expect_done(process_run(
            WORDS("env", "-C", "elsewhere", "TMPDIR=.", THRONG_COMMAND, "run", leader.join)));
        const outcome_t outcome = expect_done(process_wait(leader.process));
        cr_expect(!strstr(outcome.err, "warning") && count_files("elsewhere/*") == 0, "%s",
                  outcome.err);
        if (life) cr_expect_str_eq(hash_of(outcome), hash);
    }
}

Test(cluster, a_joiner_with_other_logic_or_another_secret_is_refused_without_harm) {
    cr_assert(mkdir("other", 0700) == 0 &&
              symlink(TEST_PLUGINS "/hoards/hoard-1.so", "other/hoard.so") == 0);
    write_file("secret", "open sesame\r\n");
    write_file("wrong", "open barley\n");
    const leader_t leader = LEAD(2, SOURCE_DIR "/tests/plugins/hoard.toml", PLUGINS, "--ticks=3",
                                 "--set=cluster.secret_file=secret");
    expect_error(THRONG("run", leader.join, "--set=cluster.secret_file=wrong"), 2, "",
                 "the secrets differ");
    expect_error(THRONG("run", leader.join, "--set=cluster.secret_file=secret",
                        "--set=host.plugin_path=other"),
                 2, "", "another build of plugin 'hoard'");
    expect_done(
        process_run(WORDS("env", "THRONG_SECRET=open sesame", THRONG_COMMAND, "run", leader.join)));
    const outcome_t outcome = expect_done(process_wait(leader.process));
    expect_text(outcome.err, "it is refused");
    cr_expect_str_eq(hash_of(outcome),
                     hash_of(RUN(SOURCE_DIR "/tests/plugins/hoard.toml", "--ticks=3")));
}

Test(cluster, storage_holds_just_those_that_no_system_matches) {
    write_walkers(
        "system doze for walker\n  if chance(0.3) then detach walker from self; attach asleep to "
        "self end\nend\n"
        "system wake after doze\n  for i in 1..20 do attach walker to pick(asleep) end\nend\n"
        "system walk for walker after wake\n  walker.steps += 1\n  steps += sum(asleep.n + 1)\n"
        "  let other = pick(asleep)\n  other.asleep.n += 1\nend\n");
    const leader_t leader = LEAD(3, "m.toml", "--ticks=5", "--set=cluster.roles=leader");
    const process_t runner = START(leader.join),
                    store = START(leader.join, "--set=cluster.roles=storage",
                                  "--set=host.storage=disk");
    const outcome_t outcome = expect_done(process_wait(leader.process));
    cr_expect_str_eq(hash_of(outcome), hash_of(RUN("m.toml", "--ticks=5")));
    const size_t storer =
        strstr(json_string_value(json_object_get(
                   json_array_get(json_object_get(outcome.json, "workers"), 1), "name")),
               format(":%d", store.id))
            ? 1
            : 2;
    cr_expect(worker_figure(outcome.json, 0, "entities") == 0);
    cr_expect(worker_figure(outcome.json, 3 - storer, "entities") == metric_of(outcome, "walkers"));
    cr_expect(worker_figure(outcome.json, storer, "entities") ==
              500 - metric_of(outcome, "walkers"));
    expect_done(process_wait(runner));
    expect_done(process_wait(store));
}

Test(cluster, faults_limits_and_logs_are_those_of_one_process) {
    static const char *const SCRIPTS[] = {
        "system early for walker\n  if id == 444 and tick == 2 then walker.steps = 1 // 0 "
        "end\nend\n"
        "system late for walker\n  if id == 3 and tick == 2 then walker.steps = 1 // 0 end\nend\n",
        "system talk for walker\n  if id % 20 == 0 then log 'I am', id end\nend\nsystem once after "
        "talk\n  "
        "log tick\nend\n",
        "system poke for walker\n  let other = pick(walker)\n  other.walker.steps += "
        "2000000000\nend\n",
        "system lose for walker\n  despawn pick(walker)\nend\n",
    };
    for (size_t i = 0; i < COUNT(SCRIPTS); i++) {
        write_walkers(SCRIPTS[i]);
        const outcome_t alone = THRONG("run", "m.toml", "--ticks=2"),
                        shared = THRONG("run", "m.toml", "--ticks=2", "--workers=3");
        cr_expect(shared.status == alone.status && (*alone.err || strstr(alone.out, "dropped")));
        cr_expect_str_eq(shared.err, alone.err);
        if (*alone.out) cr_expect_str_eq(strstr(shared.out, "hash"), strstr(alone.out, "hash"));
    }
}

Test(cluster, a_loaded_script_is_switched_off_on_every_worker) {
    write_walkers(JUMPS);
    write_file("one.throng",
               "system one for walker\n  walker.steps += 5\n  steps += 1 // (id - 499)\nend\n");
    write_file("all.throng", "system all for walker\n  spawn walker\nend\n");
#define FUSED                                                                                      \
    "m.toml", "--ticks=4", "--set=service.machine.entities=900",                                   \
        "--set=swap.1=script one.throng, script all.throng"
    const outcome_t shared = RUN(FUSED, "--workers=3");
    expect_walked(shared, 4);
    expect_text(shared.err, "entity 499");
    expect_text(shared.err, "past 900 entities");
    cr_expect_str_eq(hash_of(shared), hash_of(RUN(FUSED)));
}

Test(cluster, the_bundled_launches_make_a_cluster) {
#define SMALL "--param=birds=2000", "--param=side=90", "--ticks=3"
#define BUNDLED(name) CONFIGS "/cluster/" name ".ini"
    const leader_t leader = LEAD(4, BUNDLED("leader"), SMALL);
    const process_t workers[] = {START(BUNDLED("runner"), leader.join),
                                 START(BUNDLED("storage"), leader.join),
                                 START(BUNDLED("server"), leader.join, "--set=server.listen=0",
                                       "--set=server.nng=tcp://127.0.0.1:0")};
    const served_t relay = served_start(
        WORDS(THRONG_COMMAND, "run", BUNDLED("relay"), "--set=server.listen=0",
              format("--set=server.upstream=tcp%s", await_line(workers[2], "serving tcp"))));
    while (json_integer_value(json_object_get(served_ask(&relay, "status", NULL), "tick")) < 3)
        usleep(10000);
    served_ask(&relay, "stop", NULL);
    cr_expect_str_eq(hash_of(expect_done(process_wait(leader.process))),
                     hash_of(RUN(CONFIGS "/flocking.ini", SMALL)));
    for (size_t i = 0; i < COUNT(workers); i++) expect_done(process_wait(workers[i]));
    kill(relay.process.id, SIGTERM);
    expect_done(process_wait(relay.process));
    expect_error(THRONG("check", BUNDLED("runner")), 2,
                 BUNDLED("runner") ":4:", "check the leader's launch");
}

Test(cluster, bad_launches_are_refused) {
    static const char *const CASES[][2] = {
        {"roles = leader, runer", "did you mean 'runner'"},
        {"roles = leader\nworkers = 1", "no worker is a runner"},
        {"roles = leader\njoin = ipc://x", "a leader joins nobody"},
        {"placement = random", "placement has 'random'"},
        {"workers = 2", "needs an address"},
        {"workers = 2\nlisten = tcp://0.0.0.0:0", "give the workers a secret"},
        {"workers = 1\nprocesses = 2", "fewer workers than it starts"},
        {"workers = 2\nlisten = ipc://x\nwait = 0.05", "only 1 of 2 workers"},
        {"workers = 1025", "1024"},
        {"secret_file = nothing", "nothing"},
    };
    write_walkers(JUMPS);
    for (size_t i = 0; i < COUNT(CASES); i++) {
        write_file("l.ini", format("[run]\nmodel = m.toml\n[cluster]\n%s\n", CASES[i][0]));
        const outcome_t outcome = TRY("l.ini");
        cr_expect(outcome.status == 2 && strstr(outcome.err, "l.ini:") &&
                      strstr(outcome.err, CASES[i][1]),
                  "%s: %s", CASES[i][0], outcome.err);
    }
    const char *exclusive = CONFIGS "/comparison/schelling-small.ini";
    expect_error(TRY(exclusive, "--workers=2"), 2, "", "it is exclusive");
    expect_error(THRONG("check", exclusive, "--workers=2"), 2, "", "it is exclusive");
    expect_error(THRONG("check", "m.toml", "--set=cluster.workers=9"), 2, "", "give listen");
    expect_error(THRONG("check", "m.toml", "--set=cluster.workers=2", "--workers=3"), 2, "",
                 "fewer workers than it starts");
    expect_text(expect_done(THRONG("check", "m.toml", "--set=cluster.workers=9",
                                   "--set=cluster.listen=tcp://127.0.0.1:0"))
                    .out,
                "entities: 500");
}

/* The transport is the same on both, as under MPI, which knows nothing of versions. */
Test(cluster, workers_of_different_versions_refuse_each_other) {
    size_t size;
    char *bytes = read_stream(fopen(BINARY_DIR "/lib/throng/cluster.so", "r"), &size);
    cr_assert(mkdir("other", 0700) == 0);
    for (char *at; (at = memmem(bytes, size, "(messages 1)", 12));) at[10] = '9';
    write_bytes("other/cluster.so", bytes, size);
    write_walkers(JUMPS);
    const leader_t leader = LEAD(2, "m.toml");
    const char *words = "(messages 1), and worker 1 is " THRONG_VERSION " (messages 9); run one";
    expect_error(THRONG("run", leader.join, "--set=host.plugin_path=other"), 2, "", words);
    expect_error(process_wait(leader.process), 2, "", words);
}

Test(cluster, a_temporary_folder_too_long_for_sockets_is_named_as_the_cause) {
    write_walkers(JUMPS);
    char here[77];
    if (!getcwd(here, sizeof here - 1)) cr_skip_test("the test's own folder is too long");
    const char *longest = format("%s/%s", here, repeat("t", 77 - strlen(here) - 1)),
               *longer = format("%st", longest);
    cr_assert(mkdir(longer, 0700) == 0 && setenv("TMPDIR", longer, 1) == 0);
    expect_error(TRY("m.toml", "--workers=3", "--ticks=1"), 2, "--workers",
                 "TMPDIR has over 77 bytes");
    cr_assert(rename(longer, longest) == 0 && setenv("TMPDIR", longest, 1) == 0);
    RUN("m.toml", "--workers=3", "--ticks=1");
}

Test(cluster, no_temporary_folder_outlasts_a_signal) {
    write_walkers(JUMPS);
    cr_assert(mkdir("t", 0700) == 0 && setenv("TMPDIR", "t", 1) == 0);
    for (const int *number = (const int[]){SIGINT, SIGKILL, 0}; *number; number++) {
        const process_t leader = process_start(
            WORDS("setsid", THRONG_COMMAND, "run", "m.toml", "--workers=3", "--ticks=1000000000"),
            (process_options_t){0});
        while (!count_files("t/*/leader") && !has_ended(leader)) usleep(100);
        if (has_ended(leader)) cr_assert_fail("it has ended: %s", process_wait(leader).err);
        kill(-leader.id, *number);
        process_wait(leader);
        while (count_files("t/*")) usleep(1000); /* or else the test's time runs out */
    }
}

#ifdef MPI_LAUNCHER
/* UCX, which Open MPI uses on fast networks, writes there of any message that was not received. */
Test(cluster, under_ucx_standard_output_has_just_the_summary) {
    if (process_run(WORDS("sh", "-c", "ompi_info | grep -q 'pml: ucx'")).status)
        cr_skip_test("this Open MPI has no UCX");
    write_walkers(JUMPS);
    const char *launcher = "exec $(echo " MPI_LAUNCHER " | sed s/ob1/ucx/) 2 \"$@\"";
    const outcome_t outcome = expect_done(process_run(
        WORDS("env", "UCX_TLS=self,sm", "OMPI_MCA_pml_ucx_tls=any", "OMPI_MCA_pml_ucx_devices=any",
              "sh", "-c", launcher, "sh", THRONG_COMMAND, "run", "m.toml", "--json", "--ticks=2",
              "--threads=1", "--set=host.transport=mpi")));
    cr_expect(count_workers(outcome.json) == 2, "%s", outcome.out);
}
#endif

#ifndef SANITIZED

Test(cluster, communities_come_together) {
    write_communities("links.csv", 6400);
#define CONFER(ticks)                                                                              \
    RUN(COMMUNITIES, "--param=people=6400", "--param=links=links.csv", "--workers=4", EVEN,        \
        "--ticks=" #ticks)                                                                         \
        .json
    const json_t *before = CONFER(1), *after = CONFER(100);
    cr_expect(remote_share(before) > 0.7 && remote_share(after) < 0.2 * remote_share(before),
              "%g, then %g", remote_share(before), remote_share(after));
    cr_expect(imbalance(after, "entities") < 0.15);
}

Test(cluster, a_crowd_in_one_corner_is_still_shared_evenly) {
    const outcome_t outcome = RUN(CORNER, "--param=people=8000", "--workers=4", EVEN, "--ticks=50");
    cr_expect(metric_of(outcome, "furthest") < 160 && imbalance(outcome.json, "entities") < 0.15);
    cr_expect(remote_share(outcome.json) < 0.25, "%g", remote_share(outcome.json));
}

#endif
