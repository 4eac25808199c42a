// Fills a table's row from a record. What becomes of a column that the record leaves out, and of a field that is for no
// column, is for its user to say.
#pragma once

#include "ingest/load/field.h"
#include "ingest/load/layout.h"

// Why a row has no value for a column.
enum {
    OMITTED = 1,
    OMITTED_UNCHANGED, // the source has one, and did not send it, so a default would be wrong
};

// A field that is not for one of the table's columns.
typedef struct {
    int input; // or -1
    const Cell *cell;
} OtherField;

typedef struct {
    FieldReader reader;
    Columns inputs;  // what a field can go to: the table's columns, and then any that its user adds
    Columns columns; // the table's
    Map keys;
    bool *unrounded; // NULL, or for each column whether a number that it would round is refused

    // The record in hand.
    Arena scratch;
    Value *row;
    char *omitted;
    LIST(OtherField) others;
    const char *failed; // the name of the column, if the failure was of one
} Filler;

// The row has room for `spare` values after the table's. The format must outlast the filler.
void filler_start(Filler *filler, Arena *arena, Job *job, const FileFormat *format, Columns columns, int spare);
void filler_free(Filler *filler);

void filler_start_row(Filler *filler, Error *error); // the last row's text goes
void filler_clear_row(Filler *filler);               // it stays
int filler_find(Filler *filler, Text key);           // its input, or -1

// The layout is for a record that is not of JSON.
bool filler_read_record(Filler *filler, const Record *record, const Layout *layout);
bool filler_read_cell(Filler *filler, int column, const Cell *cell);

// For a value that comes in another way: it is given, converted into the row, and checked.
bool filler_give(Filler *filler, int column);
bool filler_check_rounding(Filler *filler, int column, const Cell *cell);
bool filler_fail(Filler *filler, int column); // names the column in the error that has been set
bool filler_refuse_null(Filler *filler, int column);
