/* Takes each line of its input as a request, `OP BODY` or just a body, to a paused world. After a
 * first line of `empty`, that world has no model. Then it leaves out the requests that were refused
 * or only read, as a journal does, and a second world must come to the same end. */
#include "fuzz/fuzz.h"

#include <jansson.h>
#include <libthrong.h>
#include <string.h>
#include <sys/stat.h>
#include <throng/api.h>

enum { LINES_MAX = 32 };

typedef struct line {
    char op[16];
    throng_text_t body;
    uint32_t status; /* of its answer */
    json_t *reply;
} line_t;

typedef struct world {
    throng_t *throng;
    const throng_world_t *table;
    const throng_api_t *api;
    void *api_self;
    bool failed;
} world_t;

/* Low limits keep each input quick. */
static const char *const SETTINGS[][3] = {
    {"run", "threads", "1"},           {"run", "ticks", "6"},        {"host", "services", "api"},
    {"host", "plugin_path", "barred"}, {"host", "memory_mib", "16"}, LOW_BUDGETS,
};

/* No request is trusted, so none names a path. Empty files hide the plugins that could open sockets
 * or start programs, and temporary files stay here. */
static void confine(void) {
    static const char *const BARRED[] = {"barred/cluster.so",    "barred/mpi.so",
                                         "barred/nng.so",        "barred/server.so",
                                         "barred/supervisor.so", "barred/watch.so"};
    insist(access("model.toml", R_OK) == 0 && setenv("TMPDIR", ".", 1) == 0);
    if (mkdir("barred", 0700) != 0) return;
    for (size_t i = 0; i < sizeof BARRED / sizeof *BARRED; i++)
        save_input(BARRED[i], (const uint8_t *)"", 0);
}

static world_t open_world(bool empty) {
    throng_error_t err;
    world_t world = {.throng = throng_create()};
    insist(world.throng && (empty || throng_read(world.throng, "model.toml", &err) == THRONG_OK));
    for (size_t i = 0; i < sizeof SETTINGS / sizeof *SETTINGS; i++)
        if (!empty || strcmp(SETTINGS[i][0], "service.machine") != 0)
            insist(throng_set(world.throng, SETTINGS[i][0], SETTINGS[i][1], SETTINGS[i][2], NULL,
                              &err) == THRONG_OK);
    insist_or_show(throng_load(world.throng, &err) == THRONG_OK, err.message);
    const throng_host_t *host = throng_host(world.throng);
    const throng_binding_t api = host->find(host, THRONG_API_ID, 1);
    world = (world_t){world.throng, host->world, api.table, .api_self = api.self};
    world.api->keep(api.self, THRONG_STAY_UP | THRONG_START_PAUSED);
    insist_or_show(throng_begin(world.throng, &err) == THRONG_OK, err.message);
    return world;
}

/* Everything that leaves the world is a JSON object on one line. */
static json_t *read_object(throng_text_t text) {
    json_t *json = json_loadb(text.data, text.size_bytes, JSON_ALLOW_NUL, NULL);
    insist(json_is_object(json) && !memchr(text.data, '\n', text.size_bytes));
    return json;
}

static void take_answer(void *context, uint32_t status, throng_text_t text) {
    line_t *line = context;
    insist(!line->status);
    line->status = status;
    line->reply = read_object(text);
    const json_t *error = json_object_get(line->reply, "error");
    insist(status == 200 ? !error && json_is_integer(json_object_get(line->reply, "tick"))
                         : status >= 400 && status <= 503 && json_string_length(error));
}

static void take_message(void *context, throng_text_t text) {
    (void)context;
    json_t *message = read_object(text);
    insist(json_is_integer(json_object_get(message, "tick")));
    json_decref(message);
}

