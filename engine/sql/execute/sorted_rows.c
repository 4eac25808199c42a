// Rows gather in memory. When they outgrow the operator's part of the budget they are sorted and written out as a run,
// and at the end the runs are merged. For a top-N, those that can no longer be among the first are dropped instead.
#include "sql/execute/sorted_rows.h"

// The merge has a chunk of every run in memory, so those are small, and a run is not.
enum { RUN_CHUNK_ROWS = 256, RUN_CHUNK_TEXT = 64 << 10, LEAST_RUN_ROWS = 64, MOST_RUN_ROWS = 1 << 28 };
enum { MERGED_ROWS = 1 << 16 };

void order_keys_add(Arena *arena, OrderKeys *keys, const Expr *key, Direction direction, Outputs columns) {
    assert(ONE_OF(key->kind, EXPR_COLUMN, EXPR_CONSTANT));
    if (key->kind == EXPR_COLUMN)
        PUSH(arena, *keys,
             (OrderKey){column_place(columns, key->column), key->type, direction.descending, direction.nulls_first});
}

SortedRows sorted_rows_new(Operator *op, Fields fields, OrderKeys keys, int64_t wanted) {
    Executor *x = op->executor;
    return (SortedRows){op,
                        keys,
                        wanted,
                        chunk_buffer_new(&x->arena, fields),
                        chunk_buffer_new(&x->arena, fields),
                        .spool = chunk_spool_new(store_scratch(x->job->firn->store), fields.count)};
}

// Gives how many of the rows are wanted.
static int sort_rows(SortedRows *s) {
    free(s->order);
    s->order = rows_order(s->keys, s->rows.chunk.vectors, s->rows.chunk.count, s->op->executor->threads);
    return (int)MIN(s->rows.chunk.count, s->wanted);
}

static void prune(SortedRows *s) {
    int count = sort_rows(s);
    chunk_buffer_append(&s->spare, s->rows.chunk.vectors, (Selection){s->order, count});
    ChunkBuffer kept = s->spare;
    s->spare = s->rows;
    s->rows = kept;
    chunk_buffer_free(&s->spare);
    s->pruned = true;
}

static bool write_run(SortedRows *s) {
    Executor *x = s->op->executor;
    SortedRun run = {{.offset = spool_size(&s->spool.spool)}};
    for (int count = sort_rows(s), first = 0; first < count; arena_reset(&s->scratch)) {
        Chunk chunk =
            chunk_take(&s->scratch, s->rows.chunk, (Selection){s->order + first, MIN(count - first, RUN_CHUNK_ROWS)});
        first += chunk.count = chunk_rows_within(chunk, RUN_CHUNK_TEXT);
        TRY(chunk_spool_add(&s->spool, chunk, x->job->error));
    }
    run.end = spool_size(&s->spool.spool);
    PUSH(&x->arena, s->runs, run);
    chunk_buffer_free(&s->rows);
    s->pruned = false;
    return job_check(x->job);
}

// The rows that come before the last one that is wanted so far.
static Selection contenders(SortedRows *s, Chunk chunk) {
    const Vector *kept = s->rows.chunk.vectors;
    const OrderKey *key = s->keys.items;
    int *rows = RAW_ARRAY(&s->scratch, int, chunk.count), count = 0, last = (int)s->wanted - 1;
    const Vector *given = key ? &chunk.vectors[key->place] : NULL;
    bool ints = key && given->form == FORM_INTS && !given->nulls && kept[key->place].form == FORM_INTS &&
                !vector_is_null(&kept[key->place], last);
    int64_t bound = ints ? kept[key->place].ints[last] : 0;
    for (int row = 0; row < chunk.count; row++) {
        if (ints && (key->descending ? given->ints[row] < bound : given->ints[row] > bound)) continue;
        if (rows_compare(s->keys, chunk.vectors, row, kept, last) < 0) rows[count++] = row;
    }
    return (Selection){rows, count};
}

