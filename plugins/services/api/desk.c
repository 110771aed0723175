/* Where requests arrive, from any thread, and are answered. */
#include "api.h"

#include <stdlib.h>
#include <throng/sdk/request.h>
#include <time.h>

enum { WAITING_MAX = 65536, WAITING_BYTES_MAX = 256 << 20, REQUEST_ID_BYTES_MAX = 128 };

void steady_cond_init(pthread_cond_t *cond) {
    pthread_condattr_t steady;
    pthread_condattr_init(&steady);
    pthread_condattr_setclock(&steady, CLOCK_MONOTONIC);
    pthread_cond_init(cond, &steady);
    pthread_condattr_destroy(&steady);
}

/* False once the deadline has passed. */
bool steady_wait(pthread_cond_t *cond, pthread_mutex_t *lock, double deadline) {
    const time_t whole = (time_t)deadline;
    return deadline > throng_seconds() &&
           pthread_cond_timedwait(
               cond, lock, &(struct timespec){whole, (long)((deadline - (double)whole) * 1e9)}) ==
               0;
}

void calls_add(calls_t *calls, call_t *call) {
    call->next = NULL;
    *(calls->first ? &calls->last->next : &calls->first) = call;
    calls->last = call;
}

static void call_destroy(call_t *call) {
    json_decref(call->body);
    json_decref(call->reply);
    json_decref(call->request_id);
    free(call->text);
    free(call);
}

static void tell(const throng_request_t *request, uint32_t status, const char *text) {
    static const char NO_MEMORY[] = "{\"error\":\"out of memory\"}";
    if (!text) status = HTTP_BROKEN, text = NO_MEMORY;
    if (request->answer)
        request->answer(request->context, status, (throng_text_t){text, strlen(text)});
}

static void turn_away(const throng_request_t *request, uint32_t status, const char *message) {
    json_t *reply = json_pack("{so}", "error", string_json(message));
    char *text = json_dumps(reply, JSON_COMPACT);
    tell(request, status, text);
    free(text);
    json_decref(reply);
}

static uint32_t parse(call_t *call, throng_text_t text, throng_error_t *err) {
    if (throng_request_weigh(&text, &call->weight_bytes, err) != THRONG_OK) return HTTP_TOO_LARGE;
    json_error_t why = {0};
    call->body = text.size_bytes ? json_loadb(text.data, text.size_bytes,
                                              JSON_REJECT_DUPLICATES | JSON_DECODE_ANY, &why)
                                 : json_object();
    if (!call->body)
        return throng_fail(err, HTTP_BAD, "the body is not JSON: %s, at line %d, column %d",
                           why.text, why.line, why.column);
    if (json_is_object(call->body)) return HTTP_OK;
    return throng_fail(err, HTTP_BAD, "the body must be a JSON object; put it in braces");
}

/* Takes out of the body what is about the request itself. */
static uint32_t open_envelope(call_t *call, throng_error_t *err) {
    const char *name = call->request.op, *within = NULL, *id = NULL;
    if (get_string(call->body, "op", !name, &within, err) != THRONG_OK ||
        get_string(call->body, "request_id", false, &id, err) != THRONG_OK)
        return HTTP_BAD;
    if (name && within && strcmp(name, within) != 0)
        return throng_fail(err, HTTP_BAD,
                           "the request is for '%.80s', and its body for '%.80s'; remove \"op\"",
                           name, within);
    if (id && (!*id || strlen(id) > REQUEST_ID_BYTES_MAX))
        return throng_fail(err, HTTP_BAD, "a request_id has from 1 to %d bytes",
                           REQUEST_ID_BYTES_MAX);
    if (json_object_get(call->body, "relayed")) { /* by another server, whatever door it came to */
        call->request.flags &= ~(uint32_t)THRONG_REQUEST_TRUSTED;
        call->flags = 0;
    }
    call->op = op_named(name ? name : within, call->request.flags & THRONG_REQUEST_TRUSTED, err);
    if (!call->op) return HTTP_NOT_FOUND;
    if (id) call->request_id = json_incref(json_object_get(call->body, "request_id"));
    for (const char *const *key = THRONG_NAMES("op", "request_id", "token", "relayed"); *key; key++)
        json_object_del(call->body, *key);
    return HTTP_OK;
}

static const char ENDED[] = "the world has ended, or the request was withdrawn";

/* A step that has begun goes on once the workers have regrouped. */
static void send_home(const call_t *call) {
    if (!is_regrouping(call->api)) return turn_away(&call->request, HTTP_ENDED, ENDED);
    if (call->is_due && call->op->run == op_step && !call->request_id)
        return turn_away(&call->request, HTTP_CONFLICT,
                         "the workers are regrouping, and then the step goes on; wait for it with "
                         "a step of 0 ticks");
    tell(&call->request, HTTP_TOO_MANY, THRONG_REGROUPING_JSON);
}

