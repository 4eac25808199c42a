// A set of the numbers from 0 to a known limit, at one bit each. Pages of it that stay empty cost no memory.
#pragma once

#include "base/memory.h"
#include <endian.h>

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

// Searches of eight bytes at a time. A result has the high bit of the first byte that passes, and perhaps of later
// ones.
#define EACH_BYTE UINT64_C(0x0101010101010101)
static inline uint64_t word_at(const char *bytes) {
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return le64toh(word);
}
static inline uint64_t bytes_below(uint64_t word, unsigned char limit) { // which is at most 128
    return (word - EACH_BYTE * limit) & ~word & EACH_BYTE * 0x80;
}
static inline uint64_t bytes_equal(uint64_t word, char c) {
    return bytes_below(word ^ EACH_BYTE * (unsigned char)c, 1);
}
static inline int first_byte(uint64_t found) {
    return __builtin_ctzll(found) / 8;
}
