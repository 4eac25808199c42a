// The operators that SQLite runs: scans, sorts, windows, EXCEPT, INTERSECT, and the aggregates that are not hashed.
// Each is a small plan of its own. A scan that it reads is part of that plan, and any other input is pulled through
// a virtual table.
#include "sql/execute/operator.h"
#include "sql/plan/key_filter.h"
#include "sql/sqlite/query.h"
#include "store/statistics.h"

// A row that is looked up costs about as much as this many that are scanned. A small table is simply scanned.
enum { LOOKUP_COST = 8, SMALL_TABLE = 1000 };

typedef struct {
    Operator base;
    Plan plan;
    SqlQuery *query;
    Layout layout;
    Rows *keys; // that its scan looks up
} Fragment;

typedef struct {
    Operator *input;
    Layout layout;
} Feed;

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

// A window gives rows while it still reads, and they take the input's slots.
static Step pull(const void *data, Value *row) {
    const Feed *feed = data;
    if (feed->input->rows) layout_scatter(&feed->layout);
    Step step = operator_next(feed->input);
    if (step == STEP_ROW) memcpy(row, layout_gather(&feed->layout), sizeof(Value) * (size_t)feed->layout.fields.count);
    return step;
}

static Rel *pulled(Fragment *f, Operator *input) {
    Executor *x = input->executor;
    Feed *feed = NEW(&x->arena, Feed);
    *feed = (Feed){input, layout_of(x, input->rel->live)};
    Rel *rel = streamed_source(f, (RowSource){.fields = feed->layout.fields, .pull = pull, .data = feed});
    for (int i = 0; i < rel->outputs.count; i++) x->renumbered[input->rel->live.items[i].id] = rel->outputs.items[i].id;
    return rel;
}

// The part of a narrowing that an index can answer, and how many rows that should give.
static double indexed_part(const Operator *scan, const Narrowing *narrowing, double rows, Narrowing *part,
                           Indexes *index) {
    Executor *x = scan->executor;
    const Catalog *catalog = &x->job->catalog;
    Indexes columns = {0};
    FOR_EACH (column, narrowing->columns) PUSH(&x->arena, columns, rel_column_index(scan->rel, (*column)->column));
    *index = table_index_among(catalog, scan->rel->table, columns);
    *part = (Narrowing){narrowing->keys};
    if (!index->count) return rows;
    const ColumnStatistics *statistics = statistics_read(catalog, scan->rel->table, &x->arena, false);
    FOR_EACH (column, *index) {
        int at = indexes_find(columns, *column);
        PUSH(&x->arena, part->places, narrowing->places.items[at]);
        PUSH(&x->arena, part->columns, narrowing->columns.items[at]);
        rows /= MAX(statistics[*column].distinct, 1);
    }
    return MAX(rows, 1) * (double)narrowing->keys->count;
}

// Fills `keys` and `*lookup` if some narrowing is best looked up.
static bool choose_lookup(Fragment *f, const Operator *scan, double rows, const Lookup **lookup) {
    Executor *x = scan->executor;
    Narrowing best = {0}, part;
    Lookup *chosen = NEW(&x->arena, Lookup);
    double fewest = rows / LOOKUP_COST;
    FOR_EACH (narrowing, scan->narrowings) {
        Indexes index;
        double found = indexed_part(scan, narrowing, rows, &part, &index);
        if (found < fewest) fewest = found, best = part, chosen->columns = index;
    }
    if (!best.keys) return true;
    Fields fields = {0};
    FOR_EACH (column, best.columns) PUSH(&x->arena, fields, (Field){"", (*column)->type});
    CLEANUP(hash_clear) HashTable seen = {0};
    *lookup = chosen;
    return narrowing_collect(x, &best, &seen, f->keys = job_rows(x->job, fields));
}

static bool add_to_filter(const Value *values, void *filter) {
    return key_filter_add(filter, values), true;
}

static bool add_filters(const Operator *scan, double rows, Exprs *conjuncts) {
    Executor *x = scan->executor;
    FOR_EACH (narrowing, scan->narrowings) {
        if ((double)narrowing->keys->count > rows) continue;
        Narrowing first = *narrowing;
        first.columns.count = first.places.count = MIN(first.columns.count, MOST_FILTERED_KEYS);
        KeyFilter *filter = key_filter_new(&x->arena, first.columns, first.keys->count);
        TRY(narrowing_each(x, &first, add_to_filter, filter));
        PUSH(&x->arena, *conjuncts, key_filter_test(&x->arena, filter, first.columns));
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
        Layout layout = layout_of(x, scan->inputs.items[0]->rel->live);
        TRY(operator_drain(scan->inputs.items[0], &layout, f->keys = job_rows(x->job, layout.fields)));
    } else if (scan->narrowings.count && original->kind == REL_SCAN) {
        Mark latest = mark_at(&x->job->catalog, original->table->id, LATEST);
        double rows = (double)latest.row_count;
        TRY(rows <= SMALL_TABLE || (choose_lookup(f, scan, rows, &lookup) && add_filters(scan, rows, &conjuncts)));
        if (lookup && !range.latest.version) range.to = range.latest = latest;
    }
    Rel *keys = lookup ? streamed_source(f, (RowSource){.fields = f->keys->fields, .rows = f->keys}) : NULL;
    Rel *rel = rel_new(&f->plan, original->kind, keys);
    rel->table = original->table, rel->range = range, rel->lookup = lookup;
    add_outputs(f, rel, original->outputs, false);
    return rel_filter(&f->plan, rel, renumbered(f, expr_all(&x->plan, conjuncts)));
}

static Rel *translated(Fragment *f) {
    Operator *op = &f->base;
    const Rel *original = op->rel;
    if (original->table) return scanned(f, op);
    Rels inputs = {0};
    FOR_EACH (input, op->inputs) {
        PUSH(f->plan.arena, inputs, (*input)->rel->table ? scanned(f, *input) : pulled(f, *input));
        TRY(inputs.items[inputs.count - 1]);
    }
    Rel *rel = rel_new(&f->plan, original->kind == REL_WINDOW ? REL_PROJECT : original->kind, NULL);
    rel->inputs = inputs;
    rel->key_count = original->key_count, rel->limit = original->limit, rel->offset = original->offset;
    if (original->kind == REL_WINDOW || original->kind == REL_SORT) rel_pass_on(&f->plan, rel, rel->inputs.items[0]);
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
    top->outputs = (Outputs){0};
    FOR_EACH (column, op->rel->live) PUSH(&x->arena, top->outputs, (Output){x->renumbered[column->id], column->type});
    f->layout = layout_of(x, op->rel->live);
    f->query = sql_query_open(&f->plan, top);
    return true;
}

static Step next_of_fragment(Operator *op) {
    Fragment *f = (Fragment *)op;
    Step step = sql_query_next(f->query, f->layout.row);
    if (step == STEP_ROW) layout_scatter(&f->layout);
    return step;
}

static void close_fragment(Operator *op) {
    Fragment *f = (Fragment *)op;
    sql_query_close(f->query);
    rows_release(f->keys);
}

const OperatorClass FRAGMENT_OPERATOR = {sizeof(Fragment), start_fragment, next_of_fragment, close_fragment};
