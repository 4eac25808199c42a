// Converts a value from one type to another, by Snowflake's rules.
#include "base/value/cast.h"

#include "base/decfloat.h"
#include "base/value/json.h"
#include "base/value/moment.h"
#include "base/value/type_detail.h"
#include "base/value/xml.h"

#include <ctype.h>
#include <math.h>

bool boolean_parse(Text text, bool *out) {
    int index = word_index("true false t f yes no y n on off 1 0", text_trim(text));
    *out = index % 2 == 0;
    return index >= 0;
}

bool value_check_year(Type type, const Value *value, Error *error) {
    Int128 day = type.kind == TYPE_DATE ? value->n : floor_divide(value->n + (Int128)value->offset * SECOND, DAY);
    return (day >= FIRST_DAY && day <= LAST_DAY) || FAIL(error, EINVAL, "the date is outside the years 1 to 9999");
}

Value value_from_local(Type type, Int128 local, int offset, const Zone *zone) {
    switch (type.kind) {
    case TYPE_DATE: return value_int(floor_divide(local, DAY));
    case TYPE_TIME: return value_int(floor_modulo(local, DAY));
    case TYPE_TIMESTAMP_LTZ: return value_int(local - (local - zone_instant(zone, local)) / MINUTE * MINUTE);
    case TYPE_TIMESTAMP_TZ: return (Value){.n = local - (Int128)offset * SECOND, .offset = offset};
    default: return value_int(local);
    }
}

static bool out_of_range(const Conversion *with, Type from, Type to, const Value *value) {
    error_set(with->error, EINVAL, NOWHERE, "numeric value '%s' is out of range for %s",
              EXCERPT(value_to_text(with->arena, from, value, with->zone)), TYPE_NAME(to));
    with->error->sql_code = SQL_OUT_OF_RANGE;
    return false;
}

static bool not_recognized(const Conversion *with, Type to, Text text) {
    const char *kind = type_is_numeric(to) || to.kind == TYPE_DECFLOAT ? "numeric"
                       : type_is_timestamp(to)                         ? "timestamp"
                                               : text_lower_ascii(with->arena, text_of(type_kind_name(to.kind)));
    error_set(with->error, EINVAL, NOWHERE, "%s value '%s' is not recognized", kind, EXCERPT(text));
    if (type_is_numeric(to)) with->error->sql_code = SQL_NOT_A_NUMBER;
    if (type_is_timestamp(to)) with->error->sql_code = SQL_NOT_A_TIMESTAMP;
    if (to.kind == TYPE_DATE) with->error->sql_code = SQL_NOT_A_DATE;
    if (to.kind == TYPE_BOOLEAN) with->error->sql_code = SQL_NOT_A_BOOLEAN;
    return false;
}

static bool to_number(const Conversion *with, Type from, Type to, Value *value) {
    Int128 n = 0;
    bool fits;
    if (from.kind == TYPE_VARCHAR) {
        DecimalStatus status = decimal_parse(text_trim(value->text), to.scale, &n);
        if (status == DECIMAL_MALFORMED) return not_recognized(with, to, value->text);
        fits = status == DECIMAL_OK;
    } else if (from.kind == TYPE_FLOAT) {
        fits = decimal_from_double(value->real, to.scale, &n);
    } else {
        fits = decimal_rescale(value->n, from.scale, to.scale, ROUND_HALF_AWAY, &n);
    }
    if (!fits || !decimal_fits(n, to.precision)) return out_of_range(with, from, to, value);
    *value = value_int(n);
    return true;
}

static bool to_float(const Conversion *with, Type from, Type to, Value *value) {
    double real = value->real;
    if (ONE_OF(from.kind, TYPE_NULL, TYPE_BOOLEAN, TYPE_NUMBER)) real = decimal_to_double(value->n, from.scale);
    if (from.kind == TYPE_VARCHAR && !double_parse(text_trim(value->text), &real))
        return not_recognized(with, to, value->text);
    *value = value_real(real);
    return true;
}

static bool to_decfloat(const Conversion *with, Type from, Type to, Value *value) {
    Text numeral =
             from.kind == TYPE_BOOLEAN ? text_of(value->n ? "1" : "0") : value_to_text(with->arena, from, value, NULL),
         result;
    DecimalStatus status = decfloat_parse(with->arena, text_trim(numeral), &result);
    if (status != DECIMAL_OK)
        return status == DECIMAL_MALFORMED ? not_recognized(with, to, numeral) : out_of_range(with, from, to, value);
    *value = value_text(result);
    return true;
}

static bool to_boolean(const Conversion *with, Type from, Type to, Value *value) {
    bool truth = from.kind == TYPE_FLOAT ? value->real != 0 : value->n != 0;
    if (from.kind == TYPE_FLOAT && !isfinite(value->real))
        return not_recognized(with, to, value_to_text(with->arena, from, value, NULL));
    if (from.kind == TYPE_VARCHAR && !boolean_parse(value->text, &truth)) return not_recognized(with, to, value->text);
    *value = value_int(truth);
    return true;
}

static bool to_uuid(const Conversion *with, Type from, Value *value) {
    static const char form[] = "00000000-0000-0000-0000-000000000000";
    Text text = value_to_text(with->arena, from, value, with->zone);
    bool valid = text.size == sizeof form - 1;
    for (size_t i = 0; valid && i < text.size; i++)
        valid = form[i] == '-' ? text.data[i] == '-' : isxdigit((unsigned char)text.data[i]);
    if (!valid) return FAIL(with->error, EINVAL, "'%s' is not a UUID", EXCERPT(text));
    *value = value_string(text_lower_ascii(with->arena, text));
    return true;
}

