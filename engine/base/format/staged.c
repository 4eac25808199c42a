// Splits a staged file into records, exactly as its file format says.
#include "base/format/staged.h"

#include "base/value/json.h"

static bool is_newline(const Delimiting *d) {
    return d->record.size == 1 && d->record.data[0] == '\n';
}

bool delimiting_is_by_lines(const Delimiting *d) {
    return is_newline(d) || text_is(d->record, "\r\n") || text_is(d->record, "\r");
}

void delimiting_prepare(Delimiting *d) {
    memset(d->stops, 0, sizeof d->stops);
    if (d->field.size) d->stops[(unsigned char)d->field.data[0]] = true;
    if (d->record.size) d->stops[(unsigned char)d->record.data[0]] = true;
    if (d->bare_escape) d->stops[(unsigned char)d->bare_escape] = true;
    d->stops['\n'] = true;
    d->stops['\r'] |= is_newline(d);
}

typedef struct {
    const Delimiting *delimiting;
    Record *record;
    const char *at, *end;
    size_t field, ending; // the size of the delimiter that `at` stands on
} Splitter;

static size_t size_if_at(const char *at, const char *end, Text word) {
    return word.size && *at == *word.data && (size_t)(end - at) >= word.size &&
                   (word.size == 1 || !memcmp(at, word.data, word.size))
               ? word.size
               : 0;
}

static bool at_delimiter(Splitter *s) {
    const Delimiting *d = s->delimiting;
    s->ending = 0;
    if ((s->field = size_if_at(s->at, s->end, d->field))) return true;
    s->ending = size_if_at(s->at, s->end, d->record);
    if (!s->ending && is_newline(d)) s->ending = size_if_at(s->at, s->end, (Text){"\r\n", 2});
    return s->ending;
}

// A backslash before anything but a delimiter or itself is kept, so that no text is lost and \N can be seen.
static Text without_escapes(Splitter *s, Text text, char escape, char quote) {
    char *out = arena_alloc(&s->record->arena, text.size + 1);
    size_t size = 0;
    for (size_t i = 0; i < text.size; i++) {
        char c = text.data[i];
        if (i + 1 < text.size && c &&
            (quote ? c == quote || (c == escape && (text.data[i + 1] == quote || text.data[i + 1] == c))
                   : c == escape && s->delimiting->stops[(unsigned char)text.data[i + 1]]))
            i++;
        out[size++] = text.data[i];
    }
    return (Text){out, size};
}

static void scan_bare(Splitter *s, Cell *cell) {
    const Delimiting *d = s->delimiting;
    const char *start = s->at;
    *cell = (Cell){0};
    for (s->field = s->ending = 0;; s->at++) {
        const char *at = s->at;
        while (at < s->end && !d->stops[(unsigned char)*at]) at++;
        s->at = at;
        if (at == s->end || at_delimiter(s)) break;
        if (d->bare_escape && *at == d->bare_escape && at + 1 < s->end && d->stops[(unsigned char)at[1]]) {
            s->at++;
            cell->escaped = true;
        }
        s->record->lines += *s->at == '\n';
    }
    cell->text = (Text){start, (size_t)(s->at - start)};
    cell->raw = cell->text;
    if (cell->escaped) cell->text = without_escapes(s, cell->raw, d->bare_escape, 0);
    if (!d->trim) return;
    cell->raw = text_trim(cell->raw);
    cell->text = text_trim(cell->text);
}

static void skip_blanks(Splitter *s) {
    while (s->delimiting->trim && s->at < s->end && (*s->at == ' ' || *s->at == '\t') && !at_delimiter(s)) s->at++;
}

// Gives what is wrong, or NULL. At the end of the text it may only be that more is needed.
static const char *scan_enclosed(Splitter *s, Cell *cell) {
    const Delimiting *d = s->delimiting;
    const char *start = ++s->at;
    bool escaped = false;
    for (; s->at < s->end; s->at++) {
        char next = (char)(s->at + 1 < s->end ? s->at[1] : 0);
        if (*s->at == d->quote ? next == d->quote
                               : d->escape && *s->at == d->escape && (next == d->quote || next == d->escape)) {
            s->at++;
            escaped = true;
        } else if (*s->at == d->quote) {
            break;
        } else if (*s->at == '\n') {
            s->record->lines++;
        }
    }
    s->field = s->ending = 0;
    *cell = (Cell){.text = {start, (size_t)(s->at - start)}, .quoted = true};
    if (s->at == s->end) return "its enclosing character is never closed";
    cell->raw = cell->text;
    if (escaped) cell->text = without_escapes(s, cell->raw, d->escape, d->quote);
    s->at++;
    skip_blanks(s);
    if (s->at == s->end || at_delimiter(s)) return NULL;
    scan_bare(s, &(Cell){0});
    return "it has text after its closing character, where a delimiter is expected";
}

