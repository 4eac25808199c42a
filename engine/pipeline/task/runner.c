// Starts each graph's runs when they fall due, and keeps those that are in progress.
#include "pipeline/task/runner.h"
#include "base/scheduler.h"
#include "pipeline/schedule/schedule.h"
#include "pipeline/task/run.h"
#include "session/option.h"
#include "session/stream/stream.h"

#include <inttypes.h>

#define HEALTH_CHECK (12 * HOUR)
#define REPEAT_DELAY (30 * SECOND)

// A task that is started or has runs.
typedef struct {
    int64_t id, resumed, next, trigger_interval, not_before;
    bool scheduled, triggered, check_wanted;
    Schedule schedule;
    Overlap overlap;
    Arena arena;
    LIST(Text) topics; // its keys in `watchers`
    GraphRun *runs;    // in order of arrival
} Root;

struct Tasks {
    Firn *firn;
    Compute *compute;
    Mutex mutex; // guards what follows, and the runner's part of each GraphRun
    Map roots;
    // A topic to a Map of the triggered roots that it concerns. A topic is the id of a stream that their WHEN names, or
    // of a table beneath it, or the stream's name, which another stream may come to have. No id has a name's bytes.
    Map watchers;
    bool stopping;
};

static void on_schedule(void *context, int64_t id, int64_t due);
static void on_check(void *context, int64_t id, int64_t due);

Tasks *tasks_new(Firn *firn) {
    Tasks *tasks = memory_alloc(sizeof *tasks);
    *tasks = (Tasks){.firn = firn, .compute = compute_new()};
    mutex_init(&tasks->mutex, LOCK_TASKS);
    return tasks;
}

int tasks_running_on(Tasks *tasks, const char *warehouse) {
    return compute_running(tasks->compute, warehouse);
}

static void root_free(void *root) {
    arena_free(&((Root *)root)->arena);
    free(root);
}

static void watchers_free(void *map) {
    map_free(map);
    free(map);
}

void tasks_free(Tasks *tasks) {
    map_free_with(&tasks->roots, root_free);
    map_free_with(&tasks->watchers, watchers_free);
    compute_free(tasks->compute);
    free(tasks);
}

static Root *root_of(Tasks *tasks, int64_t id) {
    void **slot = map_slot(&tasks->roots, KEY_OF(id));
    if (!*slot) ((Root *)(*slot = memory_alloc(sizeof(Root))))->id = id;
    return *slot;
}

static void run_release(GraphRun *run) {
    if (--run->holders) return;
    arena_free(&run->arena);
    free(run);
}

static bool is_blocked(const Root *root, const GraphRun *run) {
    for (const GraphRun *earlier = root->runs; earlier != run; earlier = earlier->next)
        if (!earlier->why_skipped && root->overlap != ALL_OVERLAP &&
            !(root->overlap == CHILD_OVERLAP && earlier->root_done))
            return true;
    return false;
}

static void drive(void *argument);

static void launch_ready(Tasks *tasks, Root *root) {
    for (GraphRun *run = root->runs; run; run = run->next) {
        if (run->launched || (!run->why_skipped && is_blocked(root, run))) continue;
        run->launched = true;
        scheduler_spawn(tasks->firn->scheduler, drive, run);
    }
}

static void root_finished(GraphRun *run) {
    Tasks *tasks = run->firn->tasks;
    LOCKED(&tasks->mutex);
    run->root_done = true;
    launch_ready(tasks, root_of(tasks, run->root));
}

static GraphRun *add_run(Tasks *tasks, Root *root, RunOrigin origin, int64_t scheduled) {
    GraphRun *run = memory_alloc(sizeof *run), **link = &root->runs;
    *run = (GraphRun){.firn = tasks->firn,
                      .compute = tasks->compute,
                      .root_finished = root_finished,
                      .root = root->id,
                      .origin = origin,
                      .scheduled = scheduled,
                      .next_scheduled = root->next,
                      .holders = 1};
    mutex_init(&run->mutex, LOCK_GRAPH_RUN);
    pthread_cond_init(&run->changed, NULL);
    if (tasks->stopping) run->cancelled = CANCELLED_BY_UNMOUNT;
    while (*link) link = &(*link)->next;
    return *link = run;
}

