// Reads and writes the table `runs`. Its first columns are what every run has, and the rest hold its kind's details.
#include "store/run_history.h"

#include "store/parts.h"
#include "store/records.h"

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
    [RUN_PARTIALLY_LOADED] = "PARTIALLY_LOADED",
    [RUN_CONDITION_FALSE] = "CONDITION_FALSE",
    [RUN_CONDITION_FAILED] = "CONDITION_FAILED",
    [RUN_ACTION_FAILED] = "ACTION_FAILED",
    [RUN_TRIGGERED] = "TRIGGERED",
};

const char *const RUN_ORIGINS[QUERY_RUN][RUN_ORIGIN_COUNT] = {
    [GRAPH_RUN] = {NULL, "SCHEDULE", "TRIGGER", "EXECUTE_TASK", "MANUAL RETRY", "AUTOMATIC RETRY"},
    [ALERT_RUN] = {NULL, "SCHEDULE", "TRIGGER", "EXECUTE ALERT"},
    [REFRESH_RUN] = {[BY_SCHEDULE] = "SCHEDULED", [BY_HAND] = "MANUAL", [BY_CREATION] = "CREATION"},
};

const char *const REFRESH_ACTIONS[] = {NULL, "NO_DATA", "INCREMENTAL", "FULL", "REINITIALIZE", "CUSTOM_INCREMENTAL"};

// The member of a RunRecord that a column holds.
typedef struct {
    enum { UNUSED, AS_ENUM, AS_NUMBER, AS_TEXT } type;
    size_t offset;
} Member;

#define TYPE_OF(member) _Generic((RunRecord){0}.member, unsigned : AS_ENUM, int64_t : AS_NUMBER, const char * : AS_TEXT)
#define MEMBER(member)                                                                                                 \
    { TYPE_OF(member), offsetof(RunRecord, member) }
#define COMMON                                                                                                         \
    MEMBER(kind), MEMBER(id), MEMBER(object), MEMBER(parent), MEMBER(name), MEMBER(origin), MEMBER(scheduled),         \
        MEMBER(started), MEMBER(state), MEMBER(completed), MEMBER(query_id), MEMBER(error_code), MEMBER(error_message)

enum { ID_COLUMN = 1, RUN_COLUMNS = 22 };

// The order of each kind's members is part of the store's format.
static const Member LAYOUTS[][RUN_COLUMNS] = {
    [GRAPH_RUN] = {COMMON, MEMBER(graph.owner), MEMBER(graph.database), MEMBER(graph.schema), MEMBER(graph.group),
                   MEMBER(graph.config), MEMBER(graph.attempt), MEMBER(graph.version), MEMBER(graph.first_scheduled),
                   MEMBER(graph.next_scheduled)},
    [TASK_RUN] = {COMMON, MEMBER(task.body), MEMBER(task.condition), MEMBER(task.size), MEMBER(task.return_value),
                  MEMBER(task.elapsed)},
    [ALERT_RUN] = {COMMON, MEMBER(alert.condition_id)},
    [REFRESH_RUN] = {COMMON, MEMBER(refresh.action), MEMBER(refresh.reason), MEMBER(refresh.target),
                     MEMBER(refresh.lag), MEMBER(refresh.elapsed), MEMBER(refresh.inserted), MEMBER(refresh.deleted)},
    [LOAD_RUN] = {COMMON, MEMBER(load.path), MEMBER(load.location), MEMBER(load.size), MEMBER(load.parsed),
                  MEMBER(load.loaded), MEMBER(load.errors), MEMBER(load.error_limit), MEMBER(load.column),
                  MEMBER(load.line)},
    [QUERY_RUN] = {COMMON, MEMBER(query.text), MEMBER(query.user), MEMBER(query.warehouse), MEMBER(query.tag),
                   MEMBER(query.session), MEMBER(query.secret_of), MEMBER(query.rows), MEMBER(query.elapsed)},
};

static void *member_of(const RunRecord *run, Member member) {
    return (char *)run + member.offset;
}

RunRecord run_record_copy(Arena *arena, const RunRecord *run) {
    RunRecord copy = *run;
    for (int i = 0; i < RUN_COLUMNS; i++) {
        Member member = LAYOUTS[run->kind][i];
        if (member.type != AS_TEXT) continue;
        const char **text = member_of(&copy, member);
        *text = arena_text(arena, *text);
    }
    return copy;
}

