// INFER_SCHEMA. Parquet says what its columns are, and in the other formats each value is looked at.
#include "ingest/stage/infer_schema.h"

#include "base/format/document.h"
#include "base/value/json.h"
#include "ingest/stage/stage.h"
#include "ingest/stage/typed.h"

static bool add_declared(Inference *inference, const Column *declared, Error *error) {
    int count = inference->columns.count;
    int index = inference_find(inference, text_of(declared->name), error);
    TRY(index >= 0);
    Column *column = &inference->columns.items[index];
    column->type = type_holding(inference->format, column->type, declared->type);
    column->not_null = declared->not_null && (index == count || column->not_null);
    return true;
}

static bool observe_parquet(Inference *inference, FileReader *reader) {
    reader->only_types = true;
    TRY(reader_next(reader) == READ_END);
    FOR_EACH (field, reader->batches.records.children) {
        Column column = {
            .name = field->name.data, .type = typed_column_type(reader->format, field), .not_null = !field->nullable};
        TRY(add_declared(inference, &column, reader->job->error));
    }
    return true;
}

// The fields of CSV that no header names are c1, c2 and on.
static bool name_fields(Inference *inference, FileReader *reader, int count) {
    for (int i = reader->layout.columns.count; i < count; i++) {
        const char *name =
            i < reader->header.count ? reader->header.items[i] : arena_printf(&reader->arena, "c%d", i + 1);
        int column = inference_find(inference, text_trim(text_of(name)), reader->job->error);
        TRY(column >= 0);
        PUSH(&reader->arena, reader->layout.columns, column);
    }
    return true;
}

static bool observe_record(Inference *inference, FileReader *reader) {
    Record *record = &reader->scanner.record;
    Error *error = reader->job->error;
    TRY(reader->format->type == FILE_CSV ? name_fields(inference, reader, record->cells.count)
                                         : document_split(record, error));
    return inference_add_record(inference, record, &reader->layout, error);
}

bool infer_file(Job *job, Sampling sampling, const Place *place, const StagedFile *file, Inference *out) {
    FileFormat format = *sampling.format;
    format.dialect.splits_objects = false; // so that the members come in the order of their keys
    *out = (Inference){sampling.format};
    SCOPED_READER(reader);
    reader_open(&reader, job, &format, place, file);
    if (format.type == FILE_PARQUET) return observe_parquet(out, &reader) || reader_fail(&reader, place->label);
    for (Reading reading;
         (!sampling.most_records || reader.number < sampling.most_records) && (reading = reader_next(&reader));) {
        if (reading == READ_RECORD && observe_record(out, &reader)) continue;
        if (!sampling.skips_bad_records || !ONE_OF(reading, READ_RECORD, READ_BAD))
            return reader_fail(&reader, place->label);
    }
    return name_fields(out, &reader, reader.header.count);
}

bool schema_add(Schema *schema, const Inference *file, const char *name, Error *error) {
    Arena *arena = &schema->all.arena;
    schema->file_count += file->columns.count > 0;
    FOR_EACH (column, file->columns) {
        TRY(add_declared(&schema->all, column, error));
        int index = inference_find(&schema->all, text_of(column->name), error);
        if (index == schema->files.count) PUSH(arena, schema->files, (TextList){0});
        PUSH(arena, schema->files.items[index], name);
    }
    return true;
}

enum { LOCATION, FORMAT, FILES, IGNORE_CASE, MOST_FILES, MOST_RECORDS };

static bool add_column(Job *job, const Schema *schema, int index, Rows *out) {
    Arena *arena = job->arena;
    const FileFormat *format = schema->all.format;
    const Column *column = &schema->all.columns.items[index];
    Type type = column->type.kind ? column->type : type_of(TYPE_VARCHAR);
    const char *name = type.kind == TYPE_NUMBER    ? arena_printf(arena, "NUMBER(%d, %d)", type.precision, type.scale)
                       : type.kind == TYPE_VARCHAR ? "TEXT"
                       : type.kind == TYPE_FLOAT   ? "REAL"
                                                   : type_kind_name(type.kind);
    const char *field =
        format->type == FILE_CSV
            ? arena_printf(arena, "$%d", index + 1)
            : arena_printf(arena, format->names == NAMES_IN_ANY_CASE ? "GET_IGNORE_CASE($1, '%s')" : "$1:%s",
                           column->name);
    SCOPED_BUFFER(files);
    FOR_EACH (file, schema->files.items[index]) buffer_printf(&files, "%s%s", files.size ? ", " : "", *file);
    return rows_add(out,
                    (Value[]){value_string(column->name), value_string(name), value_int(!column->not_null),
                              value_string(arena_printf(arena, "%s::%s", field, name)), value_text(text_in(&files)),
                              value_int(index)},
                    job->error);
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
    format.names = !args[IGNORE_CASE].null && args[IGNORE_CASE].n ? NAMES_IN_ANY_CASE : NAMES_EXACT;
    Sampling sampling = {&format, args[MOST_RECORDS].null ? 0 : (int64_t)args[MOST_RECORDS].n};
    CLEANUP(schema_free) Schema schema = {{&format}};
    for (int i = 0; i < files.count && (args[MOST_FILES].null || i < args[MOST_FILES].n); i++) {
        const StagedFile *file = &files.items[i];
        if (file->busy) continue;
        CLEANUP(inference_free) Inference found;
        TRY(infer_file(job, sampling, &place, file, &found));
        TRY(schema_add(&schema, &found, arena_printf(job->arena, "%s%s", place.within, file->path), job->error));
    }
    for (int i = 0; i < schema.all.columns.count; i++) TRY(add_column(job, &schema, i, out));
    return true;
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
