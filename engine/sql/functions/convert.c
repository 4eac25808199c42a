// CAST, and the TO_ and TRY_TO_ functions.
#include "base/value/json.h"
#include "base/value/moment.h"
#include "sql/bind/binder.h"
#include "sql/functions/loops.h"

// In a tag, beside the TypeKind.
enum {
    LENIENT = 0x100, // a value that does not convert gives NULL
    MAPPED = 0x200,  // the kind is that of TIMESTAMP_TYPE_MAPPING
};

static const char *format_parameter(Type type) {
    return type.kind == TYPE_BINARY ? "BINARY_INPUT_FORMAT"
           : type.kind == TYPE_DATE ? "DATE_INPUT_FORMAT"
           : type.kind == TYPE_TIME ? "TIME_INPUT_FORMAT"
                                    : "TIMESTAMP_INPUT_FORMAT";
}

static bool settle_century(Call *c, Moment *moment) {
    if (!moment->has_short_year) return true;
    int start = (int)session_parameter_int(c->job->session, "TWO_DIGIT_CENTURY_START");
    moment->civil.year = start + (int)floor_modulo(moment->civil.year - start, 100);
    return civil_is_valid(moment->civil);
}

static bool read_formatted(Call *c, Text format, Type *from) {
    Type to = c->expr->type;
    Text text = c->result->text;
    Moment moment;
    if (type_is_temporal(to)) {
        *from = to;
        return (moment_parse_format(text, format, &moment) && settle_century(c, &moment) &&
                moment_to_value(&moment, to, c->job->zone, c->result)) ||
               CALL_FAIL(c, "cannot read '%s' as a %s with the format '%s'", EXCERPT(text), type_kind_name(to.kind),
                         EXCERPT(format));
    }
    if (to.kind == TYPE_BINARY) {
        *from = to;
        return binary_decode(c, format, text, &c->result->text);
    }
    SCOPED_BUFFER(plain);
    return number_unformat(&plain, format, text, c->job->error) && give_buffer(c, &plain);
}

static bool write_formatted(Call *c, Type *from) {
    SCOPED_BUFFER(text);
    if (!c->expr->cache) {
        const char *model = session_output_format(c->job->session, c->job->arena, *from);
        c->expr->cache = (void *)(model ? model : "");
    }
    if (!*(const char *)c->expr->cache) return true;
    value_format(&text, c->expr->cache, *from, c->result, c->job->zone);
    *from = type_of(TYPE_VARCHAR);
    return give_buffer(c, &text);
}

// TO_TIMESTAMP with a scale. Text and VARIANT give their number, which is then not judged by its size.
static bool convert_scaled(Call *c) {
    Conversion with = call_conversion(c);
    Type from = call_type(c, 0);
    give(c, c->args[0]);
    if (c->args[1].n < 0 || c->args[1].n > 9) return CALL_FAIL(c, "the scale must be from 0 to 9");
    if (from.kind != TYPE_NUMBER) {
        Type number = type_number(DECIMAL_DIGITS, 9);
        TRY(value_cast(&with, from, number, c->result));
        from = number;
    }
    from.scale = (uint8_t)(from.scale + c->args[1].n);
    return value_cast(&with, from, c->expr->type, c->result);
}

static bool convert(Call *c) {
    Conversion with = call_conversion(c);
    Type from = call_type(c, 0), to = c->expr->type;
    if (type_is_timestamp(to) && c->count > 1 && call_type(c, 1).kind == TYPE_NUMBER) return convert_scaled(c);
    give(c, c->args[0]);
    // With a format, a number is read as its digits.
    if (from.kind == TYPE_VARIANT && type_is_temporal(to) && c->count > 1 && json_kind(c->result->text) == JSON_NUMBER)
        from = type_of(TYPE_VARCHAR);
    if (from.kind == TYPE_VARIANT && !type_is_json(to) && (c->count > 1 || type_is_temporal(to)) &&
        json_kind(c->result->text) == JSON_STRING)
        give(c, json_to_value(c->arena, c->result->text, &from));
    if (from.kind == TYPE_VARCHAR) {
        Text format = c->count > 1 && call_type(c, 1).kind == TYPE_VARCHAR ? c->args[1].text : text_of("AUTO");
        if (c->count == 1 && (type_is_temporal(to) || to.kind == TYPE_BINARY)) {
            if (!c->expr->cache)
                c->expr->cache =
                    arena_text(c->job->arena, session_parameter(c->job->session, c->arena, format_parameter(to)));
            format = text_of(c->expr->cache);
        }
        if (!text_is(format, "AUTO")) TRY(read_formatted(c, format, &from));
    } else if (to.kind == TYPE_VARCHAR && (type_is_temporal(from) || from.kind == TYPE_BINARY)) {
        TRY(write_formatted(c, &from));
    }
    return value_cast(&with, from, to, c->result);
}

