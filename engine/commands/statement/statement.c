// Sends each statement to its handler, within the right transaction.
#include "commands/statement/statement.h"

#include "base/credential.h"
#include "base/syntax/redact.h"
#include "commands/describe/show.h"
#include "ingest/stage/place.h"
#include "ingest/stage/script.h"
#include "ingest/stage/stage.h"
#include "pipeline/alert/alert.h"
#include "pipeline/event/event.h"
#include "pipeline/script/script.h"
#include "pipeline/task/define.h"
#include "pipeline/task/graph.h"
#include "pipeline/task/runner.h"
#include "session/call_scope.h"
#include "session/client/registry.h"
#include "session/locking.h"
#include "session/option.h"
#include "session/query_id.h"
#include "session/resolve.h"
#include "sql/bind/binder.h"
#include "sql/dml/dml.h"
#include "sql/execute/cursor.h"

#include <stdio.h>

static bool bind_on_latest(Binder *b, const Query *query, Relation *out) {
    Job *job = b->job;
    TRY(job_read(job) && bind_query(b, query, out));
    if (!b->plan.writes || job->catalog.write) return true;
    bool defines = b->plan.defines;
    job_forget_streams(job);
    binder_start(b, job);
    return (defines ? job_write(job) : job_write_rows(job)) && bind_query(b, query, out);
}

bool run_query(Execution *execution) {
    Job *job = execution->job;
    const Query *query = execution->statement->select.query;
    Binder binder;
    Relation relation;
    if (query->into.count && !job->binds)
        return JOB_FAIL(job, query->at, "SELECT INTO can only be used in a Snowflake Scripting block");
    binder_start(&binder, job);
    TRY(bind_on_latest(&binder, query, &relation));
    execution->result = job_rows(job, relation_fields(job->arena, &relation));
    return plan_run(&binder.plan, relation.rel, execution->result);
}

static bool run_begin(Execution *execution) {
    return job_begin(execution->job);
}

static bool run_commit(Execution *execution) {
    return job_commit(execution->job, execution->statement->at);
}

static bool run_rollback(Execution *execution) {
    return job_rollback(execution->job, execution->statement->at);
}

static bool run_execute_task(Execution *execution) {
    Job *job = execution->job;
    const ExecuteTaskStatement *s = &execution->statement->execute_task;
    const Object *task = job_read(job) ? resolve(job, KIND_TASK, s->name) : NULL;
    TRY(task && access_require(job, task, "OPERATE", s->at));
    if (!task_is_root(&job->catalog, task->id))
        return JOB_FAIL(job, s->at, "EXECUTE TASK cannot run %s, which is not a root task", task->name);
    return task_execute(job, task, (RunOptions){.retry = s->retry, .config = s->config}) &&
           give_status(execution, "Task %s is scheduled to run immediately.", task->name);
}

typedef enum {
    PLAIN,
    INSPECTS,   // only reads the catalog or a stage, so describing it may run it
    OPEN_ENDED, // its columns depend on what it does
    DML,
    DDL,
    ENDS_TRANSACTION,
} Class;

