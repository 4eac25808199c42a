// The statements that run other statements.
#include "pipeline/script/procedure.h"
#include "session/access.h"
#include "session/call_scope.h"
#include "session/client/client.h"
#include "session/option.h"
#include "session/resolve.h"
#include "sql/bind/binder.h"
#include "sql/bind/disclosure.h"

enum { CALL_DEPTH_LIMIT = 32 };

static bool give_returned(Execution *execution, const char *name, Returned returned) {
    Field field = {name, returned.type.kind ? returned.type : type_of(TYPE_VARCHAR)};
    execution->result = returned.rows;
    return returned.rows || give_row(execution, (Fields){&field, 1, 1}, &returned.value);
}

bool descend(Job *job) {
    if (job->session->call_depth == CALL_DEPTH_LIMIT)
        return JOB_FAIL(job, NOWHERE, "calls are nested deeper than the limit of %d", CALL_DEPTH_LIMIT);
    TRY(job_settle(job, true));
    job->session->call_depth++;
    return true;
}

bool run_block(Execution *execution) {
    Job *job = execution->job;
    CallScope scope;
    Returned returned = {0};
    TRY(call_scope_prepare(job) && descend(job));
    call_scope_enter(job, &scope);
    bool ok = script_run(job, execution->statement->block.block, (Fields){0}, NULL, &returned) &&
              give_returned(execution, "anonymous block", returned);
    job->session->call_depth--;
    return call_scope_leave(job, &scope, ok);
}

bool run_chain(Execution *execution) {
    Job *job = execution->job;
    Session *session = job->session;
    const PipedResult *outer = session->piped;
    bool ok = descend(job);
    TRY(ok);
    session->piped = NULL;
    FOR_EACH (link, execution->statement->chain.links) {
        SCOPED_REQUEST(request, job, *link);
        request.binds = job->binds;
        if (!(ok = request_execute(&request))) break;
        PipedResult *result = NEW(job->arena, PipedResult);
        *result = (PipedResult){job_keep_rows(job, rows_hold(request.result)), session->piped};
        session->piped = result;
        execution->affected = request.affected;
    }
    if (ok) execution->result = rows_hold(session->piped->rows);
    session->piped = outer;
    session->call_depth--;
    return ok;
}

static void start_binder(Binder *binder, Job *job) {
    binder_start(binder, job);
    binder->bare_binds = true;
}

bool run_execute_immediate(Execution *execution) {
    Job *job = execution->job;
    Nodes nodes = execution->statement->call.values;
    Binder binder;
    Fields fields = {0};
    Value *values = NEW_ARRAY(job->arena, Value, nodes.count);
    start_binder(&binder, job);
    TRY(job_read(job));
    for (int i = 0; i < nodes.count; i++) {
        PUSH(job->arena, fields, (Field){"", type_of(i ? TYPE_NULL : TYPE_VARCHAR)});
        TRY(bind_value(&binder, nodes.items[i], &fields.items[i].type, &values[i]));
    }
    if (values[0].null) return JOB_FAIL(job, NOWHERE, "the statement of EXECUTE IMMEDIATE is NULL");
    // Lines count on from the literal, so that an error in a $$ block names its line in the script.
    SCOPED_REQUEST(request, job, ((Source){values[0].text, nodes.items[0]->at, false}));
    for (int i = 1; i < nodes.count; i++) request_bind(&request, i, fields.items[i].type, values[i]);
    TRY(descend(job));
    bool ok = request_execute(&request);
    job->session->call_depth--;
    execution->result = rows_hold(request.result);
    execution->affected = request.affected;
    return ok;
}

static bool call_system_function(Execution *execution, const Node *call) {
    Job *job = execution->job;
    Binder binder;
    Returned returned = {0};
    start_binder(&binder, job);
    unsigned flags = functions_find(job, call->word)->function->flags;
    TRY((flags & DEFINES) ? job_write(job) : (flags & WRITES) ? job_write_rows(job) : job_read(job));
    return bind_value(&binder, call, &returned.type, &returned.value) && give_returned(execution, call->word, returned);
}

