// An open row file. row_files.c chooses its rows, reader.c makes them its text, and follow.c adds later commits.
#pragma once

#include "frontends/file/session_dir.h"
#include "frontends/file/size.h"
#include "session/housekeeper.h"
#include "sql/bind/binder.h"
#include "sql/execute/cursor.h"

struct FirnReader {
    Holder holder; // first, so that a Holder is its reader
    Mutex mutex;
    Firn *firn;
    RowStyle style;
    Error failure;
    Spool text;
    size_t base; // the offset in the file at which the text starts

    int64_t size;        // of the whole file, or -1 while that is not known
    const Spool *shared; // in the place of `text`
    Text key;            // of `shared`
    bool crowded;        // many files were open when this one was

    bool live, held, ended, steady;
    bool measuring;
    TableText stored; // if the rows are a table's
    Operation op;
    Binder binder;
    Relation relation;
    Fields fields;
    Value *row;
    int first_hidden, hidden; // the columns that * leaves out, which are together
    Cursor *cursor;

    // Set for follow.*, whose text is one commit's changes at a time. It waits for the next.
    bool (*follow)(FirnReader *reader, bool first, Waiter *waiter, Error *error);
    FirnCall call;
    Arena arena;
    int64_t stream, position;
    int columns;
};

FirnReader *reader_new(const FirnCall *call);
FirnReader *reader_unless_failed(FirnReader *reader, bool ok); // if not `ok`, closes it and gives NULL

// Sets the reader's relation. `argument` is the version in the file's path, or NULL.
typedef bool BindFile(FirnReader *reader, const char *argument);
FirnReader *reader_open_query(const FirnCall *call, BindFile *bind);
bool reader_bind_span(FirnReader *reader, const Stream *stream, Span span);

// Empties the text, and starts on the relation's first row.
void reader_start_query(FirnReader *reader, bool header);
// Adds rows until the text has `size` bytes. With SIZE_MAX it takes them all, and lets them go to the spool's file.
bool reader_produce(FirnReader *reader, size_t size);
bool reader_end_query(FirnReader *reader, bool ok); // gives up the snapshot
