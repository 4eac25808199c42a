// `firnfs export`: the objects, and the list of what cannot go with them.
//
// An administrator runs load.sql, and users wrote most of what is in it. So no code of theirs may run until it is their
// own again, and has the privileges that it had. The script goes in this order:
//
//   1. Roles, containers, stages and tables, with no policies and no grants, and then the rows.
//   2. Every object in turn, after those that it needs: it is created if it has not been, and gets its policies, its
//      owner and its grants. What reads data as it is created, such as a dynamic table, has its owner from the first.
//   3. The owners and grants of tasks, since a graph is built under one owner, and the future grants.
#include "commands/transfer/export.h"

#include "base/syntax/lexer.h"
#include "base/syntax/parse.h"
#include "commands/transfer/transfer.h"
#include "ingest/source/source.h"
#include "ingest/stage/place.h"
#include "pipeline/task/graph.h"
#include "session/access.h"
#include "sql/bind/binder.h"
#include "sql/bind/disclosure.h"
#include "store/attachment.h"

static const char README[] =
    "A firnfs store, for Snowflake.\n\n"
    "schema.sql        the objects' DDL alone\n"
    "load.sql          the DDL, the data, the streams with their changes pending, and the grants\n"
    "firnfs-only.sql   what only firnfs can run\n"
    "data/             the files that load.sql PUTs, by their absolute paths\n\n"
    "Run load.sql in one session, with a client that has PUT. It replaces objects of the same names.\n"
    "Its role must be ACCOUNTADMIN, which in Snowflake must also hold the roles that own the objects.\n"
    "Tasks are left suspended. Time travel and the histories of tasks, refreshes and loads stay behind.\n\n"
    "firnfs-only, or not carried over:\n";

bool export_holds_own_rows(const Catalog *catalog, const Object *table) {
    return table && table->kind == KIND_TABLE && table->id != OUTBOX_ID && !table->session &&
           !object_is_mirror(catalog, table) && table_subtype(catalog, table) != TABLE_EVENT;
}

static bool can_replay(Job *job, const Stream *stream) {
    IdList tables = link_targets(&job->catalog, stream->object->id, LINK_FOLLOWS);
    FOR_EACH (id, tables)
        if (!export_holds_own_rows(&job->catalog, object_get(&job->catalog, *id)) ||
            !object_is_alive(&job->catalog, object_get(&job->catalog, *id)))
            return false;
    return !stream_staleness(job, stream);
}

static bool is_beyond_projection(const Expr *expr) {
    return expr && (expr->has & (HAS_AGGREGATE | HAS_WINDOW | HAS_QUERY));
}

// Snowflake follows the changes of projections, filters, inner joins and UNION ALL.
static bool is_beyond_snowflake(Job *job, const Object *view) {
    const ViewHistory *history = view->kind == KIND_VIEW ? view_history(job, view) : NULL;
    if (!history) return false;
    FOR_EACH (item, history->binder.plan.rels) {
        const Rel *rel = *item;
        if (ONE_OF(rel->kind, REL_AGGREGATE, REL_DISTINCT)) return true;
        if (rel->kind == REL_JOIN && rel->join != JOIN_INNER) return true;
        if (is_beyond_projection(rel->condition)) return true;
        FOR_EACH (output, rel->outputs)
            if (is_beyond_projection(output->expr)) return true;
    }
    return false;
}

static void add_stream(Export *e, const Object *object, Buffer *only) {
    Job *job = e->job;
    const Stream *stream = stream_load(&job->catalog, object);
    const Object *source = object_get(&job->catalog, stream->source);
    const char *point = "";
    bool replayed = can_replay(job, stream);
    for (int i = 0; replayed && i < e->points.count; i++)
        if (e->points.items[i] == stream->offset)
            point = arena_printf(job->arena, " AT (STATEMENT => $FIRNFS_POINT_%d)", i);
    if (stream_staleness(job, stream))
        export_note(e, object, "it is stale, and starts afresh");
    else if (!replayed && stream_has_data(job, stream))
        export_note(
            e, object,
            "its pending changes are NOT carried over, since only Snowflake fills its source: consume them first");
    if (source->id == OUTBOX_ID) export_note(e, object, "the outbox is firnfs-only");
    if (is_beyond_snowflake(job, source))
        export_note(e, object, "Snowflake refuses a stream on a view that groups, ranks or has an outer join");
    definition_print_stream(job, stream, point, source->id == OUTBOX_ID ? only : &e->load);
}

