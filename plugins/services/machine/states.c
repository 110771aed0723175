/* Machines. Each run of one does this for an entity:
 *
 *     enter its state, if it never has
 *     for each event: its handler, and any changes of state
 *     the handler of tick, and any changes of state
 *
 * A `goto` only notes where its lanes are bound. One subroutine then makes the changes. */
#include "compiler.h"

static bool is_hook(const char *name) {
    return strcmp(name, "enter") == 0 || strcmp(name, "tick") == 0 || strcmp(name, "exit") == 0;
}

/* Sets a truth in the lanes of the mask. */
static throng_status_t include(scope_t *scope, spot_t spot, uint32_t reg) {
    return EMIT(scope, spot, OP_or, reg, {reg, scope->mask});
}

static throng_status_t clear(scope_t *scope, spot_t spot, uint32_t reg) {
    return EMIT(scope, spot, OP_differ, reg, {ALL_ROWS, ALL_ROWS});
}

throng_status_t compile_goto(compiler_t *compiler, const statement_t *statement) {
    scope_t *scope = &compiler->scope;
    const spot_t spot = statement->spot;
    const char *handles = compiler->routine->handles, *name = statement->name->name;
    if (!handles)
        return REFUSE(compiler, spot,
                      "`goto` belongs directly in a handler of a machine; move it there");
    if (strcmp(handles, "exit") == 0)
        return REFUSE(compiler, spot,
                      "the entity is on its way to a state already; move this `goto` to that "
                      "state's `on enter`");
    const uint32_t number =
        state_number(&compiler->unit->states, (throng_text_t){name, strlen(name)}, true);
    if (number == compiler->unit->states.count) {
        throng_hint_t hint = {.wrong = name};
        for (const char *const *state = compiler->unit->machine.states; *state; state++)
            throng_hint_offer(&hint, *state);
        return REFUSE(compiler, statement->name->spot, "there is no state '%.200s'; %s", name,
                      throng_hint_text(&hint, ""));
    }

    const int64_t most = (int64_t)compiler->unit->script->service->limits[GOTOS];
    operand_t next, one, limit, allowed, gotos = in_register(compiler->gotos, THRONG_I64);
    THRONG_TRY(use_value(scope, spot, throng_integer(1), &one));
    THRONG_TRY(use_value(scope, spot, throng_integer(most), &limit));
    THRONG_TRY(use_value(scope, spot, throng_integer(number), &next));
    THRONG_TRY(EMIT(scope, spot, OP_add_integers, gotos.reg, {gotos.reg, one.reg}, .blends = true));
    THRONG_TRY(
        COMPUTE(scope, spot, scope->top, &allowed, OP_at_most_integers, THRONG_BOOL, gotos, limit));
    THRONG_TRY(
        require(compiler, spot, allowed,
                "it has changed state over %lld times in a row; look for `on enter` handlers "
                "that go round, or raise [service.machine] gotos",
                (long long)most));
    THRONG_TRY(assign(scope, spot, compiler->next_state, next, true));
    THRONG_TRY(include(scope, spot, compiler->leaving));
    return leave(compiler, spot, ROUTINE);
}

/* Narrows the mask to the lanes where a register holds a number. */
static throng_status_t where_equal(scope_t *scope, spot_t spot, uint32_t reg, uint32_t number) {
    operand_t wanted, equal;
    THRONG_TRY(use_value(scope, spot, throng_integer(number), &wanted));
    THRONG_TRY(COMPUTE(scope, spot, scope->top, &equal, OP_equal_integers, THRONG_BOOL,
                       in_register(reg, THRONG_I64), wanted));
    return narrow(scope, spot, equal, true);
}

static throng_status_t compile_handler(compiler_t *compiler, const handler_t *handler) {
    routine_t *outer = compiler->routine,
              routine = {outer->declaration, .handles = handler->event->name};
    compiler->routine = &routine;
    const throng_status_t status = compile_layer(
        compiler, handler->event->spot, (layer_t){ROUTINE, .mask = compiler->scope.mask},
        handler->body, strcmp(routine.handles, "tick") != 0);
    compiler->routine = outer;
    return status;
}

