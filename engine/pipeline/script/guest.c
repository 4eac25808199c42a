// Procedures in JavaScript, Python, Java and Scala.
//
// The daemon and the runtime in pipeline/script/runtimes/ exchange one JSON object for each line, on the child's stdin:
//
//   daemon   {"name", "body", "handler", "zone", "args": [{"name", "type", "value"}]}       once, first
//   child    {"sql", "binds": [value], "types": [name or null]}                     any number of times
//   daemon   {"columns": [{"name", "type", "scale"}], "rows": [[value]], "id", "affected"}   or {"error", …}
//   child    {"log": level, "text", "scope"}                                        likewise, with no reply
//   child    {"value"}, {"table": id} for the result of a statement, or {"error"}   last
//
// The body shares its process with the runtime, so it can send anything. No message does more than the body could do
// through the runtime: a statement runs with the procedure's rights, and the daemon says where an event came from.
#include "pipeline/script/guest.h"
#include "base/value/cast.h"
#include "base/value/json.h"
#include "pipeline/event/event.h"
#include "pipeline/script/child.h"
#include "pipeline/script/embed.h"
#include "pipeline/script/interpreter.h"
#include "session/client/client.h"

EMBED(RUNTIME_JAVASCRIPT, "guest.js");
EMBED(RUNTIME_PYTHON, "guest.py");
EMBED(RUNTIME_JVM, "jvm.sh");
EMBED(RUNTIME_JAVA, "Snowpark.java");

enum { MOST_BINDS = 1 << 16 };

static void add_text(Buffer *out, const char *key, const char *text) {
    buffer_printf(out, "\"%s\":", key);
    json_print_string(out, text_of(text ? text : ""));
    buffer_char(out, ',');
}

void guest_add_value(Job *job, Buffer *out, Type type, const Value *value) {
    SCOPED_BUFFER(json);
    if (value->null) {
        buffer_text(out, "null");
    } else if (type.kind == TYPE_NUMBER) {
        value_print(out, type, value, NULL);
    } else if (type_is_json(type) || type.kind == TYPE_FLOAT) {
        value_print(&json, type, value, NULL);
        json_print_string(out, text_in(&json));
    } else {
        json_add_value(&json, type, value, job->zone);
        json_print(out, text_in(&json));
    }
}

void guest_add_fields(Job *job, Buffer *out, const char *key, Fields fields, const Value *values) {
    buffer_printf(out, "\"%s\":[", key);
    for (int i = 0; i < fields.count; i++) {
        buffer_text(out, i ? ",{" : "{");
        add_text(out, "name", fields.items[i].name);
        add_text(out, "type", type_kind_name(fields.items[i].type.kind));
        buffer_printf(out, "\"scale\":%d,\"value\":", fields.items[i].type.scale);
        guest_add_value(job, out, fields.items[i].type, values ? &values[i] : &NULL_VALUE);
        buffer_char(out, '}');
    }
    buffer_char(out, ']');
}

static bool add_result(Job *job, Buffer *out, Request *request) {
    enum { BATCH_ROWS = 64 };
    add_text(out, "id", request->query_id);
    guest_add_fields(job, out, "columns", request->result->fields, NULL);
    buffer_printf(out, ",\"affected\":%lld,\"rows\":[", (long long)MAX(request->affected, 0));
    const char *before = "[";
    RowBatch batch;
    Step step;
    while ((step = request_fetch(request, BATCH_ROWS, &batch)) == STEP_ROW) {
        for (const Value *value = batch.values; batch.count--; before = ",[") {
            buffer_text(out, before);
            FOR_EACH (field, batch.fields) {
                buffer_text(out, field > batch.fields.items ? "," : "");
                guest_add_value(job, out, field->type, value++);
            }
            buffer_char(out, ']');
        }
        if (out->size > LONGEST_VALUE)
            return FAIL(job->error, EFBIG, "the result is larger than the limit of %d bytes for a procedure",
                        LONGEST_VALUE);
    }
    buffer_char(out, ']');
    return step == STEP_END;
}

void guest_send(Job *job, Child *child, Buffer *line) {
    buffer_text(line, "}\n");
    child_send(job, child, text_in(line));
}

