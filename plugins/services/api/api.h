/* The api service. Any thread may leave a request at the desk. The control thread takes them up
 * between ticks, a batch at a time, and answers the batch once its inputs are in the journal. */
#ifndef API_API_H
#define API_API_H

#include <jansson.h>
#include <pthread.h>
#include <throng/api.h>
#include <throng/cluster.h>
#include <throng/expressions.h>
#include <throng/journal.h>
#include <throng/model.h>
#include <throng/sdk/arena.h>
#include <throng/sdk/bulk.h>
#include <throng/sdk/clock.h>
#include <throng/sdk/items.h>
#include <throng/sdk/names.h>
#include <throng/sdk/pigeonholes.h>
#include <throng/sdk/plugin.h>

enum {
    HTTP_OK = 200,
    HTTP_BAD = 400,
    HTTP_FORBIDDEN = 403,
    HTTP_NOT_FOUND = 404,
    HTTP_CONFLICT = 409,
    HTTP_TOO_LARGE = 413,
    HTTP_TOO_MANY = 429,
    HTTP_BROKEN = 500,
    HTTP_ENDED = 503,
};

typedef struct api api_t;
typedef struct call call_t;

typedef struct op {
    const char *name;
    enum { READS, CONTROLS, CHANGES /* it is an input */, INTERNAL /* for behaviours */ } kind;
    /* [at rest] Reads `call->body` and fills `call->reply`. A failure must have changed nothing.
     * Its message is the reply, and THRONG_ABSENT, which needs one here, is a 404. */
    throng_status_t (*run)(call_t *call, throng_error_t *err);
    const char *const *keys; /* that the body may have */
} op_t;

/* One request, from its arrival to its answer. */
struct call {
    api_t *api;
    const op_t *op;
    json_t *body, *reply, *request_id;
    uint32_t flags;        /* THRONG_LOGGED_... */
    uint32_t status;       /* if a failure's own would not say enough */
    bool starved;          /* memory ran out for its reply */
    bool fatal;            /* it failed half-way, so the world cannot go on */
    char *text;            /* of the reply */
    uint64_t weight_bytes; /* about what its body takes, as parsed */

    /* If an op sets this, the answer waits until it is true. It is asked after every batch. */
    bool (*is_due)(call_t *call);
    uint64_t until;
    double deadline;

    throng_request_t request; /* its `answer` is null once it has been withdrawn */
    throng_slip_t slip;
    call_t *next;
};

typedef struct calls {
    call_t *first, *last;
} calls_t;

/* Someone for whose turn each gap waits. */
typedef struct holder {
    char name[THRONG_NAME_MAX + 1];
    double seconds;
    double added_at; /* a gap may have been open for long before that */
    uint32_t users;
    uint64_t done_until; /* one past the last tick that it is done with */
} holder_t;

/* One turn of a behaviour. */
typedef struct turn {
    const char *name;
    json_int_t tick; /* -1 before the first */
    json_t *counts;  /* of its inputs so far, by op */
} turn_t;

struct api {
    const throng_host_t *host;
    const throng_world_t *world;
    const throng_expressions_t *expressions;
    const throng_model_t *model;
    const throng_journal_t *journal;
    const throng_cluster_t *cluster; /* null in one process */
    void *expressions_self, *model_self, *journal_self, *cluster_self;
    const throng_journal_info_t *journal_info;

    struct {
        pthread_mutex_t lock; /* guards the rest; every `answer` is called under it */
        pthread_cond_t bell;
        calls_t arrived;
        throng_pigeonholes_t unanswered;
        uint64_t count, weight_bytes;
        bool rung, closed;
    } desk;

    /* gap.c and control.c */
    uint64_t visited_until; /* one past the tick of the last gap */
    double opened_at;
    calls_t waiting;
    uint64_t unsent_bytes; /* in the replies of this batch */
    bool held, stays_up, paused, stopped;
    bool draining; /* the cluster is to have its visit before any more is served */
    uint64_t step_until;
    uint64_t return_to; /* the tick that clients had seen when the workers regrouped */
    THRONG_LIST(holder_t) holders;

    /* inputs.c */
    uint64_t sequence;
    uint64_t changes;      /* how many inputs were about entities, globals and events */
    json_t *resumed;       /* the bookmark, until the first gap */
    uint64_t behind_until; /* one past the tick of the journal's next input; 0 if it has none */
    json_t *model_inputs;
    json_t *replies; /* [op, reply] by request id, oldest first */
    uint64_t replies_bytes;
    char *bookmark;

