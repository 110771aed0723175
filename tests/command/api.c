/* What each operation does to a served world, and that one which is refused does nothing. */
#include "command/live.h"

#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

SUITE(api);

static const char TOWN[] =
    "[components]\nposition = { x = 'i32', y = 'i32' }\nperson = { age = 'i32', name = 'str', mood "
    "= 'f64', pals = '[entity]' }\nmayor.term = { type = 'i32', default = 4 }\n"
    "[globals]\ntax = 'f64'\n[events]\nbell.loud = 'bool'\nhorn = {}\n"
    "[spaces.town]\nkind = 'grid'\nsize = [10, 10]\ncapacity = 1\n[prefabs.citizen]\ncomponents = "
    "['position', 'person']\n"
    "[[spawn]]\nprefab = 'citizen'\ncount = 6\nset = { position.x = 'index', person.age = '10 * "
    "id' }\n"
    "[metrics]\nyears = 'sum(person.age)'\nmayors = 'count(mayor)'\n";

static void open_town(const char *more) {
    write_file("m.toml", format("%s%s", TOWN, more));
    world = PAUSED("m.toml", "--threads", "3", "--set", "executor.jobs.batch=2");
}

Test(api, a_query_filters_then_limits_and_pages_by_id) {
    open_town("");
    expect_reply("query", "{`id`: 2}",
                 "[{`id`:2,`position.x`:1,`position.y`:0,`person.age`:20,`person.name`:``,`person."
                 "mood`:0.0,`person.pals`:[]}]");
    ask("attach", "{`where`: `id % 2 == 0`, `component`: `mayor`}");
    static const char FILTERS[] =
        "`with`: [`mayor`], `where`: `person.age > 20`, `select`: [`person.age`], `limit`: 1";
    expect_reply("query", format("{%s}", FILTERS), "[{`id`:4,`person.age`:40}],`more`:true");
    expect_reply("query", format("{%s, `after`: 4}", FILTERS),
                 "[{`id`:6,`person.age`:60}],`more`:false");
    expect_reply("query",
                 "{`ids`: [5, 99, 1, 2, 5], `without`: `mayor`, `select`: [`mayor`, `components`]}",
                 "[{`id`:1,`components`:[`position`,`person`],`mayor.term`:null},{`id`:5,");
    expect_reply("query", "{`where`: `person.age > mean(person.age) + 20`, `select`: []}",
                 "[{`id`:6}]");
    expect_refusal(404, "query", "{`id`: 7}", "no entity 7");
    expect_refusal(400, "query", "{`wher`: `true`}", "did you mean 'where'?");
    expect_refusal(400, "query", "{`select`: [`person.aeg`]}", "did you mean 'person.age'?");
    expect_refusal(400, "query", "{`where`: `person.age`}", "write a condition");
    expect_refusal(400, "query", "{`limit`: 1e9}", "from 0 to 100000");
    expect_refusal(404, "peek", "{}", "there is no operation");
    stop_for_hash();
}

Test(api, inputs_change_entities_and_globals) {
    open_town("");
    expect_reply("set",
                 "{`where`: `person.age >= 50`, `values`: {`person.age`: `person.age + index`, "
                 "`person.mood`: `person.age`}}",
                 "`changed`:2,`sequence`:1");
    expect_reply("query", "{`id`: 6}", "`person.age`:61,`person.name`:``,`person.mood`:60.0");
    ask("set", "{`id`: 1, `values`: {`person.name`: `=1+1 <é>`, `person.mood`: `-inf`, "
               "`person.pals`: [2, null]}, `globals`: {`tax`: 0.5}}");
    expect_reply("query", "{`id`: 1}",
                 "`person.name`:`=1+1 <é>`,`person.mood`:null,`person.pals`:[2,null]");
    expect_reply(
        "spawn",
        "{`prefab`: `citizen`, `count`: 2, `values`: {`position.x`: `index`, `position.y`: 9}}",
        "`ids`:[7,8]");
    expect_reply("spawn", "{`components`: [`mayor`]}", "`ids`:[9]");
    expect_reply("attach", "{`ids`: [1, 9], `component`: `mayor`, `values`: {`mayor.term`: 1}}",
                 "`changed`:1");
    expect_reply("detach", "{`where`: `true`, `component`: `mayor`}", "`changed`:2");
    expect_reply("despawn", "{`where`: `person.age < 30`}", "`changed`:4");
    expect_reply("metrics", "",
                 "`metrics`:{`years`:181,`mayors`:0},`globals`:{`tax`:0.5},`entities`:5");
    expect_reply("status", "", "`durable`:false");
    expect_refusal(409, "checkpoint", "", "--checkpoint");
    stop_for_hash();
}

