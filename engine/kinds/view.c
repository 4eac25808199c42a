// Views.
#include "kinds/common.h"
#include "sql/bind/binder.h"

static void parse(Parser *p, CreateStatement *s) {
    table_parse_create(p, s);
    expect(p, "AS");
    parse_query_body(p, s);
}

static bool define(Execution *execution, const Creation *made) {
    Job *job = execution->job;
    const CreateStatement *s = &execution->statement->create;
    const Object *view = made->object;
    Binder binder;
    Relation relation;
    Columns columns = {0};
    binder_start(&binder, job);
    binder.describing = true;
    STATE_SET(ObjectState, &job->catalog, view->id, body, s->body);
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

static Value attribute(Job *job, const Object *view, const char *column) {
    return same(column, "text") ? definition_text(job, view)
                                : value_string(word_in("kind table_type", column) ? "VIEW" : NULL);
}

// A view fails once a table beneath its * has gained a column, and so would its DDL.
static bool print_grown_columns(Job *job, const Object *view, Buffer *out) {
    const Table *declared = table_load(&job->catalog, view);
    Error *error = job->error, unused;
    Binder binder;
    Relation now;
    binder_start(&binder, job);
    binder.describing = binder.replaying = true;
    job->error = &unused;
    bool ok = bind_stored_query(&binder, view, &now);
    job->error = error;
    TRY(ok && now.columns.count != declared->columns.count);
    for (int i = 0; i < now.columns.count; i++) {
        int old = table_column_index(declared, now.columns.items[i].name);
        buffer_text(out, i ? ", " : " (");
        print_column(old >= 0 ? &declared->columns.items[old] : &(Column){.name = now.columns.items[i].name}, false,
                     out);
    }
    return buffer_char(out, ')'), true;
}

static void print(Job *job, const Object *view, unsigned style, Buffer *out) {
    const char *body = STATE_GET(ObjectState, &job->catalog, view->id, body);
    if (!(style & DDL_REPLAYING) || !body || !strchr(body, '*') || !print_grown_columns(job, view, out))
        print_column_list(job, view, "", out);
    options_print(&job->catalog, view, " ", "", out);
    print_clause("\nAS ", body, "", out);
}

void body_dependencies(Job *job, const Object *object, Dependencies *out) {
    PUSH(job->arena, out->texts, STATE_GET(ObjectState, &job->catalog, object->id, body));
}

const Kind VIEW_KIND = {
    .keyword = "VIEW",
    .plural = "VIEWS",
    .noun = "view",
    .parent = KIND_SCHEMA,
    .names = KIND_TABLE,
    .privileges = "SELECT,REFERENCES",
    .show_columns = "created_on:t name reserved database_name schema_name owner comment text is_secure is_materialized "
                    "owner_role_type change_tracking",
    .traits = HAS_COLUMNS | MAY_BE_TEMPORARY | RUNS_AS_OWNER | NAMED_IN_QUERIES,
    .parse_create = parse,
    .parse_alter = parse_table_action,
    .define = define,
    .alter = alter_column_comment,
    .attribute = attribute,
    .ddl_rank = DDL_VIEWS,
    .print = print,
    .dependencies = body_dependencies,
    .folder = "views",
    .files = "rows schema.sql",
};
