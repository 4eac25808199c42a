// What the files that are written have in common.
#pragma once

#include "frontends/file/failed_close.h"
#include "frontends/file/session_dir.h"
#include "ingest/load/loader.h"
#include "ingest/load/new_table.h"

typedef struct {
    const char *file;                                       // for the log
    bool (*add)(FirnWriter *writer, Text bytes, bool last); // with `last`, it also commits
    bool (*sync)(FirnWriter *writer); // commits what has come so far; NULL where that is committed already
    void (*reset)(FirnWriter *writer, bool failed); // drops what is not committed
    bool dooms;                                     // a failure leaves the session's transaction unable to commit
    // Of a feed, which keeps what a killed process wrote, and has a thread to stop.
    bool (*survive)(FirnWriter *writer);
    void (*close)(FirnWriter *writer);
} WriterKind;

typedef struct FeedWriter FeedWriter;

struct FirnWriter {
    const WriterKind *kind;
    Arena arena;
    FirnCall call; // its waiter and error are those of the call in progress
    SessionDir *dir;
    const char *folder; // whose `error` it sets
    WrittenFile file;
    bool pending;
    Error failure;
    Activity activity;

    Buffer text;       // not yet a whole line or statement
    Position at, sent; // of the start of `text`; of the end of what a client has sent

    Session *session; // if it has needed one
    int64_t looked;   // when it last looked ahead, on time_steady(); 0 if it has not

    _Atomic int64_t session_key; // SQL; for another thread
    size_t scanned;
    size_t checked; // the bytes of the statement in hand that have been checked, counted again for each check
    int64_t stream, statements;
    bool enclosed;
    Spool spool; // a new table's file, or a client's results
    size_t received;
    const char *directory; // a client's working one

    LoadMode mode; // rows
    Loader *loader;
    int64_t defined;     // Firn.defined when its table was last known to exist
    bool truncated;      // so that no bytes are an empty table
    NewTable *new_table; // of a new table
    bool created;        // the new table exists, as far as its file has come

    FeedWriter *feed;
};

FirnWriter *writer_new(const FirnCall *call, const WriterKind *kind) __attribute__((warn_unused_result));

void writer_reset(FirnWriter *writer, bool failed); // drops what is not committed
void writer_drop_session(FirnWriter *writer);       // at the root, that ends it and frees its locks
