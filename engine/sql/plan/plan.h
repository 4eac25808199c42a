// The typed, relational form of a query. It lives in the job's arena.
//
// Every column of every relation has a number that is unique in the plan, so an expression names a column by that
// number alone, however far out it lies. A relation is made after all that it reads, and may be read by several.
#pragma once

#include "session/job.h"
#include "store/table_scan.h"

typedef struct Expr Expr;
typedef struct Rel Rel;
typedef struct Function Function;
typedef struct Exprs { // a LIST, with a tag for headers that cannot include this one
    Expr **items;
    int count, capacity;
} Exprs;
typedef LIST(Rel *) Rels;

typedef enum {
    EXPR_CONSTANT,  // value
    EXPR_COLUMN,    // column
    EXPR_CALL,      // function, args
    EXPR_AGGREGATE, // function, args, details
    EXPR_WINDOW,    // function, args, details
    EXPR_SUBQUERY,  // query, which has exactly one row
    EXPR_EXISTS,    // query
    EXPR_IN,        // args, query
    EXPR_SLOT,      // column is an index into the values that the evaluator is given
} ExprKind;

// What an expression has anywhere within it.
enum { HAS_COLUMN = 1, HAS_AGGREGATE = 2, HAS_WINDOW = 4, HAS_QUERY = 8, HAS_VOLATILE = 16, HAS_CORRELATION = 32 };

enum { HEAVY = 1 << 12 };

typedef struct {
    bool descending, nulls_first;
} Direction;

// The args of an aggregate or window are its own, then the keys of WITHIN GROUP, PARTITION BY and ORDER BY.
typedef struct {
    int own, within, partition, order;
    LIST(Direction) directions; // for WITHIN GROUP, then for ORDER BY
    bool distinct;
    bool range;
    BoundKind start, end;
    int64_t start_distance, end_distance;
} CallDetails;

// Whether the frame is a RANGE with a distance.
static inline bool frame_is_measured(const CallDetails *frame) {
    return frame->range && (frame->start == BOUND_PRECEDING || frame->start == BOUND_FOLLOWING ||
                            frame->end == BOUND_PRECEDING || frame->end == BOUND_FOLLOWING);
}

struct Expr {
    Value value;
    ExprKind kind;
    Type type;
    unsigned has;
    int column;
    Position at;
    const char *name; // for messages: of a column, or of the column that a cast is for
    const Function *function;
    Exprs args;
    CallDetails *details;
    Rel *query;
    Exprs outer;                // the columns from outside that `query` reads
    const Authority *authority; // that a call within stored code runs with, if it reads the session or the catalog
    bool concealed;             // it is from the text of a secure object or policy that the reader does not own
    void *cache;                // the function's own, such as a compiled pattern
    atomic_llong *counter;      // see function_counter()

    // An expression may be part of several others, as an alias's or an argument's is. See expr_share().
    bool shared;
    int weight;         // how many parts it would have if none were shared, up to HEAVY
    int64_t evaluation; // a call's `value` is its result in this one
    const Expr *equal;  // the last that it was found equal to
};

static inline void count_call(atomic_llong *counter) {
    if (counter) atomic_fetch_add(counter, 1);
}

static inline Exprs window_partition(const Expr *window) {
    const CallDetails *details = window->details;
    return (Exprs){window->args.items + details->own + details->within, details->partition, 0};
}

// A column of a relation. `expr` is NULL where it is read from storage or passed on.
typedef struct {
    int id;
    Type type;
    Expr *expr;
} Output;
typedef LIST(Output) Outputs;

typedef struct {
    Expr *expr;
    Direction direction;
} SortKey;
typedef LIST(SortKey) SortKeys;

