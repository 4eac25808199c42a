// Reads a segment beside the rows that it was made from.
#include "store/segment_check.h"

#include "base/value/equality.h"
#include "base/value/json.h"
#include "base/value/shred.h"
#include "store/piece_reader.h"

// The rows that `plain` has at hand, and as many of the segment's from `first` on.
static bool rows_agree(PieceReader *derived, PieceReader *plain, int first) {
    if (first + plain->count > derived->present.count) return false;
    int *rows = RAW_ARRAY(&plain->arena, int, plain->count);
    for (int row = 0; row < plain->count; row++) rows[row] = selected_row(derived->present, first + row);
    for (int i = 0; i < plain->columns.count; i++) {
        const Packed *packed = piece_reader_column(derived, i);
        if (!packed) return false;
        const Vector *wanted = &plain->rows.chunk.vectors[i];
        Vector found = packed_take(&plain->arena, packed, 0, (Selection){rows, plain->count});
        int64_t low, high;
        for (int row = 0; row < plain->count; row++) {
            Value got = vector_get(&found, row);
            Value want = vector_get(wanted, row);
            if (!values_identical(plain->rows.fields.items[i].type, &got, &want)) return false;
        }
        int column = plain->columns.items[i].column;
        if (vector_range(wanted, plain->count, &low, &high) &&
            (!piece_may_have(derived->piece, plain->table, column, low, low) ||
             !piece_may_have(derived->piece, plain->table, column, high, high)))
            return false;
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
        if (!json_parse_string(&rest, &key, &(Error){0})) return false;
        PUSH(arena, out->path, text_copy(arena, text_in(&key)));
    }
    return out->column < table->columns.count && type_is_json(table->columns.items[out->column].type);
}

static bool has_bytes(Db *db, const Piece *piece, int place, Text wanted) {
    SCOPED_BUFFER(found);
    return segment_read(db, piece->segment, place, &found) && text_equal(text_in(&found), wanted);
}

// It is made again from the segment's documents, which are compared with the rows like any column.
static bool directory_agrees(Db *db, const Piece *piece, int column) {
    SCOPED_ARENA(arena);
    SCOPED_BUFFER(documents);
    int place = piece_place_of_directory(&arena, piece, column);
    if (place < 0) return true;
    Shredded made;
    return segment_read(db, piece->segment, piece_place_of_column(piece, column), &documents) &&
           shred_documents(&arena, text_in(&documents), &made) && has_bytes(db, piece, place, made.directory.names) &&
           has_bytes(db, piece, place + 1, made.directory.spans);
}

bool segment_agrees(const Catalog *catalog, const Table *table, const Piece *piece) {
    SCOPED_ARENA(arena);
    ReadColumns columns = read_all_columns(&arena, table);
    PUSH(&arena, columns, (ReadColumn){table->columns.count});
    for (const char *at = piece->paths.data; at < piece->paths.data + piece->paths.size; at += strlen(at) + 1) {
        PUSH(&arena, columns, (ReadColumn){0});
        if (!parse_path(&arena, table, at, &columns.items[columns.count - 1])) return false;
    }
    FOR_EACH (column, table->columns)
        if (!piece->useless && !directory_agrees(catalog->db, piece, column->id)) return false;
    CLEANUP(piece_reader_free) PieceReader derived = piece_reader_new(catalog->db, &arena, table, columns);
    CLEANUP(piece_reader_free) PieceReader plain = piece_reader_new(catalog->db, &arena, table, columns);
    Piece rows = {piece->after, piece->last};
    piece_reader_start(&derived, piece);
    piece_reader_start(&plain, &rows);
    if (!piece_reader_next(&derived)) return false;
    int compared = 0;
    for (; derived.from_segment && piece_reader_next(&plain); compared += plain.count)
        if (plain.count && !rows_agree(&derived, &plain, compared)) return false;
    return !derived.from_segment || compared == derived.present.count;
}
