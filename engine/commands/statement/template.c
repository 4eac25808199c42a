// CREATE TABLE … USING TEMPLATE: columns from an array of objects, as INFER_SCHEMA's rows make.
#include "base/syntax/lexer.h"
#include "base/value/json.h"
#include "commands/statement/ddl.h"

static const char *string_member(Arena *arena, Text object, const char *key) {
    Text value;
    if (json_kind(object) != JSON_OBJECT || !json_member(object, text_of(key), &value) ||
        json_kind(value) != JSON_STRING)
        return NULL;
    return text_copy(arena, json_string(arena, value)).data;
}

static bool read_column(Job *job, Text object, Position at, Column *out) {
    const char *name = string_member(job->arena, object, "COLUMN_NAME"),
               *type = string_member(job->arena, object, "TYPE");
    Text nullable;
    ColumnSpecs parsed = {0};
    if (!name || !*name || !type || !json_member(object, text_of("NULLABLE"), &nullable) ||
        json_kind(nullable) != JSON_BOOLEAN)
        return JOB_FAIL(job, at,
                        "each object of a template needs a COLUMN_NAME, a TYPE and NULLABLE, and %s does not have them",
                        EXCERPT(object));
    if (!parse_only_columns(job->arena, arena_printf(job->arena, "(c %s)", type), &parsed, job->error) ||
        parsed.count != 1 || parsed.items[0].fallback || parsed.items[0].not_null || parsed.items[0].step)
        return JOB_FAIL(job, at, "column %s: '%s' is not a data type", name_text(job->arena, name),
                        EXCERPT(text_of(type)));
    *out = (Column){.name = name, .type = parsed.items[0].type, .not_null = text_is(nullable, "false")};
    return true;
}

bool columns_of_template(Job *job, const Rows *rows, Position at, Columns *columns) {
    SCOPED_CURSOR(cursor, rows);
    Value array = NULL_VALUE;
    if (rows->count == 1 && rows->fields.count == 1 && type_is_json(rows->fields.items[0].type))
        TRY(row_cursor_next(&cursor, &array, job->error));
    if (array.null || json_kind(array.text) != JSON_ARRAY)
        return JOB_FAIL(job, at,
                        "a template must give one array, as SELECT ARRAY_AGG(OBJECT_CONSTRUCT(*)) FROM "
                        "TABLE(INFER_SCHEMA(...)) does");
    for (JsonCursor item = json_open(array.text); json_next(&item);) {
        Column column;
        TRY(read_column(job, item.value, at, &column));
        PUSH(job->arena, *columns, column);
    }
    return columns->count || JOB_FAIL(job, at, "the template has no columns; are there files at its location?");
}