Test(api, a_refused_input_applies_no_part_of_itself) {
    open_town("");
    expect_refusal(400, "set",
                   "{`where`: `true`, `values`: {`person.name`: `x`, `position.y`: `id * 2`}}",
                   "position.y: ");
    expect_refusal(400, "set",
                   "{`id`: 1, `values`: {`person.age`: 1, `position.x`: 1}, `globals`: {`tax`: 1}}",
                   "capacity 1");
    expect_refusal(400, "set", "{`id`: 1, `values`: {`person.age`: 1, `mayor.term`: 1}}",
                   "entity 1 has no mayor.term");
    expect_refusal(400, "set", "{`id`: 1, `values`: {`person.age`: 1}, `globals`: {`tax`: `much`}}",
                   "tax: this is text");
    expect_refusal(400, "set", "{`with`: `person`, `values`: {`person.age`: `60 // (id - 5)`}}",
                   "divided by zero");
    expect_refusal(400, "set", "{`id`: 1, `values`: {`person.age`: 1.5}}", "not a whole number");
    expect_refusal(400, "set", "{`values`: {`person.age`: 1}}", "chooses no entities");
    expect_refusal(400, "despawn", "{}", "chooses no entities");
    expect_refusal(400, "spawn", "{`prefab`: `citizen`, `count`: 3}", "capacity 1");
    expect_refusal(400, "spawn", "{`components`: [`person`], `values`: {`mayor.term`: 2}}",
                   "has no mayor.term");
    expect_refusal(
        400, "attach",
        "{`where`: `true`, `component`: `mayor`, `values`: {`mayor.term`: `3 // (id - 4)`}}",
        "divided by zero");
    expect_refusal(404, "send", "{`event`: `bell`, `to`: 77}", "no entity 77");
    expect_refusal(400, "send", "{`event`: `bell`, `values`: {`lout`: true}}",
                   "did you mean 'loud'?");
    expect_refusal(400, "request", "{`state`: `bell`}", "no states driver");
    expect_refusal(403, "swap", "{`slot`: `executor`, `plugin`: `./jobs.so`}", "allow_native");
    expect_refusal(400, "swap", "{`slot`: `storage`, `plugin`: `entty`}", "did you mean 'entity'?");
    expect_reply("spawn", "{`components`: []}", "`ids`:[7],`sequence`:1");
    stop_for_hash();
}

Test(api, steps_states_and_edits) {
    world = PAUSED(CONFIGS "/npc/model.toml", "--param", "characters=50", "--ticks", "9");
    const char *first = ask("step", "{`ticks`: 2, `request_id`: `s`}");
    cr_expect_str_eq(ask("step", "{`ticks`: 2, `request_id`: `s`}"), first);
    expect_refusal(409, "despawn", "{`id`: 1, `request_id`: `s`}", "was used for `step`");
    ask("set", "{`globals`: {}, `request_id`: `t`}");
    expect_refusal(409, "step", "{`request_id`: `t`}", "was used for `set`");
    expect_refusal(400, "query", format("{`select`: [%s`id`]}", repeat("`id`,", 4096)),
                   "4096 names");
    expect_refusal(400, "edit",
                   "{`edits`: [{`remove`: `system`, `name`: `turn_sky`}, {`add`: `edge`, `from`: "
                   "`frame`, `to`: `sky`}]}",
                   "cycle");
    expect_refusal(400, "set", "{`globals`: {`sky.night`: true}}", "use `request`");
    ask("edit", "{`edits`: [{`remove`: `system`, `name`: `turn_sky`}, {`add`: `stage`, `name`: "
                "`frame.rest`, `before`: `frame.act`}]}");
    ask("request", "{`state`: `sky.night`}");
    expect_reply("step", "{`ticks`: 3}", "`tick`:5");
    expect_reply("metrics", "", "`night`:true");
    expect_reply("step", "{`ticks`: 100}", "`tick`:9");
    expect_reply("status", "", "`finished`:true");
    expect_refusal(409, "step", "", "last tick");
    stop_for_hash();
}

