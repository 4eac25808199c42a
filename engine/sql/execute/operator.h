// The executor: each relation of an optimised plan is an operator, which pulls rows from its inputs one at a time.
//
// A row is not passed along. Each column of the plan has one slot, and an operator's step leaves its row in the slots
// of its `live` columns. They stay as they are, text included, until its next step. So an operator that writes the
// slots of an input either has read that input to its end, or puts them back before it reads on.
// Only the job's thread may call.
#pragma once

#include "sql/execute/hash_table.h"
#include "sql/plan/function.h"

typedef struct Operator Operator;
typedef struct Result Result;
typedef LIST(Operator *) Operators;

typedef struct {
    Job *job;
    Arena arena;
    Plan plan;
    Value *slots;        // by column
    int *renumbered;     // by column: its number in the fragment that is being made
    Result **results;    // by relation: of a root that has been run
    Operators operators; // each after its reader
    size_t memory_limit; // of one operator, beyond which it uses scratch files
    unsigned ticks;
} Executor;

typedef struct {
    size_t size; // of a struct that starts with an Operator
    bool (*start)(Operator *op);
    Step (*next)(Operator *op);
    void (*close)(Operator *op); // only if it was started
} OperatorClass;

// A join's promise to those beneath it: a row is of no use unless its `columns` are those at `places` in a row of
// `keys`.
typedef struct {
    const Rows *keys;
    Indexes places;
    Exprs columns;
} Narrowing;

struct Operator {
    const OperatorClass *class;
    Executor *executor;
    const Rel *rel;
    Operator *reader;
    Operators inputs;
    LIST(Narrowing) narrowings; // of a scan or an aggregate; all come before its start
    Arena scratch;              // for the row at hand
    bool started, closed;
    int number;
    int64_t rows, nanoseconds; // the time is sampled, and includes its inputs'
};

extern const OperatorClass ONE_ROW_OPERATOR, PROJECT_OPERATOR, FILTER_OPERATOR, COMPUTE_OPERATOR, LIMIT_OPERATOR,
    UNION_OPERATOR, SOURCE_OPERATOR, LATERAL_OPERATOR, SHARED_OPERATOR, JOIN_OPERATOR, AGGREGATE_OPERATOR,
    FRAGMENT_OPERATOR, BATCH_OPERATOR;

// operator.c
Operator *operator_new(Executor *x, const Rel *rel, Operator *reader);
Step operator_next(Operator *op); // it closes itself at its end
void operator_close(Operator *op);
Eval operator_eval(Operator *op); // for the row at hand; the results for the one before are gone
bool operator_test(Operator *op, Expr *condition, bool *holds); // NULL holds
void operator_give_nulls(Operator *op);

// Every loop that may run long without a step of an input calls this.
static inline bool executor_tick(Executor *x) {
    return ++x->ticks % 1024 || job_check(x->job);
}

// Some columns as a row, to be set aside and brought back.
typedef struct {
    Value *slots;
    Outputs columns;
    Fields fields;
    Value *row;
} Layout;
Layout layout_of(Executor *x, Outputs columns);
const Value *layout_gather(const Layout *layout); // from the slots to `row`
void layout_scatter(const Layout *layout);        // and back
Step layout_read(const Layout *layout, RowCursor *cursor, Executor *x);
bool operator_drain(Operator *op, const Layout *layout, Rows *out);

// aggregate.c
bool aggregate_is_hashed(const Rel *rel);

// batch.c
bool compute_is_batched(const Rel *rel);

// narrowing.c
void operator_narrow(Operator *op, Narrowing narrowing);
// Calls `visit` with the values of the narrowing's columns in each of its keys.
bool narrowing_each(Executor *x, const Narrowing *narrowing, bool (*visit)(const Value *values, void *context),
                    void *context);
bool narrowing_collect(Executor *x, const Narrowing *narrowing, HashTable *set,
                       Rows *distinct); // `distinct` may be NULL

// subquery.c
const Rows *result_rows(Operator *reader, const Rel *root); // its live columns; NULL after an error
bool subquery_eval(const Eval *eval, Expr *expr, Value *out);
void results_free(Executor *x);

// profile.c
void profile_record(const Executor *x);
