// Variants, paths and objects.
#include "base/value/json.h"
#include "base/value/json_path.h"
#include "sql/bind/binder.h"

bool give_json(Call *c, Text json) {
    return json_kind(json) == JSON_UNDEFINED ? give_null(c) : give_text(c, json);
}

enum { STRICT, LENIENT, CHECK };

static bool run_parse(Call *c) {
    Text json = text_of("undefined");
    Error problem;
    Text letters = call_text(c, 1, "s");
    if (!letters.size || strspn(text_copy(c->arena, letters).data, "ds") < letters.size)
        return CALL_FAIL(c, "the parameters are d, which allows duplicate keys, and s, not '%s'", EXCERPT(letters));
    bool ok = !text_trim(c->args[0].text).size ||
              (letters.data[letters.size - 1] == 'd' ? json_parse_keeping_last : json_parse)(c->arena, c->args[0].text,
                                                                                             &json, &problem);
    if (c->tag == CHECK) return ok ? give_null(c) : give(c, value_string(arena_text(c->arena, problem.message)));
    if (ok) return give_json(c, json);
    if (c->tag == LENIENT) return give_null(c);
    *c->job->error = problem;
    return false;
}

static bool run_to_json(Call *c) {
    return give_text(c, value_to_text(c->arena, call_type(c, 0), &c->args[0], NULL));
}

enum { ONE_STEP, PATH };

// A part of a structured value has its declared type.
static bool resolve_part(Binder *b, Expr *call, Type whole) {
    Expr **key = &call->args.items[1];
    if (whole.detail->kind == DETAIL_MAP) TRY(*key = expr_cast(b, *key, type_of(TYPE_VARCHAR)));
    if (whole.detail->kind != DETAIL_OBJECT) {
        call->type = type_element(whole).type;
        return true;
    }
    bool named = (*key)->kind == EXPR_CONSTANT && (*key)->type.kind == TYPE_VARCHAR && !(*key)->value.null;
    const TypeMember *member = named ? type_member(whole, (*key)->value.text) : NULL;
    if (!member)
        return BIND_FAIL(b, call->at, "a key of %s must be a constant that is one of its own", TYPE_NAME(whole));
    call->type = member->type;
    return true;
}

static bool resolve_get(Binder *b, Expr *call) {
    Type type = call->args.items[0]->type;
    if (type_is_structured(type) && call->function->tag == ONE_STEP) return resolve_part(b, call, type);
    return type_is_json(type) || type.kind == TYPE_NULL ||
           BIND_FAIL(b, call->at, "a path needs a VARIANT, OBJECT or ARRAY, not a %s (use PARSE_JSON on text)",
                     type_kind_name(type.kind));
}

static bool run_get(Call *c) {
    Type type = call_type(c, 1);
    Value key = type.kind == TYPE_VARIANT ? json_to_value(c->arena, c->args[1].text, &type) : c->args[1];
    Text found;
    if (type.kind == TYPE_NUMBER && key.n < 0) return CALL_FAIL(c, "an array index cannot be negative");
    bool exists = type.kind == TYPE_VARCHAR
                      ? json_member(c->args[0].text, key.text, &found)
                      : type.kind == TYPE_NUMBER && decimal_rescale(key.n, type.scale, 0, ROUND_HALF_AWAY, &key.n) &&
                            json_element(c->args[0].text, (int64_t)MIN(key.n, INT32_MAX), &found);
    Conversion with = call_conversion(c);
    return exists ? give_json(c, found) && value_cast(&with, type_of(TYPE_VARIANT), c->expr->type, c->result)
                  : give_null(c);
}

static bool run_get_ignore_case(Call *c) {
    Text found, wanted = utf8_change_case(c->arena, c->args[1].text, false);
    if (json_member(c->args[0].text, c->args[1].text, &found)) return give_json(c, found);
    for (JsonCursor at = json_open(c->args[0].text); at.object && json_next(&at);)
        if (text_equal(utf8_change_case(c->arena, json_string(c->arena, at.key), false), wanted))
            return give_json(c, at.value);
    return give_null(c);
}

bool json_follow(Text *json, Text path, Error *error) {
    SCOPED_ARENA(arena);
    for (Text rest = path; rest.size;) {
        PathStep step;
        if (!json_path_take(&arena, &rest, &step))
            return FAIL(error, EINVAL, "'%s' is not a valid path", EXCERPT(path));
        bool found = step.index >= 0 ? json_element(*json, step.index, json) : json_member(*json, step.key, json);
        if (!found) *json = text_of("undefined");
    }
    return true;
}