bool sorted_rows_add(SortedRows *s, Chunk chunk) {
    assert(!s->reading && s->wanted);
    chunk_buffer_append(&s->rows, chunk.vectors, s->pruned ? contenders(s, chunk) : first_rows(chunk.count));
    arena_reset(&s->scratch);
    int count = s->rows.chunk.count;
    if (count / 2 >= s->wanted && (count >= RUN_CHUNK_ROWS || arena_size(&s->rows.text) > CHUNK_TEXT)) prune(s);
    count = s->rows.chunk.count;
    bool full = operator_is_full(s->op, chunk_buffer_memory(&s->rows) + (size_t)count * ORDER_BYTES_PER_ROW);
    return !((full && (count >= LEAST_RUN_ROWS || arena_size(&s->rows.text) > CHUNK_TEXT)) || count >= MOST_RUN_ROWS) ||
           write_run(s);
}

// An earlier run wins a tie.
static bool comes_first(const SortedRows *s, const SortedRun *a, int a_row, const SortedRun *b, int b_row) {
    int order = rows_compare(s->keys, a->chunk.vectors, a_row, b->chunk.vectors, b_row);
    return order ? order < 0 : a <= b;
}

static Step read_run(SortedRows *s, SortedRun *run) {
    run->row = 0;
    return run->cursor.offset == run->end ? STEP_END
                                          : chunk_cursor_next(&run->cursor, &run->chunk, s->op->executor->job->error);
}

static bool start_reading(SortedRows *s) {
    s->reading = true;
    if (!s->runs.count) {
        sort_rows(s);
        return true;
    }
    TRY(!s->rows.chunk.count || write_run(s));
    operator_is_full(s->op, 0);
    FOR_EACH (run, s->runs) {
        run->cursor.spool = &s->spool;
        TRY(read_run(s, run));
        PUSH(&s->op->executor->arena, s->open, run);
    }
    return true;
}

// Takes every row up to the first that ends a run's chunk. No row that is still in the file comes before that one.
static bool take_from_runs(SortedRows *s) {
    SortedRun **least = s->open.items;
    FOR_EACH (run, s->open)
        if (comes_first(s, *run, (*run)->chunk.count - 1, *least, (*least)->chunk.count - 1)) least = run;
    FOR_EACH (open, s->open) {
        SortedRun *run = *open;
        int end = run->row;
        for (int high = run->chunk.count; end < high;) {
            int middle = end + (high - end) / 2;
            if (comes_first(s, run, middle, *least, (*least)->chunk.count - 1))
                end = middle + 1;
            else
                high = middle;
        }
        chunk_buffer_append(&s->rows, chunk_slice(&s->scratch, run->chunk, run->row, end - run->row).vectors,
                            first_rows(end - run->row));
        run->row = end;
    }
    arena_reset(&s->scratch);
    Step step = read_run(s, *least);
    if (step == STEP_END)
        memmove(least, least + 1, sizeof(SortedRun *) * (size_t)(s->open.items + --s->open.count - least));
    return step;
}

// The next rows of all the runs are sorted together, which is quicker than a heap and can be shared out. Those that
// tie are taken in the order of their runs.
static bool merge_more(SortedRows *s) {
    chunk_buffer_clear(&s->rows);
    s->given = 0;
    while (s->open.count && s->rows.chunk.count < MERGED_ROWS && chunk_buffer_memory(&s->rows) < CHUNK_TEXT)
        TRY(take_from_runs(s));
    sort_rows(s);
    return true;
}

Step sorted_rows_next(SortedRows *s, Chunk *out) {
    TRY(s->reading || start_reading(s));
    arena_reset(&s->scratch);
    TRY(s->given < s->rows.chunk.count || !s->open.count || merge_more(s));
    int count = MIN(s->rows.chunk.count - s->given, CHUNK_ROWS);
    *out = chunk_take(&s->scratch, s->rows.chunk, (Selection){s->order + s->given, count});
    s->given += count;
    return count ? STEP_ROW : STEP_END;
}

void sorted_rows_free(SortedRows *s) {
    chunk_buffer_free(&s->rows);
    FOR_EACH (run, s->runs) chunk_cursor_close(&run->cursor);
    chunk_spool_free(&s->spool);
    arena_free(&s->scratch);
    free(s->order);
    s->order = NULL;
}