static bool run_convert(Call *c) {
    return c->tag & LENIENT ? call_or_null(c, convert) : convert(c);
}

enum { BY_POSITION, BY_NAME };

// CAST with RENAME FIELDS or ADD FIELDS, between structured OBJECTs.
static bool run_cast_fields(Call *c) {
    Conversion with = call_conversion(c);
    TypeMembers from = call_type(c, 0).detail->members, to = c->expr->type.detail->members;
    JsonMembers members = {0};
    if (c->tag == BY_POSITION && from.count != to.count)
        return CALL_FAIL(c, "RENAME FIELDS needs as many keys as there were");
    FOR_EACH (member, from)
        if (c->tag == BY_NAME && !type_member(c->expr->type, text_of(member->name)))
            return CALL_FAIL(c, "ADD FIELDS cannot drop the key %s", member->name);
    for (int i = 0; i < to.count; i++) {
        SCOPED_BUFFER(key);
        Text value;
        json_print_string(&key, text_of(to.items[i].name));
        if (!json_member(c->args[0].text, text_of((c->tag == BY_NAME ? to : from).items[i].name), &value))
            value = text_of("undefined");
        PUSH(c->arena, members, (JsonMember){text_copy(c->arena, text_in(&key)), value});
    }
    return give_object(c, members) && value_structure(&with, c->expr->type, c->result);
}

bool resolve_precision(Binder *b, Expr *call, int first) {
    Exprs *args = &call->args;
    bool whole = args->count <= first + 2;
    for (int i = first; i < args->count; i++) {
        const Expr *parameter = args->items[i];
        TRY(require_constant(b, parameter, "the precision and scale"));
        whole &= parameter->type.kind == TYPE_NUMBER && !parameter->type.scale && !parameter->value.null;
    }
    Int128 precision = args->count > first ? args->items[first]->value.n : DECIMAL_DIGITS;
    Int128 scale = args->count > first + 1 ? args->items[first + 1]->value.n : 0;
    if (!whole || precision < 1 || precision > DECIMAL_DIGITS || scale < 0 ||
        scale > MIN(precision, DECIMAL_DIGITS - 1))
        return BIND_FAIL(b, call->at,
                         "the precision must be from 1 to 38, and the scale from 0 to the precision, below 38");
    call->type = type_number((int)precision, (int)scale);
    args->count = first;
    return true;
}

// The second argument of TO_TIMESTAMP is a scale, or else a format.
static bool resolve_scale_or_format(Binder *b, Expr *call) {
    TypeKind from = call->args.items[0]->type.kind;
    Expr **second = &call->args.items[1];
    bool scale = type_is_numeric((*second)->type);
    if (scale && !ONE_OF(from, TYPE_NULL, TYPE_NUMBER, TYPE_VARCHAR, TYPE_VARIANT))
        return BIND_FAIL(b, call->at, "a scale is for a number, and not for a %s", type_kind_name(from));
    *second = expr_cast(b, *second, type_of(scale ? TYPE_NUMBER : TYPE_VARCHAR));
    return *second != NULL;
}

static bool resolve_convert(Binder *b, Expr *call) {
    Exprs *args = &call->args;
    Type from = args->items[0]->type;
    call->type = type_of((TypeKind)(call->function->tag & ~(LENIENT | MAPPED)));
    if (call->function->tag & MAPPED) {
        const char *mapped = session_parameter(b->job->session, b->arena, "TIMESTAMP_TYPE_MAPPING");
        call->type.kind =
            (TypeKind)(TYPE_TIMESTAMP_NTZ + word_index("TIMESTAMP_NTZ TIMESTAMP_LTZ TIMESTAMP_TZ", text_of(mapped)));
    }
    if (call->type.kind == TYPE_NUMBER) {
        int first = 1 + (args->count > 1 && args->items[1]->type.kind == TYPE_VARCHAR);
        TRY(resolve_precision(b, call, first));
    }
    if (type_is_timestamp(call->type) && args->count > 1) TRY(resolve_scale_or_format(b, call));
    // A number with a format is read as its digits: TO_DATE(20260131, 'YYYYMMDD').
    if (from.kind == TYPE_NUMBER && args->count > 1 && args->items[1]->type.kind == TYPE_VARCHAR)
        TRY(args->items[0] = expr_cast(b, args->items[0], from = type_of(TYPE_VARCHAR)));
    return type_can_cast(from, call->type) || BIND_FAIL(b, call->at, "cannot convert %s to %s",
                                                        type_kind_name(from.kind), type_kind_name(call->type.kind));
}

