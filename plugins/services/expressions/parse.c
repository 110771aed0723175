/* A precedence-climbing parser. */
#include "syntax.h"

#include <string.h>
#include <throng/sdk/list.h>
#include <throng/sdk/node.h>

enum { NO_POWER, WHERE, OR, AND, NOT, COMPARE, ADD, MULTIPLY, NEGATE };

typedef struct parser {
    lexer_t lexer;
    uint32_t nesting;
    throng_error_t *err;
} parser_t;

static bool at_symbol(const parser_t *parser, const char *symbol) {
    return parser->lexer.token.kind == TOKEN_SYMBOL &&
           strcmp(parser->lexer.token.text, symbol) == 0;
}

/* How tightly the next token binds as an operator between two operands. */
static int infix_power(const parser_t *parser) {
    static const struct {
        const char *symbol;
        int power;
    } OPERATORS[] = {
        {"where", WHERE}, {"or", OR},      {"and", AND},    {"==", COMPARE},  {"!=", COMPARE},
        {"<", COMPARE},   {"<=", COMPARE}, {">", COMPARE},  {">=", COMPARE},  {"+", ADD},
        {"-", ADD},       {"*", MULTIPLY}, {"/", MULTIPLY}, {"//", MULTIPLY}, {"%", MULTIPLY},
    };
    for (size_t i = 0; i < THRONG_COUNT(OPERATORS); i++)
        if (at_symbol(parser, OPERATORS[i].symbol)) return OPERATORS[i].power;
    return NO_POWER;
}

static throng_status_t expected(const parser_t *parser, const char *what) {
    const token_t *token = &parser->lexer.token;
    if (token->kind == TOKEN_END)
        return refuse_at(parser->err, token->spot, "the expression ends too soon; add %s", what);
    return refuse_at(parser->err, token->spot, "'%.80s' does not belong here; write %s",
                     token->text, what);
}

static throng_status_t too_deep(const parser_t *parser) {
    return refuse_at(parser->err, parser->lexer.token.spot,
                     "the expression is over %d operations deep; simplify it", DEPTH_MAX);
}

/* Makes a tree of the current token, and moves past it. */
static throng_status_t take(parser_t *parser, tree_t **out) {
    const token_t *token = &parser->lexer.token;
    *out = THRONG_NEW(parser->lexer.arena, tree_t, 1);
    if (!*out) return throng_no_memory(parser->err);
    **out = (tree_t){.kind = token->kind == TOKEN_VALUE  ? TREE_VALUE
                             : token->kind == TOKEN_NAME ? TREE_NAME
                                                         : TREE_CALL,
                     .name = token->text,
                     .value = token->value,
                     .spot = token->spot};
    return lex(&parser->lexer, parser->err);
}

static throng_status_t attach(const parser_t *parser, tree_t *call, const tree_t *operand) {
    if (call->count == OPERANDS_MAX)
        return refuse_at(parser->err, operand->spot,
                         "no function takes over %d values; remove some", OPERANDS_MAX);
    call->operands[call->count++] = operand;
    if (call->depth <= operand->depth) call->depth = operand->depth + 1;
    return call->depth <= DEPTH_MAX ? THRONG_OK : too_deep(parser);
}

static throng_status_t parse_from(parser_t *parser, int power, const tree_t **out);

static throng_status_t parse_operand(parser_t *parser, int power, tree_t *call) {
    const tree_t *operand;
    THRONG_TRY(parse_from(parser, power, &operand));
    return attach(parser, call, operand);
}

static throng_status_t close_bracket(parser_t *parser) {
    return at_symbol(parser, ")") ? lex(&parser->lexer, parser->err) : expected(parser, "')'");
}

static throng_status_t parse_arguments(parser_t *parser, tree_t *call) {
    call->kind = TREE_CALL;
    do {
        THRONG_TRY(lex(&parser->lexer, parser->err));
        if (call->count == 0 && at_symbol(parser, ")")) break;
        THRONG_TRY(parse_operand(parser, WHERE, call));
    } while (at_symbol(parser, ","));
    return close_bracket(parser);
}

static throng_status_t parse_prefix(parser_t *parser, const tree_t **out) {
    if (at_symbol(parser, "(")) {
        THRONG_TRY(lex(&parser->lexer, parser->err));
        THRONG_TRY(parse_from(parser, WHERE, out));
        return close_bracket(parser);
    }
    const unsigned kind = parser->lexer.token.kind;
    const int power = at_symbol(parser, "not")                           ? NOT
                      : at_symbol(parser, "-") || at_symbol(parser, "+") ? NEGATE
                                                                         : NO_POWER;
    if (!power && kind != TOKEN_VALUE && kind != TOKEN_NAME)
        return refuse_at(parser->err, parser->lexer.token.spot, "%s; write a number, a name or '('",
                         kind == TOKEN_END ? "the expression ends too soon"
                                           : "a value belongs here");
    tree_t *tree;
    THRONG_TRY(take(parser, &tree));
    *out = tree;
    if (power) return parse_operand(parser, power, tree);
    return kind == TOKEN_NAME && at_symbol(parser, "(") ? parse_arguments(parser, tree) : THRONG_OK;
}

/* Parses as far as operators bind at least as tightly as `power`. */
static throng_status_t parse_from(parser_t *parser, int power, const tree_t **out) {
    if (++parser->nesting > DEPTH_MAX) return too_deep(parser);
    THRONG_TRY(parse_prefix(parser, out));
    for (int found, last = NO_POWER; (found = infix_power(parser)) >= power; last = found) {
        if (found == COMPARE && last == COMPARE)
            return refuse_at(parser->err, parser->lexer.token.spot,
                             "comparisons do not chain; write a < b and b < c");
        tree_t *call;
        THRONG_TRY(take(parser, &call));
        THRONG_TRY(attach(parser, call, *out));
        THRONG_TRY(parse_operand(parser, found + 1, call));
        *out = call;
    }
    parser->nesting--;
    return THRONG_OK;
}

throng_status_t parse(throng_arena_t *arena, const throng_node_t *node, bool literal,
                      const tree_t **out, throng_error_t *err) {
    THRONG_TRY(throng_node_expect(node, THRONG_NODE_VALUE, err));
    if (literal || node->value.type != THRONG_STR) {
        tree_t *tree = THRONG_NEW(arena, tree_t, 1);
        if (!tree) return throng_no_memory(err);
        *tree = (tree_t){.kind = TREE_VALUE, .name = "", .value = node->value, .spot.node = node};
        return *out = tree, THRONG_OK;
    }
    const throng_text_t source = node->value.as.text;
    if (source.size_bytes > SOURCE_BYTES_MAX)
        return throng_refuse(err, node->place, "the expression is over %d bytes long; shorten it",
                             SOURCE_BYTES_MAX);
    parser_t parser = {.lexer = {arena, source.data, source.data, {.spot.node = node}}, .err = err};
    THRONG_TRY(lex(&parser.lexer, err));
    THRONG_TRY(parse_from(&parser, WHERE, out));
    return parser.lexer.token.kind == TOKEN_END
               ? THRONG_OK
               : expected(&parser, "an operator before it, or end the expression");
}
