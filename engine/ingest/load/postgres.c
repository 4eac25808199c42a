// Reads the output of PostgreSQL's types.
#include "ingest/load/postgres.h"

#include "base/value/json.h"

typedef enum {
    PG_OTHER, // an enum, a domain, a range, a composite and so on, whose name does not tell what its text means
    PG_TEXT,
    PG_BITS,
    PG_BOOLEAN,
    PG_INTEGER,
    PG_NUMERIC,
    PG_FLOAT,
    PG_MONEY,
    PG_BYTEA,
    PG_DATE,
    PG_TIME,
    PG_TIMESTAMP,
    PG_JSON,
    PG_HSTORE,
} PostgresKind;

typedef struct {
    PostgresKind kind;
    Text name;
    Text modifier; // such as "10,2"
    bool is_array;
} PostgresType;

// A type is told by the first word of its name.
static const char *const NAMES[] = {
    [PG_TEXT] = "text character bpchar char name citext uuid xml inet cidr macaddr macaddr8 interval",
    [PG_BITS] = "bit",
    [PG_BOOLEAN] = "boolean",
    [PG_INTEGER] = "integer bigint smallint oid",
    [PG_NUMERIC] = "numeric",
    [PG_FLOAT] = "double real",
    [PG_MONEY] = "money",
    [PG_BYTEA] = "bytea",
    [PG_DATE] = "date",
    [PG_TIME] = "time",
    [PG_TIMESTAMP] = "timestamp",
    [PG_JSON] = "json jsonb vector halfvec",
    [PG_HSTORE] = "hstore",
};

static Text take_until(Text *text, const char *stops) {
    Text taken = {text->data, 0};
    while (taken.size < text->size && !strchr(stops, text->data[taken.size])) taken.size++;
    *text = text_from(*text, taken.size);
    return taken;
}

static PostgresType parse_type(Text text) {
    PostgresType type = {.is_array = text_take_end(&text, "[]")};
    const char *dot = text.size ? memrchr(text.data, '.', text.size) : NULL; // after an extension's schema
    if (dot) text = text_from(text, (size_t)(dot + 1 - text.data));
    type.name = take_until(&text, " (");
    if (text_take(&text, "(")) type.modifier = take_until(&text, ")");
    for (int kind = PG_TEXT; kind < COUNT_OF(NAMES) && !type.kind; kind++)
        if (word_index(NAMES[kind], type.name) >= 0) type.kind = (PostgresKind)kind;
    return type;
}

static Type numeric_type(Text modifier) {
    int64_t precision = 0, scale = 0;
    text_to_int(take_until(&modifier, ","), &precision);
    if (text_take(&modifier, ",")) text_to_int(modifier, &scale);
    return datum_decimal_type(precision, scale);
}

// Money is printed by the server's lc_monetary. Only the form of C and of English with dollars is read: -$1,234.56.
static bool decode_money(const Conversion *with, Text text, Datum *out) {
    SCOPED_BUFFER(digits);
    Text rest = text;
    if (text_take(&rest, "-")) buffer_char(&digits, '-');
    if (!text_take(&rest, "$") || rest.size < strlen("0.00") || rest.data[rest.size - strlen(".00")] != '.')
        return FAIL(with->error, EINVAL, "the money '%s' is not in the form $1,234.56; a VARCHAR column would take it",
                    EXCERPT(text));
    for (size_t i = 0; i < rest.size; i++)
        if (rest.data[i] != ',') buffer_char(&digits, rest.data[i]);
    *out = datum_numeral(type_number(DECIMAL_DIGITS, 2), text_copy(with->arena, text_in(&digits)));
    return true;
}

// wal2json takes the \x off a bytea, but not off one in an array or a domain.
static bool decode_bytea(const Conversion *with, Text text, Datum *out) {
    text_take(&text, "\\x");
    *out = datum_of(TYPE_BINARY, value_text(text));
    return hex_parse(with->arena, text, &out->value.text) ||
           FAIL(with->error, EINVAL, "'%s' is not hexadecimal; PostgreSQL's bytea_output must be hex", EXCERPT(text));
}

// Takes a text in double quotes, where a backslash escapes any character.
static bool take_quoted(Arena *arena, Text *text, Text *out) {
    SCOPED_BUFFER(plain);
    if (!text_take(text, "\"")) return false;
    for (size_t i = 0; i < text->size; i++) {
        if (text->data[i] == '"') {
            *text = text_from(*text, i + 1);
            *out = text_copy(arena, text_in(&plain));
            return true;
        }
        if (text->data[i] == '\\' && i + 1 < text->size) i++;
        buffer_char(&plain, text->data[i]);
    }
    return false;
}

static bool malformed(const Conversion *with, const char *what, Text rest) {
    return FAIL(with->error, EINVAL, "PostgreSQL's %s is malformed at '%s'", what, EXCERPT(rest));
}

