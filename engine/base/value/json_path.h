// Paths into JSON values, such as a.b[2]['c d']. In quotes, the quote itself is doubled.
#pragma once

#include "base/text.h"

typedef struct {
    Text key;
    int64_t index; // -1 if the step is a key
} PathStep;

void json_path_add(Buffer *path, PathStep step);
bool json_path_take(Arena *arena, Text *path, PathStep *out); // false if it does not start with a step
