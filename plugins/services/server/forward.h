/* The forwarder stands in for the api where the world is in another process: it passes requests on
 * to an nng door there. One lock guards all of it, and every `answer` is called under that. */
#ifndef SERVER_FORWARD_H
#define SERVER_FORWARD_H

#include "server.h"

#include <nng/nng.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <throng/sdk/pigeonholes.h>

/* A subscription whose messages are fetched for a stream. */
typedef struct feed {
    uint64_t subscription;
    json_t *messages;
    uint64_t size_bytes; /* about what those take as text */
    bool is_asking, ended;
} feed_t;

struct forwarder {
    const standing_t *standing;
    pthread_mutex_t lock;
    nng_socket socket;
    char url[UPSTREAM_BYTES_MAX]; /* empty until it is connected */
    char token[TOKEN_BYTES_MAX + 1];
    struct errand *errands, *idle;
    throng_pigeonholes_t unanswered;
    uint32_t errand_count;
    bool closing;

    upstream_t upstream;
    pthread_t caller;
    atomic_int connections;
    sem_t parted; /* posted when one ends */
    /* nng 1.5.2 frees a dialer twice if that and its socket are closed at once. */
    pthread_mutex_t closing_lock;
    bool dials;

    THRONG_LIST(feed_t) feeds;
    uint64_t news;
};

/* forward.c. Under the lock; it takes over `body`, which has the "op". With a `subscription`, the
 * answer goes to that feed. */
void forward(forwarder_t *forwarder, json_t *body, const throng_request_t *request,
             uint64_t subscription);

/* upstream.c. The second closes the socket, once the forwarder is `closing`. */
throng_status_t upstream_connect(forwarder_t *forwarder, const upstream_t *upstream,
                                 throng_error_t *err);
void upstream_hang_up(forwarder_t *forwarder);

/* feeds.c. The first two are slots of throng_api_t, and the rest are called under the lock. */
throng_status_t feeds_take(void *self, uint64_t subscription,
                           void (*each)(void *context, throng_text_t message), void *context);
uint64_t feeds_news(void *self, uint64_t seen, double seconds);
void feeds_hear(forwarder_t *forwarder, uint64_t subscription, uint32_t status,
                throng_text_t reply);
/* True if it had ended, so that its number may by now be another's. */
bool feeds_drop(forwarder_t *forwarder, uint64_t subscription);

#endif