static bool to_varchar(const Conversion *with, Type from, Type to, Value *value) {
    if (type_detail_kind(to) == DETAIL_UUID) return to_uuid(with, from, value);
    if (from.kind == TYPE_OBJECT && xml_is_element(value->text)) {
        SCOPED_BUFFER(xml);
        xml_print(&xml, value->text);
        *value = value_text(text_copy(with->arena, text_in(&xml)));
    } else if (from.kind != TYPE_VARCHAR) {
        *value = value_text(value_to_text(with->arena, from, value, with->zone));
    }
    if (value->text.size <= to.length || utf8_length(value->text) <= to.length) return true;
    return FAIL(with->error, EINVAL, "string '%s' is too long for %s", EXCERPT(value->text), TYPE_NAME(to)) ||
           error_classify(with->error, SQL_TOO_LONG);
}

static bool to_binary(const Conversion *with, Type from, Type to, Value *value) {
    if (from.kind == TYPE_VARCHAR && !hex_parse(with->arena, value->text, &value->text))
        return FAIL(with->error, EINVAL, "'%s' is not a hex-encoded binary value", EXCERPT(value->text));
    return value->text.size <= to.length ||
           FAIL(with->error, EINVAL, "a binary value of %zu bytes is too long for %s", value->text.size, TYPE_NAME(to));
}

static bool text_to_temporal(const Conversion *with, Type to, Value *value) {
    Moment moment;
    Text text = value->text;
    bool read = moment_parse(text, DATES_MONTH_FIRST, &moment) == MOMENT_OK || moment_parse_epoch(text, &moment);
    return (read && moment_to_value(&moment, to, with->zone, value)) || not_recognized(with, to, text);
}

static bool to_temporal(const Conversion *with, Type from, Type to, Value *value) {
    if (from.kind == TYPE_VARCHAR) return text_to_temporal(with, to, value);
    if (from.kind == TYPE_NUMBER) {
        if (!decimal_rescale(value->n, from.scale, 9, ROUND_FLOOR, &value->n)) value->n = POWERS_OF_TEN[30];
        TRY(value_check_year(to, value, with->error));
        from = type_of(to.kind == TYPE_TIMESTAMP_NTZ ? TYPE_TIMESTAMP_NTZ : TYPE_TIMESTAMP_LTZ);
    }
    if (!type_is_instant(to)) {
        *value = value_from_local(to, value_local_time(from, value, with->zone), 0, NULL);
    } else {
        Type instant = type_of(TYPE_TIMESTAMP_LTZ);
        if (!type_is_instant(from))
            *value = value_from_local(instant, value_local_time(from, value, NULL), 0, with->zone);
        if (to.kind == TYPE_TIMESTAMP_LTZ)
            value->offset = 0;
        else if (from.kind != TYPE_TIMESTAMP_TZ)
            value->offset = value_offset(instant, value, with->zone);
    }
    if (to.kind != TYPE_DATE && to.scale < 9) value->n -= floor_modulo(value->n, (int64_t)POWERS_OF_TEN[9 - to.scale]);
    return true;
}

static bool to_json(const Conversion *with, Type from, Type to, Value *value) {
    if (from.kind == to.kind || (type_is_json(from) && to.kind == TYPE_VARIANT)) return true;
    SCOPED_BUFFER(json);
    if (to.kind == TYPE_ARRAY) buffer_char(&json, '[');
    json_add_value(&json, from, value, with->zone);
    if (to.kind == TYPE_ARRAY) buffer_char(&json, ']');
    *value = value_text(text_copy(with->arena, text_in(&json)));
    return true;
}

static bool from_variant(const Conversion *with, Type to, Value *value) {
    Text json = value->text;
    Type held;
    *value = json_to_value(with->arena, json, &held);
    if (value->null || type_can_cast(held, to)) return value_cast(with, held, to, value);
    return FAIL(with->error, EINVAL, "cannot cast the variant value %s to %s",
                EXCERPT(value_to_text(with->arena, type_of(TYPE_VARIANT), &(Value){.text = json}, NULL)),
                type_kind_name(to.kind));
}

bool value_cast(const Conversion *with, Type from, Type to, Value *value) {
    if (value->null) return true;
    if (type_is_structured(to)) return from.detail == to.detail || value_structure(with, to, value);
    if (from.kind == TYPE_VARIANT && to.kind != TYPE_VARIANT) return from_variant(with, to, value);
    if (from.kind == TYPE_DECFLOAT && to.kind == TYPE_BOOLEAN) {
        *value = value_int(decfloat_sign(value->text) != 0);
        return true;
    }
    if (from.kind == TYPE_DECFLOAT && type_is_numeric(to)) {
        *value = value_text(value_to_text(with->arena, from, value, NULL));
        from = type_of(TYPE_VARCHAR);
    }
    switch (to.kind) {
    case TYPE_DECFLOAT: return from.kind == to.kind || to_decfloat(with, from, to, value);
    case TYPE_BOOLEAN: return to_boolean(with, from, to, value);
    case TYPE_NUMBER: return to_number(with, from, to, value);
    case TYPE_FLOAT: return to_float(with, from, to, value);
    case TYPE_VARCHAR: return to_varchar(with, from, to, value);
    case TYPE_BINARY: return to_binary(with, from, to, value);
    default: return type_is_json(to) ? to_json(with, from, to, value) : to_temporal(with, from, to, value);
    }
}
