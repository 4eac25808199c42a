// Deletes an object from every table of the catalog.
#include "store/purge.h"

#include "store/db.h"
#include "store/storage.h"

void object_purge(const Catalog *catalog, const Object *object) {
    static const char *const deletions[] = {
        "DELETE FROM properties WHERE object = ?1",
        "DELETE FROM columns WHERE object = ?1",
        "DELETE FROM keys WHERE object = ?1",
        "DELETE FROM marks WHERE object = ?1",
        "DELETE FROM streams WHERE object = ?1",
        "DELETE FROM memos WHERE object = ?1",
        "DELETE FROM copy_errors WHERE target = ?1",
        "DELETE FROM rejects WHERE feed IN (SELECT +id FROM feeds WHERE object = ?1)",
        "DELETE FROM feed_places WHERE feed IN (SELECT +id FROM feeds WHERE object = ?1)",
        "DELETE FROM feeds WHERE object = ?1",
        "DELETE FROM descriptions WHERE object = ?1",
        "DELETE FROM links WHERE object = ?1 OR target = ?1",
        "DELETE FROM grants WHERE object = ?1 OR grantee = ?1",
        "DELETE FROM attachments WHERE object = ?1",
        "DELETE FROM objects WHERE id = ?1",
    };
    Objects children = object_children(catalog, object->id);
    for (int i = children.count; i--;) object_purge(catalog, children.items[i]); // a clone before its source
    if (object->kind == KIND_TABLE || object->kind == KIND_DYNAMIC_TABLE) {
        write_start_deleting(catalog->write);
        table_drop_storage(catalog, object->id);
    }
    if (object->kind != KIND_TASK) DB_RUN(catalog->db, "DELETE FROM runs WHERE object = ?", INT(object->id));
    if (object->kind == KIND_TAG)
        DB_RUN(catalog->db, "DELETE FROM attachments WHERE kind = ? AND target = ?", INT(KIND_TAG), INT(object->id));
    for (int i = 0; i < COUNT_OF(deletions); i++) DB_RUN(catalog->db, deletions[i], INT(object->id));
    object_touch(catalog, object->id);
}
