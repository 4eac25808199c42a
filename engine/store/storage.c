// A dropped column's values stay in the segments until the table is next scrubbed (store/compaction.h).
#include "store/storage.h"

#include "store/compaction.h"
#include "store/image.h"
#include "store/index.h"
#include "store/records.h"
#include "store/state.h"

static void start_history(const Catalog *catalog, const Object *object) {
    mark_save(catalog, object->id, (Mark){.time = object->created});
    STATE_SET(TableState, catalog, object->id, born, catalog->write->version);
}

Table *table_create(const Catalog *catalog, const Object *object, Columns columns) {
    start_history(catalog, object);
    return table_declare(catalog, object, columns);
}

Table *table_create_like(const Catalog *catalog, const Object *object, const Table *source) {
    start_history(catalog, object);
    FOR_EACH (column, source->columns) table_save_column(catalog, &(Table){.id = object->id}, column);
    STATE_COPY(TableState, catalog, source->id, object->id, last_dropped_column);
    return table_load(catalog, object);
}

void table_add_column(const Catalog *catalog, Table *table, Column column, const Value *fill) {
    column.id = (int)STATE_GET(TableState, catalog, table->id, last_dropped_column);
    column.missing = (Text){0};
    table_append_column(catalog, table, column);
    if (fill->null) return;
    Column *added = &table->columns.items[table->columns.count - 1];
    SCOPED_BUFFER(image);
    image_add_value(&image, added, fill);
    added->missing = text_copy(catalog->arena, text_in(&image));
    table_save_column(catalog, table, added);
}

void table_drop_column(const Catalog *catalog, Table *table, int index) {
    int id = table->columns.items[index].id;
    IndexList indexes = table_indexes(catalog, table);
    FOR_EACH (columns, indexes) {
        if (indexes_find(*columns, index) < 0) continue;
        table_declare_index(catalog, table, *columns, false);
        indexes_clear(catalog, table->id);
    }
    Keys keys = table_keys(catalog, table);
    FOR_EACH (key, keys)
        if (indexes_find(key->columns, index) >= 0) table_drop_key(catalog, table, key);
    STATE_SET(TableState, catalog, table->id, last_dropped_column,
              MAX(id, STATE_GET(TableState, catalog, table->id, last_dropped_column)));
    STATE_SET(TableState, catalog, table->id, scrubbed, NEVER_SCRUBBED);
    RECORD_REMOVE(catalog->db, COLUMNS, INT(table->id), INT(id));
    *table = *table_load(catalog, table->object);
}

void table_set_columns(const Catalog *catalog, Table *table, Columns wanted) {
    bool altered = table->columns.count != wanted.count;
    int kept = 0;
    for (; kept < MIN(table->columns.count, wanted.count); kept++) {
        Column *column = &table->columns.items[kept], *other = &wanted.items[kept];
        if (!same(column->name, other->name) || column->type.kind != other->type.kind ||
            column->type.scale != other->type.scale)
            break;
        if (type_equal(column->type, other->type) && !other->comment) continue;
        altered |= !type_equal(column->type, other->type);
        column->type = other->type;
        if (other->comment) column->comment = other->comment;
        table_save_column(catalog, table, column);
    }
    if (altered || kept < wanted.count) {
        STATE_SET(TableState, catalog, table->id, altered, catalog->write->serial);
        object_touch(catalog, table->id);
    }
    for (int i = table->columns.count; i-- > kept && i < table->columns.count;) table_drop_column(catalog, table, i);
    for (int i = kept; i < wanted.count; i++) table_add_column(catalog, table, wanted.items[i], &NULL_VALUE);
}

void table_add_key(const Catalog *catalog, const Table *table, Key key) {
    Keys keys = table_keys(catalog, table);
    int id = keys.count ? keys.items[keys.count - 1].id + 1 : 1;
    RECORD_PUT(catalog->db, KEYS, INT(table->id), INT(id), INT(key.kind), STR(key.name),
               STR(column_list_text(catalog->arena, table, key.columns)), STR(key.target));
    catalog_define(catalog, table->id);
    table_add_index(catalog, table, key.columns);
}

void table_drop_key(const Catalog *catalog, const Table *table, const Key *key) {
    RECORD_REMOVE(catalog->db, KEYS, INT(table->id), INT(key->id));
    catalog_define(catalog, table->id);
}

void table_add_index(const Catalog *catalog, const Table *table, Indexes columns) {
    if (!table_has_index(catalog, table, columns)) table_declare_index(catalog, table, columns, true);
}
