// An amount of memory that several users share. It only keeps the count, and never refuses: each user looks at what is
// spare before it grows. Any thread may call.
//
// A cache does not count its own memory here. It keeps no more than budget_spare(), and so gives way to those who do.
#pragma once

#include <assert.h>
#include <stdatomic.h>
#include <stddef.h>

typedef struct {
    atomic_size_t limit, used;
} Budget;

// Makes one user's part `size`. `*held` is what it has so far, which starts as 0 and must end so.
static inline void budget_hold(Budget *budget, size_t *held, size_t size) {
    assert(budget->used >= *held);
    if (size != *held) budget->used += size - *held;
    *held = size;
}

static inline size_t budget_spare(const Budget *budget) {
    size_t limit = budget->limit, used = budget->used;
    return used < limit ? limit - used : 0;
}
