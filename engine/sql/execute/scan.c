// A scan skips the pieces whose ranges rule them out. In each other piece it first finds the rows that pass, reading
// only the columns that are tested, and only for the rows that are left. Then it unpacks those rows.
#include "sql/execute/scan.h"

#include "sql/execute/access_path.h"
#include "sql/execute/evaluator.h"
#include "sql/execute/narrowing.h"
#include "sql/optimize/optimize.h"
#include "store/compaction.h"
#include "store/piece_reader.h"

typedef struct {
    const KeyFilter *filter;
    Indexes places;
    int64_t asked, admitted;
} KeyTest;

typedef struct {
    Operator base;
    Operator *by_rows; // that it reads instead, if that finds the few rows that are wanted for less
    int64_t uncounted; // of the rows, if only their number is wanted. The table's mark has that.
    TableStore store;
    Cover cover;
    int piece, end;  // that are still to be read
    Outputs columns; // that it reads
    Indexes live;    // among those
    PieceReader reader;

    Evaluators tests;
    const bool **verdicts; // by test: for each entry of its column's dictionary, in the rows at hand
    LIST(KeyTest) key_tests;
    int tested;                // of the rows at hand
    int found[2 * CHUNK_ROWS]; // those that have just passed
    bool failed;               // the row after them has
} Scan;

static void choose_pieces(Scan *s) {
    Arena *arena = &s->base.executor->arena;
    const Rel *rel = s->base.rel;
    ColumnBounds bounds = {0};
    FOR_EACH (test, s->tests) bounds_note(arena, rel, test->exprs.items[0], &bounds);
    FOR_EACH (test, s->key_tests)
        if (test->filter->ranged)
            bounds_add(arena, &bounds, rel_column_index(rel, test->filter->columns.items[0]->column), test->filter->low,
                       test->filter->high);
    Pieces all = pieces_within(&s->store, arena, 1, s->cover.mark.last_row);
    FOR_EACH (piece, all)
        if (piece_narrow(&s->store, piece, bounds)) PUSH(arena, s->cover.pieces, *piece);
    s->end = s->cover.pieces.count;
}

static int place_for(Scan *s, const Expr *column) {
    if (column_place(s->columns, column->column) < 0)
        PUSH(&s->base.executor->arena, s->columns, (Output){column->column, column->type});
    return column_place(s->columns, column->column);
}

static void open_reader(Scan *s) {
    Executor *x = s->base.executor;
    const Rel *rel = s->base.rel;
    ReadColumns columns = {0};
    FOR_EACH (column, s->columns) {
        ReadColumn read = {rel_column_index(rel, column->id)};
        const Expr *path = rel->outputs.items[read.column].expr;
        if (path) read.column = rel_column_index(rel, path_start(&x->arena, path, &read.path)->column);
        PUSH(&x->arena, columns, read);
    }
    s->reader = piece_reader_new(s->store, &x->arena, columns);
    s->live = column_places(&x->arena, rel->live, s->columns);
    s->verdicts = NEW_ARRAY(&x->arena, const bool *, s->tests.count);
}

static bool read_by_rows(Scan *s) {
    Operator *op = &s->base;
    s->by_rows = operator_of_class(op->executor, &ROW_SCAN_OPERATOR, op->rel);
    s->by_rows->wanted = op->wanted;
    FOR_EACH (narrowing, op->narrowings) operator_narrow(s->by_rows, *narrowing);
    return true;
}

static bool only_counts(const Rel *rel) {
    return !rel->live.count && !rel->condition;
}

static bool start_scan(Operator *op) {
    Scan *s = (Scan *)op;
    Executor *x = op->executor;
    const Table *table = op->rel->table;
    s->cover.mark = mark_at(&x->job->catalog, table->id, LATEST);
    int64_t rows = s->cover.mark.row_count;
    if (only_counts(op->rel)) {
        s->uncounted = rows;
        return true;
    }
    if (narrowing_to_look_up(op, rows, &(Narrowing){0}, &(Indexes){0})) return read_by_rows(s);
    s->store = table_store(&x->job->catalog, table);
    Exprs tested = {0};
    FOR_EACH (column, op->rel->live) PUSH(&x->arena, s->columns, *column);
    if (op->rel->condition) expr_collect_columns(&x->arena, op->rel->condition, &tested);
    FOR_EACH (column, tested) place_for(s, *column);
    s->tests = evaluators_of_condition(op, op->rel->condition, s->columns);
    KeyFilters filters = narrowing_filters(op, rows);
    FOR_EACH (filter, filters) {
        KeyTest test = {*filter};
        FOR_EACH (column, (*filter)->columns) PUSH(&x->arena, test.places, place_for(s, *column));
        PUSH(&x->arena, s->key_tests, test);
    }
    choose_pieces(s);
    open_reader(s);
    return true;
}

static bool fork_scan(const Operator *op, Operator *copy) {
    const Scan *s = (const Scan *)op;
    Scan *own = (Scan *)copy;
    if (s->by_rows || !evaluators_fork(s->tests, copy, &own->tests)) return false;
    own->cover = s->cover;
    own->store = s->store;
    own->columns = s->columns;
    FOR_EACH (test, s->key_tests) PUSH(&copy->executor->arena, own->key_tests, *test);
    open_reader(own);
    return true;
}

const Cover *scan_cover(const Operator *scan) {
    return scan->class == &SCAN_OPERATOR && scan->started && !scan->closed ? &((const Scan *)scan)->cover : NULL;
}

void scan_only(Operator *scan, int piece) {
    Scan *s = (Scan *)scan;
    s->piece = piece;
    s->end = piece + 1;
    s->reader.store.db = scan->executor->job->catalog.db; // a helper gets its connection after its copy is made
}

