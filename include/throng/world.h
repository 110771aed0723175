/* The world as a plugin sees it: the schema, entities, systems and the clock.
 *
 * The host copies every name and description that it is given. What it returns lasts as long as
 * the world, unless a swap or a transaction that declared it fails. Lists of names end with a null
 * pointer, and a null list is an empty one. */
#ifndef THRONG_WORLD_H
#define THRONG_WORLD_H

#include <throng/contest.h>
#include <throng/driver.h>
#include <throng/edit.h>
#include <throng/handler.h>
#include <throng/outline.h>
#include <throng/space.h>
#include <throng/system.h>

typedef struct throng_clock {
    uint32_t struct_size;
    uint64_t seed;
    uint64_t tick;             /* 0 until start-up has ended, then the one running or last run */
    uint64_t last_tick;        /* where the launch asks to stop, or where the model did */
    uint64_t dropped_commands; /* so far, for want of a target; read it at rest */
    double seconds;            /* of wall time spent in ticks; never let it reach a result */
    double dt;                 /* the time that this tick stands for */
    double rate;               /* the ticks a second that the launch asks for; 0 for flat out */
    uint32_t resumed; /* nonzero if it comes from a checkpoint and has had its start-up; 0 again
                         once it has begun */
    uint32_t worker, workers; /* of a cluster, whose leader is 0; never let them reach a result */
} throng_clock_t;

typedef struct throng_component_info {
    uint32_t struct_size;
    throng_component_t id;
    const char *name;                   /* empty if a change that failed had added it */
    const throng_variable_t *variables; /* in the order of definition; adding one moves them */
    uint32_t variable_count;
} throng_component_info_t;

typedef struct throng_variable_info {
    uint32_t struct_size;
    throng_variable_t id;
    const char *name;       /* "component.variable" */
    const char *short_name; /* "variable" */
    throng_component_t component;
    throng_type_t type;
    uint32_t has_default;   /* whether `initial` was declared, or is just the type's zero */
    throng_value_t initial; /* what a new entity holds */
    uint32_t withdrawn;     /* added by a change that failed; nameless, and in need of no cells */
} throng_variable_info_t;

/* A constant of the model. */
typedef struct throng_parameter {
    uint32_t struct_size;
    const char *name;
    throng_value_t value; /* text ends in a NUL */
    throng_place_t place; /* where the value was given */
} throng_parameter_t;

/* A variable of the world. Its `value` changes as systems write it, and any text goes with it. */
typedef struct throng_global_info {
    uint32_t struct_size;
    uint32_t index;
    const char *name;
    throng_value_t value;
} throng_global_info_t;

/* A named set of components, to spawn. */
typedef struct throng_prefab_info {
    uint32_t struct_size;
    throng_prefab_t id;
    const char *name;
    const char *const *components;
    const throng_field_t *fields; /* the variables that a spawn gives values for */
    uint32_t field_count;
} throng_prefab_info_t;

enum { THRONG_EVENT_FIELDS_MAX = 256 };

typedef struct throng_event_info {
    uint32_t struct_size;
    throng_event_t id;
    const char *name;
    const throng_field_t *fields;
    uint32_t field_count;
} throng_event_info_t;

/* Entities to create at once. */
typedef struct throng_spawn_s {
    uint32_t struct_size;
    uint64_t count;
    const char *const *components;
    const throng_entity_t *ids;     /* rising, and above all used so far; null for the next ones */
    const throng_access_t *columns; /* for `fill` */
    throng_visit_fn fill;           /* optional; `first` counts in the order of creation */
    void *context;
} throng_spawn_t;

/* Keeps a variable valid: it sees every cell that may have been written before any reader does,
 * and corrects it or fails. */
typedef struct throng_constraint {
    uint32_t struct_size;
    const char *variable;
    /* [as a throng_visit_fn] */
    throng_status_t (*apply)(void *context, const throng_batch_t *batch,
                             const throng_column_t *column, throng_error_t *err);
    void *context;
} throng_constraint_t;

