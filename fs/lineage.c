// Walks up from a process until it comes to one whose ancestors are known.
#include "lineage.h"
#include "process.h"

static bool recall(Lineages *lineages, FirnProcess process, FirnLineage *out) {
    LOCKED(&lineages->mutex);
    const FirnLineage *kept = &lineages->kept[process.pid % LINEAGES_KEPT];
    if (kept->processes[0].pid != process.pid || kept->processes[0].started != process.started) return false;
    *out = *kept;
    return true;
}

static void remember(Lineages *lineages, const FirnLineage *lineage) {
    LOCKED(&lineages->mutex);
    lineages->kept[lineage->processes[0].pid % LINEAGES_KEPT] = *lineage;
}

static void trace(Lineages *lineages, const ProcessFacts *facts, int depth, FirnLineage *out) {
    FirnProcess process = {facts->pid, facts->started};
    if (recall(lineages, process, out)) return;
    ProcessFacts parent;
    if (depth < FIRN_GENERATIONS && process_facts(facts->parent, &parent)) trace(lineages, &parent, depth + 1, out);
    int ancestors = MIN(out->count, FIRN_GENERATIONS - 1);
    memmove(out->processes + 1, out->processes, (size_t)ancestors * sizeof process);
    out->processes[0] = process;
    out->count = ancestors + 1;
    out->own = 1;
    remember(lineages, out);
}

void lineage_find(Lineages *lineages, int thread, FirnLineage *out, bool *forked) {
    ProcessFacts facts = {0};
    *out = (FirnLineage){0};
    if (process_facts(thread, &facts)) trace(lineages, &facts, 1, out);
    *forked = facts.forked;
}

int lineage_index(const FirnLineage *lineage, int pid) {
    for (int i = 0; i < lineage->count; i++)
        if (lineage->processes[i].pid == pid) return i;
    return -1;
}
