// The token stream, errors and names.
#include "base/syntax/parser.h"
#include "base/credential.h"

void parser_start(Parser *p, Arena *arena, Source source, const Variables *variables, Error *error) {
    *p = (Parser){.arena = arena,
                  .lexer = {arena, source.text, source.at, source.open},
                  .start = source.text.data,
                  .consumed = source.text.data,
                  .positions = NEW(arena, int),
                  .variables = variables,
                  .binds = source.binds,
                  .error = error};
    if (variables) p->dialect = *variables;
    p->end = (Token){.text = text_of(""), .source = {source.text.data, 0}};
}

void parser_see_end(Parser *p) {
    if (!p->saw_end) p->undecided = p->ahead[p->first].at;
    p->saw_end = true;
}

const Token *peek_at(Parser *p, int distance) {
    while (!p->failed && p->buffered <= distance) {
        Token *token = &p->ahead[(p->first + p->buffered++) % LOOKAHEAD];
        *token = lexer_next(&p->lexer);
        if (token->kind == TOKEN_END) parser_see_end(p);
    }
    return p->failed ? &p->end : &p->ahead[(p->first + distance) % LOOKAHEAD];
}

Token take(Parser *p) {
    Token token = *peek(p);
    if (token.kind == TOKEN_END) return token;
    p->first = (p->first + 1) % LOOKAHEAD;
    p->buffered--;
    p->consumed = token.source.data + token.source.size;
    return token;
}

static bool token_matches(const Token *token, Text word) {
    return (token->kind == TOKEN_WORD || token->kind == TOKEN_SYMBOL) && token->text.data[0] == word.data[0] &&
           text_equal(token->text, word);
}

bool token_is(const Token *token, const char *word) {
    return token_matches(token, text_of(word));
}

// How many tokens `words` covers, or 0 if they do not come next.
static int match(Parser *p, const char *words) {
    if (peek(p)->text.data[0] != words[0]) return 0;
    int count = 0;
    for (Text rest = text_of(words); rest.size; count++)
        if (!token_matches(peek_at(p, count), text_take_word(&rest))) return 0;
    return count;
}

bool looking_at(Parser *p, const char *words) {
    return match(p, words) > 0;
}

bool looking_at_any(Parser *p, const char *choices) {
    const Token *token = peek(p);
    return (token->kind == TOKEN_WORD || token->kind == TOKEN_SYMBOL) && word_index(choices, token->text) >= 0;
}

bool accept_words(Parser *p, const char *words) {
    int count = match(p, words);
    for (int i = 0; i < count; i++) take(p);
    return count > 0;
}

bool accept_any(Parser *p, const char *choices) {
    if (!looking_at_any(p, choices)) return false;
    take(p);
    return true;
}

void expect(Parser *p, const char *words) {
    if (!accept_words(p, words))
        parser_expected(p, is_letter(words[0]) ? words : arena_printf(p->arena, "'%s'", words));
}

bool at_statement_end(Parser *p) {
    return peek(p)->kind == TOKEN_END || looking_at(p, ";");
}

void parser_fail(Parser *p, Position at, const char *format, ...) {
    if (p->failed) return;
    va_list args;
    va_start(args, format);
    error_vset(p->error, EINVAL, at, format, args);
    va_end(args);
    p->error->sql_code = SQL_SYNTAX;
    p->failed = true;
}

// A literal that follows a credential's name, or the rest of one that ended at a stray quote.
static bool may_be_credential(const Parser *p, const Token *token) {
    if (token->kind == TOKEN_SYMBOL || (token->kind == TOKEN_WORD && token->source.data != p->consumed)) return false;
    return text_has_credential((Text){p->start, (size_t)(token->source.data - p->start) + token->source.size});
}

void parser_expected(Parser *p, const char *what) {
    const Token *token = peek(p);
    if (token->kind == TOKEN_INVALID)
        parser_fail(p, token->at, "syntax error: %s", token->text.data);
    else if (token->kind == TOKEN_END)
        parser_fail(p, token->at, "syntax error: the statement ends where %s is expected", what);
    else if (may_be_credential(p, token))
        parser_fail(p, token->at, "syntax error: expected %s but found a value", what);
    else
        parser_fail(p, token->at, "syntax error: expected %s but found '%s'", what, EXCERPT(token->source));
}

void parser_refuse(Parser *p, const char *words) {
    if (looking_at(p, words)) parser_fail(p, peek(p)->at, "%s is not supported", words);
}

bool parser_descend(Parser *p) {
    if (++p->depth <= NESTING_LIMIT || p->failed) return !p->failed;
    parser_fail(p, peek(p)->at, "the statement is nested deeper than the limit of %d levels", NESTING_LIMIT);
    p->error->code = EFBIG;
    return false;
}

Text parser_since(const Parser *p, const char *start) {
    return (Text){start, !p->failed && p->consumed > start ? (size_t)(p->consumed - start) : 0};
}

