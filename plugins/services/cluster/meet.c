/* Finding the other workers, and learning what each of them is. */
#include "cluster.h"

#include <inttypes.h>
#include <stdlib.h>
#include <throng/sdk/names.h>
#include <throng/sdk/parameter.h>
#include <throng/sdk/reader.h>
#include <unistd.h>

enum { SECRET_BYTES_MAX = 1 << 20, TMPDIR_BYTES_MAX = 77 };

static const throng_entry_t *setting(const cluster_t *cluster, const char *key) {
    return cluster->host->setting(cluster->host, key);
}

/* Where workers that are all on this machine meet. A socket's path is short. */
static throng_status_t name_local_socket(cluster_t *cluster, const char **out,
                                         throng_error_t *err) {
    THRONG_TRY(scratch_make(cluster, err));
    if (strrchr(cluster->scratch, '/') - cluster->scratch > TMPDIR_BYTES_MAX)
        return throng_fail(err, THRONG_E_INPUT,
                           "the full path of TMPDIR has over %d bytes, too many for the workers' "
                           "sockets; set it to a shorter one, such as /tmp",
                           TMPDIR_BYTES_MAX);
    *out = throng_arena_format(&cluster->arena, "ipc://%s/leader", cluster->scratch);
    return *out ? THRONG_OK : throng_no_memory(err);
}

/* Splits a text, which may be null, at its commas. Null when memory runs out. */
static const char **split(throng_arena_t *arena, const char *text) {
    char *rest = throng_arena_string(arena, text ? text : "");
    const char **words = rest ? THRONG_NEW(arena, const char *, strlen(rest) / 2 + 2) : NULL;
    for (size_t count = 0; words && rest;) {
        const char *word = throng_trim(strsep(&rest, ","));
        if (*word) words[count++] = word;
    }
    return words;
}

/* Gives its place among `names`. */
static throng_status_t choose(const throng_entry_t *entry, const char *word,
                              const char *const *names, uint32_t *out, throng_error_t *err) {
    throng_hint_t hint = {.wrong = word};
    for (*out = 0; names[*out]; ++*out) {
        if (throng_name_same(word, names[*out])) return THRONG_OK;
        throng_hint_offer(&hint, names[*out]);
    }
    return throng_refuse(err, entry->place, "%s has '%.200s'; %s", entry->key, word,
                         throng_hint_text(&hint, ""));
}

/* Leaves 0 if none are given. */
static throng_status_t read_roles(cluster_t *cluster, uint32_t *roles, throng_error_t *err) {
    const throng_entry_t *entry = setting(cluster, "roles"), *join = setting(cluster, "join");
    const char **words = split(&cluster->arena, entry->text);
    if (!words) return throng_no_memory(err);
    for (uint32_t role; *words; words++) {
        THRONG_TRY(choose(entry, *words,
                          THRONG_NAMES("leader", "runner", "storage", "server", "relay"), &role,
                          err));
        *roles |= 1U << role;
    }
    if (*roles & THRONG_RELAY &&
        (*roles != THRONG_RELAY || join->text || setting(cluster, "listen")->text ||
         setting(cluster, "processes")->text || throng_launch_entry(cluster->host, "run", "model")))
        return throng_refuse(err, entry->place,
                             "a relay is no worker, and needs just [server]; remove its other "
                             "roles, 'join', 'listen', --workers and model");
    if (join->text && *roles & THRONG_LEADER)
        return throng_refuse(err, join->place, "a leader joins nobody; remove 'join', or the role");
    if (join->text && setting(cluster, "processes")->text)
        return throng_refuse(err, join->place,
                             "only the leader starts local workers; remove 'join', or --workers");
    if (join->text && setting(cluster, "rehearse")->integer)
        return throng_refuse(err, join->place,
                             "a joiner gets its model when it runs; check the leader's launch");
    return THRONG_OK;
}

/* It is all that the cluster needs, so it was started just before. */
const throng_plugin_info_t *find_transport(const cluster_t *cluster) {
    const throng_host_t *host = cluster->host;
    uint32_t index = 0;
    while (strcmp(host->plugin(host, index + 1)->name, "cluster") != 0) index++;
    return host->plugin(host, index);
}