// A check is a run that leaves no trace if its WHEN is false.
static void check_trigger(void *value, void *context) {
    Root *root = value;
    Tasks *tasks = context;
    if (!root->triggered || tasks->stopping) return;
    int64_t now = clock_now(&tasks->firn->clock);
    root->check_wanted = root->runs != NULL;
    if (root->runs) return;
    scheduler_set(tasks->firn->scheduler, (TimerKey){on_check, root->id},
                  now < root->not_before ? root->not_before : now + HEALTH_CHECK);
    if (now < root->not_before) return;
    add_run(tasks, root, BY_TRIGGER, now)->triggered = true;
    launch_ready(tasks, root);
}

static void drive(void *argument) {
    GraphRun *run = argument;
    Tasks *tasks = run->firn->tasks;
    graph_run_drive(run);
    LOCKED(&tasks->mutex);
    Root *root = root_of(tasks, run->root);
    GraphRun **link = &root->runs;
    while (*link != run) link = &(*link)->next;
    *link = run->next;
    if (run->ran) root->not_before = run->scheduled + root->trigger_interval;
    if (run->left_unconsumed)
        root->not_before =
            MAX(root->not_before, clock_now(&run->firn->clock) + (root->trigger_interval ? 0 : REPEAT_DELAY));
    if (run->ran || root->check_wanted) check_trigger(root, tasks);
    launch_ready(tasks, root);
    run->finished = true;
    wait_queue_wake(&run->watchers);
    run_release(run);
}

static void plan_next(void *value, void *context) {
    Root *root = value;
    Firn *firn = ((Tasks *)context)->firn;
    int64_t next = root->scheduled ? schedule_next(&root->schedule, root->resumed, clock_now(&firn->clock)) : NEVER;
    root->next = next == NEVER ? 0 : next;
    scheduler_set(firn->scheduler, (TimerKey){on_schedule, root->id}, next);
}

static void on_schedule(void *context, int64_t id, int64_t due) {
    Tasks *tasks = ((Firn *)context)->tasks;
    LOCKED(&tasks->mutex);
    Root *root = root_of(tasks, id);
    if (root->next != due || tasks->stopping) return;
    plan_next(root, tasks);
    GraphRun *run = add_run(tasks, root, BY_SCHEDULE, due);
    if (is_blocked(root, run)) run->why_skipped = "the previous run was still going";
    launch_ready(tasks, root);
}

static void on_check(void *context, int64_t id, int64_t due) {
    (void)due;
    Tasks *tasks = ((Firn *)context)->tasks;
    LOCKED(&tasks->mutex);
    check_trigger(root_of(tasks, id), tasks);
}

static void watch(Tasks *tasks, Root *root, Text topic) {
    void **watchers = map_slot(&tasks->watchers, topic);
    if (!*watchers) *watchers = memory_alloc(sizeof(Map));
    void **slot = map_slot(*watchers, KEY_OF(root->id));
    if (!*slot) PUSH(&root->arena, root->topics, text_copy(&root->arena, topic));
    *slot = root;
}

static void unwatch_all(Tasks *tasks, Root *root) {
    FOR_EACH (topic, root->topics) {
        Map *watchers = map_get(&tasks->watchers, *topic);
        map_remove(watchers, KEY_OF(root->id));
        if (!watchers->count) watchers_free(map_remove(&tasks->watchers, *topic));
    }
    memset(&root->topics, 0, sizeof root->topics);
    arena_free(&root->arena);
}

static void watch_streams(Tasks *tasks, const Catalog *catalog, Root *root, Names names, Objects streams) {
    unwatch_all(tasks, root);
    FOR_EACH (name, names) watch(tasks, root, text_of(name_last(*name)));
    FOR_EACH (stream, streams) {
        watch(tasks, root, KEY_OF((*stream)->id));
        IdList tables = link_targets(catalog, (*stream)->id, LINK_FOLLOWS);
        FOR_EACH (table, tables) watch(tasks, root, KEY_OF(*table));
    }
}

// Whether a check would plainly find nothing to run and nothing to renew.
static bool is_quiet(const Catalog *catalog, const Condition *condition, Objects streams, int64_t now) {
    if (!condition->is_one_stream || streams.count != 1) return false;
    const Stream *stream = stream_load(catalog, streams.items[0]);
    return now - stream->renewed < MINUTE && !stream->initial && !stream_why_stale(catalog, stream, now) &&
           !stream_mark_after(catalog, streams.items[0]->id, stream->offset).version;
}

