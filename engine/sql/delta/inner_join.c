// Inner joins that follow one another, with their filter, are one node of many inputs. Rows of any input are carried
// along the equalities to the others, one input at a time and in the cheapest order. So it does not matter in which
// order the query names its tables.
//
// A changed row is joined with the partners that were there when it was: those that stayed, and those of its own
// weight. So one probe serves the rows that went and those that came, and no two rows are paired that never met.
#include "sql/delta/node.h"
#include "sql/optimize/condition.h"
#include "store/table.h"

bool is_inner_join(const Rel *rel) {
    FOR_EACH (output, rel->outputs)
        if (output->expr) return false;
    if (rel->condition && (rel->condition->has & (HAS_QUERY | HAS_VOLATILE))) return false;
    if (rel->kind == REL_FILTER) return rel->inputs.items[0]->kind == REL_JOIN && is_inner_join(rel->inputs.items[0]);
    return rel->kind == REL_JOIN && rel->join == JOIN_INNER && !rel_is_lateral(rel);
}

static void gather(Delta *d, const Rel *rel, Rels *inputs, Exprs *conjuncts) {
    FOR_EACH (input, rel->inputs) {
        if ((*input)->kind == REL_JOIN && is_inner_join(*input))
            gather(d, *input, inputs, conjuncts);
        else
            PUSH(d->arena, *inputs, *input);
    }
    factor_conjuncts(d->plan, rel->condition, conjuncts);
}

// The identities are paired as the query pairs its tables.
static Expr *identity_within(Delta *d, const DeltaNode *node, const Rel *rel, int *next) {
    Exprs parts = {0};
    FOR_EACH (input, rel->inputs)
        PUSH(d->arena, parts,
             (*input)->kind == REL_JOIN && is_inner_join(*input) ? identity_within(d, node, *input, next)
                                                                 : node_identity(d, node->inputs.items[(*next)++]));
    return rel->kind == REL_FILTER ? parts.items[0] : expr_call(d->binder, "IDENTITY OF", NOWHERE, parts);
}

static Indexes inputs_read(Delta *d, Rels inputs, Expr *expr) {
    Exprs columns = {0};
    Indexes read = {0};
    expr_collect_columns(d->arena, expr, &columns);
    for (int i = 0; i < inputs.count; i++)
        FOR_EACH (column, columns)
            if (indexes_find(read, i) < 0 && rel_has_column(inputs.items[i], (*column)->column))
                PUSH(d->arena, read, i);
    return read;
}

static void add_edge(Delta *d, DeltaNode *node, int from, int to, Pair pair) {
    Edge *edge = NULL;
    FOR_EACH (known, node->edges)
        if (known->from == from && known->to == to) edge = known;
    if (!edge) PUSH(d->arena, node->edges, (Edge){from, to});
    if (!edge) edge = &node->edges.items[node->edges.count - 1];
    PUSH(d->arena, edge->pairs, pair);
}

// A conjunct that reads one input goes to that input's `filters`.
static void place(Delta *d, DeltaNode *node, Rels inputs, Expr *expr, Exprs *filters) {
    Conjunct conjunct = {expr, inputs_read(d, inputs, expr), expr_may_fail(expr)};
    const int *read = conjunct.inputs.items;
    Pair pair;
    if (conjunct.inputs.count == 1) {
        PUSH(d->arena, filters[read[0]], conjunct.last ? true_or_fails(d->arena, expr) : expr);
        if (!conjunct.last) return;
    } else if (conjunct.inputs.count == 2 && pair_from(d, expr, inputs.items[read[0]], inputs.items[read[1]], &pair)) {
        add_edge(d, node, read[0], read[1], pair);
        add_edge(d, node, read[1], read[0], (Pair){pair.far, pair.near, pair.null_safe});
    }
    // These are what a join can search by, so they cannot wait.
    if (conjunct.inputs.count > 1 && (expr_is_equality(expr) || expr_is_ordering(expr) || expr_is(expr, OP_OR)))
        conjunct.last = false;
    PUSH(d->arena, node->conjuncts, conjunct);
}

