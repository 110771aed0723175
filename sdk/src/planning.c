#include <throng/sdk/planning.h>

#include <stdlib.h>
#include <throng/sdk/error.h>
#include <throng/sdk/list.h>

typedef struct paths {
    throng_planner_t *planner;
    uint64_t *ancestors;  /* a triangle of bits, with a row for each node */
    uint64_t *candidates; /* of the node in hand */
} paths_t;

/* Looking at the nearest node first leaves out every edge that a path already implies. */
static throng_status_t add_edges(const paths_t *paths, uint32_t later, uint32_t flags,
                                 throng_error_t *err) {
    throng_planner_t *planner = paths->planner;
    uint64_t *row = paths->ancestors + throng_bits_above(later);
    for (uint32_t word = later / 64 + 1; word-- > 0;) {
        for (uint64_t left = paths->candidates[word]; (left &= ~row[word]);) {
            const uint32_t earlier = word * 64 + 63 - (uint32_t)__builtin_clzll(left);
            left ^= UINT64_C(1) << earlier % 64;
            if (!(planner->relation(planner, earlier, later) & flags)) continue;
            THRONG_TRY(planner->add_edge(planner, earlier, later, err));
            throng_bits_add(row, earlier);
            throng_bits_merge(row, paths->ancestors + throng_bits_above(earlier), word + 1);
        }
    }
    return THRONG_OK;
}

static throng_status_t add_exclusions(const paths_t *paths, uint32_t later, throng_error_t *err) {
    throng_planner_t *planner = paths->planner;
    const uint64_t *row = paths->ancestors + throng_bits_above(later);
    for (uint32_t word = 0; word <= later / 64; word++) {
        for (uint64_t left = paths->candidates[word] & ~row[word]; left; left &= left - 1) {
            const uint32_t earlier = word * 64 + (uint32_t)__builtin_ctzll(left);
            if (planner->relation(planner, earlier, later))
                THRONG_TRY(planner->add_exclusion(planner, earlier, later, err));
        }
    }
    return THRONG_OK;
}

static throng_status_t connect(const paths_t *paths, uint32_t flags, throng_error_t *err) {
    for (uint32_t later = 0; later < paths->planner->node_count; later++) {
        paths->planner->candidates(paths->planner, later, paths->candidates);
        THRONG_TRY(add_edges(paths, later, flags, err));
        if (!(flags & THRONG_CONFLICT)) THRONG_TRY(add_exclusions(paths, later, err));
    }
    return THRONG_OK;
}

throng_status_t throng_plan_edges(throng_planner_t *planner, uint32_t flags, throng_error_t *err) {
    const size_t words = throng_bits_words(planner->node_count);
    uint64_t *rows = calloc(words + throng_bits_above(planner->node_count), sizeof *rows);
    if (!rows) return throng_no_memory(err);
    const throng_status_t status = connect(&(paths_t){planner, rows + words, rows}, flags, err);
    free(rows);
    return status;
}
