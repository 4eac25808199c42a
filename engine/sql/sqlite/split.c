// Chooses the relations to materialize and to cut off.
#include "sql/sqlite/split.h"

enum {
    MOST_JOINED = 60,     // SQLite allows 64 tables in a join
    LARGEST_COLUMN = 256, // parts of a merged expression
    LARGEST_SHARED = 32,  // relations, as SQLite counts them, in one that has several readers
    LARGEST_PIECE = 400,  // and in any other
    COPY_LIMIT = 100000,
};

typedef struct {
    int readers;
    bool closed;    // it reads no column from outside itself
    int64_t copies; // the relations that SQLite makes of it
    int joined;     // the tables that it adds to a join
} Growth;

typedef struct {
    Emitter *emitter;
    Growth *rels;
    int *columns; // by column: the parts of the expression that SQLite puts in its place
    Growth *current;
    int parts;
} Split;

static void each_expr(Split *split, const Rel *rel, Expr *(*visit)(Expr *, void *)) {
    Arena *arena = split->emitter->sql.arena;
    const RowSource *source = rel_is_lateral(rel) ? rel->inputs.items[1]->source : rel->source;
    FOR_EACH (output, rel->outputs)
        if (output->expr && split->emitter->used[output->id]) expr_rewrite(arena, output->expr, visit, split);
    if (rel->condition) expr_rewrite(arena, rel->condition, visit, split);
    FOR_EACH (key, rel->order) expr_rewrite(arena, key->expr, visit, split);
    if (source)
        FOR_EACH (argument, source->args) expr_rewrite(arena, *argument, visit, split);
}

static Expr *note_reader(Expr *part, void *context) {
    Split *split = context;
    if (!part->query) return part;
    split->rels[part->query->number].readers++;
    split->rels[part->query->number].closed |= !part->outer.count;
    return part;
}

static Expr *add_copies(Expr *part, void *context) {
    Split *split = context;
    if (part->query) split->current->copies += split->rels[part->query->number].copies;
    return part;
}

static Expr *add_parts(Expr *part, void *context) {
    Split *split = context;
    if (part->kind == EXPR_COLUMN) split->parts = MIN(split->parts + split->columns[part->column], HEAVY);
    return part;
}

// Whether one of its columns is made of too many others that are themselves computed.
static bool measure_columns(Split *split, const Rel *rel) {
    bool large = false;
    FOR_EACH (output, rel->outputs) {
        if (!output->expr || !split->emitter->used[output->id]) continue;
        split->parts = 0;
        expr_rewrite(split->emitter->sql.arena, output->expr, add_parts, split);
        // An expression with shared parts may be written with a column many times.
        int uses = output->expr->weight > LARGEST_COLUMN ? LARGEST_COLUMN : 1;
        large |= split->parts * uses > LARGEST_COLUMN;
        split->columns[output->id] = MIN(split->parts + (output->expr->kind != EXPR_COLUMN), HEAVY);
    }
    return large;
}

static void materialize(Split *split, const Rel *rel) {
    split->emitter->materialized[rel->number] = true;
    split->rels[rel->number].joined = 1;
    FOR_EACH (output, rel->outputs) split->columns[output->id] = 0;
}

static void measure(Split *split, const Rel *rel) {
    Growth *growth = split->current = &split->rels[rel->number];
    growth->copies = 1;
    each_expr(split, rel, add_copies);
    FOR_EACH (input, rel->inputs) {
        const Growth *beneath = &split->rels[(*input)->number];
        if (rel->kind == REL_JOIN && growth->joined + beneath->joined >= MOST_JOINED && beneath->joined > 1)
            materialize(split, *input);
        growth->copies += beneath->copies;
        growth->joined =
            rel->kind == REL_JOIN ? growth->joined + MAX(beneath->joined, 1) : MAX(growth->joined, beneath->joined);
    }
    growth->joined = MAX(growth->joined, 1);
    if (measure_columns(split, rel) || rel->materialized) materialize(split, rel);
}

bool split_plan(Emitter *e, const Rel *root, Rels *cuts) {
    Arena *arena = e->sql.arena;
    Split split = {e, NEW_ARRAY(arena, Growth, root->number + 1), NEW_ARRAY(arena, int, e->plan->column_count)};
    e->materialized = NEW_ARRAY(arena, bool, root->number + 1);
    split.rels[root->number].closed = true;
    for (int i = root->number; i >= 0; i--) {
        if (!e->needed[i]) continue;
        const Rel *rel = i == root->number ? root : e->rels[i];
        each_expr(&split, rel, note_reader);
        FOR_EACH (input, rel->inputs) {
            split.rels[(*input)->number].readers++;
            split.rels[(*input)->number].closed |= split.rels[i].closed;
        }
    }
    for (int i = 0; i <= root->number; i++) {
        if (!e->needed[i]) continue;
        Growth *growth = &split.rels[i];
        measure(&split, i == root->number ? root : e->rels[i]);
        if (growth->copies > COPY_LIMIT)
            return FAIL(e->plan->job->error, EFBIG,
                        "written out, a correlated subquery is larger than the limit of %d steps", COPY_LIMIT);
        if (!cuts || i == root->number || !growth->closed ||
            growth->copies <= (growth->readers > 1 ? LARGEST_SHARED : LARGEST_PIECE))
            continue;
        PUSH(arena, *cuts, e->rels[i]);
        materialize(&split, e->rels[i]);
        growth->copies = 1;
    }
    return true;
}
