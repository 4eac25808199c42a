// The interpreter of Snowflake Scripting. Each SQL statement and each expression is a job of its own.
#include "script/script.h"

#include "client/client.h"
#include "sql/bind/binder.h"
#include "syntax/block.h"

typedef struct Slot {
    const char *name;
    enum { SLOT_VALUE, SLOT_RESULTSET, SLOT_CURSOR, SLOT_EXCEPTION, SLOT_ROW } kind;
    const Command *declaration;
    Arena arena;
    Type type;
    Value value;
    Rows *rows;
    RowCursor cursor;
    Value *row;
    struct Slot *outer;
} Slot;

// A child job of ASYNC that failed.
typedef struct {
    const char *resultset; // or NULL
    Error error;
} Failure;

typedef enum { FLOW_FAILED, FLOW_NEXT, FLOW_BREAK, FLOW_CONTINUE, FLOW_RETURN } Flow;

typedef struct {
    Binds binds; // first, so that a Binds is its Script
    Job *job;
    Slot *slots;
    const char *label; // that a BREAK or CONTINUE is for
    Returned returned;
    Value row_count, activity_count; // of the last statement: the rows that it changed; or else those that it gave
    Error handled;                   // the error that a handler is dealing with
    const Command *raised, *handled_raised;
    LIST(Failure) unawaited;
} Script;

static Flow run_commands(Script *script, Commands commands, const Block *guard);

static Slot *find_slot(const Script *script, const char *name) {
    Slot *slot = script->slots;
    while (slot && !same(slot->name, name)) slot = slot->outer;
    return slot;
}

static bool find_built_in(const Script *script, const char *name, Type *type, Value *value) {
    const Error *error = &script->handled;
    int index = word_index("SQLROWCOUNT SQLCODE SQLFOUND SQLNOTFOUND SQLERRM SQLSTATE SQLID", text_of(name));
    const PastResult *last = session_result(script->job->session, -1);
    const Value values[] = {script->row_count,
                            value_int(error_number(error)),
                            {.n = script->row_count.n > 0, .null = script->row_count.null},
                            {.n = script->row_count.n == 0, .null = script->row_count.null},
                            value_string(error->message),
                            value_string(!error->code             ? "00000"
                                         : script->handled_raised ? "P0001"
                                                                  : error_sqlstate(error)),
                            value_string(last ? last->id : NULL)};
    if (same(name, "ACTIVITY_COUNT")) return *type = type_of(TYPE_NUMBER), *value = script->activity_count, true;
    TRY(index >= 0);
    *type = type_of(index < 2 ? TYPE_NUMBER : index < 4 ? TYPE_BOOLEAN : TYPE_VARCHAR);
    *value = values[index];
    return true;
}

static bool find_bind(const Binds *binds, const Name *name, Type *type, Value *value) {
    const Script *script = (const Script *)binds;
    const Slot *slot = find_slot(script, name->parts.items[0]);
    if (slot && slot->kind == SLOT_VALUE && name->parts.count == 1)
        return *type = slot->type, *value = slot->value, true;
    for (int i = 0; slot && slot->kind == SLOT_ROW && name->parts.count == 2 && i < slot->rows->fields.count; i++)
        if (same(slot->rows->fields.items[i].name, name_last(*name)))
            return *type = slot->rows->fields.items[i].type, *value = slot->row[i], true;
    const Binds *outer = script->job->binds;
    return (name->parts.count == 1 && find_built_in(script, name_last(*name), type, value)) ||
           (outer && outer->find(outer, name, type, value));
}

static Slot *declare(Script *script, const char *name, int kind) {
    Slot *slot = memory_alloc(sizeof *slot);
    *slot = (Slot){.name = name, .kind = kind, .value = NULL_VALUE, .outer = script->slots};
    return script->slots = slot;
}

static void set_rows(Slot *slot, Rows *rows) {
    rows_hold(rows);
    rows_release(slot->rows);
    row_cursor_close(&slot->cursor);
    slot->rows = rows;
    slot->cursor = (RowCursor){.rows = rows};
    slot->row = rows ? NEW_ARRAY(&slot->arena, Value, rows->fields.count) : NULL;
}

static void leave_scope(Script *script, const Slot *outer) {
    while (script->slots != outer) {
        Slot *slot = script->slots;
        script->slots = slot->outer;
        set_rows(slot, NULL);
        arena_free(&slot->arena);
        free(slot);
    }
}

static Slot *require_slot(Script *script, const char *name, int kind, int other_kind) {
    static const char *const nouns[] = {"variable", "RESULTSET", "cursor", "exception"};
    Slot *slot = find_slot(script, name);
    return slot && ((int)slot->kind == kind || (int)slot->kind == other_kind)
               ? slot
               : JOB_NULL(script->job, NOWHERE, "the %s %s is not declared", nouns[kind], name);
}

