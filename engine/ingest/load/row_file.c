// Takes a row file in pieces, and hands over its records.
#include "ingest/load/row_file.h"

#include <inttypes.h>

enum { LONG_RECORD = 1 << 20 };

void row_file_start(RowFile *file, const RowFileOwner *owner, const FileFormat *format) {
    *file = (RowFile){.owner = owner, .format = *format, .table_format = *format};
    file->opened = !format->has_options;
    file->laid_out = format->dialect.format == FORMAT_JSONL;
    scanner_start(&file->scanner, &file->format);
}

void row_file_free(RowFile *file) {
    scanner_free(&file->scanner);
    buffer_free(&file->opening);
}

void row_file_reopen(RowFile *file) {
    if (!file->format.has_options) return;
    file->format = file->table_format;
    decoder_free(&file->scanner.decoder);
    file->scanner.decoder = (Decoder){0};
    file->opened = false;
}

static Author author_of(const RowFile *file, Text start) {
    return signature_read(start, file->format.dialect.format, file->names, file->format.evolves);
}

bool row_file_would_set_aside(const RowFile *file, Text start) {
    return file->format.has_options && author_of(file, start) == AUTHOR_FIRNFS;
}

void row_file_fix_delimiter(RowFile *file, char delimiter) {
    file->delimiter = delimiter;
    file->format.fixed_delimiter = true;
    if (file->format.dialect.field.size == 1) file->format.dialect.field.data = &file->delimiter;
}

// The line "sep=;", which some programs write for Excel. False while it may be coming.
static bool follow_hint(RowFile *file) {
    Scanner *scanner = &file->scanner;
    Text text = scanner_rest(scanner), rest = text;
    if (scanner->next_line > 1 || !text_take(&rest, "sep=") || rest.size < 2 || !ONE_OF(rest.data[1], '\r', '\n'))
        return true;
    if (rest.size == 2 && rest.data[1] == '\r' && !scanner->ended) return false;
    row_file_fix_delimiter(file, rest.data[0]);
    rest = text_from(rest, 1);
    text_take(&rest, "\r");
    text_take(&rest, "\n");
    scanner_skip(scanner, text.size - rest.size, 1);
    return true;
}

static bool lay_out(RowFile *file, Error *error) {
    Scanner *scanner = &file->scanner;
    Scan scan = follow_hint(file) ? scanner_skip_header(scanner, error) : SCAN_NEEDS_MORE;
    Text text = scanner_rest(scanner);
    if (scan != SCAN_RECORD || (scanner->ended && !text_trim(text).size)) return scan != SCAN_FAILED;
    error->at = NOWHERE;
    scan = file->owner->lay_out(file, text, scanner->ended || text.size > RECORD_LIMIT, error);
    if (scan == SCAN_FAILED) {
        error->at.line = scanner->next_line + MAX(error->at.line - 1, 0);
        return false;
    }
    file->laid_out = scan == SCAN_RECORD;
    if (file->laid_out) scanner_skip(scanner, file->layout.skip, file->layout.lines);
    return true;
}

// A backslash means the same in all of a TSV file. One that cannot be an escape, as in C:\Users, shows that none is.
static bool settle_backslashes(RowFile *file, Error *error) {
    FOR_EACH (cell, file->scanner.record.cells)
        if (cell->literal && !file->literal_line) file->literal_line = file->scanner.line;
    FOR_EACH (cell, file->scanner.record.cells) {
        if (!cell->escaped) continue;
        if (file->literal_line || file->format.no_escapes)
            cell->text = cell->raw;
        else if (!file->escape_line)
            file->escape_line = file->scanner.line;
    }
    return !file->literal_line || !file->escape_line ||
           FAIL(error, EINVAL,
                "the file is ambiguous: a backslash here is not an escape, and one on line %" PRId64
                " was read as one; write "
                "each as \\\\, or keep them all with ALTER TABLE ... SET STAGE_FILE_FORMAT = (ESCAPE_UNENCLOSED_FIELD "
                "= NONE)",
                file->escape_line);
}

static void drop_spaces(Record *record) {
    for (int i = 1; i < record->cells.count; i++) {
        Cell *cell = &record->cells.items[i];
        if (!cell->quoted && cell->text.size) cell->text = text_from(cell->text, 1);
    }
}

static bool hand_over_records(RowFile *file, Error *error) {
    Record *record = &file->scanner.record;
    Scan scan;
    while ((scan = scanner_next(&file->scanner, error)) == SCAN_RECORD) {
        TRY(file->format.dialect.format != FORMAT_TSV || settle_backslashes(file, error));
        if (file->layout.spaced && record_is_spaced(record)) drop_spaces(record);
        TRY(file->owner->take(file, error));
    }
    return scan == SCAN_NEEDS_MORE;
}

static bool has_line_end(Text bytes) {
    return memchr(bytes.data, '\n', bytes.size) || memchr(bytes.data, '\r', bytes.size);
}

static bool add_bytes(RowFile *file, Text bytes, bool last, Error *error) {
    Scanner *scanner = &file->scanner;
    size_t waiting = scanner_rest(scanner).size;
    TRY(scanner_add(scanner, bytes, last, error));
    // A long record is not scanned again for bytes that cannot end its line.
    if (!last && waiting > LONG_RECORD && scanner->text.size <= RECORD_LIMIT && !has_line_end(bytes)) return true;
    TRY(file->laid_out || lay_out(file, error));
    TRY(!file->laid_out || hand_over_records(file, error));
    return !last || file->is_feed || scanner_check_end(scanner, error);
}

// The first line tells whether the options are for this file, and so how to decode it.
static bool open_file(RowFile *file, bool last, Error *error) {
    CLEANUP(buffer_free) Buffer opening = file->opening;
    Text magic = text_in(&opening);
    file->opening = (Buffer){0};
    if (file->format.compressed && (text_take(&magic, "\x1f\x8b") || text_take(&magic, "\x28\xb5\x2f\xfd")))
        return FAIL(error, EINVAL, "COMPRESSION is for the table's staged files; decompress what goes to a row file");
    file->author = author_of(file, text_in(&opening));
    if (file->author == AUTHOR_FIRNFS) row_format_set_aside(&file->format);
    file->opened = true;
    return add_bytes(file, text_in(&opening), last, error) || error_locate(error, (Position){file->scanner.line, 0});
}

bool row_file_add(RowFile *file, Text bytes, bool last, Error *error) {
    if (file->opened)
        return add_bytes(file, bytes, last, error) || error_locate(error, (Position){file->scanner.line, 0});
    buffer_add(&file->opening, bytes.data, bytes.size);
    if (!file->opening.size) return true;
    bool enough = last || has_line_end(bytes) || file->opening.size > LONG_RECORD;
    return !enough || open_file(file, last, error);
}

bool row_file_peek_unfinished(RowFile *file, Error *error) {
    TRY(!file->opening.size || open_file(file, false, error));
    Scanner *scanner = &file->scanner, before = *scanner;
    scanner->ended = true;
    bool ok = hand_over_records(file, error) || error_locate(error, (Position){scanner->line, 0});
    scanner->record.in_array = before.record.in_array;
    before.record = scanner->record; // which may have grown
    *scanner = before;
    return ok;
}
