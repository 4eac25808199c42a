// The table `segments` lists them, and `segment_columns` has their bytes.
#include "store/segment.h"

#include "base/value/packed.h"
#include "base/value/shred.h"
#include "store/db.h"
#include "store/table_rows.h"

#include <inttypes.h>

// A column's bytes have the id segment * PLACES + place. The trigger in store/format.c has this number too.
enum { PLACES = 1024 };
_Static_assert((int)COLUMN_LIMIT < (int)PLACES, "the row id needs a place too");

// A changed row costs a reader about as much as a hundred that have not changed.
enum { WORN_SHARE = 128, USELESS_SHARE = 4, LOG_SHARE = 64 };

static Pieces list_segments(const Catalog *catalog, int64_t table) {
    Pieces segments = {0};
    SCOPED_QUERY(
        q, catalog->db,
        "SELECT after, last, id, stamp, count, ranges, revision, paths FROM segments WHERE object = ? ORDER BY last",
        INT(table));
    while (db_next(&q)) {
        Piece piece = {db_int(&q, 0), db_int(&q, 1),      db_int(&q, 2),
                       db_int(&q, 3), (int)db_int(&q, 4), .useless = db_int(&q, 6) != PACKED_REVISION};
        Text ranges = db_bytes(&q, 5);
        piece.ranges.items = (void *)arena_bytes(catalog->arena, ranges.data, ranges.size);
        piece.ranges.count = (int)(ranges.size / sizeof(ColumnRange));
        piece.paths = text_copy(catalog->arena, db_bytes(&q, 7));
        PUSH(catalog->arena, segments, piece);
    }
    return segments;
}

bool segments_exist(const Catalog *catalog, int64_t table) {
    return DB_RUN(catalog->db, "SELECT 1 FROM segments WHERE object = ? LIMIT 1", INT(table));
}

static int64_t oldest_stamp(Pieces pieces, int64_t latest) {
    FOR_EACH (piece, pieces)
        if (piece->segment) latest = MIN(latest, piece->stamp);
    return latest;
}

static Piece *segment_with(Pieces segments, int64_t rid) {
    int low = 0;
    for (int high = segments.count; low < high;) {
        int middle = low + (high - low) / 2;
        if (segments.items[middle].last < rid)
            low = middle + 1;
        else
            high = middle;
    }
    return low < segments.count && segments.items[low].after < rid ? &segments.items[low] : NULL;
}

static void find_changes(const Catalog *catalog, int64_t table, Pieces segments, int64_t last_undo) {
    int64_t oldest = oldest_stamp(segments, last_undo);
    if (oldest == last_undo) return;
    SCOPED_QUERY(q, catalog->db, arena_printf(catalog->arena, "SELECT seq, rid FROM u%" PRId64 " WHERE seq > ?", table),
                 INT(oldest));
    while (db_next(&q)) {
        Piece *segment = segment_with(segments, db_int(&q, 1));
        if (!segment || segment->useless || db_int(&q, 0) <= segment->stamp) continue;
        PUSH(catalog->arena, segment->changed, db_int(&q, 1));
        segment->useless = segment->changed.count > segment->count / USELESS_SHARE;
    }
    FOR_EACH (segment, segments) {
        IdList *ids = &segment->changed;
        if (!ids->count) continue;
        ids_sort(*ids);
        int kept = 1;
        for (int i = 1; i < ids->count; i++)
            if (ids->items[i] != ids->items[kept - 1]) ids->items[kept++] = ids->items[i];
        ids->count = kept;
    }
}

// Ids whose rows have all gone make no piece.
static void add_gap(const Catalog *catalog, const Table *table, Cover *cover, int64_t after, int64_t last) {
    const char *next = arena_printf(catalog->arena, "SELECT rid FROM %s WHERE rid > ?1 ORDER BY rid LIMIT 1",
                                    table_rows(catalog->arena, table));
    while (after < last) {
        int64_t first = DB_RUN(catalog->db, next, INT(after));
        if (!first || first > last) return;
        after = MIN(first - 1 + SEGMENT_ROWS, last);
        PUSH(catalog->arena, cover->pieces, (Piece){first - 1, after, .count = (int)(after - first + 1)});
    }
}

// The pieces are small enough for a helper to keep one of wide rows. Some may be empty.
static Cover cover_with_rows(const Catalog *catalog, Mark mark) {
    Cover cover = {mark};
    int64_t step = FEWEST_SEGMENT_ROWS * (mark.last_row / MAX(mark.row_count, 1));
    for (int64_t after = 0; after < mark.last_row; after += step)
        PUSH(catalog->arena, cover.pieces,
             (Piece){after, MIN(after + step, mark.last_row), .count = FEWEST_SEGMENT_ROWS});
    return cover;
}

