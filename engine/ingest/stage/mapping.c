// Maps the fields of a staged file to the columns of a table.
#include "ingest/stage/mapping.h"

#include "base/value/json.h"
#include "ingest/stage/typed.h"

static void mapping_free(void *mapping) {
    filler_free(&((Mapping *)mapping)->filler);
}

static void add_slot(Mapping *m, Field field, const char *alias, bool hidden) {
    Expr *slot = expr_new(m->job->arena, EXPR_SLOT, field.type, NOWHERE);
    slot->column = m->slots.count;
    PUSH(m->job->arena, m->slots, field);
    PUSH(m->job->arena, m->binder.scope->columns,
         (Visible){alias, field.name, NULL, slot, slot->column, hidden, false});
}

Mapping *mapping_new(Job *job, FileFormat *format, const Table *table, int positions, const char *alias) {
    Mapping *m = NEW(job->arena, Mapping);
    *m = (Mapping){job, format, table, .fills = NEW_ARRAY(job->arena, Fill, table->columns.count)};
    filler_start(&m->filler, job->arena, job, format, table->columns, 0);
    job_defer(job, mapping_free, m);
    binder_start(&m->binder, job);
    m->binder.scope = NEW(job->arena, Scope);
    Fields fields = record_fields(job->arena, format, positions);
    for (int i = 0; i < fields.count; i++)
        add_slot(m, fields.items[i], alias, i < METADATA_COLUMNS || format->type == FILE_CSV);
    return m;
}

void mapping_add_value(Mapping *m) {
    m->value_slot = m->slots.count;
    add_slot(m, (Field){"VALUE", type_of(TYPE_VARIANT)}, NULL, true);
}

bool mapping_fill_expr(Mapping *m, int index, Expr *expr) {
    const Column *column = &m->table->columns.items[index];
    TRY(expr);
    if (expr->has & (HAS_QUERY | HAS_AGGREGATE | HAS_WINDOW))
        return JOB_FAIL(m->job, expr->at, "column %s: a subquery, aggregate or window function is not supported here",
                        column->name);
    if (!type_can_cast(expr->type, column->type))
        return JOB_FAIL(m->job, expr->at, "column %s: cannot convert %s to %s", column->name,
                        type_kind_name(expr->type.kind), type_kind_name(column->type.kind));
    m->fills[index] = (Fill){FILL_EXPR, expr};
    return true;
}

bool mapping_fill_fields(Mapping *m, Indexes columns) {
    if (m->format->type != FILE_CSV) // its one field is the whole record
        return mapping_fill_expr(m, columns.items[0], m->binder.scope->columns.items[METADATA_COLUMNS].expr);
    m->layout.columns = columns;
    FOR_EACH (column, columns) m->fills[*column].kind = FILL_FIELD;
    return true;
}

void mapping_fill_names(Mapping *m, NameMatch match) {
    m->by_name = true;
    m->format->names = match;
    m->format->dialect.splits_objects = true;
    for (int i = 0; i < m->table->columns.count; i++)
        if (m->fills[i].kind)
            m->filler.inputs.items[i].name = NULL;
        else
            m->fills[i].kind = FILL_FIELD;
}

static Expr *note_slot(Expr *part, void *context) {
    Mapping *m = context;
    if (part->kind != EXPR_SLOT) return part;
    if (!m->values) m->values = NEW_ARRAY(m->job->arena, Value, m->slots.count);
    m->wanted[part->column] = true;
    return part;
}

bool mapping_finish(Mapping *m) {
    m->wanted = NEW_ARRAY(m->job->arena, bool, m->slots.count);
    for (int i = 0; i < m->table->columns.count; i++) {
        Fill *fill = &m->fills[i];
        if (!fill->kind) TRY(fill->expr = bind_default(&m->binder, m->table, &m->table->columns.items[i]));
        if (fill->expr) expr_rewrite(m->job->arena, fill->expr, note_slot, m);
    }
    return !m->binder.plan.writes || JOB_FAIL(m->job, NOWHERE, "a function that changes the store cannot be used here");
}

