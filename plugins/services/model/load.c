/* Models that a client sends to a running world. */
#include "model.h"

#include <string.h>
#include <throng/scripts.h>

throng_status_t load_check_path(const model_t *model, const char *path, throng_error_t *err) {
    const size_t size = model->folder ? strlen(model->folder) : 0;
    if (!size || (strncmp(path, model->folder, size) == 0 && throng_path_stays_within(path + size)))
        return THRONG_OK;
    return throng_fail(err, THRONG_E_INPUT,
                       "a model that is loaded cannot read '%.200s'; send that among its files, "
                       "and name it by a relative path without ..",
                       path);
}

/* The scripts of a model have no fuses, and can be taken back only with the service that runs them.
 */
throng_status_t load_check_documents(const model_t *model, throng_error_t *err) {
    for (uint32_t i = model->first_document; model->folder && i < model->documents.count; i++) {
        const throng_node_t *document = model->documents.items[i],
                            *services = throng_node_find(document, "services"),
                            *scripts =
                                throng_node_find(throng_node_find(document, "model"), "scripts");
        if (services && model->confined)
            return throng_at(services->place,
                             throng_fail(err, THRONG_E_DENIED,
                                         "[services] would start programs; remove it, or launch "
                                         "with [server] allow_native = true"),
                             err);
        if (throng_node_count(scripts) &&
            (model->first_document || model->host->find(model->host, THRONG_SCRIPTS_ID, 1).table))
            return throng_refuse(
                err, scripts->place,
                "the world is running already; remove 'scripts', and load each of them afterwards");
        for (uint32_t j = 0; j < throng_node_count(scripts); j++) {
            const char *name = "";
            THRONG_TRY(throng_node_string(scripts->items[j], &name, err));
            if (!throng_path_stays_within(name))
                return throng_at(scripts->items[j]->place, load_check_path(model, name, err), err);
        }
    }
    return THRONG_OK;
}

typedef struct loading {
    model_t *model;
    const char *path;
} loading_t;

static throng_status_t read_model(void *context, throng_error_t *err) {
    const loading_t *loading = context;
    const char *path = throng_arena_string(&loading->model->arena, loading->path);
    if (!path) return throng_no_memory(err);
    THRONG_TRY(model_read(loading->model, path, (throng_place_t){0}, err));
    return services_start(loading->model, err);
}

static void take_back(model_t *model, const model_t *before) {
    while (model->metrics.count > before->metrics.count) {
        const metric_t *metric = &model->metrics.items[--model->metrics.count];
        throng_map_remove(&model->metric_names, metric->node->key);
        model->expressions->destroy(metric->program);
    }
    if (model->stop != before->stop) model->expressions->destroy(model->stop);
    model->stop = before->stop;
    model->documents.count = before->documents.count;
    model->sources.count = before->sources.count;
    model->recorded_metrics = before->recorded_metrics;
    model->spawn_blocks = before->spawn_blocks;
}

throng_status_t load_model(void *self, const char *path, const char *folder, uint32_t flags,
                           throng_error_t *err) {
    model_t *model = self;
    const model_t before = *model;
    const throng_arena_spot_t mark = throng_arena_mark(&model->arena);
    model->folder = folder;
    model->confined = flags & THRONG_CONFINED;
    const throng_status_t status =
        model->host->transact(model->host, flags, read_model, &(loading_t){model, path}, err);
    model->folder = NULL;
    services_settle(model, status == THRONG_OK);
    if (status != THRONG_OK) take_back(model, &before);
    if (status != THRONG_OK || before.documents.count) model->name = before.name;
    if (model->stop != before.stop) model->expressions->destroy(before.stop);
    if (status != THRONG_OK) throng_arena_rewind(&model->arena, mark);
    return status;
}
