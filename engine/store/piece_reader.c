// A segment's columns are read only when they are asked for, so a filter that leaves no row spares the others.
#include "store/piece_reader.h"

#include "store/cell.h"

#include "value/json.h"
#include "value/shred.h"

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

static const ColumnRange *range_of(const Piece *piece, int id) {
    FOR_EACH (range, piece->ranges)
        if (range->column == id) return range;
    return NULL;
}

static bool has_form(const Packed *packed, VectorForm form) {
    return form == FORM_TEXTS   ? ONE_OF(packed->packing, PACKED_TEXTS, PACKED_DICTIONARY)
           : form == FORM_REALS ? packed->packing == PACKED_REALS
                                : ONE_OF(packed->packing, PACKED_OFFSETS, PACKED_VALUES);
}

// Or -1.
static int place_of_path(const Piece *piece, const char *name) {
    int place = piece->ranges.count;
    for (const char *at = piece->paths.data; at < piece->paths.data + piece->paths.size; at += strlen(at) + 1, place++)
        if (same(at, name)) return place;
    return -1;
}

static bool read_place(PieceReader *reader, int index, int place, Packed *out) {
    TRY(place < 0 || segment_read(reader->db, reader->piece->segment, place, &reader->bytes[index]));
    Text bytes = text_in(&reader->bytes[index]);
    if (place >= 0 && packed_open(&reader->arena, &bytes, out) && out->count == reader->piece->count &&
        has_form(out, form_of(reader->rows.fields.items[index].type)))
        return true;
    return segments_damaged(reader->db, reader->table), false;
}

// The row id has the index after the reader's columns. A path that the segment has not shredded is followed here.
static bool read_column(PieceReader *reader, int index, Packed *out) {
    Arena *arena = &reader->arena;
    ReadColumn read =
        index < reader->columns.count ? reader->columns.items[index] : (ReadColumn){reader->table->columns.count};
    int id = column_id(reader->table, read.column),
        shredded = read.path.count
                       ? place_of_path(reader->piece, arena_printf(arena, "%d%s", id, json_path_name(arena, read.path)))
                       : -1;
    if (shredded >= 0) return read_place(reader, index, shredded, out);
    const ColumnRange *range = range_of(reader->piece, id);
    TRY(read_place(reader, index, range ? (int)(range - reader->piece->ranges.items) : -1, out));
    if (!read.path.count) return true;
    Vector values = packed_take(arena, out, 0, first_rows(out->count));
    for (int row = 0; row < out->count; row++) {
        Value value = json_path_follow(vector_get(&values, row), read.path);
        vector_put(arena, &values, out->count, row, &value);
    }
    return *out = packed_not(values, out->count), true;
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
    TRY(reader->piece && reader->after < reader->piece->last);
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
    return *packed = packed_not(whole, reader->count), packed;
}

void piece_reader_free(PieceReader *reader) {
    if (!reader->bytes) return;
    for (int i = 0; i <= reader->columns.count; i++) buffer_free(&reader->bytes[i]);
    chunk_buffer_free(&reader->rows);
    arena_free(&reader->arena);
}

bool piece_may_have(const Piece *piece, const Table *table, int column, int64_t low, int64_t high) {
    const ColumnRange *range =
        piece->useless || piece->changed.count ? NULL : range_of(piece, column_id(table, column));
    return !range || (range->low <= high && range->high >= low && range->low <= range->high);
}

static bool is_same_value(Type type, Value a, Value b) {
    return a.null || b.null ? a.null == b.null
                            : !(type_holds_text(type) ? text_compare(a.text, b.text) : value_compare(type, &a, &b)) &&
                                  a.offset == b.offset;
}

// The rows that `plain` has at hand, and as many of the segment's from `first` on.
static bool rows_agree(PieceReader *derived, PieceReader *plain, int first) {
    TRY(first + plain->count <= derived->present.count);
    int *rows = RAW_ARRAY(&plain->arena, int, plain->count);
    for (int row = 0; row < plain->count; row++) rows[row] = selected_row(derived->present, first + row);
    for (int i = 0; i < plain->columns.count; i++) {
        const Packed *packed = piece_reader_column(derived, i);
        TRY(packed);
        const Vector *wanted = &plain->rows.chunk.vectors[i];
        Vector found = packed_take(&plain->arena, packed, 0, (Selection){rows, plain->count});
        int64_t low, high;
        for (int row = 0; row < plain->count; row++)
            TRY(is_same_value(plain->rows.fields.items[i].type, vector_get(&found, row), vector_get(wanted, row)));
        int column = plain->columns.items[i].column;
        TRY(!vector_range(wanted, plain->count, &low, &high) ||
            (piece_may_have(derived->piece, plain->table, column, low, low) &&
             piece_may_have(derived->piece, plain->table, column, high, high)));
    }
    return true;
}

// The inverse of json_path_name(), with the column's id in front.
static bool parse_path(Arena *arena, const Table *table, const char *name, ReadColumn *out) {
    char *keys;
    long id = strtol(name, &keys, 10);
    while (out->column < table->columns.count && table->columns.items[out->column].id != id) out->column++;
    for (Text rest = text_of(keys); rest.size;) {
        SCOPED_BUFFER(key);
        TRY(json_parse_string(&rest, &key, &(Error){0}));
        PUSH(arena, out->path, text_copy(arena, text_in(&key)));
    }
    return out->column < table->columns.count && type_is_json(table->columns.items[out->column].type);
}

bool segment_agrees(const Catalog *catalog, const Table *table, const Piece *piece) {
    SCOPED_ARENA(arena);
    ReadColumns columns = read_all_columns(&arena, table);
    PUSH(&arena, columns, (ReadColumn){table->columns.count});
    for (const char *at = piece->paths.data; at < piece->paths.data + piece->paths.size; at += strlen(at) + 1) {
        PUSH(&arena, columns, (ReadColumn){0});
        TRY(parse_path(&arena, table, at, &columns.items[columns.count - 1]));
    }
    CLEANUP(piece_reader_free) PieceReader derived = piece_reader_new(catalog->db, &arena, table, columns);
    CLEANUP(piece_reader_free) PieceReader plain = piece_reader_new(catalog->db, &arena, table, columns);
    Piece rows = {piece->after, piece->last};
    piece_reader_start(&derived, piece), piece_reader_start(&plain, &rows);
    TRY(piece_reader_next(&derived));
    int compared = 0;
    for (; derived.from_segment && piece_reader_next(&plain); compared += plain.count)
        TRY(!plain.count || rows_agree(&derived, &plain, compared));
    return !derived.from_segment || compared == derived.present.count;
}
