// A stream is a schema, one batch and an end mark. Each field's metadata has its SQL type.
//
// A NUMBER is a scaled 64-bit integer where all the column's values allow. So is a TIME, and a timestamp of up to six
// decimals; a finer one is a struct of seconds and nanoseconds. TIMESTAMP_TZ is always a struct, whose last part is the
// minutes of offset plus 1440. Semi-structured values are JSON text.
#include "frontends/server/arrow_stream.h"

#include "base/format/arrow_ids.h"
#include "base/waiter.h"
#include "frontends/server/flatbuffer.h"
#include "frontends/server/rowset.h"

typedef struct Array {
    const char *name;
    ArrowType arrow;
    size_t width; // of a value, in bytes; 0 where that varies, or is a bit
    Type type;
    struct Array *children;
    int child_count;
    int64_t nulls;
    Buffer validity, offsets, data;
} Array;

static bool is_scaled(Type type) {
    return type.kind == TYPE_TIME || (type_is_timestamp(type) && type.scale <= 6);
}

static Array array_for(Arena *arena, Field field, bool wide) {
    Type type = field.type;
    if (type.kind == TYPE_NUMBER && wide) return (Array){field.name, ARROW_DECIMAL, 16, type};
    if (type.kind == TYPE_NUMBER || (is_scaled(type) && type.kind != TYPE_TIMESTAMP_TZ))
        return (Array){field.name, ARROW_INT, 8, type};
    if (type.kind == TYPE_FLOAT) return (Array){field.name, ARROW_FLOAT, 8, type};
    if (type.kind == TYPE_DATE) return (Array){field.name, ARROW_DATE, 4, type};
    if (type.kind == TYPE_BOOLEAN) return (Array){field.name, ARROW_BOOL, 0, type};
    if (!type_is_timestamp(type))
        return (Array){field.name, type.kind == TYPE_BINARY ? ARROW_BINARY : ARROW_UTF8, 0, type};
    Array whole = {field.name, ARROW_STRUCT, 0, type, NEW_ARRAY(arena, Array, 3)};
    whole.children[whole.child_count++] = (Array){"epoch", ARROW_INT, 8};
    if (!is_scaled(type)) whole.children[whole.child_count++] = (Array){"fraction", ARROW_INT, 4};
    if (type.kind == TYPE_TIMESTAMP_TZ) whole.children[whole.child_count++] = (Array){"timezone", ARROW_INT, 4};
    return whole;
}

static void array_free(Array *array) {
    for (int i = 0; i < array->child_count; i++) array_free(&array->children[i]);
    buffer_free(&array->validity);
    buffer_free(&array->offsets);
    buffer_free(&array->data);
}

static inline void add_bit(Buffer *bits, int64_t index, bool on) {
    if (index % 8 == 0) buffer_char(bits, 0);
    ((unsigned char *)bits->data)[index / 8] |= (unsigned char)(on << index % 8);
}

static void add_value(Array *array, int64_t index, Value value) {
    add_bit(&array->validity, index, !value.null);
    if (value.null) {
        array->nulls++;
        value = (Value){.null = true};
    }
    if (is_scaled(array->type)) value.n = floor_divide(value.n, (int64_t)POWERS_OF_TEN[9 - array->type.scale]);
    if (array->arrow == ARROW_STRUCT) {
        int64_t zone = value.offset / 60 + ZONE_BIAS,
                parts[] = {(int64_t)floor_divide(value.n, SECOND), floor_modulo(value.n, SECOND), zone};
        if (is_scaled(array->type)) {
            parts[0] = (int64_t)value.n;
            parts[1] = zone;
        }
        for (int i = 0; i < array->child_count; i++)
            buffer_add(&array->children[i].data, &parts[i], array->children[i].width);
    } else if (array->arrow == ARROW_BOOL) {
        add_bit(&array->data, index, value.n != 0);
    } else if (array->width) {
        memcpy(buffer_reserve(&array->data, sizeof value.n), &value.n, sizeof value.n); // or `real`, which is there too
        array->data.size += array->width;
    } else {
        if (!index) buffer_add(&array->offsets, &(int32_t){0}, sizeof(int32_t));
        if (!value.null && type_is_json(array->type))
            json_print_indented(&array->data, value.text);
        else if (!value.null && array->type.kind == TYPE_DECFLOAT)
            value_print(&array->data, array->type, &value, NULL);
        else if (!value.null)
            buffer_add(&array->data, value.text.data, value.text.size);
        buffer_add(&array->offsets, &(int32_t){(int32_t)array->data.size}, sizeof(int32_t));
    }
}