static const struct {
    bool (*run)(Execution *execution);
    Class class;
} HANDLERS[STATEMENT_KIND_COUNT] = {
    [STATEMENT_QUERY] = {run_query},
    [STATEMENT_EXPLAIN] = {run_explain, INSPECTS},
    [STATEMENT_INSERT] = {run_dml, DML},
    [STATEMENT_MULTI_INSERT] = {run_dml, DML},
    [STATEMENT_UPDATE] = {run_dml, DML},
    [STATEMENT_DELETE] = {run_dml, DML},
    [STATEMENT_MERGE] = {run_dml, DML},
    [STATEMENT_COPY] = {run_copy, DML},
    [STATEMENT_UNLOAD] = {run_unload, DML},
    [STATEMENT_LIST] = {run_list, INSPECTS},
    [STATEMENT_REMOVE] = {run_remove, OPEN_ENDED},
    [STATEMENT_PUT] = {run_put, OPEN_ENDED},
    [STATEMENT_GET] = {run_get, OPEN_ENDED},
    [STATEMENT_TRUNCATE] = {run_truncate, DML},
    [STATEMENT_BEGIN] = {run_begin},
    [STATEMENT_COMMIT] = {run_commit, ENDS_TRANSACTION},
    [STATEMENT_ROLLBACK] = {run_rollback, ENDS_TRANSACTION},
    [STATEMENT_CREATE] = {run_create, DDL},
    [STATEMENT_ALTER] = {run_alter, DDL},
    [STATEMENT_DROP] = {run_drop, DDL},
    [STATEMENT_UNDROP] = {run_undrop, DDL},
    [STATEMENT_GRANT] = {run_grant, DDL},
    [STATEMENT_REVOKE] = {run_grant, DDL},
    [STATEMENT_USE] = {run_use},
    [STATEMENT_USE_SECONDARY] = {run_use_secondary},
    [STATEMENT_SHOW] = {run_show, INSPECTS},
    [STATEMENT_DESCRIBE] = {run_describe, INSPECTS},
    [STATEMENT_ALTER_SESSION] = {run_alter_session},
    [STATEMENT_SET] = {run_set},
    [STATEMENT_UNSET] = {run_unset},
    [STATEMENT_EXECUTE_TASK] = {run_execute_task},
    [STATEMENT_EXECUTE_ALERT] = {run_execute_alert},
    [STATEMENT_EXECUTE_FILE] = {run_execute_file, OPEN_ENDED},
    [STATEMENT_EXECUTE_IMMEDIATE] = {run_execute_immediate, OPEN_ENDED},
    [STATEMENT_CALL] = {run_call, OPEN_ENDED},
    [STATEMENT_BLOCK] = {run_block, OPEN_ENDED},
    [STATEMENT_CHAIN] = {run_chain, OPEN_ENDED},
};

// It may run a refresh or read files, so it is not to have the write lock.
static bool may_take_long(const Statement *s) {
    if (s->kind == STATEMENT_ALTER) return s->alter.alter == ALTER_REFRESH || s->alter.target.kind == KIND_STAGE;
    if (s->kind != STATEMENT_CREATE) return false;
    const CreateStatement *create = &s->create;
    if (ONE_OF(create->object, KIND_TABLE, KIND_VIEW)) return create->subtype && !create->clone;
    return ONE_OF(create->object, KIND_DYNAMIC_TABLE, KIND_STAGE);
}

static bool try_ddl(void *context) {
    Execution *execution = context;
    Job *job = execution->job;
    const Statement *s = execution->statement;
    rows_release(execution->result);
    execution->result = NULL;
    // CREATE TABLE AS starts to write by itself, once it has the locks of the streams that it reads.
    bool starts_itself = statement_creates_table(s) && s->create.query;
    TRY(starts_itself || (may_take_long(s) ? job_write_rows(job) : job_write(job)));
    return HANDLERS[s->kind].run(execution);
}

static bool run_ddl(Execution *execution) {
    Job *job = execution->job;
    const Statement *s = execution->statement;
    TRY(job_run_claiming(job, try_ddl, execution));
    if (!job->catalog.write) return true;
    job->catalog.write->defines |= s->kind != STATEMENT_ALTER || s->alter.alter != ALTER_REFRESH;
    if (transaction_may_last(&job->session->transaction)) streams_end_version(job);
    return true;
}

static bool look_up_only(Execution *execution) {
    Job *job = execution->job;
    const Statement *s = execution->statement;
    Place place;
    TRY(job_read(job));
    switch (s->kind) {
    case STATEMENT_EXECUTE_TASK: return resolve(job, KIND_TASK, s->execute_task.name);
    case STATEMENT_EXECUTE_ALERT: return resolve(job, KIND_ALERT, s->execute_task.name);
    case STATEMENT_UNLOAD: return place_find(job, s->unload.location, false, &place) && dml_prepare(job, &(Dml){0}, s);
    case STATEMENT_PUT:
    case STATEMENT_GET:
    case STATEMENT_REMOVE: return place_find(job, s->files.location, false, &place);
    default: return true;
    }
}

