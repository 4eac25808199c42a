#include "sql/plan.h"

#include "sql/function.h"

Expr *expr_new(Arena *arena, ExprKind kind, Type type, Position at) {
    static const unsigned has[] = {
        [EXPR_COLUMN] = HAS_COLUMN,  [EXPR_AGGREGATE] = HAS_AGGREGATE, [EXPR_WINDOW] = HAS_WINDOW,
        [EXPR_SUBQUERY] = HAS_QUERY, [EXPR_EXISTS] = HAS_QUERY,        [EXPR_IN] = HAS_QUERY,
        [EXPR_SLOT] = HAS_COLUMN};
    Expr *expr = NEW(arena, Expr);
    expr->kind = kind;
    expr->type = type;
    expr->at = at;
    expr->has = has[kind];
    expr->weight = 1;
    return expr;
}

Expr *expr_constant(Arena *arena, Type type, Value value) {
    Expr *expr = expr_new(arena, EXPR_CONSTANT, type, NOWHERE);
    expr->value = value;
    return expr;
}

Expr *expr_int(Arena *arena, int64_t n) {
    return expr_constant(arena, type_number(decimal_digits(n), 0), value_int(n));
}

Exprs exprs_of(Arena *arena, Expr *const *items, int count) {
    Exprs exprs = {NEW_ARRAY(arena, Expr *, count), count, count};
    for (int i = 0; i < count; i++) exprs.items[i] = items[i];
    return exprs;
}

void expr_set_args(Expr *expr, Exprs args) {
    expr->args = args;
    if (expr->function && (expr->function->flags & VOLATILE)) expr->has |= HAS_VOLATILE;
    expr->weight = 1;
    FOR_EACH (argument, args) {
        expr->has |= (*argument)->has;
        expr->indivisible |= (*argument)->indivisible;
        expr->weight = MIN(expr->weight + (*argument)->weight, HEAVY);
    }
}

Expr *expr_share(Expr *expr) {
    expr->shared = expr->kind != EXPR_CONSTANT && expr->kind != EXPR_COLUMN;
    expr->indivisible |= (expr->has & HAS_VOLATILE) != 0;
    return expr;
}

Expr *expr_copy(Arena *arena, const Expr *expr, Exprs args) {
    Expr *copy = expr_new(arena, expr->kind, expr->type, expr->at);
    unsigned own = copy->has;
    *copy = *expr;
    copy->has = own;
    copy->evaluation = 0;
    copy->equal = NULL;
    expr_set_args(copy, args);
    return copy;
}

static bool details_equal(const CallDetails *a, const CallDetails *b) {
    if (!a || !b) return a == b;
    if (a->own != b->own || a->within != b->within || a->partition != b->partition || a->distinct != b->distinct ||
        a->range != b->range || a->start != b->start || a->end != b->end || a->start_distance != b->start_distance ||
        a->end_distance != b->end_distance)
        return false;
    for (int i = 0; i < a->directions.count; i++) {
        Direction x = a->directions.items[i], y = b->directions.items[i];
        if (x.descending != y.descending || x.nulls_first != y.nulls_first) return false;
    }
    return true;
}

bool expr_equal(const Expr *a, const Expr *b) {
    if (a == b || a->equal == b) return true;
    if (a->kind != b->kind || a->column != b->column) return false;
    if (a->kind == EXPR_COLUMN) return true;
    if (a->function != b->function || a->query != b->query || a->args.count != b->args.count ||
        !type_equal(a->type, b->type) || (a->has & HAS_VOLATILE) || !details_equal(a->details, b->details))
        return false;
    if (a->kind == EXPR_CONSTANT)
        return a->value.null == b->value.null &&
               (a->value.null || (!value_compare(a->type, &a->value, &b->value) && a->value.offset == b->value.offset));
    for (int i = 0; i < a->args.count; i++) TRY(expr_equal(a->args.items[i], b->args.items[i]));
    if (a->shared) ((Expr *)a)->equal = b;
    return true;
}

bool exprs_contain(Exprs exprs, const Expr *wanted) {
    FOR_EACH (expr, exprs)
        if (expr_equal(*expr, wanted)) return true;
    return false;
}

typedef struct {
    Arena *arena;
    Expr *(*replace)(Expr *, void *);
    void *context;
    Map done; // shared parts, to what they became
} Rewrite;

static Expr *rewrite_part(Rewrite *rewrite, Expr *expr);

static Expr *rewrite_once(Rewrite *rewrite, Expr *expr) {
    Expr *replaced = rewrite->replace(expr, rewrite->context);
    if (replaced != expr) return replaced;
    Exprs args = expr->args;
    for (int i = 0; i < args.count; i++) {
        Expr *argument = rewrite_part(rewrite, args.items[i]);
        TRY(argument);
        if (argument != args.items[i] && args.items == expr->args.items)
            args = exprs_of(rewrite->arena, args.items, args.count);
        args.items[i] = argument;
    }
    return args.items == expr->args.items ? expr : expr_copy(rewrite->arena, expr, args);
}

static Expr *rewrite_part(Rewrite *rewrite, Expr *expr) {
    if (!expr->shared) return rewrite_once(rewrite, expr);
    uintptr_t address = (uintptr_t)expr;
    Expr *result = map_get(&rewrite->done, KEY_OF(address));
    if (!result && (result = rewrite_once(rewrite, expr))) *map_slot(&rewrite->done, KEY_OF(address)) = result;
    return result;
}

Expr *expr_rewrite(Arena *arena, Expr *expr, Expr *(*replace)(Expr *, void *), void *context) {
    Rewrite rewrite = {arena, replace, context};
    Expr *result = rewrite_part(&rewrite, expr);
    map_free(&rewrite.done);
    return result;
}

