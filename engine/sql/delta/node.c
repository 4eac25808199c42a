// From a plan to nodes, and from a node back to a relation over other inputs.
#include "sql/delta/node.h"
#include "sql/optimize/condition.h"

bool delta_uses(const Delta *d, int column) {
    return column >= d->known_columns || d->used[column];
}

void delta_refuse(Delta *d, const char *obstacle) {
    if (!d->obstacle) d->obstacle = obstacle;
}

Expr *node_identity(Delta *d, const DeltaNode *node) {
    return rel_column(d->plan, &(Rel){.outputs = node->outputs}, node->outputs.count - 1);
}

bool pair_from(Delta *d, Expr *conjunct, const Rel *near, const Rel *far, Pair *out) {
    if ((!expr_is(conjunct, OP_EQUAL) && !expr_is(conjunct, OP_SAME)) || (conjunct->has & HAS_QUERY)) return false;
    for (int side = 0; side < 2; side++) {
        *out = (Pair){conjunct->args.items[side], conjunct->args.items[!side], expr_is(conjunct, OP_SAME)};
        if (expr_reads_only(d->arena, out->near, near) && expr_reads_only(d->arena, out->far, far)) return true;
    }
    return false;
}

static Expr *identity_of(Delta *d, Exprs parts) {
    return expr_call(d->binder, "IDENTITY OF", NOWHERE, exprs_of(d->arena, parts.items, parts.count));
}

static Expr *ordinal(Delta *d) {
    return expr_call(d->binder, "SEQ8", NOWHERE, (Exprs){0});
}

static DeltaNode *add_input(Delta *d, DeltaNode *node, DeltaNode *input) {
    PUSH(d->arena, node->inputs, input);
    node->noisy |= input->noisy;
    return input;
}

static bool wants_positions(const DeltaNode *node) {
    return node->positioned || rel_depends_on_order(node->rel);
}

DeltaNode *node_add_input(Delta *d, DeltaNode *node, const Rel *rel) {
    return add_input(d, node, node_of(d, rel, wants_positions(node)));
}

static void check_source(Delta *d, const Rel *source) {
    const Expr *sequence = source->source->produce ? source_column(d, source, "SEQ") : NULL;
    if (sequence && delta_uses(d, sequence->column)) delta_refuse(d, "the column SEQ of a table function");
    FOR_EACH (argument, source->source->args)
        if ((*argument)->has & (HAS_QUERY | HAS_VOLATILE))
            delta_refuse(d, "a table function of a subquery, or of a value that is not deterministic");
}

// The columns that only the engine reads get numbers of their own, since the plan's relations pass their first ones on.
static void make_lateral(Delta *d, DeltaNode *node) {
    Rel *source = rel_copy(d, node->rel->inputs.items[1]), *join = rel_copy(d, node->rel);
    check_source(d, source);
    FOR_EACH (output, source->outputs)
        if (!delta_uses(d, output->id)) output->id = d->plan->column_count++;
    join->inputs.items[1] = source;
    node->rel = join;
    Expr *place = source_column(d, source, "PATH");
    if (!place) place = source_column(d, source, "INDEX");
    if (!place) delta_refuse(d, "a lateral table function whose rows have no INDEX");
    DeltaNode *input = node_add_input(d, node, node->rel->inputs.items[0]);
    node->kind = DELTA_MAP;
    node->identity = identity_of(d, EXPRS(d->arena, node_identity(d, input), place ? place : ordinal(d)));
}

static void make_left_join(Delta *d, DeltaNode *node) {
    const Rel *rel = node->rel;
    Exprs identities = {0}, conjuncts = {0};
    node->kind = DELTA_LEFT_JOIN;
    FOR_EACH (input, rel->inputs) PUSH(d->arena, identities, node_identity(d, node_add_input(d, node, *input)));
    node->identity = identity_of(d, identities);
    node->noisy = true;
    factor_conjuncts(d->plan, rel->condition, &conjuncts);
    FOR_EACH (conjunct, conjuncts) {
        Pair pair;
        if ((*conjunct)->has & HAS_QUERY) delta_refuse(d, "a subquery in the condition of an outer join");
        if (pair_from(d, *conjunct, rel->inputs.items[0], rel->inputs.items[1], &pair))
            PUSH(d->arena, node->pairs, pair);
    }
    for (int side = 0; side < 2; side++)
        node_expect(d, node->inputs.items[side], pairs_side(d, node->pairs, side), false);
}

