// Looks up an unfinished statement's names as running it would, and judges each failure by its kind and its place.
#include "commands/statement/unfinished.h"

#include "base/syntax/lexer.h"
#include "commands/statement/ddl.h"
#include "ingest/stage/place.h"
#include "session/object.h"
#include "session/owner.h"
#include "sql/dml/dml.h"
#include "sql/execute/cursor.h"
#include "store/computed.h"

static bool is_before(Position a, Position b) {
    return a.line < b.line || (a.line == b.line && a.column < b.column);
}

static bool is_decided(const Unfinished *unfinished, Position at) {
    return at.line && is_before(at, unfinished->undecided);
}

static bool is_last(const Unfinished *unfinished, Position at) {
    return unfinished->last_name.parts.count && !is_before(at, unfinished->last_name.at);
}

// Whether `.more` could make it the name of something.
static bool may_qualify(Job *job, Name name) {
    if (!name.parts.count) return false;
    if (same(name.parts.items[0], "SNOWFLAKE") || same(name_last(name), "INFORMATION_SCHEMA")) return true;
    if (name.parts.count > 2) return false;
    return resolve(job, KIND_SCHEMA, name) || (name.parts.count == 1 && resolve(job, KIND_DATABASE, name));
}

// Whether its last FROM has ended, so that no more columns can come into scope.
static bool query_has_all_columns(const Query *query) {
    if (query->order.count || query->kind == QUERY_VALUES) return true;
    if (query->kind != QUERY_SELECT) return query_has_all_columns(query->arms.items[query->arms.count - 1]);
    return query->where || query->groups.count || query->group_all || query->having || query->qualify;
}

static bool has_all_columns(const Statement *s) {
    if (statement_is_dml(s)) return s->dml.query ? query_has_all_columns(s->dml.query) : s->dml.where != NULL;
    if (s->kind == STATEMENT_QUERY) return query_has_all_columns(s->select.query);
    return s->kind == STATEMENT_CREATE && s->create.query && query_has_all_columns(s->create.query);
}

// A CONNECT BY would bring this column, and it may follow a WHERE.
static bool is_level(Job *job, const Statement *s, Position at) {
    Lexer lexer = {.arena = job->arena, .rest = s->source, .at = s->at};
    Token token = lexer_next(&lexer);
    while (token.kind != TOKEN_END && is_before(token.at, at)) token = lexer_next(&lexer);
    return same(token.text.data, "LEVEL");
}

// Whether the job's error would still be there, whatever came next.
static bool is_final(Job *job, const Unfinished *unfinished) {
    const Error *error = job->error;
    const Statement *s = unfinished->statement;
    if (error->code == ECANCELED) return true;
    if (!is_decided(unfinished, error->at)) return false;
    if (ONE_OF(error->code, ENOENT, EACCES, ESTALE) || error->sql_code == SQL_UNKNOWN_FUNCTION) return true;
    // The last name may yet be a function's, or be followed by IF NOT EXISTS.
    if (is_last(unfinished, error->at)) return false;
    if (error->code == EEXIST) return true;
    return error->sql_code == SQL_INVALID_IDENTIFIER && has_all_columns(s) && !is_level(job, s, error->at);
}

static void start_describing(Binder *binder, Job *job) {
    binder_start(binder, job);
    binder->describing = true;
}

static bool check_query(Job *job, const Query *query) {
    Binder binder;
    start_describing(&binder, job);
    return bind_query(&binder, query, &(Relation){0});
}

static bool check_create(Job *job, const CreateStatement *s) {
    const char *name =
        kind_has(s->object, IS_OVERLOADED) ? routine_stored_name(job->arena, s->name, s->columns) : name_last(s->name);
    Creation creation;
    TRY(object_check_creation(job, s, name, &creation));
    if (creation.existed) return true;
    if (s->clone || s->like) return resolve_any(job, s->object, s->other);
    if (s->object == KIND_STREAM)
        return resolve_any(job, s->other_kind == KIND_STAGE ? KIND_STAGE : KIND_TABLE, s->other);
    if (!s->query || s->recursive) return true;
    // A query that is kept finds its names in the schema where it is kept.
    Authority current = job->current;
    if (s->object != KIND_TABLE)
        job->current = authority_of_owner(job, &(Object){.parent = creation.parent->id, .owner = current.role});
    bool ok = check_query(job, s->query);
    job->current = current;
    return ok;
}

static bool check_object(Job *job, const ObjectName *name) {
    bool ok = true;
    if (name->name.parts.count && !kind_has(name->kind, IS_IMPLICIT)) object_named(job, name, &ok);
    return ok;
}

