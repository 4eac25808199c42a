// One table is done at a time, so the work takes one core. The first in the queue is the one being done.
#include "pipeline/schedule/compactor.h"

#include "base/scheduler.h"
#include "session/system_job.h"
#include "session/upkeep.h"

static Upkeep *queue_of(const Firn *firn, size_t *count) {
    *count = firn->upkeep.size / sizeof(Upkeep);
    return (Upkeep *)(void *)firn->upkeep.data;
}

static bool do_first(Job *job, int64_t unused) {
    (void)unused;
    mutex_lock(&job->firn->mutex);
    Upkeep first = *queue_of(job->firn, &(size_t){0});
    mutex_unlock(&job->firn->mutex);
    return upkeep_do(job, first);
}

static void on_asked(void *context, int64_t id, int64_t due) {
    Firn *firn = context;
    (void)due;
    system_chore_run(firn, do_first, "compacting a table");
    LOCKED(&firn->mutex);
    buffer_drop(&firn->upkeep, sizeof(Upkeep));
    if (firn->upkeep.size && !firn->stopped) scheduler_set(firn->scheduler, (TimerKey){on_asked, id + 1}, 0);
}

// The one being done does not count as asked for, since it may have passed the place that needs it.
void compactor_ask(void *context, Upkeep upkeep) {
    Firn *firn = context;
    LOCKED(&firn->mutex);
    if (firn->stopped || !firn->scheduler) return;
    size_t count;
    Upkeep *queue = queue_of(firn, &count);
    for (size_t i = 1; i < count; i++) {
        if (queue[i].table != upkeep.table || queue[i].kind != upkeep.kind) continue;
        if (upkeep.kind == COMPACT_TABLE) queue[i].place = MIN(queue[i].place, upkeep.place);
        if (upkeep.kind == COMPACT_TABLE || queue[i].place == upkeep.place) return;
    }
    buffer_add(&firn->upkeep, &upkeep, sizeof upkeep);
    if (!count) scheduler_set(firn->scheduler, (TimerKey){on_asked, 0}, 0);
}
