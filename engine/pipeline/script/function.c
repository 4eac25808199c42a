// Calls functions in JavaScript and Python, for many rows at a time.
//
// The first message is a procedure's (guest.c), with "results": [{"name", "type"}] and "table": whether it gives rows.
//
//   daemon   {"entries": [[value] or null]}         any number of times; null ends a partition
//   child    {"replies": [text or [[text]]]}        for each entry a value, or rows; or else {"error"}
//
// A result is the text of its value, and null for NULL. Any other message is an error: a function runs no statements.
#include "pipeline/script/function.h"

#include "base/syntax/lexer.h"
#include "pipeline/script/guest.h"

static void stop(void *context) {
    Guest *guest = context;
    if (guest->started) {
        child_finish(guest->job, &guest->child, false);
        child_free(&guest->child);
    }
    buffer_free(&guest->request);
    guest->started = false;
}

static bool start(Guest *guest) {
    Job *job = guest->job;
    SCOPED_BUFFER(first);
    if (!guest_start(job, &guest->definition, &guest->child)) {
        child_free(&guest->child);
        return false;
    }
    guest_add_definition(job, &first, &guest->definition);
    buffer_printf(&first, ",\"table\":%s,", guest->definition.table ? "true" : "false");
    guest_add_fields(job, &first, "results", guest->results, NULL);
    guest_send(job, &guest->child, &first);
    return guest->started = true;
}

static void begin_entry(Guest *guest) {
    guest->entry_count = guest->request.size ? guest->entry_count + 1 : 1;
    buffer_text(&guest->request, guest->request.size ? "," : "{\"entries\":[");
}

void guest_add_row(Guest *guest, Fields types, const Value *args) {
    begin_entry(guest);
    buffer_char(&guest->request, '[');
    for (int i = 0; i < types.count; i++) {
        buffer_text(&guest->request, i ? "," : "");
        guest_add_value(guest->job, &guest->request, types.items[i].type, &args[i]);
    }
    buffer_char(&guest->request, ']');
}

void guest_end_partition(Guest *guest) {
    begin_entry(guest);
    buffer_text(&guest->request, "null");
}

static bool is_array_of(Text json, int count) {
    return json_is(json, JSON_ARRAY) && json_count(json) == count;
}

static bool check_value(Job *job, Text json) {
    return json_is(json, JSON_STRING) || json_is(json, JSON_NULL) || guest_misspoke(job, "a value that is not text");
}

static bool check_rows(const Guest *guest, Text rows) {
    if (!json_is(rows, JSON_ARRAY)) return guest_misspoke(guest->job, "rows that are not an array");
    for (JsonCursor row = json_open(rows); json_next(&row);) {
        if (!is_array_of(row.value, guest->results.count))
            return guest_misspoke(guest->job, "a row without one value for each column");
        for (JsonCursor cell = json_open(row.value); json_next(&cell);) TRY(check_value(guest->job, cell.value));
    }
    return true;
}

static bool check_replies(const Guest *guest, Text replies) {
    if (!is_array_of(replies, guest->entry_count))
        return guest_misspoke(guest->job, "a message without one reply for each row");
    for (JsonCursor reply = json_open(replies); json_next(&reply);)
        TRY(guest->definition.table ? check_rows(guest, reply.value) : check_value(guest->job, reply.value));
    return true;
}

static bool ask(Guest *guest, Arena *arena, Text *replies) {
    Job *job = guest->job;
    Text message;
    TRY(guest->started || start(guest));
    buffer_char(&guest->request, ']');
    guest_send(job, &guest->child, &guest->request);
    Step step = child_receive_json(job, &guest->child, arena, &message);
    if (step == STEP_END) {
        guest->started = false;
        child_fail(job, &guest->child, child_finish(job, &guest->child, true));
        child_free(&guest->child);
    }
    TRY(step == STEP_ROW);
    Text problem = json_get(message, "error");
    if (json_is(problem, JSON_STRING))
        return JOB_FAIL(job, NOWHERE, "%s", text_copy(arena, json_string(arena, problem)).data);
    *replies = json_get(message, "replies");
    return check_replies(guest, *replies);
}

static bool fail_in(Guest *guest) {
    stop(guest);
    error_nest(guest->job->error, "function", guest->definition.name);
    return false;
}

bool guest_exchange(Guest *guest, Arena *arena, JsonCursor *replies) {
    Text list = text_of("[]");
    TRY(!guest->request.size || ask(guest, arena, &list) || fail_in(guest));
    guest->request.size = 0;
    *replies = json_open(list);
    return true;
}

bool guest_read_value(Guest *guest, Arena *arena, int column, Text json, Value *out) {
    Job *job = guest->job;
    Type to = guest->results.items[column].type, from = type_of(type_is_json(to) ? TYPE_VARIANT : TYPE_VARCHAR);
    if (json_kind(json) != JSON_STRING) {
        *out = NULL_VALUE;
        return true;
    }
    *out = value_text(json_string(arena, json));
    return ((from.kind != TYPE_VARIANT || json_parse(arena, out->text, &out->text, job->error)) &&
            value_cast(&(Conversion){arena, job->zone, job->error}, from, to, out)) ||
           fail_in(guest);
}

static bool is_skipped(const Guest *guest, const Value *args) {
    for (int i = 0; guest->definition.strict && i < guest->definition.parameters.count; i++)
        if (args[i].null) return true;
    return false;
}

static bool run_batch(const Expr *call, Arena *arena, const Value *args, int count, Value *results) {
    Guest *guest = (Guest *)call->function;
    Fields types = {0};
    JsonCursor replies;
    FOR_EACH (argument, call->args) PUSH(arena, types, (Field){"", (*argument)->type});
    for (int i = 0; i < count; i++)
        if (!is_skipped(guest, args + (size_t)i * types.count))
            guest_add_row(guest, types, args + (size_t)i * types.count);
    TRY(guest_exchange(guest, arena, &replies));
    for (int i = 0; i < count; i++) {
        results[i] = NULL_VALUE;
        TRY(is_skipped(guest, args + (size_t)i * types.count) || !json_next(&replies) ||
            guest_read_value(guest, arena, 0, replies.value, &results[i]));
    }
    return true;
}

static bool run_one(Call *c) {
    return run_batch(c->expr, c->arena, c->args, 1, c->result);
}

// Two calls of one function must be equal, so there is one Function for it.
Guest *guest_of(Job *job, const Object *object) {
    Guest *guest = job->guests;
    while (guest && guest->id != object->id) guest = guest->next;
    if (guest) return guest;
    guest = NEW(job->arena, Guest);
    *guest = (Guest){.job = job, .id = object->id, .definition = procedure_load(job, object), .next = job->guests};
    bool immutable = STATE_GET(RoutineState, &job->catalog, object->id, immutable);
    guest->function = (Function){guest->definition.name, .run = run_one,
                                 .flags = TAKES_NULL | (immutable ? 0 : VOLATILE), .run_batch = run_batch};
    guest->definition.args = NULL;
    ColumnSpecs columns = {0};
    TRY(!guest->definition.table || parse_only_columns(job->arena, guest->definition.table, &columns, job->error));
    FOR_EACH (column, columns) PUSH(job->arena, guest->results, (Field){column->name, column->type});
    if (!guest->definition.table) PUSH(job->arena, guest->results, (Field){"", guest->definition.returns});
    job_defer(job, stop, guest);
    return job->guests = guest;
}
