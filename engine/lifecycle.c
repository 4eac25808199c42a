// Puts the engine together.
#include "engine.h"

#include "base/scheduler.h"
#include "commands/describe/show.h"
#include "commands/statement/statement.h"
#include "commands/transfer/migration.h"
#include "commands/transfer/transfer.h"
#include "frontends/file/ctl.h"
#include "frontends/file/failed_close.h"
#include "frontends/file/feed.h"
#include "frontends/file/maintenance.h"
#include "frontends/file/modified.h"
#include "frontends/file/session_dir.h"
#include "frontends/file/shared_text.h"
#include "frontends/file/size.h"
#include "frontends/file/upload.h"
#include "ingest/source/source.h"
#include "ingest/stage/delivery.h"
#include "ingest/stage/stage.h"
#include "ingest/stage/watch.h"
#include "pipeline/alert/alert.h"
#include "pipeline/dynamic/dynamic.h"
#include "pipeline/event/event.h"
#include "pipeline/schedule/compactor.h"
#include "pipeline/script/function.h"
#include "pipeline/task/define.h"
#include "pipeline/task/outbox.h"
#include "pipeline/task/runner.h"
#include "session/client/registry.h"
#include "session/housekeeper.h"
#include "session/lock.h"
#include "session/option.h"
#include "session/system_job.h"

#include <fcntl.h>
#include <unistd.h>

static const FunctionFamily *const FAMILIES[] = {
    &LOGIC_FUNCTIONS,         &NUMBER_FUNCTIONS,       &DECFLOAT_FUNCTIONS,   &STRING_FUNCTIONS,
    &COLLATION_FUNCTIONS,     &SIMILARITY_FUNCTIONS,   &NETWORK_FUNCTIONS,    &PATTERN_FUNCTIONS,
    &DATE_FUNCTIONS,          &CONVERSION_FUNCTIONS,   &JSON_FUNCTIONS,       &ARRAY_FUNCTIONS,
    &LAMBDA_FUNCTIONS,        &STRUCTURED_FUNCTIONS,   &MAP_FUNCTIONS,        &VECTOR_FUNCTIONS,
    &XML_FUNCTIONS,           &HASH_FUNCTIONS,         &KEY_FUNCTIONS,        &CIPHER_FUNCTIONS,
    &COMPRESSION_FUNCTIONS,   &AGGREGATE_FUNCTIONS,    &COLLECTING_FUNCTIONS, &SKETCH_FUNCTIONS,
    &BITMAP_FUNCTIONS,        &WINDOW_FUNCTIONS,       &CONTEXT_FUNCTIONS,    &ROLE_FUNCTIONS,
    &TASK_FUNCTIONS,          &NOTIFICATION_FUNCTIONS, &PATH_FUNCTIONS,       &INFERENCE_FUNCTIONS,
    &CATALOG_FUNCTIONS,       &GOVERNANCE_FUNCTIONS,   &PIPE_FUNCTIONS,       &EVENT_FUNCTIONS,
    &ICEBERG_FUNCTIONS,       &TRANSFER_FUNCTIONS,     &TABLE_FUNCTIONS,      &LOAD_FUNCTIONS,
    &TASK_HISTORY_FUNCTIONS,  &DYNAMIC_FUNCTIONS,      &PROFILE_FUNCTIONS,    &VALIDATION_FUNCTIONS,
    &QUERY_HISTORY_FUNCTIONS, &ALERT_FUNCTIONS};

static const Upcalls UPCALLS = {statement_execute, bind_staged, bind_guest, ctl_run, session_dir_lend};

static const char LEFT_OUT[] =
    "\n\n## Left out\n\n"
    "| Family | Such as |\n"
    "|---|---|\n"
    "| Geospatial | ST_DISTANCE, H3_LATLNG_TO_CELL, TO_GEOGRAPHY |\n"
    "| AI, machine learning and classification | AI_COMPLETE, SNOWFLAKE.CORTEX.SENTIMENT, PROMPT, SYSTEM$CLASSIFY |\n"
    "| Of types that firnfs lacks | TO_FILE, FL_GET_SIZE, TO_IPADDRESS |\n"
    "| Data metrics, differential privacy and semantic views | SNOWFLAKE.CORE.NULL_COUNT, DP_INTERVAL_LOW, AGG |\n"
    "| Credits, storage and micro-partitions | WAREHOUSE_METERING_HISTORY, SYSTEM$CLUSTERING_INFORMATION |\n"
    "| Accounts, networks, replication, sharing and applications | SYSTEM$ALLOWLIST, CURRENT_IP_ADDRESS, "
    "GET_PRESIGNED_URL |\n"
    "| Records that firnfs does not keep | LOGIN_HISTORY, NOTIFICATION_HISTORY, EXTERNAL_TABLE_FILES, "
    "GET_OBJECT_REFERENCES |\n"
    "| Snowflake's plans, traces and simulated contexts | SYSTEM$EXPLAIN_PLAN_JSON, SYSTEM$ADD_EVENT, POLICY_CONTEXT "
    "|\n";

