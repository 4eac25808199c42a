// Writes an expression as SQLite's SQL, or as a call of the evaluator.
#include "sql/sqlite/emit.h"
#include "store/cell.h"

#include <inttypes.h>

// SQLite limits a function's arguments, an expression's height and its parser's stack.
enum { MOST_ARGUMENTS = 100, MOST_TERMS = 64, MOST_DEPTH = 6, MOST_LISTED = 1000 };

static void emit_at(Emitter *e, Expr *expr, int depth);

void emit_column(Emitter *e, int column) {
    if (e->names[column])
        buffer_text(&e->sql.text, e->names[column]);
    else
        sql_add(&e->sql, "c%d", column);
}

static Site *site_new(Emitter *e) {
    Site *site = NEW(e->sql.arena, Site);
    *site = (Site){.job = e->plan->job, .db = e->db, .next = e->sites};
    return e->sites = site;
}

typedef struct {
    Arena *arena;
    Site *site;
    bool guarded; // a subquery lies in a call that may not need it

} Slotting;

static Expr *to_slot(Expr *part, void *context) {
    Slotting *slotting = context;
    Exprs *leaves = &slotting->site->leaves;
    slotting->guarded |= part->kind == EXPR_CALL && (part->function->flags & LAZY) && (part->has & HAS_QUERY);
    // A subquery in a shared part has as many places as that has.
    if (part->shared && (part->has & HAS_QUERY))
        FOR_EACH (argument, part->args) (*argument)->shared |= ((*argument)->has & HAS_QUERY) != 0;
    if (part->kind == EXPR_CALL || part->kind == EXPR_CONSTANT) return part;
    Expr *slot = expr_new(slotting->arena, EXPR_SLOT, part->type, part->at);
    while (slot->column < leaves->count && !expr_equal(leaves->items[slot->column], part)) slot->column++;
    if (slot->column == leaves->count) PUSH(slotting->arena, *leaves, part);
    return slot;
}

static int site_parameter(Emitter *e, Site *site) {
    site->slots = NEW_ARRAY(e->sql.arena, Value, site->leaves.count);
    return sql_int(&e->sql, (intptr_t)site);
}

static void emit_leaves(Emitter *e, Exprs leaves, int first, int end) {
    for (int i = first; i < end; i++) {
        sql_add(&e->sql, ", ");
        emit_at(e, leaves.items[i], MOST_DEPTH);
    }
    sql_add(&e->sql, ")");
}

static void emit_loads(Emitter *e, const Site *site, int parameter, const char *separator) {
    for (int first = 0; first < site->leaves.count; first += MOST_ARGUMENTS) {
        sql_add(&e->sql, "%sload(?%d, %d", first ? separator : ", ", parameter, first);
        emit_leaves(e, site->leaves, first, MIN(first + MOST_ARGUMENTS, site->leaves.count));
    }
    sql_add(&e->sql, ")");
}

// A subquery that a CASE guards must not run unless its branch is taken. This CASE takes no branch but its last: its
// tests load the leaves in turn, and each subquery only if the evaluation has come to it.
static void emit_guarded(Emitter *e, Site *site, int parameter) {
    site->missing = NEW_ARRAY(e->sql.arena, bool, site->leaves.count);

    sql_add(&e->sql, "CASE WHEN begin_eval(?%d) THEN 0", parameter);
    for (int queries = 0; queries < 2; queries++)
        for (int i = 0; i < site->leaves.count; i++) {
            if ((site->leaves.items[i]->query != NULL) != queries) continue;
            sql_add(&e->sql, " WHEN ");
            if (queries) sql_add(&e->sql, "CASE WHEN wants(?%d, %d) THEN ", parameter, i);
            sql_add(&e->sql, "load(?%d, %d", parameter, i);
            emit_leaves(e, site->leaves, i, i + 1);
            sql_add(&e->sql, "%s THEN 0", queries ? " END" : "");
        }
    sql_add(&e->sql, " ELSE eval_loaded(?%d) END", parameter);
}

