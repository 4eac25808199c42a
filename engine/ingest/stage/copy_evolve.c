// ENABLE_SCHEMA_EVOLUTION for COPY and pipes. The files are read once for their columns, before they are loaded.
// The table itself changes only with the rows, so that no file is read under the write lock.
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

bool copy_plan_evolution(Copy *c) {
    Job *job = c->job;
    if (!c->mapping->by_name || !table_may_evolve(job, c->table->object)) return true;
    CLEANUP(schema_free) Schema schema = {{&c->format}};
    FOR_EACH (candidate, c->files) add_file(c, &schema, candidate);
    TRY(job_check(job));
    Table *evolved = NEW(job->arena, Table);
    *evolved = *c->table;
    evolved->columns = (Columns){0};
    for (int i = 0; i < c->table->columns.count; i++) {
        Column column = c->table->columns.items[i];
        if (column.not_null && !column.step && c->mapping->fills[i].kind == FILL_FIELD &&
            is_missing(c, &schema, &column)) {
            column.not_null = false;
            c->evolves = true;
        }
        PUSH(job->arena, evolved->columns, column);
    }
    FOR_EACH (found, schema.all.columns) {
        if (!is_new(c, c->table, found)) continue;
        Type type = evolution_type(job, c->table, found->type, c->request->pipe);
        PUSH(job->arena, evolved->columns, (Column){.name = arena_text(job->arena, found->name), .type = type});
        c->evolves = true;
    }
    c->table = evolved;
    return !c->evolves || copy_plan_mapping(c);
}

void copy_evolve(const Copy *c, Table *table) {
    for (int i = 0; i < c->table->columns.count; i++) {
        const Column *wanted = &c->table->columns.items[i];
        if (i >= table->columns.count)
            evolution_add_column(c->job, table, wanted->name, wanted->type);
        else if (table->columns.items[i].not_null && !wanted->not_null)
            evolution_allow_null(c->job, table, i);
    }
}
