// Named things in FROM: tables now and in the past, streams, CHANGES and views.
#include "session/resolve.h"
#include "sql/binder.h"
#include "stream/retention.h"
#include "syntax/lexer.h"

static Relation scan(Binder *b, RelKind kind, const Table *table, ChangeRange range, Expr **rid) {
    Rel *rel = rel_new(&b->plan, kind, NULL);
    rel->table = table;
    rel->range = range;
    FOR_EACH (column, table->columns) rel_add(&b->plan, rel, column->type, NULL);
    *rid = rel_add(&b->plan, rel, type_number(18, 0), NULL);
    return relation_of(b, rel, table_fields(b->arena, table));
}

Relation bind_scan(Binder *b, const Table *table, Expr **rid) {
    ids_add(b->arena, &b->plan.tables, table->id);
    return scan(b, REL_SCAN, table, (ChangeRange){0}, rid);
}

Relation bind_past(Binder *b, const Table *table, int64_t version) {
    Expr *rid;
    const Catalog *catalog = &b->job->catalog;
    return scan(
        b, REL_SCAN, table,
        (ChangeRange){.to = mark_at(catalog, table->id, version), .latest = mark_at(catalog, table->id, LATEST)}, &rid);
}

static Expr *text_constant(Binder *b, const char *text) {
    return expr_constant(b->arena, type_varchar(strlen(text)), value_string(text));
}

Relation bind_changes(Binder *b, const Table *table, Span span) {
    Expr *rid;
    Relation changes = scan(b, REL_CHANGES, table, span_range(&b->job->catalog, span, table->id), &rid);
    Expr *inserted = rel_add(&b->plan, changes.rel, type_of(TYPE_BOOLEAN), NULL);
    Expr *updated = rel_add(&b->plan, changes.rel, type_of(TYPE_BOOLEAN), NULL);
    const Visible metadata[] = {
        {.name = "METADATA$ACTION",
         .expr = CALL_OF(b, "IFF", NOWHERE, inserted, text_constant(b, "INSERT"), text_constant(b, "DELETE"))},
        {.name = "METADATA$ISUPDATE", .expr = updated},
        {.name = "METADATA$ROW_ID",
         .expr = CALL_OF(b, "ROW ID", NOWHERE, expr_int(b->arena, table_lineage(&b->job->catalog, table)), rid)},
    };
    for (int i = 0; i < COUNT_OF(metadata); i++) {
        PUSH(b->arena, changes.columns, metadata[i]);
        changes.columns.items[changes.columns.count - 1].origin = b->plan.column_count++;
    }
    return relation_project(b, changes.rel, changes.columns);
}

static bool statement_version(Job *job, const Point *point, const Object *table, Text id, int64_t *version) {
    int64_t nonce;
    if (!query_id_parse(job->arena, id, version, &nonce))
        return FAIL_AT(job->error, ENOENT, point->at, "statement '%s' does not exist", EXCERPT(id));
    Mark next = mark_after(&job->catalog, table->id, *version);
    if (!point->before && next.version == *version + 1 && next.nonce == nonce && next.version <= job->state.version)
        ++*version;
    return retention_require_version(job, table, *version, point->at);
}

static bool stream_version(Job *job, const Point *point, const Object *table, Text name, int64_t *version) {
    const Object *object = resolve_text(job, KIND_STREAM, name);
    if (!object) return error_locate(job->error, point->at);
    const Stream *stream = stream_load(&job->catalog, object);
    *version = stream_peek(job, stream).from;
    // A stream keeps its own table's history past the retention time.
    bool kept = stream->source == table->id && !stream_why_stale(&job->catalog, stream, job->now);
    return kept || retention_require_version(job, table, *version, point->at);
}

bool bind_point(Binder *b, const Point *point, const Object *table, int64_t *version) {
    Job *job = b->job;
    int kind = word_index("TIMESTAMP OFFSET VERSION STATEMENT STREAM", text_of(point->kind));
    const Type types[] = {type_of(TYPE_TIMESTAMP_LTZ), type_number(27, 9), type_number(18, 0), type_of(TYPE_VARCHAR),
                          type_of(TYPE_VARCHAR)};
    Type type = types[kind];
    Value value;
    TRY(bind_value(b, point->value, &type, &value));
    if (value.null) return BIND_FAIL(b, point->at, "the %s of AT or BEFORE cannot be NULL", point->kind);
    if (kind < 2)
        return retention_version_at(job, table, value.n + (kind ? job->now : 0) - point->before, point->at, version);
    if (kind > 2) return (kind == 3 ? statement_version : stream_version)(job, point, table, value.text, version);
    *version = (int64_t)value.n - point->before;
    return retention_require_version(job, table, *version, point->at);
}

