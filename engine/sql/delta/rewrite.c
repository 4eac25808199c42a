// Leaves the engine fewer kinds of relation to know: DISTINCT becomes a grouping, and each conjunct that has a subquery
// becomes a filter of its own, above the others.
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

const Rel *rel_simplified(Delta *d, const Rel *rel) {
    if (rel->kind == REL_DISTINCT) return rel_group_as(d->plan, rel->inputs.items[0], rel->outputs);
    bool filters = rel->kind == REL_FILTER || (rel->kind == REL_JOIN && rel->join == JOIN_INNER);
    if (filters && rel->condition && (rel->condition->has & HAS_QUERY)) rel = lift_subqueries(d, rel);
    return subqueries_separated(d, rel);
}
