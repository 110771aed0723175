/* The inputs that change the model: swaps, edits and loads. */
#include "api.h"
#include "bundle.h"

#include <inttypes.h>
#include <stdlib.h>
#include <throng/scripts.h>

enum { EDITS_MAX = 4096 };

static uint32_t confinement(const call_t *call) {
    return call->flags & THRONG_LOGGED_TRUSTED ? 0 : THRONG_CONFINED;
}

throng_status_t op_swap(call_t *call, throng_error_t *err) {
    const throng_host_t *host = call->api->host;
    const char *slot = "", *plugin = "";
    THRONG_TRY(get_string(call->body, "slot", true, &slot, err));
    THRONG_TRY(get_string(call->body, "plugin", true, &plugin, err));
    if (strncasecmp(slot, "script", strlen("script")) == 0)
        return throng_fail(err, THRONG_E_INPUT,
                           "a journal needs a script's text; send it with `load`");
    if (confinement(call) && strpbrk(plugin, "./\\"))
        return throng_fail(err, THRONG_E_DENIED,
                           "'%.200s' would load native code; name a plugin on the plugin_path, or "
                           "launch with [server] allow_native = true",
                           plugin);
    if (!throng_name_same(slot, "storage") && !throng_name_same(slot, "executor"))
        call->flags |= THRONG_LOGGED_MODEL;
    return host->swap(host, slot, plugin, err);
}

/* Edits */

typedef struct editing {
    call_t *call;
    json_t *script; /* the object that has one, or null */
    throng_binding_t scripts;
    bool proposed;
} editing_t;

/* One without a name gets one of its own, so that it replaces only systems that it has too. */
static throng_status_t propose_script(void *context, throng_error_t *err) {
    editing_t *editing = context;
    const api_t *api = editing->call->api;
    char unnamed[64];
    snprintf(unnamed, sizeof unnamed, "input_%" PRIu64 ".throng", api->sequence + 1);
    const char *name = unnamed, *text = "";
    THRONG_TRY(get_string(editing->script, "name", false, &name, err));
    THRONG_TRY(get_string(editing->script, "script", true, &text, err));
    editing->scripts = api->host->find(api->host, THRONG_SCRIPTS_ID, 1);
    if (!editing->scripts.table)
        THRONG_TRY(api->host->load(api->host, "machine", (throng_place_t){0}, THRONG_SCRIPTS_ID, 1,
                                   &editing->scripts, err));
    editing->proposed = true;
    return ((const throng_scripts_t *)editing->scripts.table)
        ->propose(editing->scripts.self, NULL, name, text, err);
}

static throng_status_t read_stage(json_t *json, bool adds, throng_edit_t *edit, char *driver,
                                  throng_error_t *err) {
    THRONG_TRY(check_keys(json, "an edit of a stage",
                          THRONG_NAMES(adds ? "add" : "remove", "name", adds ? "before" : NULL),
                          err));
    THRONG_TRY(get_string(json, "name", true, &edit->schedule, err));
    if (!strchr(edit->schedule, '.'))
        return throng_fail(err, THRONG_E_INPUT,
                           "a stage's name starts with its driver's, as in day.noon");
    snprintf(driver, THRONG_NAME_MAX + 1, "%.*s", (int)strcspn(edit->schedule, "."),
             edit->schedule);
    edit->kind = adds ? THRONG_EDIT_ADD_SCHEDULE : THRONG_EDIT_REMOVE_SCHEDULE;
    edit->first = adds ? driver : NULL;
    return get_string(json, "before", false, &edit->second, err);
}

static throng_status_t apply_edit(editing_t *editing, json_t *json, throng_error_t *err) {
    const throng_world_t *world = editing->call->api->world;
    const bool adds = json_object_get(json, "add");
    const char *verb = adds ? "add" : "remove",
               *what = json_string_value(json_object_get(json, verb));
    throng_edit_t edit = THRONG_INIT(throng_edit_t, .schedule = "main", .place.file = "edit");
    char driver[THRONG_NAME_MAX + 1];
    if (!what || !throng_names_have(THRONG_NAMES("edge", "stage", "system"), what))
        return throng_fail(
            err, THRONG_E_INPUT,
            "an edit needs \"add\" or \"remove\", with \"edge\", \"stage\" or \"system\"");
    if (strcmp(what, "stage") == 0) {
        THRONG_TRY(read_stage(json, adds, &edit, driver, err));
    } else if (strcmp(what, "edge") == 0) {
        edit.kind = adds ? THRONG_EDIT_ADD_EDGE : THRONG_EDIT_REMOVE_EDGE;
        THRONG_TRY(check_keys(json, "an edit of an edge",
                              THRONG_NAMES(verb, "schedule", "from", "to"), err));
        THRONG_TRY(get_string(json, "schedule", false, &edit.schedule, err));
        THRONG_TRY(get_string(json, "from", true, &edit.first, err));
        THRONG_TRY(get_string(json, "to", true, &edit.second, err));
    } else {
        THRONG_TRY(check_keys(json, "an edit of a system",
                              THRONG_NAMES(verb, "name", adds ? "script" : NULL), err));
        if (adds && editing->script)
            return throng_fail(err, THRONG_E_INPUT,
                               "an edit adds one script; put all its systems in that");
        if (adds) return editing->script = json, propose_script(editing, err);
        edit.kind = THRONG_EDIT_REMOVE_SYSTEM;
        THRONG_TRY(get_string(json, "name", true, &edit.first, err));
    }
    return world->edit(world, &edit, err);
}

