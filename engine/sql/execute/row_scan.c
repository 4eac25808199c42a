// A scan that has the store find its rows: through an index, in a table's past, or among its changes.
//
// The paths and the condition are left to operators of the scan's own: filter(compute(stored rows)).
#include "sql/execute/narrowing.h"
#include "store/table_scan.h"

typedef struct {
    Operator base;
    TableScan *scan;
} StoredRows;

typedef struct {
    Operator base;
    ScanRequest request;
    ChunkBuffer keys; // that it looks up
    Operator *top;    // of its own operators
} RowScan;

static Step next_stored(Operator *op, Chunk *out) {
    if (table_scan_next(((StoredRows *)op)->scan, out)) return STEP_ROW;
    return job_check(op->executor->job) ? STEP_END : STEP_FAILED;
}

static bool start_stored(Operator *op) {
    Executor *x = op->executor;
    ScanRequest *request = &((RowScan *)op->reader)->request;
    FOR_EACH (column, op->rel->live) PUSH(&x->arena, request->columns, rel_column_index(op->reader->rel, column->id));
    ((StoredRows *)op)->scan = table_scan_open(&x->job->catalog, *request);
    return true;
}

static void close_stored(Operator *op) {
    table_scan_close(&((StoredRows *)op)->scan);
}

static const OperatorClass STORED_ROWS = {sizeof(StoredRows), start_stored, next_stored, close_stored};

static bool read_keys(RowScan *s, Operator *input) {
    s->keys = chunk_buffer_new(&s->base.executor->arena, input->fields);
    Chunk chunk;
    Step step;
    while ((step = operator_next(input, &chunk)) == STEP_ROW)
        chunk_buffer_append(&s->keys, chunk.vectors, first_rows(chunk.count));
    s->request.lookup = s->base.rel->lookup;
    s->request.keys = s->keys.chunk;
    return step == STEP_END;
}

// It also looks up the keys of a join above, or of its condition, if that is cheaper than reading the table.
static bool find_keys(RowScan *s) {
    Operator *op = &s->base;
    Executor *x = op->executor;
    if (op->rel->lookup) return read_keys(s, op->inputs.items[0]);
    if (op->rel->kind == REL_CHANGES || x->unoptimised) return true;
    Lookup *lookup = NEW(&x->arena, Lookup);
    Narrowing best;
    if (narrowing_to_look_up(op, mark_at(&x->job->catalog, op->rel->table->id, LATEST).row_count, &best,
                             &lookup->columns)) {
        s->request.lookup = lookup;
        s->request.keys = best.keys;
    }
    return true;
}

static void add_columns_of(Arena *arena, Expr *expr, Outputs *columns) {
    Exprs read = {0};
    expr_collect_columns(arena, expr, &read);
    FOR_EACH (column, read)
        if (column_place(*columns, (*column)->column) < 0)
            PUSH(arena, *columns, (Output){(*column)->column, (*column)->type});
}

static Operator *own_operator(RowScan *s, const OperatorClass *class, Rel rel, Operator *input) {
    Executor *x = s->base.executor;
    Rel *own = NEW(&x->arena, Rel);
    *own = rel;
    Operator *op = operator_of_class(x, class, own);
    op->reader = &s->base;
    if (input) {
        PUSH(&x->arena, own->inputs, (Rel *)input->rel);
        PUSH(&x->arena, op->inputs, input);
    }
    return op;
}

static Operator *make_operators(RowScan *s, Expr *condition) {
    Arena *arena = &s->base.executor->arena;
    const Rel *scan = s->base.rel;
    Outputs needed = {0};
    FOR_EACH (column, scan->live) PUSH(arena, needed, *column);
    if (condition) add_columns_of(arena, condition, &needed);

    Outputs stored = {0};
    Outputs paths = {0};
    FOR_EACH (column, needed) {
        const Output *output = &scan->outputs.items[rel_column_index(scan, column->id)];
        if (output->expr)
            PUSH(arena, paths, *output);
        else
            PUSH(arena, stored, *column);
    }
    FOR_EACH (path, paths) add_columns_of(arena, path->expr, &stored);

    Operator *top = own_operator(s, &STORED_ROWS, (Rel){.kind = scan->kind, .live = stored}, NULL);
    if (paths.count)
        top = own_operator(s, &COMPUTE_OPERATOR, (Rel){.kind = REL_COMPUTE, .outputs = paths, .live = needed}, top);
    if (!condition) return top;
    return own_operator(s, &FILTER_OPERATOR, (Rel){.kind = REL_FILTER, .condition = condition, .live = scan->live},
                        top);
}

static bool start_row_scan(Operator *op) {
    RowScan *s = (RowScan *)op;
    const Rel *rel = op->rel;
    ScanRequest *request = &s->request;
    *request = (ScanRequest){.table = rel->table, .range = rel->range, .changes = rel->kind == REL_CHANGES};
    TRY(find_keys(s));
    if (!rel->condition && op->wanted < INT64_MAX) request->wanted = op->wanted;
    s->top = make_operators(s, rel->condition);
    operator_limit(s->top, op->wanted);
    return true;
}

static Step next_of_row_scan(Operator *op, Chunk *out) {
    return operator_next(((RowScan *)op)->top, out);
}

static void close_row_scan(Operator *op) {
    RowScan *s = (RowScan *)op;
    if (s->top) operator_close(s->top);
    chunk_buffer_free(&s->keys);
}

const OperatorClass ROW_SCAN_OPERATOR = {sizeof(RowScan), start_row_scan, next_of_row_scan, close_row_scan};
