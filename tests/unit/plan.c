// Plans, and their deltas.
#include "unit.h"

#include "sql/delta/delta.h"
#include "sql/plan/print.h"

typedef struct {
    Job job;
    Binder binder;
    Relation relation;
} Bound;

static void bind_text(Fixture *f, Bound *bound, const char *sql) {
    Job *job = &bound->job;
    assert_true(session_enter(f->session, &f->waiter, &f->error));
    job_start(job, f->session, &f->waiter, &f->error);
    binder_start(&bound->binder, job);
    const Statement *s = parse_only_statement(job->arena, source_of(sql), NULL, job->error);
    if (!s || !job_read(job) || !bind_query(&bound->binder, s->select.query, &bound->relation))
        fail_msg("%s", f->error.message);
}

static void free_bound(Fixture *f, Bound *bound) {
    assert_true(job_finish(&bound->job, true));
    session_leave(f->session);
}

static void assert_has_line(Fixture *f, const char *sql, const char *want) {
    Bound bound;
    PlanLines lines = {0};
    bool found = false;
    bind_text(f, &bound, sql);
    plan_print(&bound.binder.plan, bound.relation.rel, 0, &lines);
    FOR_EACH (line, lines) found |= same(line->text + strspn(line->text, " "), want);
    if (!found) fail_msg("the plan of %s lacks: %s", sql, want);
    free_bound(f, &bound);
}

TEST(constants_are_folded_and_a_right_join_is_a_left_one) {
    fixture_run(*state, "CREATE TABLE t (a INT, b INT)");
    fixture_run(*state, "CREATE TABLE u (c INT)");
    assert_has_line(*state, "SELECT a FROM t WHERE b > LENGTH('abc') * 2", "Filter (T.B > 6)");
    assert_has_line(*state, "SELECT a FROM t RIGHT JOIN u ON a = c", "LeftJoin ON (T.A = U.C)");
}

// The first column of the rows, sorted.
static const char *first_values(Arena *arena, const Rows *rows) {
    int counts[100] = {0};
    const char *text = "";
    SCOPED_CURSOR(cursor, rows);
    Value *row = NEW_ARRAY(arena, Value, rows->fields.count);
    while (row_cursor_next(&cursor, row, &(Error){0}) == STEP_ROW) counts[row[0].null ? 0 : (int)row[0].n]++;
    for (int n = 0; n < COUNT_OF(counts); n++)
        while (counts[n]--) text = arena_printf(arena, "%s%s%d", text, *text ? " " : "", n);
    return text;
}

// Of the last two commits. NULL is written 0.
static void assert_delta(Fixture *f, const char *sql, const char *removed, const char *added) {
    Bound bound;
    Rows *sides[2];
    bind_text(f, &bound, sql);
    int64_t now = bound.job.state.version;
    Delta *delta = delta_new(&bound.binder, bound.relation.rel, (Span){{now - 2}, now}, 0);
    assert_null(delta_obstacle(delta));
    assert_true(delta_sides(delta, INT64_MAX, sides));
    assert_string_equal(first_values(bound.job.arena, sides[OLD]), removed);
    assert_string_equal(first_values(bound.job.arena, sides[NEW]), added);
    free_bound(f, &bound);
}

TEST(a_delta_has_the_rows_that_changed_and_no_others) {
    fixture_run(*state, "CREATE TABLE t AS SELECT * FROM (VALUES (1, 10), (1, 11), (2, 20), (3, 30)) v (k, n)");
    fixture_run(*state, "CREATE TABLE u AS SELECT * FROM (VALUES (1, 5), (3, 7)) v (k, m)");
    fixture_run(*state, "DELETE FROM t WHERE n = 10");
    fixture_run(*state, "INSERT INTO u VALUES (2, 6)");
    assert_delta(*state, "SELECT n FROM t WHERE k > 1", "", "");
    assert_delta(*state, "SELECT n + m FROM t JOIN u USING (k)", "15", "26");
    assert_delta(*state, "SELECT m FROM t LEFT JOIN u USING (k)", "0 5", "6");
    assert_delta(*state, "SELECT SUM(n) FROM t GROUP BY k", "21", "11");
    assert_delta(*state, "SELECT n FROM t QUALIFY ROW_NUMBER() OVER (PARTITION BY k ORDER BY n) = 1", "10", "11");
    assert_delta(*state, "SELECT n FROM t WHERE NOT EXISTS (SELECT 1 FROM u WHERE u.k = t.k)", "20", "");
}

TEST(what_has_no_delta_is_named) {
    Bound bound;
    fixture_run(*state, "CREATE TABLE t (n INT)");
    bind_text(*state, &bound, "SELECT n FROM t LIMIT 1");
    assert_string_equal(delta_obstacle(delta_new(&bound.binder, bound.relation.rel, (Span){0}, 0)), "LIMIT");
    free_bound(*state, &bound);
}

int test_plan(void) {
    const struct CMUnitTest tests[] = {WITH_ENGINE(constants_are_folded_and_a_right_join_is_a_left_one),
                                       WITH_ENGINE(a_delta_has_the_rows_that_changed_and_no_others),
                                       WITH_ENGINE(what_has_no_delta_is_named)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
