// Makes, gathers and hashes vectors.
#include "base/value/vector.h"

#include <xxhash.h>

Selection selection_within(Arena *arena, Selection outer, Selection inner) {
    if (!outer.rows || !inner.rows) return (Selection){outer.rows ? outer.rows : inner.rows, inner.count};
    int *rows = RAW_ARRAY(arena, int, inner.count);
    for (int i = 0; i < inner.count; i++) rows[i] = outer.rows[inner.rows[i]];
    return (Selection){rows, inner.count};
}

Vector vector_new(Arena *arena, VectorForm form, int count) {
    return (Vector){form, .items = arena_take(arena, form_size(form) * (size_t)count)};
}

void vector_adapt(Arena *arena, Vector *vector, int count, const Value *value) {
    if (value->null) {
        vector->nulls = NEW_ARRAY(arena, bool, count);
        return;
    }
    Value *values = RAW_ARRAY(arena, Value, count);
    for (int i = 0; i < count; i++) values[i] = value_int(vector->ints[i]);
    vector->form = FORM_VALUES;
    vector->values = values;
}

WIDE_LOOPS Vector vector_repeat(Arena *arena, Type type, const Value *value, int count) {
    Vector one = vector_new(arena, form_of(type), 1);
    one.ints[0] = 0;
    vector_put(arena, &one, 1, 0, value);
    Vector vector = vector_new(arena, one.form, count);
    if (one.form == FORM_INTS) {
        int64_t n = one.ints[0];
        for (int i = 0; i < count; i++) vector.ints[i] = n;
    } else {
        for (int i = 0; i < count; i++) vector_set(&vector, i, value);
    }
    if (value->null) vector.nulls = memset(RAW_ARRAY(arena, bool, count), true, (size_t)count);
    return vector;
}

Vector vector_from(Vector vector, int first) {
    if (!first) return vector;
    vector.items = (char *)vector.items + form_size(vector.form) * (size_t)first;
    if (vector.nulls) vector.nulls += first;
    return vector;
}

static inline void gather(char *restrict to, const char *restrict from, size_t size, Selection selection) {
    for (int i = 0; i < selection.count; i++) memcpy(to + size * i, from + size * selection.rows[i], size);
}

// Each call of gather() has a constant size, so that its copies become moves.
void vector_copy_items(void *to, const Vector *vector, Selection selection) {
    if (!selection.count) return;
    if (!selection.rows)
        memcpy(to, vector->items, form_size(vector->form) * (size_t)selection.count);
    else if (vector->form == FORM_TEXTS)
        gather(to, vector->items, sizeof(Text), selection);
    else if (vector->form == FORM_VALUES)
        gather(to, vector->items, sizeof(Value), selection);
    else
        gather(to, vector->items, sizeof(int64_t), selection);
}

Vector vector_take(Arena *arena, const Vector *vector, Selection selection) {
    if (!selection.rows) return *vector;
    Vector taken = vector_new(arena, vector->form, selection.count);
    vector_copy_items(taken.items, vector, selection);
    if (!vector->nulls) return taken;
    taken.nulls = RAW_ARRAY(arena, bool, selection.count);
    gather((char *)taken.nulls, (const char *)vector->nulls, sizeof(bool), selection);
    return taken;
}

void vector_scatter(Arena *arena, Vector *vector, int count, const Vector *part, Selection selection) {
    if (vector->form == FORM_INTS && part->form == FORM_INTS && !part->nulls && !vector->nulls) {
        for (int i = 0; i < selection.count; i++) vector->ints[selected_row(selection, i)] = part->ints[i];
        return;
    }
    for (int i = 0; i < selection.count; i++) {
        Value value = vector_get(part, i);
        vector_put(arena, vector, count, selected_row(selection, i), &value);
    }
}

// Every row is written, and only a true one is counted, so no branch depends on the data.
Selection vector_true_rows(Arena *arena, const Vector *truths, Selection of) {
    int *rows = RAW_ARRAY(arena, int, of.count), count = 0;
    const int64_t *ints = truths->ints;
    if (truths->nulls || truths->form != FORM_INTS)
        for (int i = 0; i < of.count; i++) {
            rows[count] = selected_row(of, i);
            count += vector_get(truths, i).n != 0;
        }
    else if (of.rows)
        for (int i = 0; i < of.count; i++) {
            rows[count] = of.rows[i];
            count += ints[i] != 0;
        }
    else
        for (int i = 0; i < of.count; i++) {
            rows[count] = i;
            count += ints[i] != 0;
        }
    return count == of.count ? of : (Selection){rows, count};
}

