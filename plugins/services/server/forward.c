/* A REQ socket with an *errand* for each request in flight. None is ever sent twice: that is for
 * its client to decide. */
#include "forward.h"

#include <nng/protocol/reqrep0/req.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <throng/sdk/names.h>
#include <throng/sdk/request.h>

enum { ERRANDS_MAX = 65536, HOPS_MAX = 8, REACH_SECONDS = 30, REPLY_BYTES_MAX = 1 << 30 };

/* The operations that are harmless to repeat, even without a request id. */
static const char *const REPEATABLE[] = {
    "status", "metrics",     "query", "describe", "schedules",  "view", "subscribe",
    "next",   "unsubscribe", "pause", "resume",   "checkpoint", "turn", NULL};

typedef struct errand {
    forwarder_t *forwarder;
    nng_ctx context;
    nng_aio *aio;
    enum { IDLE, PARKED /* until there is somewhere to send it */, SENDING, RECEIVING } stage;
    json_t *body; /* while it is parked */
    bool is_repeatable;
    throng_request_t request; /* its `answer` is null once it has been given */
    uint64_t subscription;
    struct errand *next, *next_idle;
    throng_slip_t slip; /* filed while its request awaits an answer */
} errand_t;

static void tell(errand_t *errand, uint32_t status, throng_text_t reply) {
    const throng_request_t request = errand->request;
    const uint64_t subscription = errand->subscription;
    throng_slip_remove(&errand->slip);
    errand->request.answer = NULL;
    errand->subscription = 0;
    if (request.answer) request.answer(request.context, status, reply);
    if (subscription) feeds_hear(errand->forwarder, subscription, status, reply);
}

#define TURN_AWAY(errand, status, ...)                                                             \
    do {                                                                                           \
        throng_bytes_t refusal = {0};                                                              \
        refusal_format(&refusal, __VA_ARGS__);                                                     \
        tell(errand, status, (throng_text_t){refusal.items, refusal.count});                       \
        free(refusal.items);                                                                       \
    } while (0)

static void tell_of_doubt(errand_t *errand) {
    if (errand->is_repeatable)
        TURN_AWAY(errand, 429, "the connection to the world was lost; send it again");
    else
        TURN_AWAY(errand, 502,
                  "the connection to the world was lost, and this may have been applied; with a "
                  "request_id it could be sent again");
}

static void release(errand_t *errand) {
    errand->stage = IDLE;
    errand->next_idle = errand->forwarder->idle;
    errand->forwarder->idle = errand;
}

/* A failure starts with its "status", which a door puts back in its own way. */
static void pass_back(errand_t *errand, char *reply, size_t size_bytes) {
    static const char HEAD[] = "{\"status\":";
    const size_t digits = strlen(HEAD), comma = digits + 3;
    uint32_t status = 200;
    if (size_bytes > comma && memcmp(reply, HEAD, digits) == 0 && reply[comma] == ',') {
        status = (uint32_t)strtoul(reply + digits, NULL, 10);
        *(reply += comma) = '{';
        size_bytes -= comma;
    }
    if (!size_bytes || *reply != '{' || (status != 200 && (status < 400 || status > 599)))
        TURN_AWAY(errand, 502, "the relay's upstream is no world; correct [server] upstream");
    else if (status == 401)
        TURN_AWAY(errand, 502,
                  "the world wants another token of the relay; correct [server] "
                  "upstream_token_file");
    else
        tell(errand, status, (throng_text_t){reply, size_bytes});
}

static void advance(errand_t *errand) {
    const int failure = nng_aio_result(errand->aio);
    nng_msg *message = nng_aio_get_msg(errand->aio);
    nng_aio_set_msg(errand->aio, NULL);
    if (errand->stage == SENDING && !failure) {
        errand->stage = RECEIVING;
        nng_aio_set_timeout(errand->aio, NNG_DURATION_INFINITE);
        if (!errand->forwarder->closing) nng_ctx_recv(errand->context, errand->aio);
        return;
    }
    if (errand->stage == SENDING)
        TURN_AWAY(errand, 502, "%s could not be reached for %d seconds; check that it is serving",
                  errand->forwarder->url, REACH_SECONDS);
    else if (failure)
        tell_of_doubt(errand);
    else
        pass_back(errand, nng_msg_body(message), nng_msg_len(message));
    if (message) nng_msg_free(message);
    release(errand);
}

static void on_done(void *context) {
    errand_t *errand = context;
    pthread_mutex_lock(&errand->forwarder->lock);
    advance(errand);
    pthread_mutex_unlock(&errand->forwarder->lock);
}

