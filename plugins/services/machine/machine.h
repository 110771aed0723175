/* The machine service: scripts, and the systems that they become. */
#ifndef MACHINE_MACHINE_H
#define MACHINE_MACHINE_H

#include "grammar.h"
#include "language/scope.h"

#include <throng/sdk/bulk.h>

typedef struct service service_t;
typedef struct script script_t;

/* One system or machine of a script. */
typedef struct unit {
    script_t *script;
    const declaration_t *declaration;
    const char **with;
    throng_program_t *program, *condition;
    bool live;       /* its system is in the world */
    bool lends_text; /* to a global, which copies it after the run */
    bool had_states; /* it is a machine whose variable was in the world before it */

    /* Of one that claims: what each entity has won, and in which tick. */
    const throng_variable_info_t *won, *won_tick;
    bool claims;
    spot_t asked; /* by a `won`, if one came before its own `claim` */

    /* Of a machine. */
    throng_machine_t machine;
    state_names_t states;
    const throng_variable_info_t *entered;
    THRONG_LIST(const char *) events;

    /* Of the run in progress. Entities above the horizon cannot change its outcome: it has failed.
     */
    _Atomic throng_entity_t horizon;
    atomic_bool slow_to_fail;
    uint64_t births_max;
    struct account *accounts; /* one for each slot */
    bool logs;
} unit_t;

/* Whether other workers run it for other entities. */
static inline bool unit_is_shared(const unit_t *unit) {
    return *unit->with && unit->program->host->world->clock->workers > 1;
}

struct script {
    service_t *service;
    const char *name;
    const char *fuse; /* null unless it was loaded into a running world */
    throng_node_t text;
    throng_source_t file;   /* zeroed if its path is only a name */
    uint64_t device, inode; /* of a file that a model names, which is read once */
    outline_t outline;
    throng_map_t constants;
    bool has_functions;
    THRONG_LIST(unit_t *) units;
    throng_map_t units_by_name;
    int64_t room; /* as in a program */
    throng_arena_t arena;
};

/* An event that no model declares, and that is named by the scripts being compiled. */
typedef struct rumour {
    const tree_t *name;
    bool sent, handled;
} rumour_t;

enum { INSTRUCTIONS, GOTOS, COMMANDS, TEXT_KIB, RUN_MIB, ENTITIES, LOG_LINES, LIMITS };

struct service {
    const throng_host_t *host;
    const throng_world_t *world;
    uint64_t limits[LIMITS];

    THRONG_LIST(script_t *) scripts; /* the last `pending` are not in use yet */
    uint32_t pending;
    script_t *replaced; /* by the one that has been proposed */
    THRONG_LIST(rumour_t) rumours;
    THRONG_LIST(throng_source_t *) sources;
    throng_arena_t arena;
};

/* plugin.c */
extern const throng_scripts_t SCRIPTS;

/* script.c. Reads `path`, unless `text` stands for it. `name` may be null, for the file's. */
throng_status_t script_create(service_t *service, const char *name, const char *path,
                              const char *text, script_t **out, throng_error_t *err);
/* The first that has this path, if that is a file's; otherwise null. */
script_t *script_from_file(const service_t *service, const char *path);
void script_destroy(script_t *script);
/* Adds the variables of its machines. */
throng_status_t script_declare(script_t *script, throng_error_t *err);
/* Compiles it, and adds its systems. */
throng_status_t script_install(script_t *script, throng_error_t *err);
/* Passes over the script that is being replaced. Null if there is none. */
unit_t *find_unit(const service_t *service, const char *name);
/* Adds NAME_`suffix` to the first component of a unit. */
throng_status_t add_unit_variable(const unit_t *unit, const char *suffix, throng_value_t initial,
                                  const throng_variable_info_t **out, throng_error_t *err);
/* A program that knows its constants, and has the budgets of `shares` entities. Null when memory
 * runs out. */
throng_program_t *script_program(script_t *script, uint32_t shares);
/* The value of a tree that names nothing but parameters and constants; otherwise THRONG_ABSENT. */
throng_status_t evaluate_constant(script_t *script, const tree_t *tree, throng_type_t type,
                                  throng_value_t *out, throng_error_t *err);
/* A list of names that ends with a null pointer. Null when memory runs out. */
const char **list_names(throng_arena_t *arena, const entry_t *entries);

/* reload.c: finds the script that a new one replaces, and makes way for it. */
throng_status_t reload_choose(script_t *heir, bool named, throng_error_t *err);
throng_status_t reload_keep_home(const unit_t *heir, throng_error_t *err);
throng_status_t reload_hand_over(script_t *heir, throng_error_t *err);

/* system.c: compiles a unit, and adds its system. */
throng_status_t unit_install(unit_t *unit, throng_error_t *err);

/* run.c: the slots of its system, and of the input that starts each run. */
throng_status_t unit_begin(void *context, uint64_t random_key, throng_value_t *out,
                           throng_error_t *err);
throng_status_t unit_run(const throng_call_t *call, const throng_batch_t *batch,
                         throng_error_t *err);
throng_status_t unit_conclude(const throng_call_t *call, throng_error_t *err);

/* What one slot has run up in a run: ledger.c has the memory and the births, and log.c the lines.
 */

typedef struct debt {
    throng_entity_t id;
    uint64_t bytes, births;
    const instruction_t *last_spent, *last_birth;
} debt_t;

typedef struct line {
    throng_entity_t id;
    uint64_t order;
    uint32_t number; /* of the script's line */
    char *text;
} line_t;

typedef struct account {
    alignas(64) const unit_t *unit;
    THRONG_BULK_LIST(debt_t) debts;
    uint64_t bytes, births; /* since the debts were last added up */
    THRONG_LIST(line_t) lines;
    uint64_t lines_logged;
    throng_entity_t lines_below; /* the lines of this id, and of higher ones, would not be shown */
    THRONG_LIST(uint32_t) order; /* scratch for going through a batch by id */
} account_t;

/* Notes what a block has spent. `*horizon` is lowered if the run is seen to have failed. */
throng_status_t ledger_note(account_t *account, const frame_t *frame, throng_entity_t *horizon,
                            throng_error_t *err);
/* Fails if, taking entities by id, the run passes a limit before it comes to `faulty`. */
throng_status_t ledger_close(unit_t *unit, throng_entity_t faulty, spot_t *spot,
                             throng_error_t *err);

/* `context` is an account. */
void log_note(void *context, throng_entity_t entity, spot_t spot, throng_text_t text);
/* Writes the first lines by id, up to those of `last`. */
throng_status_t log_flush(unit_t *unit, uint64_t tick, throng_entity_t last, throng_error_t *err);

#endif