static bool dispatch(Execution *execution) {
    Job *job = execution->job;
    Session *session = job->session;
    const Statement *s = execution->statement;
    Class class = HANDLERS[s->kind].class;
    // These would end a dry run's transaction, or outlast it.
    if (session->dry_run &&
        ONE_OF(s->kind, STATEMENT_BEGIN, STATEMENT_COMMIT, STATEMENT_ROLLBACK, STATEMENT_PUT, STATEMENT_GET,
               STATEMENT_REMOVE, STATEMENT_UNLOAD, STATEMENT_EXECUTE_TASK, STATEMENT_EXECUTE_ALERT))
        return look_up_only(execution) && give_status(execution, "Statement not executed, since this is a check.");
    TRY(class == ENDS_TRANSACTION || job_require_alive(job));
    if (class == DDL) TRY(job_commit_implicitly(job, s->at));
    if (class == DML && !session_parameter_on(session, "AUTOCOMMIT"))
        TRY(transaction_begin_fairly(session, job->waiter, job->error));
    return (class == DDL ? run_ddl : HANDLERS[s->kind].run)(execution) &&
           (execution->result || give_status(execution, "Statement executed successfully."));
}

// A user's or a secret's may be under a name that is misspelt.
static bool may_have_credential(const Statement *s) {
    ObjectKind kind = s->kind == STATEMENT_CREATE  ? s->create.object
                      : s->kind == STATEMENT_ALTER ? s->alter.target.kind
                                                   : KIND_COUNT;
    return ONE_OF(kind, KIND_USER, KIND_SECRET) || text_has_credential(s->source);
}

// Runs it with its text in the lists of work, which no credential may reach. A statement that runs others can pass one
// to them as a mere string, and so can they among themselves, so none of their strings is shown.
static bool run_listed(Execution *execution, RunningQuery *running, const char *provisional_id) {
    Job *job = execution->job;
    Session *session = job->session;
    const Statement *s = execution->statement;
    bool outer_hides = session->hides_literals;
    bool has_credential = may_have_credential(s);
    if (has_credential) registry_hide_variables(job); // which it may have been given in
    session->credentials_seen += has_credential;
    int64_t seen = session->credentials_seen;
    session->hides_literals |= has_credential;
    job->statement = session->hides_literals ? sql_without_literals(job->arena, s->source) : s->source;

    Activity activity;
    registry_start(job, running, s, job->statement, provisional_id);
    activity_start(&job->firn->journal, &activity, session->key,
                   running->info.run.query.secret_of ? text_of("<redacted>") : job->statement);
    job->activity = &activity;
    bool ok = job_settle(job, dispatch(execution));
    activity_end(&job->firn->journal, &activity);
    job->activity = NULL;

    session->hides_literals = outer_hides;
    if (session->credentials_seen != seen)
        registry_replace_text(job, running, sql_without_literals(job->arena, s->source));
    return ok;
}

// In seconds: the lower of the session's and its warehouse's, of which either may be 0 for none.
static int64_t statement_timeout(Job *job) {
    Session *session = job->session;
    const char *text = session->warehouse
                           ? session_parameter(session, job->arena,
                                               arena_printf(job->arena, WAREHOUSE_TIMEOUT "%s", session->warehouse))
                           : NULL;
    int64_t own = session_parameter_int(session, "STATEMENT_TIMEOUT_IN_SECONDS"),
            other = text ? strtoll(text, NULL, 10) : 0;
    return own && other ? MIN(own, other) : own + other;
}

static void set_output_formats(Job *job, Rows *result) {
    for (int i = 0; result->holders == 1 && i < result->fields.count; i++) {
        const char *model = session_output_format(job->session, job->arena, result->fields.items[i].type);
        if (model && !result->models) result->models = NEW_ARRAY(&result->arena, const char *, result->fields.count);
        if (model) result->models[i] = arena_text(&result->arena, model);
    }
}

