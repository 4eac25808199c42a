#include "sql/bridge.h"

#include "store/cell.h"

void site_fail(Site *site) {
    if (!site->db->failure.code) site->db->failure = *site->job->error;
}

static void finish_call(sqlite3_context *context, Site *site, bool ok, const Value *result) {
    if (ok) {
        cell_result(context, site->expr->type, result);
    } else {
        site_fail(site);
        sqlite3_result_error(context, "", 0);
    }
    if (site->scratch.used) arena_reset(&site->scratch);
}

static void read_slots(Site *site, int first, int count, sqlite3_value **cells) {
    for (int i = 0; i < count; i++) cell_read(cells[i], site->leaves.items[first + i]->type, &site->slots[first + i]);
}

static void evaluate(sqlite3_context *context, Site *site) {
    Value result;
    finish_call(context, site, expr_eval(&(Eval){site->job, &site->scratch, site->slots}, site->expr, &result),
                &result);
}

// eval(site, leaves…)
static void eval_function(sqlite3_context *context, int count, sqlite3_value **cells) {
    Site *site = site_of(cells[0]);
    read_slots(site, 0, count - 1, cells + 1);
    evaluate(context, site);
}

// load(site, first, leaves…) keeps some of the leaves, where there are too many for one call or a source needs them.
static void load_function(sqlite3_context *context, int count, sqlite3_value **cells) {
    Site *site = site_of(cells[0]);
    int first = sqlite3_value_int(cells[1]);
    if (!first) arena_reset(&site->loaded);
    read_slots(site, first, count - 2, cells + 2);
    for (int i = first; i < first + count - 2; i++)
        site->slots[i] = value_copy(&site->loaded, site->leaves.items[i]->type, site->slots[i]);
    sqlite3_result_int(context, 0);
}

// eval_loaded(site, loads…)
static void eval_loaded_function(sqlite3_context *context, int count, sqlite3_value **cells) {
    (void)count;
    evaluate(context, site_of(cells[0]));
}

// One group or frame. Its rows are kept only where they must be sorted, made distinct, or dropped from the front.
typedef struct {
    Site *site;
    Accumulator state;
    Arena arena;
    LIST(Value *) rows;
    int first;
    bool stale, settled;
    Value result;
    Arena result_arena;
} Group;

static void accumulator_clear(Accumulator *state) {
    buffer_free(&state->buffer);
    buffer_free(&state->other);
    arena_free(&state->arena);
    *state = (Accumulator){0};
}

static bool feed(Site *site, Accumulator *state, Value *row) {
    const Function *function = site->expr->function;
    int own = site->expr->details->own;
    for (int i = 0; i < own && !(function->flags & TAKES_NULL); i++)
        if (row[i].null) return true;
    Call call = {
        .job = site->job, .arena = &site->scratch, .expr = site->expr, .args = row, .count = own, .tag = function->tag};
    return function->step(&call, state) || error_locate(site->job->error, site->expr->at);
}

// SQLite aligns its memory to 8 bytes, and a Value needs 16.
static Group *group_of(sqlite3_context *context, bool create) {
    Group **slot = sqlite3_aggregate_context(context, create ? (int)sizeof(Group *) : 0);
    if (slot && !*slot && create) *slot = memory_alloc(sizeof(Group));
    return slot ? *slot : NULL;
}

static void aggregate_step(sqlite3_context *context, int count, sqlite3_value **cells) {
    Group *group = group_of(context, true);
    if (!group) {
        sqlite3_result_error_nomem(context);
        return;
    }
    if (!group->site) group->site = site_of(cells[0]);
    Site *site = group->site;
    const CallDetails *details = site->expr->details;
    read_slots(site, 0, count - 1, cells + 1);
    group->settled = false;
    if (details->distinct || details->within || details->start != BOUND_START) {
        Value *row = NEW_ARRAY(&group->arena, Value, count - 1);
        for (int i = 0; i < count - 1; i++)
            row[i] = value_copy(&group->arena, site->leaves.items[i]->type, site->slots[i]);
        PUSH(&group->arena, group->rows, row);
        group->stale = true;
    } else if (!feed(site, &group->state, site->slots)) {
        finish_call(context, site, false, NULL);
    }
    if (site->scratch.used) arena_reset(&site->scratch);
}

static void aggregate_inverse(sqlite3_context *context, int count, sqlite3_value **cells) {
    (void)count, (void)cells;
    Group *group = group_of(context, false);
    if (!group) return;
    group->first++;
    group->stale = true;
    group->settled = false;
}

static int compare_rows(const void *one, const void *other, void *context) {
    const Expr *call = context;
    for (int i = 0; i < call->details->within; i++) {
        int column = call->details->own + i;
        const Value *a = &(*(Value *const *)one)[column], *b = &(*(Value *const *)other)[column];
        Direction direction = call->details->directions.items[i];
        if (a->null != b->null) return a->null == direction.nulls_first ? -1 : 1;
        int order = a->null ? 0 : value_compare(call->args.items[column]->type, a, b);
        if (order) return direction.descending ? -order : order;
    }
    return 0;
}

static bool replay(Group *group) {
    Site *site = group->site;
    const CallDetails *details = site->expr->details;
    SCOPED_ARENA(arena);
    SCOPED_MAP(seen);
    SCOPED_BUFFER(key);
    size_t count = (size_t)(group->rows.count - group->first);
    Value **rows = group->rows.items + group->first;
    if (details->within) {
        rows = memcpy(NEW_ARRAY(&arena, Value *, count), rows, count * sizeof(Value *));
        qsort_r(rows, count, sizeof(Value *), compare_rows, site->expr);
    }
    accumulator_clear(&group->state);
    for (size_t row = 0; row < count; row++) {
        key.size = 0;
        for (int i = 0; i < details->own && details->distinct; i++)
            value_key(&key, site->leaves.items[i]->type, &rows[row][i]);
        if (!details->distinct || map_add(&seen, text_in(&key))) TRY(feed(site, &group->state, rows[row]));
    }
    group->stale = false;
    return true;
}

// A group with no rows gives NULL here; the emitter supplies what the function gives for none.
static void aggregate_value(sqlite3_context *context) {
    Group *group = group_of(context, false);
    if (!group) return;
    Site *site = group->site;
    bool ok = !site->db->failure.code;
    if (ok && !group->settled) {
        arena_reset(&group->result_arena);
        Call call = {.job = site->job,
                     .arena = &group->result_arena,
                     .expr = site->expr,
                     .tag = site->expr->function->tag,
                     .result = &group->result};
        ok = (!group->stale || replay(group)) &&
             (site->expr->function->finish(&call, &group->state) || error_locate(site->job->error, site->expr->at));
        group->settled = ok;
    }
    finish_call(context, site, ok, &group->result);
}

static void aggregate_final(sqlite3_context *context) {
    aggregate_value(context);
    Group *group = group_of(context, false);
    if (!group) return;
    accumulator_clear(&group->state);
    arena_free(&group->arena);
    arena_free(&group->result_arena);
    free(group);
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
    };
    if (db->has_functions) return;
    db->has_functions = true;
    for (int i = 0; i < COUNT_OF(functions); i++)
        sqlite3_create_function(db->handle, functions[i].name, -1, SQLITE_UTF8 | functions[i].flags, NULL,
                                functions[i].function, NULL, NULL);
    sqlite3_create_window_function(db->handle, "aggregate", -1, SQLITE_UTF8, NULL, aggregate_step, aggregate_final,
                                   aggregate_value, aggregate_inverse, NULL);
    bridge_register_sources(db->handle);
}