static size_t print_type(Buffer *out, const Array *array) {
    switch (array->arrow) {
    case ARROW_INT: return FLAT_TABLE(out, (int64_t)array->width * 8, true);
    case ARROW_FLOAT: return FLAT_TABLE(out, DOUBLE_PRECISION);
    case ARROW_DECIMAL: return FLAT_TABLE(out, array->type.precision, array->type.scale, 128);
    case ARROW_DATE: return FLAT_TABLE(out, IN_DAYS);
    default: return FLAT_TABLE(out, FLAT_ABSENT);
    }
}

static size_t print_metadata(Buffer *out, Type type) {
    SCOPED_ARENA(arena);
    const char *const pairs[][2] = {{"logicalType", type_wire_name(type)},
                                    {"precision", arena_printf(&arena, "%d", type.precision)},
                                    {"scale", arena_printf(&arena, "%d", type.scale)},
                                    {"charLength", arena_printf(&arena, "%u", type.length)},
                                    {"byteLength", arena_printf(&arena, "%u",
                                                                is_scaled(type)           ? 8
                                                                : type_is_timestamp(type) ? 16
                                                                                          : type_byte_length(type))}};
    size_t list = flat_links(out, COUNT_OF(pairs));
    for (int i = 0; i < COUNT_OF(pairs); i++) {
        size_t pair = FLAT_TABLE(out, 0, 0);
        flat_link(out, flat_element(list, i), pair);
        for (int side = 0; side < 2; side++) flat_link(out, flat_field(pair, side), flat_string(out, pairs[i][side]));
    }
    return list;
}

static size_t print_fields(Buffer *out, const Array *arrays, int count, bool columns) {
    size_t list = flat_links(out, count);
    for (const Array *array = arrays; array < arrays + count; array++) {
        size_t field = FLAT_TABLE(out, 0, true, array->arrow, 0, FLAT_ABSENT, 0, columns ? 0 : FLAT_ABSENT);
        flat_link(out, flat_element(list, (int)(array - arrays)), field);
        flat_link(out, flat_field(field, FIELD_NAME), flat_string(out, array->name));
        flat_link(out, flat_field(field, FIELD_TYPE), print_type(out, array));
        flat_link(out, flat_field(field, FIELD_CHILDREN),
                  print_fields(out, array->children, array->child_count, false));
        if (columns) flat_link(out, flat_field(field, FIELD_METADATA), print_metadata(out, array->type));
    }
    return list;
}

// A message is a mark, the size of its metadata, and that. This gives the place of the link to its header.
static size_t start_message(Buffer *out, int kind, size_t body_size) {
    buffer_add(out, (int32_t[]){-1, 0, 0}, 3 * sizeof(int32_t));
    size_t root = out->size - sizeof(int32_t), message = FLAT_TABLE(out, VERSION_5, kind, 0, (int64_t)body_size);
    flat_link(out, root, message);
    return flat_field(message, MESSAGE_HEADER);
}

static void end_message(Buffer *out, size_t start) {
    flat_align(out);
    memcpy(out->data + start + sizeof(int32_t), &(int32_t){(int32_t)(out->size - start - 2 * sizeof(int32_t))},
           sizeof(int32_t));
}

