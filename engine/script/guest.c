// Procedures in JavaScript, Python, Java and Scala.
//
// The daemon and the runtime in script/runtimes/ exchange one JSON object for each line, on the child's stdin:
//
//   daemon   {"name", "body", "handler", "zone", "args": [{"name", "type", "value"}]}       once, first
//   child    {"sql", "binds": [value], "types": [name or null]}                     any number of times
//   daemon   {"columns": [{"name", "type", "scale"}], "rows": [[value]], "id", "affected"}   or {"error", …}
//   child    {"log": level, "text", "scope"}                                        likewise, with no reply
//   child    {"value"}, {"table": id} for the result of a statement, or {"error"}   last
#include "script/guest.h"
#include "client/client.h"
#include "event/event.h"
#include "script/child.h"
#include "script/embed.h"
#include "value/cast.h"
#include "value/json.h"

EMBED(RUNTIME_JAVASCRIPT, "guest.js");
EMBED(RUNTIME_PYTHON, "guest.py");
EMBED(RUNTIME_JVM, "jvm.sh");
EMBED(RUNTIME_JAVA, "Snowpark.java");

static void add_text(Buffer *out, const char *key, const char *text) {
    buffer_printf(out, "\"%s\":", key);
    json_print_string(out, text_of(text ? text : ""));
    buffer_char(out, ',');
}

void guest_add_value(Job *job, Buffer *out, Type type, const Value *value) {
    SCOPED_BUFFER(json);
    if (value->null)
        buffer_text(out, "null");
    else if (type.kind == TYPE_NUMBER)
        value_print(out, type, value, NULL);
    else if (type_is_json(type) || type.kind == TYPE_FLOAT)
        value_print(&json, type, value, NULL), json_print_string(out, text_in(&json));
    else
        json_add_value(&json, type, value, job->zone), json_print(out, text_in(&json));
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
            FOR_EACH (field, batch.fields)
                buffer_text(out, field > batch.fields.items ? "," : ""),
                    guest_add_value(job, out, field->type, value++);
            buffer_char(out, ']');
        }
        if (out->size > LONGEST_VALUE)
            return FAIL(job->error, EFBIG, "the result is larger than the limit of %d bytes for a procedure",
                        LONGEST_VALUE);
    }
    buffer_char(out, ']');
    return step == STEP_END;
}

void guest_send(Job *job, const Child *child, Buffer *line) {
    buffer_text(line, "}\n");
    child_send(job, child, text_in(line));
}

static Text string_in(Arena *arena, Text message, const char *key) {
    Text part;
    return json_member(message, text_of(key), &part) && json_kind(part) == JSON_STRING ? json_string(arena, part)
                                                                                       : text_of("");
}

static bool serve_log(Job *job, Arena *arena, Text message) {
    return job_settle(job, job_read(job) &&
                               event_log(job, string_in(arena, message, "log"), string_in(arena, message, "text"),
                                         string_in(arena, message, "scope")));
}

// What JSON has no form for comes as text, with the name of its type in "types".
static bool restore_types(Job *job, Arena *arena, Text message, Fields fields, Value *values) {
    static const TypeKind kinds[] = {TYPE_FLOAT,         TYPE_BINARY,        TYPE_DATE,        TYPE_TIME,
                                     TYPE_TIMESTAMP_NTZ, TYPE_TIMESTAMP_LTZ, TYPE_TIMESTAMP_TZ};
    Text names, name;
    for (int i = 0; json_member(message, text_of("types"), &names) && i < fields.count && json_element(names, i, &name);
         i++)
        for (int j = 0; json_kind(name) == JSON_STRING && j < COUNT_OF(kinds); j++) {
            TypeKind kind = kinds[j];
            if (fields.items[i].type.kind != TYPE_VARCHAR || !text_is(json_string(arena, name), type_kind_name(kind)))
                continue;
            TRY(value_cast(&(Conversion){arena, job->zone, job->error}, fields.items[i].type, type_of(kind),
                           &values[i]));
            fields.items[i].type = type_of(kind);
        }
    return true;
}

static void serve_statement(Job *job, const Child *child, Arena *arena, Text message, Text sql) {
    Fields fields = {0};
    LIST(Value) values = {0};
    Text list;
    for (JsonCursor at = json_member(message, text_of("binds"), &list) ? json_open(list) : (JsonCursor){0};
         json_next(&at);) {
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
    }
    guest_send(job, child, &reply);
}

// A data frame can be built on a query, and only on the result of any other statement.
static void serve_is_query(Job *job, const Child *child, Arena *arena, Text sql) {
    const Statement *statement = parse_only_statement(arena, (Source){sql, {1, 1}, false}, NULL, &(Error){0});
    SCOPED_BUFFER(reply);
    buffer_printf(&reply, "{\"is_query\":%s", statement && statement->kind == STATEMENT_QUERY ? "true" : "false");
    guest_send(job, child, &reply);
}

static bool take_outcome(Job *job, const Procedure *procedure, Text message, Returned *out) {
    Text part = text_of("null");
    if (json_member(message, text_of("error"), &part))
        return JOB_FAIL(
            job, NOWHERE, "%s",
            text_copy(job->arena, json_kind(part) == JSON_STRING ? json_string(job->arena, part) : part).data);
    if (json_member(message, text_of("table"), &part))
        return (out->rows = rows_hold(job->session->result_count ? session_result(job->session, -1)->rows : NULL)) ||
               JOB_FAIL(job, NOWHERE, "it returns no table");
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
    guest_add_definition(job, &first, procedure);
    guest_send(job, child, &first);
    for (;;) {
        SCOPED_ARENA(arena);
        Text message, sql;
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
        if (!json_member(message, text_of("sql"), &sql) || json_kind(sql) != JSON_STRING)
            return take_outcome(job, procedure, message, out);
        serve_statement(job, child, &arena, message, sql);
    }
}

Launch guest_launch(Job *job, const Procedure *procedure) {
    Arena *arena = job->arena;
    long long megabytes = procedure->memory >> 20;
    Launch launch = {.directory = "/"};
    const char *argv[8] = {0};
    if (same(procedure->language, "JAVASCRIPT")) {
        memcpy(argv,
               (const char *[]){"node", arena_printf(arena, "--max-old-space-size=%lld", megabytes), "-e",
                                RUNTIME_JAVASCRIPT},
               4 * sizeof *argv);
        launch.package = "nodejs";
    } else if (same(procedure->language, "PYTHON")) {
        memcpy(argv, (const char *[]){"python3", "-c", RUNTIME_PYTHON}, 3 * sizeof *argv);
        launch.package = "python3";
        launch.memory = procedure->memory;
    } else {
        const char *cache = arena_printf(arena, "%s/classes", store_scratch(job->firn->store));
        memcpy(argv,
               (const char *[]){"sh", "-c", RUNTIME_JVM, procedure->language, cache,
                                arena_printf(arena, "%lld", megabytes), RUNTIME_JAVA, procedure->body},
               sizeof argv);
        launch.package = "dash";
    }
    for (int i = 0; i < COUNT_OF(argv) && argv[i]; i++) PUSH(arena, launch.argv, argv[i]);
    return launch;
}

bool procedure_run_guest(Job *job, const Procedure *procedure, Returned *out) {
    Launch launch = guest_launch(job, procedure);
    CLEANUP(child_free) Child child;
    TRY(child_start(job, &launch, &child));
    Step step = converse(job, procedure, &child, out);
    int status = child_finish(job, &child, step == STEP_END);
    return step == STEP_END ? child_fail(job, &child, status) : step == STEP_ROW;
}
