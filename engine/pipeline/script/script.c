// The interpreter of Snowflake Scripting. Each SQL statement and each expression is a job of its own.
#include "pipeline/script/script.h"

#include "pipeline/script/scope.h"
#include "session/client/client.h"
#include "sql/bind/binder.h"

typedef enum { FLOW_FAILED, FLOW_NEXT, FLOW_BREAK, FLOW_CONTINUE, FLOW_RETURN } Flow;

static Flow run_commands(Script *script, Commands commands, const Block *guard);

static bool evaluate(Script *script, const Node *node, Arena *arena, Type *type, Value *value) {
    Job job;
    Binder binder;
    job_start(&job, script->job->session, script->job->waiter, script->job->error);
    job.binds = &script->binds;
    binder_start(&binder, &job);
    binder.bare_binds = true;
    bool ok = job_read(&job) && bind_value(&binder, node, type, value);
    if (ok) *value = value_copy(arena, *type, *value);
    ok = job_settle(&job, ok);
    if (ok) streams_renew(&job);
    return job_finish(&job, ok);
}

static bool test(Script *script, const Node *condition, bool *holds) {
    Type type = type_of(TYPE_BOOLEAN);
    Value value = value_int(true);
    TRY(!condition || evaluate(script, condition, NULL, &type, &value));
    *holds = !value.null && value.n;
    return true;
}

typedef struct {
    Arena arena;
    TextList targets;
} Into;

static bool note_targets(Request *request, const Statement *statement) {
    Into *into = request->context;
    if (statement->kind == STATEMENT_CALL && statement->call.into)
        PUSH(&into->arena, into->targets, arena_text(&into->arena, statement->call.into));
    if (statement->kind == STATEMENT_QUERY)
        FOR_EACH (name, statement->select.query->into)
            PUSH(&into->arena, into->targets, arena_text(&into->arena, *name));
    return true;
}

// The statement sees the script's variables, or else the values of a cursor's USING.
static Rows *run_sql_using(Script *script, Source sql, Fields fields, const Value *values) {
    SCOPED_REQUEST(request, script->job, sql);
    for (int i = 0; i < fields.count; i++) request_bind(&request, i + 1, fields.items[i].type, values[i]);
    Into into = {0};
    request.binds = fields.count ? NULL : &script->binds;
    request.admit = note_targets;
    request.context = &into;
    bool ok = request_execute(&request) &&
              (!into.targets.count || scope_assign_only_row(script, into.targets, request.result));
    arena_free(&into.arena);
    TRY(ok);
    script->row_count = request.affected < 0 ? NULL_VALUE : value_int(request.affected);
    script->activity_count = value_int(request.affected < 0 ? request.result->count : request.affected);
    return rows_hold(request.result);
}

static Rows *run_sql(Script *script, Source sql) {
    return run_sql_using(script, sql, (Fields){0}, NULL);
}

// A child job runs to its end at once, which is one of the orders that Snowflake allows. Its error waits for AWAIT.
static bool run_child(Script *script, const Command *command, Slot *results) {
    SCOPED_ROWS(rows, run_sql(script, command->sql));
    if (results) slot_set_rows(results, rows);
    if (rows || waiter_stopped(script->job->waiter)) return rows != NULL;
    PUSH(script->job->arena, script->unawaited, (Failure){command->name, *script->job->error});
    return true;
}

// Raises the first error of the jobs that it waits for. With no name, that is all of them.
static bool await(Script *script, const char *name) {
    bool ok = true;
    int kept = 0;
    TRY(!name || slot_require(script, name, SLOT_RESULTSET, SLOT_RESULTSET));
    FOR_EACH (failure, script->unawaited)
        if (name && !same(failure->resultset, name)) {
            script->unawaited.items[kept++] = *failure;
        } else if (ok) {
            *script->job->error = failure->error;
            ok = false;
        }
    script->unawaited.count = kept;
    return ok;
}

