// Runs a pipeline on several cores: a scan of a large table, and the operators above it that hand rows on as they come.
//
// Each piece of the table is run by whichever thread is free, and the job's thread hands the results on in the order of
// the pieces, so they are the same as on one thread. A helper has its own copies of the operators, and its own
// connection. It only ever does what is easy: after any failure it retires, and the job's thread runs that piece
// through the real operators, which then raise the error or find another way.
#include "base/cores.h"
#include "sql/execute/scan.h"

enum {
    FEWEST_PIECES = 4,
    MOST_OUTPUT = 4 << 20,   // of one piece
    HELPER_KILOBYTES = 1000, // of SQLite's cache: a helper reads each page once
};

#define PATIENCE (50 * MILLISECOND)

typedef enum { PIECE_RUNNING, PIECE_DONE, PIECE_DECLINED } PieceState;

typedef struct {
    PieceState state;
    ChunkBuffer rows;
    int64_t *counts; // of the rows that each operator gave
} Outcome;

// What one thread needs to run pieces. Each helper has one, and so has the job's thread.
typedef struct {
    struct Gather *gather;
    Executor executor;
    Job job;
    Session session; // for its parameters alone
    Waiter waiter;
    Error error;
    Operators copies; // from the scan up
    pthread_t thread;
    bool retired;
    bool started;     // its thread is yet to be joined
    atomic_bool left; // that has ended, or is about to
} Worker;

// Shares a pipeline's pieces among workers, and gives their rows in order.
typedef struct Gather {
    Operators pipeline; // from the scan up
    const Cover *cover;
    int64_t altered, compacted; // the table's, as the job sees it
    Worker *own;                // with which the job's thread helps, while it waits for the next piece
    LIST(Worker *) helpers;     // that have been made
    int threads;                // the most that there may be, with the job's
    Outcome *outcomes;          // a ring, by piece
    int window;
    size_t memory;               // that it holds of the store's budget, for the outcomes
    bool running_itself, giving; // the piece `given`

    Mutex mutex; // guards what follows, and the states of the outcomes
    WaitQueue queue;
    int claimed, given;
} Gather;

static Operator *top_of(Operators pipeline) {
    return pipeline.items[pipeline.count - 1];
}

// It copies as many of the operators as it can.
static Worker *worker_new(Gather *gather) {
    Executor *x = gather->pipeline.items[0]->executor;
    Worker *w = memory_alloc(sizeof *w);
    waiter_init(&w->waiter);
    w->gather = gather;
    w->session.firn = x->job->firn;
    session_copy_parameters(&w->session, x->job->session);
    w->job = (Job){x->job->firn,        &w->session,
                   &w->waiter,          &w->error,
                   &w->executor.arena,  {.arena = &w->executor.arena},
                   .now = x->job->now,  .ticks = x->job->ticks,
                   .zone = x->job->zone};
    w->executor.job = &w->job;
    FOR_EACH (op, gather->pipeline) {
        Operator *copy = operator_of_class(&w->executor, (*op)->class, (*op)->rel);
        copy->fields = (*op)->fields;
        copy->repeats = true;
        if (!(copy->started = copy->class->fork(*op, copy))) break;
        if (w->copies.count) PUSH(&w->executor.arena, copy->inputs, top_of(w->copies));
        PUSH(&w->executor.arena, w->copies, copy);
    }
    return w;
}

static void worker_free(Worker *w) {
    if (w->copies.count) operator_close(top_of(w->copies));
    session_free_parameters(&w->session);
    waiter_destroy(&w->waiter);
    arena_free(&w->executor.arena);
    free(w);
}

static bool run_copies(Worker *w, int piece, Outcome *outcome) {
    scan_only(w->copies.items[0], piece);
    chunk_buffer_clear(&outcome->rows);
    for (int i = 0; i < w->copies.count; i++) outcome->counts[i] = -w->copies.items[i]->rows;
    Chunk chunk;
    Step step;
    while ((step = operator_next(top_of(w->copies), &chunk)) == STEP_ROW) {
        chunk_buffer_append(&outcome->rows, chunk.vectors, first_rows(chunk.count));
        if (chunk_buffer_memory(&outcome->rows) > MOST_OUTPUT) return false;
    }
    for (int i = 0; i < w->copies.count; i++) outcome->counts[i] += w->copies.items[i]->rows;
    return step == STEP_END;
}