    json_t *summary; /* for `status`, until the world changes */
    struct post *post;
    THRONG_LIST(struct behaviour *) behaviours;
};

static inline uint64_t tick_of(const api_t *api) { return api->world->clock->tick; }

/* desk.c. The first two are slots of throng_api_t. */
void desk_submit(void *self, const throng_request_t *request);
void desk_withdraw(void *self, void *context);
/* The same, in a turn: an input without a request id gets one from the turn and its place there. */
void desk_submit_in_turn(api_t *api, const throng_request_t *request, turn_t *turn);
/* Wakes the control thread. */
void desk_ring(api_t *api);
/* What has arrived, after waiting for something until `deadline`. */
calls_t desk_collect(api_t *api, double deadline);
/* Answers with their `status` and `text`, and frees them. */
void desk_answer(api_t *api, calls_t calls);
/* Answers all the rest, now and from now on, with 503; or with 429 if the workers regroup. */
void desk_close(api_t *api);
void calls_add(calls_t *calls, call_t *call);
/* Waiting by the clock of throng_seconds. */
void steady_cond_init(pthread_cond_t *cond);
bool steady_wait(pthread_cond_t *cond, pthread_mutex_t *lock, double deadline);

/* ops.c */
const op_t *op_at(uint32_t index);
const op_t *op_named(const char *name, bool internal, throng_error_t *err);
/* Checks the keys of an object within a body. */
throng_status_t check_keys(json_t *object, const char *what, const char *const *keys,
                           throng_error_t *err);
/* Runs it, and leaves its reply. It fails only if the world does. */
throng_status_t call_serve(call_t *call, throng_error_t *err);
/* Fails with that status. */
#define call_refuse(call, code, err, ...)                                                          \
    ((call)->status = (code), throng_fail(err, THRONG_E_INPUT, __VA_ARGS__))
/* Replaces its reply with the text of that. */
void call_conclude(call_t *call);

/* gap.c: the hook. */
throng_status_t attend(void *self, throng_gap_t *gap, throng_error_t *err);

/* json.c. `put` takes over `value`, which may be null for want of memory; a null key appends. */
void put(call_t *call, json_t *container, const char *key, json_t *value);
json_t *text_json(throng_text_t text);
json_t *string_json(const char *string);
json_t *names_json(call_t *call, const char *const *names);
json_t *value_json(throng_value_t value);
/* Text lives in `json` or in `arena`. */
throng_status_t json_value(json_t *json, throng_type_t type, throng_arena_t *arena,
                           throng_value_t *out, throng_error_t *err);
/* The same as a request has it, so that every real can be told. */
json_t *exact_json(throng_value_t value);
/* Each leaves `*out` as it is if the key is missing, unless that must be there. */
throng_status_t get_number(json_t *object, const char *key, uint64_t most, uint64_t *out,
                           throng_error_t *err);
throng_status_t get_string(json_t *object, const char *key, bool needed, const char **out,
                           throng_error_t *err);
/* A list of strings, or one. It ends with a null pointer, and has `spare` more of those. */
throng_status_t get_names(json_t *object, const char *key, size_t spare, throng_arena_t *arena,
                          const char ***out, throng_error_t *err);
/* Whether an array of strings has this one. */
bool lists(json_t *names, const char *name);
/* Whether it is a queue of events, which clients neither see nor set. */
bool is_inbox(const char *name, throng_type_t type);

/* formula.c: an expression that has a value for each entity. It starts zeroed. */
typedef struct formula {
    const api_t *api;
    throng_program_t *program;
    const throng_access_t *columns;
    throng_batch_t row;
    throng_column_t *cells;
} formula_t;

throng_status_t formula_compile(formula_t *formula, call_t *call, const char *key, json_t *text,
                                throng_type_t type, throng_arena_t *arena, throng_error_t *err);
/* THRONG_ABSENT if the entity lacks what it names. */
throng_status_t formula_for(formula_t *formula, throng_entity_t id, uint64_t index,
                            throng_value_t *out, throng_error_t *err);
void formula_fini(formula_t *formula);

/* choice.c: the entities that a body chooses, by id. It starts zeroed. */
#define CHOICE_KEYS "id", "ids", "with", "without", "where"

typedef struct choice {
    THRONG_BULK_LIST(throng_entity_t) ids;
    throng_arena_t arena; /* for the op's use too */
} choice_t;