static void make_group(Delta *d, DeltaNode *node) {
    const Rel *rel = node->rel;
    node_add_input(d, node, rel->inputs.items[0]);
    node->kind = DELTA_GROUP;
    node->kept = d->owner != 0;
    node->ordered = rel_depends_on_order(rel);
    for (int i = 0; i < rel->outputs.count; i++) {
        const Output *output = &rel->outputs.items[i];
        if (i < rel->key_count)
            PUSH(d->arena, node->keys, output->expr);
        else if (delta_uses(d, output->id))
            node->kept &= aggregate_can_be_kept(output->expr);
    }
    node->noisy = !node->kept;
    node->part = d->parts + 1;
    d->parts += 1 + rel->outputs.count; // the totals, and the values that each DISTINCT has seen
    node->identity = identity_of(d, node->keys);
    if (!node->kept) node_expect(d, node->inputs.items[0], node->keys, true);
}

// A filter keeps only the rows in which a column is at most `last`.
typedef struct {
    int column;
    int64_t last; // 0 if there is no such filter
} Cutoff;

static void make_windows(Delta *d, DeltaNode *node, Cutoff cutoff) {
    int place = 0;
    int64_t ranks = 0;
    FOR_EACH (output, node->rel->outputs) {
        if (!delta_uses(d, output->id)) continue;
        if (output->expr && output->expr->kind == EXPR_WINDOW) {
            PUSH(d->arena, node->windows, output->expr);
            PUSH(d->arena, node->results, place);
            if (output->id == cutoff.column && word_in("ROW_NUMBER RANK DENSE_RANK", output->expr->function->names))
                ranks = cutoff.last;
        }
        place++;
    }
    Exprs windows = node->windows;
    if (!windows.count) return;
    node->kind = DELTA_WINDOW;
    node->ordered = node->noisy = true;
    FOR_EACH (key, window_partition(windows.items[0])) {
        bool shared = (*key)->kind == EXPR_COLUMN;
        FOR_EACH (window, windows) shared &= exprs_contain(window_partition(*window), *key);
        if (shared) PUSH(d->arena, node->keys, *key);
    }
    if (windows.count > 1) ranks = 0;
    if (ranks == 1) node->top = windows.items[0];
    if (!node->top && window_plan_slices(d, node, ranks)) return;
    node_expect(d, node->inputs.items[0], node->keys, true);
    // The row that stands for a key is one row, whichever it came from, so a newer one shows as an update.
    if (!node->top || !same(node->top->function->names, "ROW_NUMBER")) return;
    node->identity = identity_of(d, node->keys);
    node->kept = d->owner != 0;
    node->noisy = !node->kept;
    node->part = ++d->parts;
}

static Cutoff cutoff_of(Delta *d, Expr *condition) {
    Exprs conjuncts = {0};
    conjuncts_of(d->arena, condition, &conjuncts);
    FOR_EACH (item, conjuncts) {
        const Expr *test = *item;
        for (int side = 0; side < 2; side++) {
            if (!expr_is(test, OP_EQUAL) && !(expr_is_ordering(test) && ordering_wants_smaller(test, side))) continue;
            const Expr *column = test->args.items[side], *bound = test->args.items[!side];
            if (column->kind != EXPR_COLUMN || bound->kind != EXPR_CONSTANT || bound->type.kind != TYPE_NUMBER ||
                bound->type.scale || bound->value.null)
                continue;
            Int128 last = bound->value.n - (expr_is(test, OP_LESS) || expr_is(test, OP_GREATER));
            if (last >= 1 && last <= INT32_MAX) return (Cutoff){column->column, (int64_t)last};
        }
    }
    return (Cutoff){0};
}

