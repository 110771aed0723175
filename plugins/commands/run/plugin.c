/* `throng run`: launches a world, again whenever its workers change, and sums it up. */
#include "ticks.h"

#include <malloc.h>
#include <stdio.h>
#include <throng/cluster.h>
#include <throng/recorder.h>
#include <throng/sdk/launching.h>
#include <throng/sdk/plugin.h>

static const char HELP[] =
    "Usage: throng run FILE [OPTION]...\n"
    "\n"
    "Runs a launch (.ini), or a model (.toml) with the default launch.\n"
    "\n" THRONG_LAUNCH_HELP "  --json                     print the summary as one JSON object\n"
    "\n"
    "Ctrl-C ends a run after the current tick, and completes its files.\n"
    "Exit status: 0 done, 1 the run failed, 2 the input was refused.\n";

/* A relay's own world is empty. */
static bool speaks_for_the_world(const throng_host_t *host) {
    const throng_binding_t found = host->find(host, THRONG_CLUSTER_ID, 1);
    const throng_cluster_t *cluster = found.table;
    return !host->world->clock->worker &&
           !(cluster && cluster->worker(found.self, 0)->roles & THRONG_RELAY);
}

static throng_status_t print_summary(const throng_host_t *host, bool json, throng_error_t *err) {
    if (!speaks_for_the_world(host)) return THRONG_OK;
    const throng_binding_t found = host->find(host, THRONG_RECORDER_ID, 1);
    const throng_recorder_t *recorder = found.table;
    if (!recorder)
        return throng_fail(err, THRONG_E_RUN, "no plugin offers %s; check plugin_path",
                           THRONG_RECORDER_ID);
    const char *summary;
    THRONG_TRY(recorder->summary(found.self, json ? THRONG_SUMMARY_JSON : THRONG_SUMMARY_TEXT,
                                 &summary, err));
    fputs(summary, stdout);
    return THRONG_OK;
}

static int32_t run_once(const throng_runtime_t *runtime, throng_t *throng, bool json,
                        throng_error_t *err) {
    if (runtime->load(throng, err) != THRONG_OK) return THRONG_EXIT_REFUSED;
    return run_world(runtime, throng, err) == THRONG_OK &&
                   print_summary(runtime->host(throng), json, err) == THRONG_OK
               ? THRONG_EXIT_DONE
               : THRONG_EXIT_FAILED;
}

/* A world has just been freed. The next would not fit its holes, and the heap would creep up. */
static int32_t run_again(const throng_runtime_t *runtime, throng_t *throng, bool json,
                         throng_error_t *err) {
#ifdef __GLIBC__
    malloc_trim(0);
#endif
    return run_once(runtime, throng, json, err) == THRONG_EXIT_DONE ? THRONG_EXIT_DONE
                                                                    : THRONG_EXIT_FAILED;
}

static int32_t run_to_the_end(void *context, const throng_runtime_t *runtime, throng_t *throng,
                              const char *file, throng_error_t *err) {
    (void)file;
    const bool json = *(const bool *)context;
    int32_t status = run_once(runtime, throng, json, err);
    while (status != THRONG_EXIT_DONE && runtime->regroup(throng))
        status = run_again(runtime, throng, json, err);
    if (runtime->is_quiet(throng)) *err->message = '\0';
    return status;
}

static int32_t run(const throng_runtime_t *runtime, char **arguments, throng_error_t *err) {
    bool json = false;
    const throng_flag_t flags[] = {
        {"--json", .given = &json},
        {"--dot", .refusal = "run draws no graph; use `throng check FILE --dot`"},
        {"--disassemble",
         .refusal = "run lists no instructions; use `throng check FILE --disassemble`"},
        {0}};
    return throng_launch(runtime, arguments, flags, run_to_the_end, &json, err);
}

static const throng_subcommand_t COMMAND = {
    .struct_size = sizeof COMMAND, .help = HELP, .run = run};

THRONG_PLUGIN(.kind = "command", .name = "run", .version = THRONG_VERSION,
              .summary = "run a launch (.ini) or a model (.toml)",
              .offers = THRONG_OFFERS({THRONG_SUBCOMMAND_ID, 1, &COMMAND}));
