// A stream's offset is in its row. The others' are the properties `version` and `places`, which has " TABLE:ROW:UNDO"
// for each table.
#include "store/offset.h"

#include "store/pending.h"
#include "store/stream_offset.h"

#include <inttypes.h>

Offset offset_by_table(const Catalog *catalog, IdList tables, int64_t version) {
    Offset offset = {version, .by_table = true};
    FOR_EACH (table, tables) {
        Mark mark = mark_at(catalog, *table, version);
        PUSH(catalog->arena, offset.tables, (TableOffset){*table, mark.last_row, mark.last_undo});
    }
    return offset;
}

const TableOffset *offset_find(Offset offset, int64_t table) {
    FOR_EACH (place, offset.tables)
        if (place->table == table) return place;
    return NULL;
}

bool offset_is_latest(const Catalog *catalog, Offset offset, IdList tables) {
    FOR_EACH (table, tables) {
        const TableOffset *place = offset_find(offset, *table);
        Mark mark = mark_at(catalog, *table, LATEST);
        if (!place || place->last_row != mark.last_row || place->last_undo != mark.last_undo) return false;
    }
    return offset.tables.count == tables.count;
}

Offset offset_load(const Catalog *catalog, const Object *reader) {
    if (reader->kind == KIND_STREAM) return (Offset){stream_load(catalog, reader)->offset};
    Offset offset = {property_int(catalog, reader->id, "version", LATEST), reader->kind == KIND_DYNAMIC_TABLE};
    const char *places = offset.by_table ? property_get(catalog, reader->id, "places") : NULL;
    for (char *at = (char *)places; at && *at == ' ';) {
        TableOffset place = {0};
        place.table = strtoll(at, &at, 10);
        if (*at == ':') place.last_row = strtoll(at + 1, &at, 10);
        if (*at != ':') break; // only in a damaged store
        place.last_undo = strtoll(at + 1, &at, 10);
        PUSH(catalog->arena, offset.tables, place);
    }
    return offset;
}

void offset_save(const Catalog *catalog, const Object *reader, Offset offset) {
    assert(reader->kind == (offset.by_table ? KIND_DYNAMIC_TABLE : KIND_ALERT));
    property_set_int(catalog, reader->id, "version", offset.version);
    if (!offset.by_table) return;
    // A row that the transaction has appended to a table keeps its id only if nobody else appends there.
    FOR_EACH (place, offset.tables) {
        const Object *table = catalog->write->scratch ? object_get(catalog, place->table) : NULL;
        if (table && table->kind != KIND_DYNAMIC_TABLE &&
            place->last_row > mark_committed(catalog->db, table->id).last_row)
            write_rely_on(catalog->write, table->id, SAME_LAST_ROW);
    }
    SCOPED_BUFFER(places);
    FOR_EACH (place, offset.tables)
        buffer_printf(&places, " %" PRId64 ":%" PRId64 ":%" PRId64, place->table, place->last_row, place->last_undo);
    property_set(catalog, reader->id, "places", buffer_string(&places));
}
