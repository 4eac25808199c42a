// Changes to a table's columns and keys. The undo log changes with the table, so streams and time travel show the
// past with today's columns, as in Snowflake.
#include "base/syntax/lexer.h"
#include "commands/statement/statement.h"
#include "session/option.h"
#include "sql/bind/binder.h"
#include "sql/bind/policy.h"
#include "store/computed.h"
#include "store/storage.h"
#include "store/table_scan.h"

#include <inttypes.h>

static Column *find_column(Job *job, const Table *table, const char *name, Position at) {
    int index = table_column_index(table, name);
    return index >= 0 ? &table->columns.items[index]
                      : JOB_NULL(job, at, "table %s has no column %s", name_text(job->arena, table->object->name),
                                 name_text(job->arena, name));
}

static bool add_column(Job *job, Table *table, const ColumnSpec *spec) {
    Binder binder;
    Table trial = *table;
    Column column = column_from_spec(spec);
    fit_column_to_table(job, table->object, spec, &column);
    if ((column.computed = spec->computed)) {
        Columns shown = table_shown_columns(&job->catalog, &trial);
        PUSH(job->arena, shown, column);
        table_save_computed(&job->catalog, table->id, shown);
        return true;
    }
    binder_start(&binder, job);
    PUSH(job->arena, trial.columns, column);
    TRY(check_new_column(job, &trial, table->columns.count, spec->at));
    Expr *fill = bind_default(&binder, table, &column);
    bool has_rows = mark_at(&job->catalog, table->id, LATEST).row_count > 0;
    if (has_rows && (column.step || fill->kind != EXPR_CONSTANT))
        return JOB_FAIL(job, spec->at, "a column added to a table with rows can only have a constant DEFAULT");
    if (has_rows && column.not_null && fill->value.null)
        return JOB_FAIL(job, spec->at, "a NOT NULL column added to a table with rows needs a DEFAULT");
    table_add_column(&job->catalog, table, column, fill->kind == EXPR_CONSTANT ? &fill->value : &NULL_VALUE);
    return true;
}

static bool drop_column(Job *job, Table *table, const char *name, Position at) {
    Columns shown = table_shown_columns(&job->catalog, table), kept = {0};
    int place = columns_find(shown, name);
    FOR_EACH (column, shown)
        if (column - shown.items != place) PUSH(job->arena, kept, *column);
    table_save_computed(&job->catalog, table->id, kept);
    if (place >= 0 && shown.items[place].computed) return true;
    TRY(find_column(job, table, name, at));
    if (table->columns.count == 1) return JOB_FAIL(job, at, "the only column of a table cannot be dropped");
    table_drop_column(&job->catalog, table, table_column_index(table, name));
    attachments_rename_column(&job->catalog, table->id, name, NULL);
    return true;
}

static bool has_null(Job *job, const Table *table, const Column *column) {
    SCOPED_SCAN(scan, &job->catalog, (ScanRequest){table, {&(int){(int)(column - table->columns.items)}, 1}});
    for (Chunk rows; table_scan_next(scan, &rows);)
        if (rows.vectors->nulls && memchr(rows.vectors->nulls, true, (size_t)rows.count)) return true;
    return false;
}

static bool edit_column(Job *job, Table *table, const ColumnEdit *edit) {
    const ColumnSpec *spec = &edit->column;
    Column *column = find_column(job, table, spec->name, spec->at);
    TRY(column);
    Type from = column->type, to = spec->type;
    switch (edit->kind) {
    case EDIT_TYPE:
        if (to.kind == TYPE_VARCHAR && !to.detail && !spec->collated) to.detail = from.detail;
        if (from.kind != to.kind || from.detail != to.detail || from.scale != to.scale ||
            from.precision > to.precision || from.length > to.length)
            return JOB_FAIL(job, spec->at,
                            "cannot change column %s from %s to %s: a column can only grow longer or gain precision",
                            column->name, TYPE_NAME(from), TYPE_NAME(to));
        column->type = to;
        break;
    case EDIT_NULLABLE:
        if (spec->not_null && !column->not_null && has_null(job, table, column))
            return JOB_FAIL(job, spec->at, "column %s holds a NULL", column->name);
        column->not_null = spec->not_null;
        break;
    case EDIT_DEFAULT:
        column->fallback = spec->fallback;
        column->step = 0;
        TRY(check_new_column(job, table, (int)(column - table->columns.items), spec->at));
        break;
    case EDIT_COMMENT: column->comment = spec->comment;
    }
    table_save_column(&job->catalog, table, column);
    return true;
}

// With a new name, it is added again under that.
static bool drop_key(Job *job, const Table *table, const KeySpec *spec, const char *new_name) {
    Keys keys = table_keys(&job->catalog, table);
    FOR_EACH (key, keys) {
        bool matches = spec->name ? same(spec->name, key->name)
                                  : key->kind == spec->kind &&
                                        (key->kind == KEY_PRIMARY || key->columns.count == spec->columns.count);
        for (int i = 0; matches && i < spec->columns.count; i++)
            matches = key->columns.items[i] == table_column_index(table, spec->columns.items[i]);
        if (!matches) continue;
        table_drop_key(&job->catalog, table, key);
        if ((key->name = new_name)) table_add_key(&job->catalog, table, *key);
        return true;
    }
    return JOB_FAIL(job, spec->at, "the table has no such constraint");
}

