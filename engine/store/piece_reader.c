// Each step reads as many of the piece's recent rows as fit in memory, and takes the segment's rows up to the last of
// them.
#include "store/piece_reader.h"

#include "base/value/path_directory.h"
#include "store/db.h"
#include "store/image.h"

ReadColumns read_columns(Arena *arena, Indexes columns) {
    ReadColumns read = {0};
    FOR_EACH (column, columns) PUSH(arena, read, (ReadColumn){*column});
    return read;
}

void row_choice_skip(RowChoice *choice, int64_t past) {
    IdList *ids = &choice->ids;
    choice->first = MAX(choice->first, past + 1);
    if (!ids->count) return;
    while (ids->count && *ids->items <= past) *ids = (IdList){ids->items + 1, ids->count - 1};
    choice->first = ids->count ? *ids->items : MAX(choice->first, choice->last + 1);
}

// NULL for the row id.
static const Column *column_at(const PieceReader *reader, int index) {
    Columns columns = reader->store.table->columns;
    int place = index < reader->columns.count ? reader->columns.items[index].column : columns.count;
    return place < columns.count ? &columns.items[place] : NULL;
}

PieceReader piece_reader_new(TableStore store, Arena *arena, ReadColumns columns) {
    PieceReader reader = {.store = store,
                          .columns = columns,
                          .batch = SEGMENT_ROWS,
                          .rest = {1, 0},
                          .packed = NEW_ARRAY(arena, Packed, columns.count + 1),
                          .image = NEW_ARRAY(arena, Value, store.table->columns.count),
                          .row = NEW_ARRAY(arena, Value, columns.count + 1)};
    Fields fields = {0};
    for (int i = 0; i <= columns.count; i++) {
        const Column *column = column_at(&reader, i);
        PUSH(arena, fields, (Field){"", column ? column->type : type_of(TYPE_NUMBER)});
    }
    reader.recent = chunk_buffer_new(arena, fields);
    return reader;
}

static bool reads_every_column(const PieceReader *reader) {
    int whole = 0;
    FOR_EACH (read, reader->columns) whole += !read->path.count && read->column < reader->store.table->columns.count;
    return whole == reader->store.table->columns.count;
}

void piece_reader_start(PieceReader *reader, const Piece *piece, RowChoice choice) {
    reader->piece = *piece;
    reader->rest = choice;
    reader->rest.last = MIN(choice.last, piece->last);
    row_choice_skip(&reader->rest, piece->first - 1);
    arena_reset(&reader->segment_arena);
    if (piece->segment)
        segment_open(&reader->segment, reader->store.db, &reader->segment_arena, reader->store.table, piece->segment);
    reader->segment.passing = reads_every_column(reader);
}

static void keep_image(PieceReader *reader, int64_t rid, Text image) {
    const Table *table = reader->store.table;
    for (int i = 0; i < reader->columns.count; i++) {
        const Column *column = column_at(reader, i);
        if (column) reader->image[column - table->columns.items] = column_missing_value(column);
    }
    if (reader->columns.count && !image_decode(image, table->columns, reader->image))
        return table_damaged(reader->store.db, table);
    for (int i = 0; i <= reader->columns.count; i++) {
        const Column *column = column_at(reader, i);
        reader->row[i] = column ? reader->image[column - table->columns.items] : value_int(rid);
        if (column && reader->columns.items[i].path.count)
            reader->row[i] = json_path_follow(reader->row[i], reader->columns.items[i].path);
    }
    chunk_buffer_add(&reader->recent, reader->row);
}

// What a step has found among the recent rows.
typedef struct {
    RowChoice rest;
    IdList deleted;
    bool full;
} Findings;

// Takes the row if it is wanted, and moves past it.
static void offer(PieceReader *reader, Findings *found, int64_t rid, Text image) {
    row_choice_skip(&found->rest, rid - 1);
    if (found->rest.first != rid) return;
    if (image.size)
        keep_image(reader, rid, image);
    else
        PUSH(&reader->arena, found->deleted, rid);
    reader->recent_seen++;
    found->full = reader->recent.chunk.count >= reader->batch || reader->recent.text_size >= SEGMENT_BYTES;
    row_choice_skip(&found->rest, rid);
}

static bool wants_more(const Findings *found) {
    return !found->full && found->rest.first <= found->rest.last;
}

// Where only some ids are wanted, it seeks the next of them once it has passed over a few other rows.
static void find_in_table(PieceReader *reader, Findings *found) {
    enum { STEPS_PER_SEEK = 4 };
    while (wants_more(found)) {
        CLEANUP(recent_rows_close) RecentRows rows = recent_rows(&reader->store, found->rest.first, found->rest.last);
        int64_t rid;
        Text image;
        for (int passed = 0; passed < STEPS_PER_SEEK && wants_more(found);) {
            if (!recent_rows_next(&rows, &rid, &image)) return;
            passed = rid < found->rest.first ? passed + 1 : 0;
            offer(reader, found, rid, image);
        }
    }
}

static void find_in_block(PieceReader *reader, Findings *found) {
    Text *images = &reader->piece.images;
    while (images->size && wants_more(found)) {
        uint64_t id, size;
        if (!varint_take(images, &id) || !varint_take(images, &size) || size > images->size)
            return table_damaged(reader->store.db, reader->store.table);
        int64_t rid = reader->piece.first + (int64_t)id;
        if (rid > found->rest.last) return;
        offer(reader, found, rid, (Text){images->data, size});
        *images = text_from(*images, size);
    }
}

