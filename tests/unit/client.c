// The client API.
#include "unit.h"

#include "commands/statement/statement.h"
#include "session/client/registry.h"

#include <sched.h>

#define ENDLESS "SELECT COUNT(*) FROM TABLE(GENERATOR(ROWCOUNT => 1000000000000))"

static Request *prepare(Fixture *f, const char *sql) {
    Request *request = request_prepare(f->session, text_of(sql), &f->error);
    assert_non_null(request);
    return request;
}

TEST(a_prepared_statement_runs_with_each_set_of_values_and_gives_batches) {
    fixture_run(*state, "CREATE TABLE t (n INT, v VARCHAR)");
    Request *insert = prepare(*state, "INSERT INTO t VALUES (?, ?)"),
            *query = prepare(*state, "SELECT * FROM t WHERE n >= :1 ORDER BY n");
    request_bind(insert, 2, type_of(TYPE_VARCHAR), value_string("'); DROP TABLE t; --"));
    assert_false(request_execute(insert)); // the first has no value
    for (int n = 0; n < 8; n++) {
        request_bind(insert, 1, type_of(TYPE_NUMBER), value_int(n));
        assert_true(request_execute(insert) && insert->affected == 1);
    }
    RowBatch batch;
    request_bind(query, 1, type_of(TYPE_NUMBER), value_int(3));
    assert_int_equal(request_fetch(query, 3, &batch), STEP_FAILED);
    assert_true(request_execute(query));
    assert_true(request_fetch(query, 3, &batch) == STEP_ROW && batch.count == 3 && batch.values[4].n == 5);
    assert_true(batch.fields.items[1].type.kind == TYPE_VARCHAR &&
                text_is(batch.values[1].text, "'); DROP TABLE t; --"));
    assert_true(request_fetch(query, 3, &batch) == STEP_ROW && batch.count == 2 && batch.values[0].n == 6);
    assert_int_equal(request_fetch(query, 3, &batch), STEP_END);
    request_close(insert);
    request_close(query);
}

TEST(describing_gives_the_columns_and_runs_nothing) {
    static const char *const cases[][2] = {{"SELECT n * 1.5 AS more FROM t WHERE n = ?", "MORE"},
                                           {"DELETE FROM t", "number of rows deleted"},
                                           {"DROP TABLE t", "status"},
                                           {"SHOW TABLES", "created_on"},
                                           {ENDLESS, "COUNT(*)"}};
    fixture_run(*state, "CREATE TABLE t AS SELECT 1 n");
    for (int i = 0; i < COUNT_OF(cases); i++) {
        Fields fields;
        Request *request = prepare(*state, cases[i][0]);
        assert_true(request_describe(request, statement_describe, &fields));
        assert_string_equal(fields.items[0].name, cases[i][1]);
        request_close(request);
    }
    fixture_run(*state, "SELECT 1 / COUNT(*) FROM t");
}

TEST(an_error_has_snowflakes_number_and_sqlstate) {
    static const struct {
        const char *sql, *state;
        int number, code;
    } cases[] = {{"SELEKT", "42000", 1003, EINVAL},
                 {"SELECT x", "42000", 904, EINVAL},
                 {"SELECT * FROM nowhere", "42S02", 2003, ENOENT},
                 {"SELECT 1 / 0", "22012", 100051, EINVAL},
                 {"SELECT 'x'::INT", "22018", 100038, EINVAL},
                 {"CREATE SCHEMA public", "42710", 2002, EEXIST}};
    Fixture *f = *state;
    for (int i = 0; i < COUNT_OF(cases); i++) {
        Request *request = request_prepare(f->session, text_of(cases[i].sql), &f->error);
        assert_false(request && request_execute(request));
        assert_true(f->error.code == cases[i].code && error_number(&f->error) == cases[i].number);
        assert_string_equal(error_sqlstate(&f->error), cases[i].state);
        request_close(request);
    }
}

TEST(a_user_connects_only_with_a_role_that_they_hold) {
    Fixture *f = *state;
    Login login = {.user = "guest", .role = "reader"};
    fixture_run(f, "CREATE ROLE reader");
    assert_null(client_connect(f->firn, &login, &f->waiter, &f->error));
    assert_string_equal(error_sqlstate(&f->error), "42501");
    fixture_run(f, "GRANT ROLE reader TO USER guest");
    Session *session = client_connect(f->firn, &login, &f->waiter, &f->error);
    assert_non_null(session);
    Request *request = request_prepare(session, text_of("SELECT CURRENT_ROLE()"), &f->error);
    RowBatch batch;
    assert_true(request_execute(request) && request_fetch(request, 1, &batch) &&
                text_is(batch.values[0].text, "READER"));
    request_close(request);
    client_close(session);
}

static void *execute(void *request) {
    return request_execute(request) ? request : NULL;
}

static void note_running(const QueryInfo *query, void *id) {
    if (query->run.state == RUN_EXECUTING) memcpy(id, query->run.query_id, QUERY_ID_SIZE);
}

TEST(another_thread_cancels_a_statement_by_its_request_or_its_id) {
    Fixture *f = *state;
    for (int by_id = 0; by_id < 2; by_id++) {
        Request *request = prepare(f, ENDLESS);
        SCOPED_ARENA(arena);
        char id[QUERY_ID_SIZE] = "";
        pthread_t thread;
        assert_true(thread_start(&thread, execute, request));
        while (!*id) {
            sched_yield();
            registry_each(f->firn->registry, note_running, id);
        }
        assert_string_equal(registry_find(f->firn->registry, &arena, id)->run.query.text, ENDLESS);
        if (by_id)
            assert_true(registry_cancel(f->firn->registry, id));
        else
            request_cancel(request);
        pthread_join(thread, NULL);
        const QueryInfo *ended = registry_find(f->firn->registry, &arena, id);
        assert_int_equal(ended->run.state, RUN_FAILED);
        assert_int_equal(ended->run.error_code, SQL_CANCELLED);
        assert_false(registry_cancel(f->firn->registry, id));
        request_close(request);
    }
}

TEST(the_registry_keeps_the_last_thousand) {
    Fixture *f = *state;
    Request *first = prepare(f, "SELECT * FROM VALUES (1), (2)");
    SCOPED_ARENA(arena);
    assert_true(request_execute(first));
    for (int i = 1; i < RECENT_QUERIES; i++) fixture_run(f, "SELECT 1");
    const QueryInfo *info = registry_find(f->firn->registry, &arena, first->query_id);
    assert_true(info && info->run.query.rows == 2 && same(info->run.query.user, "owner"));
    fixture_run(f, "SELECT 1");
    assert_null(registry_find(f->firn->registry, &arena, first->query_id));
    request_close(first);
}

int test_client(void) {
    const struct CMUnitTest tests[] = {WITH_ENGINE(a_prepared_statement_runs_with_each_set_of_values_and_gives_batches),
                                       WITH_ENGINE(describing_gives_the_columns_and_runs_nothing),
                                       WITH_ENGINE(an_error_has_snowflakes_number_and_sqlstate),
                                       WITH_ENGINE(a_user_connects_only_with_a_role_that_they_hold),
                                       WITH_ENGINE(another_thread_cancels_a_statement_by_its_request_or_its_id),
                                       WITH_ENGINE(the_registry_keeps_the_last_thousand)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
