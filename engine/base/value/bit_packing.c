// The codes follow one another from the lowest bit of the first byte. The widths that are allowed let one load of 64
// bits reach any code, any two of up to 32 bits, and any four of up to 16.
#include "base/value/bit_packing.h"

// A loop that is compiled once for each of the constants that it is called with.
#define SPECIALISED static inline __attribute__((always_inline))

bool bit_packing_allows(uint64_t width) {
    return (width <= 56 && width != 31) || width == 64;
}

static int width_for(uint64_t greatest) {
    int width = greatest ? 64 - __builtin_clzll(greatest) : 0;
    while (!bit_packing_allows((uint64_t)width)) width++;
    return width;
}

static int whole_bytes_for(uint64_t greatest) {
    return !greatest ? 0 : greatest <= UINT8_MAX ? 8 : greatest <= UINT16_MAX ? 16 : greatest <= UINT32_MAX ? 32 : 64;
}

// Of the numbers' distances from the line `step * i`.
SPECIALISED void find_range(const int64_t *numbers, int count, uint64_t step, int64_t *low, int64_t *high) {
    int64_t least = INT64_MAX, greatest = INT64_MIN;
    uint64_t line = 0;
    for (int i = 0; i < count; i++) {
        int64_t distance = (int64_t)((uint64_t)numbers[i] - line);
        least = MIN(least, distance);
        greatest = MAX(greatest, distance);
        line += step;
    }
    *low = least;
    *high = greatest;
}

WIDE_LOOPS void numbers_range(const int64_t *numbers, int count, int64_t *low, int64_t *high) {
    find_range(numbers, count, 0, low, high);
}

// Dividing a multiple of a number is multiplying by its inverse modulo 2 to the 64th, which is far quicker. Whatever is
// no multiple comes out above `limit` (Hacker's Delight, 10-16 and 10-17).
typedef struct {
    uint64_t inverse, limit; // the first is of the number's odd part
    int twos;
} Divisor;

static Divisor divisor_of(uint64_t number) {
    int twos = __builtin_ctzll(number);
    uint64_t odd = number >> twos;
    uint64_t inverse = odd;
    while (odd * inverse != 1) inverse *= 2 - odd * inverse; // Newton's method
    return (Divisor){inverse, UINT64_MAX / number, twos};
}

static inline uint64_t divide(uint64_t n, Divisor by) {
    n *= by.inverse;
    return n >> by.twos | n << (-by.twos & 63);
}

static uint64_t greatest_common_divisor(uint64_t a, uint64_t b) {
    return b ? greatest_common_divisor(b, a % b) : a;
}

// Of the numbers' distances from `low`, of which `span` is one, and not 0.
static uint64_t common_factor(const int64_t *numbers, int count, int64_t low, uint64_t span) {
    uint64_t factor = span;
    Divisor divisor = divisor_of(factor);
    for (int i = 0; i < count && factor > 1; i++) {
        uint64_t distance = (uint64_t)numbers[i] - (uint64_t)low;
        if (divide(distance, divisor) <= divisor.limit) continue;
        factor = greatest_common_divisor(factor, distance);
        divisor = divisor_of(factor);
    }
    return factor;
}

// Takes the line from the first number to the last, if the codes are then narrower. The step is a multiple of the
// factor, and the numbers are less than 2 to the 62nd apart.
WIDE_LOOPS static void try_step(BitPacked *plan, const int64_t *numbers) {
    int64_t rise = (numbers[plan->count - 1] - numbers[0]) / (int64_t)plan->factor;
    int64_t run = plan->count - 1;
    uint64_t step = (uint64_t)((rise + (rise < 0 ? -run : run) / 2) / run) * plan->factor;
    if (!step) return;
    int64_t low, high;
    find_range(numbers, plan->count, step, &low, &high);
    uint64_t span = (uint64_t)high - (uint64_t)low;
    int width = width_for(span / plan->factor);
    bool wrapped = span >> 63;
    if (!wrapped && width < plan->width) *plan = (BitPacked){plan->count, width, (uint64_t)low, step, plan->factor};
}

BitPacked bit_packing_plan(const int64_t *numbers, int count, bool thorough) {
    int64_t low = 0, high = 0;
    if (count) numbers_range(numbers, count, &low, &high);
    uint64_t span = (uint64_t)high - (uint64_t)low;
    BitPacked plan = {count, whole_bytes_for(span), .base = (uint64_t)low, .factor = 1};
    if (!thorough || !span) return plan;
    plan.factor = common_factor(numbers, count, low, span);
    plan.width = width_for(span / plan.factor);
    if (!(span >> 61)) try_step(&plan, numbers);
    return plan;
}

SPECIALISED void write_bytes(int width, char *restrict out, const int64_t *numbers, int count, uint64_t base) {
    for (size_t i = 0; i < (size_t)count; i++) {
        uint64_t code = (uint64_t)numbers[i] - base;
        if (width == 8) out[i] = (char)code;
        if (width == 16) memcpy(out + 2 * i, &(uint16_t){htole16((uint16_t)code)}, 2);
        if (width == 32) memcpy(out + 4 * i, &(uint32_t){htole32((uint32_t)code)}, 4);
        if (width == 64) memcpy(out + 8 * i, &(uint64_t){htole64(code)}, 8);
    }
}