static void dispatch(errand_t *errand) {
    const char *token = errand->forwarder->token;
    json_object_del(errand->body, "token");
    char *text = *token && json_object_set_new(errand->body, "token", json_string(token))
                     ? NULL
                     : json_dumps(errand->body, JSON_COMPACT);
    const size_t size = text ? strlen(text) : 0;
    nng_msg *message = NULL;
    json_decref(errand->body);
    errand->body = NULL;
    if (size > THRONG_REQUEST_BYTES_MAX)
        TURN_AWAY(errand, 413, TOO_LARGE);
    else if (!text || nng_msg_alloc(&message, size) != 0)
        TURN_AWAY(errand, 500, "out of memory");
    if (text && message) memcpy(nng_msg_body(message), text, size);
    free(text);
    if (!message) return release(errand);
    errand->stage = SENDING;
    nng_aio_set_msg(errand->aio, message);
    nng_aio_set_timeout(errand->aio, REACH_SECONDS * 1000);
    nng_ctx_send(errand->context, errand->aio);
}

static errand_t *hire(forwarder_t *forwarder) {
    errand_t *errand = forwarder->idle;
    if (errand) return forwarder->idle = errand->next_idle, errand;
    if (forwarder->errand_count == ERRANDS_MAX || !(errand = malloc(sizeof *errand))) return NULL;
    *errand = (errand_t){forwarder, .next = forwarder->errands};
    if (nng_aio_alloc(&errand->aio, on_done, errand) ||
        nng_ctx_open(&errand->context, forwarder->socket)) {
        nng_aio_free(errand->aio);
        free(errand);
        return NULL;
    }
    forwarder->errand_count++;
    return forwarder->errands = errand;
}

void forward(forwarder_t *forwarder, json_t *body, const throng_request_t *request,
             uint64_t subscription) {
    errand_t *errand = body && !forwarder->closing ? hire(forwarder) : NULL;
    if (!errand) {
        errand_t unsent = {forwarder, .request = *request, .subscription = subscription};
        TURN_AWAY(&unsent, 429, TOO_MANY);
        return json_decref(body);
    }
    const char *op = json_string_value(json_object_get(body, "op"));
    errand->is_repeatable =
        json_object_get(body, "request_id") || (op && throng_names_have(REPEATABLE, op));
    errand->stage = PARKED;
    errand->body = body;
    errand->request = *request;
    if (request->answer) throng_slip_file(&forwarder->unanswered, &errand->slip, request->context);
    errand->subscription = subscription;
    if (*forwarder->url) dispatch(errand);
}

/* "relayed" counts the servers that it has passed. The world trusts no request that has it. */
static uint32_t wrap(const throng_request_t *request, json_t **out, throng_error_t *err) {
    throng_text_t text = request->body;
    if (throng_request_weigh(&text, &(uint64_t){0}, err) != THRONG_OK) return 413;
    json_error_t why = {0};
    json_t *body = *out =
        text.size_bytes
            ? json_loadb(text.data, text.size_bytes, JSON_REJECT_DUPLICATES | JSON_DECODE_ANY, &why)
            : json_object();
    if (!body)
        return throng_fail(err, 400, "the body is not JSON: %s, at line %d, column %d", why.text,
                           why.line, why.column);
    if (!json_is_object(body))
        return throng_fail(err, 400, "the body must be a JSON object; put it in braces");
    const json_t *within = json_object_get(body, "op");
    if (request->op && within &&
        (!json_is_string(within) || strcmp(json_string_value(within), request->op) != 0))
        return throng_fail(err, 400,
                           "the request is for '%.80s', and its body for another; remove \"op\"",
                           request->op);
    const json_int_t hops = json_integer_value(json_object_get(body, "relayed"));
    if (hops < 0 || hops >= HOPS_MAX)
        return throng_fail(err, 502,
                           "the request has passed %d relays; check that [server] upstream does "
                           "not lead in a circle",
                           HOPS_MAX);
    if (json_object_set_new(body, "relayed", json_integer(hops + 1)) ||
        (request->op && json_object_set_new(body, "op", json_string(request->op))))
        return throng_fail(err, 500, "out of memory");
    return 200;
}

static void submit(void *self, const throng_request_t *request) {
    forwarder_t *forwarder = self;
    throng_error_t err;
    json_t *body = NULL;
    uint32_t status = wrap(request, &body, &err);
    pthread_mutex_lock(&forwarder->lock);
    if (status == 200 && request->op && strcmp(request->op, "unsubscribe") == 0 &&
        feeds_drop(forwarder, (uint64_t)json_integer_value(json_object_get(body, "subscription"))))
        status = throng_fail(&err, 404, "that subscription has ended; subscribe again");
    errand_t unsent = {forwarder, .request = *request};
    if (status == 200)
        forward(forwarder, json_incref(body), request, 0);
    else
        TURN_AWAY(&unsent, status, "%s", err.message);
    json_decref(body);
    pthread_mutex_unlock(&forwarder->lock);
}

