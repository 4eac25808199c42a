// Compares a dynamic table with its query, run on the sources as they were at its last refresh.
#include "pipeline/dynamic/refresh.h"
#include "sql/execute/cursor.h"

#include <xxhash.h>

// What can make a query give other rows when it is run again on the same tables.
typedef struct {
    bool random;
    bool ordered;   // SQL leaves the choice among some rows open, and their order decides
    bool sequenced; // it sorts or numbers rows, which a step that the delta engine does not know may depend on
} Freedom;

static Freedom freedom_of(const Plan *plan) {
    Freedom freedom = {0};
    unsigned has = 0;
    FOR_EACH (item, plan->rels) {
        const Rel *rel = *item;
        FOR_EACH (output, rel->outputs) has |= output->expr ? output->expr->has : 0;
        FOR_EACH (key, rel->order) has |= key->expr->has;
        if (rel->condition) has |= rel->condition->has;
        if (rel->source) {
            FOR_EACH (argument, rel->source->args) has |= (*argument)->has;
            FOR_EACH (field, rel->source->fields) freedom.sequenced |= same(field->name, "SEQ");
        }
        freedom.ordered |= rel_depends_on_order(rel);
        freedom.sequenced |= rel->order.count > 0;
    }
    freedom.random = has & HAS_VOLATILE;
    return freedom;
}

static Rows *run(Job *job, const Plan *plan, const Rel *rel, const Table *table) {
    Rows *rows = job_keep_rows(job, job_rows(job, table_fields(job->arena, table)));
    return plan_run(plan, rel, rows) ? rows : NULL;
}

static Rows *run_at_last_refresh(Definition *d, const Rel *query, const Table *table) {
    Plan *plan = &d->binder->plan;
    FOR_EACH (item, plan->rels) {
        Rel *scan = *item;
        if (scan->kind != REL_SCAN) continue;
        scan->range = span_range(&d->job.catalog, d->link.span, scan->table->id);
        scan->range.to = scan->range.from;
    }
    return run(&d->job, plan, query, table);
}

// NULL if they cannot be known. The plain query is the best witness, since it shares nothing with a refresh. Where the
// order of rows matters, it is run in the order that a refresh gives them.
static Rows *expected_rows(Definition *d, const Table *table) {
    Job *job = &d->job;
    const Plan *plan = &d->binder->plan;
    Freedom freedom = freedom_of(plan);
    Rel *query = definition_stored_rows(d, table);
    // A check runs none of the users' programs.
    if (!query || freedom.random || plan->impure || job->guests) return NULL;
    if (delta_obstacle(delta_new(d->binder, query, d->link.span, table->id))) {
        // A PIVOT has read the tables as they are now, to find its columns.
        bool current = offset_is_latest(&job->catalog, d->link.span.from, d->sources);
        return current && !freedom.ordered && !freedom.sequenced ? run(job, plan, query, table) : NULL;
    }
    if (freedom.ordered) return delta_whole_before(delta_new(d->binder, query, d->link.span, 0));
    return run_at_last_refresh(d, query, table);
}

// The sum of the rows' hashes, which is the same for them in any order.
static bool digest(Job *job, const Rows *rows, int width, uint64_t *sum) {
    SCOPED_CURSOR(cursor, rows);
    SCOPED_BUFFER(bytes);
    Value *row = NEW_ARRAY(job->arena, Value, rows->fields.count);
    Step step;
    *sum = 0;
    while ((step = row_cursor_next(&cursor, row, job->error)) == STEP_ROW) {
        bytes.size = 0;
        row_encode(&bytes, (Fields){rows->fields.items, width}, row);
        *sum += XXH3_64bits(bytes.data, bytes.size);
    }
    return step == STEP_END;
}

static bool is_wrong(Definition *d) {
    Job *job = &d->job;
    const Catalog *catalog = &job->catalog;
    const Table *table = table_load(catalog, d->table);
    job->now = STATE_GET(DynamicState, catalog, table->id, data_time);
    // The rows of a custom refresh, and frozen ones, are meant to differ from any query.
    if (!job->now || d->link.custom || frozen_applies(d)) return false;
    if (!definition_bind(d, false) || !definition_is_unchanged(d)) return false;
    const Rows *expected = expected_rows(d, table);
    if (!expected) return false;

    Binder b;
    Expr *rid;
    binder_start(&b, job);
    Relation scan = bind_scan(&b, table, &rid);
    const Rows *stored = run(job, &b.plan, relation_project(&b, scan.rel, scan.columns).rel, table);
    uint64_t wanted, found;
    if (!stored || !digest(job, expected, table->columns.count, &wanted)) return false;
    return digest(job, stored, table->columns.count, &found) && found != wanted;
}

bool dynamic_is_wrong(Job *job, const Object *table) {
    Definition definition;
    definition_start(&definition, job, table, NULL);
    bool wrong = is_wrong(&definition);
    definition_finish(&definition);
    return wrong;
}