static bool call_control(Execution *execution, const Node *call) {
    Job *job = execution->job;
    Binder binder;
    Type type = type_of(TYPE_VARCHAR);
    Value verb = NULL_VALUE;
    start_binder(&binder, job);
    TRY(job_read(job) && (call->args.count != 1 || bind_value(&binder, call->args.items[0], &type, &verb)));
    if (verb.null) return JOB_FAIL(job, call->at, "FIRNFS$CTL takes one verb, such as 'settle' or 'advance 1 hour'");
    return job->session->dry_run || job->firn->upcalls->control(job, verb.text);
}

// Gives each OUT parameter's value to the variable that is its argument. Before the call it only checks for them.
static bool give_outputs(Job *job, const Node *call, const Procedure *procedure, bool called) {
    TextList labels = call->modifiers->labels;
    for (int i = 0; procedure->directions && i < procedure->parameters.count; i++) {
        Field parameter = procedure->parameters.items[i];
        if (procedure->directions[i] != 'o') continue;
        int index = i;
        for (int k = 0; k < labels.count; k++) index = same(labels.items[k], parameter.name) ? k : index;
        const Node *argument = index < call->args.count ? call->args.items[index] : call;
        if (!ONE_OF(argument->kind, NODE_BIND, NODE_NAME) || !job->binds || !job->binds->assign)
            return JOB_FAIL(job, argument->at, "the argument for the OUT parameter %s must be a variable of a script",
                            parameter.name);
        TRY(!called ||
            job->binds->assign(job->binds, argument->kind == NODE_BIND ? argument->word : name_last(argument->name),
                               parameter.type, procedure->args[i]));
    }
    return true;
}

static bool cast_returned(Job *job, Type declared, Returned *returned) {
    if (returned->rows || !declared.kind) return true;
    if (!type_can_cast(returned->type, declared))
        return JOB_FAIL(job, NOWHERE, "it returns a %s where %s is declared", type_kind_name(returned->type.kind),
                        type_kind_name(declared.kind));
    TRY(value_cast(&(Conversion){job->arena, job->zone, job->error}, returned->type, declared, &returned->value));
    returned->type = declared;
    return true;
}

// A declared table gives its names to the columns.
static bool give_result(Execution *execution, const Procedure *procedure, Returned returned) {
    Job *job = execution->job;
    ColumnSpecs declared = {0};
    if (!returned.rows || !procedure->table || !parse_only_columns(job->arena, procedure->table, &declared, job->error))
        return give_returned(execution, procedure->name, returned);
    SCOPED_ROWS(rows, returned.rows);
    Fields fields = fields_copy(job->arena, rows->fields);
    if (declared.count != fields.count)
        return JOB_FAIL(job, NOWHERE, "it declares %d column(s) and returns %d", declared.count, fields.count);
    for (int i = 0; i < fields.count; i++) fields.items[i].name = declared.items[i].name;
    execution->result = job_rows(job, fields);
    return rows_append(execution->result, rows, job->error);
}

// A user's code starts no program, even with an administrator for its caller. And confinement would be worth nothing if
// a procedure's SQL could create one that is not confined.
static bool run_off_host(Job *job, const Procedure *procedure, Returned *returned) {
    Authority *authority = &job->session->current;
    Authority before = *authority;
    authority->off_host = true;
    authority->reaches_host = false;
    bool ok = procedure_run(job, procedure, returned);
    authority->off_host = before.off_host;
    authority->reaches_host = before.reaches_host;
    return ok;
}

static bool run_procedure(Job *job, int64_t id, const Procedure *procedure, Returned *returned) {
    Session *session = job->session;
    CallerState saved;
    int64_t caller = session->routine;
    Authority current = job->current;
    Authority reader = job->reader;
    if (!procedure->as_caller) {
        session_enter_owners_code(session, procedure->current, &saved);
        job_take_authority(job);
    }
    session->routine = id;
    bool trusted = procedure->current.reaches_host && !procedure->confined;
    bool ok = trusted ? procedure_run(job, procedure, returned) : run_off_host(job, procedure, returned);
    session->routine = caller;
    if (!procedure->as_caller) session_leave_owners_code(session, &saved);
    job->current = current;
    job->reader = reader;
    return ok;
}

