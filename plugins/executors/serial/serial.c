/* Everything runs on the calling thread. */
#include <stdlib.h>
#include <throng/sdk/executor.h>
#include <throng/sdk/plugin.h>

typedef struct serial {
    throng_queue_t queue;
    uint32_t batch;
} serial_t;

static void submit(void *self, uint32_t worker, throng_job_t *job) {
    (void)worker;
    throng_queue_push(&((serial_t *)self)->queue, job);
}

static void await(void *self) {
    serial_t *serial = self;
    for (throng_job_t *job; (job = throng_queue_pop(&serial->queue));) job->run(job, 0);
}

/* Only jobs call this, so it has been called by the time that the queue is empty. */
static void complete(void *self) { (void)self; }

static void loop(void *self, uint32_t count, uint32_t grain, throng_range_fn body, void *context) {
    throng_run_ranges(body, context, 0, 0, count, grain ? grain : ((serial_t *)self)->batch);
}

static throng_status_t start(const throng_host_t *host, void **self, throng_error_t *err) {
    serial_t *serial = *self = calloc(1, sizeof *serial);
    if (!serial) return throng_no_memory(err);
    serial->batch = (uint32_t)host->setting(host, "batch")->integer;
    return THRONG_OK;
}

static const throng_executor_t EXECUTOR = {sizeof EXECUTOR, submit, await, complete, loop};

THRONG_PLUGIN(.kind = "executor", .name = "serial", .version = THRONG_VERSION,
              .summary = "runs everything on the calling thread",
              .offers = THRONG_OFFERS({THRONG_EXECUTOR_ID, 1, &EXECUTOR}),
              .settings = THRONG_SETTINGS(THRONG_BATCH_SETTING), .start = start, .stop = free);
