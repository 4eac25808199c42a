// The passes of the optimiser, and what they share. optimize.c has their order.
#pragma once

#include "sql/optimize/condition.h"
#include "store/statistics.h"

// What is believed of a column's values.
typedef struct {
    const Rel *scan; // that reads it, until its statistics have been looked up
    double distinct; // 0 if that is not known
    double rows;     // of the relation that it comes from
    double nulls;    // as a share of the rows
    bool ranged;
    double low, high;
} Facts;

// A REL_SHARED, and the conjuncts that have been pushed down to it.
typedef struct {
    const Rel *rel;
    Exprs conjuncts;
} Reader;

typedef struct {
    Plan *plan;
    Job *job;
    Arena *arena;
    Rels imported;        // the roots, each after those that it reads
    Rels roots;           // likewise, once they are unnested
    LIST(Facts) facts;    // by column
    LIST(Reader) readers; // all that have been made
    bool unnested;        // some subquery has become a join
    bool too_large;
    bool as_written; // filters stay where they are
} Optimizer;

// The passes. Each takes a relation, may change it in place, and returns what stands for it.
Rel *import_plan(Optimizer *o, const Plan *bound, const Rel *root); // NULL after an error
Rel *push_filters(Optimizer *o, Rel *rel);
Rel *unnest_subqueries(Optimizer *o, Rel *rel);
Rel *order_joins(Optimizer *o, Rel *rel);
Rel *read_paths_in_scans(Optimizer *o, Rel *rel);
Rel *hoist_expressions(Optimizer *o, Rel *rel);
Rel *choose_join_methods(Optimizer *o, Rel *rel);
Rel *batch_calls(Optimizer *o, Rel *rel);
Rel *share_expressions(Optimizer *o, Rel *rel);
void prune_columns(Optimizer *o);

// dependent_join.c. `shared` has each combination of the `outer` columns once.
typedef struct {
    Rel *shared;
    Exprs outer;
    int identifying; // how many of the first tell its rows apart
} Domain;
// A relation's rows for every row of a domain. `keys` say which.
typedef struct {
    Rel *rel;
    Exprs keys;
} Unnested;
Unnested join_with_domain(Optimizer *o, const Domain *domain, Rel *rel);
Expr *same_row_of(Optimizer *o, const Domain *domain, Exprs keys, Exprs others);
bool rel_reads_any(Optimizer *o, Rel *rel, Exprs columns);

// shared_filters.c
void note_reader_filter(Optimizer *o, const Rel *reader, Exprs conjuncts);
void filter_for_readers(Optimizer *o, Rel *root); // once filters have been pushed down to them all

// estimate.c
double estimate_rows(Optimizer *o, Rel *rel);
double estimate_join(Optimizer *o, double left, double right, Exprs conjuncts);

// tree.c
typedef Expr *Replace(Expr *part, void *context);
void rel_rewrite(Optimizer *o, Rel *rel, Replace *replace, void *context);     // its own expressions, in place
Rel *rewrite_inputs(Optimizer *o, Rel *rel, Rel *(*pass)(Optimizer *, Rel *)); // but not those of REL_SHARED
bool rel_passes_columns(const Rel *rel);                                       // of its inputs, besides its own
bool is_plain_join(const Rel *rel); // an inner join whose inputs may come in any order
void rel_list_columns(Optimizer *o, const Rel *rel, Exprs *out);
bool expr_reads(Optimizer *o, Expr *expr, const Rel *rel);       // any of its columns
bool rel_provides_all(Optimizer *o, const Rel *rel, Expr *expr); // the columns that it reads
// Puts each of `to` in the place of its column in `from`. Correlated subqueries are changed in place.
Expr *expr_substitute(Optimizer *o, Expr *expr, Exprs from, Exprs to);
void rel_substitute(Optimizer *o, Rel *rel, Exprs from, Exprs to); // in its own expressions
// Puts the definitions of the relation's first `count` outputs in the place of those columns.
Expr *written_out(Optimizer *o, const Rel *rel, Expr *expr, int count);
Exprs conjuncts_in(Optimizer *o, Expr *condition);
Exprs outputs_of(Optimizer *o, const Rel *rel); // as columns
Expr *equal_or_both_null(Optimizer *o, Exprs left, Exprs right);
Rel *make_filter(Optimizer *o, Rel *input, Exprs conjuncts); // the input itself if there are none
Rel *make_join(Optimizer *o, JoinKind kind, Rel *left, Rel *right, Expr *condition);
Rel *make_reader(Optimizer *o, Rel *shared);
Expr *add_aggregate(Optimizer *o, Rel *aggregate, const char *name, Type type, Expr *column);
Expr *add_column(Optimizer *o, Rel **rel, Expr *expr); // computes it above `*rel`, unless it is a column

// guard.c
// The first two never fail, so an expression can be evaluated in one place, and its error be raised in another.
Expr *value_or_null(Arena *arena, Expr *expr);
Expr *error_or_null(Arena *arena, Expr *expr);
Expr *raise_error(Arena *arena, Expr *error, Type type);

Expr *tested_early(Expr *conjunct); // the condition inside true_or_fails(), or else NULL
// Whether evaluating `expr` comes to a correlated subquery. NULL if it always does.
Expr *reaches_subquery(Optimizer *o, Expr *expr);