/* A worker's doors close when its world does. A relay's say nothing of the world. */
static void withdraw(void *self, void *context) {
    static const char REGROUPING[] = THRONG_REGROUPING_JSON;
    forwarder_t *forwarder = self;
    pthread_mutex_lock(&forwarder->lock);
    for (throng_slip_t *slip; (slip = throng_slip_first(&forwarder->unanswered, context));) {
        errand_t *errand = THRONG_OWNER(errand_t, slip, slip);
        const bool regroups = is_regrouping(forwarder->standing);
        if (regroups && (errand->is_repeatable || errand->stage == PARKED))
            tell(errand, 429, (throng_text_t){REGROUPING, sizeof REGROUPING - 1});
        else if (regroups || forwarder->standing->is_relay)
            tell_of_doubt(errand);
        else
            TURN_AWAY(errand, 503, "the world has ended, or this worker has left it");
    }
    pthread_mutex_unlock(&forwarder->lock);
}

static const char *op_name(void *self, uint32_t index) {
    const standing_t *standing = ((const forwarder_t *)self)->standing;
    return standing->api->op(standing->api_self, index);
}

const throng_api_t FORWARDED_API = {.struct_size = sizeof FORWARDED_API,
                                    .submit = submit,
                                    .withdraw = withdraw,
                                    .op = op_name,
                                    .take = feeds_take,
                                    .await_news = feeds_news};

throng_status_t forwarder_create(const standing_t *standing, forwarder_t **out,
                                 throng_error_t *err) {
    forwarder_t *forwarder = *out = malloc(sizeof *forwarder);
    if (!forwarder) return throng_no_memory(err);
    *forwarder = (forwarder_t){standing, .lock = PTHREAD_MUTEX_INITIALIZER,
                               .closing_lock = PTHREAD_MUTEX_INITIALIZER};
    sem_init(&forwarder->parted, 0, 0);
    nng_socket *socket = &forwarder->socket;
    if (nng_req0_open(socket) ||
        nng_socket_set_ms(*socket, NNG_OPT_REQ_RESENDTIME, NNG_DURATION_INFINITE) ||
        nng_socket_set_size(*socket, NNG_OPT_RECVMAXSZ, REPLY_BYTES_MAX))
        return throng_no_memory(err);
    return THRONG_OK;
}

throng_status_t forwarder_connect(forwarder_t *forwarder, const upstream_t *upstream,
                                  throng_error_t *err) {
    THRONG_TRY(upstream_connect(forwarder, upstream, err));
    pthread_mutex_lock(&forwarder->lock);
    snprintf(forwarder->url, sizeof forwarder->url, "%s", upstream->url);
    snprintf(forwarder->token, sizeof forwarder->token, "%s",
             upstream->token ? upstream->token : "");
    for (errand_t *errand = forwarder->errands; errand; errand = errand->next)
        if (errand->stage == PARKED) dispatch(errand);
    pthread_mutex_unlock(&forwarder->lock);
    return THRONG_OK;
}

static void *dismantle(void *context) {
    forwarder_t *forwarder = context;
    for (errand_t *errand = forwarder->errands; errand; errand = errand->next)
        nng_aio_stop(errand->aio);
    upstream_hang_up(forwarder);
    for (errand_t *errand; (errand = forwarder->errands); free(errand)) {
        forwarder->errands = errand->next;
        nng_aio_free(errand->aio);
        json_decref(errand->body);
    }
    THRONG_EACH(feed, &forwarder->feeds) json_decref(feed->messages);
    free(forwarder->feeds.items);
    sem_destroy(&forwarder->parted);
    pthread_mutex_destroy(&forwarder->lock);
    free(forwarder);
    return NULL;
}

/* Closing a socket with traffic in flight can hang inside nng, so a thread does it that can be left
 * behind. */
void forwarder_destroy(forwarder_t *forwarder) {
    if (!forwarder) return;
    pthread_mutex_lock(&forwarder->lock);
    forwarder->closing = true;
    pthread_mutex_unlock(&forwarder->lock);
    pthread_t thread;
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += FAREWELL_SECONDS;
    if (pthread_create(&thread, NULL, dismantle, forwarder) == 0 &&
        pthread_timedjoin_np(thread, NULL, &deadline) != 0)
        pthread_detach(thread);
}
