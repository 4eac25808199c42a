// A date is sent as days since 1970, and a time or a timestamp as seconds.
#include "frontends/server/rowset.h"

#include "base/value/json.h"
#include "base/waiter.h"

const char *type_wire_name(Type type) {
    switch (type.kind) {
    case TYPE_NULL:
    case TYPE_DECFLOAT: // as Snowflake sends it to the drivers that do not know it
    case TYPE_VARCHAR: return "TEXT";
    case TYPE_NUMBER: return "FIXED";
    case TYPE_FLOAT: return "REAL";
    default: return type_kind_name(type.kind);
    }
}

static void print_size(Buffer *out, const char *name, bool applies, unsigned size) {
    buffer_printf(out, ",\"%s\":", name);
    applies ? buffer_printf(out, "%u", size) : buffer_text(out, "null");
}

void rowtype_print(Buffer *out, Fields fields) {
    SCOPED_ARENA(arena);
    buffer_char(out, '[');
    FOR_EACH (field, fields) {
        Type type = field->type.kind ? field->type : type_of(TYPE_VARCHAR);
        bool sized = type.kind == TYPE_VARCHAR || type.kind == TYPE_BINARY,
             scaled = type.kind == TYPE_NUMBER || type.kind == TYPE_TIME || type_is_timestamp(type);
        buffer_text(out, field == fields.items ? "{\"name\":" : ",{\"name\":");
        json_print_string(out, text_of(field->name));
        buffer_printf(out, ",\"type\":\"%s\"", text_lower_ascii(&arena, text_of(type_wire_name(type))));
        print_size(out, "precision", scaled, type.kind == TYPE_NUMBER ? type.precision : 0);
        print_size(out, "scale", scaled, type.scale);
        print_size(out, "length", sized, type.length);
        print_size(out, "byteLength", sized, type_byte_length(type));
        buffer_text(out, ",\"nullable\":true,\"database\":\"\",\"schema\":\"\",\"table\":\"\",\"collation\":null}");
    }
    buffer_char(out, ']');
}

static void print_nested(Buffer *out, Text json, size_t indent) {
    JsonKind kind = json_kind(json);
    if ((kind != JSON_OBJECT && kind != JSON_ARRAY) || json.size == 2) {
        json_print(out, json);
        return;
    }
    char before = json.data[0];
    for (JsonCursor at = json_open(json); json_next(&at); before = ',') {
        buffer_char(out, before);
        buffer_char(out, '\n');
        buffer_repeat(out, ' ', indent + 2);
        if (at.object) {
            json_print(out, at.key);
            buffer_text(out, ": ");
        }
        print_nested(out, at.value, indent + 2);
    }
    buffer_char(out, '\n');
    buffer_repeat(out, ' ', indent);
    buffer_char(out, json.data[json.size - 1]);
}

void json_print_indented(Buffer *out, Text json) {
    print_nested(out, json, 0);
}

// Of a type whose text needs no escapes.
static void print_plain(Buffer *out, Type type, const Value *value, RowsetStyle style) {
    if (type.kind == TYPE_DATE || (type.kind == TYPE_BOOLEAN && !style.worded_booleans))
        decimal_print(out, value->n, 0);
    else if (type_is_temporal(type))
        decimal_print(out, floor_divide(value->n, (int64_t)POWERS_OF_TEN[9 - type.scale]), type.scale);
    else
        value_print(out, type, value, NULL);
    if (type.kind == TYPE_TIMESTAMP_TZ) buffer_printf(out, " %d", value->offset / 60 + ZONE_BIAS);
}

bool rowset_print(Buffer *out, const Chunks *chunks, int index, RowsetStyle style, Error *error) {
    SCOPED_ARENA(arena);
    SCOPED_BUFFER(json);
    SCOPED_CHUNK_CURSOR(cursor, chunks, index);
    Fields fields = chunks->rows->fields;
    Value *row = NEW_ARRAY(&arena, Value, fields.count);
    for (int64_t done = 0; done < chunks->list.items[index].count; done++) {
        TRY(row_cursor_next(&cursor, row, error));
        buffer_text(out, done ? ",[" : "[");
        for (int i = 0; i < fields.count; i++) {
            Type type = fields.items[i].type;
            if (i) buffer_char(out, ',');
            if (row[i].null) {
                buffer_text(out, style.worded_nulls ? "\"null\"" : "null");
            } else if (type.kind == TYPE_VARCHAR) {
                json_print_string(out, row[i].text);
            } else if (type_is_json(type)) {
                json.size = 0;
                json_print_indented(&json, row[i].text);
                json_print_string(out, text_in(&json));
            } else {
                buffer_char(out, '"');
                print_plain(out, type, &row[i], style);
                buffer_char(out, '"');
            }
        }
        buffer_char(out, ']');
    }
    return true;
}
