// Splits CSV, TSV and JSON text into records and cells.
#include "base/format/record.h"

#include "base/bits.h"
#include "base/format/tsv.h"
#include "base/value/json.h"

void record_free(Record *record) {
    buffer_free(&record->json);
    arena_free(&record->list_arena);
    arena_free(&record->arena);
}

bool record_is_blank(const Record *record) {
    FOR_EACH (cell, record->cells)
        if (cell->quoted || cell->escaped || cell->null || cell->key.data || text_trim(cell->text).size) return false;
    return true;
}

// `*at` is on the opening quote, and ends after the closing one and any spaces.
static Scan scan_quoted(Record *record, const Dialect *dialect, const char **at, const char *end, bool last, Cell *cell,
                        Error *error) {
    const char *start = *at + 1, *close = start;
    bool doubled = false;
    for (;; close += 2, doubled = true) {
        close = memchr(close, dialect->quote, (size_t)(end - close));
        if (!close && last)
            return FAIL(error, EINVAL, "field %d opens a quote that never closes", record->cells.count + 1);
        if (!close || (close + 1 == end && !last)) return SCAN_NEEDS_MORE;
        if (close + 1 == end || close[1] != dialect->quote) break;
    }
    *cell = (Cell){.text = {start, (size_t)(close - start)}, .quoted = true};
    record->lines += text_count_lines(cell->text);
    if (doubled) cell->text = text_undouble(&record->arena, cell->text, dialect->quote);
    for (*at = close + 1; *at < end && **at == ' ' && dialect->delimiter != ' ';) ++*at;
    if (*at == end || **at == dialect->delimiter || **at == '\n' || **at == '\r') return SCAN_RECORD;
    return FAIL(error, EINVAL, "field %d has text after its closing quote; a quote inside quotes is written twice",
                record->cells.count + 1);
}

static const char *field_end(const char *at, const char *end, char delimiter) {
    for (uint64_t word; end - at >= (ptrdiff_t)sizeof word; at += sizeof word) {
        word = word_at(at);
        uint64_t found = bytes_equal(word, delimiter) | bytes_equal(word, '\n') | bytes_equal(word, '\r');
        if (found) return at + first_byte(found);
    }
    while (at < end && *at != delimiter && *at != '\n' && *at != '\r') at++;
    return at;
}

static Scan scan_delimited(Record *record, const Dialect *dialect, Text text, bool last, Error *error) {
    const char *at = text.data, *end = at + text.size, delimiter = dialect->delimiter;
    record->cells.count = 0;
    record->lines = 1;
    for (;; at++) {
        Cell cell;
        const char *start = at;
        while (at < end && *at == ' ' && delimiter != ' ') at++;
        if (at < end && *at == dialect->quote && dialect->quote) {
            Scan scan = scan_quoted(record, dialect, &at, end, last, &cell, error);
            if (scan != SCAN_RECORD) return scan;
        } else {
            at = field_end(at, end, delimiter);
            cell = (Cell){.text = {start, (size_t)(at - start)}};
            if (dialect->format == FORMAT_TSV) tsv_read(&record->arena, &cell, dialect->keeps_quotes);
        }
        if (record->cells.count == FIELD_LIMIT)
            return FAIL(error, EFBIG, "the record has more than the limit of %d fields", FIELD_LIMIT);
        PUSH(&record->list_arena, record->cells, cell);
        if (at == end || *at != delimiter) break;
    }
    if (at == end && !last) return SCAN_NEEDS_MORE;
    if (at < end) at += *at == '\r' && at + 1 < end && at[1] == '\n' ? 2 : 1;
    record->size = (size_t)(at - text.data);
    return SCAN_RECORD;
}

// firnfs writes \N in CSV only to start a row that is all NULL, which would look blank. Anywhere else it is text.
static Scan scan_csv(Record *record, const Dialect *dialect, Text text, bool last, Error *error) {
    Scan scan = dialect->delimiting ? delimited_scan(record, dialect->delimiting, text, last, error)
                                    : scan_delimited(record, dialect, text, last, error);
    if (scan != SCAN_RECORD || text.size < 2 || memcmp(text.data, "\\N", 2) != 0) return scan;
    Cell *first = record->cells.items;
    first->null = first->text.size == 2 && (record->cells.count == 1 || dialect->delimiter == ',');
    for (const Cell *cell = first + 1; cell < first + record->cells.count; cell++)
        first->null &= !cell->quoted && !cell->text.size;
    return scan;
}

