// From a file's records to a table's rows.
// Only the job's thread may call.
#pragma once

#include "sql/bind/binder.h"
#include "stage/reader.h"

typedef enum { FEED_DEFAULT, FEED_FIELD, FEED_NAME, FEED_EXPR } FeedKind;

typedef struct {
    FeedKind kind;
    int field; // of FEED_NAME, in this file's header; -1 if it has none
    Expr *expr;
} Feed;

typedef struct {
    Job *job;
    const FileFormat *format;
    const Table *table;
    Binder binder;
    Feed *feeds; // by column
    int fields;  // that a CSV record must have, or 0
    bool by_name, exact_names, truncate;

    Fields slots; // what expressions read
    bool *wanted;
    int value_slot; // of an external table's VALUE, or 0
    Value *values, *row;
    Arena scratch;
    const char *column; // that the last record failed in
} Mapping;

// Every column starts with its default. The binder's scope has the record's columns under `alias`.
Mapping *mapping_new(Job *job, const FileFormat *format, const Table *table, int positions, const char *alias);
void mapping_add_value(Mapping *mapping); // VALUE: the whole record as a VARIANT

bool mapping_feed_expr(Mapping *mapping, int column, Expr *expr);
void mapping_feed_fields(Mapping *mapping, Indexes columns);
void mapping_feed_names(Mapping *mapping, bool exact); // for the columns that nothing feeds yet
bool mapping_finish(Mapping *mapping);

// Fills `row`, whose text lasts until the next record. An identity that is to be generated is NULL.
bool mapping_apply(Mapping *mapping, FileReader *reader);
