// Fixes the order of rows wherever it can show in a result.
//
// LISTAGG, a tie in MAX_BY or ROW_NUMBER, a sum of FLOATs and the spelling of a group's key all depend on the order in
// which rows come. A row that is to be removed is found by computing it again, often from other indexes and in other
// company, and it must come out just as it did. So the input of such a step is sorted by its rows' positions.
//
// Positions follow the order that the query would naturally have: a table's rows as they were inserted, a join's by
// the left row and then the right, a union's arm by arm. Identities sort in that way too, and serve as positions,
// unless an ORDER BY or a table function is beneath. Then each row carries its position in a column.
#include "sql/delta/node.h"
#include "sql/plan/identity.h"

Expr *position_from(Delta *d, SortKeys keys) {
    Exprs args = {0};
    FOR_EACH (key, keys) {
        PUSH(d->arena, args, key->expr);
        PUSH(d->arena, args, expr_int(d->arena, key->direction.descending));
        PUSH(d->arena, args, expr_int(d->arena, key->direction.nulls_first));
    }
    return expr_call(d->binder, "POSITION OF", NOWHERE, args);
}

static void add_ascending(Delta *d, SortKeys *keys, Exprs exprs) {
    FOR_EACH (expr, exprs) PUSH(d->arena, *keys, (SortKey){*expr, {.nulls_first = true}});
}

SortKeys ascending(Delta *d, Exprs exprs) {
    SortKeys keys = {0};
    add_ascending(d, &keys, exprs);
    return keys;
}

Expr *position_of(Delta *d, Exprs parts) {
    return position_from(d, ascending(d, parts));
}

Expr *position_within(Delta *d, const Rel *rel, Exprs inputs) {
    SortKeys keys = {0};
    FOR_EACH (key, rel->order) PUSH(d->arena, keys, *key);
    if (!keys.count && inputs.count == 1) return inputs.items[0];
    add_ascending(d, &keys, inputs);
    return position_from(d, keys);
}

Expr *source_column(Delta *d, const Rel *source, const char *name) {
    for (int i = 0; i < source->source->fields.count; i++)
        if (same(source->source->fields.items[i].name, name)) return rel_column(d->plan, source, i);
    return NULL;
}

Expr *source_position(Delta *d, const Rel *source) {
    if (source->source->portable) { // FLATTEN and its kin, and not a user's function with the same columns
        Expr *path = source_column(d, source, "PATH");
        if (path) return CALL_OF(d->binder, "PATH POSITION", NOWHERE, path);
        return source_column(d, source, "INDEX");
    }
    return expr_int(d->arena, 0);
}

Expr *node_position(Delta *d, const DeltaNode *node) {
    return rel_column(d->plan, &(Rel){.outputs = node->outputs}, node->outputs.count - 1 - node->positioned);
}

bool rel_has_own_order(Delta *d, const Rel *rel) {
    if (rel->order.count || rel_is_lateral(rel)) return true;
    if (rel->kind == REL_AGGREGATE || rel->kind == REL_DISTINCT) return false;
    if (map_get(&d->unsorted, KEY_OF(rel->number))) return false;
    FOR_EACH (input, rel->inputs)
        if (rel_has_own_order(d, *input)) return true;
    map_add(&d->unsorted, KEY_OF(rel->number));
    return false;
}
