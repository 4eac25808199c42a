// The functions that make a structured ARRAY or OBJECT, whose type follows from their arguments.
#include "sql/bind/binder.h"

bool give_structured(Call *c) {
    Conversion with = call_conversion(c);
    return value_structure(&with, c->expr->type, c->result);
}

static bool resolve_array(Binder *b, Expr *call) {
    TypeMember element = {0};
    TRY(exprs_unify(b, call->args, false, &element.type));
    if (!element.type.kind) return BIND_FAIL(b, call->at, "the type of the elements cannot be told from bare NULLs");
    return type_make_structured(DETAIL_ARRAY, (TypeMembers){&element, 1}, 0, &call->type, b->job->error);
}

static bool run_array(Call *c) {
    Texts elements = {0};
    for (int i = 0; i < c->count; i++) PUSH(c->arena, elements, call_json(c, i));
    return give_array(c, elements) && give_structured(c);
}

static bool resolve_object(Binder *b, Expr *call) {
    TypeMembers members = {0};
    if (call->args.count % 2) return BIND_FAIL(b, call->at, "%s takes keys and values in pairs", call->function->names);
    for (int i = 0; i < call->args.count; i += 2) {
        const Expr *key = call->args.items[i], *value = call->args.items[i + 1];
        if (key->kind != EXPR_CONSTANT || key->type.kind != TYPE_VARCHAR || key->value.null || !key->value.text.size)
            return BIND_FAIL(b, key->at, "a key must be a constant string that is not empty");
        if (!value->type.kind) return BIND_FAIL(b, value->at, "a bare NULL has no type: cast it to one");
        TypeMember member = {text_copy(b->arena, key->value.text).data, value->type};
        FOR_EACH (earlier, members)
            if (same(earlier->name, member.name))
                return BIND_FAIL(b, key->at, "the key %s is given twice", member.name);
        PUSH(b->arena, members, member);
    }
    return type_make_structured(DETAIL_OBJECT, members, 0, &call->type, b->job->error);
}

static bool run_object(Call *c) {
    JsonMembers members = {0};
    for (int i = 0; i < c->count; i += 2)
        PUSH(c->arena, members,
             (JsonMember){call_json(c, i), c->args[i + 1].null ? text_of("null") : call_json(c, i + 1)});
    return give_object(c, members) && give_structured(c);
}

static bool resolve_sum(Binder *b, Expr *call) {
    return (type_detail_kind(call->type) == DETAIL_ARRAY && type_element(call->type).type.kind == TYPE_FLOAT) ||
           BIND_FAIL(b, call->at, "ARRAY_SUM takes an ARRAY(FLOAT), not %s", TYPE_NAME(call->type));
}

static bool step_sum(Call *c, Accumulator *state) {
    int length = (int)json_count(c->args[0].text);
    for (int i = 0; !state->count && i < length; i++) PUSH(&state->arena, state->values, NULL_VALUE);
    if (length != state->values.count)
        return CALL_FAIL(c, "the arrays of ARRAY_SUM have mismatched lengths: %d and %d", state->values.count, length);
    Value *sum = state->values.items;
    double term;
    for (JsonCursor at = json_open(c->args[0].text); json_next(&at); sum++)
        if (double_parse(at.value, &term)) *sum = value_real(sum->null ? term : sum->real + term);
    return ++state->count;
}

static bool finish_sum(Call *c, Accumulator *state) {
    SCOPED_BUFFER(json);
    if (!state->count) return give_null(c);
    buffer_char(&json, '[');
    FOR_EACH (sum, state->values) {
        if (json.size > 1) buffer_char(&json, ',');
        json_add_value(&json, type_of(TYPE_FLOAT), sum, NULL);
    }
    buffer_char(&json, ']');
    return give_buffer(c, &json) && give_structured(c);
}

static const Function FUNCTIONS[] = {
    {"ARRAY_CONSTRUCT_STRUCTURED", "?*>a", run_array, TAKES_NULL, 0, resolve_array},
    {"OBJECT_CONSTRUCT_KEEP_NULL_STRUCTURED", "?*>o", run_object, TAKES_NULL, 0, resolve_object},
    {"ARRAY_SUM", "?>1", .resolve = resolve_sum, .step = step_sum, .finish = finish_sum},
};
FUNCTION_FAMILY(STRUCTURED_FUNCTIONS, "Structured types", FUNCTIONS);
