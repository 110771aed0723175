/* From text to a tree. */
#ifndef EXPRESSIONS_SYNTAX_H
#define EXPRESSIONS_SYNTAX_H

#include <stdbool.h>
#include <throng/node.h>
#include <throng/sdk/arena.h>

enum { SOURCE_BYTES_MAX = 1 << 16, DEPTH_MAX = 500, OPERANDS_MAX = 3 };

/* A place in an expression, for messages. */
typedef struct spot {
    const throng_node_t *node;
    uint32_t offset;
} spot_t;

/* Adds the file, the line and an excerpt with a caret to `err`. */
void spot_mark(spot_t spot, throng_error_t *err);

#define refuse_at(err, spot, ...)                                                                  \
    (throng_error_set(err, __VA_ARGS__), spot_mark(spot, err), THRONG_E_INPUT)

typedef struct token {
    enum {
        TOKEN_END,
        TOKEN_VALUE,
        TOKEN_NAME,
        TOKEN_SYMBOL
    } kind; /* `and` and the like are symbols */
    const char *text;
    throng_value_t value;
    spot_t spot;
} token_t;

typedef struct lexer {
    throng_arena_t *arena;
    const char *source, *next;
    token_t token;
} lexer_t;

/* Reads the next token. */
throng_status_t lex(lexer_t *lexer, throng_error_t *err);

/* An operator is a call whose name is its symbol. `x where c` in a call is the operator "where". */
typedef struct tree tree_t;
struct tree {
    enum { TREE_VALUE, TREE_NAME, TREE_CALL } kind;
    const char *name;
    throng_value_t value;
    const tree_t *operands[OPERANDS_MAX];
    uint32_t count, depth;
    spot_t spot;
};

/* A string is parsed, unless it is `literal`; any other value stands for itself. */
throng_status_t parse(throng_arena_t *arena, const throng_node_t *node, bool literal,
                      const tree_t **out, throng_error_t *err);

#endif