/* [alone] Told of each event as it is posted, in canonical order. `target` is THRONG_NONE for the
 * world. */
typedef void (*throng_tap_fn)(void *context, throng_entity_t target, const throng_letter_t *letter);

/* A filter bound to the schema. It follows the world as entities come and go. */
typedef struct throng_query throng_query_t;

enum {
    THRONG_WANTS_NONE = 0,
    THRONG_WANTS_ALL,
    THRONG_WANTS_IDS,
    THRONG_WANTS_KEYS,
    THRONG_WANTS_REGION, /* the same, where the keys are small numbers that stand for places */
};

/* The entities of other workers that a query is to see. It may get more than it asks for. */
typedef struct throng_demand {
    uint32_t struct_size;
    uint32_t kind;
    /* Ids or keys, in any order. Each repeat counts as one more access, when placing entities. */
    const uint64_t *wanted;
    uint64_t count;
    /* [the control thread] For keys: gives the key of each of this worker's rows, which are
     * numbered as in a visit of the query. */
    void (*keys)(void *context, const throng_batch_t *batch, uint64_t *out);
    void *context;
} throng_demand_t;

typedef struct throng_world throng_world_t;
struct throng_world {
    uint32_t struct_size;
    const throng_clock_t *clock;

    /* [at rest] Declarations. A variable's `initial` may be null. While a swap is under way, and
     * until a resumed world begins, declaring something that exists, with the same types, just
     * gives that. A global or an event may be called OWNER.NAME. Entities that exist get a new
     * variable's initial value.
     */
    throng_status_t (*add_parameter)(const throng_world_t *world,
                                     const throng_parameter_t *parameter, throng_error_t *err);
    throng_status_t (*add_component)(const throng_world_t *world, const char *name,
                                     throng_component_t *out, throng_error_t *err);
    throng_status_t (*add_variable)(const throng_world_t *world, throng_component_t component,
                                    const char *name, throng_type_t type,
                                    const throng_value_t *initial, throng_error_t *err);
    /* The global has the type of `initial`. */
    throng_status_t (*add_global)(const throng_world_t *world, const char *name,
                                  const throng_value_t *initial, throng_error_t *err);
    throng_status_t (*add_prefab)(const throng_world_t *world, const char *name,
                                  const char *const *components, throng_error_t *err);
    /* Gives a prefab like the one called `name`, whose spawns carry values for `variables`. */
    throng_status_t (*derive_prefab)(const throng_world_t *world, const char *name,
                                     const char *const *variables, throng_prefab_t *out,
                                     throng_error_t *err);
    /* With null `fields` it gives the event of that name, if there is one. */
    throng_status_t (*add_event)(const throng_world_t *world, const char *name,
                                 const throng_field_t *fields, throng_event_t *out,
                                 throng_error_t *err);
    throng_status_t (*add_constraint)(const throng_world_t *world,
                                      const throng_constraint_t *constraint, throng_error_t *err);
    /* `kind` receives the kind of command that bids in it. */
    throng_status_t (*add_contest)(const throng_world_t *world, const throng_contest_t *contest,
                                   uint32_t *kind, throng_error_t *err);
    /* `kind` receives the kind of command that it carries out. */
    throng_status_t (*add_handler)(const throng_world_t *world, const throng_handler_t *handler,
                                   uint32_t *kind, throng_error_t *err);
    /* `space` is borrowed until the caller stops. */
    throng_status_t (*add_space)(const throng_world_t *world, const throng_space_t *space,
                                 throng_error_t *err);
    throng_status_t (*add_system)(const throng_world_t *world, const throng_system_t *system,
                                  throng_error_t *err);

