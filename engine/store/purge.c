// An object leaves the catalog at once. All else that the store has of it goes at the commit, under the write lock.
#include "store/purge.h"

#include "store/records.h"
#include "store/run_history.h"
#include "store/segment.h"

void object_purge(const Catalog *catalog, const Object *object) {
    static const struct {
        RecordKind kind;
        const char *condition;
    } records[] = {
        {PROPERTIES, "object = ?1"},  {COLUMNS, "object = ?1"},
        {KEYS, "object = ?1"},        {STREAMS, "object = ?1"},
        {ATTACHMENTS, "object = ?1"}, {LINKS, "object = ?1 OR target = ?1"},
        {OBJECTS, "id = ?1"},         {GRANTS, "object = ?1 OR grantee = ?1"},
    };
    Objects children = object_children(catalog, object->id);
    FOR_EACH (child, children) object_purge(catalog, *child);
    if (object->kind == KIND_TAG)
        RECORDS_REMOVE(catalog->db, ATTACHMENTS, "kind = ? AND target = ?", INT(KIND_TAG), INT(object->id));
    for (int i = 0; i < COUNT_OF(records); i++)
        RECORDS_REMOVE(catalog->db, records[i].kind, records[i].condition, INT(object->id));
    object_touch(catalog, object->id);
    catalog_define(catalog, object->id);
    PUSH(&catalog->write->arena, catalog->write->purged, object->id);
}

static void delete_rows(Write *write, int64_t table) {
    SCOPED_ARENA(arena);
    const Catalog catalog = {write->db, &arena, write};
    if (!RECORDS_EXIST(write->db, MARKS, "object = ?", INT(table))) return;
    write_start_deleting(write);
    DB_RUN(write->db, "DELETE FROM recent_rows WHERE object = ?", INT(table));
    DB_RUN(write->db, "DELETE FROM long_rows WHERE object = ?", INT(table));
    segments_collect(write->db, DB_IDS(&catalog, "DELETE FROM pieces WHERE object = ? RETURNING segment", INT(table)));
    segments_collect(write->db,
                     DB_IDS(&catalog, "DELETE FROM undo_blocks WHERE object = ? RETURNING segment", INT(table)));
}

_Static_assert(GRAPH_RUN == 0 && TASK_RUN == 1, "the runs of a task outlive it");

void purges_finish(Write *write) {
    static const char *const deletions[] = {
        "DELETE FROM marks WHERE object = ?1",
        "DELETE FROM memos WHERE object = ?1",
        "DELETE FROM copy_errors WHERE target = ?1",
        "DELETE FROM rejects WHERE feed IN (SELECT +id FROM feeds WHERE object = ?1)",
        "DELETE FROM feeds WHERE object = ?1",
        "DELETE FROM descriptions WHERE object = ?1",
        "DELETE FROM runs WHERE object = ?1 AND +kind > 1",
    };
    assert(!write->scratch);
    FOR_EACH (id, write->purged) {
        if (RECORDS_EXIST(write->db, OBJECTS, "id = ?", INT(*id))) continue; // its purge was undone
        delete_rows(write, *id);
        for (int i = 0; i < COUNT_OF(deletions); i++) DB_RUN(write->db, deletions[i], INT(*id));
    }
    write->purged.count = 0;
}
