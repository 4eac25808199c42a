// Objects as the DDL that makes them.
#include "describe/show.h"
#include "session/access.h"
#include "session/option.h"
#include "session/sequence.h"
#include "syntax/lexer.h"
#include "task/graph.h"

static void print_column(const Column *column, bool typed, Buffer *out) {
    name_print(out, column->name);
    if (typed) buffer_printf(out, " %s%s", TYPE_NAME(column->type), column->not_null ? " NOT NULL" : "");
    if (column->fallback) buffer_printf(out, " DEFAULT %s", column->fallback);
    if (column->step)
        buffer_printf(out, " AUTOINCREMENT START %lld INCREMENT %lld", (long long)column->start,
                      (long long)column->step);
    if (column->comment) buffer_text(out, " COMMENT "), string_print(out, text_of(column->comment));
}

const char *key_kind_name(KeyKind kind) {
    static const char *const names[] = {"PRIMARY KEY", "UNIQUE", "FOREIGN KEY"};
    return names[kind];
}

static void print_key(const Table *table, const Key *key, Buffer *out) {
    if (key->name) buffer_text(out, "CONSTRAINT "), name_print(out, key->name), buffer_char(out, ' ');
    buffer_text(out, key_kind_name(key->kind));
    FOR_EACH (index, key->columns)
        buffer_text(out, index == key->columns.items ? " (" : ", "), name_print(out, table->columns.items[*index].name);
    buffer_printf(out, ")%s%s", key->target ? " REFERENCES " : "", key->target ? key->target : "");
}

static void print_computed(const Table *table, Buffer *out) {
    const char *before = " (\n    ";
    FOR_EACH (column, table->columns) {
        if (!column->fallback) continue;
        buffer_text(out, before), name_print(out, column->name);
        buffer_printf(out, " %s AS (%s)", TYPE_NAME(column->type), column->fallback);
        before = ",\n    ";
    }
    if (*before == ',') buffer_text(out, "\n)");
}

static void print_columns(Job *job, const Object *object, bool resuming, Buffer *out) {
    const Table *table = table_load(&job->catalog, object);
    Keys keys = table_keys(&job->catalog, table);
    bool lines = object->kind == KIND_TABLE;
    const char *declared = property_get(&job->catalog, object->id, "declared");
    const char *subtype = object_subtype(&job->catalog, object);
    if (same(subtype, "EXTERNAL")) print_computed(table, out);
    if ((object->kind == KIND_DYNAMIC_TABLE && !declared) || same(subtype, "EVENT") ||
        object_is_mirror(&job->catalog, object))
        return;
    buffer_text(out, lines ? " (\n    " : " (");
    FOR_EACH (column, table->columns) {
        if (column > table->columns.items) buffer_text(out, lines ? ",\n    " : ", ");
        if (resuming) column->start = column->next;
        print_column(column, declared ? declared[column - table->columns.items] == 't' : object->kind != KIND_VIEW,
                     out);
    }
    FOR_EACH (key, keys) buffer_text(out, ",\n    "), print_key(table, key, out);
    buffer_text(out, lines ? "\n)" : ")");
}

static void print_links(Job *job, const Object *task, LinkKind kind, const char *before, Buffer *out) {
    IdList targets = link_targets(&job->catalog, task->id, kind);
    FOR_EACH (id, targets) {
        const Object *target = object_get(&job->catalog, *id);
        if (target)
            buffer_printf(out, "%s%s", id == targets.items ? before : ", ", object_full_name(&job->catalog, target));
    }
}

static void print_source(Job *job, const Object *stream, Buffer *out) {
    const Object *source = stream_named_source(&job->catalog, stream);
    const char *subtype = source ? object_subtype(&job->catalog, source) : NULL;
    if (source)
        buffer_printf(out, " ON %s%s %s",
                      same(subtype, "EXTERNAL") ? "EXTERNAL "
                      : same(subtype, "EVENT")  ? "EVENT "
                                                : "",
                      KINDS[source->kind].keyword, object_full_name(&job->catalog, source));
}

static void print_routine(Job *job, const Object *routine, Buffer *out) {
    const Catalog *catalog = &job->catalog;
    const char *table = property_get(catalog, routine->id, "table"), *body = property_get(catalog, routine->id, "body");
    print_columns(job, routine, false, out);
    buffer_printf(out, "\n    RETURNS %s%s\n    LANGUAGE %s%s", table ? "TABLE " : "",
                  table ? table : TYPE_NAME(type_unpack(property_int(catalog, routine->id, "returns", 0))),
                  property_get(catalog, routine->id, "language"),
                  property_int(catalog, routine->id, "strict", 0) ? " STRICT" : "");
    options_print(catalog, routine, "\n    ", "", out);
    buffer_printf(out, "%s\nAS ", property_int(catalog, routine->id, "as_caller", 0) ? "\n    EXECUTE AS CALLER" : "");
    if (!body || strstr(body, "$$") || text_take_end(&(Text){body, strlen(body)}, "$"))
        string_print(out, text_of(body ? body : ""));
    else
        buffer_printf(out, "$$%s$$", body);
}

