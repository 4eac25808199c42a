// What the files of the delta engine share.
#pragma once

#include "sql/delta/delta.h"
#include "store/statistics.h"

typedef struct DeltaNode DeltaNode;

// Two expressions that are equal where rows belong together: `near` reads one relation and `far` the other.
typedef struct {
    Expr *near, *far;
    bool null_safe;
} Pair;
typedef LIST(Pair) Pairs;

// A part of a subquery that reads no column from outside. Its pairs' `far` sides read it.
typedef struct {
    const Rel *rel;
    DeltaNode *node;
    Pairs pairs;
    bool membership; // it is the whole right side of IN, where a NULL bears on every row
    bool in_order;   // the shell wants its rows' positions
} Leaf;

typedef enum {
    DELTA_FIXED, // rows that never change
    DELTA_SCAN,
    DELTA_MAP,        // each input row is dealt with alone: projection, filter, sort, FLATTEN
    DELTA_INNER_JOIN, // of any number of inputs
    DELTA_LEFT_JOIN,
    DELTA_UNION,
    DELTA_GROUP,
    DELTA_WINDOW,
    DELTA_LIMIT, // ORDER BY … LIMIT
} DeltaNodeKind;

// The equalities by which rows of one input of an inner join find their partners in another. `near` reads `from`.
typedef struct {
    int from, to;
    Pairs pairs;
    double fan_out; // the partners that a row is likely to find; 0 until it is worked out
} Edge;

typedef struct {
    Expr *expr;
    Indexes inputs; // that it reads
    bool last;      // it may fail, so it is tested only on whole rows
} Conjunct;

// A copy of a node's rows in the owner's memos, in order of some keys. It does for expressions, and for the results
// of aggregates, what an index does for a table's columns.
typedef struct {
    SortKeys keys;
    int probed; // how many of those a probe must have
    int part;
    int64_t first; // if not 0, it serves a LIMIT that needs this many rows, and leaves out those far behind them
} Arrangement;

// Which rows of a partition a window needs around a changed one (window.c).
typedef struct {
    int64_t ranks; // if not 0, the first so many, and no others
    int64_t reach; // so many on each side
    bool runs;     // and all that follow
    bool by_peers; // rows that tie are taken together
} Slicing;

// How a row's number changes over the span. A row that stayed is in no change, but may be read beside those that are.
typedef enum { WENT = -1, STAYED = 0, CAME = 1 } Weight;

static inline Weight weight_of(Side side) {
    return side == OLD ? WENT : CAME;
}

// The rows that left a node and those that entered it, each with its weight.
typedef struct {
    bool known;
    bool only_adds; // it is sure that none went
    Rel *rel;       // NULL if there are none. Until it is settled, each reader computes it again.
    Rows *rows;     // once it is settled, if there are any
} NodeChange;

// A node of the delta plan: a relation of the query, and what is known of how it changes.
struct DeltaNode {
    DeltaNodeKind kind;
    const Rel *rel;
    LIST(DeltaNode *) inputs;
    Outputs outputs;                  // those that are read, the position if it is `positioned`, and the identity
    Outputs weighted;                 // the same, and then the weight
    Expr *identity, *position;        // from the inputs' columns
    Pairs pairs;                      // of a left join; `near` reads the left
    LIST(Edge) edges;                 // of an inner join
    LIST(Conjunct) conjuncts;         // likewise
    LIST(Arrangement *) arrangements; // of its own rows
    Arrangement *ordering;            // for a LIMIT, for a window's slices, or by the expression `compared`
    Expr *compared, *threshold;       // of a filter that compares the one, of its input, with the other, of no column
    LIST(Leaf) leaves;
    Exprs keys;      // the input's columns that GROUP BY or every PARTITION BY has
    bool kept;       // it has memos: a group's totals, or a partition's first row
    int part;        // of the owner's memos, where those are
    bool ordered;    // the order of the input's rows can show in the result
    bool positioned; // its rows' order can show above, and is not that of their identities
    bool noisy;      // many of the rows that go may come back the same
    const Expr *top; // a window whose only reader keeps the first rank
    Exprs windows;
    Indexes results; // of those, among its outputs
    Slicing slicing;

    NodeChange change;
    const ColumnStatistics *statistics; // of a scan, once they are read
    int asked[2];                       // how often its rows have been wanted, by side
    Rows *moments[2];
    Rows *arranged; // the rows that its arrangements were just started with
    Rows *whole;    // of DELTA_FIXED, and of a node whose memos were just started
};

struct Delta {
    Binder *binder;
    Plan *plan;
    Job *job;
    Arena *arena;
    Span span;
    int64_t owner;
    Output weight; // the one column that has it, in every relation that does
    const char *obstacle;
    bool dry_run; // nothing is run, and everything is taken to have changed, to see which indexes are wanted
    bool seeding;
    int64_t spent, budget;
    const char *gave_up; // why
    LIST(DeltaNode *) arranged;

