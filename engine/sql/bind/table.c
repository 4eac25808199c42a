// Named things in FROM: tables now and in the past, streams, CHANGES and views.
#include "base/syntax/lexer.h"
#include "session/client/registry.h"
#include "session/owner.h"
#include "session/query_id.h"
#include "session/resolve.h"
#include "session/stream/retention.h"
#include "session/variables.h"
#include "sql/bind/binder.h"
#include "sql/bind/disclosure.h"
#include "sql/bind/fence.h"
#include "sql/bind/policy.h"

Relation bind_storage(Binder *b, RelKind kind, const Table *table, ChangeRange range, Expr **rid) {
    Rel *rel = rel_new(&b->plan, kind, NULL);
    rel->table = table;
    rel->range = range;
    FOR_EACH (column, table->columns) rel_add(&b->plan, rel, column->type, NULL);
    *rid = rel_add(&b->plan, rel, type_number(18, 0), NULL);
    Relation relation = relation_of(b, rel, table_fields(b->arena, table));
    for (int i = 0; i < table->columns.count; i++) relation.columns.items[i].hidden = table->columns.items[i].hidden;
    return relation;
}

Relation bind_scan(Binder *b, const Table *table, Expr **rid) {
    ids_add(b->arena, &b->plan.tables, table->id);
    return bind_storage(b, REL_SCAN, table, (ChangeRange){0}, rid);
}

Relation bind_past(Binder *b, const Table *table, int64_t version) {
    Expr *rid;
    const Catalog *catalog = &b->job->catalog;
    return bind_storage(
        b, REL_SCAN, table,
        (ChangeRange){.to = mark_at(catalog, table->id, version), .latest = mark_at(catalog, table->id, LATEST)}, &rid);
}

static bool statement_version(Job *job, const Point *point, const Object *table, Text id, int64_t *version) {
    int64_t nonce;
    // A driver knows an asynchronous statement by its provisional id.
    const QueryInfo *found = registry_find(job->firn->registry, job->arena, text_copy(job->arena, id).data);
    if (found) id = text_of(found->run.query_id);
    if (!query_id_parse(job->arena, id, version, &nonce, &(uint16_t){0}))
        return FAIL_AT(job->error, ENOENT, point->at, "statement '%s' does not exist", EXCERPT(id));
    if (*version & QUERY_ID_SPAN) {
        *version = *version - QUERY_ID_SPAN + (point->before ? 0 : nonce);
    } else if (nonce) {
        // Others may have committed between the statement and its transaction's end.
        Mark own = mark_made_by(&job->catalog, table->id, *version, nonce);
        for (; own.nonce == nonce && own.version <= job->state.version;
             own = mark_after(&job->catalog, table->id, own.version)) {
            *version = own.version - point->before;
            if (point->before) break;
        }
    }
    return retention_require_version(job, table, *version, point->at);
}

static bool stream_version(Job *job, const Point *point, const Object *table, Text name, int64_t *version) {
    const Object *object = resolve_text(job, KIND_STREAM, name);
    if (!object) return error_locate(job->error, point->at);
    const Stream *stream = stream_load(&job->catalog, object);
    *version = stream_peek(job, stream).from.version;
    // A stream keeps its own table's history past the retention time.
    bool kept = ids_contain(link_targets(&job->catalog, object->id, LINK_FOLLOWS), table->id) &&
                !stream_why_stale(&job->catalog, stream, job->now);
    return kept || retention_require_version(job, table, *version, point->at);
}

