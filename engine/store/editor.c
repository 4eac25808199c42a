// New rows are gathered into segments. Updates and deletions are set aside, for store/edits.c.
#include "store/editor.h"

#include "base/cores.h"
#include "base/value/cast.h"
#include "store/compaction.h"
#include "store/db.h"
#include "store/image.h"
#include "store/index.h"
#include "store/mark_reader.h"
#include "store/pending.h"
#include "store/segment.h"
#include "store/state.h"

void editor_open(Editor *editor, const Catalog *catalog, Table *table, int64_t now, Waiter *waiter) {
    const char *scratch = store_scratch(catalog->write->store);
    *editor = (Editor){.catalog = catalog,
                       .table = table,
                       .store = table_store(catalog, table),
                       .waiter = waiter,
                       .mark = mark_at(catalog, table->id, LATEST),
                       .new_rows = stored_rows_buffer(catalog->arena, table),
                       .row = NEW_ARRAY(catalog->arena, Value, table->columns.count + 1),
                       .order = sorter_new(scratch, EDIT_WIDTH),
                       .sketches = sketches_new(catalog->arena, table)};
    spool_init(&editor->edits, scratch);
    Mark *mark = &editor->mark;
    if (mark->version != catalog->write->version) mark->inserted = mark->updated = mark->deleted = 0;
    mark->time = now;
    editor->first_row = mark->last_row;
    write_rely_on(catalog->write, table->id, SAME_COLUMNS);
}

static void store_new_rows(Editor *editor) {
    sketches_add_rows(editor->sketches, editor->table, editor->new_rows.chunk);
    rows_store(&editor->store, &editor->new_rows);
}

void editor_insert(Editor *editor, const Value *row) {
    int width = editor->table->columns.count;
    memcpy(editor->row, row, sizeof(Value) * (size_t)width);
    editor->row[width] = value_int(++editor->mark.last_row);
    chunk_buffer_add(&editor->new_rows, editor->row);
    editor->inserted++;
    editor->mark.inserted++;
    editor->mark.row_count++;
    if (fills_segment(&editor->store, &editor->new_rows)) store_new_rows(editor);
}

void editor_insert_piece(Editor *editor, Piece piece) {
    assert(!editor->new_rows.chunk.count);
    piece.first = editor->mark.last_row + 1;
    piece.last = editor->mark.last_row + piece.count;
    piece_put(&editor->store, &piece);
    editor->inserted += piece.count;
    editor->mark.last_row += piece.count;
    editor->mark.inserted += piece.count;
    editor->mark.row_count += piece.count;
}

// A segment's worth of rows, to be packed beside others.
typedef struct {
    const Table *table;
    ChunkBuffer rows;
    Sketch *sketches;
    NewSegment segment;
} Batch;

static void pack_batch(void *batches, int number) {
    Batch *batch = (Batch *)batches + number;
    sketches_add_rows(batch->sketches, batch->table, batch->rows.chunk);
    batch->segment = segment_pack(batch->table, batch->rows.chunk, 0, true);
}

static void insert_batches(Editor *editor, Batch *batches, int count) {
    run_in_parallel(count, count, pack_batch, batches);
    for (Batch *batch = batches; batch < batches + count; batch++) {
        Piece piece = {.count = batch->rows.chunk.count, .size = rows_size(&batch->rows)};
        piece.segment = segment_save(editor->store.write, &batch->segment);
        editor_insert_piece(editor, piece);
        chunk_buffer_clear(&batch->rows);
    }
}

static bool may_go_on(const Editor *editor, Error *error) {
    return waiter_check(editor->waiter, error) && db_check(editor->store.db, error);
}

// Inserts whole segments, several at a time. It leaves the cursor at a row after them, or at the end.
static bool insert_segments(Editor *editor, RowCursor *cursor, Value *row, Error *error) {
    enum { MOST_BATCHES = 4 };
    SCOPED_ARENA(arena);
    const Table *table = editor->table;
    int count = MIN(core_count(), MOST_BATCHES);
    Batch batches[MOST_BATCHES];
    for (int i = 0; i < count; i++)
        batches[i] = (Batch){table, stored_rows_buffer(&arena, table), sketches_new(&arena, table)};
    int full = 0;
    bool ok = true;
    int64_t left = cursor->rows->count;
    while (ok && (batches[full].rows.chunk.count || left >= editor->store.segment_rows)) {
        ok = row_cursor_next(cursor, row, error) == STEP_ROW;
        if (!ok) break;
        left--;
        row[table->columns.count] = value_int(batches[full].rows.chunk.count); // its id in the segment
        chunk_buffer_add(&batches[full].rows, row);
        if (!fills_segment(&editor->store, &batches[full].rows) || ++full < count) continue;
        insert_batches(editor, batches, full);
        full = 0;
        ok = may_go_on(editor, error);
    }
    if (ok) insert_batches(editor, batches, full);
    for (int i = 0; i < count; i++) {
        sketches_merge(editor->sketches, batches[i].sketches, table);
        chunk_buffer_free(&batches[i].rows);
    }
    return ok;
}