// Rows that come from C: fixed ones, or those that `produce` makes for each set of arguments.
typedef struct RowSource RowSource;
struct Binder;
struct Relation;
struct RowSource {
    Fields fields;
    Rows *rows;
    Exprs args;
    bool (*produce)(Job *job, const RowSource *source, const Value *args, Rows *out);
    // If set, it can take the left side of its join as its input. Both sides then have one rel, which is the join.
    void (*absorb)(struct Binder *binder, struct Relation *left, struct Relation *right);
    bool must_absorb;
    bool portable; // any thread may call `produce`
    const void *data;
    const Authority *authority; // as an Expr's
    bool concealed;             // likewise
    Rel *query;                 // of a lateral subquery, which has no `produce`: the optimiser makes a join of it
    int64_t calls;              // of `produce` so far
    const bool *wanted;         // for each field, whether the query reads it
    atomic_llong *counter;      // as an Expr's
};

typedef enum {
    REL_ONE_ROW,
    REL_SCAN,    // the table's columns, then the row id
    REL_CHANGES, // the same, then `inserted` and `updated`
    REL_SOURCE,
    REL_PROJECT,
    REL_FILTER,
    REL_JOIN, // of the inputs; a REL_SOURCE on the right may read the columns of the left
    REL_AGGREGATE,
    REL_DISTINCT,
    REL_UNION_ALL, // the inputs' columns match by position
    REL_SORT,
    // Only an optimised plan has these. sql/optimize/optimize.h says how it differs.
    REL_COMPUTE, // adds columns to its input's
    REL_WINDOW,  // likewise, of window functions
    REL_SHARED,  // reads its input, which is computed once for all its readers
} RelKind;

// How a join finds the right rows for a left one. In each pair, `left` reads one side and `right` the other.
typedef struct {
    Expr *left, *right;
    bool null_safe; // of a key: NULL matches NULL
    bool upper;     // of a bound: `left` is at least `right`, rather than at most
    bool strict;    // of a bound: they may not be equal
} JoinPair;
typedef LIST(JoinPair) JoinPairs;
typedef struct {
    JoinPairs keys, bounds;
    Expr *rest; // the condition, less its keys
} JoinLookup;
typedef LIST(JoinLookup) JoinLookups;

// Stands between a reader and the rows that a secure object or a row access policy leaves out (sql/bind/fence.h).
typedef struct {
    const Object *object; // whose rows come through it
    bool concealed;       // the reader is not to know what lies beneath
    TextList columns;     // a name for each of the relation's outputs, or NULL
} Fence;

struct Rel {
    RelKind kind;
    int number;
    Rels inputs;
    Outputs outputs;
    bool rereads; // of a union whose arms have the same inputs

    const Fence *fence; // of a projection that passes every column on; once optimised, of a sort with no keys

    const Table *table;
    ChangeRange range;    // of REL_SCAN, `to` and `latest` only
    const Lookup *lookup; // of a REL_SCAN whose input is the keys to look for
    RowSource *source;
    Expr *condition;
    JoinKind join;

    int key_count; // REL_AGGREGATE's first outputs are its keys
    SortKeys order;
    int64_t limit, offset; // limit is -1 for none

    const char *note; // for EXPLAIN to print

    // Of an optimised plan.
    Outputs live;        // the columns that its reader needs
    double estimate;     // of its rows; 0 until it is worked out
    bool first_match;    // of a join: a left row is given once at most
    bool dependent;      // of a join: the right side reads the left, and is yet to be unnested
    bool reduces;        // of a join: the left side is read first, and its keys narrow the right
    JoinLookups lookups; // of a join: a pair of rows matches if any of these finds it
    bool sorted;         // of an aggregate: its groups come in the order of their keys
    bool condenses;      // of an aggregate: it reads many rows, and has few groups
};

typedef struct {
    Job *job;
    Arena *arena;
    Rels rels; // by number
    int column_count;
    IdList tables, streams; // that it reads
    bool writes;            // it calls a function that changes the store
    bool defines;           // and one that needs the write lock for that
    bool shows_names;       // it has columns' names as values, through OBJECT_CONSTRUCT(*)
    size_t memory_before;   // what the job's arena held when the plan was begun

    const Authority *authority; // of the view, function or policy whose text is being bound; else NULL
    bool concealing;            // that text, or one around it, is hidden from the reader
    IdList followed;            // the tables whose CHANGES it reads
    IdList definitions;         // the views and functions that it is made of
    const char *policies;       // the text of those that are in it, and of where they are set; NULL if there are none
    const char *obstacle;       // the first thing in it whose changes cannot be worked out
    bool impure;                // its result depends on more than its tables and the clock
    const char *clock;          // the function by which it reads the clock; CURRENT_DATE only if there is no other
} Plan;