static bool lay_out_header(Mapping *m, FileReader *reader) {
    Layout layout = {.has_header = true};
    bool any = false;
    FOR_EACH (name, reader->header) {
        int column = filler_find(&m->filler, text_of(*name));
        if (column < 0) column = filler_find(&m->filler, text_trim(text_of(*name)));
        PUSH(&reader->arena, layout.columns, column);
        any |= column >= 0;
    }
    if (any) reader->layout = layout;
    return any || JOB_FAIL(m->job, NOWHERE, "the header, which starts with '%s', names no column of the table",
                           EXCERPT(text_of(reader->header.items[0])));
}

// A CSV record is an object with the keys c1, c2 and on.
static bool whole_record(Mapping *m, const FileReader *reader, Value *out) {
    JsonMembers members = {0};
    SCOPED_BUFFER(text);
    *out = record_field(reader, 0);
    if (m->format->type != FILE_CSV) return true;
    for (int i = 0; i < reader->scanner.record.cells.count; i++) {
        Value field = record_field(reader, i);
        if (field.null) continue;
        text.size = 0;
        json_add_value(&text, type_of(TYPE_VARCHAR), &field, NULL);
        PUSH(&m->filler.scratch, members,
             (JsonMember){text_of(arena_printf(&m->filler.scratch, "\"c%d\"", i + 1)),
                          text_copy(&m->filler.scratch, text_in(&text))});
    }
    text.size = 0;
    TRY(json_add_object(&text, members, m->job->error));
    *out = value_text(text_copy(&m->filler.scratch, text_in(&text)));
    return true;
}

static bool compute(Mapping *m, int column, Value *value) {
    Expr *expr = m->fills[column].expr;
    Type to = m->table->columns.items[column].type;
    TRY(expr_eval(&(Eval){m->job, &m->filler.scratch, m->values}, expr, value));
    if (!value->null && expr->type.kind == TYPE_VARIANT && file_format_is_typed(m->format))
        value->text = typed_with_nulls(&m->filler.reader.with, to, value->text);
    return field_convert(&m->filler.reader, expr->type, to, value);
}

bool mapping_apply(Mapping *m, FileReader *reader) {
    Filler *filler = &m->filler;
    filler_start_row(filler, m->job->error);
    if (m->values) record_values(reader, m->wanted, m->value_slot ? m->value_slot : m->slots.count, m->values);
    if (m->values && m->value_slot) TRY(whole_record(m, reader, &m->values[m->value_slot]));
    if (m->by_name && reader->header.count && !reader->layout.has_header) TRY(lay_out_header(m, reader));
    if (m->by_name && file_format_is_typed(m->format))
        TRY(typed_fill(filler, &reader->batches.records, reader->batches.row));
    else if (m->by_name || m->layout.columns.count)
        TRY(filler_read_record(filler, &reader->scanner.record, m->by_name ? &reader->layout : &m->layout));
    for (int i = 0; i < filler->columns.count; i++) {
        const Column *column = &m->table->columns.items[i];
        if (filler->omitted[i]) filler->row[i] = NULL_VALUE;
        if (m->fills[i].expr && !compute(m, i, &filler->row[i])) return filler_fail(filler, i);
        if (filler->row[i].null && column->not_null && !column->step) return filler_refuse_null(filler, i);
    }
    return true;
}

bool mapping_add_rows(Mapping *m, FileReader *reader, Rows *out) {
    for (Reading reading; (reading = reader_next(reader));) {
        if (reading == READ_FAILED) m->job->error->code = ECANCELED; // so that nobody takes it for the file's fault
        TRY(reading == READ_RECORD && mapping_apply(m, reader) && rows_add(out, m->filler.row, m->job->error));
    }
    return true;
}
