// A large run of rows that have not changed is handed on as it is. Anything else is gathered in a buffer.
#include "store/mark_reader.h"

enum { WORTH_HANDING_ON = 512 };

MarkReader mark_reader_new(TableStore store, Arena *arena, ReadColumns columns, Mark at, Mark latest, int64_t first) {
    RowChoice all = {first, at.last_row};
    MarkReader reader = {.pieces = piece_reader_new(store, arena, columns),
                         .past = undo_reader_new(store, arena, columns, at.last_undo, latest.last_undo, all),
                         .rest = all,
                         .rest_past = all,
                         .batch = SEGMENT_ROWS,
                         .row = NEW_ARRAY(arena, Value, columns.count + 1)};
    reader.merged = chunk_buffer_new(arena, reader.pieces.recent.fields);
    return reader;
}

void mark_reader_choose(MarkReader *reader, RowChoice choice) {
    choice.last = MIN(choice.last, reader->past.last);
    reader->rest = choice;
    reader->rest_past = choice;
    reader->pieces.rest = (RowChoice){1, 0};
    reader->now.count = 0;
}

// Leaves `now` empty only at the end of the pieces.
static void read_pieces(MarkReader *reader) {
    PieceReader *pieces = &reader->pieces;
    pieces->batch = reader->batch;
    while (!reader->now.count) {
        if (piece_reader_next(pieces)) {
            reader->now = piece_reader_chunk(pieces);
            continue;
        }
        if (reader->rest.first > reader->rest.last || db_failure_code(pieces->store.db)) return;
        Piece piece = piece_with(&pieces->store, reader->rest.first, reader->rest.last);
        piece_reader_start(pieces, &piece, reader->rest);
        row_choice_skip(&reader->rest, piece.last);
    }
}

static void add_row(MarkReader *reader, Chunk from, int row) {
    chunk_get(from, row, reader->row);
    chunk_buffer_add(&reader->merged, reader->row);
}

// Takes the rows of `now` up to the last of the older ones.
static void merge(MarkReader *reader, Chunk older) {
    Chunk now = reader->now;
    int next = 0;
    for (int i = 0; i < older.count; i++) {
        int64_t rid = ids_of(older)[i];
        for (; next < now.count && ids_of(now)[next] <= rid; next++)
            if (ids_of(now)[next] < rid) add_row(reader, now, next);
        add_row(reader, older, i);
    }
    reader->now = chunk_slice(&reader->pieces.arena, now, next, now.count - next);
}

Chunk mark_reader_next(MarkReader *reader) {
    ChunkBuffer *merged = &reader->merged;
    chunk_buffer_clear(merged);
    while (merged->chunk.count < MIN(reader->batch, WORTH_HANDING_ON) && merged->text_size < SEGMENT_BYTES) {
        read_pieces(reader);
        Chunk now = reader->now;
        RowChoice beside = reader->rest_past;
        if (now.count) beside.last = ids_of(now)[now.count - 1];
        Chunk older = undo_reader_next(&reader->past, beside, reader->batch);
        if (older.count) {
            row_choice_skip(&reader->rest_past, ids_of(older)[older.count - 1]);
            if (!now.count && !merged->chunk.count) return older;
            merge(reader, older);
            continue;
        }
        if (!now.count || (merged->chunk.count && now.count >= WORTH_HANDING_ON)) break;
        row_choice_skip(&reader->rest_past, beside.last);
        reader->now.count = 0;
        if (now.count >= WORTH_HANDING_ON) return now;
        chunk_buffer_append(merged, now.vectors, first_rows(now.count));
    }
    reader->batch = MIN(2 * reader->batch, SEGMENT_ROWS);
    return db_failure_code(reader->pieces.store.db) ? (Chunk){0} : merged->chunk;
}

void mark_reader_free(MarkReader *reader) {
    if (!reader->row) return;
    piece_reader_free(&reader->pieces);
    undo_reader_free(&reader->past);
    chunk_buffer_free(&reader->merged);
}
