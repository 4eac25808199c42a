// Small pieces are merged only with others of about their size, so a row is rewritten a few times at most.
#include "store/compaction.h"

#include "store/db.h"
#include "store/pending.h"
#include "store/state.h"

enum {
    MANY_PIECES = 16,  // at the end of a table, where more are likely to come
    TAIL_SEGMENTS = 4, // how far back from there an append can have made a difference
    COMMIT_SHARE = 16, // of a table's rows: how many may change before it is looked at, though nobody reads it
};

static int64_t count_recent(const TableStore *store, const Piece *piece) {
    assert(piece->last <= store->committed);
    return DB_RUN(store->db, "SELECT count(*) FROM recent_rows WHERE object = ? AND rid BETWEEN ? AND ?",
                  INT(store->table->id), INT(piece->first), INT(piece->last));
}

static bool has_dropped_column(const TableStore *store, const Piece *piece) {
    SCOPED_ARENA(arena);
    Segment segment;
    return piece->segment && segment_open(&segment, store->db, &arena, store->table, piece->segment) &&
           segment_has_dropped_column(&segment);
}

// Pieces that follow each other, and fit in one segment.
typedef struct {
    Piece all;
    int pieces;
    int64_t rows, first_rows; // of all of them, and of the first
    int64_t recent;
} Run;

static Run run_from(const TableStore *store, Piece piece, int64_t last_row) {
    Run run = {.all = {piece.first}};
    for (;;) {
        int64_t recent = count_recent(store, &piece);
        int64_t rows = piece.segment ? piece.count : recent;
        if (run.pieces && (run.rows + rows > store->segment_rows || run.all.size + piece.size > SEGMENT_BYTES))
            return run;
        if (!run.pieces) run.first_rows = rows;
        run.pieces += rows > 0;
        run.rows += rows;
        run.recent += recent;
        run.all.size += piece.size;
        run.all.last = piece.last;
        if (piece.last >= last_row || run.rows >= store->segment_rows) return run;
        piece = piece_with(store, piece.last + 1, last_row);
    }
}

static bool is_worth_merging(const TableStore *store, const Run *run, int64_t last_row) {
    if (run->rows < fewest_segment_rows(store)) return false;
    if (run->all.last >= last_row && run->pieces < MANY_PIECES && run->recent < many_recent_rows(store)) return false;
    return 3 * run->first_rows <= 2 * run->rows;
}

static bool is_worn(const TableStore *store, const Piece *piece, CompactionGoal goal) {
    int64_t recent = count_recent(store, piece);
    if (goal == FOR_EXPIRY) return recent || has_dropped_column(store, piece);
    if (!piece->segment) return recent >= many_recent_rows(store);
    return recent * RECENT_ROW_COST > piece->count && recent >= fewest_segment_rows(store) / 4;
}

Piece compaction_plan(const Catalog *catalog, const Table *table, int64_t from, CompactionGoal goal) {
    TableStore store = table_store(catalog, table);
    int64_t last_row = mark_committed(catalog->db, table->id).last_row;
    while (from <= last_row && !catalog->db->failure.code) {
        Piece piece = piece_with(&store, from, last_row);
        if (goal == FOR_SPEED && piece.count < store.segment_rows) {
            Run run = run_from(&store, piece, last_row);
            if (is_worth_merging(&store, &run, last_row)) return run.all;
        }
        if (is_worn(&store, &piece, goal)) return piece;
        from = piece.last + 1;
    }
    return (Piece){1, 0};
}

void layout_change(const Catalog *catalog, int64_t table) {
    write_rely_on(catalog->write, table, SAME_COLUMNS);
    write_rely_on(catalog->write, table, SAME_ROWS);
    STATE_SET(TableState, catalog, table, compacted, catalog->write->serial);
}

void compact(const Catalog *catalog, const Table *table, int64_t first, int64_t last) {
    SCOPED_ARENA(arena);
    TableStore store = table_store(catalog, table);
    if (first <= store.committed) layout_change(catalog, table->id);
    Pieces pieces = pieces_within(&store, &arena, first, last);
    FOR_EACH (piece, pieces) piece_remove(&store, piece);
    CLEANUP(piece_reader_free)
    PieceReader reader = piece_reader_new(store, &arena, read_columns(&arena, table_all_columns(&arena, table)));
    CLEANUP(chunk_buffer_free) ChunkBuffer rows = stored_rows_buffer(&arena, table);
    FOR_EACH (piece, pieces) {
        piece_reader_start(&reader, piece, (RowChoice){first, last});
        while (piece_reader_next(&reader)) rows_gather(&store, &rows, piece_reader_chunk(&reader));
    }
    recent_rows_remove(&store, first, last);
    rows_store(&store, &rows);
}

bool table_needs_scrubbing(const Catalog *catalog, const Object *table) {
    int64_t scrubbed = STATE_GET(TableState, catalog, table->id, scrubbed);
    if (scrubbed == NEVER_SCRUBBED && !object_is_alive(catalog, table)) scrubbed = 0; // all of it will soon be gone
    return mark_after(catalog, table->id, 0).last_undo > scrubbed;
}

void compaction_note_reading(Store *store, const PieceReader *reader) {
    int64_t recent = reader->recent_seen;
    if (recent >= many_recent_rows(&reader->store) && recent * RECENT_ROW_COST > reader->rows_seen)
        store_want_upkeep(store, (Upkeep){reader->store.table->id, COMPACT_TABLE, 1});
}

// Each count is watched for the moment at which it passes a multiple of something.
void compaction_note_commit(const Write *write) {
    SCOPED_ARENA(arena);
    const Catalog catalog = {write->db, &arena};
    TableStore store = table_store(&catalog, &(Table){0});
    FOR_EACH (table, write->tables) {
        Mark mark = mark_committed(write->db, *table);
        int64_t appended = many_recent_rows(&store);
        int64_t changed = MAX(appended, mark.row_count / COMMIT_SHARE);
        int64_t tail = MAX(mark.last_row - (int64_t)TAIL_SEGMENTS * store.segment_rows, 1);
        if (mark.last_undo % changed < mark.updated + mark.deleted)
            store_want_upkeep(write->store, (Upkeep){*table, COMPACT_TABLE, 1});
        else if (mark.last_row % appended < mark.inserted)
            store_want_upkeep(write->store, (Upkeep){*table, COMPACT_TABLE, tail});
    }
}