static void emit_eval(Emitter *e, Expr *expr) {
    Site *site = site_new(e);
    Slotting slotting = {e->sql.arena, site};
    site->expr = expr_rewrite(e->sql.arena, expr, to_slot, &slotting);
    int parameter = site_parameter(e, site);
    if (slotting.guarded) {
        emit_guarded(e, site, parameter);
        return;
    }
    bool many = site->leaves.count > MOST_ARGUMENTS;
    sql_add(&e->sql, "eval%s(?%d", many ? "_loaded" : expr->has & HAS_VOLATILE ? "_volatile" : "", parameter);
    if (many)
        emit_loads(e, site, parameter, ", ");
    else
        emit_leaves(e, site->leaves, 0, site->leaves.count);
}

void emit_source_call(Emitter *e, RowSource *source) {
    Site *site = site_new(e);
    site->source = source;
    FOR_EACH (argument, source->args)
        PUSH(e->sql.arena, site->args, expr_rewrite(e->sql.arena, *argument, to_slot, &(Slotting){e->sql.arena, site}));
    int parameter = site_parameter(e, site);
    sql_add(&e->sql, "%ssource(?%d", source->fields.count > NARROW_SOURCE ? "wide_" : "", parameter);
    emit_loads(e, site, parameter, " + ");
}

static void emit_list(Emitter *e, Expr *const *items, int count, const char *separator, int depth, bool collated) {
    for (int i = 0; i < count; i++) {
        if (i) buffer_text(&e->sql.text, separator);
        emit_at(e, items[i], depth);
        if (collated) buffer_text(&e->sql.text, cell_collation(items[i]->type));
    }
}

static bool may_be_wide(const Expr *expr) {
    return expr->kind == EXPR_CONSTANT ? cell_may_be_wide(expr->type) && !expr->value.null && expr->value.n < INT64_MIN
                                       : cell_may_be_wide(expr->type);
}

// Only a very negative value sorts out of place, as a BLOB. Against a side that cannot be one, a second test of the
// column puts that right and leaves the comparison to SQLite and its indexes.
static bool emit_ordering(Emitter *e, Expr *expr, const char *operator, int depth) {
    Expr *left = expr->args.items[0], *right = expr->args.items[1],
         *wide = may_be_wide(left)    ? left
                 : may_be_wide(right) ? right
                                      : NULL;
    if (wide && (wide->kind != EXPR_COLUMN || (wide == left && may_be_wide(right)) ||
                 (wide == left ? right : left)->kind != EXPR_CONSTANT || (wide == left ? right : left)->value.null))
        return false;
    sql_add(&e->sql, "(");
    emit_list(e, expr->args.items, 2, operator, depth, true);
    if (wide) {
        bool wants_smaller = ONE_OF(expr->function->native, NATIVE_LESS, NATIVE_AT_MOST) == (wide == left);
        sql_add(&e->sql, wants_smaller ? " OR " : " AND ");
        emit_column(e, wide->column);
        sql_add(&e->sql, wants_smaller ? " >= x''" : " < x''");
    }
    sql_add(&e->sql, ")");
    return true;
}

// Exact arithmetic whose result has at most 18 digits cannot overflow, so SQLite's integers can do it.
static bool emit_arithmetic(Emitter *e, Expr *expr, int depth) {
    Native native = expr->function->native;
    int scale = expr->type.scale, sum = 0;
    TRY(expr->type.kind == TYPE_NUMBER && !cell_may_be_wide(expr->type));
    FOR_EACH (argument, expr->args) {
        Type type = (*argument)->type;
        TRY(type.kind == TYPE_NUMBER && type.scale <= scale &&
            type.precision - type.scale <= expr->type.precision - scale);
        sum += type.scale;
    }
    TRY(native != NATIVE_MULTIPLY || sum == scale);
    FOR_EACH (argument, expr->args) {
        int missing = native == NATIVE_MULTIPLY ? 0 : scale - (*argument)->type.scale;
        sql_add(&e->sql, "%s",
                argument == expr->args.items ? "("
                : native == NATIVE_ADD       ? " + "
                : native == NATIVE_SUBTRACT  ? " - "
                                             : " * ");
        emit_at(e, *argument, depth);
        if (missing) sql_add(&e->sql, " * %" PRId64, (int64_t)POWERS_OF_TEN[missing]);
    }
    sql_add(&e->sql, ")");
    return true;
}

