// The changes of tables and views: streams and CHANGES.
#include "base/syntax/lexer.h"
#include "session/access.h"
#include "sql/bind/binder.h"
#include "sql/delta/delta.h"

static Expr *text_constant(Binder *b, const char *text) {
    return expr_constant(b->arena, type_varchar(strlen(text)), value_string(text));
}

// The relation's rel ends with the columns `inserted` and `updated`.
static Relation with_metadata(Binder *b, Relation changes, Expr *row_id) {
    Expr *inserted = rel_column(&b->plan, changes.rel, changes.rel->outputs.count - 2);
    const Visible metadata[] = {
        {.name = "METADATA$ACTION",
         .expr = CALL_OF(b, "IFF", NOWHERE, inserted, text_constant(b, "INSERT"), text_constant(b, "DELETE"))},
        {.name = "METADATA$ISUPDATE", .expr = rel_column(&b->plan, changes.rel, changes.rel->outputs.count - 1)},
        {.name = "METADATA$ROW_ID", .expr = row_id},
    };
    for (int i = 0; i < COUNT_OF(metadata); i++) {
        PUSH(b->arena, changes.columns, metadata[i]);
        changes.columns.items[changes.columns.count - 1].origin = b->plan.column_count++;
    }
    return relation_project(b, changes.rel, changes.columns);
}

static Relation table_changes(Binder *b, const Table *table, Span span) {
    Expr *rid;
    Relation changes = bind_storage(b, REL_CHANGES, table, span_range(&b->job->catalog, span, table->id), &rid);
    for (int i = 0; i < 2; i++) rel_add(&b->plan, changes.rel, type_of(TYPE_BOOLEAN), NULL);
    return with_metadata(
        b, changes, CALL_OF(b, "ROW ID", NOWHERE, expr_int(b->arena, table_lineage(&b->job->catalog, table)), rid));
}

ViewHistory *view_history(Job *job, const Object *view) {
    enum { DEPTH_LIMIT = 8 };
    if (job->view_depth == DEPTH_LIMIT)
        return JOB_NULL(job, NOWHERE, "the histories of views are nested deeper than the limit of %d", DEPTH_LIMIT);
    ViewHistory *history = NEW(job->arena, ViewHistory);
    binder_start(&history->binder, job);
    history->view = view;
    history->binder.describing = job->refreshing != NULL; // the refresh has seen to the tables above it
    history->binder.reads_as_caller = !job->refreshing;
    job->view_depth++;
    bool ok = bind_stored_query(&history->binder, view, &history->relation);
    job->view_depth--;
    return ok ? history : NULL;
}

static Delta *view_delta(ViewHistory *history, Span span) {
    Binder *b = &history->binder;
    Delta *delta = delta_new(b, history->relation.rel, span, 0);
    const char *obstacle = delta_obstacle(delta) || b->reads_as_caller ? delta_obstacle(delta) : b->plan.clock;
    return !obstacle ? delta
                     : BIND_NULL(b, NOWHERE, "the history of view %s cannot be followed, because it uses %s",
                                 name_text(b->arena, history->view->name), obstacle);
}

bool view_prepare(ViewHistory *history) {
    Delta *delta = view_delta(history, (Span){0});
    return delta && delta_add_indexes(delta);
}

// The first of the rows' columns are the view's.
static Relation view_rows(Binder *b, const ViewHistory *history, Rows *rows) {
    return relation_of(b, rel_source(&b->plan, (RowSource){.fields = rows->fields, .rows = rows}),
                       relation_fields(b->arena, &history->relation));
}

bool bind_view_past(Binder *b, ViewHistory *history, int64_t version, Relation *out) {
    Delta *delta = view_delta(history, (Span){.to = version});
    Rows *rows = delta ? delta_whole(delta) : NULL;
    TRY(rows);
    *out = view_rows(b, history, rows);
    return true;
}

bool bind_view_changes(Binder *b, ViewHistory *history, Span span, Relation *out) {
    Delta *delta = view_delta(history, b->describing ? (Span){{span.to}, span.to} : span);
    Rows *rows = delta ? delta_changes(delta) : NULL;
    TRY(rows);
    Relation changes = view_rows(b, history, rows);
    Expr *digest = CALL_OF(b, "MD5", NOWHERE, rel_column(&b->plan, changes.rel, changes.columns.count));
    *out = with_metadata(b, changes, CALL_OF(b, "CONCAT", NOWHERE, text_constant(b, "f"), digest));
    return true;
}

bool bind_changes(Binder *b, const Object *source, Span span, Relation *out) {
    if (source->kind != KIND_VIEW) {
        *out = table_changes(b, table_load(&b->job->catalog, source), span);
        return true;
    }
    ViewHistory *history = view_history(b->job, source);
    return history && bind_view_changes(b, history, span, out);
}

const Object *stream_source(Job *job, const Stream *stream, Position at) {
    TRY(stream_require_readable(job, stream, at));
    const Object *source = object_get(&job->catalog, stream->source);
    return source && access_require(job, source, "SELECT", at) ? source : NULL;
}

static bool bind_followed_view(Binder *b, const Stream *stream, const Object *view, Span span, Relation *out) {
    ViewHistory *history = view_history(b->job, view);
    TRY(history);
    IdList followed = link_targets(&b->job->catalog, stream->object->id, LINK_FOLLOWS);
    FOR_EACH (table, history->binder.plan.tables)
        if (!ids_contain(followed, *table)) // as for a policy's sake
            return stream_fail_stale(b->job, stream, "its view now reads another table", NOWHERE);
    return bind_view_changes(b, history, span, out);
}

bool bind_stream_span(Binder *b, const Stream *stream, Span span, Position at, Relation *out) {
    const Object *source = stream_source(b->job, stream, at);
    TRY(source);
    return source->kind == KIND_VIEW ? bind_followed_view(b, stream, source, span, out)
                                     : bind_changes(b, source, span, out);
}

// A view that fails has data: whoever reads it then learns why.
bool stream_span_has_data(Job *job, const Stream *stream, Span span) {
    const Object *source = object_get(&job->catalog, stream->source);
    TRY(source);
    if (source->kind != KIND_VIEW) return span_has_changes(&job->catalog, span, source->id);
    IdList tables = link_targets(&job->catalog, stream->object->id, LINK_FOLLOWS);
    bool changed = span.initial;
    FOR_EACH (table, tables) changed = changed || span_has_changes(&job->catalog, span, *table);
    TRY(changed);
    Error unused, *error = job->error;
    job->error = &unused;
    ViewHistory *history = view_history(job, source);
    Delta *delta = history ? view_delta(history, span) : NULL;
    const Rows *rows = delta ? delta_changes(delta) : NULL;
    job->error = error;
    return !rows || rows->count;
}

// Changes may wait behind initial rows of which the reader sees none. Somebody has to consume those to get at them.
bool stream_has_data(Job *job, const Stream *stream) {
    Span span = stream_peek(job, stream);
    if (stream_span_has_data(job, stream, span)) return true;
    if (!span.initial) return false;
    span.initial = false;
    span.to = MAX(span.from.version, job->state.version);
    return stream_span_has_data(job, stream, span);
}

bool stream_is_pending(Job *job, const Stream *stream) {
    return !stream_staleness(job, stream) && stream_has_data(job, stream);
}