ExportPlan export_before_rows(Export *e, const Object *object) {
    (void)e;
    (void)object;
    return (ExportPlan){.before_rows = true};
}

static bool is_shell(const Catalog *catalog, const Object *object) {
    return STATE_GET_ENUM(RoutineState, catalog, object->id, language) == LANGUAGE_SHELL;
}

static bool runs_when_created(const Catalog *catalog, const Object *object) {
    const char *subtype = STATE_GET(ObjectState, catalog, object->id, flavor);
    return ONE_OF(object->kind, KIND_DYNAMIC_TABLE, KIND_PIPE) || same(subtype, "MATERIALIZED") ||
           object_is_mirror(catalog, object);
}

// The printers quote all that is a user's, but an earlier format kept some options as it should not have.
static bool print_definition(Export *e, const Object *object, unsigned style, Buffer *out) {
    Job *job = e->job;
    size_t start = out->size;
    definition_print(job, object, DDL_QUALIFIED | DDL_REPLAYING | DDL_ALONE | style, out);
    SCOPED_ARENA(arena);
    Source rest = {text_from(text_in(out), start), {1, 1}, false};
    Statement *statement;
    if (parse_statement(&arena, &rest, NULL, &statement, &(Error){0}) != PARSE_DONE) return true;
    return !text_trim(rest.text).size ||
           FAIL(job->error, EINVAL, "the options of %s %s hold other statements: drop it, or unset them",
                KINDS[object->kind]->noun, object_full_name(&job->catalog, object));
}

// Its CREATE would stop the script. With the importer's rights it would not, but would give the owner too much.
static bool owner_lacks_rights(Job *job, const Object *object, Error *reason) {
    bool pivots = may_be_shaped_by_rows(&job->catalog, object);
    Error *error = job->error;
    job->error = reason;
    if (object->kind == KIND_STAGE) {
        if (STATE_HAS(StageState, &job->catalog, object->id, URL))
            bucket_require_for_stage(job, object, &(Bounds *){NULL});
    } else if (object->kind == KIND_VOLUME) {
        const char *url = volume_url(job, object);
        if (url) bucket_require_for_volume(job, object, url);
    } else if ((pivots || runs_when_created(&job->catalog, object)) && KINDS[object->kind]->dependencies) {
        KINDS[object->kind]->dependencies(job, object, &(Dependencies){0});
    }
    job->error = error;
    return ONE_OF(reason->code, EACCES, ENOENT) || (pivots && reason->code == EINVAL);
}

// A view or function outlives what it names, as in a clone that left a table behind. Its CREATE would stop the script.
static bool names_what_is_gone(Job *job, const Object *object, Error *reason) {
    if (!ONE_OF(object->kind, KIND_VIEW, KIND_FUNCTION)) return false;
    Error *error = job->error;
    job->error = reason;
    KINDS[object->kind]->dependencies(job, object, &(Dependencies){0});
    job->error = error;
    return reason->code == ENOENT;
}

// `object` comes after all that it needs.
static bool leave_out(Export *e, const Object *object) {
    Job *job = e->job;
    Error error = {0};
    bool fails = owner_lacks_rights(job, object, &error) || names_what_is_gone(job, object, &error);
    const char *reason = fails ? error.message : NULL;
    IdList needed = e->left_out.count || object->kind == KIND_PIPE ? definition_needs(job, object) : (IdList){0};
    if (object->kind == KIND_STREAM) {
        const Object *source = stream_named_source(&job->catalog, object);
        if (source) PUSH(job->arena, needed, source->id);
    }
    FOR_EACH (id, needed) {
        bool cannot_load = object->kind == KIND_PIPE && export_withholds(job, object_get(&job->catalog, *id));
        if (!reason && (cannot_load || map_get(&e->left_out, KEY_OF(*id))))
            reason = arena_printf(job->arena, "it needs %s", object_name_of(&job->catalog, *id));
    }
    if (!reason) return false;
    export_note(e, object, arena_printf(job->arena, "it does not work here, so it is only in schema.sql: %s", reason));
    map_add(&e->left_out, KEY_OF(object->id));
    return true;
}

