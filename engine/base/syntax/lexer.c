// Splits SQL text into tokens.
#include "base/syntax/lexer.h"

#define UNFINISHED SIZE_MAX

static bool starts_word(char c) {
    return is_letter(c) || c == '_';
}

static bool continues_word(char c) {
    return starts_word(c) || is_digit(c) || c == '$';
}

static char char_at(Text text, size_t index) {
    return (char)(index < text.size ? text.data[index] : 0);
}

static bool starts_with(Text text, const char *prefix) {
    return text_take(&text, prefix);
}

Position position_after(Position at, Text text) {
    for (size_t i = 0; i < text.size; i++) {
        if (text.data[i] == '\n')
            at = (Position){at.line + 1, 1};
        else
            at.column += (text.data[i] & 0xc0) != 0x80;
    }
    return at;
}

static void advance(Lexer *lexer, size_t size) {
    lexer->at = position_after(lexer->at, (Text){lexer->rest.data, size});
    lexer->rest = text_from(lexer->rest, size);
}

static size_t size_through(Text text, size_t start, const char *closer) {
    const char *found = memmem(text.data + start, text.size - start, closer, strlen(closer));
    return found ? (size_t)(found - text.data) + strlen(closer) : UNFINISHED;
}

// White space and comments. Text pasted from a web page brings no-break spaces, and Windows a byte-order mark.
static size_t gap_size(Text text, bool open) {
    if (is_space(char_at(text, 0))) return 1;
    if (starts_with(text, "\xc2\xa0")) return 2;
    if (starts_with(text, "\xef\xbb\xbf")) return 3;
    if (starts_with(text, "/*")) return size_through(text, 2, "*/");
    if (!starts_with(text, "--") && !starts_with(text, "//")) return 0;
    for (size_t i = 2; i < text.size; i++)
        if (text.data[i] == '\n' || text.data[i] == '\r') return i + 1;
    return open ? UNFINISHED : text.size;
}

static size_t quoted_size(Text text, size_t start) {
    char quote = text.data[start];
    for (size_t i = start + 1; i < text.size; i++) {
        if (text.data[i] == '\\' && quote == '\'')
            i++;
        else if (text.data[i] == quote && char_at(text, ++i) != quote)
            return i;
    }
    return UNFINISHED;
}

static size_t run_size(Text text, size_t start, bool (*belongs)(char)) {
    while (belongs(char_at(text, start))) start++;
    return start;
}

static size_t number_size(Text text) {
    size_t size = run_size(text, 0, is_digit);
    if (char_at(text, size) == '.') size = run_size(text, size + 1, is_digit);
    if (ascii_upper(char_at(text, size)) != 'E') return size;
    size_t digits = size + 1 + (char_at(text, size + 1) == '+' || char_at(text, size + 1) == '-');
    return is_digit(char_at(text, digits)) || digits == text.size ? run_size(text, digits, is_digit) : size;
}

static size_t location_size(Text text) {
    size_t size = 0;
    while (size < text.size && !is_space(text.data[size]) && !strchr(";,()", text.data[size])) {
        size = text.data[size] == '"' ? quoted_size(text, size) : size + 1;
        if (size == UNFINISHED) break;
    }
    return size;
}

static size_t measure(Text text, TokenKind *kind) {
    static const char *const pairs[] = {"::", ":=", "||", "<=", ">=", "<>", "!=", "=>", "->"};
    char c = text.data[0], next = char_at(text, 1);
    if (ascii_upper(c) == 'X' && next == '\'') {
        *kind = TOKEN_BINARY;
        return quoted_size(text, 1);
    }
    // While "file:/" is all that has come, the next byte decides.
    if (c == '@' || starts_with(text, "file://") ||
        (text.size > 4 && text_is(text, text.size == 5 ? "file:" : "file:/"))) {
        *kind = TOKEN_LOCATION;
        return location_size(text);
    }
    if (starts_word(c)) {
        *kind = TOKEN_WORD;
        return run_size(text, 0, continues_word);
    }
    if (is_digit(c) || (c == '.' && is_digit(next))) {
        *kind = TOKEN_NUMBER;
        return number_size(text);
    }
    if (c == '\'') {
        *kind = TOKEN_STRING;
        return quoted_size(text, 0);
    }
    if (c == '"') {
        *kind = TOKEN_QUOTED;
        return quoted_size(text, 0);
    }
    if (c == '$' && next == '$') {
        *kind = TOKEN_STRING;
        return size_through(text, 2, "$$");
    }
    if (c == '$' && continues_word(next)) {
        *kind = TOKEN_VARIABLE;
        return run_size(text, 1, continues_word);
    }
    *kind = c && strchr("()[]{},;.:+-*/%<>=|?^$", c) ? TOKEN_SYMBOL : TOKEN_INVALID;
    for (int i = 0; i < COUNT_OF(pairs); i++)
        if (c == pairs[i][0] && next == pairs[i][1]) {
            *kind = TOKEN_SYMBOL;
            return 2;
        }
    return c & 0x80 ? MAX(utf8_offset(text, 1), 1) : 1;
}

// Reads exactly `count` digits in `base`, or nothing.
static int32_t take_code(Text *text, size_t skip, size_t count, int base) {
    int32_t code = 0;
    for (size_t i = skip; i < skip + count; i++) {
        int digit = hex_digit(char_at(*text, i));
        if (digit < 0 || digit >= base) return -1;
        code = code * base + digit;
    }
    *text = text_from(*text, skip + count);
    return code;
}

