/* Works the executor hard after each tick, and fails the run if it breaks a promise. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <throng/sdk/list.h>
#include <throng/sdk/plugin.h>

enum { JOBS = 5000, FAN = 1500, THREADS_MAX = 64, ITEMS = 40 }; /* a fan overflows a deque */

typedef struct task {
    throng_job_t job;
    struct stress *stress;
    uint32_t runs, items[ITEMS]; /* plain, so that ThreadSanitizer checks the ordering */
    atomic_bool slot_busy[THREADS_MAX];
} task_t;

typedef struct stress {
    const throng_host_t *host;
    const throng_executor_t *executor;
    void *self;
    pthread_t control;
    atomic_uint unfinished, faults;
    task_t tasks[JOBS];
} stress_t;

static void count_items(void *context, uint32_t slot, uint32_t first, uint32_t end) {
    task_t *task = context;
    if (slot >= task->stress->host->threads || end - first > 3 ||
        atomic_exchange(&task->slot_busy[slot], true))
        task->stress->faults++;
    for (; first < end; first++) task->items[first]++;
    task->slot_busy[slot % THREADS_MAX] = false;
}

static void run_task(throng_job_t *job, uint32_t worker) {
    task_t *task = THRONG_OWNER(task_t, job, job);
    stress_t *stress = task->stress;
    const size_t index = (size_t)(task - stress->tasks);
    const bool on_control = pthread_equal(pthread_self(), stress->control);
    if (on_control != (worker == 0) || (job->flags & THRONG_JOB_MAIN_THREAD && !on_control))
        stress->faults++;
    task->runs++;
    for (size_t child = index * FAN + 1; child <= (index + 1) * FAN && child < JOBS; child++)
        stress->executor->submit(stress->self, worker, &stress->tasks[child].job);
    stress->executor->loop(stress->self, ITEMS, 3, count_items, task);
    if (--stress->unfinished == 0) stress->executor->complete(stress->self);
}

static throng_status_t observe(void *self, throng_error_t *err) {
    stress_t *stress = self;
    stress->unfinished = JOBS;
    for (uint32_t i = 0; i < JOBS; i++)
        stress->tasks[i] = (task_t){
            THRONG_INIT(throng_job_t, i % 97 == 3 ? THRONG_JOB_MAIN_THREAD : 0, .run = run_task),
            .stress = stress};
    stress->executor->submit(stress->self, 0, &stress->tasks[0].job);
    stress->executor->await(stress->self);
    for (const task_t *task = stress->tasks; task < stress->tasks + JOBS; task++)
        for (uint32_t i = 0; i < ITEMS; i++)
            stress->faults += task->runs != 1 || task->items[i] != 1;
    return stress->faults ? throng_fail(err, THRONG_E_RUN, "%u faults", stress->faults) : THRONG_OK;
}

static throng_status_t start(const throng_host_t *host, void **self, throng_error_t *err) {
    stress_t *stress = *self = calloc(1, sizeof *stress);
    if (!stress) return throng_no_memory(err);
    const throng_binding_t executor = host->find(host, THRONG_EXECUTOR_ID, 1);
    stress->host = host;
    stress->executor = executor.table;
    stress->self = executor.self;
    stress->control = pthread_self();
    return THRONG_OK;
}

THRONG_PLUGIN(.kind = "service", .name = "stress",
              .needs = THRONG_NEEDS({THRONG_EXECUTOR_ID, 1, NULL}), .start = start,
              .observe = observe, .stop = free);
