// A segment's columns are read only when they are asked for, so a filter that leaves no row spares the others.
#include "store/piece_reader.h"

#include "store/cell.h"

#include "base/value/path_directory.h"
#include "store/db.h"

#include <inttypes.h>

static int column_id(const Table *table, int column) {
    return column < table->columns.count ? table->columns.items[column].id : 0;
}

ReadColumns read_all_columns(Arena *arena, const Table *table) {
    ReadColumns columns = {0};
    for (int i = 0; i < table->columns.count; i++) PUSH(arena, columns, (ReadColumn){i});
    return columns;
}

PieceReader piece_reader_new(Db *db, Arena *arena, const Table *table, ReadColumns columns) {
    PieceReader reader = {db,
                          table,
                          columns,
                          .batch = SEGMENT_ROWS,
                          .packed = NEW_ARRAY(arena, Packed, columns.count),
                          .bytes = NEW_ARRAY(arena, Buffer, columns.count + 1)};
    Fields fields = {0};
    SCOPED_BUFFER(sql);

    FOR_EACH (read, columns) {
        const Column *column = read->column < table->columns.count ? &table->columns.items[read->column] : NULL;
        column ? buffer_printf(&sql, "c%d, ", column->id) : buffer_text(&sql, "rid, ");
        PUSH(arena, fields, (Field){"", column ? column->type : type_of(TYPE_NUMBER)});
    }
    PUSH(arena, fields, (Field){"", type_of(TYPE_NUMBER)});
    reader.range_sql = range_sql(arena, table, buffer_string(&sql), columns.count);
    // A row that has changed is never shared.
    reader.row_sql =
        arena_printf(arena, "SELECT %srid FROM t%" PRId64 " WHERE rid = ?", buffer_string(&sql), table->id);
    reader.rows = chunk_buffer_new(arena, fields);
    return reader;
}

void piece_reader_start(PieceReader *reader, const Piece *piece) {
    reader->piece = piece;
    reader->after = piece->after;
    reader->from_segment = piece->segment && !piece->useless;
}

// False once there is no room for more.
static bool keep_row(PieceReader *reader, const DbQuery *query, Value *row) {
    Fields fields = reader->rows.fields;
    for (int i = 0; i < fields.count; i++)
        cell_read(sqlite3_column_value(query->statement, i), fields.items[i].type, &row[i]);
    for (int i = 0; i < reader->columns.count; i++)
        if (reader->columns.items[i].path.count) row[i] = json_path_follow(row[i], reader->columns.items[i].path);
    chunk_buffer_add(&reader->rows, row);
    return reader->rows.chunk.count < SEGMENT_ROWS &&
           arena_size(&reader->rows.text) + sizeof(int64_t) * (size_t)fields.count * (size_t)reader->rows.chunk.count <
               SEGMENT_BYTES;
}

static void read_rows(PieceReader *reader) {
    Value *row = RAW_ARRAY(&reader->arena, Value, reader->rows.fields.count);
    chunk_buffer_clear(&reader->rows);
    CLEANUP(range_close)
    RangeCursor rows = range_open(reader->db, &reader->range_sql, reader->after, reader->piece->last);
    bool room = true;
    for (const DbQuery *query; room && (query = range_next(&rows));)
        room = keep_row(reader, query, row) && reader->rows.chunk.count < reader->batch;
    reader->after = room ? reader->piece->last : (int64_t)row[reader->columns.count].n;
    reader->present = first_rows(reader->count = reader->rows.chunk.count);
    for (int i = 0; i < reader->columns.count; i++)
        reader->packed[i] = packed_not(reader->rows.chunk.vectors[i], reader->count);
}

static bool read_place(PieceReader *reader, int index, int place, Packed *out) {
    TRY(segment_read(reader->db, reader->piece->segment, place, &reader->bytes[index]));
    Text bytes = text_in(&reader->bytes[index]);
    return packed_open(&reader->arena, &bytes, out) && out->count == reader->piece->count &&
           packed_has_form(out, form_of(reader->rows.fields.items[index].type));
}

typedef struct {
    PackedSource base;
    SegmentPlace *place;
    Arena *arena;
} PlaceSource;

static bool read_within_place(PackedSource *base, size_t offset, size_t size, Text *out) {
    const PlaceSource *source = (PlaceSource *)base;
    return segment_place_read(source->place, (int64_t)offset, (int64_t)size, source->arena, out);
}

// The values of a path that the column's directory lists, each read from the middle of its document.
static bool read_listed(PieceReader *reader, int column, int directory, PathPlace path, Vector *out) {
    Arena *arena = &reader->arena;
    const Piece *piece = reader->piece;
    CLEANUP(segment_place_close) SegmentPlace lists = segment_place_open(reader->db, piece->segment, directory + 1);
    CLEANUP(segment_place_close)
    SegmentPlace documents = segment_place_open(reader->db, piece->segment, piece_place_of_column(piece, column));
    Text bytes;
    PlaceSource source = {{read_within_place, (size_t)sqlite3_blob_bytes(documents.blob)}, &documents, arena};
    return segment_place_read(&lists, path.start, path.size, arena, &bytes) &&
           path_values_read(arena, bytes, &source.base, piece->count, out);
}

