// Adds the columns that a load has found.
#include "ingest/load/evolution.h"

#include "base/value/iceberg_type.h"
#include "ingest/load/inference.h"
#include "session/access.h"
#include "session/locking.h"
#include "session/option.h"
#include "store/storage.h"

#include <float.h>

bool table_may_evolve(Job *job, const Object *table) {
    return STATE_GET(TableState, &job->catalog, table->id, ENABLE_SCHEMA_EVOLUTION) &&
           access_has(job, table, "EVOLVE SCHEMA");
}

bool column_is_evolved(const Catalog *catalog, int64_t table, const Column *column) {
    const char *ids = STATE_GET(TableState, catalog, table, evolved);
    return ids && word_in(ids, arena_printf(catalog->arena, "%d", column->id));
}

bool evolution_check_name(Text name, int columns_before, Error *error) {
    if (!text_trim(name).size || name.size > 255 || utf8_valid_prefix(name) < name.size ||
        memchr(name.data, 0, name.size) || text_take(&(Text){name.data, name.size}, "METADATA$"))
        return FAIL(error, EINVAL, "'%s' cannot name a new column", EXCERPT(name));
    return columns_before < COLUMN_LIMIT ||
           FAIL(error, EINVAL, "'%s' cannot be a new column: a table can have at most %d", EXCERPT(name), COLUMN_LIMIT);
}

bool evolution_begin(Job *job, int64_t table) {
    return job_lock_latest(job, table, TO_OWN) && job_write_rows(job);
}

static void note_change(Job *job, const Table *table) {
    STATE_SET(TableState, &job->catalog, table->id, altered, job->catalog.write->serial);
    object_touch(&job->catalog, table->id);
}

Type evolution_type(Job *job, const Table *table, Type held, bool more_to_come) {
    bool floats = more_to_come && held.kind == TYPE_NUMBER && held.scale && held.precision <= DBL_DECIMAL_DIG;
    Type type = floats ? type_of(TYPE_FLOAT) : type_to_declare(held);
    return table_subtype(&job->catalog, table->object) == TABLE_ICEBERG ? type_in_iceberg(type) : type;
}

void evolution_add_column(Job *job, Table *table, const char *name, Type type) {
    const char *ids = STATE_GET(TableState, &job->catalog, table->id, evolved);
    table_add_column(&job->catalog, table, (Column){.name = name, .type = type}, &NULL_VALUE);
    STATE_SET(TableState, &job->catalog, table->id, evolved,
              arena_printf(job->arena, "%d%s%s", table->columns.items[table->columns.count - 1].id, ids ? " " : "",
                           ids ? ids : ""));
    note_change(job, table);
    journal_add(&job->firn->journal, job->now, "a load adds the column %s %s to table %s", name, TYPE_NAME(type),
                table->object->name);
}

void evolution_allow_null(Job *job, Table *table, int index) {
    table->columns.items[index].not_null = false;
    table_save_column(&job->catalog, table, &table->columns.items[index]);
    note_change(job, table);
}
