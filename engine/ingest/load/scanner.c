// Takes text in pieces, and gives its records.
#include "ingest/load/scanner.h"

void scanner_start(Scanner *scanner, const FileFormat *format) {
    *scanner = (Scanner){.format = format, .next_line = 1};
}

void scanner_free(Scanner *scanner) {
    record_free(&scanner->record);
    buffer_free(&scanner->text);
    decoder_free(&scanner->decoder);
}

Buffer *scanner_room(Scanner *scanner) {
    buffer_drop(&scanner->text, scanner->used);
    scanner->valid -= MIN(scanner->used, scanner->valid);
    scanner->used = 0;
    return &scanner->text;
}

bool scanner_add(Scanner *scanner, Text bytes, bool last, Error *error) {
    scanner->decoder.encoding = scanner->format->encoding;
    scanner->decoder.mends = scanner->format->replaces_invalid;
    scanner->ended = last;
    scanner->line = scanner->next_line;
    return decoder_add(&scanner->decoder, bytes, last, scanner_room(scanner), error);
}

void scanner_skip(Scanner *scanner, size_t size, int64_t lines) {
    scanner->used += size;
    scanner->next_offset += (int64_t)size;
    scanner->next_line += lines;
}

void scanner_drop_text(Scanner *scanner) {
    scanner->text.size = scanner->used = scanner->valid = scanner->decoder.held.size = 0;
    scanner->after_return = scanner->broken = scanner->record.in_array = false;
}

// Where a row file gets an option.
static const char *option_place(const Scanner *scanner) {
    return scanner->format->lenient ? " in the table's STAGE_FILE_FORMAT" : "";
}

// With its end. It is 0 until the line is known to have ended.
static size_t line_size(const Dialect *dialect, Text text, bool last) {
    bool by_return = dialect->any_line_end || text_is(dialect->record, "\r");
    for (size_t i = 0; i < text.size; i++) {
        if (text.data[i] == '\n') return i + 1;
        if (text.data[i] == '\r' && by_return && i + 1 < text.size) return i + 1 + (text.data[i + 1] == '\n');
    }
    return last ? text.size : 0;
}

// Such a file would pass for one record, or for a header alone.
static bool check_first_line(Scanner *scanner, Text line, Error *error) {
    const Dialect *dialect = &scanner->format->dialect;
    scanner->broken = dialect->format == FORMAT_CSV && text_is(dialect->record, "\n") && !dialect->any_line_end &&
                      !memchr(line.data, '\n', line.size) && memchr(line.data, '\r', line.size - 1);
    return !scanner->broken ||
           FAIL(error, EINVAL, "the lines end with a carriage return alone; set RECORD_DELIMITER = '\\r'%s",
                option_place(scanner));
}

Scan scanner_skip_header(Scanner *scanner, Error *error) {
    const Dialect *dialect = &scanner->format->dialect;
    while (scanner->next_line <= scanner->format->skip_lines) {
        Text line = scanner_rest(scanner);
        scanner->line = scanner->next_line;
        scanner->broken = line.size > RECORD_LIMIT && !line_size(dialect, line, false);
        line.size = line_size(dialect, line, scanner->ended || scanner->broken);
        if (!line.size) return SCAN_NEEDS_MORE;
        scanner->broken |= !dialect_is_by_lines(dialect) && line.data[line.size - 1] != '\n' &&
                           dialect_ends_record_in(dialect, (Text){line.data, line.size - 1});
        if (scanner->broken) return FAIL(error, EINVAL, "SKIP_HEADER counts lines, and no line feed ends the header");
        TRY(scanner->line > 1 || check_first_line(scanner, line, error));
        scanner_skip(scanner, line.size, 1);
    }
    return SCAN_RECORD;
}

// Of the record, which has not been passed yet.
static bool check_encoding(Scanner *scanner, Error *error) {
    size_t end = scanner->used + scanner->record.size;
    if (end > scanner->valid) scanner->valid = scanner->used + utf8_valid_prefix(scanner_rest(scanner));
    return end <= scanner->valid || FAIL(error, EINVAL,
                                         "the text is not UTF-8 (byte 0x%02x); set ENCODING, such as 'WINDOWS1252', or "
                                         "REPLACE_INVALID_CHARACTERS%s",
                                         (unsigned char)scanner->text.data[scanner->valid], option_place(scanner));
}

static bool holds_data(const FileFormat *format, const Record *record) {
    if (format->dialect.format == FORMAT_JSONL) return record->is_object || record->cells.count;
    if (format->blanks == BLANK_ROWS_SKIPPED) return !record_is_blank(record);
    const Cell *first = record->cells.items;
    return format->blanks == BLANKS_KEPT || record->cells.count > 1 || first->quoted || first->text.size;
}

Scan scanner_next(Scanner *scanner, Error *error) {
    const FileFormat *format = scanner->format;
    Record *record = &scanner->record;
    Scan scan = scanner->next_line > format->skip_lines ? SCAN_RECORD : scanner_skip_header(scanner, error);
    while (scan == SCAN_RECORD) {
        Text text = scanner_rest(scanner);
        if (scanner->after_return && text.size) {
            if (text_take(&text, "\n")) scanner_skip(scanner, 1, 0);
            scanner->after_return = false;
        }
        if (!text.size) return SCAN_NEEDS_MORE;
        scanner->line = scanner->next_line;
        scanner->offset = scanner->next_offset;
        scan = record_scan(record, &format->dialect, text, scanner->ended, error);
        if (scan == SCAN_NEEDS_MORE) break;
        scanner->broken = !record->size;
        TRY(record->size && (scanner->line > 1 || check_first_line(scanner, record->text, error)));
        if (!check_encoding(scanner, error)) scan = SCAN_FAILED;
        scanner->after_return = format->dialect.any_line_end && format->dialect.format != FORMAT_JSONL &&
                                text.data[record->size - 1] == '\r';
        scanner_skip(scanner, record->size, record->lines);
        if (scan == SCAN_RECORD && holds_data(format, record))
            return !format->single_line || record_check_single_line(record, &format->dialect, error) ? SCAN_RECORD
                                                                                                     : SCAN_FAILED;
    }
    return scan;
}

bool scanner_check_end(const Scanner *scanner, Error *error) {
    return !scanner->record.in_array || FAIL(error, EINVAL, "invalid JSON: the outer array never ends");
}
