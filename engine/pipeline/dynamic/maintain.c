// One table's refresh: nothing, its changes, all of it, or its own DML.
#include "pipeline/dynamic/refresh.h"
#include "session/access.h"
#include "sql/bind/materialized.h"
#include "sql/execute/cursor.h"
#include "sql/plan/identity.h"
#include "store/memo.h"

#include <inttypes.h>

static const char *signature_of(Definition *d) {
    const char *signature = plan_signature(&d->binder->plan, d->sources),
               *frozen = STATE_GET(DynamicState, &d->job.catalog, d->table->id, frozen);
    return frozen ? arena_printf(d->job.arena, "%s %s", signature, frozen) : signature;
}

static int64_t moment_of(Definition *d) {
    const char *clock = d->binder->plan.clock;
    if (!same(clock, "CURRENT_DATE")) return clock ? d->job.now : 0;
    return (int64_t)floor_divide(value_local_time(type_of(TYPE_TIMESTAMP_LTZ), &(Value){.n = d->job.now}, d->job.zone),
                                 DAY);
}

typedef struct {
    bool changed, expired, replaced;
    int64_t touched, rows;
} Survey;

static Survey survey(Definition *d, IdList tables) {
    const Catalog *catalog = &d->job.catalog;
    Survey found = {0};
    FOR_EACH (table, tables) {
        ChangeRange range = span_range(catalog, d->link.span, *table);
        found.rows += range.to.row_count;
        found.replaced |= !offset_find(d->link.span.from, *table);
        if (marks_agree(range.from, range.to)) continue;
        bool expired = mark_after(catalog, *table, 0).last_undo > range.from.last_undo;
        found.expired |= expired;
        found.changed = found.changed || expired || d->link.custom || span_has_changes(catalog, d->link.span, *table);
        found.touched += range.to.last_row - range.from.last_row + range.to.last_undo - range.from.last_undo;
    }
    return found;
}

bool definition_is_unchanged(Definition *d) {
    Survey found = survey(d, d->sources);
    return !found.replaced && !found.expired &&
           same(STATE_GET(DynamicState, &d->job.catalog, d->table->id, signature), signature_of(d));
}

static bool run_custom(Definition *d, bool first, Outcome *outcome) {
    Job *job = &d->job;
    IdList followed = d->binder->plan.followed;
    Survey found = survey(d, followed.count ? followed : d->sources);
    if (followed.count &&
        (found.expired || (found.replaced && STATE_GET(DynamicState, &job->catalog, d->table->id, signature))))
        return FAIL(job->error, ESTALE,
                    "the changes since the last refresh are lost, because %s; use CREATE OR REPLACE",
                    found.expired ? "they are past retention" : "a source was replaced");
    if (!first && !found.changed && !found.replaced) return true;
    outcome->action = ACTION_CUSTOM;
    Mark before = mark_at(&job->catalog, d->table->id, LATEST);
    TRY(definition_run_dml(d, NULL));
    Mark after = mark_at(&job->catalog, d->table->id, LATEST);
    outcome->deleted = after.last_undo - before.last_undo;
    outcome->inserted = after.row_count - before.row_count + outcome->deleted;
    return true;
}

Rel *definition_stored_rows(Definition *d, const Table *table) {
    // After a failure of the connection, the table has no columns.
    TRY(db_check(d->job.catalog.db, d->job.error));
    Exprs values = relation_exprs(d->job.arena, &d->relation);
    assert(values.count <= table->columns.count);
    for (int i = 0; i < values.count; i++) {
        Expr *cast = expr_cast(d->binder, values.items[i], table->columns.items[i].type);
        TRY(cast);
        if (cast->kind == EXPR_CALL) cast->name = table->columns.items[i].name;
        values.items[i] = cast;
    }
    return rel_project(&d->binder->plan, d->relation.rel, values);
}

static bool rebuild(Definition *d, Outcome *outcome) {
    Job *job = &d->job;
    TRY(definition_bind(d, false) && definition_choose_mode(d) && definition_set_columns(d));
    int64_t owner = STATE_GET_ENUM(DynamicState, &job->catalog, d->table->id, mode) == MODE_FULL ? 0 : d->table->id;
    Table *table = table_load(&job->catalog, d->table);
    Rel *rel = definition_stored_rows(d, table);
    TRY(rel);
    memos_clear(job->catalog.db, table->id, 1);
    Delta *delta = delta_new(d->binder, rel, (Span){.to = LATEST}, owner);
    Rows *rows = delta_whole(delta), *kept = NULL;
    TRY(rows && (rows = frozen_leave_out(d, table, rows)) &&
        (!frozen_applies(d) || (kept = frozen_row_ids(d, table))) && reconcile(job, table, NULL, rows, kept, outcome));
    STATE_SET(DynamicState, &job->catalog, table->id, rebuild_cost, delta_cost(delta) + rows->count * COST_OF_SEEK);
    STATE_SET(DynamicState, &job->catalog, table->id, rebuild_rows, survey(d, d->sources).rows);
    return !owner || delta_add_indexes(delta_new(d->binder, rel, (Span){0}, owner));
}

// What a rebuild is likely to cost now. A small table has some to spare.
static int64_t budget_for(Definition *d, Survey found) {
    const int64_t least = 100000 * (int64_t)COST_OF_SEEK, most = INT64_MAX / 4;
    const Catalog *catalog = &d->job.catalog;
    double growth = (double)found.rows / (double)MAX(STATE_GET(DynamicState, catalog, d->table->id, rebuild_rows), 1);
    double cost = (double)STATE_GET(DynamicState, catalog, d->table->id, rebuild_cost) * growth;
    return MAX((int64_t)MIN(cost, (double)most), least);
}

