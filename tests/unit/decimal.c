// Exact numbers.
#include "unit.h"

#define NINES "99999999999999999999999999999999999999"

static Int128 number(const char *text) {
    Int128 n;
    assert_int_equal(decimal_parse(text_of(text), 0, &n), DECIMAL_OK);
    return n;
}

static void assert_prints(Int128 n, int scale, const char *want) {
    SCOPED_BUFFER(out);
    decimal_print(&out, n, scale);
    assert_string_equal(buffer_string(&out), want);
}

TEST(each_rounding_takes_a_half_its_own_way) {
    static const struct {
        Rounding rounding;
        int of_25, of_minus_25, of_35;
    } cases[] = {{ROUND_HALF_AWAY, 3, -3, 4},
                 {ROUND_HALF_EVEN, 2, -2, 4},
                 {ROUND_DOWN, 2, -2, 3},
                 {ROUND_FLOOR, 2, -3, 3},
                 {ROUND_CEILING, 3, -2, 4}};
    Int128 n;
    for (int i = 0; i < COUNT_OF(cases); i++) {
        assert_true(decimal_rescale(25, 1, 0, cases[i].rounding, &n) && n == cases[i].of_25);
        assert_true(decimal_rescale(-25, 1, 0, cases[i].rounding, &n) && n == cases[i].of_minus_25);
        assert_true(decimal_rescale(35, 1, 0, cases[i].rounding, &n) && n == cases[i].of_35);
    }
}

TEST(a_39th_digit_is_an_overflow) {
    Int128 n;
    assert_true(decimal_add(number(NINES) - 1, 1, &n));
    assert_false(decimal_add(number(NINES), 1, &n));
    assert_false(decimal_add(-number(NINES), -number(NINES), &n));
    assert_false(decimal_multiply(number("1e19"), number("1e19"), 0, &n));
    assert_false(decimal_rescale(number("1e37"), 0, 1, ROUND_DOWN, &n));
    assert_int_equal(decimal_parse(text_of("1e38"), 0, &n), DECIMAL_TOO_LARGE);
}

TEST(a_step_on_the_way_may_be_wider_than_128_bits) {
    Int128 n;
    assert_true(decimal_multiply(number(NINES), number(NINES), 38, &n));
    assert_prints(n, 0, "99999999999999999999999999999999999998");
    assert_true(decimal_divide(number("2e37"), number("3e37"), 37, &n));
    assert_prints(n, 37, "0.6666666666666666666666666666666666667");
    assert_true(decimal_compare(number(NINES), 0, number(NINES), 37) > 0);
}

TEST(what_is_printed_is_read_back) {
    uint64_t seed = 1;
    for (int i = 0; i < 2000; i++) {
        SCOPED_BUFFER(text);
        Uint128 high = random_next(&seed);
        Int128 n = (Int128)(high << 64 | random_next(&seed)) % POWERS_OF_TEN[1 + i % 38], back;
        decimal_print(&text, n, i % 37);
        assert_true(decimal_parse(text_in(&text), i % 37, &back) == DECIMAL_OK && back == n);
    }
    assert_prints(-5, 3, "-0.005");
}

TEST(a_double_is_rounded_by_its_exact_value) {
    Int128 n;
    assert_true(decimal_from_double(1.005, 2, &n) && n == 100);
    assert_true(decimal_from_double(-2.5, 0, &n) && n == -3);
    assert_false(decimal_from_double(1e39, 0, &n));
}

TEST(other_text_is_no_number) {
    static const char *const texts[] = {"", "-", ".", "1e", "1.2.3", "0x10", "1,000"};
    for (int i = 0; i < COUNT_OF(texts); i++)
        assert_int_equal(decimal_parse(text_of(texts[i]), 0, &(Int128){0}), DECIMAL_MALFORMED);
}

int test_decimal(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_rounding_takes_a_half_its_own_way),       cmocka_unit_test(a_39th_digit_is_an_overflow),
        cmocka_unit_test(a_step_on_the_way_may_be_wider_than_128_bits), cmocka_unit_test(what_is_printed_is_read_back),
        cmocka_unit_test(a_double_is_rounded_by_its_exact_value),       cmocka_unit_test(other_text_is_no_number)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
