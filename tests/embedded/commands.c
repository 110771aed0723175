/* Commands and syncs. */
#include "embedded/bodies.h"
#include "support/heap.h"

#include <throng/sdk/commands.h>

SUITE(commands);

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
static void spawn_badly(throng_actor_t actor) {
    throng_spawn_with(actor, HEIR, THRONG_VALUES(throng_real(0.5)));
}
static void spawn_with_too_much(throng_actor_t actor) {
    throng_spawn_with(actor, RICH, THRONG_VALUES(throng_real(1)));
}
static void listen_in(throng_actor_t actor) { throng_receive(actor, &(throng_letter_t){0}); }
static void scribble(throng_actor_t actor) {
    THRONG_OWN(int32_t, actor, 0) += actor.batch->ids[actor.row] > 3;
}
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
        {scribble, 0, "entity 4: it changed body.n without declaring that"},
        {listen_in, 0, "entity 1: it looked for events without declaring that"},
        {spawn_badly, THRONG_ISSUES_COMMANDS, "entity 1: a value for body.n: 0.5 is not a whole"},
        {spawn_with_too_much, THRONG_ISSUES_COMMANDS,
         "entity 1: 'rich' takes 0 values, and it gave 1"},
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
        MUST(ADD_SYSTEM(throng, "s", .flags = cases[i].flags,
                        .columns = THRONG_COLUMNS({"body.n", THRONG_I32, THRONG_READ}), .run = act,
                        .data = &cases[i].function));
        cr_expect(one_tick(throng) == THRONG_E_RUN);
        expect_text(error.message, format("tick 1, system 's': %s", cases[i].words));
        throng_destroy(throng);
    }
}

static void scribble_late(throng_actor_t actor) {
    THRONG_OWN(int32_t, actor, 0) += actor.call->tick == 3;
}

Test(commands, a_full_audit_catches_an_undeclared_write_in_any_tick) {
    throng_t *throng = throng_create();
    MUST(throng_set(throng, "host", "audit", "all", NULL, &error));
    MUST(throng_load(throng, &error));
    define(throng, "body", THRONG_I32, WORDS("n"));
    spawn(throng, 2, WORDS("body"));
    act_fn function = scribble_late;
    MUST(ADD_SYSTEM(throng, "s", .columns = THRONG_COLUMNS({"body.n", THRONG_I32, THRONG_READ}),
                    .run = act, .data = &function));
    MUST(one_tick(throng));
    MUST(throng_step(throng, &error));
    cr_expect(throng_step(throng, &error) == THRONG_E_RUN);
    expect_text(error.message, "tick 3, system 's': entity 1: it changed body.n");
    throng_destroy(throng);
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
        if (tick == 50) early = heap_bytes();
    }
    cr_expect(world_of(throng)->entity_count(world_of(throng)) == 2000 &&
              world_of(throng)->clock->dropped_commands == 0);
    /* A million ids have come and gone. Under a sanitizer both counts are 0, and it looks for
     * leaks. */
    cr_expect(heap_bytes() < early + 50000, "from %zu to %zu bytes", early, heap_bytes());
    throng_destroy(throng);
}
