// From a file's records to a table's rows.
#pragma once

#include "base/map.h"
#include "ingest/stage/reader.h"
#include "sql/bind/binder.h"

typedef enum { FILL_DEFAULT, FILL_FIELD, FILL_NAME, FILL_EXPR } FillKind;

typedef struct {
    FillKind kind;
    int field; // of FILL_NAME, in this file's header; -1 if it has none
    Expr *expr;
} Fill;

typedef struct {
    Job *job;
    const FileFormat *format;
    const Table *table;
    Binder binder;
    Fill *fills;                 // by column
    const char **session_models; // by column: the session's *_INPUT_FORMAT, if that is set and the format has none
    int fields;                  // that a CSV record must have, or 0
    bool by_name, exact_names, truncate;
    Map named, named_in_upper_case; // the fills of FILL_NAME, by their columns' names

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

bool mapping_fill_expr(Mapping *mapping, int column, Expr *expr);
void mapping_fill_fields(Mapping *mapping, Indexes columns);
void mapping_fill_names(Mapping *mapping, bool exact); // for the columns that nothing fills yet
bool mapping_finish(Mapping *mapping);

// Fills `row`, whose text lasts until the next record. An identity that is to be generated is NULL.
bool mapping_apply(Mapping *mapping, FileReader *reader);
