// A packed vector is a header, a byte for each row if any is NULL, the codes, and the text. Each part is padded to 8.
#include "base/value/packed.h"

enum { ALIGNMENT = 8, MOST_ENTRIES = 4096, VALUE_SIZE = sizeof(Int128) + sizeof(int64_t) };

typedef struct {
    uint8_t packing, width, has_nulls, unused;
    int32_t count;
    int64_t base; // the least number, or how many texts there are
} Header;

static size_t padded(size_t size) {
    return (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
}

static void *add_part(Buffer *out, size_t size) {
    void *part = memset(buffer_reserve(out, padded(size)), 0, padded(size));
    out->size += padded(size);
    return part;
}

static void add_header(Buffer *out, Header header, const Vector *vector) {
    header.has_nulls = vector->nulls && memchr(vector->nulls, true, (size_t)header.count);
    buffer_add(out, &header, sizeof header);
    if (header.has_nulls) memcpy(add_part(out, (size_t)header.count), vector->nulls, (size_t)header.count);
}

static inline uint64_t code_at(const void *codes, int width, int i) {
    return width == 1   ? ((const uint8_t *)codes)[i]
           : width == 2 ? ((const uint16_t *)codes)[i]
           : width == 4 ? ((const uint32_t *)codes)[i]
                        : ((const uint64_t *)codes)[i];
}

// A loop over codes is compiled once for each width, which is its first argument.
#define CODE_LOOP static inline __attribute__((always_inline))
#define BY_WIDTH(width, loop, ...)                                                                                     \
    ((width) == 1   ? loop(1, __VA_ARGS__)                                                                             \
     : (width) == 2 ? loop(2, __VA_ARGS__)                                                                             \
     : (width) == 4 ? loop(4, __VA_ARGS__)                                                                             \
                    : loop(8, __VA_ARGS__))

static uint8_t width_for(uint64_t greatest) {
    return greatest <= UINT8_MAX ? 1 : greatest <= UINT16_MAX ? 2 : greatest <= UINT32_MAX ? 4 : 8;
}

CODE_LOOP void write_codes(int width, void *codes, const int64_t *numbers, int count, int64_t base) {
    for (int i = 0; i < count; i++) {
        uint64_t code = (uint64_t)numbers[i] - (uint64_t)base;
        if (width == 1) ((uint8_t *)codes)[i] = (uint8_t)code;
        if (width == 2) ((uint16_t *)codes)[i] = (uint16_t)code;
        if (width == 4) ((uint32_t *)codes)[i] = (uint32_t)code;
        if (width == 8) ((uint64_t *)codes)[i] = code;
    }
}

static void add_codes(Buffer *out, int width, const int64_t *numbers, int count, int64_t base) {
    void *codes = add_part(out, (size_t)width * (size_t)count);
    BY_WIDTH(width, write_codes, codes, numbers, count, base);
}

WIDE_LOOPS bool vector_range(const Vector *vector, int count, int64_t *low, int64_t *high) {
    int64_t least = INT64_MAX, greatest = INT64_MIN;
    const int64_t *ints = vector->ints;
    if (vector->form != FORM_INTS) return false;
    if (!vector->nulls)
        for (int i = 0; i < count; i++) {
            least = MIN(least, ints[i]);
            greatest = MAX(greatest, ints[i]);
        }
    else
        for (int i = 0; i < count; i++)
            if (!vector->nulls[i]) {
                least = MIN(least, ints[i]);
                greatest = MAX(greatest, ints[i]);
            }
    *low = least;
    *high = greatest;
    return least <= greatest;
}

static Text text_at(const Vector *vector, int row) {
    return vector_is_null(vector, row) ? text_of("") : vector->texts[row];
}

static void add_texts(Buffer *out, const Vector *vector, int count) {
    uint32_t *starts = add_part(out, sizeof *starts * ((size_t)count + 1));
    for (int i = 0; i < count; i++) starts[i + 1] = starts[i] + (uint32_t)text_at(vector, i).size;
    char *at = add_part(out, starts[count]);
    for (int i = 0; i < count; i++) {
        Text text = text_at(vector, i);
        if (text.size) at = mempcpy(at, text.data, text.size);
    }
}

// False if too many of the texts differ.
static bool pack_dictionary(Buffer *out, const Vector *vector, int count) {
    enum { SLOTS = 4 * MOST_ENTRIES, REPEATS = 4 };
    SCOPED_ARENA(arena);
    uint16_t *slots = NEW_ARRAY(&arena, uint16_t, SLOTS); // an entry's number, from 1
    int64_t *codes = RAW_ARRAY(&arena, int64_t, count);
    Vector entries = vector_new(&arena, FORM_TEXTS, MOST_ENTRIES);
    int used = 0;
    for (int i = 0; i < count; i++) {
        Value value = value_text(text_at(vector, i));
        uint64_t at = value_hash(0, FORM_TEXTS, &value) % SLOTS;
        while (slots[at] && !text_equal(entries.texts[slots[at] - 1], value.text)) at = (at + 1) % SLOTS;
        if (!slots[at]) {
            if (used == MIN(count / REPEATS, MOST_ENTRIES)) return false;
            entries.texts[used++] = value.text;
            slots[at] = (uint16_t)used;
        }
        codes[i] = slots[at] - 1;
    }
    Header header = {PACKED_DICTIONARY, width_for((uint64_t)used - 1), .count = count, .base = used};
    add_header(out, header, vector);
    add_codes(out, header.width, codes, count, 0);
    add_texts(out, &entries, used);
    return true;
}

void vector_pack(Buffer *out, const Vector *vector, int count, bool thorough) {
    assert(count > 0);
    if (vector->form == FORM_INTS) {
        int64_t low, high;
        if (!vector_range(vector, count, &low, &high)) low = high = 0;
        Header header = {PACKED_OFFSETS, width_for((uint64_t)high - (uint64_t)low), .count = count, .base = low};
        add_header(out, header, vector);
        add_codes(out, header.width, vector->ints, count, low);
    } else if (vector->form == FORM_REALS) {
        add_header(out, (Header){PACKED_REALS, sizeof(double), .count = count}, vector);
        buffer_add(out, vector->reals, sizeof(double) * (size_t)count);
    } else if (vector->form == FORM_VALUES) {
        add_header(out, (Header){PACKED_VALUES, VALUE_SIZE, .count = count}, vector);
        for (const Value *value = vector->values; value < vector->values + count; value++) {
            buffer_add(out, &value->n, sizeof value->n);
            buffer_add(out, &(int64_t){value->offset}, sizeof(int64_t));
        }
    } else if (!thorough || !pack_dictionary(out, vector, count)) {
        add_header(out, (Header){PACKED_TEXTS, .count = count, .base = count}, vector);
        add_texts(out, vector, count);
    }
}

static const void *take_part(Text *bytes, size_t size) {
    const char *part = bytes->data;
    if (padded(size) > bytes->size) return NULL;
    *bytes = text_from(*bytes, padded(size));
    return part;
}

// They have one byte or two.
WIDE_LOOPS static bool codes_are_below(const void *codes, int width, int count, int limit) {
    uint16_t greatest = 0;
    if (width == 1)
        for (int i = 0; i < count; i++) greatest = MAX(greatest, ((const uint8_t *)codes)[i]);
    else
        for (int i = 0; i < count; i++) greatest = MAX(greatest, ((const uint16_t *)codes)[i]);
    return greatest < limit;
}

WIDE_LOOPS static bool open_texts(Text *bytes, int count, Packed *out) {
    const uint32_t *starts = out->starts = take_part(bytes, sizeof *starts * ((size_t)count + 1));
    if (!starts) return false;
    unsigned backward = 0;
    for (int i = 0; i < count; i++) backward |= starts[i] > starts[i + 1];
    return !backward && (out->text = take_part(bytes, starts[count]));
}

static inline Text text_numbered(const Packed *packed, int number) {
    return (Text){packed->text + packed->starts[number], packed->starts[number + 1] - packed->starts[number]};
}

static bool open_dictionary(Arena *arena, Text *bytes, Packed *out) {
    int used = (int)out->base;
    if (out->base < 1 || out->base > MOST_ENTRIES || !open_texts(bytes, used, out)) return false;
    out->vector = vector_new(arena, FORM_TEXTS, out->entries = used + 1);
    for (int i = 0; i < used; i++) out->vector.texts[i] = text_numbered(out, i);
    vector_put(arena, &out->vector, out->entries, used, &NULL_VALUE);
    return codes_are_below(out->codes, out->width, out->count, used);
}

bool packed_open(Arena *arena, Text *bytes, Packed *out) {
    const Header *header = take_part(bytes, sizeof *header);
    if (!header || header->count <= 0) return false;
    *out = (Packed){header->packing, header->count, header->width, header->base};
    size_t count = (size_t)out->count;
    if (header->has_nulls && !((out->nulls = take_part(bytes, count)) && codes_are_below(out->nulls, 1, out->count, 2)))
        return false;
    if (!(out->codes = take_part(bytes, count * (size_t)out->width))) return false;
    switch (out->packing) {
    case PACKED_OFFSETS: return ONE_OF(out->width, 1, 2, 4, 8);
    case PACKED_REALS: return out->width == sizeof(double);
    case PACKED_VALUES: return out->width == VALUE_SIZE;
    case PACKED_TEXTS: return open_texts(bytes, out->count, out);
    case PACKED_DICTIONARY: return ONE_OF(out->width, 1, 2) && open_dictionary(arena, bytes, out);
    default: return false;
    }
}

CODE_LOOP void add_base(int width, int64_t *restrict ints, const void *codes, uint64_t base, Selection selection) {
    if (selection.rows)
        for (int i = 0; i < selection.count; i++) ints[i] = (int64_t)(base + code_at(codes, width, selection.rows[i]));
    else
        for (int i = 0; i < selection.count; i++) ints[i] = (int64_t)(base + code_at(codes, width, i));
}

static const void *codes_from(const Packed *packed, int first) {
    return (const char *)packed->codes + (size_t)packed->width * (size_t)first;
}

WIDE_LOOPS static void take_offsets(int64_t *ints, const Packed *packed, int first, Selection selection) {
    BY_WIDTH(packed->width, add_base, ints, codes_from(packed, first), (uint64_t)packed->base, selection);
}

CODE_LOOP void look_up(int width, Text *restrict texts, const void *codes, const Text *entries, Selection selection) {
    for (int i = 0; i < selection.count; i++) texts[i] = entries[code_at(codes, width, selected_row(selection, i))];
}

static Value value_numbered(const Packed *packed, int number) {
    const char *at = codes_from(packed, number);
    Value value = value_int(0);
    int64_t offset;
    memcpy(&value.n, at, sizeof value.n);
    memcpy(&offset, at + sizeof value.n, sizeof offset);
    value.offset = (int)offset;
    return value;
}

Vector packed_take(Arena *arena, const Packed *packed, int first, Selection selection) {
    if (ONE_OF(packed->packing, PACKED_NOT, PACKED_REALS)) {
        Vector reals = {FORM_REALS, .items = (void *)packed->codes, (bool *)packed->nulls},
               rest = vector_from(packed->packing == PACKED_NOT ? packed->vector : reals, first);
        return vector_take(arena, &rest, selection);
    }
    int count = selection.count;
    Vector out = vector_new(arena,
                            packed->packing == PACKED_OFFSETS  ? FORM_INTS
                            : packed->packing == PACKED_VALUES ? FORM_VALUES
                                                               : FORM_TEXTS,
                            count);
    if (packed->packing == PACKED_OFFSETS)
        take_offsets(out.ints, packed, first, selection);
    else if (packed->packing == PACKED_DICTIONARY)
        BY_WIDTH(packed->width, look_up, out.texts, codes_from(packed, first), packed->vector.texts, selection);
    else if (packed->packing == PACKED_TEXTS)
        for (int i = 0; i < count; i++) out.texts[i] = text_numbered(packed, first + selected_row(selection, i));
    else
        for (int i = 0; i < count; i++) out.values[i] = value_numbered(packed, first + selected_row(selection, i));
    if (packed->nulls) out.nulls = RAW_ARRAY(arena, bool, count);
    for (int i = 0; packed->nulls && i < count; i++) out.nulls[i] = packed->nulls[first + selected_row(selection, i)];
    return out;
}

CODE_LOOP int keep_wanted(int width, int *restrict rows, const Packed *packed, const bool *wanted, int first,
                          Selection selection) {
    const void *codes = codes_from(packed, first);
    const bool *nulls = packed->nulls ? packed->nulls + first : NULL;
    int count = 0, null_entry = packed->entries - 1;
    for (int i = 0; i < selection.count; i++) {
        int row = rows[count] = selected_row(selection, i);
        count += wanted[nulls && nulls[row] ? null_entry : (int)code_at(codes, width, row)];
    }
    return count;
}

Selection packed_select(Arena *arena, const Packed *packed, const bool *wanted, int first, Selection selection) {
    assert(packed->packing == PACKED_DICTIONARY);
    int *rows = RAW_ARRAY(arena, int, selection.count);
    return (Selection){rows, BY_WIDTH(packed->width, keep_wanted, rows, packed, wanted, first, selection)};
}

bool packed_has_form(const Packed *packed, VectorForm form) {
    return form == FORM_TEXTS   ? ONE_OF(packed->packing, PACKED_TEXTS, PACKED_DICTIONARY)
           : form == FORM_REALS ? packed->packing == PACKED_REALS
                                : ONE_OF(packed->packing, PACKED_OFFSETS, PACKED_VALUES);
}

bool packed_fetch(Arena *arena, PackedSource *source, Selection rows, Vector *out) {
    Text bytes;
    Packed packed;
    if (!source->read(source, 0, source->size, &bytes)) return false;
    bytes = text_copy(arena, bytes);
    if (!packed_open(arena, &bytes, &packed)) return false;
    if (rows.count && selected_row(rows, rows.count - 1) >= packed.count) return false;
    *out = packed_take(arena, &packed, 0, rows);
    return true;
}