static DbArgument argument_of(const RunRecord *run, Member member) {
    switch (member.type) {
    case AS_ENUM: return INT(*(unsigned *)member_of(run, member));
    case AS_NUMBER: return INT(*(int64_t *)member_of(run, member));
    case AS_TEXT: return STR(*(const char **)member_of(run, member));
    default: return STR(NULL);
    }
}

int64_t run_save(const Catalog *catalog, const RunRecord *run) {
    assert(run->kind != QUERY_RUN && !ONE_OF(run->state, RUN_NONE, RUN_UNREACHED));
    int64_t id = run->id ? run->id : store_next_id(catalog->write->store, RUNS);
    DbArgument arguments[RUN_COLUMNS + 1] = {0};
    for (int i = 0; i < RUN_COLUMNS; i++) arguments[i] = argument_of(run, LAYOUTS[run->kind][i]);
    arguments[ID_COLUMN] = INT(id);
    record_put(catalog->db, RUNS, arguments);
    return id;
}

int64_t runs_last_id(Db *db) {
    int64_t last = 0;
    for (RunKind kind = 0; kind < QUERY_RUN; kind++) {
        int64_t id = DB_RUN(db, "SELECT max(id) FROM runs WHERE kind = ?", INT(kind));
        last = MAX(last, id);
    }
    return last;
}

_Static_assert(GRAPH_RUN == 0 && RUN_EXECUTING == 1 && RUN_SUCCEEDED == 2,
               "the partial indexes of store/format.c name them by number");

// The kind and the states are spelt out, since SQLite chooses a partial index by the text alone. Without
// likely(), it would take all the runs of a kind for a few, and read them in place of an index.
RecordCursor runs_search(const Catalog *catalog, RunSearch search) {
    SCOPED_BUFFER(sql);
    buffer_printf(&sql, "likely(kind = %d)", search.kind);
    if (search.id) buffer_text(&sql, " AND id = ?1");
    if (search.object) buffer_text(&sql, " AND object = ?2");
    if (search.parent) buffer_text(&sql, " AND parent > 0 AND parent = ?3");
    if (search.origin) buffer_printf(&sql, " AND origin = %d", search.origin);
    if (search.start) buffer_text(&sql, " AND scheduled >= ?4");
    if (search.end) buffer_text(&sql, " AND scheduled <= ?5");
    if (search.completed_since) buffer_text(&sql, " AND completed >= ?6");
    if (search.name) buffer_text(&sql, " AND ifnull(name = ?7 COLLATE nocase, 1)");
    if (__builtin_popcount(search.states) == 1)
        buffer_printf(&sql, " AND state = %d", __builtin_ctz(search.states));
    else if (search.states)
        buffer_printf(&sql, " AND (1 << state) & %u", search.states);
    const DbArgument *arguments =
        DB_ARGUMENTS(INT(search.id), INT(search.object), INT(search.parent), INT(search.start), INT(search.end),
                     INT(search.completed_since), STR(search.name));
    if (search.order != LAST_SCHEDULED_FIRST) {
        RecordOrder order = search.order == OLDEST_FIRST ? BY_KEY : BY_KEY_DESCENDING;
        return records_where(catalog->db, RUNS, order, buffer_string(&sql), arguments);
    }
    // A task's run is recorded as its transaction ends, so none reads its own.
    assert(search.kind == TASK_RUN);
    const char *query = arena_printf(catalog->arena, "SELECT * FROM runs WHERE %s ORDER BY scheduled DESC, id DESC",
                                     buffer_string(&sql));
    return (RecordCursor){.committed = db_query(catalog->db, query, arguments)};
}