// Whether it is an Iceberg table whose owner may not use its volume, where the importer would publish it.
static bool has_lost_its_volume(Export *e, const Object *object) {
    Job *job = e->job;
    if (object->kind != KIND_TABLE || table_subtype(&job->catalog, object) != TABLE_ICEBERG) return false;
    Error *error = job->error;
    Error reason = {0};
    job->error = &reason;
    iceberg_dependencies(job, object);
    job->error = error;
    if (!ONE_OF(reason.code, EACCES, ENOENT)) return false;
    export_note(e, object, arena_printf(job->arena, "it is loaded as an ordinary table: %s", reason.message));
    return true;
}

// A table's defaults may call functions.
static bool add_early(Export *e, const Object *object) {
    Job *job = e->job;
    if (!map_add(&e->made, KEY_OF(object->id))) return true;
    IdList needed = definition_needs(job, object);
    FOR_EACH (id, needed) {
        const Object *other = object_get(&job->catalog, *id);
        if (other && other->kind == KIND_FUNCTION) TRY(add_early(e, other));
    }
    unsigned style = DDL_REPLACING | DDL_RESUMING | (has_lost_its_volume(e, object) ? DDL_ORDINARY : 0);
    return print_definition(e, object, style, &e->load);
}

static bool add_tables(Export *e, Objects all) {
    Job *job = e->job;
    const Catalog *catalog = &job->catalog;
    Objects tables = {0};
    FOR_EACH (item, all) {
        const Object *object = *item;
        const Kind *kind = KINDS[object->kind];
        if (leave_out(e, object)) continue;
        ExportPlan plan =
            kind->export ? kind->export(e, object) : (ExportPlan){.before_rows = kind->parent != KIND_SCHEMA};
        if (plan.before_rows) TRY(add_early(e, object));
        if (plan.has_rows) PUSH(job->arena, tables, *item);
        if (plan.has_files) TRY(export_files(e, object));
        if (object->kind == KIND_STREAM && can_replay(job, stream_load(catalog, object)))
            ids_add(job->arena, &e->points, stream_load(catalog, object)->offset);
    }
    ids_add(job->arena, &e->points, job->state.version);
    ids_sort(e->points);
    return export_rows(e, tables);
}

static bool is_born_owned(const Catalog *catalog, const Object *object) {
    return object->owner != ROLE_ACCOUNTADMIN && runs_when_created(catalog, object);
}

static bool add_late(Export *e, const Object *object, Buffer *only) {
    if (!map_add(&e->made, KEY_OF(object->id))) return true;
    if (object->kind == KIND_STREAM) {
        add_stream(e, object, only);
        return true;
    }
    if (!is_born_owned(&e->job->catalog, object)) return print_definition(e, object, DDL_REPLACING, &e->load);
    SCOPED_BUFFER(create);
    TRY(print_definition(e, object, DDL_REPLACING, &create));
    export_as_owner(e, object, text_in(&create));
    return true;
}

static bool has_its_policies(Export *e, const Object *object) {
    Attachments all = attachments_of(&e->job->catalog, object->id);
    FOR_EACH (use, all) {
        const Object *target = object_get(&e->job->catalog, use->target);
        if (object_is_alive(&e->job->catalog, target) && !map_get(&e->made, KEY_OF(target->id))) return false;
    }
    return true;
}

// Nobody is let in before the guards are up.
static void hand_over(Export *e, const Object *object) {
    const Catalog *catalog = &e->job->catalog;
    if (object->kind != KIND_ACCOUNT) attachments_print(e->job, object, object_full_name(catalog, object), &e->load);
    if (!is_born_owned(catalog, object)) export_owner(e, object);
    export_grants(e, object, false);
}

