// Takes a join of many inputs apart into joins of two. It goes greedily: of the pairs that a condition ties together,
// the one with the fewest rows is joined first. The smaller side goes on the right, which is kept in memory.
#include "sql/optimize/pass.h"

// Inputs this small keep the order in which they were written, and so do their rows. So do this many inputs.
enum { FEW_ROWS = 1000, MOST_ORDERED = 64 };

typedef struct {
    Expr *expr; // NULL once it has been placed
    Indexes inputs;
} Predicate;

typedef struct {
    Optimizer *optimizer;
    Rels parts;  // by input: the joins so far, each at the place of its first input; NULL at the others
    int *places; // by input: where its part is
    LIST(Predicate) predicates;
} Graph;

// Whether the predicate reads exactly two parts, and which.
static bool ties(const Graph *g, const Predicate *predicate, int pair[2]) {
    if (!predicate->expr) return false;
    pair[0] = INT32_MAX;
    pair[1] = -1;
    FOR_EACH (input, predicate->inputs) {
        pair[0] = MIN(pair[0], g->places[*input]);
        pair[1] = MAX(pair[1], g->places[*input]);
    }
    FOR_EACH (input, predicate->inputs)
        if (!ONE_OF(g->places[*input], pair[0], pair[1])) return false;
    return pair[0] != pair[1];
}

static Exprs between(Graph *g, const int pair[2], bool placing) {
    Exprs conjuncts = {0};
    FOR_EACH (predicate, g->predicates) {
        int own[2];
        if (!ties(g, predicate, own) || own[0] != pair[0] || own[1] != pair[1]) continue;
        PUSH(g->optimizer->arena, conjuncts, predicate->expr);
        if (placing) predicate->expr = NULL;
    }
    return conjuncts;
}

static double rows_at(Graph *g, int place) {
    return estimate_rows(g->optimizer, g->parts.items[place]);
}

// Where nothing ties any two parts, the first two are joined, or the smallest two.
static void choose_unrelated(Graph *g, bool as_written, int best[2]) {
    int found[2] = {-1, -1};
    for (int round = 0; round < 2; round++)
        for (int place = 0; place < g->parts.count; place++)
            if (g->parts.items[place] && place != found[0] &&
                (found[round] < 0 || (!as_written && rows_at(g, place) < rows_at(g, found[round]))))
                found[round] = place;
    best[0] = MIN(found[0], found[1]);
    best[1] = MAX(found[0], found[1]);
}

static void choose_pair(Graph *g, bool as_written, int best[2]) {
    double least = -1;
    FOR_EACH (predicate, g->predicates) {
        int pair[2];
        if (!ties(g, predicate, pair)) continue;
        double cost =
            as_written ? (double)pair[0] * g->parts.count + pair[1]
                       : estimate_join(g->optimizer, rows_at(g, pair[0]), rows_at(g, pair[1]), between(g, pair, false));
        if (least < 0 || cost < least) {
            least = cost;
            best[0] = pair[0];
            best[1] = pair[1];
        }
    }
    if (least < 0) choose_unrelated(g, as_written, best);
}

static void join_pair(Graph *g, const int pair[2]) {
    Optimizer *o = g->optimizer;
    bool swap = rows_at(g, pair[1]) > MAX(rows_at(g, pair[0]), FEW_ROWS);
    g->parts.items[pair[0]] = make_join(o, JOIN_INNER, g->parts.items[pair[swap]], g->parts.items[pair[!swap]],
                                        expr_all(o->plan, between(g, pair, true)));
    g->parts.items[pair[1]] = NULL;
    for (int i = 0; i < g->parts.count; i++)
        if (g->places[i] == pair[1]) g->places[i] = pair[0];
}

Rel *order_joins(Optimizer *o, Rel *rel) {
    rewrite_inputs(o, rel, order_joins);
    if (!is_plain_join(rel)) return rel;
    Graph g = {o, rel->inputs, NEW_ARRAY(o->arena, int, rel->inputs.count)};
    Exprs conjuncts = conjuncts_in(o, rel->condition);
    bool as_written = true;
    for (int i = 0; i < g.parts.count; i++) {
        g.places[i] = i;
        as_written &= rows_at(&g, i) <= FEW_ROWS;
    }
    FOR_EACH (conjunct, conjuncts) {
        Predicate predicate = {*conjunct};
        Exprs columns = {0};
        expr_collect_columns(o->arena, *conjunct, &columns);
        FOR_EACH (column, columns)
            for (int i = 0; i < g.parts.count; i++)
                if (rel_provides(g.parts.items[i], (*column)->column)) PUSH(o->arena, predicate.inputs, i);
        PUSH(o->arena, g.predicates, predicate);
    }
    // Even small inputs can multiply into many rows.
    double product = 1;
    for (int i = 0; i < g.parts.count; i++) product *= rows_at(&g, i);
    as_written = (as_written && product <= (double)FEW_ROWS * FEW_ROWS) || g.parts.count > MOST_ORDERED;
    for (int left = g.parts.count; left > 1; left--) {
        int pair[2];
        choose_pair(&g, as_written, pair);
        join_pair(&g, pair);
    }
    return g.parts.items[0];
}
