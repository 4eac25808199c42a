// Choosing an overload, converting to what it takes, and folding constants.
#include "sql/bind/binder.h"

enum { NO_MATCH = 1000 };

// Text that spells a number meets numbers as that number.
static Expr *as_number_literal(Binder *b, Expr *expr) {
    Value value = {0};
    int scale;
    if (expr->kind != EXPR_CONSTANT || expr->type.kind != TYPE_VARCHAR || expr->value.null ||
        decimal_parse_exact(text_trim(expr->value.text), &value.n, &scale) != DECIMAL_OK)
        return expr;
    return expr_constant(b->arena, type_number(decimal_digits(value.n), scale), value);
}

// A call that fails is left to run: a CASE may never reach it.
static Expr *fold(Binder *b, Expr *expr) {
    if (expr->has || expr->kind != EXPR_CALL) return expr;
    FOR_EACH (argument, expr->args)
        if ((*argument)->kind != EXPR_CONSTANT) return expr;
    Error ignored, *error = b->job->error;
    Value value;
    b->job->error = &ignored;
    bool ok = expr_eval(&(Eval){b->job, b->arena, NULL}, expr, &value);
    b->job->error = error;
    if (ok) *expr = (Expr){.kind = EXPR_CONSTANT, .type = expr->type, .at = expr->at, .value = value, .weight = 1};
    return expr;
}

static bool only_widens(Type from, Type to) {
    if (to.detail != from.detail) return false;
    if (type_is_json(from)) return to.kind == from.kind || to.kind == TYPE_VARIANT;
    if (from.kind != to.kind || from.length > to.length) return false;
    return from.kind == TYPE_NUMBER ? from.scale == to.scale && from.precision <= to.precision : from.scale <= to.scale;
}

Expr *expr_convert(Binder *b, Expr *expr, Type type, const char *function) {
    TRY(expr);
    if (type_equal(expr->type, type) && (expr->type.collated_explicitly || !type.collated_explicitly)) return expr;
    if (!type_can_cast(expr->type, type))
        return BIND_NULL(b, expr->at, "cannot convert %s to %s", type_kind_name(expr->type.kind),
                         type_kind_name(type.kind));
    // The same bytes under a wider type: a column stays a column, and keeps its index.
    if ((ONE_OF(expr->kind, EXPR_CONSTANT, EXPR_COLUMN) && only_widens(expr->type, type)) ||
        (expr->kind == EXPR_CONSTANT && expr->value.null)) {
        Expr *copy = expr_copy(b->arena, expr, expr->args);
        copy->type = type;
        return copy;
    }
    Expr *cast = expr_new(b->arena, EXPR_CALL, type, expr->at);
    cast->concealed = b->plan.concealing;
    cast->function = functions_find(b->job, function)->function;
    cast->counter = function_counter(b->job, function);
    expr_set_args(cast, EXPRS(b->arena, expr));
    return fold(b, cast);
}

Expr *expr_cast(Binder *b, Expr *expr, Type type) {
    return expr_convert(b, expr, type, "CAST");
}

static bool unify_pair(Type a, Type b, bool comparing, Type *out) {
    enum { VARIANT_DECIMALS = 9 };
    if (!type_unify(a, b, out)) return false;
    Type other = a.kind == TYPE_VARIANT ? b : a;
    if (comparing && out->kind == TYPE_VARIANT && ONE_OF(other.kind, TYPE_BOOLEAN, TYPE_NUMBER, TYPE_FLOAT))
        *out = other.kind == TYPE_NUMBER ? type_number(DECIMAL_DIGITS, MAX(other.scale, VARIANT_DECIMALS)) : other;
    return true;
}

static bool clash(Binder *b, Type so_far, const Expr *expr) {
    return BIND_FAIL(b, expr->at, "the collations '%s' and '%s' are incompatible; choose one with COLLATE",
                     so_far.detail->text, expr->type.detail->text);
}

bool exprs_unify(Binder *b, Exprs exprs, bool comparing, Type *out) {
    bool numbers = false;
    FOR_EACH (expr, exprs) numbers |= (*expr)->type.kind == TYPE_NUMBER;
    *out = type_of(TYPE_NULL);
    FOR_EACH (expr, exprs) {
        if (numbers) *expr = as_number_literal(b, *expr);
        Type so_far = *out;
        if (type_collation(so_far) && !type_merge_collation(&so_far, (*expr)->type)) return clash(b, so_far, *expr);
        if (!unify_pair(so_far, (*expr)->type, comparing, out))
            return BIND_FAIL(b, (*expr)->at, "%s cannot be %s %s", type_kind_name((*expr)->type.kind),
                             comparing ? "compared with" : "mixed with", type_kind_name(so_far.kind));
    }
    FOR_EACH (expr, exprs)
        if (!comparing || !only_widens((*expr)->type, *out)) TRY(*expr = expr_cast(b, *expr, *out));
    return true;
}

