// What the runs of tasks and alerts have in common.
#include "pipeline/run/body.h"

#include "session/access.h"
#include "session/client/client.h"
#include "session/owner.h"

void body_enter(Job *job, const Object *object) {
    job_act_as_owner(job, object);
    const char *warehouse = STATE_GET(ObjectState, &job->catalog, object->id, WAREHOUSE);
    if (warehouse) session_use_warehouse(job->session, warehouse);
}

bool body_is_allowed(Job *job, const Object *object) {
    const char *keyword = KINDS[object->kind]->keyword;
    const char *name = job->session->warehouse;
    TRY(access_require_on_account(job, arena_printf(job->arena, "EXECUTE %s", keyword), NOWHERE));
    if (!name) return access_require_on_account(job, arena_printf(job->arena, "EXECUTE MANAGED %s", keyword), NOWHERE);
    const Object *warehouse = object_find(&job->catalog, ACCOUNT_ID, KIND_WAREHOUSE, name, 0);
    return !warehouse || access_require(job, warehouse, "USAGE", NOWHERE);
}

static bool enclose(Request *request, const Statement *statement) {
    bool single = statement_changes_rows(statement) || statement->kind == STATEMENT_CREATE;
    request->admit = NULL;
    request->session->transaction.brief = single;
    return !single || transaction_begin(request->session, ENCLOSED, request->error);
}

bool body_run(Job *job, const char *sql, const char *noun, char query_id[QUERY_ID_SIZE]) {
    SCOPED_REQUEST(request, job, source_of(sql));
    request.admit = enclose;
    TRY(request_execute(&request));
    memcpy(query_id, request.query_id, QUERY_ID_SIZE);
    if (job->session->transaction.mode != EXPLICIT) return true;
    return JOB_FAIL(job, NOWHERE, "the %s left a transaction open, which was rolled back", noun);
}
