// Calls of aggregates and window functions, and the relation that computes windows.
#include "sql/bind/binder.h"

Direction direction_of(OrderItem item) {
    return (Direction){item.descending, item.nulls == NULLS_DEFAULT ? item.descending : item.nulls == NULLS_FIRST};
}

Expr *expr_running(Binder *b, const char *name, Exprs args, Exprs partition, const SortKey *order, int order_count) {
    Expr *expr = expr_detailed_call(b, name, NOWHERE, args, EXPR_WINDOW);
    TRY(expr);
    FOR_EACH (key, partition) PUSH(b->arena, expr->args, *key);
    for (int i = 0; i < order_count; i++) {
        PUSH(b->arena, expr->args, order[i].expr);
        PUSH(b->arena, expr->details->directions, order[i].direction);
    }
    expr->details->partition = partition.count;
    expr->details->order = order_count;
    expr->details->end = BOUND_CURRENT;
    return expr_copy(b->arena, expr, expr->args);
}

// How many rows of the window, up to the current one, are events. Its condition may have a LAG in it.
static Expr *bind_event_count(Binder *b, const Node *call, Expr *value) {
    const WindowSpec *over = call->modifiers->over;
    if (!over || !over->order.count || over->has_frame)
        return BIND_NULL(b, call->at, "%s needs a window with an ORDER BY and no frame", call->word);
    Exprs partition = {0};
    SortKey *order = NEW_ARRAY(b->arena, SortKey, over->order.count);
    FOR_EACH (key, over->partition) {
        PUSH(b->arena, partition, bind_expr(b, *key));
        TRY(partition.items[partition.count - 1]);
    }
    for (int i = 0; i < over->order.count; i++) {
        order[i] = (SortKey){bind_expr(b, over->order.items[i].node), direction_of(over->order.items[i])};
        TRY(order[i].expr);
    }
    return expr_running(b, call->word, EXPRS(b->arena, value), partition, order, over->order.count);
}

static bool add_ordering(Binder *b, Expr *expr, Ordering order, bool reversed) {
    FOR_EACH (item, order) {
        Expr *key = bind_expr(b, item->node);
        TRY(key);
        Direction direction = direction_of(*item);
        PUSH(b->arena, expr->args, key);
        PUSH(b->arena, expr->details->directions,
             (Direction){direction.descending != reversed, direction.nulls_first != reversed});
    }
    return true;
}

// A RANGE distance in the units in which its key is held.
static bool range_distance(Binder *b, const Node *node, Type key, int64_t *out) {
    if (node->kind == NODE_INTERVAL) {
        if (!type_is_temporal(key) || key.kind == TYPE_TIMESTAMP_TZ || !duration_parse(node->value.text, out) ||
            (key.kind == TYPE_DATE && *out % DAY))
            return BIND_FAIL(b, node->at, "RANGE with the INTERVAL '%s' on %s is not supported",
                             EXCERPT(node->value.text), type_kind_name(key.kind));
        if (key.kind == TYPE_DATE) *out /= DAY;
        return true;
    }
    if (!type_is_numeric(key)) return BIND_FAIL(b, node->at, "RANGE with a number needs a numeric ORDER BY key");
    Type type = type_of(TYPE_NULL);
    Value value;
    TRY(bind_value(b, node, &type, &value));
    if (type.kind != TYPE_NUMBER || value.null || value.n < 0 || type.scale > key.scale ||
        !decimal_rescale(value.n, type.scale, key.scale, ROUND_DOWN, &value.n) || !fits_int64(value.n))
        return BIND_FAIL(b, node->at,
                         "the distance of a frame must be a number, not negative, with no more decimals than its key");
    *out = (int64_t)value.n;
    return true;
}

static bool bind_frame(Binder *b, const WindowSpec *over, Expr *expr) {
    CallDetails *details = expr->details;
    if (!over->order.count) return BIND_FAIL(b, expr->at, "a window frame needs an ORDER BY");
    Type key = over->range ? expr->args.items[expr->args.count - 1]->type : type_of(TYPE_NUMBER);
    if (over->range && (over->start.distance || over->end.distance) && over->order.count != 1)
        return BIND_FAIL(b, expr->at, "RANGE with a distance needs exactly one ORDER BY key");
    details->range = over->range;
    details->start = over->start.kind;
    details->end = over->end.kind;
    return (!over->start.distance || range_distance(b, over->start.distance, key, &details->start_distance)) &&
           (!over->end.distance || range_distance(b, over->end.distance, key, &details->end_distance));
}

