// The timers, the thread that waits for the first of them, and the pool of workers.
#include "base/scheduler.h"

#include "base/map.h"

enum { IDLE_WORKERS = 8 };

typedef struct {
    TimerKey key;
    int64_t due;
    size_t place; // in the heap
} Timer;

typedef struct Work {
    void (*run)(void *);
    void *argument;
    Timer timer; // where `run` is NULL
    struct Work *next;
} Work;

struct Scheduler {
    Clock *clock;
    void *context;
    pthread_t thread;
    Waiter waiter;

    Mutex mutex; // guards what follows
    pthread_cond_t queued, retired;
    Map timers;
    Timer **heap;
    size_t heap_capacity;
    Work *first, **last;
    int waiting, busy, workers, idle; // `busy` counts the work that waits, too
    bool stopping;
    WaitQueue settling;
};

static void place(Scheduler *s, Timer *timer, size_t at) {
    (s->heap[at] = timer)->place = at;
}

static void sift(Scheduler *s, Timer *timer, size_t at) {
    for (; at && s->heap[(at - 1) / 2]->due > timer->due; at = (at - 1) / 2) place(s, s->heap[(at - 1) / 2], at);
    for (size_t child; (child = 2 * at + 1) < s->timers.count; at = child) {
        child += child + 1 < s->timers.count && s->heap[child + 1]->due < s->heap[child]->due;
        if (s->heap[child]->due >= timer->due) break;
        place(s, s->heap[child], at);
    }
    place(s, timer, at);
}

static void remove_timer(Scheduler *s, TimerKey key) {
    Timer *timer = map_remove(&s->timers, KEY_OF(key));
    if (timer && timer->place < s->timers.count) sift(s, s->heap[s->timers.count], timer->place);
    free(timer);
}

static int64_t next_due(const Scheduler *s) {
    return s->timers.count ? s->heap[0]->due : NEVER;
}

static void *work_loop(void *context) {
    Scheduler *s = context;
    LOCKED(&s->mutex);
    while (s->first || (!s->stopping && s->idle < IDLE_WORKERS)) {
        Work *work = s->first;
        if (!work) {
            s->idle++;
            pthread_cond_wait(&s->queued, &s->mutex.raw);
            s->idle--;
            continue;
        }
        if (!(s->first = work->next)) s->last = &s->first;
        s->waiting--;
        mutex_unlock(&s->mutex);
        if (work->run)
            work->run(work->argument);
        else
            work->timer.key.fire(s->context, work->timer.key.id, work->timer.due);
        free(work);
        mutex_lock(&s->mutex);
        if (!--s->busy) wait_queue_wake(&s->settling);
    }
    s->workers--;
    pthread_cond_signal(&s->retired);
    return NULL;
}

static void enqueue(Scheduler *s, Work work) {
    *s->last = memcpy(memory_alloc(sizeof work), &work, sizeof work);
    s->last = &(*s->last)->next;
    s->busy++;
    pthread_t thread;
    if (++s->waiting <= s->idle) {
        pthread_cond_signal(&s->queued);
    } else if (thread_start(&thread, work_loop, s)) {
        pthread_detach(thread);
        s->workers++;
    }
}

static void fire_due(Scheduler *s) {
    while (next_due(s) <= clock_now(s->clock)) {
        enqueue(s, (Work){.timer = *s->heap[0]});
        remove_timer(s, s->heap[0]->key);
    }
}

// The wait is capped, so that a change of the machine's time is noticed.
static int64_t keep_time_once(Scheduler *s) {
    LOCKED(&s->mutex);
    fire_due(s);
    if (s->clock->manual || next_due(s) == NEVER) return NEVER;
    int64_t wait = next_due(s) - clock_now(s->clock);
    return time_steady() + MIN(wait, MINUTE);
}

static void *keep_time(void *context) {
    Scheduler *s = context;
    Error stopped;
    while (waiter_sleep(&s->waiter, keep_time_once(s), &stopped)) continue;
    return NULL;
}

Scheduler *scheduler_start(Clock *clock, void *context) {
    Scheduler *s = memory_alloc(sizeof *s);
    *s = (Scheduler){.clock = clock, .context = context, .last = &s->first};
    waiter_init(&s->waiter);
    mutex_init(&s->mutex, LOCK_SCHEDULER);
    pthread_cond_init(&s->queued, NULL);
    pthread_cond_init(&s->retired, NULL);
    if (thread_start(&s->thread, keep_time, s)) return s;
    free(s);
    return NULL;
}

void scheduler_stop(Scheduler *s) {
    waiter_cancel(&s->waiter, "stopped");
    pthread_join(s->thread, NULL);
    LOCKED(&s->mutex);
    s->stopping = true;
    map_free_with(&s->timers, free);
    pthread_cond_broadcast(&s->queued);
    while (s->workers) pthread_cond_wait(&s->retired, &s->mutex.raw);
}

void scheduler_free(Scheduler *s) {
    if (s) free(s->heap);
    free(s);
}

void scheduler_set(Scheduler *s, TimerKey key, int64_t due) {
    LOCKED(&s->mutex);
    int64_t before = next_due(s);
    remove_timer(s, key);
    if (due == NEVER || s->stopping) return;
    if (s->timers.count == s->heap_capacity)
        s->heap = memory_resize(s->heap, (s->heap_capacity = s->heap_capacity * 2 + 16) * sizeof(Timer *));
    Timer *timer = *map_slot(&s->timers, KEY_OF(key)) = memory_alloc(sizeof *timer);
    *timer = (Timer){key, due, 0};
    sift(s, timer, s->timers.count - 1);
    fire_due(s);
    if (next_due(s) < before && !s->clock->manual) waiter_wake(&s->waiter);
}

void scheduler_spawn(Scheduler *s, void (*work)(void *), void *argument) {
    LOCKED(&s->mutex);
    enqueue(s, (Work){.run = work, .argument = argument});
}

bool scheduler_settle(Scheduler *s, Waiter *waiter, Error *error) {
    LOCKED(&s->mutex);
    for (fire_due(s); s->busy; fire_due(s)) TRY(wait_queue_sleep(&s->settling, &s->mutex, waiter, NEVER, error));
    return true;
}

bool scheduler_step(Scheduler *s, int64_t limit) {
    LOCKED(&s->mutex);
    int64_t due = next_due(s), now = clock_now(s->clock);
    clock_set(s->clock, MAX(now, MIN(due, limit)));
    fire_due(s);
    return due <= limit;
}
