// Text from users to canonical JSON.
#include "base/bits.h"
#include "base/map.h"
#include "base/value/json.h"

typedef struct {
    int depth;
    bool keeps_last; // of the members with one key; otherwise they are an error
    bool keeps_numerals;
} Nesting;

static bool parse_value(Text *text, Buffer *out, Nesting nesting, Error *error);

static void skip_space(Text *text) {
    while (text->size && is_space(text->data[0])) *text = text_from(*text, 1);
}

static inline bool take(Text *text, char c) {
    if (text->size && (unsigned char)text->data[0] <= ' ') skip_space(text);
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

static bool is_word_part(char c) {
    return is_letter(c) || is_digit(c) || c == '_' || c == '+' || c == '-' || c == '.' || c == '$';
}

static Text take_word(Text *text) {
    const Text all = *text;
    size_t size = 0;
    while (size < all.size && is_word_part(all.data[size])) size++;
    *text = text_from(all, size);
    return (Text){all.data, size};
}

// One in double quotes that has nothing to escape is canonical as it is. The last bytes of a text are not searched.
static inline bool copy_plain_string(Text *text, Buffer *out) {
    const Text all = *text;
    if (all.data[0] != '"') return false;
    for (size_t size = 1; size + sizeof(uint64_t) <= all.size; size += sizeof(uint64_t)) {
        uint64_t word = word_at(all.data + size),
                 found = bytes_equal(word, '"') | bytes_equal(word, '\\') | bytes_below(word, ' ');
        if (!found) continue;
        size += (size_t)first_byte(found);
        if (all.data[size++] != '"') return false;
        enum { SHORT = 16 }; // copies of a fixed size are quicker than exact ones
        char *to = buffer_reserve(out, MAX(size, SHORT));
        if (size <= SHORT && all.size >= SHORT)
            memcpy(to, all.data, SHORT);
        else
            memcpy(to, all.data, size);
        out->size += size;
        *text = text_from(all, size);
        return true;
    }
    return false;
}

static bool copy_string(Text *text, Buffer *out, Error *error) {
    if (copy_plain_string(text, out)) return true;
    SCOPED_BUFFER(plain);
    TRY(json_parse_string(text, &plain, error));
    json_print_string(out, text_in(&plain));
    return true;
}

// Whether it is a number just as decimal_print() would write it. Some such are missed.
static bool is_canonical_number(Text word) {
    const char *at = word.data + (word.size && word.data[0] == '-'), *first = at, *end = word.data + word.size;
    while (at < end && is_digit(*at)) at++;
    if (at <= first || word.size >= DECIMAL_DIGITS || (*first == '0' && (at != first + 1 || first != word.data)))
        return false;
    if (at == end) return true;
    if (*at++ != '.') return false;
    while (at < end && is_digit(*at)) at++;
    return at == end && end[-1] != '0' && end[-1] != '.';
}

static bool parse_word(Text *text, Buffer *out, Nesting nesting, Error *error) {
    Text start = *text, word = take_word(text);
    if (is_canonical_number(word) || text_equal(word, text_of("true")) || text_equal(word, text_of("false"))) {
        buffer_add(out, word.data, word.size);
        return true;
    }
    if (word_index("true false null undefined", word) >= 0) {
        for (size_t i = 0; i < word.size; i++) buffer_char(out, ascii_lower(word.data[i]));
        return true;
    }
    Value value = {0};
    int scale;
    bool exponent = memchr(word.data, 'e', word.size) || memchr(word.data, 'E', word.size);
    if (nesting.keeps_numerals && word.size && (is_digit(word.data[0]) || word.data[0] == '-') &&
        double_parse(word, &value.real))
        buffer_add(out, word.data, word.size);
    else if (!exponent && decimal_parse_exact(word, &value.n, &scale) == DECIMAL_OK)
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

static void drop_repeated(JsonMembers *members) {
    SCOPED_MAP(seen);
    int first = members->count;
    for (int i = members->count; i--;)
        if (map_add(&seen, members->items[i].key)) members->items[--first] = members->items[i];
    if (first) {
        members->items += first;
        members->count -= first;
    }
}

// The object at `start` has its members as they came, and `members` only their sizes. It is copied past the end of the
// buffer, and written again from there. That is no longer, so the copy is neither moved nor overwritten.
static bool sort_members(Buffer *out, size_t start, JsonMembers members, Nesting nesting, Error *error) {
    size_t size = out->size - start;
    char *at = buffer_reserve(out, size);
    memcpy(at, out->data + start, size);
    FOR_EACH (member, members) {
        member->key.data = at + 1;
        member->value.data = member->key.data + member->key.size + 1;
        at += member->key.size + member->value.size + 2;
    }
    out->size = start;
    if (nesting.keeps_last) drop_repeated(&members);
    return json_add_object(out, members, error);
}

static bool parse_object(Text *text, Buffer *out, Nesting nesting, Error *error) {
    SCOPED_ARENA(arena);
    JsonMember few[16];
    JsonMembers members = {few, 0, COUNT_OF(few)};
    size_t start = out->size;
    buffer_char(out, '{');
    while (!take(text, '}')) {
        if (members.count && !take(text, ',')) return unexpected(*text, "',' or '}'", error);
        if (take(text, '}')) break;
        if (members.count) buffer_char(out, ',');
        size_t key = out->size;
        if (at_quote(*text))
            TRY(copy_string(text, out, error));
        else if (text->size && (is_letter(text->data[0]) || text->data[0] == '_'))
            json_print_string(out, take_word(text));
        else
            return unexpected(*text, "a key", error);
        if (!take(text, ':')) return unexpected(*text, "':'", error);
        buffer_char(out, ':');
        size_t value = out->size;
        TRY(parse_value(text, out, nesting, error));
        PUSH(&arena, members, (JsonMember){{NULL, value - 1 - key}, {NULL, out->size - value}});
    }
    buffer_char(out, '}');
    return members.count < 2 || sort_members(out, start, members, nesting, error);
}

static bool parse_value(Text *text, Buffer *out, Nesting nesting, Error *error) {
    Nesting inner = {nesting.depth + 1, nesting.keeps_last, nesting.keeps_numerals};
    if (nesting.depth > JSON_DEPTH_LIMIT)
        return FAIL(error, EFBIG, "JSON is nested deeper than the limit of %d levels", JSON_DEPTH_LIMIT);
    if (take(text, '[')) return parse_array(text, out, inner, error);
    if (take(text, '{')) return parse_object(text, out, inner, error);
    return at_quote(*text) ? copy_string(text, out, error) : parse_word(text, out, nesting, error);
}

bool json_parse_next(Text *text, Buffer *out, Error *error) {
    return parse_value(text, out, (Nesting){0}, error);
}

bool json_parse_next_keeping_last(Text *text, Buffer *out, Error *error) {
    return parse_value(text, out, (Nesting){.keeps_last = true}, error);
}

bool json_parse_next_keeping_numerals(Text *text, Buffer *out, Error *error) {
    return parse_value(text, out, (Nesting){.keeps_numerals = true}, error);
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
