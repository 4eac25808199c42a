// CREATE, for everything but tables.
#include "dynamic/dynamic.h"
#include "script/procedure.h"
#include "session/object.h"
#include "session/option.h"
#include "source/source.h"
#include "sql/bind/binder.h"
#include "statement/statement.h"
#include "syntax/lexer.h"
#include "task/define.h"

bool give_created(Execution *execution, const Creation *made) {
    const char *noun = KINDS[made->object->kind].noun, *name = object_bare_name(execution->job->arena, made->object);
    if (execution->result || (made->existed && execution->statement->create.or_alter)) return true;
    return made->existed
               ? give_status(execution, "%s already exists, statement succeeded.", name)
               : give_status(execution, "%c%s %s successfully created.", ascii_upper(noun[0]), noun + 1, name);
}

static bool define_view(Job *job, const CreateStatement *s, const Object *view) {
    Binder binder;
    Relation relation;
    Columns columns = {0};
    binder_start(&binder, job);
    binder.describing = true;
    property_set(&job->catalog, view->id, "body", s->body);
    Context saved = binder_enter(&binder, view);
    bool ok = s->query ? bind_query(&binder, s->query, &relation) : JOB_FAIL(job, s->at, "a view needs AS and a query");
    binder_leave(&binder, saved);
    TRY(ok);
    if (s->columns.count && s->columns.count != relation.columns.count)
        return JOB_FAIL(job, s->at, "%d column(s) are declared, and the query has %d", s->columns.count,
                        relation.columns.count);
    for (int i = 0; i < relation.columns.count; i++) {
        Column column = s->columns.count ? column_from_spec(&s->columns.items[i])
                                         : (Column){.name = relation.columns.items[i].name};
        column.type = relation.columns.items[i].expr->type;
        if (table_column_index(&(Table){.columns = columns}, column.name) >= 0)
            return JOB_FAIL(job, s->at, "duplicate column name %s", name_text(job->arena, column.name));
        PUSH(job->arena, columns, column);
    }
    table_declare(&job->catalog, view, columns);
    return true;
}

static bool check_function(Job *job, const CreateStatement *s, const Table *signature) {
    Binder binder;
    Exprs args = {0};
    Expr *scalar;
    Relation table;
    if (!same(s->routine.language, "SQL"))
        return JOB_FAIL(job, s->at,
                        "functions in %s are not supported: only SQL functions are, and procedures in other languages",
                        s->routine.language);
    binder_start(&binder, job);
    binder.describing = true;
    Rel *row = rel_new(&binder.plan, REL_ONE_ROW, NULL);
    FOR_EACH (parameter, signature->columns) PUSH(job->arena, args, rel_add(&binder.plan, row, parameter->type, NULL));
    return bind_function_body(&binder, signature->object, args, &scalar, s->routine.returns_table ? &table : NULL);
}

static bool define_routine(Job *job, const CreateStatement *s, const Object *object) {
    const Catalog *catalog = &job->catalog;
    const Routine *routine = &s->routine;
    Columns parameters = {0};
    const char *result = "";
    FOR_EACH (spec, s->columns) PUSH(job->arena, parameters, column_from_spec(spec));
    FOR_EACH (spec, routine->result_columns)
        result = arena_printf(job->arena, "%s%s%s %s", result, *result ? ", " : "", name_text(job->arena, spec->name),
                              TYPE_NAME(spec->type));
    const Table *signature = table_declare(catalog, object, parameters);
    for (int i = 0; i < parameters.count; i++) TRY(check_new_column(job, signature, i, s->columns.items[i].at));
    property_set(catalog, object->id, "body", s->body);
    property_set(catalog, object->id, "language", routine->language);
    property_set(catalog, object->id, "table",
                 routine->returns_table ? arena_printf(job->arena, "(%s)", result) : NULL);
    property_set_int(catalog, object->id, "returns", type_pack(routine->returns));
    property_set_int(catalog, object->id, "strict", routine->strict);
    property_set_int(catalog, object->id, "as_caller", routine->as_caller);
    return object->kind == KIND_FUNCTION ? check_function(job, s, signature) : procedure_check(job, object);
}

static bool define_container(Execution *execution, const Object *source, const Creation *made) {
    Job *job = execution->job;
    Object *object = made->object;
    Current *current = &job->session->current;
    if (source) TRY(clone_container(execution, source, object));
    if (object->kind == KIND_SCHEMA) {
        current->database = object->parent;
        current->schema = object->id;
        return true;
    }
    const Object *schema = object_find(&job->catalog, object->id, KIND_SCHEMA, DEFAULT_SCHEMA, 0);
    if (!schema && !source && !made->existed)
        schema = object_insert(&job->catalog, (Object){.parent = object->id,
                                                       .kind = KIND_SCHEMA,
                                                       .name = DEFAULT_SCHEMA,
                                                       .owner = object->owner,
                                                       .created = job->now});
    current->database = object->id;
    current->schema = schema ? schema->id : 0;
    return true;
}

static bool define(Execution *execution, const Object *source, const Creation *made) {
    Job *job = execution->job;
    const CreateStatement *s = &execution->statement->create;
    if (s->object == KIND_TASK) return task_create(execution, made->object, made->existed);
    if (made->existed) options_clear(job, made->object);
    TRY(options_store(job, made->object, s->options) && object_check_options(job, made->object, s->options));
    switch (s->object) {
    case KIND_DATABASE:
    case KIND_SCHEMA: return define_container(execution, source, made);
    case KIND_DYNAMIC_TABLE: return dynamic_create(execution, made->object, made->existed);
    case KIND_PIPE: return pipe_define(job, s, made->object);
    case KIND_VIEW: return define_view(job, s, made->object);
    case KIND_FUNCTION:
    case KIND_PROCEDURE: return define_routine(job, s, made->object);
    case KIND_SEQUENCE:
        return property_int(&job->catalog, made->object->id, "INCREMENT", 1) ||
               JOB_FAIL(job, s->at, "the INCREMENT of a sequence cannot be 0");
    case KIND_WAREHOUSE: session_use_warehouse(job->session, made->object->name); return true;
    default: return true;
    }
}

bool run_create(Execution *execution) {
    Job *job = execution->job;
    const CreateStatement *s = &execution->statement->create;
    const Object *source = NULL;
    Creation made;
    if (s->object == KIND_TABLE || (s->object == KIND_DYNAMIC_TABLE && s->clone)) return create_table(execution);
    if (s->object == KIND_STREAM) return create_stream(execution);
    if (s->clone && s->object != KIND_TASK) {
        if (s->object > KIND_SCHEMA)
            return JOB_FAIL(job, s->at, "cloning a %s is not supported", KINDS[s->object].noun);
        TRY((source = resolve(job, s->object, s->other)) && access_require(job, source, "USAGE", s->other.at));
    }
    const Object *replaced = s->object == KIND_TASK && s->or_replace ? resolve(job, KIND_TASK, s->name) : NULL;
    bool routine = s->object == KIND_FUNCTION || s->object == KIND_PROCEDURE;
    TRY((!replaced || task_prepare_drop(job, replaced, s->at)) &&
        object_create(job, s, routine ? routine_stored_name(job->arena, s->name, s->columns) : name_last(s->name),
                      &made));
    return ((made.existed && s->if_not_exists) || define(execution, source, &made)) && give_created(execution, &made);
}
