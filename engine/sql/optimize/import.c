// Copies a bound plan into the optimiser's form. Columns that nothing reads are left behind, every other gets a number
// of its own, and a relation with several readers is set apart to be computed once.
#include "sql/optimize/pass.h"
#include "sql/plan/uses.h"

#include <assert.h>
#include <errno.h>

enum { UNUSED = -1, MOST_RELATIONS = 500000 };

// A relation's copy, and the column that stands for each of the original's outputs.
typedef struct {
    Rel *rel;
    int *columns;
} Copy;

typedef struct {
    int column;
    int depth; // of the query that has it, from 1
} Binding;

// A subquery that is being copied.
typedef struct Nesting {
    struct Nesting *outer;
    int depth;
    Exprs captured;
} Nesting;

typedef struct {
    Optimizer *optimizer;
    Plan *plan;
    Arena *arena;
    const bool *used;
    int *readers;      // by the original's number
    Rel **shared;      // likewise
    Binding *bindings; // by the original's column
    LIST(struct {
        int id;
        Binding binding;
    }) hidden;
    Nesting *nesting;
    int reach; // the depth of the outermost query whose columns have been read
} Importer;

static Copy import_rel(Importer *im, const Rel *rel);

static void count_readers(Importer *im, const Rel *rel);

static Expr *count_subquery(Expr *part, void *context) {
    if (part->query) count_readers(context, part->query);
    return part;
}

static void count_readers(Importer *im, const Rel *rel) {
    if (im->readers[rel->number]++) return;
    FOR_EACH (input, rel->inputs) count_readers(im, *input);
    if (rel->source && rel->source->query) count_readers(im, rel->source->query);
    FOR_EACH (output, rel->outputs)
        if (output->expr && (output->expr->has & HAS_QUERY) && im->used[output->id])
            expr_rewrite(im->arena, output->expr, count_subquery, im);
    if (rel->condition) expr_rewrite(im->arena, rel->condition, count_subquery, im);
}

// Makes an input's columns visible, until unbind() goes back to the count of `hidden` from before.
static void bind(Importer *im, const Rel *original, Copy copy) {
    for (int i = 0; i < original->outputs.count; i++) {
        int id = original->outputs.items[i].id;
        if (copy.columns[i] == UNUSED) continue;
        PUSH(im->arena, im->hidden, (__typeof__(*im->hidden.items)){id, im->bindings[id]});
        im->bindings[id] = (Binding){copy.columns[i], im->nesting->depth};
    }
}

static void unbind(Importer *im, int count) {
    for (; im->hidden.count > count; im->hidden.count--)
        im->bindings[im->hidden.items[im->hidden.count - 1].id] = im->hidden.items[im->hidden.count - 1].binding;
}

static Expr *import_column(Importer *im, int id, Type type) {
    Binding binding = im->bindings[id];
    assert(binding.depth);
    Expr *column = expr_column(im->arena, (Output){binding.column, type});
    im->reach = MIN(im->reach, binding.depth);
    for (Nesting *crossed = im->nesting; crossed->depth > binding.depth; crossed = crossed->outer)
        expr_collect_columns(im->arena, column, &crossed->captured);
    return column;
}

// Of the columns that `wanted` uses, which match the original's by position.
static Rel *project(Importer *im, const Rel *original, const Rel *wanted) {
    Copy copy = import_rel(im, original);
    Rel *rel = rel_new(im->plan, REL_PROJECT, copy.rel);
    for (int i = 0; i < wanted->outputs.count; i++) {
        Type type = original->outputs.items[i].type;
        if (im->used[wanted->outputs.items[i].id])
            rel_add(im->plan, rel, type, expr_column(im->arena, (Output){copy.columns[i], type}));
    }
    return rel;
}

static Expr *import_part(Expr *part, void *context);

static Expr *import_expr(Importer *im, Expr *expr) {
    return expr_rewrite(im->arena, expr, import_part, im);
}

