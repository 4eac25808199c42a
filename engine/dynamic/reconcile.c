// Brings a table's rows into line with a result. Memo part 0 gives the row id of each identity.
//
// A new row first takes an old one with the same values, which is then no change at all; failing that the one with
// its identity, which is an update; failing that it is inserted. The old rows that are left are deleted.
#include "dynamic/refresh.h"
#include "store/cell.h"
#include "store/editor.h"
#include "store/memo.h"

#include <inttypes.h>
#include <xxhash.h>

typedef struct {
    XXH128_hash_t hash;
    int64_t rid;
    int64_t taken; // in the first of those with one hash, how many of them are
} Leftover;

enum { CLAIMED = 1, TAKEN = 2 }; // an old row's identity is among the new ones; the row is accounted for

typedef struct {
    Job *job;
    Table *table;
    Fields fields;
    Editor editor;
    RowUpdate update;
    Memo memo;
    DbQuery fetch;
    unsigned char *flags; // two bits for each row id
    int64_t first_new;
    Rows *pending; // new rows that differ from the old row with their identity, followed by its id
    Map released;  // of the rows to remove, each identity's place among the leftovers, from 1
    Buffer leftovers, matches, bytes, other;
    Value *row, *old;
} Reconciler;

static bool has_flag(const Reconciler *r, int64_t rid, int flag) {
    return r->flags[rid / 4] >> rid % 4 * 2 & flag;
}

static void set_flag(Reconciler *r, int64_t rid, int flag) {
    r->flags[rid / 4] |= (unsigned char)(flag << rid % 4 * 2);
}

static Text encode(Reconciler *r, Buffer *out, const Value *row) {
    out->size = 0;
    row_encode(out, r->fields, row);
    return text_in(out);
}

static Text encode_stored(Reconciler *r, const DbQuery *query) {
    for (int i = 0; i < r->fields.count; i++)
        cell_read(sqlite3_column_value(query->statement, i + 1), r->fields.items[i].type, &r->old[i]);
    return encode(r, &r->other, r->old);
}

// Empty if there is no such row.
static Text fetch(Reconciler *r, int64_t rid) {
    if (!rid || !r->fetch.statement) return text_of("");
    sqlite3_bind_int64(r->fetch.statement, 1, rid);
    Text bytes = db_next(&r->fetch) ? encode_stored(r, &r->fetch) : text_of("");
    sqlite3_reset(r->fetch.statement);
    return bytes;
}

static bool each_row(Reconciler *r, const Rows *rows, bool (*visit)(Reconciler *r, int64_t index)) {
    SCOPED_CURSOR(cursor, rows);
    Step step;
    for (int64_t index = 0; (step = row_cursor_next(&cursor, r->row, r->job->error)) == STEP_ROW; index++)
        TRY(visit(r, index) && (index % 4096 || job_check(r->job)));
    return step == STEP_END;
}

static Text identity(const Reconciler *r) {
    return r->row[r->fields.count].text;
}

static bool insert_row(Reconciler *r, int64_t index) {
    (void)index;
    memo_put_int(&r->memo, identity(r), r->first_new + r->editor.inserted);
    editor_insert(&r->editor, r->row);
    return true;
}

static bool claim_row(Reconciler *r, int64_t index) {
    (void)index;
    int64_t rid = memo_get_int(&r->memo, identity(r));
    Text old = fetch(r, rid);
    if (old.size) set_flag(r, rid, CLAIMED);
    if (text_equal(old, encode(r, &r->bytes, r->row))) return set_flag(r, rid, TAKEN), true;
    r->row[r->fields.count + 1] = value_int(old.size ? rid : 0);
    return rows_add(r->pending, r->row, r->job->error);
}

static void add_leftover(Reconciler *r, int64_t rid, Text bytes) {
    buffer_add(&r->leftovers, &(Leftover){XXH3_128bits(bytes.data, bytes.size), rid, 0}, sizeof(Leftover));
}

static bool release_row(Reconciler *r, int64_t index) {
    add_leftover(r, memo_get_int(&r->memo, identity(r)), encode(r, &r->bytes, r->row));
    *map_slot(&r->released, identity(r)) = (void *)(intptr_t)(index + 1); // NOLINT(performance-no-int-to-ptr)
    return true;
}

static bool claim_released(Reconciler *r, int64_t index) {
    (void)index;
    intptr_t place = (intptr_t)map_remove(&r->released, identity(r));
    const Leftover *old = place ? (Leftover *)(void *)r->leftovers.data + place - 1 : NULL;
    Text bytes = encode(r, &r->bytes, r->row);
    if (old && XXH128_isEqual(old->hash, XXH3_128bits(bytes.data, bytes.size)))
        return set_flag(r, old->rid, TAKEN), true;
    r->row[r->fields.count + 1] = value_int(old ? old->rid : 0);
    return rows_add(r->pending, r->row, r->job->error);
}

static bool forget_unclaimed(Reconciler *r, int64_t index) {
    (void)index;
    if (map_get(&r->released, identity(r))) memo_remove(&r->memo, identity(r));
    return true;
}

