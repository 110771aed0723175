/* Conflicts become edges in canonical order, and all other systems may overlap. */
#include <stdlib.h>
#include <throng/scheduler.h>
#include <throng/sdk/list.h>
#include <throng/sdk/plugin.h>

/* Looking at the nearest node first leaves out every edge that a path already implies. */
static throng_status_t connect(throng_planner_t *planner, uint64_t *ancestors, size_t words,
                               throng_error_t *err) {
    for (uint32_t later = 0; later < planner->node_count; later++) {
        uint64_t *row = ancestors + later * words;
        for (uint32_t earlier = later; earlier-- > 0;) {
            if (throng_bits_has(row, earlier) || !planner->relation(planner, earlier, later))
                continue;
            THRONG_TRY(planner->add_edge(planner, earlier, later, err));
            throng_bits_add(row, earlier);
            throng_bits_merge(row, ancestors + earlier * words, words);
        }
    }
    return THRONG_OK;
}

static throng_status_t plan(void *self, throng_planner_t *planner, throng_error_t *err) {
    (void)self;
    const size_t words = throng_bits_words(planner->node_count);
    uint64_t *ancestors = calloc(planner->node_count + 1, words * sizeof *ancestors);
    if (!ancestors) return throng_no_memory(err);
    const throng_status_t status = connect(planner, ancestors, words, err);
    free(ancestors);
    return status;
}

static const throng_scheduler_t SCHEDULER = {.struct_size = sizeof SCHEDULER, .plan = plan};

THRONG_PLUGIN(.kind = "scheduler", .name = "inferred", .version = THRONG_VERSION,
              .summary = "orders systems that conflict, and overlaps the rest",
              .offers = THRONG_OFFERS({THRONG_SCHEDULER_ID, 1, &SCHEDULER}));