// `text` starts after a backslash.
static void add_escape(Buffer *out, Text *text) {
    static const char letters[] = "bfnrt0", meanings[] = "\b\f\n\r\t\0";
    char c = text->data[0];
    int32_t code = c == 'x'   ? take_code(text, 1, 2, 16)
                   : c == 'u' ? take_code(text, 1, 4, 16)
                              : take_code(text, 0, 3, 8);
    if (code >= 0xd800 && code < 0xdc00 && starts_with(*text, "\\ud"))
        code = 0x10000 + ((code - 0xd800) << 10) + (take_code(text, 2, 4, 16) & 0x3ff);
    if (code >= 0) {
        utf8_print(out, code);
        return;
    }
    const char *known = c ? strchr(letters, c) : NULL;
    buffer_char(out, (char)(known ? meanings[known - letters] : c));
    *text = text_from(*text, 1);
}

static Text unquote(Arena *arena, Text source) {
    char quote = source.data[0];
    if (quote == '$') return text_copy(arena, (Text){source.data + 2, source.size - 4});
    SCOPED_BUFFER(out);
    for (Text rest = {source.data + 1, source.size - 2}; rest.size;) {
        char c = rest.data[0];
        rest = text_from(rest, c == quote ? 2 : 1);
        if (c == '\\' && quote == '\'')
            add_escape(&out, &rest);
        else
            buffer_char(&out, c);
    }
    return text_copy(arena, text_in(&out));
}

static Token invalid(Token token, const char *reason) {
    token.kind = TOKEN_INVALID;
    token.text = text_of(reason);
    return token;
}

static Token decode(Arena *arena, Token token) {
    Text source = token.source;
    switch (token.kind) {
    case TOKEN_INVALID: return invalid(token, arena_printf(arena, "unexpected character '%s'", EXCERPT(source)));
    case TOKEN_WORD: token.text = text_of(text_upper_ascii(arena, source)); break;
    case TOKEN_VARIABLE: token.text = text_of(text_upper_ascii(arena, text_from(source, 1))); break;
    case TOKEN_BINARY: token.text = unquote(arena, text_from(source, 1)); break;
    case TOKEN_STRING:
    case TOKEN_QUOTED: token.text = unquote(arena, source); break;
    case TOKEN_LOCATION: token.text = text_copy(arena, source); break;
    default: token.text = text_copy(arena, source); return token;
    }
    if (utf8_valid_prefix(token.text) < token.text.size) return invalid(token, "the text is not valid UTF-8");
    if (token.kind == TOKEN_STRING || token.kind == TOKEN_BINARY || token.kind == TOKEN_LOCATION) return token;
    if (!token.text.size || memchr(token.text.data, 0, token.text.size))
        return invalid(token, "a name cannot be empty or hold a NUL");
    return utf8_length(token.text) > NAME_LIMIT ? invalid(token, "the name is longer than the limit of 255 characters")
                                                : token;
}

Token lexer_next(Lexer *lexer) {
    size_t size;
    while ((size = gap_size(lexer->rest, lexer->open)) && size != UNFINISHED) advance(lexer, size);
    Token token = {.text = text_of(""), .source = {lexer->rest.data, 0}, .at = lexer->at};
    if (!lexer->rest.size) return token;
    TokenKind kind = TOKEN_END;
    if (size != UNFINISHED) size = measure(lexer->rest, &kind);
    if (lexer->open && size >= lexer->rest.size && lexer->rest.data[0] != ';') return token;
    if (size == UNFINISHED) {
        advance(lexer, lexer->rest.size);
        return invalid(token, kind == TOKEN_END                                ? "this comment never ends"
                              : kind == TOKEN_QUOTED || kind == TOKEN_LOCATION ? "this quoted name never ends"
                                                                               : "this string never ends");
    }
    token.kind = kind;
    token.source.size = size;
    advance(lexer, size);
    return lexer->arena ? decode(lexer->arena, token) : token;
}

bool word_is_reserved(const char *word) {
    return word_in("ALL ALTER AND ANY AS BETWEEN BY CHECK COLUMN CONNECT CREATE CURRENT DELETE DISTINCT DROP ELSE "
                   "EXISTS FOLLOWING FOR FROM GRANT GROUP HAVING ILIKE IN INSERT INTERSECT INTO IS LIKE MINUS NOT NULL "
                   "OF ON OR ORDER QUALIFY REGEXP REVOKE RLIKE ROW ROWS SAMPLE SELECT SET SOME START TABLE TABLESAMPLE "
                   "THEN TO TRIGGER UNION UNIQUE UPDATE VALUES WHENEVER WHERE WITH CASE WHEN TRUE FALSE",
                   word);
}

bool name_is_plain(const char *name) {
    for (const char *at = name; *at; at++)
        if (!continues_word(*at) || ascii_upper(*at) != *at) return false;
    return starts_word(name[0]);
}

void name_print(Buffer *out, const char *name) {
    if (name_is_plain(name) && !word_is_reserved(name))
        buffer_text(out, name);
    else
        text_print_quoted(out, text_of(name), '"');
}

void string_print(Buffer *out, Text text) {
    buffer_char(out, '\'');
    for (size_t i = 0; i < text.size; i++) {
        char c = text.data[i];
        if (c == '\'' || c == '\\') buffer_char(out, c);
        if ((unsigned char)c < 0x20)
            buffer_printf(out, "\\x%02x", c);
        else
            buffer_char(out, c);
    }
    buffer_char(out, '\'');
}

const char *name_text(Arena *arena, const char *name) {
    SCOPED_BUFFER(out);
    name_print(&out, name);
    return text_copy(arena, text_in(&out)).data;
}
const char *string_text(Arena *arena, Text text) {
    SCOPED_BUFFER(out);
    string_print(&out, text);
    return text_copy(arena, text_in(&out)).data;
}