/* The world runs until it is held. A request that is waiting even then is withdrawn. */
static void ask(world_t *world, line_t *line) {
    const throng_clock_t *clock = world->table->clock;
    throng_error_t err;
    line->status = 0;
    world->api->submit(world->api_self,
                       &(throng_request_t){sizeof(throng_request_t), 0, *line->op ? line->op : NULL,
                                           line->body, take_answer, line});
    for (uint32_t held = false; !world->failed;) {
        world->failed = throng_attend(world->throng, 0, &held, &err) != THRONG_OK;
        if (world->failed || held || clock->tick >= clock->last_tick) break;
        world->failed = throng_step(world->throng, &err) != THRONG_OK;
    }
    world->api->withdraw(world->api_self, line);
    insist(line->status);
    for (uint64_t id = 1; id <= 4; id++) world->api->take(world->api_self, id, take_message, NULL);
}

static uint64_t hash_of(const world_t *world) {
    uint64_t hash = 0;
    insist(world->failed ||
           world->table->hash(world->table, &hash, &(throng_error_t){0}) == THRONG_OK);
    return hash;
}

/* All that a request must leave alone if it is refused, or only reads. */
static json_t *look_at(world_t *world) {
    static const char PARTS[] = "{\"select\": [\"model\", \"params\", \"components\", \"globals\", "
                                "\"events\", \"prefabs\", \"metrics\", \"spaces\", \"slots\"]}";
    line_t line = {"describe", .body = {PARTS, sizeof PARTS - 1}};
    ask(world, &line);
    insist(line.status == 200);
    return json_pack("[oII]", line.reply, (json_int_t)hash_of(world),
                     (json_int_t)world->table->last_id(world->table));
}

static bool has_effect(const line_t *line) {
    char word[sizeof line->op + 2];
    snprintf(word, sizeof word, " %.15s ", line->op);
    return (line->status == 200 || line->status == 503) &&
           !strstr(" status metrics query describe schedules view subscribe next unsubscribe ",
                   word);
}

/* Gives how many lines it took. After a 500 the world may have failed, or memory run out. */
static size_t live(world_t *world, line_t *lines, size_t count) {
    json_t *before = look_at(world);
    size_t taken = 0;
    while (taken < count && !world->failed) {
        line_t *line = &lines[taken++];
        ask(world, line);
        json_decref(line->reply);
        insist(!world->failed || has_effect(line) || line->status == 500);
        if (world->failed) break;
        json_t *after = look_at(world);
        insist(has_effect(line) || json_equal(before, after));
        insist(strcmp(line->op, "status") != 0 || line->body.size_bytes || line->status == 200);
        json_decref(before);
        before = after;
    }
    json_decref(before);
    return taken;
}

static size_t split(const char *text, const char *end, line_t *lines) {
    size_t count = 0;
    for (const char *stop; text < end && count < LINES_MAX; text = stop + (stop < end)) {
        if (!(stop = memchr(text, '\n', (size_t)(end - text)))) stop = end;
        line_t *line = &lines[count++];
        for (size_t i = 0; i + 1 < sizeof line->op && text < stop && *text >= 'a' && *text <= 'z';)
            line->op[i++] = *text++;
        line->body = (throng_text_t){text, (size_t)(stop - text)};
    }
    return count;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size_bytes) {
    line_t lines[LINES_MAX] = {0};
    size_t count = split((const char *)bytes, (const char *)bytes + size_bytes, lines), kept = 0;
    const bool empty = strcmp(lines[0].op, "empty") == 0;
    confine();
    world_t world = open_world(empty);
    count = live(&world, lines, count);
    const uint64_t hash = hash_of(&world), tick = world.table->clock->tick;
    throng_destroy(world.throng);

    for (size_t i = 0; i < count; i++)
        if (has_effect(&lines[i])) lines[kept++] = lines[i];
    if (world.failed || kept == 0 || kept == count) return 0;
    world = open_world(empty);
    for (size_t i = 0; i < kept; i++) ask(&world, &lines[i]), json_decref(lines[i].reply);
    insist(!world.failed && hash_of(&world) == hash && world.table->clock->tick == tick);
    throng_destroy(world.throng);
    return 0;
}