void make_inner_join(Delta *d, DeltaNode *node) {
    Rel *flat = rel_copy(d, node->rel);
    Exprs conjuncts = {0};
    flat->kind = REL_JOIN;
    flat->join = JOIN_INNER;
    flat->inputs.count = 0;
    gather(d, node->rel, &flat->inputs, &conjuncts);
    Exprs *filters = NEW_ARRAY(d->arena, Exprs, flat->inputs.count);
    FOR_EACH (conjunct, conjuncts) place(d, node, flat->inputs, *conjunct, filters);
    for (int i = 0; i < flat->inputs.count; i++)
        node_add_input(d, node, rel_filter(d->plan, flat->inputs.items[i], expr_all(d->plan, filters[i])));
    bool *reached = NEW_ARRAY(d->arena, bool, flat->inputs.count);
    FOR_EACH (edge, node->edges) {
        node_expect(d, node->inputs.items[edge->to], pairs_side(d, edge->pairs, true), false);
        reached[edge->to] = true;
    }
    for (int i = 0; i < flat->inputs.count; i++)
        if (!reached[i]) node_expect(d, node->inputs.items[i], (Exprs){0}, false);

    conjuncts.count = 0;
    FOR_EACH (conjunct, node->conjuncts) PUSH(d->arena, conjuncts, conjunct->expr);
    flat->condition = expr_all(d->plan, conjuncts);
    node->kind = DELTA_INNER_JOIN;
    node->identity = identity_within(d, node, node->rel, &(int){0});
    node->rel = flat;
}

// The node's columns, from joined rows that are yet to pass `condition`.
static Rel *finished(Delta *d, const DeltaNode *node, Rel *joined, Expr *condition) {
    Outputs read = {node->outputs.items, node->outputs.count - 1 - node->positioned};
    Rel *rel = project_outputs(d, rel_filter(d->plan, joined, condition), read);
    node_label_rows(d, node, rel, node->position, node->identity);
    return rel;
}

static const Edge *cheapest_edge(Delta *d, const DeltaNode *node, const bool *joined) {
    Edge *best = NULL;
    int choices = 0;
    FOR_EACH (edge, node->edges)
        if (joined[edge->from] && !joined[edge->to]) {
            best = edge;
            choices++;
        }
    for (Edge *edge = node->edges.items + node->edges.count; choices > 1 && edge-- != node->edges.items;) {
        if (!joined[edge->from] || joined[edge->to]) continue;
        if (!edge->fan_out)
            edge->fan_out = rows_per_key(d, node->inputs.items[edge->to], pairs_side(d, edge->pairs, true));
        if (edge->fan_out <= best->fan_out) best = edge;
    }
    return best;
}

// The conjuncts that can be tested once `next` has been joined, and could not before. With -1, those that wait.
static Expr *tests_for(Delta *d, const DeltaNode *node, const bool *joined, int next) {
    Exprs tests = {0};
    FOR_EACH (conjunct, node->conjuncts) {
        bool waits = conjunct->last || !conjunct->inputs.count,
             due = next < 0 ? waits : !waits && indexes_find(conjunct->inputs, next) >= 0;
        FOR_EACH (input, conjunct->inputs) due &= joined[*input];
        if (due) PUSH(d->arena, tests, conjunct->expr);
    }
    return expr_all(d->plan, tests);
}

// The partners that the changed rows of the input `first` may have in `next`, and in `*test` which of them met. The
// changed rows of an earlier input are left out, since its own turn has found those results.
static Rel *partners_of_change(Delta *d, DeltaNode *node, int first, int next, const Probe *probe, Expr **test) {
    DeltaNode *other = node->inputs.items[next];
    if (next < first || !other->change.rel) return project_outputs(d, rows_unchanged(d, other, probe), other->outputs);
    Rel *rel = project_outputs(d, rows_throughout(d, other, probe), other->outputs);
    TRY(rel);
    Expr *sum =
        CALL_OF(d->binder, "+", NOWHERE, weight_column(d), rel_add(d->plan, rel, d->weight.type, weight_column(d)));
    Expr *met = CALL_OF(d->binder, "<>", NOWHERE, sum, expr_int(d->arena, 0));
    *test = *test ? expr_all(d->plan, EXPRS(d->arena, met, *test)) : met;
    return rel;
}