static Expr *import_part(Expr *part, void *context) {
    Importer *im = context;
    if (part->kind == EXPR_COLUMN) return import_column(im, part->column, part->type);
    if (!part->query) return part;
    Exprs args = {0};
    FOR_EACH (argument, part->args) PUSH(im->arena, args, import_expr(im, *argument));
    Nesting nesting = {im->nesting, im->nesting->depth + 1};
    Expr subquery = *part;
    im->nesting = &nesting;
    subquery.query = project(im, part->query, part->kind == EXPR_EXISTS ? &(Rel){0} : part->query);
    im->nesting = nesting.outer;
    subquery.outer = nesting.captured;
    if (!subquery.outer.count) PUSH(im->arena, im->optimizer->imported, subquery.query);
    return expr_copy(im->arena, &subquery, args);
}

static Copy copy_of(Importer *im, const Rel *original, Rel *rel) {
    Copy copy = {rel, NEW_ARRAY(im->arena, int, original->outputs.count)};
    for (int i = 0; i < original->outputs.count; i++) copy.columns[i] = UNUSED;
    return copy;
}

// The copy's outputs stand for the original's used ones, or for all of them, in order.
static Copy copy_by_position(Importer *im, const Rel *original, Rel *rel, bool all) {
    Copy copy = copy_of(im, original, rel);
    for (int i = 0, next = 0; i < original->outputs.count; i++)
        if (all || im->used[original->outputs.items[i].id]) copy.columns[i] = rel->outputs.items[next++].id;
    return copy;
}

// A relation of the same kind and settings, with no inputs, columns or expressions yet.
static Rel *blank(Importer *im, const Rel *original) {
    Rel *rel = rel_new(im->plan, original->kind, NULL);
    *rel = (Rel){.kind = original->kind,
                 .number = rel->number,
                 .table = original->table,
                 .range = original->range,
                 .lookup = original->lookup,
                 .limit = original->limit,
                 .offset = original->offset};
    return rel;
}

// Gives the columns that are passed on or computed from the inputs, which are bound.
static void import_outputs(Importer *im, const Rel *original, Copy *copy) {
    Rel *computed = NULL, *windows = NULL;
    for (int i = 0; i < original->outputs.count; i++) {
        const Output *output = &original->outputs.items[i];
        if (!im->used[output->id] || copy->columns[i] != UNUSED) continue;
        Expr *expr = output->expr ? import_expr(im, output->expr) : import_column(im, output->id, output->type);
        // A column of an outer query must be computed, since it would be NULL where an outer join finds no row.
        bool own = expr->kind == EXPR_COLUMN &&
                   im->bindings[output->expr ? output->expr->column : output->id].depth == im->nesting->depth;
        Rel **maker = expr->kind == EXPR_WINDOW ? &windows : &computed;
        if (!own && !*maker)
            copy->rel = *maker = rel_new(im->plan, maker == &windows ? REL_WINDOW : REL_COMPUTE, copy->rel);
        copy->columns[i] = (own ? expr : rel_add(im->plan, *maker, output->type, expr))->column;
    }
}

// Its subqueries are computed beforehand, as columns of `*left`.
static Copy import_source(Importer *im, const Rel *original, Rel **left) {
    Rel *rel = blank(im, original);
    FOR_EACH (output, original->outputs) rel_add(im->plan, rel, output->type, NULL);
    rel->source = NEW(im->arena, RowSource);
    *rel->source = *original->source;
    rel->source->args = (Exprs){0};
    FOR_EACH (argument, original->source->args) {
        Expr *expr = import_expr(im, *argument);
        PUSH(im->arena, rel->source->args, expr->has & HAS_QUERY ? add_column(im->optimizer, left, expr) : expr);
    }
    return copy_by_position(im, original, rel, true);
}

// A source whose arguments read columns is always the right side of a join.
static Copy import_lone_source(Importer *im, const Rel *original) {
    if (original->source->query) return import_rel(im, original->source->query);
    Rel *left = rel_new(im->plan, REL_ONE_ROW, NULL);
    Copy copy = import_source(im, original, &left);
    Rel *join = make_join(im->optimizer, JOIN_INNER, left, copy.rel, NULL);
    if (rel_is_lateral(join)) copy.rel = join;
    return copy;
}

