// Carries the keys of one side of a join down the other, to the scans, before those start. A scan then looks the keys
// up in an index, or leaves out most other rows by a Bloom filter.
#include "sql/execute/operator.h"
#include "sql/optimize/optimize.h"
#include "value/key.h"

// What a column of the operator is in one of its inputs, or NULL if that input's rows may not be dropped by it.
static Expr *column_beneath(const Operator *op, int input, Expr *column) {
    const Rel *rel = op->rel, *beneath = rel->inputs.items[input];
    int own = rel_column_index(rel, column->column);
    if (rel->kind == REL_UNION_ALL) return rel_column(&op->executor->plan, beneath, own);
    if (own >= 0) {
        Expr *origin = rel->outputs.items[own].expr;
        return origin && origin->kind == EXPR_COLUMN ? origin : NULL;
    }

    if (rel->kind != REL_JOIN) return column;
    bool inner = rel->join == JOIN_INNER;
    if (rel_provides(beneath, column->column)) return !input || (inner && !rel->first_match) ? column : NULL;
    // What holds for one side of an equality holds for the other.
    for (int i = 0; inner && rel->lookups.count == 1 && i < rel->lookups.items[0].keys.count; i++) {
        const JoinPair *pair = &rel->lookups.items[0].keys.items[i];
        Expr *near = input ? pair->right : pair->left, *far = input ? pair->left : pair->right;
        if (near->kind == EXPR_COLUMN && expr_equal(far, column)) return near;
    }
    return NULL;
}

// Whether its results for some rows are the same when others are left out.
static bool lets_through(const Operator *op) {
    const Rel *rel = op->rel;
    FOR_EACH (output, rel->outputs) TRY(!output->expr || !(output->expr->has & HAS_VOLATILE));
    TRY(!rel->condition || !(rel->condition->has & HAS_VOLATILE));
    // A scan may give some rows of other keys. Only the hashed aggregate knows to drop the partial groups of those.
    if (rel->kind == REL_AGGREGATE) return op->class == &AGGREGATE_OPERATOR;
    return rel->limit < 0 && !rel->offset &&
           ONE_OF(rel->kind, REL_PROJECT, REL_FILTER, REL_COMPUTE, REL_JOIN, REL_UNION_ALL, REL_SORT);
}

void operator_narrow(Operator *op, Narrowing narrowing) {
    Arena *arena = &op->executor->arena;
    assert(!op->started);
    if (op->rel->table) PUSH(arena, op->narrowings, narrowing);
    for (int input = 0; input < op->inputs.count && lets_through(op); input++) {
        Narrowing part = {narrowing.keys};
        for (int i = 0; i < narrowing.columns.count; i++) {
            Expr *column = column_beneath(op, input, narrowing.columns.items[i]);
            if (!column) continue;
            PUSH(arena, part.columns, column);
            PUSH(arena, part.places, narrowing.places.items[i]);
        }
        if (!part.columns.count) continue;
        if (op->rel->kind == REL_AGGREGATE) PUSH(arena, op->narrowings, part);
        operator_narrow(op->inputs.items[input], part);
    }
}

bool narrowing_each(Executor *x, const Narrowing *narrowing, bool (*visit)(const Value *, void *), void *context) {
    Value *row = NEW_ARRAY(&x->arena, Value, narrowing->keys->fields.count);
    Value *values = NEW_ARRAY(&x->arena, Value, narrowing->places.count);
    SCOPED_CURSOR(cursor, narrowing->keys);
    Step step;
    while ((step = row_cursor_next(&cursor, row, x->job->error)) == STEP_ROW) {
        for (int i = 0; i < narrowing->places.count; i++) values[i] = row[narrowing->places.items[i]];
        TRY(executor_tick(x) && visit(values, context));
    }
    return step == STEP_END;
}

typedef struct {
    Exprs columns;
    HashTable *set;
    Rows *distinct;
    Buffer *key;
    Error *error;
} Collector;

static bool collect_key(const Value *values, void *context) {
    const Collector *c = context;
    c->key->size = 0;
    for (int i = 0; i < c->columns.count; i++) key_encode(c->key, c->columns.items[i]->type, &values[i]);
    return !hash_add(c->set, text_in(c->key)) || !c->distinct || rows_add(c->distinct, values, c->error);
}

bool narrowing_collect(Executor *x, const Narrowing *narrowing, HashTable *set, Rows *distinct) {
    SCOPED_BUFFER(key);
    return narrowing_each(x, narrowing, collect_key,
                          &(Collector){narrowing->columns, set, distinct, &key, x->job->error});
}
