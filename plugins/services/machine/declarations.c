/* Reads a whole script: its systems, machines, functions and constants. */
#include "grammar.h"

#include <stdlib.h>
#include <string.h>

void outline_fini(outline_t *outline) {
    THRONG_EACH(declaration, &outline->declarations) throng_map_fini(&(*declaration)->assigned);
    free(outline->declarations.items);
    for (size_t i = 0; i < THRONG_COUNT(outline->by_name); i++)
        throng_map_fini(&outline->by_name[i]);
}

static throng_status_t read_new_name(parser_t *parser, const char *what, const tree_t **out) {
    THRONG_TRY(read_name(parser, what, out));
    return at_spot((*out)->spot, throng_name_check(what + strlen("a "), (*out)->name, parser->err),
                   parser->err);
}

/* `check` shows the text, which is taken to end with its first line. */
static throng_status_t read_condition(parser_t *parser, declaration_t *out) {
    const char *start = parser->source + parser->token.spot.offset;
    THRONG_TRY(parse_expression(parser, &out->value));
    const char *end = parser->source + parser->token.spot.offset,
               *cut = start + strcspn(start, "#\n");
    for (end = cut < end ? cut : end; end > start && (end[-1] == ' ' || end[-1] == '\t');) end--;
    out->value_text = throng_arena_copy(parser->arena, start, (size_t)(end - start));
    return out->value_text ? THRONG_OK : throng_no_memory(parser->err);
}

/* THRONG_ABSENT after the last. A second `for`, or one on a later line, starts a loop, and an
 * assignment may be to a global that has a clause's name. */
static throng_status_t read_clause(parser_t *parser, declaration_t *out) {
    const token_t word = parser->token;
    const entry_t **list =
        parser_at(parser, "for") && !out->with && (!word.starts_line || out->kind == MACHINE)
            ? &out->with
        : parser_at(parser, "without") ? &out->without
        : parser_at(parser, "after")   ? &out->after
        : parser_at(parser, "before")  ? &out->before
                                       : NULL;
    const tree_t **one = parser_at(parser, "in")     ? &out->schedule
                         : parser_at(parser, "when") ? &out->value
                                                     : NULL;
    parser_t ahead = *parser;
    if (!list && !one) return THRONG_ABSENT;
    THRONG_TRY(lex(&ahead));
    if (ahead.token.kind == TOKEN_SYMBOL && strchr(ahead.token.text, '=')) return THRONG_ABSENT;
    if (list ? *list != NULL : *one != NULL)
        return refuse_at(parser->err, word.spot, "there is a '%s' already; join the two",
                         word.text);
    *parser = ahead;
    if (list)
        return read_names(
            parser, list == &out->with || list == &out->without ? "a component" : "a system", list);
    return one == &out->value ? read_condition(parser, out) : read_name(parser, "a schedule", one);
}

static throng_status_t read_clauses(parser_t *parser, declaration_t *out) {
    throng_status_t status;
    while ((status = read_clause(parser, out)) == THRONG_OK) continue;
    if (status != THRONG_ABSENT) return status;
    if (out->with || (out->kind == SYSTEM && !out->without)) return THRONG_OK;
    return refuse_at(parser->err, out->name->spot,
                     "'%s' does not say whom it runs for; add `for COMPONENT`", out->name->name);
}

/* Machines */

typedef struct parts {
    const entry_t **states;
    const handler_t **handlers;
    uint32_t state_count, handler_count;
    throng_map_t state_names;
    /* Handlers by event: the latest, and the one that is outside the states. */
    throng_map_t latest, outside;
} parts_t;

/* Those of one state are together, so only the latest can be its twin. */
static throng_status_t add_handler(parser_t *parser, parts_t *parts, handler_t *handler) {
    const tree_t *event = handler->event;
    const bool outside = handler->state == ANY_STATE;
    handler_t *latest = throng_map_find(&parts->latest, event->name);
    const handler_t *twin = outside ? throng_map_find(&parts->outside, event->name) : latest;
    if (twin && twin->state == handler->state)
        return refuse_at(parser->err, event->spot,
                         "'%.200s' is handled on line %u already; join the two", event->name,
                         twin->event->spot.line);
    if (latest) {
        latest->alike = handler;
    } else {
        *parts->handlers = handler;
        parts->handlers = &handler->next;
    }
    return throng_map_put(&parts->latest, event->name, handler) &&
                   (!outside || throng_map_put(&parts->outside, event->name, handler))
               ? THRONG_OK
               : throng_no_memory(parser->err);
}

static throng_status_t read_handler(reader_t *reader, parts_t *parts, uint32_t state) {
    parser_t *parser = &reader->parser;
    const token_t opener = parser->token;
    handler_t *handler = THRONG_NEW(parser->arena, handler_t, 1);
    if (!handler) return throng_no_memory(parser->err);
    if (++parts->handler_count > HANDLERS_MAX)
        return refuse_at(parser->err, opener.spot, "a machine has at most %d handlers; split it",
                         HANDLERS_MAX);
    THRONG_TRY(lex(parser));
    THRONG_TRY(read_name(parser, "an event, or enter, tick or exit", &handler->event));
    handler->state = state;
    THRONG_TRY(add_handler(parser, parts, handler));
    THRONG_TRY(read_block(reader, &handler->body));
    return read_end(reader, &opener);
}

