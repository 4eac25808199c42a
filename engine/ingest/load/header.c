// Decides whether a record is a header, and which column each field goes to.
#include "ingest/load/header.h"

const char *header_unnamed(Arena *arena, int index) {
    return arena_printf(arena, "COLUMN%d", index + 1);
}

static bool looks_like_name(Text text) {
    text = text_trim(text);
    return text.size && text.size < 256 && (is_letter(text.data[0]) || text.data[0] == '_' || (text.data[0] & 0x80));
}

bool record_is_spaced(const Record *record) {
    for (const Cell *cell = record->cells.items + 1; cell < record->cells.items + record->cells.count; cell++)
        if (!cell->quoted && cell->text.size && cell->text.data[0] != ' ') return false;
    return true;
}

typedef enum { NO_HEADER, NEARLY_HEADER, HEADER } Match;

// Empty fields at the end, which spreadsheets leave, do not count.
static Match match_header(Arena *arena, const Record *record, Columns columns, bool evolves, Indexes *found) {
    int count = record->cells.count, named = 0, blanks = 0;
    bool plausible = true;
    while (count && !text_trim(record->cells.items[count - 1].text).size) count--;
    *found = (Indexes){0};
    for (int i = 0; i < MIN(record->cells.count, COLUMN_LIMIT * 2); i++) {
        Text name = record->cells.items[i].text;
        bool unnamed = i < count && !text_trim(name).size;
        int column =
            i < count ? column_named(columns, unnamed ? text_of(header_unnamed(arena, i)) : name, NAMES_LOOSE) : -1;
        blanks += unnamed && column < 0;
        PUSH(arena, *found, column);
        named += column >= 0;
        plausible &= column >= 0 || i >= count || looks_like_name(record->cells.items[i].text);
    }
    // One name followed by empty fields is as likely a row.
    if (named == count && named && (named > 1 || record->cells.count == 1 || record->cells.count > columns.count))
        return HEADER;
    if (named > 1 && named + blanks == count) return NEARLY_HEADER;
    return named && named < count && (evolves || named * 2 >= count) && plausible ? NEARLY_HEADER : NO_HEADER;
}

static bool check_header(const Record *record, Columns columns, Indexes found, Error *error) {
    SCOPED_BUFFER(unknown);
    for (int i = 0; i < found.count; i++) {
        Text name = text_trim(record->cells.items[i].text);
        if (found.items[i] < 0 && !name.size && i + 1 < found.count && found.items[i + 1] >= 0)
            return FAIL(error, EINVAL,
                        "field %d of the header has no name; if it is an index, save the file without it", i + 1);
        if (found.items[i] < 0 && name.size) buffer_printf(&unknown, "%s'%s'", unknown.size ? ", " : "", EXCERPT(name));
        for (int j = 0; j < i; j++)
            if (found.items[i] >= 0 && found.items[i] == found.items[j])
                return FAIL(error, EINVAL, "the header names the column %s twice", columns.items[found.items[i]].name);
    }
    return !unknown.size ||
           FAIL(error, EINVAL, "the header names columns that the table lacks: %s", buffer_string(&unknown));
}

// A record that would load as a row is never dropped as a title.
static bool could_be_row(FieldReader reader, const Dialect *dialect, const Record *record, Columns columns) {
    FileFormat format = *reader.format;
    Error unused;
    Value value;
    int filled = 0;
    format.dialect = *dialect;
    reader.format = &format;
    reader.with.error = &unused;
    if (record->cells.count != columns.count) return false;
    for (int i = 0; i < columns.count; i++) {
        TRY(field_read(&reader, &record->cells.items[i], columns.items[i].type, &value));
        filled += !value.null && (i == 0 || record->cells.items[i].text.size);
    }
    return filled > 1 || columns.items[0].type.kind != TYPE_VARCHAR || columns.count == 1;
}