typedef struct {
    int64_t version;
    int64_t nonce; // of the transaction that was open
} Start;

// The id of a statement that has succeeded, by which time travel finds its place among the commits.
static const char *lasting_id(Job *job, const Statement *s, Start start, const char *provisional_id) {
    const Transaction *transaction = &job->session->transaction;
    int64_t version = job->state.serial ? job->state.version : start.version;
    int64_t nonce = s->kind == STATEMENT_COMMIT ? start.nonce : job->nonce;
    if (HANDLERS[s->kind].class == OPEN_ENDED && !nonce) {
        int64_t commits = store_version(job->firn->store) - start.version;
        nonce = transaction_nonce(transaction);
        if (!nonce && commits)
            return query_id_make(job->arena, start.version + QUERY_ID_SPAN, commits, query_id_salt(job->session));
    }
    // One that wrote nothing gets a nonce that no commit has, to set it apart from others on the same version.
    if (!nonce) nonce = strtoll(provisional_id, NULL, 16);
    return query_id_make(job->arena, version, nonce, query_id_salt(job->session));
}

bool statement_execute(Request *request, Job *job, const Statement *s) {
    Session *session = request->session;
    Execution execution = {job, s, NULL, -1};
    RunningQuery running;
    Profile profile = {0};
    int64_t timeout = statement_timeout(job), deadline = job->waiter->deadline;
    Start start = {store_version(job->firn->store), transaction_nonce(&session->transaction)};
    TRY(!request->admit || request->admit(request, s));
    if (timeout) job->waiter->deadline = MIN(deadline, time_steady() + timeout * SECOND);
    job->profile = &profile;
    bool ok = run_listed(&execution, &running, request->provisional_id);
    job->profile = NULL;
    job->waiter->deadline = deadline;
    if (session->has_events && !session->transaction.write && !session->call_depth) {
        events_store(job->firn, job->waiter);
        session->has_events = false;
    }
    job->firn->journal.counters[COUNT_STATEMENTS]++;
    if (!ok) {
        rows_release(profile.rows);
        rows_release(execution.result);
        error_locate(job->error, s->at);
        registry_end(job, &running, NULL, 0);
        return false;
    }
    set_output_formats(job, request->result = execution.result);
    request->affected = execution.affected;
    snprintf(request->query_id, sizeof request->query_id, "%s", lasting_id(job, s, start, running.info.provisional_id));
    registry_end(job, &running, request->query_id,
                 execution.affected >= 0 ? execution.affected : request->result->count);
    session_remember(session, request->query_id, request->result, profile);
    streams_renew(job);
    return true;
}

bool statement_describe(Job *job, const Statement *s, Fields *out) {
    Execution execution = {job, s, NULL, -1};
    Dml dml = {0};
    Relation relation;
    *out = (Fields){0};
    TRY(job_require_alive(job) && job_read(job));
    binder_start(&dml.binder, job);
    dml.binder.describing = true;
    bool ok = true;
    if (s->kind == STATEMENT_QUERY) {
        if ((ok = bind_query(&dml.binder, s->select.query, &relation))) *out = relation_fields(job->arena, &relation);
    } else if (statement_is_dml(s)) {
        if ((ok = dml_bind(&dml, s))) *out = dml_count_fields(&dml, s->kind);
    } else if (HANDLERS[s->kind].class == INSPECTS) {
        if ((ok = dispatch(&execution))) *out = fields_copy(job->arena, execution.result->fields);
        rows_release(execution.result);
    } else if (HANDLERS[s->kind].class != OPEN_ENDED && s->kind != STATEMENT_COPY && s->kind != STATEMENT_UNLOAD) {
        *out = fields_parse(job->arena, "status");
    }
    job_forget_streams(job); // describing fixes no change set
    return job_settle(job, ok);
}
