// Packed vectors: they give back their values however they are read, they are small, and damage is harmless.
#include "unit.h"

#include "base/value/json.h"
#include "base/value/shred.h"

#include <math.h>

enum { ROWS = 16384, PAGE = 8000 };

typedef enum { NUMBERS, LINE, DECIMALS, REALS, WIDE, WORDS, BYTES, SHAPES } Shape;

static uint64_t random_bits_of(int width, uint64_t *seed) {
    return random_next(seed) & low_bits(width);
}

static Text random_words(Arena *arena, uint64_t n) {
    static const char *const words[] = {"", "a", "quiet ", "parcels ", "\xff\xff", "sleep furiously ", "é", "7"};
    SCOPED_BUFFER(text);
    for (; n; n /= COUNT_OF(words)) buffer_text(&text, words[n % COUNT_OF(words)]);
    return text_copy(arena, text_in(&text));
}

// One of 2 to the `width` values. `trait` is the same for all of a vector.
static Value random_value(Arena *arena, Shape shape, int width, int row, uint64_t trait, uint64_t *seed) {
    static const double odd[] = {NAN, -0.0, 0, INFINITY, -INFINITY, 1e300, 5e-324};
    uint64_t n = random_bits_of(width, seed);
    switch (shape) {
    case NUMBERS: return value_int((int64_t)(trait + n));
    case LINE: return value_int((int64_t)((n + (uint64_t)row * (trait % 201 - 100)) * (1 + trait % 1000) + trait));
    case DECIMALS: return value_real((double)(int64_t)(n - 100) / power_of_ten((int)(trait % 7)));
    case REALS: return value_real(n < COUNT_OF(odd) ? odd[n] : (double)n / 3);
    case WIDE: return (Value){.n = ((Int128)n - 100) * 1000003, .offset = (int)(n % 3) * 60 - 60};
    case WORDS: return value_text(n % 101 ? random_words(arena, n) : text_copy(arena, (Text){(char *)&n, sizeof n}));
    default: return value_text(text_copy(arena, (Text){(char *)&n, n % 9}));
    }
}

// `nulls` of each 8 rows are NULL, on average.
static Vector random_vector(Arena *arena, Shape shape, int width, int nulls, int count, uint64_t *seed) {
    static const VectorForm forms[] = {FORM_INTS,   FORM_INTS,  FORM_REALS, FORM_REALS,
                                       FORM_VALUES, FORM_TEXTS, FORM_TEXTS};
    Vector vector = vector_new(arena, forms[shape], count);
    uint64_t trait = random_next(seed);
    for (int row = 0; row < count; row++) {
        bool null = (int)random_bits_of(3, seed) < nulls;
        Value value = null ? NULL_VALUE : random_value(arena, shape, width, row, trait, seed);
        vector_put(arena, &vector, count, row, &value);
    }
    return vector;
}

static Selection random_rows(Arena *arena, int count, uint64_t *seed) {
    int *rows = RAW_ARRAY(arena, int, count), kept = 0;
    for (int row = 0; row < count; row++)
        if (row == count - 1 || !random_bits_of(2, seed)) rows[kept++] = row;
    return (Selection){rows, kept};
}

// Each read gets a copy of just its bytes, so that the sanitizers see any that strays.
typedef struct {
    PackedSource base;
    const char *bytes;
    Arena arena;
    LIST(char *) copies;
    IdList pages;
} TestSource;

static bool read_source(PackedSource *base, size_t offset, size_t size, Text *out) {
    TestSource *source = (TestSource *)base;
    if (offset > base->size || size > base->size - offset) return false;
    char *copy = memcpy(memory_alloc(size), source->bytes + offset, size);
    PUSH(&source->arena, source->copies, copy);
    ids_add(&source->arena, &source->pages, (int64_t)(offset / PAGE));
    *out = (Text){copy, size};
    return true;
}

static void source_free(TestSource *source) {
    FOR_EACH (copy, source->copies) free(*copy);
    arena_free(&source->arena);
}
#define SCOPED_SOURCE(name, text) CLEANUP(source_free) TestSource name = {{read_source, (text).size}, (text).data}

