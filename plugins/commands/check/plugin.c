/* `throng check`: loads a world as `run` would, and describes it. */
#include "check.h"

#include <inttypes.h>
#include <string.h>
#include <throng/explainer.h>
#include <throng/scripts.h>
#include <throng/sdk/launching.h>

static const char HELP[] =
    "Usage: throng check FILE [OPTION]...\n"
    "\n"
    "Validates a launch (.ini) or a model (.toml), and explains the order of its systems.\n"
    "It runs nothing, and writes no file.\n"
    "\n" THRONG_LAUNCH_HELP "  --dot                      print the plans as a Graphviz graph\n"
    "  --disassemble              print the instructions of its scripts\n"
    "\n"
    "Exit status: 0 it is valid, 2 the input was refused.\n";

/* A cluster is checked as a cluster of one, which waits for nobody. */
static throng_status_t rehearse(const throng_runtime_t *runtime, throng_t *throng,
                                throng_error_t *err) {
    const throng_host_t *host = runtime->host(throng);
    const throng_entry_t *entry;
    bool is_cluster = false;
    for (uint32_t i = 0; (entry = host->entry(host, i)); i++)
        is_cluster |=
            strcmp(entry->section, "service.cluster") == 0 ||
            (strcmp(entry->section, "host") == 0 && throng_name_same(entry->key, "transport"));
    if (is_cluster) THRONG_TRY(runtime->set(throng, "cluster", "rehearse", "true", "check", err));
    return runtime->load(throng, err);
}

static throng_status_t disassemble(const throng_host_t *host) {
    const throng_binding_t scripts = host->find(host, THRONG_SCRIPTS_ID, 1);
    if (scripts.table)
        ((const throng_scripts_t *)scripts.table)->disassemble(scripts.self, stdout);
    else
        puts("the model has no scripts");
    return THRONG_OK;
}

static throng_status_t describe(const throng_host_t *host, const char *file, throng_error_t *err) {
    printf("%s is valid\nentities: %" PRIu64 "\nplugins:", file ? file : "the launch",
           host->world->entity_count(host->world));
    const throng_plugin_info_t *plugin;
    for (uint32_t i = 0; (plugin = host->plugin(host, i)); i++)
        printf("%s %s", i ? "," : "", plugin->name);
    putchar('\n');
    return explain((void *)host, stdout, err);
}

typedef struct wanted {
    bool dot, instructions;
} wanted_t;

static int32_t check(void *context, const throng_runtime_t *runtime, throng_t *throng,
                     const char *file, throng_error_t *err) {
    const wanted_t *wanted = context;
    if (rehearse(runtime, throng, err) != THRONG_OK) return THRONG_EXIT_REFUSED;
    const throng_host_t *host = runtime->host(throng);
    const throng_status_t status = wanted->dot            ? draw((void *)host, stdout, err)
                                   : wanted->instructions ? disassemble(host)
                                                          : describe(host, file, err);
    return status == THRONG_OK ? THRONG_EXIT_DONE : THRONG_EXIT_FAILED;
}

static int32_t run(const throng_runtime_t *runtime, char **arguments, throng_error_t *err) {
    wanted_t wanted = {0};
    const throng_flag_t flags[] = {{"--dot", .given = &wanted.dot},
                                   {"--disassemble", .given = &wanted.instructions},
                                   {"--json", .refusal = "check writes no JSON; remove --json"},
                                   {0}};
    return throng_launch(runtime, arguments, flags, check, &wanted, err);
}

static throng_status_t start(const throng_host_t *host, void **self, throng_error_t *err) {
    (void)err;
    *self = (void *)host;
    return THRONG_OK;
}

static const throng_subcommand_t COMMAND = {
    .struct_size = sizeof COMMAND, .help = HELP, .run = run};
static const throng_explainer_t EXPLAINER = {sizeof EXPLAINER, explain, draw};

THRONG_PLUGIN(.kind = "command", .name = "check", .version = THRONG_VERSION,
              .summary = "validate a launch or a model, and explain the order of its systems",
              .offers = THRONG_OFFERS({THRONG_SUBCOMMAND_ID, 1, &COMMAND},
                                      {THRONG_EXPLAINER_ID, 1, &EXPLAINER}),
              .start = start);