bool editor_insert_all(Editor *editor, const Rows *rows, Error *error) {
    SCOPED_CURSOR(cursor, rows);
    Value *row = NEW_ARRAY(editor->catalog->arena, Value, rows->fields.count + 1);
    if (rows->count > editor->store.segment_rows && !editor->new_rows.chunk.count)
        TRY(insert_segments(editor, &cursor, row, error));
    Step step;
    while ((step = row_cursor_next(&cursor, row, error)) == STEP_ROW) {
        editor_insert(editor, row);
        if (editor->inserted % 4096 == 0) TRY(may_go_on(editor, error));
    }
    return step == STEP_END;
}

// Its image is what the spool has from `start` on.
static void add_edit(Editor *editor, int64_t rid, size_t start) {
    assert(rid > 0 && rid <= editor->mark.last_row);
    Error *failure = &editor->store.db->failure;
    uint64_t edit[EDIT_WIDTH] = {(uint64_t)rid, start, spool_size(&editor->edits) - start};
    // A deletion takes a byte too, so that the starts tell the order of a row's edits.
    if (!edit[EDIT_SIZE]) buffer_char(&editor->edits.tail, 0);
    if (!failure->code && sorter_add(&editor->order, edit, failure)) spool_settle(&editor->edits, failure);
    editor->edit_count++;
}

void editor_update(Editor *editor, int64_t rid, Indexes columns, const Value *values) {
    assert(columns.count > 0);
    size_t start = spool_size(&editor->edits);
    for (int i = 0; i < columns.count; i++) {
        const Column *column = &editor->table->columns.items[columns.items[i]];
        image_add_value(&editor->edits.tail, column, &values[i]);
        sketches_add(editor->sketches, columns.items[i], column->type, &values[i]);
    }
    add_edit(editor, rid, start);
    editor->updated++;
    editor->mark.updated++;
}

void editor_delete(Editor *editor, int64_t rid) {
    add_edit(editor, rid, spool_size(&editor->edits));
    editor->deleted++;
    editor->mark.deleted++;
    editor->mark.row_count--;
}

void editor_flush(Editor *editor) {
    store_new_rows(editor);
    if (editor->edit_count) {
        write_rely_on(editor->store.write, editor->table->id, SAME_ROWS);
        edits_apply(editor);
    }
    editor->edit_count = 0;
    sorter_free(&editor->order);
    spool_free(&editor->edits);
    if (editor->inserted || editor->updated || editor->deleted)
        mark_save(editor->catalog, editor->table->id, editor->mark);
}

static ReadColumns all_columns(Arena *arena, const Table *table) {
    return read_columns(arena, table_all_columns(arena, table));
}

// A segment goes to the undo log as it is.
static void undo_piece(Editor *editor, const Piece *piece, PieceReader *reader) {
    if (piece->segment && undo_add_piece(&editor->store, piece, &editor->mark)) return;
    piece_reader_start(reader, piece, (RowChoice){piece->first, piece->last});
    while (piece_reader_next(reader)) {
        Chunk rows = piece_reader_chunk(reader);
        chunk_buffer_append(&editor->new_rows, rows.vectors, first_rows(rows.count));
        undo_add_rows(&editor->store, &editor->new_rows, &editor->mark);
    }
}

void editor_truncate(Editor *editor) {
    editor_flush(editor);
    Mark *mark = &editor->mark;
    if (!mark->row_count) return;
    SCOPED_ARENA(arena);
    const TableStore *store = &editor->store;
    write_rely_on(store->write, editor->table->id, SAME_ROWS);
    CLEANUP(piece_reader_free)
    PieceReader reader = piece_reader_new(*store, &arena, all_columns(&arena, editor->table));
    Pieces pieces = pieces_within(store, &arena, 1, mark->last_row);
    FOR_EACH (piece, pieces) {
        undo_piece(editor, piece, &reader);
        piece_remove(store, piece);
        recent_rows_remove(store, piece->first, piece->last);
    }
    indexes_clear(editor->catalog, editor->table->id);
    editor->deleted += mark->row_count;
    mark->deleted += mark->row_count;
    mark->row_count = 0;
    editor->first_row = mark->last_row;
    statistics_clear(editor->catalog, editor->table, editor->first_row);
}

