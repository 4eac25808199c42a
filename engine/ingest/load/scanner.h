// The one reader of row files: bytes, cut anywhere, to records. It decodes the text, takes off what comes before the
// data, and undoes the file's spacing and escapes. What the records mean is its owner's affair.
#pragma once

#include "base/format/decoder.h"
#include "ingest/load/header.h"
#include "ingest/load/signature.h"

typedef struct Scanner Scanner;

typedef struct {
    // Looks at the start of the text, and sets the scanner's layout and dialect.
    Scan (*lay_out)(Scanner *scanner, Text text, bool last, Error *error);
    bool (*take)(Scanner *scanner, Error *error); // the scanner's record
} ScannerOwner;

struct Scanner {
    const ScannerOwner *owner;
    FileOptions options;
    FileOptions table_options; // as they were before any file set them aside
    Columns names;             // that a header of firnfs's own would have
    Author author;
    Dialect dialect;
    Layout layout;
    bool laid_out;
    Record record;
    int64_t line;

    Buffer opening; // the bytes of a first line that has not ended, while the options depend on it
    bool opened;
    JsonPlace documents;
    Decoder decoder;
    Buffer text;                       // decoded, and not yet a whole record
    bool after_return;                 // the last record ended with CR, so an LF that follows is part of it
    int64_t escape_line, literal_line; // where a backslash was first an escape, and first could not be one
};

// Its options must be set by now. `columns` is how many fields to expect, or 0.
void scanner_start(Scanner *scanner, const ScannerOwner *owner, Format format, int columns);
void scanner_take_any_json(Scanner *scanner, bool whole); // and not only objects; `whole` if each value is a row
void scanner_free(Scanner *scanner);
// For a feed, where one file may follow another. The next record says afresh whether the options are for it.
void scanner_reopen(Scanner *scanner);
bool scanner_would_set_aside(const Scanner *scanner, Text start); // its options, for a file that starts so
bool scanner_add(Scanner *scanner, Text bytes, bool last, Error *error);
bool scanner_check_field_count(const Scanner *scanner, Error *error); // of its CSV or TSV record, by the layout
static inline bool scanner_has_unfinished(const Scanner *scanner) {
    return scanner->text.size || scanner->opening.size;
}
// Gives the owner the line that has not ended yet as a record, and keeps its text to be read again.
bool scanner_peek_unfinished(Scanner *scanner, Error *error);
void scanner_drop_text(Scanner *scanner); // after a failure, so as to go on with other text
