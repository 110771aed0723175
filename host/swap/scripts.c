/* Swaps of scripts. The service that runs them stays, and only its systems change. As in any swap,
 * a failure leaves the world as it was. */
#include "swap/swap.h"

#include <string.h>
#include <throng/scripts.h>
#include <throng/sdk/clock.h>
#include <throng/sdk/path.h>

bool is_script_slot(const char *slot) {
    char word[sizeof "script" + 1];
    snprintf(word, sizeof word, "%.*s", (int)strcspn(slot, ":"), slot);
    return throng_name_same(word, "script");
}

static throng_status_t find_service(throng_t *throng, throng_place_t place, throng_binding_t *out,
                                    throng_error_t *err) {
    const throng_host_t *host = &throng->embedder.host;
    *out = host->find(host, THRONG_SCRIPTS_ID, 1);
    return out->table ? THRONG_OK
                      : host->load(host, "machine", place, THRONG_SCRIPTS_ID, 1, out, err);
}

static throng_status_t try_plans(const table_t *table, throng_error_t *err) {
    tree_t *tree;
    THRONG_TRY(tree_create(table, &tree, err));
    tree_destroy(tree);
    return THRONG_OK;
}

/* A rehearsal is undone even if it succeeds. */
static throng_status_t reload(throng_t *throng, const char *slot, const char *file,
                              const throng_entry_t *origin, bool rehearsal, throng_error_t *err) {
    schema_t *schema = &throng->world.schema;
    const char *colon = strchr(slot, ':');
    throng_binding_t service;
    THRONG_TRY(find_service(throng, origin->place, &service, err));
    THRONG_TRY(schedules_replan(throng, err));
    const throng_scripts_t *scripts = service.table;
    const extent_t extent = schema_extent(schema);

    schema->swapping = true;
    throng_arena_t scratch = {0};
    const char *path = throng_arena_path(&scratch, origin->directory, file);
    throng_status_t status =
        path ? scripts->propose(service.self, colon ? colon + 1 : NULL, path, NULL, err)
             : throng_no_memory(err);
    throng_arena_fini(&scratch);
    status = world_agree(&throng->world, status, err);
    if (status == THRONG_OK)
        status = rehearsal ? try_plans(&throng->table, err) : schedules_replan(throng, err);
    schema->swapping = false;
    const bool kept = status == THRONG_OK && !rehearsal;
    if (!kept) table_undo(&throng->table);
    scripts->settle(service.self, kept);
    if (!kept) schema_withdraw(schema, extent);
    return status;
}

/* Only the first is rehearsed, as a later one may need what an earlier swap brings. */
throng_status_t reload_check(throng_t *throng, const char *slot, const char *file,
                             const throng_entry_t *origin, throng_error_t *err) {
    THRONG_EACH(earlier, &throng->appointments) {
        if (is_script_slot(earlier->slot) || strncmp(earlier->slot, "logic", strlen("logic")) == 0)
            return THRONG_OK;
    }
    if (reload(throng, slot, file, origin, true, err) != THRONG_OK)
        throng_warn(&throng->embedder.host, origin->place,
                    "unless this changes, the swap will fail: %s", err->message);
    return THRONG_OK;
}

throng_status_t reload_now(throng_t *throng, const char *slot, const char *file,
                           const throng_entry_t *origin, throng_error_t *err) {
    const double began = throng_seconds();
    THRONG_TRY(reload(throng, slot, file, origin, false, err));
    world_trace(&throng->world, THRONG_TRACE_SWAP, "script", began);
    return THRONG_OK;
}
