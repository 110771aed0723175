/* Commands and syncs. */
#include "embedded/embed.h"

#include <malloc.h>
#include <math.h>
#include <throng/sdk/commands.h>
#include <throng/sdk/random.h>

SUITE(commands);

/* Components, variables and prefabs, in the order in which `make_world` defines them. */
enum { BODY, PURSE, TAG, COMPONENTS };
enum { N, FRIEND, GOLD };
enum { PLAIN, RICH };

static throng_t *make_world(const char *threads, const char *batch) {
    throng_t *throng = empty_world(threads, batch);
    const throng_world_t *world = world_of(throng);
    define(throng, "body", THRONG_I32, WORDS("n"));
    MUST(world->add_variable(world, BODY, "friend", THRONG_ENTITY, NULL, &error));
    define(throng, "purse", THRONG_F64, WORDS("gold"));
    define(throng, "tag", THRONG_ANY, WORDS(NULL));
    MUST(world->add_prefab(world, "plain", WORDS("body"), &error));
    MUST(world->add_prefab(world, "rich", WORDS("purse", "body"), &error));
    return throng;
}

/* The same world, kept in the simplest way: an array by id. */
enum { IDS_MAX = 20000 };

typedef struct plain {
    struct entity {
        bool alive, has[COMPONENTS];
        int32_t n;
        throng_entity_t friend;
        double gold;
    } at[IDS_MAX];
    throng_entity_t last_id;
    uint64_t dropped;
} plain_t;

static throng_status_t copy_out(void *context, const throng_batch_t *batch, throng_error_t *err) {
    (void)err;
    for (uint32_t i = 0; i < batch->count; i++) {
        struct entity *entity = &((plain_t *)context)->at[batch->ids[i]];
        entity->alive = true;
        for (uint32_t c = 0; c < batch->component_count; c++)
            entity->has[batch->components[c]] = true;
        if (entity->has[BODY]) entity->n = THRONG_CELLS(int32_t, batch, N)[i];
        if (entity->has[BODY]) entity->friend = THRONG_CELLS(throng_entity_t, batch, FRIEND)[i];
        if (entity->has[PURSE]) entity->gold = THRONG_CELLS(double, batch, GOLD)[i];
    }
    return THRONG_OK;
}

static const plain_t *snapshot(throng_t *throng) {
    const throng_world_t *world = world_of(throng);
    const throng_filter_t all = THRONG_INIT(
        throng_filter_t, .columns = THRONG_COLUMNS({"body.n", THRONG_I32, THRONG_OPTIONAL},
                                                   {"body.friend", THRONG_ENTITY, THRONG_OPTIONAL},
                                                   {"purse.gold", THRONG_F64, THRONG_OPTIONAL}));
    static plain_t plain;
    throng_query_t *query;
    memset(&plain, 0, sizeof plain);
    MUST(world->query_create(world, &all, &query, &error));
    MUST(world->query_scan(query, copy_out, &plain, &error));
    return &plain;
}

static void change_plain(struct entity *entity, const throng_command_t *command) {
    const double value = throng_value_real(command->value),
                 old = command->subject == N ? entity->n : entity->gold;
    const double result = command->kind == THRONG_COMMAND_SET   ? value
                          : command->kind == THRONG_COMMAND_ADD ? old + value
                          : command->kind == THRONG_COMMAND_MIN ? fmin(old, value)
                                                                : fmax(old, value);
    if (command->subject == N)
        entity->n = (int32_t)result;
    else
        entity->gold = result;
}

/* Stands in for the host's `issue`, and applies the command at once. */
static throng_target_t issue_plain(const throng_call_t *call, const throng_batch_t *batch,
                                   uint32_t row, const throng_command_t *command) {
    (void)batch, (void)row;
    plain_t *plain = call->data;
    struct entity *entity = &plain->at[command->target.bits];
    if (command->kind == THRONG_COMMAND_SPAWN) {
        cr_assert(++plain->last_id < IDS_MAX);
        plain->at[plain->last_id] =
            (struct entity){true, .has = {[BODY] = true, [PURSE] = command->subject == RICH}};
        return throng_id(plain->last_id);
    }
    if (command->target.bits == THRONG_NONE) return throng_id(THRONG_NONE);
    if (!entity->alive || (command->kind >= THRONG_COMMAND_SET &&
                           !entity->has[command->subject == GOLD ? PURSE : BODY])) {
        plain->dropped++;
    } else if (command->kind == THRONG_COMMAND_DESPAWN) {
        *entity = (struct entity){0};
    } else if (command->kind == THRONG_COMMAND_POINT) {
        entity->friend = command->other.bits;
    } else if (command->kind >= THRONG_COMMAND_SET) {
        change_plain(entity, command);
    } else {
        entity->has[command->subject] = command->kind == THRONG_COMMAND_ATTACH;
        if (!entity->has[BODY]) entity->n = 0, entity->friend = THRONG_NONE;
        if (!entity->has[PURSE]) entity->gold = 0;
    }
    return throng_id(THRONG_NONE);
}