// The forms of FIRST_VALUE and its kin that skip NULLs or count from the end become the aggregate
// PICK(value, n, skip NULLs): the nth value of the frame, from its end if n is negative.
static Expr *as_pick(Binder *b, const Node *call, Exprs args) {
    int which = word_index("FIRST_VALUE LAST_VALUE NTH_VALUE LAG LEAD", text_of(call->word));
    if (which < 0) return BIND_NULL(b, call->at, "%s does not take IGNORE NULLS", call->word);
    Expr *plain = overload_resolve(b, call->word, call->at, args);
    TRY(plain);
    args = plain->args;
    Expr *n = args.count > 1 ? args.items[1] : expr_int(b->arena, 1);
    if (n->kind != EXPR_CONSTANT || n->value.null || n->value.n < 1)
        return BIND_NULL(b, call->at, "the offset of %s must be a constant of at least 1 here", call->word);
    if (which == 1 || which > 2 || call->modifiers->from_last) n = CALL_OF(b, "-", call->at, n);
    Expr *skip = expr_constant(b->arena, type_of(TYPE_BOOLEAN), value_int(call->modifiers->ignore_nulls));
    Expr *pick = expr_detailed_call(b, "PICK", call->at, EXPRS(b->arena, args.items[0], n, skip), EXPR_WINDOW);
    if (pick && which > 2) {
        pick->details->end = BOUND_PRECEDING;
        pick->details->end_distance = 1;
    }
    return pick;
}

static bool add_window(Binder *b, const Node *call, Expr *expr) {
    const WindowSpec *over = call->modifiers->over;
    CallDetails *details = expr->details;
    bool picks = same(expr->function->names, "PICK"), ranks = (expr->function->flags & WINDOW_ONLY) != 0;
    if (ranks && !over->order.count) return BIND_FAIL(b, call->at, "%s needs an ORDER BY in its window", call->word);
    if (details->distinct && over->order.count)
        return BIND_FAIL(b, call->at, "DISTINCT cannot be used in a window with an ORDER BY");
    if (over->has_frame && word_in("LAG LEAD", call->word))
        return BIND_FAIL(b, call->at, "%s does not take a window frame", call->word);
    FOR_EACH (node, over->partition) {
        Expr *key = bind_expr(b, *node);
        TRY(key);
        PUSH(b->arena, expr->args, key);
    }
    details->partition = over->partition.count;
    details->order = over->order.count;
    TRY(add_ordering(b, expr, over->order, picks && same(call->word, "LEAD")));
    if (over->has_frame) return bind_frame(b, over, expr);
    // With ORDER BY an aggregate runs up to the current row, while FIRST_VALUE and its kin see the whole partition.
    details->range = over->order.count && !ranks;
    if (details->range) details->end = BOUND_CURRENT;
    return true;
}

// A RANGE is measured in 64 bits, and a key may have more. So the window is ordered by a stand-in for the key, in
// which each gap that is wider than the frame is narrowed to just that. The same rows are then in range of each other.
static void narrow_range_key(Binder *b, Expr *window) {
    const CallDetails *details = window->details;
    Expr **key = &window->args.items[window->args.count - 1];
    if (!frame_is_measured(details) || !type_may_be_wide((*key)->type)) return;
    Expr *reach = expr_int(b->arena, MAX(details->start_distance, details->end_distance));
    Expr *position =
        expr_detailed_call(b, "RANGE POSITION", window->at, EXPRS(b->arena, expr_share(*key), reach), EXPR_WINDOW);
    for (Expr **partition = key - details->partition; partition < key; partition++)
        PUSH(b->arena, position->args, expr_share(*partition));
    PUSH(b->arena, position->args, *key);
    PUSH(b->arena, position->details->directions, (Direction){0});
    position->details->partition = details->partition;
    position->details->order = 1;
    position->details->end = BOUND_CURRENT;
    *key = expr_copy(b->arena, position, position->args);
}