static const char *next_text(FILE *stream) {
    json_t *message = next_event(stream);
    char *text = json_dumps(message, JSON_COMPACT);
    const char *kept = format("%s", text ? text : "the end");
    free(text);
    json_decref(message);
    return kept;
}

Test(api, each_subscription_fires_for_its_own) {
    open_town("");
    FILE *bells = served_subscribe(&world, quoted("{`events`: [`bell`]}")),
         *horns = served_subscribe(&world, quoted("{`events`: [`horn`]}")),
         *years = served_subscribe(&world, quoted("{`metrics`: [`years`], `every`: 2}")),
         *oldest = served_subscribe(
             &world, quoted("{`query`: {`where`: `person.age > 55`, `select`: []}, `every`: 3}"));
    ask("send", "{`event`: `bell`, `to`: 3, `values`: {`loud`: true}}");
    ask("despawn", "{`id`: 6}");
    ask("step", "{`ticks`: 3}");
    ask("send", "{`event`: `horn`}");
    expect_refusal(400, "subscribe", "{`metrics`: [`yeers`]}", "did you mean 'years'?");
    stop_for_hash();
    const struct {
        FILE *stream;
        const char *messages[3];
    } wanted[] = {
        {bells,
         {"{`tick`:0,`events`:[{`event`:`bell`,`sender`:null,`to`:3,`values`:{`loud`:true}}]}"}},
        {horns, {"{`tick`:3,`events`:[{`event`:`horn`,`sender`:null,`to`:null,`values`:{}}]}"}},
        {years, {"{`tick`:0,`metrics`:{`years`:210}}", "{`tick`:2,`metrics`:{`years`:150}}"}},
        {oldest,
         {"{`tick`:0,`entities`:[{`id`:6}],`more`:false}",
          "{`tick`:3,`entities`:[],`more`:false}"}}};
    for (size_t i = 0; i < COUNT(wanted); i++) {
        for (const char *const *message = wanted[i].messages; *message; message++)
            cr_expect_str_eq(next_text(wanted[i].stream), quoted(*message));
        cr_expect_str_eq(next_text(wanted[i].stream), "the end");
        fclose(wanted[i].stream);
    }
}

static const char VILLAGE[] = "[components.person]\nage = 'i32'\n[spaces.friends]\nkind = "
                              "'network'\nlinks = 'data/links.csv'\n"
                              "[[spawn]]\ncomponents = ['person']\ncount = 5\nset = { person.age = "
                              "'randint(1, 90)' }\n[metrics]\nyears = 'sum(person.age)'\n";

Test(api, a_world_without_a_model_becomes_the_one_that_is_loaded) {
    const char *const links[] = {"data/links.csv", "source,target\n1,2\n", NULL};
    world = PAUSED("--out", "served");
    expect_refusal(400, "load",
                   model_body(VILLAGE, WORDS("data/links.csv", "source,target\n1,2\n1,9\n")),
                   "data/links.csv:3: ");
    expect_refusal(400, "load", model_body(VILLAGE, WORDS("../links.csv", "")),
                   "cannot name a file");
    expect_refusal(400, "load", model_body(format("[[spawn]]\nfrom = '%s'", HOARD), WORDS(NULL)),
                   "cannot read");
    expect_refusal(400, "load", model_body("model.include = ['../m.toml']", WORDS(NULL)),
                   "model.toml:1: a model that is loaded cannot read");
    expect_refusal(403, "load",
                   model_body("model.plugins = ['" TEST_PLUGINS "/hoard.so']", WORDS(NULL)),
                   "allow_native");
    for (const char *const *name = WORDS("server", "columnar", "nng", "supervisor", "sweep"); *name;
         name++)
        expect_refusal(403, "load",
                       model_body(format("model.plugins = ['%s']", *name), WORDS(NULL)),
                       "only logic");
    expect_refusal(403, "load", model_body("drivers.d.kind = './stages.so'", WORDS(NULL)),
                   "allow_native");
    expect_refusal(403, "load", model_body("services.s.command = ['true']", WORDS(NULL)),
                   "start programs");
    ask("load", model_body(VILLAGE, links));
    ask("step", "{`ticks`: 2}");
    const char *hash = stop_for_hash();

    cr_assert(mkdir("data", 0700) == 0);
    write_file("m.toml", VILLAGE);
    write_file(links[0], links[1]);
    cr_expect_str_eq(hash_of(RUN("m.toml", "--ticks", "2", "--out", "launched")), hash);
    cr_expect_str_eq(read_file("served/metrics.csv"), read_file("launched/metrics.csv"));
}

