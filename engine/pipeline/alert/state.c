// An alert's state: whether it is started, what it watches, and when it is next due.
#include "base/syntax/lexer.h"
#include "pipeline/alert/alert.h"
#include "pipeline/schedule/schedule.h"
#include "session/access.h"
#include "sql/bind/binder.h"

bool alert_check(Job *job, const Object *alert) {
    const char *schedule = STATE_GET(AlertState, &job->catalog, alert->id, SCHEDULE),
               *config = STATE_GET(AlertState, &job->catalog, alert->id, CONFIG);
    TRY(!schedule || schedule_parse(&job->firn->zones, schedule, &(Schedule){0}, job->error));
    if (!config || json_parse(job->arena, text_of(config), &(Text){0}, job->error)) return true;
    error_prefix(job->error, "CONFIG: ");
    return false;
}

bool alert_find_watched(Job *job, const Object *alert, IdList *tables) {
    Binder binder;
    Relation relation;
    binder_start(&binder, job);
    binder.describing = true;
    Context saved = binder_enter(&binder, alert);
    const Statement *s = parse_only_statement(
        job->arena, source_of(STATE_GET(AlertState, &job->catalog, alert->id, condition)), NULL, job->error);
    bool ok = s && (s->kind != STATEMENT_QUERY || bind_query(&binder, s->select.query, &relation));
    binder_leave(&binder, saved);
    if (!ok) {
        error_nest(job->error, "the condition of", name_text(job->arena, alert->name));
        return false;
    }
    *tables = binder.plan.tables;
    return (tables->count && !binder.plan.streams.count) ||
           JOB_FAIL(job, NOWHERE,
                    "an alert with no SCHEDULE runs on new data, so its condition must be a query of a table or view");
}

void alert_watch(const Catalog *catalog, int64_t alert, IdList tables) {
    link_clear(catalog, alert, LINK_WATCHES);
    FOR_EACH (table, tables) link_add(catalog, alert, LINK_WATCHES, *table);
    object_touch(catalog, alert);
}

bool alert_resume(Job *job, const Object *alert) {
    const Catalog *catalog = &job->catalog;
    IdList watched = {0};
    TRY(access_require(job, alert, "OPERATE", NOWHERE) &&
        (STATE_HAS(AlertState, catalog, alert->id, SCHEDULE) || alert_find_watched(job, alert, &watched)));
    alert_watch(catalog, alert->id, watched);
    if (object_is_started(catalog, alert->id)) return true;
    STATE_SET(StartState, catalog, alert->id, resumed, job->now);
    offset_save(catalog, alert, (Offset){job->state.version});
    STATE_SET(StartState, catalog, alert->id, failures, 0);
    STATE_CLEAR(StartState, catalog, alert->id, reason);
    return true;
}

bool alert_suspend(Job *job, const Object *alert) {
    TRY(access_require(job, alert, "OPERATE", NOWHERE));
    object_suspend(&job->catalog, alert->id, job->now, SUSPENDED_BY_USER);
    // Even if its failures have suspended it already, this says that they are known.
    STATE_SET(StartState, &job->catalog, alert->id, suspended, job->now);
    STATE_SET_ENUM(StartState, &job->catalog, alert->id, reason, SUSPENDED_BY_USER);
    return true;
}

static bool has_new_rows(const Catalog *catalog, const Object *alert) {
    IdList tables = link_targets(catalog, alert->id, LINK_WATCHES);
    int64_t seen = offset_load(catalog, alert).version;
    FOR_EACH (table, tables)
        if (mark_at(catalog, *table, LATEST).last_row > mark_at(catalog, *table, seen).last_row) return true;
    return false;
}

int64_t alert_next_run(Firn *firn, const Catalog *catalog, const Object *alert, int64_t after) {
    if (!object_is_alive(catalog, alert) || !object_is_started(catalog, alert->id)) return NEVER;
    const char *text = STATE_GET(AlertState, catalog, alert->id, SCHEDULE);
    Schedule schedule;
    if (!text) return has_new_rows(catalog, alert) ? after : NEVER;
    return schedule_parse(&firn->zones, text, &schedule, &(Error){0})
               ? schedule_next(&schedule, STATE_GET(StartState, catalog, alert->id, resumed), after)
               : NEVER;
}
