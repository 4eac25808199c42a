// `firnfs export`: the objects, and the list of what cannot go with them.
#include "transfer/export.h"

#include "session/access.h"
#include "session/grants.h"
#include "sql/bind/binder.h"
#include "syntax/lexer.h"
#include "task/graph.h"
#include "transfer/transfer.h"

static const char README[] =
    "A firnfs store, for Snowflake.\n\n"
    "schema.sql        the objects' DDL alone\n"
    "load.sql          the DDL, the data, the streams with their changes pending, and the grants\n"
    "firnfs-only.sql   what only firnfs can run\n"
    "data/             the files that load.sql PUTs, by their absolute paths\n\n"
    "Run load.sql in one session, with a client that has PUT. It replaces objects of the same names.\n"
    "Tasks are left suspended. Time travel and the histories of tasks, refreshes and loads stay behind.\n\n"
    "firnfs-only, or not carried over:\n";

void export_note(Export *e, const Object *object, const char *note) {
    buffer_printf(&e->notes, "- %s ", KINDS[object->kind]->noun);
    text_print_line(&e->notes, text_of(object_full_name(&e->job->catalog, object)));
    buffer_printf(&e->notes, ": %s\n", note);
}

bool export_holds_own_rows(const Catalog *catalog, const Object *table) {
    return table && table->kind == KIND_TABLE && table->id != OUTBOX_ID && !table->session &&
           !object_is_mirror(catalog, table) && !same(object_subtype(catalog, table), "EVENT");
}

