// Brings a table's rows into line with a result. A bucket map gives the row id of each identity.
//
// A new row first takes an old one with the same values, which is then no change at all; failing that the one with
// its identity, which is an update; failing that it is inserted. The old rows that are left are deleted.
#include "base/bits.h"
#include "base/sorter.h"
#include "pipeline/dynamic/refresh.h"
#include "store/bucket_map.h"
#include "store/editor.h"
#include "store/table_scan.h"

#include <xxhash.h>

// They are sorted as words.
typedef struct {
    XXH128_hash_t hash;
    int64_t rid;
    int64_t taken; // in the first of those with one hash, how many of them are
} Leftover;

// Likewise.
typedef struct {
    int64_t rid;
    XXH128_hash_t hash;
} Expected;

typedef struct {
    Job *job;
    Table *table;
    Fields fields;
    Editor editor;
    Indexes all_columns;
    BucketMap ids;
    Bits claimed, unchanged, taken; // by row id: a new row has its identity; and its values too; it is accounted for
    Rows *pending;                  // new rows that differ from the old row with their identity, followed by its id
    Map released;                   // of the rows to remove, each identity's place among the leftovers, from 1
    Sorter expected;                // what is expected of stored rows, by their ids
    IdList own_ids;                 // of the stored row that has each new row's identity, or 0
    Buffer leftovers, matches, bytes;
    Value *row, *old;
} Reconciler;

static XXH128_hash_t hash_of(Reconciler *r, const Value *row) {
    r->bytes.size = 0;
    row_encode(&r->bytes, r->fields, row);
    return XXH3_128bits(r->bytes.data, r->bytes.size);
}

static bool expect(Reconciler *r, int64_t rid, XXH128_hash_t hash) {
    PUSH(r->job->arena, r->own_ids, rid);
    return !rid || sorter_add(&r->expected, (const uint64_t *)&(Expected){rid, hash}, r->job->error);
}

static const Expected *next_expected(const Reconciler *r) {
    return (const Expected *)r->expected.head;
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
    bucket_map_put_int(&r->ids, identity(r), editor_next_rid(&r->editor));
    editor_insert(&r->editor, r->row);
    return true;
}

static bool claim_row(Reconciler *r, int64_t index) {
    (void)index;
    int64_t rid = bucket_map_get_int(&r->ids, identity(r));
    return expect(r, rid <= r->editor.mark.last_row ? rid : 0, hash_of(r, r->row));
}

static void add_leftover(Reconciler *r, int64_t rid, XXH128_hash_t hash) {
    buffer_add(&r->leftovers, &(Leftover){hash, rid, 0}, sizeof(Leftover));
}

static bool fail_missing(Reconciler *r) {
    return job_check(r->job) && fail_inconsistent(r->job, "a row that is to be deleted is not there");
}

static bool release_row(Reconciler *r, int64_t index) {
    int64_t rid = bucket_map_get_int(&r->ids, identity(r));
    XXH128_hash_t hash = hash_of(r, r->row);
    void **place = map_slot(&r->released, identity(r));
    if (*place || !rid) return fail_missing(r);
    add_leftover(r, rid, hash);
    *place = (void *)(intptr_t)(index + 1); // NOLINT(performance-no-int-to-ptr)
    return expect(r, rid, hash);
}

static bool check_released(Reconciler *r) {
    ScanRequest request = scan_of(r->job->arena, r->table);
    ids_sort(r->own_ids);
    request.ids = &r->own_ids;
    SCOPED_SCAN(scan, &r->job->catalog, request);
    TRY(sorter_rewind(&r->expected, r->job->error));
    for (const Expected *row; (row = next_expected(r));) {
        bool is_there = table_scan_next_row(scan, r->old) && r->old[r->fields.count].n == row->rid;
        if (!is_there || !XXH128_isEqual(row->hash, hash_of(r, r->old))) return fail_missing(r);
        TRY(sorter_advance(&r->expected, r->job->error));
    }
    return true;
}

static bool claim_released(Reconciler *r, int64_t index) {
    (void)index;
    intptr_t place = (intptr_t)map_remove(&r->released, identity(r));
    const Leftover *old = place ? (Leftover *)(void *)r->leftovers.data + place - 1 : NULL;
    if (old && XXH128_isEqual(old->hash, hash_of(r, r->row))) {
        bits_add(r->taken, old->rid);
        return true;
    }
    r->row[r->fields.count + 1] = value_int(old ? old->rid : 0);
    return rows_add(r->pending, r->row, r->job->error);
}

static bool forget_unclaimed(Reconciler *r, int64_t index) {
    (void)index;
    if (map_get(&r->released, identity(r))) bucket_map_put_int(&r->ids, identity(r), 0);
    return true;
}

static bool is_unclaimed(int64_t rid, void *reconciler) {
    return !bits_have(((Reconciler *)reconciler)->claimed, rid);
}

// Compares each stored row with the new one that has its identity.
static bool release_all(Reconciler *r) {
    Error *error = r->job->error;
    SCOPED_SCAN(scan, &r->job->catalog, scan_of(r->job->arena, r->table));
    bool unclaimed = false;
    TRY(sorter_rewind(&r->expected, error));
    while (table_scan_next_row(scan, r->old)) {
        int64_t rid = (int64_t)r->old[r->fields.count].n;
        XXH128_hash_t hash = hash_of(r, r->old);
        while (next_expected(r) && next_expected(r)->rid < rid) TRY(sorter_advance(&r->expected, error));
        const Expected *new = next_expected(r) && next_expected(r)->rid == rid ? next_expected(r) : NULL;
        if (new) bits_add(r->claimed, rid);
        if (new &&XXH128_isEqual(new->hash, hash)) {
            bits_add(r->unchanged, rid);
            bits_add(r->taken, rid);
        }
        if (!bits_have(r->taken, rid)) add_leftover(r, rid, hash);
        unclaimed |= !new;
    }
    if (unclaimed) bucket_map_prune(&r->ids, is_unclaimed, r);
    return job_check(r->job);
}

