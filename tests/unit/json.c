// Canonical JSON.
#include "unit.h"

#include "base/value/json.h"

static Text parsed(Arena *arena, const char *text) {
    Text json;
    assert_true(json_parse(arena, text_of(text), &json, &(Error){0}));
    return text_copy(arena, json);
}

TEST(equal_values_are_equal_bytes) {
    static const char *const cases[][2] = {{" { \"b\" : 1.50 , a : [ 1 ] } ", "{\"a\":[1],\"b\":1.5}"},
                                           {"'\\u0041\\/'", "\"A/\""},
                                           {"\"\\ud83d\\ude00\"", "\"\xf0\x9f\x98\x80\""},
                                           {"123456789012345678901234567890", "123456789012345678901234567890"}};
    SCOPED_ARENA(arena);
    for (int i = 0; i < COUNT_OF(cases); i++) assert_string_equal(parsed(&arena, cases[i][0]).data, cases[i][1]);
}

TEST(malformed_text_is_refused) {
    static const char *const texts[] = {"{", "[1 2]", "{\"a\":1,\"a\":2}", "\"a", "1 1", "tru"};
    SCOPED_ARENA(arena);
    for (int i = 0; i < COUNT_OF(texts); i++)
        assert_false(json_parse(&arena, text_of(texts[i]), &(Text){0}, &(Error){0}));
}

TEST(nesting_has_a_limit) {
    SCOPED_ARENA(arena);
    for (size_t depth = JSON_DEPTH_LIMIT; depth <= JSON_DEPTH_LIMIT + 2; depth += 2) {
        SCOPED_BUFFER(text);
        buffer_repeat(&text, '[', depth);
        buffer_repeat(&text, ']', depth);
        assert_int_equal(json_parse(&arena, text_in(&text), &(Text){0}, &(Error){0}), depth == JSON_DEPTH_LIMIT);
    }
}

TEST(values_sort_by_kind_and_then_by_value) {
    static const char *const order[] = {"false",  "true",  "-1", "2",  "10",  "1e3",
                                        "\"10\"", "\"2\"", "{}", "[]", "[1]", "null"};
    SCOPED_ARENA(arena);
    for (int i = 0; i < COUNT_OF(order); i++)
        for (int j = 0; j < COUNT_OF(order); j++) {
            int got = json_compare(parsed(&arena, order[i]), parsed(&arena, order[j]));
            assert_int_equal(ORDER_OF(got, 0), ORDER_OF(i, j));
        }
}

TEST(a_bracket_in_a_string_ends_nothing) {
    SCOPED_ARENA(arena);
    Text json = parsed(&arena, "{\"a\":\"}\\\"]\",\"b\":[[1],2]}"), part;
    assert_int_equal(json_count(json), 2);
    assert_true(json_member(json, text_of("b"), &part) && json_element(part, 1, &part) && text_is(part, "2"));
    assert_false(json_member(json, text_of("c"), &part));
}

int test_json(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(equal_values_are_equal_bytes), cmocka_unit_test(malformed_text_is_refused),
        cmocka_unit_test(nesting_has_a_limit), cmocka_unit_test(values_sort_by_kind_and_then_by_value),
        cmocka_unit_test(a_bracket_in_a_string_ends_nothing)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
