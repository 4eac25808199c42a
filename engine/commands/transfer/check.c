// `firnfs check`. It only reads, and may run beside a mount.
#include "store/check.h"
#include "engine.h"
#include "pipeline/dynamic/dynamic.h"
#include "session/system_job.h"

typedef struct {
    FirnVisit report;
    void *context;
    int faults;
} Check;

static void add_fault(void *context, const char *fault) {
    Check *check = context;
    check->report(check->context, fault);
    check->faults++;
}

static bool compare_dynamic_tables(Job *job, Check *check) {
    TRY(job_read(job));
    Objects tables = object_list_stored(&job->catalog);
    FOR_EACH (item, tables) {
        const Object *table = *item;
        if (table->kind != KIND_DYNAMIC_TABLE || !object_is_alive(&job->catalog, table)) continue;
        if (dynamic_is_wrong(job, table))
            add_fault(check, arena_printf(job->arena, "dynamic table %s differs from its query at its data time",
                                          object_full_name(&job->catalog, table)));
        // A query that fails proves nothing, unless it is the store that failed.
        if (db_failure_code(job->catalog.db) != EIO) db_clear_failure(job->catalog.db);
        TRY(job_check(job));
    }
    return true;
}

// Queries need the whole engine.
static bool check_dynamic_tables(Check *check, const char *directory, Error *error) {
    Firn *firn = firn_open(&(FirnOptions){directory, .read_only = true, .manual_clock = true, .unlocked = true}, error);
    TRY(firn);
    CLEANUP(waiter_destroy) Waiter waiter;
    waiter_init(&waiter);
    Job job;
    system_job_start(&job, firn, AS_ADMINISTRATOR, &waiter, error);
    bool ok = system_job_finish(&job, compare_dynamic_tables(&job, check));
    firn_close(firn);
    return ok;
}

bool firn_check(const char *directory, FirnVisit report, void *context, Error *error) {
    Check check = {report, context};
    bool has_dynamic_tables;
    TRY(store_check(directory, firn_holder(directory), add_fault, &check, &has_dynamic_tables, error));
    // The engine trusts the catalog, so it is not opened on one that is damaged.
    return check.faults || !has_dynamic_tables || check_dynamic_tables(&check, directory, error);
}
