// CREATE TABLE in all its forms.
#include "base/syntax/lexer.h"
#include "commands/statement/statement.h"
#include "ingest/source/source.h"
#include "pipeline/dynamic/dynamic.h"
#include "pipeline/event/event.h"
#include "session/locking.h"
#include "session/object.h"
#include "session/option.h"
#include "sql/bind/policy.h"
#include "sql/dml/dml.h"
#include "store/computed.h"
#include "store/editor.h"
#include "store/storage.h"

static bool columns_of_query(Job *job, const CreateStatement *s, Fields fields, Columns *columns) {
    if (s->columns.count && s->columns.count != fields.count)
        return JOB_FAIL(job, s->at, "%d column(s) are declared, and the query has %d", s->columns.count, fields.count);
    for (int i = 0; i < fields.count; i++) {
        Column column =
            s->columns.count ? column_from_spec(&s->columns.items[i]) : (Column){.name = fields.items[i].name};
        Type type = fields.items[i].type;
        if (!column.type.kind) column.type = type.kind ? type : type_of(TYPE_VARCHAR);
        if (!type_can_cast(type, column.type))
            return JOB_FAIL(job, s->at, "column %s: cannot convert %s to %s", column.name, type_kind_name(type.kind),
                            type_kind_name(column.type.kind));
        PUSH(job->arena, *columns, column);
    }
    return true;
}

static bool insert_all(Job *job, Editor *editor, const Rows *rows) {
    SCOPED_CURSOR(cursor, rows);
    SCOPED_ARENA(scratch);
    Value *row = NEW_ARRAY(job->arena, Value, rows->fields.count);
    Step step;
    while ((step = row_cursor_next(&cursor, row, job->error)) == STEP_ROW) {
        for (int i = 0; i < rows->fields.count; i++) {
            const Column *column = &editor->table->columns.items[i];
            bool ok = row[i].null
                          ? !column->not_null || JOB_FAIL(job, NOWHERE, "NULL is not allowed in a NOT NULL column")
                          : type_equal(rows->fields.items[i].type, column->type) ||
                                value_cast(&(Conversion){&scratch, job->zone, job->error}, rows->fields.items[i].type,
                                           column->type, &row[i]);
            if (!ok) {
                error_prefix(job->error, "column %s: ", column->name);
                return false;
            }
        }
        editor_insert(editor, row);
        arena_reset(&scratch);
        if (editor->inserted % 4096 == 0) TRY(job_check(job));
    }
    return step == STEP_END;
}

static bool fill_table(Job *job, const Object *object, const Rows *rows) {
    TRY(job_claim(job) && job_check(job));
    Editor editor;
    editor_open(&editor, &job->catalog, table_load(&job->catalog, object), job->now, job->waiter);
    bool ok = job_check(job) && insert_all(job, &editor, rows);
    editor_close(&editor);
    return ok;
}

static bool define_table(Job *job, const CreateStatement *s, const Object *object, Columns columns) {
    Columns shown = columns;
    columns = (Columns){0};
    for (int i = 0; i < shown.count; i++) {
        const ColumnSpec *spec = i < s->columns.count ? &s->columns.items[i] : NULL;
        fit_column_to_table(job, object, spec, &shown.items[i]);
        if (!spec || !(shown.items[i].computed = spec->computed)) PUSH(job->arena, columns, shown.items[i]);
    }
    Table *table = NEW(job->arena, Table);
    *table = (Table){object, object->id, columns};
    for (int i = 0; i < columns.count; i++)
        TRY(check_new_column(job, table, i, i < s->columns.count ? s->columns.items[i].at : s->at));
    if (!columns.count) return JOB_FAIL(job, s->at, "a table needs a column");
    table = table_create(&job->catalog, object, columns);
    if (shown.count > columns.count) table_save_computed(&job->catalog, object->id, shown);
    return add_keys(job, table, s->keys) && (shown.count == columns.count || object_check_guards(job, object));
}

static bool exists_already(Job *job, const CreateStatement *s) {
    const Object *object = s->if_not_exists && job_read(job) ? resolve_any(job, KIND_TABLE, s->name) : NULL;
    return object && !object->session == !s->temporary;
}

static bool define_mirror(Job *job, const CreateStatement *s, const Object *table) {
    bool external = same(s->subtype, "EXTERNAL");
    const MirrorSource *source = external ? &EXTERNAL_FILES : &ICEBERG_FILES;
    TRY((external ? external_define : iceberg_register)(job, s, table));
    if (!option_on(options_of(job, table), "REFRESH_ON_CREATE", true)) return mirror_check(job, source, table);
    return mirror_refresh(job, source, table->id, NULL, NULL, NULL);
}