// The table was wrong, or the changes are. A rebuild needs neither, so users get the right rows; tests must not go on.
static bool recover(Definition *d, Outcome *outcome) {
    Job *job = &d->job;
    journal_add(&job->firn->journal, job->now, "dynamic table %s is inconsistent, and is rebuilt: %s", d->table->name,
                job->error->message);
    assert(!"a dynamic table is inconsistent");
    outcome->action = ACTION_REINITIALIZE;
    outcome->reason = "the table was inconsistent with the changes of its sources";
    return rebuild(d, outcome);
}

// It gives up, and rebuilds, at the step that would take its cost past that of a rebuild.
static bool apply_changes(Definition *d, Survey found, Outcome *outcome) {
    Job *job = &d->job;
    Table *table = table_load(&job->catalog, d->table);
    Rows *sides[2];
    Rel *rel = definition_bind(d, false) ? definition_stored_rows(d, table) : NULL;
    TRY(rel);
    Delta *delta = delta_new(d->binder, rel, d->link.span, table->id);
    bool ok = delta_sides(delta, budget_for(d, found), sides);
    for (Side side = OLD; ok && side <= NEW; side++) ok = (sides[side] = frozen_leave_out(d, table, sides[side]));
    if (ok && reconcile(job, table, sides[OLD], sides[NEW], NULL, outcome)) return true;
    if (job->error->code == INCONSISTENT) return recover(d, outcome);
    outcome->reason = delta_gave_up(delta);
    return outcome->reason && rebuild(d, outcome);
}

#define MOSTLY_NEW "so many rows changed that rebuilding is cheaper"

static bool is_mostly_new(Survey found) {
    enum { FEW_ROWS = 1000, SHARE = 3 }; // a changed row costs about as much as three that are simply read
    return found.changed && found.touched >= FEW_ROWS && found.touched * SHARE > found.rows;
}

static const char *why_rebuild(Definition *d, Survey found, RefreshMode mode) {

    const Catalog *catalog = &d->job.catalog;
    const char *signature = STATE_GET(DynamicState, catalog, d->table->id, signature);
    if (!signature) return "the table was redefined or cloned";
    if (found.replaced) return "a source was replaced";
    if (strtol(signature, NULL, 10) != DELTA_REVISION) return "firnfs was upgraded";
    if (!same(signature, signature_of(d))) return "a source, view, function, policy or parameter was altered";
    if (STATE_GET(DynamicState, catalog, d->table->id, moment) != moment_of(d)) return "the query filters on the time";
    if (frozen_applies(d) && d->job.now < STATE_GET(DynamicState, catalog, d->table->id, data_time))
        return "the clock went back";
    if (found.expired) return "the changes since the last refresh are past retention";
    return mode == MODE_ADAPTIVE && is_mostly_new(found) ? MOSTLY_NEW : NULL;
}

static bool run_query(Definition *d, bool first, Outcome *outcome) {
    RefreshMode mode = STATE_GET_ENUM(DynamicState, &d->job.catalog, d->table->id, mode);
    Survey found = survey(d, d->sources);
    const char *reason = why_rebuild(d, found, mode);
    bool full = mode == MODE_FULL;
    if (!reason && !found.changed && !d->binder->plan.impure) return true;
    outcome->action = full ? ACTION_FULL : reason && !first ? ACTION_REINITIALIZE : ACTION_INCREMENTAL;
    if (!full && !first) outcome->reason = reason;
    if (reason || full) return rebuild(d, outcome);
    if (!is_mostly_new(found)) return apply_changes(d, found, outcome);
    outcome->reason = MOSTLY_NEW;
    return rebuild(d, outcome);
}

bool maintain(Definition *d, Outcome *outcome) {
    Job *job = &d->job;
    const Catalog *catalog = &job->catalog;
    int64_t id = d->table->id;
    outcome->action = ACTION_NO_DATA;
    TRY((d->link.custom ? run_custom : run_query)(d, !STATE_HAS(DynamicState, catalog, id, data_time), outcome));
    const char *signature = signature_of(d);
    if (!same(signature, STATE_GET(DynamicState, catalog, id, signature))) {
        STATE_SET(DynamicState, catalog, id, signature, signature);
        definition_link(d);
    }
    STATE_SET(DynamicState, catalog, id, moment, moment_of(d));
    definition_save_offset(d, LATEST);
    return true;
}

static bool explain(Definition *d, PlanLines *lines) {
    RefreshMode mode = STATE_GET_ENUM(DynamicState, &d->job.catalog, d->table->id, mode);
    TRY(definition_bind(d, true));
    PUSH(d->job.arena, *lines,
         (PlanLine){arena_printf(d->job.arena, "Refresh %s, %s", object_full_name(&d->job.catalog, d->table),
                                 REFRESH_MODES[mode])});
    if (d->link.custom || mode == MODE_FULL) return plan_explain(&d->binder->plan, d->relation.rel, 1, lines);
    delta_explain(delta_new(d->binder, d->relation.rel, d->link.span, d->table->id), lines);
    return true;
}

bool dynamic_explain(Job *job, const Object *table, PlanLines *lines) {
    Definition definition;
    PlanLines own = {0};
    definition_start(&definition, job, table, NULL);
    bool ok = explain(&definition, &own);
    // The plan was bound for the table's owner, who may see more than one who only operates it.
    bool owns = access_has(job, table, "OWNERSHIP");
    if (definition.job.reads_protected) ok = access_require(job, table, "OWNERSHIP", NOWHERE) && ok;
    FOR_EACH (line, own)
        PUSH(job->arena, *lines, (PlanLine){arena_text(job->arena, line->text), owns ? line->estimate : 0});
    definition_finish(&definition);
    return ok;
}
