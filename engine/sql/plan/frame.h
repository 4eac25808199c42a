// The summary of a sliding frame: a queue of rows, in constant time for each on average.
//
// It is the two-stack queue. Each of the older rows holds the summary of itself and all later ones among those, and the
// newer rows have one summary between them. When the older ones run out, the newer ones take their place.
#pragma once

#include "sql/plan/function.h"

// A zeroed Frame is empty.
typedef struct {
    Summary *rows;
    size_t first, newer, count, capacity; // `first` and `newer` are places in `rows`
    Summary of_newer;
} Frame;

// `call` has the function whose `merge` is used.
bool frame_push(Frame *frame, Call *call, const Summary *row);
bool frame_pop(Frame *frame, Call *call);
bool frame_summary(const Frame *frame, Call *call, Summary *out);
void frame_free(Frame *frame);
