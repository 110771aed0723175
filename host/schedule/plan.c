/* Has a scheduler connect a plan, and checks its work: a faulty one can cause an error, but no
 * race. */
#include "schedule/sharers.h"

#include <stdlib.h>

static plan_t *plan_of(const throng_planner_t *planner) {
    return THRONG_OWNER(plan_t, planner, planner);
}

static uint32_t relation(const throng_planner_t *planner, uint32_t earlier, uint32_t later) {
    const plan_t *plan = plan_of(planner);
    if (earlier >= later || later >= plan->node_count) return 0;
    const node_t *first = &plan->nodes[earlier], *second = &plan->nodes[later];
    if (!first->system || !second->system) return THRONG_ORDERED | THRONG_CONFLICT;
    const bool declared =
                   second->declared_after.count && ids_have(&second->declared_after, earlier),
               conflict =
                   footprints_conflict(plan->tree, &first->footprint, &second->footprint, NULL) &&
                   !ids_have(&second->ignored, earlier);
    return (declared ? THRONG_ORDERED : 0U) | (conflict ? THRONG_CONFLICT : 0U);
}

static void candidates(const throng_planner_t *planner, uint32_t later, uint64_t *bits) {
    const plan_t *plan = plan_of(planner);
    if (plan->sharers && later < plan->node_count) sharers_find(plan->sharers, later, bits);
}

static throng_status_t admit_pair(const plan_t *plan, uint32_t earlier, uint32_t later,
                                  throng_error_t *err) {
    if (plan->roots)
        return throng_fail(err, THRONG_E_INPUT, "a plan cannot change once it has been checked");
    if (earlier >= later || later >= plan->node_count)
        return throng_fail(
            err, THRONG_E_INPUT,
            "its pair of node %u and node %u goes against canonical order; use another scheduler",
            earlier, later);
    if (++plan->tree->planned_pairs <= PAIRS_MAX) return THRONG_OK;
    const system_t *system = plan->nodes[later].system;
    return throng_refuse(err, system ? system->declared.place : (throng_place_t){0},
                         "the plans of a world have at most %d edges and exclusions; merge some "
                         "systems, or use the scheduler 'ordered'",
                         PAIRS_MAX);
}

static throng_status_t add_edge(throng_planner_t *planner, uint32_t earlier, uint32_t later,
                                throng_error_t *err) {
    const plan_t *plan = plan_of(planner);
    THRONG_TRY(admit_pair(plan, earlier, later, err));
    return ids_add(&plan->nodes[earlier].successors, later) ? THRONG_OK : throng_no_memory(err);
}

static throng_status_t add_exclusion(throng_planner_t *planner, uint32_t earlier, uint32_t later,
                                     throng_error_t *err) {
    const plan_t *plan = plan_of(planner);
    THRONG_TRY(admit_pair(plan, earlier, later, err));
    ids_t *forward = &plan->nodes[earlier].exclusions, *back = &plan->nodes[later].exclusions;
    return THRONG_RESERVE(forward, forward->count + 1) && ids_add(back, earlier) &&
                   ids_add(forward, later)
               ? THRONG_OK
               : throng_no_memory(err);
}

static const uint32_t *successors(const throng_planner_t *planner, uint32_t node, uint32_t *count) {
    const plan_t *plan = plan_of(planner);
    *count = node < plan->node_count ? plan->nodes[node].successors.count : 0;
    return *count ? plan->nodes[node].successors.items : NULL;
}

static double seconds(const throng_planner_t *planner, uint32_t node) {
    const plan_t *plan = plan_of(planner);
    return node < plan->node_count && plan->nodes[node].system
               ? plan->nodes[node].system->timing.usual
               : 0;
}

static void set_priority(throng_planner_t *planner, uint32_t node, double priority) {
    plan_t *plan = plan_of(planner);
    if (node >= plan->node_count) return;
    plan->nodes[node].priority = priority;
    plan->prioritised = true;
}

/* Rows of bits, with one bit for each node. */
typedef struct proof {
    uint64_t *overlapped; /* those that a later one may run beside */
    uint64_t *loose;      /* those that no path keeps before the one in hand */
    uint64_t *ancestors;  /* a triangle, with a row for each */
} proof_t;

/* Follows the edges into a node, passes on those out of it, and gives its ancestors. */
static const uint64_t *trace(plan_t *plan, const proof_t *proof, uint32_t later) {
    const node_t *node = &plan->nodes[later];
    uint64_t *row = proof->ancestors + throng_bits_above(later);
    THRONG_EACH(earlier, &node->predecessors) {
        throng_bits_add(row, *earlier);
        throng_bits_merge(row, proof->ancestors + throng_bits_above(*earlier),
                          throng_bits_words(*earlier));
    }
    THRONG_EACH(next, &node->successors) {
        if (!THRONG_PUSH(&plan->nodes[*next].predecessors, later)) return NULL;
    }
    return row;
}

