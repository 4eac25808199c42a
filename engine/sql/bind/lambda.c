// FILTER, TRANSFORM and REDUCE.
//
// A lambda's body is no argument of the call, so nothing that rewrites a plan sees its parameters. It reads slots: the
// parameters, and then whatever it needs of the query, which the call does have as arguments.
#include "sql/bind/binder.h"

#include "value/json.h"
#include "value/type_detail.h"

enum { FILTER, TRANSFORM, REDUCE };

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
    if (c->args[0].null) return give_null(c);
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

static const Function FUNCTIONS[] = {
    {"FILTER", "a?>a", run_lambda, TAKES_NULL | TAKES_LAMBDA, FILTER},
    {"TRANSFORM", "a?>a", run_lambda, TAKES_NULL | TAKES_LAMBDA, TRANSFORM},
    {"REDUCE", "a?\?>v", run_lambda, TAKES_NULL | TAKES_LAMBDA, REDUCE},
};
FUNCTION_FAMILY(LAMBDA_FUNCTIONS, "Arrays", FUNCTIONS);

static int index_among(Exprs exprs, const Expr *wanted) {
    int index = 0;
    while (index < exprs.count && !expr_equal(exprs.items[index], wanted)) index++;
    return index;
}

static Expr *to_slot(Expr *part, void *context) {
    Lambda *lambda = context;
    Binder *b = lambda->binder;
    if (ONE_OF(part->kind, EXPR_CONSTANT, EXPR_CALL)) return part;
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

Expr *bind_lambda_call(Binder *b, const Node *call, const Function *function) {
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
    // Two calls are taken for one if their arguments are equal, so the last tells the lambdas apart.
    const char *spelt = arena_printf(b->arena, "%.*s", (int)node->source.size, node->source.data);
    for (int i = count; i--;)
        spelt =
            arena_printf(b->arena, "%s %s, %s", node->modifiers->parameters.items[i].name, TYPE_NAME(types[i]), spelt);
    PUSH(b->arena, args, expr_constant(b->arena, type_of(TYPE_VARCHAR), value_string(spelt)));
    if (lambda->body->has & HAS_VOLATILE) PUSH(b->arena, args, expr_call(b, "RANDOM", call->at, (Exprs){0}));
    Expr *expr = expr_of(b->arena, function, array, args);
    expr->at = call->at;
    expr->cache = lambda;
    return expr;
}
