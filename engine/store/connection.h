// A connection to the store, as the code outside the store sees it.
//
// The first failure sticks: later calls do nothing and find no rows, and db_check() reports it. So code that reads
// and writes the catalog checks once, and a transaction that saw a failure cannot commit.
#pragma once

#include "base/map.h"
#include "base/value/rows.h"
#include "base/value/value.h"

#define READ_ONLY_SCRATCH "/var/tmp"

typedef struct Db Db;

// A statement in use. Cursors and editors hold some, which only the store can run.
typedef struct {
    Db *db;
    struct sqlite3_stmt *statement; // NULL after a failure
    struct sqlite3_stmt **home;     // where it is kept between uses, if not in the cache
} DbQuery;

// Goes through the records that a search found (store/records.h). A record's text lasts until the cursor moves.
typedef struct {
    int kind, order;
    DbQuery committed, own;
    bool has_committed, has_own; // each is at a record
    const DbQuery *given;
} RecordCursor;
void record_cursor_close(RecordCursor *records);
#define SCOPED_RECORDS(name, opened) CLEANUP(record_cursor_close) RecordCursor name = opened

enum { COLUMN_LIMIT = 1000 }; // of a table.

#define DISK_FULL "the disk is full: no space is left for the store or its scratch files"

void db_initialize(void); // before the process opens its first connection
void db_size_cache(Db *db, int kilobytes);

bool db_check(const Db *db, Error *error);
int db_failure_code(const Db *db); // 0 if nothing has failed
void db_set_failure(Db *db, const Error *error);
void db_clear_failure(Db *db);

bool db_back_up(Db *from, const char *path, Waiter *waiter, Error *error); // its snapshot, to a new database
