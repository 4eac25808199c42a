// The values of identity columns that open transactions have taken, so that two of them never take the same.
//
// It forgets them all once no transaction is open, and the catalog is then the only record. So where writers do not
// overlap, a rollback leaves no gap. Any thread may call.
#pragma once

#include "base/map.h"
#include "base/mutex.h"

typedef struct {
    Mutex mutex; // guards what follows
    Map next;    // by table and column
    int holders;
} Identities;

void identities_init(Identities *identities);
// From before a transaction first sees the catalog, until its work is committed or dropped.
void identities_hold(Identities *identities);
void identities_release(Identities *identities);
// Takes `*next`, or the first value after it that nobody has, and moves `*next` on. False if that is past 64 bits.
bool identities_take(Identities *identities, int64_t table, int column, int64_t step, int64_t *next, int64_t *out);

static inline int64_t identity_later(int64_t a, int64_t b, int64_t step) {
    return step > 0 ? MAX(a, b) : MIN(a, b);
}
