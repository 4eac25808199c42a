// Data types.
#include "base/syntax/parser.h"

#include "base/value/iceberg_type.h"
#include "base/value/type_detail.h"

typedef struct {
    const char *name;
    TypeKind kind;
} TypeName;

// A name of several words comes before the shorter names that it starts with.
static const TypeName TYPE_NAMES[] = {
    {"NUMBER", TYPE_NUMBER},
    {"DECIMAL", TYPE_NUMBER},
    {"DEC", TYPE_NUMBER},
    {"NUMERIC", TYPE_NUMBER},
    {"INT", TYPE_NUMBER},
    {"INTEGER", TYPE_NUMBER},
    {"BIGINT", TYPE_NUMBER},
    {"SMALLINT", TYPE_NUMBER},
    {"TINYINT", TYPE_NUMBER},
    {"BYTEINT", TYPE_NUMBER},
    {"FLOAT", TYPE_FLOAT},
    {"FLOAT4", TYPE_FLOAT},
    {"FLOAT8", TYPE_FLOAT},
    {"DOUBLE PRECISION", TYPE_FLOAT},
    {"DOUBLE", TYPE_FLOAT},
    {"REAL", TYPE_FLOAT},
    {"VARCHAR", TYPE_VARCHAR},
    {"STRING", TYPE_VARCHAR},
    {"TEXT", TYPE_VARCHAR},
    {"VARCHAR2", TYPE_VARCHAR},
    {"NVARCHAR", TYPE_VARCHAR},
    {"NVARCHAR2", TYPE_VARCHAR},
    {"CHAR VARYING", TYPE_VARCHAR},
    {"CHARACTER VARYING", TYPE_VARCHAR},
    {"NCHAR VARYING", TYPE_VARCHAR},
    {"CHAR", TYPE_VARCHAR},
    {"CHARACTER", TYPE_VARCHAR},
    {"NCHAR", TYPE_VARCHAR},
    {"BINARY", TYPE_BINARY},
    {"VARBINARY", TYPE_BINARY},
    {"BOOLEAN", TYPE_BOOLEAN},
    {"DATE", TYPE_DATE},
    {"TIME", TYPE_TIME},
    {"TIMESTAMP", TYPE_TIMESTAMP_NTZ},
    {"DATETIME", TYPE_TIMESTAMP_NTZ},
    {"TIMESTAMP_NTZ", TYPE_TIMESTAMP_NTZ},
    {"TIMESTAMPNTZ", TYPE_TIMESTAMP_NTZ},
    {"TIMESTAMP_LTZ", TYPE_TIMESTAMP_LTZ},
    {"TIMESTAMPLTZ", TYPE_TIMESTAMP_LTZ},
    {"TIMESTAMP_TZ", TYPE_TIMESTAMP_TZ},
    {"TIMESTAMPTZ", TYPE_TIMESTAMP_TZ},
    {"VARIANT", TYPE_VARIANT},
    {"OBJECT", TYPE_OBJECT},
    {"ARRAY", TYPE_ARRAY},
    {"DECFLOAT", TYPE_DECFLOAT},
};

static const TypeName *find_type(Parser *p) {
    for (int i = 0; i < COUNT_OF(TYPE_NAMES); i++)
        if (looking_at(p, TYPE_NAMES[i].name)) return &TYPE_NAMES[i];
    return NULL;
}

static int parse_bounded(Parser *p, const char *what, int least, int most) {
    Position at = peek(p)->at;
    int64_t n = parse_integer(p);
    if (n < least || n > most) parser_fail(p, at, "the %s must be from %d to %d", what, least, most);
    return p->failed ? least : (int)n;
}

static void parse_type_parameters(Parser *p, Type *type) {
    if (type->kind == TYPE_NUMBER) {
        type->precision = (uint8_t)parse_bounded(p, "precision", 1, DECIMAL_DIGITS);
        if (accept_words(p, ","))
            type->scale = (uint8_t)parse_bounded(p, "scale", 0, MIN(type->precision, DECIMAL_DIGITS - 1));
    } else if (type->length) {
        type->length = (uint32_t)parse_bounded(p, "length", 1, LONGEST_VALUE);
    } else if (type->scale) {
        type->scale = (uint8_t)parse_bounded(p, "precision", 0, type->scale);
    } else if (type->kind == TYPE_FLOAT) {
        parse_bounded(p, "precision", 1, 126);
    } else if (type->kind == TYPE_DECFLOAT) {
        parse_bounded(p, "precision", DECIMAL_DIGITS, DECIMAL_DIGITS);
    } else {
        parser_fail(p, peek(p)->at, "%s with parameters is not supported", type_kind_name(type->kind));
    }
    expect(p, ")");
}

static Type parse_iceberg_type(Parser *p) {
    if (accept_any(p, "INT INTEGER")) return type_number(10, 0);
    if (accept_any(p, "LONG BIGINT")) return type_number(19, 0);
    return accept_words(p, "TIMESTAMPTZ") ? type_in_iceberg(type_of(TYPE_TIMESTAMP_LTZ)) : type_of(TYPE_NULL);
}

