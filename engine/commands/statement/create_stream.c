// CREATE STREAM.
#include "commands/statement/statement.h"
#include "session/option.h"
#include "sql/bind/binder.h"
#include "sql/bind/fence.h"
#include "store/pending.h"

typedef struct {
    Stream stream;
    IdList tables;
    const char *definitions;
    bool has_policies; // so what it shows depends on who reads it
} Draft;

static bool read_flag(Job *job, const CreateStatement *s, const char *name, bool *out) {
    const Option *option = option_find(s->options, name);
    const char *value = NULL;
    TRY(!option || option_check(job, KIND_STREAM, option, &value));
    *out = same(value, "TRUE");
    return true;
}

static bool follow_view(Job *job, const Object *view, Draft *draft) {
    ViewHistory *history = view_history(job, view);
    TRY(history && view_prepare(history));
    draft->tables = history->binder.plan.tables;
    draft->has_policies = history->binder.plan.policies;
    draft->definitions = definitions_of(&job->catalog, history->binder.plan.definitions);
    return true;
}

static bool read_mode(Job *job, const CreateStatement *s, const Object *source, Stream *stream) {
    TableSubtype subtype = table_subtype(&job->catalog, source);
    bool directory = subtype == TABLE_DIRECTORY, follows_files = !directory && object_is_mirror(&job->catalog, source);
    bool append_only, insert_only;
    TRY(read_flag(job, s, "APPEND_ONLY", &append_only) && read_flag(job, s, "SHOW_INITIAL_ROWS", &stream->initial) &&
        read_flag(job, s, "INSERT_ONLY", &insert_only));
    if (insert_only && !follows_files)
        return JOB_FAIL(job, s->at, "INSERT_ONLY is for external tables; a stream on a table takes APPEND_ONLY");
    if (follows_files && (!insert_only || append_only))
        return JOB_FAIL(
            job, s->at,
            "a stream on an external table, or on an Iceberg table of another catalog, needs INSERT_ONLY = TRUE");
    if (directory && append_only) return JOB_FAIL(job, s->at, "a stream on a stage cannot be APPEND_ONLY");
    if (append_only && source->kind == KIND_DYNAMIC_TABLE)
        return JOB_FAIL(job, s->at, "a stream on a dynamic table cannot be APPEND_ONLY");
    stream->mode = insert_only ? INSERT_ONLY : append_only ? APPEND_ONLY : ALL_CHANGES;
    return true;
}

static const Object *find_source(Job *job, const CreateStatement *s) {
    if (s->other_kind == KIND_STAGE) {
        const Object *stage = resolve(job, KIND_STAGE, s->other);
        return stage ? stage_directory(job, stage) : NULL;
    }
    if (!kind_has_rows(s->other_kind) && s->other_kind != KIND_VIEW)
        return JOB_NULL(job, s->other.at, "a stream ON %s is not supported", KINDS[s->other_kind]->keyword);
    const Object *source = resolve_any(job, KIND_TABLE, s->other);
    if (source && s->other_subtype && !same(s->other_subtype, object_subtype(&job->catalog, source)))
        return JOB_NULL(job, s->other.at, "%s is not an %s TABLE", source->name, s->other_subtype);
    return source && !(s->other_kind == KIND_TABLE && kind_has_rows(source->kind))
               ? resolve(job, s->other_kind, s->other)
               : source;
}

static bool draft_new(Job *job, const CreateStatement *s, Draft *draft) {
    Stream *stream = &draft->stream;
    Binder binder;
    const Object *source = find_source(job, s);
    TRY(source && access_require(job, source, "SELECT", s->other.at));
    *stream = (Stream){.source = source->id, .offset = job->state.version, .renewed = job->now};
    if (source->kind != KIND_VIEW) PUSH(job->arena, draft->tables, source->id);
    TRY(read_mode(job, s, source, stream) && (source->kind != KIND_VIEW || follow_view(job, source, draft)));
    FOR_EACH (table, draft->tables)
        stream->offset = MAX(stream->offset, mark_at(&job->catalog, *table, LATEST).version);
    // It starts after this transaction's own changes, so it would miss those that others commit before that does.
    if (stream->offset > job->state.version)
        FOR_EACH (table, draft->tables) write_rely_on(job->catalog.write, *table, SAME_LAST_ROW);
    binder_start(&binder, job);
    return !s->point || bind_point_beneath(&binder, source, s->point, draft->tables, &stream->offset);
}

// With no initial rows there is nothing to consume first, so the stream shows changes from the start.
static void skip_empty_start(Job *job, Draft *draft) {
    if (!draft->stream.initial || draft->has_policies) return;
    if (stream_span_has_data(job, &draft->stream, stream_peek(job, &draft->stream))) return;
    draft->stream.initial = false;
    stream_save(&job->catalog, &draft->stream);
}

// Only its comment can change.
static bool redefine(Job *job, const CreateStatement *s, const Object *object, const Stream *wanted) {
    const Stream *stream = stream_load(&job->catalog, object);
    if (stream->source != wanted->source) return refuse_difference(job, s, "the source");
    if (s->point && stream->offset != wanted->offset) return refuse_difference(job, s, "the offset");
    return redefine_common(job, s, object);
}

// The offset is read first, since OR REPLACE may drop the stream that it comes from.
bool create_stream(Execution *execution) {
    Job *job = execution->job;
    const Catalog *catalog = &job->catalog;
    const CreateStatement *s = &execution->statement->create;
    const Object *original = s->clone ? resolve(job, KIND_STREAM, s->other) : NULL;
    Draft draft = {0};
    Creation made;
    TRY(s->clone ? original && object_require_owner(job, original, s->other.at) : draft_new(job, s, &draft));
    if (original)
        draft = (Draft){*stream_load(catalog, original), link_targets(catalog, original->id, LINK_FOLLOWS),
                        STATE_GET(StreamState, catalog, original->id, definitions)};
    FOR_EACH (option, s->options) {
        const OptionSpec *spec = option_spec_for(KIND_STREAM, option->name);
        if (original && spec && spec->fixed)
            return JOB_FAIL(job, option->at, "a clone has the %s of its source", option->name);
    }
    TRY(object_create(job, s, name_last(s->name), &made));
    if (made.existed && s->or_alter) TRY(redefine(job, s, made.object, &draft.stream));
    if (made.existed) return give_created(execution, &made);
    draft.stream.object = made.object;
    stream_save(catalog, &draft.stream);
    FOR_EACH (table, draft.tables) link_add(catalog, made.object->id, LINK_FOLLOWS, *table);
    STATE_SET(StreamState, catalog, made.object->id, definitions, draft.definitions);
    if (original) {
        STATE_COPY(StreamState, catalog, original->id, made.object->id, reads);
        STATE_COPY(StreamState, catalog, original->id, made.object->id, names);
    } else {
        stream_keep_meaning(job, &draft.stream);
        skip_empty_start(job, &draft);
    }
    TRY(options_store(job, made.object, s->options));
    if (original) options_copy(job, original->id, made.object->id);
    return give_created(execution, &made);
}
