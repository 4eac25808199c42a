// Adds rows to vectors on the heap.
#include "base/value/chunk_buffer.h"

ChunkBuffer chunk_buffer_new(Arena *arena, Fields fields) {
    ChunkBuffer buffer = {chunk_new(arena, fields.count, 0), fields};
    for (int i = 0; i < fields.count; i++) buffer.chunk.vectors[i] = (Vector){form_of(fields.items[i].type)};
    return buffer;
}

static void reserve(ChunkBuffer *buffer, int more) {
    enum { FIRST_CAPACITY = 16 };
    Chunk *chunk = &buffer->chunk;
    if (buffer->capacity - chunk->count >= more) return;
    buffer->capacity = MAX(MAX(2 * buffer->capacity, chunk->count + more), FIRST_CAPACITY);
    for (Vector *vector = chunk->vectors; vector < chunk->vectors + chunk->width; vector++) {
        vector->items = memory_resize(vector->items, form_size(vector->form) * (size_t)buffer->capacity);
        if (vector->nulls) vector->nulls = memory_resize(vector->nulls, (size_t)buffer->capacity);
    }
}

static void put(ChunkBuffer *buffer, Vector *vector, int row, const Value *value) {
    if (value->null && !vector->nulls) {
        vector->nulls = memory_alloc((size_t)buffer->capacity);
    } else if (!vector_can_hold(vector, value)) {
        Value *values = memory_resize(NULL, sizeof(Value) * (size_t)buffer->capacity);
        for (int i = 0; i < row; i++) values[i] = value_int(vector->ints[i]);
        free(vector->items);
        *vector = (Vector){FORM_VALUES, .values = values, vector->nulls};
    }
    vector_set(vector, row, value);
}

static void own_texts(ChunkBuffer *buffer, Text *texts, int count) {
    size_t size = 0;
    for (int i = 0; i < count; i++) size += texts[i].size;
    buffer->text_size += size;
    char *at = arena_take(&buffer->text, size);
    for (Text *text = texts; text < texts + count; at += text++->size)
        text->data = text->size ? memcpy(at, text->data, text->size) : "";
}

void chunk_buffer_add(ChunkBuffer *buffer, const Value *row) {
    reserve(buffer, 1);
    int place = buffer->chunk.count++;
    for (int i = 0; i < buffer->chunk.width; i++) {
        Vector *vector = &buffer->chunk.vectors[i];
        put(buffer, vector, place, &row[i]);
        if (vector->form == FORM_TEXTS) own_texts(buffer, &vector->texts[place], 1);
    }
}

static void append_items(ChunkBuffer *buffer, Vector *to, const Vector *from, Selection selection) {
    int first = buffer->chunk.count;
    if (to->form != from->form) {
        for (int i = 0; i < selection.count; i++) {
            Value value = vector_get(from, selected_row(selection, i));
            put(buffer, to, first + i, &value);
        }
        return;
    }
    vector_copy_items(vector_from(*to, first).items, from, selection);
    for (int i = 0; (from->nulls || to->nulls) && i < selection.count; i++) {
        if (vector_is_null(from, selected_row(selection, i)))
            put(buffer, to, first + i, &NULL_VALUE);
        else if (to->nulls)
            to->nulls[first + i] = false;
    }
}

void chunk_buffer_append(ChunkBuffer *buffer, const Vector *vectors, Selection selection) {
    if (!selection.count) return;
    reserve(buffer, selection.count);
    for (int i = 0; i < buffer->chunk.width; i++) {
        Vector *vector = &buffer->chunk.vectors[i];
        append_items(buffer, vector, &vectors[i], selection);
        if (vector->form == FORM_TEXTS) own_texts(buffer, vector->texts + buffer->chunk.count, selection.count);
    }
    buffer->chunk.count += selection.count;
}

// Room that has never been written takes no memory.
size_t chunk_buffer_memory(const ChunkBuffer *buffer) {
    size_t row = 0;
    for (int i = 0; i < buffer->chunk.width; i++) row += form_size(buffer->chunk.vectors[i].form);
    return row * (size_t)buffer->chunk.count + arena_size(&buffer->text);
}

void chunk_buffer_clear(ChunkBuffer *buffer) {
    for (int i = 0; i < buffer->chunk.width; i++) {
        Vector *vector = &buffer->chunk.vectors[i];
        free(vector->nulls);
        *vector = (Vector){form_of(buffer->fields.items[i].type), .items = vector->items};
    }
    buffer->chunk.count = 0;
    buffer->text_size = 0;
    arena_reset(&buffer->text);
}

void chunk_buffer_free(ChunkBuffer *buffer) {
    chunk_buffer_clear(buffer);
    for (int i = 0; i < buffer->chunk.width; i++) {
        free(buffer->chunk.vectors[i].items);
        buffer->chunk.vectors[i].items = NULL;
    }
    buffer->capacity = 0;
    arena_free(&buffer->text);
}
