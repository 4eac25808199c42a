// Whole numbers as codes of a few bits each. Number i is `base + step * i + factor * code`, modulo 2 to the 64th. So a
// constant and a run of ids take no bits at all, and times that are whole seconds pay nothing for their nanoseconds.
#pragma once

#include "base/bits.h"
#include "base/value/vector.h"

typedef struct {
    int count; // at most 2 to the 24th, so the number of a bit fits 32
    int width; // of a code, in bits
    uint64_t base, step, factor;
    size_t start; // of the codes, among the bytes of the vector that has them
} BitPacked;

enum { BIT_PACKING_SLACK = 8 }; // so many bytes after the codes must be readable

// Without `thorough` it looks for no step or factor, and the codes are whole bytes.
BitPacked bit_packing_plan(const int64_t *numbers, int count, bool thorough);
void bit_packing_write(Buffer *out, const BitPacked *plan, const int64_t *numbers);

bool bit_packing_allows(uint64_t width);

static inline size_t bit_packed_size(const BitPacked *packed) {
    return ((size_t)packed->count * (size_t)packed->width + 7) / 8;
}

static inline uint64_t low_bits(int count) {
    return count == 64 ? UINT64_MAX : (UINT64_C(1) << count) - 1;
}

// The number whose code starts at that bit of `bytes`.
static inline int64_t bit_packed_number(const BitPacked *packed, int index, const char *bytes, size_t bit) {
    uint64_t code = word_at(bytes + bit / 8) >> bit % 8 & low_bits(packed->width);
    return (int64_t)(packed->base + packed->step * (uint64_t)index + packed->factor * code);
}

// `bytes` are the vector's. The selection counts from the number `first`.
void bit_packed_take(const BitPacked *packed, const char *bytes, int first, Selection selection, int64_t *out);

void numbers_range(const int64_t *numbers, int count, int64_t *low, int64_t *high);