Rel *rel_new(Plan *plan, RelKind kind, Rel *input);         // of one input, or none
Rel *rel_passing(Plan *plan, RelKind kind, Rel *input);     // with the input's columns
Expr *rel_add(Plan *plan, Rel *rel, Type type, Expr *expr); // adds a column, and returns a reference to it
Expr *rel_column(const Plan *plan, const Rel *rel, int index);
Rel *rel_project(Plan *plan, Rel *input, Exprs exprs);
Rel *rel_filter(Plan *plan, Rel *input, Expr *condition); // the input itself if the condition is NULL
Rel *rel_join(Plan *plan, JoinKind join, Rel *left, Rel *right, Expr *condition);
Rel *rel_union(Plan *plan, Rels arms);
// Groups by the input's first columns, which come out as `keys`.
Rel *rel_group_as(Plan *plan, Rel *input, Outputs keys);
Rel *rel_source(Plan *plan, RowSource source);
bool source_produce(Job *job, const RowSource *source, const Value *args, Rows *out);

Expr *expr_new(Arena *arena, ExprKind kind, Type type, Position at);
Expr *expr_constant(Arena *arena, Type type, Value value);
Expr *expr_int(Arena *arena, int64_t n);
Expr *expr_column(Arena *arena, Output output);
// These two make a call as it is given. The arguments must have the types that the function takes.
Expr *expr_of(Arena *arena, const Function *function, Type type, Exprs args);
Expr *expr_test(const Plan *plan, const char *name, Exprs args); // of a function that gives a BOOLEAN
Expr *expr_all(const Plan *plan, Exprs conjuncts);               // NULL if there are none
void conjuncts_of(Arena *arena, Expr *condition, Exprs *out);    // adds them; NULL has none
Expr *expr_copy(Arena *arena, const Expr *expr, Exprs args);     // with other arguments
void expr_set_args(Expr *expr, Exprs args);                      // and what it has through them
// For a call that has failed: gives the job's error its place, and takes out what is not to be shown. Returns false.
bool expr_blame(Job *job, const Expr *call);
// Marks an expression that is about to be used more than once. It is then walked and computed only once, so its
// users cost no more than their text.
Expr *expr_share(Expr *expr);
bool expr_equal(const Expr *a, const Expr *b);
bool exprs_contain(Exprs exprs, const Expr *wanted);

// The one walker. Rebuilds `expr` with each part replaced by what `replace` returns for it. Where that is the part
// itself, its arguments are tried in turn. A NULL from `replace` fails the whole.
Expr *expr_rewrite(Arena *arena, Expr *expr, Expr *(*replace)(Expr *part, void *context), void *context);

// Adds the columns that an expression reads, through subqueries too, unless they are in the list.
void expr_collect_columns(Arena *arena, Expr *expr, Exprs *columns);
int rel_column_index(const Rel *rel, int column); // -1 if it has no such column
bool rel_has_column(const Rel *rel, int column);

bool expr_reads_only(Arena *arena, Expr *expr, const Rel *rel); // some columns, and all of them the relation's
bool rel_is_lateral(const Rel *join);                           // its right side is a source that reads the left

// Fails once the job is cancelled, or the plan has outgrown its limit: views and functions can multiply a short text.
bool plan_check(const Plan *plan);

// Notes something that keeps the plan from being maintained.
void plan_obstruct(Plan *plan, const char *obstacle, bool impure);

#define EXPRS(arena, ...) exprs_of(arena, (Expr *[]){__VA_ARGS__}, COUNT_OF(((Expr *[]){__VA_ARGS__})))
Exprs exprs_of(Arena *arena, Expr *const *items, int count);
