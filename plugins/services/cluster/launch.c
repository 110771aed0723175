/* The leader's launch, as it goes to the others. Each keeps its say in what is of its machine. */
#include "cluster.h"

#include <throng/sdk/names.h>
#include <throng/sdk/parameter.h>

/* A section that ends in a dot stands for all of that kind, and a null key for all of a section. */
typedef struct name {
    const char *section, *key;
} name_t;

static const name_t LEADERS_ALONE[] = {
    {"service.cluster", NULL},       {"transport.", NULL},
    {"host", "transport"},           {"host", "vector"},
    {"host", "memory_mib"},          {"service.recorder", NULL},
    {"service.server", NULL},        {"service.journal", NULL},
    {"service.api", NULL},           {"service.tracer", NULL},
    {"service.watch", NULL},         {"service.checkpoint", "file"},
    {"service.checkpoint", "every"}, {0}};
static const name_t OF_THE_MACHINE[] = {
    {"service.cluster", NULL}, {"transport.", NULL},  {"storage.", NULL},     {"executor.", NULL},
    {"run", "threads"},        {"host", "transport"}, {"host", "storage"},    {"host", "executor"},
    {"host", "plugin_path"},   {"host", "vector"},    {"host", "memory_mib"}, {0}};

static bool is_among(const name_t *names, const throng_entry_t *entry) {
    for (; names->section; names++) {
        const size_t size = strlen(names->section);
        if (strncmp(entry->section, names->section,
                    names->section[size - 1] == '.' ? size : size + 1) == 0 &&
            (!names->key || throng_name_same(names->key, entry->key)))
            return true;
    }
    return false;
}

void launch_write(const cluster_t *cluster, throng_message_t *message) {
    const throng_entry_t *entry;
    for (uint32_t i = 0; (entry = cluster->host->entry(cluster->host, i)); i++) {
        if (is_among(LEADERS_ALONE, entry)) continue;
        const char *const strings[] = {entry->section, entry->key, entry->text, entry->directory,
                                       entry->place.file};
        for (size_t j = 0; j < THRONG_COUNT(strings); j++) throng_put_string(message, strings[j]);
        throng_put_word(message, entry->place.line);
    }
    throng_put_string(message, NULL);
}

static throng_status_t put_leaders(cluster_t *cluster, throng_cursor_t *in, throng_error_t *err) {
    for (throng_entry_t entry = {.struct_size = sizeof entry};
         (entry.section = throng_take_string(in));) {
        entry.key = throng_take_string(in);
        entry.text = throng_take_string(in);
        entry.directory = throng_take_string(in);
        entry.place.file = throng_take_string(in);
        entry.place.line = (uint32_t)throng_take_word(in);
        throng_cursor_expect(in, entry.key && entry.text);
        THRONG_TRY(throng_cursor_check(in, err));
        if (!entry.directory) entry.directory = "";
        if (!is_among(OF_THE_MACHINE, &entry) ||
            !throng_launch_entry(cluster->host, entry.section, entry.key))
            THRONG_TRY(cluster->share->put(cluster->share, &entry, err));
    }
    return THRONG_OK;
}

/* A worker that takes clients needs the server, and so does its leader. */
static throng_status_t call_for_server(cluster_t *cluster, throng_error_t *err) {
    bool needed = own_worker(cluster)->info.roles & THRONG_RELAY;
    for (uint32_t i = 1; i < cluster->count; i++)
        needed |= cluster->workers[i].info.roles & THRONG_SERVER &&
                  (cluster->self == 0 || cluster->self == i);
    throng_entry_t entry = {sizeof entry, "server", "shared", "true", .directory = ""};
    entry.place.file = cluster->host->setting(cluster->host, "roles")->place.file;
    return needed ? cluster->share->put(cluster->share, &entry, err) : THRONG_OK;
}

/* `leaders` is null on the leader itself. */
throng_status_t launch_adopt(cluster_t *cluster, throng_cursor_t *leaders, throng_error_t *err) {
    if (leaders) THRONG_TRY(put_leaders(cluster, leaders, err));
    const bool serves = own_worker(cluster)->info.roles & THRONG_SERVER;
    const throng_entry_t *entry;
    for (uint32_t i = 0; (entry = cluster->host->entry(cluster->host, i)); i++)
        if (!leaders || is_among(OF_THE_MACHINE, entry) ||
            (serves && strcmp(entry->section, "service.server") == 0))
            THRONG_TRY(cluster->share->put(cluster->share, entry, err));
        else if (is_newcomer(cluster) && !entry->place.line && entry->text)
            throng_warn(cluster->host, entry->place,
                        "a joiner has no say in this; give it to the leader");
    return call_for_server(cluster, err);
}