    bool *used; // by column, up to `known_columns`; later ones are the engine's own
    int known_columns, parts;
    Map nodes[2]; // by relation: without positions, and with them
    Map unsorted; // relations that are known to have no order of their own
    DeltaNode *root;
};

// The rows that are wanted: those whose `columns` are not distinct from the `values` of a row of `keys`.
typedef struct {
    Rel *keys;
    Exprs columns, values;
    Expr *best; // if set, only the rows of each key that come first by this column are wanted
    bool descending;
} Probe;

// node.c
DeltaNode *node_of(Delta *d, const Rel *rel, bool in_order); // `in_order`: the reader will ask for node_position()
DeltaNode *node_add_input(Delta *d, DeltaNode *node, const Rel *rel);
Expr *node_identity(Delta *d, const DeltaNode *node); // as a column
// Gives `rel` the node's last columns: its position, if it has one, and its identity.
void node_label_rows(Delta *d, const DeltaNode *node, Rel *rel, Expr *position, Expr *identity);
Rel *node_apply(Delta *d, const DeltaNode *node, Rel *input, Rel *right);
Rel *node_apply_in_order(Delta *d, const DeltaNode *node, Rel *input, Rel *right); // ties are in order already
Rel *node_apply_arm(Delta *d, const DeltaNode *node, int arm, Rel *input);
bool delta_uses(const Delta *d, int column);
void delta_refuse(Delta *d, const char *obstacle);

bool pair_from(Delta *d, Expr *conjunct, const Rel *near, const Rel *far, Pair *out);

// position.c. A position is a value that sorts as the rows are taken to come.
Expr *node_position(Delta *d, const DeltaNode *node); // as a column
Expr *position_of(Delta *d, Exprs parts);             // by the first, then the second, and so on
SortKeys ascending(Delta *d, Exprs exprs);            // with NULL first
Expr *position_from(Delta *d, SortKeys keys);
Expr *position_within(Delta *d, const Rel *rel, Exprs inputs);      // of a row that is made of rows at those positions
Expr *source_position(Delta *d, const Rel *source);                 // among the rows of one call of a table function
Expr *source_column(Delta *d, const Rel *source, const char *name); // or NULL
bool rel_has_own_order(Delta *d, const Rel *rel);

// rewrite.c: the same relation in terms of those that have nodes, or itself.
const Rel *rel_simplified(Delta *d, const Rel *rel);
bool limit_is_needless(const Rel *rel);
Rel *rel_copy(Delta *d, const Rel *rel);

// subquery.c
const Rel *subqueries_separated(Delta *d, const Rel *rel); // their filters test what reads no outer column first
void leaves_find(Delta *d, DeltaNode *node);
// Finds the leaf's rows that `outer` needs, which is some rows of the node's input, or NULL for all.
bool leaf_probe(Delta *d, const Leaf *leaf, Rel *outer, Probe *out);
Rel *leaf_rows(Delta *d, const Leaf *leaf, Rel *rows); // some of its node's, as the shell reads them
// Gives `rel`, which is a copy of the node's, over other rows of each leaf.
Rel *leaves_replace(Delta *d, const DeltaNode *node, Rel *rel, Rel *const *replacements);

// snapshot.c: a node's rows at one side of the span. Without a probe they are all of them; with one, any true rows
// that include those wanted. These return NULL after an error.
Rel *rows_at(Delta *d, DeltaNode *node, Side side, const Probe *probe);
Rel *rows_computed(Delta *d, DeltaNode *node, Side side, const Probe *probe); // not from its own arrangements
bool threshold_at(Delta *d, DeltaNode *node, Side side, Value *out);
Rel *group_rows(Delta *d, DeltaNode *node, Side side, const Probe *probe);

// reach.c: how far down a probe can be carried.
Probe probe_for(Delta *d, const DeltaNode *node, int input, const Probe *probe); // the part for an input, if any
bool reaches_table(Delta *d, const DeltaNode *node, Expr *column);
double distinct_keys_in(Delta *d, DeltaNode *node, Exprs columns); // a guess
double rows_per_key(Delta *d, DeltaNode *node, Exprs columns);     // a guess
int64_t largest_table(Delta *d);                                   // how many rows it has
// Says that the node's rows will be asked for by these keys, and arranges it if no index can answer. With `whole`, an
// index must answer for all of them.
void node_expect(Delta *d, DeltaNode *node, Exprs keys, bool whole);
Exprs pairs_side(Delta *d, Pairs pairs, bool far);

// inner_join.c
bool is_inner_join(const Rel *rel); // or a filter of one
void make_inner_join(Delta *d, DeltaNode *node);
bool inner_join_differ(Delta *d, DeltaNode *node); // its inputs are settled
Rel *inner_join_at(Delta *d, DeltaNode *node, Side side, const Probe *probe);