static bool bind_stored(Binder *b, const From *from, const Object *object, Relation *out) {
    const Table *table = table_load(&b->job->catalog, object);
    Span span = {.to = b->job->state.version, .append_only = from->append_only};
    Expr *rid;
    if (from->point) TRY(bind_point(b, from->point, object, &span.from));
    if (!from->changes) {
        *out = from->point ? bind_past(b, table, span.from) : bind_scan(b, table, &rid);
        return true;
    }
    if (!from->point) return BIND_FAIL(b, from->at, "CHANGES needs AT or BEFORE");
    if (from->end) TRY(bind_point(b, from->end, object, &span.to));
    if (mark_at(&b->job->catalog, table->id, span.from).version > span.to)
        return BIND_FAIL(b, from->at, "the END of CHANGES is before its start");
    *out = bind_changes(b, table, span);
    return true;
}

const Table *stream_table(Job *job, const Stream *stream, Position at) {
    TRY(stream_require_fresh(job, stream, at));
    const Object *source = object_get(&job->catalog, stream->source);
    return source && access_require(job, source, "SELECT", at) ? table_load(&job->catalog, source) : NULL;
}

static bool bind_stream(Binder *b, const Object *object, Position at, Relation *out) {
    const Stream *stream = stream_load(&b->job->catalog, object);
    const Table *table = stream_table(b->job, stream, at);
    TRY(table);
    ids_add(b->arena, &b->plan.streams, object->id);
    *out = bind_changes(b, table, (b->describing ? stream_peek : stream_span)(b->job, stream));
    return true;
}

Context binder_enter(Binder *b, const Object *object) {
    Context saved = {b->job->standing, b->scope, b->ctes, b->job->binds};
    b->job->standing = standing_of(&b->job->catalog, object);
    b->job->binds = NULL;
    b->scope = NULL;
    b->ctes = NULL;
    return saved;
}

void binder_leave(Binder *b, Context saved) {
    b->job->standing = saved.standing;
    b->job->binds = saved.binds;
    b->scope = saved.scope;
    b->ctes = saved.ctes;
}

bool bind_stored_query(Binder *b, const Object *view, Relation *out) {
    Job *job = b->job;
    const char *body = property_get(&job->catalog, view->id, "body");
    Context saved = binder_enter(b, view);
    Variables variables = job_variables(job);
    const Statement *statement = parse_only_statement(b->arena, source_of(body ? body : ""), &variables, job->error);
    bool ok = statement && statement->query && bind_query(b, statement->query, out);
    binder_leave(b, saved);
    Columns declared = table_load(&job->catalog, view)->columns;
    if (ok && declared.count != out->columns.count)
        ok = BIND_FAIL(b, NOWHERE, "it was declared with %d column(s), and its query now has %d", declared.count,
                       out->columns.count);
    if (!ok && strncmp(job->error->message, "in view ", 8) != 0)
        error_nest(job->error, "view", name_text(b->arena, view->name));
    TRY(ok);
    for (int i = 0; i < declared.count; i++) out->columns.items[i].name = declared.items[i].name;
    return true;
}

static bool bind_object(Binder *b, const From *from, const Object *object, Relation *out) {
    TRY(access_require(b->job, object, "SELECT", from->name.at));
    if (object->kind == KIND_TABLE) return bind_stored(b, from, object, out);
    if (from->point || from->changes)
        return BIND_FAIL(b, from->at, "AT, BEFORE and CHANGES on a %s are not supported", KINDS[object->kind].noun);
    return (object->kind == KIND_STREAM ? bind_stream(b, object, from->name.at, out)
                                        : bind_stored_query(b, object, out)) ||
           error_locate(b->job->error, from->at);
}

bool bind_table(Binder *b, const From *from, Relation *out) {
    const char *name = name_last(from->name);
    NamedQuery *named = from->name.parts.count == 1 ? b->ctes : NULL;
    while (named && !same(named->cte->name, name)) named = named->outer;
    const Object *object = NULL;
    bool found = named != NULL;
    TRY(named ? bind_cte(b, named, out) : bind_system_view(b, &from->name, out, &found));
    if (found && (from->point || from->changes)) return BIND_FAIL(b, from->at, "AT, BEFORE and CHANGES need a table");
    if (!found && !(object = resolve_any(b->job, KIND_TABLE, from->name))) {
        TRY(from->name.parts.count == 1 && same(name, "DUAL"));
        *out = relation_project(b, rel_new(&b->plan, REL_ONE_ROW, NULL), (Visibles){0});
    }
    if (object) TRY(bind_object(b, from, object, out));
    FOR_EACH (column, out->columns) {
        column->table = name;
        column->object = object;
    }
    return true;
}