typedef struct {
    Arena *arena;
    int64_t count;
    Buffer nodes, places; // pairs of numbers: rows and nulls; offset and size
    Texts pieces;
    size_t size;
} Body;

static void add_piece(Body *body, Text piece) {
    buffer_add(&body->places, (int64_t[]){(int64_t)body->size, (int64_t)piece.size}, 2 * sizeof(int64_t));
    PUSH(body->arena, body->pieces, piece);
    body->size += piece.size + -piece.size % 8;
}

static void lay_out(Body *body, const Array *arrays, int count) {
    for (const Array *array = arrays; array < arrays + count; array++) {
        buffer_add(&body->nodes, (int64_t[]){body->count, array->nulls}, 2 * sizeof(int64_t));
        add_piece(body, array->nulls ? text_in(&array->validity) : text_of(""));
        if (array->arrow == ARROW_UTF8 || array->arrow == ARROW_BINARY) add_piece(body, text_in(&array->offsets));
        if (array->arrow != ARROW_STRUCT) add_piece(body, text_in(&array->data));
        lay_out(body, array->children, array->child_count);
    }
}

static void print_batch(Buffer *out, const Array *arrays, int columns, int64_t count) {
    SCOPED_ARENA(arena);
    Body body = {&arena, count};
    lay_out(&body, arrays, columns);
    size_t start = out->size, header = start_message(out, MESSAGE_BATCH, body.size),
           batch = FLAT_TABLE(out, count, 0, 0);
    flat_link(out, header, batch);
    flat_link(out, flat_field(batch, BATCH_NODES), flat_structs(out, text_in(&body.nodes), 2 * sizeof(int64_t)));
    flat_link(out, flat_field(batch, BATCH_BUFFERS), flat_structs(out, text_in(&body.places), 2 * sizeof(int64_t)));
    end_message(out, start);
    buffer_reserve(out, body.size);
    FOR_EACH (piece, body.pieces) {
        buffer_add(out, piece->data, piece->size);
        flat_align(out);
    }
    buffer_free(&body.nodes);
    buffer_free(&body.places);
}

static bool fill(Arena *arena, Array *arrays, const Chunks *chunks, int index, Error *error) {
    SCOPED_CHUNK_CURSOR(cursor, chunks, index);
    int columns = chunks->rows->fields.count;
    Value *row = NEW_ARRAY(arena, Value, columns);
    for (int64_t done = 0; done < chunks->list.items[index].count; done++) {
        TRY(row_cursor_next(&cursor, row, error));
        for (int i = 0; i < columns; i++) add_value(&arrays[i], done, row[i]);
    }
    for (int i = 0; i < columns; i++)
        if (arrays[i].data.size > INT32_MAX)
            return FAIL(error, EFBIG, "the values of %s are too large to send", arrays[i].name);
    return true;
}

bool arrow_stream_print(Buffer *out, const Chunks *chunks, int index, Error *error) {
    assert(!out->size);
    SCOPED_ARENA(arena);
    Fields fields = chunks->rows->fields;
    Array *arrays = NEW_ARRAY(&arena, Array, fields.count);
    for (int i = 0; i < fields.count; i++) arrays[i] = array_for(&arena, fields.items[i], chunks->wide[i]);
    size_t header = start_message(out, MESSAGE_SCHEMA, 0), schema = FLAT_TABLE(out, FLAT_ABSENT, 0);
    flat_link(out, header, schema);
    flat_link(out, flat_field(schema, SCHEMA_FIELDS), print_fields(out, arrays, fields.count, true));
    end_message(out, 0);
    bool ok = fill(&arena, arrays, chunks, index, error);
    if (ok) print_batch(out, arrays, fields.count, chunks->list.items[index].count);
    buffer_add(out, (int32_t[]){-1, 0}, 2 * sizeof(int32_t));
    for (int i = 0; i < fields.count; i++) array_free(&arrays[i]);
    return ok;
}
