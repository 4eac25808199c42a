// Iceberg tables that another engine writes, as mirrors of their data files.
#include "base/syntax/lexer.h"
#include "base/value/json.h"
#include "ingest/source/follow.h"
#include "ingest/source/mirror.h"
#include "ingest/stage/arrow.h"
#include "ingest/stage/mapping.h"
#include "session/object.h"
#include "session/system_job.h"
#include "store/storage.h"

#include <inttypes.h>

bool iceberg_is_foreign(Job *job, const Object *table) {
    const char *catalog = STATE_OPTION(IcebergState, &job->catalog, table, CATALOG);
    return catalog && !word_in("SNOWFLAKE", catalog);
}

static const char *string_at(Arena *arena, Text array, int index) {
    Text element;
    return json_element(array, index, &element) ? text_copy(arena, json_string(arena, element)).data : "";
}

// A name that needs no quotes but for its case is put in upper case.
static bool read_columns(Job *job, Text list, Columns *out) {
    SCOPED_BUFFER(sql);
    for (JsonCursor at = json_open(list); json_next(&at);) {
        const char *name = string_at(job->arena, at.value, 0), *upper = text_upper_ascii(job->arena, text_of(name));
        buffer_printf(&sql, "%s%s %s", sql.size ? ", " : "(",
                      name_text(job->arena, name_is_plain(upper) ? upper : name), string_at(job->arena, at.value, 1));
    }
    ColumnSpecs specs;
    if (!parse_only_columns(job->arena, arena_printf(job->arena, "%s)", buffer_string(&sql)), &specs, job->error)) {
        job->error->at = NOWHERE;
        error_prefix(job->error, "the Iceberg table's columns: ");
        return false;
    }
    FOR_EACH (spec, specs) PUSH(job->arena, *out, (Column){.name = spec->name, .type = spec->type});
    return (out->count && out->count <= COLUMN_LIMIT) ||
           JOB_FAIL(job, NOWHERE, "a table can have from 1 to %d columns", COLUMN_LIMIT);
}

// The property "fields" has a word for each column: its Iceberg field id, and a hash of the fields within it.
static const char *field_words(Arena *arena, Text list) {
    SCOPED_BUFFER(words);
    for (JsonCursor at = json_open(list); json_next(&at);) buffer_printf(&words, "%s ", string_at(arena, at.value, 2));
    return text_copy(arena, text_in(&words)).data;
}

// Pairs the table's columns with the wanted ones by field id. False if the rows that were read no longer hold.
static bool follow_fields(Job *job, Table *table, Columns wanted, const char *fields) {
    const Catalog *catalog = &job->catalog;
    const char *before = STATE_GET(IcebergState, catalog, table->id, fields);
    Text rest = text_of(before ? before : "");
    for (int i = 0; i < table->columns.count; i++) {
        Column *column = &table->columns.items[i];
        // A table from an earlier version knows its columns only by name.
        int place = before ? word_index(fields, text_take_word(&rest))
                           : table_column_index(&(Table){.columns = wanted}, column->name);
        const Column *other = place == i ? &wanted.items[i] : NULL;
        if (other && other->type.kind == column->type.kind && other->type.scale == column->type.scale) {
            column->name = other->name;
            table_save_column(catalog, table, column);
        } else {
            if (place >= 0 || table->columns.count <= 1) return false;
            table_drop_column(catalog, table, i--);
        }
    }
    return true;
}

// Whether old files may hold values that were not read: a field has changed within, or one that was dropped is back.
static bool has_changed_within(Job *job, const Table *table, const char *fields) {
    const char *before = STATE_GET(IcebergState, &job->catalog, table->id, fields);
    long newest = 0;
    for (Text rest = text_of(before ? before : ""); text_trim(rest).size;) {
        long id = strtol(text_take_word(&rest).data, NULL, 10);
        newest = MAX(newest, id);
    }
    for (Text rest = text_of(fields); before && text_trim(rest).size;) {
        Text word = text_take_word(&rest);
        if (word_index(before, word) < 0 && strtol(word.data, NULL, 10) <= newest) return true;
    }
    return false;
}

// Columns that were added, dropped, renamed or widened leave the old files' rows as they are. After any other change
// all are read again.
static void adopt_columns(Job *job, Table *table, Columns wanted, const char *fields) {
    const Catalog *catalog = &job->catalog;
    bool same_columns =
        wanted.count == table->columns.count && same(fields, STATE_GET(IcebergState, catalog, table->id, fields));
    for (int i = 0; same_columns && i < wanted.count; i++)
        same_columns = same(wanted.items[i].name, table->columns.items[i].name) &&
                       type_equal(wanted.items[i].type, table->columns.items[i].type);
    if (same_columns) return;

    bool kept = !has_changed_within(job, table, fields) && follow_fields(job, table, wanted, fields);
    if (!kept) STATE_SET(IcebergState, catalog, table->id, generation, catalog->write->serial);
    STATE_SET(TableState, catalog, table->id, altered, catalog->write->serial);
    STATE_SET(IcebergState, catalog, table->id, fields, fields);
    table_reshape(catalog, table, wanted);
}

