// A stream is a series of messages: a schema, and then batches. Each has its metadata as a FlatBuffer, and a batch has
// its arrays in a body after that. Whatever lies outside either reads as zero, so bad offsets cannot leave them.
#include "base/format/arrow_reader.h"

#include <unistd.h>

enum { LINK = 4, LARGE_OFFSET = 8, DEPTH_LIMIT = 100 };

static inline Text bytes_at(Text bytes, size_t at, size_t size) {
    return at <= bytes.size && size <= bytes.size - at ? (Text){bytes.data + at, size} : text_of("");
}

static inline Int128 number_at(Text bytes, size_t at, size_t width, bool is_unsigned) {
    Text own = bytes_at(bytes, at, width);
    Int128 n = !is_unsigned && own.size && (own.data[own.size - 1] & 0x80) ? -1 : 0;
    memcpy(&n, own.data, MIN(own.size, sizeof n));
    return n;
}

static size_t size_at(Text bytes, size_t at, size_t width) {
    return (size_t)number_at(bytes, at, width, true);
}

// Where a field of a FlatBuffer's table is, or 0 if it has its default.
static size_t find_field(Text message, size_t table, int id) {
    size_t vtable = table - (size_t)number_at(message, table, LINK, false), entry = 4 + 2 * (size_t)id;
    size_t offset = entry < size_at(message, vtable, 2) ? size_at(message, vtable + entry, 2) : 0;
    return offset ? table + offset : 0;
}

static int64_t get_number(Text message, size_t table, int id, size_t width, int fallback) {
    size_t at = find_field(message, table, id);
    return at ? (int64_t)number_at(message, at, width, false) : fallback;
}

static size_t get_link(Text message, size_t table, int id) {
    size_t at = find_field(message, table, id);
    return at ? at + size_at(message, at, LINK) : 0;
}

// The bytes of a string, or of a vector whose elements are so wide.
static Text get_vector(Text message, size_t table, int id, size_t width) {
    size_t at = get_link(message, table, id);
    return at ? bytes_at(message, at + LINK, size_at(message, at, LINK) * width) : text_of("");
}

static size_t take_table(Text message, Text *links) {
    size_t at = (size_t)(links->data - message.data);
    *links = text_from(*links, LINK);
    return at + size_at(message, at, LINK);
}

static bool read_type(Text message, size_t type, ArrowArray *array) {
    array->width = 8;
    switch (array->layout) {
    case ARROW_NULL: return true;
    case ARROW_BOOL: array->type = type_of(TYPE_BOOLEAN); return true;
    case ARROW_FLOAT: array->type = type_of(TYPE_FLOAT); return true;
    case ARROW_LARGE_UTF8: array->type = type_of(TYPE_VARCHAR); return true;
    case ARROW_LARGE_BINARY: array->type = type_of(TYPE_BINARY); return true;
    case ARROW_INT:
        array->type = type_of(TYPE_NUMBER);
        array->width = (size_t)get_number(message, type, 0, 4, 0) / 8;
        array->is_unsigned = !get_number(message, type, 1, 1, false);
        return true;
    case ARROW_DECIMAL:
        array->type = type_number((int)get_number(message, type, 0, 4, 0), (int)get_number(message, type, 1, 4, 0));
        array->width = sizeof(Int128);
        return array->type.precision <= DECIMAL_DIGITS && (unsigned)array->type.scale < DECIMAL_DIGITS;
    case ARROW_DATE:
        array->type = type_of(TYPE_DATE);
        array->width = 4;
        return true;
    case ARROW_TIME:
        array->type = type_of(TYPE_TIME);
        array->digits = 3 * (get_number(message, type, 0, 2, IN_MILLISECONDS) & 3);
        array->width = array->digits < 6 ? 4 : 8;
        return true;
    case ARROW_TIMESTAMP:
        array->type = type_of(get_vector(message, type, 1, 1).size ? TYPE_TIMESTAMP_LTZ : TYPE_TIMESTAMP_NTZ);
        array->digits = 3 * (get_number(message, type, 0, 2, 0) & 3);
        return true;
    default:
        array->type = type_of(TYPE_VARIANT);
        return ONE_OF(array->layout, ARROW_STRUCT, ARROW_UNION) ||
               (array->layout == ARROW_LARGE_LIST && array->children.count == 1);
    }
}

// Arrow's opaque extension type names what Arrow has no type for.
static void read_extension(Text metadata, ArrowArray *array) {
    if (!text_take(&metadata, "{\"type_name\":\"")) return;
    if (text_take(&metadata, "VARIANT")) array->type = type_of(TYPE_VARIANT);
    array->numerals = text_take(&metadata, "NUMERAL");
    array->is_map = text_take(&metadata, "MAP") && array->children.count && array->children.items->children.count == 2;
    if (array->layout != ARROW_DECIMAL || !text_take(&metadata, "TIMESTAMP_")) return;
    array->type = type_of(text_take(&metadata, "LTZ") ? TYPE_TIMESTAMP_LTZ : TYPE_TIMESTAMP_NTZ);
    array->digits = 9;
}

static bool read_field(Arena *arena, Text message, size_t field, int depth, ArrowArray *array) {
    *array = (ArrowArray){text_copy(arena, get_vector(message, field, FIELD_NAME, 1)),
                          get_number(message, field, FIELD_NULLABLE, 1, false),
                          (ArrowType)get_number(message, field, FIELD_KIND, 1, 0)};
    for (Text links = get_vector(message, field, FIELD_CHILDREN, LINK); links.size;) {
        ArrowArray child;
        TRY(depth < DEPTH_LIMIT && read_field(arena, message, take_table(message, &links), depth + 1, &child));
        PUSH(arena, array->children, child);
    }
    TRY(read_type(message, get_link(message, field, FIELD_TYPE), array));
    for (Text links = get_vector(message, field, FIELD_METADATA, LINK); links.size;)
        read_extension(get_vector(message, take_table(message, &links), 1, 1), array);
    return true;
}

