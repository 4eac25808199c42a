// Rows come from a mark reader. So do the changes that are inserts. The others start from the undo log, which has each
// changed row as it was before, and fetch it as it was afterwards.
#include "store/table_scan.h"

#include "base/value/equality.h"
#include "store/index_probe.h"
#include "store/mark_reader.h"

struct TableScan {
    ScanRequest request;
    Arena arena, scratch;
    TableStore store;
    Indexes read;   // the table's columns; a chunk has the row id after them
    Indexes places; // of the request's columns in such a chunk, which for changes goes on with their two flags
    MarkReader rows;

    // Of the rows that were there before the changes, and have been updated or deleted.
    bool has_touched;
    UndoReader before;
    MarkReader after;
    Chunk old, new;
    int next_old, next_new;
    ChunkBuffer changes;
    Value *old_row, *new_row;

    Chunk chunk; // for table_scan_next_row()
    int next_row;
};

ScanRequest scan_of(Arena *arena, const Table *table) {
    ScanRequest request = {table, table_all_columns(arena, table)};
    PUSH(arena, request.columns, table->columns.count + SCAN_ROW_ID);
    return request;
}

static void choose_columns(TableScan *scan) {
    const ScanRequest *request = &scan->request;
    int width = request->table->columns.count;
    bool all = scan->has_touched && !request->ignores_unread;
    int *place_of = NEW_ARRAY(&scan->arena, int, width);
    FOR_EACH (column, request->columns)
        if (*column < width) place_of[*column] = true;
    for (int i = 0; i < width; i++) {
        if (!all && !place_of[i]) continue;
        place_of[i] = scan->read.count;
        PUSH(&scan->arena, scan->read, i);
    }
    FOR_EACH (column, request->columns)
        PUSH(&scan->arena, scan->places, *column < width ? place_of[*column] : scan->read.count + *column - width);
}

static void open_touched(TableScan *scan, ReadColumns columns) {
    const ChangeRange *range = &scan->request.range;
    Arena *arena = &scan->arena;
    scan->before = undo_reader_new(scan->store, arena, columns, range->from.last_undo, range->to.last_undo,
                                   (RowChoice){1, range->from.last_row});
    scan->after = mark_reader_new(scan->store, arena, columns, range->to, range->latest, 1);
    Fields fields = fields_copy(arena, scan->rows.merged.fields);
    PUSH(arena, fields, (Field){"inserted", type_of(TYPE_BOOLEAN)});
    PUSH(arena, fields, (Field){"updated", type_of(TYPE_BOOLEAN)});
    scan->changes = chunk_buffer_new(arena, fields);
    scan->old_row = NEW_ARRAY(arena, Value, fields.count);
    scan->new_row = NEW_ARRAY(arena, Value, fields.count);
}

// An index has a row under the key that it has now. So a probe also gives all the rows that have changed since the
// mark.
static void choose_probed(TableScan *scan, const Catalog *catalog) {
    const ScanRequest *request = &scan->request;
    UndoReader *past = &scan->rows.past;
    CLEANUP(bits_free) Bits changed = {0};
    if (request->lookup->ranked && past->after < past->upto) {
        changed = bits_new(past->last);
        for (int64_t rid = 0; (rid = undo_reader_peek(past, rid + 1)) < INT64_MAX;) bits_add(changed, rid);
        undo_reader_rewind(past);
    }
    IndexProbe probe = {request->lookup, request->keys, request->range.to.last_row, changed};
    scan->rows.rest = rows_with_ids(index_probe(&(Catalog){catalog->db, &scan->arena}, &scan->store, &probe));
}

TableScan *table_scan_open(const Catalog *catalog, ScanRequest request) {
    ChangeRange *range = &request.range;
    if (!range->latest.version) range->to = range->latest = mark_at(catalog, request.table->id, LATEST);
    TableScan *scan = memory_alloc(sizeof *scan);
    scan->request = request;
    scan->store = table_store(catalog, request.table);
    scan->has_touched =
        request.changes && !range->append_only && range->from.last_row && range->from.last_undo != range->to.last_undo;
    choose_columns(scan);
    ReadColumns columns = read_columns(&scan->arena, scan->read);

    // A row's first undo entry has it as it was inserted, which is what an append-only stream shows.
    Mark at = range->to;
    if (request.changes && range->append_only) at.last_undo = range->from.last_undo;
    int64_t after = request.changes ? range->from.last_row : request.after;
    scan->rows = mark_reader_new(scan->store, &scan->arena, columns, at, range->latest, after + 1);
    if (request.wanted) scan->rows.batch = (int)MIN(request.wanted, SEGMENT_ROWS);
    if (scan->has_touched) open_touched(scan, columns);
    if (request.ids) mark_reader_choose(&scan->rows, rows_with_ids(*request.ids));
    if (request.lookup) choose_probed(scan, catalog);
    return scan;
}

static bool rows_are_identical(const TableScan *scan) {
    for (int i = 0; i < scan->read.count; i++)
        if (!values_identical(scan->changes.fields.items[i].type, &scan->old_row[i], &scan->new_row[i])) return false;
    return true;
}