static bool is_negative(const Expr *expr) {
    return expr && expr->kind == EXPR_CONSTANT && expr->type.kind == TYPE_NUMBER && !expr->value.null &&
           expr->value.n < 0;
}

// The nearest row at or before the current one, or at or after it, that has a value for `expr`.
static Expr *nearest(Binder *b, const Node *call, Expr *expr, bool before) {
    WindowSpec over = *call->modifiers->over;
    over.has_frame = true;
    over.start.kind = before ? BOUND_START : BOUND_CURRENT;
    over.end.kind = before ? BOUND_CURRENT : BOUND_END;
    Node pick = *call;
    pick.word = before ? "LAST_VALUE" : "FIRST_VALUE";
    pick.modifiers = &(Modifiers){.ignore_nulls = true, .over = &over};
    return expr ? bind_aggregate(b, &pick, EXPRS(b->arena, expr)) : NULL;
}

static Expr *bind_interpolation(Binder *b, const Node *call, Expr *value) {
    const WindowSpec *over = call->modifiers->over;
    bool linear = same(call->word, "INTERPOLATE_LINEAR");
    if (!over || !over->order.count || over->has_frame || (linear && over->order.count > 1))
        return BIND_NULL(b, call->at, "%s needs a window with %s and no frame", call->word,
                         linear ? "one ORDER BY key" : "an ORDER BY");
    if (!linear) return nearest(b, call, value, same(call->word, "INTERPOLATE_FFILL"));
    Position at = call->at;
    Expr *key = bind_expr(b, over->order.items[0].node);
    if (key && type_is_temporal(key->type))
        key = CALL_OF(b, "DATE_PART", at,
                      expr_constant(b->arena, type_of(TYPE_VARCHAR), value_string("EPOCH_NANOSECOND")), key);
    Expr *known =
        CALL_OF(b, "NVL2", at, expr_share(value), key, expr_constant(b->arena, type_of(TYPE_NULL), NULL_VALUE));
    Expr *x0 = nearest(b, call, known, true), *x1 = nearest(b, call, known, false), *y0 = nearest(b, call, value, true);
    Expr *rise =
        CALL_OF(b, "*", at, CALL_OF(b, "-", at, nearest(b, call, value, false), y0), CALL_OF(b, "-", at, key, x0));
    Expr *between = CALL_OF(b, "+", at, y0, CALL_OF(b, "DIV0", at, rise, CALL_OF(b, "-", at, x1, x0)));
    return between ? CALL_OF(b, "COALESCE", at, value, expr_cast(b, between, value->type)) : NULL;
}

