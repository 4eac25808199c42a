// Parquet says what its columns are. In CSV and JSON each value is looked at, and its column widens to hold it.
#include "ingest/stage/inference.h"

#include "base/value/json.h"
#include "ingest/load/sniff.h"
#include "ingest/stage/arrow.h"
#include "ingest/stage/stage.h"

static Type inferred_type(const InferredColumn *column) {
    return column->type.kind ? column->type : type_of(TYPE_VARCHAR);
}

static bool observe(Inference *inference, const char *file, Text name, Type type, bool nullable) {
    Job *job = inference->job;
    SCOPED_ARENA(scratch);
    if (inference->ignore_case) name = text_of(text_upper_ascii(&scratch, name)); // as COPY matches names
    inference->file_count += file != inference->last_file;
    inference->last_file = file;
    inference->places.arena = job->arena;
    int *place = map_get(&inference->places, name);
    if (!place) {
        if ((inference->overflowed |= inference->columns.count == COLUMN_LIMIT))
            return JOB_FAIL(job, NOWHERE, "the files have more than the limit of %d columns", COLUMN_LIMIT);
        *(place = *map_slot(&inference->places, name) = NEW(job->arena, int)) = inference->columns.count;
        PUSH(job->arena, inference->columns, (InferredColumn){text_copy(job->arena, name).data});
    }
    InferredColumn *column = &inference->columns.items[*place];
    bool floating = type_is_numeric(type) && type_is_numeric(column->type) && type.kind != column->type.kind;
    column->type =
        floating ? type_of(TYPE_FLOAT) : type_holding(column->type, type, inference->format->type != FILE_CSV);
    column->nullable |= nullable;
    if (!column->files.count || column->files.items[column->files.count - 1] != file)
        PUSH(job->arena, column->files, file);
    return true;
}

static bool observe_parquet(Inference *inference, const FileReader *reader, const char *file) {
    Job *job = inference->job;
    Text reply, list, parts[3];
    TRY(reader->descriptor >= 0 &&
        arrow_ask(job,
                  arena_printf(job->arena, "\"do\":\"describe_parquet\",\"file\":\"%s\",%s",
                               arrow_path(job->arena, reader->descriptor), file_format_request(job, inference->format)),
                  &reply));
    json_member(reply, text_of("columns"), &list);
    for (JsonCursor at = json_open(list); json_next(&at);) {
        ColumnSpecs parsed = {0};
        for (int i = 0; i < COUNT_OF(parts); i++) json_element(at.value, i, &parts[i]);
        Text type = json_string(job->arena, parts[1]);
        TRY(parse_only_columns(job->arena, arena_printf(job->arena, "(c %.*s)", (int)type.size, type.data), &parsed,
                               job->error) &&
            observe(inference, file, json_string(job->arena, parts[0]), parsed.items[0].type,
                    text_is(parts[2], "true")));
    }
    return true;
}

static bool observe_record(Inference *inference, FileReader *reader, const char *file) {
    SCOPED_ARENA(arena);
    if (inference->format->type == FILE_CSV) {
        for (int i = 0; i < reader->record.cells.count; i++) {
            Value field = record_field(reader, i);
            const char *name = i < reader->header.count ? reader->header.items[i] : arena_printf(&arena, "c%d", i + 1);
            TRY(observe(inference, file, text_trim(text_of(name)),
                        field.null ? type_of(TYPE_NULL) : type_of_text(field.text, true), true));
        }
        return true;
    }
    Text json = reader->record.cells.items[0].text;
    if (json_kind(json) != JSON_OBJECT)
        return JOB_FAIL(inference->job, NOWHERE, "the record is not an object, so it names no columns%s",
                        json_kind(json) == JSON_ARRAY ? "; try STRIP_OUTER_ARRAY = TRUE" : "");
    for (JsonCursor at = json_open(json); json_next(&at);)
        TRY(observe(inference, file, json_string(&arena, at.key), type_of_json(at.value), true));
    return true;
}

bool inference_add_file(Inference *inference, const Place *place, const StagedFile *file) {
    SCOPED_READER(reader);
    reader_open(&reader, inference->job, inference->format, place, file);
    const char *name = arena_text(inference->job->arena, reader.name);
    if (inference->format->type == FILE_PARQUET)
        return observe_parquet(inference, &reader, name) || reader_fail(&reader, place->label);
    for (Reading reading;
         (!inference->most_records || reader.number < inference->most_records) && (reading = reader_next(&reader));)
        TRY((reading == READ_RECORD && observe_record(inference, &reader, name)) ||
            (inference->skips_bad_records && ONE_OF(reading, READ_RECORD, READ_BAD)) ||
            reader_fail(&reader, place->label));
    FOR_EACH (header, reader.header)
        TRY(observe(inference, name, text_trim(text_of(*header)), type_of(TYPE_NULL), true));
    return true;
}

enum { LOCATION, FORMAT, FILES, IGNORE_CASE, MOST_FILES, MOST_RECORDS };

