#include "syntax.h"

#include <string.h>
#include <throng/sdk/list.h>
#include <throng/sdk/names.h>
#include <throng/sdk/number.h>

enum { EXCERPT_BEFORE = 60, EXCERPT_BYTES = 100, DIGITS_MAX = 400 };

static bool continues_character(char c) { return ((unsigned char)c & 0xc0) == 0x80; }

void spot_mark(spot_t spot, throng_error_t *err) {
    if (!err->located && spot.node->kind == THRONG_NODE_VALUE &&
        spot.node->value.type == THRONG_STR) {
        const char *source = spot.node->value.as.text.data, *at = source + spot.offset, *first = at;
        int column = 0;
        while (first > source && first[-1] != '\n' && column < EXCERPT_BEFORE)
            column += !continues_character(*--first);
        int length = (int)throng_min_u32((uint32_t)strcspn(first, "\n"),
                                         (uint32_t)(at - first) + EXCERPT_BYTES);
        while (continues_character(first[length])) length++;
        const throng_entity_t entity = err->entity;
        throng_error_set(err, "%.1200s\n    %.*s\n    %*s^", err->message, length, first, column,
                         "");
        err->entity = entity;
    }
    throng_error_locate(err, spot.node->place);
}

static bool is_digit(char c) { return c >= '0' && c <= '9'; }

static throng_status_t lex_number(lexer_t *lexer, throng_error_t *err) {
    token_t *token = &lexer->token;
    const char *start = lexer->next, *at = start;
    char digits[DIGITS_MAX];
    throng_text_t text = {digits, 0};
    bool whole = true;
    for (; text.size_bytes < DIGITS_MAX; at++) {
        const bool exponent_sign = (*at == '+' || *at == '-') && (at[-1] == 'e' || at[-1] == 'E');
        if (!throng_name_char(*at) && *at != '.' && !exponent_sign) break;
        if (*at == '_' && is_digit(at[-1]) && is_digit(at[1])) continue;
        whole = whole && is_digit(*at);
        digits[text.size_bytes++] = *at;
    }
    lexer->next = at;
    token->kind = TOKEN_VALUE;
    token->value.type = whole ? THRONG_I64 : THRONG_F64;
    if (whole ? throng_number_parse_i64(text, &token->value.as.integer)
              : throng_number_parse_f64(text, &token->value.as.real))
        return THRONG_OK;
    return refuse_at(err, token->spot, "'%.*s' %s", (int)(at - start), start,
                     whole ? "is too large for an integer; add .0 to make it a float"
                           : "is not a number; write one like 12, 0.5 or 1e6");
}

static throng_status_t lex_text(lexer_t *lexer, throng_error_t *err) {
    const char *open = lexer->next, *close = strchr(open + 1, *open);
    if (!close)
        return refuse_at(err, lexer->token.spot, "this text never closes; add the second %c",
                         *open);
    lexer->token.kind = TOKEN_VALUE;
    lexer->token.value =
        (throng_value_t){THRONG_STR, .as.text = {open + 1, (uint64_t)(close - open) - 1}};
    lexer->next = close + 1;
    return THRONG_OK;
}

static throng_status_t lex_symbol(lexer_t *lexer, throng_error_t *err) {
    /* Longer symbols come first. Those with advice are what other languages have taught people. */
    static const struct {
        const char *text, *advice;
    } SYMBOLS[] = {
        {"**", "pow(a, b)"},
        {"//", 0},
        {"==", 0},
        {"!=", 0},
        {"<=", 0},
        {">=", 0},
        {"<>", "!="},
        {"+", 0},
        {"-", 0},
        {"*", 0},
        {"/", 0},
        {"%", 0},
        {"<", 0},
        {">", 0},
        {"(", 0},
        {")", 0},
        {",", 0},
        {"^", "pow(a, b)"},
        {"=", "== to compare"},
        {"&", "and"},
        {"|", "or"},
        {"!", "not"},
        {"?", "choose(condition, a, b)"},
    };
    for (size_t i = 0; i < THRONG_COUNT(SYMBOLS); i++) {
        const size_t length = strlen(SYMBOLS[i].text);
        if (strncmp(lexer->next, SYMBOLS[i].text, length) != 0) continue;
        if (SYMBOLS[i].advice)
            return refuse_at(err, lexer->token.spot, "there is no '%s'; write %s", SYMBOLS[i].text,
                             SYMBOLS[i].advice);
        lexer->token.kind = TOKEN_SYMBOL;
        lexer->next += length;
        return THRONG_OK;
    }
    return refuse_at(err, lexer->token.spot,
                     "this character has no meaning in an expression; remove it");
}

throng_status_t lex(lexer_t *lexer, throng_error_t *err) {
    static const char *const WORDS[] = {"and", "or", "not", "where", NULL};
    token_t *token = &lexer->token;
    const char *start = lexer->next += strspn(lexer->next, " \t\r\n");
    token->spot.offset = (uint32_t)(start - lexer->source);
    token->kind = *start ? TOKEN_NAME : TOKEN_END;
    if (is_digit(start[0]) || (start[0] == '.' && is_digit(start[1])))
        THRONG_TRY(lex_number(lexer, err));
    else if (throng_name_char(*start))
        while (throng_name_char(*lexer->next) || *lexer->next == '.') lexer->next++;
    else if (*start == '"' || *start == '\'')
        THRONG_TRY(lex_text(lexer, err));
    else if (*start)
        THRONG_TRY(lex_symbol(lexer, err));

    token->text = throng_arena_copy(lexer->arena, start, (size_t)(lexer->next - start));
    if (!token->text) return throng_no_memory(err);
    if (token->kind == TOKEN_NAME && throng_names_have(WORDS, token->text))
        token->kind = TOKEN_SYMBOL;
    return THRONG_OK;
}