// A variable declared with no type takes that of its first value, at its full width.
static bool assign(Script *script, Slot *slot, Type type, Value value) {
    Job *job = script->job;
    Arena arena = {0};
    if (!slot->type.kind && type.detail) slot->type = type;
    if (!slot->type.kind)
        slot->type =
            type_of(type.kind == TYPE_NUMBER && type.scale ? TYPE_FLOAT : type.kind); // the roomiest, as in Snowflake
    bool ok = type_can_cast(type, slot->type)
                  ? value_cast(&(Conversion){&arena, job->zone, job->error}, type, slot->type, &value)
                  : JOB_FAIL(job, NOWHERE, "cannot assign a %s to the %s variable %s", type_kind_name(type.kind),
                             type_kind_name(slot->type.kind), slot->name);
    if (ok) slot->value = value_copy(&arena, slot->type, value);
    arena_free(ok ? &slot->arena : &arena);
    if (ok) slot->arena = arena;
    return ok;
}

static bool assign_output(const Binds *binds, const char *name, Type type, Value value) {
    Slot *slot = require_slot((Script *)binds, name, SLOT_VALUE, SLOT_VALUE);
    return slot && assign((Script *)binds, slot, type, value);
}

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

static bool assign_row(Script *script, TextList targets, Fields fields, const Value *row) {
    if (targets.count != fields.count)
        return JOB_FAIL(script->job, NOWHERE, "INTO names %d variable(s) for %d column(s)", targets.count,
                        fields.count);
    for (int i = 0; i < targets.count; i++) {
        Slot *slot = require_slot(script, targets.items[i], SLOT_VALUE, SLOT_VALUE);
        TRY(slot && assign(script, slot, fields.items[i].type, row ? row[i] : NULL_VALUE));
    }
    return true;
}

static bool assign_only_row(Script *script, TextList targets, const Rows *rows) {
    SCOPED_ARENA(arena);
    SCOPED_CURSOR(cursor, rows);
    Value *row = NEW_ARRAY(&arena, Value, rows->fields.count);
    if (rows->count > 1)
        return JOB_FAIL(script->job, NOWHERE, "a single row is expected, and the query gives %lld",
                        (long long)rows->count);
    return row_cursor_next(&cursor, row, script->job->error) &&
           assign_row(script, targets, rows->fields, rows->count ? row : NULL);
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
    bool ok =
        request_execute(&request) && (!into.targets.count || assign_only_row(script, into.targets, request.result));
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
    if (results) set_rows(results, rows);
    if (rows || waiter_stopped(script->job->waiter)) return rows != NULL;
    PUSH(script->job->arena, script->unawaited, (Failure){command->name, *script->job->error});
    return true;
}

// Raises the first error of the jobs that it waits for. With no name, that is all of them.
static bool await(Script *script, const char *name) {
    bool ok = true;
    int kept = 0;
    TRY(!name || require_slot(script, name, SLOT_RESULTSET, SLOT_RESULTSET));
    FOR_EACH (failure, script->unawaited)
        if (name && !same(failure->resultset, name))
            script->unawaited.items[kept++] = *failure;
        else if (ok)
            *script->job->error = failure->error, ok = false;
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
        return evaluate(script, command->value, &arena, &type, &value) && assign(script, slot, type, value);
    if (!command->sql.text.size)
        return !command->value || JOB_FAIL(script->job, NOWHERE, "a RESULTSET takes a statement in parentheses");
    SCOPED_ROWS(rows, run_sql(script, command->sql));
    TRY(rows);
    if (slot->kind == SLOT_VALUE) return assign_only_row(script, (TextList){&slot->name, 1, 1}, rows);
    return set_rows(slot, rows), true;
}

static bool open_cursor(Script *script, Slot *slot, Nodes arguments) {
    SCOPED_ARENA(arena);
    const Command *declaration = slot->declaration;
    const Slot *results =
        declaration->other ? require_slot(script, declaration->other, SLOT_RESULTSET, SLOT_RESULTSET) : NULL;
    if (declaration->other)
        return results &&
               (set_rows(slot, results->rows),
                results->rows || JOB_FAIL(script->job, NOWHERE, "the RESULTSET %s has no query", results->name));
    Fields fields = {0};
    Value *values = NEW_ARRAY(&arena, Value, arguments.count);
    for (int i = 0; i < arguments.count; i++) {
        PUSH(&arena, fields, (Field){"", type_of(TYPE_NULL)});
        TRY(evaluate(script, arguments.items[i], &arena, &fields.items[i].type, &values[i]));
    }
    SCOPED_ROWS(rows, run_sql_using(script, declaration->sql, fields, values));
    return rows && (set_rows(slot, rows), true);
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
    Slot *counter = declare(script, loop->name, SLOT_VALUE);
    Flow flow = FLOW_NEXT;
    for (Int128 i = 0; !first.null && !last.null && i <= last.n - first.n; i++) {
        TRY(assign(script, counter, type, value_int(loop->reverse ? last.n - i : first.n + i)));
        flow = run_commands(script, loop->body, NULL);
        if (!goes_on(script, loop, &flow)) break;
    }
    return flow;
}