static Table *load_for_change(Job *job, const Object *object) {
    STATE_SET(TableState, &job->catalog, object->id, altered, job->catalog.write->serial);
    object_touch(&job->catalog, object->id);
    return table_load(&job->catalog, object);
}

static bool has_column(Job *job, const Table *table, const char *name) {
    return columns_find(table_shown_columns(&job->catalog, table), name) >= 0;
}

static bool change_table(Job *job, const AlterStatement *s, Table *table) {
    Column *column;
    switch (s->alter) {
    case ALTER_ADD_COLUMNS:
        FOR_EACH (spec, s->columns)
            TRY((s->column_guard && has_column(job, table, spec->name)) || add_column(job, table, spec));
        return add_keys(job, table, s->keys);
    case ALTER_DROP_COLUMNS:
        FOR_EACH (name, s->names)
            TRY((s->column_guard && !has_column(job, table, name_last(*name))) ||
                drop_column(job, table, name_last(*name), name->at));
        return true;
    case ALTER_RENAME_COLUMN:
        TRY(column = find_column(job, table, name_last(s->names.items[0]), s->names.items[0].at));
        if (table_column_index(table, name_last(s->names.items[1])) >= 0)
            return JOB_FAIL(job, s->names.items[1].at, "duplicate column name %s", name_last(s->names.items[1]));
        attachments_rename_column(&job->catalog, table->id, column->name, name_last(s->names.items[1]));
        column->name = name_last(s->names.items[1]);
        table_save_column(&job->catalog, table, column);
        return true;
    case ALTER_COLUMNS:
        FOR_EACH (edit, s->edits) TRY(edit_column(job, table, edit));
        return true;
    case ALTER_ADD_KEY: return add_keys(job, table, s->keys);
    case ALTER_DROP_KEY: return drop_key(job, table, s->keys.items, NULL);
    case ALTER_RENAME_KEY: return drop_key(job, table, s->keys.items, name_last(s->other));
    default: return JOB_FAIL(job, s->at, "that form of ALTER TABLE is not supported");
    }
}

bool alter_table(Execution *execution, const Object *object) {
    Job *job = execution->job;
    return change_table(job, &execution->statement->alter, load_for_change(job, object)) &&
           object_check_guards(job, object);
}

// As with ALTER TABLE, a column can lose its identity, but cannot gain one or have it changed.
static bool redefine_column(Job *job, const CreateStatement *s, Table *table, const ColumnSpec *spec) {
    const Column *column = &table->columns.items[table_column_index(table, spec->name)];
    if (spec->identity && (spec->start != column->start || spec->step != column->step))
        return refuse_difference(job, s, arena_printf(job->arena, "the IDENTITY of column %s", spec->name));
    Column wanted = column_from_spec(spec);
    fit_column_to_table(job, table->object, spec, &wanted);
    if (column->type.kind == TYPE_VARCHAR && column->type.detail && wanted.type.detail != column->type.detail)
        return refuse_difference(job, s, arena_printf(job->arena, "the collation of column %s", spec->name));
    return edit_column(job, table, &(ColumnEdit){EDIT_TYPE, *spec}) &&
           edit_column(job, table, &(ColumnEdit){EDIT_NULLABLE, *spec}) &&
           (spec->identity || edit_column(job, table, &(ColumnEdit){EDIT_DEFAULT, *spec})) &&
           edit_column(job, table, &(ColumnEdit){EDIT_COMMENT, *spec});
}

bool alter_table_to_match(Job *job, const CreateStatement *whole, const Object *object) {
    TRY(redefine_common(job, whole, object));
    Table *table = load_for_change(job, object);
    CreateStatement stored = *whole, *s = &stored;
    Columns shown = {0};
    stored.columns = (ColumnSpecs){0};
    FOR_EACH (spec, whole->columns) {
        PUSH(job->arena, shown, column_from_spec(spec));
        if (!(shown.items[shown.count - 1].computed = spec->computed)) PUSH(job->arena, stored.columns, *spec);
    }
    FOR_EACH (spec, s->columns) {
        if (table_column_index(table, spec->name) < 0)
            TRY(add_column(job, table, spec));
        else
            TRY(redefine_column(job, s, table, spec));
    }
    for (int i = table->columns.count; i--;) {
        bool wanted = false;
        FOR_EACH (spec, s->columns) wanted |= same(spec->name, table->columns.items[i].name);
        if (!wanted) TRY(drop_column(job, table, table->columns.items[i].name, s->at));
    }
    for (int i = 0; i < s->columns.count; i++)
        if (table_column_index(table, s->columns.items[i].name) != i)
            return JOB_FAIL(job, s->columns.items[i].at,
                            "CREATE OR ALTER cannot reorder columns, and adds them only at the end");
    Keys keys = table_keys(&job->catalog, table);
    FOR_EACH (key, keys) table_drop_key(&job->catalog, table, key);
    table_save_computed(&job->catalog, table->id, shown);
    return object_check_guards(job, object) && attach_all(job, object, s->attachments) &&
           add_keys(job, table, s->keys) && check_file_format(job, object);
}
