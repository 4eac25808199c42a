// Tables, with their subtypes. statement/ has the work of creating and altering them, and ingest/source/ that of the
// subtypes.
#include "base/value/iceberg_type.h"
#include "commands/kinds/common.h"
#include "ingest/source/source.h"
#include "sql/bind/binder.h"
#include "store/computed.h"
#include "store/feed.h"

static const OptionSpec OPTIONS[] = {
    {"STAGE_FILE_FORMAT", TAKES_FORMAT},
    {"STAGE_COPY_OPTIONS", TAKES_LIST},
    {"LOCATION", TAKES_LOCATION},
    {"PARTITION BY", TAKES_CLAUSE},
    {"BASE_LOCATION", TAKES_TEXT},
    {"METADATA_FILE_PATH", TAKES_TEXT},
    {"ENABLE_SCHEMA_EVOLUTION", TAKES_BOOLEAN},
};

void table_parse_create(Parser *p, CreateStatement *s) {
    parse_options(p, &s->options);
    p->iceberg = same(s->subtype, "ICEBERG");
    if (looking_at(p, "(")) parse_table_columns(p, (TableElements){s->subtype, &s->columns, &s->keys});
    p->iceberg = false;
    parse_options(p, &s->options);
}

static void parse(Parser *p, CreateStatement *s) {
    table_parse_create(p, s);
    if ((s->like = !s->columns.count && accept_words(p, "LIKE"))) {
        s->other = parse_name(p);
        parse_options(p, &s->options);
    } else if ((s->template = !s->columns.count && accept_words(p, "USING TEMPLATE"))) {
        if (same(s->subtype, "EXTERNAL"))
            parser_fail(p, s->at, "USING TEMPLATE is not supported for an external table");
        parse_query_body(p, s);
        parse_options(p, &s->options);
    } else if (accept_words(p, "AS")) {
        parse_query_body(p, s);
    } else if (!s->columns.count && !s->subtype) {
        parser_expected(p, "columns, LIKE, CLONE or AS");
    }
}

static bool only_comments(const AlterStatement *s) {
    return s->alter == ALTER_COLUMNS && s->edits.count == 1 && s->edits.items[0].kind == EDIT_COMMENT;
}

bool alter_column_comment(Execution *execution, Object *object) {
    const AlterStatement *s = &execution->statement->alter;
    if (!only_comments(s)) return alter_common(execution, object);
    return object_require_owner(execution->job, object, s->target.name.at) && alter_table(execution, object);
}

static bool alter(Execution *execution, Object *table) {
    Job *job = execution->job;
    const AlterStatement *s = &execution->statement->alter;
    TableSubtype subtype = table_subtype(&job->catalog, table);
    bool mirror = object_is_mirror(&job->catalog, table), refreshes = s->alter == ALTER_REFRESH;
    if (s->alter == ALTER_SET || s->alter == ALTER_RENAME || s->alter == ALTER_SWAP ||
        (refreshes && (!mirror || s->options.count)))
        return alter_common(execution, table);
    TRY(object_require_owner(job, table, s->target.name.at));
    if (refreshes) return (subtype == TABLE_EXTERNAL ? external_refresh : iceberg_refresh)(execution, table);
    if (!only_comments(s) && (mirror || subtype == TABLE_EVENT))
        return JOB_FAIL(job, s->at, "changing the columns of an %s TABLE is not supported",
                        object_subtype(&job->catalog, table));
    return alter_table(execution, table);
}

static bool options_changed(Job *job, const Object *table, const Options *given) {
    return subtype_check_options(job, table, *given, true) && check_file_format(job, table);
}

static bool before_bequest(Job *job, const Object *table) {
    if (table_subtype(&job->catalog, table) == TABLE_EXTERNAL)
        STATE_SET(ExternalState, &job->catalog, table->id, AUTO_REFRESH, "FALSE");
    return true;
}

// As in Snowflake, files are not cloned, nor what follows them.
static bool stays_behind(Job *job, const Object *table) {
    return object_is_mirror(&job->catalog, table);
}