// The unfinished byte is written again with each code, so there is no branch.
static void write_bits(char *restrict out, BitPacked plan, const int64_t *numbers) {
    Divisor divisor = divisor_of(plan.factor);
    uint64_t line = plan.base, pending = 0;
    unsigned bits = 0;
    for (int i = 0; i < plan.count; i++) {
        pending |= divide((uint64_t)numbers[i] - line, divisor) << bits;
        memcpy(out, &(uint64_t){htole64(pending)}, sizeof pending);
        bits += (unsigned)plan.width;
        out += bits / 8;
        pending = bits == 64 ? 0 : pending >> (bits & ~7U);
        bits %= 8;
        line += plan.step;
    }
}

WIDE_LOOPS void bit_packing_write(Buffer *out, const BitPacked *plan, const int64_t *numbers) {
    char *codes = buffer_reserve(out, bit_packed_size(plan) + BIT_PACKING_SLACK);
    out->size += bit_packed_size(plan);
    if (!plan->width) return;
    switch (plan->step || plan->factor != 1 ? 0 : plan->width) {
    case 8: write_bytes(8, codes, numbers, plan->count, plan->base); break;
    case 16: write_bytes(16, codes, numbers, plan->count, plan->base); break;
    case 32: write_bytes(32, codes, numbers, plan->count, plan->base); break;
    case 64: write_bytes(64, codes, numbers, plan->count, plan->base); break;
    default: write_bits(codes, *plan, numbers);
    }
}

enum { LANES = 4, GROUP = 8 }; // a group of codes starts and ends at a byte's edge
typedef uint64_t Lanes __attribute__((vector_size(LANES * sizeof(uint64_t))));

// Reads whole groups from the number `first`, with `per_load` codes to each load.
SPECIALISED void take_groups(int per_load, bool scaled, BitPacked packed, const char *codes, int first, int groups,
                             int64_t *restrict out) {
    size_t width = (size_t)packed.width;
    size_t starts[GROUP];
    Lanes shifts[GROUP / LANES] = {0};
    for (int i = 0; i < GROUP; i++) {
        starts[i] = (size_t)(i - i % per_load) * width / 8;
        shifts[i / LANES][i % LANES] = (size_t)i * width - 8 * starts[i];
    }
    uint64_t mask = low_bits(packed.width);
    Lanes line = packed.base + packed.step * ((uint64_t)first + (Lanes){0, 1, 2, 3});
    const char *at = codes + (size_t)first / GROUP * width;
    for (int group = 0; group < groups; group++) {
#pragma GCC unroll 2
        for (int half = 0; half < GROUP / LANES; half++) {
            const size_t *start = starts + half * LANES;
            Lanes words = {word_at(at + start[0]), word_at(at + start[1 / per_load]),
                           word_at(at + start[2 - 2 % per_load]), word_at(at + start[3 - 3 % per_load])};
            Lanes code = words >> shifts[half] & mask;
            Lanes numbers = line + (scaled ? code * packed.factor : code);
            memcpy(out, &numbers, sizeof numbers);
            out += LANES;
            line += packed.step * LANES;
        }
        at += width;
    }
}

SPECIALISED void take_range(bool scaled, BitPacked packed, const char *codes, int first, int count, int64_t *out) {
    int lead = MIN(-first & (GROUP - 1), count);
    int groups = (count - lead) / GROUP;
    for (int i = 0; i < lead; i++)
        out[i] = bit_packed_number(&packed, first + i, codes, (size_t)(first + i) * (size_t)packed.width);
    if (packed.width <= 16)
        take_groups(4, scaled, packed, codes, first + lead, groups, out + lead);
    else if (packed.width <= 32)
        take_groups(2, scaled, packed, codes, first + lead, groups, out + lead);
    else
        take_groups(1, scaled, packed, codes, first + lead, groups, out + lead);
    for (int i = lead + groups * GROUP; i < count; i++)
        out[i] = bit_packed_number(&packed, first + i, codes, (size_t)(first + i) * (size_t)packed.width);
}

// Only the loads are made one at a time. The loops around them take several numbers at once.
SPECIALISED void take_rows(bool plain, BitPacked packed, const char *codes, int first, Selection selection,
                           int64_t *restrict out) {
    enum { BATCH = 256 };
    uint64_t mask = low_bits(packed.width);
    for (int from = 0; from < selection.count; from += BATCH) {
        const int *rows = selection.rows + from;
        int count = MIN(selection.count - from, BATCH);
        uint32_t starts[BATCH], shifts[BATCH];
        uint64_t *words = (uint64_t *)out + from;
        for (int i = 0; i < count; i++) {
            uint32_t bit = (uint32_t)(first + rows[i]) * (uint32_t)packed.width;
            starts[i] = bit / 8;
            shifts[i] = bit % 8;
        }
#pragma GCC unroll 4
        for (int i = 0; i < count; i++) words[i] = word_at(codes + starts[i]);
        for (int i = 0; i < count; i++) {
            uint64_t code = words[i] >> (uint64_t)shifts[i] & mask;
            words[i] = packed.base + (plain ? code : packed.step * (uint32_t)(first + rows[i]) + packed.factor * code);
        }
    }
}

WIDE_LOOPS void bit_packed_take(const BitPacked *packed, const char *bytes, int first, Selection selection,
                                int64_t *out) {
    const char *codes = bytes + packed->start;
    bool scaled = packed->width && packed->factor != 1;
    if (selection.rows && (scaled || packed->step))
        take_rows(false, *packed, codes, first, selection, out);
    else if (selection.rows)
        take_rows(true, *packed, codes, first, selection, out);
    else if (scaled)
        take_range(true, *packed, codes, first, selection.count, out);
    else
        take_range(false, *packed, codes, first, selection.count, out);
}
