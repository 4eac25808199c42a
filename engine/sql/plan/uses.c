// Finds the relations and columns that a result needs.
#include "sql/plan/uses.h"

typedef struct {
    Uses uses;
    Arena *arena;
    bool laterals, grew;
} Search;

static void use_column(Search *s, int column) {
    s->grew |= !s->uses.used[column];
    s->uses.used[column] = true;
}

static void use_outputs(Search *s, const Rel *rel) {
    FOR_EACH (output, rel->outputs) use_column(s, output->id);
}

static Expr *note_use(Expr *part, void *context) {
    Search *s = context;
    if (part->kind == EXPR_COLUMN) use_column(s, part->column);
    if (part->query) s->uses.needed[part->query->number] = true;
    if (part->query && part->kind != EXPR_EXISTS) use_outputs(s, part->query);
    return part;
}

static void use_expr(Search *s, Expr *expr) {
    if (expr) expr_rewrite(s->arena, expr, note_use, s);
}

// A source that reads the left side of its join counts as part of that join.
static void find_uses(Search *s, const Rel *rel) {
    if (rel->kind == REL_DISTINCT) use_outputs(s, rel);
    for (int i = 0; i < rel->outputs.count; i++) {
        const Output *output = &rel->outputs.items[i];
        if (i < rel->key_count) use_column(s, output->id);
        if (!s->uses.used[output->id]) continue;
        use_expr(s, output->expr);
        if (rel->kind == REL_UNION_ALL)
            FOR_EACH (arm, rel->inputs) use_column(s, (*arm)->outputs.items[i].id);
    }
    if (rel->lookup) use_outputs(s, rel->inputs.items[0]);
    use_expr(s, rel->condition);
    FOR_EACH (key, rel->order) use_expr(s, key->expr);
    bool lateral = rel_is_lateral(rel);
    for (int i = 0; i < rel->inputs.count - lateral; i++) s->uses.needed[rel->inputs.items[i]->number] = true;
    const RowSource *source = lateral ? rel->inputs.items[1]->source : rel->source;
    if (!source) return;
    FOR_EACH (argument, source->args) use_expr(s, *argument);
    if (source->query && s->laterals) {
        s->uses.needed[source->query->number] = true;
        use_outputs(s, source->query);
    }
}

// Readers come after what they read, so one pass from the last relation finds nearly all. Copies of a relation share
// their columns, though, and what one copy is asked for the others compute too.
Uses uses_find(Arena *arena, const Plan *plan, const Rel *root, bool laterals) {
    Search s = {
        {NEW_ARRAY(arena, bool, plan->rels.count), NEW_ARRAY(arena, bool, plan->column_count)}, arena, laterals};
    s.uses.needed[root->number] = true;
    use_outputs(&s, root);
    do {
        s.grew = false;
        for (int i = root->number; i >= 0; i--)
            if (s.uses.needed[i]) find_uses(&s, i == root->number ? root : plan->rels.items[i]);
    } while (s.grew);
    return s.uses;
}