const char *parser_copy_since(const Parser *p, const char *start) {
    SCOPED_BUFFER(out);
    Text rest = parser_since(p, start);
    FOR_EACH (respelling, p->respellings) {
        if (!rest.size || respelling->source.data < rest.data) continue;
        size_t before = (size_t)(respelling->source.data - rest.data);
        buffer_add(&out, rest.data, before);
        buffer_text(&out, respelling->replacement);
        rest = text_from(rest, before + respelling->source.size);
    }
    buffer_add(&out, rest.data, rest.size);
    return text_copy(p->arena, text_in(&out)).data;
}

bool token_is_name(const Token *token) {
    return token->kind == TOKEN_QUOTED || (token->kind == TOKEN_WORD && !word_is_reserved(token->text.data));
}

const char *parse_string(Parser *p) {
    if (peek(p)->kind == TOKEN_STRING) {
        Token token = take(p);
        if (memchr(token.text.data, 0, token.text.size)) parser_fail(p, token.at, "this string cannot hold a NUL");
        return token.text.data;
    }
    if (peek(p)->kind != TOKEN_VARIABLE && !looking_at_any(p, ": ?")) {
        parser_expected(p, "a string");
        return "";
    }
    Node *variable = parse_primary(p);
    if (!p->variables || p->failed) return "UNKNOWN";
    const char *text = p->variables->text_of(p->variables->context, p->arena, variable, p->error);
    p->failed = !text && !error_locate(p->error, variable->at);
    return text ? text : "";
}

static Name parse_identifier_call(Parser *p) {
    Name name = {.at = peek(p)->at};
    Position at = name.at;
    expect(p, "IDENTIFIER (");
    const char *text = parse_string(p);
    expect(p, ")");
    Error error;
    if (!parse_only_name(
            p->arena, p->dialect.ignores_quoted_case ? utf8_change_case(p->arena, text_of(text), true) : text_of(text),
            &name, &error))
        parser_fail(p, at, "%s", error.message);
    name.at = at;
    return name;
}

const char *take_name(Parser *p) {
    Token token = take(p);
    if (token.kind != TOKEN_QUOTED || !p->dialect.ignores_quoted_case) return token.text.data;
    PUSH(p->arena, p->respellings, (Respelling){token.source, utf8_change_case(p->arena, token.source, true).data});
    return utf8_change_case(p->arena, token.text, true).data;
}

const char *parse_identifier(Parser *p) {
    if (looking_at(p, "IDENTIFIER (")) return name_last(parse_identifier_call(p));
    if (token_is_name(peek(p))) return take_name(p);
    parser_expected(p, "a name");
    return "";
}

TextList parse_identifier_list(Parser *p) {
    TextList names = {0};
    expect(p, "(");
    do PUSH(p->arena, names, parse_identifier(p));
    while (accept_words(p, ","));
    expect(p, ")");
    return names;
}

Name parse_name(Parser *p) {
    if (looking_at(p, "IDENTIFIER (")) return parse_identifier_call(p);
    Name name = {.at = peek(p)->at};
    bool saw_end = p->saw_end;
    PUSH(p->arena, name.parts, parse_identifier(p));
    while (looking_at(p, ".") && !token_is(peek_at(p, 1), "*") && peek_at(p, 1)->kind != TOKEN_VARIABLE) {
        take(p);
        if (looking_at(p, "."))
            PUSH(p->arena, name.parts, "PUBLIC");
        else
            PUSH(p->arena, name.parts, peek(p)->kind == TOKEN_WORD ? take(p).text.data : parse_identifier(p));
    }
    if (!p->failed && peek(p)->kind == TOKEN_END)
        p->last_name = name;
    else if (p->saw_end && !saw_end)
        p->undecided = name.at; // it ends with a dot
    return name;
}

Names parse_names(Parser *p) {
    Names names = {0};
    do PUSH(p->arena, names, parse_name(p));
    while (accept_words(p, ","));
    return names;
}

bool parse_only_name(Arena *arena, Text text, Name *out, Error *error) {
    Lexer lexer = {.arena = arena, .rest = text};
    *out = (Name){0};
    for (Token token = lexer_next(&lexer);; token = lexer_next(&lexer)) {
        if (token_is(&token, ".") && out->parts.count == 1) {
            PUSH(arena, out->parts, "PUBLIC");
            continue;
        }
        if (token.kind != TOKEN_WORD && token.kind != TOKEN_QUOTED) break;
        PUSH(arena, out->parts, token.text.data);
        token = lexer_next(&lexer);
        if (token.kind == TOKEN_END) return true;
        if (!token_is(&token, ".")) break;
    }
    return FAIL(error, EINVAL, "'%s' is not a valid name", EXCERPT(text));
}

int64_t parse_integer(Parser *p) {
    bool negative = accept_words(p, "-");
    int64_t n = 0;
    if (peek(p)->kind == TOKEN_NUMBER && text_to_int(peek(p)->text, &n))
        take(p);
    else
        parser_expected(p, "a whole number");
    return negative ? -n : n;
}
