// Keeps a relation with several readers, such as a CTE, from computing rows that none of them wants.
//
// If one reader tests `year = 2001 AND total > 0` and the other `year = 2002`, the relation gets the filter
// `year = 2001 OR year = 2002`. There is one for each column that every reader tests, since each may go down to a
// different place. The readers keep their own filters.
#include "sql/optimize/pass.h"

enum { MOST_BRANCHES = 64 };

void note_reader_filter(Optimizer *o, const Rel *reader, Exprs conjuncts) {
    FOR_EACH (known, o->readers)
        if (known->rel == reader) known->conjuncts = conjuncts;
}

// What the reader asks of one column alone, in terms of the shared relation's input. NULL if it asks nothing.
static Expr *test_of_column(Optimizer *o, const Reader *reader, int place) {
    Exprs own = EXPRS(o->arena, rel_column(o->plan, reader->rel, place));
    Exprs origin = EXPRS(o->arena, reader->rel->inputs.items[0]->outputs.items[place].expr);
    Exprs tests = {0};
    FOR_EACH (conjunct, reader->conjuncts) {
        Exprs columns = {0};
        expr_collect_columns(o->arena, *conjunct, &columns);
        if (columns.count != 1 || !exprs_contain(own, columns.items[0])) continue;
        if (expr_may_fail(*conjunct) || ((*conjunct)->has & HAS_QUERY)) continue;
        PUSH(o->arena, tests, expr_substitute(o, *conjunct, own, origin));
    }
    return expr_all(o->plan, tests);
}

// NULL if some reader wants the column's every value.
static Expr *wanted_of_column(Optimizer *o, const Rel *shared, int place) {
    Exprs branches = {0};
    FOR_EACH (reader, o->readers) {
        if (reader->rel->inputs.items[0] != shared) continue;
        Expr *test = test_of_column(o, reader, place);
        if (!test || branches.count == MOST_BRANCHES) return NULL;
        if (!exprs_contain(branches, test)) PUSH(o->arena, branches, test);
    }
    if (!branches.count) return NULL;
    return branches.count == 1 ? branches.items[0] : expr_test(o->plan, "OR", branches);
}

void filter_for_readers(Optimizer *o, Rel *root) {
    Exprs conjuncts = {0};
    for (int place = 0; place < root->outputs.count; place++) {
        Expr *wanted = wanted_of_column(o, root, place);
        if (wanted) PUSH(o->arena, conjuncts, wanted);
    }
    root->inputs.items[0] = make_filter(o, root->inputs.items[0], conjuncts);
}
