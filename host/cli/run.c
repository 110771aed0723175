/* `throng run`: the loop over ticks, and what a signal does to it. */
#include "cli/cli.h"
#include "platform.h"

#include <inttypes.h>
#include <signal.h>
#include <stdatomic.h>
#include <throng/recorder.h>
#include <throng/sdk/progress.h>

static _Atomic int64_t interrupted_at_ms; /* 0 until then */

/* Some senders signal both a process and its group, so only a later signal counts as insisting. */
static void on_signal(int number) {
    const int64_t now_ms = (int64_t)(platform_seconds() * 1000) + 1;
    if (!interrupted_at_ms) interrupted_at_ms = now_ms;
    if (now_ms - interrupted_at_ms < 1000) return;
    signal(number, SIG_DFL);
    raise(number);
}

static void catch_signals(void) {
    const struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    if (signal(SIGHUP, SIG_IGN) != SIG_IGN)
        sigaction(SIGHUP, &action, NULL); /* unless under nohup */
}

static throng_status_t run_ticks(throng_t *throng, throng_error_t *err) {
    const throng_clock_t *clock = throng_host(throng)->world->clock;
    throng_progress_t progress;
    throng_progress_init(&progress, "tick", clock->tick);
    throng_status_t status = THRONG_OK;
    while (status == THRONG_OK && clock->tick < clock->last_tick && !interrupted_at_ms) {
        status = throng_step(throng, err);
        throng_progress_update(&progress, clock->tick, clock->last_tick);
    }
    throng_progress_clear(&progress);
    if (status == THRONG_OK && clock->tick < clock->last_tick)
        fprintf(stderr, "interrupted after tick %" PRIu64 " of %" PRIu64 "\n", clock->tick,
                clock->last_tick);
    return status;
}

throng_status_t run_world(throng_t *throng, const options_t *options, throng_error_t *err) {
    catch_signals();
    THRONG_TRY(throng_begin(throng, err));
    THRONG_TRY(run_ticks(throng, err));
    THRONG_TRY(throng_finish(throng, err));

    const throng_host_t *host = throng_host(throng);
    const throng_binding_t found = host->find(host, THRONG_RECORDER_ID, 1);
    const throng_recorder_t *recorder = found.table;
    if (!recorder)
        return throng_fail(err, THRONG_E_RUN, "no plugin offers %s; check plugin_path",
                           THRONG_RECORDER_ID);
    const char *summary;
    THRONG_TRY(recorder->summary(
        found.self, options->json ? THRONG_SUMMARY_JSON : THRONG_SUMMARY_TEXT, &summary, err));
    fputs(summary, stdout);
    return THRONG_OK;
}
