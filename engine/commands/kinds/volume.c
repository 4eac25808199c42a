// External volumes, where Iceberg tables lie.
#include "commands/kinds/common.h"
#include "ingest/source/source.h"

static const OptionSpec OPTIONS[] = {
    {"STORAGE_LOCATIONS", TAKES_LIST},
    {"ALLOW_WRITES", TAKES_BOOLEAN, "TRUE"},
};

static bool options_changed(Job *job, const Object *volume, const Options *given) {
    bool unchanged = !option_find(*given, "STORAGE_LOCATIONS") &&
                     STATE_GET(VolumeState, &job->catalog, volume->id, STORAGE_LOCATIONS);
    return unchanged || volume_define(job, volume);
}

static ExportPlan export(Export *e, const Object *volume) {
    export_note_url(e, volume, volume_url(e->job, volume));
    return (ExportPlan){.before_rows = true};
}

const Kind VOLUME_KIND = {
    .keyword = "EXTERNAL VOLUME",
    .plural = "EXTERNAL VOLUMES",
    .noun = "external volume",
    .parent = KIND_ACCOUNT,
    .names = KIND_VOLUME,
    KIND_OPTIONS(OPTIONS),
    .privileges = "USAGE",
    .show_columns = "name allow_writes comment",
    .description = "parent_property property property_type property_value property_default",
    .described_by = BY_PROPERTIES,
    .options_changed = options_changed,
    .ddl_rank = DDL_VOLUMES,
    .export = export,
};
