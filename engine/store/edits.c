// The edits are taken in order of row id, a piece at a time. Each row's old values go to the undo log. If a fair part
// of a segment changes, it is written anew. Otherwise the new values are recent rows.
#include "store/editor.h"

#include "store/db.h"
#include "store/image.h"
#include "store/index.h"
#include "store/undo.h"

enum { REWRITTEN_SHARE = 32 }; // a recent row costs about as much to write as that many in a segment
enum { WINDOW_BYTES = 1 << 17 };

typedef struct {
    int64_t rid;
    size_t start, size;
} Edit;

typedef struct {
    Editor *editor;
    const TableStore *store;
    PieceReader reader;
    IndexWriter *indexes;
    ChunkBuffer undone, rewritten;
    Value *old, *new;
    Buffer image;

    Buffer window; // of the editor's spool
    size_t window_start;

    // Of the piece at hand.
    Arena arena;
    LIST(Edit) edits;
    int next;
    bool rewriting;
} Applier;

// Edits that came in order of id lie one after another, and are read many at a time.
static Text image_of(Applier *a, const Edit *edit) {
    const Spool *spool = &a->editor->edits;
    if (edit->start >= spool->in_file) return (Text){spool->tail.data + edit->start - spool->in_file, edit->size};
    size_t end = a->window_start + a->window.size;
    if (edit->start < a->window_start || edit->start + edit->size > end) {
        bool follows = edit->start >= a->window_start && edit->start <= end;
        a->window_start = edit->start;
        a->window.size = 0;
        if (!spool_read(spool, edit->start, MAX(edit->size, follows ? WINDOW_BYTES : 0), &a->window,
                        &a->store->db->failure))
            return text_of("");
    }
    return (Text){a->window.data + edit->start - a->window_start, edit->size};
}

// Leaves in `new` what the row's edits make of `old`. False if it is deleted.
static bool edit_row(Applier *a, int64_t rid) {
    Columns columns = a->store->table->columns;
    memcpy(a->new, a->old, sizeof(Value) * (size_t)(columns.count + 1));
    bool survives = true;
    while (a->next < a->edits.count && a->edits.items[a->next].rid == rid) {
        const Edit *edit = &a->edits.items[a->next++];
        assert(survives);
        survives = edit->size > 0;
        Text image = survives ? image_of(a, edit) : text_of("");
        bool has_more = a->next < a->edits.count && a->edits.items[a->next].rid == rid;
        image_decode(has_more ? text_copy(&a->arena, image) : image, columns, a->new);
    }
    return survives;
}

static void keep_row(Applier *a, const Value *row) {
    chunk_buffer_add(&a->rewritten, row);
    if (fills_segment(a->store, &a->rewritten)) rows_store(a->store, &a->rewritten);
}

// Those from `first` up to `end`.
static void keep_rows(Applier *a, Chunk rows, int first, int end) {
    enum { WORTH_A_SLICE = 6 };
    if (end - first >= WORTH_A_SLICE)
        return rows_gather(a->store, &a->rewritten, chunk_slice(&a->arena, rows, first, end - first));
    for (int i = first; i < end; i++) {
        chunk_get(rows, i, a->old);
        keep_row(a, a->old);
    }
}

static void change_row(Applier *a, int64_t rid) {
    const TableStore *store = a->store;
    chunk_buffer_add(&a->undone, a->old);
    if (fills_segment(store, &a->undone)) undo_add_rows(store, &a->undone, &a->editor->mark);
    bool survives = edit_row(a, rid);
    if (a->indexes) index_writer_change(a->indexes, rid, a->old, survives ? a->new : NULL);
    if (a->rewriting) {
        if (survives) keep_row(a, a->new);
    } else if (survives || a->reader.piece.segment) {
        recent_row_put(store, rid, survives ? image_encode(&a->image, store->table->columns, a->new) : text_of(""));
    } else {
        recent_rows_remove(store, rid, rid);
    }
}

// Takes the edits of the piece, and gives the ids of their rows.
static IdList take_edits(Applier *a, const Piece *piece) {
    Sorter *order = &a->editor->order;
    IdList ids = {0};
    arena_reset(&a->arena);
    memset(&a->edits, 0, sizeof a->edits);
    a->next = 0;
    while (order->head && (int64_t)order->head[EDIT_ID] <= piece->last) {
        Edit edit = {(int64_t)order->head[EDIT_ID], order->head[EDIT_START], order->head[EDIT_SIZE]};
        PUSH(&a->arena, a->edits, edit);
        if (!ids.count || ids.items[ids.count - 1] != edit.rid) PUSH(&a->arena, ids, edit.rid);
        if (!sorter_advance(order, &a->store->db->failure)) break;
    }
    return ids;
}

static void edit_piece(Applier *a, const Piece *piece) {
    const TableStore *store = a->store;
    IdList ids = take_edits(a, piece);
    a->rewriting = piece->segment && ids.count * REWRITTEN_SHARE >= piece->count;
    if (a->rewriting) piece_remove(store, piece);
    piece_reader_start(&a->reader, piece, a->rewriting ? (RowChoice){piece->first, piece->last} : rows_with_ids(ids));
    while (piece_reader_next(&a->reader)) {
        Chunk rows = piece_reader_chunk(&a->reader);
        int unchanged = 0; // the first of a run of such rows
        for (int i = 0; i < rows.count && a->next < a->edits.count; i++) {
            int64_t rid = ids_of(rows)[i];
            if (a->edits.items[a->next].rid != rid) continue;
            keep_rows(a, rows, unchanged, i);
            unchanged = i + 1;
            chunk_get(rows, i, a->old);
            change_row(a, rid);
        }
        keep_rows(a, rows, unchanged, rows.count);
    }
    if (a->next < a->edits.count) table_damaged(store->db, store->table); // a row that was to be changed is not there
    if (!a->rewriting) return;
    recent_rows_remove(store, piece->first, piece->last);
    rows_store(store, &a->rewritten);
}

void edits_apply(Editor *editor) {
    SCOPED_ARENA(arena);
    const TableStore *store = &editor->store;
    const Table *table = editor->table;
    Db *db = store->db;
    Applier a = {.editor = editor,
                 .store = store,
                 .reader = piece_reader_new(*store, &arena, read_columns(&arena, table_all_columns(&arena, table))),
                 .indexes = index_writer_new(&(Catalog){db, &arena, store->write}, store),
                 .undone = stored_rows_buffer(&arena, table),
                 .rewritten = stored_rows_buffer(&arena, table),
                 .old = NEW_ARRAY(&arena, Value, table->columns.count + 1),
                 .new = NEW_ARRAY(&arena, Value, table->columns.count + 1)};
    if (!db->failure.code) sorter_rewind(&editor->order, &db->failure);
    while (!db->failure.code && editor->order.head && waiter_check(editor->waiter, &db->failure)) {
        int64_t rid = (int64_t)editor->order.head[EDIT_ID];
        Piece piece = piece_with(store, rid, rid + SEGMENT_ROWS);
        bool crosses = rid > store->committed && a.undone.chunk.count && ids_of(a.undone.chunk)[0] <= store->committed;
        if (crosses) undo_add_rows(store, &a.undone, &editor->mark); // no block has ids of both kinds
        edit_piece(&a, &piece);
    }
    undo_add_rows(store, &a.undone, &editor->mark);
    if (a.indexes) index_writer_close(a.indexes);
    piece_reader_free(&a.reader);
    chunk_buffer_free(&a.undone);
    chunk_buffer_free(&a.rewritten);
    buffer_free(&a.image);
    buffer_free(&a.window);
    arena_free(&a.arena);
}