static throng_status_t check_node(plan_t *plan, const proof_t *proof, uint32_t later,
                                  const uint64_t *ancestors, throng_error_t *err) {
    const node_t *node = &plan->nodes[later];
    sharers_find(plan->sharers, later, proof->loose);
    for (uint32_t word = 0; word <= later / 64; word++) {
        for (uint64_t left = proof->loose[word] & ~ancestors[word]; left; left &= left - 1) {
            const uint32_t earlier = word * 64 + (uint32_t)__builtin_ctzll(left),
                           flags = relation(&plan->planner, earlier, later);
            if (flags & THRONG_ORDERED || (flags && !ids_have(&node->exclusions, earlier)))
                return throng_fail(err, THRONG_E_INPUT,
                                   "its plan does not keep '%s' before '%s'; use another scheduler",
                                   node_name(&plan->nodes[earlier]), node_name(node));
        }
    }
    return THRONG_OK;
}

/* Whether a node may run beside some earlier one, each of which it marks. */
static bool mark_overlaps(const node_t *node, const proof_t *proof, uint32_t later,
                          const uint64_t *ancestors) {
    uint64_t *beside = proof->loose, any = 0;
    for (uint32_t word = 0; word <= later / 64; word++) beside[word] = ~ancestors[word];
    beside[later / 64] &= (UINT64_C(1) << later % 64) - 1;
    THRONG_EACH(rival, &node->exclusions) beside[*rival / 64] &= ~(UINT64_C(1) << *rival % 64);
    for (uint32_t word = 0; word <= later / 64; word++) any |= beside[word];
    throng_bits_merge(proof->overlapped, beside, throng_bits_words(later));
    return any;
}

static throng_status_t check(plan_t *plan, const proof_t *proof, throng_error_t *err) {
    for (uint32_t i = 0; i < plan->node_count; i++) {
        const uint64_t *ancestors = trace(plan, proof, i);
        if (!ancestors) return throng_no_memory(err);
        THRONG_TRY(check_node(plan, proof, i, ancestors, err));
        plan->nodes[i].alone = !mark_overlaps(&plan->nodes[i], proof, i, ancestors);
    }
    for (uint32_t i = 0; i < plan->node_count; i++)
        plan->nodes[i].alone &= !throng_bits_has(proof->overlapped, i);
    return THRONG_OK;
}

/* The workers of a cluster must make their rounds in one order, and on the control thread. */
static throng_status_t chain(throng_planner_t *planner, throng_error_t *err) {
    for (uint32_t i = 1; i < planner->node_count; i++) THRONG_TRY(add_edge(planner, i - 1, i, err));
    return THRONG_OK;
}

static throng_status_t ask_and_check(plan_t *plan, throng_error_t *err) {
    plan->planner = (throng_planner_t){
        sizeof plan->planner, plan->node_count, plan_name(plan), relation,     add_edge,
        add_exclusion,        successors,       seconds,         set_priority, candidates};
    throng_error_clear(err);
    THRONG_TRY(plan->tree->world->cluster
                   ? chain(&plan->planner, err)
                   : plan->scheduler.table->plan(plan->scheduler.self, &plan->planner, err));
    const size_t words = throng_bits_words(plan->node_count);
    uint64_t *rows = calloc(2 * words + throng_bits_above(plan->node_count), sizeof *rows);
    if (!rows) return throng_no_memory(err);
    const throng_status_t status =
        check(plan, &(proof_t){rows, rows + words, rows + 2 * words}, err);
    free(rows);
    return status;
}

static const system_t *first_to_arrange(const tree_t *tree, const footprint_t *footprint) {
    for (uint32_t i = footprint->first; i < footprint->end; i++)
        if (system_spatial_reach(tree->systems.items[i])) return tree->systems.items[i];
    return NULL;
}

throng_status_t plan_connect(plan_t *plan, throng_error_t *err) {
    sharers_t sharers;
    if (!sharers_init(&sharers, plan)) return throng_no_memory(err);
    plan->sharers = &sharers;
    const throng_status_t status = ask_and_check(plan, err);
    plan->sharers = NULL;
    sharers_fini(&sharers);
    if (status != THRONG_OK) {
        throng_error_prefix(err, "scheduler '%s', for schedule '%s': ", plan->scheduler.name,
                            plan_name(plan));
        return status;
    }
    plan->roots = THRONG_NEW(&plan->tree->arena, node_t *, 2 * (size_t)plan->node_count);
    if (!plan->roots) return throng_no_memory(err);
    plan->ready = plan->roots + plan->node_count;
    for (node_t *node = plan->nodes; node < plan->nodes + plan->node_count; node++) {
        node->plan = plan;
        node->waiting = node->predecessors.count;
        node->on_main = plan->tree->world->cluster ||
                        (node->system && node->system->declared.flags & THRONG_MAIN_THREAD);
        node->conditional = node->system && node->system->declared.when;
        node->exclusive = node->system && system_is_exclusive(node->system);
        node->bare = node->system && node->system->bare && !system_is_driver(node->system) &&
                     !node->conditional;
        if (node->predecessors.count == 0) plan->roots[plan->root_count++] = node;
        plan->sink_count += node->successors.count == 0;
        if (!node->alone && !plan->to_arrange)
            plan->to_arrange = first_to_arrange(plan->tree, &node->footprint);
    }
    plan_prioritise(plan);
    return THRONG_OK;
}

void plan_prioritise(plan_t *plan) {
    if (!plan->tree->world->cluster &&
        THRONG_HAS(throng_scheduler_t, plan->scheduler.table, prioritise))
        plan->scheduler.table->prioritise(plan->scheduler.self, &plan->planner);
}