bool firn_functions(const FirnCall *call, Buffer *out) {
    (void)call;
    buffer_text(out, "# Functions\n\nThis list is made from the table of functions; a mount has it as `functions.md`. "
                     "Any other is refused by name.");
    SCOPED_MAP(listed);
    for (int i = 0; i < COUNT_OF(FAMILIES); i++) {
        SCOPED_ARENA(arena);
        if (!i || !same(FAMILIES[i]->title, FAMILIES[i - 1]->title))
            buffer_printf(out, "\n\n## %s\n", FAMILIES[i]->title);
        size_t line = 0; // where this family's latest line starts, once it has one
        for (const Function *function = FAMILIES[i]->functions; function < FAMILIES[i]->functions + FAMILIES[i]->count;
             function++) {
            Texts names = text_split(&arena, text_of(function->names), text_of(","), false);
            FOR_EACH (name, names) {
                if ((function->flags & INTERNAL) || !map_add(&listed, *name)) continue;
                bool fits = line && out->size - line + name->size <= 116;
                if (!fits) line = out->size;
                buffer_printf(out, "%c`%.*s`", fits ? ' ' : '\n', (int)name->size, name->data);
            }
        }
    }
    buffer_text(out, LEFT_OUT);
    return true;
}

static void load_account_parameters(Firn *firn, Db *db) {
    SCOPED_ARENA(arena);
    const Catalog *catalog = &(Catalog){db, &arena, NULL};
    Properties properties = property_list(catalog, ACCOUNT_ID);
    Properties timeouts = property_by_warehouse(catalog, "STATEMENT_TIMEOUT_IN_SECONDS");
    FOR_EACH (timeout, timeouts)
        PUSH(&arena, properties,
             (Property){arena_printf(&arena, WAREHOUSE_TIMEOUT "%s", timeout->key), timeout->value});
    Properties cases = property_by_container(catalog, "QUOTED_IDENTIFIERS_IGNORE_CASE");
    FOR_EACH (setting, cases)
        PUSH(&arena, properties, (Property){arena_printf(&arena, QUOTED_CASE_IN "%s", setting->key), setting->value});
    LOCKED(&firn->mutex);
    map_free_with(&firn->parameters, free);
    FOR_EACH (property, properties) parameters_set(&firn->parameters, property->key, property->value);
    const char *name = "TOTAL_QUERY_MEMORY_IN_KB", *kilobytes = map_get(&firn->parameters, text_of(name));
    firn->memory.limit = (size_t)strtoll(kilobytes ? kilobytes : option_default(name), NULL, 10) << 10;
}

static void committing(void *firn, Write *write) {
    modified_record(write, clock_now(&((Firn *)firn)->clock));
}

static void committed(void *context, const Write *write, bool crowded) {
    Firn *firn = context;
    firn->journal.counters[COUNT_COMMITS]++;
    if (write->defines || write->objects.count) firn->defined = write->serial;
    firn->crowded = crowded;
    if (crowded) housekeeper_note_crowding(firn->housekeeper);
    if (write->defines || ids_contain(write->objects, ACCOUNT_ID)) load_account_parameters(firn, write->db);
    tasks_committed(firn->tasks, write);
    dynamics_committed(firn, write);
    alerts_committed(firn, write);
    deliveries_committed(firn, write);
    sources_committed(firn, write);
}

static void migrate(void *firn, Db *db) {
    migrate_definitions(firn, db);
}

static bool prepare(Job *job, int64_t unused) {
    (void)unused;
    TRY(job_read(job));
    if (!object_get(&job->catalog, ACCOUNT_ID)) {
        TRY(job_write(job));
        access_create_account(job);
        outbox_create(job);
    }
    load_account_parameters(job->firn, job->catalog.db);
    return job->firn->read_only || (streams_keep_missing_meanings(job, ACCOUNT_ID) && stages_tidy(job, true));
}