static Copy import_table(Importer *im, const Rel *original) {
    Rel *rel = blank(im, original);
    FOR_EACH (keys, original->inputs) PUSH(im->arena, rel->inputs, project(im, *keys, *keys));
    FOR_EACH (output, original->outputs) rel_add(im->plan, rel, output->type, NULL);
    return copy_by_position(im, original, rel, true);
}

static Copy import_union(Importer *im, const Rel *original) {
    Rel *rel = blank(im, original);
    FOR_EACH (arm, original->inputs) PUSH(im->arena, rel->inputs, project(im, *arm, original));
    FOR_EACH (output, original->outputs)
        if (im->used[output->id]) rel_add(im->plan, rel, output->type, NULL);
    return copy_by_position(im, original, rel, false);
}

static Copy import_join(Importer *im, const Rel *original) {
    Optimizer *o = im->optimizer;
    const Rel *first = original->inputs.items[0], *second = original->inputs.items[1];
    Copy left = import_rel(im, first), right = {0};
    bool lateral = rel_is_lateral(original);
    if (!lateral) right = import_rel(im, second);
    bind(im, first, left);
    Nesting nesting = {im->nesting, im->nesting->depth + 1};
    if (lateral && second->source->query) {
        im->nesting = &nesting;
        right = import_rel(im, second->source->query);
        im->nesting = nesting.outer;
    } else if (lateral) {
        right = import_source(im, second, &left.rel);
    }
    bind(im, second, right);
    Rel *join = make_join(o, original->join, left.rel, right.rel, NULL);
    Expr *condition = original->condition ? import_expr(im, original->condition) : NULL;
    Copy copy = copy_of(im, original, join);
    join->dependent = nesting.captured.count > 0;
    // A correlated subquery is unnested from a filter: one above an inner join, or one on an outer join's right side.
    if (!condition || !(condition->has & HAS_CORRELATION)) {
        join->condition = condition;
    } else if (join->join == JOIN_INNER) {
        copy.rel = make_filter(o, join, EXPRS(im->arena, condition));
    } else {
        if (rel_is_lateral(join))
            right.rel = make_join(o, JOIN_INNER, rel_new(im->plan, REL_ONE_ROW, NULL), right.rel, NULL);
        join->inputs.items[1] = make_filter(o, right.rel, EXPRS(im->arena, condition));
        join->dependent = true;
    }
    return copy;
}

static Expr *plain_argument(Importer *im, Rel **input, Expr *original) {
    Expr *expr = import_expr(im, original);
    return expr->kind == EXPR_CONSTANT ? expr : add_column(im->optimizer, input, expr);
}

// Afterwards a key's column of the input stands for the key, so that other outputs can be computed from it.
static Copy import_groups(Importer *im, const Rel *original, Rel *input) {
    bool distinct = original->kind == REL_DISTINCT;
    Rel *rel = rel_new(im->plan, REL_AGGREGATE, NULL);
    Copy copy = copy_of(im, original, rel);
    rel->key_count = distinct ? original->outputs.count : original->key_count;
    rel->sorted = !distinct;
    for (int i = 0; i < original->outputs.count; i++) {
        const Output *output = &original->outputs.items[i];
        Expr *expr = distinct ? expr_column(im->arena, *output) : output->expr;
        if (i < rel->key_count) {
            expr = add_column(im->optimizer, &input, import_expr(im, expr));
        } else if (im->used[output->id] && expr && expr->kind == EXPR_AGGREGATE) {
            Exprs args = {0};
            FOR_EACH (argument, expr->args) PUSH(im->arena, args, plain_argument(im, &input, *argument));
            expr = expr_copy(im->arena, expr, args);
        } else {
            continue;
        }
        copy.columns[i] = rel_add(im->plan, rel, output->type, expr)->column;
    }
    PUSH(im->arena, rel->inputs, input);
    for (int i = 0; i < original->key_count; i++) {
        const Expr *key = original->outputs.items[i].expr;
        if (key->kind == EXPR_COLUMN)
            bind(im, &(Rel){.outputs = {&(Output){key->column}, 1}}, (Copy){rel, &copy.columns[i]});
    }
    return copy;
}