static void assert_rows(const Vector *got, const Vector *all, int first, Selection selection) {
    assert_int_equal(got->form, all->form);
    for (int i = 0; i < selection.count; i++) {
        Value a = vector_get(got, i), b = vector_get(all, first + selected_row(selection, i));
        assert_true(a.null == b.null && a.offset == b.offset);
        assert_true(got->form == FORM_TEXTS ? text_equal(a.text, b.text)
                                            : !memcmp(&a, &b, got->form == FORM_REALS ? sizeof a.real : sizeof a.n));
    }
}

static void check_select(Arena *arena, const Packed *packed, const Vector *vector, int first, Selection selection) {
    bool *wanted = RAW_ARRAY(arena, bool, packed->entries);
    for (int i = 0; i < packed->entries; i++) wanted[i] = vector_get(&packed->vector, i).text.size % 2 == 0;
    Selection kept = packed_select(arena, packed, wanted, first, selection);
    int count = 0;
    for (int i = 0; i < selection.count; i++) {
        int row = selected_row(selection, i);
        if (vector_get(vector, first + row).text.size % 2 == 0) assert_int_equal(kept.rows[count++], row);
    }
    assert_int_equal(kept.count, count);
}

static void check_round_trip(Arena *arena, const Vector *vector, int count, bool thorough, uint64_t *seed) {
    SCOPED_BUFFER(bytes);
    vector_pack(&bytes, vector, count, thorough);
    Packed packed;
    Text rest = text_in(&bytes);
    assert_true(packed_open(arena, &rest, &packed) && !rest.size && packed_has_form(&packed, vector->form));
    int first = count / 3;
    Selection selections[] = {first_rows(count - first), random_rows(arena, count - first, seed)};
    for (int i = 0; i < COUNT_OF(selections); i++) {
        Vector taken = packed_take(arena, &packed, first, selections[i]);
        assert_rows(&taken, vector, first, selections[i]);
        if (packed.packing == PACKED_DICTIONARY) check_select(arena, &packed, vector, first, selections[i]);
    }
    SCOPED_SOURCE(source, text_in(&bytes));
    Selection rows = random_rows(arena, count, seed);
    Vector fetched;
    assert_true(packed_fetch(arena, &source.base, rows, &fetched));
    assert_rows(&fetched, vector, 0, rows);
    assert_false(packed_fetch(arena, &source.base, (Selection){&count, 1}, &fetched));
}

TEST(a_packed_vector_gives_back_its_values) {
    static const int counts[] = {1, 2, 9, 64, 65, 700, 1999}, nulls[] = {0, 0, 0, 1, 7, 8};
    uint64_t seed = 1;
    for (Shape shape = 0; shape < SHAPES; shape++)
        for (int round = 0; round < 4 * 65; round++) {
            SCOPED_ARENA(arena);
            int count = counts[random_next(&seed) % COUNT_OF(counts)];
            int null_share = nulls[random_next(&seed) % COUNT_OF(nulls)];
            Vector vector = random_vector(&arena, shape, round % 65, null_share, count, &seed);
            check_round_trip(&arena, &vector, count, round % 4, &seed);
        }
}

TEST(numbers_at_the_ends_of_their_range_come_back) {
    static const int64_t ends[] = {INT64_MIN, INT64_MIN + 1, -(INT64_C(1) << 60), 0, INT64_MAX - 1, INT64_MAX};
    uint64_t seed = 1;
    for (int round = 0; round < 3000; round++) {
        SCOPED_ARENA(arena);
        int count = 2 + round % 4, low = round / 4 % COUNT_OF(ends);
        Vector vector = vector_new(&arena, FORM_INTS, count);
        for (int i = 0; i < count; i++) {
            uint64_t near = (uint64_t)ends[low] + random_bits_of(round % 63, &seed) * (1 + (uint64_t)round % 3);
            vector.ints[i] = round % 5 ? (int64_t)near : ends[random_next(&seed) % COUNT_OF(ends)];
        }
        check_round_trip(&arena, &vector, count, true, &seed);
    }
}

