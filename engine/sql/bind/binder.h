// Trees to typed plans: names are resolved, privileges checked, conversions made explicit and constants folded.
// The job must be reading. Functions return NULL or false after an error, and take a NULL Expr as one.
#pragma once

#include "session/stream/stream.h"
#include "sql/plan/function.h"

typedef struct {
    const char *table, *name;
    const Object *object; // if `table` is its real name, which may then be qualified

    Expr *expr;
    int origin;                  // columns with the same name and origin are one, and so not ambiguous
    bool hidden;                 // from *
    bool qualified_only;         // the two sides of a USING column
    const Object *dynamic_table; // that it is read from, under whatever name
} Visible;
typedef LIST(Visible) Visibles;

// A relation with the names of its columns.
typedef struct Relation {
    Rel *rel;
    Visibles columns;
} Relation;

typedef struct Scope {
    struct Scope *outer;
    Visibles columns;
    Visibles aliases; // of the select list so far
    bool aliases_first;
    bool is_lambda;      // it only adds parameters to the scope around it
    struct Scope *prior; // in CONNECT BY, the parent row
    Exprs *captured;     // set on a subquery's boundary: the columns that it reads from outside
    Rel **input;         // what the columns come from, where a volatile alias can be computed once
} Scope;

typedef struct NamedQuery {
    const Cte *cte;
    Relation relation; // rel is NULL until it is first read
    Scope *scope;

    struct NamedQuery *outer;
} NamedQuery;

// A node that the parser repeated, and what it was bound to.
typedef struct {
    const Node *node;
    Expr *expr;
} BoundNode;

// The object whose policy is being bound.
typedef struct {
    const Object *object;
    const char *column;
    int64_t invoker; // the role that reads it, which is a view's owner if a view does
} Guarding;

struct Binder {
    Plan plan;
    LIST(BoundNode) repeated;
    Job *job;
    Arena *arena;
    Scope *scope;
    NamedQuery *ctes;
    struct Recognizing *recognizing; // in DEFINE or MEASURES
    Guarding guarding;
    bool reads_as_caller; // it is bound anew for each read, so who asks, and when, does not keep it from being followed
    Exprs *marked;        // where (+) is allowed: the columns that have it
    int depth;
    bool describing; // only the columns are wanted
    bool unguarded;  // policies are left out, so the plan must not be run
    bool replaying;  // a view whose * has grown is taken as it would be if it were made again
    int filtering;   // it is inside this many of WHERE, HAVING and QUALIFY
    int definitions; // it is inside the text of this many views, functions and the like
    bool bare_binds; // in a script's expressions, a variable needs no colon
};

enum { QUERY_DEPTH_LIMIT = 300 };

// A plan points into its binder, which must stay where it is while the plan runs.
void binder_start(Binder *b, Job *job);

// The text of a view, function or DEFAULT sees its owner's names and none of the query's.
typedef struct {
    Authority current;
    Scope *scope;
    NamedQuery *ctes;
    const Binds *binds;
    const Authority *planned;
} Context;
Context binder_enter(Binder *b, const Object *object);
void binder_leave(Binder *b, Context saved);

Expr *bind_expr(Binder *b, const Node *node);

// Refuses aggregates and window functions, naming `clause`.
Expr *bind_scalar(Binder *b, const Node *node, const char *clause);
Expr *bind_condition(Binder *b, const Node *node, const char *clause);
Expr *bind_call(Binder *b, const Node *call);
typedef struct {
    int64_t count;
    Text unit;
} IntervalPart;
typedef LIST(IntervalPart) IntervalParts;
bool interval_parts(Binder *b, const Node *interval, IntervalParts *out);
Expr *bind_lambda_call(Binder *b, const Node *call, const Function *function);
Expr *bind_in_recognition(Binder *b, const Node *node);    // a name or a call
bool bind_spread(Binder *b, const Node *node, Exprs *out); // adds its value, or with ** an array's elements
// Puts a call's arguments in the order of the parameters. Those left out stay NULL.
bool arguments_arrange(Binder *b, const Node *call, Exprs given, Fields parameters, Exprs *out);
const char *column_name_of(Binder *b, const Node *node); // where no alias is given
Expr *bind_name(Binder *b, const Name *name);
bool bind_star(Binder *b, const Node *star, Visibles *out);
// Makes an expression such as RANDOM() a column of the scope's input, so that it has one value for each row.
bool settle_volatile(Binder *b, Scope *scope, Expr *expr);