/* For the lanes of the mask: the handler that each one's state has, or else the machine's. */
static throng_status_t dispatch(compiler_t *compiler, spot_t spot, const char *event) {
    scope_t *scope = &compiler->scope;
    const uint32_t outer = scope->mask, base = scope->top;
    const handler_t *fallback = NULL;
    uint32_t rest;
    THRONG_TRY(copy_mask(compiler, spot, &rest));
    for (const handler_t *handler = throng_map_find(&compiler->handlers, event); handler;
         handler = handler->alike) {
        if (handler->state == ANY_STATE) {
            fallback = handler;
            continue;
        }
        scope->top = base + 1;
        scope->mask = rest;
        THRONG_TRY(where_equal(scope, handler->event->spot, compiler->state, handler->state));
        THRONG_TRY(EMIT(scope, handler->event->spot, OP_and_not, rest, {rest, scope->mask}));
        THRONG_TRY(compile_handler(compiler, handler));
    }
    scope->mask = rest;
    if (fallback) THRONG_TRY(compile_handler(compiler, fallback));
    scope->mask = outer;
    scope->top = base;
    return THRONG_OK;
}

/* The subroutine. Its first way in is for the lanes in `leaving`, and its second for those in
 * `passing`, which have no state to exit. */
typedef struct changes {
    uint32_t passing, from_exit, from_enter;
} changes_t;

static throng_status_t compile_changes(compiler_t *compiler, spot_t spot, operand_t name,
                                       changes_t *out) {
    scope_t *scope = &compiler->scope;
    const uint32_t over = here(compiler);
    operand_t zero;
    THRONG_TRY(new_register(scope, spot, &out->passing));
    THRONG_TRY(EMIT(scope, spot, OP_jump));
    out->from_exit = here(compiler);
    THRONG_TRY(EMIT(scope, spot, OP_and, out->passing, {compiler->leaving, compiler->leaving}));
    scope->mask = out->passing;
    const uint32_t done = here(compiler);
    THRONG_TRY(EMIT(scope, spot, OP_skip));
    THRONG_TRY(EMIT(scope, spot, OP_charge));
    scope->cost = 0;
    THRONG_TRY(clear(scope, spot, compiler->leaving));
    THRONG_TRY(dispatch(compiler, spot, "exit"));
    THRONG_TRY(
        assign(scope, spot, compiler->state, in_register(compiler->next_state, THRONG_I64), true));
    out->from_enter = here(compiler);
    THRONG_TRY(EMIT(scope, spot, OP_name_state, name.reg, {compiler->state},
                    .detail = &compiler->unit->states));
    THRONG_TRY(dispatch(compiler, spot, "enter"));
    scope->mask = ALL_ROWS;
    THRONG_TRY(EMIT(scope, spot, OP_jump, .target = out->from_exit));
    scope->code->parts[BODY].items[done + 1].number = scope->cost;
    land(compiler, done);
    THRONG_TRY(use_value(scope, spot, throng_integer(0), &zero));
    THRONG_TRY(assign(scope, spot, compiler->gotos, zero, false));
    THRONG_TRY(EMIT(scope, spot, OP_return));
    land(compiler, over);
    return THRONG_OK;
}

/* Lists the events that have handlers, after any that an earlier version listened to. */
static throng_status_t list_events(compiler_t *compiler, uint32_t *fields_max) {
    unit_t *unit = compiler->unit;
    const throng_event_info_t *event;
    const uint32_t inherited = unit->events.count;
    EACH_NEXT(handler, unit->declaration->handlers) {
        if (is_hook(handler->event->name)) continue;
        THRONG_TRY(name_event(compiler, handler->event, false, &event));
        bool listed = false;
        for (uint32_t i = 0; i < inherited; i++) listed |= unit->events.items[i] == event->name;
        if (!listed && !THRONG_PUSH(&unit->events, event->name)) return NO_MEMORY(compiler);
    }
    THRONG_EACH(name, &unit->events) {
        event = compiler->scope.world->find_event(compiler->scope.world, *name, NULL);
        if (event->field_count > *fields_max) *fields_max = event->field_count;
    }
    return THRONG_OK;
}