// The same cutoff of a projection's input, if that merely passes the column on.
static Cutoff cutoff_beneath(const Rel *rel, Cutoff cutoff) {
    Cutoff beneath = {0};
    FOR_EACH (output, rel->outputs) {
        if (output->expr && (output->expr->has & (HAS_QUERY | HAS_WINDOW))) return (Cutoff){0};
        if (output->id == cutoff.column && (!output->expr || output->expr->kind == EXPR_COLUMN))
            beneath = (Cutoff){output->expr ? output->expr->column : output->id, cutoff.last};
    }
    return beneath;
}

static DeltaNode *make_node(Delta *d, const Rel *rel, Cutoff cutoff, bool in_order);

// Ties go to the earlier position, so that the result is the same however it is found.
static void make_limit(Delta *d, DeltaNode *node) {
    DeltaNode *input = node->inputs.items[0];
    bool sortable = node->rel->order.count && node->rel->limit >= 0;
    FOR_EACH (key, node->rel->order) sortable &= !(key->expr->has & (HAS_QUERY | HAS_VOLATILE));
    if (!sortable || !d->owner) delta_refuse(d, "LIMIT");
    if (!sortable) return;
    Rel *sort = rel_copy(d, node->rel);
    sort->order.capacity = 0; // the list is still the original's
    if (input->positioned) PUSH(d->arena, sort->order, (SortKey){node_position(d, input), {.nulls_first = true}});
    if (d->owner) {
        node->kind = DELTA_LIMIT;
        node->noisy = true;
        node->ordering = arrangement_of_first(d, input, sort);
    }
    PUSH(d->arena, sort->order, (SortKey){node->identity, {.nulls_first = true}});
    node->rel = sort;
}

// Whether windows lie beneath the relation's projections.
static bool leads_to_windows(const Rel *rel) {
    for (; rel->kind == REL_PROJECT; rel = rel->inputs.items[0])
        FOR_EACH (output, rel->outputs)
            if (output->expr && output->expr->kind == EXPR_WINDOW) return true;
    return false;
}

static void make_map(Delta *d, DeltaNode *node, Cutoff cutoff) {
    const Rel *rel = node->rel, *beneath = rel->inputs.items[0];
    Cutoff wanted = rel->kind == REL_PROJECT ? cutoff_beneath(rel, cutoff) : (Cutoff){0};
    if (rel->kind == REL_FILTER && !(rel->condition->has & HAS_QUERY)) wanted = cutoff_of(d, rel->condition);
    // What leads to a window that gives only its first ranks is this reader's own: others may want all of it.
    DeltaNode *input = wanted.last && leads_to_windows(beneath)
                           ? add_input(d, node, make_node(d, beneath, wanted, wants_positions(node)))
                           : node_add_input(d, node, beneath);
    node->kind = DELTA_MAP;
    node->identity = node_identity(d, input);
    if (rel->limit >= 0 || rel->offset) make_limit(d, node);
    make_windows(d, node, cutoff);
}

static Expr *refuse_volatile(Expr *part, void *context) {
    Delta *d = context;
    if (part->function && (part->function->flags & VOLATILE)) delta_refuse(d, function_name(d->arena, part->function));
    return part;
}

// A union's arms each have an expression of their own for it.
static void add_position(Delta *d, DeltaNode *node) {
    Type type = type_of(TYPE_BINARY);
    if (node->kind != DELTA_UNION) {
        Exprs inputs = {0};
        FOR_EACH (input, node->inputs) PUSH(d->arena, inputs, node_position(d, *input));
        if (rel_is_lateral(node->rel)) PUSH(d->arena, inputs, source_position(d, node->rel->inputs.items[1]));
        node->position = position_within(d, node->rel, inputs);
        expr_rewrite(d->arena, node->position, refuse_volatile, d);
        type = node->position->type;
    }
    PUSH(d->arena, node->outputs, (Output){d->plan->column_count++, type, NULL});
}

