// The lenient reader. It looks at the start of a row file for its author, its delimiter and its header, and sets the
// scanner to match. What the records mean is its owner's affair.
#pragma once

#include "ingest/load/header.h"
#include "ingest/load/row_format.h"
#include "ingest/load/scanner.h"
#include "ingest/load/signature.h"

typedef struct RowFile RowFile;

typedef struct {
    // Looks at the start of the text, and sets the file's layout and dialect.
    Scan (*lay_out)(RowFile *file, Text text, bool last, Error *error);
    bool (*take)(RowFile *file, Error *error); // the scanner's record
} RowFileOwner;

struct RowFile {
    const RowFileOwner *owner;
    FileFormat format;
    FileFormat table_format; // as it was before the file changed it
    Columns names;           // that a header of firnfs's own would have
    bool is_feed;            // each piece that is given as the last is only a whole record
    Scanner scanner;

    Buffer opening; // the bytes of a first line that has not ended, while the options depend on it
    bool opened;
    Author author;
    char delimiter; // of row_file_fix_delimiter()
    Layout layout;
    bool laid_out;
    int64_t escape_line, literal_line; // where a backslash was first an escape, and first could not be one
};

void row_file_start(RowFile *file, const RowFileOwner *owner, const FileFormat *format);
void row_file_free(RowFile *file);
bool row_file_add(RowFile *file, Text bytes, bool last, Error *error);

static inline bool row_file_has_unfinished(const RowFile *file) {
    return scanner_rest(&file->scanner).size || file->opening.size;
}
// Gives the owner the line that has not ended yet as a record, and keeps its text to be read again.
bool row_file_peek_unfinished(RowFile *file, Error *error);

// For a feed, where one file may follow another. The next record says afresh whether the options are for it.
void row_file_reopen(RowFile *file);
bool row_file_would_set_aside(const RowFile *file, Text start); // its options, for a file that starts so
void row_file_fix_delimiter(RowFile *file, char delimiter);
