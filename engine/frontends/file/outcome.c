// A list with the latest outcome of each process that has written, the newest first.
#include "frontends/file/outcome.h"

#include "base/map.h"

#include <signal.h>

enum {
    OUTCOME_LIMIT = 4096,
    MEMORY_LIMIT = 256 << 20, // of the rows of all but the latest
    SCRATCH_FILE_COST = 1 << 20,
};

static const FirnLineage UNKNOWN;

static bool same_process(FirnProcess a, FirnProcess b) {
    return a.pid == b.pid && a.started == b.started;
}

static bool among(FirnProcess process, const FirnProcess *processes, int count) {
    for (int i = 0; i < count; i++)
        if (same_process(process, processes[i])) return true;
    return false;
}

// Takes the outcome out of its list.
static void drop(Outcome **link) {
    Outcome *outcome = *link;
    *link = outcome->older;
    rows_release(outcome->rows);
    free(outcome->error);
    free(outcome);
}

static bool drop_previous(Outcomes *outcomes, const FirnLineage *writer) {
    for (Outcome **link = &outcomes->latest; *link; link = &(*link)->older) {
        const FirnLineage *other = &(*link)->writer;
        if (other->own != writer->own || !same_process(other->processes[0], writer->processes[0])) continue;
        drop(link);
        return true;
    }
    return false;
}

// A later process with the same id only keeps an outcome for longer than it need be.
static bool may_be_alive(FirnProcess process) {
    return kill(process.pid, 0) == 0 || errno != ESRCH;
}

// Adds the processes to those that have a newer outcome. Tells whether a living one had none.
static bool serves_any(Map *served, const FirnProcess *processes, int count) {
    bool serves = false;
    for (int i = 0; i < count; i++)
        if (map_add(served, KEY_OF(processes[i]))) serves = serves || may_be_alive(processes[i]);
    return serves;
}

static void drop_unreachable(Outcomes *outcomes) {
    SCOPED_ARENA(arena);
    CLEANUP(map_free) Map owners = {.arena = &arena};
    CLEANUP(map_free) Map ancestors = {.arena = &arena};
    for (Outcome **link = &outcomes->latest; *link;) {
        const FirnLineage *writer = &(*link)->writer;
        bool owned = serves_any(&owners, writer->processes, writer->own);
        bool inherited = serves_any(&ancestors, writer->processes, writer->count);
        if (owned || inherited || *link == outcomes->latest)
            link = &(*link)->older;
        else
            drop(link);
    }
}

// An outcome whose rows must go stays in the list, so that its reader is told, and does not get another's.
static void keep_within_limits(Outcomes *outcomes) {
    size_t memory = 0;
    Outcome **link = &outcomes->latest->older;
    for (int count = 1; *link && count < OUTCOME_LIMIT; count++) {
        Outcome *outcome = *link;
        const Spool *spool = outcome->rows ? &outcome->rows->spool : NULL;
        if (spool) memory += spool->tail.capacity + (spool->in_file ? SCRATCH_FILE_COST : 0);
        if (spool && memory > MEMORY_LIMIT) {
            rows_release(outcome->rows);
            outcome->rows = NULL;
            outcome->evicted = true;
        }
        link = &outcome->older;
    }
    while (*link) drop(link);
}

void outcomes_add(Outcomes *outcomes, const FirnLineage *writer, Rows *rows, const char *error) {
    if (!writer) writer = &UNKNOWN;
    Outcome *outcome = memory_alloc(sizeof *outcome);
    *outcome = (Outcome){.writer = *writer, .rows = rows_hold(rows), .error = error ? memory_text(error) : NULL};
    bool is_new_writer = !drop_previous(outcomes, writer);
    outcome->older = outcomes->latest;
    outcomes->latest = outcome;
    if (is_new_writer) drop_unreachable(outcomes);
    keep_within_limits(outcomes);
}

const Outcome *outcomes_find(const Outcomes *outcomes, const FirnLineage *reader) {
    if (!reader || !reader->count) return outcomes->latest;
    for (const Outcome *outcome = outcomes->latest; outcome; outcome = outcome->older)
        if (among(reader->processes[0], outcome->writer.processes, outcome->writer.own)) return outcome;
    for (int i = 0; i < reader->count; i++)
        for (const Outcome *outcome = outcomes->latest; outcome; outcome = outcome->older)
            if (among(reader->processes[i], outcome->writer.processes, outcome->writer.count)) return outcome;
    return outcomes->latest;
}

void outcomes_clear(Outcomes *outcomes) {
    while (outcomes->latest) drop(&outcomes->latest);
}
