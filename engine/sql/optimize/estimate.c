// Guesses how many rows a relation has. Tests are taken to be independent, and values to be evenly spread.
#include "sql/optimize/pass.h"

// The shares of rows that pass a test of which nothing better is known.
#define EQUAL_SHARE 0.1
#define OTHER_SHARE (1.0 / 3)
enum { PRODUCED_ROWS = 1000, ELEMENTS_PER_ROW = 10 };

static Facts *facts_at(Optimizer *o, int column) {
    while (o->facts.count < o->plan->column_count) PUSH(o->arena, o->facts, (Facts){0});
    return &o->facts.items[column];
}

static void look_up(Optimizer *o, const Rel *scan) {
    const ColumnStatistics *statistics = statistics_read(&o->job->catalog, scan->table, o->arena);
    for (int i = 0; i < scan->outputs.count; i++) {
        Facts *facts = facts_at(o, scan->outputs.items[i].id);
        facts->scan = NULL;
        if (!statistics || i >= scan->table->columns.count) continue;
        const ColumnStatistics *own = &statistics[i];
        *facts = (Facts){NULL,
                         MAX(MIN(own->distinct, facts->rows), 1),
                         facts->rows,
                         own->nulls,
                         own->ranged,
                         (double)own->low,
                         (double)own->high};
    }
}

static Facts *facts_of(Optimizer *o, const Expr *column) {
    if (facts_at(o, column->column)->scan) look_up(o, facts_at(o, column->column)->scan);
    return facts_at(o, column->column);
}

// A function of columns has at most as many values as they have together.
static double distinct_values(Optimizer *o, Expr *expr, double fallback) {
    Exprs columns = {0};
    double count = 1;
    expr_collect_columns(o->arena, expr, &columns);
    FOR_EACH (column, columns) {
        const Facts *facts = facts_of(o, *column);
        count *= facts->distinct > 0 ? facts->distinct : facts->rows > 0 ? facts->rows : fallback;
    }
    return count;
}

static double share_equal(Optimizer *o, const Expr *expr) {
    return expr->kind == EXPR_COLUMN && facts_of(o, expr)->distinct > 0 ? 1 / facts_of(o, expr)->distinct : EQUAL_SHARE;
}

// With `narrowing`, the column's range shrinks, so that the two ends of a BETWEEN are not taken to be independent.
static double share_ordered(Optimizer *o, const Expr *test, bool narrowing) {
    int side = test->args.items[0]->kind != EXPR_COLUMN;
    const Expr *column = test->args.items[side], *bound = test->args.items[!side];
    if (column->kind != EXPR_COLUMN || bound->kind != EXPR_CONSTANT || !facts_of(o, column)->ranged) return OTHER_SHARE;
    Facts *facts = facts_of(o, column), cut = *facts;
    double limit = MAX(MIN((double)bound->value.n, facts->high), facts->low);
    *(ordering_wants_smaller(test, side) ? &cut.high : &cut.low) = limit;
    double share = (cut.high - cut.low + 1) / (facts->high - facts->low + 1);
    if (narrowing) {
        facts->low = cut.low;
        facts->high = cut.high;
    }
    return share;
}

static double share_passing(Optimizer *o, Expr *test, bool narrowing) {
    if (tested_early(test)) test = tested_early(test);
    if (test->kind != EXPR_CALL || (test->shared && test->weight == HEAVY)) return OTHER_SHARE;
    Exprs args = test->args;
    double share = 1;
    switch (test->function->opcode) {
    case OP_AND:
        FOR_EACH (part, args) share *= share_passing(o, *part, narrowing);
        return share;
    case OP_OR:
        FOR_EACH (part, args) share *= 1 - share_passing(o, *part, false);
        return 1 - share;
    case OP_NOT: return 1 - share_passing(o, args.items[0], false);
    case OP_IS_NULL:
        return args.items[0]->kind == EXPR_COLUMN && facts_of(o, args.items[0])->distinct > 0
                   ? facts_of(o, args.items[0])->nulls
                   : EQUAL_SHARE;
    case OP_IN: return MIN(share_equal(o, args.items[0]) * (args.count - 1), 1);
    case OP_SAME:
    case OP_EQUAL: return share_equal(o, args.items[args.items[0]->kind != EXPR_COLUMN]);
    case OP_UNEQUAL: return 1 - share_equal(o, args.items[0]);
    default: return expr_is_ordering(test) ? share_ordered(o, test, narrowing) : EQUAL_SHARE;
    }
}

