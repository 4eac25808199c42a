// The URLs of stages and volumes: file:, and those of clouds.
#pragma once

#include "ingest/stage/storage.h"
#include "session/job.h"

const char *url_path(const char *url); // what follows the scheme, or NULL if that is not one of a stage's

// The folder of a file: URL, or of a cloud's that a mount option maps.
const char *url_root(Job *job, const char *url);
Storage storage_at(Firn *firn, const char *root); // of the kind that has such roots
// Of a cloud's: with no link, empty part or final slash, so that a folder has one spelling.
const char *url_canonical(Job *job, const char *url);
bool is_file_url(const char *url);
bool url_check(Job *job, const char *url, Position at); // its form, and for a file: URL the right to name it