    /* Adds the system of a driver, as the plugin `kind` makes it from `table`. `placement` gives
     * the rest. The table must last as long as the world, for a swap to use it again. */
    throng_status_t (*add_driver)(const throng_world_t *world, const throng_system_t *placement,
                                  const char *kind, const throng_node_t *table,
                                  throng_error_t *err);
    throng_status_t (*edit)(const throng_world_t *world, const throng_edit_t *edit,
                            throng_error_t *err);
    /* [at rest] Visits each schedule as it was last planned, `startup` and `main` first. The next
     * tick is then timed, as otherwise only some are. */
    throng_status_t (*outline)(const throng_world_t *world, throng_outline_fn visit, void *context,
                               throng_error_t *err);

    /* [any thread] By index, from 0; null past the last. */
    const throng_parameter_t *(*parameter)(const throng_world_t *world, uint32_t index);
    const throng_component_info_t *(*component)(const throng_world_t *world, uint32_t index);
    const throng_variable_info_t *(*variable)(const throng_world_t *world, uint32_t index);
    const throng_global_info_t *(*global)(const throng_world_t *world, uint32_t index);
    /* One that `derive_prefab` gave has the name of the one that it is like, and comes after it. */
    const throng_prefab_info_t *(*prefab)(const throng_world_t *world, uint32_t index);
    const throng_event_info_t *(*event)(const throng_world_t *world, uint32_t index);
    const throng_space_t *(*space)(const throng_world_t *world, uint32_t index);

    /* [any thread] By name; null if there is none. Then `err`, unless null, offers the nearest. */
    const throng_parameter_t *(*find_parameter)(const throng_world_t *world, const char *name,
                                                throng_error_t *err);
    const throng_component_info_t *(*find_component)(const throng_world_t *world, const char *name,
                                                     throng_error_t *err);
    const throng_variable_info_t *(*find_variable)(const throng_world_t *world, const char *name,
                                                   throng_error_t *err);
    const throng_space_t *(*find_space)(const throng_world_t *world, const char *name,
                                        throng_error_t *err);
    const throng_global_info_t *(*find_global)(const throng_world_t *world, const char *name,
                                               throng_error_t *err);
    const throng_prefab_info_t *(*find_prefab)(const throng_world_t *world, const char *name,
                                               throng_error_t *err);

    const throng_event_info_t *(*find_event)(const throng_world_t *world, const char *name,
                                             throng_error_t *err);

    /* [alone] One entity. Each gives THRONG_ABSENT if it is dead, or lacks what is named.
     * `component` may be THRONG_NO_COMPONENT. Text lasts until the calling hook or run returns. */
    throng_status_t (*has)(const throng_world_t *world, throng_entity_t id,
                           throng_component_t component, throng_error_t *err);
    throng_status_t (*read)(const throng_world_t *world, throng_entity_t id,
                            throng_variable_t variable, throng_value_t *out, throng_error_t *err);
    /* The list is ascending, and lasts as long. */
    throng_status_t (*components)(const throng_world_t *world, throng_entity_t id,
                                  const throng_component_t **out, uint32_t *count,
                                  throng_error_t *err);
    /* [alone] Applies, at once, a command from THRONG_COMMAND_DESPAWN to THRONG_COMMAND_POINT; or
     * at rest, one that sends an event. */
    throng_status_t (*apply)(const throng_world_t *world, const throng_command_t *command,
                             throng_error_t *err);

    /* [at rest] Any text is copied. */
    throng_status_t (*set_global)(const throng_world_t *world, const char *name,
                                  const throng_value_t *value, throng_error_t *err);

    /* Going on from a saved world takes these three, in order. */

    /* [in `start`, before any system is added] */
    void (*resume)(const throng_world_t *world, uint64_t seed);
    /* [in `ready`] Makes the launch's swaps up to `tick`, while there are no entities, and puts the
     * world's counters where they were. */
    void (*advance)(const throng_world_t *world, uint64_t tick, throng_entity_t last_id,
                    uint64_t dropped_commands);
    /* [at rest] As `spawn`, for entities that have their ids already. Those come in any order, are
     * not above the last id, and must not be in the world. */
    throng_status_t (*admit)(const throng_world_t *world, const throng_spawn_t *spawn,
                             throng_error_t *err);

