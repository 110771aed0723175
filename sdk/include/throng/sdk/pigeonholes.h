/* An index of the requests that await an answer, by their context, so that the `withdraw` of
 * throng_api_t need not look at them all. It allocates nothing, and starts zeroed. */
#ifndef THRONG_SDK_PIGEONHOLES_H
#define THRONG_SDK_PIGEONHOLES_H

#include <stddef.h>
#include <throng/sdk/random.h>

THRONG_BEGIN_C

/* A member of whatever holds a request; THRONG_OWNER leads back to that. It starts zeroed. */
typedef struct throng_slip {
    const void *context;
    struct throng_slip *older, **link; /* `link` points at it, while it is filed */
} throng_slip_t;

enum { THRONG_PIGEONHOLES = 4096 };

typedef struct throng_pigeonholes {
    throng_slip_t *newest[THRONG_PIGEONHOLES];
} throng_pigeonholes_t;

static inline throng_slip_t **throng_pigeonhole(throng_pigeonholes_t *holes, const void *context) {
    return &holes->newest[throng_mix((uintptr_t)context) % THRONG_PIGEONHOLES];
}

static inline void throng_slip_file(throng_pigeonholes_t *holes, throng_slip_t *slip,
                                    const void *context) {
    slip->context = context;
    slip->link = throng_pigeonhole(holes, context);
    if ((slip->older = *slip->link)) slip->older->link = &slip->older;
    *slip->link = slip;
}

/* Does nothing if it is not filed. */
static inline void throng_slip_remove(throng_slip_t *slip) {
    if (!slip->link) return;
    if ((*slip->link = slip->older)) slip->older->link = slip->link;
    slip->link = NULL;
}

static inline throng_slip_t *throng_slip_from(throng_slip_t *slip, const void *context) {
    while (slip && slip->context != context) slip = slip->older;
    return slip;
}

/* The slips of one context, from the newest; null past the last. */
static inline throng_slip_t *throng_slip_first(throng_pigeonholes_t *holes, const void *context) {
    return throng_slip_from(*throng_pigeonhole(holes, context), context);
}

static inline throng_slip_t *throng_slip_next(const throng_slip_t *slip) {
    return throng_slip_from(slip->older, slip->context);
}

THRONG_END_C

#endif
