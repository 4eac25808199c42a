// Helpers: threads that take on part of a query's work. All the queries together start no more of them than there are
// other cores. Any thread may call.
#pragma once

#include <pthread.h>
#include <stdbool.h>

enum { MOST_THREADS = 16 }; // of one query

int core_count(void); // that this process may use

// False if no core is free. The helper must call helper_done() as its last step.
bool helper_start(pthread_t *thread, void *(*run)(void *), void *argument);
void helper_done(void);
void helper_resume(void); // after a helper_done() that only lent its core while it waited

// Calls `run` for each number below `count`, on the caller's thread and on at most `threads` - 1 helpers.
void run_in_parallel(int threads, int count, void (*run)(void *context, int number), void *context);
