// The proleptic Gregorian calendar. Days and nanoseconds count from 1970-01-01.
#pragma once

#include "base/decimal.h"
#include "base/waiter.h"

enum { FIRST_DAY = -719162, LAST_DAY = 2932896, SECONDS_PER_DAY = 86400 }; // 0001-01-01 and 9999-12-31

typedef struct {
    int year, month, day, hour, minute, second, nanosecond;
} Civil;

extern const char *const MONTH_NAMES[12];  // from January
extern const char *const WEEKDAY_NAMES[7]; // from Sunday

int days_in_month(int year, int month);
int64_t days_from_civil(int year, int month, int day);
Civil civil_from_days(int64_t days);
Civil civil_from_time(Int128 nanoseconds);
Int128 civil_to_time(Civil civil);
bool civil_is_valid(Civil civil);
int weekday_of(int64_t days);                 // 0 is Sunday
int iso_week_of(int64_t days, int *iso_year); // 1 to 53
