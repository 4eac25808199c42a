// Leaves the engine fewer kinds of relation to know: DISTINCT, EXCEPT and INTERSECT become groupings, and a join's
// condition holds the equalities that WHERE has for it and none of its subqueries.
#include "sql/delta/shape.h"

Rel *rel_copy(Delta *d, const Rel *rel) {
    Rel *copy = rel_new(d->plan, rel->kind, NULL);
    int number = copy->number;
    *copy = *rel;
    copy->number = number;
    copy->inputs = (Rels){0};
    copy->outputs = (Outputs){0};
    FOR_EACH (input, rel->inputs) PUSH(d->arena, copy->inputs, *input);
    FOR_EACH (output, rel->outputs) PUSH(d->arena, copy->outputs, *output);
    return copy;
}

// Groups by the input's first columns, which come out as `outputs`.
static Rel *group_as(Delta *d, Rel *input, Outputs outputs) {
    Rel *group = rel_new(d->plan, REL_AGGREGATE, input);
    for (int i = 0; i < outputs.count; i++)
        PUSH(d->arena, group->outputs,
             (Output){outputs.items[i].id, outputs.items[i].type, rel_column(d->plan, input, i)});
    group->key_count = outputs.count;
    return group;
}

static Rel *count_arms(Delta *d, const Rel *rel) {
    Binder *b = d->binder;
    Rels arms = {0};
    FOR_EACH (input, rel->inputs) {
        Rel *arm = rel_passing(d->plan, REL_PROJECT, *input);
        rel_add(d->plan, arm, type_number(9, 0), expr_int(d->arena, arms.count));
        PUSH(d->arena, arms, arm);
    }
    Rel *all = rel_combine(d->plan, REL_UNION_ALL, arms), *group = group_as(d, all, rel->outputs);
    Exprs conjuncts = {0};
    for (int i = 0; i < arms.count; i++) {
        Expr *count = expr_aggregate(
            b, "COUNT_IF",
            CALL_OF(b, "=", NOWHERE, rel_column(d->plan, all, rel->outputs.count), expr_int(d->arena, i)));
        PUSH(d->arena, conjuncts,
             CALL_OF(b, i && rel->kind == REL_EXCEPT ? "=" : ">", NOWHERE, rel_add(d->plan, group, count->type, count),
                     expr_int(d->arena, 0)));
    }
    Rel *kept = rel_filter(d->plan, group, expr_all(d->plan, conjuncts));
    kept->outputs.count = rel->outputs.count;
    return kept;
}

static Rel *push_equality(Delta *d, Rel *rel, Expr *conjunct) {
    Pair pair;
    if (rel->kind != REL_JOIN) return rel;
    bool inner = rel->join == JOIN_INNER && !rel_is_lateral(rel);
    if (inner && pair_from(d, conjunct, rel->inputs.items[0], rel->inputs.items[1], &pair)) {
        Rel *copy = rel_copy(d, rel);
        copy->condition = rel->condition ? CALL_OF(d->binder, "AND", NOWHERE, rel->condition, conjunct) : conjunct;
        return copy;
    }
    for (int side = 0; side < 1 + inner; side++) {
        Rel *input = rel->inputs.items[side];
        Rel *pushed = expr_reads_only(d->arena, conjunct, input) ? push_equality(d, input, conjunct) : input;
        if (pushed == input) continue;
        Rel *copy = rel_copy(d, rel);
        copy->inputs.items[side] = pushed;
        return copy;
    }
    return rel;
}

static const Rel *push_equalities(Delta *d, const Rel *filter) {
    Exprs conjuncts = {0};
    Rel *input = filter->inputs.items[0];
    conjuncts_of(d->arena, filter->condition, &conjuncts);
    FOR_EACH (conjunct, conjuncts) input = push_equality(d, input, *conjunct);
    if (input == filter->inputs.items[0]) return filter;
    Rel *copy = rel_copy(d, filter);
    copy->inputs.items[0] = input;
    return copy;
}

static Rel *lift_subqueries(Delta *d, const Rel *join) {
    Exprs conjuncts = {0}, plain = {0}, lifted = {0};
    conjuncts_of(d->arena, join->condition, &conjuncts);
    FOR_EACH (conjunct, conjuncts) {
        Exprs *list = (*conjunct)->has & HAS_QUERY ? &lifted : &plain;
        PUSH(d->arena, *list, *conjunct);
    }
    Rel *copy = rel_copy(d, join);
    copy->condition = expr_all(d->plan, plain);
    return rel_filter(d->plan, copy, expr_all(d->plan, lifted));
}

const Rel *rel_simplified(Delta *d, const Rel *rel) {
    switch (rel->kind) {
    case REL_DISTINCT: return group_as(d, rel->inputs.items[0], rel->outputs);
    case REL_EXCEPT:
    case REL_INTERSECT: return count_arms(d, rel);
    case REL_FILTER: return push_equalities(d, rel);
    case REL_JOIN:
        return rel->join == JOIN_INNER && rel->condition && (rel->condition->has & HAS_QUERY) ? lift_subqueries(d, rel)
                                                                                              : rel;
    default: return rel;
    }
}
