// Which flavor of table takes which options.
#include "source/source.h"

static const struct {
    const char *flavor, *options;
} OWN[] = {
    {"EXTERNAL", "LOCATION PATTERN FILE_FORMAT AUTO_REFRESH REFRESH_ON_CREATE AWS_SNS_TOPIC INTEGRATION PARTITION"},
    {"ICEBERG", "EXTERNAL_VOLUME CATALOG BASE_LOCATION METADATA_FILE_PATH"},
};

bool flavor_check_options(Job *job, const Object *table, Options options, bool altering) {
    const char *flavor = object_flavor(&job->catalog, table);
    FOR_EACH (option, options)
        for (int i = 0; i < COUNT_OF(OWN) && table->kind == KIND_TABLE && option->name; i++) {
            if (word_index(OWN[i].options, (Text){option->name, strcspn(option->name, " ")}) < 0) continue;
            if (!same(flavor, OWN[i].flavor))
                return JOB_FAIL(job, option->at, "%s is only for an %s TABLE", option->name, OWN[i].flavor);
            if (altering && !same(option->name, "AUTO_REFRESH"))
                return JOB_FAIL(job, option->at, "%s cannot be changed once the table exists", option->name);
        }
    return true;
}
