// Finds where each value of JSON ends, and parses it whole or a member at a time.
#include "base/format/document.h"

#include "base/format/decoder.h"
#include "base/value/json.h"

static bool expected(const char *what, Text rest, Error *error) {
    return FAIL(error, EINVAL, "invalid JSON: expected %s at '%s'", what, EXCERPT(rest));
}

static inline bool take(Text *text, char c) {
    while (text->size && is_space(text->data[0])) *text = text_from(*text, 1);
    if (!text->size || text->data[0] != c) return false;
    *text = text_from(*text, 1);
    return true;
}

static bool parse_key(Text *text, Buffer *out, Error *error) {
    if (text->size && ONE_OF(text->data[0], '"', '\'')) return json_parse_string(text, out, error);
    if (!text->size || !(is_letter(text->data[0]) || text->data[0] == '_')) return expected("a key", *text, error);
    for (; text->size && text->data[0] > ' ' && text->data[0] != ':'; *text = text_from(*text, 1))
        buffer_char(out, text->data[0]);
    return true;
}

static bool parse_value(const Dialect *dialect, Text *text, Buffer *out, Error *error) {
    if (dialect->keeps_numerals) return json_parse_next_keeping_numerals(text, out, error);
    return (dialect->keeps_last ? json_parse_next_keeping_last : json_parse_next)(text, out, error);
}

static void drop_member(Record *record, Text key) {
    int kept = 0;
    FOR_EACH (cell, record->cells)
        if (!text_equal(cell->key, key)) record->cells.items[kept++] = *cell;
    record->cells.count = kept;
}

// They stay in the order in which they were written.
static bool parse_members(Record *record, const Dialect *dialect, Text *text, Error *error) {
    Buffer *member = &record->member;
    *text = text_from(*text, 1);
    while (!take(text, '}')) {
        member->size = 0;
        TRY(parse_key(text, member, error));
        size_t key_size = member->size;
        if (!take(text, ':')) return expected("':'", *text, error);
        Text raw = *text;
        TRY(parse_value(dialect, text, member, error));
        raw.size -= text->size;
        Text both = text_copy(&record->arena, text_in(member));
        Cell cell = {.key = {both.data, key_size}, .text = text_from(both, key_size), .raw = raw, .quoted = true};
        if (dialect->keeps_last) drop_member(record, cell.key);
        PUSH(&record->list_arena, record->cells, cell);
        if (!take(text, ',') && (!text->size || text->data[0] != '}')) return expected("',' or '}'", *text, error);
    }
    return true;
}

static bool parse_record(Record *record, const Dialect *dialect, Text *text, Error *error) {
    record->cells.count = 0;
    record->is_object = dialect->splits_objects && text->data[0] == '{';
    if (record->is_object) return parse_members(record, dialect, text, error);
    record->json.size = 0;
    TRY(parse_value(dialect, text, &record->json, error));
    PUSH(&record->list_arena, record->cells, (Cell){.text = text_in(&record->json), .quoted = true});
    return true;
}

bool document_split(Record *record, Error *error) {
    Text json = record->cells.items[0].text;
    return json_kind(json) != JSON_OBJECT || parse_record(record, &(Dialect){.splits_objects = true}, &json, error);
}

// Where the value at the start of the text ends, or 0 if that has not come. A line that ends in a string, or where no
// value can follow, ends it too: one bad line then does not swallow the rest.
static size_t value_size(Text text) {
    char quote = 0, previous = 0;
    int depth = 0;
    for (size_t i = 0; i < text.size; i++) {
        char c = text.data[i];
        bool opens = c == '{' || c == '[', closes = c == '}' || c == ']';
        if (quote ? c == '\n'
                  : i && ((!depth && (is_space(c) || c == ',' || opens || closes)) ||
                          (c == '{' && text.data[i - 1] == '\n' && !strchr(",[:", previous))))
            return i;
        if (quote && c == '\\')
            i++;
        else if (quote ? c == quote : c == '"' || c == '\'')
            quote = (char)(quote ? 0 : c);
        else if (!quote && (depth += opens - closes) <= 0 && closes)
            return i + 1;
        if (!is_space(c)) previous = c;
    }
    return 0;
}