Test(api, a_later_model_adds_to_the_world) {
    open_town("");
    static const char MORE[] =
        "components.person.wit = { type = 'i32', default = 2 }\nglobals.fame = "
        "'i64'\nprefabs.wag.components = ['person']\n"
        "spaces.friends = { kind = 'network', generate = { kind = 'random', neighbours = 2 } }\n"
        "metrics.wit = 'sum(person.wit)'\nspawn = [{ prefab = 'wag', count = 2 }]\n";
    expect_refusal(400, "load",
                   model_body(format("%scomponents.lost = {}\ndrivers.d = { kind = 'stages', "
                                     "stages = [], after = 'nobody' }",
                                     MORE),
                              WORDS(NULL)),
                   "nobody");
    expect_reply("describe", "{`select`: [`components`]}", "`mayor`:{`term`:`i32`}},");
    expect_refusal(400, "load",
                   model_body("spaces.yard = { kind = 'grid', size = [2, 2] }", WORDS(NULL)),
                   "entities have position.x already");
    ask("load", model_body(MORE, WORDS(NULL)));
    expect_reply("status", "", "`metrics`:{`years`:210,`mayors`:0,`wit`:16}");
    expect_reply("query", "{`after`: 6, `select`: [`person.wit`]}",
                 "[{`id`:7,`person.wit`:2},{`id`:8,");
    stop_for_hash();
}

Test(api, a_failing_metric_leaves_the_rest_to_be_read) {
    open_town("share = '60 // count(person)'\n");
    FILE *stream = served_subscribe(&world, NULL);
    ask("despawn", "{`with`: `person`}");
    for (const char *const *op = WORDS("status", "metrics"); *op; op++)
        expect_reply(*op, "", "`mayors`:0,`share`:null},`failures`:{`share`:`m.toml:");
    expect_refusal(400, "subscribe", "{}", "divided by zero");
    ask("spawn", "{`prefab`: `citizen`}");

    /* Otherwise it is the summary that the run ends with. */
    const json_t *status = served_ask(&world, "status", NULL), *value;
    json_t *summary = expect_done(served_stop(&world)).json;
    const char *key;
    cr_expect(json_object_size(summary) > 5 && !json_object_get(status, "failures"));
    json_object_foreach(summary, key, value) {
        cr_expect(json_equal(json_object_get(status, key), value), "%s differs", key);
    }
    fclose(stream);
}

Test(api, a_start_up_that_fails_is_not_passed_off_as_a_refusal) {
    world = PAUSED("--checkpoint", "ck");
    const reply_t reply =
        served_post(&world, "load",
                    model_body("model.scripts = ['s.throng']\nglobals.g = 'i64'",
                               WORDS("s.throng", "system s in startup g = 1 // g end")));
    cr_expect_eq(reply.status, 500);
    expect_text(reply.text, "the run has failed: ");
    cr_expect_eq(process_wait(world.process).status, 1);
    world = PAUSED("--resume", "ck");
    expect_reply("describe", "{`select`: `model`}", "`model`:null");
    stop_for_hash();
}

static const char *text_of(size_t size_bytes) {
    return format("`values`: {`person.name`: `%s`}", repeat("x", size_bytes));
}

