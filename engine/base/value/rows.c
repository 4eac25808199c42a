// A row is its size in four bytes, then for each value a tag and what the tag calls for.
#include "base/value/rows.h"

#include <math.h>

enum { TAG_NULL, TAG_INT32, TAG_INT64, TAG_WIDE, TAG_REAL, TAG_SHORT_TEXT, TAG_TEXT, WINDOW_SIZE = 1 << 17 };

Rows *rows_new(const char *scratch_directory, Fields fields) {
    Rows *rows = memory_alloc(sizeof *rows);
    rows->holders = 1;
    rows->fields = fields_copy(&rows->arena, fields);
    spool_init(&rows->spool, scratch_directory);
    return rows;
}

Rows *rows_hold(Rows *rows) {
    if (rows) rows->holders++;
    return rows;
}

void rows_release(Rows *rows) {
    if (!rows || --rows->holders) return;
    spool_free(&rows->spool);
    arena_free(&rows->arena);
    free(rows);
}

// It keeps a small buffer, since it is likely to be filled again.
void rows_clear(Rows *rows) {
    if (rows->spool.descriptor >= 0 || rows->spool.tail.capacity > WINDOW_SIZE) spool_free(&rows->spool);
    rows->spool.tail.size = 0;
    rows->count = 0;
}

RowsMark rows_mark(const Rows *rows) {
    return (RowsMark){spool_size(&rows->spool), rows->count};
}

bool rows_truncate(Rows *rows, RowsMark mark, Error *error) {
    rows->count = mark.count;
    return spool_truncate(&rows->spool, mark.size, error);
}

static inline char *put(char *at, int tag, const void *bytes, size_t size) {
    *at = (char)tag;
    memcpy(at + 1, bytes, size);
    return at + 1 + size;
}

void row_encode(Buffer *out, Fields fields, const Value *values) {
    for (int i = 0; i < fields.count; i++) {
        const Value *value = &values[i];
        Type type = fields.items[i].type;
        bool text = !value->null && type_holds_text(type);
        char *at = buffer_reserve(out, 24 + (text ? value->text.size : 0));
        if (value->null) {
            *at++ = TAG_NULL;
        } else if (text) {
            uint32_t size = (uint32_t)value->text.size;
            at = size < 256 ? put(at, TAG_SHORT_TEXT, &(uint8_t){(uint8_t)size}, 1) : put(at, TAG_TEXT, &size, 4);
            if (size) memcpy(at, value->text.data, size);
            at += size;
        } else if (type.kind == TYPE_FLOAT) {
            at = put(at, TAG_REAL, &(double){isnan(value->real) ? NAN : value->real}, 8);
        } else if (type.kind == TYPE_TIMESTAMP_TZ || !fits_int64(value->n)) {
            at = put(at, TAG_WIDE, &value->n, 16);
            memcpy(at, &(int32_t){type.kind == TYPE_TIMESTAMP_TZ ? value->offset : 0}, 4);
            at += 4;
        } else if (value->n == (int32_t)value->n) {
            at = put(at, TAG_INT32, &(int32_t){(int32_t)value->n}, 4);
        } else {
            at = put(at, TAG_INT64, &(int64_t){(int64_t)value->n}, 8);
        }
        out->size = (size_t)(at - out->data);
    }
}

static inline const char *get(const char *at, void *out, size_t size) {
    memcpy(out, at, size);
    return at + size;
}

void row_decode(Text bytes, Fields fields, Value *values) {
    const char *at = bytes.data;
    for (Value *value = values; value < values + fields.count; value++) {
        int32_t small;
        int64_t large;
        char tag = *at++;
        *value = (Value){.null = tag == TAG_NULL};
        if (tag == TAG_INT32) {
            at = get(at, &small, 4);
            value->n = small;
        } else if (tag == TAG_INT64) {
            at = get(at, &large, 8);
            value->n = large;
        } else if (tag == TAG_WIDE) {
            at = get(get(at, &value->n, 16), &value->offset, 4);
        } else if (tag == TAG_REAL) {
            at = get(at, &value->real, 8);
        } else if (tag != TAG_NULL) {
            if (tag == TAG_TEXT)
                at = get(at, &small, 4);
            else
                small = (unsigned char)*at++;
            value->text = (Text){at, (size_t)small};
            at += small;
        }
    }
}

bool rows_add(Rows *rows, const Value *values, Error *error) {
    Buffer *out = &rows->spool.tail;
    uint32_t size = 0;
    size_t start = out->size;
    buffer_add(out, &size, sizeof size);
    row_encode(out, rows->fields, values);
    size = (uint32_t)(out->size - start - sizeof size);
    memcpy(out->data + start, &size, sizeof size);
    rows->count++;
    return spool_settle(&rows->spool, error);
}

bool rows_append(Rows *rows, const Rows *more, Error *error) {
    for (size_t offset = 0; offset < spool_size(&more->spool); offset += WINDOW_SIZE)
        TRY(spool_read(&more->spool, offset, WINDOW_SIZE, &rows->spool.tail, error) &&
            spool_settle(&rows->spool, error));
    rows->count += more->count;
    return true;
}

static bool make_available(RowCursor *cursor, size_t size, Error *error) {
    if (cursor->window.size - cursor->used >= size) return true;
    buffer_drop(&cursor->window, cursor->used);
    cursor->offset += cursor->used;
    cursor->used = 0;
    return spool_read(&cursor->rows->spool, cursor->offset + cursor->window.size, MAX(size, WINDOW_SIZE),
                      &cursor->window, error);
}

Step row_cursor_next_bytes(RowCursor *cursor, Text *bytes, Error *error) {
    if (cursor->offset + cursor->used == spool_size(&cursor->rows->spool)) return STEP_END;
    uint32_t size;
    TRY(make_available(cursor, sizeof size, error));
    memcpy(&size, text_in(&cursor->window).data + cursor->used, sizeof size);
    TRY(make_available(cursor, sizeof size + size, error));
    *bytes = (Text){cursor->window.data + cursor->used + sizeof size, size};
    cursor->used += sizeof size + size;
    return STEP_ROW;
}

Step row_cursor_next(RowCursor *cursor, Value *values, Error *error) {
    Text bytes;
    Step step = row_cursor_next_bytes(cursor, &bytes, error);
    if (step == STEP_ROW) row_decode(bytes, cursor->rows->fields, values);
    return step;
}

void row_cursor_close(RowCursor *cursor) {
    buffer_free(&cursor->window);
}
