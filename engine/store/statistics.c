// Distinct values are counted by HyperLogLog (Flajolet and others, 2007), to within about 7%.
#include "store/statistics.h"

#include "base/bits.h"
#include "store/db.h"
#include "store/memo.h"
#include "store/piece.h"
#include "store/segment.h"
#include "store/table_scan.h"

#include <math.h>
#include <xxhash.h>

enum { REGISTER_BITS = 8, REGISTERS = 1 << REGISTER_BITS };
// Rows: between two saves, and the most that a save reads to catch up with a clone or a table from an older store.
enum { SAVE_INTERVAL = 1024, MOST_CAUGHT_UP = 16384 };

// A column's memo is under its id. The memo under the id 0 has the last row id that they all cover.
struct Sketch {
    Int128 low, high;
    int64_t values, nulls;
    int64_t partial; // the column was added after rows that it does not cover
    uint8_t registers[REGISTERS];
};

static bool has_range(Type type) {
    return !type_holds_text(type) && type.kind != TYPE_FLOAT;
}

Sketch *sketches_new(Arena *arena, const Table *table) {
    return NEW_ARRAY(arena, Sketch, table->columns.count);
}

void sketches_add(Sketch *sketches, int column, Type type, const Value *value) {
    Sketch *sketch = &sketches[column];
    sketch->nulls += value->null;
    if (value->null) return;
    if (has_range(type)) {
        if (!sketch->values || value->n < sketch->low) sketch->low = value->n;
        if (!sketch->values || value->n > sketch->high) sketch->high = value->n;
    }
    sketch->values++;
    uint64_t hash = type_holds_text(type)     ? XXH3_64bits(value->text.data, value->text.size)
                    : type.kind == TYPE_FLOAT ? XXH3_64bits(&value->real, sizeof value->real)
                                              : bits_mix((uint64_t)value->n + 1);
    uint8_t *longest = &sketch->registers[hash % REGISTERS], zeros = (uint8_t)(__builtin_clzll(hash | REGISTERS) + 1);
    *longest = MAX(*longest, zeros);
}

void sketches_add_rows(Sketch *sketches, const Table *table, Chunk rows) {
    for (int i = 0; i < table->columns.count; i++) {
        Type type = table->columns.items[i].type;
        for (int row = 0; row < rows.count; row++) {
            Value value = vector_get(&rows.vectors[i], row);
            sketches_add(sketches, i, type, &value);
        }
    }
}

static void merge(Sketch *sketch, const Sketch *other) {
    if (other->values && (!sketch->values || other->low < sketch->low)) sketch->low = other->low;
    if (other->values && (!sketch->values || other->high > sketch->high)) sketch->high = other->high;
    sketch->values += other->values;
    sketch->nulls += other->nulls;
    for (int i = 0; i < REGISTERS; i++) sketch->registers[i] = MAX(sketch->registers[i], other->registers[i]);
}

void sketches_merge(Sketch *sketches, const Sketch *others, const Table *table) {
    for (int i = 0; i < table->columns.count; i++) merge(&sketches[i], &others[i]);
}

static double count_distinct(const Sketch *sketch) {
    const double bias = 0.7213 / (1 + 1.079 / REGISTERS), small = 2.5 * REGISTERS;
    double sum = 0, empty = 0;
    for (int i = 0; i < REGISTERS; i++) {
        sum += 1 / (double)(UINT64_C(1) << (sketch->registers[i] & 63));
        empty += !sketch->registers[i];
    }
    double count = bias * REGISTERS * REGISTERS / sum;
    return count <= small && empty > 0 ? REGISTERS * log(REGISTERS / empty) : count;
}

static bool load(Memo *memo, int id, void *out, size_t size) {
    SCOPED_BUFFER(bytes);
    if (!memo_read(memo, KEY_OF(id), &bytes) || bytes.size != size) return false;
    memcpy(out, bytes.data, size);
    return true;
}

static void store(Memo *memo, int id, const void *value, size_t size) {
    memo_put(memo, KEY_OF(id), (Text){value, size});
}

static Sketch *load_all(Memo *memo, const Table *table, Arena *arena, int64_t *covered) {
    Sketch *sketches = sketches_new(arena, table);
    if (!load(memo, 0, covered, sizeof *covered)) {
        *covered = 0;
        return sketches;
    }
    for (int i = 0; i < table->columns.count; i++)
        if (!load(memo, table->columns.items[i].id, &sketches[i], sizeof(Sketch))) sketches[i].partial = true;
    return sketches;
}

// Adds the rows with ids in (after, last].
static void add_stored(const Catalog *catalog, const Table *table, Sketch *sketches, int64_t after, int64_t last) {
    if (after >= last) return;
    SCOPED_ARENA(arena);
    Mark latest = mark_at(catalog, table->id, LATEST);
    ScanRequest request = {table, table_all_columns(&arena, table), {.to = latest, .latest = latest}, .after = after};
    request.range.to.last_row = MIN(last, latest.last_row);
    SCOPED_SCAN(scan, catalog, request);
    for (Chunk rows; table_scan_next(scan, &rows);) sketches_add_rows(sketches, table, rows);
}

