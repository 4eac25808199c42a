// Runs a pipeline on several cores: a scan of a large table, and the operators above it that hand rows on as they come.
//
// Each piece of the table is run by whichever thread is free, and the job's thread hands the results on in the order of
// the pieces, so they are the same as without a team. A helper has its own copies of the operators, and its own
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

typedef struct {
    struct Team *team;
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
} Member;

typedef struct Team {
    Operators pipeline; // from the scan up
    const Cover *cover;
    int64_t altered;        // the table's, as the job sees it
    Member *own;            // with which the job's thread helps, while it waits for the next piece
    LIST(Member *) helpers; // that have been made
    int threads;            // the most that there may be, with the job's
    Outcome *outcomes;      // a ring, by piece
    int window;
    bool running_itself, giving; // the piece `given`

    Mutex mutex; // guards what follows, and the states of the outcomes
    WaitQueue queue;
    int claimed, given;
} Team;

static Operator *top_of(Operators pipeline) {
    return pipeline.items[pipeline.count - 1];
}

// It copies as many of the operators as it can.
static Member *member_new(Team *team) {
    Executor *x = team->pipeline.items[0]->executor;
    Member *m = memory_alloc(sizeof *m);
    waiter_init(&m->waiter);
    m->team = team;
    m->session.firn = x->job->firn;
    session_copy_parameters(&m->session, x->job->session);
    m->job = (Job){x->job->firn,        &m->session,
                   &m->waiter,          &m->error,
                   &m->executor.arena,  {.arena = &m->executor.arena},
                   .now = x->job->now,  .ticks = x->job->ticks,
                   .zone = x->job->zone};
    m->executor.job = &m->job;
    FOR_EACH (op, team->pipeline) {
        Operator *copy = operator_of_class(&m->executor, (*op)->class, (*op)->rel);
        copy->fields = (*op)->fields;
        copy->repeats = true;
        if (!(copy->started = copy->class->fork(*op, copy))) break;
        if (m->copies.count) PUSH(&m->executor.arena, copy->inputs, top_of(m->copies));
        PUSH(&m->executor.arena, m->copies, copy);
    }
    return m;
}

static void member_free(Member *m) {
    if (m->copies.count) operator_close(top_of(m->copies));
    session_free_parameters(&m->session);
    waiter_destroy(&m->waiter);
    arena_free(&m->executor.arena);
    free(m);
}

static bool run_copies(Member *m, int piece, Outcome *outcome) {
    scan_only(m->copies.items[0], piece);
    chunk_buffer_clear(&outcome->rows);
    for (int i = 0; i < m->copies.count; i++) outcome->counts[i] = -m->copies.items[i]->rows;
    Chunk chunk;
    Step step;
    while ((step = operator_next(top_of(m->copies), &chunk)) == STEP_ROW) {
        chunk_buffer_append(&outcome->rows, chunk.vectors, first_rows(chunk.count));
        if (chunk_buffer_memory(&outcome->rows) > MOST_OUTPUT) return false;
    }
    for (int i = 0; i < m->copies.count; i++) outcome->counts[i] += m->copies.items[i]->rows;
    return step == STEP_END;
}

// Runs the next piece that nobody has claimed, if there is room for its result. It lets go of the mutex meanwhile.
static bool help(Member *m) {
    Team *team = m->team;
    assert(mutex_is_held(&team->mutex));
    if (m->retired || team->claimed >= MIN(team->cover->pieces.count, team->given + team->window)) return false;
    int piece = team->claimed++;
    Outcome *outcome = &team->outcomes[piece % team->window];
    outcome->state = PIECE_RUNNING;
    mutex_unlock(&team->mutex);
    m->retired = !run_copies(m, piece, outcome);
    mutex_lock(&team->mutex);
    outcome->state = m->retired ? PIECE_DECLINED : PIECE_DONE;
    wait_queue_wake(&team->queue);
    return true;
}

// A later snapshot will do if rows have only been added since, and the job has not itself changed the table.
static bool sees_same_table(Member *m) {
    const Catalog *catalog = &m->job.catalog;
    const Mark *wanted = &m->team->cover->mark;
    int64_t table = m->copies.items[0]->rel->table->id;
    Mark then = mark_at(catalog, table, wanted->version);
    return then.version == wanted->version && then.nonce == wanted->nonce && marks_agree(then, *wanted) &&
           mark_at(catalog, table, LATEST).last_undo == wanted->last_undo &&
           STATE_GET(TableState, catalog, table, altered) == m->team->altered;
}

// Meanwhile its core may help whatever is holding up the rows.
static bool wait_for_room(Member *m, int64_t until) {
    helper_done();
    bool ok = wait_queue_sleep(&m->team->queue, &m->team->mutex, &m->waiter, until, &m->error);
    helper_resume();
    return ok;
}

// It leaves when the rows are not being read, since it holds a snapshot.
static void help_while_needed(Member *m) {
    Team *team = m->team;
    LOCKED(&team->mutex);
    for (int64_t until = time_steady() + PATIENCE; !m->retired && team->claimed < team->cover->pieces.count;) {
        if (help(m))
            until = time_steady() + PATIENCE;
        else if (time_steady() >= until || !wait_for_room(m, until))
            return;
    }
}

