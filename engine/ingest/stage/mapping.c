// Maps the fields of a staged file to the columns of a table.
#include "ingest/stage/mapping.h"

#include "base/value/json.h"
#include "base/value/moment.h"
#include "base/value/type_detail.h"

static void mapping_free(void *mapping) {
    Mapping *m = mapping;
    arena_free(&m->scratch);
    map_free(&m->named);
    map_free(&m->named_in_upper_case);
}

static void add_slot(Mapping *m, Field field, const char *alias, bool hidden) {
    Expr *slot = expr_new(m->job->arena, EXPR_SLOT, field.type, NOWHERE);
    slot->column = m->slots.count;
    PUSH(m->job->arena, m->slots, field);
    PUSH(m->job->arena, m->binder.scope->columns,
         (Visible){alias, field.name, NULL, slot, slot->column, hidden, false});
}

static const char *session_model(Job *job, const FileFormat *format, Type type) {
    if (!type_is_temporal(type) || file_format_is_typed(format) || file_format_for(format, type)) return NULL;
    const char *model = session_parameter(job->session, job->arena,
                                          type.kind == TYPE_DATE   ? "DATE_INPUT_FORMAT"
                                          : type.kind == TYPE_TIME ? "TIME_INPUT_FORMAT"
                                                                   : "TIMESTAMP_INPUT_FORMAT");
    return word_in("AUTO", model) ? NULL : model;
}

Mapping *mapping_new(Job *job, const FileFormat *format, const Table *table, int positions, const char *alias) {
    Mapping *m = NEW(job->arena, Mapping);
    *m = (Mapping){job, format, table, .fills = NEW_ARRAY(job->arena, Fill, table->columns.count),
                   .row = NEW_ARRAY(job->arena, Value, table->columns.count)};
    job_defer(job, mapping_free, m);
    m->session_models = NEW_ARRAY(job->arena, const char *, table->columns.count);
    for (int i = 0; i < table->columns.count; i++)
        m->session_models[i] = session_model(job, format, table->columns.items[i].type);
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
    m->fills[index] = (Fill){FILL_EXPR, 0, expr};
    return true;
}

void mapping_fill_fields(Mapping *m, Indexes columns) {
    for (int i = 0; i < columns.count; i++) m->fills[columns.items[i]] = (Fill){FILL_FIELD, i, NULL};
    if (m->format->type == FILE_CSV && option_on(m->format->options, "ERROR_ON_COLUMN_COUNT_MISMATCH", true))
        m->fields = columns.count;
}

