// A scan that has the store find its rows: in a small table, through an index, or in a table's past.
//
// The store tests what it can of the condition, and obeys the order of a sort that has left it to the scan. The paths
// and the rest of the condition are left to operators of the scan's own: filter(compute(stored rows)).
#include "sql/execute/access_path.h"
#include "sql/execute/narrowing.h"
#include "sql/execute/row_test.h"

enum { SMALL_TABLE = 1000 }; // is simply scanned

typedef struct {
    Operator base;
    TableScan *scan;
    Value *row;
    ChunkBuffer buffer;
} StoredRows;

typedef struct {
    Operator base;
    ScanRequest request;
    Rows *keys;    // that it looks up
    Operator *top; // of its own operators
} RowScan;

static Step next_stored_row(Operator *op, const Value **row) {
    StoredRows *s = (StoredRows *)op;
    *row = s->row;
    return table_scan_next(s->scan, s->row, op->executor->job->error);
}

static Step next_stored(Operator *op, Chunk *out) {
    return operator_fill(op, &((StoredRows *)op)->buffer, next_stored_row, out);
}

static bool start_stored(Operator *op) {
    StoredRows *s = (StoredRows *)op;
    Executor *x = op->executor;
    ScanRequest *request = &((RowScan *)op->reader)->request;
    FOR_EACH (column, op->rel->live) PUSH(&x->arena, request->columns, rel_column_index(op->reader->rel, column->id));
    s->scan = table_scan_open(&(Catalog){x->job->catalog.db, &x->arena}, request, x->job->waiter);
    s->row = NEW_ARRAY(&x->arena, Value, op->fields.count);
    s->buffer = chunk_buffer_new(&x->arena, op->fields);
    return true;
}

static void close_stored(Operator *op) {
    StoredRows *s = (StoredRows *)op;
    table_scan_close(s->scan);
    chunk_buffer_free(&s->buffer);
}

static const OperatorClass STORED_ROWS = {sizeof(StoredRows), start_stored, next_stored, close_stored};

// Looks up the keys of a join above, if that is cheaper than reading the table.
static bool look_up_narrowing(RowScan *s) {
    Operator *op = &s->base;
    Executor *x = op->executor;
    Mark latest = mark_at(&x->job->catalog, op->rel->table->id, LATEST);
    double most = (double)latest.row_count / STORED_ROWS_PER_LOOKUP;
    Lookup *lookup = NEW(&x->arena, Lookup);
    Narrowing best;
    if (latest.row_count <= SMALL_TABLE || !narrowing_to_look_up(op, latest.row_count, most, &best, &lookup->columns))
        return true;

    s->request.lookup = lookup;
    if (!s->request.range.latest.version) s->request.range = (ChangeRange){.to = latest, .latest = latest};
    CLEANUP(key_table_clear) KeyTable distinct = narrowing_key_table(op, &best);
    Value *key = NEW_ARRAY(&x->arena, Value, distinct.width);
    s->keys = job_rows(x->job, distinct.keys.fields);
    for (int i = 0; i < key_count(&distinct); i++) {
        chunk_get(key_table_keys(&distinct), i, key);
        TRY(rows_add(s->keys, key, x->job->error));
    }
    return true;
}

static bool find_keys(RowScan *s) {
    Operator *op = &s->base;
    if (op->rel->lookup) {
        s->request.lookup = op->rel->lookup;
        s->keys = job_rows(op->executor->job, op->inputs.items[0]->fields);
        return operator_drain(op->inputs.items[0], s->keys);
    }
    if (op->rel->kind == REL_CHANGES || !op->narrowings.count || op->executor->unoptimised) return true;
    return look_up_narrowing(s);
}

static void take_order(RowScan *s) {
    Operator *op = &s->base;
    if (!scan_is_ordered(op->reader)) return;
    SortKeys keys = op->reader->rel->order;
    FOR_EACH (key, keys) {
        ScanOrder order = {.column = rel_column_index(op->rel, key->expr->column),
                           .descending = key->direction.descending,
                           .nulls_first = key->direction.nulls_first,
                           .narrow = key == keys.items}; // sort_uses_index() has seen to that
        PUSH(&op->executor->arena, s->request.order, order);
    }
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
    Executor *x = op->executor;
    const Rel *rel = op->rel;
    ScanRequest *request = &s->request;
    *request = (ScanRequest){.table = rel->table, .range = rel->range, .changes = rel->kind == REL_CHANGES};
    TRY(find_keys(s));
    request->keys = s->keys;

    Expr *condition = rel->condition;
    if (!request->lookup) {
        Exprs rest = {0};
        request->test = row_test_of(&x->arena, rel, condition, &rest);
        request->sought = rel->table->share && !request->changes ? scan_sought_column(x, rel) : -1;
        condition = expr_all(&x->plan, rest);
        take_order(s);
        if (!condition && op->wanted < INT64_MAX) request->limit = op->wanted;
    }
    s->top = make_operators(s, condition);
    operator_limit(s->top, op->wanted);
    return true;
}

static Step next_of_row_scan(Operator *op, Chunk *out) {
    return operator_next(((RowScan *)op)->top, out);
}

static void close_row_scan(Operator *op) {
    RowScan *s = (RowScan *)op;
    if (s->top) operator_close(s->top);
    rows_release(s->keys);
}

const OperatorClass ROW_SCAN_OPERATOR = {sizeof(RowScan), start_row_scan, next_of_row_scan, close_row_scan};
