// Objects as the DDL that makes them.
#include "base/syntax/lexer.h"
#include "commands/describe/show.h"
#include "pipeline/task/graph.h"
#include "session/access.h"
#include "session/option.h"
#include "session/resolve.h"
#include "session/sequence.h"
#include "sql/bind/disclosure.h"
#include "store/attachment.h"

void print_column(const Column *column, bool typed, Buffer *out) {
    name_print(out, column->name);
    if (typed) buffer_printf(out, " %s%s", TYPE_NAME(column->type), column->not_null ? " NOT NULL" : "");
    if (column->computed) buffer_printf(out, " AS %s", column->computed);
    if (column->fallback) buffer_printf(out, " DEFAULT %s", column->fallback);
    if (column->step)
        buffer_printf(out, " AUTOINCREMENT START %lld INCREMENT %lld", (long long)column->start,
                      (long long)column->step);
    if (column->comment) {
        buffer_text(out, " COMMENT ");
        string_print(out, text_of(column->comment));
    }
}

void print_column_list(Job *job, const Object *object, const char *typed, Buffer *out) {
    Columns columns = table_load(&job->catalog, object)->columns;
    buffer_text(out, " (");
    for (int i = 0; i < columns.count; i++) {
        if (i) buffer_text(out, ", ");
        int form = !typed ? 't' : (size_t)i < strlen(typed) ? typed[i] : 0;
        print_column(&columns.items[i], form == 't', out);
        if (form == 'o') buffer_printf(out, " OUT %s", TYPE_NAME(columns.items[i].type));
    }
    buffer_char(out, ')');
}

void print_clause(const char *before, const char *text, const char *after, Buffer *out) {
    if (text) buffer_printf(out, "%s%s%s", before, text, after);
}

const char *key_kind_name(KeyKind kind) {
    static const char *const names[] = {"PRIMARY KEY", "UNIQUE", "FOREIGN KEY"};
    return names[kind];
}

static void print_arguments(Arena *arena, const char *before, const char *json, Buffer *out) {
    for (JsonCursor at = json_open(text_of(json)); json_next(&at); before = ", ") {
        buffer_text(out, before);
        name_print(out, text_copy(arena, json_string(arena, at.value)).data);
    }
    if (*before == ',') buffer_char(out, ')');
}

void attachments_print(Job *job, const Object *object, const char *name, Buffer *out) {
    Attachments all = attachments_of(&job->catalog, object->id);
    FOR_EACH (use, all) {
        const Object *target = object_get(&job->catalog, use->target);
        const char *signature = strstr(object->name, SIGNATURE_MARK);
        if (!target) continue;
        buffer_printf(out, "ALTER %s %s%s ", KINDS[object->kind]->keyword, name, signature ? signature + 1 : "");
        if (*use->column) buffer_printf(out, "MODIFY COLUMN %s ", name_text(job->arena, use->column));
        buffer_printf(out, "%s %s %s", use->kind == KIND_ROW_ACCESS_POLICY ? "ADD" : "SET", KINDS[use->kind]->keyword,
                      object_full_name(&job->catalog, target));
        if (use->kind == KIND_TAG) {
            buffer_text(out, " = ");
            string_print(out, text_of(use->value));
        } else if (use->kind == KIND_ROW_ACCESS_POLICY || json_count(text_of(use->value)) > 1) {
            print_arguments(job->arena, use->kind == KIND_MASKING_POLICY ? " USING (" : " ON (", use->value, out);
        }
        buffer_text(out, ";\n");
    }
}

void definition_print_source(Job *job, const Object *stream, Buffer *out) {
    const Object *source = stream_named_source(&job->catalog, stream);
    TableSubtype subtype = source ? table_subtype(&job->catalog, source) : TABLE_ORDINARY;
    if (source)
        buffer_printf(out, " ON %s%s %s",
                      subtype == TABLE_EXTERNAL ? "EXTERNAL "
                      : subtype == TABLE_EVENT  ? "EVENT "
                                                : "",
                      KINDS[source->kind]->keyword, object_full_name(&job->catalog, source));
}