static double bits_per_row(Shape shape, int width, int nulls) {
    SCOPED_ARENA(arena);
    SCOPED_BUFFER(bytes);
    Vector vector = random_vector(&arena, shape, width, nulls, ROWS, &(uint64_t){1});
    vector_pack(&bytes, &vector, ROWS, true);
    return 8.0 * (double)bytes.size / ROWS;
}

TEST(values_take_about_the_bits_that_they_need) {
    assert_true(bits_per_row(NUMBERS, 0, 0) < 0.05);
    assert_true(bits_per_row(NUMBERS, 11, 8) < 0.05);
    assert_true(bits_per_row(NUMBERS, 11, 1) < 12.05);
    assert_true(bits_per_row(LINE, 0, 0) < 0.05);
    assert_true(bits_per_row(LINE, 5, 0) < 6.05);
    assert_true(bits_per_row(DECIMALS, 14, 0) < 14.05);
    assert_true(bits_per_row(WORDS, 3, 0) < 3.1);
    assert_true(bits_per_row(WORDS, 30, 0) < 100); // of 360
}

TEST(a_fetch_of_one_row_reads_in_few_places) {
    uint64_t seed = 1;
    for (Shape shape = 0; shape < SHAPES; shape++)
        for (int width = 11; width < 40; width += 20) {
            SCOPED_ARENA(arena);
            SCOPED_BUFFER(bytes);
            Vector vector = random_vector(&arena, shape, width, 1, ROWS, &seed);
            vector_pack(&bytes, &vector, ROWS, true);
            for (int row = 0; row < ROWS; row += 97) {
                SCOPED_SOURCE(source, text_in(&bytes));
                Vector one;
                assert_true(packed_fetch(&arena, &source.base, (Selection){&row, 1}, &one));
                assert_in_range(source.pages.count, 1, shape == WIDE ? 4 : vector.form == FORM_TEXTS ? 3 : 2);
            }
        }
}

// Stores keep these bytes. docs/format.md goes through the first.
TEST(the_bytes_are_the_same_on_every_machine) {
    SCOPED_BUFFER(bytes);
    vector_pack(&bytes, &(Vector){FORM_INTS, .ints = (int64_t[]){500, 0, 200, 900}, (bool[]){0, 1, 0, 0}}, 4, true);
    vector_pack(&bytes, &(Vector){FORM_REALS, .reals = (double[]){-0.25, 2.5, 1}}, 3, true);
    vector_pack(&bytes, &(Vector){FORM_TEXTS, .texts = (Text[]){{"abc", 3}, {"", 0}, {"d", 1}}}, 3, true);
    SCOPED_BUFFER(hex);
    hex_print(&hex, text_in(&bytes), false);
    assert_string_equal(buffer_string(&hex), "0004"
                                             "01000001"
                                             "0390030064"
                                             "02"
                                             "1b0e"
                                             "0000000000000000"
                                             "010303"
                                             "00000001"
                                             "04310019"
                                             "b005"
                                             "0000000000000000"
                                             "03030004"
                                             "00000001"
                                             "00000001"
                                             "02000001"
                                             "13"
                                             "61626364"
                                             "0000000000000000");
}

static Text pack_documents(Arena *arena, Vector *documents, int count, int distinct) {
    SCOPED_BUFFER(bytes);
    *documents = vector_new(arena, FORM_TEXTS, count);
    for (int row = 0; row < count; row++) {
        int n = row % distinct;
        const char *text = arena_printf(arena, "{\"all\":\"the same words %d\",\"k%d\":{\"in\":[%d,\"%c%c\"]}}", n,
                                        n % 50, n * 7919, 'a' + n % 26, n % 499 ? '-' : '~');
        documents->texts[row] = text_of(text);
    }
    vector_pack(&bytes, documents, count, true);
    return text_copy(arena, text_in(&bytes));
}

