// External tables. A column's expression is kept where another table's has its DEFAULT.
#include "base/syntax/lexer.h"
#include "ingest/source/follow.h"
#include "ingest/source/mirror.h"
#include "ingest/stage/mapping.h"
#include "session/option.h"
#include "session/system_job.h"
#include "store/storage.h"

typedef struct {
    Place place;
    FileFormat format;
    Mapping *mapping;
    const char *pattern;
} External;

static bool find_place(Job *job, const Object *table, Place *out) {
    return place_find(job, (Location){.text = STATE_GET(ExternalState, &job->catalog, table->id, LOCATION)}, false,
                      out);
}

static bool prepare(Mirror *mirror) {
    Job *job = &mirror->job;
    const Table *table = mirror->table;
    External *e = mirror->context = NEW(job->arena, External);
    e->pattern = STATE_GET(ExternalState, &job->catalog, table->id, PATTERN);
    const char *format = STATE_GET(ExternalState, &job->catalog, table->id, FILE_FORMAT);
    TRY(find_place(job, table->object, &e->place) &&
        file_format_read(job, format ? format : e->place.format, &e->format));
    Mapping *m = e->mapping = mapping_new(job, &e->format, table, 0, NULL);
    mapping_add_value(m);
    for (int i = 0; i < table->columns.count; i++) {
        const Column *column = &table->columns.items[i];
        const Node *node =
            parse_only_expression(job->arena, column->fallback ? column->fallback : column->name, job->error);
        if (!node || !mapping_fill_expr(m, i, bind_expr(&m->binder, node))) {
            job->error->at = NOWHERE;
            error_prefix(job->error, "the expression of %s: ", column->name);
            return false;
        }
    }
    return mapping_finish(m);
}

static bool read_file(Mirror *m, const MirroredFile *file, Rows *out) {
    External *e = m->context;
    SCOPED_READER(reader);
    reader_open(&reader, &m->job, &e->format, &e->place, file->staged);
    return mapping_add_rows(e->mapping, &reader, out) || reader_fail(&reader, e->place.label);
}

static bool list(Mirror *m) {
    External *e = m->context;
    return mirror_list(m, &e->place, e->pattern);
}

const MirrorSource EXTERNAL_FILES = {prepare, list, read_file};

bool external_watches(Job *job, const Object *table, Place *out) {
    return option_on(options_of(job, table), "AUTO_REFRESH", true) && find_place(job, table, out);
}

void external_dependencies(Job *job, const Object *table) {
    Job inner;
    job_start_within(&inner, job, table);
    find_place(&inner, table, &(Place){0});
    job_finish_within(&inner);
}

bool external_follow(Job *job, int64_t id, const TextList *paths) {
    return mirror_refresh(job, &EXTERNAL_FILES, id, NULL, paths, NULL);
}

static bool declare_columns(Job *job, const CreateStatement *s, Table *table) {
    PUSH(job->arena, table->columns, (Column){.name = "VALUE", .type = type_of(TYPE_VARIANT)});
    FOR_EACH (spec, s->columns) {
        if (!spec->computed || !spec->type.kind)
            return JOB_FAIL(
                job, spec->at,
                "a column of an external table needs a type and an expression, as in %s INT AS (value:c1::INT)",
                name_text(job->arena, spec->name));
        if (table_column_index(table, spec->name) >= 0 || !strncmp(spec->name, "METADATA$", 9))
            return JOB_FAIL(job, spec->at, "duplicate column name %s", name_text(job->arena, spec->name));
        PUSH(job->arena, table->columns,
             (Column){.name = spec->name,
                      .type = spec->type,
                      .not_null = spec->not_null,
                      .fallback = spec->computed,
                      .comment = spec->comment});
    }
    PUSH(job->arena, table->columns, (Column){.name = "METADATA$FILENAME", .type = type_of(TYPE_VARCHAR)});
    PUSH(job->arena, table->columns, (Column){.name = "METADATA$FILE_ROW_NUMBER", .type = type_of(TYPE_NUMBER)});
    return table->columns.count <= COLUMN_LIMIT ||
           JOB_FAIL(job, s->at, "a table can have at most %d columns", COLUMN_LIMIT);
}

static bool check_partitions(Job *job, const CreateStatement *s, const Table *table) {
    const Option *partitions = option_find(s->options, "PARTITION BY");
    Lexer lexer = {.arena = job->arena, .rest = text_of(partitions ? partitions->text : "")};
    for (Token token; (token = lexer_next(&lexer)).kind != TOKEN_END;)
        if (token.kind != TOKEN_SYMBOL && table_column_index(table, token.text.data) < 0)
            return JOB_FAIL(job, partitions->at, "PARTITION BY names %s, which is not a column", token.text.data);
    return true;
}

bool external_define(Job *job, const CreateStatement *s, const Object *object) {
    const Catalog *catalog = &job->catalog;
    const Option *location = option_find(s->options, "LOCATION");
    Table table = {.object = object, .id = object->id};
    Place place;
    if (s->query || s->like || s->clone)
        return JOB_FAIL(job, s->at, "an external table takes columns, not AS, LIKE or CLONE");
    if (!location || location->text[0] != '@') return JOB_FAIL(job, s->at, "an external table needs LOCATION = @stage");
    TRY(place_find(job, (Location){.text = location->text, .at = location->at}, false, &place));
    if (!place.holder || place.holder->kind != KIND_STAGE)
        return JOB_FAIL(job, location->at, "an external table needs a named stage");
    STATE_SET(ExternalState, catalog, object->id, LOCATION,
              arena_printf(job->arena, "@%s/%s", object_full_name(catalog, place.holder), place.prefix));
    STATE_SET(TableState, catalog, object->id, mirror, "1");
    TRY(file_format_settle(job, object, "FILE_FORMAT") && declare_columns(job, s, &table) &&
        check_partitions(job, s, &table));
    table_create(catalog, object, table.columns);
    return true;
}

bool external_refresh(Execution *execution, const Object *table) {
    Job *job = execution->job;
    execution->result = job_rows(job, fields_parse(job->arena, MIRROR_REPORT));
    return mirror_refresh(job, &EXTERNAL_FILES, table->id, execution->statement->alter.path, NULL, execution->result);
}
