// COLLATE and COLLATION. A collation is part of a type, so both are settled when they are bound.
#include "sql/bind/binder.h"

static bool resolve_collate(Binder *b, Expr *call) {
    const Expr *specification = call->args.items[1];
    TRY(require_constant(b, specification, "a collation"));
    TRY(type_set_collation(&call->type, specification->value.null ? text_of("") : specification->value.text,
                           b->job->error));
    call->type.collated_explicitly = call->type.detail != NULL;
    call->args.count = 1;
    return true;
}

static bool run_collate(Call *c) {
    return give(c, c->args[0]);
}

static bool resolve_collation(Binder *b, Expr *call) {
    (void)b;
    call->type = type_of(TYPE_VARCHAR);
    return true;
}

static bool run_collation(Call *c) {
    return give(c, value_string(call_collation(c) ? call_type(c, 0).detail->text : NULL));
}

static const Function FUNCTIONS[] = {
    {"COLLATE", "ss>1", run_collate, NEVER_FAILS, .resolve = resolve_collate},
    {"COLLATION", "s>s", run_collation, TAKES_NULL, .resolve = resolve_collation},
};
FUNCTION_FAMILY(COLLATION_FUNCTIONS, "Strings", FUNCTIONS);