bool guest_misspoke(Job *job, const char *what) {
    return JOB_FAIL(job, NOWHERE, "its process sent %s", what);
}

static Text string_in(Arena *arena, Text message, const char *key) {
    Text part = json_get(message, key);
    return json_is(part, JSON_STRING) ? json_string(arena, part) : text_of("");
}

// Each event has a job of its own, so that a procedure that logs without end does not fill its job's arena.
static bool serve_log(Job *job, Arena *arena, Text message) {
    Job logging;
    job_start(&logging, job->session, job->waiter, job->error);
    bool ok = job_read(&logging) && event_log(&logging, string_in(arena, message, "log"),
                                              string_in(arena, message, "text"), string_in(arena, message, "scope"));
    return job_finish(&logging, ok);
}

// What JSON has no form for comes as text, with the name of its type in "types".
static bool restore_types(Job *job, Arena *arena, Text message, Fields fields, Value *values) {
    static const TypeKind kinds[] = {TYPE_FLOAT,         TYPE_BINARY,        TYPE_DATE,        TYPE_TIME,
                                     TYPE_TIMESTAMP_NTZ, TYPE_TIMESTAMP_LTZ, TYPE_TIMESTAMP_TZ};
    Text names = json_get(message, "types");
    JsonCursor name = json_open(json_is(names, JSON_ARRAY) ? names : text_of("[]"));
    for (int i = 0; i < fields.count && json_next(&name); i++)
        for (int j = 0; json_kind(name.value) == JSON_STRING && j < COUNT_OF(kinds); j++) {
            TypeKind kind = kinds[j];
            if (fields.items[i].type.kind != TYPE_VARCHAR ||
                !text_is(json_string(arena, name.value), type_kind_name(kind)))
                continue;
            TRY(value_cast(&(Conversion){arena, job->zone, job->error}, fields.items[i].type, type_of(kind),
                           &values[i]));
            fields.items[i].type = type_of(kind);
        }
    return true;
}

// The statement's own failure goes to the child. `last` is left holding the result of the last that succeeded.
static bool serve_statement(Job *job, Child *child, Arena *arena, Text message, Rows **last) {
    Fields fields = {0};
    LIST(Value) values = {0};
    Text sql = json_get(message, "sql");
    Text binds = json_get(message, "binds");
    if (!json_is(sql, JSON_STRING)) return guest_misspoke(job, "a statement that is not a string");
    if (binds.size && !json_is(binds, JSON_ARRAY)) return guest_misspoke(job, "binds that are not an array");
    for (JsonCursor at = json_open(binds.size ? binds : text_of("[]")); json_next(&at);) {
        if (values.count == MOST_BINDS)
            return JOB_FAIL(job, NOWHERE, "a statement binds more than the limit of %d values", MOST_BINDS);
        Type type;
        PUSH(arena, values, json_to_value(arena, at.value, &type));
        PUSH(arena, fields, (Field){"", type});
    }
    SCOPED_REQUEST(request, job, ((Source){json_string(arena, sql), {1, 1}, false}));
    SCOPED_BUFFER(reply);
    bool typed = restore_types(job, arena, message, fields, values.items);
    for (int i = 0; typed && i < fields.count; i++)
        request_bind(&request, i + 1, fields.items[i].type, values.items[i]);
    buffer_char(&reply, '{');
    if (!typed || !request_execute(&request) || !add_result(job, &reply, &request)) {
        reply.size = 1;
        add_text(&reply, "error", job->error->message);
        buffer_printf(&reply, "\"code\":%d,\"state\":\"%s\"", error_number(job->error), error_sqlstate(job->error));
    } else {
        rows_release(*last);
        *last = rows_hold(request.result);
    }
    guest_send(job, child, &reply);
    return true;
}

// A data frame can be built on a query, and only on the result of any other statement.
static void serve_is_query(Job *job, Child *child, Arena *arena, Text sql) {
    const Statement *statement = parse_only_statement(arena, (Source){sql, {1, 1}, false}, NULL, &(Error){0});
    SCOPED_BUFFER(reply);
    buffer_printf(&reply, "{\"is_query\":%s", statement && statement->kind == STATEMENT_QUERY ? "true" : "false");
    guest_send(job, child, &reply);
}