static throng_status_t read_state(reader_t *reader, parts_t *parts) {
    parser_t *parser = &reader->parser;
    const token_t opener = parser->token;
    const tree_t *name;
    THRONG_TRY(lex(parser));
    THRONG_TRY(read_new_name(parser, "a state", &name));
    if (parts->state_count == DECLARATIONS_MAX)
        return refuse_at(parser->err, name->spot, "a machine has at most %d states; split it",
                         DECLARATIONS_MAX);
    const tree_t *twin = throng_map_find(&parts->state_names, name->name);
    if (twin)
        return refuse_at(parser->err, name->spot,
                         "state '%s' is on line %u already; rename one of the two", name->name,
                         twin->spot.line);
    if (!throng_map_put(&parts->state_names, name->name, (void *)name))
        return throng_no_memory(parser->err);
    THRONG_TRY(add_entry(parser, &parts->states, name, NULL));
    while (parser_at(parser, "on")) THRONG_TRY(read_handler(reader, parts, parts->state_count));
    parts->state_count++;
    if (parser->token.kind != TOKEN_END && !parser_at(parser, "end") && !parser_at(parser, "state"))
        return expected(parser, "a handler round it, such as `on tick ... end`, or 'end'");
    return read_end(reader, &opener);
}

static throng_status_t read_machine(reader_t *reader, declaration_t *out) {
    parser_t *parser = &reader->parser;
    parts_t parts = {.states = &out->states, .handlers = &out->handlers};
    throng_status_t status = read_clauses(parser, out);
    while (status == THRONG_OK && (parser_at(parser, "state") || parser_at(parser, "on")))
        status = parser_at(parser, "on") ? read_handler(reader, &parts, ANY_STATE)
                                         : read_state(reader, &parts);
    throng_map_fini(&parts.state_names);
    throng_map_fini(&parts.latest);
    throng_map_fini(&parts.outside);
    THRONG_TRY(status);
    return out->states ? THRONG_OK
                       : expected(parser, "`state NAME ... end`, as a machine needs one");
}

/* The rest */

static throng_status_t read_function(reader_t *reader, declaration_t *out) {
    parser_t *parser = &reader->parser;
    THRONG_TRY(read_word(parser, "("));
    if (!parser_at(parser, ")")) THRONG_TRY(read_names(parser, "a parameter", &out->parameters));
    THRONG_TRY(read_word(parser, ")"));
    return read_block(reader, &out->body);
}

static throng_status_t read_rest(reader_t *reader, const token_t *opener, declaration_t *out) {
    parser_t *parser = &reader->parser;
    switch (out->kind) {
    case CONSTANT: THRONG_TRY(read_word(parser, "=")); return parse_expression(parser, &out->value);
    case FUNCTION: THRONG_TRY(read_function(reader, out)); break;
    case MACHINE: THRONG_TRY(read_machine(reader, out)); break;
    case SYSTEM: THRONG_TRY(read_clauses(parser, out)); THRONG_TRY(read_block(reader, &out->body));
    }
    return read_end(reader, opener);
}

static throng_status_t read_declaration(reader_t *reader, outline_t *outline) {
    static const char *const WORDS[] = {[SYSTEM] = "system", "machine", "function", "let"};
    static const char *const WHATS[] = {
        [SYSTEM] = "a system", "a machine", "a function", "a constant"};
    parser_t *parser = &reader->parser;
    const token_t opener = parser->token;
    throng_hint_t hint = {.wrong = opener.text};
    uint32_t kind = 0;
    for (; kind < THRONG_COUNT(WORDS) && !parser_at(parser, WORDS[kind]); kind++)
        throng_hint_offer(&hint, WORDS[kind]);
    if (kind == THRONG_COUNT(WORDS))
        return refuse_at(parser->err, opener.spot, "'%.80s' is outside any system; %s", opener.text,
                         hint.nearest               ? throng_hint_text(&hint, "")
                         : parser_at(parser, "end") ? "remove it, or an earlier 'end'"
                                                    : "start with `system NAME`, `machine NAME` or "
                                                      "`function NAME()`, or # for a comment");
    if (outline->declarations.count == DECLARATIONS_MAX)
        return refuse_at(parser->err, opener.spot, "a script has at most %d declarations; split it",
                         DECLARATIONS_MAX);
    declaration_t *declaration = reader->within = THRONG_NEW(parser->arena, declaration_t, 1);
    if (!declaration || !THRONG_PUSH(&outline->declarations, declaration))
        return throng_no_memory(parser->err);
    declaration->kind = kind;
    reader->suspect.text = NULL;
    THRONG_TRY(lex(parser));
    THRONG_TRY(read_new_name(parser, WHATS[kind], &declaration->name));

    throng_map_t *names = &outline->by_name[kind >= FUNCTION];
    const declaration_t *twin = throng_map_find(names, declaration->name->name);
    if (twin)
        return refuse_at(parser->err, declaration->name->spot,
                         "'%s' is on line %u already; rename one of the two", twin->name->name,
                         twin->name->spot.line);
    if (!throng_map_put(names, declaration->name->name, declaration))
        return throng_no_memory(parser->err);
    return read_rest(reader, &opener, declaration);
}

throng_status_t outline_parse(outline_t *outline, throng_arena_t *arena, const throng_node_t *node,
                              throng_error_t *err) {
    reader_t reader = {0};
    THRONG_TRY(parser_init(&reader.parser, arena, node, true, err));
    while (reader.parser.token.kind != TOKEN_END)
        THRONG_TRY(parser_at(&reader.parser, ";") ? lex(&reader.parser)
                                                  : read_declaration(&reader, outline));
    return THRONG_OK;
}