/* Other transports may need no address, and `throng check` asks none of them. */
static throng_status_t check_counts(const cluster_t *cluster, throng_error_t *err) {
    const throng_entry_t *workers = setting(cluster, "workers");
    const int64_t processes = setting(cluster, "processes")->integer;
    if (!workers->text || workers->integer == processes) return THRONG_OK;
    if (workers->integer < processes)
        return throng_refuse(
            err, workers->place,
            "the leader waits for fewer workers than it starts; raise this, or remove it");
    if (setting(cluster, "listen")->text || setting(cluster, "join")->text ||
        strcmp(find_transport(cluster)->name, "nng") != 0)
        return THRONG_OK;
    return throng_refuse(err, workers->place,
                         "the leader needs an address for the others to join; give listen, as in "
                         "tcp://127.0.0.1:7000");
}

static throng_status_t read_secret(cluster_t *cluster, const char **out, throng_error_t *err) {
    const throng_entry_t *file = setting(cluster, "secret_file");
    throng_text_t text;
    *out = getenv("THRONG_SECRET");
    if (*out && !**out) *out = NULL;
    if (!file->text) return THRONG_OK;
    THRONG_TRY(throng_at(file->place,
                         throng_read_text(&cluster->arena, file->text, SECRET_BYTES_MAX, "a secret",
                                          "shorten it", &text, err),
                         err));
    char *secret = (char *)text.data;
    secret[strcspn(secret, "\n")] = '\0';
    *out = throng_trim(secret);
    return **out ? THRONG_OK
                 : throng_refuse(err, file->place,
                                 "the secret is empty; make one with `openssl rand -hex 16`");
}

typedef struct gathering {
    cluster_t *cluster;
    double closes;  /* when a leader that has regrouped goes on with those who have come */
    double says_at; /* when it says that it waits; 0 once it has */
} gathering_t;

static throng_status_t on_listening(void *context, const char *address, throng_error_t *err) {
    cluster_t *cluster = ((gathering_t *)context)->cluster;
    if (!(cluster->address = throng_arena_string(&cluster->arena, address)))
        return throng_no_memory(err);
    if (setting(cluster, "listen")->text && !cluster->regrouped)
        fprintf(stderr, "leading at %s\n", address);
    return children_start(cluster, address, err);
}

static throng_status_t on_waiting(void *context, throng_error_t *err) {
    gathering_t *gathering = context;
    const double now = throng_seconds();
    if (gathering->closes == 0) return children_check(gathering->cluster, err);
    if (gathering->says_at > 0 && now > gathering->says_at) {
        fprintf(stderr, "waiting %.0f more seconds for the workers to meet again\n",
                gathering->closes - now);
        gathering->says_at = 0;
    }
    return now > gathering->closes ? THRONG_ABSENT : THRONG_OK;
}

bool is_newcomer(const cluster_t *cluster) {
    return setting(cluster, "join")->text && !setting(cluster, "parent")->text &&
           !cluster->regrouped;
}

static throng_status_t gather(cluster_t *cluster, uint32_t *count, throng_error_t *err) {
    const throng_entry_t *workers = setting(cluster, "workers"),
                         *processes = setting(cluster, "processes"),
                         *join = setting(cluster, "join"), *listen = setting(cluster, "listen");
    const double regroup = setting(cluster, "regroup")->real,
                 silence = setting(cluster, "silence")->real;
    gathering_t gathering = {cluster,
                             cluster->regrouped && !join->text ? throng_seconds() + regroup : 0,
                             throng_seconds() + 2};
    throng_meeting_t meeting = {
        sizeof meeting,
        (uint32_t)(workers->text     ? workers->integer
                   : processes->text ? processes->integer
                                     : 0),
        listen->text,
        join->text,
        NULL,
        cluster->regrouped ? 2 * regroup + silence : setting(cluster, "wait")->real,
        silence,
        on_listening,
        on_waiting,
        &gathering,
        listen->text && throng_launch_entry(cluster->host, "service.checkpoint", "file")};
    THRONG_TRY(read_secret(cluster, &meeting.secret, err));
    if (!listen->text && !join->text && processes->integer > 1 &&
        meeting.workers == processes->integer)
        THRONG_TRY(
            throng_at(processes->place, name_local_socket(cluster, &meeting.listen, err), err));
    const throng_status_t status =
        cluster->transport->meet(cluster->transport_self, &meeting, &cluster->self, count, err);
    if (status == THRONG_OK && gathering.closes > 0 && *count < meeting.workers)
        fprintf(stderr, "going on with %u of %u workers\n", *count, meeting.workers);
    if (status == THRONG_OK && is_newcomer(cluster))
        fprintf(stderr, "joined %s as worker %u of %u\n", join->text, cluster->self, *count);
    return throng_at((join->text      ? join
                      : listen->text  ? listen
                      : workers->text ? workers
                                      : processes)
                         ->place,
                     status, err);
}