// Brings a root into line with the catalog.
static void reload(Tasks *tasks, Db *db, int64_t id) {
    SCOPED_ARENA(arena);
    const Catalog *catalog = &(Catalog){db, &arena, NULL};
    const Object *task = object_get(catalog, id);
    int64_t resumed =
        object_is_alive(catalog, task) && task_is_root(catalog, id) ? STATE_GET(StartState, catalog, id, resumed) : 0;
    Root *root = root_of(tasks, id);
    const char *schedule = STATE_GET(TaskState, catalog, id, SCHEDULE),
               *condition = STATE_GET(TaskState, catalog, id, condition);
    Error unused;
    bool changed = root->resumed != resumed;
    root->resumed = resumed;
    root->scheduled = resumed && schedule && schedule_parse(&tasks->firn->zones, schedule, &root->schedule, &unused);
    root->triggered = resumed && !schedule && condition;
    root->overlap = task_overlap(catalog, id);
    root->trigger_interval =
        task ? STATE_OPTION(TaskState, catalog, task, USER_TASK_MINIMUM_TRIGGER_INTERVAL_IN_SECONDS) * SECOND : 0;
    Condition trigger = condition_read(&arena, root->triggered ? condition : NULL);
    Objects streams = task_streams(catalog, task, &trigger);
    int64_t now = clock_now(&tasks->firn->clock);
    watch_streams(tasks, catalog, root, trigger.streams, streams);
    if (changed) root->not_before = 0;
    if (changed) plan_next(root, tasks);
    if (!root->triggered) scheduler_set(tasks->firn->scheduler, (TimerKey){on_check, id}, NEVER);
    if (is_quiet(catalog, &trigger, streams, now))
        scheduler_set(tasks->firn->scheduler, (TimerKey){on_check, id}, now + HEALTH_CHECK);
    else
        check_trigger(root, tasks);
    if (!resumed && !root->runs) root_free(map_remove(&tasks->roots, KEY_OF(id)));
}

typedef struct {
    Arena *arena;
    IdList ids;
} RootList;

static void list_root(void *root, void *context) {
    RootList *list = context;
    PUSH(list->arena, list->ids, ((Root *)root)->id);
}

static IdList started_tasks(const Catalog *catalog) {
    IdList ids = {0};
    IdList resumed = object_ids_with_property(catalog, "resumed");
    FOR_EACH (id, resumed) {
        const Object *object = object_get(catalog, *id);
        if (object && object->kind == KIND_TASK) PUSH(catalog->arena, ids, *id);
    }
    return ids;
}

static void reload_all(Tasks *tasks, Db *db) {
    SCOPED_ARENA(arena);
    RootList list = {&arena, started_tasks(&(Catalog){db, &arena, NULL})};
    map_each(&tasks->roots, list_root, &list);
    FOR_EACH (id, list.ids) reload(tasks, db, *id);
}

static void each_watcher(Tasks *tasks, Text topic, void (*visit)(void *root, void *context), void *context) {
    const Map *watchers = map_get(&tasks->watchers, topic);
    if (watchers) map_each(watchers, visit, context);
}

static void reload_for_stream(Tasks *tasks, Db *db, const Object *stream) {
    SCOPED_ARENA(arena);
    RootList list = {&arena};
    each_watcher(tasks, KEY_OF(stream->id), list_root, &list);
    each_watcher(tasks, text_of(stream->name), list_root, &list);
    FOR_EACH (id, list.ids) reload(tasks, db, *id);
}

void tasks_committed(Tasks *tasks, const Write *write) {
    SCOPED_ARENA(arena);
    LOCKED(&tasks->mutex);
    FOR_EACH (id, write->objects) {
        const Object *object = object_get(&(Catalog){write->db, &arena, NULL}, *id);
        if (object ? object->kind == KIND_TASK : map_get(&tasks->roots, KEY_OF(*id)) != NULL)
            reload(tasks, write->db, *id);
        else if (object && kind_has(object->kind, IS_CONTAINER))
            reload_all(tasks, write->db);
        else if (object && object->kind == KIND_STREAM)
            reload_for_stream(tasks, write->db, object);
    }
    FOR_EACH (table, write->tables) each_watcher(tasks, KEY_OF(*table), check_trigger, tasks);
}

static void replan(void *root, void *tasks) {
    plan_next(root, tasks);
    if (((Root *)root)->triggered)
        scheduler_set(((Tasks *)tasks)->firn->scheduler, (TimerKey){on_check, ((Root *)root)->id},
                      clock_now(&((Tasks *)tasks)->firn->clock) + REPEAT_DELAY);
}

void tasks_clock_jumped(Tasks *tasks) {
    LOCKED(&tasks->mutex);
    map_each(&tasks->roots, replan, tasks);
}