// Whether the field starts with a quote that it does not close.
static bool opens_quote(const Cell *cell) {
    size_t quotes = 0;
    for (size_t i = 0; i < cell->raw.size && cell->raw.data[0] == '"'; i++) quotes += cell->raw.data[i] == '"';
    return quotes % 2;
}

// A spreadsheet also quotes a field that holds a tab or a line break. Such quotes count only where reading them as text
// would give the wrong number of fields, in this record or the next.
static Scan scan_tsv(Record *record, const Dialect *dialect, Text text, bool last, Error *error) {
    Scan scan = scan_delimited(record, dialect, text, last, error);
    bool opens = false;
    FOR_EACH (cell, record->cells) opens |= opens_quote(cell);
    if (scan != SCAN_RECORD || !opens || dialect->quote || dialect->keeps_quotes) return scan;
    Error unused;
    bool fits = record->cells.count == dialect->columns;
    if (fits && (scan = scan_delimited(record, dialect, text_from(text, record->size), last, &unused)) == SCAN_RECORD)
        fits = record->cells.count == dialect->columns || record_is_blank(record);
    Dialect quoting = *dialect;
    quoting.quote = '"';
    if (!fits) scan = scan_delimited(record, &quoting, text, last, &unused);
    if (scan == SCAN_NEEDS_MORE || (!fits && scan == SCAN_RECORD && record->cells.count == dialect->columns))
        return scan;
    return scan_delimited(record, dialect, text, last, error);
}

static void drop_member(Record *record, Text key) {
    int kept = 0;
    FOR_EACH (cell, record->cells)
        if (!text_equal(cell->key, key)) record->cells.items[kept++] = *cell;
    record->cells.count = kept;
}

static bool parse_member(const Dialect *dialect, Text *text, Buffer *out, Error *error) {
    if (dialect->keeps_numerals) return json_parse_next_keeping_numerals(text, out, error);
    return (dialect->keeps_last ? json_parse_next_keeping_last : json_parse_next)(text, out, error);
}

static bool add_members(Record *record, const Dialect *dialect, Text object, Error *error) {
    SCOPED_BUFFER(part);
    Text rest = text_trim(text_from(object, 1));
    while (!text_take(&rest, "}")) {
        Cell cell = {.quoted = true};
        part.size = 0;
        if (!rest.size || !strchr("\"'", rest.data[0]))
            return FAIL(error, EINVAL, "invalid JSON: expected a key in quotes at '%s'", EXCERPT(rest));
        TRY(json_parse_string(&rest, &part, error));
        cell.key = text_copy(&record->arena, text_in(&part));
        rest = text_trim(rest);
        if (!text_take(&rest, ":")) return FAIL(error, EINVAL, "invalid JSON: expected ':' at '%s'", EXCERPT(rest));
        part.size = 0;
        cell.raw = rest;
        TRY(parse_member(dialect, &rest, &part, error));
        cell.raw.size -= rest.size;
        cell.text = text_copy(&record->arena, text_in(&part));
        if (dialect->keeps_last) drop_member(record, cell.key);
        PUSH(&record->list_arena, record->cells, cell);
        rest = text_trim(rest);
        if (!text_take(&rest, ",") && (!rest.size || rest.data[0] != '}'))
            return FAIL(error, EINVAL, "invalid JSON: expected ',' or '}' at '%s'", EXCERPT(rest));
        rest = text_trim(rest);
    }
    if (!record->cells.count)
        PUSH(&record->list_arena, record->cells, (Cell){.quoted = true}); // {} is a row, not a blank
    return true;
}