static Rows *rows_of(Script *script, const Command *command) {
    if (!command->other) return run_sql(script, command->sql);
    Slot *slot = require_slot(script, command->other, SLOT_RESULTSET, SLOT_CURSOR);
    bool opened = slot && slot->kind == SLOT_CURSOR && !slot->rows;
    TRY(slot && (!opened || open_cursor(script, slot, (Nodes){0})));
    Rows *rows = slot->rows ? rows_hold(slot->rows)
                            : JOB_NULL(script->job, NOWHERE, "the RESULTSET %s has no query", slot->name);
    if (opened) set_rows(slot, NULL);
    return rows;
}

static Flow run_rows(Script *script, const Command *loop) {
    SCOPED_ROWS(rows, rows_of(script, loop));
    TRY(rows);
    Slot *record = declare(script, loop->name, SLOT_ROW);
    Flow flow = FLOW_NEXT;
    set_rows(record, rows);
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
        return *error = script->handled, FLOW_FAILED;
    }
    const Slot *exception = require_slot(script, command->name, SLOT_EXCEPTION, SLOT_EXCEPTION);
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
    Slot *slot = declare(script, command->value ? NULL : command->name, kinds[command->kind]);
    slot->declaration = command;
    slot->type = command->type;
    bool ok = !ONE_OF(slot->kind, SLOT_VALUE, SLOT_RESULTSET) || store_into(script, slot, command);
    slot->name = command->name;
    return ok;
}

static bool run_cursor_command(Script *script, const Command *command) {
    Slot *slot = require_slot(script, command->name, SLOT_CURSOR, SLOT_CURSOR);
    TRY(slot);
    if (command->kind == COMMAND_OPEN) return open_cursor(script, slot, command->arguments);
    if (!slot->rows) return JOB_FAIL(script->job, NOWHERE, "the cursor %s is not open", slot->name);
    if (command->kind == COMMAND_CLOSE) return set_rows(slot, NULL), true;
    Step step = row_cursor_next(&slot->cursor, slot->row, script->job->error);
    return step && assign_row(script, command->targets, slot->rows->fields, step == STEP_ROW ? slot->row : NULL);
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
        return require_slot(script, command->name, SLOT_RESULTSET, SLOT_RESULTSET) != NULL; // it has ended
    case COMMAND_BLOCK: return run_block_of(script, command->block);
    case COMMAND_ASSIGN:
        return (slot = require_slot(script, command->name, SLOT_VALUE, SLOT_RESULTSET)) &&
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
            leave_scope(script, before);
        if (flow != FLOW_FAILED) continue;
        error_locate(script->job->error, commands.items[i]->at);
        const Branch *handler = find_handler(script, guard, commands.items[i]);
        if (handler) flow = run_handler(script, handler);
        if (handler && !handler->resumes) break;
    }
    leave_scope(script, outer);
    return flow;
}

static Flow run_block_of(Script *script, const Block *block) {
    const Slot *outer = script->slots;
    Flow flow = FLOW_NEXT;
    for (int i = 0; i < block->declarations.count && flow == FLOW_NEXT; i++)
        if (!run_declaration(script, block->declarations.items[i]))
            flow = error_locate(script->job->error, block->declarations.items[i]->at);
    if (flow == FLOW_NEXT) flow = run_commands(script, block->body, block);
    leave_scope(script, outer);
    return flow;
}

bool script_run(Job *job, const Block *block, Fields parameters, Value *args, Returned *out) {
    Script script = {.binds = {.find = find_bind, .assign = assign_output},
                     .job = job,
                     .returned.value = NULL_VALUE,
                     .row_count = NULL_VALUE,
                     .activity_count = NULL_VALUE};
    for (int i = 0; i < parameters.count; i++) {
        Slot *slot = declare(&script, parameters.items[i].name, SLOT_VALUE);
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
        args[i] = value_copy(job->arena, parameters.items[i].type, find_slot(&script, parameters.items[i].name)->value);
    leave_scope(&script, NULL);
    *out = script.returned;
    if (flow == FLOW_FAILED && script.raised)
        error_prefix(job->error, "uncaught exception of type '%s': ", script.raised->name);
    return flow == FLOW_BREAK || flow == FLOW_CONTINUE ? JOB_FAIL(job, NOWHERE, "BREAK or CONTINUE is outside its loop")
                                                       : flow != FLOW_FAILED;
}