/* Each entity issues a few random commands, aimed at itself, at its young, or at an older id. */
static throng_status_t meddle(const throng_call_t *call, const throng_batch_t *batch,
                              throng_error_t *err) {
    (void)err;
    for (uint32_t row = batch->count; row-- > 0;) {
        const throng_actor_t actor = {call, batch, row};
        throng_random_t random = throng_random_for(call->random_key, batch->ids[row]);
        throng_target_t young = throng_self(actor);
        for (uint64_t left = throng_random_below(&random, 7); left--;) {
            const throng_target_t targets[] = {
                throng_self(actor), young,
                throng_id(throng_random_below(&random, batch->ids[row]))};
            const throng_target_t target = targets[throng_random_below(&random, 3)];
            const uint32_t kind = (uint32_t)throng_random_between(&random, THRONG_COMMAND_SPAWN,
                                                                  THRONG_COMMAND_POINT);
            const uint32_t choice = (uint32_t)throng_random_below(&random, 3);
            switch (kind) {
            case THRONG_COMMAND_SPAWN: young = throng_spawn(actor, choice % 2); break;
            case THRONG_COMMAND_DESPAWN: throng_despawn(actor, target); break;
            case THRONG_COMMAND_ATTACH: throng_attach(actor, target, choice); break;
            case THRONG_COMMAND_DETACH: throng_detach(actor, target, choice); break;
            case THRONG_COMMAND_POINT: throng_point(actor, target, FRIEND, targets[choice]); break;
            default:
                throng_change(actor, kind, target, choice ? GOLD : N,
                              choice ? throng_real(throng_random_uniform(&random, -1, 1))
                                     : throng_integer(throng_random_between(&random, -9, 9)));
            }
        }
    }
    return THRONG_OK;
}

/* Runs `meddle` for each entity that had `component` in `before`. */
static void run_plain(plain_t *plain, const plain_t *before, const char *system, uint64_t tick,
                      int component) {
    const throng_call_t call = {.data = plain,
                                .random_key =
                                    throng_key_with(throng_key(1, "system", system), tick),
                                .issue = issue_plain};
    for (throng_entity_t id = 1; id <= before->last_id; id++)
        if (before->at[id].has[component])
            meddle(&call, &(throng_batch_t){.count = 1, .ids = &id}, NULL);
}

static void compare_with_plain(uint64_t seed, const char *threads, const char *batch) {
    static plain_t plain, before;
    throng_t *throng = make_world(threads, batch);
    const char *names[] = {format("a%lu", seed), format("b%lu", seed),
                           format("c%lu", seed)}; /* names key the draws */
    plain = (plain_t){.last_id = 20 + seed * 100};
    spawn(throng, plain.last_id, WORDS("body", "purse"));
    for (throng_entity_t id = 1; id <= plain.last_id; id++)
        plain.at[id] = (struct entity){true, .has = {true, true}};
    MUST(ADD_SYSTEM(throng, names[0], .flags = THRONG_ISSUES_COMMANDS, .with = WORDS("body"),
                    .run = meddle));
    MUST(ADD_SYSTEM(throng, names[1], .flags = THRONG_ISSUES_COMMANDS, .with = WORDS("purse"),
                    .run = meddle));
    MUST(ADD_SYSTEM(throng, names[2], .flags = THRONG_ISSUES_COMMANDS, .with = WORDS("tag"),
                    .after = WORDS(names[0]), .run = meddle));
    MUST(throng_begin(throng, &error));

    for (uint64_t tick = 1; tick <= 4; tick++) {
        MUST(throng_step(throng, &error));
        before = plain;
        run_plain(&plain, &before, names[0], tick, BODY);
        run_plain(&plain, &before, names[1], tick, PURSE);
        before = plain; /* the sync that the `after` brings */
        run_plain(&plain, &before, names[2], tick, TAG);
    }
    const plain_t *real = snapshot(throng);
    uint64_t living = 0;
    for (size_t id = 0; id < IDS_MAX; living += plain.at[id++].alive) {
        const struct entity *a = &real->at[id], *b = &plain.at[id];
        if (a->alive != b->alive || memcmp(a->has, b->has, sizeof a->has) != 0 || a->n != b->n ||
            a->friend != b->friend || a->gold != b->gold)
            cr_assert_fail("seed %lu, %s threads: entity %zu differs", seed, threads, id);
    }
    cr_assert(world_of(throng)->entity_count(world_of(throng)) == living && plain.dropped > 0);
    cr_assert(world_of(throng)->clock->dropped_commands == plain.dropped);
    throng_destroy(throng);
}

