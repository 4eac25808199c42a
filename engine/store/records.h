// The store's tables as a transaction sees them: what is committed, with its own changes on top.
//
// A record is a row of one of those tables, and has a key. Under the write lock these calls go straight to the
// database. Any other transaction keeps the records that it puts and removes in a scratch database (store/pending.h),
// and a read merges that with its snapshot. So code that can run in a transaction must not use other SQL on these
// tables.
//
// A record's values come in the order of RECORD_TABLES: the key, and then the rest. Failures stick to the connection.
#pragma once

#include "store/db.h"

typedef struct {
    const char *name;
    const char *key, *rest; // lists of columns
    bool large;             // its records may be, so its rows are kept apart from their keys
} RecordTable;

extern const RecordTable RECORD_TABLES[RECORD_KIND_COUNT];

typedef enum { ANY_ORDER, BY_KEY, BY_KEY_DESCENDING } RecordOrder;

RecordCursor records_where(Db *db, RecordKind kind, RecordOrder order, const char *condition,
                           const DbArgument *arguments);
const DbQuery *records_next(RecordCursor *records); // the query that is at the next record, or NULL

#define RECORDS_WHERE(db, kind, order, condition, ...)                                                                 \
    records_where(db, kind, order, condition, DB_ARGUMENTS(__VA_ARGS__))
#define SCOPED_WHERE(name, ...) CLEANUP(record_cursor_close) RecordCursor name = RECORDS_WHERE(__VA_ARGS__)
#define EACH_RECORD(record, records) for (const DbQuery *record; (record = records_next(&(records)));)

// A query that is at the record. It has no statement if there is none.
DbQuery record_get(Db *db, RecordKind kind, const DbArgument *key);
#define SCOPED_RECORD(name, db, kind, ...)                                                                             \
    CLEANUP(db_query_close) DbQuery name = record_get(db, kind, DB_ARGUMENTS(__VA_ARGS__))

bool records_exist(Db *db, RecordKind kind, const char *condition, const DbArgument *arguments);
#define RECORDS_EXIST(db, kind, condition, ...) records_exist(db, kind, condition, DB_ARGUMENTS(__VA_ARGS__))

// One column of those that meet the condition, in order of key.
IdList records_ids(Db *db, Arena *arena, RecordKind kind, int column, const char *condition,
                   const DbArgument *arguments);
#define RECORDS_IDS(catalog, kind, column, condition, ...)                                                             \
    records_ids((catalog)->db, (catalog)->arena, kind, column, condition, DB_ARGUMENTS(__VA_ARGS__))

void record_put(Db *db, RecordKind kind, const DbArgument *values); // in place of any with its key
bool record_remove(Db *db, RecordKind kind, const DbArgument *key); // false if there was none
void records_remove(Db *db, RecordKind kind, const char *condition, const DbArgument *arguments);

#define RECORD_PUT(db, kind, ...) record_put(db, kind, DB_ARGUMENTS(__VA_ARGS__))
#define RECORD_REMOVE(db, kind, ...) record_remove(db, kind, DB_ARGUMENTS(__VA_ARGS__))
#define RECORDS_REMOVE(db, kind, condition, ...) records_remove(db, kind, condition, DB_ARGUMENTS(__VA_ARGS__))

// The transaction's scratch database if it has changed records of that kind, and otherwise NULL.
static inline Db *own_records(const Db *db, RecordKind kind) {
    return db->pending && db->pending->changed[kind] ? db->pending : NULL;
}

// A transaction can clear a whole part of an object's memos at once. Only store/memo.c goes through memos in order.
bool memos_are_cleared(Db *scratch, int64_t object, int64_t part);

// For store/pending.c.
void records_make_scratch(Db *scratch, Db *committed);        // its tables
void records_apply(Db *scratch, Db *writer, RecordKind kind); // does under the write lock what was kept there