static DeltaNode *make_node(Delta *d, const Rel *original, Cutoff cutoff, bool in_order) {
    DeltaNode *node = NEW(d->arena, DeltaNode);
    const Rel *rel = node->rel = rel_simplified(d, original);
    node->positioned = in_order && rel_has_own_order(d, rel);
    if (rel->kind == REL_SCAN && !rel->range.latest.version) {
        // The row id gets a number of its own, since the plan's relations pass its first one on.
        Rel *scan = rel_copy(d, rel);
        scan->outputs.items[rel->table->columns.count].id = d->plan->column_count++;
        node->rel = rel = scan;
        node->kind = DELTA_SCAN;
    } else if (!rel->inputs.count) {
        if (rel->source) check_source(d, rel);
        node->identity = ordinal(d);
    } else if (is_inner_join(rel)) {
        make_inner_join(d, node);
    } else if (rel->kind == REL_JOIN) {
        (rel_is_lateral(rel) ? make_lateral : make_left_join)(d, node);
    } else if (rel->kind == REL_UNION_ALL) {
        node->kind = DELTA_UNION;
        FOR_EACH (arm, rel->inputs) node_add_input(d, node, *arm);
    } else if (rel->kind == REL_AGGREGATE) {
        make_group(d, node);
    } else {
        make_map(d, node, cutoff);
    }
    int count = node->kind == DELTA_SCAN ? rel->table->columns.count : rel->outputs.count;
    for (const Output *output = rel->outputs.items; output < rel->outputs.items + count; output++) {
        if (!delta_uses(d, output->id)) continue;
        PUSH(d->arena, node->outputs, (Output){output->id, output->type, NULL});
        if (output->expr) expr_rewrite(d->arena, output->expr, refuse_volatile, d);
    }
    if (rel->condition) expr_rewrite(d->arena, rel->condition, refuse_volatile, d);
    if (node->positioned) add_position(d, node);
    if (node->kind == DELTA_SCAN)
        PUSH(d->arena, node->outputs, rel->outputs.items[count]);
    else
        PUSH(d->arena, node->outputs,
             (Output){d->plan->column_count++, node->identity ? node->identity->type : type_of(TYPE_BINARY), NULL});
    node->weighted = with_weight(d, node->outputs);
    if (node->kind == DELTA_MAP) leaves_find(d, node);
    return node;
}

DeltaNode *node_of(Delta *d, const Rel *rel, bool in_order) {
    Map *nodes = &d->nodes[in_order && rel_has_own_order(d, rel)];
    DeltaNode *node = map_get(nodes, KEY_OF(rel->number));
    if (node) return node;
    node = make_node(d, rel, (Cutoff){0}, in_order);
    *map_slot(nodes, KEY_OF(rel->number)) = node;
    return node;
}

void node_label_rows(Delta *d, const DeltaNode *node, Rel *rel, Expr *position, Expr *identity) {
    const Output *last = &node->outputs.items[node->outputs.count - 1];
    if (node->positioned) PUSH(d->arena, rel->outputs, (Output){last[-1].id, last[-1].type, position});
    PUSH(d->arena, rel->outputs, (Output){last->id, last->type, identity});
}

Rel *node_apply(Delta *d, const DeltaNode *node, Rel *input, Rel *right) {
    if (node->ordered) input = rel_sorted(d, input, EXPRS(d->arena, node_position(d, node->inputs.items[0])));
    return node_apply_in_order(d, node, input, right);
}

Rel *node_apply_in_order(Delta *d, const DeltaNode *node, Rel *input, Rel *right) {
    Rel *rel = rel_copy(d, node->rel);
    rel->inputs.items[0] = input;
    if (right) rel->inputs.items[1] = right;
    node_label_rows(d, node, rel, node->position, node->identity);
    return rel;
}

Rel *node_apply_arm(Delta *d, const DeltaNode *node, int arm, Rel *input) {
    Rel *rel = rel_new(d->plan, REL_PROJECT, input);
    for (int i = 0; i < node->rel->outputs.count; i++) {
        Output output = node->rel->outputs.items[i];
        output.expr = rel_column(d->plan, node->rel->inputs.items[arm], i);
        if (delta_uses(d, output.id)) PUSH(d->arena, rel->outputs, output);
    }
    const DeltaNode *own = node->inputs.items[arm];
    Expr *number = expr_int(d->arena, arm);
    Expr *position = node->positioned ? position_of(d, EXPRS(d->arena, number, node_position(d, own))) : NULL;
    node_label_rows(d, node, rel, position, identity_of(d, EXPRS(d->arena, number, node_identity(d, own))));
    return rel;
}
