/* Parallel loops. A loop lives on its caller's stack, and idle threads join it. */
#include "pool.h"

/* A thread takes this fraction of its fair share of what is left: long stretches at first, which
 * suit the prefetcher, and single grains at the end, so that all finish together. */
enum { SHARE_DIVISOR = 4 };

typedef struct loop {
    throng_range_fn body;
    void *context;
    uint32_t count, grain;
    atomic_uint next, helpers;

    /* Under the pool's lock. */
    struct loop *older;
    uint32_t slots; /* a thread leaves only when no range is left, so it never takes two */
} loop_t;

static void work(loop_t *loop, uint32_t slot, uint32_t threads) {
    for (uint32_t first = loop->next; first < loop->count;) {
        const uint32_t left = loop->count - first,
                       grains = left / loop->grain / (threads * SHARE_DIVISOR);
        const uint32_t size = grains               ? grains * loop->grain
                              : left < loop->grain ? left
                                                   : loop->grain;
        if (!atomic_compare_exchange_weak(&loop->next, &first, first + size)) continue;
        throng_run_ranges(loop->body, loop->context, slot, first, first + size, loop->grain);
        first = loop->next;
    }
}

/* Under the lock. The thread that takes the last slot does it, or the first to run out of ranges.
 */
static void close_loop(pool_t *pool, const loop_t *loop) {
    loop_t **link = &pool->loops;
    while (*link && *link != loop) link = &(*link)->older;
    if (!*link) return;
    *link = loop->older;
    pool->open_loops--;
}

bool loop_help(pool_t *pool) {
    if (!pool->open_loops) return false;
    pthread_mutex_lock(&pool->lock);
    loop_t *loop = pool->loops;
    const uint32_t slot = loop ? loop->slots++ : 0;
    if (loop) loop->helpers++;
    if (loop && loop->slots == pool->threads)
        close_loop(pool, loop); /* its caller may be no worker */
    pthread_mutex_unlock(&pool->lock);
    if (!loop) return false;

    work(loop, slot, pool->threads);

    pthread_mutex_lock(&pool->lock);
    close_loop(pool, loop);
    if (--loop->helpers == 0)
        pthread_cond_broadcast(&pool->helper_left); /* and `loop` may be gone */
    pthread_mutex_unlock(&pool->lock);
    return true;
}

static bool helpers_left(void *loop) { return ((loop_t *)loop)->helpers == 0; }

void loop_run(void *self, uint32_t count, uint32_t grain, throng_range_fn body, void *context) {
    pool_t *pool = self;
    if (grain == 0) grain = pool->batch;
    if (count <= grain || pool->threads == 1) {
        throng_run_ranges(body, context, 0, 0, count, grain);
        return;
    }
    loop_t loop = {body, context, count, grain, .slots = 1};
    pthread_mutex_lock(&pool->lock);
    loop.older = pool->loops;
    pool->loops = &loop;
    pool->open_loops++;
    pthread_mutex_unlock(&pool->lock);
    if (pool->sleepers) pthread_cond_broadcast(&pool->work_came);

    work(&loop, 0, pool->threads);

    pthread_mutex_lock(&pool->lock);
    close_loop(pool, &loop);
    pthread_mutex_unlock(&pool->lock);
    if (spin_until(helpers_left, &loop)) return;
    pthread_mutex_lock(&pool->lock);
    while (loop.helpers) pthread_cond_wait(&pool->helper_left, &pool->lock);
    pthread_mutex_unlock(&pool->lock);
}
