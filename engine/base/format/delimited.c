// Splits a record of CSV or TSV into its fields, and writes a field so that it splits the same way.
#include "base/format/delimited.h"

#include "base/bits.h"
#include "base/format/tsv.h"

// The bytes that may end a run of plain text. One may stand in for another that the dialect lacks.
typedef struct {
    char field, record, escape, line_feed;
} Stops;

typedef struct {
    const Dialect *dialect;
    Stops stops;
    Record *record;
    const char *at, *end;
    size_t field, ending; // the size of the delimiter that `at` stands on
} Splitter;

static inline bool ends_with_line_feed(const Dialect *d) {
    return d->record.size == 1 && d->record.data[0] == '\n';
}

static inline Splitter splitter_of(const Dialect *d, Record *record, Text text) {
    Stops stops = {'\n', '\n', '\n', '\n'};
    if (d->field.size) stops.field = d->field.data[0];
    if (d->record.size) stops.record = (char)(ends_with_line_feed(d) ? '\r' : d->record.data[0]);
    if (d->bare_escape) stops.escape = d->bare_escape;
    return (Splitter){d, stops, record, text.data, text.data + text.size};
}

static inline bool is_stop(Stops stops, char c) {
    return c == stops.field || c == stops.record || c == stops.escape || c == stops.line_feed;
}

static inline const char *find_stop(Stops stops, const char *at, const char *end) {
    for (uint64_t word; end - at >= (ptrdiff_t)sizeof word; at += sizeof word) {
        word = word_at(at);
        uint64_t found = bytes_equal(word, stops.field) | bytes_equal(word, stops.record) |
                         bytes_equal(word, stops.escape) | bytes_equal(word, stops.line_feed);
        if (found) return at + first_byte(found);
    }
    while (at < end && !is_stop(stops, *at)) at++;
    return at;
}

static inline size_t size_if_at(const Splitter *s, Text word) {
    if (!word.size || *s->at != *word.data) return 0;
    if (word.size == 1) return 1;
    return (size_t)(s->end - s->at) >= word.size && !memcmp(s->at, word.data, word.size) ? word.size : 0;
}

static inline bool at_delimiter(Splitter *s) {
    const Dialect *d = s->dialect;
    s->field = size_if_at(s, d->field);
    if (s->field) return true;
    s->ending = size_if_at(s, d->record);
    if (*s->at == '\r' && ends_with_line_feed(d)) s->ending = size_if_at(s, text_of("\r\n")) ? 2 : d->any_line_end;
    return s->ending;
}

// Whether the byte at `at` is an escape, and the next is what it stands for. An escape character before anything but
// itself, a delimiter or a quote is text, so that none is lost and \N can be seen.
static bool is_escape(const Splitter *s, const char *at, const char *end, bool quoted) {
    const Dialect *d = s->dialect;
    if (at + 1 == end || !*at) return false;
    if (!quoted) return *at == d->bare_escape && is_stop(s->stops, at[1]);
    return *at == d->quote ? at[1] == d->quote : *at == d->escape && (at[1] == d->quote || at[1] == d->escape);
}

static Text without_escapes(const Splitter *s, Text text, bool quoted) {
    char *out = arena_alloc(&s->record->arena, text.size + 1);
    size_t size = 0;
    for (const char *at = text.data, *end = at + text.size; at < end; at++) {
        if (is_escape(s, at, end, quoted)) at++;
        out[size++] = *at;
    }
    return (Text){out, size};
}

static inline void scan_bare(Splitter *s, const char *start, Cell *cell) {
    const Dialect *d = s->dialect;
    bool escaped = false;
    s->field = s->ending = 0;
    for (; (s->at = find_stop(s->stops, s->at, s->end)) < s->end && !at_delimiter(s); s->at++) {
        if (is_escape(s, s->at, s->end, false)) {
            s->at++;
            escaped = true;
        }
        s->record->lines += *s->at == '\n';
    }
    Text raw = {start, (size_t)(s->at - start)};
    *cell = (Cell){.text = escaped ? without_escapes(s, raw, false) : raw, .raw = raw, .escaped = escaped};
    if (d->format == FORMAT_TSV) tsv_read(&s->record->arena, cell, d->fixed_quote);
    if (d->trim && !cell->quoted) {
        cell->raw = text_trim(cell->raw);
        cell->text = text_trim(cell->text);
    }
}

static inline void skip_padding(Splitter *s) {
    const Dialect *d = s->dialect;
    while (s->at < s->end && (*s->at == ' ' ? d->trim || d->padded : *s->at == '\t' && d->trim) && !at_delimiter(s))
        s->at++;
}

