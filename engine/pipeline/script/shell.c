// LANGUAGE SHELL: the body runs in a directory of sessions/ that shows the caller's session.
#include "base/value/cast.h"
#include "base/value/json.h"
#include "pipeline/script/child.h"

typedef struct {
    Job *job;
    const Launch *launch;
    Child *child;
    bool left; // the session, so that the child's commands can enter it
    int status;
} Shell;

static bool await_child(void *context) {
    Shell *shell = context;
    Job *job = shell->job;
    TRY(child_start(job, shell->launch, shell->child));
    session_leave(job->session);
    shell->left = true;
    Step step;
    while ((step = child_receive(job, shell->child)) == STEP_ROW) continue;
    shell->status = child_finish(job, shell->child, step == STEP_END);
    return step == STEP_END;
}

static bool run_in(Job *job, const Procedure *procedure, const char *name, Child *child) {
    Arena *arena = job->arena;
    Session *session = job->session;
    Launch launch = {.directory = arena_printf(arena, "%s/sessions/%s", job->firn->mountpoint, name),
                     .package = "bash",
                     .memory = procedure->memory,
                     .stdout_to_channel = true};
    const char *const argv[] = {"bash", "-c", procedure->body, procedure->name};
    for (int i = 0; i < COUNT_OF(argv); i++) PUSH(arena, launch.argv, argv[i]);
    for (int i = 0; i < procedure->parameters.count; i++) {
        Field parameter = procedure->parameters.items[i];
        const char *text =
            procedure->args[i].null ? "" : value_to_text(arena, parameter.type, &procedure->args[i], job->zone).data;
        PUSH(arena, launch.environment, arena_printf(arena, "%s=%s", parameter.name, text));
        PUSH(arena, launch.environment,
             arena_printf(arena, "%s=%s", text_lower_ascii(arena, text_of(parameter.name)), text));
    }
    Shell shell = {job, &launch, child};
    bool ok = job->firn->upcalls->lend_session(session, name, await_child, &shell, job->error);
    if (!shell.left) return false;
    Waiter patient;
    waiter_init(&patient);
    session_enter(session, &patient, &(Error){0});
    waiter_destroy(&patient);
    return ok && (!shell.status || child_fail(job, child, shell.status));
}

bool procedure_run_shell(Job *job, const Procedure *procedure, Returned *out) {
    if (!job->firn->mountpoint)
        return JOB_FAIL(job, NOWHERE, "LANGUAGE SHELL works in the mount, and the store is not mounted");
    Session *session = job->session;
    const char *name = arena_printf(job->arena, "call-%016llx", (unsigned long long)random_bits());
    bool own_transaction = session->transaction.mode == AUTOCOMMIT;
    Child child = {.channel = -1, .output = -1};
    TRY(transaction_begin_fairly(session, job->waiter, job->error));
    if (own_transaction) session->transaction.mode = ENCLOSED;
    bool ok = run_in(job, procedure, name, &child);
    Text output = text_in(&child.received);
    while (text_take_end(&output, "\n")) continue;
    *out = (Returned){type_of(TYPE_VARCHAR), value_text(text_copy(job->arena, output)), NULL};
    child_free(&child);
    ok = ok && (utf8_valid_prefix(out->value.text) == out->value.text.size ||
                JOB_FAIL(job, NOWHERE, "its output is not UTF-8"));
    if (!out->value.text.size && procedure->returns.kind != TYPE_VARCHAR) out->value = NULL_VALUE;
    if (ok && !out->value.null) {
        if (type_is_json(procedure->returns)) {
            out->type = type_of(TYPE_VARIANT);
            ok = json_parse(job->arena, out->value.text, &out->value.text, job->error);
        } else if (procedure->returns.kind) {
            ok = value_cast(&(Conversion){job->arena, job->zone, job->error}, out->type, procedure->returns,
                            &(Value){.text = out->value.text});
        }
    }
    if (ok && own_transaction) return transaction_commit(session, job->waiter, job->error);
    if (own_transaction) transaction_rollback(session);
    return ok;
}
