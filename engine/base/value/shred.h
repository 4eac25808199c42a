// Shreds JSON documents, so that a scan looks into none of them. The values at each common path become a vector, which
// is read as a column is, and a directory tells where those of any other path lie.
#pragma once

#include "base/value/path_directory.h"

enum { MOST_SHREDS = 128 };

typedef struct {
    const char *name;
    Vector values; // as json_path_follow() gives them; they borrow the documents' text
} Shred;

typedef struct {
    LIST(Shred) shreds;      // of the paths that a fair share of the documents have
    PathDirectory directory; // of the rest
} Shredded;

// `documents` is a packed vector. False if that is damaged.
bool shred_documents(Arena *arena, Text documents, Shredded *out);