// Looks for a header under a dialect, past blank lines and a title.
static Match find_header(Arena *arena, const FieldReader *reader, const Dialect *dialect, Columns columns, Text text,
                         bool last, Record *record, Layout *out) {
    Error unused;
    *out = (Layout){0};
    for (int seen = 0; seen < TITLE_RECORDS && out->skip < text.size;) {
        if (record_scan(record, dialect, text_from(text, out->skip), last, &unused) != SCAN_RECORD) break;
        out->skip += record->size;
        out->lines += record->lines;
        if (record_is_blank(record)) continue;
        Match match = match_header(arena, record, columns, reader->format->evolves, &out->columns);
        // Below a title, one word alone is too little to go by.
        if (match && (!seen || record->cells.count > 1 || columns.count == 1)) return match;
        if (could_be_row(*reader, dialect, record, columns)) break;
        seen++;
    }
    return NO_HEADER;
}

static Scan first_record(Record *record, const Dialect *dialect, Text text, bool last) {
    Error unused;
    for (; text.size; text = text_from(text, record->size)) {
        Scan scan = record_scan(record, dialect, text, last, &unused);
        if (scan != SCAN_RECORD || !record_is_blank(record)) return scan;
    }
    return SCAN_NEEDS_MORE;
}

static void number_new_columns(Arena *arena, const Record *header, int first, Layout *layout) {
    for (int i = 0; i < layout->columns.count; i++) {
        Text name = text_trim(header->cells.items[i].text);
        if (layout->columns.items[i] >= 0 || !name.size) continue;
        layout->columns.items[i] = first + layout->new_names.count;
        PUSH(arena, layout->new_names, text_copy(arena, name));
    }
}

Texts header_delimiters(Arena *arena, const FileFormat *format) {
    static const char usual[] = ",;\t|";
    Texts choices = {0};
    PUSH(arena, choices, format->dialect.field);
    for (const char *at = usual; *at && !format->fixed_delimiter; at++) PUSH(arena, choices, (Text){at, 1});
    return choices;
}

void header_set_layout(Layout *layout, const Record *header) {
    const Cell *second = header->cells.count > 1 ? &header->cells.items[1] : NULL;
    layout->has_header = true;
    layout->spaced = second && !second->quoted && second->text.size && record_is_spaced(header);
    layout_note_padding(layout);
}

Scan header_read(Arena *arena, const FieldReader *reader, Columns columns, Text text, bool last, Dialect *dialect,
                 Layout *out, Error *error) {
    SCOPED_RECORD(record);
    Dialect usual = *dialect, by_count = usual;
    if (first_record(&record, dialect, text, last) == SCAN_NEEDS_MORE && !last) return SCAN_NEEDS_MORE;
    bool usual_fits = record.cells.count == columns.count || columns.count == 1;
    Texts choices = header_delimiters(arena, reader->format);
    FOR_EACH (delimiter, choices) {
        *dialect = usual;
        dialect->field = *delimiter;
        // A header in quotes shows that a TSV file has them.
        if (!usual.quote && !usual.fixed_quote && text.size && text.data[0] == '"') dialect->quote = '"';
        if (find_header(arena, reader, dialect, columns, text, last, &record, out)) {
            dialect->columns = out->columns.count;
            if (reader->format->evolves) number_new_columns(arena, &record, columns.count, out);
            header_set_layout(out, &record);
            if (check_header(&record, columns, out->columns, error)) return SCAN_RECORD;
            error->at.line = out->lines;
            return SCAN_FAILED;
        }
        dialect->quote = usual.quote;
        if (!usual_fits && usual.format == FORMAT_CSV && first_record(&record, dialect, text, last) == SCAN_RECORD &&
            record.cells.count == columns.count) {
            by_count = *dialect;
            usual_fits = true;
        }
    }
    if (reader->format->parse_header)
        return FAIL(error, EINVAL, "the first record names no columns, and the table's PARSE_HEADER is TRUE");
    *dialect = by_count;
    *out = (Layout){0};
    for (int i = 0; i < columns.count; i++) PUSH(arena, out->columns, i);
    return SCAN_RECORD;
}