void iceberg_dependencies(Job *job, const Object *table) {
    Job inner;
    job_start_within(&inner, job, table);
    volume_root(&inner, table, false);
    job_finish_within(&inner);
}

static const char *request_for(Job *job, const Object *table, const char *action) {
    const char *root = volume_root(job, table, false),
               *base = STATE_GET(IcebergState, &job->catalog, table->id, BASE_LOCATION),
               *given = STATE_GET(IcebergState, &job->catalog, table->id, METADATA_FILE_PATH);
    const char *path = root ? volume_path(job, root, arena_printf(job->arena, "%s/%s", base ? base : "", given)) : NULL;
    TRY(path);
    STATE_SET(IcebergState, &job->catalog, table->id, metadata, path);
    return arena_printf(job->arena, "\"do\":\"%s\",\"root\":%s,\"metadata\":%s", action, arrow_string(job->arena, root),
                        arrow_string(job->arena, path));
}

static bool describe(Job *job, const Object *table, Columns *columns, const char **fields, Text *files) {
    const char *request = request_for(job, table, "describe_iceberg");
    Text reply, list;
    return request && arrow_ask(job, request, &reply) && json_member(reply, text_of("columns"), &list) &&
           json_member(reply, text_of("files"), files) && read_columns(job, list, columns) &&
           (*fields = field_words(job->arena, list));
}

static bool read_file(const Mirror *m, const MirroredFile *file, Rows *out) {
    Job *job = m->job;
    const char *request = request_for(job, m->table->object, "read_iceberg");
    SCOPED_READER(reader);
    int lines =
        request
            ? arrow_read(job, arena_printf(job->arena, "%s,\"file\":%s", request, arrow_string(job->arena, file->key)))
            : -1;
    TRY(lines >= 0);
    FileFormat format = {.type = FILE_PARQUET, .dialect.format = FORMAT_JSONL};
    reader_open_json(&reader, job, &format, lines);
    Mapping *mapping = mapping_new(job, &format, m->table, 0, NULL);
    mapping_fill_names(mapping, NAMES_IN_ANY_CASE);
    TRY(mapping_finish(mapping));
    for (Reading reading; (reading = reader_next(&reader));)
        TRY(reading == READ_RECORD && mapping_apply(mapping, &reader) &&
            rows_add(out, mapping->filler.row, job->error));
    return true;
}

static bool follow_files(Job *job, Table *table, Text files) {
    Mirror mirror = {.job = job, .table = table, .read = read_file, .strict = true};
    int64_t generation = STATE_GET(IcebergState, &job->catalog, table->id, generation);
    mirror_add_known(&mirror, "");
    const char *stamp = arena_printf(job->arena, "%lld ", (long long)generation);
    for (JsonCursor at = json_open(files); json_next(&at);) {
        MirroredFile file = {string_at(job->arena, at.value, 0), stamp};
        Text places;
        int64_t place;
        for (JsonCursor each = json_element(at.value, 1, &places) ? json_open(places) : (JsonCursor){0};
             json_next(&each) && text_to_int(each.value, &place);)
            PUSH(job->arena, file.deleted, place);
        PUSH(job->arena, mirror.files, file);
    }
    return mirror_sync(&mirror);
}

bool iceberg_register(Job *job, const CreateStatement *s, const Object *table) {
    const Catalog *catalog = &job->catalog;
    const Object *integration =
        resolve_text(job, KIND_INTEGRATION, text_of(STATE_OPTION(IcebergState, catalog, table, CATALOG)));
    Columns columns = {0};
    const char *fields;
    Text files;
    TRY(integration && access_require(job, integration, "USAGE", s->at));
    if (!same(STATE_GET(ObjectState, catalog, integration->id, flavor), "CATALOG"))
        return JOB_FAIL(job, s->at, "%s is not a catalog integration", integration->name);
    if (s->columns.count || s->query || s->like || s->clone ||
        !STATE_GET(IcebergState, catalog, table->id, METADATA_FILE_PATH))
        return JOB_FAIL(
            job, s->at,
            "an Iceberg table of another catalog takes a METADATA_FILE_PATH, and gets its columns from there");
    STATE_SET(TableState, catalog, table->id, mirror, "1");
    TRY(describe(job, table, &columns, &fields, &files));
    STATE_SET(IcebergState, catalog, table->id, fields, fields);
    return follow_files(job, table_create(catalog, table, columns), files);
}

bool iceberg_refresh(Execution *execution, const Object *object) {
    Job *job = execution->job;
    const AlterStatement *s = &execution->statement->alter;
    Columns columns = {0};
    const char *fields;
    Text files;
    if (!s->path)
        return JOB_FAIL(job, s->at,
                        "REFRESH needs the path of the new metadata file, as in REFRESH 'metadata/v2.metadata.json'");
    STATE_SET(IcebergState, &job->catalog, object->id, METADATA_FILE_PATH, s->path);
    TRY(describe(job, object, &columns, &fields, &files));
    adopt_columns(job, table_load(&job->catalog, object), columns, fields);
    return follow_files(job, table_load(&job->catalog, object), files);
}
