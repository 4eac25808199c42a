// Sorting and numbering the rows of vectors.
#include "unit.h"

#include "base/value/equality.h"
#include "base/value/order.h"
#include "sql/execute/key_table.h"

#include <math.h>

static const TypeKind TYPES[] = {TYPE_NUMBER, TYPE_FLOAT, TYPE_VARCHAR, TYPE_TIMESTAMP_TZ};

// One of about `spread` values. The larger spreads reach past each width of code, and past 64 bits.
static Value random_value(Arena *arena, TypeKind kind, uint64_t spread, uint64_t *seed) {
    static const double reals[] = {NAN, -0.0, 0, INFINITY, -INFINITY};
    uint64_t n = random_next(seed) % spread;
    if (spread % 2 && random_next(seed) % 9 == 0) return NULL_VALUE;
    if (kind == TYPE_FLOAT) return value_real(n < COUNT_OF(reals) ? reals[n] : (double)n - 100);
    if (kind == TYPE_VARCHAR)
        return value_string(arena_printf(arena, "%*s%.*llx", (int)(n % 4 * 23), "", n > 0, (unsigned long long)n));
    return (Value){.n = (Int128)n - 100, .offset = kind == TYPE_TIMESTAMP_TZ ? (int)(*seed % 3) * 60 : 0};
}

static Vector random_vector(Arena *arena, TypeKind kind, uint64_t spread, int count, uint64_t *seed) {
    Vector vector = vector_new(arena, form_of(type_of(kind)), count);
    for (int row = 0; row < count; row++) {
        Value value = random_value(arena, kind, spread, seed);
        vector_put(arena, &vector, count, row, &value);
    }
    return vector;
}

static const uint64_t SPREADS[] = {1, 2, 7, 256, 257, 65536, 65537, UINT64_C(1) << 32, INT64_MAX, UINT64_MAX};

TEST(rows_are_sorted_stably_as_they_compare) {
    uint64_t seed = 1;
    for (int round = 0; round < 120; round++) {
        SCOPED_ARENA(arena);
        int count = round % 20 ? round * 7 : 70000;
        Vector vectors[2];
        OrderKeys keys = {0};
        for (int i = 0; i < COUNT_OF(vectors); i++) {
            TypeKind kind = TYPES[random_next(&seed) % COUNT_OF(TYPES)];
            vectors[i] = random_vector(&arena, kind, SPREADS[random_next(&seed) % COUNT_OF(SPREADS)], count, &seed);
            PUSH(&arena, keys, (OrderKey){i, type_of(kind), random_next(&seed) % 2, random_next(&seed) % 2});
        }
        int *order = rows_order(keys, vectors, count, 4);
        for (int i = 1; i < count; i++) {
            int comparison = rows_compare(keys, vectors, order[i - 1], vectors, order[i]);
            assert_true(comparison < 0 || (!comparison && order[i - 1] < order[i]));
        }
        free(order);
    }
}

// The spread changes from chunk to chunk, so the table goes from one kind of index to the other.
static void check_numbering(TypeKind kind, int width, uint64_t seed) {
    enum { COUNT = 700 };
    SCOPED_ARENA(arena);
    SCOPED_MAP(known);
    Fields fields = {0};
    for (int i = 0; i < width; i++) PUSH(&arena, fields, (Field){"", type_of(kind)});
    CLEANUP(key_table_clear) KeyTable table = key_table_new(&arena, fields);
    for (int round = 0; round < 8; round++) {
        Chunk keys = chunk_new(&arena, width, COUNT);
        uint64_t spread = round < 5 ? UINT64_C(4) << 3 * round : SPREADS[random_next(&seed) % COUNT_OF(SPREADS)];
        for (int i = 0; i < width; i++) keys.vectors[i] = random_vector(&arena, kind, spread, COUNT, &seed);
        int before = key_count(&table), *found = key_table_find(&table, &arena, keys),
            *added = key_table_add(&table, &arena, keys);
        for (int row = 0; row < COUNT; row++) {
            SCOPED_BUFFER(key);
            for (int i = 0; i < width; i++)
                value_key(&key, type_of(kind), (Value[]){vector_get(&keys.vectors[i], row)});
            int **number = (int **)map_slot(&known, text_in(&key));
            if (!*number) *(*number = NEW(&arena, int)) = (int)known.count - 1;
            assert_int_equal(added[row], **number);
            assert_int_equal(found[row], **number < before ? **number : NO_KEY);
        }
    }
}

TEST(threads_that_share_the_search_of_a_large_table_number_keys_alike) {
    enum { COUNT = 50000, ROUNDS = 5 };
    SCOPED_ARENA(arena);
    uint64_t seed = 1;
    Fields fields = fields_parse(&arena, "a:i b:i");
    CLEANUP(key_table_clear) KeyTable alone = key_table_new(&arena, fields);
    CLEANUP(key_table_clear) KeyTable shared = key_table_new(&arena, fields);
    shared.threads = 4;
    for (int round = 0; round < ROUNDS; round++) {
        Chunk keys = chunk_new(&arena, fields.count, COUNT);
        for (int i = 0; i < keys.width; i++) keys.vectors[i] = random_vector(&arena, TYPE_NUMBER, 512, COUNT, &seed);
        assert_memory_equal(key_table_add(&alone, &arena, keys), key_table_add(&shared, &arena, keys),
                            sizeof(int) * COUNT);
    }
    assert_true(key_count(&shared) > 2 * COUNT);
}

TEST(keys_are_numbered_in_the_order_in_which_they_come) {
    for (int round = 0; round < 32; round++)
        check_numbering(TYPES[round % COUNT_OF(TYPES)], 1 + round / 16, (uint64_t)round + 1);
}

int test_vectors(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rows_are_sorted_stably_as_they_compare),
        cmocka_unit_test(threads_that_share_the_search_of_a_large_table_number_keys_alike),
        cmocka_unit_test(keys_are_numbered_in_the_order_in_which_they_come)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
