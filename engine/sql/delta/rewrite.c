// Leaves the engine fewer kinds of relation to know, and fewer rows to follow. DISTINCT becomes a grouping. Each
// conjunct that has a subquery becomes a filter of its own, above the others. A filter goes beneath an outer join where
// it can.
#include "sql/delta/node.h"
#include "sql/optimize/condition.h"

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

// Of a filter or an inner join. What may fail keeps its place behind a subquery, which may be its guard.
static const Rel *lift_subqueries(Delta *d, const Rel *rel) {
    Exprs conjuncts = {0}, plain = {0}, lifted = {0};
    factor_conjuncts(d->plan, rel->condition, &conjuncts);
    if (rel->kind == REL_FILTER && conjuncts.count == 1) return rel;
    FOR_EACH (conjunct, conjuncts) {
        bool waits = lifted.count && !expr_is_equality(*conjunct) && expr_may_fail(*conjunct);
        Exprs *list = waits || ((*conjunct)->has & HAS_QUERY) ? &lifted : &plain;
        PUSH(d->arena, *list, *conjunct);
    }
    Rel *top = rel->kind == REL_FILTER ? rel_filter(d->plan, rel->inputs.items[0], expr_all(d->plan, plain))
                                       : rel_join(d->plan, JOIN_INNER, rel->inputs.items[0], rel->inputs.items[1],
                                                  expr_all(d->plan, plain));
    FOR_EACH (conjunct, lifted) top = rel_filter(d->plan, top, *conjunct);
    top->outputs = (Outputs){rel->outputs.items, rel->outputs.count};
    return top;
}

// Tests of a left join's left side go there, as far as no conjunct that stays is their guard.
static const Rel *lower_filter(Delta *d, const Rel *filter) {
    const Rel *join = filter->inputs.items[0];
    if (join->kind != REL_JOIN || join->join != JOIN_LEFT) return filter;
    Exprs conjuncts = {0}, lowered = {0}, staying = {0};
    factor_conjuncts(d->plan, filter->condition, &conjuncts);
    FOR_EACH (item, conjuncts) {
        Expr *conjunct = *item;
        bool moves =
            !(conjunct->has & (HAS_QUERY | HAS_VOLATILE)) && expr_reads_only(d->arena, conjunct, join->inputs.items[0]);
        bool guarded = staying.count && expr_may_fail(conjunct);
        if (moves) PUSH(d->arena, lowered, guarded ? true_or_fails(d->arena, conjunct) : conjunct);
        if (!moves || guarded) PUSH(d->arena, staying, conjunct);
    }
    if (!lowered.count) return filter;
    Rel *left = rel_filter(d->plan, join->inputs.items[0], expr_all(d->plan, lowered));
    Rel *narrowed = rel_copy(d, join);
    narrowed->inputs.items[0] = left;
    Rel *top = staying.count ? rel_filter(d->plan, narrowed, expr_all(d->plan, staying))
                             : rel_new(d->plan, REL_PROJECT, narrowed);
    top->outputs = (Outputs){filter->outputs.items, filter->outputs.count};
    return top;
}

static bool has_one_row_at_most(const Rel *rel) {
    if (rel->kind == REL_ONE_ROW || (rel->kind == REL_AGGREGATE && !rel->key_count)) return true;
    if (!rel->inputs.count || rel->kind == REL_UNION_ALL) return false;
    FOR_EACH (input, rel->inputs)
        if (!has_one_row_at_most(*input)) return false;
    return true;
}

bool limit_is_needless(const Rel *rel) {
    return rel->limit > 0 && !rel->offset && has_one_row_at_most(rel);
}

const Rel *rel_simplified(Delta *d, const Rel *rel) {
    if (rel->kind == REL_DISTINCT) return rel_group_as(d->plan, rel->inputs.items[0], rel->outputs);
    if (limit_is_needless(rel)) {
        Rel *unlimited = rel_copy(d, rel);
        unlimited->limit = -1;
        rel = unlimited;
    }
    bool filters = rel->kind == REL_FILTER || (rel->kind == REL_JOIN && rel->join == JOIN_INNER);
    if (filters && rel->condition && (rel->condition->has & HAS_QUERY)) rel = lift_subqueries(d, rel);
    if (rel->kind == REL_FILTER) rel = lower_filter(d, rel);
    return subqueries_separated(d, rel);
}