static bool require_column(Job *job, const Object *table, Columns columns, const char *name, Position at) {
    return columns_find(columns, name) >= 0 || FAIL_AT(job->error, ENOENT, at, "table %s has no column %s",
                                                       name_text(job->arena, table->name), name_text(job->arena, name));
}

static bool require_no_column(Job *job, Columns columns, const char *name, Position at) {
    return columns_find(columns, name) < 0 ||
           FAIL_AT(job->error, EEXIST, at, "duplicate column name %s", name_text(job->arena, name));
}

static bool check_altered_columns(Job *job, const AlterStatement *s, const Object *table) {
    TRY(object_require_owner(job, table, s->target.name.at));
    if (s->column_guard) return true;
    Columns columns = table_shown_columns(&job->catalog, table_load(&job->catalog, table));
    FOR_EACH (edit, s->edits) TRY(require_column(job, table, columns, edit->column.name, edit->column.at));
    FOR_EACH (spec, s->columns) TRY(require_no_column(job, columns, spec->name, spec->at));
    FOR_EACH (name, s->names) {
        bool is_new = s->alter == ALTER_RENAME_COLUMN && name != s->names.items;
        TRY(is_new ? require_no_column(job, columns, name_last(*name), name->at)
                   : require_column(job, table, columns, name_last(*name), name->at));
    }
    return true;
}

static bool check_alter(Job *job, const AlterStatement *s) {
    bool alters_columns = s->target.kind == KIND_TABLE &&
                          ONE_OF(s->alter, ALTER_ADD_COLUMNS, ALTER_DROP_COLUMNS, ALTER_RENAME_COLUMN, ALTER_COLUMNS);
    if (s->alter != ALTER_SWAP && !alters_columns) return check_object(job, &s->target);
    bool ok;
    const Object *object = object_named(job, &s->target, &ok);
    if (!object) return ok;
    if (!alters_columns) return resolve(job, object->kind, s->other);
    return object->kind != KIND_TABLE || check_altered_columns(job, s, object);
}

static bool check_show(Job *job, const ShowStatement *s) {
    bool names_container = s->other.parts.count && ONE_OF(s->other_kind, KIND_DATABASE, KIND_SCHEMA);
    return s->subject || !names_container || resolve(job, s->other_kind, s->other);
}

static bool check_set(Job *job, const SetStatement *s) {
    Binder binder;
    start_describing(&binder, job);
    FOR_EACH (value, s->values) TRY(bind_expr(&binder, *value));
    return true;
}

static bool check_grant(Job *job, const GrantStatement *s) {
    const Grant *grant = &s->grant;
    if (grant->foreign || grant->roles.count || grant->all || grant->future || s->target.kind == KIND_DATABASE)
        return true;
    job->finds_all_names = access_manages_grants(job);
    return check_object(job, &s->target);
}

static bool check_call(Job *job, const CallStatement *s) {
    const Node *call = s->values.items[0];
    if (s->anonymous || same(call->word, "FIRNFS$CTL") || functions_find(job, call->word)) return true;
    Binder binder;
    start_describing(&binder, job);
    return bind_routine(&binder, KIND_PROCEDURE, call, &(Exprs){0});
}

static bool check_names(Job *job, const Statement *s) {
    switch (s->kind) {
    case STATEMENT_QUERY: return check_query(job, s->select.query);
    case STATEMENT_CREATE: return check_create(job, &s->create);
    case STATEMENT_EXPLAIN: return check_names(job, s->explain.explained);
    case STATEMENT_ALTER: return check_alter(job, &s->alter);
    case STATEMENT_UNDROP: return undrop_target(job, &s->object);
    case STATEMENT_SHOW: return check_show(job, &s->show);
    case STATEMENT_SET: return check_set(job, &s->set);
    case STATEMENT_DROP:
    case STATEMENT_USE: return check_object(job, &s->object.target);
    case STATEMENT_DESCRIBE:
        if (kind_has(s->object.target.kind, HAS_COLUMNS)) return resolve_any(job, KIND_TABLE, s->object.target.name);
        return check_object(job, &s->object.target);
    case STATEMENT_GRANT:
    case STATEMENT_REVOKE: return check_grant(job, &s->grant);
    case STATEMENT_CALL: return check_call(job, &s->call);
    case STATEMENT_EXECUTE_TASK: return resolve(job, KIND_TASK, s->execute_task.name);
    case STATEMENT_EXECUTE_ALERT: return resolve(job, KIND_ALERT, s->execute_task.name);
    case STATEMENT_COPY: return !s->copy.location.text || place_find(job, s->copy.location, false, &(Place){0});
    case STATEMENT_UNLOAD:
        return place_find(job, s->unload.location, false, &(Place){0}) && check_query(job, s->unload.query);
    case STATEMENT_LIST:
    case STATEMENT_REMOVE:
    case STATEMENT_PUT:
    case STATEMENT_GET: return place_find(job, s->files.location, false, &(Place){0});
    default: return true;
    }
}

