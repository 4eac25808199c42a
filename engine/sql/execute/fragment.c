// Has SQLite find a scan's rows: in a small table, through an index, or in a table's past. The scan and its condition
// become a small plan of their own, with the sort above it if an index has that order.
#include "sql/execute/access_path.h"
#include "sql/execute/narrowing.h"
#include "sql/sqlite/query.h"
#include "store/cell.h"

enum { SMALL_TABLE = 1000 }; // is simply scanned

typedef struct {
    Operator base;
    Plan plan;
    SqlQuery *query;
    Value *row;
    ChunkBuffer buffer;
    Rows *keys; // that its scan looks up
} Fragment;

static Expr *renumber_column(Expr *part, void *context) {
    Executor *x = context;
    assert(!part->query); // SQLite cannot run one of ours
    return part->kind == EXPR_COLUMN ? expr_column(&x->arena, (Output){x->renumbered[part->column], part->type}) : part;
}

static Expr *renumbered(Fragment *f, Expr *expr) {
    return expr ? expr_rewrite(f->plan.arena, expr, renumber_column, f->base.executor) : NULL;
}

static void add_outputs(Fragment *f, Rel *rel, Outputs outputs, bool computed) {
    FOR_EACH (output, outputs)
        f->base.executor->renumbered[output->id] =
            rel_add(&f->plan, rel, output->type, computed ? renumbered(f, output->expr) : NULL)->column;
}

static Rel *keys_source(Fragment *f) {
    Rel *rel = rel_source(&f->plan, (RowSource){.fields = f->keys->fields, .rows = f->keys});
    rel->materialized = false;
    return rel;
}

// Fills `keys` and `*lookup` if some narrowing is best looked up.
static bool choose_lookup(Fragment *f, Operator *scan, int64_t rows, const Lookup **lookup) {
    Executor *x = scan->executor;
    Narrowing best;
    Lookup *chosen = NEW(&x->arena, Lookup);
    if (!narrowing_to_look_up(scan, rows, (double)rows / STORED_ROWS_PER_LOOKUP, &best, &chosen->columns)) return true;
    CLEANUP(key_table_clear) KeyTable distinct = narrowing_key_table(scan, &best);
    Value *key = NEW_ARRAY(&x->arena, Value, distinct.width);
    f->keys = job_rows(x->job, distinct.keys.fields);
    *lookup = chosen;
    for (int i = 0; i < key_count(&distinct); i++) {
        chunk_get(key_table_keys(&distinct), i, key);
        TRY(rows_add(f->keys, key, x->job->error));
    }
    return true;
}

static Rel *scanned(Fragment *f, Operator *scan) {
    Executor *x = scan->executor;
    const Rel *original = scan->rel;
    const Lookup *lookup = original->lookup;
    ChangeRange range = original->range;
    Exprs conjuncts = {0};
    conjuncts_of(&x->arena, original->condition, &conjuncts);
    if (lookup) {
        TRY(operator_drain(scan->inputs.items[0], f->keys = job_rows(x->job, scan->inputs.items[0]->fields)));
    } else if (scan->narrowings.count && original->kind == REL_SCAN) {
        Mark latest = mark_at(&x->job->catalog, original->table->id, LATEST);
        if (latest.row_count > SMALL_TABLE) {
            TRY(choose_lookup(f, scan, latest.row_count, &lookup));
            KeyFilters filters = narrowing_filters(scan, latest.row_count);
            FOR_EACH (filter, filters) PUSH(&x->arena, conjuncts, key_filter_test(&x->arena, *filter));
        }
        if (lookup && !range.latest.version) range.to = range.latest = latest;
    }
    Rel *rel = rel_new(&f->plan, original->kind, lookup ? keys_source(f) : NULL);
    rel->table = original->table, rel->range = range, rel->lookup = lookup;
    int sought = rel->table->share && rel->kind == REL_SCAN ? scan_sought_column(x, original) : -1;
    if (sought >= 0 && sought < rel->table->columns.count) rel->sought = &rel->table->columns.items[sought];
    Outputs stored = original->outputs;
    while (stored.count && stored.items[stored.count - 1].expr) stored.count--;
    add_outputs(f, rel, stored, false);
    Outputs paths = {stored.items + stored.count, original->outputs.count - stored.count};
    if (paths.count) add_outputs(f, rel = rel_passing(&f->plan, REL_PROJECT, rel), paths, true);
    return rel_filter(&f->plan, rel, renumbered(f, expr_all(&x->plan, conjuncts)));
}

static Rel *sorted(Fragment *f) {
    const Rel *original = f->base.rel;
    Rel *scan = scanned(f, f->base.inputs.items[0]);
    TRY(scan);
    Rel *rel = rel_new(&f->plan, REL_SORT, scan);
    rel->limit = original->limit, rel->offset = original->offset;
    FOR_EACH (key, original->order)
        PUSH(f->plan.arena, rel->order, (SortKey){renumbered(f, key->expr), key->direction});
    // sort_uses_index() has seen that all its values fit 64 bits. Any other type would hide the index from SQLite.
    Expr *first = rel->order.items[0].expr;
    if (cell_may_be_wide(first->type)) first->type = type_number(18, 0);
    return rel;
}

static bool start_fragment(Operator *op) {
    Fragment *f = (Fragment *)op;
    Executor *x = op->executor;
    f->plan = (Plan){.job = x->job, .arena = &x->arena};
    Rel *rel = op->rel->table ? scanned(f, op) : sorted(f);
    TRY(rel);
    // SQLite cannot merge a sort into a query around it, and would copy each row. So a sort picks its own columns.
    Rel *top = rel->kind == REL_SORT ? rel : rel_new(&f->plan, REL_PROJECT, rel);
    FOR_EACH (column, op->rel->live) PUSH(&x->arena, top->outputs, (Output){x->renumbered[column->id], column->type});
    // It can merge the two parts of a clone only by keys that are among those.
    FOR_EACH (key, top->order)
        if (key->expr->kind == EXPR_COLUMN && rel_column_index(top, key->expr->column) < 0)
            PUSH(&x->arena, top->outputs, (Output){key->expr->column, key->expr->type});
    f->row = NEW_ARRAY(&x->arena, Value, top->outputs.count);
    f->buffer = chunk_buffer_new(&x->arena, op->fields);
    f->query = sql_query_open(&f->plan, top);
    return true;
}

static Step next_row(Operator *op, const Value **row) {
    Fragment *f = (Fragment *)op;
    return *row = f->row, sql_query_next(f->query, f->row);
}

static Step next_of_fragment(Operator *op, Chunk *out) {
    return operator_fill(op, &((Fragment *)op)->buffer, next_row, out);
}

static void close_fragment(Operator *op) {
    Fragment *f = (Fragment *)op;
    sql_query_close(f->query);
    rows_release(f->keys);
    chunk_buffer_free(&f->buffer);
}

const OperatorClass FRAGMENT_OPERATOR = {sizeof(Fragment), start_fragment, next_of_fragment, close_fragment};
