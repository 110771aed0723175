/* Compiles a unit, and declares its system from what the code turned out to use. */
#include "compiler.h"

#include <stdlib.h>
#include <throng/sdk/plugin.h>

/* A system that runs once does the work of many entities, so it has the budgets of this many. */
enum { ONCE_SHARES = 100 };

static void compiler_fini(compiler_t *compiler) {
    THRONG_EACH(view, &compiler->views) free((*view)->columns.items);
    free(compiler->views.items);
    free(compiler->globals.items);
    free(compiler->effects.items);
    throng_map_fini(&compiler->handlers);
    free(compiler->scope.locals);
}

static throng_status_t compile_system(compiler_t *compiler) {
    const declaration_t *declaration = compiler->unit->declaration;
    layer_t layer = {.kind = ROUTINE};
    if (!declaration->returns) return compile_block(compiler, declaration->body);
    THRONG_TRY(copy_mask(compiler, declaration->name->spot, &layer.mask));
    return compile_layer(compiler, declaration->name->spot, layer, declaration->body, false);
}

static bool places_entities(const throng_space_t *space, const char *variable) {
    for (uint32_t axis = 0; axis < space->dimensions; axis++)
        if (strcmp(space->axes[axis], variable) == 0) return true;
    return space->tie && strcmp(space->tie, variable) == 0;
}

/* Neighbours are those of an entity as the system found it. And a reach goes through a variable
 * only if that is still what the system found. */
static void settle_view(compiler_t *compiler, view_t *view) {
    const code_t *code = compiler->scope.code;
    for (uint32_t i = 0; i < code->variables.count; i++) {
        const throng_access_t *column = &code->columns.items[i];
        if (view->space && places_entities(view->space, column->variable))
            code->variables.items[i].held = true;
        if (view->reach.through == column->variable && column->flags & THRONG_WRITE)
            view->reach.through = NULL;
    }
    if (!view->space && !view->reach.through) view->reach.flags = THRONG_REACH_ANYONE;
    view->reach.marks = view->marks;
}

static throng_status_t compile_unit(compiler_t *compiler) {
    scope_t *scope = &compiler->scope;
    const declaration_t *declaration = compiler->unit->declaration;
    const spot_t spot = declaration->name->spot;
    routine_t routine = {.declaration = declaration};
    THRONG_TRY(grow(scope, spot, SCAN_SIZE / 2));
    compiler->routine = &routine;
    const throng_status_t status =
        declaration->kind == MACHINE ? compile_machine(compiler) : compile_system(compiler);
    compiler->routine = NULL;
    THRONG_TRY(status);
    if (compiler->unit->claims) THRONG_TRY(compile_claim_reset(compiler));
    THRONG_EACH(use, &compiler->globals) {
        if (!(use->flags & THRONG_WRITE)) continue;
        compiler->unit->lends_text |= throng_type_is_indirect(use->global->value.type);
        THRONG_TRY(emit_into(scope, EXIT, spot,
                             (instruction_t){OP_set_global, .from = {use->reg},
                                             .index = (uint32_t)(use - compiler->globals.items),
                                             .type = widened(use->global->value.type),
                                             .note = use->global->name}));
    }
    THRONG_EACH(view, &compiler->views) settle_view(compiler, *view);
    return finish_code(scope, spot);
}

static void release(void *unit) { ((unit_t *)unit)->live = false; }

static throng_status_t add_system(compiler_t *compiler, throng_error_t *err) {
    unit_t *unit = compiler->unit;
    throng_program_t *program = unit->program;
    const declaration_t *declaration = unit->declaration;
    throng_access_t *globals = NEW(compiler, throng_access_t, compiler->globals.count + 1);
    const throng_reach_t *reaches[VIEWS_MAX + 1] = {0};
    if (!globals) return throng_no_memory(err);
    for (uint32_t i = 0; i < compiler->globals.count; i++)
        globals[i] = (throng_access_t){compiler->globals.items[i].global->name,
                                       .flags = compiler->globals.items[i].flags};
    THRONG_EACH(view, &compiler->views) {
        if (!THRONG_PUSH(&(*view)->columns, (throng_access_t){0})) return throng_no_memory(err);
        (*view)->reach.columns = (*view)->columns.items;
        reaches[(*view)->index] = &(*view)->reach;
    }
    if (!THRONG_PUSH(&compiler->effects, (throng_effect_t){0}) || !THRONG_PUSH(&unit->events, NULL))
        return throng_no_memory(err);
    unit->events.count--;
    THRONG_TRY(program_make_input(program, NULL, err));
    program->input.evaluate = unit_begin;
    program->input.context = unit;

    const throng_system_t system = THRONG_INIT(
        throng_system_t, .name = declaration->name->name,
        .schedule = declaration->schedule ? declaration->schedule->name : NULL,
        .kind = declaration->with ? THRONG_PARALLEL : THRONG_ONCE,
        .flags = THRONG_CITES_PLACE | (compiler->issues ? THRONG_ISSUES_COMMANDS : 0),
        .with = unit->with, .without = list_names(&program->arena, declaration->without),
        .columns = program->code.columns.items, .reaches = reaches, .events = unit->events.items,
        .globals = globals, .inputs = THRONG_INPUTS(&program->input),
        .before = list_names(&program->arena, declaration->before),
        .after = list_names(&program->arena, declaration->after),
        .when = unit->condition ? &unit->condition->input : NULL,
        .place = spot_place(declaration->name->spot), .run = unit_run, .data = unit,
        .release = release, .conclude = unit_conclude, .effects = compiler->effects.items,
        .fuse = unit->script->fuse);
    if (!system.without || !system.before || !system.after) return throng_no_memory(err);
    unit->live = true;
    return at_spot(declaration->name->spot,
                   compiler->scope.world->add_system(compiler->scope.world, &system, err), err);
}

static throng_status_t compile_condition(unit_t *unit, throng_error_t *err) {
    const declaration_t *declaration = unit->declaration;
    if (!declaration->value) return THRONG_OK;
    unit->condition = script_program(unit->script, ONCE_SHARES);
    if (!unit->condition) return throng_no_memory(err);
    THRONG_TRY(compile_value(unit->condition, declaration->value, THRONG_BOOL, true, err));
    unit->script->room = unit->condition->room;
    return program_make_input(unit->condition, declaration->value_text, err);
}

throng_status_t unit_install(unit_t *unit, throng_error_t *err) {
    script_t *script = unit->script;
    const uint32_t threads = script->service->host->threads;
    THRONG_TRY(compile_condition(unit, err));
    unit->program = script_program(script, *unit->with ? 1 : ONCE_SHARES);
    unit->accounts = aligned_alloc(alignof(account_t), threads * sizeof *unit->accounts);
    for (uint32_t slot = 0; unit->accounts && slot < threads; slot++)
        unit->accounts[slot] = (account_t){.unit = unit};
    if (!unit->program || !unit->accounts) return throng_no_memory(err);

    compiler_t compiler = {.scope = scope_of(unit->program, &unit->program->code, err),
                           .unit = unit};
    scope_t *scope = &compiler.scope;
    scope->has_entity = *unit->with;
    scope->known = unit->with;
    scope->dialect = &SCRIPT_DIALECT;
    scope->has_effects = script->has_functions;
    scope->locals = malloc(LOCALS_MAX * sizeof *scope->locals);
    throng_status_t status = scope->locals ? compile_unit(&compiler) : throng_no_memory(err);
    if (status == THRONG_OK) status = add_system(&compiler, err);
    script->room = unit->program->room;
    compiler_fini(&compiler);
    return status;
}
