// Reads and writes the table `descriptions`.
#include "store/description.h"

#include "store/parts.h"
#include "store/records.h"

static void put(const Catalog *catalog, int64_t id, const DescriptionRecord *description) {
    RECORD_PUT(catalog->db, DESCRIPTIONS, INT(description->table), INT(id), STR(description->inputs),
               STR(description->lag_type), INT(description->lag_seconds), STR(description->query),
               INT(description->valid_from), INT(description->valid_to), STR(description->scheduling_state),
               STR(description->triggers));
}

static DescriptionRecord description_of(Arena *arena, const DbQuery *record) {
    return (DescriptionRecord){.table = db_int(record, 0),
                               .inputs = db_text(record, 2, arena),
                               .lag_type = db_text(record, 3, arena),
                               .lag_seconds = db_int(record, 4),
                               .query = db_text(record, 5, arena),
                               .valid_from = db_int(record, 6),
                               .valid_to = db_int(record, 7),
                               .scheduling_state = db_text(record, 8, arena),
                               .triggers = db_text(record, 9, arena)};
}

void description_record_add(const Catalog *catalog, const DescriptionRecord *description) {
    SCOPED_WHERE(records, catalog->db, DESCRIPTIONS, BY_KEY_DESCENDING, "object = ?", INT(description->table));
    const DbQuery *record = records_next(&records);
    if (record) {
        int64_t id = db_int(record, 1);
        DescriptionRecord last = description_of(catalog->arena, record);
        last.valid_to = description->valid_from;
        put(catalog, id, &last);
    }
    put(catalog, store_next_id(catalog->write->store, DESCRIPTIONS), description);
}

RecordCursor description_records_between(const Catalog *catalog, int64_t start, int64_t end) {
    return RECORDS_WHERE(catalog->db, DESCRIPTIONS, BY_KEY, "valid_from <= ? AND (NOT valid_to OR valid_to > ?)",
                         INT(end), INT(start));
}

bool description_record_next(RecordCursor *cursor, Arena *arena, DescriptionRecord *description) {
    const DbQuery *record = records_next(cursor);
    if (record) *description = description_of(arena, record);
    return record;
}