static bool run_get_path(Call *c) {
    Text json = c->args[0].text;
    return json_follow(&json, c->args[1].text, c->job->error) && give_json(c, json);
}

static bool run_extract_path_text(Call *c) {
    Conversion with = call_conversion(c);
    Text json;
    return json_parse(c->arena, c->args[0].text, &json, c->job->error) &&
           json_follow(&json, c->args[1].text, c->job->error) && give_json(c, json) &&
           value_cast(&with, type_of(TYPE_VARIANT), c->expr->type, c->result);
}

static bool run_typeof(Call *c) {
    return give(c, value_string(json_type_name(c->arena, c->args[0].text)));
}

enum { WHOLE_NUMBER = -1 };

static bool holds(const Call *c, Type *type) {
    json_to_value(c->arena, c->args[0].text, type);
    if (type->kind == TYPE_NUMBER && (c->tag == TYPE_FLOAT || (c->tag == WHOLE_NUMBER && !type->scale))) return true;
    return (int)type->kind == c->tag;
}

static bool run_is(Call *c) {
    return give_int(c, holds(c, &(Type){0}));
}

static bool run_as(Call *c) {
    Conversion with = call_conversion(c);
    return holds(c, &(Type){0})
               ? give(c, c->args[0]) && value_cast(&with, type_of(TYPE_VARIANT), c->expr->type, c->result)
               : give_null(c);
}

static bool resolve_as_number(Binder *b, Expr *call) {
    return resolve_precision(b, call, 1);
}

static bool run_strip_null(Call *c) {
    return json_kind(c->args[0].text) == JSON_NULL ? give_null(c) : give(c, c->args[0]);
}

static bool resolve_object(Binder *b, Expr *call) {
    if (call->args.count % 2) return BIND_FAIL(b, call->at, "OBJECT_CONSTRUCT takes keys and values in pairs");
    for (int i = 0; i < call->args.count; i += 2)
        TRY(call->args.items[i] = expr_cast(b, call->args.items[i], type_of(TYPE_VARCHAR)));
    return true;
}

enum { DROPS_NULLS, KEEPS_NULLS };

static bool run_object(Call *c) {
    JsonMembers members = {0};
    for (int i = 0; i < c->count; i += 2)
        if (!c->args[i].null && (c->tag == KEEPS_NULLS || !c->args[i + 1].null))
            PUSH(c->arena, members,
                 (JsonMember){call_json(c, i), c->args[i + 1].null ? text_of("null") : call_json(c, i + 1)});
    return give_object(c, members);
}

static bool run_object_insert(Call *c) {
    if (c->args[0].null) return give_null(c);
    if (c->args[1].null) return give(c, c->args[0]);
    JsonMembers members = {0};
    Text key = call_json(c, 1);
    bool update = c->count > 3 && !c->args[3].null && c->args[3].n;
    for (JsonCursor at = json_open(c->args[0].text); json_next(&at);)
        if (!update || !text_equal(at.key, key)) PUSH(c->arena, members, (JsonMember){at.key, at.value});
    if (!c->args[2].null) PUSH(c->arena, members, (JsonMember){key, call_json(c, 2)});
    return give_object(c, members);
}

enum { DELETES, PICKS };

// OBJECT_PICK and OBJECT_DELETE.
static bool run_object_filter(Call *c) {
    JsonMembers members = {0};
    for (JsonCursor at = json_open(c->args[0].text); json_next(&at);) {
        bool named = false;
        for (int i = 1; i < c->count; i++) {
            Text key = call_json(c, i);
            named |= text_equal(key, at.key);
            for (JsonCursor list = json_open(key); json_next(&list);) named |= text_equal(list.value, at.key);
        }
        if (named == (c->tag == PICKS)) PUSH(c->arena, members, (JsonMember){at.key, at.value});
    }
    return give_object(c, members);
}

static bool run_object_keys(Call *c) {
    Texts keys = {0};
    for (JsonCursor at = json_open(c->args[0].text); json_next(&at);) PUSH(c->arena, keys, at.key);
    return give_array(c, keys);
}