static bool unpack(Scan *s, Indexes places, int first, Selection rows, Chunk *out) {
    Chunk chunk = chunk_new(&s->base.scratch, places.count, rows.count);
    for (int i = 0; i < places.count; i++) {
        const Packed *packed = piece_reader_column(&s->reader, places.items[i]);
        TRY(packed || job_check(s->base.executor->job));
        chunk.vectors[i] = packed_take(&s->base.scratch, packed, first, rows);
    }
    *out = chunk;
    return true;
}

// A test of one column that has a dictionary is made once for each entry. NULL if it cannot be.
static const bool *verdicts_of(Scan *s, int index) {
    Evaluator *test = &s->tests.items[index];
    const Packed *packed = test->places.count == 1 ? piece_reader_column(&s->reader, test->places.items[0]) : NULL;
    Chunk truths;
    if (s->verdicts[index] || !packed || packed->packing != PACKED_DICTIONARY) return s->verdicts[index];
    if (!evaluate_at_once(test, (Chunk){(Vector *)&packed->vector, 1, packed->entries}, &truths)) return NULL;
    bool *verdicts = RAW_ARRAY(&s->reader.arena, bool, truths.count);
    for (int i = 0; i < truths.count; i++) verdicts[i] = vector_get(truths.vectors, i).n;
    return s->verdicts[index] = verdicts;
}

// A join's filter that drops most rows goes before the conditions, and one that drops hardly any is left out.
static bool test_keys(Scan *s, bool early, int first, Selection *rows) {
    FOR_EACH (test, s->key_tests) {
        bool tried = test->asked >= 2 * (int64_t)CHUNK_ROWS, strict = !tried || 3 * test->admitted < test->asked,
             useless = tried && test->admitted > test->asked - test->asked / 8;
        if (!rows->count || useless || strict != early) continue;
        Chunk keys;
        TRY(unpack(s, test->places, first, *rows, &keys));
        test->asked += rows->count;
        *rows = key_filter_select(test->filter, &s->base.scratch, keys, *rows);
        test->admitted += rows->count;
    }
    return true;
}

// The rows count from `first`.
static bool test_rows(Scan *s, int first, Selection *rows) {
    TRY(test_keys(s, true, first, rows));
    for (int i = 0; rows->count && i < s->tests.count; i++) {
        Evaluator *test = &s->tests.items[i];
        const bool *verdicts = verdicts_of(s, i);
        Chunk columns;
        if (verdicts) {
            *rows = packed_select(&s->base.scratch, &s->reader.packed[test->places.items[0]], verdicts, first, *rows);
            continue;
        }
        TRY(unpack(s, test->places, first, *rows, &columns));
        s->failed |= !evaluator_filter(test, columns, rows);
    }
    return test_keys(s, false, first, rows);
}

// Tests more of the rows at hand, until there are enough for a chunk.
static bool find_rows(Scan *s, int *found, int *count) {
    Selection present = s->reader.present;
    for (int room = operator_room(&s->base); *count < (room + 1) / 2 && s->tested < present.count && !s->failed;) {
        int size = MIN(present.count - s->tested, s->tests.count || s->key_tests.count ? CHUNK_ROWS : room),
            first = present.rows ? 0 : s->tested;
        Selection rows = {present.rows ? present.rows + s->tested : NULL, size};
        s->tested += size;
        TRY(test_rows(s, first, &rows));
        for (int i = 0; i < rows.count; i++) found[(*count)++] = first + selected_row(rows, i);
        arena_reset(&s->base.scratch);
    }
    return true;
}

static Step next_rows_at_hand(Scan *s) {
    while (!piece_reader_next(&s->reader)) {
        TRY(job_check(s->base.executor->job));
        if (s->piece == s->end) return STEP_END;
        const Piece *piece = &s->cover.pieces.items[s->piece++];
        s->reader.batch = piece->segment ? SEGMENT_ROWS : operator_room(&s->base);
        piece_reader_start(&s->reader, piece, (RowChoice){piece->first, piece->last});
    }
    memset(s->verdicts, 0, sizeof(const bool *) * (size_t)s->tests.count);
    s->tested = 0;
    return STEP_ROW;
}

static Step next_scanned(Operator *op, Chunk *out) {
    Scan *s = (Scan *)op;
    if (s->by_rows) return operator_next(s->by_rows, out);
    if (only_counts(op->rel)) {
        *out = chunk_new(&op->scratch, 0, (int)MIN(s->uncounted, CHUNK_ROWS));
        return (s->uncounted -= out->count) ? STEP_ROW : STEP_END;
    }
    Step step = s->tested < s->reader.present.count ? STEP_ROW : next_rows_at_hand(s);
    if (step != STEP_ROW) return step;
    int count = 0;
    TRY(find_rows(s, s->found, &count));
    bool consecutive = count && s->found[count - 1] - s->found[0] == count - 1;
    TRY(!count ||
        unpack(s, s->live, consecutive ? s->found[0] : 0, (Selection){consecutive ? NULL : s->found, count}, out));
    return !s->failed;
}

static void close_scan(Operator *op) {
    Scan *s = (Scan *)op;
    // Not sooner, lest the compaction take a core from the scan.
    if (s->reader.recent_seen) compaction_note_reading(op->executor->job->firn->store, &s->reader);
    if (s->by_rows) operator_close(s->by_rows);
    piece_reader_free(&s->reader);
}

const OperatorClass SCAN_OPERATOR = {sizeof(Scan), start_scan, next_scanned, close_scan, fork_scan};
