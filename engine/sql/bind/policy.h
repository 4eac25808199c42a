// What stands between an object's rows and their reader: its row access policy, its masking policies and its computed
// columns. Every way to read rows goes through bind_guarded(), or first makes sure that there is no policy.
#pragma once

#include "sql/bind/binder.h"
#include "store/attachment.h"

// Those in force on a table or view, with the ones that its columns get through tags.
bool policies_of(Job *job, const Object *object, Attachments *out);
bool object_has_policy(Job *job, const Object *object); // for a stream, its source
// Whether it is a clone of another role's table, with a policy that must hold against its own owner.
bool object_hides_from_owner(Job *job, const Object *object);

// The relation starts with the object's stored columns, in order. Its rel keeps its own columns.
bool bind_guarded(Binder *b, const Object *object, Relation *relation);
bool bind_protected(Binder *b, const Object *object, Relation *relation); // the same, without the computed columns
// For a way to the rows that cannot apply a policy. `instead` says what to do.
bool require_no_policy(Job *job, const Object *object, const char *what, const char *instead);
bool object_check_guards(Job *job, const Object *object); // that they can be bound; the job must be writing

// The tag's value on a column or object, or on the nearest thing around it that has it. False if none has.
bool tag_find(const Catalog *catalog, int64_t tag, const Object *object, const char *column, Attachment *out);
Attachments tags_in_force(const Catalog *catalog, const Object *object, const char *column); // nearest first