typedef struct {
    Arena *arena;
    Exprs *columns;
} Collector;

static Expr *collect_column(Expr *part, void *context) {
    Collector *collector = context;
    FOR_EACH (outer, part->outer) collect_column(*outer, context);
    if (part->kind != EXPR_COLUMN) return part;
    FOR_EACH (known, *collector->columns)
        if ((*known)->column == part->column) return part;
    PUSH(collector->arena, *collector->columns, part);
    return part;
}

void expr_collect_columns(Arena *arena, Expr *expr, Exprs *columns) {
    expr_rewrite(arena, expr, collect_column, &(Collector){arena, columns});
}

int rel_column_index(const Rel *rel, int column) {
    for (int i = 0; i < rel->outputs.count; i++)
        if (rel->outputs.items[i].id == column) return i;
    return -1;
}

bool rel_has_column(const Rel *rel, int column) {
    return rel_column_index(rel, column) >= 0;
}

Rel *rel_new(Plan *plan, RelKind kind, Rel *input) {
    Arena *arena = plan->job->arena;
    Rel *rel = NEW(arena, Rel);
    *rel = (Rel){.kind = kind, .number = plan->rels.count, .limit = -1};
    if (input) PUSH(arena, rel->inputs, input);
    PUSH(arena, plan->rels, rel);
    return rel;
}

void rel_pass_on(Plan *plan, Rel *rel, const Rel *input) {
    FOR_EACH (output, input->outputs) PUSH(plan->job->arena, rel->outputs, (Output){output->id, output->type, NULL});
}

Rel *rel_passing(Plan *plan, RelKind kind, Rel *input) {
    Rel *rel = rel_new(plan, kind, input);
    rel_pass_on(plan, rel, input);
    return rel;
}

Expr *rel_column(Plan *plan, const Rel *rel, int index) {
    Expr *column = expr_new(plan->job->arena, EXPR_COLUMN, rel->outputs.items[index].type, NOWHERE);
    column->column = rel->outputs.items[index].id;
    return column;
}

Expr *rel_add(Plan *plan, Rel *rel, Type type, Expr *expr) {
    PUSH(plan->job->arena, rel->outputs, (Output){plan->column_count++, type, expr});
    // SQLite would compute a merged column again for each use.
    rel->fenced |= expr && (expr->has & HAS_VOLATILE);
    return rel_column(plan, rel, rel->outputs.count - 1);
}

Rel *rel_project(Plan *plan, Rel *input, Exprs exprs) {
    Rel *rel = rel_new(plan, REL_PROJECT, input);
    FOR_EACH (expr, exprs) rel_add(plan, rel, (*expr)->type, *expr);
    return rel;
}

Rel *rel_filter(Plan *plan, Rel *input, Expr *condition) {
    if (!condition) return input;
    Rel *rel = rel_passing(plan, REL_FILTER, input);
    rel->condition = condition;
    rel->fenced = condition->has & HAS_VOLATILE;
    return rel;
}

bool plan_check(const Plan *plan) {
    enum { PLAN_LIMIT = 512 << 20 };
    Job *job = plan->job;
    return job_check(job) &&
           (arena_size(job->arena) - plan->memory_before <= PLAN_LIMIT ||
            FAIL(job->error, EFBIG,
                 "with its views and functions written out, the query is larger than the limit of %d MiB",
                 PLAN_LIMIT >> 20));
}

void plan_obstruct(Plan *plan, const char *obstacle, bool impure) {
    if (!plan->obstacle) plan->obstacle = obstacle;
    plan->impure |= impure;
}

bool rel_is_lateral(const Rel *join) {
    const RowSource *source = join->kind == REL_JOIN ? join->inputs.items[1]->source : NULL;
    unsigned has = 0;
    if (source)
        FOR_EACH (argument, source->args) has |= (*argument)->has;
    return has & HAS_COLUMN;
}

bool expr_reads_only(Arena *arena, Expr *expr, const Rel *rel) {
    Exprs columns = {0};
    expr_collect_columns(arena, expr, &columns);
    FOR_EACH (column, columns) TRY(rel_has_column(rel, (*column)->column));
    return columns.count > 0;
}

Rel *rel_combine(Plan *plan, RelKind kind, Rels arms) {
    enum { MOST_ARMS = 100 }; // SQLite limits a compound's terms
    if (arms.count > MOST_ARMS) {
        Rels halves = {0}, first = {arms.items, arms.count / 2, 0},
             rest = {arms.items + first.count, arms.count - first.count, 0};
        PUSH(plan->job->arena, halves, rel_combine(plan, kind, first));
        PUSH(plan->job->arena, halves, rel_combine(plan, kind == REL_EXCEPT ? REL_UNION_ALL : kind, rest));
        halves.items[0]->fenced = halves.items[1]->fenced = true;
        arms = halves;
    }
    Rel *rel = rel_new(plan, kind, NULL);
    rel->inputs = arms;
    FOR_EACH (output, arms.items[0]->outputs) rel_add(plan, rel, output->type, NULL);
    return rel;
}

Rel *rel_source(Plan *plan, RowSource source) {
    Rel *rel = rel_new(plan, REL_SOURCE, NULL);
    rel->source = memcpy(NEW(plan->job->arena, RowSource), &source, sizeof source);
    rel->fenced = true; // SQLite builds no automatic index on a virtual table
    FOR_EACH (field, source.fields) rel_add(plan, rel, field->type, NULL);
    return rel;
}
