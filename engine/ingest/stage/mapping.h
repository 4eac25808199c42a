// From a staged file's records to a table's rows: by place, by name, or through expressions.
#pragma once

#include "ingest/load/filler.h"
#include "ingest/stage/reader.h"
#include "sql/bind/binder.h"

typedef enum { FILL_DEFAULT, FILL_FIELD, FILL_EXPR } FillKind;

typedef struct {
    FillKind kind;
    Expr *expr; // unless it is from a field
} Fill;

typedef struct {
    Job *job;
    FileFormat *format; // which the readers must share, since the way of filling changes it
    const Table *table;
    Binder binder;
    Fill *fills; // by column
    bool by_name;
    Layout layout; // of fields that go by their places
    Filler filler; // which has the row

    Fields slots; // what expressions read
    bool *wanted;
    int value_slot; // of an external table's VALUE, or 0
    Value *values;
} Mapping;

// Every column starts with its default. The binder's scope has the record's columns under `alias`.
Mapping *mapping_new(Job *job, FileFormat *format, const Table *table, int positions, const char *alias);
void mapping_add_value(Mapping *mapping); // VALUE: the whole record as a VARIANT

bool mapping_fill_expr(Mapping *mapping, int column, Expr *expr);
bool mapping_fill_fields(Mapping *mapping, Indexes columns);
void mapping_fill_names(Mapping *mapping, NameMatch match); // for the columns that nothing fills yet
bool mapping_finish(Mapping *mapping);

// Fills the row, whose text lasts until the next record. An identity that is to be generated is NULL.
bool mapping_apply(Mapping *mapping, FileReader *reader);
bool mapping_add_rows(Mapping *mapping, FileReader *reader, Rows *out); // of the whole file; a bad record fails it
