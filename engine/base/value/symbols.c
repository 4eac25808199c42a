// The table is found in a few rounds. Each compresses a sample with the table so far, and counts the symbols that it
// used and the pairs of them that it met. Those that would have covered the most bytes make the next table.
#include "base/value/symbols.h"

#include "base/bits.h"

enum { ROUNDS = 5, LEAST_SAMPLE = 4 << 10, LARGEST_SAMPLE = 16 << 10, LONGEST_PIECE = 512 };
enum { LEAST_TEXT = 8 << 10 }; // less would hardly pay for a table
enum { LONG_BITS = 11, CANDIDATE_BITS = 12, CANDIDATES = 1 << CANDIDATE_BITS };

// Its bytes as a little-endian word.
typedef struct {
    uint64_t word;
    uint32_t size;
    uint32_t uses; // of a candidate
} Symbol;

typedef struct {
    uint8_t code, size;
} Match;

typedef struct {
    uint64_t word, mask; // no word matches an empty slot
    Match match;
} LongSymbol;

// Finds a symbol in one step. The price is that only one of the long symbols can start with the same three bytes.
typedef struct {
    LongSymbol longs[1 << LONG_BITS];
    Match singles[1 << 8];
    Match shorts[1 << 16]; // by the next two bytes: their symbol, or else the first one's
} Encoder;

// The texts one after another, and then room to read a word.
typedef struct {
    const char *bytes;
    const size_t *starts; // one more than there are texts
    int count;
} Input;

static uint64_t mask_of(size_t size) {
    return UINT64_MAX >> (64 - 8 * size);
}

static inline size_t long_slot(uint64_t word) {
    return ((uint32_t)word << 8) * 0x9e3779b1U >> (32 - LONG_BITS);
}

static inline Match find_match(const Encoder *encoder, uint64_t word, size_t left) {
    const LongSymbol *slot = &encoder->longs[long_slot(word)];
    if ((word & slot->mask) == slot->word && slot->match.size <= left) return slot->match;
    return left > 1 ? encoder->shorts[(uint16_t)word] : encoder->singles[(uint8_t)word];
}

// Takes the first of the symbols that it has room for.
static void make_table(Encoder *encoder, Symbols *table, const Symbol *symbols, int count) {
    *table = (Symbols){0};
    for (int i = 0; i < COUNT_OF(encoder->longs); i++) encoder->longs[i] = (LongSymbol){.word = 1};
    for (int i = 0; i < COUNT_OF(encoder->singles); i++) encoder->singles[i] = (Match){SYMBOL_ESCAPE, 1};
    int used = 0;
    for (const Symbol *symbol = symbols; symbol < symbols + count && used < SYMBOL_ESCAPE; symbol++) {
        Match match = {(uint8_t)used, (uint8_t)symbol->size};
        LongSymbol *slot = &encoder->longs[long_slot(symbol->word)];
        if (symbol->size > 2 && slot->mask) continue;
        if (symbol->size > 2) *slot = (LongSymbol){symbol->word, mask_of(symbol->size), match};
        if (symbol->size == 1) encoder->singles[symbol->word] = match;
        memcpy(table->bytes[used], &(uint64_t){htole64(symbol->word)}, LONGEST_SYMBOL);
        table->sizes[used++] = match.size;
    }
    for (int i = 0; i < COUNT_OF(encoder->shorts); i += COUNT_OF(encoder->singles))
        memcpy(&encoder->shorts[i], encoder->singles, sizeof encoder->singles);
    for (int code = 0; code < used; code++)
        if (table->sizes[code] == 2) encoder->shorts[word_at(table->bytes[code])] = (Match){(uint8_t)code, 2};
}

// A hash table. Once it is crowded, what it does not have yet is too rare to matter.
typedef struct {
    Symbol slots[CANDIDATES];
    int count;
} Candidates;