// Or the end of the text.
static const char *find_closing_quote(const Splitter *s, const char *at, bool *escaped) {
    const Dialect *d = s->dialect;
    for (;; at++) {
        at = d->escape ? find_stop((Stops){d->quote, d->quote, d->escape, d->escape}, at, s->end)
                       : memchr(at, d->quote, (size_t)(s->end - at));
        if (!at || at == s->end) return s->end;
        if (is_escape(s, at, s->end, true)) {
            at++;
            *escaped = true;
        } else if (*at == d->quote) {
            return at;
        }
    }
}

// Gives what is wrong, or NULL. At the end of the text it may only be that more is needed.
static const char *scan_quoted(Splitter *s, Cell *cell) {
    const char *start = s->at + 1;
    *cell = (Cell){.quoted = true};
    s->field = s->ending = 0;
    s->at = find_closing_quote(s, start, &cell->escaped);
    cell->text = cell->raw = (Text){start, (size_t)(s->at - start)};
    s->record->lines += text_count_lines(cell->raw);
    if (s->at == s->end) return "opens a quote that never closes";
    if (cell->escaped) cell->text = without_escapes(s, cell->raw, true);
    // Backslashes within TSV's quotes are text, so there is no other way to read the field.
    if (s->dialect->format == FORMAT_TSV) *cell = (Cell){.text = cell->text, .quoted = true};
    s->at++;
    skip_padding(s);
    if (s->at == s->end || at_delimiter(s)) return NULL;
    scan_bare(s, s->at, &(Cell){0});
    return "has text after its closing quote; a quote inside quotes is written twice";
}

// Nearly every field is plain text up to a delimiter of one byte. This takes a run of those, and gives whether the last
// of them ended the record.
static bool take_plain_fields(Splitter *s) {
    const Dialect *d = s->dialect;
    const Stops stops = s->stops;
    const char *at = s->at, *end = s->end, quote = d->quote;
    Record *record = s->record;
    bool ended = false;
    if (d->field.size != 1 || d->trim || !ends_with_line_feed(d)) return false;
    while (!ended && at < end && *at != quote && *at != ' ' && record->cells.count < FIELD_LIMIT) {
        const char *stop = find_stop(stops, at, end);
        if (stop == end || (*stop != stops.field && *stop != '\n')) break;
        PUSH(&record->list_arena, record->cells, (Cell){.text = {at, (size_t)(stop - at)}});
        if (d->format == FORMAT_TSV)
            tsv_read(&record->arena, &record->cells.items[record->cells.count - 1], d->fixed_quote);
        ended = *stop == '\n';
        at = stop + 1;
    }
    s->at = at - ended;
    s->ending = ended;
    return ended;
}

Scan delimited_scan(Record *record, const Dialect *d, Text text, bool last, Error *error) {
    Splitter s = splitter_of(d, record, text);
    const char *problem = NULL; // the first
    record->cells.count = 0;
    record->lines = 1;
    do {
        Cell cell;
        s.at += s.field;
        if (!problem && take_plain_fields(&s)) break;
        const char *start = s.at;
        skip_padding(&s);
        if (s.at < s.end && *s.at == d->quote && d->quote) {
            const char *found = scan_quoted(&s, &cell);
            if (!problem) problem = found;
        } else {
            scan_bare(&s, start, &cell);
        }
        if (!problem && record->cells.count == FIELD_LIMIT) problem = "is past the limit of a record's fields";
        if (!problem) PUSH(&record->list_arena, record->cells, cell);
    } while (s.field);
    if (!s.ending && !last) return SCAN_NEEDS_MORE;
    record->size = (size_t)(s.at - text.data) + s.ending;
    return problem ? FAIL(error, EINVAL, "field %d %s", record->cells.count + 1, problem) : SCAN_RECORD;
}

bool delimited_print(Buffer *out, const Dialect *d, Text text, bool enclose, Error *error) {
    if (d->quote && enclose) {
        buffer_char(out, d->quote);
        for (const char *at = text.data; at < text.data + text.size; buffer_char(out, *at++))
            if (*at == d->quote || (d->escape && *at == d->escape))
                buffer_char(out, (char)(d->escape ? d->escape : d->quote));
        buffer_char(out, d->quote);
        return true;
    }
    for (Splitter s = splitter_of(d, NULL, text); s.at < s.end; buffer_char(out, *s.at++)) {
        if (!is_stop(s.stops, *s.at)) continue;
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