// The two halves of a product, folded: every bit of the word reaches both ends.
static inline uint64_t mix(uint64_t so_far, uint64_t word) {
    Uint128 product = (Uint128)(so_far ^ word ^ 0x2d358dccaa6c78a5U) * 0x9e3779b97f4a7c15U;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

static inline uint64_t word_of_text(Text text) {
    if (text.size > sizeof(uint64_t)) return XXH3_64bits(text.data, text.size);
    if (text.size >= sizeof(uint32_t)) {
        uint32_t front, back;
        memcpy(&front, text.data, sizeof front);
        memcpy(&back, text.data + text.size - sizeof back, sizeof back);
        return ((uint64_t)front << 32 | back) + text.size;
    }
    const unsigned char *bytes = (const unsigned char *)text.data;
    return text.size ? text.size << 24 | bytes[0] << 16 | bytes[text.size / 2] << 8 | bytes[text.size - 1] : 0;
}

uint64_t value_hash(uint64_t so_far, VectorForm form, const Value *value) {
    if (value->null) return mix(so_far, 0x8bb84b93962eacc9U);
    if (form == FORM_TEXTS) return mix(so_far, word_of_text(value->text));
    uint64_t word;
    if (form == FORM_REALS) {
        memcpy(&word, &value->real, sizeof word);
        return mix(so_far, word);
    }
    return mix(fits_int64(value->n) ? so_far : mix(so_far, (uint64_t)(value->n >> 64)), (uint64_t)value->n);
}

void vector_hash(const Vector *vector, int count, uint64_t *hashes) {
    if (!vector->nulls && vector->form == FORM_INTS) {
        for (int i = 0; i < count; i++) hashes[i] = mix(hashes[i], (uint64_t)vector->ints[i]);
    } else if (!vector->nulls && vector->form == FORM_TEXTS) {
        for (int i = 0; i < count; i++) hashes[i] = mix(hashes[i], word_of_text(vector->texts[i]));
    } else {
        for (int i = 0; i < count; i++) {
            Value value = vector_get(vector, i);
            hashes[i] = value_hash(hashes[i], vector->form, &value);
        }
    }
}

Chunk chunk_new(Arena *arena, int width, int count) {
    return (Chunk){RAW_ARRAY(arena, Vector, width), width, count};
}

Chunk chunk_slice(Arena *arena, Chunk chunk, int first, int count) {
    if (!first) return (Chunk){chunk.vectors, chunk.width, count};
    Chunk slice = chunk_new(arena, chunk.width, count);
    for (int i = 0; i < chunk.width; i++) slice.vectors[i] = vector_from(chunk.vectors[i], first);
    return slice;
}

Chunk chunk_take(Arena *arena, Chunk chunk, Selection selection) {
    Chunk taken = chunk_new(arena, chunk.width, selection.count);
    for (int i = 0; i < chunk.width; i++) taken.vectors[i] = vector_take(arena, &chunk.vectors[i], selection);
    return taken;
}

// The usual forms are written in place. To copy a Value whose parts have only just been stored stalls the processor.
void chunk_get(Chunk chunk, int row, Value *out) {
    for (int i = 0; i < chunk.width; i++) {
        const Vector *vector = &chunk.vectors[i];
        if (!ONE_OF(vector->form, FORM_INTS, FORM_TEXTS) || vector_is_null(vector, row)) {
            out[i] = vector_get(vector, row);
            continue;
        }
        if (vector->form == FORM_INTS)
            out[i].n = vector->ints[row];
        else
            out[i].text = vector->texts[row];
        out[i].null = false;
        out[i].offset = 0;
    }
}

static size_t text_of_first(Chunk chunk, int count) {
    size_t size = 0;
    for (const Vector *vector = chunk.vectors; vector < chunk.vectors + chunk.width; vector++)
        if (vector->form == FORM_TEXTS)
            for (int i = 0; i < count; i++) size += vector->texts[i].size;
    return size;
}

int chunk_rows_within(Chunk chunk, size_t text_size) {
    int count = chunk.count;
    while (count > 1 && text_of_first(chunk, count) > text_size) count /= 2;
    return count;
}