// Runs the next piece that nobody has claimed, if there is room for its result. It lets go of the mutex meanwhile.
static bool help(Worker *w) {
    Gather *gather = w->gather;
    assert(mutex_is_held(&gather->mutex));
    if (w->retired || gather->claimed >= MIN(gather->cover->pieces.count, gather->given + gather->window)) return false;
    int piece = gather->claimed++;
    Outcome *outcome = &gather->outcomes[piece % gather->window];
    outcome->state = PIECE_RUNNING;
    mutex_unlock(&gather->mutex);
    w->retired = !run_copies(w, piece, outcome);
    mutex_lock(&gather->mutex);
    outcome->state = w->retired ? PIECE_DECLINED : PIECE_DONE;
    wait_queue_wake(&gather->queue);
    return true;
}

// A later snapshot will do if rows have only been added since, and the job has not itself changed the table.
static bool sees_same_table(Worker *w) {
    const Catalog *catalog = &w->job.catalog;
    const Mark *wanted = &w->gather->cover->mark;
    int64_t table = w->copies.items[0]->rel->table->id;
    Mark then = mark_at(catalog, table, wanted->version);
    return then.version == wanted->version && then.nonce == wanted->nonce && marks_agree(then, *wanted) &&
           mark_at(catalog, table, LATEST).last_undo == wanted->last_undo &&
           STATE_GET(TableState, catalog, table, altered) == w->gather->altered &&
           STATE_GET(TableState, catalog, table, compacted) == w->gather->compacted;
}

// Meanwhile its core may help whatever is holding up the rows.
static bool wait_for_room(Worker *w, int64_t until) {
    helper_done();
    bool ok = wait_queue_sleep(&w->gather->queue, &w->gather->mutex, &w->waiter, until, &w->error);
    helper_resume();
    return ok;
}

// It leaves when the rows are not being read, since it holds a snapshot.
static void help_while_needed(Worker *w) {
    Gather *gather = w->gather;
    LOCKED(&gather->mutex);
    for (int64_t until = time_steady() + PATIENCE; !w->retired && gather->claimed < gather->cover->pieces.count;) {
        if (help(w))
            until = time_steady() + PATIENCE;
        else if (time_steady() >= until || !wait_for_room(w, until))
            return;
    }
}

static void *run_helper(void *argument) {
    Worker *w = argument;
    Store *store = w->job.firn->store;
    Db *db = w->job.catalog.db = store_read(store, &w->error);
    if (db) db_size_cache(db, HELPER_KILOBYTES);
    w->retired = !db || !sees_same_table(w);
    help_while_needed(w);
    if (db) store_read_end(store, db);
    w->left = true;
    helper_done();
    return NULL;
}

static void join_helper(Worker *w) {
    if (w->started) pthread_join(w->thread, NULL);
    w->started = false;
    w->left = false;
}

// It is tried again with each piece, for those that have left or found no core free.
static void start_helpers(Gather *gather) {
    for (int i = 0; i + 1 < gather->threads; i++) {
        if (i == gather->helpers.count)
            PUSH(&gather->pipeline.items[0]->executor->arena, gather->helpers, worker_new(gather));
        Worker *w = gather->helpers.items[i];
        if (w->left) join_helper(w);
        if (!w->started && !w->retired && !(w->started = helper_start(&w->thread, run_helper, w))) return;
    }
}

// How many pieces may be begun and not yet handed on. Their results should take no more than a quarter of the budget.
static int window_for(const Executor *x, int threads) {
    enum { PIECES_AHEAD = 4 };
    return MAX(threads + 1, (int)MIN((size_t)PIECES_AHEAD * threads, x->budget / 4 / MOST_OUTPUT));
}

