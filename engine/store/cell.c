// Converts between values and what SQLite stores.
#include "store/cell.h"

#include "base/value/equality.h"
#include "base/value/json.h"
#include "base/value/type_detail.h"

#include <math.h>

enum { WIDE_DIGITS = 32, WIDE_BYTES = 16, INSTANT_DIGITS = 18, OFFSET_DIGITS = 5, OFFSET_BIAS = 1 << 19 };
#define INSTANT_BIAS ((Int128)1 << 70)

typedef struct {
    int storage;
    Text bytes;
    bool borrowed;
    char space[WIDE_DIGITS];
} Cell;

static void put_hex(char *at, Uint128 n, int digits) {
    for (; digits--; n >>= 4) at[digits] = "0123456789abcdef"[n & 15];
}

static Uint128 get_hex(const char *at, size_t digits) {
    Uint128 n = 0;
    for (size_t i = 0; i < digits; i++) n = n << 4 | (unsigned)(hex_digit(at[i]) & 15);
    return n;
}

static inline void encode(Type type, const Value *value, Cell *cell) {
    cell->storage = SQLITE_TEXT;
    cell->borrowed = true;
    if (value->null) {
        cell->storage = SQLITE_NULL;
    } else if (type_holds_text(type)) {
        cell->bytes = value->text.size ? value->text : text_of("");
        if (type.kind == TYPE_BINARY) cell->storage = SQLITE_BLOB;
    } else if (type.kind == TYPE_FLOAT) {
        cell->bytes = text_of("NaN");
        if (!isnan(value->real)) cell->storage = SQLITE_FLOAT;
    } else if (type.kind != TYPE_TIMESTAMP_TZ && fits_int64(value->n)) {
        cell->storage = SQLITE_INTEGER;
    } else {
        cell->borrowed = false;
        cell->bytes = (Text){cell->space, WIDE_DIGITS};
        if (type.kind == TYPE_TIMESTAMP_TZ) {
            put_hex(cell->space, (Uint128)(value->n + INSTANT_BIAS), INSTANT_DIGITS);
            put_hex(cell->space + INSTANT_DIGITS, (Uint128)value->offset + OFFSET_BIAS, OFFSET_DIGITS);
            cell->bytes.size = INSTANT_DIGITS + OFFSET_DIGITS;
        } else if (value->n > 0) {
            put_hex(cell->space, (Uint128)value->n, WIDE_DIGITS);
        } else {
            for (int i = 0; i < WIDE_BYTES; i++)
                cell->space[i] = (char)((Uint128)value->n >> (8 * (WIDE_BYTES - 1 - i)));
            cell->storage = SQLITE_BLOB;
            cell->bytes.size = WIDE_BYTES;
        }
    }
}

void cell_bind(sqlite3_stmt *statement, int index, Type type, const Value *value) {
    Cell cell;
    encode(type, value, &cell);
    sqlite3_destructor_type life = cell.borrowed ? SQLITE_STATIC : SQLITE_TRANSIENT;
    switch (cell.storage) {
    case SQLITE_INTEGER: sqlite3_bind_int64(statement, index, (int64_t)value->n); break;
    case SQLITE_FLOAT: sqlite3_bind_double(statement, index, value->real); break;
    case SQLITE_TEXT: sqlite3_bind_text(statement, index, cell.bytes.data, (int)cell.bytes.size, life); break;
    case SQLITE_BLOB: sqlite3_bind_blob(statement, index, cell.bytes.data, (int)cell.bytes.size, life); break;
    default: sqlite3_bind_null(statement, index);
    }
}

void cell_result(sqlite3_context *context, Type type, const Value *value) {
    Cell cell;
    encode(type, value, &cell);
    switch (cell.storage) {
    case SQLITE_INTEGER: sqlite3_result_int64(context, (int64_t)value->n); break;
    case SQLITE_FLOAT: sqlite3_result_double(context, value->real); break;
    case SQLITE_TEXT: sqlite3_result_text(context, cell.bytes.data, (int)cell.bytes.size, SQLITE_TRANSIENT); break;
    case SQLITE_BLOB: sqlite3_result_blob(context, cell.bytes.data, (int)cell.bytes.size, SQLITE_TRANSIENT); break;
    default: sqlite3_result_null(context);
    }
}

void cell_read_other(sqlite3_value *cell, int storage, Type type, Value *out) {
    *out = (Value){.null = storage == SQLITE_NULL};
    if (out->null) return;
    if (type.kind == TYPE_FLOAT) {
        out->real = storage == SQLITE_TEXT ? NAN : sqlite3_value_double(cell);
        return;
    }
    // Read as a blob, text is not copied to add a NUL.
    const char *data = sqlite3_value_blob(cell);
    Text bytes = data ? (Text){data, (size_t)sqlite3_value_bytes(cell)} : text_of("");
    if (type_holds_text(type)) {
        out->text = bytes;
    } else if (type.kind == TYPE_TIMESTAMP_TZ && bytes.size == INSTANT_DIGITS + OFFSET_DIGITS) {
        out->n = (Int128)get_hex(bytes.data, INSTANT_DIGITS) - INSTANT_BIAS;
        out->offset = (int)get_hex(bytes.data + INSTANT_DIGITS, OFFSET_DIGITS) - OFFSET_BIAS;
    } else if (storage == SQLITE_TEXT) {
        out->n = (Int128)get_hex(bytes.data, bytes.size);
    } else {
        for (size_t i = 0; i < bytes.size; i++) out->n = (Int128)((Uint128)out->n << 8 | (unsigned char)bytes.data[i]);
    }
}

static int compare_instants(void *unused, int a_size, const void *a, int b_size, const void *b) {
    (void)unused;
    return memcmp(a, b, (size_t)MIN(MIN(a_size, b_size), INSTANT_DIGITS));
}

static int compare_variants(void *unused, int a_size, const void *a, int b_size, const void *b) {
    (void)unused;
    return json_compare((Text){a, (size_t)a_size}, (Text){b, (size_t)b_size});
}

static int compare_collated(void *collation, int a_size, const void *a, int b_size, const void *b) {
    return collation_compare(collation, (Text){a, (size_t)a_size}, (Text){b, (size_t)b_size});
}

static void add_collation(void *unused, sqlite3 *handle, int encoding, const char *name) {
    (void)unused;
    (void)encoding;
    const Collation *collation = collation_numbered((int)strtol(name + 1, NULL, 10));
    if (collation) sqlite3_create_collation(handle, name, SQLITE_UTF8, (void *)collation, compare_collated);
}

static void identical_floats(sqlite3_context *context, int count, sqlite3_value **cells) {
    (void)count;
    Type type = type_of(TYPE_FLOAT);
    Value a, b;
    cell_read(cells[0], type, &a);
    cell_read(cells[1], type, &b);
    sqlite3_result_int(context, values_identical(type, &a, &b));
}

void cell_register(sqlite3 *handle) {
    sqlite3_create_function(handle, "identical_floats", 2, SQLITE_UTF8 | SQLITE_DETERMINISTIC, NULL, identical_floats,
                            NULL, NULL);
    sqlite3_collation_needed(handle, NULL, add_collation);
    sqlite3_create_collation(handle, "instant", SQLITE_UTF8, NULL, compare_instants);
    sqlite3_create_collation(handle, "variant", SQLITE_UTF8, NULL, compare_variants);
}

const char *cell_collation(Type type) {
    if (type_collation(type)) return type.detail->collate_clause;
    return type.kind == TYPE_TIMESTAMP_TZ ? " COLLATE instant" : type_is_json(type) ? " COLLATE variant" : "";
}