Scan delimited_scan(Record *record, const Delimiting *d, Text text, bool last, Error *error) {
    Splitter s = {d, record, text.data, text.data + text.size, 0, 0};
    bool failed = false;
    if (record->arena.used) arena_reset(&record->arena);
    record->cells.count = 0;
    record->lines = 1;
    do {
        Cell cell;
        s.at += s.field;
        skip_blanks(&s);
        const char *problem = NULL;
        if (d->quote && s.at < s.end && *s.at == d->quote)
            problem = scan_enclosed(&s, &cell);
        else
            scan_bare(&s, &cell);
        if (!problem && d->single_line && d->record.size &&
            memmem(cell.text.data, cell.text.size, d->record.data, d->record.size))
            problem = "it spans lines, and MULTI_LINE is FALSE";
        if (!problem && record->cells.count == FIELD_LIMIT) problem = "the record has too many fields";
        if (problem && !failed) failed = !FAIL(error, EINVAL, "field %d: %s", record->cells.count + 1, problem);
        if (!failed) PUSH(&record->list_arena, record->cells, cell);
    } while (s.field);
    if (!s.ending && !last) return SCAN_NEEDS_MORE;
    record->size = (size_t)(s.at - text.data) + s.ending;
    return failed ? SCAN_FAILED : SCAN_RECORD;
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

// A sound object on one line ends where its parse does, so it need not be measured first.
static bool parse_one_line(Record *record, JsonPlace *place, Text text) {
    Text rest = text;
    Error ignored;
    record->json.size = 0;
    if (text.data[0] != '{' || place->spans_lines ||
        !(place->allows_duplicates ? json_parse_next_keeping_last : json_parse_next)(&rest, &record->json, &ignored))
        return false;
    record->size = text.size - rest.size;
    record->lines = 0;
    place->spans_lines = memchr(text.data, '\n', record->size);
    if (place->spans_lines) return false;
    PUSH(&record->list_arena, record->cells, (Cell){.text = text_in(&record->json), .quoted = true});
    return true;
}

Scan document_scan(Record *record, JsonPlace *place, Text text, bool last, Error *error) {
    size_t size = 0;
    if (record->arena.used) arena_reset(&record->arena);
    record->cells.count = 0;
    for (; size < text.size; size++) {
        char c = text.data[size];
        if (place->strip && c == (place->inside ? ']' : '['))
            place->inside = !place->inside;
        else if (!is_space(c) && c != ',')
            break;
    }
    bool value = !size;
    if (value && parse_one_line(record, place, text)) return SCAN_RECORD;
    if (value && !(size = value_size(text)) && !last) return SCAN_NEEDS_MORE;
    record->size = size ? size : text.size;
    record->lines = text_count_lines((Text){text.data, record->size});
    Cell cell = {.quoted = true};
    if (!value) return SCAN_RECORD;
    TRY((place->allows_duplicates ? json_parse_keeping_last
                                  : json_parse)(&record->arena, (Text){text.data, record->size}, &cell.text, error));
    PUSH(&record->list_arena, record->cells, cell);
    return SCAN_RECORD;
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

bool delimited_print(Buffer *out, const Delimiting *d, Text text, bool enclose, Error *error) {
    if (d->quote && enclose) {
        buffer_char(out, d->quote);
        for (const char *at = text.data; at < text.data + text.size; buffer_char(out, *at++))
            if (*at == d->quote || (d->escape && *at == d->escape))
                buffer_char(out, (char)(d->escape ? d->escape : d->quote));
        buffer_char(out, d->quote);
        return true;
    }
    for (Splitter s = {d, NULL, text.data, text.data + text.size, 0, 0}; s.at < s.end; buffer_char(out, *s.at++)) {
        if (!d->stops[(unsigned char)*s.at]) continue;
        if (d->bare_escape) {
            buffer_char(out, d->bare_escape);
        } else if (at_delimiter(&s)) {
            if (!d->quote)
                return FAIL(error, EINVAL,
                            "'%s' holds a delimiter: set FIELD_OPTIONALLY_ENCLOSED_BY or ESCAPE_UNENCLOSED_FIELD",
                            EXCERPT(text));
            out->size -= (size_t)(s.at - text.data); // start again, in quotes
            return delimited_print(out, d, text, true, error);
        }
    }
    return true;
}