static bool store_into(Script *script, Slot *slot, const Command *command) {
    if (command->async)
        return slot->kind == SLOT_RESULTSET
                   ? run_child(script, command, slot)
                   : JOB_FAIL(script->job, NOWHERE, "only a RESULTSET takes the result of ASYNC");
    SCOPED_ARENA(arena);
    Type type = type_of(TYPE_NULL);
    Value value;
    if (slot->kind == SLOT_VALUE && command->value)
        return evaluate(script, command->value, &arena, &type, &value) && slot_assign(script, slot, type, value);
    if (!command->sql.text.size)
        return !command->value || JOB_FAIL(script->job, NOWHERE, "a RESULTSET takes a statement in parentheses");
    SCOPED_ROWS(rows, run_sql(script, command->sql));
    TRY(rows);
    if (slot->kind == SLOT_VALUE) return scope_assign_only_row(script, (TextList){&slot->name, 1, 1}, rows);
    slot_set_rows(slot, rows);
    return true;
}

static bool open_cursor(Script *script, Slot *slot, Nodes arguments) {
    SCOPED_ARENA(arena);
    const Command *declaration = slot->declaration;
    const Slot *results =
        declaration->other ? slot_require(script, declaration->other, SLOT_RESULTSET, SLOT_RESULTSET) : NULL;
    if (declaration->other) {
        TRY(results);
        slot_set_rows(slot, results->rows);
        return results->rows || JOB_FAIL(script->job, NOWHERE, "the RESULTSET %s has no query", results->name);
    }
    Fields fields = {0};
    Value *values = NEW_ARRAY(&arena, Value, arguments.count);
    for (int i = 0; i < arguments.count; i++) {
        PUSH(&arena, fields, (Field){"", type_of(TYPE_NULL)});
        TRY(evaluate(script, arguments.items[i], &arena, &fields.items[i].type, &values[i]));
    }
    SCOPED_ROWS(rows, run_sql_using(script, declaration->sql, fields, values));
    TRY(rows);
    slot_set_rows(slot, rows);
    return true;
}

// Whether the loop goes on after its body gave `*flow`, which becomes the loop's own if it does not.
static bool goes_on(Script *script, const Command *loop, Flow *flow) {
    bool own = (*flow == FLOW_BREAK || *flow == FLOW_CONTINUE) && (!script->label || same(script->label, loop->label));
    bool again = *flow == FLOW_NEXT || (own && *flow == FLOW_CONTINUE);
    if (own) *flow = FLOW_NEXT;
    return again && (waiter_check(script->job->waiter, script->job->error) || (*flow = FLOW_FAILED));
}

static Flow run_while(Script *script, const Command *loop) {
    Flow flow = FLOW_NEXT;
    for (bool holds = true, first = true;; first = false) {
        if (loop->kind == COMMAND_WHILE || !first) TRY(test(script, loop->value, &holds));
        if (loop->kind == COMMAND_WHILE ? !holds : holds && !first) return flow;
        flow = run_commands(script, loop->body, NULL);
        if (!goes_on(script, loop, &flow)) return flow;
    }
}

static Flow run_range(Script *script, const Command *loop) {
    Type type = type_number(18, 0);
    Value first, last;
    TRY(evaluate(script, loop->value, NULL, &type, &first) && evaluate(script, loop->last, NULL, &type, &last));
    Slot *counter = slot_declare(script, loop->name, SLOT_VALUE);
    Flow flow = FLOW_NEXT;
    for (Int128 i = 0; !first.null && !last.null && i <= last.n - first.n; i++) {
        TRY(slot_assign(script, counter, type, value_int(loop->reverse ? last.n - i : first.n + i)));
        flow = run_commands(script, loop->body, NULL);
        if (!goes_on(script, loop, &flow)) break;
    }
    return flow;
}

static Rows *rows_of(Script *script, const Command *command) {
    if (!command->other) return run_sql(script, command->sql);
    Slot *slot = slot_require(script, command->other, SLOT_RESULTSET, SLOT_CURSOR);
    bool opened = slot && slot->kind == SLOT_CURSOR && !slot->rows;
    TRY(slot && (!opened || open_cursor(script, slot, (Nodes){0})));
    Rows *rows = slot->rows ? rows_hold(slot->rows)
                            : JOB_NULL(script->job, NOWHERE, "the RESULTSET %s has no query", slot->name);
    if (opened) slot_set_rows(slot, NULL);
    return rows;
}

static Flow run_rows(Script *script, const Command *loop) {
    SCOPED_ROWS(rows, rows_of(script, loop));
    TRY(rows);
    Slot *record = slot_declare(script, loop->name, SLOT_ROW);
    Flow flow = FLOW_NEXT;
    slot_set_rows(record, rows);
    for (Step step; (step = row_cursor_next(&record->cursor, record->row, script->job->error)) != STEP_END;) {
        flow = step ? run_commands(script, loop->body, NULL) : FLOW_FAILED;
        if (!goes_on(script, loop, &flow)) break;
    }
    return flow;
}