bool tasks_record_jump(Job *job) {
    TRY(job_read(job));
    IdList started = started_tasks(&job->catalog);
    TRY(!started.count || job_write(job));
    FOR_EACH (id, started) STATE_SET(TaskState, &job->catalog, *id, jumped, job->now);
    return true;
}

// Runs that fell due while firnfs was not running are not made up. One skipped run stands for them all in the history,
// since there may be millions.
static void skip_missed(void *value, void *context) {
    Root *root = value;
    Job *job = context;
    if (!root->scheduled) return;
    Occurrences missed =
        schedule_between(&root->schedule, root->resumed, MAX(root->resumed, record_known_until(job, root->id)),
                         root->next ? root->next : job->now);
    if (!missed.count) return;
    GraphRun *run = add_run(job->firn->tasks, root, BY_SCHEDULE, missed.last);
    run->why_skipped =
        arena_printf(&run->arena, "firnfs was not running: %" PRId64 " run(s) fell due from %s to %s", missed.count,
                     time_text(job->arena, missed.first), time_text(job->arena, missed.last));
    launch_ready(job->firn->tasks, root);
}

bool tasks_start(Job *job) {
    Tasks *tasks = job->firn->tasks;
    TRY(job_read(job));
    RunSearch unfinished = {GRAPH_RUN, .states = STATE_BIT(RUN_EXECUTING), .order = OLDEST_FIRST};
    SCOPED_RECORDS(graphs, runs_search(&job->catalog, unfinished));
    LOCKED(&tasks->mutex);
    for (RunRecord graph; runs_next(&graphs, &graph);) {
        Root *root = root_of(tasks, graph.object);
        add_run(tasks, root, graph.origin, job->now)->recovering = graph.id;
        launch_ready(tasks, root);
    }
    reload_all(tasks, job->catalog.db);
    map_each(&tasks->roots, skip_missed, job);
    return true;
}

static void cancel_runs(void *root, void *context) {
    const Cancellation *cause = context;
    for (GraphRun *run = ((Root *)root)->runs; run; run = run->next) graph_run_cancel(run, *cause);
}

void tasks_stop(Tasks *tasks) {
    LOCKED(&tasks->mutex);
    tasks->stopping = true;
    map_each(&tasks->roots, cancel_runs, &(Cancellation){CANCELLED_BY_UNMOUNT});
}

int task_cancel(Job *job, const Object *task) {
    Tasks *tasks = job->firn->tasks;
    int64_t ids[] = {task->id, task_root(&job->catalog, task)->id};
    int count = 0;
    LOCKED(&tasks->mutex);
    for (int i = 0; i < 1 + (ids[0] != ids[1]); i++) {
        Root *root = map_get(&tasks->roots, KEY_OF(ids[i]));
        for (const GraphRun *run = root ? root->runs : NULL; run; run = run->next) count++;
        if (root) cancel_runs(root, &(Cancellation){CANCELLED_BY_USER});
    }
    return count;
}

int64_t task_next_run(Tasks *tasks, int64_t task) {
    LOCKED(&tasks->mutex);
    const Root *root = map_get(&tasks->roots, KEY_OF(task));
    return root ? root->next : 0;
}

bool task_execute(Job *job, const Object *task, RunOptions options) {
    Tasks *tasks = job->firn->tasks;
    if (job->firn->read_only) return FAIL(job->error, EROFS, "a read-only mount runs no tasks");
    if (options.wait && job->session->transaction.write)
        return FAIL(job->error, EBUSY, "a task cannot be waited for inside a transaction that has written");
    TRY((!options.retry || record_can_retry(job, task)) && job_settle(job, true));
    LOCKED(&tasks->mutex);
    Root *root = root_of(tasks, task->id);
    GraphRun *run = add_run(tasks, root, options.retry ? BY_MANUAL_RETRY : BY_HAND, job->now);
    run->owner = task->owner;
    run->retry = options.retry;
    run->config = arena_text(&run->arena, options.config);
    run->holders += options.wait;
    launch_ready(tasks, root);
    if (!options.wait) return true;
    bool ok = true;
    while (ok && !run->finished) ok = wait_queue_sleep(&run->watchers, &tasks->mutex, job->waiter, NEVER, job->error);
    if (!ok)
        graph_run_cancel(run, CANCELLED_BY_USER);
    else if (run->error.code)
        ok = FAIL(job->error, ECANCELED, "%s", run->error.message);
    run_release(run);
    return ok;
}