// `word` has its bytes, and perhaps more.
static inline void count_use(Candidates *candidates, uint64_t word, size_t size) {
    word &= mask_of(size);
    size_t at = (word + size) * 0x9e3779b97f4a7c15U >> (64 - CANDIDATE_BITS);
    for (Symbol *slot; (slot = &candidates->slots[at])->size; at = (at + 1) % CANDIDATES)
        if (slot->word == word && slot->size == size) {
            slot->uses++;
            return;
        }
    if (candidates->count >= CANDIDATES * 3 / 4 && size > 1) return;
    candidates->slots[at] = (Symbol){word, (uint32_t)size, 1};
    candidates->count++;
}

// Gives the size of the piece's codes. The last round only chooses among the symbols that there are.
static size_t count_piece(Candidates *candidates, const Encoder *encoder, Text piece, bool last) {
    size_t coded = 0, before = 0;
    for (size_t at = 0; at < piece.size;) {
        uint64_t word = word_at(piece.data + at);
        Match match = find_match(encoder, word, piece.size - at);
        count_use(candidates, word, match.size);
        if (match.size > 1 && !last) count_use(candidates, word, 1);
        if (before && before < LONGEST_SYMBOL && !last)
            count_use(candidates, word_at(piece.data + at - before), MIN(before + match.size, LONGEST_SYMBOL));
        coded += match.code == SYMBOL_ESCAPE ? 2 : 1;
        before = match.size;
        at += match.size;
    }
    return coded;
}

// From the text that has that byte of the input. So a long text is as likely as its size.
static Text piece_at(const Input *input, size_t place) {
    int low = 0;
    for (int left = input->count; left > 1; left -= left / 2)
        low += input->starts[low + left / 2] <= place ? left / 2 : 0;
    size_t start = place - (place - input->starts[low]) % LONGEST_PIECE;
    return (Text){input->bytes + start, MIN(input->starts[low + 1] - start, LONGEST_PIECE)};
}

// A single byte that lacks a symbol costs an escape, and is where longer symbols grow from.
static uint32_t gain_of(const Symbol *symbol) {
    return symbol->uses * (symbol->size == 1 ? LONGEST_SYMBOL : symbol->size);
}

static int compare_gains(const void *one, const void *other) {
    const Symbol *a = one, *b = other;
    if (gain_of(a) != gain_of(b)) return ORDER_OF(gain_of(b), gain_of(a));
    return a->word != b->word ? ORDER_OF(a->word, b->word) : ORDER_OF(a->size, b->size);
}

// Moves those that came often enough to the front, the best first, and gives their number.
static int rank(Candidates *candidates) {
    enum { LEAST_USES = 3 };
    int count = 0;
    for (int i = 0; i < CANDIDATES; i++) {
        Symbol symbol = candidates->slots[i];
        candidates->slots[count] = symbol;
        count += symbol.uses >= LEAST_USES || symbol.size == 1;
    }
    qsort(candidates->slots, (size_t)count, sizeof(Symbol), compare_gains);
    return count;
}

static bool is_worthwhile(size_t coded, size_t plain) {
    return coded <= plain / 4 * 3;
}

// False if the last sample did not shrink enough. Early rounds have short symbols, and need less of a sample.
static bool train(Arena *arena, const Input *input, Encoder *encoder, Symbols *table) {
    size_t total = input->starts[input->count];
    size_t sample = MAX(LEAST_SAMPLE, MIN(total / 64, LARGEST_SAMPLE));
    Candidates *candidates = RAW_ARRAY(arena, Candidates, 1);
    uint64_t draws = 0;
    make_table(encoder, table, NULL, 0);
    for (size_t round = 1; round <= ROUNDS; round++) {
        memset(candidates, 0, sizeof *candidates);
        size_t plain = 0, coded = 0;
        while (plain < sample * round / ROUNDS) {
            Text piece = piece_at(input, bits_mix(++draws) % total);
            coded += count_piece(candidates, encoder, piece, round == ROUNDS);
            plain += piece.size;
        }
        if (round == ROUNDS && !is_worthwhile(coded, plain)) return false;
        make_table(encoder, table, candidates->slots, rank(candidates));
    }
    return true;
}