static Flow run_raise(Script *script, const Command *command) {
    Error *error = script->job->error;
    if (!command->name) {
        if (!script->handled.code)
            return JOB_FAIL(script->job, NOWHERE, "RAISE with no name can only be used in an exception handler");
        script->raised = script->handled_raised;
        *error = script->handled;
        return FLOW_FAILED;
    }
    const Slot *exception = slot_require(script, command->name, SLOT_EXCEPTION, SLOT_EXCEPTION);
    TRY(exception);
    script->raised = exception->declaration;
    error_set(error, EINVAL, command->at, "%s", *script->raised->other ? script->raised->other : command->name);
    error->sql_code = script->raised->code;
    return FLOW_FAILED;
}

static bool run_declaration(Script *script, const Command *command) {
    static const int kinds[] = {[COMMAND_DECLARE] = SLOT_VALUE,
                                [COMMAND_DECLARE_CURSOR] = SLOT_CURSOR,
                                [COMMAND_DECLARE_RESULTSET] = SLOT_RESULTSET,
                                [COMMAND_DECLARE_EXCEPTION] = SLOT_EXCEPTION};
    // It gets its name only after its value, which may read an outer variable of that name.
    Slot *slot = slot_declare(script, command->value ? NULL : command->name, kinds[command->kind]);
    slot->declaration = command;
    slot->type = command->type;
    bool ok = !ONE_OF(slot->kind, SLOT_VALUE, SLOT_RESULTSET) || store_into(script, slot, command);
    slot->name = command->name;
    return ok;
}

static bool run_cursor_command(Script *script, const Command *command) {
    Slot *slot = slot_require(script, command->name, SLOT_CURSOR, SLOT_CURSOR);
    TRY(slot);
    if (command->kind == COMMAND_OPEN) return open_cursor(script, slot, command->arguments);
    if (!slot->rows) return JOB_FAIL(script->job, NOWHERE, "the cursor %s is not open", slot->name);
    if (command->kind == COMMAND_CLOSE) {
        slot_set_rows(slot, NULL);
        return true;
    }
    Step step = row_cursor_next(&slot->cursor, slot->row, script->job->error);
    return step && scope_assign_row(script, command->targets, slot->rows->fields, step == STEP_ROW ? slot->row : NULL);
}

static Flow run_block_of(Script *script, const Block *block);

static Flow run_for_effect(Script *script, Source sql) {
    SCOPED_ROWS(rows, run_sql(script, sql));
    return rows ? FLOW_NEXT : FLOW_FAILED;
}

static Flow run_command(Script *script, const Command *command) {
    Returned *returned = &script->returned;
    SCOPED_ARENA(arena);
    Slot *slot;
    bool holds;
    switch (command->kind) {
    case COMMAND_SQL: return command->async ? run_child(script, command, NULL) : run_for_effect(script, command->sql);
    case COMMAND_AWAIT: return await(script, command->name);
    case COMMAND_CANCEL:
        return slot_require(script, command->name, SLOT_RESULTSET, SLOT_RESULTSET) != NULL; // it has ended
    case COMMAND_BLOCK: return run_block_of(script, command->block);
    case COMMAND_ASSIGN:
        return (slot = slot_require(script, command->name, SLOT_VALUE, SLOT_RESULTSET)) &&
               store_into(script, slot, command);
    case COMMAND_IF:
        FOR_EACH (branch, command->branches) {
            TRY(test(script, branch->condition, &holds));
            if (holds) return run_commands(script, branch->body, NULL);
        }
        return FLOW_NEXT;
    case COMMAND_WHILE:
    case COMMAND_REPEAT: return run_while(script, command);
    case COMMAND_FOR_RANGE: return run_range(script, command);
    case COMMAND_FOR_ROWS: return run_rows(script, command);
    case COMMAND_BREAK:
    case COMMAND_CONTINUE:
        script->label = command->label;
        return command->kind == COMMAND_BREAK ? FLOW_BREAK : FLOW_CONTINUE;
    case COMMAND_RETURN:
        if (command->other || command->sql.text.size) TRY(returned->rows = rows_of(script, command));
        return !command->value ||
                       evaluate(script, command->value, script->job->arena, &returned->type, &returned->value)
                   ? FLOW_RETURN
                   : FLOW_FAILED;
    case COMMAND_RAISE: return run_raise(script, command);
    case COMMAND_OPEN:
    case COMMAND_FETCH:
    case COMMAND_CLOSE: return run_cursor_command(script, command);
    case COMMAND_EVALUATE: {
        const char *call =
            arena_printf(&arena, "CALL %.*s", (int)command->value->source.size, command->value->source.data);
        return run_for_effect(script, (Source){text_of(call), command->at, false});
    }
    case COMMAND_NULL: return FLOW_NEXT;
    default: return run_declaration(script, command);
    }
}