static bool emit_native(Emitter *e, Expr *expr, int depth) {
    static const char *const operators[] = {
        [NATIVE_AND] = " AND ",    [NATIVE_OR] = " OR ",      [NATIVE_SAME] = " IS ",
        [NATIVE_EQUAL] = " = ",    [NATIVE_UNEQUAL] = " <> ", [NATIVE_LESS] = " < ",
        [NATIVE_AT_MOST] = " <= ", [NATIVE_GREATER] = " > ",  [NATIVE_AT_LEAST] = " >= "};
    Native native = expr->function->native;
    Exprs args = expr->args;
    if (native == NATIVE_MAY_JOIN) {
        sql_add(&e->sql, "may_join(?%d", sql_int(&e->sql, (intptr_t)expr->cache));
        return emit_leaves(e, args, 0, args.count), true;
    }
    // SQL has no shared parts: each place would get its own copy.
    bool whole = expr->indivisible || (expr->weight == HEAVY && (depth || native != NATIVE_AND));
    if (!native || whole || depth++ >= MOST_DEPTH || args.count > (native == NATIVE_IN ? MOST_LISTED : MOST_TERMS))
        return false;
    if (ONE_OF(native, NATIVE_ADD, NATIVE_SUBTRACT, NATIVE_MULTIPLY, NATIVE_CAST))
        return emit_arithmetic(e, expr, depth);
    if (ONE_OF(native, NATIVE_LESS, NATIVE_AT_MOST, NATIVE_GREATER, NATIVE_AT_LEAST))
        return emit_ordering(e, expr, operators[native], depth);
    sql_add(&e->sql, native == NATIVE_NOT ? "(NOT " : "(");
    emit_list(e, args.items, native == NATIVE_IN ? 1 : args.count, operators[native], depth,
              ONE_OF(native, NATIVE_IN, NATIVE_SAME, NATIVE_EQUAL, NATIVE_UNEQUAL));
    if (native == NATIVE_IN) {
        sql_add(&e->sql, " IN (");
        emit_list(e, args.items + 1, args.count - 1, ", ", depth, false);
    }
    sql_add(&e->sql, native == NATIVE_IN ? "))" : native == NATIVE_IS_NULL ? " IS NULL)" : ")");
    return true;
}

// `alone` keeps to one term, as RANGE with a distance needs.
void emit_sort_key(Emitter *e, Expr *key, Direction direction, bool alone) {
    const char *order = direction.descending ? " DESC" : "", *nulls = direction.nulls_first ? "FIRST" : "LAST";
    bool two_terms = cell_may_be_wide(key->type) && !alone;
    if (two_terms) {
        emit_expr(e, key);
        sql_add(&e->sql, " < x''%s NULLS %s, ", order, nulls);
    }
    emit_list(e, &key, 1, "", 0, true);
    sql_add(&e->sql, two_terms ? "%s" : "%s NULLS %s", order, nulls);
}

static void emit_bound(Emitter *e, BoundKind kind, int64_t distance) {
    static const char *const words[] = {"UNBOUNDED PRECEDING", " PRECEDING", "CURRENT ROW", " FOLLOWING",
                                        "UNBOUNDED FOLLOWING"};
    if (kind == BOUND_PRECEDING || kind == BOUND_FOLLOWING) sql_add(&e->sql, "%" PRId64, distance);
    sql_add(&e->sql, "%s", words[kind]);
}

static void emit_window(Emitter *e, const Expr *expr) {
    const CallDetails *details = expr->details;
    Expr **keys = expr->args.items + details->own + details->within;
    bool measured = frame_is_measured(details);
    sql_add(&e->sql, " OVER (%s", details->partition ? "PARTITION BY " : "");
    emit_list(e, keys, details->partition, ", ", 0, true);
    for (int i = 0; i < details->order; i++) {
        sql_add(&e->sql, i ? ", " : " ORDER BY ");
        emit_sort_key(e, keys[details->partition + i], details->directions.items[details->within + i], measured);
    }
    sql_add(&e->sql, " %s BETWEEN ", details->range ? "RANGE" : "ROWS");
    emit_bound(e, details->start, details->start_distance);
    sql_add(&e->sql, " AND ");
    emit_bound(e, details->end, details->end_distance);
    sql_add(&e->sql, ")");
}

