// What the parts of an export share.
// Only the job's thread may call.
#pragma once

#include "describe/show.h"
#include "stream/stream.h"

#define WORK_SCHEMA "MAIN.FIRNFS_IMPORT"

typedef struct Export {
    Job *job;
    const char *folder, *final;
    Buffer load, notes;
    IdList points; // the versions that streams stand at, in order, and then the newest
    int files;
} Export;

void export_note(Export *export, const Object *object, const char *note);

ExportPlan export_before_rows(Export *export, const Object *object); // for a kind that has nothing to note
bool export_holds_own_rows(const Catalog *catalog, const Object *table);

// Adds the statements that fill the tables, stopping at each point to set the variable FIRNFS_POINT_n.
bool export_rows(Export *export, Objects tables);
bool export_files(Export *export, const Object *holder); // of a stage or a table's stage

bool export_write(Export *export, const char *name, Text text); // a file