static void *run_helper(void *argument) {
    Member *m = argument;
    Store *store = m->job.firn->store;
    Db *db = m->job.catalog.db = store_read(store, &m->error);
    if (db) db_size_cache(db, HELPER_KILOBYTES);
    m->retired = !db || !sees_same_table(m);
    help_while_needed(m);
    if (db) store_read_end(store, db);
    m->left = true;
    helper_done();
    return NULL;
}

static void join_helper(Member *m) {
    if (m->started) pthread_join(m->thread, NULL);
    m->started = false;
    m->left = false;
}

// It is tried again with each piece, for those that have left or found no core free.
static void start_helpers(Team *team) {
    for (int i = 0; i + 1 < team->threads; i++) {
        if (i == team->helpers.count) PUSH(&team->pipeline.items[0]->executor->arena, team->helpers, member_new(team));
        Member *m = team->helpers.items[i];
        if (m->left) join_helper(m);
        if (!m->started && !m->retired && !(m->started = helper_start(&m->thread, run_helper, m))) return;
    }
}

// How many pieces may be begun and not yet handed on. Their results should take no more than a quarter of the budget.
static int window_for(const Executor *x, int threads) {
    enum { PIECES_AHEAD = 4 };
    return MAX(threads + 1, (int)MIN((size_t)PIECES_AHEAD * threads, x->budget / 4 / MOST_OUTPUT));
}

void team_form(Operator *op) {
    Executor *x = op->executor;
    Operator *scan = op;
    int depth = 1;
    for (; scan->class->fork && scan->inputs.count; depth++) scan = scan->inputs.items[0];
    const Cover *cover = scan_cover(scan);
    if (!cover || cover->pieces.count < FEWEST_PIECES || scan->repeats || scan->rows || op->wanted < INT64_MAX) return;
    Job *job = x->job;
    int threads = MIN(MIN(x->threads, core_count()), cover->pieces.count / 2);
    if (threads < 2) return;

    Team *team = NEW(&x->arena, Team);
    *team = (Team){{NEW_ARRAY(&x->arena, Operator *, depth), depth},
                   cover,
                   STATE_GET(TableState, &job->catalog, scan->rel->table->id, altered),
                   .threads = threads,
                   .window = window_for(x, threads)};
    for (Operator *member = op; depth--; member = depth ? member->inputs.items[0] : NULL)
        team->pipeline.items[depth] = member;
    team->own = member_new(team);
    if (!(team->pipeline.count = team->own->copies.count)) return member_free(team->own);
    mutex_init(&team->mutex, LOCK_TEAM);
    team->outcomes = NEW_ARRAY(&x->arena, Outcome, team->window);
    for (int i = 0; i < team->window; i++)
        team->outcomes[i] = (Outcome){.rows = chunk_buffer_new(&x->arena, top_of(team->pipeline)->fields),
                                      NEW_ARRAY(&x->arena, int64_t, team->pipeline.count)};
    FOR_EACH (member, team->pipeline) (*member)->repeats = true;
    top_of(team->pipeline)->team = team;
}

// Waits until the piece `given` is done, or has to be run by the job's thread.
static bool await_piece(Team *team, Job *job) {
    LOCKED(&team->mutex);
    if (team->giving) {
        team->given++;
        wait_queue_wake(&team->queue);
    }
    if (!(team->giving = team->given < team->cover->pieces.count)) return true;
    Outcome *outcome = &team->outcomes[team->given % team->window];
    if (team->claimed == team->given) {
        team->claimed++;
        outcome->state = PIECE_DECLINED;
    }
    team->own->job.catalog.db = job->catalog.db;
    team->own->job.waiter = job->waiter;
    while (outcome->state == PIECE_RUNNING)
        TRY(help(team->own) || wait_queue_sleep(&team->queue, &team->mutex, job->waiter, NEVER, job->error));
    team->running_itself = outcome->state == PIECE_DECLINED;
    return true;
}

Step team_next(Operator *op, Chunk *out) {
    Team *team = op->team;
    if (!team->running_itself) {
        if (team->given + team->window < team->cover->pieces.count || !team->giving) start_helpers(team);
        TRY(await_piece(team, op->executor->job));
        if (!team->giving) return STEP_END;
        if (team->running_itself) scan_only(team->pipeline.items[0], team->given);
    }
    if (team->running_itself) {
        Step step = op->class->next(op, out);
        team->running_itself = step == STEP_ROW;
        return step ? STEP_ROW : STEP_FAILED;
    }
    const Outcome *outcome = &team->outcomes[team->given % team->window];
    for (int i = 0; i + 1 < team->pipeline.count; i++) team->pipeline.items[i]->rows += outcome->counts[i];
    *out = outcome->rows.chunk;
    return STEP_ROW;
}

void team_disband(Operator *op) {
    Team *team = op->team;
    if (!team) return;
    FOR_EACH (helper, team->helpers) waiter_cancel(&(*helper)->waiter, "the query has ended");
    FOR_EACH (helper, team->helpers) {
        join_helper(*helper);
        member_free(*helper);
    }
    // The top operator's time has all that the job's thread spent, so those beneath it are given their parts.
    for (int i = 0; i + 1 < team->pipeline.count; i++)
        team->pipeline.items[i]->nanoseconds += team->own->copies.items[i]->nanoseconds;
    member_free(team->own);
    for (int i = 0; i < team->window; i++) chunk_buffer_free(&team->outcomes[i].rows);
    mutex_destroy(&team->mutex);
    op->team = NULL;
}
