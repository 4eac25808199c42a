// Splits CSV, TSV and JSON text into records and cells.
#include "base/format/record.h"

#include "base/format/delimited.h"
#include "base/format/document.h"

void record_free(Record *record) {
    buffer_free(&record->json);
    buffer_free(&record->member);
    arena_free(&record->list_arena);
    arena_free(&record->arena);
}

bool record_is_blank(const Record *record) {
    FOR_EACH (cell, record->cells)
        if (cell->quoted || cell->escaped || cell->null || text_trim(cell->text).size) return false;
    return true;
}

bool record_check_single_line(const Record *record, const Dialect *dialect, Error *error) {
    bool spans = dialect->format != FORMAT_CSV && record->lines > (dialect->format == FORMAT_TSV);
    if (dialect->format == FORMAT_CSV)
        FOR_EACH (cell, record->cells) spans |= dialect_ends_record_in(dialect, cell->text);
    return !spans || FAIL(error, EINVAL, "the record spans lines, and MULTI_LINE is FALSE");
}

// firnfs writes \N in CSV only to start a row that is all NULL, which would look blank. Anywhere else it is text.
static Scan scan_csv(Record *record, const Dialect *dialect, Text text, bool last, Error *error) {
    Scan scan = delimited_scan(record, dialect, text, last, error);
    if (scan != SCAN_RECORD || !dialect->marks_null_rows || text.size < 2 || memcmp(text.data, "\\N", 2) != 0)
        return scan;
    Cell *first = record->cells.items;
    first->null = first->text.size == 2 && (record->cells.count == 1 || text_is(dialect->field, ","));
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
    Scan scan = delimited_scan(record, dialect, text, last, error);
    bool opens = false;
    FOR_EACH (cell, record->cells) opens |= opens_quote(cell);
    if (scan != SCAN_RECORD || !opens || dialect->quote || dialect->fixed_quote) return scan;
    Error unused;
    bool fits = record->cells.count == dialect->columns;
    if (fits && (scan = delimited_scan(record, dialect, text_from(text, record->size), last, &unused)) == SCAN_RECORD)
        fits = record->cells.count == dialect->columns || record_is_blank(record);
    Dialect quoting = *dialect;
    quoting.quote = '"';
    if (!fits) scan = delimited_scan(record, &quoting, text, last, &unused);
    if (scan == SCAN_NEEDS_MORE || (!fits && scan == SCAN_RECORD && record->cells.count == dialect->columns))
        return scan;
    return delimited_scan(record, dialect, text, last, error);
}

Scan record_scan(Record *record, const Dialect *dialect, Text text, bool last, Error *error) {
    if (record->arena.used) arena_reset(&record->arena);
    Scan scan = dialect->format == FORMAT_CSV   ? scan_csv(record, dialect, text, last, error)
                : dialect->format == FORMAT_TSV ? scan_tsv(record, dialect, text, last, error)
                                                : document_scan(record, dialect, text, last, error);
    record->text = (Text){text.data, scan == SCAN_NEEDS_MORE ? 0 : record->size};
    if ((scan == SCAN_NEEDS_MORE ? text.size : record->size) <= RECORD_LIMIT) return scan;
    record->size = record->text.size = 0;
    return FAIL(error, EFBIG, "the record is longer than the limit of %d MiB; is a quote left open?",
                RECORD_LIMIT >> 20);
}
