// FILTER, TRANSFORM, REDUCE and ACCUMULATE.
//
// A lambda's body is no argument of the call, so nothing that rewrites a plan sees its parameters. It reads slots: the
// parameters, and then whatever it needs of the query, which the call does have as arguments.
#include "sql/bind/binder.h"
#include "sql/optimize/optimize.h"

#include "base/value/json.h"
#include "base/value/type_detail.h"

enum { FILTER, TRANSFORM, REDUCE, ACCUMULATE };
enum { INITIALIZE, FOLD, COMBINE, TERMINATE, STAGES }; // the lambdas of ACCUMULATE

typedef struct {
    Expr *body;
    Exprs parameters; // the last is the element
    Exprs captured;
    Binder *binder;
} Lambda;

// The call's arguments are the array, REDUCE's first value, what is captured, and the body's text.
static bool run_lambda(Call *c) {
    const Lambda *lambda = c->expr->cache;
    int count = lambda->parameters.count;
    Value *slots = NEW_ARRAY(c->arena, Value, count + lambda->captured.count), *element = &slots[count - 1], result;
    Conversion with = call_conversion(c);
    Texts elements = {0};
    if (c->args[0].null || (c->tag == REDUCE && c->args[1].null)) return give_null(c);
    memcpy(slots + count, c->args + count, (size_t)lambda->captured.count * sizeof *slots);
    if (c->tag == REDUCE) slots[0] = c->args[1];
    for (JsonCursor at = json_open(c->args[0].text); json_next(&at);) {
        *element = json_kind(at.value) == JSON_UNDEFINED ? NULL_VALUE : value_text(at.value);
        TRY(value_cast(&with, type_of(TYPE_VARIANT), lambda->parameters.items[count - 1]->type, element) &&
            expr_eval(&(Eval){c->job, c->arena, slots}, lambda->body, &result));
        if (c->tag == REDUCE) slots[0] = result;
        SCOPED_BUFFER(json);
        if (c->tag == TRANSFORM) json_add_value(&json, lambda->body->type, &result, c->job->zone);
        if (c->tag == TRANSFORM || (c->tag == FILTER && !result.null && result.n))
            PUSH(c->arena, elements, c->tag == FILTER ? at.value : text_copy(c->arena, text_in(&json)));
    }
    return c->tag == REDUCE ? give(c, slots[0]) : give_array(c, elements);
}

// Casts `slots` from `types` to those of the lambda's parameters, and leaves its result in the first.
static bool apply(Call *c, const Lambda *lambda, Value *slots, const Type *types) {
    Conversion with = call_conversion(c);
    Value result;
    for (int i = 0; i < lambda->parameters.count; i++)
        TRY(value_cast(&with, types[i], lambda->parameters.items[i]->type, &slots[i]));
    TRY(expr_eval(&(Eval){c->job, c->arena, slots}, lambda->body, &result));
    slots[0] = result;
    return true;
}

// Its argument is the array of the group's values. They are folded in one run, so there are no states to combine.
static bool run_accumulate(Call *c) {
    const Lambda *lambdas = c->expr->cache;
    Type types[] = {type_of(TYPE_VARIANT), type_of(TYPE_VARIANT)};
    Value slots[2];
    int stage = INITIALIZE;
    for (JsonCursor at = json_open(c->args[0].text); json_next(&at); stage = FOLD) {
        slots[stage == FOLD] = value_text(at.value);
        TRY(apply(c, &lambdas[stage], slots, types));
        types[0] = lambdas[stage].body->type;
    }
    return stage == INITIALIZE ? give_null(c) : apply(c, &lambdas[TERMINATE], slots, types) && give(c, slots[0]);
}

static const Function FUNCTIONS[] = {
    {"ACCUMULATE", "?*>v", run_accumulate, TAKES_LAMBDA, ACCUMULATE},
    {"FILTER", "a?>a", run_lambda, TAKES_NULL | TAKES_LAMBDA, FILTER},
    {"TRANSFORM", "a?>a", run_lambda, TAKES_NULL | TAKES_LAMBDA, TRANSFORM},
    {"REDUCE", "a?\?>v", run_lambda, TAKES_NULL | TAKES_LAMBDA, REDUCE},
};
FUNCTION_FAMILY(LAMBDA_FUNCTIONS, "Lambdas", FUNCTIONS);

static int index_among(Exprs exprs, const Expr *wanted) {
    int index = 0;
    while (index < exprs.count && !expr_equal(exprs.items[index], wanted)) index++;
    return index;
}

