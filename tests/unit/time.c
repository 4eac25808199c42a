// The calendar, time zones, and dates as text.
#include "unit.h"

#include "base/value/moment.h"

#include <time.h>

TEST(the_calendar_agrees_with_the_c_library) {
    for (int64_t day = FIRST_DAY; day <= LAST_DAY; day += 97) {
        struct tm want;
        gmtime_r(&(time_t){day * SECONDS_PER_DAY}, &want);
        Civil got = civil_from_days(day);
        assert_true(got.year == want.tm_year + 1900 && got.month == want.tm_mon + 1 && got.day == want.tm_mday);
        assert_int_equal(weekday_of(day), want.tm_wday);
        assert_int_equal(days_from_civil(got.year, got.month, got.day), day);
    }
}

TEST(an_iso_week_may_belong_to_the_next_or_the_last_year) {
    int year;
    assert_true(iso_week_of(days_from_civil(2027, 1, 1), &year) == 53 && year == 2026);
    assert_true(iso_week_of(days_from_civil(2024, 12, 30), &year) == 1 && year == 2025);
}

TEST(a_zone_has_a_gap_in_spring_and_a_repeat_in_autumn) {
    Zones zones;
    const Zone *zone;
    Error error;
    zones_init(&zones);
    assert_true(zones_find(&zones, text_of("America/New_York"), &zone, &error));
    assert_true(zone_instant(zone, civil_to_time((Civil){2026, 3, 8, 2, 30})) ==
                civil_to_time((Civil){2026, 3, 8, 7, 30}));
    assert_true(zone_instant(zone, civil_to_time((Civil){2026, 11, 1, 1, 30})) ==
                civil_to_time((Civil){2026, 11, 1, 5, 30}));
    assert_int_equal(zone_offset(zone, civil_to_time((Civil){2200, 7, 1})),
                     -4 * 3600); // past the file's last transition
    assert_false(zones_find(&zones, text_of("../../etc/passwd"), &zone, &error));
    zones_free(&zones);
}

TEST(a_date_that_can_be_read_two_ways_is_ambiguous) {
    Moment m;
    assert_int_equal(moment_parse(text_of("01/02/2026"), DATES_UNKNOWN, &m), MOMENT_AMBIGUOUS);
    assert_true(moment_parse(text_of("01/02/2026"), DATES_DAY_FIRST, &m) == MOMENT_OK && m.civil.month == 2);
    assert_int_equal(moment_order_shown(text_of("31/01/2026")), DATES_DAY_FIRST);
    assert_int_equal(moment_parse(text_of("2026-02-29"), DATES_UNKNOWN, &m), MOMENT_MALFORMED);
    assert_true(moment_parse(text_of("Thu, 21 Dec 2000 16:01:07 +0200"), DATES_UNKNOWN, &m) == MOMENT_OK &&
                m.offset == 7200);
}

int test_time(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_calendar_agrees_with_the_c_library),
                                       cmocka_unit_test(an_iso_week_may_belong_to_the_next_or_the_last_year),
                                       cmocka_unit_test(a_zone_has_a_gap_in_spring_and_a_repeat_in_autumn),
                                       cmocka_unit_test(a_date_that_can_be_read_two_ways_is_ambiguous)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
