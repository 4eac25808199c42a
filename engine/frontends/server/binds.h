// The "bindings" of a request: {"1": {"type": "FIXED", "value": "7"}, ...}.
#pragma once

#include "session/client/client.h"

typedef struct {
    int place;
    BoundValue *values; // several for an array bind
    int count;
} Binding;
typedef LIST(Binding) Bindings;

bool bindings_read(Arena *arena, Text json, Bindings *out, Error *error);
void bindings_apply(Bindings bindings, Request *request);
