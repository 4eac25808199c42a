// Streams. session/stream/ keeps their offsets, and commands/statement/create_stream.c makes them.
#include "session/stream/stream.h"
#include "commands/kinds/common.h"
#include "sql/bind/binder.h"
#include "sql/bind/disclosure.h"

static const OptionSpec OPTIONS[] = {
    {"APPEND_ONLY", TAKES_BOOLEAN, "FALSE", .fixed = true},
    {"INSERT_ONLY", TAKES_BOOLEAN, "FALSE", .fixed = true},
    {"SHOW_INITIAL_ROWS", TAKES_BOOLEAN, "FALSE", .fixed = true},
};

static void parse_stream(Parser *p, CreateStatement *s) {
    parse_options(p, &s->options);
    expect(p, "ON");

    s->other_kind = parse_kind(p, false);
    if (s->other_kind == KIND_COUNT) parser_expected(p, "TABLE");
    s->other_subtype = p->subtype;
    s->other = parse_name(p);
    parse_options(p, &s->options);
    s->point = parse_point(p);
    parse_options(p, &s->options);
}

// As in Snowflake, it starts afresh on the cloned table.
static bool cloned(Job *job, const Object *original, const Object *copy, const Map *copies) {
    const Catalog *catalog = &job->catalog;
    Stream *stream = stream_load(catalog, original);
    const Object *twin = map_get(copies, KEY_OF(stream->source));
    if (twin) {
        // A transaction that changes no table leaves its version to the next.
        int64_t offset = catalog->write->tables.count ? catalog->write->version : job->state.version;
        *stream = (Stream){.source = twin->id, .mode = stream->mode, .offset = offset, .renewed = job->now};
        STATE_CLEAR(StreamState, catalog, copy->id, definitions);
        STATE_CLEAR(StreamState, catalog, copy->id, reads);
        property_set(catalog, copy->id, "SHOW_INITIAL_ROWS", NULL);
    }
    stream->object = copy;
    stream_save(catalog, stream);
    return true;
}

static const char *base_tables(Job *job, const Object *stream) {
    IdList tables = link_targets(&job->catalog, stream->id, LINK_FOLLOWS);
    const char *text = "";
    FOR_EACH (id, tables) {
        const Object *table = object_get(&job->catalog, *id);
        if (table && access_can_see(job, table))
            text = arena_printf(job->arena, "%s%s%s", text, *text ? ", " : "", object_full_name(&job->catalog, table));
    }
    return text;
}

static Value stream_attribute(Job *job, const Object *object, const char *column) {
    const Catalog *catalog = &job->catalog;
    const Stream *stream = stream_load(catalog, object);
    const Object *source = stream_named_source(catalog, object);
    if (same(column, "source_type") && source && source->kind == KIND_STAGE) return value_string("Stage");
    if (same(column, "source_type") && source && table_subtype(catalog, source) == TABLE_EXTERNAL)
        return value_string("External Table");
    if (same(column, "base_tables") && source && source->kind == KIND_VIEW)
        return value_string(may_read_definition(job, source) ? base_tables(job, object) : NULL);
    if (word_in("table_name base_tables tableOn", column))
        return value_string(object_is_alive(catalog, source) ? object_full_name(catalog, source)
                                                             : "No privilege or table dropped");
    if (word_in("type kind", column)) return value_string("DELTA");
    if (same(column, "source_type"))
        return value_string(!source                              ? "Table"
                            : source->kind == KIND_VIEW          ? "View"
                            : source->kind == KIND_DYNAMIC_TABLE ? "Dynamic Table"
                                                                 : "Table");
    if (same(column, "stale")) return value_flag(stream_staleness(job, stream));
    if (same(column, "mode"))
        return value_string(stream->mode == INSERT_ONLY   ? "INSERT_ONLY"
                            : stream->mode == APPEND_ONLY ? "APPEND_ONLY"
                                                          : "DEFAULT");
    if (same(column, "stale_after")) return value_int(stream_stale_after(catalog, stream));
    return value_string(same(column, "invalid_reason") ? "N/A" : NULL);
}

static void print(Job *job, const Object *stream, unsigned style, Buffer *out) {
    (void)style;
    definition_print_source(job, stream, out);
    options_print(&job->catalog, stream, " ", "", out);
}

static void dependencies(Job *job, const Object *stream, Dependencies *out) {
    const Object *source = stream_is_orphan(&job->catalog, stream) ? NULL : stream_named_source(&job->catalog, stream);
    if (source) PUSH(job->arena, out->objects, source->id);
}

const Kind STREAM_KIND = {
    .keyword = "STREAM",
    .plural = "STREAMS",
    .noun = "stream",
    .parent = KIND_SCHEMA,
    .names = KIND_TABLE,
    KIND_OPTIONS(OPTIONS),
    .privileges = "SELECT",
    .show_columns = "created_on:t name database_name schema_name owner comment table_name source_type base_tables type "
                    "stale mode stale_after:t invalid_reason owner_role_type",
    .traits = MAY_BE_CLONED | NAMED_IN_QUERIES,
    .parse_create = parse_stream,
    .create = create_stream,
    .cloned = cloned,
    .terse_columns = "tableOn",
    .attribute = stream_attribute,
    .ddl_rank = DDL_STREAMS,
    .print = print,
    .dependencies = dependencies,
    .folder = "streams",
    .files = "changes consume has_data offset head follow until status ctl schema.sql error",
};
