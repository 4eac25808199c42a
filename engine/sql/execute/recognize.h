// Runs MATCH_RECOGNIZE. It holds one partition of its input in memory at a time.
#pragma once

#include "sql/execute/row_matcher.h"
#include "sql/plan/function.h"

typedef struct Recognizer Recognizer;

// How an expression of DEFINE or MEASURES reads the rows. It stands there as a call with no arguments.
typedef struct {
    enum {
        READ_FIRST,
        READ_LAST,
        READ_NEIGHBOUR,
        READ_AGGREGATE,
        READ_MATCH_NUMBER,
        READ_SEQUENCE_NUMBER,
        READ_CLASSIFIER
    } kind;
    int symbol;           // only its rows count; -1 for all
    bool final;           // it sees the rows of the match that follow the current one
    bool whole_partition; // it sees the rows outside the match
    int column;           // of the input; the first of an aggregate's arguments
    int64_t offset;       // of a neighbour
    Expr *aggregate;

    Recognizer *recognizer;
    Accumulator state; // of an aggregate, over the rows before `stepped` in match `of_match`
    int64_t of_match;
    int stepped;
} Navigation;

struct Recognizer {
    RowMatcher matcher; // first, so that it leads back here
    const Recognition *clause;
    const Plan *plan;
    Rel *input; // in order. Its columns are those that are passed on, the partition's keys, and what navigations read.
    int passed_count, key_count;
    Exprs definitions; // by symbol; NULL where there is none
    Exprs measures;
    int skip_symbol;

    Arena partition, scratch;
    LIST(Value *) rows;
    int current;
    bool defining;
    int64_t match_number, matches; // in this partition, and in all
};

Expr *navigation_call(Recognizer *recognizer, Navigation navigation, Type type);
bool recognizer_produce(Job *job, const RowSource *source, const Value *args, Rows *out); // its data is a Recognizer