static bool take_outcome(Job *job, const Procedure *procedure, Text message, Rows *last, Returned *out) {
    Text part = text_of("null");
    if (json_member(message, text_of("error"), &part))
        return JOB_FAIL(
            job, NOWHERE, "%s",
            text_copy(job->arena, json_kind(part) == JSON_STRING ? json_string(job->arena, part) : part).data);
    if (json_member(message, text_of("table"), &part)) {
        out->rows = rows_hold(last);
        return out->rows || JOB_FAIL(job, NOWHERE, "it returns no table");
    }
    if (!json_member(message, text_of("value"), &part) || json_kind(part) >= JSON_NULL) return true;
    *out = (Returned){type_of(TYPE_VARIANT), value_text(text_copy(job->arena, part)), NULL};
    return !procedure->table || JOB_FAIL(job, NOWHERE, "it is declared to return a table");
}

void guest_add_definition(Job *job, Buffer *out, const Procedure *procedure) {
    buffer_char(out, '{');
    add_text(out, "name", procedure->name);
    add_text(out, "body", procedure->body);
    add_text(out, "handler", procedure->handler);
    add_text(out, "zone", session_parameter(job->session, job->arena, "TIMEZONE"));
    guest_add_fields(job, out, "args", procedure->parameters, procedure->args);
}

// STEP_END if the child went away before its last message.
static Step converse(Job *job, const Procedure *procedure, Child *child, Returned *out) {
    SCOPED_BUFFER(first);
    SCOPED_ROWS(last, NULL);
    guest_add_definition(job, &first, procedure);
    guest_send(job, child, &first);
    for (;;) {
        SCOPED_ARENA(arena);
        Text message;
        Step step = child_receive_json(job, child, &arena, &message);
        if (step != STEP_ROW) return step;
        if (string_in(&arena, message, "log").size) {
            TRY(serve_log(job, &arena, message));
            continue;
        }
        Text asked = string_in(&arena, message, "is_query");
        if (asked.size) {
            serve_is_query(job, child, &arena, asked);
            continue;
        }
        if (!json_get(message, "sql").size) return take_outcome(job, procedure, message, last, out);
        TRY(serve_statement(job, child, &arena, message, &last));
    }
}

static void launch_jvm(Job *job, const Procedure *procedure, Launch *launch) {
    Arena *arena = job->arena;
    const char *cache = arena_printf(arena, "%s/classes", store_scratch(job->firn->store));
    const char *megabytes = arena_printf(arena, "%lld", (long long)(procedure->memory >> 20));
    const char *const argv[] = {"sh",  "-c",      RUNTIME_JVM,  LANGUAGES[procedure->language],
                                cache, megabytes, RUNTIME_JAVA, procedure->body};
    assert(!procedure->confined);
    for (int i = 0; i < COUNT_OF(argv); i++) PUSH(arena, launch->argv, argv[i]);
    launch->package = "dash";
    launch->memory = 0;
}

bool guest_start(Job *job, const Procedure *procedure, Child *child) {
    Launch launch = {.directory = "/", .memory = procedure->memory};
    *child = (Child){.channel = -1, .output = -1};
    if (procedure->language == LANGUAGE_JAVASCRIPT)
        TRY(interpreter_node(job, RUNTIME_JAVASCRIPT, procedure->confined, &launch));
    else if (procedure->language == LANGUAGE_PYTHON)
        TRY(interpreter_python(job, "python3", RUNTIME_PYTHON, procedure->confined, &launch));
    else
        launch_jvm(job, procedure, &launch);
    return child_start(job, &launch, child);
}

bool procedure_run_guest(Job *job, const Procedure *procedure, Returned *out) {
    CLEANUP(child_free) Child child;
    TRY(guest_start(job, procedure, &child));
    Step step = converse(job, procedure, &child, out);
    int status = child_finish(job, &child, step == STEP_END);
    return step == STEP_END ? child_fail(job, &child, status) : step == STEP_ROW;
}