static throng_status_t apply_edits(void *context, throng_error_t *err) {
    editing_t *editing = context;
    json_t *edits = json_object_get(editing->call->body, "edits");
    if (!json_is_array(edits))
        return throng_fail(
            err, THRONG_E_INPUT,
            "'edits' must be a list, as in [{\"remove\": \"system\", \"name\": \"walk\"}]");
    if (json_array_size(edits) > EDITS_MAX)
        return throng_fail(err, THRONG_E_INPUT, "'edits' has over %d items; list fewer", EDITS_MAX);
    for (size_t i = 0; i < json_array_size(edits); i++)
        THRONG_TRY(apply_edit(editing, json_array_get(edits, i), err));
    return THRONG_OK;
}

/* A script service that the transaction itself brought has gone with it if that failed. */
static throng_status_t edit(editing_t editing,
                            throng_status_t (*change)(void *context, throng_error_t *err),
                            throng_error_t *err) {
    const throng_host_t *host = editing.call->api->host;
    const throng_status_t status = host->transact(host, THRONG_REDECLARES, change, &editing, err);
    const throng_binding_t scripts = host->find(host, THRONG_SCRIPTS_ID, 1);
    if (editing.proposed && scripts.table)
        ((const throng_scripts_t *)scripts.table)->settle(scripts.self, status == THRONG_OK);
    return status;
}

/* Loads */

static throng_status_t load_model(call_t *call, bundle_t *bundle, throng_error_t *err) {
    const api_t *api = call->api;
    const char *name = "model.toml", *text = "", *path;
    json_t *files = json_object_get(call->body, "files"), *file;
    THRONG_TRY(get_string(call->body, "name", false, &name, err));
    THRONG_TRY(get_string(call->body, "model", true, &text, err));
    if (files && !json_is_object(files))
        return throng_fail(err, THRONG_E_INPUT,
                           "'files' must be an object, with a text for each name");
    const char *key;
    json_object_foreach(files, key, file) {
        const char *contents = "";
        THRONG_TRY(get_string(files, key, true, &contents, err));
        THRONG_TRY(bundle_add(bundle, key, contents, &path, err));
    }
    THRONG_TRY(bundle_add(bundle, name, text, &path, err));
    return api->model->load(api->model_self, path, bundle->folder, confinement(call), err);
}

/* Every worker of a cluster has the whole model, so they all change it */

static throng_status_t change_model(call_t *call, throng_error_t *err) {
    if (json_object_get(call->body, "script"))
        return edit((editing_t){call, .script = call->body}, propose_script, err);
    if (!json_object_get(call->body, "model"))
        return edit((editing_t){.call = call}, apply_edits, err);
    bundle_t bundle = {0};
    const throng_status_t status = load_model(call, &bundle, err);
    if (status != THRONG_OK) bundle_tidy_message(&bundle, err);
    bundle_fini(&bundle);
    return status;
}

throng_status_t deploy_work(void *self, throng_text_t message, throng_error_t *err) {
    call_t call = {.api = self};
    json_t *order = json_loadb(message.data, message.size_bytes, 0, NULL);
    json_int_t sequence;
    if (json_unpack(order, "[Iio]", &sequence, &call.flags, &call.body))
        return json_decref(order), throng_no_memory(err);
    call.api->sequence = (uint64_t)sequence;
    const throng_status_t status = change_model(&call, err);
    json_decref(order);
    return status;
}

static throng_status_t change_everywhere(call_t *call, throng_error_t *err) {
    const api_t *api = call->api;
    json_t *order = json_pack("[IiO]", (json_int_t)api->sequence, (int)call->flags, call->body);
    char *text = json_dumps(order, JSON_COMPACT);
    json_decref(order);
    if (!text) return throng_no_memory(err);
    call->flags |= THRONG_LOGGED_MODEL;
    const throng_status_t status =
        api->host->together(api->host, (throng_text_t){text, strlen(text)}, err);
    free(text);
    return status;
}

throng_status_t op_edit(call_t *call, throng_error_t *err) { return change_everywhere(call, err); }

throng_status_t op_load(call_t *call, throng_error_t *err) {
    const bool is_script = json_object_get(call->body, "script");
    if (is_script == (json_object_get(call->body, "model") != NULL) ||
        (is_script && json_object_get(call->body, "files")))
        return throng_fail(err, THRONG_E_INPUT,
                           "load needs either a 'script', or a 'model' with any 'files'");
    const api_t *api = call->api;
    const bool is_first = !is_script && !*api->model->name(api->model_self);
    THRONG_TRY(change_everywhere(call, err));
    if (!is_first || api->world->clock->resumed) return THRONG_OK;
    const throng_status_t status = api->host->start_up(api->host, err);
    call->fatal = status != THRONG_OK;
    return status;
}
