// Registers the callbacks with SQLite, and evaluates scalar calls for it.
#include "sql/sqlite/bridge.h"

#include "sql/plan/key_filter.h"
#include "store/cell.h"

void site_fail(Site *site) {
    if (!site->db->failure.code) site->db->failure = *site->job->error;
}

void site_finish_call(sqlite3_context *context, Site *site, bool ok, const Value *result) {
    if (ok) {
        cell_result(context, site->expr->type, result);
    } else {
        site_fail(site);
        sqlite3_result_error(context, "", 0);
    }
    if (site->scratch.used) arena_reset(&site->scratch);
}

void site_read_slots(Site *site, int first, int count, sqlite3_value **cells) {
    for (int i = 0; i < count; i++) cell_read(cells[i], site->leaves.items[first + i]->type, &site->slots[first + i]);
}

static void evaluate(sqlite3_context *context, Site *site) {
    Value result;
    Eval eval = {site->job,     &site->scratch,
                 site->slots,   site->missing ? site->evaluation : ++site->job->evaluations,
                 site->missing, &(int){0}};
    site_finish_call(context, site, expr_eval(&eval, site->expr, &result), &result);
}

// eval(site, leaves…)
static void eval_function(sqlite3_context *context, int count, sqlite3_value **cells) {
    Site *site = site_of(cells[0]);
    site_read_slots(site, 0, count - 1, cells + 1);
    evaluate(context, site);
}

// load(site, first, leaves…) keeps some of the leaves, where there are too many for one call or a source needs them.
static void load_function(sqlite3_context *context, int count, sqlite3_value **cells) {
    Site *site = site_of(cells[0]);
    int first = sqlite3_value_int(cells[1]);
    if (site->missing)
        site->missing[first] = false;
    else if (!first)
        arena_reset(&site->loaded);
    site_read_slots(site, first, count - 2, cells + 2);
    for (int i = first; i < first + count - 2; i++)
        site->slots[i] = value_copy(&site->loaded, site->leaves.items[i]->type, site->slots[i]);
    sqlite3_result_int(context, 0);
}

// eval_loaded(site, loads…)
static void eval_loaded_function(sqlite3_context *context, int count, sqlite3_value **cells) {
    (void)count;
    evaluate(context, site_of(cells[0]));
}

// begin_eval(site) starts an evaluation whose leaves are loaded one by one.
static void begin_function(sqlite3_context *context, int count, sqlite3_value **cells) {
    (void)count;
    Site *site = site_of(cells[0]);
    arena_reset(&site->loaded);
    memset(site->missing, true, (size_t)site->leaves.count);
    site->evaluation = ++site->job->evaluations;
    sqlite3_result_int(context, 0);
}

// wants(site, leaf) evaluates as far as the loaded leaves allow, and tells whether that one is needed. Leaves are
// offered once, from left to right, so one that has several places is taken as long as anything is still missing.
static void wants_function(sqlite3_context *context, int count, sqlite3_value **cells) {
    (void)count;
    Site *site = site_of(cells[0]);
    int leaf = sqlite3_value_int(cells[1]), stopped_at = -1;
    Eval eval = {site->job, &site->scratch, site->slots, site->evaluation, site->missing, &stopped_at};
    if (!expr_eval(&eval, site->expr, &(Value){0}) && stopped_at < 0)
        site_finish_call(context, site, false, NULL);
    else
        sqlite3_result_int(context, stopped_at == leaf || (stopped_at >= 0 && site->leaves.items[leaf]->shared));
}

// may_join(filter, keys…)
static void may_join_function(sqlite3_context *context, int count, sqlite3_value **cells) {
    KeyFilter *filter = (KeyFilter *)site_of(cells[0]);
    Value keys[MOST_FILTERED_KEYS];
    for (int i = 1; i < count && !filter->given_up; i++)
        cell_read(cells[i], filter->columns.items[i - 1]->type, &keys[i - 1]);
    sqlite3_result_int(context, filter->given_up || key_filter_admits(filter, keys));
}

void bridge_register(Db *db) {
    static const struct {
        const char *name;
        int flags;
        void (*function)(sqlite3_context *, int, sqlite3_value **);
    } functions[] = {
        {"eval", SQLITE_DETERMINISTIC, eval_function},
        {"eval_volatile", 0, eval_function},
        {"eval_loaded", 0, eval_loaded_function},
        {"load", 0, load_function},
        {"begin_eval", 0, begin_function},
        {"wants", 0, wants_function},
        {"may_join", 0, may_join_function},
    };
    if (db->has_functions) return;
    db->has_functions = true;
    for (int i = 0; i < COUNT_OF(functions); i++)
        sqlite3_create_function(db->handle, functions[i].name, -1, SQLITE_UTF8 | functions[i].flags, NULL,
                                functions[i].function, NULL, NULL);
    bridge_register_aggregates(db->handle);
    bridge_register_sources(db->handle);
}