static bool keep_changed(Reconciler *r, int64_t index) {
    int64_t rid = r->own_ids.items[index];
    if (bits_have(r->unchanged, rid)) return true;
    r->row[r->fields.count + 1] = value_int(bits_have(r->claimed, rid) ? rid : 0);
    return rows_add(r->pending, r->row, r->job->error);
}

static bool match_values(Reconciler *r, int64_t index) {
    (void)index;
    Leftover *all = (Leftover *)(void *)r->leftovers.data;
    XXH128_hash_t wanted = hash_of(r, r->row);
    size_t count = r->leftovers.size / sizeof *all, first = 0;
    for (size_t end = count; first < end;) {
        size_t middle = (first + end) / 2;
        if (words_compare(&all[middle].hash.low64, &wanted.low64, 2) < 0)
            first = middle + 1;
        else
            end = middle;
    }
    size_t next = first < count ? first + (size_t)all[first].taken : count;
    int64_t rid = next < count && XXH128_isEqual(all[next].hash, wanted) ? all[next].rid : 0;
    if (rid) {
        all[first].taken++;
        bits_add(r->taken, rid);
    }
    buffer_add(&r->matches, &rid, sizeof rid);
    return true;
}

static bool place_row(Reconciler *r, int64_t index) {
    int64_t own = (int64_t)r->row[r->fields.count + 1].n,
            equal = r->matches.size ? ((int64_t *)(void *)r->matches.data)[index] : 0;
    if (equal) {
        bucket_map_put_int(&r->ids, identity(r), equal);
        return true;
    }
    if (!own || bits_have(r->taken, own)) return insert_row(r, index);
    bits_add(r->taken, own);
    editor_update(&r->editor, own, r->all_columns, r->row);
    return true;
}

static bool keep_row(Reconciler *r, int64_t index) {
    (void)index;
    bits_add(r->taken, (int64_t)r->row[0].n);
    return true;
}

static bool run(Reconciler *r, const Rows *removed, const Rows *added) {
    if (!removed) bucket_map_adopt(&r->ids, MEMO_PLAIN_IDS);
    if (!r->editor.mark.row_count && !(removed && removed->count)) return each_row(r, added, insert_row);
    TRY(removed ? each_row(r, removed, release_row) && check_released(r) && each_row(r, added, claim_released) &&
                      (!r->released.count || each_row(r, removed, forget_unclaimed))
                : each_row(r, added, claim_row) && release_all(r) && each_row(r, added, keep_changed));
    Leftover *leftovers = (Leftover *)(void *)r->leftovers.data;
    size_t count = 0;
    for (size_t i = 0; i < r->leftovers.size / sizeof *leftovers; i++)
        if (!bits_have(r->taken, leftovers[i].rid)) leftovers[count++] = leftovers[i];
    r->leftovers.size = count * sizeof *leftovers;
    words_sort(leftovers, count, sizeof *leftovers / sizeof(uint64_t));
    TRY((!count || each_row(r, r->pending, match_values)) && each_row(r, r->pending, place_row));
    for (size_t i = 0; i < count; i++)
        if (!bits_have(r->taken, leftovers[i].rid)) editor_delete(&r->editor, leftovers[i].rid);
    return true;
}

bool reconcile(Job *job, Table *table, const Rows *removed, const Rows *added, const Rows *kept, Outcome *outcome) {
    Fields pending = fields_copy(job->arena, added->fields);
    PUSH(job->arena, pending, (Field){"", type_number(18, 0)});
    Reconciler r = {.job = job,
                    .table = table,
                    .fields = table_fields(job->arena, table),
                    .all_columns = table_all_columns(job->arena, table),
                    .expected = sorter_new(store_scratch(job->firn->store), sizeof(Expected) / sizeof(uint64_t)),
                    .ids = bucket_map_open(job->catalog.db, table->id, MEMO_BUCKETED_IDS),
                    .released.arena = job->arena,
                    .pending = job_keep_rows(job, job_rows(job, pending)),
                    .row = NEW_ARRAY(job->arena, Value, pending.count),
                    .old = NEW_ARRAY(job->arena, Value, pending.count)};
    editor_open(&r.editor, &job->catalog, table, job->now, job->waiter);
    r.unchanged = bits_new(r.editor.mark.last_row);
    r.claimed = bits_new(r.editor.mark.last_row);
    r.taken = bits_new(r.editor.mark.last_row);
    bool ok = (!kept || each_row(&r, kept, keep_row)) && run(&r, removed, added);
    outcome->inserted = r.editor.inserted + r.editor.updated;
    outcome->deleted = r.editor.deleted + r.editor.updated;
    sorter_free(&r.expected);
    bits_free(&r.unchanged);
    bucket_map_close(&r.ids);
    editor_close(&r.editor);
    bits_free(&r.claimed);
    bits_free(&r.taken);
    map_free(&r.released);
    Buffer *buffers[] = {&r.leftovers, &r.matches, &r.bytes};
    for (int i = 0; i < COUNT_OF(buffers); i++) buffer_free(buffers[i]);
    return ok;
}