Expr *expr_cast(Binder *b, Expr *expr, Type type);
Expr *expr_convert(Binder *b, Expr *expr, Type type, const char *function); // CAST or TRY_CAST, as a user wrote it
Expr *expr_call(Binder *b, const char *name, Position at, Exprs args);
#define CALL_OF(b, name, at, ...) expr_call(b, name, at, EXPRS((b)->arena, __VA_ARGS__))
Expr *expr_detailed_call(Binder *b, const char *name, Position at, Exprs args, ExprKind kind); // aggregate or window
Expr *expr_aggregate(Binder *b, const char *name, Expr *argument);

// Converts the expressions to one type.
bool exprs_unify(Binder *b, Exprs exprs, bool comparing, Type *out);

// An aggregate or window call, from its plain arguments.
Expr *bind_aggregate(Binder *b, const Node *call, Exprs args);
// An aggregate over the rows of a partition, up to the current one.
Expr *expr_running(Binder *b, const char *name, Exprs args, Exprs partition, const SortKey *order, int order_count);
Expr *overload_resolve(Binder *b, const char *name, Position at, Exprs args);
Direction direction_of(OrderItem item);

// Runs an expression that reads no column.
bool bind_value(Binder *b, const Node *node, Type *type, Value *value); // a type other than TYPE_NULL is cast to
bool expr_value(Binder *b, Expr *expr, Value *value);
bool require_constant(Binder *b, const Expr *expr, const char *what);

// A query's rel has exactly its columns, in order.
bool bind_query(Binder *b, const Query *query, Relation *out);
bool bind_select(Binder *b, const Query *query, Relation *out);
bool bind_subquery(Binder *b, const Query *query, Exprs *captured, Relation *out);
// How many rows a VALUES stands for, and the nodes of each. Past the last there are none.
int values_count(Binder *b, NodeRows rows);
Nodes values_row(Binder *b, NodeRows rows, int count, int index);
bool bind_values(Binder *b, const Exprs *rows, int count, Relation *out); // of one type in each column
bool bind_from(Binder *b, const From *from, Relation *out);
bool bind_table(Binder *b, const From *from, Relation *out);
bool bind_directory(Binder *b, const From *from, Relation *out);
const Object *stage_directory(Job *job, const Object *stage); // its directory table; fails if it has none
bool bind_cte(Binder *b, NamedQuery *named, Relation *out);
bool bind_recursion(Binder *b, NamedQuery *named);
bool bind_hierarchy(Binder *b, const Query *query, Relation *relation); // turns its FROM into the rows of CONNECT BY
bool node_is_inherited(const Node *node);                               // CONNECT_BY_ROOT or SYS_CONNECT_BY_PATH
bool query_has_marked_join(const Query *query);
bool bind_marked_joins(Binder *b, const Query *query, Relation *out, Node **where); // its FROM, and the rest of WHERE
// `out` comes with the join's columns, of which the right side's are the last. The scope has them too.
bool bind_asof(Binder *b, const From *join, const Relation *left, const Relation *right, Expr *condition,
               Relation *out);
bool bind_reshape(Binder *b, const From *from, Relation *out); // PIVOT, UNPIVOT, SAMPLE, RESAMPLE and MATCH_RECOGNIZE
bool bind_resample(Binder *b, const From *from, Relation input, Relation *out);
bool bind_recognition(Binder *b, const From *from, Relation input, Relation *out);
bool bind_table_function(Binder *b, const Node *call, Relation *out);
bool bind_system_view(Binder *b, const Name *name, Relation *out, bool *found);
bool bind_order_and_limit(Binder *b, const Query *query, Exprs keys, Rel **rel);
bool relation_rename(Binder *b, Relation *relation, TextList names, Position at);
bool bind_order_keys(Binder *b, Ordering order, Visibles items, Exprs *keys);
Relation relation_of(Binder *b, Rel *rel, Fields fields);
Relation relation_of_rows(Binder *b, Rows *rows);
Relation relation_project(Binder *b, Rel *input, Visibles columns);
Fields relation_fields(Arena *arena, const Relation *relation);
Exprs relation_exprs(Arena *arena, const Relation *relation);