// What the caller of a procedure may learn of its inside.
typedef struct {
    bool is_foreign;   // it runs as an owner that the caller is not
    int64_t secret_of; // its owner, if it is secure
    bool is_concealed; // it is secure, and the caller does not own it
} Discretion;

static Discretion discretion_for(Job *job, const Object *object, const Procedure *procedure) {
    if (!object) return (Discretion){0};
    bool owns = access_has(job, object, "OWNERSHIP");
    bool secure = object_is_secure(&job->catalog, object);
    return (Discretion){!owns && !procedure->as_caller, secure ? object->owner : 0, secure && !owns};
}

// An exception that the procedure declares is meant for its caller.
static void guard_error(Error *error, Discretion discretion) {
    if (discretion.is_concealed && error->sql_code >= 0) error_conceal(error);
    if (discretion.is_foreign) error_cut_confidential(error);
}

// The scope lasts until the result has been given, since whatever makes the CALL fail must undo it.
static bool invoke(Execution *execution, const Node *call, int64_t id, const Procedure *procedure,
                   Discretion discretion) {
    Job *job = execution->job;
    int64_t outer_secret = job->session->secret_of;
    CallScope scope;
    Returned returned = {.value = NULL_VALUE};
    TRY(descend(job));
    call_scope_enter(job, &scope);
    if (discretion.secret_of) job->session->secret_of = discretion.secret_of;
    bool ok = run_procedure(job, id, procedure, &returned) && cast_returned(job, procedure->returns, &returned) &&
              give_outputs(job, call, procedure, true);
    job->session->secret_of = outer_secret;
    if (!ok) rows_release(returned.rows);
    ok = ok && give_result(execution, procedure, returned);
    job->session->call_depth--;
    if (call_scope_leave(job, &scope, ok)) return true;
    guard_error(job->error, discretion);
    error_nest_once(job->error, "procedure", procedure->name);
    job->error->at = NOWHERE;
    return false;
}

bool run_call(Execution *execution) {
    Job *job = execution->job;
    const Node *call = execution->statement->call.values.items[0];
    if (call->name.parts.count <= 1 && same(call->word, "FIRNFS$CTL")) return call_control(execution, call);
    if (strncmp(call->word, "SYSTEM$", 7) == 0 && functions_find(job, call->word))
        return call_system_function(execution, call);
    Binder binder;
    Exprs args;
    start_binder(&binder, job);
    TRY(call_scope_prepare(job));
    const CreateStatement *anonymous = execution->statement->call.anonymous;
    if (anonymous && (call->name.parts.count > 1 || !same(name_last(anonymous->name), call->word)))
        return JOB_FAIL(job, call->at, "the procedure that WITH defines is %s", name_last(anonymous->name));
    const Object *object = anonymous ? NULL : bind_routine(&binder, KIND_PROCEDURE, call, &args);
    TRY(object || anonymous);
    Columns parameters = {0};
    Procedure procedure = object ? procedure_load(job, object) : procedure_anonymous(job, anonymous, &parameters);
    TRY(object || (options_check(job, KIND_PROCEDURE, anonymous->options, &(Options){0}) &&
                   routine_check_language(job, anonymous) && procedure_check_loaded(job, &procedure) &&
                   bind_anonymous(&binder, call, parameters, &args)));
    Discretion discretion = discretion_for(job, object, &procedure);
    bool skipped = job->session->dry_run && procedure.language != LANGUAGE_SQL; // a process can do anything
    for (int i = 0; i < args.count; i++) {
        TRY(expr_value(&binder, args.items[i], &procedure.args[i]));
        skipped |= procedure.args[i].null && procedure.strict;
    }
    TRY(give_outputs(job, call, &procedure, false));
    if (skipped) return give_returned(execution, procedure.name, (Returned){.value = NULL_VALUE});
    return invoke(execution, call, object ? object->id : job->session->routine, &procedure, discretion);
}
