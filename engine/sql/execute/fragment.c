// The operators that SQLite runs: scans of rows and indexes, in their own order too, EXCEPT, INTERSECT, and the
// aggregates that are not hashed. Each is a small plan of its own. A scan of rows that it reads is part of that plan,
// and any other input is pulled through a virtual table.
#include "sql/execute/access_path.h"
#include "sql/execute/narrowing.h"
#include "sql/sqlite/query.h"

// A row that is looked up costs about as much as this many that are scanned. A small table is simply scanned.
enum { ROWS_PER_LOOKUP = 8, SMALL_TABLE = 1000 };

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

static Rel *streamed_source(Fragment *f, RowSource source) {
    Rel *rel = rel_source(&f->plan, source);
    rel->fenced = false;
    return rel;
}

static Step pull(const void *reader, Value *row) {
    return row_reader_next((RowReader *)reader, row);
}

static Rel *pulled(Fragment *f, Operator *input) {
    Executor *x = input->executor;
    RowReader *reader = NEW(&x->arena, RowReader);
    reader->op = input;
    Rel *rel = streamed_source(f, (RowSource){.fields = input->fields, .pull = pull, .data = reader});
    for (int i = 0; i < rel->outputs.count; i++) x->renumbered[input->rel->live.items[i].id] = rel->outputs.items[i].id;
    return rel;
}

// Fills `keys` and `*lookup` if some narrowing is best looked up.
static bool choose_lookup(Fragment *f, Operator *scan, int64_t rows, const Lookup **lookup) {
    Executor *x = scan->executor;
    Narrowing best;
    Lookup *chosen = NEW(&x->arena, Lookup);
    if (!narrowing_to_look_up(scan, rows, (double)rows / ROWS_PER_LOOKUP, &best, &chosen->columns)) return true;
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

// Segments would not be worth their space for a look at a few rows, or for a plain copy of all.
static bool only_copies(const Fragment *f, const Operator *scan) {
    const Operator *reader = scan->reader;
    return f->base.rel->kind == REL_SORT ||
           (!scan->rel->condition &&
            (scan->wanted <= SMALL_TABLE || (reader && !reader->reader && reader->rel->kind == REL_PROJECT)));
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
    if (!lookup && !only_copies(f, scan)) scan_note_rows(x, original);
    Rel *keys = lookup ? streamed_source(f, (RowSource){.fields = f->keys->fields, .rows = f->keys}) : NULL;
    Rel *rel = rel_new(&f->plan, original->kind, keys);
    rel->table = original->table, rel->range = range, rel->lookup = lookup;
    Outputs stored = original->outputs;
    while (stored.count && stored.items[stored.count - 1].expr) stored.count--;
    add_outputs(f, rel, stored, false);
    Outputs paths = {stored.items + stored.count, original->outputs.count - stored.count};
    if (paths.count) add_outputs(f, rel = rel_passing(&f->plan, REL_PROJECT, rel), paths, true);
    return rel_filter(&f->plan, rel, renumbered(f, expr_all(&x->plan, conjuncts)));
}

static Rel *translated(Fragment *f) {
    Operator *op = &f->base;
    const Rel *original = op->rel;
    if (original->table) return scanned(f, op);
    Rels inputs = {0};
    FOR_EACH (input, op->inputs) {
        bool inside = (*input)->rel->table && ((*input)->class == &FRAGMENT_OPERATOR || original->kind == REL_SORT);
        PUSH(f->plan.arena, inputs, inside ? scanned(f, *input) : pulled(f, *input));
        TRY(inputs.items[inputs.count - 1]);
    }
    Rel *rel = rel_new(&f->plan, original->kind, NULL);
    rel->inputs = inputs;
    rel->key_count = original->key_count, rel->limit = original->limit, rel->offset = original->offset;
    add_outputs(f, rel, original->outputs, true);
    FOR_EACH (key, original->order)
        PUSH(f->plan.arena, rel->order, (SortKey){renumbered(f, key->expr), key->direction});
    return rel;
}

static bool start_fragment(Operator *op) {
    Fragment *f = (Fragment *)op;
    Executor *x = op->executor;
    f->plan = (Plan){.job = x->job, .arena = &x->arena};
    Rel *rel = translated(f);
    TRY(rel);
    // SQLite cannot merge a sort into a query around it, and would copy each row. So a sort picks its own columns.
    Rel *top = rel->kind == REL_SORT ? rel : rel_new(&f->plan, REL_PROJECT, rel);
    FOR_EACH (column, op->rel->live) PUSH(&x->arena, top->outputs, (Output){x->renumbered[column->id], column->type});
    f->row = NEW_ARRAY(&x->arena, Value, op->fields.count);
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