static void share_piece(const TableStore *from, const TableStore *to, const Piece *piece) {
    piece_put(to, piece);
    CLEANUP(recent_rows_close) RecentRows recent = recent_rows(from, piece->first, piece->last);
    SCOPED_BUFFER(copy); // the image itself lies in a page that writing may change
    int64_t rid;
    for (Text image; recent_rows_next(&recent, &rid, &image);) {
        buffer_set(&copy, image);
        recent_row_put(to, rid, text_in(&copy));
    }
}

// Only a piece that has changed since the mark is copied.
void editor_copy(Editor *editor, const Table *source, Mark at) {
    assert(!editor->mark.last_row);
    SCOPED_ARENA(arena);
    const Catalog *catalog = editor->catalog;
    TableStore from = table_store(catalog, source);
    Mark latest = mark_at(catalog, source->id, LATEST);
    write_rely_on(catalog->write, source->id, SAME_ROWS); // or its segments might go
    CLEANUP(mark_reader_free)
    MarkReader reader = mark_reader_new(from, &arena, all_columns(&arena, source), at, latest, 1);
    Pieces pieces = pieces_within(&from, &arena, 1, at.last_row);
    FOR_EACH (piece, pieces) {
        if (piece->segment && piece->last <= at.last_row &&
            undo_reader_peek(&reader.past, piece->first) > piece->last) {
            rows_store(&editor->store, &editor->new_rows);
            share_piece(&from, &editor->store, piece);
            continue;
        }
        mark_reader_choose(&reader, (RowChoice){piece->first, piece->last});
        for (Chunk rows; (rows = mark_reader_next(&reader)).count;)
            rows_gather(&editor->store, &editor->new_rows, rows);
    }
    rows_store(&editor->store, &editor->new_rows);
    STATE_SET(TableState, catalog, editor->table->id, scrubbed, NEVER_SCRUBBED);
    if (marks_agree(at, latest)) statistics_copy(catalog, source, editor->table);
    editor->first_row = editor->mark.last_row = at.last_row;
    editor->inserted = editor->mark.inserted = editor->mark.row_count = at.row_count;
    mark_save(catalog, editor->table->id, editor->mark);
}

bool editor_next_identity(Editor *editor, int index, Value *out, Error *error) {
    Column *column = &editor->table->columns.items[index];
    const Write *write = editor->catalog->write;
    int64_t taken;
    CounterKey key = {editor->table->id, column->id};
    if (!sequences_take(write->sequences, key, column->step, write->lasts, &column->next, &taken, error)) {
        error_prefix(error, "column %s: ", column->name);
        return false;
    }
    *out = value_int(taken);
    return value_cast(&(Conversion){editor->catalog->arena, NULL, error}, type_of(TYPE_NUMBER), column->type, out);
}

// Nobody else can see a pending transaction's new rows, so it merges those that have come a few at a time itself.
static void compact_own_rows(const Editor *editor) {
    const TableStore *store = &editor->store;
    int64_t own = editor->mark.last_row - store->committed;
    int many = many_recent_rows(store);
    if (own < many || own % many >= editor->inserted || editor->inserted >= many) return;
    SCOPED_ARENA(arena);
    int64_t from = editor->mark.last_row - MIN(own, many + editor->inserted) + 1;
    Pieces pieces = pieces_within(store, &arena, from, editor->mark.last_row);
    const Piece *last = &pieces.items[pieces.count - 1];
    if (!last->segment) compact(editor->catalog, editor->table, last->first, last->last);
}

void editor_close(Editor *editor) {
    if (!editor->catalog) return;
    editor_flush(editor);
    if (editor->inserted) compact_own_rows(editor);
    if (editor->inserted || editor->updated)
        statistics_save(editor->catalog, editor->table, editor->sketches, editor->first_row, editor->mark.last_row,
                        editor->updated);
    chunk_buffer_free(&editor->new_rows);
    editor->catalog = NULL;
}