// arrangement.c. Until arrangements_update(), the memos have the rows of the old side.
Arrangement *arrangement_add(Delta *d, DeltaNode *node, Exprs keys); // or one that it has already
Arrangement *arrangement_add_sorted(Delta *d, DeltaNode *node, SortKeys keys, int probed);
bool sort_keys_equal(SortKeys a, SortKeys b);
Arrangement *arrangement_of_first(Delta *d, DeltaNode *node, const Rel *sort);
const Arrangement *arrangement_for(const DeltaNode *node, const Probe *probe); // or NULL
Rel *arranged_rows(Delta *d, DeltaNode *node, const Arrangement *arrangement, Side side, const Probe *probe);
// The new side's rows whose one key is either of two values, or with `between` also those between them.
Rel *arranged_around(Delta *d, DeltaNode *node, const Arrangement *arrangement, const Value ends[2], bool between);
Rel *arranged_first(Delta *d, DeltaNode *node, const Arrangement *arrangement, Side side);
// A change with each row's key in the arrangement after its weight, in the order of those two.
Rel *in_arranged_order(Delta *d, const DeltaNode *node, const Arrangement *arrangement, Rel *change);
bool arrangement_start(Delta *d, const DeltaNode *node, const Arrangement *arrangement, Rows *rows);
int64_t arrangement_reach(const Arrangement *arrangement); // how many rows one for a LIMIT is started with
bool arrangements_update(Delta *d);                        // their nodes are settled

// result.c
bool delta_spend(Delta *d, int64_t cost);      // gives up if that is more than is left
bool delta_give_up(Delta *d, const char *why); // gives false

// differentiate.c and revisit.c
bool node_differ(Delta *d, DeltaNode *node);   // works out its change, once
bool node_settle(Delta *d, DeltaNode *node);   // and sets it aside as rows
bool differ_wholly(Delta *d, DeltaNode *node); // all its old rows go, and all its new ones come
bool differ_revisiting(Delta *d, DeltaNode *node);
bool change_is_noisy(const DeltaNode *node);
// Drops each row that went and came back the same. The others go to the rows of their side, which take as many of these
// as they have fields for: the node's outputs, the weight, and whether it is half of an update.
bool change_consolidate(Delta *d, const DeltaNode *node, Rows *const sides[2]);
bool change_take_rows(Delta *d, DeltaNode *node, Rows *rows);
bool change_add_side(Delta *d, DeltaNode *node, Side side, Rel *rows); // they went, or they came
Rel *rows_unchanged(Delta *d, DeltaNode *node, const Probe *probe);    // as rows_at(), of those that are on both sides
Rel *rows_throughout(Delta *d, DeltaNode *node, const Probe *probe);   // those and all of its change, with weights

// sets.c. Those that take rows or a relation give NULL for NULL.
bool has_rows(const Delta *d, const Rows *rows);
Rows *rows_for(Delta *d, Outputs outputs);
Rows *collect(Delta *d, Outputs outputs, Rel *rel); // they may be shared, and are not to be added to
Rel *source_of_rows(Delta *d, Outputs outputs, Rows *rows);
Rel *project_outputs(Delta *d, Rel *input, Outputs outputs);
Rel *rel_combined(Delta *d, Outputs outputs, Rels arms);           // NULL if there are none
Rel *rel_both(Delta *d, Outputs outputs, Rel *first, Rel *second); // of which a NULL has no rows
Rel *rel_sorted(Delta *d, Rel *rel, Exprs keys);
Rel *rel_without(Delta *d, const DeltaNode *node, Rel *rel, Rel *listed); // by identity; `listed` may be NULL
Expr *weight_column(Delta *d);
Expr *weight_constant(Delta *d, Weight weight);
Outputs with_weight(Delta *d, Outputs outputs);
Rel *rel_weighed(Delta *d, Outputs outputs, Rel *rel, Weight weight);
Rel *rel_on_side(Delta *d, Outputs outputs, Rel *weighted, Side side); // its rows that were there then
Rel *distinct_keys(Delta *d, Rel *keys, Exprs values);
Rel *rel_matching(Delta *d, Rel *rel, const Probe *probe);  // just the rows that are wanted
Probe probe_of(Delta *d, Rel *rows, Pairs pairs, bool far); // `far`: the rows' side
Probe probe_of_groups(Delta *d, const DeltaNode *node, Rel *input);
bool probe_has_null(Delta *d, const Probe *probe, bool *found); // a key of nothing but NULLs
void probe_add_null(Delta *d, Probe *probe);

// window.c. `ranks` is the last that its reader wants, or 0 for all.
bool window_plan_slices(Delta *d, DeltaNode *node, int64_t ranks); // false if the frames do not allow them
bool window_update(Delta *d, DeltaNode *node);

// totals.c and top_n.c. An update takes the input's change, which need not be settled, and gives the node its own.
bool aggregate_can_be_kept(const Expr *call);
Rows *totals_start(Delta *d, DeltaNode *node);
bool totals_update(Delta *d, DeltaNode *node);
Rows *top_n_start(Delta *d, DeltaNode *node);
bool top_n_update(Delta *d, DeltaNode *node);