// A batch lists its arrays, and apart from that their buffers, depth first. Each entry is a pair of numbers.
typedef struct {
    Text nodes, buffers, body;
    size_t node, buffer;
} Batch;

enum { PAIR = 16 };

static Text take_buffer(Batch *batch) {
    size_t at = PAIR * batch->buffer++;
    return bytes_at(batch->body, size_at(batch->buffers, at, 8), size_at(batch->buffers, at + 8, 8));
}

static void read_buffers(Batch *batch, ArrowArray *array) {
    ArrowType layout = array->layout;
    array->length = (int64_t)size_at(batch->nodes, PAIR * batch->node++, 8);
    if (!ONE_OF(layout, ARROW_NULL, ARROW_UNION)) array->validity = take_buffer(batch);
    if (ONE_OF(layout, ARROW_LARGE_UTF8, ARROW_LARGE_BINARY, ARROW_LARGE_LIST)) array->offsets = take_buffer(batch);
    if (!ONE_OF(layout, ARROW_NULL, ARROW_STRUCT, ARROW_LARGE_LIST)) array->data = take_buffer(batch);
    FOR_EACH (child, array->children) read_buffers(batch, child);
}

// Gives fewer only at the end of the file.
static bool read_bytes(int descriptor, size_t size, Buffer *out, Error *error) {
    enum { PIECE = 1 << 20 };
    ssize_t got = 1;
    for (out->size = 0; out->size < size && got; out->size += (size_t)got) {
        size_t wanted = MIN(size - out->size, PIECE);
        got = read(descriptor, buffer_reserve(out, wanted), wanted);
        if (got < 0) return FAIL_ERRNO(error, "read a scratch file");
    }
    return true;
}

// A message starts with a mark, and then the size of its metadata, which is 0 at the end of a stream.
static bool read_message(ArrowReader *r, bool *ended, Error *error) {
    TRY(read_bytes(r->descriptor, 2 * LINK, &r->message, error));
    *ended = !r->message.size;
    TRY(read_bytes(r->descriptor, size_at(text_in(&r->message), LINK, LINK), &r->message, error));
    Text message = text_in(&r->message);
    if (!message.size) return true;
    size_t root = size_at(message, 0, LINK), header = get_link(message, root, MESSAGE_HEADER);
    int64_t kind = get_number(message, root, MESSAGE_KIND, 1, 0);
    size_t body_size = (size_t)get_number(message, root, MESSAGE_BODY_SIZE, 8, 0);
    TRY(read_bytes(r->descriptor, body_size, &r->body, error));
    if (kind == MESSAGE_BATCH && r->body.size == body_size) {
        Batch batch = {get_vector(message, header, BATCH_NODES, PAIR), get_vector(message, header, BATCH_BUFFERS, PAIR),
                       text_in(&r->body)};
        read_buffers(&batch, &r->records);
        return true;
    }
    Text fields = get_vector(message, header, SCHEMA_FIELDS, LINK);
    arena_reset(&r->arena);
    return (kind == MESSAGE_SCHEMA && fields.size &&
            read_field(&r->arena, message, take_table(message, &fields), 0, &r->records)) ||
           FAIL(error, EIO, "the helper process wrote Arrow that cannot be read");
}

bool arrow_reader_next(ArrowReader *r, bool *ended, Error *error) {
    *ended = false;
    if (++r->row < r->records.length) return true;
    r->row = r->records.length = 0;
    while (!*ended && r->records.length <= 0) TRY(read_message(r, ended, error));
    return true;
}

void arrow_reader_free(ArrowReader *r) {
    buffer_free(&r->message);
    buffer_free(&r->body);
    arena_free(&r->arena);
}

static inline bool bit_at(Text bits, size_t index) {
    return index / 8 < bits.size && (bits.data[index / 8] >> index % 8 & 1);
}

ArrowSpan arrow_span(const ArrowArray *array, int64_t row) {
    size_t at = (size_t)row * LARGE_OFFSET;
    return (ArrowSpan){size_at(array->offsets, at, LARGE_OFFSET),
                       size_at(array->offsets, at + LARGE_OFFSET, LARGE_OFFSET)};
}

const ArrowArray *arrow_branch(const ArrowArray *array, int64_t row) {
    if (array->layout != ARROW_UNION) return array;
    size_t branch = size_at(array->data, (size_t)row, 1);
    return branch < (size_t)array->children.count ? arrow_branch(&array->children.items[branch], row) : array;
}

Value arrow_value(const ArrowArray *array, int64_t row) {
    size_t index = (size_t)row;
    if (ONE_OF(array->layout, ARROW_NULL, ARROW_UNION) || (array->validity.size && !bit_at(array->validity, index)))
        return NULL_VALUE;
    if (array->layout == ARROW_BOOL) return value_int(bit_at(array->data, index));
    if (ONE_OF(array->layout, ARROW_LARGE_UTF8, ARROW_LARGE_BINARY)) {
        ArrowSpan span = arrow_span(array, row);
        return value_text(bytes_at(array->data, span.start, span.end - span.start));
    }
    Value value =
        value_int(number_at(array->data, index * array->width, array->width, array->is_unsigned)); // or `real`
    if (ONE_OF(array->layout, ARROW_TIME, ARROW_TIMESTAMP)) value.n *= POWERS_OF_TEN[9 - array->digits];
    return value;
}