static Copy import_unary(Importer *im, const Rel *original) {
    Copy input = import_rel(im, original->inputs.items[0]);
    bind(im, original->inputs.items[0], input);
    Rel *rel = input.rel;
    if (original->kind == REL_DISTINCT || original->kind == REL_AGGREGATE) return import_groups(im, original, rel);
    if (original->condition)
        rel = make_filter(im->optimizer, rel, EXPRS(im->arena, import_expr(im, original->condition)));
    if (original->fence) { // no rewrite merges a sort with its neighbours
        rel = rel_new(im->plan, REL_SORT, rel);
        rel->fence = original->fence;
    }
    if (original->kind == REL_SORT) {
        Rel *sort = blank(im, original);
        FOR_EACH (key, original->order)
            PUSH(im->arena, sort->order,
                 (SortKey){add_column(im->optimizer, &rel, import_expr(im, key->expr)), key->direction});
        PUSH(im->arena, sort->inputs, rel);
        rel = sort;
    }
    return copy_of(im, original, rel);
}

static Copy import_afresh(Importer *im, const Rel *original) {
    im->optimizer->too_large |= im->plan->rels.count > MOST_RELATIONS;
    if (original->kind == REL_ONE_ROW || im->optimizer->too_large) {
        Rel *rel = rel_new(im->plan, REL_ONE_ROW, NULL);
        FOR_EACH (output, original->outputs) rel_add(im->plan, rel, output->type, NULL);
        return copy_by_position(im, original, rel, true);
    }
    if (original->table) return import_table(im, original);
    if (original->source) return import_lone_source(im, original);
    if (original->kind == REL_UNION_ALL) return import_union(im, original);
    int bound_before = im->hidden.count;
    Copy copy = (original->kind == REL_JOIN ? import_join : import_unary)(im, original);
    import_outputs(im, original, &copy);
    unbind(im, bound_before);
    return copy;
}

// Reading a table or stored rows again costs no more than reading a copy, and lets each reader use an index.
static bool is_stored(const Rel *rel) {
    for (; rel->kind == REL_PROJECT; rel = rel->inputs.items[0])
        FOR_EACH (output, rel->outputs)
            if (output->expr && !ONE_OF(output->expr->kind, EXPR_COLUMN, EXPR_CONSTANT)) return false;
    return rel->kind == REL_ONE_ROW || (rel->kind == REL_SCAN && !rel->lookup) || (rel->source && rel->source->rows);
}

static Copy import_rel(Importer *im, const Rel *original) {
    Rel **shared = &im->shared[original->number];
    if (!*shared) {
        int reach = im->reach;
        im->reach = INT32_MAX;
        Copy copy = import_afresh(im, original);
        bool correlated = im->reach < im->nesting->depth;
        im->reach = MIN(im->reach, reach);
        if (correlated || im->readers[original->number] < 2 || is_stored(original)) return copy;
        *shared = rel_new(im->plan, REL_PROJECT, copy.rel);
        for (int i = 0; i < original->outputs.count; i++) {
            Output output = original->outputs.items[i];
            if (im->used[output.id])
                rel_add(im->plan, *shared, output.type, expr_column(im->arena, (Output){copy.columns[i], output.type}));
        }
        PUSH(im->arena, im->optimizer->imported, *shared);
    }
    return copy_by_position(im, original, make_reader(im->optimizer, *shared), false);
}

Rel *import_plan(Optimizer *o, const Plan *bound, const Rel *root) {
    Importer im = {.optimizer = o,
                   .plan = o->plan,
                   .arena = o->arena,
                   .used = uses_find(o->arena, bound, root, true).used,
                   .readers = NEW_ARRAY(o->arena, int, bound->rels.count),
                   .shared = NEW_ARRAY(o->arena, Rel *, bound->rels.count),
                   .bindings = NEW_ARRAY(o->arena, Binding, bound->column_count),
                   .nesting = &(Nesting){.depth = 1}};
    count_readers(&im, root);
    Rel *result = project(&im, root, root);
    PUSH(o->arena, o->imported, result);
    return !o->too_large
               ? result
               : FAIL_NULL(o->job->error, EFBIG, NOWHERE,
                           "written out, a correlated subquery is larger than the limit of %d steps", MOST_RELATIONS);
}
