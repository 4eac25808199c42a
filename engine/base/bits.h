// A set of the numbers from 0 to a known limit, at one bit each. Pages of it that stay empty cost no memory.
// Each of these structs belongs to one thread at a time.
#pragma once

#include "base/memory.h"

typedef struct {
    unsigned char *bytes;
} Bits;

static inline Bits bits_new(int64_t highest) {
    return (Bits){memory_alloc((size_t)highest / 8 + 1)};
}

static inline bool bits_have(Bits bits, int64_t n) {
    return bits.bytes[n / 8] >> n % 8 & 1;
}

// Whether it is new.
static inline bool bits_add(Bits bits, int64_t n) {
    bool had = bits_have(bits, n);
    bits.bytes[n / 8] |= (unsigned char)(1 << n % 8);
    return !had;
}

static inline void bits_free(Bits *bits) {
    free(bits->bytes);
    bits->bytes = NULL;
}

// Spreads a number's bits over all 64, as SplitMix64's last step does.
static inline uint64_t bits_mix(uint64_t n) {
    n = (n ^ n >> 30) * 0xbf58476d1ce4e5b9U;
    n = (n ^ n >> 27) * 0x94d049bb133111ebU;
    return n ^ n >> 31;
}
