// The engine's time, in nanoseconds since 1970. It never goes back. Any thread may call.
#pragma once

#include "base/text.h"
#include "base/waiter.h"

typedef struct {
    bool manual;
    _Atomic int64_t latest;     // the manual clock's time; the real one's last reading
    int64_t lead;               // how far the real clock runs ahead of the machine's, to stay after the store's past
    _Atomic int64_t shown;      // the latest time that a user has been told
    _Atomic int64_t committing; // the time of the commit that is being made, or 0
    _Atomic int64_t changed;    // the time of the last commit that changed a table
} Clock;

// The clock cannot pass the start of the year 2250, which leaves room to add a schedule or a retention time.
#define CLOCK_LIMIT (INT64_C(8835955200) * SECOND)

// The times are those of the store's last commit, and of the last that changed a table.
void clock_start(Clock *clock, bool manual, int64_t committed, int64_t changed);
int64_t clock_now(Clock *clock);
// A time that a user has been told splits the commits cleanly: those with that time or an earlier one can be seen by
// then, and all others get a later one. So CHANGES between two such times misses nothing. Either side may wait a
// moment for that.
//
// The manual clock stands still, so there a commit is instead dated a microsecond after the time that was told, and
// that is what users are told next. Schedules and retention go by clock_now(), which these ticks do not move.
int64_t clock_show(Clock *clock, int64_t now); // gives the time to tell, for one that clock_now() gave
int64_t clock_begin_commit(Clock *clock);      // gives the commit's time
void clock_end_commit(Clock *clock, bool changed);
int64_t clock_after_ticks(Clock *clock, int64_t time); // the last time that a commit made at `time` can have
void clock_set(Clock *clock, int64_t time);            // manual clocks only

// Reads "15 days", "1 MINUTE" or "10 S".
bool duration_parse(Text text, int64_t *out);

uint64_t random_bits(void);             // from the kernel
const char *random_token(Arena *arena); // 256 such bits, in hex
uint64_t random_next(uint64_t *state);

// Formats 128 bits as a UUID.
char *uuid_text(Arena *arena, uint64_t high, uint64_t low);
