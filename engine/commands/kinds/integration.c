// Notification, storage and catalog integrations.
#include "store/integration.h"
#include "commands/kinds/common.h"
#include "ingest/stage/bucket.h"

static const OptionSpec OPTIONS[] = {
    {"TYPE", TAKES_CHOICE, NULL, "EMAIL QUEUE WEBHOOK EXTERNAL_STAGE"},
    {"STORAGE_PROVIDER", TAKES_TEXT},
    {"STORAGE_AWS_ROLE_ARN", TAKES_TEXT},
    {"STORAGE_AWS_EXTERNAL_ID", TAKES_TEXT},
    {"STORAGE_ALLOWED_LOCATIONS", TAKES_LIST},
    {"STORAGE_BLOCKED_LOCATIONS", TAKES_LIST},
    {"CATALOG_SOURCE", TAKES_WORD, NULL, "OBJECT_STORE"},
    {"TABLE_FORMAT", TAKES_WORD, NULL, "ICEBERG"},
    {"AZURE_STORAGE_QUEUE_PRIMARY_URI", TAKES_TEXT},
    {"GCP_PUBSUB_SUBSCRIPTION_NAME", TAKES_TEXT},
    {"ENABLED", TAKES_BOOLEAN, "TRUE"},
    {"ALLOWED_RECIPIENTS", TAKES_LIST},
    {"DEFAULT_RECIPIENTS", TAKES_LIST},
    {"DEFAULT_SUBJECT", TAKES_TEXT},
    {"DIRECTION", TAKES_CHOICE, "OUTBOUND", "OUTBOUND INBOUND"},
    {"NOTIFICATION_PROVIDER", TAKES_CHOICE, NULL, "AWS_SNS AZURE_STORAGE_QUEUE AZURE_EVENT_GRID GCP_PUBSUB"},
    {"AWS_SNS_TOPIC_ARN", TAKES_TEXT},
    {"AWS_SNS_ROLE_ARN", TAKES_TEXT},
    {"AZURE_EVENT_GRID_TOPIC_ENDPOINT", TAKES_TEXT},
    {"AZURE_TENANT_ID", TAKES_TEXT},
    {"GCP_PUBSUB_TOPIC_NAME", TAKES_TEXT},
    {"WEBHOOK_URL", TAKES_TEXT},
};

static const char *category_of(Job *job, const Object *integration) {
    const char *subtype = STATE_GET(ObjectState, &job->catalog, integration->id, flavor);
    return subtype ? subtype : INTEGRATION_KIND.default_subtype;
}

static bool options_changed(Job *job, const Object *integration, const Options *given) {
    FOR_EACH (option, *given)
        if (word_in("STORAGE_ALLOWED_LOCATIONS STORAGE_BLOCKED_LOCATIONS", option->name) &&
            integration_subtype(&job->catalog, integration) != INTEGRATION_STORAGE)
            return JOB_FAIL(job, option->at, "%s is only for a STORAGE INTEGRATION", option->name);
    bool relocated =
        option_find(*given, "STORAGE_ALLOWED_LOCATIONS") || option_find(*given, "STORAGE_BLOCKED_LOCATIONS");
    return !relocated || bucket_check_locations(job, integration);
}

static Value attribute(Job *job, const Object *integration, const char *column) {
    return value_string(word_in("category subtype", column) ? category_of(job, integration) : NULL);
}

const Kind INTEGRATION_KIND = {
    .keyword = "INTEGRATION",
    .plural = "INTEGRATIONS",
    .noun = "integration",
    .parent = KIND_ACCOUNT,
    .names = KIND_INTEGRATION,
    KIND_OPTIONS(OPTIONS),
    .privileges = "USAGE",
    .show_columns = "name type category enabled comment created_on:t",
    .description = "property property_type property_value property_default",
    .described_by = BY_PROPERTIES,
    .subtypes = "NOTIFICATION STORAGE CATALOG API",
    .default_subtype = "NOTIFICATION",
    .options_changed = options_changed,
    .attribute = attribute,
    .ddl_rank = DDL_INTEGRATIONS,
};