void gather_start(Operator *op) {
    Executor *x = op->executor;
    Operator *scan = op;
    int depth = 1;
    for (; scan->class->fork && scan->inputs.count; depth++) scan = scan->inputs.items[0];
    const Cover *cover = scan_cover(scan);
    if (!cover || cover->pieces.count < FEWEST_PIECES || scan->repeats || scan->rows || op->wanted < INT64_MAX) return;
    Job *job = x->job;
    int threads = MIN(MIN(x->threads, core_count()), cover->pieces.count / 2);
    size_t memory = (size_t)window_for(x, threads) * MOST_OUTPUT;
    if (threads < 2 || !executor_admit(x) || memory > budget_spare(&job->firn->memory) / 2) return;

    Gather *gather = NEW(&x->arena, Gather);
    *gather = (Gather){{NEW_ARRAY(&x->arena, Operator *, depth), depth},
                       cover,
                       STATE_GET(TableState, &job->catalog, scan->rel->table->id, altered),
                       STATE_GET(TableState, &job->catalog, scan->rel->table->id, compacted),
                       .threads = threads,
                       .window = window_for(x, threads)};
    for (Operator *stage = op; depth--; stage = depth ? stage->inputs.items[0] : NULL)
        gather->pipeline.items[depth] = stage;
    gather->own = worker_new(gather);
    if (!(gather->pipeline.count = gather->own->copies.count)) return worker_free(gather->own);
    mutex_init(&gather->mutex, LOCK_GATHER);
    budget_hold(&job->firn->memory, &gather->memory, memory);
    gather->outcomes = NEW_ARRAY(&x->arena, Outcome, gather->window);
    for (int i = 0; i < gather->window; i++)
        gather->outcomes[i] = (Outcome){.rows = chunk_buffer_new(&x->arena, top_of(gather->pipeline)->fields),
                                        NEW_ARRAY(&x->arena, int64_t, gather->pipeline.count)};
    FOR_EACH (stage, gather->pipeline) (*stage)->repeats = true;
    top_of(gather->pipeline)->gather = gather;
}

// Waits until the piece `given` is done, or has to be run by the job's thread.
static bool await_piece(Gather *gather, Job *job) {
    LOCKED(&gather->mutex);
    if (gather->giving) {
        gather->given++;
        wait_queue_wake(&gather->queue);
    }
    if (!(gather->giving = gather->given < gather->cover->pieces.count)) return true;
    Outcome *outcome = &gather->outcomes[gather->given % gather->window];
    if (gather->claimed == gather->given) {
        gather->claimed++;
        outcome->state = PIECE_DECLINED;
    }
    gather->own->job.catalog.db = job->catalog.db;
    gather->own->job.waiter = job->waiter;
    while (outcome->state == PIECE_RUNNING)
        TRY(help(gather->own) || wait_queue_sleep(&gather->queue, &gather->mutex, job->waiter, NEVER, job->error));
    gather->running_itself = outcome->state == PIECE_DECLINED;
    return true;
}

Step gather_next(Operator *op, Chunk *out) {
    Gather *gather = op->gather;
    if (!gather->running_itself) {
        if (gather->given + gather->window < gather->cover->pieces.count || !gather->giving) start_helpers(gather);
        TRY(await_piece(gather, op->executor->job));
        if (!gather->giving) return STEP_END;
        if (gather->running_itself) scan_only(gather->pipeline.items[0], gather->given);
    }
    if (gather->running_itself) {
        Step step = op->class->next(op, out);
        gather->running_itself = step == STEP_ROW;
        return step ? STEP_ROW : STEP_FAILED;
    }
    const Outcome *outcome = &gather->outcomes[gather->given % gather->window];
    for (int i = 0; i + 1 < gather->pipeline.count; i++) gather->pipeline.items[i]->rows += outcome->counts[i];
    *out = outcome->rows.chunk;
    return STEP_ROW;
}

void gather_end(Operator *op) {
    Gather *gather = op->gather;
    if (!gather) return;
    FOR_EACH (helper, gather->helpers) waiter_cancel(&(*helper)->waiter, "the query has ended");
    FOR_EACH (helper, gather->helpers) {
        join_helper(*helper);
        worker_free(*helper);
    }
    // The top operator's time has all that the job's thread spent, so those beneath it are given their parts.
    for (int i = 0; i + 1 < gather->pipeline.count; i++)
        gather->pipeline.items[i]->nanoseconds += gather->own->copies.items[i]->nanoseconds;
    worker_free(gather->own);
    for (int i = 0; i < gather->window; i++) chunk_buffer_free(&gather->outcomes[i].rows);
    budget_hold(&op->executor->job->firn->memory, &gather->memory, 0);
    mutex_destroy(&gather->mutex);
    op->gather = NULL;
}