static bool table_point(Binder *b, const Point *point, const Object *table, int64_t *version) {
    Job *job = b->job;
    bool absolute = same(point->kind, "TIMESTAMP"), relative = same(point->kind, "OFFSET");
    Type type = absolute                       ? type_of(TYPE_TIMESTAMP_LTZ)
                : relative                     ? type_number(27, 9)
                : same(point->kind, "VERSION") ? type_number(18, 0)
                                               : type_of(TYPE_VARCHAR);
    Value value;
    TRY(bind_value(b, point->value, &type, &value));
    if (value.null) return BIND_FAIL(b, point->at, "the %s of AT or BEFORE cannot be NULL", point->kind);
    if (relative) {
        value.n += job->now;
        if (!point->before && value.n > 0 && value.n <= job->now)
            value.n = clock_after_ticks(&job->firn->clock, (int64_t)value.n);
    }
    if (absolute || relative) return retention_version_at(job, table, value.n - point->before, point->at, version);
    if (same(point->kind, "STATEMENT")) return statement_version(job, point, table, value.text, version);
    if (same(point->kind, "STREAM")) return stream_version(job, point, table, value.text, version);
    *version = (int64_t)value.n - point->before;
    return retention_require_version(job, table, *version, point->at);
}

bool bind_point(Binder *b, const Point *point, IdList tables, int64_t *version) {
    *version = tables.count ? 0 : b->job->state.version;
    FOR_EACH (id, tables) {
        const Object *table = object_get(&b->job->catalog, *id);
        int64_t own;
        TRY(table && table_point(b, point, table, &own));
        *version = MAX(*version, own);
    }
    return true;
}

static bool bind_span(Binder *b, const From *from, const Object *source, IdList tables, Span *span) {
    const struct Refreshing *refreshing = b->job->refreshing;
    bool custom = refreshing && refreshing->custom && from->changes;
    *span = custom ? refreshing->span : (Span){.to = b->job->state.version};
    span->mode = from->append_only ? APPEND_ONLY : ALL_CHANGES;
    if (custom) {
        FOR_EACH (table, tables) {
            if (*table == refreshing->table->id) return BIND_FAIL(b, from->at, "CHANGES cannot be used on SELF");
            ids_add(b->arena, &b->plan.followed, *table);
        }
        return !from->point || BIND_FAIL(b, from->at, "in REFRESH USING, CHANGES takes no AT or BEFORE");
    }
    if (!from->point) return BIND_FAIL(b, from->at, "CHANGES needs AT or BEFORE");
    plan_obstruct(&b->plan, from->changes ? "CHANGES" : "AT or BEFORE", true);
    TRY(bind_point_beneath(b, source, from->point, tables, &span->from.version));
    TRY(!from->end || bind_point_beneath(b, source, from->end, tables, &span->to));
    FOR_EACH (table, tables)
        if (from->changes && mark_at(&b->job->catalog, *table, span->from.version).version > span->to)
            return BIND_FAIL(b, from->at, "the END of CHANGES is before its start");
    return true;
}

static bool bind_history(Binder *b, const From *from, const Object *object, Relation *out) {
    ViewHistory *view = NULL;
    IdList tables = {0};
    Span span;
    if (object->kind == KIND_STREAM)
        return BIND_FAIL(b, from->at, "AT, BEFORE and CHANGES on a stream are not supported");
    if (object->kind == KIND_VIEW) TRY(view = view_history(b->job, object));
    PUSH(b->arena, tables, object->id);
    TRY(bind_span(b, from, object, view ? view->binder.plan.tables : tables, &span));
    if (!from->changes && view) return bind_view_past(b, view, span.from.version, out);
    if (!from->changes) {
        *out = bind_past(b, table_load(&b->job->catalog, object), span.from.version);
        return true;
    }
    TRY(view ? bind_view_changes(b, view, span, out) : bind_changes(b, object, span, out));
    out->columns.items[out->columns.count - 1].hidden = span.from.by_table; // a refresh's * has no METADATA$ROW_ID
    return true;
}

static bool bind_stream(Binder *b, const Object *object, Position at, Relation *out) {
    const Stream *stream = stream_load(&b->job->catalog, object);
    const Object *source = stream_source(b->job, stream, at);
    TRY(source);
    ids_add(b->arena, &b->plan.streams, object->id);
    plan_obstruct(&b->plan, "a stream", true);
    return bind_stream_span(b, stream, (b->describing ? stream_peek : stream_span)(b->job, stream), at, out) &&
           bind_guarded(b, source, out);
}