// It cannot fail, so it is followed once for all the elements, which saves searching a large document for each.
static bool is_outer_path(const Lambda *lambda, const Expr *part) {
    const Expr *start = path_start(lambda->binder->arena, part, &(Texts){0});
    return start->kind == EXPR_COLUMN && !exprs_contain(lambda->parameters, start);
}

static Expr *to_slot(Expr *part, void *context) {
    Lambda *lambda = context;
    Binder *b = lambda->binder;
    if (ONE_OF(part->kind, EXPR_CONSTANT, EXPR_CALL) && !is_outer_path(lambda, part)) return part;
    Expr *slot = expr_new(b->arena, EXPR_SLOT, part->type, part->at);
    if ((slot->column = index_among(lambda->parameters, part)) < lambda->parameters.count) return slot;
    Exprs columns = {0};
    expr_collect_columns(b->arena, part, &columns);
    FOR_EACH (column, columns)
        if (exprs_contain(lambda->parameters, *column))
            return BIND_NULL(b, part->at,
                             "a lambda's parameter cannot be used in a subquery, an aggregate or a window function");
    int index = index_among(lambda->captured, part);
    if (index == lambda->captured.count) PUSH(b->arena, lambda->captured, part);
    slot->column += index;
    return slot;
}

static bool bind_body(Binder *b, const Node *node, const Type *types, Lambda *lambda) {
    Scope *outer = b->scope, *scope = NEW(b->arena, Scope);
    *scope = (Scope){.outer = outer, .is_lambda = true};
    *lambda = (Lambda){.binder = b};
    FOR_EACH (parameter, node->modifiers->parameters) {
        Expr *column = expr_column(b->arena, (Output){b->plan.column_count++, types[lambda->parameters.count]});
        PUSH(b->arena, lambda->parameters, column);
        PUSH(b->arena, scope->columns, (Visible){.name = parameter->name, .expr = column, .origin = column->column});
    }
    b->scope = scope;
    lambda->body = bind_expr(b, node->args.items[0]);
    b->scope = outer;
    return lambda->body != NULL;
}

// An accumulator with no type starts with that of its first value, and widens until it can hold what the body gives.
static bool bind_reduction(Binder *b, const Node *node, Type *types, Lambda *lambda) {
    enum { MOST_ROUNDS = 4 };
    bool declared = node->modifiers->parameters.items[0].type.kind;
    for (int round = 0; round < MOST_ROUNDS; round++) {
        if (!declared && !types[0].detail)
            types[0] =
                types[0].kind == TYPE_NUMBER ? type_number(DECIMAL_DIGITS, types[0].scale) : type_of(types[0].kind);
        TRY(bind_body(b, node, types, lambda));
        Type given = lambda->body->type;
        if (declared || !given.kind || (given.kind == types[0].kind && given.scale <= types[0].scale)) break;
        types[0] = given;
    }
    return (lambda->body = expr_cast(b, lambda->body, types[0])) != NULL;
}

// Two calls are taken for one if their arguments are equal, so an argument has to tell their lambdas apart.
static Expr *spelling(Binder *b, const Node *node, const Lambda *lambda) {
    const char *spelt = arena_printf(b->arena, "%.*s", (int)node->source.size, node->source.data);
    for (int i = lambda->parameters.count; i--;)
        spelt = arena_printf(b->arena, "%s %s, %s", node->modifiers->parameters.items[i].name,
                             TYPE_NAME(lambda->parameters.items[i]->type), spelt);
    return expr_constant(b->arena, type_of(TYPE_VARCHAR), value_string(spelt));
}