static bool cloned(Job *job, const Object *original, const Object *copy, const Map *copies) {
    (void)original;
    (void)copies;
    return table_subtype(&job->catalog, copy) != TABLE_ICEBERG || iceberg_define(job, copy);
}

Value table_attribute(Job *job, const Object *table, const char *column) {
    const Catalog *catalog = &job->catalog;
    bool transient = STATE_GET(ObjectState, catalog, table->id, transient);
    const char *cluster = property_get(catalog, table->id, "CLUSTER BY");
    if (same(column, "rows")) return value_int(mark_at(catalog, table->id, LATEST).row_count);
    if (same(column, "last_altered")) return value_int(mark_at(catalog, table->id, LATEST).time);
    if (same(column, "kind")) return value_string(table->session ? "TEMPORARY" : transient ? "TRANSIENT" : "TABLE");
    const char *subtype = object_subtype(catalog, table);
    if (same(column, "subtype")) return value_string(subtype);
    if (same(column, "enable_schema_evolution"))
        return value_string(STATE_GET(TableState, catalog, table->id, ENABLE_SCHEMA_EVOLUTION) ? "Y" : "N");
    if (word_in("is_external is_event is_iceberg", column))
        return value_string(word_in(column + strlen("is_"), subtype) ? "Y" : "N");
    if (same(column, "table_type"))
        return value_string(word_in("EXTERNAL EVENT", subtype) ? arena_printf(job->arena, "%s TABLE", subtype)
                            : table->session                   ? "TEMPORARY TABLE"
                                                               : "BASE TABLE");
    return same(column, "cluster_by") ? value_string(cluster ? arena_printf(job->arena, "LINEAR(%s)", cluster) : "")
                                      : NULL_VALUE;
}

static void print_key(const Table *table, const Key *key, Buffer *out) {
    if (key->name) {
        buffer_text(out, "CONSTRAINT ");
        name_print(out, key->name);
        buffer_char(out, ' ');
    }
    buffer_text(out, key_kind_name(key->kind));
    FOR_EACH (index, key->columns) {
        buffer_text(out, index == key->columns.items ? " (" : ", ");
        name_print(out, table->columns.items[*index].name);
    }
    buffer_printf(out, ")%s%s", key->target ? " REFERENCES " : "", key->target ? key->target : "");
}

static void print_computed(const Table *table, Buffer *out) {
    const char *before = " (\n    ";
    FOR_EACH (column, table->columns) {
        if (!column->fallback) continue;
        buffer_text(out, before);
        name_print(out, column->name);
        buffer_printf(out, " %s AS (%s)", TYPE_NAME(column->type), column->fallback);
        before = ",\n    ";
    }
    if (*before == ',') buffer_text(out, "\n)");
}

static void print_elements(Job *job, const Table *table, unsigned style, Buffer *out) {
    Keys keys = table_keys(&job->catalog, table);
    Columns shown = table_shown_columns(&job->catalog, table);
    FOR_EACH (column, shown) {
        buffer_text(out, column == shown.items ? " (\n    " : ",\n    ");
        if (style & DDL_RESUMING) column->start = column->next;
        // A table from an earlier version may have more decimals than CREATE ICEBERG TABLE takes.
        if (table_subtype(&job->catalog, table->object) == TABLE_ICEBERG) column->type = type_in_iceberg(column->type);
        print_column(column, true, out);
    }
    FOR_EACH (key, keys) {
        buffer_text(out, ",\n    ");
        print_key(table, key, out);
    }
    buffer_text(out, "\n)");
}

static void print(Job *job, const Object *object, unsigned style, Buffer *out) {
    const Table *table = table_load(&job->catalog, object);
    TableSubtype subtype = table_subtype(&job->catalog, object);
    if (subtype == TABLE_EXTERNAL) print_computed(table, out);
    if (subtype != TABLE_EVENT && !object_is_mirror(&job->catalog, object)) print_elements(job, table, style, out);
    options_print(&job->catalog, object, " ", style & DDL_ORDINARY ? "EXTERNAL_VOLUME CATALOG BASE_LOCATION" : "", out);
}

