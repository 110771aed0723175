/* A world that is served may be asked the same thing for years, so asking must keep no memory. */
#include "embedded/embed.h"
#include "support/heap.h"

#include <string.h>
#include <throng/api.h>
#include <throng/sdk/list.h>

SUITE(memory);

/* An arena grows by doubling, so a leak shows only once it is as large as all that came before. */
enum { WARM_UP = 50, ROUNDS = 1000, SLACK_BYTES = 4 * ROUNDS };

static const char MODEL[] = "model.scripts = ['rules.throng']\n"
                            "components.a = { n = 'i32', x = 'f64', y = 'f64', name = 'str' }\n"
                            "prefabs.young.components = ['a']\n"
                            "events.hit = {}\n"
                            "spaces.sky = { kind = 'continuous', size = [9, 9], position = 'a' }\n"
                            "drivers.day = { kind = 'stages', stages = ['dawn'] }\n"
                            "spawn = [{ prefab = 'young', count = 'crowd' }]\n"
                            "params.crowd = 6\n";

#define RULES                                                                                      \
    "machine mood for a state calm on hit spawn young with a.n = 1 despawn self end end end"

typedef struct asked {
    const char *op, *body;
    uint32_t status;
} asked_t;

static void take_answer(void *context, uint32_t status, throng_text_t text) {
    asked_t *asked = context;
    cr_assert(status == asked->status, "%s got %u: %.*s", asked->body, status, (int)text.size_bytes,
              text.data);
    asked->status = 0;
}

static void ask(throng_t *throng, asked_t asked) {
    const throng_binding_t api = throng_host(throng)->find(throng_host(throng), THRONG_API_ID, 1);
    const throng_request_t request = {sizeof request, .op = asked.op,
                                      .body = {asked.body, strlen(asked.body)}, take_answer,
                                      &asked};
    ((const throng_api_t *)api.table)->submit(api.self, &request);
    MUST(throng_step(throng, &error));
    if (asked.status) cr_assert_fail("%s got no answer", asked.body);
}

Test(memory, the_measure_counts_a_block_until_it_is_freed) {
    const size_t before = heap_bytes();
    if (!before) cr_skip_test("a sanitizer has a heap of its own");
    void *volatile block = malloc(1000);
    const size_t held = heap_bytes();
    free(block);
    const size_t after = heap_bytes();
    cr_assert(held >= before + 1000 && after == before, "%zu, %zu, %zu", before, held, after);
}

static throng_t *open_world(const char *storage, const char *crowd) {
    write_file("rules.throng", RULES);
    throng_t *throng;
    MUST(try_model(&throng, MODEL,
                   WORDS("run", "threads", "1", "run", "ticks", "1e9", "host", "services", "api",
                         "host", "storage", storage, "params", "crowd", crowd)));
    MUST(try_ticks(throng, 1));
    return throng;
}

static throng_t *small_world(void) { return open_world("columnar", "6"); }

/* It ends the world. Under a sanitizer the heap has no size, and that looks for what is used after
 * it has gone. */
static void expect_level(throng_t *throng, const char *what, size_t bytes_a_round,
                         void (*round)(throng_t *throng, const void *context),
                         const void *context) {
    size_t before = 0;
    for (int i = -WARM_UP; i < (heap_bytes() ? ROUNDS : 0); i++) {
        if (i == 0) before = heap_bytes();
        round(throng, context);
    }
    cr_expect(heap_bytes() <= before + bytes_a_round * ROUNDS + SLACK_BYTES,
              "%s kept %zu bytes a time", what, (heap_bytes() - before) / ROUNDS);
    throng_destroy(throng);
}

static void ask_again(throng_t *throng, const void *asked) { ask(throng, *(const asked_t *)asked); }