static bool add_column(const Inference *inference, int index, Rows *out) {
    Arena *arena = inference->job->arena;
    const InferredColumn *column = &inference->columns.items[index];
    Type type = inferred_type(column);
    const char *name = type.kind == TYPE_NUMBER    ? arena_printf(arena, "NUMBER(%d, %d)", type.precision, type.scale)
                       : type.kind == TYPE_VARCHAR ? "TEXT"
                       : type.kind == TYPE_FLOAT   ? "REAL"
                                                   : type_kind_name(type.kind);
    const char *field =
        inference->format->type == FILE_CSV
            ? arena_printf(arena, "$%d", index + 1)
            : arena_printf(arena, inference->ignore_case ? "GET_IGNORE_CASE($1, '%s')" : "$1:%s", column->name);
    SCOPED_BUFFER(files);
    FOR_EACH (file, column->files) buffer_printf(&files, "%s%s", files.size ? ", " : "", *file);
    return rows_add(out,
                    (Value[]){value_string(column->name), value_string(name), value_int(column->nullable),
                              value_string(arena_printf(arena, "%s::%s", field, name)), value_text(text_in(&files)),
                              value_int(index)},
                    inference->job->error);
}

// FILES is one name, or an array of them.
static bool list_files(Job *job, const Place *place, const Value *given, StagedFiles *out) {
    if (given->null) return place_list(job, place, NULL, NULL, out);
    TextList names = {0};
    bool several = json_kind(given->text) == JSON_ARRAY;
    for (JsonCursor at =
             json_open(several ? given->text
                               : text_of(arena_printf(job->arena, "[%.*s]", (int)given->text.size, given->text.data)));
         json_next(&at);) {
        if (json_kind(at.value) != JSON_STRING) return JOB_FAIL(job, NOWHERE, "FILES takes the names of files");
        const char *name = text_copy(job->arena, json_string(job->arena, at.value)).data;
        PUSH(job->arena, names,
             path_clean(job->arena, arena_printf(job->arena, "%s/%s", place->prefix, name), job->error));
        TRY(names.items[names.count - 1]);
    }
    return place_list(job, place, &names, NULL, out) &&
           (out->count == names.count || FAIL(job->error, ENOENT, "a file that FILES names is not there"));
}

static bool produce_schema(Job *job, const RowSource *source, const Value *args, Rows *out) {
    (void)source;
    Place place;
    FileFormat format;
    StagedFiles files;
    if (args[LOCATION].null || args[FORMAT].null)
        return JOB_FAIL(job, NOWHERE, "INFER_SCHEMA needs a LOCATION and a FILE_FORMAT");
    TRY(place_find(job, (Location){.text = text_copy(job->arena, args[LOCATION].text).data}, false, &place) &&
        file_format_read(job, option_naming_format(job->arena, text_copy(job->arena, args[FORMAT].text).data),
                         &format) &&
        list_files(job, &place, &args[FILES], &files));
    Inference inference = {job, &format, !args[IGNORE_CASE].null && args[IGNORE_CASE].n,
                           args[MOST_RECORDS].null ? 0 : (int64_t)args[MOST_RECORDS].n};
    bool ok = true;
    for (int i = 0; ok && i < files.count && (args[MOST_FILES].null || i < args[MOST_FILES].n); i++)
        ok = files.items[i].busy || inference_add_file(&inference, &place, &files.items[i]);
    for (int i = 0; ok && i < inference.columns.count; i++) ok = add_column(&inference, i, out);
    map_free(&inference.places);
    return ok;
}

static Text member_text(Call *c, Text object, const char *key) {
    Text json;
    if (json_kind(object) != JSON_OBJECT || !json_member(object, text_of(key), &json)) return text_of("");
    return json_kind(json) == JSON_STRING ? json_string(c->arena, json) : json;
}

static bool run_describe_columns(Call *c) {
    enum { TABLE, EXTERNAL_TABLE, VIEW };
    SCOPED_BUFFER(out);
    int form = word_index("TABLE EXTERNAL_TABLE VIEW", c->args[1].text);
    if (form < 0) return CALL_FAIL(c, "the kind of object must be 'table', 'external_table' or 'view'");
    for (JsonCursor at = json_open(c->args[0].text); json_next(&at);) {
        Text name = member_text(c, at.value, "COLUMN_NAME"), type = member_text(c, at.value, "TYPE"),
             source = member_text(c, at.value, "EXPRESSION");
        if (!name.size || !type.size || (form == EXTERNAL_TABLE && !source.size))
            return CALL_FAIL(c, "%s is not a row of INFER_SCHEMA", EXCERPT(at.value));
        buffer_text(&out, out.size ? ",\n\"" : "\"");
        for (size_t i = 0; i < name.size; i++) buffer_repeat(&out, name.data[i], name.data[i] == '"' ? 2 : 1);
        buffer_printf(&out, "\" %.*s", form == VIEW ? 0 : (int)type.size, type.data);
        if (form == EXTERNAL_TABLE) buffer_printf(&out, " AS (%.*s)", (int)source.size, source.data);
        if (form == TABLE && text_is(member_text(c, at.value, "NULLABLE"), "false")) buffer_text(&out, " NOT NULL");
    }
    return give_buffer(c, &out);
}

static const Function FUNCTIONS[] = {
    {"GENERATE_COLUMN_DESCRIPTION", "as>s", run_describe_columns},
    {"INFER_SCHEMA", "LOCATION FILE_FORMAT FILES:v IGNORE_CASE:b MAX_FILE_COUNT:i MAX_RECORDS_PER_FILE:i",
     .columns = "COLUMN_NAME TYPE NULLABLE:b EXPRESSION FILENAMES ORDER_ID:i", .produce = produce_schema},
};
IMPURE_FAMILY(INFERENCE_FUNCTIONS, "Staged files", FUNCTIONS);