bool runs_next(RecordCursor *cursor, RunRecord *run) {
    const DbQuery *query = records_next(cursor);
    if (!query) return false;
    *run = (RunRecord){.kind = (RunKind)db_int(query, 0)};
    for (int i = 0; i < RUN_COLUMNS; i++) {
        Member member = LAYOUTS[run->kind][i];
        if (member.type == AS_ENUM) *(unsigned *)member_of(run, member) = (unsigned)db_int(query, i);
        if (member.type == AS_NUMBER) *(int64_t *)member_of(run, member) = db_int(query, i);
        if (member.type == AS_TEXT) *(const char **)member_of(run, member) = db_string(query, i);
    }
    // They index tables of names, and a damaged store may hold any number.
    if (run->state >= RUN_STATE_COUNT) run->state = RUN_FAILED;
    if (run->origin >= RUN_ORIGIN_COUNT) run->origin = BY_UNKNOWN;
    if (run->kind == REFRESH_RUN && run->refresh.action >= REFRESH_ACTION_COUNT) run->refresh.action = ACTION_NONE;
    return true;
}

RunRecord runs_find(const Catalog *catalog, RunSearch search) {
    SCOPED_RECORDS(runs, runs_search(catalog, search));
    RunRecord run;
    return runs_next(&runs, &run) ? run_record_copy(catalog->arena, &run) : (RunRecord){0};
}

const char *runs_last_state_name(const Catalog *catalog, RunKind kind, int64_t object) {
    RunRecord last = runs_find(catalog, (RunSearch){kind, .object = object});
    return last.id ? RUN_STATES[last.state] : NULL;
}

Streak runs_streak(const Catalog *catalog, RunKind kind, int64_t object) {
    Streak streak = {0};
    RunSearch search = {kind, .object = object, .states = RUN_SUCCESSES | RUN_FAILURES};
    SCOPED_RECORDS(runs, runs_search(catalog, search));
    for (RunRecord run; !streak.succeeded && runs_next(&runs, &run);) {
        if (STATE_BIT(run.state) & RUN_SUCCESSES) {
            streak.succeeded = run.completed;
        } else if (!streak.failures++) {
            streak.failed = run.completed;
            streak.reason = arena_text(catalog->arena, run.error_message);
        }
    }
    return streak;
}

int64_t runs_kept_since(RunKind kind, int64_t now) {
    static const int days[] = {
        [GRAPH_RUN] = 365, [TASK_RUN] = 365, [ALERT_RUN] = 7, [REFRESH_RUN] = 7, [LOAD_RUN] = 14};
    return now - days[kind] * DAY;
}

// An alert's status tells of its last runs however long ago they were. So its history is counted back from the newest
// of them, and not from now. ?1 is the kind, ?2 the time that it is kept since, and ?3 now.
#define SPARED                                                                                                         \
    "(kind = 2 AND scheduled < ?2 AND scheduled + (?3 - ?2) >="                                                        \
    " (SELECT completed FROM runs WHERE likely(kind = 2) AND object = r.object ORDER BY id DESC LIMIT 1))"
_Static_assert(ALERT_RUN == 2, "SPARED names it by number");

// It looks at the first run alone, so that an idle sweep costs little.
static bool has_expired(const Catalog *catalog, RunKind kind, int64_t now) {
    int64_t since = runs_kept_since(kind, now);
    if (kind == REFRESH_RUN &&
        DB_RUN(catalog->db, "SELECT 1 FROM descriptions WHERE valid_to BETWEEN 1 AND ?", INT(since)))
        return true;
    return DB_RUN(catalog->db,
                  "SELECT scheduled < ?2 FROM runs r WHERE kind = ?1 AND NOT " SPARED " ORDER BY id LIMIT 1", INT(kind),
                  INT(since), INT(now));
}

bool runs_have_expired(const Catalog *catalog, int64_t now) {
    for (RunKind kind = 0; kind < QUERY_RUN; kind++)
        if (has_expired(catalog, kind, now)) return true;
    return false;
}

void runs_delete_expired(const Catalog *catalog, int64_t now) {
    Db *db = catalog->db;
    for (RunKind kind = 0; kind < QUERY_RUN; kind++) {
        if (!has_expired(catalog, kind, now)) continue;
        int64_t since = runs_kept_since(kind, now);
        DB_RUN(db, "DELETE FROM runs AS r WHERE kind = ?1 AND scheduled < ?2 AND NOT " SPARED, INT(kind), INT(since),
               INT(now));
        if (kind == REFRESH_RUN) DB_RUN(db, "DELETE FROM descriptions WHERE valid_to BETWEEN 1 AND ?", INT(since));
        if (kind == LOAD_RUN) DB_RUN(db, "DELETE FROM copy_errors WHERE time < ?", INT(since));
    }
}