// Of a path that has no vector of its own. Without a directory, all of it is followed through the documents.
static bool read_path(PieceReader *reader, int index, int column, Texts keys, Packed *out) {
    Arena *arena = &reader->arena;
    const Piece *piece = reader->piece;
    int directory = piece_place_of_directory(arena, piece, column);
    PathPlace path = {.exists = true};
    TRY(directory < 0 || (segment_read(reader->db, piece->segment, directory, &reader->bytes[index]) &&
                          path_directory_find(arena, text_in(&reader->bytes[index]), keys, &path)));
    Vector values = vector_repeat(arena, type_of(TYPE_VARIANT), &NULL_VALUE, piece->count);
    if (path.exists && path.depth) {
        if (!read_listed(reader, column, directory, path, &values)) return false;
    } else if (path.exists) {
        if (!read_place(reader, index, piece_place_of_column(piece, column), out)) return false;
        values = packed_take(arena, out, 0, first_rows(piece->count));
    }
    Texts rest = {keys.items + path.depth, keys.count - path.depth};
    for (int row = 0; path.exists && rest.count && row < piece->count; row++) {
        Value value = json_path_follow(vector_get(&values, row), rest);
        vector_put(arena, &values, piece->count, row, &value);
    }
    *out = packed_not(values, piece->count);
    return true;
}

// The row id has the index after the reader's columns.
static bool read_column(PieceReader *reader, int index, Packed *out) {
    ReadColumn read =
        index < reader->columns.count ? reader->columns.items[index] : (ReadColumn){reader->table->columns.count};
    int id = column_id(reader->table, read.column),
        place = read.path.count ? piece_place_of_path(&reader->arena, reader->piece, id, read.path)
                                : piece_place_of_column(reader->piece, id);
    bool whole = place < 0 && read.path.count ? read_path(reader, index, id, read.path, out)
                                              : read_place(reader, index, place, out);
    if (!whole) segments_damaged(reader->db, reader->table);
    return whole;
}

// False if the rows are now too large to be had at once.
static bool read_changes(PieceReader *reader) {
    IdList changed = reader->piece->changed;
    Arena *arena = &reader->arena;
    Packed packed;
    TRY(read_column(reader, reader->columns.count, &packed) && packed.packing == PACKED_OFFSETS);
    const int64_t *ids = packed_take(arena, &packed, 0, first_rows(packed.count)).ints;
    int *present = RAW_ARRAY(arena, int, packed.count), *updated = RAW_ARRAY(arena, int, changed.count), count = 0,
        next = 0;
    Value *row = RAW_ARRAY(arena, Value, reader->rows.fields.count);
    for (int place = 0; place < packed.count; place++) {
        if (next < changed.count && changed.items[next] == ids[place]) {
            SCOPED_QUERY(query, reader->db, reader->row_sql, INT(changed.items[next++]));
            if (!db_next(&query)) continue;
            updated[reader->rows.chunk.count] = place;
            TRY(keep_row(reader, &query, row));
        }
        present[count++] = place;
    }
    if (next < changed.count) segments_damaged(reader->db, reader->table); // a row that has changed was not in it
    if (count < packed.count) reader->present = (Selection){present, count};
    reader->updated = (Selection){updated, reader->rows.chunk.count};
    return true;
}

bool piece_reader_next(PieceReader *reader) {
    if (!reader->piece || reader->after >= reader->piece->last) return false;
    arena_reset(&reader->arena);
    reader->updated.count = 0;
    if (reader->from_segment) {
        chunk_buffer_clear(&reader->rows);
        memset(reader->packed, 0, sizeof(Packed) * (size_t)reader->columns.count);
        reader->present = first_rows(reader->count = reader->piece->count);
        reader->from_segment = !reader->piece->changed.count || read_changes(reader);
    }
    if (reader->from_segment)
        reader->after = reader->piece->last;
    else
        read_rows(reader);
    return !reader->db->failure.code;
}

const Packed *piece_reader_column(PieceReader *reader, int index) {
    Packed *packed = &reader->packed[index];
    if (packed->count) return packed;
    TRY(read_column(reader, index, packed));
    if (!reader->updated.count) return packed;
    // Whatever the vector borrows is the reader's own, so it can be changed.
    Vector whole = packed_take(&reader->arena, packed, 0, first_rows(reader->count));
    vector_scatter(&reader->arena, &whole, reader->count, &reader->rows.chunk.vectors[index], reader->updated);
    *packed = packed_not(whole, reader->count);
    return packed;
}

void piece_reader_free(PieceReader *reader) {
    if (!reader->bytes) return;
    for (int i = 0; i <= reader->columns.count; i++) buffer_free(&reader->bytes[i]);
    chunk_buffer_free(&reader->rows);
    arena_free(&reader->arena);
}

bool piece_may_have(const Piece *piece, const Table *table, int column, int64_t low, int64_t high) {
    int place = piece->useless || piece->changed.count ? -1 : piece_place_of_column(piece, column_id(table, column));
    const ColumnRange *range = place < 0 ? NULL : &piece->ranges.items[place];
    return !range || (range->low <= high && range->high >= low && range->low <= range->high);
}