Test(commands, random_sequences_equal_applying_them_one_by_one) {
    for (uint64_t seed = 0; seed < 20; seed++) {
        compare_with_plain(seed, "1", "4096");
        compare_with_plain(seed, "5", "7");
    }
}

typedef void (*act_fn)(throng_actor_t actor);

static throng_status_t act(const throng_call_t *call, const throng_batch_t *batch,
                           throng_error_t *err) {
    (void)err;
    for (uint32_t row = 0; row < batch->count; row++)
        (*(const act_fn *)call->data)((throng_actor_t){call, batch, row});
    return THRONG_OK;
}

static throng_status_t one_tick(throng_t *throng) {
    MUST(throng_begin(throng, &error));
    return throng_step(throng, &error);
}

static void kill_first(throng_actor_t actor) { throng_despawn(actor, throng_id(1)); }
static void tag_first(throng_actor_t actor) { throng_attach(actor, throng_id(1), TAG); }
static void breed(throng_actor_t actor) { throng_spawn(actor, PLAIN); }

Test(commands, a_despawn_and_an_attach_in_either_order_leave_nothing_behind) {
    for (int order = 0; order < 2; order++) {
        throng_t *throng = make_world("3", "1");
        spawn(throng, 1, WORDS("body"));
        act_fn acts[] = {order ? kill_first : tag_first, order ? tag_first : kill_first, breed};
        for (size_t i = 0; i < COUNT(acts); i++)
            MUST(ADD_SYSTEM(throng, format("s%zu", i), .kind = THRONG_ONCE,
                            .flags = THRONG_ISSUES_COMMANDS, .run = act, .data = &acts[i]));
        MUST(one_tick(throng));
        const plain_t *after = snapshot(throng);
        cr_expect(!after->at[1].alive && after->at[2].alive && !after->at[2].has[TAG]);
        throng_destroy(throng);
    }
}

static void write_and_untag(throng_actor_t actor) {
    THRONG_CELLS(int32_t, actor.batch, 0)[actor.row] = 42;
    throng_detach(actor, throng_self(actor), TAG);
}

Test(commands, a_pass_that_writes_and_detaches_loses_no_write) {
    for (const char *const *batch = WORDS("1", "64"); *batch; batch++) {
        throng_t *throng = make_world("3", *batch);
        spawn(throng, 3, WORDS("body", "tag"));
        act_fn function = write_and_untag;
        MUST(ADD_SYSTEM(throng, "s", .flags = THRONG_ISSUES_COMMANDS, .with = WORDS("tag"),
                        .columns = THRONG_COLUMNS({"body.n", THRONG_I32, THRONG_WRITE}), .run = act,
                        .data = &function));
        MUST(one_tick(throng));
        for (int id = 1; id <= 3; id++)
            cr_expect(snapshot(throng)->at[id].n == 42 && !snapshot(throng)->at[id].has[TAG]);
        throng_destroy(throng);
    }
}

static void borrow_a_handle(throng_actor_t actor) {
    static throng_target_t earlier;
    throng_despawn(actor, earlier);
    earlier = throng_spawn(actor, PLAIN);
}

static void store_a_handle(throng_actor_t actor) {
    throng_assign(actor, throng_self(actor), FRIEND,
                  (throng_value_t){THRONG_ENTITY, {(int64_t)throng_spawn(actor, PLAIN).bits}});
}

static void overflow(throng_actor_t actor) {
    throng_add(actor, throng_id(3), N, throng_integer(INT32_MAX));
}
static void set_a_fraction(throng_actor_t actor) {
    throng_assign(actor, throng_id(3), N, throng_real(0.5));
}
static void add_to_an_entity(throng_actor_t actor) {
    throng_add(actor, throng_id(3), FRIEND, throng_integer(1));
}
static void spawn_nonsense(throng_actor_t actor) { throng_spawn(actor, 9); }
static void peek(throng_actor_t actor) { throng_peek(actor, 3, N); }
static void tally(throng_actor_t actor) { throng_accumulate(actor, 0, throng_integer(1)); }

