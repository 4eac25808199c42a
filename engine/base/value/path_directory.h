// The binary form of a segment's documents: for each path, where its value lies in every document that has it. So a
// path is looked up, at a cost that follows the number of its values, and no document is parsed.
#pragma once

#include "base/value/packed.h"

// A path is a list of keys. Its name is those as JSON strings, one after another.
const char *json_path_name(Arena *arena, Texts keys);
Value json_path_follow(Value document, Texts keys); // through the text; NULL where it leads nowhere

typedef struct {
    int row;
    int64_t place; // in the packed documents
    Text value;
} ValueSpan;
typedef LIST(ValueSpan) ValueSpans;

typedef struct {
    const char *name;
    ValueSpans spans;
    // Its values have members that are not listed. The empty path stands for the documents, and has no spans.
    bool open;
} ListedPath;
typedef LIST(ListedPath) ListedPaths;

// Segments keep these bytes. They are packed vectors, and `names` says where in `spans` each path's are.
typedef struct {
    Text names, spans;
} PathDirectory;
PathDirectory path_directory_make(Arena *arena, ListedPaths paths); // it sorts them

typedef struct {
    bool exists;
    int depth;           // how many of the keys lead to the listed path; the others are followed through its values
    int64_t start, size; // of its bytes in `spans`
} PathPlace;

// Each gives false if the bytes are damaged.
bool path_directory_find(Arena *arena, Text names, Texts keys, PathPlace *out);
// Sets a path's values, from its bytes in `spans`, among the NULLs of a vector of `rows`.
bool path_values_read(Arena *arena, Text spans, PackedSource *documents, int rows, Vector *out);