// The table that is named straight after the verb. Every fault there is final.
static bool check_target(Job *job, const Unfinished *unfinished, Target *out) {
    const Statement *s = unfinished->statement;
    bool adds = ONE_OF(s->kind, STATEMENT_INSERT, STATEMENT_COPY);
    bool truncates = s->kind == STATEMENT_TRUNCATE;
    Name name = {0};
    if (statement_is_dml(s)) name = s->dml.name;
    if (s->kind == STATEMENT_COPY) name = s->copy.name;
    if (truncates) name = s->object.target.name;
    if (!is_decided(unfinished, name.at)) return true;
    if (is_last(unfinished, name.at) && may_qualify(job, unfinished->last_name)) return true;

    const Table *table = dml_target(job, name, adds ? "INSERT" : truncates ? "TRUNCATE" : ANY_PRIVILEGE);
    if (!table) return truncates && s->object.target.if_exists && job->error->code == ENOENT;
    if (!unfinished->whole) return true;
    *out = (Target){.table = table->id, .changes = !adds || (statement_is_dml(s) && s->dml.overwrite), .adds = adds};
    if (!statement_is_dml(s)) return true;
    Binder binder;
    start_describing(&binder, job);
    FOR_EACH (change, s->dml.changes)
        TRY(dml_find_columns(&binder, table, s->dml.alias, change->columns, &(Indexes){0}));
    return true;
}

// Works out the rows of an INSERT … VALUES, unless that could have an effect, as NEXTVAL has.
static bool check_values(Job *job, const Statement *s, const Plan *described) {
    if (described->impure || described->writes || described->tables.count || described->definitions.count) return true;
    Dml *dml = NEW(job->arena, Dml);
    binder_start(&dml->binder, job);
    TRY(dml_bind(dml, s));
    const Action *action = dml->actions.items;
    Value *row = NEW_ARRAY(job->arena, Value, dml->rel->outputs.count);
    SCOPED_PLAN_CURSOR(cursor, &dml->binder.plan, dml->rel);
    Step step;
    while ((step = cursor_next(cursor, row)) == STEP_ROW)
        for (int i = 0; i < action->columns.count; i++) {
            const Column *column = &action->table->columns.items[action->columns.items[i]];
            if (!column->step) TRY(dml_check_null(job, action, column, &row[action->places.items[i]]));
        }
    return step == STEP_END;
}

static bool check_dml(Job *job, const Unfinished *unfinished, Target *target) {
    const Statement *s = unfinished->statement;
    Dml dml = {0};
    start_describing(&dml.binder, job);
    bool bound = dml_bind(&dml, s);
    target->streams = dml.binder.plan.streams;
    target->changes |= ids_contain(dml.binder.plan.tables, target->table);
    if (!bound) *target = (Target){0}; // what it needs is not known yet
    // Only more rows can follow the rows of VALUES, and they mend nothing.
    if (s->kind == STATEMENT_INSERT && s->dml.query->kind == QUERY_VALUES)
        return bound && check_values(job, s, &dml.binder.plan);
    return bound || !is_final(job, unfinished);
}

static bool check(Job *job, const Unfinished *unfinished, Target *out) {
    const Statement *s = unfinished->statement;
    TRY(check_target(job, unfinished, out));
    if (!unfinished->whole) return true;
    // A grant ends with a role, which is often PUBLIC, and on which nothing before it depends.
    if (!ONE_OF(s->kind, STATEMENT_GRANT, STATEMENT_REVOKE) && may_qualify(job, unfinished->last_name)) return true;
    if (statement_is_dml(s)) return check_dml(job, unfinished, out);
    return check_names(job, s) || !is_final(job, unfinished);
}

bool unfinished_check(Job *job, const Unfinished *unfinished, Target *out) {
    const Statement *s = unfinished->statement;
    *out = (Target){0};
    if (s->kind == STATEMENT_NONE) return true;
    bool may_end_transaction = !unfinished->whole || ONE_OF(s->kind, STATEMENT_COMMIT, STATEMENT_ROLLBACK);
    if (job->session->transaction.doomed) return may_end_transaction || job_require_alive(job);
    bool ok = job_read(job) && check(job, unfinished, out);
    job_forget_streams(job); // looking fixes no change set
    return ok || error_locate(job->error, s->at);
}