void definition_print(Job *job, const Object *object, unsigned style, Buffer *out) {
    const Catalog *catalog = &job->catalog;
    const char *name = style & DDL_QUALIFIED ? object_full_name(catalog, object)
                                             : name_text(job->arena, object_bare_name(job->arena, object));
    const char *body = property_get(catalog, object->id, "body"),
               *condition = property_get(catalog, object->id, "condition");
    bool holder = object->kind <= KIND_SCHEMA || object->parent == ACCOUNT_ID;
    const char *subtype = property_get(catalog, object->id, SUBTYPE);
    if (!subtype && object->kind == KIND_INTEGRATION) subtype = "NOTIFICATION";
    buffer_printf(out, "%s %s%s%s %s%s", (style & DDL_REPLACING) && !holder ? "create or replace" : "CREATE",
                  object->session                                  ? "TEMPORARY "
                  : property_get(catalog, object->id, "transient") ? "TRANSIENT "
                                                                   : "",
                  subtype ? arena_printf(job->arena, "%s ", subtype) : "", KINDS[object->kind].keyword,
                  holder ? "IF NOT EXISTS " : "", name);
    if (object->kind == KIND_FUNCTION || object->kind == KIND_PROCEDURE) {
        print_routine(job, object, out);
    } else {
        const char *dml = property_get(catalog, object->id, "dml");
        if (kind_has_rows(object->kind) || object->kind == KIND_VIEW)
            print_columns(job, object, style & DDL_RESUMING, out);
        if (object->kind == KIND_STREAM) print_source(job, object, out);
        bool resumed = object->kind == KIND_SEQUENCE && (style & DDL_RESUMING);
        if (resumed) buffer_printf(out, " START = %lld", (long long)sequence_peek(job, object->id));
        options_print(catalog, object, object->kind == KIND_TASK ? "\n    " : " ", resumed ? "START" : "", out);
        print_links(job, object, LINK_FINALIZES, "\n    FINALIZE = ", out);
        print_links(job, object, LINK_AFTER, "\n    AFTER ", out);
        if (condition) buffer_printf(out, "\n    WHEN %s", condition);
        if (body) buffer_printf(out, "\nAS %s", body);
        if (dml) buffer_printf(out, "\nREFRESH USING (%s)", dml);
    }
    buffer_text(out, ";\n");
}

void definition_print_stream(Job *job, const Stream *stream, const char *point, Buffer *out) {
    buffer_printf(out, "create or replace STREAM %s", object_full_name(&job->catalog, stream->object));
    print_source(job, stream->object, out);
    buffer_text(out, point);
    options_print(&job->catalog, stream->object, " ", stream->initial ? "" : "SHOW_INITIAL_ROWS", out);
    buffer_text(out, ";\n");
}

typedef struct {
    Job *job;
    Objects out;
    Map known; // a name, to the objects that have it
    Map done;
} Script;

static void place_once(Script *script, const Object *object);

// An object comes after those that its text names.
static void place_named_in(Script *script, const char *text) {
    SCOPED_ARENA(arena);
    Lexer lexer = {.arena = &arena, .rest = text_of(text ? text : "")};
    for (Token token; (token = lexer_next(&lexer)).kind != TOKEN_END;) {
        const Objects *named =
            token.kind == TOKEN_WORD || token.kind == TOKEN_QUOTED ? map_get(&script->known, token.text) : NULL;
        if (named)
            FOR_EACH (object, *named) place_once(script, *object);
    }
}

static void place_once(Script *script, const Object *object) {
    Job *job = script->job;
    const Catalog *catalog = &job->catalog;
    if (!object || !map_add(&script->done, KEY_OF(object->id))) return;

    for (LinkKind kind = LINK_AFTER; kind <= LINK_FINALIZES; kind++) {
        IdList targets = link_targets(catalog, object->id, kind);
        FOR_EACH (target, targets)
            if (*target != OUTBOX_ID && access_can_see(job, object_get(catalog, *target)))
                place_once(script, object_get(catalog, *target));
    }
    Keys keys = object->kind == KIND_TABLE ? table_keys(catalog, table_load(catalog, object)) : (Keys){0};
    FOR_EACH (key, keys) place_named_in(script, key->target);
    if (object->kind == KIND_STREAM && !stream_is_orphan(catalog, object)) {
        const Object *source = stream_named_source(catalog, object);
        if (source->id != OUTBOX_ID && access_can_see(job, source)) place_once(script, source);
    }
    place_named_in(script, property_get(catalog, object->id, "dml"));
    if (object->kind == KIND_VIEW || object->kind == KIND_FUNCTION || object->kind == KIND_DYNAMIC_TABLE)
        place_named_in(script, property_get(catalog, object->id, "body"));
    PUSH(job->arena, script->out, (Object *)object);
}

Objects definition_order(Job *job, const Object *scope) {
    static const ObjectKind order[] = {
        KIND_ROLE,        KIND_WAREHOUSE,     KIND_INTEGRATION, KIND_VOLUME, KIND_DATABASE, KIND_SCHEMA,
        KIND_FILE_FORMAT, KIND_STAGE,         KIND_SEQUENCE,    KIND_TABLE,  KIND_STREAM,   KIND_VIEW,
        KIND_FUNCTION,    KIND_DYNAMIC_TABLE, KIND_PROCEDURE,   KIND_PIPE,   KIND_TASK};
    Script script = {.job = job};
    Objects all = {0};
    for (int i = 0; i < COUNT_OF(order); i++) {
        Objects objects = visible_objects(job, scope->id, order[i]);
        FOR_EACH (object, objects) {
            if ((*object)->id <= OUTBOX_ID) continue;
            PUSH(job->arena, all, *object);
            Objects **named = (Objects **)map_slot(&script.known, text_of(object_bare_name(job->arena, *object)));
            if (!*named) *named = NEW(job->arena, Objects);
            if (order[i] >= KIND_TABLE && order[i] != KIND_TASK && order[i] != KIND_PIPE)
                PUSH(job->arena, **named, *object);
        }
    }
    FOR_EACH (object, all) place_once(&script, *object);
    map_free(&script.known);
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
            definition_print(job, *object, DDL_QUALIFIED, out);
    }
}
