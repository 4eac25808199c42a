// The one reader of text: bytes, cut anywhere, to records. It decodes them, checks them, and passes over what holds no
// data, just as a FileFormat says.
#pragma once

#include "base/format/decoder.h"
#include "ingest/load/file_format.h"

typedef struct {
    const FileFormat *format; // which may change between two records, but for its encoding
    Decoder decoder;
    Buffer text;        // decoded
    size_t used, valid; // of the text: passed, and known to be UTF-8
    bool ended;         // no more text will come
    bool after_return;  // the last record ended with CR, so an LF that follows is part of it
    bool broken;        // nothing can be read after the record that failed

    Record record;
    int64_t line, offset; // of the record
    int64_t next_line, next_offset;
} Scanner;

void scanner_start(Scanner *scanner, const FileFormat *format);
void scanner_free(Scanner *scanner);

bool scanner_add(Scanner *scanner, Text bytes, bool last, Error *error);
Buffer *scanner_room(Scanner *scanner); // to which text that needs no decoding may be added instead

// SCAN_NEEDS_MORE once the text is used up, even if it has ended. The record lasts until more is added.
Scan scanner_next(Scanner *scanner, Error *error);
bool scanner_check_end(const Scanner *scanner, Error *error); // that the text does not stop short of a bracket

// For one who looks at the text before it is split.
static inline Text scanner_rest(const Scanner *scanner) {
    return text_from(text_in(&scanner->text), scanner->used);
}
void scanner_skip(Scanner *scanner, size_t size, int64_t lines);
Scan scanner_skip_header(Scanner *scanner, Error *error); // the lines of SKIP_HEADER, as scanner_next() would
void scanner_drop_text(Scanner *scanner);                 // after a failure, so as to go on with other text
