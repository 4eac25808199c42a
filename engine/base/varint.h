// Numbers in as few bytes as they need: seven bits to a byte, the lowest first, with the high bit set in all but the
// last.
#pragma once

#include "base/text.h"

enum { LONGEST_VARINT = 10 };

// Gives how many bytes it took.
static inline size_t varint_write(char *out, uint64_t n) {
    size_t size = 0;
    for (; n > 0x7f; n >>= 7) out[size++] = (char)(n | 0x80);
    out[size] = (char)n;
    return size + 1;
}

static inline void varint_add(Buffer *out, uint64_t n) {
    char *at = buffer_reserve(out, LONGEST_VARINT);
    out->size += varint_write(at, n);
}

// False if there is none.
static inline bool varint_take(Text *bytes, uint64_t *out) {
    *out = 0;
    for (size_t i = 0; i < MIN(bytes->size, LONGEST_VARINT); i++) {
        *out |= (uint64_t)(bytes->data[i] & 0x7f) << 7 * i;
        if (bytes->data[i] & 0x80) continue;
        *bytes = text_from(*bytes, i + 1);
        return true;
    }
    return false;
}

// Small numbers of either sign as small unsigned ones.
static inline uint64_t zigzag(int64_t n) {
    return (uint64_t)n << 1 ^ (uint64_t)(n >> 63);
}
static inline int64_t unzigzag(uint64_t n) {
    return (int64_t)(n >> 1 ^ -(n & 1));
}