Context binder_enter(Binder *b, const Object *object) {
    if (object->kind == KIND_VIEW || object->kind == KIND_FUNCTION) ids_add(b->arena, &b->plan.definitions, object->id);
    Context saved = {b->job->current, b->scope, b->ctes, b->job->binds, b->plan.authority};
    b->job->current = authority_of_owner(b->job, object);
    b->plan.authority = memcpy(NEW(b->arena, Authority), &b->job->current, sizeof(Authority));
    b->job->binds = NULL;
    b->definitions++;
    b->scope = NULL;
    b->ctes = NULL;
    return saved;
}

void binder_leave(Binder *b, Context saved) {
    b->job->current = saved.current;
    b->job->binds = saved.binds;
    b->plan.authority = saved.planned;
    b->definitions--;
    b->scope = saved.scope;
    b->ctes = saved.ctes;
}

static int place_of_name(Visibles columns, const char *name) {
    FOR_EACH (column, columns)
        if (same(column->name, name)) return (int)(column - columns.items);
    return -1;
}

// Names that the view gave itself can be kept only if the new columns have come at the end.
static bool keeps_own_names(Columns declared, const Query *query, Visibles now) {
    bool renames = false;
    FOR_EACH (column, declared) renames |= place_of_name(now, column->name) < 0;
    return renames && declared.count < now.count && query->items.count &&
           query->items.items[query->items.count - 1].node->kind == NODE_STAR;
}

static bool bind_view_text(Binder *b, const Object *view, Relation *out) {
    Job *job = b->job;
    const char *body = STATE_GET(ObjectState, &job->catalog, view->id, body);
    Context saved = binder_enter(b, view);
    Variables variables = {job_variables(job).text_of, job}; // the text was respelt when it was kept
    const Statement *statement = parse_only_statement(b->arena, source_of(body ? body : ""), &variables, job->error);
    bool ok = statement && statement->kind == STATEMENT_QUERY && bind_query(b, statement->select.query, out);
    binder_leave(b, saved);
    Columns declared = table_load(&job->catalog, view)->columns;
    if (ok && b->replaying && declared.count != out->columns.count && !may_be_shaped_by_rows(&job->catalog, view))
        declared.count *= keeps_own_names(declared, statement->select.query, out->columns);
    else if (ok && declared.count != out->columns.count)
        ok = BIND_FAIL(b, NOWHERE, "it was declared with %d column(s), and its query now has %d", declared.count,
                       out->columns.count);
    TRY(ok);
    for (int i = 0; i < declared.count; i++) out->columns.items[i].name = declared.items[i].name;
    return true;
}

bool bind_stored_query(Binder *b, const Object *view, Relation *out) {
    Secrecy secrecy = secrecy_enter(b, view);
    if (!secrecy_leave(b, secrecy, bind_view_text(b, view, out))) {
        error_nest_once(b->job->error, "view", name_text(b->arena, view->name));
        return false;
    }
    if (secrecy.guarded) fence_rows(b, view, view, out);
    return true;
}

static bool check_dynamic(Binder *b, const From *from, const Object *table) {
    const char *name = name_text(b->arena, table->name), *path = name;
    for (const struct Refreshing *link = b->job->refreshing; link; link = link->outer) {
        path = arena_printf(b->arena, "%s -> %s", name_text(b->arena, link->table->name), path);
        if (link->table->id == table->id)
            return FAIL_AT(b->job->error, ELOOP, from->at, "dynamic tables cannot form a cycle: %s%s", path,
                           link->custom ? "; in REFRESH USING, a table calls itself SELF" : "");
    }
    return b->describing || STATE_HAS(DynamicState, &b->job->catalog, table->id, data_time) ||
           BIND_FAIL(b, from->at, "dynamic table %s is not initialized: refresh it, or wait for its schedule", name);
}

