// A staged file, a record at a time.
#pragma once

#include "base/format/arrow_reader.h"
#include "base/value/xml.h"
#include "ingest/load/layout.h"
#include "ingest/load/scanner.h"
#include "ingest/stage/place.h"
#include "sql/plan/plan.h"

typedef enum {
    READ_END,
    READ_RECORD,
    READ_BAD,    // this record cannot be read; the next may be
    READ_BROKEN, // nothing more of the file can be
    READ_FAILED, // through no fault of the file's
} Reading;

typedef struct {
    Job *job;
    const FileFormat *format;
    const char *name, *digest; // METADATA$FILENAME; the other is NULL until it is wanted
    StagedFile file;
    int descriptor;
    Reading trouble; // of opening it

    Codec *codec;
    Buffer piece;
    XmlReader *xml;      // which makes JSON of the text
    Scanner scanner;     // whose record has the fields of CSV, or else one cell of JSON or its members
    ArrowReader batches; // of a typed file, whose record has no cell where the format splits objects
    bool only_types;     // no record of Parquet is wanted, but only the batches' types
    int64_t number;      // of the record
    TextList header;
    Layout layout; // for the header; it is the caller who sets it
    Arena arena;
} FileReader;

// A file that cannot be opened is broken at its first read.
void reader_open(FileReader *reader, Job *job, const FileFormat *format, const Place *place, const StagedFile *file);
void reader_open_batches(FileReader *reader, Job *job, const FileFormat *format,
                         int descriptor); // the helper's; it takes the descriptor
void reader_close(FileReader *reader);
#define SCOPED_READER(name) CLEANUP(reader_close) FileReader name = {.descriptor = -1, .batches.descriptor = -1}

Reading reader_next(FileReader *reader);       // the job's error says what was wrong
Text reader_record_text(FileReader *reader);   // as far as it can be shown
const char *reader_digest(FileReader *reader); // NULL if the file cannot be read

// Fails the job with the reader's trouble, naming the file and the line.
bool reader_fail(const FileReader *reader, const char *label);

// What SQL sees of a record: the METADATA$ columns, then $1 and on.
enum { METADATA_COLUMNS = 5 };
Fields record_fields(Arena *arena, const FileFormat *format, int positions);
void record_values(FileReader *reader, const bool *wanted, int count, Value *out);
Value record_field(const FileReader *reader, int index);