const ColumnStatistics *statistics_read(const Catalog *catalog, const Table *table, Arena *arena) {
    READING_TABLE(catalog->db, table);
    SCOPED_ARENA(scratch);
    Memo memo = memo_open(catalog->db, table->id, MEMO_STATISTICS);
    Mark mark = mark_at(catalog, table->id, LATEST);
    int64_t covered;
    Sketch *sketches = load_all(&memo, table, &scratch, &covered);
    bool whole = mark.last_row - covered <= SAVE_INTERVAL;
    if (!whole || covered < SAVE_INTERVAL)
        add_stored(catalog, table, sketches, covered, MIN(mark.last_row, covered + SAVE_INTERVAL));

    ColumnStatistics *all = NEW_ARRAY(arena, ColumnStatistics, table->columns.count);
    for (int i = 0; i < table->columns.count; i++) {
        const Sketch *sketch = &sketches[i];
        double seen = (double)MAX(sketch->values + sketch->nulls, 1), distinct = count_distinct(sketch);
        // Where values seldom repeat among the rows that were seen, the others are taken to bring new ones.
        if (distinct > seen / 8 || !sketch->values) distinct = MAX(distinct, 1) * MAX((double)mark.row_count / seen, 1);
        bool ranged = whole && !sketch->partial && sketch->values && has_range(table->columns.items[i].type);
        if (ranged) distinct = MIN(distinct, (double)sketch->high - (double)sketch->low + 1);
        all[i] = (ColumnStatistics){distinct, (double)sketch->nulls / seen, ranged, sketch->low, sketch->high};
    }
    return all;
}

void statistics_save(const Catalog *catalog, const Table *table, const Sketch *sketches, int64_t first_row,
                     int64_t last_row, bool updated) {
    bool due = first_row / SAVE_INTERVAL != last_row / SAVE_INTERVAL;
    if (!due && (!updated || last_row < SAVE_INTERVAL)) return;
    SCOPED_ARENA(arena);
    Memo memo = memo_open(catalog->db, table->id, MEMO_STATISTICS);
    int64_t covered;
    Sketch *kept = load_all(&memo, table, &arena, &covered);
    bool all = due || !covered;
    if (all) {
        int64_t reached = MIN(first_row, covered + MOST_CAUGHT_UP);
        add_stored(catalog, table, kept, covered, reached);
        covered = reached == first_row ? last_row : reached;
        store(&memo, 0, &covered, sizeof covered);
    }
    for (int i = 0; i < table->columns.count; i++) {
        merge(&kept[i], &sketches[i]);
        if (all || sketches[i].values) store(&memo, table->columns.items[i].id, &kept[i], sizeof(Sketch));
    }
}

// Adds each column's least and greatest value, if the segment's directory has them all.
static bool add_listed_ranges(const TableStore *store, const Piece *piece, Sketch *sketches) {
    SCOPED_ARENA(arena);
    Segment segment;
    if (!piece->segment || !segment_open(&segment, store->db, &arena, store->table, piece->segment)) return false;
    for (int i = 0; i < store->table->columns.count; i++) {
        const Column *column = &store->table->columns.items[i];
        if (!has_range(column->type)) continue;
        const SegmentPart *part = segment_part(&segment, column->id, PART_VALUES);
        if (!part || part->low == INT64_MIN) return false;
        merge(&sketches[i], &(Sketch){part->low, part->high, .values = part->low <= part->high});
    }
    return true;
}

void statistics_scrub(const Catalog *catalog, const Table *table) {
    SCOPED_ARENA(arena);
    Memo memo = memo_open(catalog->db, table->id, MEMO_STATISTICS);
    int64_t covered;
    Sketch *kept = load_all(&memo, table, &arena, &covered);
    if (!covered) return;

    TableStore rows = table_store(catalog, table);
    Sketch *found = sketches_new(&arena, table);
    Pieces pieces = pieces_within(&rows, &arena, 1, mark_at(catalog, table->id, LATEST).last_row);
    FOR_EACH (piece, pieces)
        if (!add_listed_ranges(&rows, piece, found)) add_stored(catalog, table, found, piece->first - 1, piece->last);

    memo_clear(&memo);
    store(&memo, 0, &covered, sizeof covered);
    for (int i = 0; i < table->columns.count; i++) {
        kept[i].low = found[i].low;
        kept[i].high = found[i].high;
        if (!found[i].values) kept[i].values = 0;
        store(&memo, table->columns.items[i].id, &kept[i], sizeof(Sketch));
    }
}

void statistics_copy(const Catalog *catalog, const Table *source, const Table *clone) {
    SCOPED_ARENA(arena);
    Memo from = memo_open(catalog->db, source->id, MEMO_STATISTICS);
    Memo to = memo_open(catalog->db, clone->id, MEMO_STATISTICS);
    int64_t covered;
    const Sketch *sketches = load_all(&from, source, &arena, &covered);
    if (!covered) return;
    store(&to, 0, &covered, sizeof covered);
    for (int i = 0; i < clone->columns.count; i++) store(&to, clone->columns.items[i].id, &sketches[i], sizeof(Sketch));
}

void statistics_clear(const Catalog *catalog, const Table *table, int64_t last_row) {
    Memo memo = memo_open(catalog->db, table->id, MEMO_STATISTICS);
    if (last_row < SAVE_INTERVAL) return; // nothing has been saved
    store(&memo, 0, &last_row, sizeof last_row);
    FOR_EACH (column, table->columns) store(&memo, column->id, &(Sketch){0}, sizeof(Sketch));
}