// The keys of one side are taken to lie among those of the other. Several keys together have no more values than the
// smallest of their tables has rows, as is true of a foreign key.
double estimate_join(Optimizer *o, double left, double right, Exprs conjuncts) {
    double keys = 1, most = 1, smallest = MAX(left, right), share = 1;
    FOR_EACH (conjunct, conjuncts) {
        Exprs args = (*conjunct)->args;
        if (!expr_is_equality(*conjunct) || !(args.items[0]->has & args.items[1]->has & HAS_COLUMN)) {
            share *= share_passing(o, *conjunct, false);
            continue;
        }
        double values = MAX(distinct_values(o, args.items[0], MIN(left, right)),
                            distinct_values(o, args.items[1], MIN(left, right)));
        keys *= values;
        most = MAX(most, values);
        FOR_EACH (side, args)
            if ((*side)->kind == EXPR_COLUMN && facts_of(o, *side)->rows > 0)
                smallest = MIN(smallest, facts_of(o, *side)->rows);
    }
    return MAX(left * right * share / MAX(MIN(keys, smallest), most), 1);
}

static double rows_of_table(Optimizer *o, Rel *scan) {
    const ChangeRange *range = &scan->range;
    Mark mark = range->latest.version ? range->to : mark_at(&o->job->catalog, scan->table->id, LATEST);
    double rows = (double)mark.row_count;
    FOR_EACH (output, scan->outputs) *facts_at(o, output->id) = (Facts){.scan = scan, .rows = rows};
    if (scan->kind == REL_CHANGES)
        return (double)(mark.last_row - range->from.last_row +
                        MIN(2 * (mark.last_undo - range->from.last_undo), 2 * range->from.row_count));
    if (!scan->lookup) return rows;
    double share = estimate_rows(o, scan->inputs.items[0]);
    FOR_EACH (index, scan->lookup->columns) share *= share_equal(o, rel_column(o->plan, scan, *index));
    return rows * MIN(share, 1);
}

static double rows_of_source(const RowSource *source) {
    if (source->rows) return (double)source->rows->count;
    bool generator = !source->fields.count && source->args.count && source->args.items[0]->kind == EXPR_CONSTANT;
    return generator ? (double)source->args.items[0]->value.n : PRODUCED_ROWS;
}

static double rows_of_join(Optimizer *o, Rel *join) {
    double left = estimate_rows(o, join->inputs.items[0]), right = estimate_rows(o, join->inputs.items[1]);
    double rows = rel_is_lateral(join) ? left * ELEMENTS_PER_ROW
                                       : estimate_join(o, left, right, conjuncts_in(o, join->condition));
    if (join->first_match) rows = MIN(rows, left);
    return join->join == JOIN_LEFT ? MAX(rows, left) : rows;
}

static double rows_before_condition(Optimizer *o, Rel *rel) {
    if (rel->table) return rows_of_table(o, rel);
    if (rel->source) return rows_of_source(rel->source);
    double rows = rel->inputs.count ? estimate_rows(o, rel->inputs.items[0]) : 1, groups = 1;
    for (int i = 1; i < rel->inputs.count; i++) rows += estimate_rows(o, rel->inputs.items[i]);
    for (int i = 0; i < rel->key_count; i++) groups *= distinct_values(o, rel->outputs.items[i].expr, rows);
    if (rel->kind == REL_AGGREGATE) return MIN(rows, groups);
    return rel->limit >= 0 ? MIN(rows, (double)rel->limit) : rows;
}

// Its own columns take after those that they are made from.
static void describe_outputs(Optimizer *o, const Rel *rel) {
    for (int i = 0; !rel->table && i < rel->outputs.count; i++) {
        const Output *output = &rel->outputs.items[i];
        Expr *expr = rel->kind == REL_SHARED ? rel->inputs.items[0]->outputs.items[i].expr : output->expr;
        Facts facts = {.rows = rel->estimate};
        if (expr && expr->kind == EXPR_COLUMN)
            facts = *facts_of(o, expr);
        else if (expr && rel->kind == REL_COMPUTE)
            facts.distinct = MIN(distinct_values(o, expr, rel->estimate), rel->estimate);
        if (i < rel->key_count) facts.rows = rel->estimate;
        *facts_at(o, output->id) = facts;
    }
}

double estimate_rows(Optimizer *o, Rel *rel) {
    if (rel->estimate > 0) return rel->estimate;
    double rows = rel->kind == REL_JOIN ? rows_of_join(o, rel) : rows_before_condition(o, rel);
    if (rel->kind != REL_JOIN && rel->condition) rows *= share_passing(o, rel->condition, true);
    rel->estimate = MAX(MIN(rows, (double)INT64_MAX / 2), 1);
    describe_outputs(o, rel);
    return rel->estimate;
}