/* Unless they are chosen by `id`, they also have the components of the variables that are the keys
 * of `having`, which may be null. */
throng_status_t choose(call_t *call, json_t *body, json_t *having, choice_t *choice,
                       throng_error_t *err);
void choice_fini(const api_t *api, choice_t *choice);
throng_status_t no_such_entity(throng_entity_t id, throng_error_t *err);

/* The ops, each in the file above it. */
typedef throng_status_t op_fn(call_t *call, throng_error_t *err);

/* read.c */
op_fn op_status, op_metrics, op_query, op_peek;
#define QUERY_KEYS CHOICE_KEYS, "select", "limit", "after"
/* Adds "metrics" to the reply: all of them, or those in a list of `names`. If it `forgives`, one
 * that cannot be worked out is null, and has its message under "failures". */
throng_status_t put_metrics(call_t *call, json_t *names, bool forgives, throng_error_t *err);

/* describe.c, schedules.c and view.c */
op_fn op_describe, op_schedules, op_view;
/* Parts of a description that `status` has too. Each gives a new value. */
json_t *describe_slots(call_t *call);
json_t *describe_workers(call_t *call);

/* change.c and send.c */
op_fn op_set, op_spawn, op_despawn, op_attach, op_detach, op_send, op_request;

/* deploy.c, with the plugin's `work`. */
op_fn op_swap, op_edit, op_load;
throng_status_t deploy_work(void *self, throng_text_t message, throng_error_t *err);

/* regroup.c */
op_fn op_drain;
bool is_regrouping(const api_t *api);
/* The first is for `stop`, and the second for the next launch's first gap. */
void regroup_leave(api_t *api);
throng_status_t regroup_return(api_t *api, throng_error_t *err);

/* control.c, with slots of throng_api_t. */
op_fn op_pause, op_resume, op_step, op_checkpoint, op_stop, op_turn;
throng_status_t holders_add(void *self, const char *name, double seconds, throng_error_t *err);
void holders_remove(void *self, const char *name);
/* The names of those that have had their turn in this gap, and taking those up after a resume. */
json_t *holders_done(const api_t *api);
void holders_resume(api_t *api, json_t *done);
/* Whether the next tick must wait. It may bring `*deadline` forward, to when that could change. */
bool control_holds(api_t *api, double *deadline);
throng_status_t save_checkpoint(const api_t *api, throng_error_t *err);

/* inputs.c, with slots of throng_api_t. */
/* The reply that a request with its id has had, or null. It fails if that was another op. */
throng_status_t inputs_recall(call_t *call, const json_t **out, throng_error_t *err);
void inputs_remember(api_t *api, const char *request_id, const char *op, json_t *reply);
/* At the first gap. */
throng_status_t inputs_begin(api_t *api, throng_error_t *err);
/* Numbers and journals one that has been applied, and concludes it. */
throng_status_t inputs_accept(call_t *call, throng_error_t *err);
/* Applies those that the journal has for this tick. */
throng_status_t inputs_catch_up(api_t *api, throng_error_t *err);
/* Journals the next tick's `dt`, or takes it from there. */
throng_status_t inputs_note_clock(api_t *api, double *dt, throng_error_t *err);
throng_status_t inputs_bookmark(void *self, throng_legacy_t *out, throng_error_t *err);
throng_status_t inputs_resume(void *self, const throng_legacy_t *bookmark, throng_error_t *err);

/* subscriptions.c and post.c, with slots of throng_api_t. */
op_fn op_subscribe, op_unsubscribe, op_next;
/* At a new tick, to all that are due. Otherwise just any events. */
void subscriptions_publish(api_t *api, bool new_tick);
struct post *post_create(void);
void post_close(struct post *post);
void post_destroy(struct post *post);
throng_status_t post_take(void *self, uint64_t id,
                          void (*each)(void *context, throng_text_t message), void *context);
uint64_t post_await(void *self, uint64_t seen, double seconds);
void post_nudge(api_t *api);

/* behaviours.c. The first two are slots of throng_api_t; `data` may be the api, for all of them. */
throng_status_t behaviours_add(void *self, const throng_behaviour_t *declared, throng_error_t *err);
void behaviours_remove(void *self, const void *data);
/* Starts those that are new, and clears away those that have returned. */
throng_status_t behaviours_tend(api_t *api, throng_error_t *err);

#endif
