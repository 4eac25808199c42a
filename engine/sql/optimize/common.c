// Finds the calls that a relation's new columns have in common, so that each is computed once for a row.
#include "sql/optimize/pass.h"

enum { MOST_CALLS = 256 }; // each is compared with all before it

typedef struct {
    Arena *arena;
    Exprs calls;
} Known;

// A cast that names its column in messages is shared with no other.
static Expr *share(Expr *part, void *context) {
    Known *known = context;
    if (part->kind != EXPR_CALL || part->weight > MOST_CALLS || (part->has & HAS_VOLATILE)) return part;
    FOR_EACH (call, known->calls)
        if ((*call)->name == part->name && expr_equal(*call, part)) return expr_share(*call);
    if (known->calls.count >= MOST_CALLS) return part;
    Exprs args = {0};
    FOR_EACH (argument, part->args) PUSH(known->arena, args, share(*argument, known));
    Expr *copy = expr_copy(known->arena, part, args);
    PUSH(known->arena, known->calls, copy);
    return copy;
}

Rel *share_expressions(Optimizer *o, Rel *rel) {
    if (rel->kind == REL_COMPUTE) rel_rewrite(o, rel, share, &(Known){o->arena});
    return rewrite_inputs(o, rel, share_expressions);
}
