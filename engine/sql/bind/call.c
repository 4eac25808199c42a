// Calls as they were written: their special arguments, and what kind of function they name.
#include "base/value/json.h"
#include "sql/bind/binder.h"

bool interval_parts(Binder *b, const Node *interval, IntervalParts *out) {
    for (char *rest = arena_text(b->arena, interval->value.text.data); rest;) {
        Text part = text_trim(text_of(strsep(&rest, ",")));
        Text number = {part.data, 0};
        while (number.size < part.size && (is_digit(part.data[number.size]) || (!number.size && part.data[0] == '-')))
            number.size++;
        Text unit = text_trim(text_from(part, number.size));
        int64_t count;
        if (!text_to_int(number, &count))
            return BIND_FAIL(b, interval->at, "the INTERVAL '%s' is not a whole number and a unit", EXCERPT(part));
        PUSH(b->arena, *out, (IntervalPart){count, unit.size ? unit : text_of("second")});
    }
    return true;
}

// date ± INTERVAL '1 day, 2 hours' is one DATEADD for each part.
static Expr *bind_interval(Binder *b, Expr *expr, const Node *interval, int sign) {
    IntervalParts parts = {0};
    TRY(expr && interval_parts(b, interval, &parts));
    FOR_EACH (part, parts) {
        Expr *name = expr_constant(b->arena, type_of(TYPE_VARCHAR), value_text(part->unit));
        name->at = interval->at;
        expr = CALL_OF(b, "DATEADD", interval->at, name, expr_int(b->arena, sign * part->count), expr);
    }
    return expr;
}

static bool takes_date_part(const Overload *overload, int index) {
    for (; overload; overload = overload->next)
        if (function_takes_part(overload->function, index)) return true;
    return false;
}

static bool add_starred(Binder *b, const Node *call, const Node *star, Exprs *args) {
    bool object =
        word_in("OBJECT_CONSTRUCT OBJECT_CONSTRUCT_KEEP_NULL OBJECT_CONSTRUCT_KEEP_NULL_STRUCTURED", call->word);
    if (same(call->word, "COUNT") && !star->name.parts.count && !call->modifiers->distinct &&
        !star->modifiers->excluded.count && !star->modifiers->ilike)
        return true;
    Visibles columns = {0};
    TRY(bind_star(b, star, &columns));
    b->plan.shows_names |= object;
    FOR_EACH (column, columns) {
        if (object) PUSH(b->arena, *args, expr_constant(b->arena, type_of(TYPE_VARCHAR), value_string(column->name)));
        PUSH(b->arena, *args, column->expr);
    }
    return true;
}

bool bind_spread(Binder *b, const Node *node, Exprs *out) {
    bool spreads = node->kind == NODE_CALL && same(node->word, "**");
    Expr *expr = bind_expr(b, spreads ? node->args.items[0] : node);
    TRY(expr);
    if (!spreads) PUSH(b->arena, *out, expr);
    if (!spreads) return true;
    if (expr->kind != EXPR_CONSTANT || expr->value.null || !type_is_json(expr->type) ||
        json_kind(expr->value.text) != JSON_ARRAY)
        return BIND_FAIL(b, node->at, "** takes a constant array");
    for (JsonCursor at = json_open(expr->value.text); json_next(&at);) {
        Type type;
        Value element = json_to_value(b->arena, at.value, &type);
        PUSH(b->arena, *out, expr_constant(b->arena, type, element));
    }
    return true;
}

// (a, b), * or t.* as one array.
static bool add_tuple(Binder *b, const Node *tuple, Exprs *args) {
    Exprs parts = {0};
    Nodes nodes = tuple->kind == NODE_STAR ? (Nodes){(Node **)&tuple, 1} : tuple->args;
    FOR_EACH (part, nodes)
        TRY((*part)->kind == NODE_STAR ? add_starred(b, &(Node){.word = ""}, *part, &parts)
                                       : bind_spread(b, *part, &parts));
    PUSH(b->arena, *args, expr_call(b, "ARRAY_CONSTRUCT", tuple->at, parts));
    return args->items[args->count - 1] != NULL;
}

// An argument that is left out before one that is given is NULL.
static bool arrange_named(Binder *b, const Node *call, const Function *function, Exprs *args) {
    if (!function->parameters) return BIND_FAIL(b, call->at, "%s does not take named arguments", call->word);
    TRY(arguments_arrange(b, call, *args, fields_parse(b->arena, function->parameters), args));
    while (!args->items[args->count - 1]) args->count--;
    FOR_EACH (argument, *args)
        if (!*argument) *argument = expr_constant(b->arena, type_of(TYPE_NULL), NULL_VALUE);
    return true;
}

