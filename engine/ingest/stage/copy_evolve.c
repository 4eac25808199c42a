// ENABLE_SCHEMA_EVOLUTION for COPY and pipes. The files are read once for their columns, before they are loaded.
#include "ingest/load/evolution.h"
#include "ingest/stage/copy.h"
#include "ingest/stage/infer_schema.h"

// A key of JSON that has only ever been null tells nothing of its type, so it is no column yet.
static bool is_new(const Copy *c, const Table *table, const Column *found) {
    if (column_named(table->columns, text_of(found->name), c->format.names) >= 0) return false;
    return *found->name && (found->type.kind || c->format.type != FILE_JSON);
}

static bool is_missing(const Copy *c, const Schema *schema, const Column *column) {
    int index = column_named(schema->all.columns, text_of(column->name), c->format.names);
    return (index < 0 ? 0 : schema->files.items[index].count) < schema->file_count;
}

static bool change_table(Copy *c, const Schema *schema, IdList nullable) {
    Job *job = c->job;
    TRY(evolution_begin(job, c->table->id));
    const Object *object = object_get(&job->catalog, c->table->id);
    if (!object_is_alive(&job->catalog, object) || !table_may_evolve(job, object)) return true;
    Table *table = table_load(&job->catalog, object);
    for (int i = 0; i < table->columns.count; i++)
        if (ids_contain(nullable, table->columns.items[i].id)) evolution_allow_null(job, table, i);
    FOR_EACH (found, schema->all.columns) {
        if (!is_new(c, table, found)) continue;
        TRY(evolution_check_name(text_of(found->name), table->columns.count, job->error));
        evolution_add_column(job, table, arena_text(job->arena, found->name), found->type, c->request->pipe);
    }
    return job_check(job);
}

static bool check_new_columns(const Copy *c, const Schema *schema, const Inference *file, Error *error) {
    int count = c->table->columns.count;
    FOR_EACH (found, schema->all.columns) count += is_new(c, c->table, found);
    FOR_EACH (found, file->columns)
        if (is_new(c, c->table, found) && column_named(schema->all.columns, text_of(found->name), NAMES_EXACT) < 0)
            TRY(evolution_check_name(text_of(found->name), count++, error));
    return !file->overflowed || FAIL(error, EINVAL, "the file has more columns than a table can have");
}

// A file whose columns cannot all be added gives none, and fails by itself. One that cannot be read is for the load to
// report.
static void add_file(Copy *c, Schema *schema, Candidate *candidate) {
    CLEANUP(inference_free) Inference found;
    Error error;
    infer_file(c->job, (Sampling){&c->format, .skips_bad_records = true}, &c->place, &candidate->load.file, &found);
    if (!check_new_columns(c, schema, &found, &error) || !schema_add(schema, &found, candidate->key, &error))
        candidate->refusal = arena_text(c->job->arena, error.message);
}

bool copy_evolve(Copy *c, bool *changed) {
    Job *job = c->job;
    if (!c->mapping->by_name || !table_may_evolve(job, c->table->object)) return true;
    CLEANUP(schema_free) Schema schema = {{&c->format}};
    FOR_EACH (candidate, c->files) add_file(c, &schema, candidate);
    TRY(job_check(job));
    IdList nullable = {0};
    for (int i = 0; i < c->table->columns.count; i++) {
        const Column *column = &c->table->columns.items[i];
        if (column->not_null && !column->step && c->mapping->fills[i].kind == FILL_FIELD &&
            is_missing(c, &schema, column))
            PUSH(job->arena, nullable, column->id);
    }
    *changed = nullable.count;
    FOR_EACH (found, schema.all.columns) *changed |= is_new(c, c->table, found);
    return !*changed || change_table(c, &schema, nullable);
}