// "a"=>"1", "b"=>NULL
static bool decode_hstore(const Conversion *with, Text text, Datum *out) {
    Arena *arena = with->arena;
    JsonMembers members = {0};
    while (text.size) {
        Text key, value;
        if ((members.count && !text_take(&text, ", ")) || !take_quoted(arena, &text, &key) || !text_take(&text, "=>"))
            return malformed(with, "hstore", text);
        bool is_null = text_take(&text, "NULL");
        if (!is_null && !take_quoted(arena, &text, &value)) return malformed(with, "hstore", text);
        PUSH(arena, members,
             (JsonMember){json_of_text(arena, key), is_null ? text_of("null") : json_of_text(arena, value)});
    }
    SCOPED_BUFFER(json);
    TRY(json_add_object(&json, members, with->error));
    *out = datum_of(TYPE_VARIANT, value_text(text_copy(arena, text_in(&json))));
    return true;
}

static bool decode_scalar(const Conversion *with, const PostgresType *type, Text text, Datum *out) {
    *out = datum_of(TYPE_VARCHAR, value_text(text));
    switch (type->kind) {
    case PG_OTHER:
    case PG_TEXT:
    case PG_BITS: return true;
    case PG_BOOLEAN:
        out->type = type_of(TYPE_BOOLEAN);
        return value_cast(with, type_of(TYPE_VARCHAR), out->type, &out->value);
    case PG_INTEGER: *out = datum_numeral(type_of(TYPE_NUMBER), text); return true;
    case PG_NUMERIC: *out = datum_numeral(numeric_type(type->modifier), text); return true;
    case PG_FLOAT: *out = datum_numeral(type_of(TYPE_FLOAT), text); return true;
    case PG_MONEY: return decode_money(with, text, out);
    case PG_BYTEA: return decode_bytea(with, text, out);
    case PG_DATE: return datum_parse_moment(text, TYPE_DATE, out, with->error);
    case PG_TIME: return datum_parse_moment(text, TYPE_TIME, out, with->error);
    case PG_TIMESTAMP: return datum_parse_moment(text, TYPE_TIMESTAMP_TZ, out, with->error);
    case PG_JSON: return datum_parse_json(with, text, out);
    case PG_HSTORE: return decode_hstore(with, text, out);
    }
    abort();
}

static bool take_element(const Conversion *with, const PostgresType *type, const char *stops, Text *text,
                         Buffer *json) {
    Text element;
    Datum datum = NULL_DATUM;
    bool quoted = text->size && text->data[0] == '"';
    if (!quoted) element = take_until(text, stops);
    if (quoted ? !take_quoted(with->arena, text, &element) : !element.size) return malformed(with, "array", *text);
    if (quoted || !text_is(element, "NULL")) TRY(decode_scalar(with, type, element, &datum));
    return datum_add_json(with, datum, json);
}

// {1,NULL,3}, or {{"a b",c},{d,e}}
static bool take_array(const Conversion *with, const PostgresType *type, int depth, Text *text, Buffer *json) {
    enum { MOST_DIMENSIONS = 6 };
    bool of_boxes = text_is(type->name, "box"); // the one type whose delimiter is not a comma
    if (depth == MOST_DIMENSIONS || !text_take(text, "{")) return malformed(with, "array", *text);
    buffer_char(json, '[');
    for (bool first = true; !text_take(text, "}"); first = false) {
        if (!first && !text_take(text, of_boxes ? ";" : ",")) return malformed(with, "array", *text);
        if (!first) buffer_char(json, ',');
        if (text->size && text->data[0] == '{')
            TRY(take_array(with, type, depth + 1, text, json));
        else
            TRY(take_element(with, type, of_boxes ? ";}" : ",}", text, json));
    }
    buffer_char(json, ']');
    return true;
}

static bool decode_array(const Conversion *with, const PostgresType *type, Text text, Datum *out) {
    SCOPED_BUFFER(json);
    // An array that does not start at 1 has its bounds first, as in [0:1]={a,b}. PostgreSQL's to_json() drops them too.
    if (text_take(&text, "[")) take_until(&text, "{");
    TRY(take_array(with, type, 0, &text, &json));
    if (text.size) return malformed(with, "array", text);
    *out = datum_of(TYPE_VARIANT, value_text(text_copy(with->arena, text_in(&json))));
    return json_check_depth(out->value.text, with->error);
}

bool postgres_decode(const Conversion *with, Text type_name, Text text, Type column, Datum *out) {
    *out = datum_of(TYPE_VARCHAR, value_text(text));
    if (column.kind == TYPE_VARCHAR) return true;
    PostgresType type = parse_type(type_name);
    if (type.is_array) return decode_array(with, &type, text, out);
    if (type.kind == PG_OTHER && column.kind == TYPE_BINARY) {
        bool has_mark = text_take(&(Text){text.data, text.size}, "\\x");
        if (has_mark || !type_name.size) return decode_bytea(with, text, out);
    }
    if (type.kind == PG_OTHER && type_is_json(column))
        return FAIL(with->error, EINVAL,
                    "its type (%s) does not say whether '%s' is text or JSON; give wal2json the options include-types "
                    "and include-domain-data-type, or make the column a VARCHAR",
                    type_name.size ? EXCERPT(type_name) : "not sent", EXCERPT(text));
    if (type.kind == PG_BITS && type_is_numeric(column) && text.size > 1)
        return FAIL(with->error, EINVAL, "the bits '%s' are no decimal number; a VARCHAR column would take them",
                    EXCERPT(text));
    return decode_scalar(with, &type, text, out);
}