static Type type_of_code(char code) {
    static const char codes[] = "-bifsxdTtlzvoa"; // in the order of TypeKind
    const char *found = strchr(codes, code);
    if (code == 'D') return type_of(TYPE_DECFLOAT);
    if (code == 'm' || code == 'V') return type_of(code == 'm' ? TYPE_OBJECT : TYPE_ARRAY);
    return code == 'I' ? type_number(18, 0) : type_of(found ? (TypeKind)(found - codes) : TYPE_NULL);
}

static int cost_of(Binder *b, char code, Expr *expr) {
    TypeKind kind = expr->type.kind;
    Type wanted = type_of_code(code);
    bool loose = kind == TYPE_VARCHAR || kind == TYPE_VARIANT;
    if (kind && (code == 'm' || code == 'V'))
        return type_detail_kind(expr->type) == (code == 'm' ? DETAIL_MAP : DETAIL_VECTOR) ? 0 : NO_MATCH;
    if (kind == TYPE_NULL || strchr("?ck", code) || kind == wanted.kind) return 0;
    switch (code) {
    case 'D': return type_is_numeric(expr->type) || loose ? 6 : NO_MATCH;
    case 'p': return kind == TYPE_VARCHAR ? 0 : NO_MATCH;
    case 'n': return kind == TYPE_NUMBER ? 0 : as_number_literal(b, expr) != expr ? 1 : loose ? 4 : NO_MATCH;
    case 'f': return kind == TYPE_NUMBER ? 1 : loose ? 2 : NO_MATCH;
    case 'i': return kind == TYPE_FLOAT || kind == TYPE_DECFLOAT || loose ? 3 : NO_MATCH;
    case 't': return type_is_temporal(expr->type) ? 0 : loose ? 5 : NO_MATCH;
    case 'v': return type_is_json(expr->type) ? 0 : 3;
    case 'a':
    case 'o': return kind == TYPE_VARIANT ? 1 : NO_MATCH;
    case 's': return kind == TYPE_BINARY ? NO_MATCH : 3;
    case 'x': return NO_MATCH;
    case 'd': return loose ? 4 : NO_MATCH;
    default: return type_can_cast(expr->type, wanted) && (kind != TYPE_NUMBER || code == 'b') ? 3 : NO_MATCH;
    }
}

// The code of each argument in turn; 0 when there are too many.
static char next_code(const char **signature) {
    if (**signature == '[') ++*signature;
    if (**signature == '*') return (*signature)[-1];
    return (char)(**signature == '>' ? 0 : *(*signature)++);
}

bool function_takes_part(const Function *function, int index) {
    const char *rest = function->signature;
    while (index--) next_code(&rest);
    return next_code(&rest) == 'p';
}

static int overload_cost(Binder *b, const Function *function, Exprs args) {
    const char *rest = function->signature, *optional = strpbrk(rest, "[*>");
    int cost = 0;
    FOR_EACH (argument, args) {
        char code = next_code(&rest);
        int one = code ? cost_of(b, code, *argument) : NO_MATCH;
        if (one == NO_MATCH) return INT32_MAX;
        cost += one;
    }
    return args.count < optional - function->signature ? INT32_MAX : cost;
}

static Expr *coerce(Binder *b, char code, Expr *expr) {
    TypeKind kind = expr->type.kind;
    if (code == 's' && type_detail_kind(expr->type) == DETAIL_UUID) return expr_cast(b, expr, type_plain(expr->type));
    if (code == 'p') {
        DatePart part =
            expr->kind == EXPR_CONSTANT && !expr->value.null ? date_part_find(expr->value.text) : PART_COUNT;
        if (part != PART_COUNT) return expr_int(b->arena, part);
        return BIND_NULL(b, expr->at, "'%s' is not a date or time part",
                         expr->kind == EXPR_CONSTANT ? EXCERPT(expr->value.text) : "a column");
    }
    if (code == 'n') {
        expr = as_number_literal(b, expr);
        return expr->type.kind == TYPE_NUMBER
                   ? expr
                   : expr_cast(b, expr, kind == TYPE_NULL ? type_number(1, 0) : type_number(DECIMAL_DIGITS, 5));
    }
    Type wanted = type_of_code(code);
    bool fits = code == 't'   ? type_is_temporal(expr->type)
                : code == 'v' ? type_is_json(expr->type)
                              : kind == wanted.kind && (code != 'i' || !expr->type.scale);
    return fits || strchr("?ck", code) ? expr : expr_cast(b, expr, wanted);
}

static bool unify_coded(Binder *b, const char *signature, char wanted, Exprs args, Type *common) {
    if (!strchr(signature, wanted)) return true;
    Exprs group = {0};
    const char *rest = signature;
    FOR_EACH (argument, args)
        if (next_code(&rest) == wanted) PUSH(b->arena, group, *argument);
    TRY(exprs_unify(b, group, wanted == 'k', common));
    int next = 0;
    FOR_EACH (argument, args)
        if (next_code(&signature) == wanted && next < group.count) *argument = group.items[next++];
    return true;
}

