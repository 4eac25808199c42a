// Bitmaps, for counting distinct whole numbers. One has the 32,768 positions of a bucket. With up to four it is a count
// of two bytes, high one first, and four places of two bytes, low one first. With more it has a bit for each.
#include "base/bits.h"
#include "sql/plan/function.h"

enum { POSITIONS = 32768, FULL_SIZE = POSITIONS / 8, MOST_LISTED = 4, LIST_SIZE = 2 + 2 * MOST_LISTED };

static bool run_bucket(Call *c) {
    Int128 n = c->args[0].n;
    return give_int(c, n > 0 ? (n - 1) / POSITIONS + 1 : n / POSITIONS);
}

static bool run_position(Call *c) {
    Int128 n = c->args[0].n;
    return give_int(c, (n > 0 ? n - 1 : -n) % POSITIONS);
}

static bool check_position(Call *c, Int128 position) {
    return (position >= 0 && position < POSITIONS) ||
           CALL_FAIL(c, "a position in a bitmap must be from 0 to %d", POSITIONS - 1);
}

static Int128 number_at(Int128 bucket, Int128 position) {
    return bucket > 0 ? (bucket - 1) * POSITIONS + position + 1 : bucket * POSITIONS - position;
}

static bool run_absolute(Call *c) {
    return check_position(c, c->args[1].n) && give_int(c, number_at(call_int(c, 0, 0), c->args[1].n));
}

static bool expand(Call *c, Text bitmap, Bits bits) {
    const unsigned char *bytes = (const unsigned char *)bitmap.data;
    if (bitmap.size == FULL_SIZE) return memcpy(bits.bytes, bytes, FULL_SIZE);
    size_t count = bitmap.size >= 2 ? (size_t)(bytes[0] << 8 | bytes[1]) : 1;
    if (bitmap.size < 2 + 2 * count) return CALL_FAIL(c, "the value is not a bitmap");
    for (; count--; bytes += 2) {
        TRY(check_position(c, bytes[2] | bytes[3] << 8));
        bits_add(bits, bytes[2] | bytes[3] << 8);
    }
    return true;
}

static IdList positions_of(Arena *arena, Bits bits) {
    IdList positions = {0};
    for (int n = 0; n < POSITIONS; n += bits.bytes[n / 8] ? 1 : 8)
        if (bits_have(bits, n)) PUSH(arena, positions, n);
    return positions;
}

static Bits bits_in(Accumulator *state) {
    if (!state->buffer.size) buffer_repeat(&state->buffer, 0, FULL_SIZE);
    return (Bits){(unsigned char *)state->buffer.data};
}

static bool give_bitmap(Call *c, Bits bits) {
    IdList positions = positions_of(c->arena, bits);
    if (positions.count > MOST_LISTED) return give_text(c, text_copy(c->arena, (Text){(char *)bits.bytes, FULL_SIZE}));
    char *list = arena_alloc(c->arena, LIST_SIZE);
    list[1] = (char)positions.count;
    for (int i = 0; i < positions.count; i++) {
        list[2 + 2 * i] = (char)positions.items[i];
        list[3 + 2 * i] = (char)(positions.items[i] >> 8);
    }
    return give_text(c, (Text){list, LIST_SIZE});
}

static bool step_construct(Call *c, Accumulator *state) {
    TRY(check_position(c, c->args[0].n));
    bits_add(bits_in(state), (int64_t)c->args[0].n);
    state->count++;
    return true;
}

static bool combine(Call *c, Bits so_far, Text bitmap, bool intersects) {
    unsigned char bytes[FULL_SIZE] = {0};
    TRY(expand(c, bitmap, (Bits){bytes}));
    for (int i = 0; i < FULL_SIZE; i++)
        so_far.bytes[i] = intersects ? so_far.bytes[i] & bytes[i] : so_far.bytes[i] | bytes[i];
    return true;
}

static bool step_combine(Call *c, Accumulator *state) {
    return combine(c, bits_in(state), c->args[0].text, state->count++ && c->tag == BIT_AND);
}

static bool finish_bitmap(Call *c, Accumulator *state) {
    return state->count ? give_bitmap(c, (Bits){(unsigned char *)state->buffer.data}) : give_null(c);
}

static bool run_bitmap(Call *c) {
    unsigned char bytes[FULL_SIZE] = {0};
    Bits bits = {bytes};
    for (int i = 0; i < c->count && call_type(c, i).kind == TYPE_BINARY; i++)
        TRY(combine(c, bits, c->args[i].text, i && c->tag == BIT_AND));
    if (c->expr->type.kind == TYPE_BINARY) return give_bitmap(c, bits);
    IdList positions = positions_of(c->arena, bits);
    if (c->expr->type.kind == TYPE_NUMBER) return give_int(c, positions.count);
    Texts elements = {0};
    FOR_EACH (position, positions)
        PUSH(c->arena, elements, json_of_int(c->arena, number_at(call_int(c, 1, 1), *position)));
    return give_array(c, elements);
}

static const Function FUNCTIONS[] = {
    {"BITMAP_BUCKET_NUMBER", "i>i", run_bucket},
    {"BITMAP_BIT_POSITION", "i>I", run_position},
    {"BITMAP_ABSOLUTE_POSITION", "ii>i", run_absolute},
    {"BITMAP_COUNT", "x>I", run_bitmap},
    {"BITMAP_TO_ARRAY", "x[i>a", run_bitmap},
    {"BITMAP_AND", "xx>x", run_bitmap, 0, BIT_AND},
    {"BITMAP_OR", "xx>x", run_bitmap, 0, BIT_OR},
    {"BITMAP_CONSTRUCT_AGG", "i>x", .step = step_construct, .finish = finish_bitmap},
    {"BITMAP_AND_AGG", "x>x", .tag = BIT_AND, .step = step_combine, .finish = finish_bitmap},
    {"BITMAP_OR_AGG", "x>x", .tag = BIT_OR, .step = step_combine, .finish = finish_bitmap},
};
FUNCTION_FAMILY(BITMAP_FUNCTIONS, "Bitmaps", FUNCTIONS);
