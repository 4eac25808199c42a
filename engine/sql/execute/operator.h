// The executor: each relation of an optimised plan is an operator, which pulls chunks of rows from its inputs.
//
// A chunk has a vector for each of the relation's `live` columns, in order. It lasts, text included, until the
// operator's next step. Only the job's thread may call, but for the copies that sql/execute/gather.c gives its helpers.
#pragma once

#include "base/value/chunk_buffer.h"
#include "sql/execute/executor.h"

// A chunk should stay in the processor's cache. Its text is limited too, since one value can be very large.
enum { CHUNK_ROWS = 2048, CHUNK_TEXT = 4 << 20 };

typedef struct {
    size_t size; // of a struct that starts with an Operator
    bool (*start)(Operator *op);
    // `out` starts empty, and may stay so. Rows that come with the end, or with a failure, are handed on before it.
    Step (*next)(Operator *op, Chunk *out);
    void (*close)(Operator *op); // only if it was started

    // For a class that hands on its first input's rows as they come, or a table's. It makes `copy` do for a helper
    // what a started operator does, or gives false. Either can go on after its end, when the scan is given more.
    bool (*fork)(const Operator *op, Operator *copy);
} OperatorClass;

struct Operator {
    const OperatorClass *class;
    Executor *executor;
    const Rel *rel;
    Operator *reader;
    Operators inputs;
    Fields fields;              // of its chunks
    LIST(Narrowing) narrowings; // of a scan or an aggregate; all come before its start
    int64_t wanted;             // the most rows that will be read
    bool unsliced;              // its reader takes chunks of any number of rows, to share them out among threads
    Arena scratch, row_scratch; // for one step, and for one row of it
    size_t memory;              // that it keeps between steps

    Chunk pending;  // made, and not yet handed on
    Error *failure; // that follows those rows
    bool started, ended, closed;
    bool repeats;          // it belongs to a gather, and stays open at its end
    struct Gather *gather; // that makes its chunks

    int number;
    int64_t rows, nanoseconds; // the time includes its inputs'
};

extern const OperatorClass ONE_ROW_OPERATOR, PROJECT_OPERATOR, FILTER_OPERATOR, COMPUTE_OPERATOR, LIMIT_OPERATOR,
    UNION_OPERATOR, SOURCE_OPERATOR, LATERAL_OPERATOR, SHARED_OPERATOR, SCAN_OPERATOR, JOIN_OPERATOR,
    AGGREGATE_OPERATOR, SORTED_AGGREGATE_OPERATOR, SORT_OPERATOR, WINDOW_OPERATOR, ROW_SCAN_OPERATOR;

// operator.c
Operator *operator_new(Executor *x, const Rel *rel, Operator *reader);                // with its inputs
Operator *operator_of_class(Executor *x, const OperatorClass *class, const Rel *rel); // alone, and in no profile
void operator_limit(Operator *op, int64_t wanted);                                    // before its start
Step operator_next(Operator *op, Chunk *out); // of at least one row. It closes itself at its end.
void operator_close(Operator *op);

// Puts a row in the slots, to be evaluated by itself. The results for the row before are gone.
Eval operator_eval(Operator *op, Outputs columns, Chunk chunk, int row);

int operator_room(const Operator *op); // how many rows to read ahead: few at first, in case no more are wanted
// Fills `buffer` with the rows that `next_row` gives, and makes them the chunk.
Step operator_fill(Operator *op, ChunkBuffer *buffer, Step (*next_row)(Operator *op, const Value **row), Chunk *out);

// An operator's rows, one at a time.
typedef struct {
    Operator *op;
    Chunk chunk;
    int next;
} RowReader;
Step row_reader_next(RowReader *reader, Value *row);

// Between lists of columns and the vectors of chunks.
Fields fields_of(Arena *arena, Outputs columns);
int column_place(Outputs columns, int column);                      // or -1
Indexes column_places(Arena *arena, Outputs wanted, Outputs among); // likewise, for each
Chunk chunk_pick(Arena *arena, Chunk chunk, Indexes places, Selection rows);

// memory.c
// Notes what it keeps, and tells whether that is more than its part of the budgets.
bool operator_is_full(Operator *op, size_t memory);
bool executor_admit(Executor *x); // as a large query, which may have to wait; fails only if the job is cancelled
bool executor_step(Executor *x);  // before each chunk is made; it admits a query that has become large

// subquery.c
const struct ChunkSpool *result_chunks(Operator *reader, const Rel *root); // its live columns; NULL after an error
bool subquery_eval(const Eval *eval, Expr *expr, Value *out);
void results_free(Executor *x);

// gather.c
void gather_start(Operator *op); // if that operator, which has just started, or one beneath it can use one
Step gather_next(Operator *op, Chunk *out);
void gather_end(Operator *op);

// profile.c
void profile_record(const Executor *x);