// In the condition of an alert on new data, a table stands for the rows that it has gained.
static bool bind_new_rows(Binder *b, const Object *object, Span span, Relation *out) {
    TRY(bind_changes(b, object, span, out));
    out->columns.count -= 3; // the METADATA$ columns
    plan_obstruct(&b->plan, "an alert's new rows", true);
    return true;
}

static bool bind_object(Binder *b, const From *from, const Object *object, Relation *out) {
    Expr *rid;
    TRY(access_require(b->job, object, "SELECT", from->name.at));
    TRY(object->kind != KIND_DYNAMIC_TABLE || name_is_self(b->job, from->name) || check_dynamic(b, from, object));
    bool ok = true;
    if (from->point || from->changes)
        ok = bind_history(b, from, object, out);
    else if (object->kind == KIND_STREAM)
        return bind_stream(b, object, from->name.at, out) || error_locate(b->job->error, from->at);
    else if (b->job->session->new_rows && !b->definitions)
        ok = bind_new_rows(b, object, *b->job->session->new_rows, out);
    else if (kind_has_rows(object->kind))
        *out = bind_scan(b, table_load(&b->job->catalog, object), &rid);
    else
        ok = bind_view(b, object, out);
    return (ok && (name_is_bare_self(b->job, from->name) || bind_guarded(b, object, out))) ||
           error_locate(b->job->error, from->at);
}

const Object *stage_directory(Job *job, const Object *stage) {
    const Object *table = object_find(&job->catalog, stage->id, KIND_TABLE, DIRECTORY_NAME, 0);
    return table ? table
                 : JOB_NULL(job, NOWHERE, "stage %s has no directory table: set DIRECTORY = (ENABLE = TRUE)",
                            name_text(job->arena, stage->name));
}

bool bind_directory(Binder *b, const From *from, Relation *out) {
    const char *text = from->location.text;
    const Object *stage = resolve_text(b->job, KIND_STAGE, text_of(text + (text[0] == '@'))),
                 *table = stage ? stage_directory(b->job, stage) : NULL;
    return (table && bind_object(b, from, table, out)) || error_locate(b->job->error, from->at);
}

bool name_is_self(const Job *job, Name name) {
    return job->refreshing && job->refreshing->custom && name.parts.count == 1 && same(name_last(name), "SELF");
}

bool name_is_bare_self(const Job *job, Name name) {
    return name_is_self(job, name) && !STATE_HAS(TableState, &job->catalog, job->refreshing->table->id, foreign_rows);
}

bool bind_table(Binder *b, const From *from, Relation *out) {
    const char *name = name_last(from->name);
    NamedQuery *named = from->name.parts.count == 1 ? b->ctes : NULL;
    while (named && !same(named->cte->name, name)) named = named->outer;
    const Object *object = NULL;
    bool found = named != NULL;
    TRY(named ? bind_cte(b, named, out) : bind_system_view(b, &from->name, out, &found));
    if (found && (from->point || from->changes)) return BIND_FAIL(b, from->at, "AT, BEFORE and CHANGES need a table");
    if (!found)
        object =
            name_is_self(b->job, from->name) ? b->job->refreshing->table : resolve_any(b->job, KIND_TABLE, from->name);
    if (!found && !object) {
        TRY(from->name.parts.count == 1 && same(name, "DUAL"));
        *out = relation_project(b, rel_new(&b->plan, REL_ONE_ROW, NULL), (Visibles){0});
    }
    if (object) TRY(bind_object(b, from, object, out));
    FOR_EACH (column, out->columns) {
        column->table = name;
        column->object = object;
        column->dynamic_table = object && object->kind == KIND_DYNAMIC_TABLE ? object : NULL;
    }
    return true;
}
