// DESCRIBE.
#include "commands/describe/show.h"
#include "session/object.h"
#include "session/option.h"
#include "session/resolve.h"
#include "sql/bind/disclosure.h"
#include "sql/bind/policy.h"

static const char COLUMN_FIELDS[] =
    "name type kind null? default primary~key unique~key check expression comment policy~name privacy~domain";

static bool describe_columns(Job *job, const Object *object, Rows *rows) {
    const Table *table = object_columns(job, object);
    Keys keys = table_keys(&job->catalog, table);
    Attachments policies;
    TRY(policies_of(job, table->object, &policies));
    FOR_EACH (column, table->columns) {
        const char *in_key[] = {"N", "N", "N"};
        FOR_EACH (key, keys)
            FOR_EACH (member, key->columns)
                if (*member == column - table->columns.items) in_key[key->kind] = "Y";
        const Object *policy = NULL;
        FOR_EACH (use, policies)
            if (same(use->column, column->name)) policy = object_get(&job->catalog, use->target);
        const char *computed = object_is_mirror(&job->catalog, table->object) ? column->fallback : column->computed,
                   *fallback = column->step ? column_identity_text(job->arena, column)
                               : computed   ? NULL
                                            : column->fallback;
        TRY(rows_add(rows,
                     (Value[]){value_string(column->name), value_string(TYPE_NAME(column->type)),
                               value_string(computed ? "VIRTUAL" : "COLUMN"),
                               value_string(column->not_null ? "N" : "Y"), value_string(fallback),
                               value_string(in_key[KEY_PRIMARY]), value_string(in_key[KEY_UNIQUE]), NULL_VALUE,
                               value_string(computed), value_string(column->comment),
                               value_string(policy ? object_full_name(&job->catalog, policy) : NULL), NULL_VALUE},
                     job->error));
    }
    return true;
}

static bool add_attributes(Job *job, const Object *object, Rows *rows) {
    Value *row = NEW_ARRAY(job->arena, Value, rows->fields.count);
    for (int i = 0; i < rows->fields.count; i++) row[i] = object_attribute(job, object, rows->fields.items[i].name);
    return rows_add(rows, row, job->error);
}

// A database lists its schemas, a schema its tables and views, and a warehouse itself.
static bool describe_contents(Job *job, const Object *object, Rows *rows) {
    Objects listed = object->kind == KIND_DATABASE ? visible_objects(job, object->id, KIND_SCHEMA)
                     : object->kind == KIND_SCHEMA ? visible_tables(job, object->id, true)
                                                   : (Objects){(Object **)&object, 1};
    FOR_EACH (each, listed)
        TRY(rows_add(rows,
                     (Value[]){value_int((*each)->created), value_string((*each)->name),
                               value_string(KINDS[(*each)->kind]->keyword)},
                     job->error));
    return true;
}

static bool add_property(Job *job, Rows *rows, const OptionSpec *spec, Value value) {
    const char *type = spec->takes == TAKES_BOOLEAN   ? "Boolean"
                       : spec->takes == TAKES_INTEGER ? "Integer"
                       : spec->takes == TAKES_LIST    ? "List"
                                                      : "String";
    const NamedValue row[] = {{"property", value_string(spec->name)},
                              {"property_type", value_string(type)},
                              {"value property_value", value},
                              {"default property_default", value_string(spec->fallback)}};
    return add_named(job, rows, row, COUNT_OF(row));
}

static bool describe_properties(Job *job, const Object *object, Rows *rows) {
    static const char *const of_routines[][2] = {
        {"signature", "signature"}, {"returns", "returns"}, {"language", "language"}, {"body", "definition"}};
    if (kind_has(object->kind, IS_OVERLOADED)) {
        for (int i = 0; i < COUNT_OF(of_routines); i++)
            TRY(add_property(job, rows, &(OptionSpec){of_routines[i][0]},
                             object_attribute(job, object, of_routines[i][1])));
        return true;
    }
    const OptionSpec *spec;
    for (int place = 0; (spec = option_spec_next((int)object->kind, &place));) {
        const char *value = property_get(&job->catalog, object->id, spec->name);
        if (spec->takes == TAKES_ANYTHING) value = option_unquoted(&job->catalog, object->id, spec->name);
        if (value && (spec->takes == TAKES_PASSWORD || !option_shown(job, object, spec->name, value)))
            value = "********";
        TRY(spec->takes == TAKES_CLAUSE || add_property(job, rows, spec, value_string(value ? value : spec->fallback)));
    }
    return true;
}

bool run_describe(Execution *execution) {
    Job *job = execution->job;
    const ObjectStatement *s = &execution->statement->object;
    const Kind *kind = KINDS[s->target.kind];
    bool ok, columns = kind->traits & HAS_COLUMNS;
    TRY(job_read(job));
    if (!kind->show_columns) return JOB_FAIL(job, s->at, "DESCRIBE %s is not supported", kind->keyword);
    const Object *object = columns ? resolve_any(job, KIND_TABLE, s->target.name) : object_named(job, &s->target, &ok);
    TRY(object && access_require(job, object, ANY_PRIVILEGE, s->target.name.at));
    const char *fields = columns ? COLUMN_FIELDS : kind->description ? kind->description : kind->show_columns;
    Rows *rows = execution->result = job_rows(job, fields_parse(job->arena, fields));
    if (columns) return describe_columns(job, object, rows);
    if (kind->described_by == BY_PROPERTIES) return describe_properties(job, object, rows);
    if (kind->described_by == BY_CONTENTS) return describe_contents(job, object, rows);
    return add_attributes(job, object, rows);
}