// Takes a line as one value. It gives no cell where the line starts an array of objects, since those are records.
static Scan scan_json_line(Record *record, const Dialect *dialect, Text text, bool last, Error *error) {
    Text inside = text_trim(text_from(text, 1));
    const char *end = memchr(text.data, '\n', text.size);
    if (text.data[0] == '[' && inside.size && strchr("{]", inside.data[0])) return SCAN_RECORD;
    if (!last && (!end || (text.data[0] == '[' && !inside.size))) return SCAN_NEEDS_MORE;
    Cell cell = {.quoted = true};
    record->size = end ? (size_t)(end - text.data) : text.size;
    record->lines = 0;
    record->is_object = false;
    TRY((dialect->keeps_last ? json_parse_keeping_last : json_parse)(&record->arena, (Text){text.data, record->size},
                                                                     &cell.text, error));
    PUSH(&record->list_arena, record->cells, cell);
    return SCAN_RECORD;
}

// An object may span lines, as jq prints it. Brackets and commas between objects are skipped, so an array reads too.
static Scan scan_json(Record *record, const Dialect *dialect, Text text, bool last, Error *error) {
    size_t i = 0;
    record->cells.count = 0;
    if (dialect->any_json && text.size && !strchr("{}],\xef", text.data[0]) && !is_space(text.data[0])) {
        Scan scan = scan_json_line(record, dialect, text, last, error);
        if (scan != SCAN_RECORD || record->cells.count) return scan;
    }
    if (text_take(&(Text){text.data, text.size}, "\xef\xbb\xbf")) i = 3;
    while (i < text.size && text.data[i] && strchr(dialect->any_json && i ? " \t\r\n,]" : " \t\r\n,[]", text.data[i]))
        i++;
    bool object = !i && text.size;
    if (object && text.data[0] != '{')
        return FAIL(error, EINVAL, "invalid JSON: expected an object at '%s'",
                    EXCERPT(((Text){text.data, strcspn(text.data, "\r\n")})));
    char quote = 0, previous = 0;
    for (int depth = 0; object && (!i || depth); i++) {
        if (i >= text.size) return last ? FAIL(error, EINVAL, "invalid JSON: the object never ends") : SCAN_NEEDS_MORE;
        char c = text.data[i];
        if (c == '\n' &&
            (quote || (i + 1 == text.size && memchr(text.data, '\n', i) == NULL && previous != '{' && previous != ',')))
            return FAIL(error, EINVAL, "invalid JSON: the line ends inside %s", quote ? "a string" : "an object");
        if (quote && c == '\\')
            i++;
        else if (quote ? c == quote : c == '"' || c == '\'')
            quote = (char)(quote ? 0 : c);
        else if (!quote)
            depth += (c == '{' || c == '[') - (c == '}' || c == ']');
        if (!is_space(c)) previous = c;
    }
    record->size = i;
    record->is_object = object;
    record->lines = text_count_lines((Text){text.data, i});
    return !object || add_members(record, dialect, (Text){text.data, i}, error) ? SCAN_RECORD : SCAN_FAILED;
}

static Scan scan_document(Record *record, const Dialect *dialect, Text text, bool last, Error *error) {
    Scan scan = document_scan(record, dialect->documents, text, last, error);
    record->is_object = scan == SCAN_RECORD && record->cells.count && text.data[0] == '{';
    if (!record->is_object) return scan;
    record->cells.count = 0;
    return add_members(record, dialect, record->cells.items[0].text, error) ? SCAN_RECORD : SCAN_FAILED;
}

Scan record_scan(Record *record, const Dialect *dialect, Text text, bool last, Error *error) {
    if (record->arena.used) arena_reset(&record->arena);
    Scan scan = dialect->format == FORMAT_CSV   ? scan_csv(record, dialect, text, last, error)
                : dialect->format == FORMAT_TSV ? scan_tsv(record, dialect, text, last, error)
                : dialect->documents            ? scan_document(record, dialect, text, last, error)
                                                : scan_json(record, dialect, text, last, error);
    record->text = (Text){text.data, scan == SCAN_RECORD ? record->size : 0};
    if ((scan == SCAN_NEEDS_MORE ? text.size : scan ? record->size : 0) <= RECORD_LIMIT) return scan;
    return FAIL(error, EFBIG, "the record is longer than the limit of %d MiB; is a quote left open?",
                RECORD_LIMIT >> 20);
}