Expr *bind_aggregate(Binder *b, const Node *call, Exprs args) {
    const Modifiers *modifiers = call->modifiers;
    if (word_in("APPROX_COUNT_DISTINCT APPROXIMATE_COUNT_DISTINCT HLL", call->word) && !modifiers->over && args.count &&
        (args.count > 1 || !type_is_json(args.items[0]->type))) {
        Node exact = *call;
        Modifiers distinct = *modifiers;
        exact.word = "COUNT";
        exact.modifiers = &distinct;
        distinct.distinct = true;
        return bind_aggregate(b, &exact, args);
    }
    if (word_in("CONDITIONAL_TRUE_EVENT CONDITIONAL_CHANGE_EVENT", call->word) && args.count == 1)
        return bind_event_count(b, call, args.items[0]);
    if (word_in("INTERPOLATE_LINEAR INTERPOLATE_FFILL INTERPOLATE_BFILL", call->word) && args.count == 1)
        return bind_interpolation(b, call, args.items[0]);
    if (same(call->word, "RATIO_TO_REPORT") && modifiers->over && args.count == 1) {
        Node total = *call;
        WindowSpec whole = {.partition = modifiers->over->partition};
        total.word = "SUM";
        total.modifiers = &(Modifiers){.over = &whole};
        return CALL_OF(b, "/", call->at, expr_share(args.items[0]),
                       bind_aggregate(b, &total, EXPRS(b->arena, args.items[0])));
    }
    if (word_in("LAG LEAD", call->word) && args.count > 1 && is_negative(args.items[1])) {
        Node opposite = *call;
        opposite.word = same(call->word, "LAG") ? "LEAD" : "LAG";
        args.items[1] = CALL_OF(b, "-", call->at, args.items[1]);
        return args.items[1] ? bind_aggregate(b, &opposite, args) : NULL;
    }
    if (word_in("PERCENTILE_CONT PERCENTILE_DISC", call->word)) {
        if (modifiers->within_group.count != 1)
            return BIND_NULL(b, call->at, "%s needs WITHIN GROUP (ORDER BY one key)", call->word);
        PUSH(b->arena, args, bind_expr(b, modifiers->within_group.items[0].node));
    }
    bool picks = modifiers->ignore_nulls || modifiers->from_last;
    Expr *expr =
        picks ? as_pick(b, call, args)
              : expr_detailed_call(b, call->word, call->at, args, modifiers->over ? EXPR_WINDOW : EXPR_AGGREGATE);
    TRY(expr);
    if (!modifiers->over && (expr->function->flags & WINDOW_ONLY))
        return BIND_NULL(b, call->at, "%s needs an OVER clause", call->word);
    if (modifiers->within_group.count && !(expr->function->flags & ORDERED))
        return BIND_NULL(b, call->at, "%s does not take WITHIN GROUP", call->word);
    expr->details->distinct = modifiers->distinct;
    expr->details->within = modifiers->within_group.count;
    TRY(add_ordering(b, expr, modifiers->within_group, false) && (!modifiers->over || add_window(b, call, expr)));
    FOR_EACH (argument, expr->args)
        if ((*argument)->has & (modifiers->over ? HAS_WINDOW : HAS_WINDOW | HAS_AGGREGATE))
            return BIND_NULL(b, call->at, "%s cannot have an aggregate or window function inside it", call->word);
    if (modifiers->over) narrow_range_key(b, expr);
    expr = expr_copy(b->arena, expr, expr->args);
    return picks && args.count == 3 ? CALL_OF(b, "COALESCE", call->at, expr, args.items[2]) : expr;
}

typedef struct {
    Binder *binder;
    Rel *before, *windows;
    Exprs calls, results;
} WindowLift;

static Expr *stored(WindowLift *lift, Expr *argument) {
    if (argument->kind == EXPR_COLUMN || argument->kind == EXPR_CONSTANT) return argument;
    Outputs outputs = lift->before->outputs;
    for (int i = 0; i < outputs.count; i++)
        if (outputs.items[i].expr && expr_equal(outputs.items[i].expr, argument))
            return rel_column(&lift->binder->plan, lift->before, i);
    return rel_add(&lift->binder->plan, lift->before, argument->type, argument);
}

static Expr *lift_window(Expr *part, void *context) {
    WindowLift *lift = context;
    Arena *arena = lift->binder->arena;
    if (part->kind != EXPR_WINDOW) return part;
    FOR_EACH (argument, part->args)
        if ((*argument)->has & HAS_WINDOW) return part; // it waits for the next round
    for (int i = 0; i < lift->calls.count; i++)
        if (expr_equal(lift->calls.items[i], part)) return lift->results.items[i];
    Exprs args = {0};
    FOR_EACH (argument, part->args) PUSH(arena, args, stored(lift, *argument));
    PUSH(arena, lift->calls, part);
    PUSH(arena, lift->results, rel_add(&lift->binder->plan, lift->windows, part->type, expr_copy(arena, part, args)));
    return lift->results.items[lift->results.count - 1];
}

void bind_windows(Binder *b, Rel **rel, Exprs exprs) {
    unsigned has = 0;
    FOR_EACH (expr, exprs) has |= (*expr)->has;
    if (!(has & HAS_WINDOW)) return;
    WindowLift lift = {.binder = b, .before = rel_passing(&b->plan, REL_PROJECT, *rel)};
    *rel = lift.windows = rel_passing(&b->plan, REL_PROJECT, lift.before);
    FOR_EACH (expr, exprs) *expr = expr_rewrite(b->arena, *expr, lift_window, &lift);
    // The keys that were computed for the windows are passed on too: a dynamic table keeps first rows by them.
    FOR_EACH (output, lift.before->outputs)
        if (output->expr) PUSH(b->arena, lift.windows->outputs, (Output){output->id, output->type, NULL});
    bind_windows(b, rel, exprs);
}