static uint32_t enqueue(api_t *api, call_t *call, throng_error_t *err) {
    uint32_t status = HTTP_OK;
    pthread_mutex_lock(&api->desk.lock);
    if (api->desk.closed) {
        status = HTTP_ENDED;
    } else if (api->desk.count == WAITING_MAX || api->desk.weight_bytes > WAITING_BYTES_MAX) {
        status =
            throng_fail(err, HTTP_TOO_MANY,
                        "too many requests are waiting; try again when some have been answered");
    } else {
        api->desk.count++;
        api->desk.weight_bytes += call->weight_bytes;
        throng_slip_file(&api->desk.unanswered, &call->slip, call->request.context);
        calls_add(&api->desk.arrived, call);
        pthread_cond_signal(&api->desk.bell);
    }
    pthread_mutex_unlock(&api->desk.lock);
    return status;
}

/* A turn that a kill cut short is taken again, and then makes the same ids. */
static uint32_t name_input(call_t *call, turn_t *turn, throng_error_t *err) {
    const char *op = call->op->name;
    if (call->request_id || call->op->kind != CHANGES) return HTTP_OK;
    const json_int_t count = json_integer_value(json_object_get(turn->counts, op)) + 1;
    call->request_id = json_sprintf("%s %lld %s %lld", turn->name, turn->tick, op, count);
    if (call->request_id && json_object_set_new(turn->counts, op, json_integer(count)) == 0)
        return HTTP_OK;
    return throng_fail(err, HTTP_BROKEN, "out of memory");
}

void desk_submit_in_turn(api_t *api, const throng_request_t *request, turn_t *turn) {
    call_t *call = calloc(1, sizeof *call);
    if (!call) return tell(request, HTTP_BROKEN, NULL);
    call->api = api;
    THRONG_COPY_TAGGED(&call->request, request);
    call->flags = request->flags & THRONG_REQUEST_TRUSTED ? THRONG_LOGGED_TRUSTED : 0;
    throng_error_t err;
    uint32_t status = parse(call, request->body, &err);
    if (status == HTTP_OK) status = open_envelope(call, &err);
    if (status == HTTP_OK && turn) status = name_input(call, turn, &err);
    if (status == HTTP_OK) status = enqueue(api, call, &err);
    if (status == HTTP_OK) return;
    if (status == HTTP_ENDED)
        send_home(call);
    else
        turn_away(request, status, err.message);
    call_destroy(call);
}

void desk_submit(void *self, const throng_request_t *request) {
    desk_submit_in_turn(self, request, NULL);
}

void desk_withdraw(void *self, void *context) {
    api_t *api = self;
    pthread_mutex_lock(&api->desk.lock);
    for (throng_slip_t *slip = throng_slip_first(&api->desk.unanswered, context); slip;
         slip = throng_slip_next(slip)) {
        call_t *call = THRONG_OWNER(call_t, slip, slip);
        if (!call->request.answer) continue;
        send_home(call);
        call->request.answer = NULL;
    }
    pthread_mutex_unlock(&api->desk.lock);
}

void desk_ring(api_t *api) {
    pthread_mutex_lock(&api->desk.lock);
    api->desk.rung = true;
    pthread_cond_signal(&api->desk.bell);
    pthread_mutex_unlock(&api->desk.lock);
}

static void forget(api_t *api, call_t *call) {
    api->desk.count--;
    api->desk.weight_bytes -= call->weight_bytes;
    throng_slip_remove(&call->slip);
}

static void drop_the_withdrawn(api_t *api, calls_t *calls) {
    call_t *call = calls->first;
    *calls = (calls_t){0};
    for (call_t *next; call; call = next) {
        next = call->next;
        if (call->request.answer)
            calls_add(calls, call);
        else
            forget(api, call), call_destroy(call);
    }
}

calls_t desk_collect(api_t *api, double deadline) {
    pthread_mutex_lock(&api->desk.lock);
    while (!api->desk.arrived.first && !api->desk.rung &&
           steady_wait(&api->desk.bell, &api->desk.lock, deadline))
        continue;
    calls_t calls = api->desk.arrived;
    api->desk.arrived = (calls_t){0};
    api->desk.rung = false;
    drop_the_withdrawn(api, &calls);
    drop_the_withdrawn(api, &api->waiting);
    pthread_mutex_unlock(&api->desk.lock);
    return calls;
}

void desk_answer(api_t *api, calls_t calls) {
    if (!calls.first) return;
    pthread_mutex_lock(&api->desk.lock);
    for (call_t *call = calls.first; call; call = call->next) {
        tell(&call->request, call->status, call->text);
        forget(api, call);
    }
    pthread_mutex_unlock(&api->desk.lock);
    for (call_t *call = calls.first, *next; call; call = next) {
        next = call->next;
        call_destroy(call);
    }
}

void desk_close(api_t *api) {
    pthread_mutex_lock(&api->desk.lock);
    api->desk.closed = true;
    api->desk.arrived = api->waiting = (calls_t){0};
    for (size_t i = 0; i < THRONG_PIGEONHOLES; i++) {
        for (throng_slip_t *slip; (slip = api->desk.unanswered.newest[i]);) {
            call_t *call = THRONG_OWNER(call_t, slip, slip);
            api->desk.unanswered.newest[i] = slip->older;
            send_home(call);
            call_destroy(call);
        }
    }
    pthread_mutex_unlock(&api->desk.lock);
}
