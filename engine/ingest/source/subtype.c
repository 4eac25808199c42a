// Which subtype of table takes which options.
#include "ingest/source/source.h"

static const struct {
    const char *subtype, *options;
} OWN[] = {
    {"EXTERNAL", "LOCATION PATTERN FILE_FORMAT AUTO_REFRESH REFRESH_ON_CREATE AWS_SNS_TOPIC INTEGRATION PARTITION"},
    {"ICEBERG", "EXTERNAL_VOLUME CATALOG BASE_LOCATION METADATA_FILE_PATH"},
};

bool subtype_check_options(Job *job, const Object *table, Options options, bool altering) {
    const char *subtype = object_subtype(&job->catalog, table);
    FOR_EACH (option, options)
        for (int i = 0; i < COUNT_OF(OWN) && table->kind == KIND_TABLE && option->name; i++) {
            if (word_index(OWN[i].options, (Text){option->name, strcspn(option->name, " ")}) < 0) continue;
            if (!same(subtype, OWN[i].subtype))
                return JOB_FAIL(job, option->at, "%s is only for an %s TABLE", option->name, OWN[i].subtype);
            if (altering && !same(option->name, "AUTO_REFRESH"))
                return JOB_FAIL(job, option->at, "%s cannot be changed once the table exists", option->name);
        }
    return true;
}
