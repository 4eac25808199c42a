// One row for each history says how it is kept.
#include "store/run_history.h"

#include "store/db.h"

const char *const RUN_STATES[] = {
    [RUN_NONE] = "SCHEDULED",
    [RUN_EXECUTING] = "EXECUTING",
    [RUN_SUCCEEDED] = "SUCCEEDED",
    [RUN_FAILED] = "FAILED",
    [RUN_CANCELLED] = "CANCELLED",
    [RUN_SKIPPED] = "SKIPPED",
    [RUN_UNREACHED] = "SKIPPED",
    [RUN_AUTO_SUSPENDED] = "FAILED_AND_AUTO_SUSPENDED",
    [RUN_UPSTREAM_FAILED] = "UPSTREAM_FAILED",
    [RUN_CONDITION_FALSE] = "CONDITION_FALSE",
    [RUN_CONDITION_FAILED] = "CONDITION_FAILED",
    [RUN_ACTION_FAILED] = "ACTION_FAILED",
    [RUN_TRIGGERED] = "TRIGGERED",
};

static const struct {
    int64_t kept_for;
    const char *last_state;
    const char *outcomes;    // newest first: whether each run succeeded, when it ended, and its error
    const char *has_expired; // it looks at the first row alone, so that an idle sweep costs little
    const char *deletions[2];
} HISTORIES[] = {
    [TASK_RUNS] =
        {
            .kept_for = 365 * DAY,
            .last_state = "SELECT state FROM task_runs WHERE task = ? ORDER BY id DESC LIMIT 1",
            .outcomes = "SELECT state = 'SUCCEEDED', completed, error_message FROM task_runs"
                        " WHERE task = ? AND (state = 'SUCCEEDED' OR state GLOB 'FAILED*') ORDER BY id DESC",
            .has_expired = "SELECT scheduled AND scheduled < ? FROM graph_runs ORDER BY id LIMIT 1",
            .deletions = {"DELETE FROM task_runs WHERE graph_run IN (SELECT +id FROM graph_runs WHERE scheduled < ?)",
                          "DELETE FROM graph_runs WHERE scheduled < ?"},
        },
    [ALERT_RUNS] =
        {
            .kept_for = 7 * DAY,
            .last_state = "SELECT state FROM alert_runs WHERE alert = ? ORDER BY id DESC LIMIT 1",
            .outcomes =
                "SELECT error_code = 0, completed, error_message FROM alert_runs WHERE alert = ? ORDER BY id DESC",
        },
    [REFRESH_RUNS] =
        {
            .kept_for = 7 * DAY,
            .last_state = "SELECT state FROM refreshes WHERE object = ? ORDER BY id DESC LIMIT 1",
            .has_expired = "SELECT (SELECT data_time FROM refreshes ORDER BY id LIMIT 1) < ?1"
                           " OR EXISTS (SELECT 1 FROM descriptions WHERE valid_to BETWEEN 1 AND ?1)",
            .deletions = {"DELETE FROM refreshes WHERE data_time < ?",
                          "DELETE FROM descriptions WHERE valid_to BETWEEN 1 AND ?"},
        },
    [LOAD_RUNS] =
        {
            .kept_for = 14 * DAY,
            .has_expired = "SELECT time < ? FROM loads ORDER BY id LIMIT 1",
            .deletions = {"DELETE FROM loads WHERE time < ?", "DELETE FROM copy_errors WHERE time < ?"},
        },
};

RunState run_state_parse(const char *name) {
    for (int state = 0; state < COUNT_OF(RUN_STATES); state++)
        if (same(RUN_STATES[state], name)) return (RunState)state;
    return RUN_FAILED; // only a damaged store has another name
}

void record_cursor_close(RecordCursor *cursor) {
    db_query_close(&cursor->query);
}

const char *runs_last_state_name(const Catalog *catalog, RunHistory history, int64_t object) {
    assert(HISTORIES[history].last_state);
    SCOPED_QUERY(query, catalog->db, HISTORIES[history].last_state, INT(object));
    return db_next(&query) ? db_text(&query, 0, catalog->arena) : NULL;
}

Streak runs_streak(const Catalog *catalog, RunHistory history, int64_t object) {
    assert(HISTORIES[history].outcomes);
    Streak streak = {0};
    SCOPED_QUERY(runs, catalog->db, HISTORIES[history].outcomes, INT(object));
    while (!streak.succeeded && db_next(&runs)) {
        if (db_int(&runs, 0)) {
            streak.succeeded = db_int(&runs, 1);
        } else if (!streak.failures++) {
            streak.failed = db_int(&runs, 1);
            streak.reason = db_text(&runs, 2, catalog->arena);
        }
    }
    return streak;
}

int64_t runs_kept_since(RunHistory history, int64_t now) {
    return now - HISTORIES[history].kept_for;
}

static bool has_expired(const Catalog *catalog, RunHistory history, int64_t now) {
    const char *sql = HISTORIES[history].has_expired;
    return sql && DB_RUN(catalog->db, sql, INT(runs_kept_since(history, now)));
}

bool runs_have_expired(const Catalog *catalog, int64_t now) {
    for (RunHistory history = 0; history < COUNT_OF(HISTORIES); history++)
        if (has_expired(catalog, history, now)) return true;
    return false;
}

void runs_delete_expired(const Catalog *catalog, int64_t now) {
    for (RunHistory history = 0; history < COUNT_OF(HISTORIES); history++) {
        if (!has_expired(catalog, history, now)) continue;
        for (int i = 0; i < COUNT_OF(HISTORIES[history].deletions); i++)
            DB_RUN(catalog->db, HISTORIES[history].deletions[i], INT(runs_kept_since(history, now)));
    }
}
