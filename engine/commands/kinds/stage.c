// Stages. ingest/stage/ has their files, and ingest/source/directory.c their directory tables.
#include "commands/kinds/common.h"
#include "ingest/source/source.h"
#include "ingest/stage/place.h"

static const OptionSpec OPTIONS[] = {
    {"URL", TAKES_TEXT},
    {"DIRECTORY", TAKES_LIST},
    {"COPY_OPTIONS", TAKES_LIST},
};

static bool is_internal(Job *job, const Object *stage) {
    return !STATE_GET(StageState, &job->catalog, stage->id, URL);
}

static bool alter(Execution *execution, Object *stage) {
    Job *job = execution->job;
    const AlterStatement *s = &execution->statement->alter;
    if (s->alter == ALTER_REFRESH) return stage_refresh(execution, stage);
    if (option_find(s->options, "URL") && is_internal(job, stage))
        return JOB_FAIL(job, s->at, "an internal stage cannot be given a URL");
    return alter_common(execution, stage);
}

// Its files would be out of reach, or its URL would hide them.
static bool create(Execution *execution) {
    Job *job = execution->job;
    const CreateStatement *s = &execution->statement->create;
    const Object *schema = resolve_parent(job, KIND_STAGE, s->name);
    TRY(schema);
    const Object *old = object_find(&job->catalog, schema->id, KIND_STAGE, name_last(s->name), 0);
    if (old && s->or_alter && !s->temporary && is_internal(job, old) != !option_text(s->options, "URL"))
        return refuse_difference(job, s, "the type (internal, or external with a URL)");
    return create_common(execution);
}

static bool define(Execution *execution, const Creation *made) {
    return !made->source || !is_internal(execution->job, made->source) ||
           JOB_FAIL(execution->job, execution->statement->at, "only an external stage can be cloned by itself");
}

static bool options_changed(Job *job, const Object *stage, const Options *given) {
    const Option *url = option_find(*given, "URL");
    if (url && url->text) TRY(url_check(job, url->text, url->at));
    bool is_new = !property_get(&job->catalog, stage->id, STAGE_VOUCHED); // as a clone is
    if (!is_internal(job, stage) && (is_new || url || option_find(*given, "STORAGE_INTEGRATION")))
        TRY(bucket_settle_stage(job, stage));
    return stage_define(job, stage);
}

static bool cloned(Job *job, const Object *original, const Object *copy, const Map *copies) {
    (void)original;
    (void)copies;
    if (!is_internal(job, copy)) bucket_stage_cloned(job, copy);
    return stage_define(job, copy);
}

static Value stage_attribute(Job *job, const Object *stage, const char *column) {
    const char *url = STATE_GET(StageState, &job->catalog, stage->id, URL);
    if (same(column, "url")) return value_string(url ? url : "");
    if (word_in("has_credentials has_encryption_key", column)) return value_string("N");
    if (same(column, "type"))
        return value_string(
            arena_printf(job->arena, "%s%s", url ? "EXTERNAL" : "INTERNAL", stage->session ? " TEMPORARY" : ""));
    return value_string(!same(column, "directory_enabled")                                     ? NULL
                        : object_find(&job->catalog, stage->id, KIND_TABLE, DIRECTORY_NAME, 0) ? "Y"
                                                                                               : "N");
}

void export_note_url(Export *e, const Object *object, const char *url) {
    if (url)
        export_note(e, object,
                    is_file_url(url) ? "a file:// URL is firnfs-only: put a cloud's in its place"
                                     : "credentials are not kept: add them");
}

// A script could not create a stage with an integration that is missing.
static void print(Job *job, const Object *stage, unsigned style, Buffer *out) {
    bool omits = (style & DDL_ALONE) && bucket_integration_is_missing(job, stage);
    options_print(&job->catalog, stage, " ", omits ? "STORAGE_INTEGRATION" : "", out);
}

static ExportPlan export(Export *e, const Object *stage) {
    if (bucket_integration_is_missing(e->job, stage))
        export_note(e, stage, "its STORAGE_INTEGRATION does not exist, and is left out");
    export_note_url(e, stage, STATE_GET(StageState, &e->job->catalog, stage->id, URL));
    return (ExportPlan){.before_rows = true, .has_files = is_internal(e->job, stage)};
}

const Kind STAGE_KIND = {
    .keyword = "STAGE",
    .plural = "STAGES",
    .noun = "stage",
    .parent = KIND_SCHEMA,
    .names = KIND_STAGE,
    KIND_OPTIONS(OPTIONS),
    .privileges = "USAGE,READ,WRITE",
    .show_columns =
        "created_on:t name database_name schema_name url has_credentials has_encryption_key owner comment region type "
        "cloud notification_channel storage_integration endpoint owner_role_type directory_enabled",
    .description = "parent_property property property_type property_value property_default",
    .described_by = BY_PROPERTIES,
    .create = create,
    .define = define,
    .traits = MAY_BE_CLONED | MAY_BE_TEMPORARY | NAMED_IN_QUERIES,
    .alter = alter,
    .options_changed = options_changed,
    .stays_behind = is_internal,
    .cloned = cloned,
    .attribute = stage_attribute,
    .ddl_rank = DDL_STAGES,
    .print = print,
    .export = export,
    .folder = "stages",
};