    /* [at rest] Makes the present tick the last. */
    void (*end_run)(const throng_world_t *world);
    /* [at rest] Leaves the run without a last tick. */
    void (*run_on)(const throng_world_t *world);
    /* [at rest] A world has one tap. Null removes it, as does the caller's `stop`. */
    throng_status_t (*tap)(const throng_world_t *world, throng_tap_fn tap, void *context,
                           throng_error_t *err);
    /* [at rest] If `fill` or a constraint fails the entities exist all the same, so fail the world.
     * While a swap is under way, and until a resumed world begins, it does nothing, as the world
     * has its entities already. */
    throng_status_t (*spawn)(const throng_world_t *world, const throng_spawn_t *spawn,
                             throng_error_t *err);
    /* [any thread] */
    uint64_t (*entity_count)(const throng_world_t *world);
    uint32_t (*system_count)(const throng_world_t *world);
    throng_entity_t (*last_id)(const throng_world_t *world); /* the highest that was ever given */
    /* [at rest] Depends on ids, names and values, and on nothing else. */
    throng_status_t (*hash)(const throng_world_t *world, uint64_t *out, throng_error_t *err);

    /* [at rest] */
    throng_status_t (*query_create)(const throng_world_t *world, const throng_filter_t *filter,
                                    throng_query_t **out, throng_error_t *err);
    void (*query_destroy)(throng_query_t *query);

    /* [alone, but not in a system with crowds; or in a view's `refresh` or an input's `evaluate`;
     * one call at a time on a query] Its entities are numbered from 0. The numbers hold until
     * entities are created, destroyed, reshaped or arranged. */
    throng_status_t (*query_count)(throng_query_t *query, uint32_t *out, throng_error_t *err);
    /* Visits them all, in parallel. Of several failures, that of the lowest id is returned. */
    throng_status_t (*query_scan)(throng_query_t *query, throng_visit_fn visit, void *context,
                                  throng_error_t *err);
    /* Their ids, ascending. The query owns the list, until the next such call. */
    throng_status_t (*query_ids)(throng_query_t *query, const throng_entity_t **out,
                                 uint32_t *count, throng_error_t *err);
    /* Visits `count` of them from `first`, in order, on this thread. Follows a `query_count`. */
    throng_status_t (*query_visit)(throng_query_t *query, uint32_t first, uint32_t count,
                                   throng_visit_fn visit, void *context, throng_error_t *err);
    /* Follows a `query_count`. If this is not 0, and is what it was before, then so are the
     * entities, their order, and their values of `variable`, which is one that the query reads or
     * THRONG_NO_VARIABLE. It never falls. It lets a cache be kept; never let it reach a result. */
    uint64_t (*query_stamp)(const throng_query_t *query, throng_variable_t variable);
    /* [the same, and while nothing else runs] Hints that the entities are best kept as numbers
     * order[0], order[1] and so on. It changes speed, never results. */
    throng_status_t (*query_arrange)(throng_query_t *query, const uint32_t *order,
                                     throng_error_t *err);

    /* These two make a plugin quick on a cluster; see cluster.h. They are called as `query_count`
     * is, and cost nothing in one process. */

    /* From now on the query has just this worker's entities, and after them copies of those that
     * `demand` asks for, as they are now. Only THRONG_WANTS_NONE needs no other worker's call. */
    throng_status_t (*query_fetch)(throng_query_t *query, const throng_demand_t *demand,
                                   throng_error_t *err);
    /* Gives every worker's `own`, in one order, until the next call that involves the others, and
     * no longer than `own` and its bytes. */
    throng_status_t (*pool)(const throng_world_t *world, const throng_text_t *own,
                            const throng_text_t **all, uint32_t *count, throng_error_t *err);
};

#endif
