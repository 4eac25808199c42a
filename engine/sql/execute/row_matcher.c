// Compiles a row pattern to a small program, and runs that.
#include "sql/execute/row_matcher.h"

enum { PROGRAM_LIMIT = 100000 };

typedef struct Instruction {
    enum { TAKE_ROW, AT_START, AT_END, JUMP, FORK, ACCEPT } kind;
    Label label;
    int target;
    bool prefers_target; // a FORK goes on with the next instruction first, unless this is set
} Instruction;

static bool compile(RowMatcher *m, const RowPattern *pattern, bool excluded);

static int emit(RowMatcher *m, Instruction instruction) {
    PUSH(m->job->arena, m->program, instruction);
    return m->program.count - 1;
}

static void land_here(RowMatcher *m, IdList jumps) {
    FOR_EACH (jump, jumps) m->program.items[*jump].target = m->program.count;
}

// In a permutation, each part in turn comes first, and a permutation of the others follows it.
static bool compile_choice(RowMatcher *m, const RowPattern *pattern, bool excluded) {
    Arena *arena = m->job->arena;
    IdList exits = {0};
    for (int i = 0; i < pattern->parts.count; i++) {
        int64_t fork = i + 1 < pattern->parts.count ? emit(m, (Instruction){FORK}) : -1;
        RowPattern others = {PATTERN_PERMUTATION};
        for (int j = 0; pattern->kind == PATTERN_PERMUTATION && j < pattern->parts.count; j++)
            if (j != i) PUSH(arena, others.parts, pattern->parts.items[j]);
        TRY(compile(m, pattern->parts.items[i], excluded) && compile(m, &others, excluded));
        if (fork < 0) break;
        PUSH(arena, exits, emit(m, (Instruction){JUMP}));
        land_here(m, (IdList){&fork, 1});
    }
    land_here(m, exits);
    return true;
}

static bool compile_repetition(RowMatcher *m, const RowPattern *pattern, bool excluded) {
    IdList exits = {0};
    int optional = pattern->most < 0 ? 1 : pattern->most - pattern->least;
    for (int i = 0; i < MIN(pattern->least, PROGRAM_LIMIT + 1); i++) TRY(compile(m, pattern->parts.items[0], excluded));
    for (int i = 0; i < optional; i++) {
        int fork = emit(m, (Instruction){FORK, .prefers_target = pattern->reluctant});
        PUSH(m->job->arena, exits, fork);
        TRY(compile(m, pattern->parts.items[0], excluded));
        if (pattern->most < 0) emit(m, (Instruction){JUMP, .target = fork});
    }
    land_here(m, exits);
    return true;
}

static bool compile(RowMatcher *m, const RowPattern *pattern, bool excluded) {
    if (m->program.count > PROGRAM_LIMIT)
        return JOB_FAIL(m->job, NOWHERE,
                        "the PATTERN, with its repetitions spelt out, is longer than the limit of %d steps",
                        PROGRAM_LIMIT);
    switch (pattern->kind) {
    case PATTERN_SYMBOL: emit(m, (Instruction){TAKE_ROW, {pattern->symbol, excluded}}); return true;
    case PATTERN_START: emit(m, (Instruction){AT_START}); return true;
    case PATTERN_END: emit(m, (Instruction){AT_END}); return true;
    case PATTERN_CHOICE:
    case PATTERN_PERMUTATION: return compile_choice(m, pattern, excluded);
    case PATTERN_REPETITION: return job_check(m->job) && compile_repetition(m, pattern, excluded);
    default: FOR_EACH (part, pattern->parts) TRY(compile(m, *part, excluded || pattern->kind == PATTERN_EXCLUSION));
    }
    return true;
}

bool row_matcher_compile(RowMatcher *m, const RowPattern *pattern) {
    TRY(compile(m, pattern, false));
    emit(m, (Instruction){ACCEPT});
    return true;
}

typedef struct {
    int instruction, row;
} Place;

// The trail has each FORK on the way to where the search is.
typedef struct {
    Place place;
    bool on_second_way;
} Fork;

static Fork *last_fork(const RowMatcher *m) {
    return m->trail.size ? (Fork *)(m->trail.data + m->trail.size) - 1 : NULL;
}

static int way_of(const RowMatcher *m, const Fork *fork) {
    const Instruction *instruction = &m->program.items[fork->place.instruction];
    return instruction->prefers_target != fork->on_second_way ? instruction->target : fork->place.instruction + 1;
}

// A FORK that is met again with no row taken is a loop whose body matched nothing. That ends the loop.
static bool enter_fork(RowMatcher *m, Place *at) {
    for (const Fork *fork = last_fork(m); fork && fork->place.row == at->row;
         fork = fork == (Fork *)m->trail.data ? NULL : fork - 1)
        if (fork->place.instruction == at->instruction) {
            at->instruction = m->program.items[at->instruction].target;
            return true;
        }
    TRY(!m->forgetful || map_add(&m->dead_ends, KEY_OF(*at)));
    buffer_add(&m->trail, &(Fork){*at}, sizeof(Fork));
    at->instruction = way_of(m, last_fork(m));
    return true;
}

static bool backtrack(RowMatcher *m, Place *at) {
    Fork *fork;
    while ((fork = last_fork(m)) && fork->on_second_way) m->trail.size -= sizeof *fork;
    if (!fork) return false;
    fork->on_second_way = true;
    *at = (Place){way_of(m, fork), fork->place.row};
    return true;
}

Step row_matcher_try(RowMatcher *m, int start) {
    if (!start) map_free(&m->dead_ends);
    m->start = start;
    m->trail.size = 0;
    Place at = {0, start};
    for (unsigned steps = 1;; steps++) {
        const Instruction *instruction = &m->program.items[at.instruction];
        bool holds = false;
        if (steps % 4096 == 0) TRY(job_check(m->job));
        switch (instruction->kind) {
        case ACCEPT:
            m->end = at.row;
            map_free(&m->dead_ends);
            return STEP_ROW; // the forks on its way are no dead ends
        case JUMP: at.instruction = instruction->target; continue;
        case FORK:
            if (enter_fork(m, &at)) continue;
            break;
        case TAKE_ROW:
            if (at.row == m->row_count) break;
            m->labels[at.row] = instruction->label;
            TRY(m->test(m, instruction->label.symbol, at.row++, &holds));
            break;
        default: holds = at.row == (instruction->kind == AT_START ? 0 : m->row_count);
        }
        if (holds)
            at.instruction++;
        else if (!backtrack(m, &at))
            return STEP_END;
    }
}

void row_matcher_free(RowMatcher *m) {
    buffer_free(&m->trail);
    map_free(&m->dead_ends);
}