static bool run_to_char(Call *c) {
    Type type = call_type(c, 0);
    Value value = c->args[0];
    if (c->count == 1 || text_is(c->args[1].text, "AUTO"))
        return convert(&(Call){c->eval, c->job, c->arena, c->expr, c->args, 1, 0, c->result});
    Text format = c->args[1].text;
    SCOPED_BUFFER(out);
    if (type.kind == TYPE_VARIANT) value = json_to_value(c->arena, value.text, &type);
    if (value.null) return give_null(c);

    TRY(!type_is_temporal(type) || moment_format_check(format, c->job->error));
    if (type_is_temporal(type))
        moment_format(&out, format, type, &value, c->job->zone);
    else if (type_is_numeric(type) || type.kind == TYPE_DECFLOAT)
        TRY(number_format(&out, format, value_to_text(c->arena, type, &value, NULL), c->job->error));
    else if (type.kind == TYPE_BINARY)
        TRY(binary_encode(c, format, value.text, &out));
    else
        return CALL_FAIL(c, "a %s cannot be given a format", type_kind_name(type.kind));
    return give_buffer(c, &out);
}

static bool resolve_uuid(Binder *b, Expr *call) {
    (void)b;
    call->type = type_uuid();
    return true;
}

#define CONVERSION(names, tries, more, kind)                                                                           \
    {names, "?" more ">?", run_convert, 0, kind, resolve_convert}, {                                                   \
        tries, "?" more ">?", run_convert, 0, (kind) | LENIENT, resolve_convert                                        \
    }

static const Function FUNCTIONS[] = {
    {"CAST", "?>1", run_convert, .opcode = OP_CAST, .loop = loop_cast},
    {"TRY_CAST", "?>1", run_convert, 0, LENIENT},
    {"RENAME FIELDS", "?>1", run_cast_fields, INTERNAL, BY_POSITION},
    {"ADD FIELDS", "?>1", run_cast_fields, INTERNAL, BY_NAME},
    {"TO_DECFLOAT", "?[s>?", run_convert, 0, TYPE_DECFLOAT, resolve_convert},
    {"TRY_TO_DECFLOAT", "?[s>?", run_convert, 0, TYPE_DECFLOAT | LENIENT, resolve_convert},
    {"TO_CHAR,TO_VARCHAR", "?[s>s", run_to_char},
    CONVERSION("TO_NUMBER,TO_DECIMAL,TO_NUMERIC", "TRY_TO_NUMBER,TRY_TO_DECIMAL,TRY_TO_NUMERIC", "[?*", TYPE_NUMBER),
    CONVERSION("TO_DOUBLE", "TRY_TO_DOUBLE", "[s", TYPE_FLOAT),
    CONVERSION("TO_BOOLEAN", "TRY_TO_BOOLEAN", "", TYPE_BOOLEAN),
    CONVERSION("TO_BINARY", "TRY_TO_BINARY", "[s", TYPE_BINARY),
    CONVERSION("TO_DATE,DATE", "TRY_TO_DATE", "[s", TYPE_DATE),
    CONVERSION("TO_TIME,TIME", "TRY_TO_TIME", "[s", TYPE_TIME),
    CONVERSION("TO_TIMESTAMP", "TRY_TO_TIMESTAMP", "[?", TYPE_TIMESTAMP_NTZ | MAPPED),
    CONVERSION("TO_TIMESTAMP_NTZ", "TRY_TO_TIMESTAMP_NTZ", "[?", TYPE_TIMESTAMP_NTZ),
    CONVERSION("TO_TIMESTAMP_LTZ", "TRY_TO_TIMESTAMP_LTZ", "[?", TYPE_TIMESTAMP_LTZ),
    CONVERSION("TO_TIMESTAMP_TZ", "TRY_TO_TIMESTAMP_TZ", "[?", TYPE_TIMESTAMP_TZ),
    {"TO_UUID", "s>?", run_convert, 0, TYPE_VARCHAR, resolve_uuid},
    {"TRY_TO_UUID", "s>?", run_convert, 0, TYPE_VARCHAR | LENIENT, resolve_uuid},
    {"TO_VARIANT", "?>?", run_convert, 0, TYPE_VARIANT, resolve_convert},
    {"TO_OBJECT", "?>?", run_convert, 0, TYPE_OBJECT, resolve_convert},
    {"TO_ARRAY", "?>?", run_convert, 0, TYPE_ARRAY, resolve_convert},
};

PORTABLE_FAMILY(CONVERSION_FUNCTIONS, "Conversion", FUNCTIONS);
