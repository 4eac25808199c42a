// Table functions that need no catalog.
#include "base/value/json.h"
#include "base/value/json_path.h"
#include "sql/plan/function.h"

enum { SEQ, KEY, PATH, INDEX, VALUE, THIS, FLATTEN_COLUMNS };

typedef struct {
    Job *job;
    const RowSource *source;
    Rows *out;
    Buffer path;
    bool recursive, objects, arrays;
} Flatten;

static bool add_flattened(Flatten *f, Value key, Value index, Value value, Value container) {
    Value row[FLATTEN_COLUMNS] = {
        value_int(f->source->calls), key, value_text(text_in(&f->path)), index, value, container};
    for (int i = 0; i < FLATTEN_COLUMNS; i++) row[i].null |= !f->source->wanted[i];
    // With THIS, each row has a copy of the whole container, so one call may write gigabytes.
    return rows_add(f->out, row, f->job->error) &&
           (!f->out->spool.in_file || waiter_check(f->job->waiter, f->job->error));
}

static bool flatten(Flatten *f, Text json) {
    SCOPED_ARENA(arena);
    size_t base = f->path.size;
    JsonCursor at = json_open(json);
    for (int64_t index = 0; (at.object ? f->objects : f->arrays) && json_next(&at); index++) {
        if (json_kind(at.value) == JSON_UNDEFINED) continue;
        Value key = at.object ? value_text(json_string(&arena, at.key)) : NULL_VALUE;
        if (f->source->wanted[PATH]) json_path_add(&f->path, (PathStep){key.text, at.object ? -1 : index});
        TRY(add_flattened(f, key, at.object ? NULL_VALUE : value_int(index), value_text(at.value), value_text(json)));
        if (f->recursive) TRY(flatten(f, at.value));
        f->path.size = base;
    }
    return true;
}

static bool produce_flatten(Job *job, const RowSource *source, const Value *args, Rows *out) {
    int mode = args[4].null ? 0 : word_index("BOTH OBJECT ARRAY", args[4].text);
    if (mode < 0) return JOB_FAIL(job, NOWHERE, "the MODE of FLATTEN must be 'OBJECT', 'ARRAY' or 'BOTH'");
    Text json = args[0].null ? text_of("undefined") : args[0].text, path = args[1].null ? text_of("") : args[1].text;
    TRY(json_follow(&json, path, job->error));
    Flatten f = {job, source, out, {0}, !args[3].null && args[3].n, mode != 2, mode != 1};
    buffer_add(&f.path, path.data, path.size);
    bool ok = flatten(&f, json);
    if (ok && !out->count && !args[2].null && args[2].n)
        ok = add_flattened(&f, NULL_VALUE, NULL_VALUE, NULL_VALUE,
                           json_kind(json) == JSON_UNDEFINED ? NULL_VALUE : value_text(json));
    buffer_free(&f.path);
    return ok;
}

static bool split_into(Job *job, const RowSource *source, const Value *args, Rows *out, bool tokens) {
    SCOPED_ARENA(arena);
    if (args[0].null || (args[1].null && !tokens)) return true;
    Texts parts = text_split(&arena, args[0].text, args[1].null ? text_of(" ") : args[1].text, tokens);
    for (int i = 0; i < parts.count; i++)
        TRY(rows_add(out, (Value[]){value_int(source->calls), value_int(i + 1), value_text(parts.items[i])},
                     job->error));
    return true;
}

static bool produce_split(Job *job, const RowSource *source, const Value *args, Rows *out) {
    return split_into(job, source, args, out, false);
}

static bool produce_tokens(Job *job, const RowSource *source, const Value *args, Rows *out) {
    return split_into(job, source, args, out, true);
}

static bool produce_generator(Job *job, const RowSource *source, const Value *args, Rows *out) {
    (void)source;
    if (!args[1].null) return JOB_FAIL(job, NOWHERE, "the TIMELIMIT of GENERATOR is not supported");
    for (int64_t i = 0; !args[0].null && i < args[0].n; i++)
        TRY(rows_add(out, NULL, job->error) && (i % 4096 || job_check(job)));
    return true;
}

static const Function FUNCTIONS[] = {
    {"FLATTEN", "INPUT:v PATH OUTER:b RECURSIVE:b MODE", .columns = "SEQ:i KEY PATH INDEX:i VALUE:v THIS:v",
     .flags = PORTABLE, .produce = produce_flatten},
    {"SPLIT_TO_TABLE", "STRING DELIMITER", .columns = "SEQ:i INDEX:i VALUE", .flags = PORTABLE,
     .produce = produce_split},
    {"STRTOK_SPLIT_TO_TABLE", "STRING DELIMITER", .columns = "SEQ:i INDEX:i VALUE", .flags = PORTABLE,
     .produce = produce_tokens},
    {"GENERATOR", "ROWCOUNT:i TIMELIMIT:i", .columns = "", .produce = produce_generator},
    {"TO_QUERY", "SQL", .columns = ""},         // the binder reads this one itself too
    {"RESULT_SCAN", "QUERY_ID", .columns = ""}, // its columns are the result's, so the binder reads it itself
};

FUNCTION_FAMILY(TABLE_FUNCTIONS, "Table functions", FUNCTIONS);
