// Keeps a rewrite from raising an error for a row that the query, as it was written, would not have come to.
#include "sql/optimize/pass.h"

#include <errno.h>

enum { GIVES_VALUE, GIVES_ERROR };

// An error travels as its bytes, in a BINARY.
static bool run_caught(Call *c) {
    Error *error = c->job->error, own;
    own.code = 0;
    c->job->error = &own;
    bool ok = expr_eval(c->eval, c->expr->args.items[0], c->result);
    c->job->error = error;
    if (ok) return c->tag == GIVES_VALUE || give_null(c);
    TRY(job_check(c->job));
    return c->tag == GIVES_VALUE ? give_null(c) : give_text(c, text_copy(c->arena, (Text){(char *)&own, sizeof own}));
}

static bool run_raise(Call *c) {
    assert(c->args[0].text.size == sizeof(Error));
    memcpy(c->job->error, c->args[0].text.data, sizeof(Error));
    return false;
}

static const Function VALUE_OF = {"VALUE OF", .run = run_caught, .flags = LAZY | PORTABLE, .tag = GIVES_VALUE};
static const Function ERROR_OF = {"ERROR OF", .run = run_caught, .flags = LAZY | PORTABLE, .tag = GIVES_ERROR};
static const Function RAISE = {"RAISE", .run = run_raise, .flags = PORTABLE};

Expr *value_or_null(Arena *arena, Expr *expr) {
    return expr_of(arena, &VALUE_OF, expr->type, EXPRS(arena, expr));
}

Expr *error_or_null(Arena *arena, Expr *expr) {
    return expr_of(arena, &ERROR_OF, type_of(TYPE_BINARY), EXPRS(arena, expr));
}

Expr *raise_error(Arena *arena, Expr *error, Type type) {
    return expr_of(arena, &RAISE, type, EXPRS(arena, error));
}

bool expr_may_fail(const Expr *expr) {
    if (expr->function == &VALUE_OF || expr->function == &ERROR_OF) return false;
    if (expr->weight == HEAVY && expr->shared) return true;
    FOR_EACH (argument, expr->args)
        if (expr_may_fail(*argument)) return true;
    if (expr->kind != EXPR_CALL || (expr->function->flags & (LAZY | NEVER_FAILS))) return false;
    Opcode opcode = expr->function->opcode;
    if (ONE_OF(opcode, OP_ADD, OP_SUBTRACT, OP_MULTIPLY)) return expr->type.precision == DECIMAL_DIGITS;
    if (opcode != OP_CAST) return ONE_OF(opcode, OP_NONE, OP_MODULO);
    Type from = expr->args.items[0]->type, to = expr->type;
    return from.kind != TYPE_NUMBER ||
           (to.kind != TYPE_FLOAT && (to.kind != TYPE_NUMBER ||
                                      to.precision - to.scale < from.precision - from.scale + (to.scale < from.scale)));
}

static bool has_opcodes_throughout(const Expr *expr) {
    if (expr->kind != EXPR_CALL) return ONE_OF(expr->kind, EXPR_COLUMN, EXPR_CONSTANT);
    FOR_EACH (argument, expr->args)
        if (!has_opcodes_throughout(*argument)) return false;
    return expr->function->opcode != OP_NONE;
}

// Logic, comparisons and arithmetic that cannot overflow. They are all that an index or a segment's bounds can use.
bool expr_is_leakproof(const Expr *expr) {
    return !expr_may_fail(expr) && has_opcodes_throughout(expr);
}

// Evaluates the argument, and gives the errno that it failed with, or 0.
static int attempt(Call *c) {
    return expr_attempt(c->eval, c->expr->args.items[0], c->result);
}

static bool run_true_or_fails(Call *c) {
    return !attempt(c) || (job_check(c->job) && give_int(c, true));
}

static const Function TRUE_OR_FAILS = {"TRUE OR FAILS", .run = run_true_or_fails,
                                       .flags = LAZY | NEVER_FAILS | PORTABLE};

Expr *true_or_fails(Arena *arena, Expr *condition) {
    return expr_of(arena, &TRUE_OR_FAILS, condition->type, EXPRS(arena, condition));
}

Expr *tested_early(Expr *conjunct) {
    return conjunct->function == &TRUE_OR_FAILS ? conjunct->args.items[0] : NULL;
}

static bool run_subquery_mark(Call *c) {
    return FAIL(c->job->error, EINPROGRESS, "a subquery was reached");
}

static bool run_reaches(Call *c) {
    int failure = attempt(c);
    return job_check(c->job) && give_int(c, failure == EINPROGRESS);
}

typedef struct {
    Arena *arena;
    bool guarded;
} Marking;

static Expr *mark_subquery(Expr *part, void *context) {
    static const Function mark = {"SUBQUERY", .run = run_subquery_mark};
    Marking *marking = context;
    marking->guarded |= part->kind == EXPR_CALL && (part->function->flags & LAZY) && (part->has & HAS_CORRELATION);
    return part->outer.count ? expr_of(marking->arena, &mark, part->type, (Exprs){0}) : part;
}

// Each subquery is replaced by a call that fails in a way of its own. So this holds for any conditional function.
Expr *reaches_subquery(Optimizer *o, Expr *expr) {
    static const Function reaches = {"REACHES", .run = run_reaches, .flags = LAZY | NEVER_FAILS};
    Marking marking = {o->arena};
    Expr *marked = expr_rewrite(o->arena, expr, mark_subquery, &marking);
    if (!marking.guarded || (expr->has & HAS_VOLATILE)) return NULL;
    return expr_of(o->arena, &reaches, type_of(TYPE_BOOLEAN), EXPRS(o->arena, marked));
}
