/* Chase and Lev's work-stealing deque, of fixed size. Its owner pushes and pops at the bottom, and
 * any thread steals from the top. Every operation on the two ends is sequentially consistent. */
#ifndef JOBS_DEQUE_H
#define JOBS_DEQUE_H

#include <stdalign.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <throng/executor.h>

enum { DEQUE_JOBS = 1024, CACHE_LINE_BYTES = 64 };

typedef struct deque {
    alignas(CACHE_LINE_BYTES) _Atomic int64_t top;
    alignas(CACHE_LINE_BYTES) _Atomic int64_t bottom;
    _Atomic(throng_job_t *) jobs[DEQUE_JOBS];
} deque_t;

static inline bool deque_is_empty(deque_t *deque) { return deque->bottom <= deque->top; }

static inline throng_job_t *deque_at(deque_t *deque, int64_t index) {
    return atomic_load_explicit(&deque->jobs[index % DEQUE_JOBS], memory_order_relaxed);
}

/* False when it is full. */
static inline bool deque_push(deque_t *deque, throng_job_t *job) {
    const int64_t bottom = deque->bottom;
    if (bottom - deque->top == DEQUE_JOBS) return false;
    atomic_store_explicit(&deque->jobs[bottom % DEQUE_JOBS], job, memory_order_relaxed);
    deque->bottom = bottom + 1;
    return true;
}

static inline throng_job_t *deque_pop(deque_t *deque) {
    if (deque_is_empty(deque)) return NULL;
    const int64_t bottom = --deque->bottom;
    int64_t top = deque->top;
    if (top < bottom) return deque_at(deque, bottom);
    /* Thieves may be after the last job too. */
    const bool won = top == bottom && atomic_compare_exchange_strong(&deque->top, &top, top + 1);
    deque->bottom = bottom + 1;
    return won ? deque_at(deque, bottom) : NULL;
}

static inline throng_job_t *deque_steal(deque_t *deque) {
    int64_t top = deque->top;
    if (top >= deque->bottom) return NULL;
    throng_job_t *job = deque_at(deque, top);
    return atomic_compare_exchange_strong(&deque->top, &top, top + 1) ? job : NULL;
}

#endif
