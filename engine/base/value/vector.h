// Vectors, which hold one column of many rows, and chunks of them. They borrow their memory, and are not changed once
// they have been handed on. Any thread may call.
#pragma once

#include "base/value/value.h"

// For the loops that gain from wider registers: the compiler makes a version for each, and the loader picks one.
#if defined(__x86_64__) && !defined(__SANITIZE_THREAD__) && !defined(__clang__)
#define WIDE_LOOPS __attribute__((target_clones("avx2", "default")))
#else
#define WIDE_LOOPS
#endif

// Exact numbers, booleans, dates and times are INTS while all of them fit 64 bits, and VALUES otherwise.
typedef enum { FORM_INTS, FORM_REALS, FORM_TEXTS, FORM_VALUES } VectorForm;

// The item of a NULL can be read, and means nothing. A vector of nothing but NULLs may have any form.
typedef struct {
    VectorForm form;
    union {
        void *items;
        int64_t *ints;
        double *reals;
        Text *texts;
        Value *values;
    };
    bool *nulls; // NULL if there are none
} Vector;

typedef struct {
    Vector *vectors;
    int width, count;
} Chunk;

// Some rows of a vector, by number. Without `rows`, they are the first `count`.
typedef struct {
    const int *rows;
    int count;
} Selection;

static inline Selection first_rows(int count) {
    return (Selection){NULL, count};
}
static inline int selected_row(Selection selection, int i) {
    return selection.rows ? selection.rows[i] : i;
}
Selection selection_within(Arena *arena, Selection outer, Selection inner); // `inner` numbers the rows of `outer`

static inline VectorForm form_of(Type type) {
    return type_holds_text(type)            ? FORM_TEXTS
           : type.kind == TYPE_FLOAT        ? FORM_REALS
           : type.kind == TYPE_TIMESTAMP_TZ ? FORM_VALUES
                                            : FORM_INTS;
}
static inline size_t form_size(VectorForm form) {
    return form == FORM_TEXTS ? sizeof(Text) : form == FORM_VALUES ? sizeof(Value) : sizeof(int64_t);
}

static inline bool vector_is_null(const Vector *vector, int row) {
    return vector->nulls && vector->nulls[row];
}

static inline Value vector_get(const Vector *vector, int row) {
    if (vector_is_null(vector, row)) return NULL_VALUE;
    switch (vector->form) {
    case FORM_INTS: return value_int(vector->ints[row]);
    case FORM_REALS: return value_real(vector->reals[row]);
    case FORM_TEXTS: return value_text(vector->texts[row]);
    default: return vector->values[row];
    }
}

// The vector must have `nulls` for a NULL, and a form that can hold the value.
static inline void vector_set(Vector *vector, int row, const Value *value) {
    if (vector->nulls) vector->nulls[row] = value->null;
    switch (vector->form) {
    case FORM_INTS: vector->ints[row] = value->null ? 0 : (int64_t)value->n; break;
    case FORM_REALS: vector->reals[row] = value->null ? 0 : value->real; break;
    case FORM_TEXTS: vector->texts[row] = value->null ? (Text){"", 0} : value->text; break;
    default: vector->values[row] = value->null ? value_int(0) : *value;
    }
}

static inline bool vector_can_hold(const Vector *vector, const Value *value) {
    return value->null ? vector->nulls != NULL : vector->form != FORM_INTS || fits_int64(value->n);
}

Vector vector_new(Arena *arena, VectorForm form, int count);                    // every item is still to be set
void vector_adapt(Arena *arena, Vector *vector, int count, const Value *value); // so that it can hold the value

// Sets one of the `count` items of a vector from vector_new(). Text is not copied.
static inline void vector_put(Arena *arena, Vector *vector, int count, int row, const Value *value) {
    if (!vector_can_hold(vector, value)) vector_adapt(arena, vector, count, value);
    vector_set(vector, row, value);
}

Vector vector_repeat(Arena *arena, Type type, const Value *value, int count);
Vector vector_from(Vector vector, int first);
Vector vector_take(Arena *arena, const Vector *vector, Selection selection);
void vector_copy_items(void *to, const Vector *vector, Selection selection);
// Puts the items of `part` at the selected rows of a vector from vector_new().
void vector_scatter(Arena *arena, Vector *vector, int count, const Vector *part, Selection selection);
Selection vector_true_rows(Arena *arena, const Vector *truths, Selection of); // it has an item for each of those

// Values with the same bits have the same hash, whatever the vector's form. A hash of several starts from 0.
uint64_t value_hash(uint64_t so_far, VectorForm form, const Value *value);
void vector_hash(const Vector *vector, int count, uint64_t *hashes); // likewise, for each row

Chunk chunk_new(Arena *arena, int width, int count); // its vectors are still to be set
Chunk chunk_slice(Arena *arena, Chunk chunk, int first, int count);
Chunk chunk_take(Arena *arena, Chunk chunk, Selection selection);
void chunk_get(Chunk chunk, int row, Value *out);
int chunk_rows_within(Chunk chunk, size_t text_size); // how many of its first rows have no more text; one at least
