// Reads and writes the table `streams`.
#include "store/stream_offset.h"

#include "store/records.h"

Stream *stream_load(const Catalog *catalog, const Object *object) {
    Stream *stream = NEW(catalog->arena, Stream);
    SCOPED_RECORD(record, catalog->db, STREAMS, INT(object->id));
    if (record.statement)
        *stream = (Stream){.source = db_int(&record, 1),
                           .mode = (ChangeMode)db_int(&record, 2),
                           .initial = db_int(&record, 3),
                           .offset = db_int(&record, 4),
                           .renewed = db_int(&record, 5),
                           .moved = db_int(&record, 6)};
    stream->object = object;
    return stream;
}

void stream_save(const Catalog *catalog, const Stream *stream) {
    RECORD_PUT(catalog->db, STREAMS, INT(stream->object->id), INT(stream->source), INT(stream->mode),
               INT(stream->initial), INT(stream->offset), INT(stream->renewed), INT(stream->moved));
}

bool streams_have_offset(Db *db, int64_t version) {
    return RECORDS_EXIST(db, STREAMS, "offset = ?", INT(version));
}
