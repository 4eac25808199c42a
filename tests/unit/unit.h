// The unit tests. Each file has one group, and main.c runs those that its arguments name.
#pragma once

#include "session/client/client.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define TEST(name) static void name(__attribute__((unused)) void **state)

int test_client(void), test_decimal(void), test_equality(void), test_json(void), test_lexer(void), test_log(void),
    test_packing(void), test_plan(void), test_sorter(void), test_time(void), test_turnstile(void), test_vectors(void);

// An engine on an empty store, with a session of its owner's.
typedef struct {
    char directory[4096];
    Firn *firn;
    Session *session;
    Waiter waiter;
    Error error;
} Fixture;

int fixture_open(void **state);
int fixture_close(void **state);
void fixture_run(Fixture *fixture, const char *sql); // one statement, which must succeed
#define WITH_ENGINE(test) cmocka_unit_test_setup_teardown(test, fixture_open, fixture_close)

const char *scratch_directory(void);
