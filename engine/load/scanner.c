// Takes a row file in pieces, and hands over its records.
#include "load/scanner.h"

#include <inttypes.h>

void scanner_start(Scanner *scanner, const ScannerOwner *owner, Format format, int columns) {
    const FileOptions *options = &scanner->options;
    Dialect dialect = {format, format == FORMAT_TSV ? '\t' : ',', format == FORMAT_CSV && !options->no_quote ? '"' : 0,
                       columns};
    if (options->delimiter && format == FORMAT_CSV) dialect.delimiter = options->delimiter;
    if (options->quote) dialect.quote = options->quote;
    scanner->owner = owner;
    scanner->dialect = dialect;
    scanner->decoder.encoding = options->encoding;
    scanner->laid_out = format == FORMAT_JSONL;
    scanner->line = 1;
}

void scanner_free(Scanner *scanner) {
    record_free(&scanner->record);
    buffer_free(&scanner->text);
    decoder_free(&scanner->decoder);
}

// Takes off what SKIP_HEADER names, and the line "sep=;" that some programs write for Excel.
static bool skip_preamble(Scanner *scanner, Text *text, bool last) {
    for (;;) {
        Text rest = *text;
        bool hint = scanner->line == 1 && text_take(&rest, "sep=") && rest.size > 1 && strchr("\r\n", rest.data[1]);
        if (!hint && scanner->line > scanner->options.skip_lines) return true;
        const char *end = memchr(text->data, '\n', text->size);
        if (!end) return last && (text->size = 0, true);
        if (hint) scanner->options.delimiter = scanner->dialect.delimiter = rest.data[0];
        *text = text_from(*text, (size_t)(end - text->data) + 1);
        scanner->line++;
    }
}

static bool lay_out(Scanner *scanner, Text *text, bool last, Error *error) {
    if (!skip_preamble(scanner, text, last) || (last && !text_trim(*text).size)) return true;
    error->at = NOWHERE;
    Scan scan = scanner->owner->lay_out(scanner, *text, last || text->size > RECORD_LIMIT, error);
    if (scan == SCAN_FAILED) return error->at.line = scanner->line + MAX(error->at.line - 1, 0), false;
    if (scan == SCAN_NEEDS_MORE) return true;
    scanner->laid_out = true;
    scanner->line += scanner->layout.lines;
    *text = text_from(*text, scanner->layout.skip);
    return true;
}

// A backslash means the same in all of a TSV file. One that cannot be an escape, as in C:\Users, shows that none is.
static bool settle_backslashes(Scanner *scanner, Error *error) {
    FOR_EACH (cell, scanner->record.cells)
        if (cell->literal && !scanner->literal_line) scanner->literal_line = scanner->line;
    FOR_EACH (cell, scanner->record.cells) {
        if (!cell->escaped) continue;
        if (scanner->literal_line || scanner->options.no_escapes)
            cell->text = cell->raw;
        else if (!scanner->escape_line)
            scanner->escape_line = scanner->line;
    }
    return !scanner->literal_line || !scanner->escape_line ||
           FAIL(error, EINVAL,
                "the file is ambiguous: a backslash here is not an escape, and one on line %" PRId64
                " was read as one; write "
                "each as \\\\, or keep them all with ALTER TABLE ... SET STAGE_FILE_FORMAT = (ESCAPE_UNENCLOSED_FIELD "
                "= NONE)",
                scanner->escape_line);
}

static bool hand_over(Scanner *scanner, Error *error) {
    Record *record = &scanner->record;
    if (record_is_blank(record)) return true;
    TRY(scanner->dialect.format != FORMAT_TSV || settle_backslashes(scanner, error));
    bool spaced = scanner->layout.spaced && record_is_spaced(record);
    for (int i = 1; spaced && i < record->cells.count; i++) {
        Cell *cell = &record->cells.items[i];
        if (!cell->quoted && cell->text.size) cell->text = text_from(cell->text, 1);
    }
    return scanner->owner->take(scanner, error);
}

static bool add_records(Scanner *scanner, Text *text, bool last, Error *error) {
    Record *record = &scanner->record;
    if (scanner->after_return && text->size) text_take(text, "\n");
    size_t valid = utf8_valid_prefix(*text);
    for (const char *start = text->data; text->size; *text = text_from(*text, record->size)) {
        Scan scan = record_scan(record, &scanner->dialect, *text, last, error);
        scanner->after_return = scan == SCAN_RECORD && text->data[record->size - 1] == '\r';
        if (scan != SCAN_RECORD) return scan == SCAN_NEEDS_MORE;
        if ((size_t)(text->data - start) + record->size > valid)
            return FAIL(error, EINVAL,
                        "the text is not UTF-8 (byte 0x%02x); name its encoding with ALTER TABLE ... SET "
                        "STAGE_FILE_FORMAT = (ENCODING = 'WINDOWS1252'), for example",
                        (unsigned char)start[valid]);
        TRY(hand_over(scanner, error));
        scanner->line += record->lines;
    }
    return true;
}

bool scanner_add(Scanner *scanner, Text bytes, bool last, Error *error) {
    enum { LONG_RECORD = 1 << 20 };
    size_t waiting = scanner->text.size;
    bool ok = decoder_add(&scanner->decoder, bytes, last, &scanner->text, error);
    // A long record is not scanned again for bytes that cannot end its line.
    if (ok && !last && waiting > LONG_RECORD && scanner->text.size <= RECORD_LIMIT &&
        !memchr(bytes.data, '\n', bytes.size) && !memchr(bytes.data, '\r', bytes.size))
        return true;
    Text text = {buffer_string(&scanner->text), scanner->text.size};
    ok = ok && (scanner->laid_out || lay_out(scanner, &text, last, error)) &&
         (!scanner->laid_out || add_records(scanner, &text, last, error));
    buffer_drop(&scanner->text, scanner->text.size - text.size);
    return ok || error_locate(error, (Position){scanner->line, 0});
}

bool scanner_peek_unfinished(Scanner *scanner, Error *error) {
    Text text = {buffer_string(&scanner->text), scanner->text.size};
    int64_t line = scanner->line;
    bool after_return = scanner->after_return;
    bool ok = add_records(scanner, &text, true, error) || error_locate(error, (Position){scanner->line, 0});
    scanner->line = line;
    scanner->after_return = after_return;
    return ok;
}

void scanner_drop_text(Scanner *scanner) {
    scanner->text.size = scanner->decoder.held.size = 0;
    scanner->after_return = false;
}
