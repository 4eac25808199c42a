// Goes through the tokens, which need not make a statement.
#include "base/syntax/redact.h"

#include "base/credential.h"
#include "base/syntax/lexer.h"

static bool is_literal(const Token *token) {
    return ONE_OF(token->kind, TOKEN_STRING, TOKEN_BINARY, TOKEN_INVALID) || text_has_credential(token->source);
}

static bool is_symbol(const Token *token, const char *symbols) {
    return token->kind == TOKEN_SYMBOL && word_index(symbols, token->source) >= 0;
}

static void add_gap(Buffer *out, Text gap) {
    if (text_trim(gap).size)
        buffer_char(out, ' ');
    else
        buffer_add(out, gap.data, gap.size);
}

Text sql_without_literals(Arena *arena, Text sql) {
    SCOPED_ARENA(scratch);
    SCOPED_BUFFER(out);
    Lexer lexer = {.arena = &scratch, .rest = sql};
    enum { ELSEWHERE, AFTER_NAME, BEFORE_VALUE, IN_VALUE } place = ELSEWHERE; // a value need not be in quotes
    for (const char *end = sql.data;; end = lexer.rest.data) {
        Token token = lexer_next(&lexer);
        if (token.kind == TOKEN_END) break;
        Text gap = {end, (size_t)(token.source.data - end)};
        bool delimits = is_symbol(&token, "( ) , ;");
        if (place == IN_VALUE && !gap.size && !delimits) continue;
        bool starts_value = place == BEFORE_VALUE && !delimits;
        add_gap(&out, gap);
        if (starts_value || is_literal(&token))
            buffer_text(&out, "'***'");
        else
            buffer_add(&out, token.source.data, token.source.size);
        if (starts_value)
            place = IN_VALUE;
        else if (place == AFTER_NAME && is_symbol(&token, "= => :="))
            place = BEFORE_VALUE;
        else
            place = name_is_credential(token.text) ? AFTER_NAME : ELSEWHERE;
    }
    return text_copy(arena, text_in(&out));
}

Text sql_redact(Arena *arena, Text sql) {
    return text_has_credential(sql) ? sql_without_literals(arena, sql) : sql;
}

const char *sql_redact_string(Arena *arena, const char *sql) {
    return sql ? sql_redact(arena, text_of(sql)).data : NULL;
}
