// The policies and tags that are set on objects and their columns.
#pragma once

#include "store/catalog.h"

typedef struct {
    int64_t object;
    const char *column; // empty for the object itself
    ObjectKind kind;    // of the target
    int64_t target;     // the policy or the tag. A policy may have been purged, and what it guards is then unreadable.
    const char *value;  // a tag's, or a JSON array of the names of a policy's arguments
} Attachment;
typedef LIST(Attachment) Attachments;

Attachments attachments_of(const Catalog *catalog, int64_t object);
Attachments attachments_to(const Catalog *catalog, int64_t target);
Attachments attachments_of_policies(const Catalog *catalog); // all in the store
bool store_has_policies(const Catalog *catalog);
bool store_has_masking_tags(const Catalog *catalog); // whether any tag has a masking policy
bool attachments_reach_beyond(const Catalog *catalog, int64_t target, const Object *container); // to a living object

void attachment_save(const Catalog *catalog, Attachment attachment);
void attachment_remove(const Catalog *catalog, Attachment attachment);
void attachments_copy(const Catalog *catalog, int64_t from, int64_t to, ObjectKind kind); // KIND_COUNT for all
void attachments_rename_column(const Catalog *catalog, int64_t object, const char *from,
                               const char *to); // NULL drops it
