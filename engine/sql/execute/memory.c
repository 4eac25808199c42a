// How operators share a query's memory, and how queries share the store's.
//
// Operators keep to both budgets by writing to scratch files. That is not enough for many queries at once, since each
// also takes some memory that cannot be written out. So a query that turns out to be large waits for its turn, until
// half of the store's budget is spare. Small queries never wait.
//
// Those who have the memory may themselves be waiting: for a lock, for their reader, or for this very query. So the
// wait also ends when none of them has moved for a while, and cannot be part of a deadlock.
#include "sql/execute/operator.h"

enum {
    SMALL_STEPS = 64,
    SMALL_MEMORY = 1 << 20,
    OVERHEAD = 16 << 20, // the connection's cache, the chunks in passing, and the buffers of scratch files
    LEAST_SHARE = 64,    // an operator may always keep this part of its query's budget
};

#define PATIENCE (250 * MILLISECOND)
#define BETWEEN_LOOKS (5 * MILLISECOND)

static bool has_room(const Budget *budget) {
    return budget_spare(budget) >= budget->limit / 2;
}

static bool wait_for_room(Job *job) {
    Firn *firn = job->firn;
    int64_t steps = -1, moved = 0;
    while (!has_room(&firn->memory)) {
        int64_t now = time_steady();
        if (steps != firn->large_query_steps) {
            steps = firn->large_query_steps;
            moved = now;
        }
        if (now - moved >= PATIENCE) break;
        TRY(waiter_sleep(job->waiter, now + BETWEEN_LOOKS, job->error));
    }
    return true;
}

// A job that is writing goes ahead, since it may be holding up every other writer.
bool executor_admit(Executor *x) {
    Job *job = x->job;
    Firn *firn = job->firn;
    if (x->overhead) return true;
    bool queues = !job->catalog.write;
    if (queues) TRY(turnstile_enter(&firn->large_queries, job->waiter, NEVER, job->error));
    bool ok = !queues || wait_for_room(job);
    if (ok) budget_hold(&firn->memory, &x->overhead, OVERHEAD);
    if (queues) turnstile_leave(&firn->large_queries);
    return ok;
}

bool executor_step(Executor *x) {
    if (x->overhead) x->job->firn->large_query_steps++;
    bool helper = !x->slots;
    if (helper || (++x->steps <= SMALL_STEPS && x->memory <= SMALL_MEMORY)) return true;
    return executor_admit(x);
}

// Each may take half of what the others leave, so there is always some for the next.
bool operator_is_full(Operator *op, size_t memory) {
    Executor *x = op->executor;
    Budget *store = &x->job->firn->memory;
    size_t others = x->memory - op->memory;
    x->memory = others + memory;
    budget_hold(store, &op->memory, memory);
    bool fills_query = memory > (x->budget - MIN(others, x->budget)) / 2;
    bool fills_store = memory > budget_spare(store);
    return (fills_query || fills_store) && memory > x->budget / LEAST_SHARE;
}
