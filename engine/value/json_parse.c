// Text from users to canonical JSON.
#include "base/map.h"
#include "value/json.h"

typedef struct {
    int depth;
    bool keeps_last; // of the members with one key; otherwise they are an error
} Nesting;

static bool parse_value(Text *text, Buffer *out, Nesting nesting, Error *error);

static void skip_space(Text *text) {
    while (text->size && is_space(text->data[0])) *text = text_from(*text, 1);
}

static bool take(Text *text, char c) {
    skip_space(text);
    if (!text->size || text->data[0] != c) return false;
    *text = text_from(*text, 1);
    return true;
}

static bool unexpected(Text text, const char *wanted, Error *error) {
    if (!text.size) return FAIL(error, EINVAL, "invalid JSON: it ends where %s is expected", wanted);
    text.size = utf8_floor(text.data, text.size, 24);
    return FAIL(error, EINVAL, "invalid JSON: expected %s at '%s'", wanted, EXCERPT(text));
}

// Reads \uXXXX.
static int32_t take_code_unit(Text *text) {
    if (text->size < 6 || text->data[0] != '\\' || text->data[1] != 'u') return -1;
    int32_t unit = 0;
    for (int i = 2; i < 6; i++) {
        if (hex_digit(text->data[i]) < 0) return -1;
        unit = unit << 4 | hex_digit(text->data[i]);
    }
    *text = text_from(*text, 6);
    return unit;
}

static bool parse_escape(Text *text, Buffer *out, Error *error) {
    static const char escaped[] = "\"'\\/bfnrt", plain[] = "\"'\\/\b\f\n\r\t";
    const char *known = text->size > 1 && text->data[1] ? strchr(escaped, text->data[1]) : NULL;
    if (known) {
        buffer_char(out, plain[known - escaped]);
        *text = text_from(*text, 2);
        return true;
    }
    Text start = *text;
    int32_t unit = take_code_unit(text);
    if (unit >= 0xd800 && unit < 0xe000) {
        int32_t low = unit < 0xdc00 ? take_code_unit(text) : -1;
        unit = low >= 0xdc00 && low < 0xe000 ? 0x10000 + ((unit - 0xd800) << 10) + (low - 0xdc00) : -1;
    }
    if (unit < 0) return unexpected(start, "a valid escape", error);
    utf8_print(out, unit);
    return true;
}

bool json_parse_string(Text *text, Buffer *out, Error *error) {
    char quote = text->data[0];
    *text = text_from(*text, 1);
    for (;;) {
        size_t run = 0;
        while (run < text->size && text->data[run] != quote && text->data[run] != '\\') run++;
        buffer_add(out, text->data, run);
        *text = text_from(*text, run);
        if (!text->size) return unexpected(*text, "a closing quote", error);
        if (take(text, quote)) return true;
        TRY(parse_escape(text, out, error));
    }
}

static bool at_quote(Text text) {
    return text.size && (text.data[0] == '"' || text.data[0] == '\'');
}

static Text take_word(Text *text) {
    Text word = {text->data, 0};
    for (char c;
         word.size < text->size && (c = text->data[word.size]) && (is_letter(c) || is_digit(c) || strchr("_+-.$", c));)
        word.size++;
    *text = text_from(*text, word.size);
    return word;
}

static bool copy_string(Text *text, Buffer *out, Error *error) {
    SCOPED_BUFFER(plain);
    TRY(json_parse_string(text, &plain, error));
    json_print_string(out, text_in(&plain));
    return true;
}

static bool parse_word(Text *text, Buffer *out, Error *error) {
    Text start = *text, word = take_word(text);
    if (word_index("true false null undefined", word) >= 0) {
        for (size_t i = 0; i < word.size; i++) buffer_char(out, ascii_lower(word.data[i]));
        return true;
    }
    Value value = {0};
    int scale;
    bool exponent = memchr(word.data, 'e', word.size) || memchr(word.data, 'E', word.size);
    if (!exponent && decimal_parse_exact(word, &value.n, &scale) == DECIMAL_OK)
        decimal_print(out, value.n, scale);
    else if (double_parse(word, &value.real))
        json_add_value(out, type_of(TYPE_FLOAT), &value, NULL);
    else
        return unexpected(start, "a value", error);
    return true;
}

