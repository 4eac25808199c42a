// What the parts of an export share.
#pragma once

#include "base/map.h"
#include "commands/describe/show.h"
#include "session/stream/stream.h"

#define WORK_SCHEMA "MAIN.FIRNFS_IMPORT"

typedef struct Export {
    Job *job;
    const char *folder, *final;
    Buffer load, notes;
    IdList points; // the versions that streams stand at, in order, and then the newest
    int files;
    Map made, left_out; // the objects that the script has created so far, and those that it will not, by id
} Export;

void export_note(Export *export, const Object *object, const char *note);

ExportPlan export_before_rows(Export *export, const Object *object); // for a kind that has nothing to note
bool export_holds_own_rows(const Catalog *catalog, const Object *table);

// Adds the statements that fill the tables, stopping at each point to set the variable FIRNFS_POINT_n.
bool export_rows(Export *export, Objects tables);
bool export_files(Export *export, const Object *holder); // of a stage or a table's stage

// export_grants.c
// Whether it is a table that its owner is not given: no DDL says that its policies are to hold against that owner.
bool export_withholds(Job *job, const Object *object);
void export_owner(Export *export, const Object *object);
void export_grants(Export *export, const Object *object, bool future); // those on it, or else on what it will contain
// Adds a CREATE statement whose object belongs to its owner from the first, through a future grant.
void export_as_owner(Export *export, const Object *object, Text create);

bool export_write(Export *export, const char *name, Text text); // a file