// Gives the end of the codes. The byte after a code is always written, and only an escape keeps it.
static char *encode(const Encoder *encoder, const char *at, const char *end, char *restrict out) {
    while (at < end) {
        uint64_t word = word_at(at);
        Match match = find_match(encoder, word, (size_t)(end - at));
        out[0] = (char)match.code;
        out[1] = (char)word;
        out += 1 + (match.code == SYMBOL_ESCAPE);
        at += match.size;
    }
    return out;
}

bool symbols_compress(Arena *arena, const Text *texts, int count, int64_t *sizes, Symbols *table, Text *codes) {
    size_t *starts = RAW_ARRAY(arena, size_t, count + 1);
    size_t total = starts[0] = 0;
    for (int i = 0; i < count; i++) starts[i + 1] = total += texts[i].size;
    if (total < LEAST_TEXT) return false;
    char *bytes = arena_take(arena, total + LONGEST_SYMBOL);
    for (int i = 0; i < count; i++)
        if (texts[i].size) memcpy(bytes + starts[i], texts[i].data, texts[i].size);
    memset(bytes + total, 0, LONGEST_SYMBOL);
    Encoder *encoder = RAW_ARRAY(arena, Encoder, 1);
    if (!train(arena, &(Input){bytes, starts, count}, encoder, table)) return false;

    char *first = arena_take(arena, 2 * total), *out = first;
    int64_t *coded = RAW_ARRAY(arena, int64_t, count);
    for (int i = 0; i < count; i++) {
        char *end = encode(encoder, bytes + starts[i], bytes + starts[i + 1], out);
        coded[i] = end - out;
        out = end;
    }
    *codes = (Text){first, (size_t)(out - first)};
    if (!is_worthwhile(codes->size + sizeof *table, total)) return false;
    memcpy(sizes, coded, sizeof *sizes * (size_t)count);
    return true;
}

bool symbols_are_sound(const Symbols *table) {
    uint8_t longest = 0;
    for (int code = 0; code < SYMBOL_CODES; code++) longest = MAX(longest, table->sizes[code]);
    return longest <= LONGEST_SYMBOL;
}

// Each symbol is copied as a whole word, so `out` needs room for that many.
static inline char *decode(const Symbols *table, Text codes, char *restrict out) {
    const uint8_t *end = (const uint8_t *)codes.data + codes.size;
    for (const uint8_t *at = (const uint8_t *)codes.data; at < end; at++) {
        if (__builtin_expect(*at != SYMBOL_ESCAPE, true)) {
            memcpy(out, table->bytes[*at], LONGEST_SYMBOL);
            out += table->sizes[*at];
        } else if (at + 1 < end) {
            *out++ = (char)*++at;
        }
    }
    return out;
}

// How long a text is shows only afterwards. So each gets room for the worst, and leaves the rest to the next.
void symbols_expand(Arena *arena, const Symbols *table, Text *texts, int count) {
    enum { BLOCK = 64 << 10 };
    size_t codes_left = 0, room = 0;
    for (int i = 0; i < count; i++) codes_left += texts[i].size;
    char *out = arena_take(arena, 0);
    for (int i = 0; i < count; i++) {
        size_t most = LONGEST_SYMBOL * texts[i].size;
        if (room < most) {
            room = MIN(MAX(2 * most, BLOCK), LONGEST_SYMBOL * codes_left);
            out = arena_take(arena, room);
        }
        codes_left -= texts[i].size;
        texts[i] = (Text){out, (size_t)(decode(table, texts[i], out) - out)};
        out += texts[i].size;
        room -= texts[i].size;
    }
}

bool symbols_expand_front(Arena *arena, const Symbols *table, Text codes, size_t size, Text *out) {
    if (size > LONGEST_SYMBOL * codes.size) return false;
    char *bytes = arena_take(arena, size + LONGEST_SYMBOL), *end = bytes;
    while (end < bytes + size && codes.size) {
        size_t taken = (uint8_t)*codes.data == SYMBOL_ESCAPE ? MIN(2, codes.size) : 1;
        end = decode(table, (Text){codes.data, taken}, end);
        codes = text_from(codes, taken);
    }
    *out = (Text){bytes, size};
    return end >= bytes + size;
}
