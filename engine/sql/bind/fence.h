// What keeps a reader from the inside of a secure view, a secure function or a policy. There are two things to keep.
//
// Its rows. The relation that such an object gives is wrapped in a fence, and whoever runs or rewrites a plan evaluates
// nothing of the reader's beneath one: a delta keeps it between the same relations, and the
// optimiser lets only comparisons through (expr_is_leakproof). A masking policy needs none, since the stored column
// has no name above it.
//
// Its text and its values. Unless the reader owns the object, all that is bound from its text is `concealed`. An error
// there says only "Error in secure object". EXPLAIN leaves it out, and since the optimiser's choices rest on statistics
// of hidden rows, shows the plan as it was bound. Operator statistics have only the statement's total.
#pragma once

#include "sql/bind/binder.h"

bool object_is_secure(const Catalog *catalog, const Object *object);

void conceal_figures(Job *job); // of its plan: the estimates of EXPLAIN, and the operators' statistics

// Around the binding of an object's text. They do nothing for one that is neither secure nor a policy.
typedef struct {
    bool guarded;
    bool was_concealing;
} Secrecy;
Secrecy secrecy_enter(Binder *b, const Object *object);
bool secrecy_leave(Binder *b, Secrecy secrecy, bool ok); // gives `ok`

// As bind_point(), for the tables that `source` is or reads. An error does not name those of a secure view.
bool bind_point_beneath(Binder *b, const Object *source, const Point *point, IdList tables, int64_t *version);

// An argument takes the place of its parameter in a function's body, where one that fails would tell which hidden rows
// or branches were reached. These have every argument that may fail evaluated first. `captured` gets their columns.
Expr *secret_after_arguments(Binder *b, Exprs args, Expr *result);
void secret_rows_after_arguments(Binder *b, Exprs args, Relation *rows, Exprs *captured);

// Puts a fence on the rows of `object`, for the sake of `guard`: the object itself, or its row access policy.
void fence_rows(Binder *b, const Object *object, const Object *guard, Relation *relation);