// Cancelling a statement, or its timeout, cannot be caught.
static const Branch *find_handler(const Script *script, const Block *block, const Command *failed) {
    if (!block || waiter_stopped(script->job->waiter)) return NULL;
    const char *kind =
        failed->kind == COMMAND_ASSIGN || failed->kind == COMMAND_DECLARE || failed->kind == COMMAND_RETURN
            ? "EXPRESSION_ERROR"
            : "STATEMENT_ERROR";
    FOR_EACH (handler, block->handlers)
        FOR_EACH (name, handler->names)
            if (same(*name, "OTHER") || same(*name, script->raised ? script->raised->name : kind)) return handler;
    return NULL;
}

static Flow run_handler(Script *script, const Branch *handler) {
    Error outer = script->handled;
    const Command *outer_raised = script->handled_raised;
    script->handled = *script->job->error;
    script->handled_raised = script->raised;
    script->raised = NULL;
    Flow flow = run_commands(script, handler->body, NULL);
    script->handled = outer;
    script->handled_raised = outer_raised;
    return flow;
}

// `guard` is the block whose handlers cover these commands.
static Flow run_commands(Script *script, Commands commands, const Block *guard) {
    const Slot *outer = script->slots;
    Flow flow = FLOW_NEXT;
    for (int i = 0; i < commands.count && flow == FLOW_NEXT; i++) {
        const Slot *before = script->slots;
        flow = run_command(script, commands.items[i]);
        if (commands.items[i]->kind == COMMAND_FOR_RANGE || commands.items[i]->kind == COMMAND_FOR_ROWS)
            scope_leave(script, before);
        if (flow != FLOW_FAILED) continue;
        error_locate(script->job->error, commands.items[i]->at);
        const Branch *handler = find_handler(script, guard, commands.items[i]);
        if (handler) flow = run_handler(script, handler);
        if (handler && !handler->resumes) break;
    }
    scope_leave(script, outer);
    return flow;
}

static Flow run_block_of(Script *script, const Block *block) {
    const Slot *outer = script->slots;
    Flow flow = FLOW_NEXT;
    for (int i = 0; i < block->declarations.count && flow == FLOW_NEXT; i++)
        if (!run_declaration(script, block->declarations.items[i]))
            flow = error_locate(script->job->error, block->declarations.items[i]->at);
    if (flow == FLOW_NEXT) flow = run_commands(script, block->body, block);
    scope_leave(script, outer);
    return flow;
}

bool script_run(Job *job, const Block *block, Fields parameters, Value *args, Returned *out) {
    Script script = script_new(job);
    for (int i = 0; i < parameters.count; i++) {
        Slot *slot = slot_declare(&script, parameters.items[i].name, SLOT_VALUE);
        slot->type = parameters.items[i].type;
        slot->value = args[i];
    }
    Flow flow = run_block_of(&script, block);
    if (flow != FLOW_FAILED && !await(&script, NULL)) {
        rows_release(script.returned.rows);
        script.returned.rows = NULL;
        flow = FLOW_FAILED;
    }
    for (int i = 0; i < parameters.count; i++)
        args[i] = value_copy(job->arena, parameters.items[i].type, slot_find(&script, parameters.items[i].name)->value);
    scope_leave(&script, NULL);
    *out = script.returned;
    if (flow == FLOW_FAILED && script.raised)
        error_prefix(job->error, "uncaught exception of type '%s': ", script.raised->name);
    return flow == FLOW_BREAK || flow == FLOW_CONTINUE ? JOB_FAIL(job, NOWHERE, "BREAK or CONTINUE is outside its loop")
                                                       : flow != FLOW_FAILED;
}
