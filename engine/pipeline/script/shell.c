// LANGUAGE SHELL: the body runs in a directory of sessions/ that shows the caller's session.
#include "base/value/cast.h"
#include "base/value/json.h"
#include "pipeline/script/child.h"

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
    TRY(child_start(job, &launch, child));
    session_leave(session);
    Step step;
    while ((step = child_receive(job, child)) == STEP_ROW) continue;
    int status = child_finish(job, child, step == STEP_END);
    job->firn->take_back_session(session, name);
    Waiter patient;
    waiter_init(&patient);
    session_enter(session, &patient, &(Error){0});
    waiter_destroy(&patient);
    return step && (!status || child_fail(job, child, status));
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
    bool ok = job->firn->lend_session(session, name, job->error) && run_in(job, procedure, name, &child);
    job->firn->take_back_session(session, name);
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
