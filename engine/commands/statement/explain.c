// EXPLAIN: binds a statement, and gives its plan without running it.
#include "commands/statement/statement.h"
#include "pipeline/dynamic/dynamic.h"
#include "session/access.h"
#include "session/resolve.h"
#include "sql/dml/dml.h"
#include "sql/execute/cursor.h"

#include <math.h>

static bool give_lines(Execution *execution, PlanLines lines) {
    Job *job = execution->job;
    execution->result = job_rows(job, fields_parse(job->arena, "plan estimated_rows:i"));
    FOR_EACH (line, lines) {
        Value row[] = {value_string(line->text), line->estimate ? value_int(llround(line->estimate)) : NULL_VALUE};
        TRY(rows_add(execution->result, row, job->error));
    }
    return true;
}

static bool explain_refresh(Execution *execution, const Statement *s) {
    Job *job = execution->job;
    const Object *table = resolve(job, KIND_DYNAMIC_TABLE, s->alter.target.name);
    PlanLines lines = {0};
    return table && access_require(job, table, "OPERATE", s->at) && dynamic_explain(job, table, &lines) &&
           give_lines(execution, lines);
}

bool run_explain(Execution *execution) {
    Job *job = execution->job;
    const Statement *s = execution->statement->explain.explained;
    Dml dml = {0};
    TRY(job_read(job));
    if (s->kind == STATEMENT_ALTER && s->alter.alter == ALTER_REFRESH && s->alter.target.kind == KIND_DYNAMIC_TABLE)
        return explain_refresh(execution, s);
    binder_start(&dml.binder, job);
    if (s->kind == STATEMENT_QUERY) {
        TRY(bind_query(&dml.binder, s->select.query, &dml.created));
        dml.rel = dml.created.rel;
    } else if (statement_is_dml(s) || s->kind == STATEMENT_UNLOAD || (statement_creates_table(s) && s->create.query)) {
        TRY(dml_bind(&dml, s));
    } else {
        return JOB_FAIL(
            job, s->at,
            "EXPLAIN takes a query, DML, CREATE TABLE AS, COPY INTO a stage or ALTER DYNAMIC TABLE REFRESH");
    }
    job_forget_streams(job); // explaining fixes no change set

    static const char *const verbs[] = {
        [CHANGE_INSERT] = "Insert", [CHANGE_UPDATE] = "Update", [CHANGE_DELETE] = "Delete"};
    PlanLines lines = {0};
    FOR_EACH (action, dml.actions)
        PUSH(job->arena, lines,
             (PlanLine){arena_printf(job->arena, "%s %s", verbs[action->kind],
                                     object_full_name(&job->catalog, action->table->object))});
    return plan_explain(&dml.binder.plan, dml.rel, dml.actions.count > 0, &lines) && give_lines(execution, lines);
}
