// Every form in which the engine compares values must agree with base/value/equality.h.
#include "unit.h"

#include "base/value/equality.h"
#include "base/value/json.h"
#include "base/value/key.h"
#include "base/value/rows.h"
#include "base/value/type_detail.h"

#include <math.h>

// Samples are listed in order. Those of one rank are equal, and only a sample and itself are identical.
typedef struct {
    Value value;
    int rank;
} Sample;

static int sign_of(int n) {
    return ORDER_OF(n, 0);
}

static void check_pair(Type type, const Sample *a, const Sample *b) {
    SCOPED_BUFFER(one);
    SCOPED_BUFFER(other);
    int order = ORDER_OF(a->rank, b->rank);
    assert_int_equal(sign_of(value_compare(type, &a->value, &b->value)), order);
    assert_int_equal(values_equal(type, &a->value, &b->value), order == 0);
    assert_int_equal(values_identical(type, &a->value, &b->value), a == b);
    if (a != b && order == 0) assert_true(type_has_spellings(type) && value_has_spellings(type, &a->value));

    key_encode(&one, type, &a->value);
    key_encode(&other, type, &b->value);
    assert_int_equal(sign_of(text_compare(text_in(&one), text_in(&other))), order);

    one.size = other.size = 0;
    value_key(&one, type, &a->value);
    value_key(&other, type, &b->value);
    assert_int_equal(text_equal(text_in(&one), text_in(&other)), order == 0);

    one.size = other.size = 0;
    Fields fields = {&(Field){"", type}, 1};
    row_encode(&one, fields, &a->value);
    row_encode(&other, fields, &b->value);
    assert_int_equal(text_equal(text_in(&one), text_in(&other)), a == b);
}

static void check_all(Type type, const Sample *samples, int count) {
    for (int i = 0; i < count; i++)
        for (int j = 0; j < count; j++) check_pair(type, &samples[i], &samples[j]);
}

TEST(zero_has_two_spellings) {
    const Sample samples[] = {{value_real(-INFINITY), 0}, {value_real(-0.0), 1},     {value_real(0), 1},
                              {value_real(5e-324), 2},    {value_real(INFINITY), 3}, {value_real(NAN), 4}};
    check_all(type_of(TYPE_FLOAT), samples, COUNT_OF(samples));
}

TEST(there_is_one_nan) {
    SCOPED_BUFFER(one);
    SCOPED_BUFFER(other);
    Fields fields = {&(Field){"", type_of(TYPE_FLOAT)}, 1};
    Value positive = value_real(NAN);
    Value negative = value_real(-NAN);
    row_encode(&one, fields, &positive);
    row_encode(&other, fields, &negative);
    assert_true(text_equal(text_in(&one), text_in(&other)));
    assert_true(values_identical(type_of(TYPE_FLOAT), &positive, &negative));
}

TEST(an_instant_has_a_spelling_for_each_zone) {
    const Sample samples[] = {{{.n = -1, .offset = 3600}, 0}, {{.n = 0, .offset = 3600}, 1}, {{.n = 0}, 1}};
    check_all(type_of(TYPE_TIMESTAMP_TZ), samples, COUNT_OF(samples));
}

TEST(collated_text_has_spellings) {
    Type type = type_of(TYPE_VARCHAR);
    assert_true(type_set_collation(&type, text_of("en-ci-rtrim"), &(Error){0}));
    const Sample samples[] = {{value_string(""), 0},    {value_string(" "), 0},    {value_string("ash"), 1},
                              {value_string("oak"), 2}, {value_string("OAK "), 2}, {value_string("Pine"), 3}};
    check_all(type, samples, COUNT_OF(samples));
}

TEST(json_numbers_and_instants_have_spellings) {
    // On each line, the values are equal.
    static const char *const ranks[][2] = {
        {"false"},
        {"-Infinity"},
        {"-1e300"},
        {"-1.5", "-15e-1"},
        {"-1.2"},
        {"0", "0e0"},
        {"1e-50"},
        {"0.1", "1e-1"},
        {"0.10000000000000000001"},
        {"5", "5e0"},
        {"8.2", "8.2e0"}, // the double is stored as 8.199999999999999e+00
        {"9007199254740992", "9007199254740992e0"},
        {"9007199254740993"}, // which has the same nearest double
        {"1e300"},
        {"NaN"},
        {"\"\""},
        {"\"a\\n\""},
        {"\"a b\""},
        {"\"\xffK2026-01-01 00:00:00.000 +0000\"", "\"\xffK2026-01-01 01:00:00.000 +0100\""},
        {"{}"},
        {"{\"a\":2}"},
        {"{\"a\":10,\"b\":[5]}", "{\"a\":1e1,\"b\":[5e0]}"},
        {"[]"},
        {"[2]", "[2e0]"},
        {"[2,null]"},
        {"[10]"},
        {"null"},
    };
    SCOPED_ARENA(arena);
    LIST(Sample) samples = {0};
    for (int rank = 0; rank < COUNT_OF(ranks); rank++)
        for (int i = 0; i < 2 && ranks[rank][i]; i++) {
            Text json = text_of(ranks[rank][i]);
            if (!memchr(json.data, JSON_TYPED_MARK, json.size))
                assert_true(json_parse(&arena, json, &json, &(Error){0}));
            PUSH(&arena, samples, (Sample){value_text(json), rank});
        }
    check_all(type_of(TYPE_VARIANT), samples.items, samples.count);
}

int test_equality(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(zero_has_two_spellings), cmocka_unit_test(there_is_one_nan),
                                       cmocka_unit_test(an_instant_has_a_spelling_for_each_zone),
                                       cmocka_unit_test(collated_text_has_spellings),
                                       cmocka_unit_test(json_numbers_and_instants_have_spellings)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
