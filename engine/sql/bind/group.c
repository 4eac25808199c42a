// GROUP BY. Keys and the arguments of aggregates are computed first, as plain columns. Several grouping sets are a
// union of one aggregation for each.
#include "base/syntax/lexer.h"
#include "sql/bind/binder.h"

typedef struct {
    Binder *binder;
    const Rel *input;
    Exprs keys, aggregates;
    Outputs outputs; // the keys, then the aggregates
} Grouping;

static Expr *reference(Grouping *grouping, int index) {
    return rel_column(&grouping->binder->plan, &(Rel){.outputs = grouping->outputs}, index);
}

static int key_index(const Grouping *grouping, const Expr *expr) {
    for (int i = 0; i < grouping->keys.count; i++)
        if (expr_equal(grouping->keys.items[i], expr)) return i;
    return -1;
}

static Expr *not_grouped(Grouping *grouping, const Expr *column, Position at) {
    Binder *b = grouping->binder;
    return BIND_NULL(b, at, "%s is not a valid group by expression: it is neither in GROUP BY nor inside an aggregate",
                     column->name ? name_text(b->arena, column->name) : "a column that this reads");
}

static Expr *lift_aggregate(Expr *part, void *context) {
    Grouping *grouping = context;
    Binder *b = grouping->binder;
    int index = part->has ? key_index(grouping, part) : -1;
    if (index >= 0) return expr_cast(b, reference(grouping, index), part->type);
    if (part->kind == EXPR_COLUMN && rel_has_column(grouping->input, part->column))
        return not_grouped(grouping, part, part->at);
    FOR_EACH (column, part->outer)
        if (rel_has_column(grouping->input, (*column)->column) && key_index(grouping, *column) < 0)
            return not_grouped(grouping, *column, part->at);
    if (part->kind != EXPR_AGGREGATE) return part;
    for (index = 0; index < grouping->aggregates.count && !expr_equal(grouping->aggregates.items[index], part);)
        index++;
    if (index == grouping->aggregates.count) {
        PUSH(b->arena, grouping->aggregates, part);
        PUSH(b->arena, grouping->outputs, (Output){b->plan.column_count++, part->type, NULL});
    }
    return reference(grouping, grouping->keys.count + index);
}

static bool in_set(Indexes set, int key) {
    FOR_EACH (member, set)
        if (*member == key) return true;
    return false;
}

// GROUPING(a, b) has a bit for each of its keys that the set leaves out.
static Expr *grouping_bits(Grouping *grouping, const Expr *call, Indexes set) {
    int64_t bits = 0;
    FOR_EACH (argument, call->args) {
        int key = key_index(grouping, *argument);
        if (key < 0) return BIND_NULL(grouping->binder, call->at, "the arguments of GROUPING must be in GROUP BY");
        bits = (bits << 1 | !in_set(set, key)) & INT32_MAX;
    }
    return expr_constant(grouping->binder->arena, call->type, value_int(bits));
}

static Rel *aggregate_set(Grouping *grouping, Rel *prepared, Exprs keys, Exprs aggregates, Indexes set) {
    Binder *b = grouping->binder;
    Rel *rel = rel_new(&b->plan, REL_AGGREGATE, prepared);
    Exprs results = {0};
    for (int i = 0; i < keys.count; i++) {
        Expr *key = keys.items[i];
        PUSH(b->arena, results,
             in_set(set, i) ? rel_add(&b->plan, rel, key->type, key) : expr_constant(b->arena, key->type, NULL_VALUE));
    }
    rel->key_count = rel->outputs.count;
    for (int i = 0; i < aggregates.count; i++) {
        Expr *call = aggregates.items[i];
        Expr *result = call->function->step ? rel_add(&b->plan, rel, call->type, call)
                                            : grouping_bits(grouping, grouping->aggregates.items[i], set);
        TRY(result);
        PUSH(b->arena, results, result);
    }
    return rel_project(&b->plan, rel, results);
}

bool bind_grouping(Binder *b, Rel **rel, Exprs keys, const Indexes *sets, int set_count, Exprs exprs) {
    Grouping grouping = {.binder = b, .input = *rel, .keys = keys};
    // A key that is a column keeps its number, under which correlated subqueries know it.
    FOR_EACH (key, keys) {
        bool own = (*key)->kind == EXPR_COLUMN && rel_has_column(*rel, (*key)->column);
        PUSH(b->arena, grouping.outputs, (Output){own ? (*key)->column : b->plan.column_count++, (*key)->type, NULL});
    }
    FOR_EACH (expr, exprs) TRY(*expr = expr_rewrite(b->arena, *expr, lift_aggregate, &grouping));

    Rel *prepared = rel_new(&b->plan, REL_PROJECT, *rel);
    Exprs stored_keys = {0}, aggregates = {0};
    FOR_EACH (key, keys) PUSH(b->arena, stored_keys, rel_add(&b->plan, prepared, (*key)->type, *key));
    FOR_EACH (call, grouping.aggregates) {
        Exprs args = {0};
        FOR_EACH (argument, (*call)->args)
            PUSH(b->arena, args,
                 (*argument)->kind == EXPR_CONSTANT ? *argument
                                                    : rel_add(&b->plan, prepared, (*argument)->type, *argument));
        PUSH(b->arena, aggregates, expr_copy(b->arena, *call, args));
    }
    Rels arms = {0};
    for (int i = 0; i < set_count; i++) {
        PUSH(b->arena, arms, aggregate_set(&grouping, prepared, stored_keys, aggregates, sets[i]));
        TRY(arms.items[i]);
    }
    *rel = set_count == 1 ? arms.items[0] : rel_union(&b->plan, arms);
    for (int i = 0; i < grouping.outputs.count; i++) (*rel)->outputs.items[i].id = grouping.outputs.items[i].id;
    return true;
}
