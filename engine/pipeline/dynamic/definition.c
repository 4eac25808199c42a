// A dynamic table's query or DML: binding it, and what follows from that.
#include "base/syntax/lexer.h"
#include "pipeline/dynamic/refresh.h"
#include "session/option.h"
#include "session/system_job.h"
#include "session/variables.h"
#include "sql/dml/dml.h"
#include "store/storage.h"

void definition_start(Definition *d, Job *outer, const Object *table, const struct Refreshing *reader) {
    *d = (Definition){.table = table, .link = {.table = table, .outer = reader}};
    job_start_within(&d->job, outer, table);
    d->link.custom = STATE_GET(DynamicState, &d->job.catalog, table->id, dml) != NULL;
    d->link.span = (Span){offset_load(&d->job.catalog, table), LATEST};
    d->job.refreshing = &d->link;
}

void definition_finish(Definition *d) {
    job_finish_within(&d->job);
}

static const Statement *parse_body(Job *job, const char *text) {
    Variables variables = {job_variables(job).text_of, job}; // the text was respelt when it was kept
    return parse_only_statement(job->arena, source_of(text ? text : ""), &variables, job->error);
}

static bool bind_dml(Definition *d, Dml *dml) {
    const DmlStatement *s = &d->statement->dml;
    bool merge = s->kind == STATEMENT_MERGE;
    if ((!merge && (s->kind != STATEMENT_INSERT || s->overwrite)) ||
        !name_is_self(&d->job, merge ? s->name : s->changes.items[0].table))
        return JOB_FAIL(&d->job, s->at, "REFRESH USING takes INSERT INTO SELF or MERGE INTO SELF");
    return dml_bind(dml, d->statement) && (d->relation.rel = dml->rel);
}

bool definition_bind(Definition *d, bool describing) {
    Job *job = &d->job;
    Dml *dml = NEW(job->arena, Dml);
    const Object *view = materialized_view_of(&job->catalog, d->table);
    if (!d->statement && !view)
        TRY(d->statement =
                parse_body(job, d->link.custom ? STATE_GET(DynamicState, &job->catalog, d->table->id, dml)
                                               : STATE_GET(DynamicState, &job->catalog, d->table->id, body)));
    TRY(job_check(job));
    binder_start(d->binder = &dml->binder, job);
    d->binder->describing = describing;
    if (!(view             ? bind_stored_query(d->binder, view, &d->relation)
          : d->link.custom ? bind_dml(d, dml)
                           : bind_query(d->binder, d->statement->select.query, &d->relation))) {
        error_nest(job->error, "the definition of", name_text(job->arena, d->table->name));
        return false;
    }
    const Plan *plan = &d->binder->plan;
    if (plan->streams.count) return JOB_FAIL(job, NOWHERE, "a dynamic table cannot read a stream");
    if (plan->writes) return JOB_FAIL(job, NOWHERE, "a dynamic table cannot call a function that changes the store");
    if (view && (plan->impure || plan->clock))
        return JOB_FAIL(job, NOWHERE, "a materialized view cannot use %s", plan->clock ? plan->clock : plan->obstacle);
    if (view && plan->policies) return JOB_FAIL(job, NOWHERE, "a materialized view cannot read what has a policy");
    d->sources = (IdList){0};
    FOR_EACH (table, plan->followed) ids_add(job->arena, &d->sources, *table);
    FOR_EACH (table, plan->tables)
        if (*table != d->table->id) ids_add(job->arena, &d->sources, *table);
    return true;
}

bool definition_choose_mode(Definition *d) {
    Job *job = &d->job;
    RefreshMode mode = STATE_GET_ENUM(DynamicState, &job->catalog, d->table->id, REFRESH_MODE);
    bool automatic = ONE_OF(mode, MODE_NONE, MODE_AUTO);
    if (!automatic && (mode == MODE_CUSTOM) != d->link.custom)
        return JOB_FAIL(job, NOWHERE, "REFRESH USING and REFRESH_MODE = CUSTOM_INCREMENTAL go together");
    const char *obstacle = d->link.custom || mode == MODE_FULL
                               ? NULL
                               : delta_obstacle(delta_new(d->binder, d->relation.rel, (Span){0}, d->table->id));
    if (obstacle && !automatic)
        return JOB_FAIL(job, NOWHERE, "REFRESH_MODE = %s cannot maintain a query that uses %s; use FULL or AUTO",
                        REFRESH_MODES[mode], obstacle);
    const char *reason = NULL;
    if (automatic) {
        mode = d->link.custom ? MODE_CUSTOM : obstacle ? MODE_FULL : MODE_ADAPTIVE;
        reason = d->link.custom ? "it has REFRESH USING"
                 : obstacle
                     ? arena_printf(job->arena, "the query uses %s, which cannot be maintained incrementally", obstacle)
                     : "the query can be maintained incrementally";
    }
    STATE_SET_ENUM(DynamicState, &job->catalog, d->table->id, mode, mode);
    STATE_SET(DynamicState, &job->catalog, d->table->id, mode_reason, reason);
    return true;
}

static bool wanted_columns(Definition *d, const Table *table, Columns *out) {
    Job *job = &d->job;
    const char *declared = STATE_GET(DynamicState, &job->catalog, table->id, declared);
    Visibles given = d->relation.columns;
    if (declared && table->columns.count != given.count)
        return JOB_FAIL(job, NOWHERE, "%d column(s) are declared, and the query has %d", table->columns.count,
                        given.count);
    for (int i = 0; i < given.count; i++) {
        Column column = declared ? table->columns.items[i] : (Column){.name = given.items[i].name};
        Type type = given.items[i].expr->type;
        if (!declared || declared[i] != 't') column.type = type.kind ? type : type_of(TYPE_VARCHAR);
        if (table_column_index(&(Table){.columns = *out}, column.name) >= 0)
            return JOB_FAIL(job, NOWHERE, "duplicate column name %s", name_text(job->arena, column.name));
        if (!type_can_cast(type, column.type))
            return JOB_FAIL(job, NOWHERE, "column %s: cannot convert %s to %s", column.name, type_kind_name(type.kind),
                            type_kind_name(column.type.kind));
        PUSH(job->arena, *out, column);
    }
    return true;
}

bool definition_set_columns(Definition *d) {
    Table *table = table_load(&d->job.catalog, d->table);
    Columns wanted = {0};
    TRY(wanted_columns(d, table, &wanted));
    table_set_columns(&d->job.catalog, table, wanted);
    return true;
}

bool definition_run_dml(Definition *d, const char *text) {
    Execution execution = {&d->job, text ? parse_body(&d->job, text) : d->statement, NULL, 0};
    bool ok = execution.statement && run_dml(&execution);
    rows_release(execution.result);
    return ok;
}

void definition_save_offset(Definition *d, int64_t version) {
    Offset offset = offset_by_table(&d->job.catalog, d->sources, version);
    offset.version = MIN(version, d->job.state.version);
    offset_save(&d->job.catalog, d->table, offset);
}

void definition_link(Definition *d) {
    const Catalog *catalog = &d->job.catalog;
    link_clear(catalog, d->table->id, LINK_READS);
    FOR_EACH (source, d->sources) link_add(catalog, d->table->id, LINK_READS, *source);
}