// An object may span lines, as jq prints it. But a shell sees only the failure of a write, so a lone line that does not
// look like the start of such an object is not kept waiting for the rest.
static size_t guessed_value_size(const Record *record, Text text) {
    const char *line_feed = memchr(text.data, '\n', text.size);
    size_t line = line_feed ? (size_t)(line_feed - text.data) : 0;
    if (text.data[0] != '{' && !record->in_array) return line;
    size_t size = value_size(text);
    if (size || !line || line + 1 < text.size) return size;
    Text written = text_trim(text);
    return ONE_OF(written.data[written.size - 1], '{', ',') ? 0 : line;
}

// A sound object on one line ends where its parse does, so it need not be measured first.
static bool parse_one_line(Record *record, const Dialect *dialect, Text text) {
    Text rest = text;
    Error ignored;
    if (text.data[0] != '{' || record->spans_lines || !parse_record(record, dialect, &rest, &ignored)) return false;
    record->size = text.size - rest.size;
    record->lines = 0;
    record->spans_lines = memchr(text.data, '\n', record->size);
    return !record->spans_lines;
}

// Of what lies before the next value.
static size_t gap_size(Record *record, OuterArrays arrays, Text text, bool last) {
    Text rest = text;
    for (;;) {
        if (take(&rest, ',')) continue;
        if (!rest.size || rest.data[0] == '{') break;
        if (text_take(&rest, BYTE_ORDER_MARK)) continue;
        Text inside = text_trim(text_from(rest, 1));
        bool strips = arrays == ARRAYS_STRIPPED;
        if (arrays == ARRAYS_GUESSED) strips = inside.size ? ONE_OF(inside.data[0], '{', ']') : last;
        if (rest.data[0] == '[' && !record->in_array && strips)
            record->in_array = true;
        else if (rest.data[0] == ']' && (record->in_array || arrays == ARRAYS_GUESSED))
            record->in_array = false;
        else
            break;
        rest = text_from(rest, 1);
    }
    return text.size - rest.size;
}

Scan document_scan(Record *record, const Dialect *dialect, Text text, bool last, Error *error) {
    bool guesses = dialect->arrays == ARRAYS_GUESSED;
    size_t gap = gap_size(record, dialect->arrays, text, last);
    if (!gap && parse_one_line(record, dialect, text)) return SCAN_RECORD;
    if (!gap && guesses && !last && text_is(text_trim(text), "[")) return SCAN_NEEDS_MORE;
    size_t size = gap ? gap : guesses ? guessed_value_size(record, text) : value_size(text);
    if (!size && !last) return SCAN_NEEDS_MORE;
    if (size) text.size = size;
    record->size = text.size;
    record->lines = text_count_lines(text);
    record->cells.count = 0;
    record->is_object = false;
    if (gap) return SCAN_RECORD;
    TRY(parse_record(record, dialect, &text, error));
    return text_trim(text).size ? expected("the end", text_trim(text), error) : SCAN_RECORD;
}

static void add_without_nulls(Buffer *out, Text json) {
    JsonKind kind = json_kind(json);
    if (kind != JSON_OBJECT && kind != JSON_ARRAY) {
        buffer_add(out, json.data, json.size);
        return;
    }
    size_t start = out->size;
    buffer_char(out, json.data[0]);
    for (JsonCursor at = json_open(json); json_next(&at);) {
        bool null = json_kind(at.value) == JSON_NULL;
        if (null && at.object) continue;
        if (out->size > start + 1) buffer_char(out, ',');
        if (at.object) {
            buffer_add(out, at.key.data, at.key.size);
            buffer_char(out, ':');
        }
        add_without_nulls(out, null ? text_of("undefined") : at.value);
    }
    buffer_char(out, json.data[json.size - 1]);
}

Text document_without_nulls(Arena *arena, Text json) {
    SCOPED_BUFFER(stripped);
    add_without_nulls(&stripped, json);
    return text_copy(arena, text_in(&stripped));
}