// The key of a structured OBJECT keeps the letter case that it was written in.
static TypeMember parse_member(Parser *p, bool named) {
    TypeMember member = {0};
    if (named && !ONE_OF(peek(p)->kind, TOKEN_WORD, TOKEN_QUOTED)) parser_expected(p, "a key");
    if (named) {
        Token key = take(p);
        member.name = text_copy(p->arena, key.kind == TOKEN_WORD ? key.source : key.text).data;
    }
    member.type = parse_type(p);
    member.not_null = accept_words(p, "NOT NULL");
    return member;
}

static Type parse_structured_type(Parser *p) {
    enum { LONGEST_VECTOR = 4096 };
    static const DetailKind kinds[] = {DETAIL_ARRAY, DETAIL_OBJECT, DETAIL_MAP, DETAIL_VECTOR};
    Token word = take(p);
    DetailKind kind = kinds[word_index("ARRAY OBJECT MAP VECTOR", word.text)];
    TypeMembers members = {0};
    int dimension = 0;
    expect(p, "(");
    if (kind == DETAIL_VECTOR) {
        if (!looking_at_any(p, "INT INTEGER FLOAT")) parser_expected(p, "INT or FLOAT");
        PUSH(p->arena, members, parse_member(p, false));
        expect(p, ",");
        dimension = parse_bounded(p, "dimension", 1, LONGEST_VECTOR);
    } else if (parser_descend(p) && !(kind == DETAIL_OBJECT && looking_at(p, ")"))) {
        do {
            TypeMember member = parse_member(p, kind == DETAIL_OBJECT);
            FOR_EACH (earlier, members)
                if (same(earlier->name, member.name)) parser_fail(p, word.at, "the key %s is given twice", member.name);
            PUSH(p->arena, members, member);
        } while ((kind == DETAIL_OBJECT || (kind == DETAIL_MAP && members.count < 2)) && accept_words(p, ","));
    }
    p->depth -= kind != DETAIL_VECTOR;
    Type type = type_of(TYPE_NULL), key = members.count ? members.items[0].type : type;
    if (kind == DETAIL_MAP &&
        (members.count < 2 || (key.kind != TYPE_VARCHAR && (key.kind != TYPE_NUMBER || key.scale))))
        parser_fail(p, word.at,
                    "a MAP takes the type of its keys, which is VARCHAR or a whole NUMBER, and that of its values");
    expect(p, ")");
    Error error;
    if (!p->failed && !type_make_structured(kind, members, dimension, &type, &error))
        parser_fail(p, word.at, "%s", error.message);
    return type;
}

void parse_collation(Parser *p, Type *type) {
    Position at = peek(p)->at;
    Error error;
    if (accept_words(p, "COLLATE") && !type_set_collation(type, text_of(parse_string(p)), &error))
        parser_fail(p, at, "%s", error.message);
}

bool parse_only_type(Arena *arena, const char *text, Type *out, Error *error) {
    Parser p;
    parser_start(&p, arena, source_of(text), NULL, error);
    *out = parse_type(&p);
    parse_collation(&p, out);
    if (peek(&p)->kind != TOKEN_END) parser_expected(&p, "the end of the type");
    return !p.failed;
}

static TypeKind map_timestamp(Parser *p, Text spelt) {
    PUSH(p->arena, p->respellings, (Respelling){spelt, p->dialect.timestamp_type});
    return same(p->dialect.timestamp_type, "TIMESTAMP_TZ") ? TYPE_TIMESTAMP_TZ : TYPE_TIMESTAMP_LTZ;
}

Type parse_type(Parser *p) {
    if (looking_at_any(p, "ARRAY OBJECT MAP VECTOR") && token_is(peek_at(p, 1), "(")) return parse_structured_type(p);
    Type special = p->iceberg ? parse_iceberg_type(p) : type_of(TYPE_NULL);
    if (special.kind) return special;
    if (accept_words(p, "UUID")) return type_uuid();
    const TypeName *found = find_type(p);
    if (!found) {
        if (peek(p)->kind == TOKEN_WORD)
            parser_fail(p, peek(p)->at, "the data type %s is not supported", peek(p)->text.data);
        else
            parser_expected(p, "a data type");
        return type_of(TYPE_NULL);
    }
    Text spelt = peek(p)->source;
    accept_words(p, found->name);
    Type type = p->iceberg ? type_in_iceberg(type_of(found->kind)) : type_of(found->kind);
    if (word_in("CHAR CHARACTER NCHAR", found->name)) type.length = 1;
    if (accept_words(p, "(")) parse_type_parameters(p, &type);
    if (same(found->name, "TIMESTAMP") && !accept_words(p, "WITHOUT TIME ZONE")) {
        if (accept_words(p, "WITH LOCAL TIME ZONE"))
            type.kind = TYPE_TIMESTAMP_LTZ;
        else if (accept_words(p, "WITH TIME ZONE"))
            type.kind = TYPE_TIMESTAMP_TZ;
        else if (p->dialect.timestamp_type)
            type.kind = map_timestamp(p, spelt);
    }
    return type;
}