static bool is_unclaimed(int64_t rid, void *reconciler) {
    return !has_flag(reconciler, rid, CLAIMED);
}

static bool release_all(Reconciler *r) {
    CLEANUP(db_query_close) DbQuery scan = table_select(&r->job->catalog, r->table, "NOT INDEXED");
    bool unclaimed = false;
    while (db_next(&scan)) {
        int64_t rid = db_int(&scan, 0);
        if (!has_flag(r, rid, TAKEN)) add_leftover(r, rid, encode_stored(r, &scan));
        unclaimed |= !has_flag(r, rid, CLAIMED);
    }
    if (unclaimed) memo_prune(&r->memo, is_unclaimed, r);
    return job_check(r->job);
}

static int compare_leftovers(const void *one, const void *other) {
    const Leftover *a = one, *b = other;
    int order = XXH128_cmp(&a->hash, &b->hash);
    return order ? order : ORDER_OF(a->rid, b->rid);
}

static bool match_values(Reconciler *r, int64_t index) {
    (void)index;
    Text bytes = encode(r, &r->bytes, r->row);
    Leftover *all = (Leftover *)(void *)r->leftovers.data, wanted = {XXH3_128bits(bytes.data, bytes.size), 0, 0};
    size_t count = r->leftovers.size / sizeof *all, first = 0;
    for (size_t end = count; first < end;) {
        size_t middle = (first + end) / 2;
        if (compare_leftovers(&all[middle], &wanted) < 0)
            first = middle + 1;
        else
            end = middle;
    }
    size_t next = first < count ? first + (size_t)all[first].taken : count;
    int64_t rid = next < count && XXH128_isEqual(all[next].hash, wanted.hash) ? all[next].rid : 0;
    if (rid) all[first].taken++, set_flag(r, rid, TAKEN);
    buffer_add(&r->matches, &rid, sizeof rid);
    return true;
}

static bool place_row(Reconciler *r, int64_t index) {
    int64_t own = (int64_t)r->row[r->fields.count + 1].n,
            equal = r->matches.size ? ((int64_t *)(void *)r->matches.data)[index] : 0;
    if (equal) return memo_put_int(&r->memo, identity(r), equal), true;
    if (!own || has_flag(r, own, TAKEN)) return insert_row(r, index);
    set_flag(r, own, TAKEN);
    editor_update(&r->editor, &r->update, own, r->row);
    return true;
}

static bool run(Reconciler *r, const Rows *removed, const Rows *added) {
    if (!r->editor.mark.row_count) return each_row(r, added, insert_row);
    TRY(removed ? each_row(r, removed, release_row) && each_row(r, added, claim_released) &&
                      each_row(r, removed, forget_unclaimed)
                : each_row(r, added, claim_row) && release_all(r));
    Leftover *leftovers = (Leftover *)(void *)r->leftovers.data;
    size_t count = 0;
    for (size_t i = 0; i < r->leftovers.size / sizeof *leftovers; i++)
        if (!has_flag(r, leftovers[i].rid, TAKEN)) leftovers[count++] = leftovers[i];
    r->leftovers.size = count * sizeof *leftovers;
    if (count) qsort(leftovers, count, sizeof *leftovers, compare_leftovers);
    TRY((!count || each_row(r, r->pending, match_values)) && each_row(r, r->pending, place_row));
    for (size_t i = 0; i < count; i++)
        if (!has_flag(r, leftovers[i].rid, TAKEN)) editor_delete(&r->editor, leftovers[i].rid);
    return true;
}

bool reconcile(Job *job, Table *table, const Rows *removed, const Rows *added, Outcome *outcome) {
    Fields pending = fields_copy(job->arena, added->fields);
    PUSH(job->arena, pending, (Field){"", type_number(18, 0)});
    Reconciler r = {.job = job,
                    .table = table,
                    .fields = table_fields(job->arena, table),
                    .update.columns = table_all_columns(job->arena, table),
                    .memo = memo_open(job->catalog.db, table->id, 0),
                    .pending = job_keep_rows(job, job_rows(job, pending)),
                    .row = NEW_ARRAY(job->arena, Value, pending.count),
                    .old = NEW_ARRAY(job->arena, Value, pending.count)};
    editor_open(&r.editor, &job->catalog, table, job->now);
    r.fetch = table_select(&r.job->catalog, r.table, "WHERE rid = ?");
    r.first_new = r.editor.mark.last_row + 1;
    r.flags = memory_alloc((size_t)r.first_new / 4 + 1);
    bool ok = run(&r, removed, added);
    outcome->inserted = r.editor.inserted + r.editor.updated;
    outcome->deleted = r.editor.deleted + r.editor.updated;
    db_query_close(&r.fetch);
    db_query_close(&r.update.query);
    memo_close(&r.memo);
    editor_close(&r.editor);
    free(r.flags);
    map_free(&r.released);
    Buffer *buffers[] = {&r.leftovers, &r.matches, &r.bytes, &r.other};
    for (int i = 0; i < COUNT_OF(buffers); i++) buffer_free(buffers[i]);
    return ok;
}
