// A dynamic table's frozen region: the rows that its FROZEN WHERE picks, which no refresh after the first touches.
// The region only grows, so a row outside it has never been passed over, and its changes can be followed as usual.
#include "pipeline/dynamic/refresh.h"
#include "sql/execute/cursor.h"

bool frozen_applies(Definition *d) {
    return STATE_HAS(DynamicState, &d->job.catalog, d->table->id, frozen) &&
           STATE_HAS(DynamicState, &d->job.catalog, d->table->id, data_time);
}

static Rows *run_filtered(Binder *b, Rel *rel, Expr *condition, Exprs columns, Fields fields) {
    Rows *rows = job_keep_rows(b->job, job_rows(b->job, fields));
    return condition && plan_run(&b->plan, rel_project(&b->plan, rel_filter(&b->plan, rel, condition), columns), rows)
               ? rows
               : NULL;
}

Rows *frozen_leave_out(Definition *d, const Table *table, Rows *rows) {
    if (!frozen_applies(d)) return rows;
    Binder b;
    binder_start(&b, &d->job);
    Rel *source = rel_source(&b.plan, (RowSource){.fields = rows->fields, .rows = rows});
    Relation all = relation_of(&b, source, rows->fields), named = relation_of(&b, source, table_fields(b.arena, table));
    Expr *active = CALL_OF(&b, "NOT", NOWHERE, bind_frozen(&b, d->table, named.columns));
    return run_filtered(&b, source, active, relation_exprs(b.arena, &all), rows->fields);
}

Rows *frozen_row_ids(Definition *d, const Table *table) {
    Binder b;
    Expr *rid;
    binder_start(&b, &d->job);
    Relation stored = bind_scan(&b, table, &rid);
    return run_filtered(&b, stored.rel, bind_frozen(&b, d->table, stored.columns), EXPRS(b.arena, rid),
                        fields_parse(b.arena, "RID:i"));
}

bool frozen_check(Definition *d) {
    Binder b;
    Expr *rid;
    binder_start(&b, &d->job);
    if (d->link.custom && STATE_HAS(DynamicState, &d->job.catalog, d->table->id, frozen))
        return JOB_FAIL(&d->job, NOWHERE, "FROZEN WHERE cannot be used with REFRESH USING");
    return bind_frozen(&b, d->table, bind_scan(&b, table_load(&d->job.catalog, d->table), &rid).columns);
}
