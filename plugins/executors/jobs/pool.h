/* One pool of threads that steal jobs from each other and help with each other's loops.
 *
 * Whoever makes work also starts on it, and waits only for threads that have actually taken some.
 * So a sleeping or descheduled helper costs its share of speed, and no more. */
#ifndef JOBS_POOL_H
#define JOBS_POOL_H

#include "deque.h"

#include <pthread.h>
#include <throng/sdk/executor.h>

typedef struct worker {
    deque_t deque;
    struct pool *pool;
    pthread_t thread;
} worker_t;

typedef struct pool {
    worker_t *workers; /* worker 0 is the control thread */
    uint32_t threads, started, batch;

    /* Atomic, so that a thread can look for work without taking the lock. */
    atomic_uint sleepers, open_loops, shared_jobs, main_jobs;
    atomic_bool control_asleep, completed, stopping;

    pthread_mutex_t lock;
    pthread_cond_t work_came, helper_left;
    struct loop *loops;    /* those that still have ranges to take */
    throng_queue_t shared; /* jobs that a full deque turned away */
    throng_queue_t main;
} pool_t;

/* Spins for about as long as a sleep and a wake would take. True as soon as `ready` is. */
bool spin_until(bool (*ready)(void *context), void *context);

/* loop.c */
void loop_run(void *self, uint32_t count, uint32_t grain, throng_range_fn body, void *context);
/* Works on an open loop until it has no ranges left. False if there was none. */
bool loop_help(pool_t *pool);

#endif