static bool can_replay(Job *job, const Stream *stream) {
    IdList tables = link_targets(&job->catalog, stream->object->id, LINK_FOLLOWS);
    FOR_EACH (id, tables)
        TRY(export_holds_own_rows(&job->catalog, object_get(&job->catalog, *id)) &&
            object_is_alive(&job->catalog, object_get(&job->catalog, *id)));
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

static void add_grants(Export *e) {
    const Catalog *catalog = &e->job->catalog;
    SCOPED_QUERY(
        query, catalog->db,
        "SELECT object, grantee, privilege, max(future, 0), grantable FROM grants WHERE max(object, grantee) > ?1"
        " UNION ALL SELECT id, owner, 'OWNERSHIP', 0, 0 FROM objects WHERE id > ?1 AND owner <> ?2",
        INT(OUTBOX_ID), INT(ROLE_ACCOUNTADMIN));
    while (db_next(&query)) {
        const Object *object = object_get(catalog, db_int(&query, 0)),
                     *grantee = object_get(catalog, db_int(&query, 1));
        const char *privilege = db_text(&query, 2, catalog->arena);
        if (!object_is_alive(catalog, object) || !grantee || object->session || object->kind == KIND_USER ||
            same(object_subtype(catalog, object), "DIRECTORY") ||
            (object->kind == KIND_DYNAMIC_TABLE && object_get(catalog, object->parent)->kind == KIND_VIEW) ||
            same(STATE_GET(RoutineState, catalog, object->id, language), "SHELL") || stream_is_orphan(catalog, object))
            continue;
        if (grantee->kind == KIND_USER) {
            export_note(e, grantee,
                        arena_printf(catalog->arena, "it is a login on this machine: grant role %s to its user",
                                     name_text(catalog->arena, object->name)));
            continue;
        }
        // Once loaded, its names would find whatever its cloner has put in their way: session/transplant.h.
        if (kind_has(object->kind, RUNS_AS_OWNER) && STATE_HAS(CloneState, catalog, object->id, home_schema) &&
            !same(privilege, "OWNERSHIP")) {
            export_note(e, object, "another role cloned it, so its grants are left out: check what its names find");
            continue;
        }
        int64_t future = db_int(&query, 3);
        const char *to =
            arena_printf(catalog->arena, "%s %s", KINDS[grantee->kind]->keyword, object_full_name(catalog, grantee));
        if (future >= FOREIGN) {
            export_note(e, grantee,
                        arena_printf(catalog->arena, "a grant on what firnfs lacks is left out: %s", privilege));
            continue;
        }
        const char *signature = strstr(object->name, SIGNATURE_MARK),
                   *name = object->kind == KIND_ACCOUNT ? "" : object_full_name(catalog, object);
        buffer_text(&e->load, "GRANT ");
        if (!ONE_OF(object->kind, KIND_ROLE, KIND_DATABASE_ROLE) || !same(privilege, "USAGE"))
            buffer_printf(&e->load, "%s ON ", privilege);
        if (future) buffer_printf(&e->load, "FUTURE %s IN ", future_kinds(catalog->arena, (int)future));
        buffer_printf(&e->load, "%s %s%s TO %s%s;\n", KINDS[object->kind]->keyword, name,
                      signature ? signature + 1 : "", to,
                      db_int(&query, 4)              ? " WITH GRANT OPTION"
                      : same(privilege, "OWNERSHIP") ? " COPY CURRENT GRANTS"
                                                     : "");
    }
}

ExportPlan export_before_rows(Export *e, const Object *object) {
    (void)e, (void)object;
    return (ExportPlan){.before_rows = true};
}

static bool write_script(Export *e, Objects all, Buffer *only) {
    Job *job = e->job;
    const Catalog *catalog = &job->catalog;
    Objects tables = {0}, later = {0};
    FOR_EACH (item, all) {
        const Object *object = *item;
        const Kind *kind = KINDS[object->kind];
        ExportPlan plan =
            kind->export ? kind->export(e, object) : (ExportPlan){.before_rows = kind->parent != KIND_SCHEMA};
        if (plan.before_rows)
            definition_print(job, object, DDL_QUALIFIED | DDL_REPLAYING | DDL_REPLACING | DDL_RESUMING, &e->load);
        else
            PUSH(job->arena, later, *item);
        if (plan.has_rows) PUSH(job->arena, tables, *item);
        if (plan.has_files) TRY(export_files(e, object));
        if (object->kind == KIND_STREAM && can_replay(job, stream_load(catalog, object)))
            ids_add(job->arena, &e->points, stream_load(catalog, object)->offset);
    }
    ids_add(job->arena, &e->points, job->state.version);
    ids_sort(e->points);
    TRY(export_rows(e, tables));
    FOR_EACH (item, later) {
        bool shell = same(STATE_GET(RoutineState, catalog, (*item)->id, language), "SHELL");
        if (shell) export_note(e, *item, "LANGUAGE SHELL is firnfs-only; it is in firnfs-only.sql");
        if ((*item)->kind == KIND_STREAM)
            add_stream(e, *item, only);
        else
            definition_print(job, *item, DDL_QUALIFIED | DDL_REPLAYING | DDL_REPLACING, shell ? only : &e->load);
    }
    add_grants(e);
    return true;
}

bool export_store(Job *job, const char *folder, const char *final) {
    static const char start[] = "CREATE DATABASE IF NOT EXISTS " DEFAULT_DATABASE ";\n";
    Export e = {.job = job, .folder = folder, .final = final};
    SCOPED_BUFFER(schema);
    SCOPED_BUFFER(only);
    Objects ordered = definition_order(job, object_get(&job->catalog, ACCOUNT_ID)), all = {0};
    buffer_text(&schema, start), buffer_text(&e.load, start), buffer_text(&e.notes, README);
    FOR_EACH (object, ordered) {
        if (stream_is_orphan(&job->catalog, *object))
            export_note(&e, *object, "its table was dropped, so it is left out");
        else if (!(*object)->session)
            PUSH(job->arena, all, *object);
    }
    FOR_EACH (object, all)
        if (!same(STATE_GET(RoutineState, &job->catalog, (*object)->id, language), "SHELL"))
            definition_print(job, *object, DDL_QUALIFIED | DDL_REPLAYING | DDL_RESUMING, &schema);
    bool ok = write_script(&e, all, &only);
    if (e.notes.size == strlen(README)) buffer_text(&e.notes, "- nothing\n");
    ok = ok && export_write(&e, "schema.sql", text_in(&schema)) && export_write(&e, "load.sql", text_in(&e.load)) &&
         export_write(&e, "firnfs-only.sql", text_in(&only)) && export_write(&e, "README.txt", text_in(&e.notes));
    buffer_free(&e.load);
    buffer_free(&e.notes);
    return ok;
}