static void add_change(TableScan *scan, Value *row, bool inserted, bool updated) {
    row[scan->read.count + SCAN_INSERTED] = value_int(inserted);
    row[scan->read.count + SCAN_UPDATED] = value_int(updated);
    chunk_buffer_add(&scan->changes, row);
}

// Compares the next old row with what it became.
static void add_touched(TableScan *scan) {
    int64_t rid = ids_of(scan->old)[scan->next_old];
    chunk_get(scan->old, scan->next_old++, scan->old_row);
    if (scan->next_new == scan->new.count) {
        scan->new = mark_reader_next(&scan->after);
        scan->next_new = 0;
    }
    bool survives = scan->new.count > 0 && ids_of(scan->new)[scan->next_new] == rid;
    if (survives) chunk_get(scan->new, scan->next_new++, scan->new_row);
    if (survives && rows_are_identical(scan)) return;
    add_change(scan, scan->old_row, false, survives);
    if (survives) add_change(scan, scan->new_row, true, true);
}

static Chunk next_touched(TableScan *scan) {
    ChunkBuffer *changes = &scan->changes;
    chunk_buffer_clear(changes);
    while (scan->has_touched && !changes->chunk.count) {
        if (scan->next_old == scan->old.count) {
            scan->old = undo_reader_next(&scan->before, (RowChoice){1, scan->before.last}, scan->rows.batch);
            scan->rows.batch = MIN(2 * scan->rows.batch, SEGMENT_ROWS);
            scan->next_old = 0;
            scan->has_touched = scan->old.count > 0;
            if (!scan->has_touched) break;
            mark_reader_choose(&scan->after, rows_with_ids((IdList){(int64_t *)ids_of(scan->old), scan->old.count}));
        }
        while (scan->next_old < scan->old.count && changes->text_size < SEGMENT_BYTES) add_touched(scan);
    }
    return changes->chunk;
}

bool table_scan_next(TableScan *scan, Chunk *out) {
    arena_reset(&scan->scratch);
    Chunk rows = scan->has_touched ? next_touched(scan) : (Chunk){0};
    if (!rows.count) rows = mark_reader_next(&scan->rows);
    if (!rows.count || db_failure_code(scan->store.db)) return false;
    *out = chunk_new(&scan->scratch, scan->places.count, rows.count);
    for (int i = 0; i < out->width; i++) {
        int place = scan->places.items[i];
        if (place < rows.width) {
            out->vectors[i] = rows.vectors[place];
            continue;
        }
        Value flag = value_int(place == scan->read.count + SCAN_INSERTED);
        out->vectors[i] = vector_repeat(&scan->scratch, type_of(TYPE_BOOLEAN), &flag, rows.count);
    }
    return true;
}

bool table_scan_next_row(TableScan *scan, Value *row) {
    if (scan->next_row == scan->chunk.count) {
        if (!table_scan_next(scan, &scan->chunk)) return false;
        scan->next_row = 0;
    }
    chunk_get(scan->chunk, scan->next_row++, row);
    return true;
}

void table_scan_close(TableScan **pointer) {
    TableScan *scan = *pointer;
    if (!scan) return;
    mark_reader_free(&scan->rows);
    mark_reader_free(&scan->after);
    undo_reader_free(&scan->before);
    chunk_buffer_free(&scan->changes);
    arena_free(&scan->scratch);
    arena_free(&scan->arena);
    free(scan);
    *pointer = NULL;
}

static bool has_change(const Catalog *catalog, const Table *table, const ChangeRange *range, bool in_first_block) {
    SCOPED_SCAN(scan, catalog, (ScanRequest){table, .range = *range, .wanted = 1, .changes = true});
    if (!in_first_block) return table_scan_next(scan, &(Chunk){0});
    if (!scan->has_touched) return false;
    scan->before.upto = undo_next_block(&scan->store, scan->before.after);
    return next_touched(scan).count > 0;
}

// The first block of the undo log mostly settles it, and spares a sort of them all.
bool table_has_changes(const Catalog *catalog, const Table *table, const ChangeRange *range) {
    if (marks_agree(range->from, range->to)) return false;
    if (range->from.last_undo != range->to.last_undo && has_change(catalog, table, range, true)) return true;
    return has_change(catalog, table, range, false);
}

bool history_differ(const Catalog *catalog, const Table *table, const ChangeRange *range, Indexes columns,
                    Rows *sides[2], Error *error) {
    if (marks_agree(range->from, range->to)) return true;
    SCOPED_ARENA(arena);
    ScanRequest request = {table, {columns.items, columns.count}, *range, .changes = true, .ignores_unread = true};
    PUSH(&arena, request.columns, table->columns.count + SCAN_ROW_ID);
    PUSH(&arena, request.columns, table->columns.count + SCAN_INSERTED);
    SCOPED_SCAN(scan, catalog, request);
    Value *row = NEW_ARRAY(&arena, Value, request.columns.count);
    while (table_scan_next_row(scan, row)) TRY(rows_add(sides[row[columns.count + 1].n != 0], row, error));
    return db_check(catalog->db, error);
}
