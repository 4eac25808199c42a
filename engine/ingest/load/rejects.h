// The bad records of a feed that have yet to be committed. Only the newest are kept.
#pragma once

#include "store/feed.h"

typedef struct {
    int64_t count;
    LIST(Reject) kept; // a ring
    Arena arena;
} Rejects;

void rejects_add(Rejects *rejects, int64_t line, Text record, const Error *error);
void rejects_free(Rejects *rejects);

bool error_is_of_record(const Error *error); // rather than of the disk or the machine
