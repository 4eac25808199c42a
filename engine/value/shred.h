// Shreds JSON documents: the values at each of their common paths become a vector, so that a scan reads a path as it
// does a column, and looks into no document. It has no state, so any thread may call.
#pragma once

#include "value/vector.h"

// A path is a list of keys. Its name is those as JSON strings, one after another.
const char *json_path_name(Arena *arena, Texts keys);
Value json_path_follow(Value document, Texts keys); // NULL where it leads nowhere

typedef struct {
    const char *name;
    Vector values; // as json_path_follow() gives them; they borrow the documents' text
} Shred;
typedef LIST(Shred) Shreds;

// Of the paths that lead to something other than an object in a fair share of the documents, at most `most`.
Shreds shred_documents(Arena *arena, const Vector *documents, int count, int most);