static void hand_over_ready(Export *e, Objects *waiting) {
    int kept = 0;
    FOR_EACH (object, *waiting) {
        if (has_its_policies(e, *object))
            hand_over(e, *object);
        else
            waiting->items[kept++] = *object;
    }
    waiting->count = kept;
}

// One that was renamed or moved has no CREATE in the script.
static bool is_as_it_started(const Catalog *catalog, const Object *object) {
    return object->id <= ROLE_PUBLIC ||
           word_in(DEFAULT_DATABASE " " DEFAULT_DATABASE "." DEFAULT_SCHEMA, object_full_name(catalog, object));
}

static bool write_script(Export *e, Objects all, Buffer *only) {
    Job *job = e->job;
    const Catalog *catalog = &job->catalog;
    Objects waiting = {0};
    Objects tasks = {0};
    Objects holders = {0}; // of future grants
    TRY(add_tables(e, all));
    for (int64_t id = ACCOUNT_ID; id < OUTBOX_ID; id++) { // those that every store starts with
        Object *object = object_get(catalog, id);
        if (!object_is_alive(catalog, object) || !is_as_it_started(catalog, object)) continue;
        PUSH(job->arena, waiting, object);
        PUSH(job->arena, holders, object);
    }
    FOR_EACH (item, all) {
        Object *object = *item;
        if (map_get(&e->left_out, KEY_OF(object->id))) continue;
        if (is_shell(catalog, object)) {
            export_note(e, object, "LANGUAGE SHELL is firnfs-only; it is in firnfs-only.sql");
            TRY(print_definition(e, object, DDL_REPLACING, only));
            continue;
        }
        hand_over_ready(e, &waiting);
        TRY(add_late(e, object, only));
        if (object->kind == KIND_STREAM && stream_load(catalog, object)->source == OUTBOX_ID) continue;
        Objects *queue = object->kind == KIND_TASK ? &tasks : &waiting;
        PUSH(job->arena, *queue, object);
        if (kind_has(object->kind, IS_CONTAINER)) PUSH(job->arena, holders, object);
    }
    FOR_EACH (object, waiting) hand_over(e, *object);
    FOR_EACH (task, tasks) hand_over(e, *task);
    FOR_EACH (holder, holders) export_grants(e, *holder, true);
    return true;
}

bool export_store(Job *job, const char *folder, const char *final) {
    static const char start[] = // a container's own setting would change what the names that follow it mean
        "ALTER SESSION SET QUOTED_IDENTIFIERS_IGNORE_CASE = FALSE;\n"
        "CREATE DATABASE IF NOT EXISTS " DEFAULT_DATABASE ";\n";
    Export e = {.job = job, .folder = folder, .final = final};
    SCOPED_BUFFER(schema);
    SCOPED_BUFFER(only);
    Objects ordered = definition_order(job, object_get(&job->catalog, ACCOUNT_ID)), all = {0};
    buffer_text(&schema, start);
    buffer_text(&e.load, start);
    buffer_text(&e.notes, README);
    FOR_EACH (object, ordered) {
        if (stream_is_orphan(&job->catalog, *object))
            export_note(&e, *object, "its table was dropped, so it is left out");
        else if (!(*object)->session)
            PUSH(job->arena, all, *object);
    }
    FOR_EACH (object, all)
        if (!is_shell(&job->catalog, *object))
            definition_print(job, *object, DDL_QUALIFIED | DDL_REPLAYING | DDL_RESUMING, &schema);
    bool ok = write_script(&e, all, &only);
    if (e.notes.size == strlen(README)) buffer_text(&e.notes, "- nothing\n");
    ok = ok && export_write(&e, "schema.sql", text_in(&schema)) && export_write(&e, "load.sql", text_in(&e.load)) &&
         export_write(&e, "firnfs-only.sql", text_in(&only)) && export_write(&e, "README.txt", text_in(&e.notes));
    buffer_free(&e.load);
    buffer_free(&e.notes);
    map_free(&e.made);
    map_free(&e.left_out);
    return ok;
}