TEST(a_listed_path_is_read_from_the_middle_of_its_documents) {
    static const int sizes[][2] = {{60, 60}, {3000, 3000}, {3000, 100}, {3000, 600}}; // rows, and distinct ones
    for (int i = 0; i < COUNT_OF(sizes); i++) {
        SCOPED_ARENA(arena);
        int count = sizes[i][0];
        Vector documents;
        Text bytes = pack_documents(&arena, &documents, count, sizes[i][1]);
        Shredded made;
        assert_true(shred_documents(&arena, bytes, &made));
        for (int key = 0; key < 100; key++) {
            Texts keys = {(Text[]){text_of(arena_printf(&arena, "k%d", key / 2)), text_of("in")}, 1 + key % 2};
            PathPlace place;
            assert_true(path_directory_find(&arena, made.directory.names, keys, &place) && place.depth == keys.count);
            SCOPED_SOURCE(source, bytes);
            Vector values = vector_repeat(&arena, type_of(TYPE_VARIANT), &NULL_VALUE, count);
            Text spans = {made.directory.spans.data + place.start, (size_t)place.size};
            assert_true(path_values_read(&arena, spans, &source.base, count, &values));
            for (int row = 0; row < count; row++) {
                Value got = vector_get(&values, row), wanted = json_path_follow(vector_get(&documents, row), keys);
                assert_true(got.null == wanted.null && text_equal(got.text, wanted.text));
            }
        }
    }
}

static void touch(Arena *arena, const Vector *vector, int count) {
    vector_hash(vector, count, NEW_ARRAY(arena, uint64_t, count));
}

// Whether it opens.
static bool read_every_way(Text bytes, int count, uint64_t *seed) {
    SCOPED_ARENA(arena);
    SCOPED_SOURCE(source, bytes);
    Selection rows = random_rows(&arena, MIN(count, 100), seed);
    Vector vector;
    if (packed_fetch(&arena, &source.base, rows, &vector)) touch(&arena, &vector, rows.count);
    int64_t place = (int64_t)random_bits_of(14, seed), size = (int64_t)random_bits_of(6, seed);
    Text text;
    if (packed_fetch_places(&arena, &source.base, &place, &size, 1, &text))
        touch(&arena, &(Vector){FORM_TEXTS, .texts = &text}, 1);
    Packed packed;
    if (!read_source(&source.base, 0, bytes.size, &text) || !packed_open(&arena, &text, &packed)) return false;
    count = MIN(packed.count, 2 * count);
    vector = packed_take(&arena, &packed, packed.count - count, first_rows(count));
    touch(&arena, &vector, count);
    if (packed.packing == PACKED_DICTIONARY)
        packed_select(&arena, &packed, NEW_ARRAY(&arena, bool, packed.entries), 0, first_rows(count));
    return true;
}

// Whatever is accepted must be readable within its bytes, which the sanitizers see to.
TEST(damaged_bytes_are_refused_or_read_safely) {
    uint64_t seed = 1;
    int refused = 0;
    for (int round = 0; round < 140; round++) {
        SCOPED_ARENA(arena);
        SCOPED_BUFFER(bytes);
        Shape shape = round % SHAPES;
        int count = shape == WORDS ? 400 : 40;
        Vector vector = random_vector(&arena, shape, round % 3 ? round % 64 : 2, round % 2, count, &seed);
        vector_pack(&bytes, &vector, count, true);
        for (int i = 0; i < 60; i++) {
            char *copy = arena_bytes(&arena, bytes.data, bytes.size);
            for (int changes = 0; changes <= i % 3; changes++)
                copy[random_next(&seed) % (i % 2 ? bytes.size : MIN(bytes.size, 24))] = (char)(random_next(&seed) >> i);
            size_t size = i % 10 ? bytes.size : random_next(&seed) % bytes.size;
            refused += !read_every_way((Text){copy, size}, count, &seed);
        }
    }
    assert_true(refused > 2000);
}

int test_packing(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_packed_vector_gives_back_its_values),
                                       cmocka_unit_test(numbers_at_the_ends_of_their_range_come_back),
                                       cmocka_unit_test(values_take_about_the_bits_that_they_need),
                                       cmocka_unit_test(a_fetch_of_one_row_reads_in_few_places),
                                       cmocka_unit_test(the_bytes_are_the_same_on_every_machine),
                                       cmocka_unit_test(a_listed_path_is_read_from_the_middle_of_its_documents),
                                       cmocka_unit_test(damaged_bytes_are_refused_or_read_safely)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
