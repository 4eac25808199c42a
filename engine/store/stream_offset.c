// Reads and writes the table `streams`.
#include "store/stream_offset.h"

#include "store/db.h"

Stream *stream_load(const Catalog *catalog, const Object *object) {
    Stream *stream = NEW(catalog->arena, Stream);
    SCOPED_QUERY(query, catalog->db,
                 "SELECT source, append_only, initial, offset, renewed, moved FROM streams WHERE object = ?",
                 INT(object->id));
    if (db_next(&query))
        *stream = (Stream){.source = db_int(&query, 0),
                           .mode = (ChangeMode)db_int(&query, 1),
                           .initial = db_int(&query, 2),
                           .offset = db_int(&query, 3),
                           .renewed = db_int(&query, 4),
                           .moved = db_int(&query, 5)};
    stream->object = object;
    return stream;
}

void stream_save(const Catalog *catalog, const Stream *stream) {
    DB_RUN(catalog->db, "REPLACE INTO streams VALUES (?, ?, ?, ?, ?, ?, ?)", INT(stream->object->id),
           INT(stream->source), INT(stream->mode), INT(stream->initial), INT(stream->offset), INT(stream->renewed),
           INT(stream->moved));
}

// The serial is looked up, since on an overlay it is not known yet.
void stream_save_offset(const Catalog *catalog, int64_t stream, int64_t offset, int64_t now, bool moves) {
    DB_RUN(catalog->db,
           "UPDATE streams SET offset = ?, initial = 0, renewed = ?,"
           " moved = iif(?, (SELECT serial + 1 FROM state), moved) WHERE object = ?",
           INT(offset), INT(now), INT(moves), INT(stream));
}

int64_t stream_last_moved(Db *db, int64_t object) {
    return DB_RUN(db, "SELECT moved FROM streams WHERE object = ?", INT(object));
}

bool streams_have_offset(Db *db, int64_t version) {
    return DB_RUN(db, "SELECT 1 FROM streams WHERE offset = ?", INT(version));
}
