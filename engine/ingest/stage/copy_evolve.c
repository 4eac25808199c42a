// ENABLE_SCHEMA_EVOLUTION for COPY and pipes. The files are read once for their columns, before they are loaded.
#include "ingest/load/evolution.h"
#include "ingest/stage/copy.h"
#include "ingest/stage/inference.h"

static bool is_named(const Copy *c, const Column *column, const char *name) {
    return c->mapping->exact_names ? same(column->name, name) : text_is(text_of(name), column->name);
}

// A key of JSON that has only ever been null tells nothing of its type, so it is no column yet.
static bool is_new(const Copy *c, const Table *table, const InferredColumn *found) {
    FOR_EACH (column, table->columns)
        if (is_named(c, column, found->name)) return false;
    return *found->name && (found->type.kind || c->format.type != FILE_JSON);
}

static bool is_missing(const Copy *c, const Inference *inference, const Column *column) {
    FOR_EACH (found, inference->columns)
        if (is_named(c, column, found->name)) return found->files.count < inference->file_count;
    return inference->file_count;
}

static bool change_table(Copy *c, const Inference *inference, IdList nullable) {
    Job *job = c->job;
    TRY(evolution_begin(job, c->table->id));
    const Object *object = object_get(&job->catalog, c->table->id);
    if (!object_is_alive(&job->catalog, object) || !table_may_evolve(job, object)) return true;
    Table *table = table_load(&job->catalog, object);
    for (int i = 0; i < table->columns.count; i++)
        if (ids_contain(nullable, table->columns.items[i].id)) evolution_allow_null(job, table, i);
    FOR_EACH (found, inference->columns) {
        if (!is_new(c, table, found)) continue;
        TRY(evolution_check_name(text_of(found->name), table->columns.count, job->error));
        evolution_add_column(job, table, found->name, found->type, c->request->pipe);
    }
    return job_check(job);
}

// A file whose columns cannot all be added gives none, and fails by itself.
static void infer_file(Copy *c, Inference *inference, Candidate *candidate) {
    int before = inference->columns.count, count = c->table->columns.count;
    Error error;
    bool fits = true;
    inference_add_file(inference, &c->place, &candidate->load.file);
    for (int i = 0; fits && i < inference->columns.count; i++)
        if (is_new(c, c->table, &inference->columns.items[i]))
            fits = evolution_check_name(text_of(inference->columns.items[i].name), count++, &error);
    if (fits && !inference->overflowed) return;
    candidate->refusal =
        fits ? "the file has more columns than a table can have" : arena_text(c->job->arena, error.message);
    inference->overflowed = false;
    while (inference->columns.count > before)
        map_remove(&inference->places, text_of(inference->columns.items[--inference->columns.count].name));
}

// A file that cannot be read is for the load itself to report.
bool copy_evolve(Copy *c, bool *changed) {
    Job *job = c->job;
    if (!c->mapping->by_name || !table_may_evolve(job, c->table->object)) return true;
    Inference inference = {job, &c->format, !c->mapping->exact_names, .skips_bad_records = true};
    FOR_EACH (candidate, c->files) infer_file(c, &inference, candidate);
    map_free(&inference.places);
    TRY(job_check(job));
    IdList nullable = {0};
    for (int i = 0; i < c->table->columns.count; i++) {
        const Column *column = &c->table->columns.items[i];
        if (column->not_null && !column->step && c->mapping->fills[i].kind == FILL_NAME &&
            is_missing(c, &inference, column))
            PUSH(job->arena, nullable, column->id);
    }
    *changed = nullable.count;
    FOR_EACH (found, inference.columns) *changed |= is_new(c, c->table, found);
    return !*changed || change_table(c, &inference, nullable);
}
