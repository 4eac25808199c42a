// Notices when the view beneath a stream has come to mean something else.
//
// The stream's changes are worked out from today's view, also for the rows that it gave in the past. That is right only
// while the view's names stand for the same things. A SWAP or a pair of renames changes that without touching the view,
// so the stream keeps what the names stood for, and the view is bound again to compare.
#include "sql/bind/binder.h"
#include "sql/plan/uses.h"
#include "store/computed.h"

#include <inttypes.h>
#include <xxhash.h>

typedef struct {
    const char *reads; // the ids of the views, functions, tables and columns, in the order in which it comes to them
    const char *names; // for each column of those tables that matters, "NAME=IDENTITY " in hexadecimal
    Map columns;       // the identity of each of their columns, by NAME
} Meaning;

static void meaning_free(Meaning *meaning) {
    map_free(&meaning->columns);
}

// A computed column has no id, and is known by its definition.
static void add_name(Arena *arena, Meaning *meaning, const Table *table, const Column *column, Buffer *names) {
    uint64_t name = XXH3_64bits_withSeed(column->name, strlen(column->name), (uint64_t)table->id);
    uint64_t identity =
        column->computed ? XXH3_64bits(column->computed, strlen(column->computed)) : (uint64_t)column->id;
    char *key = arena_printf(arena, "%016" PRIx64, name);
    char *value = arena_printf(arena, "%" PRIx64, identity);
    *map_slot(&meaning->columns, text_of(key)) = value;
    if (names) buffer_printf(names, "%s=%s ", key, value);
}

static void describe_plan(const Plan *plan, const Rel *root, Meaning *out) {
    Arena *arena = plan->arena;
    const bool *used = uses_find(arena, plan, root, true).used;
    SCOPED_BUFFER(reads);
    SCOPED_BUFFER(names);
    FOR_EACH (id, plan->definitions) buffer_printf(&reads, "%" PRId64 " ", *id);
    FOR_EACH (item, plan->rels) {
        const Rel *scan = *item;
        if (scan->kind != REL_SCAN) continue;
        buffer_printf(&reads, "%" PRId64 "(", scan->table->id);
        Columns shown = table_shown_columns(&plan->job->catalog, scan->table);
        FOR_EACH (column, shown) {
            int place = column->computed ? -1 : table_column_index(scan->table, column->name);
            bool read = place >= 0 && used[scan->outputs.items[place].id];
            if (read) buffer_printf(&reads, " %d", column->id);
            if (plan->shows_names && (read || column->computed)) buffer_printf(&reads, " %s", column->name);
            add_name(arena, out, scan->table, column, read || column->computed ? &names : NULL);
        }
        buffer_char(&reads, ')');
    }
    out->reads = text_copy(arena, text_in(&reads)).data;
    out->names = text_copy(arena, text_in(&names)).data;
}

// False if the source is no view, or cannot be bound; whoever reads the stream then learns why. Policies are left out,
// since they say what a reader may see of the rows, and not what the rows are.
static bool find_meaning(Job *job, const Stream *stream, Meaning *out) {
    const Object *view = object_get(&job->catalog, stream->source);
    if (!view || view->kind != KIND_VIEW) return false;
    Error ignored;
    Error *error = job->error;
    Binder b;
    Relation relation;
    binder_start(&b, job);
    b.describing = b.unguarded = true;
    job->error = &ignored;
    job->view_depth++; // so that a materialized view is bound as its query
    bool bound = bind_stored_query(&b, view, &relation);
    job->view_depth--;
    job->error = error;
    if (bound) describe_plan(&b.plan, relation.rel, out);
    return bound;
}

void stream_keep_meaning(Job *job, const Stream *stream) {
    CLEANUP(meaning_free) Meaning meaning = {0};
    if (!find_meaning(job, stream, &meaning)) return;
    STATE_SET(StreamState, &job->catalog, stream->object->id, reads, meaning.reads);
    STATE_SET(StreamState, &job->catalog, stream->object->id, names, meaning.names);
}

bool streams_keep_missing_meanings(Job *job, int64_t scope) {
    Objects streams = object_list(&job->catalog, scope, KIND_STREAM, 0);
    FOR_EACH (object, streams) {
        CLEANUP(meaning_free) Meaning meaning = {0};
        if (STATE_HAS(StreamState, &job->catalog, (*object)->id, reads)) continue;
        const Stream *stream = stream_load(&job->catalog, *object);
        if (!find_meaning(job, stream, &meaning)) continue;
        TRY(job_write(job));
        stream_keep_meaning(job, stream);
    }
    return true;
}

// A name that is gone does no harm: either the view fails, or it has the column through a *.
static bool names_hold(const char *names, const Map *columns) {
    for (Text rest = text_of(names ? names : ""); rest.size;) {
        Text entry = text_take_word(&rest);
        const char *equals = memchr(entry.data, '=', entry.size);
        size_t size = equals ? (size_t)(equals - entry.data) : 0;
        const char *identity = size ? map_get(columns, (Text){entry.data, size}) : NULL;
        if (identity && !text_is(text_from(entry, size + 1), identity)) return false;
    }
    return true;
}

const char *stream_staleness(Job *job, const Stream *stream) {
    const Catalog *catalog = &job->catalog;
    const char *why = stream_why_stale(catalog, stream, job->now);
    const char *reads = STATE_GET(StreamState, catalog, stream->object->id, reads);
    CLEANUP(meaning_free) Meaning now = {0};
    if (why || !reads || !find_meaning(job, stream, &now)) return why;
    if (same(reads, now.reads) && names_hold(STATE_GET(StreamState, catalog, stream->object->id, names), &now.columns))
        return NULL;
    return "the names in its view now stand for other tables, columns or functions";
}

bool stream_require_readable(Job *job, const Stream *stream, Position at) {
    TRY(stream_require_fresh(job, stream, at));
    const char *why = stream_staleness(job, stream);
    return !why || stream_fail_stale(job, stream, why, at);
}
