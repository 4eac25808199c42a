// VECTOR.
#include "sql/bind/binder.h"

#include <math.h>

static double take_coordinate(JsonCursor *at) {
    double real = 0;
    if (json_next(at)) double_parse(at->value, &real);
    return real;
}

static bool give_vector(Call *c, const double *coordinates, double divisor) {
    Conversion with = call_conversion(c);
    SCOPED_BUFFER(json);
    for (int i = 0; i < c->expr->type.detail->dimension; i++) {
        buffer_char(&json, i ? ',' : '[');
        json_add_value(&json, type_of(TYPE_FLOAT), &(Value){.real = coordinates[i] / divisor}, NULL);
    }
    buffer_char(&json, ']');
    return give_buffer(c, &json) && value_structure(&with, c->expr->type, c->result);
}

static bool resolve_pair(Binder *b, Expr *call) {
    Type x = call->args.items[0]->type, y = call->args.items[1]->type;
    return !x.detail || !y.detail || x.detail == y.detail ||
           BIND_FAIL(b, call->at, "%s takes vectors of one type, not %s and %s", call->function->names, TYPE_NAME(x),
                     TYPE_NAME(y));
}

enum { INNER_PRODUCT, L1_DISTANCE, L2_DISTANCE, COSINE_SIMILARITY };

static bool run_measure(Call *c) {
    double sum = 0, xx = 0, yy = 0;
    for (JsonCursor one = json_open(c->args[0].text), other = json_open(c->args[1].text); one.rest.size;) {
        double x = take_coordinate(&one), y = take_coordinate(&other);
        sum += c->tag == L1_DISTANCE ? fabs(x - y) : c->tag == L2_DISTANCE ? (x - y) * (x - y) : x * y;
        xx += x * x;
        yy += y * y;
    }
    return give_real(c, c->tag == L2_DISTANCE         ? sqrt(sum)
                        : c->tag == COSINE_SIMILARITY ? sum / (sqrt(xx) * sqrt(yy))
                                                      : sum);
}

enum { TRUNCATE = LARGEST + 1, NORMALIZE, TOTAL, AVERAGE };

static bool resolve_vector(Binder *b, Expr *call) {
    if (!call->type.detail)
        return BIND_FAIL(b, call->at, "%s takes a VECTOR, not a bare NULL", function_name(b->arena, call->function));
    TypeMember element = type_element(call->type);
    Int128 dimension = call->type.detail->dimension;
    if (call->args.count > 1) {
        const Expr *wanted = call->args.items[1];
        if (wanted->kind != EXPR_CONSTANT || wanted->value.null || wanted->value.n < 1 || wanted->value.n > dimension)
            return BIND_FAIL(b, call->at, "the dimension must be a constant from 1 to %d", (int)dimension);
        dimension = wanted->value.n;
    }
    if (ONE_OF(call->function->tag, NORMALIZE, AVERAGE)) element.type = type_of(TYPE_FLOAT);
    return type_make_structured(DETAIL_VECTOR, (TypeMembers){&element, 1}, (int)dimension, &call->type, b->job->error);
}

static bool run_reshape(Call *c) {
    int dimension = c->expr->type.detail->dimension;
    double *coordinates = NEW_ARRAY(c->arena, double, dimension), squares = 0;
    JsonCursor at = json_open(c->args[0].text);
    for (int i = 0; i < dimension; i++) {
        coordinates[i] = take_coordinate(&at);
        squares += coordinates[i] * coordinates[i];
    }
    return give_vector(c, coordinates, c->tag == NORMALIZE && squares > 0 ? sqrt(squares) : 1);
}

static bool step_vector(Call *c, Accumulator *state) {
    size_t size = (size_t)c->expr->type.detail->dimension * sizeof(double);
    if (!state->count) buffer_repeat(&state->buffer, 0, size);
    double *so_far = (double *)state->buffer.data;
    for (JsonCursor at = json_open(c->args[0].text); at.rest.size; so_far++) {
        double x = take_coordinate(&at);
        *so_far = ONE_OF(c->tag, TOTAL, AVERAGE)                ? *so_far + x
                  : !state->count || (x - *so_far) * c->tag > 0 ? x
                                                                : *so_far;
    }
    return ++state->count;
}

static bool finish_vector(Call *c, Accumulator *state) {
    return state->count ? give_vector(c, (double *)state->buffer.data, c->tag == AVERAGE ? (double)state->count : 1)
                        : give_null(c);
}

#define AGGREGATE(name, tag)                                                                                           \
    { name, "V>1", NULL, 0, tag, resolve_vector, .step = step_vector, .finish = finish_vector }

static const Function FUNCTIONS[] = {
    {"VECTOR_INNER_PRODUCT", "VV>f", run_measure, 0, INNER_PRODUCT, resolve_pair},
    {"VECTOR_L1_DISTANCE", "VV>f", run_measure, 0, L1_DISTANCE, resolve_pair},
    {"VECTOR_L2_DISTANCE", "VV>f", run_measure, 0, L2_DISTANCE, resolve_pair},
    {"VECTOR_COSINE_SIMILARITY", "VV>f", run_measure, 0, COSINE_SIMILARITY, resolve_pair},
    {"VECTOR_TRUNCATE,VECTOR_TRUNC", "Vi>1", run_reshape, 0, TRUNCATE, resolve_vector},
    {"VECTOR_NORMALIZE", "V>1", run_reshape, 0, NORMALIZE, resolve_vector},
    AGGREGATE("VECTOR_SUM", TOTAL),
    AGGREGATE("VECTOR_AVG", AVERAGE),
    AGGREGATE("VECTOR_MIN", SMALLEST),
    AGGREGATE("VECTOR_MAX", LARGEST),
};
FUNCTION_FAMILY(VECTOR_FUNCTIONS, "Vectors", FUNCTIONS);