static Expr *bind_accumulation(Binder *b, const Node *call, const Function *function) {
    bool fits = call->args.count == 1 + STAGES && !call->modifiers->over && !call->modifiers->distinct;
    for (int stage = 0; fits && stage < STAGES; stage++) {
        const Node *node = call->args.items[1 + stage];
        fits = node->kind == NODE_LAMBDA && node->modifiers->parameters.count == (ONE_OF(stage, FOLD, COMBINE) ? 2 : 1);
    }
    if (!fits)
        return BIND_NULL(
            b, call->at,
            "ACCUMULATE takes a value and four lambdas, of one, two, two and one parameters, and no DISTINCT or OVER");
    Expr *input = bind_expr(b, call->args.items[0]);
    TRY(input);
    Exprs args = EXPRS(b->arena, expr_aggregate(b, "ARRAY_AGG", input));
    TRY(args.items[0]);
    Lambda *lambdas = NEW_ARRAY(b->arena, Lambda, STAGES);
    Type state = input->type;
    for (int stage = 0; stage < STAGES; stage++) {
        const Node *node = call->args.items[1 + stage];
        Lambda *lambda = &lambdas[stage];
        Type types[] = {state, stage == FOLD ? input->type : state};
        for (int i = 0; i < node->modifiers->parameters.count; i++)
            if (node->modifiers->parameters.items[i].type.kind) types[i] = node->modifiers->parameters.items[i].type;
        if (!type_can_cast(state, types[0]))
            return BIND_NULL(b, node->at, "this lambda is given a %s, and declares a %s", TYPE_NAME(state),
                             TYPE_NAME(types[0]));
        TRY(stage == FOLD ? bind_reduction(b, node, types, lambda) : bind_body(b, node, types, lambda));
        TRY(lambda->body = expr_rewrite(b->arena, lambda->body, to_slot, lambda));
        if (lambda->captured.count || (lambda->body->has & HAS_VOLATILE))
            return BIND_NULL(b, node->at, "a lambda of ACCUMULATE can depend only on its parameters");
        if (stage != COMBINE) state = lambda->body->type;
        PUSH(b->arena, args, spelling(b, node, lambda));
    }
    Expr *expr = expr_of(b->arena, function, state, args);
    count_call(function_counter(b->job, call->word));
    expr->concealed = b->plan.concealing;
    expr->at = call->at;
    expr->cache = lambdas;
    return expr;
}

Expr *bind_lambda_call(Binder *b, const Node *call, const Function *function) {
    if (function->tag == ACCUMULATE) return bind_accumulation(b, call, function);
    int count = function->tag == REDUCE ? 2 : 1;
    const Node *node = call->args.count == count + 1 ? call->args.items[count] : NULL;
    if (!node || node->kind != NODE_LAMBDA || node->modifiers->parameters.count != count)
        return BIND_NULL(b, call->at, "%s takes %s", call->word,
                         count == 2 ? "an array, a first value and a lambda, such as (total, x) -> total + x"
                                    : "an array and a lambda, such as x -> x > 1");
    Exprs args = {0};
    for (int i = 0; i < count; i++) {
        PUSH(b->arena, args, bind_expr(b, call->args.items[i]));
        TRY(args.items[i]);
    }
    Type array = args.items[0]->type, types[2];
    if (!ONE_OF(array.kind, TYPE_NULL, TYPE_VARIANT, TYPE_ARRAY))
        return BIND_NULL(b, call->at, "%s takes an array, not a %s", call->word, type_kind_name(array.kind));
    if (!array.detail) args.items[0] = expr_cast(b, args.items[0], array = type_of(TYPE_ARRAY));
    for (int i = 0; i < count; i++) {
        types[i] = node->modifiers->parameters.items[i].type;
        if (!types[i].kind)
            types[i] = i < count - 1  ? args.items[1]->type
                       : array.detail ? type_element(array).type
                                      : type_of(TYPE_VARIANT);
    }
    Lambda *lambda = NEW(b->arena, Lambda);
    TRY(function->tag == REDUCE ? bind_reduction(b, node, types, lambda) : bind_body(b, node, types, lambda));
    if (function->tag == FILTER) TRY(lambda->body = expr_cast(b, lambda->body, type_of(TYPE_BOOLEAN)));
    if (function->tag == REDUCE) TRY(args.items[1] = expr_cast(b, args.items[1], array = types[0]));
    if (function->tag == TRANSFORM && array.detail)
        TRY(type_make_structured(
            DETAIL_ARRAY,
            (TypeMembers){&(TypeMember){.type = lambda->body->type.kind ? lambda->body->type : type_of(TYPE_VARCHAR)},
                          1},
            0, &array, b->job->error));
    TRY(lambda->body = expr_rewrite(b->arena, lambda->body, to_slot, lambda));
    FOR_EACH (captured, lambda->captured) PUSH(b->arena, args, *captured);
    PUSH(b->arena, args, spelling(b, node, lambda));
    if (lambda->body->has & HAS_VOLATILE) PUSH(b->arena, args, expr_call(b, "RANDOM", call->at, (Exprs){0}));
    Expr *expr = expr_of(b->arena, function, array, args);
    expr->counter = function_counter(b->job, call->word);
    expr->concealed = b->plan.concealing;
    expr->at = call->at;
    expr->cache = lambda;
    return expr;
}
