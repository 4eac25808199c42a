// Warehouses. pipeline/task/compute.c has what their sizes mean.
#include "commands/kinds/common.h"
#include "pipeline/task/run.h"
#include "pipeline/task/runner.h"

static const OptionSpec OPTIONS[] = {
    {"WAREHOUSE_SIZE", TAKES_SIZE, "XSMALL", .most = SIZE_COUNT - 1},
    {"MAX_CONCURRENCY_LEVEL", TAKES_INTEGER, NULL, NULL, 1, 1024},
    {"WAREHOUSE_TYPE", TAKES_CHOICE, "STANDARD", "STANDARD SNOWPARK-OPTIMIZED"},
    {"AUTO_SUSPEND", TAKES_INTEGER, "600", .most = INT32_MAX},
    {"AUTO_RESUME", TAKES_BOOLEAN, "TRUE"},
    {"INITIALLY_SUSPENDED", TAKES_BOOLEAN, "FALSE"},
    {"MIN_CLUSTER_COUNT", TAKES_INTEGER, "1", NULL, 1, 300},
    {"MAX_CLUSTER_COUNT", TAKES_INTEGER, "1", NULL, 1, 300},
    {"SCALING_POLICY", TAKES_CHOICE, "STANDARD", "STANDARD ECONOMY"},
    {"RESOURCE_MONITOR", TAKES_NAME},
    {"ENABLE_QUERY_ACCELERATION", TAKES_BOOLEAN, "FALSE"},
};

static bool define(Execution *execution, const Creation *made) {
    session_use_warehouse(execution->job->session, made->object->name);
    return true;
}

static bool alter(Execution *execution, Object *warehouse) {
    Job *job = execution->job;
    const AlterStatement *s = &execution->statement->alter;
    if (s->alter == ALTER_SET)
        return access_require(job, warehouse, "MODIFY", s->at) && alter_options(job, s, warehouse);
    if (s->alter != ALTER_RESUME && s->alter != ALTER_SUSPEND) return alter_common(execution, warehouse);
    TRY(access_require(job, warehouse, "OPERATE", s->at));
    STATE_SET(WarehouseState, &job->catalog, warehouse->id, state, s->alter == ALTER_RESUME ? "STARTED" : "SUSPENDED");
    return true;
}

// One that was never created is taken as XSMALL.
static bool use(Job *job, const Object *warehouse, Position at) {
    TRY(!warehouse->id || access_require(job, warehouse, "USAGE", at));
    session_use_warehouse(job->session, warehouse->name);
    return true;
}

static Value warehouse_attribute(Job *job, const Object *warehouse, const char *column) {
    static const char *const sizes[SIZE_COUNT] = {"X-Small",  "Small",    "Medium",   "Large",    "X-Large",
                                                  "2X-Large", "3X-Large", "4X-Large", "5X-Large", "6X-Large"};
    const char *state = STATE_GET(WarehouseState, &job->catalog, warehouse->id, state);
    int running = tasks_running_on(job->firn->tasks, warehouse->name);
    if (same(column, "size"))
        return value_string(
            sizes[MAX(size_index(STATE_OPTION(WarehouseState, &job->catalog, warehouse, WAREHOUSE_SIZE)), 0)]);
    if (same(column, "type"))
        return value_string(STATE_OPTION(WarehouseState, &job->catalog, warehouse, WAREHOUSE_TYPE));
    if (same(column, "is_current")) return value_string(same(warehouse->name, job->session->warehouse) ? "Y" : "N");
    if (same(column, "running")) return value_int(running);
    if (!state)
        state = STATE_OPTION(WarehouseState, &job->catalog, warehouse, INITIALLY_SUSPENDED) ? "SUSPENDED" : "STARTED";
    return same(column, "state") ? value_string(running ? "STARTED" : state) : NULL_VALUE;
}

const Kind WAREHOUSE_KIND = {
    .keyword = "WAREHOUSE",
    .plural = "WAREHOUSES",
    .noun = "warehouse",
    .parent = KIND_ACCOUNT,
    .names = KIND_WAREHOUSE,
    KIND_OPTIONS(OPTIONS),
    .privileges = "USAGE,OPERATE,MONITOR,MODIFY",
    .show_columns = "name state type size min_cluster_count:i max_cluster_count:i started_clusters:i running:i "
                    "queued:i is_default is_current is_interactive auto_suspend:i auto_resume available provisioning "
                    "quiescing other created_on:t resumed_on:t updated_on:t owner comment enable_query_acceleration "
                    "query_acceleration_max_scale_factor:i resource_monitor actives:i pendings:i failed:i suspended:i "
                    "uuid scaling_policy owner_role_type resource_constraint generation",
    .description = "created_on:t name kind",
    .described_by = BY_CONTENTS,
    .traits = IS_IMPLICIT,
    .define = define,
    .alter = alter,
    .use = use,
    .attribute = warehouse_attribute,
    .ddl_rank = DDL_WAREHOUSES,
};
