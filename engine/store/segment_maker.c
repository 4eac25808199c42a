// A helper takes the rows that have reached the spool's file, and ends. The next goes on from there.
#include "store/segment_maker.h"

#include "base/cores.h"
#include "store/db.h"
#include "store/segment.h"

#include <stdlib.h>

// In the spool of those that are made, its directory and its bytes follow.
typedef struct {
    Piece piece; // its count and size
    size_t directory_size, bytes_size;
} Made;

struct SegmentMaker {
    const Rows *rows;
    bool started; // a helper, which has not been joined yet
    pthread_t helper;
    atomic_bool working;

    // The helper's.
    TableStore store;
    Arena arena;
    Rows seen; // the rows that were in the file as it started
    RowCursor cursor;
    ChunkBuffer next;
    Value *row;
    Spool made;
    size_t end; // of the rows that are in segments
    Sketch *sketches;
    Error failure;
};

SegmentMaker *segment_maker_new(const Table *table, const Rows *rows, int segment_rows) {
    SegmentMaker *maker = memory_alloc(sizeof *maker);
    maker->rows = rows;
    maker->store = (TableStore){.table = table, .segment_rows = segment_rows};
    maker->seen.fields = rows->fields;
    maker->cursor.rows = &maker->seen;
    maker->next = stored_rows_buffer(&maker->arena, table);
    maker->row = NEW_ARRAY(&maker->arena, Value, rows->fields.count + 1);
    maker->sketches = sketches_new(&maker->arena, table);
    spool_init(&maker->made, rows->spool.directory);
    return maker;
}

static void join(SegmentMaker *maker) {
    if (maker->started) pthread_join(maker->helper, NULL);
    maker->started = false;
}

void segment_maker_free(SegmentMaker *maker) {
    if (!maker) return;
    join(maker);
    row_cursor_close(&maker->cursor);
    chunk_buffer_free(&maker->next);
    spool_free(&maker->made);
    arena_free(&maker->arena);
    free(maker);
}

static bool make_segment(SegmentMaker *maker) {
    Chunk rows = maker->next.chunk;
    sketches_add_rows(maker->sketches, maker->store.table, rows);
    NewSegment segment = segment_pack(maker->store.table, rows, 0, true);
    Made made = {{.count = rows.count, .size = rows_size(&maker->next)}, segment.directory.size, segment.bytes.size};
    buffer_add(&maker->made.tail, &made, sizeof made);
    buffer_add(&maker->made.tail, segment.directory.data, segment.directory.size);
    buffer_add(&maker->made.tail, segment.bytes.data, segment.bytes.size);
    buffer_free(&segment.directory);
    buffer_free(&segment.bytes);
    chunk_buffer_clear(&maker->next);
    maker->end = maker->cursor.offset + maker->cursor.used;
    return spool_settle(&maker->made, &maker->failure);
}

static void *help(void *context) {
    SegmentMaker *maker = context;
    while (row_cursor_next(&maker->cursor, maker->row, &maker->failure) == STEP_ROW) {
        maker->row[maker->store.table->columns.count] = value_int(maker->next.chunk.count); // its id in the segment
        chunk_buffer_add(&maker->next, maker->row);
        if (fills_segment(&maker->store, &maker->next) && !make_segment(maker)) break;
    }
    maker->working = false;
    helper_done();
    return NULL;
}

void segment_maker_follow(SegmentMaker *maker) {
    const Spool *spool = &maker->rows->spool;
    if (maker->working) return;
    join(maker);
    if (maker->failure.code || maker->seen.spool.in_file == spool->in_file) return;
    maker->seen.spool = (Spool){spool->directory, spool->descriptor, spool->in_file};
    maker->working = true;
    maker->started = helper_start(&maker->helper, help, maker);
    if (!maker->started) maker->working = false;
}

static bool take(const Spool *spool, size_t *at, size_t size, Buffer *out, Error *error) {
    *at += size;
    return spool_read(spool, *at - size, size, out, error);
}

size_t segment_maker_insert(SegmentMaker *maker, Editor *editor) {
    join(maker);
    if (maker->failure.code) return 0;
    Error *failure = &editor->store.db->failure;
    for (size_t at = 0; at < spool_size(&maker->made) && !failure->code && waiter_check(editor->waiter, failure);) {
        SCOPED_BUFFER(head);
        Made made;
        NewSegment segment = {0};
        if (!take(&maker->made, &at, sizeof made, &head, failure)) break;
        memcpy(&made, head.data, sizeof made);
        if (take(&maker->made, &at, made.directory_size, &segment.directory, failure))
            take(&maker->made, &at, made.bytes_size, &segment.bytes, failure);
        made.piece.segment = segment_save(editor->store.write, &segment);
        editor_insert_piece(editor, made.piece);
    }
    sketches_merge(editor->sketches, maker->sketches, editor->table);
    return maker->end;
}
