// Logic, comparisons and conditionals.
#include "sql/bind/binder.h"
#include "sql/functions/loops.h"

enum { FALSE_DECIDES = false, TRUE_DECIDES = true };

// `tag` is the value that decides: FALSE for AND, TRUE for OR.
static bool run_connective(Call *c) {
    bool unknown = false;
    for (int i = 0; i < c->count; i++) {
        TRY(call_argument(c, i, c->result));
        unknown |= c->result->null;
        if (!c->result->null && (c->result->n != 0) == c->tag) return give_int(c, c->tag);
    }
    return unknown ? give_null(c) : give_int(c, !c->tag);
}

static bool run_not(Call *c) {
    return give_int(c, !c->args[0].n);
}

static bool run_xor(Call *c) {
    return give_int(c, !c->args[0].n != !c->args[1].n);
}

static bool run_is_null(Call *c) {
    return give_int(c, c->args[0].null);
}

static bool run_compare(Call *c) {
    int order = value_compare(call_type(c, 0), &c->args[0], &c->args[1]);
    return give_int(c, (c->tag & (order < 0 ? LESS : order ? GREATER : EQUAL)) != 0);
}

static bool are_equal(Type type, const Value *a, const Value *b, bool nulls_match) {
    return (nulls_match || !a->null) && values_equal(type, a, b);
}

static bool run_equal_null(Call *c) {
    return give_int(c, are_equal(call_type(c, 0), &c->args[0], &c->args[1], true));
}

// The values of a long list of constants, in order.
typedef struct {
    Value *values;
    size_t count;
    bool has_null;
} SortedList;

static bool resolve_in(Binder *b, Expr *call) {
    enum { LONG_LIST = 16 };
    Exprs items = {call->args.items + 1, call->args.count - 1, 0};
    FOR_EACH (item, items)
        if ((*item)->kind != EXPR_CONSTANT || items.count < LONG_LIST) return true;
    SortedList *list = call->cache = NEW(b->arena, SortedList);
    list->values = NEW_ARRAY(b->arena, Value, items.count);
    FOR_EACH (item, items) {
        if ((*item)->value.null)
            list->has_null = true;
        else
            list->values[list->count++] = (*item)->value;
    }
    values_sort(list->values, (int)list->count, 1, call->args.items[0]->type);
    return true;
}

static bool search_list(Call *c, const SortedList *list, const Value *wanted) {
    for (size_t low = 0, high = list->count; !wanted->null && low < high;) {
        size_t middle = low + (high - low) / 2;
        int order = value_compare(call_type(c, 0), wanted, &list->values[middle]);
        if (!order) return give_int(c, true);
        if (order < 0)
            high = middle;
        else
            low = middle + 1;
    }
    return wanted->null || list->has_null ? give_null(c) : give_int(c, false);
}

static bool run_in(Call *c) {
    Value wanted, item;
    TRY(call_argument(c, 0, &wanted));
    if (c->expr->cache) return search_list(c, c->expr->cache, &wanted);
    bool unknown = wanted.null;
    for (int i = 1; i < c->count; i++) {
        TRY(call_argument(c, i, &item));
        unknown |= item.null;
        if (are_equal(call_type(c, 0), &wanted, &item, false)) return give_int(c, true);
    }
    return unknown ? give_null(c) : give_int(c, false);
}

// BOOLAND and its kin round a number first, so 0.3 is false.
static bool resolve_rounded(Binder *b, Expr *call) {
    FOR_EACH (argument, call->args) {
        Type type = (*argument)->type;
        if (type.kind == TYPE_FLOAT || (type.kind == TYPE_NUMBER && type.scale))
            *argument = CALL_OF(b, "ROUND", call->at, *argument);
        TRY(*argument = expr_cast(b, *argument, type_of(TYPE_BOOLEAN)));
    }
    return true;
}

enum { SEARCHED, SIMPLE, DECODE };

// The arguments are a subject unless it is SEARCHED, then pairs of a test and a result, then the fallback.
static bool resolve_case(Binder *b, Expr *call) {
    int first = call->function->tag != SEARCHED;
    if ((call->args.count - first) % 2 == 0)
        PUSH(b->arena, call->args, expr_constant(b->arena, type_of(TYPE_NULL), NULL_VALUE));
    Exprs args = call->args, groups[2] = {{0}, {0}};
    int taken[2] = {0, 0};
    for (int i = 0; i < args.count; i++)
        PUSH(b->arena, groups[i >= first && ((i - first) % 2 || i == args.count - 1)], args.items[i]);
    Type tested;
    if (first)
        TRY(exprs_unify(b, groups[0], true, &tested));
    else
        FOR_EACH (test, groups[0]) TRY(*test = expr_cast(b, *test, type_of(TYPE_BOOLEAN)));
    TRY(exprs_unify(b, groups[1], false, &call->type));
    for (int i = 0; i < args.count; i++) {
        int group = i >= first && ((i - first) % 2 || i == args.count - 1);
        if (groups[group].items) args.items[i] = groups[group].items[taken[group]++];
    }
    return true;
}

static bool run_case(Call *c) {
    Value subject = value_int(true), test;
    int i = c->tag != SEARCHED;
    if (i) TRY(call_argument(c, 0, &subject));
    for (; i + 1 < c->count; i += 2) {
        TRY(call_argument(c, i, &test));
        if (are_equal(call_type(c, 0), &subject, &test, c->tag == DECODE)) return call_argument(c, i + 1, c->result);
    }
    return call_argument(c, i, c->result);
}