// The segment's row with that id, or -1.
static int row_with(const PieceReader *reader, int64_t rid) {
    int64_t id = rid - reader->piece.first;
    int row = segment_row_from(&reader->segment, id);
    return row < reader->segment.count && segment_id_of(&reader->segment, row) == id ? row : -1;
}

// The segment's rows that are wanted, up to an id.
static Selection choose_rows(PieceReader *reader, int64_t last) {
    IdList ids = reader->rest.ids;
    int from = segment_row_from(&reader->segment, reader->rest.first - reader->piece.first);
    int to = segment_row_from(&reader->segment, last + 1 - reader->piece.first);
    if (!ids.count && !from) return first_rows(to);
    int *rows = RAW_ARRAY(&reader->arena, int, (ids.count ? MIN(ids.count, to - from) : to - from) + 1);
    int count = 0;
    for (int row = from; !ids.count && row < to; row++) rows[count++] = row;
    for (int i = 0; i < ids.count && ids.items[i] <= last; i++) {
        rows[count] = row_with(reader, ids.items[i]);
        count += rows[count] >= 0;
    }
    return (Selection){rows, count};
}

// Where those rows are among the ones at hand. A row can only have changed if the segment has it.
static Selection places_of(PieceReader *reader, const int64_t *ids, int count) {
    int *places = RAW_ARRAY(&reader->arena, int, count);
    int place = 0;
    for (int i = 0; i < count; i++) {
        int row = row_with(reader, ids[i]);
        if (row < 0) {
            table_damaged(reader->store.db, reader->store.table);
            return first_rows(0);
        }
        while (reader->taken.rows && reader->taken.rows[place] < row) place++;
        places[i] = reader->taken.rows ? place : row;
    }
    return (Selection){places, count};
}

static Selection all_but(Arena *arena, int count, Selection left_out) {
    if (!left_out.count) return first_rows(count);
    int *rows = RAW_ARRAY(arena, int, count);
    int kept = 0;
    for (int row = 0, next = 0; row < count; row++) {
        if (next < left_out.count && left_out.rows[next] == row)
            next++;
        else
            rows[kept++] = row;
    }
    return (Selection){rows, kept};
}

bool piece_reader_next(PieceReader *reader) {
    if (reader->rest.first > reader->rest.last || reader->store.db->failure.code) return false;
    arena_reset(&reader->arena);
    chunk_buffer_clear(&reader->recent);
    Findings found = {reader->rest};
    if (reader->piece.undone)
        find_in_block(reader, &found);
    else
        find_in_table(reader, &found);

    Chunk recent = reader->recent.chunk;
    int64_t last = found.full ? ids_of(recent)[recent.count - 1] : reader->rest.last;
    if (reader->piece.segment) {
        memset(reader->packed, 0, sizeof(Packed) * (size_t)recent.width);
        reader->taken = choose_rows(reader, last);
        reader->count = reader->taken.count;
        reader->updated = places_of(reader, ids_of(recent), recent.count);
        Selection deleted = places_of(reader, found.deleted.items, found.deleted.count);
        reader->present = all_but(&reader->arena, reader->count, deleted);
    } else {
        reader->count = recent.count;
        reader->present = first_rows(recent.count);
        for (int i = 0; i < recent.width; i++) reader->packed[i] = packed_not(recent.vectors[i], recent.count);
    }
    reader->rows_seen += reader->count;
    row_choice_skip(&reader->rest, last);
    if (!reader->store.db->failure.code) return true;
    table_damaged(reader->store.db, reader->store.table);
    return false;
}

const Packed *piece_reader_column(PieceReader *reader, int index) {
    assert(reader->count > 0);
    Packed *packed = &reader->packed[index];
    if (packed->count) return packed;
    Arena *arena = &reader->arena;
    const Column *column = column_at(reader, index);
    Vector values;
    if (column) {
        Texts path = reader->columns.items[index].path;
        if (reader->count == reader->segment.count && !reader->updated.count)
            return segment_read(&reader->segment, arena, column, path, packed) ? packed : NULL;
        TRY(segment_take(&reader->segment, arena, column, path, reader->taken, &values));
        // Whatever the vector borrows is the reader's own, so it can be changed.
        vector_scatter(arena, &values, reader->count, &reader->recent.chunk.vectors[index], reader->updated);
    } else {
        values = segment_ids(&reader->segment, arena, reader->taken, reader->piece.first);
    }
    *packed = packed_not(values, reader->count);
    return packed;
}

Chunk piece_reader_chunk(PieceReader *reader) {
    Chunk chunk = chunk_new(&reader->arena, reader->columns.count + 1, reader->present.count);
    for (int i = 0; i < chunk.width && chunk.count; i++) {
        const Packed *packed = piece_reader_column(reader, i);
        if (packed)
            chunk.vectors[i] = packed_take(&reader->arena, packed, 0, reader->present);
        else
            chunk.count = 0;
    }
    return chunk;
}

void piece_reader_free(PieceReader *reader) {
    if (!reader->packed) return;
    chunk_buffer_free(&reader->recent);
    arena_free(&reader->segment_arena);
    arena_free(&reader->arena);
}