static throng_status_t make_workers(cluster_t *cluster, uint32_t count, throng_error_t *err) {
    throng_arena_t *arena = &cluster->arena;
    cluster->workers = THRONG_NEW(arena, worker_t, count);
    cluster->legs = THRONG_NEW(arena, throng_leg_t, count);
    cluster->received = THRONG_NEW(arena, throng_text_t, count);
    cluster->directory.held = THRONG_NEW(arena, uint64_t, count);
    if (!cluster->workers || !cluster->legs || !cluster->received || !cluster->directory.held)
        return throng_no_memory(err);
    cluster->share->worker = cluster->self;
    cluster->share->workers = cluster->count = count;
    EACH_WORKER(worker, cluster) *worker = (worker_t){.info.struct_size = sizeof worker->info,
                                                      .out.host = cluster->host,
                                                      .mail.host = cluster->host,
                                                      .share = 1};
    return THRONG_OK;
}

/* Every version starts its first message so. Raise the number when any message changes. */
#define DIALECT THRONG_VERSION " (messages 1)"

/* All come to one verdict, so they can part in good order. */
static throng_status_t check_dialects(cluster_t *cluster, throng_error_t *err) {
    const char *leaders = throng_take_text(&cluster->workers[0].in).data;
    for (uint32_t i = 1; i < cluster->count; i++) {
        const char *theirs = throng_take_text(&cluster->workers[i].in).data;
        if (strcmp(theirs, leaders) == 0) continue;
        cluster->finished = true;
        return throng_fail(err, THRONG_E_INPUT,
                           "the leader is Throng %.60s, and worker %u is %.60s; run one version on "
                           "every worker",
                           leaders, i, theirs);
    }
    return THRONG_OK;
}

static throng_status_t hear_rules(cluster_t *cluster, throng_cursor_t *in, throng_error_t *err) {
    cluster->placement = (uint32_t)throng_take_below(in, PLACE_SHUFFLE + 1);
    cluster->every = (uint32_t)throng_take_word(in);
    cluster->follows_load = throng_take_word(in);
    const char *regroup = throng_take_string(in);
    if (regroup && !(cluster->regroup = throng_arena_string(&cluster->arena, regroup)))
        return throng_no_memory(err);
    throng_cursor_expect(in, cluster->every > 0);
    return throng_cursor_check(in, err);
}

static throng_status_t introduce(cluster_t *cluster, uint32_t roles, throng_error_t *err) {
    throng_message_t *out = &own_worker(cluster)->out;
    char machine[256] = "", name[300];
    gethostname(machine, sizeof machine - 1);
    snprintf(name, sizeof name, "%s:%d", machine, getpid());
    round_begin(cluster, TO_MEET);
    throng_put_text(out, (throng_text_t){DIALECT, sizeof DIALECT - 1});
    throng_put_word(out, ((roles ? roles : THRONG_RUNNER) & ~(uint32_t)THRONG_LEADER) |
                             (cluster->self ? 0U : THRONG_LEADER));
    throng_put_word(out, setting(cluster, "parent")->text != NULL);
    throng_put_string(out, name);
    throng_put_string(out, setting(cluster, "tags")->text);
    if (cluster->self == 0) {
        throng_put_word(out, cluster->placement);
        throng_put_word(out, cluster->every);
        throng_put_word(out, cluster->follows_load);
        throng_put_string(out, setting(cluster, "regroup")->text);
        launch_write(cluster, out);
    }
    THRONG_TRY(round_pool(cluster, err));
    THRONG_TRY(check_dialects(cluster, err));
    roles = 0;
    EACH_WORKER(worker, cluster) {
        roles |= worker->info.roles = (uint32_t)throng_take_word(&worker->in);
        worker->is_child = throng_take_word(&worker->in);
        const char *theirs = throng_take_string(&worker->in);
        worker->info.name = throng_arena_string(&cluster->arena, theirs ? theirs : "");
        worker->info.tags = split(&cluster->arena, throng_take_string(&worker->in));
        if (!worker->info.name || !worker->info.tags) return throng_no_memory(err);
        THRONG_TRY(throng_cursor_check(&worker->in, err));
    }
    THRONG_TRY(hear_rules(cluster, &cluster->workers[0].in, err));
    if (roles & THRONG_RUNNER || cluster->is_alone) return THRONG_OK;
    return throng_refuse(err, setting(cluster, "roles")->place,
                         "no worker is a runner; give one that role");
}

