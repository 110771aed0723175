/* Describes a plan in words, for `throng check`. */
#include "schedule/schedules.h"

static const char *variable_name(const plan_t *plan, throng_variable_t variable) {
    return plan->world->schema.variables.items[variable]->name;
}

/* Lists the variables of `set` that are not in `except`, which may be null. */
static void list_variables(const plan_t *plan, const char *heading, const ids_t *set,
                           const ids_t *except, FILE *out) {
    bool any = false;
    THRONG_EACH(variable, set) {
        if (except && throng_sorted_has(except->items, except->count, *variable)) continue;
        fprintf(out, "%s%s", any ? ", " : heading, variable_name(plan, *variable));
        any = true;
    }
    if (any) fputc('\n', out);
}

static void explain_edge(const plan_t *plan, const node_t *node, uint32_t earlier, FILE *out) {
    const system_t *other = plan->nodes[earlier].system;
    throng_variable_t variable;
    fprintf(out, "       after %s: ", other->declared.name);
    if (throng_sorted_has(node->declared_after.items, node->declared_after.count, earlier))
        fputs("declared\n", out);
    else if (systems_conflict(other, node->system, &variable))
        fprintf(out, "they conflict over %s\n", variable_name(plan, variable));
    else
        fputs("the scheduler's choice\n", out);
}

throng_status_t plan_explain(const plan_t *plan, FILE *out, throng_error_t *err) {
    fprintf(out, "schedule %s%s\n", plan->planner.schedule, plan->node_count ? "" : ": no systems");
    for (uint32_t i = 0; i < plan->node_count; i++) {
        const node_t *node = &plan->nodes[i];
        system_t *system = node->system;
        uint32_t count;
        THRONG_TRY(query_count(&system->query, &count, err));
        fprintf(out, "%3u. %s, for %u %s\n", i + 1, system->declared.name, count,
                count == 1 ? "entity" : "entities");
        list_variables(plan, "       writes ", &system->writes, NULL, out);
        list_variables(plan, "       reads ", &system->reads, &system->writes, out);
        for (const reach_t *reach = system->reaches; reach < system->reaches + system->reach_count;
             reach++)
            fprintf(out, "       reaches %g in %s\n", reach->declared.radius, reach->space->name);
        list_variables(plan, "       reads others' ", &system->far_reads, NULL, out);
        THRONG_EACH(earlier, &node->predecessors) explain_edge(plan, node, *earlier, out);
    }
    return THRONG_OK;
}