void mapping_fill_names(Mapping *m, bool exact) {
    m->by_name = true;
    m->exact_names = exact;
    for (int i = 0; i < m->table->columns.count; i++) {
        if (m->fills[i].kind) continue;
        Text name = text_of(m->table->columns.items[i].name);
        m->fills[i].kind = FILL_NAME;
        *map_slot(&m->named, name) = &m->fills[i];
        if (!exact) *map_slot(&m->named_in_upper_case, text_of(text_upper_ascii(m->job->arena, name))) = &m->fills[i];
    }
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

static bool convert_text(Mapping *m, int column, bool whole_field, Value *value) {
    Job *job = m->job;
    Type to = m->table->columns.items[column].type;
    Conversion with = {&m->scratch, job->zone, job->error};
    Text text = value->text;
    Moment moment;
    const char *format = file_format_for(m->format, to);
    if (to.kind == TYPE_VARCHAR && m->truncate) value->text.size = utf8_offset(text, to.length);
    if (to.kind == TYPE_VARCHAR && value->text.size <= to.length && type_detail_kind(to) != DETAIL_UUID) return true;
    if (format)
        return (moment_parse_format(text, text_of(format), &moment) &&
                moment_to_value(&moment, to, job->zone, value)) ||
               JOB_FAIL(job, NOWHERE, "'%s' is not a %s of the format '%s'", EXCERPT(text), type_kind_name(to.kind),
                        format);
    if (m->session_models[column] && moment_parse_format(text, text_of(m->session_models[column]), &moment))
        return moment_to_value(&moment, to, job->zone, value);
    if (to.kind == TYPE_DATE && date_parse_iso(text, value)) return true;
    if (to.kind == TYPE_BINARY)
        return binary_decode(&(Call){.job = job, .arena = &m->scratch}, text_of(m->format->binary_format), text,
                             &value->text) &&
               value_cast(&with, type_of(TYPE_BINARY), to, value);
    if (type_is_json(to) && whole_field)
        return json_parse(&m->scratch, text, &value->text, job->error) &&
               value_cast(&with, type_of(TYPE_VARIANT), to, value);
    return value_cast(&with, type_of(TYPE_VARCHAR), to, value);
}

// Gives back the fields that a typed file's structs leave out for being NULL, since a structured OBJECT needs them all.
static Text with_null_fields(Mapping *m, Type type, Text json) {
    DetailKind kind = type_detail_kind(type);
    if (!type_is_structured(type) || json_kind(json) != (type.kind == TYPE_ARRAY ? JSON_ARRAY : JSON_OBJECT))
        return json;
    JsonMembers members = {0};
    Texts elements = {0};
    for (JsonCursor at = json_open(json); json_next(&at);) {
        const TypeMember *field = kind == DETAIL_OBJECT ? type_member(type, json_string(&m->scratch, at.key)) : NULL;
        Type inner = field ? field->type : kind == DETAIL_OBJECT ? type_of(TYPE_NULL) : type_element(type).type;
        Text part = with_null_fields(m, inner, at.value);
        if (at.object)
            PUSH(&m->scratch, members, (JsonMember){at.key, part});
        else
            PUSH(&m->scratch, elements, part);
    }
    if (kind == DETAIL_OBJECT)
        FOR_EACH (field, type.detail->members)
            if (!json_member(json, text_of(field->name), &(Text){0}))
                PUSH(&m->scratch, members,
                     (JsonMember){json_of_text(&m->scratch, text_of(field->name)), text_of("null")});
    SCOPED_BUFFER(out);
    if (type.kind == TYPE_ARRAY)
        json_add_array(&out, elements.items, elements.count);
    else
        json_add_object(&out, members, m->job->error); // no key can be there twice
    return text_copy(&m->scratch, text_in(&out));
}

static bool convert(Mapping *m, int column, Type from, Value *value) {
    FillKind fill = m->fills[column].kind;
    Type to = m->table->columns.items[column].type;
    if (value->null) return true;
    if (from.kind == TYPE_VARCHAR) return convert_text(m, column, fill != FILL_EXPR, value);
    if (from.kind == TYPE_VARIANT && !type_is_json(to)) {
        bool string = json_kind(value->text) == JSON_STRING && value->text.data[1] != JSON_TYPED_MARK;
        if (string) value->text = json_string(&m->scratch, value->text);
        if (string && fill == FILL_NAME && m->format->delimiting.trim) value->text = text_trim(value->text);
        value->null = fill == FILL_NAME && file_format_lists_null(m->format, value->text);
        if (string) return value->null || convert_text(m, column, false, value);
    }
    if (from.kind == TYPE_VARIANT && type_is_structured(to) && file_format_is_typed(m->format))
        value->text = with_null_fields(m, to, value->text);
    return type_equal(from, to) || value_cast(&(Conversion){&m->scratch, m->job->zone, m->job->error}, from, to, value);
}

// Or -1. A column that has the very name comes before one that differs in case.
static int column_named(Mapping *m, Text name) {
    const Fill *fill = map_get(&m->named, name);
    if (!fill && !m->exact_names)
        fill = map_get(&m->named_in_upper_case, (Text){text_upper_ascii(&m->scratch, name), name.size});
    return fill ? (int)(fill - m->fills) : -1;
}

static bool named_twice(Mapping *m, int index) {
    return JOB_FAIL(m->job, NOWHERE, "the file names the column %s twice", m->table->columns.items[index].name);
}

// Leaves in the row, as they are in the file, the values that are found by name.
static bool match_names(Mapping *m, const FileReader *reader) {
    const Record *record = &reader->record;
    for (int i = 0; i < m->table->columns.count; i++) {
        m->row[i] = NULL_VALUE;
        m->fills[i].field = -1;
    }
    if (m->format->type == FILE_CSV) {
        if (record->cells.count != reader->header.count &&
            option_on(m->format->options, "ERROR_ON_COLUMN_COUNT_MISMATCH", true))
            return JOB_FAIL(m->job, NOWHERE, "the record has %d column(s), and the header has %d", record->cells.count,
                            reader->header.count);
        bool any = false;
        for (int i = 0; i < reader->header.count; i++) {
            int index = column_named(m, text_of(reader->header.items[i]));
            if (index < 0) index = column_named(m, text_trim(text_of(reader->header.items[i])));
            any |= index >= 0;
            if (index >= 0 && m->fills[index].field >= 0) return named_twice(m, index);
            if (index >= 0) m->row[index] = record_field(reader, m->fills[index].field = i);
        }
        return any || JOB_FAIL(m->job, NOWHERE, "the header, which starts with '%s', names no column of the table",
                               EXCERPT(text_of(reader->header.items[0])));
    }
    Text json = record->cells.items[0].text;
    if (json_kind(json) != JSON_OBJECT)
        return JOB_FAIL(m->job, NOWHERE, "MATCH_BY_COLUMN_NAME needs an object, not %s", EXCERPT(json));
    for (JsonCursor at = json_open(json); json_next(&at);) {
        int index = column_named(m, json_string(&m->scratch, at.key));
        if (index >= 0 && m->fills[index].field++ >= 0) return named_twice(m, index);
        // Where SQL NULLs are left out, a null is JSON's own.
        JsonKind first_null = file_format_shows_nulls(m->format) ? JSON_NULL : JSON_UNDEFINED;
        if (index >= 0 && json_kind(at.value) < first_null) m->row[index] = value_text(at.value);
    }
    return true;
}

// A CSV record is an object with the keys c1, c2 and on.
static bool whole_record(Mapping *m, const FileReader *reader, Value *out) {
    JsonMembers members = {0};
    SCOPED_BUFFER(text);
    *out = record_field(reader, 0);
    if (m->format->type != FILE_CSV) return true;
    for (int i = 0; i < reader->record.cells.count; i++) {
        Value field = record_field(reader, i);
        if (field.null) continue;
        text.size = 0;
        json_add_value(&text, type_of(TYPE_VARCHAR), &field, NULL);
        PUSH(
            &m->scratch, members,
            (JsonMember){text_of(arena_printf(&m->scratch, "\"c%d\"", i + 1)), text_copy(&m->scratch, text_in(&text))});
    }
    text.size = 0;
    TRY(json_add_object(&text, members, m->job->error));
    *out = value_text(text_copy(&m->scratch, text_in(&text)));
    return true;
}

bool mapping_apply(Mapping *m, FileReader *reader) {
    Job *job = m->job;
    Type field = {.kind = m->format->type == FILE_CSV ? TYPE_VARCHAR : TYPE_VARIANT};
    if (m->scratch.used) arena_reset(&m->scratch);
    m->column = NULL;
    if (m->fields && m->fields != reader->record.cells.count)
        return JOB_FAIL(job, NOWHERE,
                        "the number of columns in the file (%d) does not match that of the table (%d); see "
                        "ERROR_ON_COLUMN_COUNT_MISMATCH",
                        reader->record.cells.count, m->fields);
    if (m->values) record_values(reader, m->wanted, m->value_slot ? m->value_slot : m->slots.count, m->values);
    TRY((!m->value_slot || !m->values || whole_record(m, reader, &m->values[m->value_slot])) &&
        (!m->by_name || match_names(m, reader)));
    for (int i = 0; i < m->table->columns.count; i++) {
        const Fill *fill = &m->fills[i];
        const Column *column = &m->table->columns.items[i];
        Value *value = &m->row[i];
        if (fill->kind == FILL_FIELD) *value = record_field(reader, fill->field);
        bool ok = (!fill->expr || expr_eval(&(Eval){job, &m->scratch, m->values}, fill->expr, value)) &&
                  convert(m, i, fill->expr ? fill->expr->type : field, value) &&
                  (!value->null || !column->not_null || column->step ||
                   JOB_FAIL(job, NOWHERE, "NULL is not allowed in a NOT NULL column"));
        if (!ok) {
            error_prefix(job->error, "column %s: ", m->column = column->name);
            return false;
        }
    }
    return true;
}