// A query that reads columns from outside, as a source of rows to join with them.
Relation relation_lateral(Binder *b, Relation inner, Exprs captured);

// A table as it is now. `rid` is its row id.
Relation bind_scan(Binder *b, const Table *table, Expr **rid);
Relation bind_past(Binder *b, const Table *table, int64_t version);
Relation bind_storage(Binder *b, RelKind kind, const Table *table, ChangeRange range, Expr **rid);
bool bind_stored_query(Binder *b, const Object *view, Relation *out);
bool bind_view(Binder *b, const Object *view, Relation *out); // a materialized one may give its kept rows
// A dynamic table's FROZEN WHERE, over its columns.
Expr *bind_frozen(Binder *b, const Object *table, Visibles columns);
bool bind_point(Binder *b, const Point *point, IdList tables, int64_t *version); // one that all the tables reach

// The dynamic tables whose definitions are being bound, innermost first.
struct Refreshing {
    const Object *table;
    const struct Refreshing *outer;
    bool custom; // SELF is the table, and CHANGES() covers the span
    Span span;
};

bool name_is_self(const Job *job, Name name);
// A refresh reads its own table with no policy, since it made the rows. That does not hold for another role's clone.
bool name_is_bare_self(const Job *job, Name name);

// A view with a plan of its own, which is run at other moments than now.
typedef struct {
    const Object *view;
    Binder binder;
    Relation relation;
} ViewHistory;

ViewHistory *view_history(Job *job, const Object *view);
bool view_prepare(ViewHistory *history); // checks that it can be followed, and makes the indexes for that
bool bind_view_past(Binder *b, ViewHistory *history, int64_t version, Relation *out);
bool bind_view_changes(Binder *b, ViewHistory *history, Span span, Relation *out);
bool bind_changes(Binder *b, const Object *source, Span span, Relation *out);

const Object *stream_source(Job *job, const Stream *stream, Position at); // fails if the stream cannot be read
bool bind_stream_span(Binder *b, const Stream *stream, Span span, Position at, Relation *out);
const char *stream_staleness(Job *job, const Stream *stream); // as stream_why_stale(), and by what its view now means
bool stream_require_readable(Job *job, const Stream *stream, Position at); // likewise, as stream_require_fresh()
void stream_keep_meaning(Job *job, const Stream *stream);    // if it is on a view. The job must be writing.
bool streams_keep_missing_meanings(Job *job, int64_t scope); // of clones, and of those that an older firnfs made
bool stream_span_has_data(Job *job, const Stream *stream, Span span);
bool stream_has_data(Job *job, const Stream *stream);   // of one that is not stale
bool stream_is_pending(Job *job, const Stream *stream); // it is not stale, and has data

// Groups `*rel` by `sets` of `keys`, and rewrites `exprs` to read the result.
bool bind_grouping(Binder *b, Rel **rel, Exprs keys, const Indexes *sets, int set_count, Exprs exprs);
void bind_windows(Binder *b, Rel **rel, Exprs exprs);

// User-defined functions and procedures: the overload that takes these arguments, which are put in order and cast.
const Object *bind_routine(Binder *b, ObjectKind kind, const Node *call, Exprs *args);
bool bind_anonymous(Binder *b, const Node *call, Columns parameters, Exprs *args); // of one that is in no catalog
Expr *bind_user_function(Binder *b, const Node *call);
bool bind_function_body(Binder *b, const Object *function, Exprs args, Expr **scalar, Relation *table);
bool user_function_exists(Binder *b, ObjectKind kind, const Node *call);

// A column's DEFAULT, or NULL as a constant.
Expr *bind_default(Binder *b, const Table *table, const Column *column);

#define BIND_FAIL(b, at, ...) JOB_FAIL((b)->job, at, __VA_ARGS__)
#define BIND_NULL(b, at, ...) JOB_NULL((b)->job, at, __VA_ARGS__)
