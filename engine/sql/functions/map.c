// MAP. A value is a JSON object, whose keys are the texts of the map's.
#include "sql/bind/binder.h"

static Text key_text(Call *c, Type type, Value key) {
    if (type.kind == TYPE_VARIANT) key = json_to_value(c->arena, key.text, &type);
    return key.null ? text_of("null") : json_of_text(c->arena, value_to_text(c->arena, type, &key, c->job->zone));
}

static bool resolve_construct(Binder *b, Expr *call) {
    TypeMember parts[2] = {{0}, {0}}; // the key and the value
    if (call->args.count % 2) return BIND_FAIL(b, call->at, "MAP_CONSTRUCT takes keys and values in pairs");
    for (int part = 0; part < 2; part++) {
        Exprs alike = {0};
        for (int i = part; i < call->args.count; i += 2) PUSH(b->arena, alike, call->args.items[i]);
        TRY(exprs_unify(b, alike, false, &parts[part].type));
        if (!parts[part].type.kind) return BIND_FAIL(b, call->at, "the type of a MAP cannot be told from bare NULLs");
        if (!part && parts[0].type.kind != TYPE_VARCHAR && parts[0].type.kind != TYPE_NUMBER)
            return BIND_FAIL(b, call->at, "the keys of a MAP must be strings or whole numbers");
        if (!part) parts[0].type = type_of(parts[0].type.kind);
        for (int i = 0; i < alike.count; i++)
            TRY(call->args.items[2 * i + part] = expr_cast(b, alike.items[i], parts[part].type));
    }
    return type_make_structured(DETAIL_MAP, (TypeMembers){parts, 2}, 0, &call->type, b->job->error);
}

static bool run_construct(Call *c) {
    JsonMembers members = {0};
    for (int i = 0; i < c->count; i += 2)
        if (!c->args[i].null)
            PUSH(c->arena, members,
                 (JsonMember){key_text(c, call_type(c, i), c->args[i]),
                              c->args[i + 1].null ? text_of("null") : call_json(c, i + 1)});
    return give_object(c, members) && give_structured(c);
}

static bool resolve_map(Binder *b, Expr *call) {
    return call->type.detail || BIND_FAIL(b, call->at, "%s takes a MAP, not a bare NULL", call->function->names);
}

static bool run_size(Call *c) {
    return give_int(c, json_count(c->args[0].text));
}

static bool run_contains(Call *c) {
    return give_int(
        c, json_member(c->args[1].text, json_string(c->arena, key_text(c, call_type(c, 0), c->args[0])), &(Text){0}));
}

enum { KEYS, ENTRIES };

static bool resolve_listing(Binder *b, Expr *call) {
    TRY(resolve_map(b, call));
    TypeMembers parts = call->type.detail->members;
    TypeMember entry[] = {{"key", parts.items[0].type}, {"value", parts.items[1].type}},
               element = {.type = entry[0].type};
    TRY(call->function->tag == KEYS ||
        type_make_structured(DETAIL_OBJECT, (TypeMembers){entry, 2}, 0, &element.type, b->job->error));
    return type_make_structured(DETAIL_ARRAY, (TypeMembers){&element, 1}, 0, &call->type, b->job->error);
}

static bool run_listing(Call *c) {
    Texts elements = {0};
    for (JsonCursor at = json_open(c->args[0].text); json_next(&at);) {
        TRY(give_object(
            c, (JsonMembers){(JsonMember[]){{text_of("\"key\""), at.key}, {text_of("\"value\""), at.value}}, 2}));
        PUSH(c->arena, elements, c->tag == KEYS ? at.key : c->result->text);
    }
    return give_array(c, elements) && give_structured(c);
}

static bool run_concatenate(Call *c) {
    SCOPED_MAP(seen);
    JsonMembers members = {0};
    for (int i = c->count; i--;)
        for (JsonCursor at = json_open(c->args[i].text); json_next(&at);)
            if (map_add(&seen, at.key)) PUSH(c->arena, members, (JsonMember){at.key, at.value});
    return give_object(c, members) && give_structured(c);
}

static bool run_insert(Call *c) {
    if (c->args[0].null || c->args[1].null) return give(c, c->args[0]);
    JsonMembers members = {0};
    Text key = key_text(c, call_type(c, 1), c->args[1]);
    bool update = c->count > 3 && !c->args[3].null && c->args[3].n;
    for (JsonCursor at = json_open(c->args[0].text); json_next(&at);)
        if (!update || !text_equal(at.key, key)) PUSH(c->arena, members, (JsonMember){at.key, at.value});
    PUSH(c->arena, members, (JsonMember){key, call_json(c, 2)});
    return give_object(c, members) && give_structured(c);
}

enum { DELETES, PICKS };

static bool run_filter(Call *c) {
    SCOPED_MAP(named);
    JsonMembers members = {0};
    if (c->args[0].null) return give_null(c);
    for (int i = 1; i < c->count; i++) {
        if (c->args[i].null || call_type(c, i).kind != TYPE_ARRAY)
            map_add(&named, key_text(c, type_of(TYPE_VARIANT), value_text(call_json(c, i))));
        else
            for (JsonCursor at = json_open(c->args[i].text); json_next(&at);)
                map_add(&named, key_text(c, type_of(TYPE_VARIANT), value_text(at.value)));
    }
    for (JsonCursor at = json_open(c->args[0].text); json_next(&at);)
        if (map_add(&named, at.key) == (c->tag == DELETES)) PUSH(c->arena, members, (JsonMember){at.key, at.value});
    return give_object(c, members);
}

static const Function FUNCTIONS[] = {
    {"MAP_CONSTRUCT", "?*>o", run_construct, TAKES_NULL, 0, resolve_construct},
    {"MAP_SIZE", "m>I", run_size},
    {"MAP_CONTAINS_KEY", "?m>b", run_contains},
    {"MAP_KEYS", "m>1", run_listing, 0, KEYS, resolve_listing},
    {"MAP_ENTRIES", "m>1", run_listing, 0, ENTRIES, resolve_listing},
    {"MAP_CAT", "mm>1", run_concatenate},
    {"MAP_INSERT", "m?\?[b>1", run_insert, TAKES_NULL},
    {"MAP_DELETE", "m?*>1", run_filter, TAKES_NULL, DELETES},
    {"MAP_PICK", "m?*>1", run_filter, TAKES_NULL, PICKS},
};
FUNCTION_FAMILY(MAP_FUNCTIONS, "Structured types", FUNCTIONS);
