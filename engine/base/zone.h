// IANA time zones, read from the system's TZif files. The C library has one zone for the whole process, while
// each session and each cron schedule has its own. ICU has rules of its own, which are as old as the library and not
// updated with the system's. Any thread may call.
#pragma once

#include "base/calendar.h"
#include "base/map.h"
#include "base/mutex.h"

typedef struct Zone Zone; // NULL is UTC

// Owns every zone that it has loaded.
typedef struct {
    Mutex mutex;
    Map loaded;
} Zones;

void zones_init(Zones *zones);
void zones_free(Zones *zones);
bool zones_find(Zones *zones, Text name, const Zone **out, Error *error);

// Seconds east of UTC at an instant.
int zone_offset(const Zone *zone, Int128 instant);

// One instant for any local time: the first of two, and past a gap by the gap's length.
Int128 zone_instant(const Zone *zone, Int128 local);
