// The statements that run other statements.
#include "client/client.h"
#include "script/procedure.h"
#include "session/option.h"
#include "session/resolve.h"
#include "sql/bind/binder.h"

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
    Returned returned;
    TRY(descend(job));
    bool ok = script_run(job, execution->statement->block.block, (Fields){0}, NULL, &returned);
    job->session->call_depth--;
    return ok && give_returned(execution, "anonymous block", returned);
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
    TRY((functions_find(job, call->word)->function->flags & WRITES) ? job_write(job) : job_read(job));
    return bind_value(&binder, call, &returned.type, &returned.value) && give_returned(execution, call->word, returned);
}

static bool invoke(Job *job, int64_t id, const Procedure *procedure, Returned *returned) {
    Session *session = job->session;
    Current current = session->current;

    TRY(descend(job));
    if (!procedure->as_caller) session->current = procedure->current;
    int64_t caller = session->routine;
    session->routine = id;
    session->scope++;
    bool ok = procedure_run(job, procedure, returned);
    session->scope--;
    session->routine = caller;
    session->call_depth--;
    if (!procedure->as_caller) session->current = current;
    if (session->transaction.mode != AUTOCOMMIT && session->transaction.scope > session->scope) {
        transaction_rollback(session);
        ok = ok && JOB_FAIL(job, NOWHERE, "it left a transaction open, which was rolled back");
    }
    if (ok && !returned->rows && procedure->returns.kind) {
        ok = type_can_cast(returned->type, procedure->returns)
                 ? value_cast(&(Conversion){job->arena, job->zone, job->error}, returned->type, procedure->returns,
                              &returned->value)
                 : JOB_FAIL(job, NOWHERE, "it returns a %s where %s is declared", type_kind_name(returned->type.kind),
                            type_kind_name(procedure->returns.kind));
        returned->type = procedure->returns;
    }
    if (!ok && strncmp(job->error->message, "in procedure ", 13) != 0)
        error_nest(job->error, "procedure", procedure->name);
    if (!ok) job->error->at = NOWHERE, rows_release(returned->rows);
    return ok;
}

static bool call_control(Execution *execution, const Node *call) {
    Job *job = execution->job;
    Binder binder;
    Type type = type_of(TYPE_VARCHAR);
    Value verb = NULL_VALUE;
    start_binder(&binder, job);
    TRY(job_read(job) && (call->args.count != 1 || bind_value(&binder, call->args.items[0], &type, &verb)));
    if (verb.null) return JOB_FAIL(job, call->at, "FIRNFS$CTL takes one verb, such as 'settle' or 'advance 1 hour'");
    return job->session->rehearsal || job->firn->control(job, verb.text);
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

bool run_call(Execution *execution) {
    Job *job = execution->job;
    const Node *call = execution->statement->call.values.items[0];
    if (call->name.parts.count <= 1 && same(call->word, "FIRNFS$CTL")) return call_control(execution, call);
    if (strncmp(call->word, "SYSTEM$", 7) == 0 && functions_find(job, call->word))
        return call_system_function(execution, call);
    Binder binder;
    Exprs args;
    Returned returned = {.value = NULL_VALUE};
    start_binder(&binder, job);
    // In `consume`, locking the stream first keeps another consumer from slipping in between the procedure's
    // statements.
    const Transaction *transaction = &job->session->transaction;
    TRY((transaction->mode != ENCLOSED || !transaction->claimed || job_lock(job, transaction->claimed, TO_CHANGE)) &&
        job_read(job));
    const CreateStatement *anonymous = execution->statement->call.anonymous;
    if (anonymous && (call->name.parts.count > 1 || !same(name_last(anonymous->name), call->word)))
        return JOB_FAIL(job, call->at, "the procedure that WITH defines is %s", name_last(anonymous->name));
    const Object *object = anonymous ? NULL : bind_routine(&binder, KIND_PROCEDURE, call, &args);
    TRY(object || anonymous);
    Columns parameters = {0};
    Procedure procedure = object ? procedure_load(job, object) : procedure_anonymous(job, anonymous, &parameters);
    TRY(object || (options_check(job, KIND_PROCEDURE, anonymous->options, &(Options){0}) &&
                   procedure_check_loaded(job, &procedure) && bind_anonymous(&binder, call, parameters, &args)));
    bool skipped = job->session->rehearsal && !same(procedure.language, "SQL"); // a process can do anything
    for (int i = 0; i < args.count; i++) {
        TRY(expr_value(&binder, args.items[i], &procedure.args[i]));
        skipped |= procedure.args[i].null && procedure.strict;
    }
    TRY(give_outputs(job, call, &procedure, false) &&
        (skipped || invoke(job, object ? object->id : job->session->routine, &procedure, &returned)));
    if (!skipped && !give_outputs(job, call, &procedure, true)) return rows_release(returned.rows), false;
    // A declared table gives its names to the columns.
    ColumnSpecs declared = {0};
    if (returned.rows && procedure.table && parse_only_columns(job->arena, procedure.table, &declared, job->error)) {
        SCOPED_ROWS(rows, returned.rows);
        Fields fields = fields_copy(job->arena, rows->fields);
        if (declared.count != fields.count)
            return JOB_FAIL(job, NOWHERE, "procedure %s declares %d column(s) and returns %d", procedure.name,
                            declared.count, fields.count);
        for (int i = 0; i < fields.count; i++) fields.items[i].name = declared.items[i].name;
        return rows_append(execution->result = job_rows(job, fields), rows, job->error);
    }
    return give_returned(execution, procedure.name, returned);
}