static bool is_native_aggregate(const Expr *expr) {
    const CallDetails *details = expr->details;
    Native native = expr->function->native;
    if (native == NATIVE_COUNT) return details->own <= 1 && !(details->distinct && expr->kind == EXPR_WINDOW);
    // Sums of ten digits reach 64 bits only after 900 million rows, and SQLite then fails rather than rounds.
    if (native == NATIVE_SUM) return expr->args.items[0]->type.precision <= 10 && !details->distinct;
    // Over a moving frame, SQLite 3.40's own min() can miss the least of long texts.
    if (is_extreme(expr) && expr->kind == EXPR_WINDOW) return false;
    return native == NATIVE_WINDOW || (native && !cell_may_be_wide(expr->type));
}

static void emit_callback(Emitter *e, Site *site) {
    const Expr *expr = site->expr;
    int parameter = site_parameter(e, site);
    site->deduplicated = expr->details->distinct && expr->kind == EXPR_AGGREGATE;
    FOR_EACH (leaf, site->leaves) {
        PUSH(e->sql.arena, site->fields, (Field){"", (*leaf)->type});
        site->deduplicated &= !type_has_spellings((*leaf)->type); // SQLite compares the packed bytes
    }
    if (site->deduplicated || site->leaves.count > MOST_ARGUMENTS) {
        sql_add(&e->sql, "aggregate_packed(%spack(?%d", site->deduplicated ? "DISTINCT " : "", parameter);
        emit_loads(e, site, parameter, ", ");
        sql_add(&e->sql, ")");
    } else {
        sql_add(&e->sql, "aggregate(?%d", parameter);
        emit_leaves(e, site->leaves, 0, site->leaves.count);
    }
}

static void emit_aggregate(Emitter *e, Expr *expr) {
    const CallDetails *details = expr->details;
    Value empty = NULL_VALUE;
    if (is_native_aggregate(expr)) {
        sql_add(&e->sql, "(%s(%s", function_name(e->sql.arena, expr->function),
                details->distinct && expr->function->native == NATIVE_COUNT ? "DISTINCT " : "");
        emit_list(e, expr->args.items, details->own, ", ", 0, true);
        sql_add(&e->sql, ")");
    } else {
        Site *site = site_new(e);
        site->expr = expr;
        site->leaves = (Exprs){expr->args.items, details->own + details->within, 0};
        empty = aggregate_of_nothing(site->job, e->sql.arena, expr);
        sql_add(&e->sql, "%s(", empty.null ? "" : "ifnull");
        emit_callback(e, site);
    }
    if (expr->kind == EXPR_WINDOW) emit_window(e, expr);
    if (!empty.null) sql_add(&e->sql, ", ?%d", sql_parameter(&e->sql, (Parameter){expr->type, empty}));
    sql_add(&e->sql, ")");
}

static void emit_subquery(Emitter *e, Expr *expr, int depth) {
    if (expr->kind == EXPR_IN) {
        sql_add(&e->sql, "((");
        emit_list(e, expr->args.items, expr->args.count, ", ", depth + 1, true);
        sql_add(&e->sql, ") IN ");
    }
    sql_add(&e->sql, expr->kind == EXPR_EXISTS ? "EXISTS (SELECT 1" : "(SELECT ");
    for (int i = 0; expr->kind != EXPR_EXISTS && i < expr->query->outputs.count; i++)
        sql_add(&e->sql, "%sc%d", i ? ", " : "", expr->query->outputs.items[i].id);
    sql_add(&e->sql, " FROM r%d)%s", expr->query->number, expr->kind == EXPR_IN ? ")" : "");
}

static void emit_at(Emitter *e, Expr *expr, int depth) {
    switch (expr->kind) {
    case EXPR_CONSTANT: sql_add(&e->sql, "?%d", sql_parameter(&e->sql, (Parameter){expr->type, expr->value})); break;
    case EXPR_COLUMN: emit_column(e, expr->column); break;
    case EXPR_AGGREGATE:
    case EXPR_WINDOW: emit_aggregate(e, expr); break;
    case EXPR_CALL:
        if (!emit_native(e, expr, depth)) emit_eval(e, expr);
        break;
    default: emit_subquery(e, expr, depth);
    }
}

void emit_expr(Emitter *e, Expr *expr) {
    emit_at(e, expr, 0);
}
