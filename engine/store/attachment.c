// Reads and writes the table `attachments`.
#include "store/attachment.h"

#include "base/value/json.h"
#include "store/records.h"

static Attachments read_attachments(const Catalog *catalog, const char *condition, const DbArgument *arguments) {
    Attachments all = {0};
    SCOPED_RECORDS(records, records_where(catalog->db, ATTACHMENTS, BY_KEY, condition, arguments));
    EACH_RECORD (q, records)
        PUSH(catalog->arena, all,
             (Attachment){db_int(q, 0), db_text(q, 1, catalog->arena), (ObjectKind)db_int(q, 3), db_int(q, 2),
                          db_text(q, 4, catalog->arena)});
    return all;
}
#define READ_ATTACHMENTS(catalog, condition, ...) read_attachments(catalog, condition, DB_ARGUMENTS(__VA_ARGS__))

Attachments attachments_of(const Catalog *catalog, int64_t object) {
    return READ_ATTACHMENTS(catalog, "object = ?", INT(object));
}

Attachments attachments_to(const Catalog *catalog, int64_t target) {
    return READ_ATTACHMENTS(catalog, "kind IN (?, ?, ?) AND target = ?", INT(KIND_MASKING_POLICY),
                            INT(KIND_ROW_ACCESS_POLICY), INT(KIND_TAG), INT(target));
}

Attachments attachments_of_policies(const Catalog *catalog) {
    return READ_ATTACHMENTS(catalog, "kind IN (?, ?)", INT(KIND_MASKING_POLICY), INT(KIND_ROW_ACCESS_POLICY));
}

bool store_has_policies(const Catalog *catalog) {
    return RECORDS_EXIST(catalog->db, ATTACHMENTS, "kind BETWEEN ? AND ?", INT(KIND_MASKING_POLICY),
                         INT(KIND_ROW_ACCESS_POLICY));
}

bool attachments_reach_beyond(const Catalog *catalog, int64_t target, const Object *container) {
    Attachments uses = attachments_to(catalog, target);
    FOR_EACH (use, uses) {
        const Object *holder = object_get(catalog, use->object),
                     *around = object_ancestor(catalog, holder, container->kind);
        if (object_is_alive(catalog, holder) && (!around || around->id != container->id)) return true;
    }
    return false;
}

static void put(const Catalog *catalog, Attachment a) {
    RECORD_PUT(catalog->db, ATTACHMENTS, INT(a.object), STR(a.column), INT(a.target), INT(a.kind), STR(a.value));
    catalog_define(catalog, a.object);
    catalog_refer_to(catalog, a.target);
}

void attachment_save(const Catalog *catalog, Attachment a) {
    put(catalog, a);
    object_touch(catalog, a.object);
}

void attachment_remove(const Catalog *catalog, Attachment a) {
    RECORD_REMOVE(catalog->db, ATTACHMENTS, INT(a.object), STR(a.column), INT(a.target));
    catalog_define(catalog, a.object);
    object_touch(catalog, a.object);
}

void attachments_copy(const Catalog *catalog, int64_t from, int64_t to, ObjectKind kind) {
    Attachments all = attachments_of(catalog, from);
    FOR_EACH (attachment, all) {
        attachment->object = to;
        if (kind == KIND_COUNT || attachment->kind == kind) put(catalog, *attachment);
    }
}

void attachments_rename_column(const Catalog *catalog, int64_t object, const char *from, const char *to) {
    Attachments all = attachments_of(catalog, object);
    FOR_EACH (attachment, all) {
        SCOPED_BUFFER(json);
        Texts names = {0};
        attachment_remove(catalog, *attachment);
        if (same(attachment->column, from) && !(attachment->column = to)) continue;
        for (JsonCursor at = json_open(text_of(attachment->kind == KIND_TAG ? "[]" : attachment->value));
             json_next(&at);)
            PUSH(catalog->arena, names,
                 to && text_equal(json_string(catalog->arena, at.value), text_of(from))
                     ? json_of_text(catalog->arena, text_of(to))
                     : at.value);
        json_add_array(&json, names.items, names.count);
        if (attachment->kind != KIND_TAG) attachment->value = buffer_string(&json);
        attachment_save(catalog, *attachment);
    }
}

bool store_has_masking_tags(const Catalog *catalog) {
    return RECORDS_EXIST(catalog->db, ATTACHMENTS, "kind = ? AND column = ''", INT(KIND_MASKING_POLICY));
}
