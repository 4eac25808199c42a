// Takes a row file in pieces, and hands over its records.
#include "ingest/load/scanner.h"

#include <inttypes.h>

enum { LONG_RECORD = 1 << 20 };

static void follow_options(Scanner *scanner) {
    const FileOptions *options = &scanner->options;
    Dialect *dialect = &scanner->dialect;
    bool tsv = dialect->format == FORMAT_TSV;
    dialect->delimiter = (char)(options->delimiter ? options->delimiter : tsv ? '\t' : ',');
    dialect->quote = (char)(dialect->format == FORMAT_CSV && !options->no_quote ? '"' : 0);
    if (options->quote) dialect->quote = options->quote;
    dialect->keeps_quotes = options->no_quote || options->quote;
    dialect->keeps_last = options->allows_duplicates;
    dialect->delimiting = options->delimiting;
    scanner->decoder.encoding = options->encoding;
    scanner->decoder.mends = options->replaces_invalid;
}

void scanner_start(Scanner *scanner, const ScannerOwner *owner, Format format, int columns) {
    scanner->owner = owner;
    scanner->dialect = (Dialect){.format = format, .columns = columns};
    scanner->table_options = scanner->options;
    follow_options(scanner);
    scanner->opened = !scanner->options.any;
    scanner->laid_out = format == FORMAT_JSONL;
    scanner->line = 1;
}

void scanner_reopen(Scanner *scanner) {
    if (!scanner->options.any) return;
    scanner->options = scanner->table_options;
    decoder_free(&scanner->decoder);
    scanner->decoder = (Decoder){0};
    follow_options(scanner);
    scanner->opened = false;
}

bool scanner_would_set_aside(const Scanner *scanner, Text start) {
    return scanner->options.any &&
           signature_read(start, scanner->dialect.format, scanner->names, scanner->options.evolves) == AUTHOR_FIRNFS;
}

void scanner_take_any_json(Scanner *scanner, bool whole) {
    const FileOptions *options = &scanner->options;
    scanner->dialect.any_json = true;
    if (!whole || !options->says_strip) return;
    scanner->documents = (JsonPlace){.strip = options->strip_array, .allows_duplicates = options->allows_duplicates};
    scanner->dialect.documents = &scanner->documents;
}

void scanner_free(Scanner *scanner) {
    record_free(&scanner->record);
    buffer_free(&scanner->opening);
    buffer_free(&scanner->text);
    decoder_free(&scanner->decoder);
}

// With its LF, CRLF or CR. It is 0 until the line is known to have ended.
static size_t line_size(Text text, bool last) {
    for (size_t i = 0; i < text.size; i++) {
        if (text.data[i] == '\n') return i + 1;
        if (text.data[i] == '\r' && i + 1 < text.size) return i + 1 + (text.data[i + 1] == '\n');
    }
    return last ? text.size : 0;
}

// Takes off what SKIP_HEADER names, and the line "sep=;" that some programs write for Excel.
static bool skip_preamble(Scanner *scanner, Text *text, bool last) {
    for (;;) {
        Text rest = *text;
        bool hint = scanner->line == 1 && text_take(&rest, "sep=") && rest.size > 1 && strchr("\r\n", rest.data[1]);
        if (!hint && scanner->line > scanner->options.skip_lines) return true;
        size_t size = line_size(*text, last);
        if (!size) return last;
        if (hint) scanner->options.delimiter = scanner->dialect.delimiter = rest.data[0];
        *text = text_from(*text, size);
        scanner->line++;
    }
}

static bool lay_out(Scanner *scanner, Text *text, bool last, Error *error) {
    if (!skip_preamble(scanner, text, last) || (last && !text_trim(*text).size)) return true;
    error->at = NOWHERE;
    Scan scan = scanner->owner->lay_out(scanner, *text, last || text->size > RECORD_LIMIT, error);
    if (scan == SCAN_FAILED) {
        error->at.line = scanner->line + MAX(error->at.line - 1, 0);
        return false;
    }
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
    if (record_is_blank(record) && !scanner->options.keeps_blank_lines) return true;
    if (scanner->options.single_line && record->lines > (scanner->dialect.format != FORMAT_JSONL))
        return FAIL(error, EINVAL, "the record spans lines, and the table's MULTI_LINE is FALSE");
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

static bool add_bytes(Scanner *scanner, Text bytes, bool last, Error *error) {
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

// The first line tells whether the options are for this file, and so how to decode it.
static bool open_file(Scanner *scanner, bool last, Error *error) {
    Text opening = text_in(&scanner->opening);
    Text magic = opening;
    if (scanner->options.compressed && (text_take(&magic, "\x1f\x8b") || text_take(&magic, "\x28\xb5\x2f\xfd")))
        return FAIL(error, EINVAL, "COMPRESSION is for the table's staged files; decompress what goes to a row file");
    scanner->author = signature_read(opening, scanner->dialect.format, scanner->names, scanner->options.evolves);
    if (scanner->author == AUTHOR_FIRNFS) {
        file_options_set_aside(&scanner->options);
        scanner->options.empty_is_text = scanner->dialect.format != FORMAT_CSV;
        follow_options(scanner);
    }
    scanner->opened = true;
    bool ok = add_bytes(scanner, opening, last, error);
    buffer_free(&scanner->opening);
    return ok;
}

bool scanner_add(Scanner *scanner, Text bytes, bool last, Error *error) {
    if (scanner->opened) return add_bytes(scanner, bytes, last, error);
    buffer_add(&scanner->opening, bytes.data, bytes.size);
    if (!scanner->opening.size) return true;
    bool enough = last || memchr(bytes.data, '\n', bytes.size) || memchr(bytes.data, '\r', bytes.size) ||
                  scanner->opening.size > LONG_RECORD;
    return !enough || open_file(scanner, last, error);
}

bool scanner_check_field_count(const Scanner *scanner, Error *error) {
    const Record *record = &scanner->record;
    int wanted = scanner->layout.columns.count;
    int count = record->cells.count;
    // Spreadsheets leave empty fields after a header's last name.
    while (count > 0 && count <= wanted && scanner->layout.columns.items[count - 1] < 0 &&
           !record->cells.items[count - 1].text.size)
        count--;
    while (wanted > count && scanner->layout.columns.items[wanted - 1] < 0) wanted--;
    if (count == wanted && (!count || scanner->layout.columns.items[count - 1] >= 0)) return true;
    return FAIL(error, EINVAL, "the row has %d field(s), and the %s has %d column(s)%s", record->cells.count,
                scanner->layout.has_header ? "header" : "table", wanted - (count == wanted),
                record->cells.count == 1 ? "; another FIELD_DELIMITER can be set in the table's STAGE_FILE_FORMAT"
                                         : "");
}

bool scanner_peek_unfinished(Scanner *scanner, Error *error) {
    TRY(!scanner->opening.size || open_file(scanner, false, error));
    Text text = {buffer_string(&scanner->text), scanner->text.size};
    int64_t line = scanner->line;
    bool after_return = scanner->after_return;
    JsonPlace documents = scanner->documents;
    bool ok = add_records(scanner, &text, true, error) || error_locate(error, (Position){scanner->line, 0});
    scanner->line = line;
    scanner->after_return = after_return;
    scanner->documents = documents;
    return ok;
}

void scanner_drop_text(Scanner *scanner) {
    scanner->text.size = scanner->opening.size = scanner->decoder.held.size = 0;
    scanner->after_return = false;
}
