// What the store keeps of a feed. It changes in the same transaction as the feed's rows, which is all that it takes for
// each line to be loaded once. Failures stick to the connection.
#pragma once

#include "store/catalog.h"
#include "store/memo.h"

enum { REJECTS_KEPT = 1000, REJECT_TEXT_LIMIT = 16 << 10 };

// How far the input has come, and what it has shown so far that settles how the rest is read.
typedef struct {
    int64_t lines, bytes;
    int64_t line_end;  // the last byte, which is a line feed or a carriage return; 0 before any
    uint64_t position; // of the source's last commit; see ingest/load/upstream.h
    int64_t bad_in_a_row;
    const char *file;   // the delimited file, such as rows.csv, whose layout is known; or NULL
    Text header;        // of that, as it came; empty if it has none
    const char *source; // the table that the changes are for, or NULL
    int64_t fields, delimiter, date_order, decimal, escape_line, literal_line;

    // Columns, by id, so that the input keeps its meaning when the table changes. See ingest/load/feed_layout.h.
    Text field_columns;   // a JSON array: the column of each field, if the file has no header
    Text column_names;    // a JSON object: each name that the feed has seen, and the last column to have it
    int64_t whole_column; // the one that takes whole lines of JSON, or 0
} FeedPlace;

typedef struct {
    int64_t id, table;
    const char *name;
    int64_t created, committed; // 0 until its first commit
    int64_t rows, rejected;     // ever
    const char *error;          // what has stopped it since its last commit, or NULL
    FeedPlace place;
} Feed;
typedef LIST(Feed) Feeds;

typedef struct {
    int64_t line;
    char *text, *error;
} Reject;

Feeds feeds_of(const Catalog *catalog, int64_t table, const char *name); // all of them if `name` is NULL
IdList feed_tables(const Catalog *catalog);                              // those that have feeds, dropped or not
void feed_create(const Catalog *catalog, int64_t table, const char *name, int64_t now);
void feed_remove(const Catalog *catalog, const Feed *feed);

// Moves the feed on from `from` bytes. False if that is not where it stands.
bool feed_advance(const Catalog *catalog, int64_t feed, int64_t from, const FeedPlace *to, int64_t rows, int64_t now);
void feed_add_rejects(const Catalog *catalog, int64_t feed, const Reject *newest, int count, int64_t total);
void feed_set_error(const Catalog *catalog, int64_t feed, const char *error);
typedef void RejectVisitor(void *context, int64_t line, Text text, Text error);
void feed_each_reject(const Catalog *catalog, int64_t feed, RejectVisitor *visit, void *context); // in order of line

// What a feed knows of the table's rows. TRUNCATE clears it. That of the feed 0 is for the table's own apply.*.
Memo feed_memo(Db *db, int64_t table, int64_t feed);

FeedPlace feed_place_copy(Arena *arena, FeedPlace place);