static bool run_arrays_to_object(Call *c) {
    JsonMembers members = {0};
    if (json_count(c->args[0].text) != json_count(c->args[1].text))
        return CALL_FAIL(c, "the arrays of keys and values differ in size");
    for (JsonCursor key = json_open(c->args[0].text), value = json_open(c->args[1].text);
         json_next(&key) && json_next(&value);) {
        if (json_kind(key.value) >= JSON_NULL) continue;
        if (json_kind(key.value) != JSON_STRING) return CALL_FAIL(c, "the key %s is not a string", EXCERPT(key.value));
        PUSH(c->arena, members,
             (JsonMember){key.value, json_kind(value.value) == JSON_UNDEFINED ? text_of("null") : value.value});
    }
    return give_object(c, members);
}

#define KIND(is, as, result, kind)                                                                                     \
    {is, "v>b", run_is, 0, kind}, {                                                                                    \
        as, "v>" result, run_as, 0, kind                                                                               \
    }

static const Function FUNCTIONS[] = {
    {"PARSE_JSON", "s[s>v", run_parse, 0, STRICT},
    {"TRY_PARSE_JSON", "s[s>v", run_parse, 0, LENIENT},
    {"CHECK_JSON", "s>s", run_parse, 0, CHECK},
    {"TO_JSON", "v>s", run_to_json},
    {"GET", "?\?>v", run_get, .resolve = resolve_get},
    {"GET_IGNORE_CASE", "vs>v", run_get_ignore_case},
    {"GET_PATH", "?s>v", run_get_path, .tag = PATH, .resolve = resolve_get},
    {"JSON_EXTRACT_PATH_TEXT", "ss>s", run_extract_path_text},
    {"TYPEOF", "v>s", run_typeof},
    {"IS_NULL_VALUE", "v>b", run_is, 0, TYPE_NULL},
    {"STRIP_NULL_VALUE", "v>v", run_strip_null},
    KIND("IS_BOOLEAN", "AS_BOOLEAN", "b", TYPE_BOOLEAN),
    KIND("IS_INTEGER", "AS_INTEGER", "i", WHOLE_NUMBER),
    KIND("IS_DOUBLE,IS_REAL", "AS_DOUBLE,AS_REAL", "f", TYPE_FLOAT),
    KIND("IS_VARCHAR,IS_CHAR", "AS_VARCHAR,AS_CHAR", "s", TYPE_VARCHAR),
    KIND("IS_BINARY", "AS_BINARY", "x", TYPE_BINARY),
    KIND("IS_DATE,IS_DATE_VALUE", "AS_DATE", "d", TYPE_DATE),
    KIND("IS_TIME", "AS_TIME", "T", TYPE_TIME),
    KIND("IS_TIMESTAMP_NTZ", "AS_TIMESTAMP_NTZ", "t", TYPE_TIMESTAMP_NTZ),
    KIND("IS_TIMESTAMP_LTZ", "AS_TIMESTAMP_LTZ", "l", TYPE_TIMESTAMP_LTZ),
    KIND("IS_TIMESTAMP_TZ", "AS_TIMESTAMP_TZ", "z", TYPE_TIMESTAMP_TZ),
    KIND("IS_OBJECT", "AS_OBJECT", "o", TYPE_OBJECT),
    KIND("IS_ARRAY", "AS_ARRAY", "a", TYPE_ARRAY),
    {"IS_DECIMAL", "v>b", run_is, 0, TYPE_NUMBER},
    {"AS_DECIMAL,AS_NUMBER", "v[ii>i", run_as, 0, TYPE_NUMBER, resolve_as_number},
    {"OBJECT_CONSTRUCT", "[?*>o", run_object, TAKES_NULL, DROPS_NULLS, resolve_object},
    {"OBJECT_CONSTRUCT_KEEP_NULL", "[?*>o", run_object, TAKES_NULL, KEEPS_NULLS, resolve_object},
    {"OBJECT_INSERT", "os?[b>o", run_object_insert, TAKES_NULL},
    {"OBJECT_DELETE", "o?*>o", run_object_filter, 0, DELETES},
    {"OBJECT_PICK", "o?*>o", run_object_filter, 0, PICKS},
    {"OBJECT_KEYS", "o>a", run_object_keys},
    {"ARRAYS_TO_OBJECT", "aa>o", run_arrays_to_object},
};

PORTABLE_FAMILY(JSON_FUNCTIONS, "Variants and objects", FUNCTIONS);
