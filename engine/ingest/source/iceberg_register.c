// Iceberg tables that another engine writes, as mirrors of their data files.
#include "base/syntax/lexer.h"
#include "base/value/json.h"
#include "ingest/source/follow.h"
#include "ingest/source/mirror.h"
#include "ingest/stage/arrow.h"
#include "ingest/stage/mapping.h"
#include "session/object.h"
#include "session/system_job.h"
#include "store/integration.h"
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

// The table as a metadata file describes it.
typedef struct {
    const char *given, *metadata; // the path as it was written, and in full
    const char *request;          // the members that name it to the helper
    Columns columns;
    const char *fields;
    Indexes places;     // for each column that the table has, its place among those, or -1 if it has been dropped
    int64_t generation; // which changes if the rows that were read before no longer hold
    FileFormat format;
    Mapping *mapping;
    bool is_new; // the table has no columns yet
} Iceberg;

// Pairs the table's columns with the wanted ones by field id. False if the rows that were read no longer hold.
static bool pair_fields(Job *job, const Table *table, Iceberg *iceberg) {
    const char *before = STATE_GET(IcebergState, &job->catalog, table->id, fields);
    Text rest = text_of(before ? before : "");
    Indexes places = {0};
    int kept = 0;
    FOR_EACH (column, table->columns) {
        // A table from an earlier version knows its columns only by name.
        int place = before ? word_index(iceberg->fields, text_take_word(&rest))
                           : column_named(iceberg->columns, text_of(column->name), NAMES_EXACT);
        PUSH(job->arena, places, place);
        if (place < 0) continue;
        Type wanted = iceberg->columns.items[place].type;
        if (place != kept++ || wanted.kind != column->type.kind || wanted.scale != column->type.scale) return false;
    }
    if (kept) iceberg->places = places;
    return kept;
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

static bool has_columns_of(const Catalog *catalog, const Table *table, const Iceberg *iceberg) {
    Columns wanted = iceberg->columns;
    bool same_columns = wanted.count == table->columns.count &&
                        same(iceberg->fields, STATE_GET(IcebergState, catalog, table->id, fields));
    for (int i = 0; same_columns && i < wanted.count; i++)
        same_columns = same(wanted.items[i].name, table->columns.items[i].name) &&
                       type_equal(wanted.items[i].type, table->columns.items[i].type);
    return same_columns;
}

static void adopt(const Mirror *m, const Object *object) {
    const Catalog *catalog = &m->caller->catalog;
    const Iceberg *iceberg = m->context;
    Table *table = iceberg->is_new ? table_create(catalog, object, iceberg->columns) : table_load(catalog, object);
    if (!iceberg->is_new && !has_columns_of(catalog, table, iceberg)) {
        for (int i = iceberg->places.count; i--;) {
            int place = iceberg->places.items[i];
            if (place < 0) {
                table_drop_column(catalog, table, i);
                continue;
            }
            table->columns.items[i].name = iceberg->columns.items[place].name;
            table_save_column(catalog, table, &table->columns.items[i]);
        }
        STATE_SET(IcebergState, catalog, table->id, generation, iceberg->generation);
        STATE_SET(TableState, catalog, table->id, altered, catalog->write->serial);
        table_set_columns(catalog, table, iceberg->columns);
    }
    STATE_SET(IcebergState, catalog, table->id, METADATA_FILE_PATH, iceberg->given);
    STATE_SET(IcebergState, catalog, table->id, metadata, iceberg->metadata);
    STATE_SET(IcebergState, catalog, table->id, fields, iceberg->fields);
}

void iceberg_dependencies(Job *job, const Object *table) {
    Job inner;
    job_start_within(&inner, job, table);
    volume_root(&inner, table, false);
    job_finish_within(&inner);
}

// A refresh names its metadata file as the mirror's prefix. It is the caller who must be allowed the volume.
static bool prepare(Mirror *m) {
    Job *job = m->caller;
    Iceberg *iceberg = m->context = NEW(job->arena, Iceberg);
    const char *root = volume_root(job, m->table->object, false);
    const char *base = STATE_GET(IcebergState, &job->catalog, m->table->id, BASE_LOCATION);
    iceberg->is_new = !m->table->columns.count;
    iceberg->given = m->prefix ? m->prefix : STATE_GET(IcebergState, &job->catalog, m->table->id, METADATA_FILE_PATH);
    TRY(root);
    iceberg->metadata = volume_path(job, root, arena_printf(job->arena, "%s/%s", base ? base : "", iceberg->given));
    iceberg->request = arena_printf(job->arena, "\"root\":%s,\"metadata\":%s", arrow_string(job->arena, root),
                                    arrow_string(job->arena, iceberg->metadata));
    return iceberg->metadata;
}

static void add_files(Mirror *m, Text files, int64_t generation) {
    Arena *arena = m->job.arena;
    const char *stamp = arena_printf(arena, "%" PRId64 " ", generation);
    for (JsonCursor at = json_open(files); json_next(&at);) {
        MirroredFile file = {string_at(arena, at.value, 0), stamp};
        Text places;
        int64_t place;
        for (JsonCursor each = json_element(at.value, 1, &places) ? json_open(places) : (JsonCursor){0};
             json_next(&each) && text_to_int(each.value, &place);)
            PUSH(arena, file.deleted, place);
        PUSH(arena, m->files, file);
    }
}

// Columns that were added, dropped, renamed or widened leave the old files' rows as they are. After any other change
// all are read again.
static bool list(Mirror *m) {
    Job *job = &m->job;
    Iceberg *iceberg = m->context;
    Text reply;
    TRY(arrow_ask(job, arena_printf(job->arena, "\"do\":\"describe_iceberg\",%s", iceberg->request), &reply));
    TRY(read_columns(job, json_get(reply, "columns"), &iceberg->columns));
    iceberg->fields = field_words(job->arena, json_get(reply, "columns"));
    if (!iceberg->is_new) {
        bool holds = has_columns_of(&job->catalog, m->table, iceberg) ||
                     (!has_changed_within(job, m->table, iceberg->fields) && pair_fields(job, m->table, iceberg));
        iceberg->generation = STATE_GET(IcebergState, &job->catalog, m->table->id, generation) + !holds;
    }
    mirror_add_known(m, "");
    add_files(m, json_get(reply, "files"), iceberg->generation);

    m->table->columns = iceberg->columns; // which the rows are read for
    iceberg->format = (FileFormat){.type = FILE_PARQUET, .dialect.format = FORMAT_JSONL};
    iceberg->mapping = mapping_new(job, &iceberg->format, m->table, 0, NULL);
    mapping_fill_names(iceberg->mapping, NAMES_IN_ANY_CASE);
    return mapping_finish(iceberg->mapping);
}

static bool read_file(Mirror *m, const MirroredFile *file, Rows *out) {
    Job *job = &m->job;
    const Iceberg *iceberg = m->context;
    SCOPED_READER(reader);
    int batches = arrow_read(job, arena_printf(job->arena, "\"do\":\"read_iceberg\",%s,\"file\":%s", iceberg->request,
                                               arrow_string(job->arena, file->key)));
    TRY(batches >= 0);
    reader_open_batches(&reader, job, &iceberg->format, batches);
    return mapping_add_rows(iceberg->mapping, &reader, out);
}

const MirrorSource ICEBERG_FILES = {prepare, list, read_file, adopt, .strict = true};

bool iceberg_register(Job *job, const CreateStatement *s, const Object *table) {
    const Catalog *catalog = &job->catalog;
    const Object *integration =
        resolve_text(job, KIND_INTEGRATION, text_of(STATE_OPTION(IcebergState, catalog, table, CATALOG)));
    TRY(integration && access_require(job, integration, "USAGE", s->at));
    if (integration_subtype(catalog, integration) != INTEGRATION_CATALOG)
        return JOB_FAIL(job, s->at, "%s is not a catalog integration", integration->name);
    if (s->columns.count || s->query || s->like || s->clone ||
        !STATE_GET(IcebergState, catalog, table->id, METADATA_FILE_PATH))
        return JOB_FAIL(
            job, s->at,
            "an Iceberg table of another catalog takes a METADATA_FILE_PATH, and gets its columns from there");
    STATE_SET(TableState, catalog, table->id, mirror, "1");
    return true;
}

bool iceberg_refresh(Execution *execution, const Object *object) {
    Job *job = execution->job;
    const AlterStatement *s = &execution->statement->alter;
    if (!s->path)
        return JOB_FAIL(job, s->at,
                        "REFRESH needs the path of the new metadata file, as in REFRESH 'metadata/v2.metadata.json'");
    return mirror_refresh(job, &ICEBERG_FILES, object->id, s->path, NULL, NULL);
}