static throng_status_t make_tray(compiler_t *compiler, spot_t spot, uint32_t fields) {
    scope_t *scope = &compiler->scope;
    uint32_t *registers = NEW(compiler, uint32_t, 2 * (size_t)fields);
    tray_t *tray = compiler->tray = NEW(compiler, tray_t, 1);
    if (!registers || !tray) return NO_MEMORY(compiler);
    *tray = (tray_t){.truths = registers, .others = registers + fields, .world = scope->world};
    for (uint32_t i = 0; i < 2 * fields; i++) THRONG_TRY(new_register(scope, spot, &registers[i]));
    THRONG_TRY(new_register(scope, spot, &tray->event));
    return new_register(scope, spot, &tray->sender);
}

/* The loop's masks are above all that the subroutine has used of the stack. */
static throng_status_t compile_events(compiler_t *compiler, spot_t spot, const changes_t *changes) {
    scope_t *scope = &compiler->scope;
    uint32_t fields = 0;
    loop_t loop;
    THRONG_TRY(list_events(compiler, &fields));
    if (compiler->unit->events.count == 0) return THRONG_OK;
    THRONG_TRY(make_tray(compiler, spot, fields));
    THRONG_TRY(emit_into(scope, ENTRY, spot, (instruction_t){.op = OP_open_inbox}));
    scope->top = scope->code->stack.count / 2 + 1;
    THRONG_TRY(loop_open(compiler, spot, &loop));
    THRONG_TRY(EMIT(scope, spot, OP_receive, .detail = compiler->tray));
    THRONG_TRY(pass_all(compiler, &loop));
    scope->code->parts[BODY].items[loop.charge].detail =
        "it has too many events to handle; send fewer";
    const uint32_t top = scope->top;
    THRONG_EACH(name, &compiler->unit->events) {
        compiler->event = scope->world->find_event(scope->world, *name, NULL);
        THRONG_TRY(where_equal(scope, spot, compiler->tray->event, compiler->event->id));
        const uint32_t skip = here(compiler);
        THRONG_TRY(EMIT(scope, spot, OP_skip));
        THRONG_TRY(dispatch(compiler, spot, *name));
        land(compiler, skip);
        scope->mask = loop.pass.mask;
        scope->top = top;
    }
    compiler->event = NULL;
    THRONG_TRY(EMIT(scope, spot, OP_call, .mask = ALL_ROWS, .target = changes->from_exit));
    scope->top = 0;
    return loop_close(compiler, &loop);
}

throng_status_t compile_machine(compiler_t *compiler) {
    scope_t *scope = &compiler->scope;
    const unit_t *unit = compiler->unit;
    const spot_t spot = unit->declaration->name->spot;
    operand_t name, entered, zero;
    changes_t changes;
    uint32_t *const registers[] = {&compiler->state, &compiler->next_state, &compiler->leaving,
                                   &compiler->gotos};
    for (size_t i = 0; i < THRONG_COUNT(registers); i++)
        THRONG_TRY(new_register(scope, spot, registers[i]));
    EACH_NEXT(first, unit->declaration->handlers) {
        if (!throng_map_put(&compiler->handlers, first->event->name, (void *)first))
            return NO_MEMORY(compiler);
    }
    THRONG_TRY(use_variable(scope, spot, unit->machine.variable, THRONG_WRITE, &name));
    THRONG_TRY(use_variable(scope, spot, unit->entered, THRONG_WRITE, &entered));
    THRONG_TRY(compile_changes(compiler, spot, name, &changes));

    THRONG_TRY(use_value(scope, spot, throng_integer(0), &zero));
    THRONG_TRY(assign(scope, spot, compiler->gotos, zero, false));
    THRONG_TRY(clear(scope, spot, compiler->leaving));
    THRONG_TRY(EMIT(scope, spot, OP_find_state, compiler->state, {name.reg, entered.reg},
                    .detail = &unit->states));
    THRONG_TRY(EMIT(scope, spot, OP_and_not, changes.passing, {ALL_ROWS, entered.reg}));
    THRONG_TRY(include(scope, spot, entered.reg));
    THRONG_TRY(EMIT(scope, spot, OP_call, .target = changes.from_enter));
    THRONG_TRY(compile_events(compiler, spot, &changes));
    THRONG_TRY(dispatch(compiler, spot, "tick"));
    return EMIT(scope, spot, OP_call, .target = changes.from_exit);
}