Test(memory, a_request_that_is_refused_keeps_none) {
    static const asked_t REFUSED[] = {
        {"swap", "{\"slot\": \"storage\", \"plugin\": \"nothing\"}", 400},
        {"swap", "{\"slot\": \"storage\", \"plugin\": \"jobs\"}", 400},
        {"swap", "{\"slot\": \"service:model\", \"plugin\": \"model\"}", 400},
        {"swap", "{\"slot\": \"driver:day\", \"plugin\": \"states\"}", 400},
        {"load", "{\"script\": \"system s for nobody end\"}", 400},
        {"load", "{\"script\": \"system s for a after nothing a.n = 1 end\"}", 400},
        {"load",
         "{\"name\": \"rules.throng\", \"script\": \"" RULES " system s for a a.q = 1 end\"}", 400},
        {"load", "{\"model\": \"not TOML\"}", 400},
        {"load", "{\"model\": \"spaces.s.kind = 'npc'\"}", 400},
        {"load",
         "{\"model\": \"globals = { g = { type = 'str', default = '" RULES "' }, h = 'no' }\"}",
         400},
        {"load",
         "{\"model\": \"params.p = 1\\nglobals.g = 'str'\\nevents.e = {}\\nprefabs.p.components = "
         "['a']\\nmetrics = { m = 'g', n = 'nothing' }\"}",
         400},
        {"load", "{\"model\": \"model.plugins = ['flocking']\"}", 400},
        {"load",
         "{\"model\": \"spaces.s = { kind = 'continuous', size = [1, 1], position = 'a' }\"}", 400},
        {"edit", "{\"edits\": [{\"add\": \"edge\", \"from\": \"mood\", \"to\": \"nothing\"}]}",
         400},
        {"set", "{\"values\": {\"a.n\": \"1 // (a.n * 0)\"}, \"with\": \"a\"}", 400},
        {"spawn", "{\"prefab\": \"young\", \"values\": {\"a.x\": 10}}", 400},
        {"query", "{\"where\": \"a.q > 0\"}", 400},
        {"send", "{\"event\": \"miss\", \"to\": 1}", 400},
    };
    for (size_t i = 0; i < THRONG_COUNT(REFUSED); i++)
        expect_level(small_world(), REFUSED[i].body, 0, ask_again, &REFUSED[i]);
}

/* Rules know their files by name, and a storage may have made room for a variable. */
Test(memory, a_model_that_is_refused_late_keeps_just_its_names) {
    static const asked_t LATE = {
        "load",
        "{\"model\": \"components.b.v = 'i32'\\nspawn = [{ components = ['b'], count = 9999 }]\\n"
        "drivers.d = { kind = 'stages', stages = ['s'], after = 'nothing' }\"}",
        400};
    expect_level(small_world(), LATE.body, 2048, ask_again, &LATE);
}

/* Each declares variables of a component that entities have. */
Test(memory, a_script_that_is_refused_keeps_none_for_each_entity) {
    static const char *const SCRIPTS[] = {
        "machine m for a state s on tick a.q = 1 end end end",
        "machine m for a state s on hit end end end system s for a a.q = 1 end",
        "machine m for a after nothing state s on hit end end end",
    };
    for (const char *const *storage = WORDS("columnar", "entity", "disk"); *storage; storage++) {
        for (size_t i = 0; i < THRONG_COUNT(SCRIPTS); i++) {
            const asked_t asked = {"load", format("{\"script\": \"%s\"}", SCRIPTS[i]), 400};
            expect_level(open_world(*storage, "1000"), format("on %s, %s", *storage, SCRIPTS[i]),
                         1024, ask_again, &asked);
        }
    }
}

/* It spawns before its plan is refused, so there is room to give back. */
Test(memory, columnar_drops_the_columns_of_a_model_that_is_refused) {
    static const asked_t LATE = {
        "load",
        "{\"model\": \"components.a.w = 'str'\\nspawn = [{ prefab = 'young', count = 9, set = { "
        "a.w = 'w' } }]\\n"
        "drivers.d = { kind = 'stages', stages = ['s'], after = 'nothing' }\"}",
        400};
    expect_level(open_world("columnar", "1000"), LATE.body, 1024, ask_again, &LATE);
}

Test(memory, a_request_that_leaves_the_model_alone_keeps_none) {
    static const asked_t TAKEN[] = {
        {"swap", "{\"slot\": \"storage\", \"plugin\": \"columnar\"}", 200},
        {"swap", "{\"slot\": \"executor\", \"plugin\": \"serial\"}", 200},
        {"set", "{\"values\": {\"a.name\": \"x\", \"a.n\": \"a.n + 1\"}, \"with\": \"a\"}", 200},
        {"send", "{\"event\": \"hit\", \"to\": \"world\"}", 200},
        {"query", "{\"where\": \"a.n >= mean(a.n)\"}", 200},
        {"describe", "{}", 200},
        {"schedules", "{}", 200},
        {"view", "{}", 200},
    };
    for (size_t i = 0; i < THRONG_COUNT(TAKEN); i++)
        expect_level(small_world(), TAKEN[i].op, 0, ask_again, &TAKEN[i]);
}

static void swap_again(throng_t *throng, const void *context) {
    const char *const *words = context;
    MUST(throng_swap(throng, words[0], words[1], &error));
    MUST(throng_step(throng, &error));
}

Test(memory, a_swap_keeps_none_but_the_text_of_a_script) {
    expect_level(small_world(), "a scheduler", 0, swap_again, WORDS("scheduler", "ordered"));
    expect_level(small_world(), "a driver", 0, swap_again, WORDS("driver:day", "stages"));
    expect_level(small_world(), "a script", 512, swap_again, WORDS("script", "rules.throng"));
}
