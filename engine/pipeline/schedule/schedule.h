// A task's SCHEDULE: an interval, or a cron expression in a time zone.
#pragma once

#include "base/zone.h"

typedef struct {
    int64_t interval; // 0 for cron
    uint64_t minutes, hours, days, months, weekdays;
    uint64_t last_weekdays; // as in 5L, the month's last Friday
    bool last_day, any_day, any_weekday;
    const Zone *zone;
} Schedule;

bool schedule_parse(Zones *zones, const char *text, Schedule *out, Error *error);

// The first time after `after`, or NEVER. An interval counts from `origin`.
int64_t schedule_next(const Schedule *schedule, int64_t origin, int64_t after);

// The times that lie strictly between two others.
typedef struct {
    int64_t count, first, last;
} Occurrences;
Occurrences schedule_between(const Schedule *schedule, int64_t origin, int64_t after, int64_t before);
