// Makes each path into a VARIANT column, such as v:user.id, a column of the scan itself, where the table has segments.
// Those find a path's values without the documents (base/value/shred.h). A path never fails, and gives NULL for NULL,
// so it can be followed beneath any filter or join.
#include "sql/optimize/optimize.h"
#include "sql/optimize/pass.h"
#include "store/piece.h"

enum { MOST_PATHS = 256 }; // of one scan

typedef struct {
    Optimizer *optimizer;
    Rels scans;
} Finder;

static bool is_step(const Expr *expr) {
    if (expr->kind != EXPR_CALL || !same(expr->function->names, "GET")) return false;
    const Expr *from = expr->args.items[0], *key = expr->args.items[1];
    return type_is_json(from->type) && !from->type.detail && key->kind == EXPR_CONSTANT &&
           key->type.kind == TYPE_VARCHAR && !key->value.null;
}

const Expr *path_start(Arena *arena, const Expr *expr, Texts *keys) {
    if (!is_step(expr)) return expr;
    const Expr *start = path_start(arena, expr->args.items[0], keys);
    PUSH(arena, *keys, expr->args.items[1]->value.text);
    return start;
}

static Expr *read_by_scan(Expr *part, void *context) {
    Finder *finder = context;
    Optimizer *o = finder->optimizer;
    const Expr *start = path_start(o->arena, part, &(Texts){0});
    if (start == part || start->kind != EXPR_COLUMN) return part;
    FOR_EACH (candidate, finder->scans) {
        Rel *scan = *candidate;
        int column = rel_column_index(scan, start->column);
        if (column < 0 || column >= scan->table->columns.count) continue;
        FOR_EACH (output, scan->outputs)
            if (output->expr && expr_equal(output->expr, part)) return expr_column(o->arena, *output);
        if (scan->outputs.count < scan->table->columns.count + MOST_PATHS)
            return rel_add(o->plan, scan, part->type, part);
    }
    return part;
}

static bool may_have_paths(Optimizer *o, const Rel *rel) {
    if (rel->kind != REL_SCAN || rel->lookup) return false;
    FOR_EACH (output, rel->outputs)
        if (type_is_json(output->type)) return table_has_segments(&o->job->catalog, rel->table->id);
    return false;
}

static void find_paths(Finder *finder, Rel *rel) {
    Optimizer *o = finder->optimizer;
    if (rel->kind != REL_SHARED)
        FOR_EACH (input, rel->inputs) find_paths(finder, *input);
    if (may_have_paths(o, rel)) PUSH(o->arena, finder->scans, rel);
    if (finder->scans.count) rel_rewrite(o, rel, read_by_scan, finder);
}

Rel *read_paths_in_scans(Optimizer *o, Rel *rel) {
    find_paths(&(Finder){o}, rel);
    return rel;
}
