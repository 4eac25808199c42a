// The external sort.
#include "unit.h"

#include "base/sorter.h"

// Sorts records whose first words have only the bits of `mask`, and reads them twice.
static void check_sort(size_t count, uint64_t mask) {
    Error error;
    Sorter sorter = sorter_new(scratch_directory(), 2);
    uint64_t seed = count, sum = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t record[2] = {random_next(&seed) & mask, count - i};
        sum += record[0] * record[1];
        assert_true(sorter_add(&sorter, record, &error));
    }
    for (int pass = 0; pass < 2; pass++) {
        uint64_t last[2] = {0}, seen = 0, seen_sum = 0;
        for (assert_true(sorter_rewind(&sorter, &error)); sorter.head; seen++) {
            assert_true(words_compare(last, sorter.head, 2) < 0);
            memcpy(last, sorter.head, sizeof last);
            seen_sum += last[0] * last[1];
            assert_true(sorter_advance(&sorter, &error));
        }
        assert_true(seen == count && seen_sum == sum);
    }
    sorter_free(&sorter);
}

TEST(few_records_are_sorted_in_memory) {
    for (size_t count = 0; count < 70; count++) check_sort(count, UINT64_MAX);
}

TEST(many_records_are_merged_from_runs) {
    check_sort(400000, UINT64_MAX);
}

TEST(equal_first_words_are_ordered_by_the_next) {
    check_sort(200000, 3);
    check_sort(1000, 0);
}

int test_sorter(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(few_records_are_sorted_in_memory),
                                       cmocka_unit_test(many_records_are_merged_from_runs),
                                       cmocka_unit_test(equal_first_words_are_ordered_by_the_next)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