// The operators that mean something only in one clause.
static Expr *bind_placed(Binder *b, const Node *call) {
    Scope *scope = b->scope;
    Expr *expr;
    if (same(call->word, "(+)") && b->marked) {
        TRY(expr = bind_expr(b, call->args.items[0]));
        PUSH(b->arena, *b->marked, expr);
    } else if (same(call->word, "PRIOR") && scope && scope->prior) {
        b->scope = scope->prior;
        expr = bind_expr(b, call->args.items[0]);
        b->scope = scope;
    } else {
        return BIND_NULL(b, call->at, "%s can only be used %s", call->word,
                         same(call->word, "(+)")  ? "in the WHERE of a SELECT"
                         : same(call->word, "**") ? "among arguments, in an array or after IN"
                                                  : "with CONNECT BY");
    }
    return expr;
}

static bool bind_arguments(Binder *b, const Node *call, const Overload *overloads, Exprs *args) {
    FOR_EACH (item, call->args) {
        const Node *node = *item;
        if (ONE_OF(node->kind, NODE_TUPLE, NODE_STAR) && (overloads->function->flags & TAKES_TUPLE) &&
            item == call->args.items)
            TRY(add_tuple(b, node, args));
        else if (node->kind == NODE_STAR)
            TRY(add_starred(b, call, node, args));
        else if (node->kind == NODE_NAME && node->name.parts.count == 1 && takes_date_part(overloads, args->count) &&
                 date_part_find(text_of(name_last(node->name))) != PART_COUNT)
            PUSH(b->arena, *args, expr_constant(b->arena, type_of(TYPE_VARCHAR), value_string(name_last(node->name))));

        else
            TRY(bind_spread(b, node, args));
    }
    return true;
}

static void offer_function(void *overload, void *suggestion) {
    if (!(((Overload *)overload)->function->flags & INTERNAL))
        suggestion_offer(suggestion, ((Overload *)overload)->name);
}

static Expr *unknown_function(Binder *b, const Node *call) {
    Suggestion suggestion = {.wanted = call->word};
    map_each(&b->job->firn->functions, offer_function, &suggestion);
    if (node_is_inherited(call)) return bind_placed(b, call);
    error_set(b->job->error, EINVAL, call->at, "the function %s is unknown or not supported", call->word);
    b->job->error->sql_code = SQL_UNKNOWN_FUNCTION;
    if (suggestion.best && !same(suggestion.best, call->word))
        error_append(b->job->error, " (did you mean %s?)", suggestion.best);
    return NULL;
}

Expr *bind_call(Binder *b, const Node *call) {
    const Modifiers *modifiers = call->modifiers;
    if (call->args.count == 2 && word_in("+ -", call->word)) {
        const Node *left = call->args.items[0], *right = call->args.items[1];
        if (right->kind == NODE_INTERVAL)
            return bind_interval(b, bind_expr(b, left), right, same(call->word, "+") ? 1 : -1);
        if (left->kind == NODE_INTERVAL && same(call->word, "+")) return bind_interval(b, bind_expr(b, right), left, 1);
    }
    if (!call->name.parts.count && word_in("(+) ** PRIOR", call->word)) return bind_placed(b, call);
    const char *const *parts = call->name.parts.items;
    if (call->name.parts.count == 3 && same(parts[0], "SNOWFLAKE")) { // a function of Snowflake's own database
        Node whole = *call;
        whole.word = arena_printf(b->arena, "SNOWFLAKE.%s.%s", parts[1], parts[2]);
        whole.name.parts.count = 0;
        if (functions_find(b->job, whole.word)) return bind_call(b, &whole);
    }
    const Overload *overloads = call->name.parts.count > 1 ? NULL : functions_find(b->job, call->word);
    if (overloads && call->name.parts.count && (overloads->function->flags & INTERNAL)) overloads = NULL;
    if (!overloads)
        return user_function_exists(b, KIND_FUNCTION, call) ? bind_user_function(b, call) : unknown_function(b, call);
    const Function *function = overloads->function;
    if (function->columns)
        return BIND_NULL(b, call->at, "%s is a table function: use it in FROM TABLE(...)", call->word);
    if (function->flags & TAKES_LAMBDA) return bind_lambda_call(b, call, function);
    Exprs args = {0};
    TRY(bind_arguments(b, call, overloads, &args) &&
        (!modifiers->labels.count || arrange_named(b, call, function, &args)));
    if (!function->run) {
        count_call(function_counter(b->job, call->word));
        return bind_aggregate(b, call, args);
    }
    if (modifiers->distinct || modifiers->over || modifiers->within_group.count || modifiers->ignore_nulls)
        return BIND_NULL(b, call->at, "%s is not an aggregate or window function", call->word);
    return expr_call(b, call->word, call->at, args);
}