static bool parse_array(Text *text, Buffer *out, Nesting nesting, Error *error) {
    buffer_char(out, '[');
    for (bool first = true; !take(text, ']'); first = false) {
        if (!first && !take(text, ',')) return unexpected(*text, "',' or ']'", error);
        if (!first) buffer_char(out, ',');
        skip_space(text);
        if (text->size && (text->data[0] == ',' || text->data[0] == ']'))
            buffer_text(out, "undefined");
        else
            TRY(parse_value(text, out, nesting, error));
    }
    buffer_char(out, ']');
    return true;
}

// Moves what was appended to `out` since `start` into the arena.
static Text cut_off(Arena *arena, Buffer *out, size_t start) {
    Text piece = text_copy(arena, text_from(text_in(out), start));
    out->size = start;
    return piece;
}

static void drop_repeated(JsonMembers *members) {
    SCOPED_MAP(seen);
    int first = members->count;
    for (int i = members->count; i--;)
        if (map_add(&seen, members->items[i].key)) members->items[--first] = members->items[i];
    if (first) members->items += first, members->count -= first;
}

static bool parse_object(Text *text, Buffer *out, Nesting nesting, Error *error) {
    SCOPED_ARENA(arena);
    JsonMembers members = {0};
    size_t start = out->size;
    while (!take(text, '}')) {
        if (members.count && !take(text, ',')) return unexpected(*text, "',' or '}'", error);
        if (take(text, '}')) break;
        if (at_quote(*text))
            TRY(copy_string(text, out, error));
        else if (text->size && (is_letter(text->data[0]) || text->data[0] == '_'))
            json_print_string(out, take_word(text));
        else
            return unexpected(*text, "a key", error);
        Text key = cut_off(&arena, out, start);
        if (!take(text, ':')) return unexpected(*text, "':'", error);
        TRY(parse_value(text, out, nesting, error));
        PUSH(&arena, members, (JsonMember){key, cut_off(&arena, out, start)});
    }
    if (nesting.keeps_last) drop_repeated(&members);
    return json_add_object(out, members, error);
}

static bool parse_value(Text *text, Buffer *out, Nesting nesting, Error *error) {
    Nesting inner = {nesting.depth + 1, nesting.keeps_last};
    if (nesting.depth > JSON_DEPTH_LIMIT)
        return FAIL(error, EFBIG, "JSON is nested deeper than the limit of %d levels", JSON_DEPTH_LIMIT);
    if (take(text, '[')) return parse_array(text, out, inner, error);
    if (take(text, '{')) return parse_object(text, out, inner, error);
    return at_quote(*text) ? copy_string(text, out, error) : parse_word(text, out, error);
}

bool json_parse_next(Text *text, Buffer *out, Error *error) {
    return parse_value(text, out, (Nesting){0}, error);
}

bool json_parse_next_keeping_last(Text *text, Buffer *out, Error *error) {
    return parse_value(text, out, (Nesting){.keeps_last = true}, error);
}

static bool parse_whole(Arena *arena, Text text, Nesting nesting, Text *out, Error *error) {
    SCOPED_BUFFER(json);
    TRY(parse_value(&text, &json, nesting, error));
    skip_space(&text);
    if (text.size) return unexpected(text, "the end", error);
    *out = text_copy(arena, text_in(&json));
    return true;
}
bool json_parse(Arena *arena, Text text, Text *out, Error *error) {
    return parse_whole(arena, text, (Nesting){0}, out, error);
}

bool json_parse_keeping_last(Arena *arena, Text text, Text *out, Error *error) {
    return parse_whole(arena, text, (Nesting){.keeps_last = true}, out, error);
}
