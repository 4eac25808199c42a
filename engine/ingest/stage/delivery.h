// Changes to a stage that belong to a transaction: files that COPY wrote, and files that it purges.
//
// Each is a row that commits with the transaction, and is carried out just after; a mount carries out any that a
// crash left. So the files and the streams that they came from always agree.
#pragma once

#include "ingest/stage/place.h"

// The job must be writing. The file has been finished to last, and is the transaction's from here on.
void delivery_add(Job *job, NewFile *file, const char *path);
void delivery_add_removal(Job *job, const Storage *storage, const StagedFile *file); // unless it has changed by then
bool delivery_is_pending(Job *job, const Storage *storage, const char *path);

void deliveries_committed(Firn *firn, const Write *write);

// Finishes what a crash left, and deletes unfinished files if `starting`, and the folders of stages that are gone.
bool stages_tidy(Job *job, bool starting);
