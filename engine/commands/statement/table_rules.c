// What CREATE TABLE and ALTER TABLE both ask of columns, keys and file formats.
#include "base/syntax/lexer.h"
#include "base/value/iceberg_type.h"
#include "commands/statement/statement.h"
#include "ingest/load/row_format.h"
#include "session/object.h"
#include "session/option.h"
#include "sql/bind/binder.h"
#include "store/storage.h"

Column column_from_spec(const ColumnSpec *spec) {
    return (Column){0,           spec->name, spec->type,  spec->not_null, spec->fallback,
                    spec->start, spec->step, spec->start, spec->comment};
}

void fit_column_to_table(Job *job, const Object *table, const ColumnSpec *spec, Column *column) {
    if (table_subtype(&job->catalog, table) == TABLE_ICEBERG) column->type = type_in_iceberg(column->type);
    if (column->type.kind == TYPE_VARCHAR && !column->type.detail && !(spec && spec->collated))
        type_set_collation(&column->type, text_of(option_of(&job->catalog, table, "DEFAULT_DDL_COLLATION")),
                           &(Error){0}); // it was checked when it was set
}

bool check_file_format(Job *job, const Object *table) {
    const char *text = STATE_GET(TableState, &job->catalog, table->id, STAGE_COPY_OPTIONS);
    Options copy_options = {0};
    TRY(!text || parse_only_options(job->arena, text, &copy_options, job->error));
    FOR_EACH (option, copy_options) option->at = NOWHERE;
    return options_check(job, KIND_COPY, copy_options, &(Options){0}) && row_format_check(job, table);
}

bool check_new_column(Job *job, const Table *table, int index, Position at) {
    const Column *column = &table->columns.items[index];
    Binder binder;
    binder_start(&binder, job);
    if (index >= COLUMN_LIMIT) return JOB_FAIL(job, at, "a table can have at most %d columns", COLUMN_LIMIT);
    if (table_column_index(table, column->name) < index)
        return JOB_FAIL(job, at, "duplicate column name %s", name_text(job->arena, column->name));
    if (!column->type.kind)
        return JOB_FAIL(job, at, "the column %s needs a data type", name_text(job->arena, column->name));
    if (column->step && (!type_is_numeric(column->type) || column->fallback))
        return JOB_FAIL(job, at, "the identity column %s must be a number with no DEFAULT", column->name);
    return bind_default(&binder, table, column) || error_locate(job->error, at);
}

static const char *reference_text(Job *job, const Table *table, const KeySpec *spec) {
    const Object *target = resolve(job, KIND_TABLE, spec->references);
    TRY(target);
    const Table *other = target->id == table->id ? table : table_load(&job->catalog, target);
    const char *text = object_full_name(&job->catalog, target);
    FOR_EACH (name, spec->referenced) {
        if (table_column_index(other, *name) < 0)
            return JOB_NULL(job, spec->at, "table %s has no column %s", target->name, name_text(job->arena, *name));
        text = arena_printf(job->arena, "%s%s%s", text, name == spec->referenced.items ? " (" : ", ",
                            name_text(job->arena, *name));
    }
    return arena_printf(job->arena, "%s%s", text, spec->referenced.count ? ")" : "");
}

bool add_keys(Job *job, Table *table, KeySpecs keys) {
    FOR_EACH (spec, keys) {
        Key key = {.kind = spec->kind, .name = spec->name};
        if (key.kind == KEY_PRIMARY && table_primary_key(&job->catalog, table).count)
            return JOB_FAIL(job, spec->at, "the table already has a primary key");
        if (key.kind == KEY_FOREIGN) TRY(key.target = reference_text(job, table, spec));
        FOR_EACH (name, spec->columns) {
            int index = table_column_index(table, *name);
            if (index < 0)
                return JOB_FAIL(job, spec->at, "the key names the column %s, which does not exist",
                                name_text(job->arena, *name));
            PUSH(job->arena, key.columns, index);
        }
        table_add_key(&job->catalog, table, key);
    }
    return true;
}