static bool run_coalesce(Call *c) {
    for (int i = 0; i < c->count; i++) {
        TRY(call_argument(c, i, c->result));
        if (!c->result->null) break;
    }
    return true;
}

static bool run_nvl2(Call *c) {
    return call_argument(c, 0, c->result) && call_argument(c, c->result->null ? 2 : 1, c->result);
}

// The result keeps the first argument's type, so that is passed again beside the pair that is compared.
static bool resolve_nullif(Binder *b, Expr *call) {
    Type compared;
    call->args = EXPRS(b->arena, call->args.items[0], call->args.items[1], call->args.items[0]);
    expr_share(call->args.items[0]);
    TRY(exprs_unify(b, (Exprs){call->args.items, 2, 0}, true, &compared));
    if (call->args.items[0] == call->args.items[2]) call->args.count = 2;
    return true;
}

static bool run_nullif(Call *c) {
    return are_equal(call_type(c, 0), &c->args[0], &c->args[1], false) ? give_null(c)
                                                                       : give(c, c->args[c->count == 3 ? 2 : 0]);
}

static bool run_zero_if_null(Call *c) {
    return give(c, c->args[0].null ? value_int(0) : c->args[0]);
}

static bool run_null_if_zero(Call *c) {
    return (c->expr->type.kind == TYPE_FLOAT ? c->args[0].real == 0 : c->args[0].n == 0) ? give_null(c)
                                                                                         : give(c, c->args[0]);
}

static bool run_extreme(Call *c) {
    give_null(c);
    for (const Value *value = c->args; value < c->args + c->count; value++)
        if (!value->null && (c->result->null || value_compare(c->expr->type, value, c->result) * c->tag > 0))
            give(c, *value);
    return true;
}

static const Function FUNCTIONS[] = {
    {"AND", "b*>b", run_connective, LAZY, FALSE_DECIDES, .opcode = OP_AND, .loop = loop_connective},
    {"BOOLAND", "?*>b", run_connective, LAZY, FALSE_DECIDES, resolve_rounded, OP_AND, .loop = loop_connective},
    {"OR", "b*>b", run_connective, LAZY, TRUE_DECIDES, .opcode = OP_OR, .loop = loop_connective},
    {"BOOLOR", "?*>b", run_connective, LAZY, TRUE_DECIDES, resolve_rounded, OP_OR, .loop = loop_connective},
    {"NOT", "b>b", run_not, .opcode = OP_NOT, .loop = loop_not},
    {"BOOLNOT", "?>b", run_not, 0, 0, resolve_rounded, OP_NOT, .loop = loop_not},
    {"BOOLXOR", "?\?>b", run_xor, .resolve = resolve_rounded},
    {"IS NULL", "?>b", run_is_null, TAKES_NULL, .opcode = OP_IS_NULL, .loop = loop_is_null},
    {"=", "kk>b", run_compare, 0, EQUAL, .opcode = OP_EQUAL, .loop = loop_compare},
    {"<>", "kk>b", run_compare, 0, LESS | GREATER, .opcode = OP_UNEQUAL, .loop = loop_compare},
    {"<", "kk>b", run_compare, 0, LESS, .opcode = OP_LESS, .loop = loop_compare},
    {"<=", "kk>b", run_compare, 0, LESS | EQUAL, .opcode = OP_AT_MOST, .loop = loop_compare},
    {">", "kk>b", run_compare, 0, GREATER, .opcode = OP_GREATER, .loop = loop_compare},
    {">=", "kk>b", run_compare, 0, GREATER | EQUAL, .opcode = OP_AT_LEAST, .loop = loop_compare},
    {"EQUAL_NULL", "kk>b", run_equal_null, TAKES_NULL, .opcode = OP_SAME},
    {"IN", "kk*>b", run_in, LAZY, .resolve = resolve_in, .opcode = OP_IN, .loop = loop_in},
    {"CASE", "??*>1", run_case, LAZY, SEARCHED, resolve_case, .loop = loop_case},
    {"SIMPLE CASE", "???*>1", run_case, LAZY | INTERNAL, SIMPLE, resolve_case},
    {"DECODE", "???*>1", run_case, LAZY, DECODE, resolve_case},
    {"IFF", "bcc>c", run_case, LAZY, SEARCHED, .loop = loop_case},
    {"COALESCE", "c*>c", run_coalesce, LAZY, .loop = loop_coalesce},
    {"IFNULL,NVL", "cc>c", run_coalesce, LAZY, .loop = loop_coalesce},
    {"NVL2", "?cc>c", run_nvl2, LAZY},
    {"NULLIF", "?\?>1", run_nullif, TAKES_NULL, 0, resolve_nullif},
    {"ZEROIFNULL", "n>1", run_zero_if_null, TAKES_NULL},
    {"ZEROIFNULL", "f>1", run_zero_if_null, TAKES_NULL},
    {"NULLIFZERO", "n>1", run_null_if_zero},
    {"NULLIFZERO", "f>1", run_null_if_zero},
    {"GREATEST", "c*>c", run_extreme, 0, LARGEST},
    {"LEAST", "c*>c", run_extreme, 0, SMALLEST},
    {"GREATEST_IGNORE_NULLS", "c*>c", run_extreme, TAKES_NULL, LARGEST},
    {"LEAST_IGNORE_NULLS", "c*>c", run_extreme, TAKES_NULL, SMALLEST},
};

PORTABLE_FAMILY(LOGIC_FUNCTIONS, "Logic and conditionals", FUNCTIONS);