Firn *firn_open(const FirnOptions *options, Error *error) {
    db_initialize();
    Firn *firn = memory_alloc(sizeof *firn);
    firn->read_only = options->read_only;
    firn->mountpoint = options->mountpoint;
    firn->owner_uid = getuid();
    firn->directory = options->directory;
    firn->safe_csv = options->safe_csv;
    firn->mappings = options->mappings;
    firn->watches = watches_new(firn);
    firn->events = events_new();
    firn->uploads = uploads_new();
    firn->failed_closes = failed_closes_open(options->directory, !options->read_only);
    firn->sizes = sizes_new();
    firn->feeds = open_feeds_new();
    firn->texts = shared_texts_new();
    firn->registry = registry_new();
    firn->upcalls = &UPCALLS;
    mutex_init(&firn->mutex, LOCK_ENGINE);
    mutex_init(&firn->planning, LOCK_PLANNING);
    mutex_init(&firn->delivering, LOCK_DELIVERIES);
    turnstile_init(&firn->large_queries);
    zones_init(&firn->zones);
    journal_init(&firn->journal);
    firn->journal.to_stderr = options->log_to_stderr;
    for (int i = 0; i < COUNT_OF(FAMILIES); i++) functions_register(&firn->functions, FAMILIES[i]);
    firn->counts_calls = options->count_calls;
    firn->locks = locks_new();
    firn->tasks = tasks_new(firn);
    session_dirs_start(firn);
    StoreOptions store = {.directory = options->directory,
                          .read_only = options->read_only,
                          .relaxed_sync = options->relaxed_sync,
                          .manual_clock = options->manual_clock,
                          .committing = committing,
                          .committed = committed,
                          .migrate = migrate,
                          .wants_upkeep = compactor_ask,
                          .context = firn,
                          .memory = &firn->memory,
                          .unlocked = options->unlocked,
                          .beside_mount = options->unlocked && firn_holder(options->directory),
                          .segment_rows = options->segment_rows};
    if ((firn->store = store_open(&store, &firn->clock, error)))
        journal_open(&firn->journal, options->directory, !options->read_only);
    bool ok = firn->store &&
              (((firn->scheduler = scheduler_start(&firn->clock, firn)) &&
                (firn->housekeeper = housekeeper_start(firn, sessions_expire))) ||
               FAIL(error, EAGAIN, "cannot start a thread")) &&
              system_job_run(firn, prepare, 0, NULL, error);
    if (ok)
        housekeeper_drop_temporaries(firn->housekeeper, 0);
    else
        firn_close(firn);
    return ok ? firn : NULL;
}

void firn_start(Firn *firn) {
    maintenance_start(firn);
}

void firn_settle(Firn *firn) {
    CLEANUP(waiter_destroy) Waiter waiter;
    waiter_init(&waiter);
    scheduler_settle(firn->scheduler, &waiter, &(Error){0});
}

void firn_stop(Firn *firn) {
    if (firn->stopped || !firn->scheduler) return;
    system_jobs_stop(firn);
    watches_stop(firn->watches);
    tasks_stop(firn->tasks);
    sessions_abandon(firn);
    scheduler_stop(firn->scheduler);
}

void firn_close(Firn *firn) {
    firn_stop(firn);
    session_dirs_free(firn->dirs);
    if (firn->housekeeper) {
        events_store(firn, NULL);
        maintenance_save_clock(firn, &(Error){0});
    }
    housekeeper_stop(firn->housekeeper);
    scheduler_free(firn->scheduler);
    buffer_free(&firn->upkeep);
    if (firn->store) store_close(firn->store);
    tasks_free(firn->tasks);
    watches_free(firn->watches);
    events_free(firn->events);
    uploads_free(firn->uploads);
    failed_closes_free(firn->failed_closes);
    sizes_free(firn->sizes);
    open_feeds_free(firn->feeds);
    registry_free(firn->registry);
    shared_texts_free(firn->texts);
    locks_free(firn->locks);
    functions_free(&firn->functions);
    map_free_with(&firn->parameters, free);
    map_free(&firn->sessions);
    map_free(&firn->system_jobs);
    journal_free(&firn->journal);
    zones_free(&firn->zones);
    free(firn);
}

bool firn_is_store(const char *directory) {
    SCOPED_ARENA(arena);
    return access(arena_printf(&arena, "%s/" STORE_DATABASE, directory), F_OK) == 0 || firn_holder(directory);
}

int firn_holder(const char *directory) {
    SCOPED_ARENA(arena);
    struct flock lock = {.l_type = F_WRLCK};
    int descriptor = open(arena_printf(&arena, "%s/" STORE_LOCK, directory), O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) return 0;
    bool held = fcntl(descriptor, F_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
    close(descriptor);
    return held ? MAX(lock.l_pid, 1) : 0;
}
