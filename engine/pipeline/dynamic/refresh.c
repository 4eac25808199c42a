// Refreshes a table after those that it reads, and records how each went.
#include "pipeline/dynamic/refresh.h"

#include "base/syntax/lexer.h"
#include "session/access.h"
#include "session/locking.h"
#include "session/system_job.h"
#include "sql/bind/disclosure.h"

#include <inttypes.h>

typedef struct {
    Job *job;
    RunOrigin origin;
    Map outcomes; // by table
    int refreshed;
} Round;

typedef struct {
    Definition definition;
    Outcome *outcome;
} Attempt;

static bool describe(void *attempt) {
    return definition_bind(&((Attempt *)attempt)->definition, true);
}

static bool update(void *context) {
    Attempt *attempt = context;
    return maintain(&attempt->definition, attempt->outcome);
}

static void record(Round *round, const Object *table, Outcome *outcome) {
    Job *job = round->job;
    const Catalog *catalog = &job->catalog;
    bool failed = outcome->error.code;
    bool counted = outcome->state == RUN_FAILED && round->origin == BY_SCHEDULE;
    int64_t failures = failed ? STATE_GET(DynamicState, catalog, table->id, failures) + counted : 0;
    if (!materialized_view_of(catalog, table)) history_add_refresh(job, table, round->origin, outcome);
    STATE_SET(DynamicState, catalog, table->id, attempted, job->now);
    STATE_SET(DynamicState, catalog, table->id, elapsed, outcome->elapsed);
    STATE_SET(DynamicState, catalog, table->id, failures, failures);
    STATE_SET(DynamicState, catalog, table->id, last_error, failed ? outcome->error.message : NULL);
    if (!failed) STATE_SET(DynamicState, catalog, table->id, data_time, job->now);
    if (counted && failures >= FAILURE_LIMIT) suspend_because(job, table, SUSPENDED_BY_ERRORS);
    round->refreshed += !failed;
    job->firn->journal.counters[failed ? COUNT_REFRESHES_FAILED : COUNT_REFRESHES]++;
    if (failed)
        journal_add(&job->firn->journal, job->now, "dynamic table %s %s: %s", table->name, RUN_STATES[outcome->state],
                    outcome->error.message);
}

static const Outcome *refresh(Round *round, const Object *table, const struct Refreshing *reader);

// The job is that of the table's owner. Those who monitor only this table are not to see the error of the other.
static bool fail_upstream(Job *job, const Object *source, Error cause) {
    if (!access_can_see(job, source)) return FAIL(job->error, ECANCELED, "a table beneath it failed to refresh");
    error_set(&cause, EINVAL, NOWHERE, "%s", run_error_shown(job, source, cause.message));
    error_mark_confidential(&cause);
    return FAIL(job->error, ECANCELED, "%s, which it reads, failed to refresh: %s", name_text(job->arena, source->name),
                cause.message);
}

static bool refresh_sources(Round *round, Definition *definition, bool *ok) {
    Job *job = round->job;
    if (scheduler_is_off(&job->catalog, definition->table->id)) return true;
    FOR_EACH (id, definition->sources) {
        const Object *source = object_get(&job->catalog, *id);
        if (!source || source->kind != KIND_DYNAMIC_TABLE || scheduler_is_off(&job->catalog, *id)) continue;
        const Outcome *outcome = refresh(round, source, &definition->link);
        TRY(outcome);
        if (!outcome->error.code) continue;
        *ok = fail_upstream(&definition->job, source, outcome->error);
        return true;
    }
    return true;
}

// The tables, and the dynamic tables above them. They are locked before any work that a wait would undo.
static bool lock_with_sources(Job *job, IdList tables) {
    SCOPED_MAP(seen);
    IdList all = {0};
    FOR_EACH (id, tables)
        if (map_add(&seen, KEY_OF(*id))) PUSH(job->arena, all, *id);
    for (int i = 0; i < all.count; i++) {
        IdList sources =
            scheduler_is_off(&job->catalog, all.items[i]) ? (IdList){0} : dynamic_sources(&job->catalog, all.items[i]);
        FOR_EACH (id, sources)
            if (map_add(&seen, KEY_OF(*id))) PUSH(job->arena, all, *id);
    }
    return job_lock_all(job, all, TO_CHANGE);
}