void definition_print(Job *job, const Object *object, unsigned style, Buffer *out) {
    const Catalog *catalog = &job->catalog;
    const char *name = style & DDL_QUALIFIED ? object_full_name(catalog, object)
                                             : name_text(job->arena, object_bare_name(job->arena, object));
    const Kind *kind = KINDS[object->kind];
    bool holder = (kind->traits & IS_CONTAINER) || object->parent == ACCOUNT_ID; // replacing one would lose too much
    const char *subtype = style & DDL_ORDINARY ? NULL : STATE_GET(ObjectState, catalog, object->id, flavor);
    if (!subtype) subtype = kind->default_subtype;
    if (!may_read_definition(job, object)) {
        buffer_printf(out, "-- Only its owner can see the definition of %s %s.\n",
                      object_is_secure(catalog, object) ? "a secure" : "this", kind->noun);
        return;
    }
    buffer_printf(out, "%s %s%s%s%s %s%s", (style & DDL_REPLACING) && !holder ? "create or replace" : "CREATE",
                  property_get(catalog, object->id, "SECURE") ? "SECURE " : "",
                  object->session                                          ? "TEMPORARY "
                  : STATE_GET(ObjectState, catalog, object->id, transient) ? "TRANSIENT "
                                                                           : "",
                  subtype ? arena_printf(job->arena, "%s ", subtype) : "", KINDS[object->kind]->keyword,
                  holder ? "IF NOT EXISTS " : "", name);
    if (kind->print)
        kind->print(job, object, style, out);
    else
        options_print(catalog, object, " ", "", out);
    buffer_text(out, ";\n");
    if (style && !(style & DDL_ALONE)) attachments_print(job, object, name, out);
}

void definition_print_stream(Job *job, const Stream *stream, const char *point, Buffer *out) {
    buffer_printf(out, "create or replace STREAM %s", object_full_name(&job->catalog, stream->object));
    definition_print_source(job, stream->object, out);
    buffer_text(out, point);
    bool is_past_start = !stream->initial && stream->moved;
    options_print(&job->catalog, stream->object, " ", is_past_start ? "SHOW_INITIAL_ROWS" : "", out);
    buffer_text(out, ";\n");
}

typedef struct {
    Job *job;
    Objects out;
    Map named; // the objects of the script that a definition can refer to by name
    Map done;
} Script;

// A definition that no longer binds depends on what it was found to name before it failed.
static Dependencies dependencies_of(Job *job, const Object *object, const Map *among) {
    Dependencies needed = {0};
    if (!KINDS[object->kind]->dependencies) return needed;
    if (job->session->trace) return needed; // the definition that is being bound calls GET_DDL
    NameTrace trace = {job->arena};
    Error *error = job->error;
    Error unused = {0};
    job->session->trace = &trace;
    job->error = &unused;
    KINDS[object->kind]->dependencies(job, object, &needed);
    job->error = error;
    job->session->trace = NULL;
    FOR_EACH (id, trace.objects)
        if (!among || map_get(among, KEY_OF(*id))) PUSH(job->arena, needed.objects, *id);
    return needed;
}

IdList definition_needs(Job *job, const Object *object) {
    return dependencies_of(job, object, NULL).objects;
}

static void place_once(Script *script, const Object *object) {
    Job *job = script->job;
    const Catalog *catalog = &job->catalog;
    if (!object || !map_add(&script->done, KEY_OF(object->id))) return;
    Dependencies needed = dependencies_of(job, object, &script->named);
    Attachments attached = attachments_of(catalog, object->id);
    FOR_EACH (use, attached) PUSH(job->arena, needed.objects, use->target);
    FOR_EACH (id, needed.objects) {
        const Object *other = *id == OUTBOX_ID ? NULL : object_get(catalog, *id);
        if (other && access_can_see(job, other)) place_once(script, other);
    }
    PUSH(job->arena, script->out, (Object *)object);
}

static void add_kind(Script *script, const Object *scope, ObjectKind kind, Objects *all) {
    Job *job = script->job;
    Objects objects = visible_objects(job, scope->id, kind);
    FOR_EACH (object, objects) {
        if ((*object)->id <= OUTBOX_ID) continue; // every store has these
        PUSH(job->arena, *all, *object);
        if (kind_has(kind, NAMED_IN_QUERIES)) map_add(&script->named, KEY_OF((*object)->id));
    }
}

Objects definition_order(Job *job, const Object *scope) {
    Script script = {.job = job};
    Objects all = {0};
    for (DdlRank rank = DDL_NONE + 1; rank < DDL_RANK_COUNT; rank++)
        for (ObjectKind kind = 0; kind < KIND_COUNT; kind++)
            if (KINDS[kind]->ddl_rank == rank) add_kind(&script, scope, kind, &all);
    FOR_EACH (object, all) place_once(&script, *object);
    map_free(&script.named);
    map_free(&script.done);
    return script.out;
}

void definition_print_all(Job *job, const Object *scope, Buffer *out) {
    Objects all = definition_order(job, scope);
    if (scope->kind != KIND_ACCOUNT) definition_print(job, scope, DDL_QUALIFIED, out);
    FOR_EACH (object, all) {
        if (stream_is_orphan(&job->catalog, *object))
            buffer_text(out, "-- A stream whose table was dropped is left out.\n");
        else
            definition_print(job, *object, DDL_QUALIFIED | DDL_REPLAYING, out);
    }
}

Value definition_text(Job *job, const Object *object) {
    SCOPED_BUFFER(text);
    definition_print(job, object, 0, &text);
    return value_text(text_copy(job->arena, text_trim(text_in(&text))));
}
