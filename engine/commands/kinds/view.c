// Views.
#include "commands/kinds/common.h"
#include "pipeline/dynamic/dynamic.h"
#include "sql/bind/binder.h"
#include "sql/bind/disclosure.h"
#include "sql/bind/materialized.h"

static void parse(Parser *p, CreateStatement *s) {
    table_parse_create(p, s);
    expect(p, "AS");
    parse_query_body(p, s);
    if (s->subtype && s->temporary) parser_fail(p, s->at, "a materialized view cannot be temporary");
    if (!s->recursive || p->failed) return;
    const char *name = name_text(p->arena, name_last(s->name)), *columns = "";
    FOR_EACH (column, s->columns)
        columns = arena_printf(p->arena, "%s%s%s", columns, *columns ? ", " : " (", name_text(p->arena, column->name));
    s->body = arena_printf(p->arena, "WITH RECURSIVE %s%s%s AS (%s\n) SELECT * FROM %s", name, columns,
                           *columns ? ")" : "", s->body, name);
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
    const Statement *recursion =
        s->recursive ? parse_only_statement(job->arena, source_of(s->body), NULL, job->error) : NULL;
    const Query *query = recursion ? recursion->select.query : s->query;
    bool ok = query ? bind_query(&binder, query, &relation) : JOB_FAIL(job, s->at, "a view needs AS and a query");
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
    return !STATE_HAS(ObjectState, &job->catalog, view->id, flavor) ||
           (materialization_create(job, view) && materialization_fill(job, view));
}

static bool alter(Execution *execution, Object *view) {
    Job *job = execution->job;
    const AlterStatement *s = &execution->statement->alter;
    const Object *kept = materialization_of(&job->catalog, view);
    if (!kept || !ONE_OF(s->alter, ALTER_SUSPEND, ALTER_RESUME)) return alter_column_comment(execution, view);
    TRY(object_require_owner(job, view, s->at));
    STATE_CLEAR(DynamicState, &job->catalog, kept->id, suspended);
    if (s->alter == ALTER_SUSPEND) STATE_SET(DynamicState, &job->catalog, kept->id, suspended, job->now);
    return true;
}

static Value materialized_attribute(Job *job, const Object *view, const Object *kept, const char *column) {
    const Catalog *catalog = &job->catalog;
    IdList sources = link_targets(catalog, kept->id, LINK_READS);
    const Object *source = sources.count ? object_get(catalog, sources.items[0]) : NULL;
    const char *problem = STATE_HAS(DynamicState, catalog, kept->id, suspended)
                              ? "It is suspended."
                              : run_error_shown(job, view, STATE_GET(DynamicState, catalog, kept->id, last_error));
    if (word_in("kind table_type", column))
        return value_string(same(column, "kind") ? "MATERIALIZED_VIEW" : "MATERIALIZED VIEW");
    if (same(column, "subtype")) return value_string("MATERIALIZED");
    if (word_in("rows bytes", column)) return table_attribute(job, kept, column);
    if (same(column, "refreshed_on")) return value_time(STATE_GET(DynamicState, catalog, kept->id, data_time));
    if (same(column, "behind_by")) return value_string("0s");
    if (same(column, "invalid")) return value_flag(problem);
    if (same(column, "invalid_reason")) return value_string(problem);
    int part = word_index("source_database_name source_schema_name source_table_name", text_of(column));
    if (part < 0 || !source || !access_can_see(job, source) || !may_read_definition(job, view)) return NULL_VALUE;
    return value_string(part == 2 ? source->name
                                  : object_ancestor_name(catalog, source, part ? KIND_SCHEMA : KIND_DATABASE));
}

static Value attribute(Job *job, const Object *view, const char *column) {
    const Object *kept = materialization_of(&job->catalog, view);
    if (same(column, "text")) return definition_text(job, view);
    if (same(column, "is_materialized")) return value_flag(kept);
    return kept ? materialized_attribute(job, view, kept, column)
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
    if (!ok || now.columns.count == declared->columns.count) return false;
    for (int i = 0; i < now.columns.count; i++) {
        int old = table_column_index(declared, now.columns.items[i].name);
        buffer_text(out, i ? ", " : " (");
        print_column(old >= 0 ? &declared->columns.items[old] : &(Column){.name = now.columns.items[i].name}, false,
                     out);
    }
    buffer_char(out, ')');
    return true;
}

static void print(Job *job, const Object *view, unsigned style, Buffer *out) {
    const char *body = STATE_GET(ObjectState, &job->catalog, view->id, body);
    if (!(style & DDL_REPLAYING) || !body || !strchr(body, '*') || !print_grown_columns(job, view, out))
        print_column_list(job, view, "", out);
    options_print(&job->catalog, view, " ", "", out);
    print_clause("\nAS ", body, "", out);
}

static void dependencies(Job *job, const Object *view, Dependencies *out) {
    (void)out;
    Binder binder;
    Relation relation;
    binder_start(&binder, job);
    binder.describing = true;
    bind_stored_query(&binder, view, &relation);
}

const Kind VIEW_KIND = {
    .keyword = "VIEW",
    .plural = "VIEWS",
    .noun = "view",
    .subtypes = "MATERIALIZED",
    .parent = KIND_SCHEMA,
    .names = KIND_TABLE,
    .privileges = "SELECT,REFERENCES",
    .show_columns = "created_on:t name reserved database_name schema_name owner comment text is_secure is_materialized "
                    "owner_role_type change_tracking",
    .traits = HAS_COLUMNS | MAY_BE_TEMPORARY | RUNS_AS_OWNER | NAMED_IN_QUERIES,
    .parse_create = parse,
    .parse_alter = parse_table_action,
    .define = define,
    .alter = alter,
    .attribute = attribute,
    .ddl_rank = DDL_VIEWS,
    .print = print,
    .dependencies = dependencies,
    .folder = "views",
    .files = "rows schema.sql",
};