static Expr *no_overload(Binder *b, const char *name, Position at, Exprs args) {
    SCOPED_BUFFER(types);
    FOR_EACH (argument, args)
        buffer_printf(&types, "%s%s", types.size ? ", " : "", type_kind_name((*argument)->type.kind));
    return BIND_NULL(b, at, "invalid arguments: %s does not take (%s)", name, buffer_string(&types));
}

// Text that is made from text has its collation.
static bool pass_on_collation(Binder *b, Expr *call) {
    Type winner = {0};
    const char *rest = call->function->signature;
    FOR_EACH (argument, call->args)
        if (next_code(&rest) == 's' && !type_merge_collation(&winner, (*argument)->type))
            return clash(b, winner, *argument);
    if (winner.detail && (call->function->flags & NO_COLLATION))
        return BIND_FAIL(b, call->at, "%s does not support a collation; take it away with COLLATE ''",
                         function_name(b->arena, call->function));
    if (winner.detail && call->type.kind == TYPE_VARCHAR) {
        call->type.detail = winner.detail;
        call->type.collated_explicitly = winner.collated_explicitly;
    }
    return true;
}

// A filter on the time can be maintained by rebuilding when the time has moved; a column that holds it cannot.
static void note_dependence(Binder *b, const Overload *overload) {
    b->plan.writes |= (overload->function->flags & WRITES) != 0;
    b->plan.defines |= (overload->function->flags & DEFINES) != 0;
    bool settled = (overload->function->flags & OF_READER) && (b->guarding.object || b->reads_as_caller);
    if (overload->impure && !settled) plan_obstruct(&b->plan, overload->name, true);
    if (!(overload->function->flags & CLOCKED)) return;
    job_show_time(b->job);
    if (!b->filtering && !b->reads_as_caller) plan_obstruct(&b->plan, overload->name, false);
    if (!b->plan.clock || same(b->plan.clock, "CURRENT_DATE")) b->plan.clock = overload->name;
}

Expr *overload_resolve(Binder *b, const char *name, Position at, Exprs args) {
    FOR_EACH (argument, args) TRY(*argument);
    const Overload *chosen = NULL;
    int least = INT32_MAX;
    for (const Overload *overload = functions_find(b->job, name); overload; overload = overload->next) {
        int cost = overload_cost(b, overload->function, args);
        if (cost < least) {
            chosen = overload;
            least = cost;
        }
    }
    if (!chosen) return no_overload(b, name, at, args);
    const Function *best = chosen->function;
    if ((best->flags & (HAS_EFFECTS | WRITES)) && (b->definitions || b->job->refreshing))
        return BIND_NULL(b, at, "%s has effects, so it cannot be in a view, dynamic table, function, default or policy",
                         name);
    const char *rest = best->signature;
    Type common = {0};
    FOR_EACH (argument, args) TRY(*argument = coerce(b, next_code(&rest), *argument));
    TRY(unify_coded(b, best->signature, 'k', args, &common) && unify_coded(b, best->signature, 'c', args, &common));
    char result = strchr(best->signature, '>')[1];
    Expr *expr = expr_new(b->arena, EXPR_CALL,
                          result == 'c'      ? common
                          : is_digit(result) ? args.items[result - '1']->type
                                             : type_of_code(result),
                          at);
    expr->function = best;
    expr->concealed = b->plan.concealing;
    expr->args = args;
    if (!pass_on_collation(b, expr) || (best->resolve && !best->resolve(b, expr))) {
        error_locate(b->job->error, at);
        return NULL;
    }
    expr->counter = function_counter(b->job, name);
    if (expr->kind != EXPR_CALL) count_call(expr->counter); // `resolve` has worked out its value
    if (chosen->impure) expr->authority = b->plan.authority;
    expr_set_args(expr, expr->args);
    note_dependence(b, chosen);
    return expr;
}

Expr *expr_call(Binder *b, const char *name, Position at, Exprs args) {
    Expr *expr = overload_resolve(b, name, at, args);
    return expr ? fold(b, expr) : NULL;
}

Expr *expr_detailed_call(Binder *b, const char *name, Position at, Exprs args, ExprKind kind) {
    Expr *expr = overload_resolve(b, name, at, args);
    TRY(expr);
    expr->kind = kind;
    expr->details = NEW(b->arena, CallDetails);
    *expr->details = (CallDetails){.own = expr->args.count, .start = BOUND_START, .end = BOUND_END};
    return expr;
}

Expr *expr_aggregate(Binder *b, const char *name, Expr *argument) {
    TRY(argument);
    Expr *expr = expr_detailed_call(b, name, argument->at, EXPRS(b->arena, argument), EXPR_AGGREGATE);
    return expr ? expr_copy(b->arena, expr, expr->args) : NULL;
}
