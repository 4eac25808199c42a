// From a plan to shapes, and from a shape back to a relation over other inputs.
#include "sql/delta/shape.h"
#include "sql/optimize/condition.h"

bool delta_uses(const Delta *d, int column) {
    return column >= d->known_columns || d->used[column];
}

void delta_refuse(Delta *d, const char *obstacle) {
    if (!d->obstacle) d->obstacle = obstacle;
}

Expr *shape_identity(Delta *d, const Shape *shape) {
    return rel_column(d->plan, &(Rel){.outputs = shape->outputs}, shape->outputs.count - 1);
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

static Shape *add_input(Delta *d, Shape *shape, Shape *input) {
    PUSH(d->arena, shape->inputs, input);
    shape->noisy |= input->noisy;
    return input;
}

static bool wants_positions(const Shape *shape) {
    return shape->positioned || rel_depends_on_order(shape->rel);
}

Shape *shape_add_input(Delta *d, Shape *shape, const Rel *rel) {
    return add_input(d, shape, shape_of(d, rel, wants_positions(shape)));
}

static void check_source(Delta *d, const Rel *source) {
    const Expr *sequence = source->source->produce ? source_column(d, source, "SEQ") : NULL;
    if (sequence && delta_uses(d, sequence->column)) delta_refuse(d, "the column SEQ of a table function");
    FOR_EACH (argument, source->source->args)
        if ((*argument)->has & (HAS_QUERY | HAS_VOLATILE))
            delta_refuse(d, "a table function of a subquery, or of a value that is not deterministic");
}

static void shape_lateral(Delta *d, Shape *shape) {
    const Rel *source = shape->rel->inputs.items[1];
    Expr *place = source_column(d, source, "PATH");
    if (!place) place = source_column(d, source, "INDEX");
    check_source(d, source);
    if (!place) delta_refuse(d, "a lateral table function whose rows have no INDEX");
    Shape *input = shape_add_input(d, shape, shape->rel->inputs.items[0]);
    shape->kind = SHAPE_MAP;
    shape->identity = identity_of(d, EXPRS(d->arena, shape_identity(d, input), place ? place : ordinal(d)));
}

static void shape_left_join(Delta *d, Shape *shape) {
    const Rel *rel = shape->rel;
    Exprs identities = {0}, conjuncts = {0};
    shape->kind = SHAPE_LEFT_JOIN;
    FOR_EACH (input, rel->inputs) PUSH(d->arena, identities, shape_identity(d, shape_add_input(d, shape, *input)));
    shape->identity = identity_of(d, identities);
    shape->noisy = true;
    factor_conjuncts(d->plan, rel->condition, &conjuncts);
    FOR_EACH (conjunct, conjuncts) {
        Pair pair;
        if ((*conjunct)->has & HAS_QUERY) delta_refuse(d, "a subquery in the condition of an outer join");
        if (pair_from(d, *conjunct, rel->inputs.items[0], rel->inputs.items[1], &pair))
            PUSH(d->arena, shape->pairs, pair);
    }
    for (int side = 0; side < 2; side++)
        shape_expect(d, shape->inputs.items[side], pairs_side(d, shape->pairs, side), false);
}

static void shape_group(Delta *d, Shape *shape) {
    const Rel *rel = shape->rel;
    shape_add_input(d, shape, rel->inputs.items[0]);
    shape->kind = SHAPE_GROUP;
    shape->kept = d->keeper != 0;
    shape->ordered = rel_depends_on_order(rel);
    for (int i = 0; i < rel->outputs.count; i++) {
        const Output *output = &rel->outputs.items[i];
        if (i < rel->key_count)
            PUSH(d->arena, shape->keys, output->expr);
        else if (delta_uses(d, output->id))
            shape->kept &= aggregate_can_be_kept(output->expr);
    }
    shape->noisy = !shape->kept;
    shape->part = d->parts + 1;
    d->parts += 1 + rel->outputs.count; // the totals, and at most one multiset for each key and aggregate
    shape->identity = identity_of(d, shape->keys);
    if (!shape->kept) shape_expect(d, shape->inputs.items[0], shape->keys, true);
}

static void shape_windows(Delta *d, Shape *shape, int first_only) {
    Exprs windows = {0};
    FOR_EACH (output, shape->rel->outputs) {
        if (!output->expr || output->expr->kind != EXPR_WINDOW || !delta_uses(d, output->id)) continue;
        PUSH(d->arena, windows, output->expr);
        if (output->id == first_only && word_in("ROW_NUMBER RANK DENSE_RANK", output->expr->function->names))
            shape->top = output->expr;
    }
    if (!windows.count) return;
    shape->kind = SHAPE_WINDOW;
    shape->ordered = shape->noisy = true;
    FOR_EACH (key, window_partition(windows.items[0])) {
        bool shared = (*key)->kind == EXPR_COLUMN;
        FOR_EACH (window, windows) shared &= exprs_contain(window_partition(*window), *key);
        if (shared) PUSH(d->arena, shape->keys, *key);
    }
    if (windows.count > 1) shape->top = NULL;
    shape_expect(d, shape->inputs.items[0], shape->keys, true);
    // The row that stands for a key is one row, whichever it came from, so a newer one shows as an update.
    if (!shape->top || !same(shape->top->function->names, "ROW_NUMBER")) return;
    shape->identity = identity_of(d, shape->keys);
    shape->kept = d->keeper != 0;
    shape->noisy = !shape->kept;
    shape->part = ++d->parts;
}

// The column that a filter requires to be 1, or -1.
static int column_kept_first(Delta *d, Expr *condition) {
    Exprs conjuncts = {0};
    conjuncts_of(d->arena, condition, &conjuncts);
    FOR_EACH (item, conjuncts) {
        bool equal = expr_is(*item, OP_EQUAL);
        for (int side = 0; side < (equal ? 2 : expr_is(*item, OP_AT_MOST)); side++) {
            const Expr *column = (*item)->args.items[side], *one = (*item)->args.items[!side];
            if (column->kind == EXPR_COLUMN && one->kind == EXPR_CONSTANT && one->type.kind == TYPE_NUMBER &&
                !one->type.scale && !one->value.null && one->value.n == 1)
                return column->column;
        }
    }
    return -1;
}

// The column of a projection's input that `column` merely passes on, or -1.
static int column_beneath(const Rel *rel, int column) {
    int beneath = -1;
    FOR_EACH (output, rel->outputs) {
        if (output->expr && (output->expr->has & (HAS_QUERY | HAS_WINDOW))) return -1;
        if (output->id == column)
            beneath = !output->expr ? column : output->expr->kind == EXPR_COLUMN ? output->expr->column : -1;
    }
    return beneath;
}

static Shape *make_shape(Delta *d, const Rel *rel, int first_only, bool in_order);

// Ties go to the earlier position, so that the result is the same however it is found.
static void shape_limit(Delta *d, Shape *shape) {
    Shape *input = shape->inputs.items[0];
    bool sortable = shape->rel->order.count && shape->rel->limit >= 0;
    FOR_EACH (key, shape->rel->order) sortable &= !(key->expr->has & (HAS_QUERY | HAS_VOLATILE));
    if (!sortable || !d->keeper) delta_refuse(d, "LIMIT");
    if (!sortable) return;
    Rel *sort = rel_copy(d, shape->rel);
    sort->order.capacity = 0; // the list is still the original's
    if (input->positioned) PUSH(d->arena, sort->order, (SortKey){shape_position(d, input), {.nulls_first = true}});
    if (d->keeper) {
        shape->kind = SHAPE_LIMIT;
        shape->noisy = true;
        shape->ordering = arrangement_of_first(d, input, sort);
    }
    PUSH(d->arena, sort->order, (SortKey){shape->identity, {.nulls_first = true}});
    shape->rel = sort;
}

static void shape_map(Delta *d, Shape *shape, int first_only) {
    const Rel *rel = shape->rel, *beneath = rel->inputs.items[0];
    int wanted = rel->kind == REL_FILTER && !(rel->condition->has & HAS_QUERY) ? column_kept_first(d, rel->condition)
                 : rel->kind == REL_PROJECT && first_only >= 0                 ? column_beneath(rel, first_only)
                                                                               : -1;
    // What leads to a window that gives only its first rank is this reader's own: others may want all of it.
    Shape *input = wanted >= 0 && beneath->kind == REL_PROJECT
                       ? add_input(d, shape, make_shape(d, beneath, wanted, wants_positions(shape)))
                       : shape_add_input(d, shape, beneath);
    shape->kind = SHAPE_MAP;
    shape->identity = shape_identity(d, input);
    if (rel->limit >= 0 || rel->offset) shape_limit(d, shape);
    shape_windows(d, shape, first_only);
}

static Expr *refuse_volatile(Expr *part, void *context) {
    Delta *d = context;
    if (part->function && (part->function->flags & VOLATILE)) delta_refuse(d, function_name(d->arena, part->function));
    return part;
}

// A union's arms each have an expression of their own for it.
static void add_position(Delta *d, Shape *shape) {
    Type type = type_of(TYPE_BINARY);
    if (shape->kind != SHAPE_UNION) {
        Exprs inputs = {0};
        FOR_EACH (input, shape->inputs) PUSH(d->arena, inputs, shape_position(d, *input));
        if (rel_is_lateral(shape->rel)) PUSH(d->arena, inputs, source_position(d, shape->rel->inputs.items[1]));
        shape->position = position_within(d, shape->rel, inputs);
        expr_rewrite(d->arena, shape->position, refuse_volatile, d);
        type = shape->position->type;
    }
    PUSH(d->arena, shape->outputs, (Output){d->plan->column_count++, type, NULL});
}

static Shape *make_shape(Delta *d, const Rel *original, int first_only, bool in_order) {
    Shape *shape = NEW(d->arena, Shape);
    const Rel *rel = shape->rel = rel_simplified(d, original);
    shape->positioned = in_order && rel_has_own_order(d, rel);
    if (rel->kind == REL_SCAN && !rel->range.latest.version) {
        // The row id gets a number of its own, since the plan's relations pass its first one on.
        Rel *scan = rel_copy(d, rel);
        scan->outputs.items[rel->table->columns.count].id = d->plan->column_count++;
        shape->rel = rel = scan;
        shape->kind = SHAPE_SCAN;
    } else if (!rel->inputs.count) {
        if (rel->source) check_source(d, rel);
        shape->identity = ordinal(d);
    } else if (is_inner_join(rel)) {
        shape_inner_join(d, shape);
    } else if (rel->kind == REL_JOIN) {
        (rel_is_lateral(rel) ? shape_lateral : shape_left_join)(d, shape);
    } else if (rel->kind == REL_UNION_ALL) {
        shape->kind = SHAPE_UNION;
        FOR_EACH (arm, rel->inputs) shape_add_input(d, shape, *arm);
    } else if (rel->kind == REL_AGGREGATE) {
        shape_group(d, shape);
    } else {
        shape_map(d, shape, first_only);
    }
    int count = shape->kind == SHAPE_SCAN ? rel->table->columns.count : rel->outputs.count;
    for (const Output *output = rel->outputs.items; output < rel->outputs.items + count; output++) {
        if (!delta_uses(d, output->id)) continue;
        PUSH(d->arena, shape->outputs, (Output){output->id, output->type, NULL});
        if (output->expr) expr_rewrite(d->arena, output->expr, refuse_volatile, d);
    }
    if (rel->condition) expr_rewrite(d->arena, rel->condition, refuse_volatile, d);
    if (shape->positioned) add_position(d, shape);
    if (shape->kind == SHAPE_SCAN)
        PUSH(d->arena, shape->outputs, rel->outputs.items[count]);
    else
        PUSH(d->arena, shape->outputs,
             (Output){d->plan->column_count++, shape->identity ? shape->identity->type : type_of(TYPE_BINARY), NULL});
    if (shape->kind == SHAPE_MAP) leaves_find(d, shape);
    return shape;
}

Shape *shape_of(Delta *d, const Rel *rel, bool in_order) {
    Map *shapes = &d->shapes[in_order && rel_has_own_order(d, rel)];
    Shape *shape = map_get(shapes, KEY_OF(rel->number));
    if (shape) return shape;
    shape = make_shape(d, rel, -1, in_order);
    *map_slot(shapes, KEY_OF(rel->number)) = shape;
    return shape;
}

void shape_label_rows(Delta *d, const Shape *shape, Rel *rel, Expr *position, Expr *identity) {
    const Output *last = &shape->outputs.items[shape->outputs.count - 1];
    if (shape->positioned) PUSH(d->arena, rel->outputs, (Output){last[-1].id, last[-1].type, position});
    PUSH(d->arena, rel->outputs, (Output){last->id, last->type, identity});
}

Rel *shape_apply(Delta *d, const Shape *shape, Rel *input, Rel *right) {
    if (shape->ordered) input = rel_in_order(d, input, shape_position(d, shape->inputs.items[0]));
    Rel *rel = rel_copy(d, shape->rel);
    rel->inputs.items[0] = input;
    if (right) rel->inputs.items[1] = right;
    shape_label_rows(d, shape, rel, shape->position, shape->identity);
    return rel;
}

Rel *shape_apply_arm(Delta *d, const Shape *shape, int arm, Rel *input) {
    Rel *rel = rel_new(d->plan, REL_PROJECT, input);
    for (int i = 0; i < shape->rel->outputs.count; i++) {
        Output output = shape->rel->outputs.items[i];
        output.expr = rel_column(d->plan, shape->rel->inputs.items[arm], i);
        if (delta_uses(d, output.id)) PUSH(d->arena, rel->outputs, output);
    }
    const Shape *own = shape->inputs.items[arm];
    Expr *number = expr_int(d->arena, arm);
    Expr *position = shape->positioned ? position_of(d, EXPRS(d->arena, number, shape_position(d, own))) : NULL;
    shape_label_rows(d, shape, rel, position, identity_of(d, EXPRS(d->arena, number, shape_identity(d, own))));
    return rel;
}

Rel *shape_combine(Delta *d, const Shape *shape, Rels arms) {
    if (arms.count < 2) return arms.count ? arms.items[0] : NULL;
    FOR_EACH (arm, arms) *arm = project_outputs(d, *arm, shape->outputs);
    Rel *rel = rel_union(d->plan, arms);
    rel->outputs = (Outputs){shape->outputs.items, shape->outputs.count, 0};
    return rel;
}