Cover segments_cover(const Catalog *catalog, const Table *table, bool thorough) {
    Cover cover = {mark_at(catalog, table->id, LATEST)};
    int64_t rows = cover.mark.row_count, after = 0;
    Pieces segments = list_segments(catalog, table->id);
    FOR_EACH (segment, segments) cover.covered += segment->count;
    if (!thorough && cover.covered - (cover.mark.last_undo - oldest_stamp(segments, cover.mark.last_undo)) < rows / 2)
        return cover_with_rows(catalog, cover.mark);
    find_changes(catalog, table->id, segments, cover.mark.last_undo);
    FOR_EACH (segment, segments) {
        add_gap(catalog, table, &cover, after, segment->after);
        PUSH(catalog->arena, cover.pieces, *segment);
        cover.covered -= segment->useless ? segment->count : segment->changed.count;
        after = segment->last;
    }
    add_gap(catalog, table, &cover, after, cover.mark.last_row);
    return thorough || cover.covered >= rows / 2 ? cover : cover_with_rows(catalog, cover.mark);
}

// Every reader goes through the undo log from the oldest stamp on.
static bool is_far_behind(const Cover *cover, const Piece *piece) {
    return piece->segment &&
           cover->mark.last_undo - piece->stamp > MAX(cover->mark.row_count / LOG_SHARE, FEWEST_SEGMENT_ROWS);
}

bool piece_is_worn(const Cover *cover, const Piece *piece) {
    if (!piece->segment) return piece->count >= FEWEST_SEGMENT_ROWS || piece->last < cover->mark.last_row;
    return piece->useless || piece->changed.count > piece->count / WORN_SHARE ||
           (piece->changed.count && is_far_behind(cover, piece));
}

bool cover_needs_work(const Cover *cover) {
    FOR_EACH (piece, cover->pieces)
        if (piece_is_worn(cover, piece) || is_far_behind(cover, piece)) return true;
    return false;
}

int piece_place_of_column(const Piece *piece, int column) {
    FOR_EACH (range, piece->ranges)
        if (range->column == column) return (int)(range - piece->ranges.items);
    return -1;
}

int piece_place_of_path(Arena *arena, const Piece *piece, int column, Texts keys) {
    const char *name = arena_printf(arena, "%d%s", column, json_path_name(arena, keys));
    int place = piece->ranges.count;
    for (const char *at = piece->paths.data; at < piece->paths.data + piece->paths.size; at += strlen(at) + 1, place++)
        if (same(at, name)) return place;
    return -1;
}

int piece_place_of_directory(Arena *arena, const Piece *piece, int column) {
    return piece_place_of_path(arena, piece, column, (Texts){0});
}

// A SELECT would copy the bytes once more.
SegmentPlace segment_place_open(Db *db, int64_t segment, int place) {
    SegmentPlace opened = {db};
    if (db->failure.code || place < 0) return opened;
    int status = sqlite3_blob_open(db->handle, "main", "segment_columns", "bytes", segment * PLACES + place, false,
                                   &opened.blob);
    if (status != SQLITE_OK) db_fail(db, status);
    return opened;
}

void segment_place_close(SegmentPlace *place) {
    sqlite3_blob_close(place->blob);
}

static bool read_into(SegmentPlace *place, int start, int size, void *out) {
    int status = sqlite3_blob_read(place->blob, out, size, start);
    if (status != SQLITE_OK) db_fail(place->db, status);
    return status == SQLITE_OK;
}

bool segment_place_read(SegmentPlace *place, int64_t start, int64_t size, Arena *arena, Text *out) {
    if (!place->blob || size > sqlite3_blob_bytes(place->blob) - start) return false;
    char *bytes = arena_take(arena, (size_t)size);
    *out = (Text){bytes, (size_t)size};
    return read_into(place, (int)start, (int)size, bytes);
}

bool segment_read(Db *db, int64_t segment, int place, Buffer *out) {
    CLEANUP(segment_place_close) SegmentPlace whole = segment_place_open(db, segment, place);
    if (!whole.blob) return false;
    int size = sqlite3_blob_bytes(whole.blob);
    out->size = 0;
    char *bytes = buffer_reserve(out, (size_t)size);
    out->size = (size_t)size;
    return read_into(&whole, 0, size, bytes);
}

// The bytes that were last added are that column's at that path.
static void end_path(NewSegment *segment, Arena *arena, Buffer *names, const Column *column, const char *path) {
    buffer_printf(names, "%d%s%c", column->id, path, 0);
    PUSH(arena, segment->ends, segment->bytes.size);
}