Test(commands, mistakes_name_the_system_and_the_entity) {
    struct {
        act_fn function;
        uint32_t flags;
        const char *words;
    } cases[] = {
        {breed, 0, "entity 1: it issued a command without declaring that"},
        {peek, 0, "entity 1: it read an entity beyond its reach"},
        {tally, 0, "entity 1: it added to a global without declaring that"},
        {borrow_a_handle, THRONG_ISSUES_COMMANDS,
         "entity 2: it used a handle from another entity's spawn"},
        {store_a_handle, THRONG_ISSUES_COMMANDS,
         "entity 1: a value for body.friend: this is the handle"},
        {overflow, THRONG_ISSUES_COMMANDS,
         "entity 2: a command aimed at entity 3: 4294967294 does not fit in i32"},
        {set_a_fraction, THRONG_ISSUES_COMMANDS,
         "entity 1: a value for body.n: 0.5 is not a whole number"},
        {add_to_an_entity, THRONG_ISSUES_COMMANDS, "entity 1: body.friend is not a number"},
        {spawn_nonsense, THRONG_ISSUES_COMMANDS, "entity 1: a command names prefab number 9"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        throng_t *throng = make_world("1", "2");
        spawn(throng, 5, WORDS("body"));
        MUST(ADD_SYSTEM(throng, "s", .flags = cases[i].flags, .run = act,
                        .data = &cases[i].function));
        cr_expect(one_tick(throng) == THRONG_E_RUN);
        expect_text(error.message, format("tick 1, system 's': %s", cases[i].words));
        throng_destroy(throng);
    }
}

static throng_status_t abridge(void *context, const throng_batch_t *batch,
                               const throng_column_t *column, throng_error_t *err) {
    const throng_text_t *text = column->data;
    *(const char **)context = format("%.*s", (int)text->size_bytes, text->data);
    return text->size_bytes > 3 ? batch->put_text(batch, 0, 0, (throng_text_t){text->data, 3}, err)
                                : THRONG_OK;
}

static void name_first(throng_actor_t actor) {
    throng_attach(actor, throng_id(1), COMPONENTS);
    throng_assign(actor, throng_id(1), GOLD + 1,
                  (throng_value_t){THRONG_STR, .as.text = {"Adalbert", 8}});
    throng_attach(actor, throng_id(1), COMPONENTS); /* shows the constraint what was stored */
}

Test(commands, a_constraint_corrects_the_text_of_a_command) {
    throng_t *throng = make_world("1", "64");
    const char *last_seen = "";
    act_fn function = name_first;
    define(throng, "label", THRONG_STR, WORDS("text"));
    MUST(world_of(throng)->add_constraint(
        world_of(throng),
        &(throng_constraint_t){sizeof(throng_constraint_t), "label.text", abridge, &last_seen},
        &error));
    spawn(throng, 1, WORDS("body"));
    MUST(ADD_SYSTEM(throng, "s", .flags = THRONG_ISSUES_COMMANDS, .run = act, .data = &function));
    MUST(one_tick(throng));
    cr_expect_str_eq(last_seen, "Ada");
    throng_destroy(throng);
}

static void be_replaced(throng_actor_t actor) {
    if (actor.batch->ids[actor.row] % 1000 == 0 && actor.call->tick < 20) return; /* some live on */
    throng_despawn(actor, throng_self(actor));
    throng_spawn(actor, RICH);
}

Test(commands, memory_stays_level_under_endless_births_and_deaths) {
    throng_t *throng = make_world("1", "4096");
    act_fn function = be_replaced;
    spawn(throng, 2000, WORDS("body", "purse"));
    MUST(ADD_SYSTEM(throng, "s", .flags = THRONG_ISSUES_COMMANDS, .run = act, .data = &function));
    MUST(throng_begin(throng, &error));
    size_t early = 0;
    for (int tick = 1; tick <= 500; tick++) {
        MUST(throng_step(throng, &error));
        if (tick == 50) early = mallinfo2().uordblks;
    }
    cr_expect(world_of(throng)->entity_count(world_of(throng)) == 2000 &&
              world_of(throng)->clock->dropped_commands == 0);
    /* A million ids have come and gone. Under a sanitizer both counts are 0, and it looks for
     * leaks. */
    cr_expect(mallinfo2().uordblks < early + 50000);
    throng_destroy(throng);
}