bool create_table(Execution *execution) {
    Job *job = execution->job;
    const CreateStatement *s = &execution->statement->create;
    const Object *source = NULL;
    const Rows *rows = NULL;
    Columns columns = {0};
    Dml dml = {0};
    Creation made;
    int64_t version = s->clone ? LATEST : 0;
    if (s->or_alter && (s->query || s->like || s->clone))
        return JOB_FAIL(job, s->at, "CREATE OR ALTER TABLE takes columns, not AS, LIKE or CLONE");
    if (s->template && !exists_already(job, s)) {
        const Rows *template = dml_prepare(job, &dml, execution->statement);
        TRY(template && columns_of_template(job, template, s->at, &columns));
    } else if (s->query && !exists_already(job, s)) {
        TRY((rows = dml_prepare(job, &dml, execution->statement)) &&
            columns_of_query(job, s, relation_fields(job->arena, &dml.created), &columns));
    } else if (s->like || s->clone) {
        binder_start(&dml.binder, job);
        source = resolve_any(job, KIND_TABLE, s->other);
        if (source && source->kind != KIND_DYNAMIC_TABLE) source = resolve(job, s->object, s->other);
        TRY(source && access_require(job, source, "SELECT", s->other.at));
        int64_t id = source->id;
        if (s->point && s->object == KIND_DYNAMIC_TABLE)
            return JOB_FAIL(job, s->point->at, "cloning a dynamic table AT or BEFORE a point is not supported");
        TRY(!s->point || bind_point(&dml.binder, s->point, (IdList){&id, 1, 1}, &version));
    } else {
        FOR_EACH (spec, s->columns) PUSH(job->arena, columns, column_from_spec(spec));
    }
    bool event = same(s->subtype, "EVENT");
    if (event && (s->columns.count || s->query || s->like))
        return JOB_FAIL(job, s->at, "an event table has its own columns, and takes none");
    if (event && !source) columns = event_columns(job->arena);
    if (s->clone && source &&
        (object_is_mirror(&job->catalog, source) || ((s->subtype || object_subtype(&job->catalog, source)) &&
                                                     !same(s->subtype, object_subtype(&job->catalog, source)))))
        return JOB_FAIL(job, s->other.at,
                        "a clone is the same kind of table as its source, and one that follows files cannot be cloned");
    if (s->subtype && s->or_alter) return JOB_FAIL(job, s->at, "CREATE OR ALTER %s TABLE is not supported", s->subtype);
    FOR_EACH (spec, s->columns)
        if (spec->computed && !same(s->subtype, "EXTERNAL") &&
            (s->query || s->subtype || spec->not_null || spec->fallback || spec->identity))
            return JOB_FAIL(job, spec->at,
                            "a computed column takes no DEFAULT or NOT NULL, and needs a plain CREATE TABLE");
    // The source is copied before OR REPLACE drops it, so a temporary one must not be purged yet.
    if (source && source->session && s->or_replace && same(name_last(s->name), source->name))
        return JOB_FAIL(job, s->at, "a temporary table cannot replace itself");
    // What others have made while the query ran counts. A failure undoes only what is written after this.
    if (rows) TRY(job_park(job) && job_write_rows(job) && dml_consume_streams(job, &dml));
    TRY(job_write_rows(job) && object_create(job, s, name_last(s->name), &made));
    if (made.existed && s->or_alter && object_subtype(&job->catalog, made.object))
        return JOB_FAIL(job, s->at, "CREATE OR ALTER is not supported for an %s TABLE",
                        object_subtype(&job->catalog, made.object));
    if (!made.existed || s->or_alter) TRY(subtype_check_options(job, made.object, s->options, false));
    if (made.existed) return s->or_alter ? alter_table_to_match(job, s, made.object) : give_created(execution, &made);
    TRY(options_store(job, made.object, s->options) && check_file_format(job, made.object));
    bool iceberg = same(s->subtype, "ICEBERG");
    if (same(s->subtype, "EXTERNAL") || (iceberg && iceberg_is_foreign(job, made.object)))
        return define_mirror(job, s, made.object) && give_created(execution, &made);
    if (source) clone_table(job, source, made.object, version);
    if (source && s->clone) TRY(clone_keep_guards(job, source, made.object, s->other.at));
    if (source && s->object == KIND_DYNAMIC_TABLE) dynamic_cloned(job, source, made.object);
    IdList read =
        source && s->object == KIND_DYNAMIC_TABLE ? link_targets(&job->catalog, source->id, LINK_READS) : (IdList){0};
    FOR_EACH (table, read) link_add(&job->catalog, made.object->id, LINK_READS, *table);
    TRY(source || define_table(job, s, made.object, columns));
    TRY(!iceberg || iceberg_define(job, made.object));
    return give_created(execution, &made) && (!rows || fill_table(job, made.object, rows));
}