/* Local workers divide the cores between them, unless the launch says how many threads each has. */
static throng_status_t share_cores(cluster_t *cluster, throng_error_t *err) {
    const uint32_t processes = (uint32_t)setting(cluster, "processes")->integer;
    cluster->threads = cluster->host->threads;
    if (processes == 1 || throng_launch_entry(cluster->host, "run", "threads")) return THRONG_OK;
    cluster->threads = cluster->threads > processes ? cluster->threads / processes : 1;
    const throng_entry_t entry = {sizeof entry, "run", "threads",
                                  throng_arena_format(&cluster->arena, "%u", cluster->threads),
                                  .directory = ""};
    return entry.text ? cluster->share->put(cluster->share, &entry, err) : throng_no_memory(err);
}

throng_status_t meet(void *self, throng_share_t *share, throng_error_t *err) {
    cluster_t *cluster = self;
    const throng_entry_t *placement = setting(cluster, "placement");
    const bool is_child = setting(cluster, "parent")->text;
    uint32_t roles = 0, count = 1;
    cluster->share = share;
    cluster->every = (uint32_t)setting(cluster, "every")->integer;
    cluster->follows_load = setting(cluster, "follow_load")->integer;
    cluster->can_roll_back = cluster->regrouped = setting(cluster, "regrouped")->integer;
    if (is_child) children_follow((pid_t)setting(cluster, "parent")->integer);
    THRONG_TRY(read_roles(cluster, &roles, err));
    if (placement->text)
        THRONG_TRY(choose(placement, placement->text, THRONG_NAMES("auto", "fixed", "shuffle"),
                          &cluster->placement, err));
    THRONG_TRY(check_counts(cluster, err));
    THRONG_TRY(share_cores(cluster, err));
    cluster->is_alone = roles & THRONG_RELAY || setting(cluster, "rehearse")->integer;
    if (!cluster->is_alone) THRONG_TRY(gather(cluster, &count, err));
    THRONG_TRY(make_workers(cluster, count, err));
    share->quiet = cluster->self && (is_child || !setting(cluster, "join")->text);
    THRONG_TRY(introduce(cluster, roles, err));
    return launch_adopt(cluster, cluster->self ? &cluster->workers[0].in : NULL, err);
}

static bool is_logic(const throng_plugin_info_t *plugin) {
    return strcmp(plugin->kind, "model") == 0;
}

/* Each worker compares its own logic with the leader's, so the failure is that worker's. */
throng_status_t compare_logic(cluster_t *cluster, throng_error_t *err) {
    const throng_host_t *host = cluster->host;
    const throng_plugin_info_t *plugin;
    round_begin(cluster, TO_COMPARE);
    for (uint32_t i = 0; (plugin = host->plugin(host, i)); i++)
        if (is_logic(plugin)) throng_put_word(&own_worker(cluster)->out, plugin->checksum);
    THRONG_TRY(round_pool(cluster, err));
    for (uint32_t i = 0; (plugin = host->plugin(host, i)); i++)
        if (is_logic(plugin) && plugin->checksum != throng_take_word(&cluster->workers[0].in))
            return throng_fail(
                err, THRONG_E_INPUT,
                "'%s' is another build of plugin '%s' than the leader's; copy the leader's there",
                plugin->path, plugin->name);
    return THRONG_OK;
}
