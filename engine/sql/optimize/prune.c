// Works out which columns each relation must hand on, from the roots down, and drops the computing of the others. It
// also notes where nobody can see the order of an aggregate's groups.
#include "sql/optimize/pass.h"

typedef struct {
    Optimizer *optimizer;
    bool *wanted;      // by column; of a root's columns, by any of its readers
    bool *read;        // by relation: a root that something reads
    bool *ordered;     // by relation: a root whose order can show
    int *listed, list; // by column: the last list that it was put on
} Pruner;

typedef struct {
    Pruner *pruner;
    Outputs columns;
} Needs;

static void need(Needs *needs, Output column) {
    Pruner *p = needs->pruner;
    if (p->listed[column.id] == p->list) return;
    p->listed[column.id] = p->list;
    PUSH(p->optimizer->arena, needs->columns, (Output){column.id, column.type});
}

static Expr *note_need(Expr *part, void *context) {
    Needs *needs = context;
    if (part->kind == EXPR_COLUMN) need(needs, (Output){part->column, part->type});
    if (!part->query) return part;
    needs->pruner->read[part->query->number] = true;
    FOR_EACH (output, part->query->outputs) needs->pruner->wanted[output->id] = true;
    return part;
}

// Keeps the outputs whose places are those of the wanted ones in `model`.
static void keep_places(const Pruner *p, Rel *rel, const Rel *model) {
    int kept = 0;
    for (int i = 0; i < rel->outputs.count; i++)
        if (i < rel->key_count || p->wanted[model->outputs.items[i].id])
            rel->outputs.items[kept++] = rel->outputs.items[i];
    rel->outputs.count = kept;
}

static bool order_shows(const Rel *rel, int input, bool shows_above) {
    if (rel->fence) return shows_above;
    if (rel->kind == REL_JOIN) return shows_above && !(input && rel->first_match);
    if (rel->kind != REL_AGGREGATE) return shows_above || ONE_OF(rel->kind, REL_SORT, REL_WINDOW, REL_COMPUTE);
    return rel_depends_on_order(rel) || (shows_above && !rel->sorted && rel->key_count);
}

static void drop_unwanted(Pruner *p, Rel *rel) {
    if (rel->kind == REL_SHARED) {
        const Rel *shared = rel->inputs.items[0];
        p->read[shared->number] = true;
        FOR_EACH (column, rel->live) p->wanted[shared->outputs.items[rel_column_index(rel, column->id)].id] = true;
    } else if (rel->kind == REL_UNION_ALL) {
        FOR_EACH (arm, rel->inputs) keep_places(p, *arm, rel);
        keep_places(p, rel, rel);
    } else if (ONE_OF(rel->kind, REL_COMPUTE, REL_WINDOW, REL_AGGREGATE)) {
        keep_places(p, rel, rel);
    }
}

static Rel *prune(Pruner *p, Rel *rel, Outputs live, bool ordered) {
    Optimizer *o = p->optimizer;
    rel->live = live;
    FOR_EACH (output, rel->outputs) p->wanted[output->id] = false;
    FOR_EACH (column, live) p->wanted[column->id] = true;
    drop_unwanted(p, rel);
    if (rel->kind == REL_SHARED) {
        p->ordered[rel->inputs.items[0]->number] |= ordered;
        return rel;
    }
    if (ONE_OF(rel->kind, REL_COMPUTE, REL_WINDOW) && !rel->outputs.count)
        return prune(p, rel->inputs.items[0], live, ordered);
    Needs needs = {p};
    p->list++;
    FOR_EACH (output, rel->outputs) p->listed[output->id] = p->list; // so that none is asked of an input
    if (rel_passes_columns(rel))
        FOR_EACH (column, live) need(&needs, *column);
    if (rel->kind == REL_PROJECT)
        FOR_EACH (column, live) note_need(rel->outputs.items[rel_column_index(rel, column->id)].expr, &needs);
    else
        rel_rewrite(o, rel, note_need, &needs);
    if (rel_is_lateral(rel)) rel_rewrite(o, rel->inputs.items[1], note_need, &needs);
    Outputs sides[2] = {{0}, {0}};
    FOR_EACH (column, needs.columns) {
        Outputs *side = &sides[rel->kind == REL_JOIN && rel_provides(rel->inputs.items[1], column->id)];
        PUSH(o->arena, *side, *column);
    }
    for (int i = 0; i < rel->inputs.count; i++) {
        Rel **input = &rel->inputs.items[i];
        *input = prune(p, *input, (*input)->kind == REL_PROJECT ? (*input)->outputs : sides[i],
                       order_shows(rel, i, ordered));
    }
    rel->sorted &= ordered;
    return rel;
}

// A root comes after all that it reads, so going backwards meets every reader of a root before the root itself.
void prune_columns(Optimizer *o) {
    int columns = o->plan->column_count, rels = o->plan->rels.count;
    Pruner p = {o, NEW_ARRAY(o->arena, bool, columns), NEW_ARRAY(o->arena, bool, rels), NEW_ARRAY(o->arena, bool, rels),
                NEW_ARRAY(o->arena, int, columns)};
    for (int i = o->roots.count; i--;) {
        Rel *root = o->roots.items[i];
        bool last = i == o->roots.count - 1;
        Outputs live = {0};
        FOR_EACH (output, root->outputs)
            if (last || p.wanted[output->id]) PUSH(o->arena, live, *output);
        if (last || p.read[root->number]) prune(&p, root, live, last || p.ordered[root->number]);
    }
}
