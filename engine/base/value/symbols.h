// Compresses short texts so that each can still be read alone. A table has up to 255 symbols of 1 to 8 bytes, and a
// text becomes a byte for each of its symbols. It is FSST (Boncz, Neumann and Leis, VLDB 2020).
#pragma once

#include "base/text.h"

enum { LONGEST_SYMBOL = 8, SYMBOL_CODES = 256 };
enum { SYMBOL_ESCAPE = SYMBOL_CODES - 1 }; // the next byte stands for itself

// As it is stored.
typedef struct {
    char bytes[SYMBOL_CODES][LONGEST_SYMBOL];
    uint8_t sizes[SYMBOL_CODES];
} Symbols;

// Makes a table for the texts, and gives their codes one after another, and how many each has. False, with `sizes` as
// it was, if that would save little. `sizes` starts with those of the texts.
bool symbols_compress(Arena *arena, const Text *texts, int count, int64_t *sizes, Symbols *table, Text *codes);

bool symbols_are_sound(const Symbols *table);

// Replaces each text, which has codes, with what they stand for.
void symbols_expand(Arena *arena, const Symbols *table, Text *texts, int count);
// The first `size` bytes that the codes stand for. False if they stand for fewer.
bool symbols_expand_front(Arena *arena, const Symbols *table, Text codes, size_t size, Text *out);
