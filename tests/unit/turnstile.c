// When a wait at a turnstile times out.
#include "unit.h"

#include "base/waiter.h"

#include <errno.h>

// How the wait of someone with no patience ends: EBUSY if the holder turns it away, ECANCELED if it would have slept.
static int impatient_entry(Turnstile *turnstile) {
    Waiter waiter;
    Error error;
    waiter_init(&waiter);
    waiter_cancel(&waiter, "it would have waited");
    int code = turnstile_enter(turnstile, &waiter, 0, &error) ? 0 : error.code;
    waiter_destroy(&waiter);
    return code;
}

TEST(a_wait_times_out_unless_the_holder_is_brief) {
    Turnstile turnstile;
    turnstile_init(&turnstile);
    assert_true(turnstile_try(&turnstile));
    turnstile_set_brief(&turnstile, true);
    assert_int_equal(impatient_entry(&turnstile), ECANCELED);
    turnstile_set_brief(&turnstile, false);
    assert_int_equal(impatient_entry(&turnstile), EBUSY);
    turnstile_set_brief(&turnstile, true);
    assert_int_equal(impatient_entry(&turnstile), ECANCELED);
}

TEST(a_chore_is_brief_and_the_next_holder_is_not) {
    Turnstile turnstile;
    Waiter waiter;
    turnstile_init(&turnstile);
    waiter_init(&waiter);
    waiter.chore = true;
    assert_true(turnstile_enter(&turnstile, &waiter, 0, &(Error){0}));
    assert_int_equal(impatient_entry(&turnstile), ECANCELED);
    turnstile_leave(&turnstile);
    assert_int_equal(impatient_entry(&turnstile), 0);
    assert_int_equal(impatient_entry(&turnstile), EBUSY);
    waiter_destroy(&waiter);
}

int test_turnstile(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_wait_times_out_unless_the_holder_is_brief),
                                       cmocka_unit_test(a_chore_is_brief_and_the_next_holder_is_not)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
