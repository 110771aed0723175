/* The canonical order: again and again, the earliest-declared system whose predecessors are placed.
 *
 * Syncs follow from that order alone. One comes before an exclusive system, before a system that is
 * declared to run after an issuer of commands, and at the end, unless it has nothing to apply. */
#include "schedule/plan.h"

#include <stdlib.h>
#include <string.h>

enum { UNPLACED = UINT32_MAX };

/* Vertices are numbered in the order of declaration. */
typedef struct vertex {
    system_t *system;
    ids_t predecessors, successors;
    uint32_t waiting, position;
} vertex_t;

typedef struct graph {
    vertex_t *vertices;
    uint32_t count;
    throng_map_t by_name;
    const throng_map_t *all;
    plan_t *plan;
    uint32_t last_sync; /* its position, or 0 */
    bool pending;       /* some system since then defers commands */
} graph_t;

static throng_status_t refuse_edge(const graph_t *graph, const system_t *system, const char *word,
                                   const char *name, throng_error_t *err) {
    const system_t *foreign = throng_map_find(graph->all, name);
    if (foreign)
        return throng_refuse(
            err, system->place,
            "system '%s' of schedule '%s' runs %s '%s', which is in schedule '%s'; remove the "
            "edge, or put both in one schedule",
            system->declared.name, system->declared.schedule, word, name,
            foreign->declared.schedule);
    throng_hint_t hint = {.wrong = name};
    for (uint32_t i = 0; i < graph->count; i++)
        throng_hint_offer(&hint, graph->vertices[i].system->declared.name);
    return throng_refuse(
        err, system->place, "system '%s' runs %s '%s', but there is no such system; %s",
        system->declared.name, word, name, throng_hint_text(&hint, "remove the edge"));
}

static throng_status_t add_edges(graph_t *graph, vertex_t *vertex, bool before,
                                 throng_error_t *err) {
    const throng_system_t *declared = &vertex->system->declared;
    for (const char *const *name = before ? declared->before : declared->after; *name; name++) {
        vertex_t *other = throng_map_find(&graph->by_name, *name);
        if (!other)
            return refuse_edge(graph, vertex->system, before ? "before" : "after", *name, err);
        vertex_t *from = before ? vertex : other, *to = before ? other : vertex;
        if (!ids_add(&from->successors, (uint32_t)(to - graph->vertices)) ||
            !ids_add(&to->predecessors, (uint32_t)(from - graph->vertices)))
            return throng_no_memory(err);
        to->waiting = to->predecessors.count;
    }
    return THRONG_OK;
}

static const vertex_t *blocker(const graph_t *graph, const vertex_t *vertex) {
    const uint32_t *id = vertex->predecessors.items;
    while (graph->vertices[*id].position != UNPLACED) id++;
    return &graph->vertices[*id];
}

/* Each unplaced vertex waits for another, so following them for long enough leads into a cycle. */
static throng_status_t refuse_cycle(const graph_t *graph, throng_error_t *err) {
    const vertex_t *start = graph->vertices;
    while (start->position != UNPLACED) start++;
    for (uint32_t i = 0; i < graph->count; i++) start = blocker(graph, start);

    throng_error_set(err, "'%s'", start->system->declared.name);
    const vertex_t *vertex = start;
    do {
        vertex = blocker(graph, vertex);
        throng_error_prefix(err, "'%s' before ", vertex->system->declared.name);
    } while (vertex != start);
    return throng_refuse(err, start->system->place,
                         "systems form a cycle: %.1500s; remove one of these edges", err->message);
}

static void place_sync(graph_t *graph) {
    if (!graph->pending) return;
    graph->last_sync = graph->plan->node_count++;
    graph->pending = false;
}

static bool needs_sync(const graph_t *graph, const vertex_t *vertex) {
    THRONG_EACH(id, &vertex->predecessors) {
        const vertex_t *earlier = &graph->vertices[*id];
        if (system_defers(earlier->system) && earlier->position >= graph->last_sync) return true;
    }
    return system_is_exclusive(vertex->system);
}

static throng_status_t place_all(graph_t *graph, throng_error_t *err) {
    node_t *nodes = graph->plan->nodes;
    uint32_t next = 0; /* no earlier vertex is ready */
    for (uint32_t placed = 0; placed < graph->count; placed++) {
        while (next < graph->count &&
               (graph->vertices[next].waiting || graph->vertices[next].position != UNPLACED))
            next++;
        if (next == graph->count) return refuse_cycle(graph, err);
        vertex_t *vertex = &graph->vertices[next];
        if (needs_sync(graph, vertex)) place_sync(graph);
        graph->pending |= system_defers(vertex->system);
        const uint32_t position = vertex->position = graph->plan->node_count++;
        nodes[position].system = vertex->system;
        THRONG_EACH(id, &vertex->predecessors) {
            if (!ids_add(&nodes[position].declared_after, graph->vertices[*id].position))
                return throng_no_memory(err);
        }
        THRONG_EACH(id, &vertex->successors) {
            if (--graph->vertices[*id].waiting == 0) next = throng_min_u32(next, *id);
        }
    }
    place_sync(graph);
    return THRONG_OK;
}

static throng_status_t order(graph_t *graph, system_t *const *systems, throng_error_t *err) {
    for (uint32_t i = 0; i < graph->count; i++) {
        graph->vertices[i] = (vertex_t){.system = systems[i], .position = UNPLACED};
        if (!throng_map_put(&graph->by_name, systems[i]->declared.name, &graph->vertices[i]))
            return throng_no_memory(err);
    }
    for (uint32_t i = 0; i < graph->count; i++) {
        THRONG_TRY(add_edges(graph, &graph->vertices[i], true, err));
        THRONG_TRY(add_edges(graph, &graph->vertices[i], false, err));
    }
    return place_all(graph, err);
}

throng_status_t plan_order(plan_t *plan, system_t *const *systems, uint32_t count,
                           const throng_map_t *all, throng_error_t *err) {
    graph_t graph = {
        .vertices = calloc(count + 1, sizeof(vertex_t)), .count = count, .all = all, .plan = plan};
    if (!graph.vertices) return throng_no_memory(err);
    const throng_status_t status = order(&graph, systems, err);
    for (uint32_t i = 0; i < graph.count; i++) {
        free(graph.vertices[i].predecessors.items);
        free(graph.vertices[i].successors.items);
    }
    free(graph.vertices);
    throng_map_fini(&graph.by_name);
    return status;
}