// Joins rows of the input `first` with all the others: either its change, or some rows that it had on one side.
static Rel *extend(Delta *d, DeltaNode *node, int first, Rows *rows, const Side *side) {
    TRY(rows);
    bool *joined = NEW_ARRAY(d->arena, bool, node->inputs.count);
    Outputs columns = side ? node->inputs.items[first]->outputs : node->inputs.items[first]->weighted;
    Outputs result = side ? node->outputs : node->weighted;
    Rel *rel = NULL;
    joined[first] = true;
    for (int count = 1; count < node->inputs.count; count++) {
        TRY(count == 1 || (rows = collect(d, columns, rel)));
        if (!rows->count) return source_of_rows(d, result, rows_for(d, result));
        const Edge *edge = cheapest_edge(d, node, joined);
        int next = edge ? edge->to : (int)((bool *)memchr(joined, false, (size_t)node->inputs.count) - joined);
        DeltaNode *other = node->inputs.items[next];
        Rel *so_far = source_of_rows(d, columns, rows);
        Probe probe = edge ? probe_of(d, so_far, edge->pairs, false) : (Probe){0};
        joined[next] = true;
        Expr *test = tests_for(d, node, joined, next);
        Rel *partners = side ? project_outputs(d, rows_at(d, other, *side, &probe), other->outputs)
                             : partners_of_change(d, node, first, next, &probe, &test);
        TRY(partners);
        rel = rel_join(d->plan, JOIN_INNER, so_far, partners, test);
        columns = (Outputs){rel->outputs.items, columns.count + other->outputs.count};
    }
    rel = finished(d, node, rel, tests_for(d, node, joined, -1));
    if (!side) PUSH(d->arena, rel->outputs, d->weight);
    return rel;
}

bool inner_join_differ(Delta *d, DeltaNode *node) {
    for (int i = 0; d->dry_run && i < node->edges.count; i++) {
        const Edge *edge = &node->edges.items[i];
        Outputs from = node->inputs.items[edge->from]->outputs;
        Probe probe = probe_of(d, source_of_rows(d, from, rows_for(d, from)), edge->pairs, false);
        TRY(rows_at(d, node->inputs.items[edge->to], NEW, &probe));
    }
    Rels arms = {0};
    for (int i = 0; i < node->inputs.count; i++) {
        Rows *changed = node->inputs.items[i]->change.rows;
        if (!changed) continue;
        Rel *arm = extend(d, node, i, changed, NULL);
        TRY(arm);
        PUSH(d->arena, arms, arm);
    }
    node->change.rel = rel_combined(d, node->weighted, arms);
    return true;
}

// It starts from the input in which the probe's keys are the most telling.
Rel *inner_join_at(Delta *d, DeltaNode *node, Side side, const Probe *probe) {
    Probe best = {0};
    double most = 0;
    int first = 0;
    for (int i = 0; i < node->inputs.count; i++) {
        Probe part = probe_for(d, node, i, probe);
        double keys = part.columns.count ? distinct_keys_in(d, node->inputs.items[i], part.columns) : 0;
        // The tables may grow to favour another input, and without an owner its index could not be made then.
        if (keys > 0 && d->dry_run && !d->owner) TRY(rows_at(d, node->inputs.items[i], side, &part));
        if (keys > most) {
            most = keys;
            best = part;
            first = i;
        }
    }
    DeltaNode *driver = node->inputs.items[first];
    if (best.columns.count)
        return extend(d, node, first, collect(d, driver->outputs, rows_at(d, driver, side, &best)), &side);
    Rel *all = NULL;
    FOR_EACH (input, node->inputs) {
        Rel *rows = rows_at(d, *input, side, NULL);
        TRY(rows);
        all = all ? rel_join(d->plan, JOIN_INNER, all, rows, NULL) : rows;
    }
    return finished(d, node, all, node->rel->condition);
}