Test(api, a_request_past_a_limit_is_refused_before_it_costs_much) {
    open_town("");
    const struct {
        int status;
        const char *op, *body, *words;
    } cases[] = {
        {400, "query", format("{`id`: %s%s}", repeat("[", 31), repeat("]", 31)), "whole number"},
        {413, "query", format("{`id`: %s", repeat("[", 32)), "32 deep"},
        {413, "query", format("{`ids`: [%s1]}", repeat("{},", 5000000)), "65536 objects"},
        {413, "query", format("{`ids`: [%s1]}", repeat("1,", 2000000)), "2000000 values"},
        {400, "query", format("{`where`: `\\`%s`}", repeat("[", 100)), "where"},
        {400, "spawn", "{`components`: [], `count`: 1000001}", "from 0 to 1000000"},
        {413, "spawn", format("{`components`: `person`, `count`: 2000, %s}", text_of(1 << 20)),
         "1 GiB"},
        {400, "step", "{`ticks`: 1e19}", "from 0 to 9223372036854775807"},
        {400, "edit", format("{`edits`: [%s{}]}", repeat("{},", 4096)), "over 4096"},
        {400, "set", format("{`request_id`: `%s`}", repeat("x", 129)), "128 bytes"},
        {400, "next", "{`subscription`: 1, `seconds`: 51}", "from 0 to 50"},
        {400, "next", "{}", "'subscription' is missing"},
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        expect_refusal(cases[i].status, cases[i].op, cases[i].body, cases[i].words);
    const outcome_t outcome = expect_done(served_stop(&world));
#ifndef SANITIZED
    cr_expect_lt(outcome.peak_kib, 200 << 10);
#endif
    expect_text(outcome.out, "\"entities\": 6");
}

Test(api, the_bodies_of_subscriptions_are_bounded_together) {
    open_town("");
    const char *body = quoted(format("{`query`: {`ids`: [%s0]}}", repeat("0,", 1100000)));
    FILE *stream = served_subscribe(&world, body);
    expect_refusal(429, "subscribe", "{}", "64 MiB");
    fclose(stream);
    while (served_post(&world, "subscribe", NULL).status != 200) usleep(1000);
    stop_for_hash();
}

Test(api, a_page_counts_its_names) {
    if (!is_thorough()) cr_skip_test("it makes a reply of 64 MiB");
    const char *name = repeat("n", 120);
    write_file("m.toml", format("components.%s = { %sa = 'i32', %sb = 'i32', %sc = 'i32' }\n"
                                "spawn = [{ components = ['%s'], count = 100000 }]\n",
                                name, name, name, name, name));
    world = PAUSED("m.toml");
    const reply_t reply = served_post(&world, "query", "{\"limit\": 100000}");
    cr_expect(json_is_true(json_object_get(reply.json, "more")) && strlen(reply.text) < 64 << 20);
    stop_for_hash();
}

Test(api, replies_and_messages_that_nobody_takes_are_bounded_together) {
    if (!is_thorough()) cr_skip_test("it takes over a gigabyte");
    open_town("");
    ask("set", format("{`with`: `person`, %s}", text_of(8 << 20)));
    int connections[40], refused = 0;
    for (size_t i = 0; i < COUNT(connections); i++)
        served_send(&world, connections[i] = served_connect(&world), "query", NULL);
    for (size_t i = 0; i < COUNT(connections); i++) {
        char head[16] = "";
        cr_assert(recv(connections[i], head, sizeof head - 1, MSG_WAITALL) > 0);
        refused += strstr(head, " 429") != NULL;
    }
    cr_expect_gt(refused, 20);
    for (size_t i = 0; i < COUNT(connections); i++) close(connections[i]);

    /* The door holds 512 MiB of these, and the world 256. */
    size_t count = 0;
    for (char head[16] = " 200"; strstr(head, " 200"); count++) {
        cr_assert_lt(count, 20);
        served_send(&world, connections[count] = served_connect(&world), "subscribe",
                    "{\"query\": {}}");
        cr_assert(recv(connections[count], head, sizeof head - 1, MSG_WAITALL) > 0);
    }
    ask("step", "{`ticks`: 50}");
    while (count) close(connections[--count]);
    cr_expect_lt(expect_done(served_stop(&world)).peak_kib, 2000 << 10);
}