static bool attempt_all(Round *round, Attempt *attempt) {
    Definition *definition = &attempt->definition;
    Outcome *outcome = attempt->outcome;
    bool ok;
    TRY(job_attempt(&definition->job, describe, attempt, &ok));
    bool described = ok;
    if (ok) TRY(refresh_sources(round, definition, &ok));
    outcome->state = described && !ok ? RUN_UPSTREAM_FAILED : RUN_FAILED;
    int64_t started = time_steady();
    if (ok) TRY(job_attempt(&definition->job, update, attempt, &ok));
    outcome->elapsed = time_steady() - started;
    if (ok) {
        outcome->state = RUN_SUCCEEDED;
        return true;
    }
    if (round->job->error->at.line) error_nest(round->job->error, "the definition of", definition->table->name);
    outcome->error = *round->job->error;
    return true;
}

static const Outcome *refresh(Round *round, const Object *table, const struct Refreshing *reader) {
    Attempt attempt = {.outcome = map_get(&round->outcomes, KEY_OF(table->id))};
    if (attempt.outcome) return attempt.outcome;
    attempt.outcome = NEW(round->job->arena, Outcome);
    // A view may have come to read a table since the locks were chosen.
    TRY(job_lock(round->job, table->id, TO_CHANGE));
    definition_start(&attempt.definition, round->job, table, reader);
    bool ok = attempt_all(round, &attempt);
    definition_finish(&attempt.definition);
    TRY(ok);
    record(round, table, attempt.outcome);
    return *map_slot(&round->outcomes, KEY_OF(table->id)) = attempt.outcome;
}

bool refresh_together(Job *job, IdList tables, RunOrigin origin, Outcome *outcome) {
    TRY(job_claim_last(job) && lock_with_sources(job, tables));
    Round round = {.job = job, .origin = origin};
    const Outcome *last = outcome;
    job->now = clock_now(&job->firn->clock); // the locks may have been long in coming
    for (int i = 0; last && i < tables.count; i++) {
        const Object *table = object_get(&job->catalog, tables.items[i]);
        if (object_is_alive(&job->catalog, table)) last = refresh(&round, table, NULL);
    }
    map_free(&round.outcomes);
    TRY(last);
    *outcome = *last;
    outcome->refreshed = round.refreshed;
    return true;
}

typedef struct {
    Job *job;
    ChooseTables *choose;
    int64_t id;
    RunOrigin origin;
    Outcome *outcome;
} Choice;

static bool try_chosen(void *context) {
    const Choice *choice = context;
    Job *job = choice->job;
    return job_write_rows(job) &&
           refresh_together(job, choice->choose(job, choice->id), choice->origin, choice->outcome);
}

bool refresh_chosen(Job *job, ChooseTables *choose, int64_t id, RunOrigin origin, Outcome *outcome) {
    return job_run_claiming(job, try_chosen, &(Choice){job, choose, id, origin, outcome});
}

static IdList just(Job *job, int64_t id) {
    IdList tables = {0};
    PUSH(job->arena, tables, id);
    return tables;
}

bool dynamic_refresh(Execution *execution, const Object *table) {
    Job *job = execution->job;
    Outcome outcome = {0};
    TRY(access_require(job, table, "OPERATE", NOWHERE) && refresh_chosen(job, just, table->id, BY_HAND, &outcome));
    if (outcome.state == RUN_NONE)
        return FAIL(job->error, ENOENT, "%s was dropped before its refresh", name_text(job->arena, table->name));
    const char *message = outcome.error.code ? run_error_shown(job, table, outcome.error.message) : NULL;
    if (message)
        return job_settle(job, true) &&
               FAIL(job->error, ECANCELED, "the refresh of %s failed: %s", name_text(job->arena, table->name), message);
    const char *statistics =
        outcome.action == ACTION_NO_DATA
            ? "No new data"
            : arena_printf(job->arena, "{\"insertedRows\":%" PRId64 ",\"copiedRows\":0,\"deletedRows\":%" PRId64 "}",
                           outcome.inserted, outcome.deleted);
    return give_row(execution, fields_parse(job->arena, "dt_name statistics refreshed_dt_count:i data_timestamp:t"),
                    (Value[]){value_string(object_full_name(&job->catalog, table)), value_string(statistics),
                              value_int(outcome.refreshed), value_int(job->now)});
}
