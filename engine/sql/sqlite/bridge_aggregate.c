// The aggregates and window functions that SQLite calls back for.
#include "sql/plan/aggregator.h"
#include "sql/sqlite/bridge.h"
#include "store/cell.h"

#include <stdlib.h>

// One group or frame.
typedef struct {
    Site *site;
    Aggregator aggregator;
} Group;

// SQLite aligns its memory to 8 bytes, and a Value needs 16.
static Group *group_of(sqlite3_context *context, bool create) {
    Group **slot = sqlite3_aggregate_context(context, create ? (int)sizeof(Group *) : 0);
    if (slot && !*slot && create) *slot = memory_alloc(sizeof(Group));
    return slot ? *slot : NULL;
}

static void end_step(sqlite3_context *context, Site *site, bool ok) {
    if (!ok) site_finish_call(context, site, false, NULL);
    if (site->scratch.used) arena_reset(&site->scratch);
}

// `distinct` says that SQLite has dropped the repeats.
static void step(sqlite3_context *context, Site *site, bool distinct) {
    Group *group = group_of(context, true);
    if (!group) {
        sqlite3_result_error_nomem(context);
        return;
    }
    if (!group->site) *group = (Group){site, aggregator_new(site->job, site->expr, &site->scratch, distinct)};
    end_step(context, site, aggregator_add(&group->aggregator, site->slots));
}

// aggregate(site, leaves…)
static void aggregate_step(sqlite3_context *context, int count, sqlite3_value **cells) {
    Site *site = site_of(cells[0]);
    site_read_slots(site, 0, count - 1, cells + 1);
    step(context, site, false);
}

// pack(site, loads…) makes one value of a site and its leaves, for aggregate_packed(). It is needed where the leaves
// are too many for a call, and for SQLite's DISTINCT, which spills to disk but takes one argument.
static void pack_function(sqlite3_context *context, int count, sqlite3_value **cells) {
    (void)count;
    Site *site = site_of(cells[0]);
    SCOPED_BUFFER(bytes);
    for (int i = 0; i < site->leaves.count; i++)
        if (site->fields.items[i].type.kind == TYPE_FLOAT && site->expr->details->distinct)
            site->slots[i].real += 0.0; // -0 is 0
    buffer_add(&bytes, &site, sizeof(Site *));
    row_encode(&bytes, site->fields, site->slots);
    sqlite3_result_blob64(context, bytes.data, bytes.size, SQLITE_TRANSIENT);
}

static Site *unpack(sqlite3_value *cell) {
    Site *site;
    Text bytes = {sqlite3_value_blob(cell), (size_t)sqlite3_value_bytes(cell)};
    memcpy(&site, bytes.data, sizeof(Site *));
    row_decode(text_from(bytes, sizeof(Site *)), site->fields, site->slots);
    return site;
}

static void packed_step(sqlite3_context *context, int count, sqlite3_value **cells) {
    (void)count;
    Site *site = unpack(cells[0]);
    step(context, site, site->deduplicated);
}

static void aggregate_inverse(sqlite3_context *context, int count, sqlite3_value **cells) {
    Group *group = group_of(context, false);
    if (!group) return;
    Site *site = group->site;
    if (group->aggregator.method == AGGREGATE_FED) site_read_slots(site, 0, count - 1, cells + 1);
    end_step(context, site, aggregator_remove(&group->aggregator, site->slots));
}

// A group with no rows gives NULL here; the emitter supplies what the function gives for none.
static void aggregate_value(sqlite3_context *context) {
    Group *group = group_of(context, false);
    if (group)
        site_finish_call(context, group->site, !group->site->db->failure.code && aggregator_settle(&group->aggregator),
                         &group->aggregator.result);
}

static void aggregate_final(sqlite3_context *context) {
    aggregate_value(context);
    Group *group = group_of(context, false);
    if (group) aggregator_clear(&group->aggregator);
    free(group);
}

void bridge_register_aggregates(sqlite3 *handle) {
    sqlite3_create_function(handle, "pack", -1, SQLITE_UTF8, NULL, pack_function, NULL, NULL);
    sqlite3_create_window_function(handle, "aggregate", -1, SQLITE_UTF8, NULL, aggregate_step, aggregate_final,
                                   aggregate_value, aggregate_inverse, NULL);
    sqlite3_create_window_function(handle, "aggregate_packed", 1, SQLITE_UTF8, NULL, packed_step, aggregate_final,
                                   aggregate_value, aggregate_inverse, NULL);
}