// A foreign key's target is kept as a table's name, and then perhaps its columns in parentheses.
static bool parse_target(Job *job, const char *target, Name *table) {
    Lexer lexer = {.arena = job->arena, .rest = text_of(target)};
    Token token = lexer_next(&lexer);
    while (token.kind != TOKEN_END && !token_is(&token, "(")) token = lexer_next(&lexer);
    size_t size = token.kind == TOKEN_END ? strlen(target) : (size_t)(token.source.data - target);
    return parse_only_name(job->arena, (Text){target, size}, table, job->error);
}

static void bind_defaults(Job *job, const Table *table) {
    Binder binder;
    binder_start(&binder, job);
    binder.describing = true;
    FOR_EACH (column, table->columns)
        if (column->fallback) bind_default(&binder, table, column);
}

static void dependencies(Job *job, const Object *table, Dependencies *out) {
    (void)out;
    Keys keys = table_keys(&job->catalog, table_load(&job->catalog, table));
    Name target;
    FOR_EACH (key, keys)
        if (key->target && parse_target(job, key->target, &target)) resolve(job, KIND_TABLE, target);
    if (table_subtype(&job->catalog, table) == TABLE_EXTERNAL)
        external_dependencies(job, table);
    else if (object_is_mirror(&job->catalog, table))
        iceberg_dependencies(job, table);
    else
        bind_defaults(job, table_load(&job->catalog, table));
}

static bool has_format_option(Job *job, const Object *table, const char *name) {
    const char *format = STATE_GET(TableState, &job->catalog, table->id, STAGE_FILE_FORMAT);
    Options options = {0};
    return format && parse_only_options(job->arena, format, &options, &(Error){0}) && option_find(options, name);
}

static ExportPlan export(Export *e, const Object *table) {
    const Catalog *catalog = &e->job->catalog;
    bool own = export_holds_own_rows(catalog, table);
    if (table_subtype(catalog, table) == TABLE_EVENT)
        export_note(e, table, "its rows are not carried over, since an event table takes no INSERT");
    if (has_format_option(e->job, table, "DECIMAL_SEPARATOR"))
        export_note(e, table, "DECIMAL_SEPARATOR is firnfs-only: take it out");
    if (feeds_of(catalog, table->id, NULL).count)
        export_note(e, table, "its feeds are firnfs-only; in Snowflake, use Snowpipe Streaming's channels");
    return (ExportPlan){.before_rows = !object_is_mirror(catalog, table), .has_rows = own, .has_files = own};
}

const Kind TABLE_KIND = {
    .keyword = "TABLE",
    .plural = "TABLES",
    .noun = "table",
    .parent = KIND_SCHEMA,
    .names = KIND_TABLE,
    KIND_OPTIONS(OPTIONS),
    .privileges = "SELECT,INSERT,UPDATE,DELETE,TRUNCATE,REFERENCES,EVOLVE SCHEMA",
    .show_columns = "created_on:t name database_name schema_name kind comment cluster_by rows:i bytes:i owner "
                    "retention_time automatic_clustering change_tracking search_optimization "
                    "search_optimization_progress:i search_optimization_bytes:i is_external enable_schema_evolution "
                    "owner_role_type is_event is_hybrid is_iceberg is_dynamic is_immutable is_interactive",
    .subtypes = "EXTERNAL EVENT ICEBERG",
    .traits = HAS_ROWS | HAS_COLUMNS | IS_RETAINED | MAY_BE_TEMPORARY | MAY_BE_CLONED | NAMED_IN_QUERIES,
    .parse_create = parse,
    .parse_alter = parse_table_action,
    .create = create_table,
    .alter = alter,
    .options_changed = options_changed,
    .before_bequest = before_bequest,
    .stays_behind = stays_behind,
    .cloned = cloned,
    .attribute = table_attribute,
    .ddl_rank = DDL_TABLES,
    .print = print,
    .dependencies = dependencies,
    .export = export,
    .folder = "tables",
};
