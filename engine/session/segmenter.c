// Each segment is packed from a snapshot, and then written in a short transaction of its own. Nothing depends on this
// work, so it takes the write lock only when that is free, and stops when the disk is short.
#include "session/segmenter.h"

#include "base/scheduler.h"
#include "session/system_job.h"
#include "store/piece_reader.h"

#define LOOK_AGAIN (2 * MILLISECOND)
#define PATIENCE SECOND
enum { REST_PER_WORK = 5 };

typedef struct {
    Job *job;
    const Table *table;
    int64_t serial; // of its own last commit, or the last before it began
    bool stopped;
} Segmenter;

// NULL if it has gone, or has other columns.
static const Table *load_again(const Catalog *catalog, const Table *known) {
    const Object *object = object_get(catalog, known->id);
    const Table *table = object_is_alive(catalog, object) ? table_load(catalog, object) : NULL;
    return table && columns_agree(table->columns, known->columns) ? table : NULL;
}

static bool has_room(const Firn *firn) {
    enum { MARGIN = 16 * SEGMENT_BYTES };
    return disk_room(firn->directory) > MARGIN + store_size(firn->store, false) / 4;
}

static void ask_again(void *firn, int64_t table, int64_t due) {
    (void)due;
    segmenter_ask(firn, table);
}

// The scan that asked may belong to a long statement that has the lock, so the table is not forgotten. On the manual
// clock it is, since `settle` and `advance` would wait for it again and again.
static Write *await_lock(Segmenter *s) {
    Firn *firn = s->job->firn;
    for (int64_t until = time_steady() + PATIENCE; time_steady() < until;) {
        if (store_is_yielding(firn->store)) until = time_steady() + PATIENCE;
        Write *write = store_write_if_free(firn->store);
        if (write || !waiter_sleep(s->job->waiter, time_steady() + LOOK_AGAIN, &(Error){0})) return write;
    }
    if (!firn->clock.manual)
        scheduler_set(firn->scheduler, (TimerKey){ask_again, s->table->id}, clock_now(&firn->clock) + PATIENCE);
    return NULL;
}

// NULL if the work is to stop. What it has read at the undo entry `stamp` is of no use once the log has lost what
// follows.
static Write *start_writing(Segmenter *s, Arena *arena, int64_t stamp) {
    Write *write = has_room(s->job->firn) ? await_lock(s) : NULL;
    const Catalog catalog = {write ? write->db : NULL, arena, write};
    if (write && load_again(&catalog, s->table) && mark_after(&catalog, s->table->id, 0).last_undo <= stamp)
        return write;
    if (write) write_rollback(write);
    s->stopped = true;
    return NULL;
}

static void segment_free(NewSegment *segment) {
    buffer_free(&segment->bytes);
}

// Makes a segment of the first rows of the piece, and moves its start past them.
static bool make_segment(Segmenter *s, Piece *rows) {
    Job *job = s->job;
    SCOPED_ARENA(arena);
    int64_t began = time_steady();
    TRY(job_read(job));
    const Catalog snapshot = {job->catalog.db, &arena};
    const Table *table = load_again(&snapshot, s->table);
    if (!table) return s->stopped = true;
    CLEANUP(piece_reader_free)
    PieceReader reader = piece_reader_new(snapshot.db, &arena, table, read_all_columns(&arena, table));
    piece_reader_start(&reader, rows);
    piece_reader_next(&reader);
    CLEANUP(segment_free)
    NewSegment segment = {{rows->after, reader.after, .stamp = mark_at(&snapshot, s->table->id, LATEST).last_undo}};
    TRY(job_check(job) && job_settle(job, true));
    segment_pack(&segment, &arena, s->table, reader.rows.chunk);
    rows->after = reader.after;
    Write *write = start_writing(s, &arena, segment.piece.stamp);
    if (!write) return true;
    bool alone = write->serial == s->serial + 1;
    s->serial = write->serial;
    segment_write(&(Catalog){write->db, &arena, write}, s->table->id, &segment);
    TRY(write_commit(write, job->error));
    // While others are committing, it mostly rests: their syncs carry its bytes too.
    int64_t rest = alone ? 0 : MIN(REST_PER_WORK * (time_steady() - began), PATIENCE);
    return !rest || waiter_sleep(job->waiter, time_steady() + rest, job->error);
}

static bool renew_segments(Job *job, int64_t id) {
    TRY(job_read(job));
    const Object *object = object_get(&job->catalog, id);
    if (!object_is_alive(&job->catalog, object) || !has_room(job->firn)) return true;
    Segmenter s = {job, table_load(&job->catalog, object), job->state.serial};
    Cover cover = segments_cover(&job->catalog, s.table, true);
    TRY(job_check(job) && job_settle(job, true));
    if (!cover_needs_work(&cover)) return true;
    // Neighbours are renewed together, so that segments which have lost rows become full again.
    for (const Piece *piece = cover.pieces.items, *end = piece + cover.pieces.count; piece < end && !s.stopped;) {
        const Piece *first = piece;
        while (piece < end && (piece_is_worn(&cover, piece) || (piece > first && !piece->segment))) piece++;
        Piece rows = {first->after, piece > first ? piece[-1].last : first->after};
        while (rows.after < rows.last && !s.stopped) TRY(make_segment(&s, &rows));
        piece += piece == first;
    }
    Write *write = s.stopped ? NULL : start_writing(&s, job->arena, cover.mark.last_undo);
    if (!write) return true;
    segments_restamp(&(Catalog){write->db, job->arena, write}, &cover);
    return write_commit(write, job->error);
}

// One table is done at a time, so the work takes one core. The first that is wanted is the one being done.
static void on_asked(void *context, int64_t id, int64_t due) {
    Firn *firn = context;
    (void)due;
    system_job_run_logged(firn, renew_segments, id, "making column segments");
    LOCKED(&firn->mutex);
    buffer_drop(&firn->segments_wanted, sizeof id);
    if (!firn->segments_wanted.size || firn->stopped) return;
    memcpy(&id, firn->segments_wanted.data, sizeof id);
    scheduler_set(firn->scheduler, (TimerKey){on_asked, id}, 0);
}

void segmenter_ask(Firn *firn, int64_t table) {
    LOCKED(&firn->mutex);
    IdList wanted = {(void *)firn->segments_wanted.data, (int)(firn->segments_wanted.size / sizeof table)};
    if (firn->read_only || firn->stopped || ids_contain(wanted, table)) return;
    buffer_add(&firn->segments_wanted, &table, sizeof table);
    if (!wanted.count) scheduler_set(firn->scheduler, (TimerKey){on_asked, table}, 0);
}