static void pack_paths(NewSegment *segment, Arena *arena, const Table *table) {
    enum { DIRECTORY_PLACES = 2 };
    SCOPED_BUFFER(names);
    for (int i = 0; i < table->columns.count; i++) {
        const Column *column = &table->columns.items[i];
        if (!type_is_json(column->type) || column->type.detail) continue;
        SCOPED_ARENA(scratch);
        size_t start = i ? segment->ends.items[i - 1] : 0;
        Text documents = text_copy(&scratch, (Text){segment->bytes.data + start, segment->ends.items[i] - start});
        Shredded made;
        if (!shred_documents(&scratch, documents, &made) ||
            segment->ends.count + made.shreds.count + DIRECTORY_PLACES > PLACES)
            continue;
        FOR_EACH (shred, made.shreds) {
            vector_pack(&segment->bytes, &shred->values, segment->piece.count, true);
            end_path(segment, arena, &names, column, shred->name);
        }
        Text parts[DIRECTORY_PLACES] = {made.directory.names, made.directory.spans};
        for (int part = 0; part < DIRECTORY_PLACES; part++) {
            buffer_add(&segment->bytes, parts[part].data, parts[part].size);
            end_path(segment, arena, &names, column, "");
        }
    }
    segment->piece.paths = text_copy(arena, text_in(&names));
}

void segment_pack(NewSegment *segment, Arena *arena, const Table *table, Chunk rows) {
    segment->piece.count = rows.count;
    for (int i = 0; rows.count && i < rows.width; i++) {
        ColumnRange range = {i < table->columns.count ? table->columns.items[i].id : 0, INT64_MIN, INT64_MAX};
        vector_range(&rows.vectors[i], rows.count, &range.low, &range.high);
        vector_pack(&segment->bytes, &rows.vectors[i], rows.count, true);
        PUSH(arena, segment->piece.ranges, range);
        PUSH(arena, segment->ends, segment->bytes.size);
    }
    if (rows.count) pack_paths(segment, arena, table);
}

// A trigger deletes the columns of each segment that is deleted.
void segment_write(const Catalog *catalog, int64_t table, const NewSegment *segment) {
    Db *db = catalog->db;
    const Piece *piece = &segment->piece;
    DB_RUN(db, "DELETE FROM segments WHERE id IN (SELECT id FROM segments WHERE object = ? AND last > ? AND after < ?)",
           INT(table), INT(piece->after), INT(piece->last));
    if (!piece->count) return;
    Text ranges = {(const char *)piece->ranges.items, sizeof(ColumnRange) * (size_t)piece->ranges.count};
    DB_RUN(db, "INSERT INTO segments VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)", INT(table), INT(piece->after),
           INT(piece->last), INT(piece->stamp), INT(piece->count), INT(PACKED_REVISION), BYTES(ranges),
           BYTES(piece->paths));
    int64_t id = sqlite3_last_insert_rowid(db->handle) * PLACES;
    size_t start = 0;
    FOR_EACH (end, segment->ends) {
        Text bytes = {segment->bytes.data + start, *end - start};
        DB_RUN(db, "INSERT INTO segment_columns VALUES (?, ?)", INT(id), BYTES(bytes));
        id++;
        start = *end;
    }
}

static void restamp(const Catalog *catalog, const Piece *segment, int64_t stamp) {
    DB_RUN(catalog->db, "UPDATE segments SET stamp = ?2 WHERE id = ?1 AND stamp < ?2", INT(segment->segment),
           INT(stamp));
}

void segments_restamp(const Catalog *catalog, const Cover *cover) {
    FOR_EACH (piece, cover->pieces)
        if (piece->segment && !piece->useless && !piece->changed.count) restamp(catalog, piece, cover->mark.last_undo);
}

// This is also what takes expired rows out of the segments, so that they are gone from the disk.
void segments_release_undo(const Catalog *catalog, int64_t table, int64_t last_undo) {
    Pieces segments = list_segments(catalog, table);
    if (oldest_stamp(segments, last_undo) == last_undo) return;
    int64_t latest = mark_at(catalog, table, LATEST).last_undo;
    find_changes(catalog, table, segments, latest);
    FOR_EACH (segment, segments) {
        if (!segment->useless && !segment->changed.count)
            restamp(catalog, segment, latest);
        else if (segment->stamp < last_undo)
            DB_RUN(catalog->db, "DELETE FROM segments WHERE id = ?", INT(segment->segment));
    }
}

void segments_damaged(Db *db, const Table *table) {
    if (!db->failure.code)
        error_set(&db->failure, EIO, NOWHERE,
                  "the store is damaged: a column segment of %s cannot be read; write vacuum to ctl to drop them",
                  table->object->name);
}

bool store_has_segments(const Catalog *catalog) {
    return DB_RUN(catalog->db, "SELECT 1 FROM segments LIMIT 1");
}

void segments_delete_all(const Catalog *catalog) {
    DB_RUN(catalog->db, "DELETE FROM segments");
}
