// Turns a DML statement into one query, whose rows say what to insert, update or delete.
#include "base/syntax/lexer.h"
#include "session/resolve.h"
#include "sql/bind/fence.h"
#include "sql/bind/policy.h"
#include "sql/dml/dml.h"
#include "store/table.h"

static bool dml_may_change(Job *job, const Object *table, bool deleting, Position at) {
    return table_require_writable(&job->catalog, table, deleting, job->error) || error_locate(job->error, at);
}

Table *dml_target(Job *job, Name name, const char *privilege) {
    if (name_is_self(job, name)) return table_load(&job->catalog, job->refreshing->table);
    const Object *object = resolve_any(job, KIND_TABLE, name);
    if (object && object->kind != KIND_TABLE)
        return JOB_NULL(job, name.at, "%s is a %s, which DML cannot change", name_text(job->arena, object->name),
                        KINDS[object->kind]->noun);
    if (object && !dml_may_change(job, object, same(privilege, "TRUNCATE") || !privilege, name.at)) return NULL;
    return object && access_require(job, object, privilege, name.at) ? table_load(&job->catalog, object) : NULL;
}

bool dml_find_columns(Binder *b, const Table *table, const char *alias, Names names, Indexes *out) {
    *out = names.count ? (Indexes){0} : table_all_columns(b->arena, table);
    FOR_EACH (name, names) {
        int index = table_column_index(table, name_last(*name));
        const char *qualifier = name->parts.count > 1 ? name->parts.items[name->parts.count - 2] : NULL;
        if (qualifier && !same(qualifier, alias) && !same(qualifier, table->object->name))
            return BIND_FAIL(b, name->at, "%s is not the table being changed", name_text(b->arena, qualifier));
        if (index < 0) {
            Suggestion suggestion = {.wanted = name_last(*name)};
            FOR_EACH (column, table->columns) suggestion_offer(&suggestion, column->name);
            return BIND_FAIL(b, name->at, "invalid identifier: table %s has no column %s%s",
                             name_text(b->arena, table->object->name), name_text(b->arena, name_last(*name)),
                             suggestion.best
                                 ? arena_printf(b->arena, " (did you mean %s?)", name_text(b->arena, suggestion.best))
                                 : "");
        }
        FOR_EACH (earlier, *out)
            if (*earlier == index)
                return BIND_FAIL(b, name->at, "the column %s is named twice", name_text(b->arena, name_last(*name)));
        PUSH(b->arena, *out, index);
    }
    return true;
}

// NULL in `values` stands for DEFAULT.
static bool bind_nodes(Binder *b, Nodes nodes, Exprs *values) {
    FOR_EACH (node, nodes) {
        Expr *value = NULL;
        if ((*node)->kind != NODE_DEFAULT) TRY(value = bind_scalar(b, *node, "a value to be stored"));
        PUSH(b->arena, *values, value);
    }
    return true;
}

static Expr *stored_value(Binder *b, const Table *table, int index, Expr *value) {
    const Column *column = &table->columns.items[index];
    if (!value) return bind_default(b, table, column);
    // Storing text as it is in a VARIANT is nearly always a forgotten PARSE_JSON, and Snowflake refuses it too.
    if (type_is_json(column->type) && value->type.kind == TYPE_VARCHAR &&
        !(value->kind == EXPR_CONSTANT && value->value.null))
        return BIND_NULL(b, value->at, "column %s: expected %s but got VARCHAR; use PARSE_JSON or TO_VARIANT",
                         column->name, type_kind_name(column->type.kind));
    Expr *cast = expr_cast(b, value, column->type);
    if (!cast)
        error_prefix(b->job->error, "column %s: ", column->name);
    else if (cast->kind == EXPR_CALL && cast != value)
        cast->name = column->name;
    return cast;
}

static bool place_value(Dml *dml, Action *action, int column, Expr *value, Expr *taken, Exprs *row) {
    Binder *b = &dml->binder;
    int place = dml->places && dml->places[column] ? dml->places[column] : row->count;
    if (place == row->count)
        PUSH(b->arena, *row,
             !ONE_OF(value->kind, EXPR_CONSTANT, EXPR_COLUMN) ? expr_constant(b->arena, value->type, NULL_VALUE)
                                                              : value);
    if (dml->places) dml->places[column] = place;
    PUSH(b->arena, action->places, place);
    if (taken && !expr_equal(value, row->items[place]))
        value = CALL_OF(b, "IFF", value->at, taken, value, row->items[place]);
    return (row->items[place] = value) != NULL;
}

// Adds an action's part to a row of the query. `taken` is NULL if the action always is.
static bool add_part(Dml *dml, Action *action, Indexes given, Exprs values, Expr *taken, Exprs *row) {
    Binder *b = &dml->binder;
    const Table *table = action->table;
    if (given.count != values.count)
        return BIND_FAIL(b, action->at, "%d value(s) are given for %d column(s) of %s", values.count, given.count,
                         name_text(b->arena, table->object->name));
    if (!action->columns.count)
        action->columns = action->kind == CHANGE_INSERT ? table_all_columns(b->arena, table) : given;
    action->flag = row->count;
    action->places.count = 0;
    PUSH(b->arena, *row, NULL);
    int identities = 0, generated = 0;
    FOR_EACH (index, action->columns) {
        Expr *value = NULL;
        for (int i = 0; i < given.count; i++)
            if (given.items[i] == *index) value = values.items[i];
        identities += table->columns.items[*index].step != 0;
        generated += table->columns.items[*index].step && !value;
        TRY((value = stored_value(b, table, *index, value)) && place_value(dml, action, *index, value, taken, row));
    }
    if (generated && (generated < identities || action->kind != CHANGE_INSERT))
        return BIND_FAIL(b, action->at, "DEFAULT for this identity column is not supported here");
    Expr *flag = expr_int(b->arena, generated ? ACTION_TAKEN_WITH_IDENTITY : ACTION_TAKEN);
    return (row->items[action->flag] =
                taken ? CALL_OF(b, "IFF", NOWHERE, taken, flag, expr_int(b->arena, ACTION_SKIPPED)) : flag) != NULL;
}

static Action *add_action(Dml *dml, const Change *change, Table *table) {
    PUSH(dml->binder.arena, dml->actions, (Action){.kind = change->kind, .at = change->at, .table = table});
    return &dml->actions.items[dml->actions.count - 1];
}

// Each value goes straight to its column's type, so the rows need not agree with one another.
static bool bind_insert_values(Dml *dml, const DmlStatement *s, Table *table) {
    Binder *b = &dml->binder;
    Action *action = add_action(dml, s->changes.items, table);
    int count = values_count(b, s->query->rows);
    Exprs *rows = NEW_ARRAY(b->arena, Exprs, count);
    Nodes nodes;
    Indexes given;
    Relation relation;
    TRY(dml_find_columns(b, table, NULL, s->changes.items[0].columns, &given));
    Expr *no_row = expr_int(b->arena, 0);
    for (int i = 0; (nodes = values_row(b, s->query->rows, count, i)).count; i++) {
        Exprs values = {0};
        PUSH(b->arena, rows[i], no_row);
        action->at = nodes.items[0]->at;
        TRY(bind_nodes(b, nodes, &values) && add_part(dml, action, given, values, NULL, &rows[i]));
    }
    action->at = s->at;
    TRY(bind_values(b, rows, count, &relation));
    dml->rel = relation.rel;
    return true;
}

static Expr *truth(Binder *b, bool value) {
    return expr_constant(b->arena, type_of(TYPE_BOOLEAN), value_int(value));
}

static Expr *holds(Binder *b, const Node *condition) {
    return condition ? CALL_OF(b, "COALESCE", NOWHERE, bind_condition(b, condition, "WHEN"), truth(b, false))
                     : truth(b, true);
}

// Whether an INTO of INSERT ALL or FIRST takes the row.
static bool bind_branch(Binder *b, const DmlStatement *s, const Change *change, Expr **taken) {
    Exprs earlier = EXPRS(b->arena, truth(b, false));
    FOR_EACH (other, s->changes)
        if (other->condition && (change->branch < 0 || (s->first_only && other->branch < change->branch)))
            PUSH(b->arena, earlier, holds(b, other->condition));
    if (!change->condition && earlier.count == 1) return true;
    return (*taken = CALL_OF(b, "AND", NOWHERE, holds(b, change->condition),
                             CALL_OF(b, "NOT", NOWHERE, expr_call(b, "OR", NOWHERE, earlier)))) != NULL;
}

static bool bind_insert(Dml *dml, const DmlStatement *s) {
    Binder *b = &dml->binder;
    Table *table = dml_target(b->job, s->changes.items[0].table, "INSERT");
    Relation source;
    TRY(table);
    if (s->query->kind == QUERY_VALUES) return bind_insert_values(dml, s, table);
    TRY(bind_query(b, s->query, &source));
    b->scope = NEW(b->arena, Scope);
    b->scope->columns = source.columns;
    Exprs row = EXPRS(b->arena, expr_int(b->arena, 0));
    FOR_EACH (change, s->changes) {
        Exprs values = change->values.count ? (Exprs){0} : relation_exprs(b->arena, &source);
        Indexes given;
        Expr *taken = NULL;
        TRY((table = dml_target(b->job, change->table, "INSERT")) &&
            dml_find_columns(b, table, NULL, change->columns, &given) && bind_nodes(b, change->values, &values));
        TRY(bind_branch(b, s, change, &taken) &&
            add_part(dml, add_action(dml, change, table), given, values, taken, &row));
    }
    dml->rel = rel_project(&b->plan, source.rel, row);
    return true;
}

static bool match_by_name(Binder *b, const Change *change, const Table *table, Visibles source, Indexes *given,
                          Exprs *values) {
    *given = table_all_columns(b->arena, table);
    FOR_EACH (column, table->columns)
        FOR_EACH (candidate, source)
            if (same(candidate->name, column->name) && values->count == column - table->columns.items)
                PUSH(b->arena, *values, candidate->expr);
    return (values->count == given->count && source.count == given->count) ||
           BIND_FAIL(b, change->at, "ALL BY NAME needs a source with exactly the target's columns");
}

static bool bind_change(Dml *dml, const DmlStatement *s, const Change *change, Table *table, Visibles source,
                        Expr *taken, Exprs *row) {
    static const char *const privileges[] = {"INSERT", "UPDATE", "DELETE"};
    Binder *b = &dml->binder;
    Indexes given = {0};
    Exprs values = {0};
    TRY(access_require(b->job, table->object, privileges[change->kind], change->at));
    TRY(dml_may_change(b->job, table->object, change->kind == CHANGE_DELETE, change->at));
    if (change->by_name)
        TRY(match_by_name(b, change, table, source, &given, &values));
    else if (change->kind != CHANGE_DELETE)
        TRY(dml_find_columns(b, table, s->alias, change->columns, &given) && bind_nodes(b, change->values, &values));
    return add_part(dml, add_action(dml, change, table), given, values, taken, row);
}

// The number of the first WHEN that fits a joined pair. A WHEN NOT MATCHED sees only the source.
static Expr *bind_choice(Binder *b, const DmlStatement *s, Expr *rid, Scope *both, Scope *source) {
    Exprs choice = {0};
    Expr *unmatched = CALL_OF(b, "IS NULL", NOWHERE, rid);
    FOR_EACH (change, s->changes) {
        bool inserts = change->kind == CHANGE_INSERT;
        b->scope = inserts ? source : both;
        PUSH(b->arena, choice,
             CALL_OF(b, "AND", NOWHERE, inserts ? unmatched : CALL_OF(b, "NOT", NOWHERE, unmatched),
                     holds(b, change->condition)));
        PUSH(b->arena, choice, expr_int(b->arena, change - s->changes.items));
    }
    return expr_call(b, "CASE", NOWHERE, choice);
}

// Its place among the table's stored columns, or -1.
static int target_column(const Rel *scan, const Expr *expr) {
    int index = expr->kind == EXPR_COLUMN ? rel_column_index(scan, expr->column) : -1;
    return index < scan->table->columns.count ? index : -1;
}

static void find_keys(Dml *dml, const Rel *target, const Expr *condition) {
    if (expr_is(condition, OP_AND))
        FOR_EACH (part, condition->args) find_keys(dml, target, *part);
    if (!expr_is(condition, OP_EQUAL) && !expr_is(condition, OP_SAME)) return;
    for (int side = 0; side < 2; side++) {
        const Expr *own = condition->args.items[side], *other = condition->args.items[!side];
        int index = target_column(target, own);
        bool wanted = index >= 0 && (other->has & HAS_COLUMN) && target_column(target, other) < 0 &&
                      !type_is_indexed_as_spelt(own->type);
        FOR_EACH (known, dml->keys) wanted &= *known != index;
        if (wanted) PUSH(dml->binder.arena, dml->keys, index);
    }
}

static bool bind_modification(Dml *dml, const DmlStatement *s) {
    Binder *b = &dml->binder;
    Table *table = dml_target(b->job, s->name, ANY_PRIVILEGE);
    Relation source = {0};
    Expr *rid, *condition = NULL, *choice = NULL;
    TRY(table && (!s->from || bind_from(b, s->from, &source)));
    dml->blind = !name_is_self(b->job, s->name) && !access_has(b->job, table->object, "SELECT");
    if (dml->blind) conceal_figures(b->job);
    Relation target = bind_scan(b, table, &rid);
    const Rel *scan = target.rel;
    TRY(name_is_bare_self(b->job, s->name) || bind_guarded(b, table->object, &target));
    Scope *both = b->scope = NEW(b->arena, Scope), *source_only = NEW(b->arena, Scope);
    source_only->columns = source.columns;
    FOR_EACH (column, target.columns) {
        column->table = s->alias ? s->alias : name_last(s->name);
        column->object = s->alias ? NULL : table->object;
        PUSH(b->arena, both->columns, *column);
    }
    FOR_EACH (column, source.columns) PUSH(b->arena, both->columns, *column);
    if (s->where) TRY(condition = bind_condition(b, s->where, "WHERE"));
    if (s->from && condition) find_keys(dml, scan, condition);
    Rel *rel = s->from ? rel_join(&b->plan, s->kind == STATEMENT_MERGE ? JOIN_LEFT : JOIN_INNER, source.rel, target.rel,
                                  condition)
                       : rel_filter(&b->plan, target.rel, condition);
    if (s->kind == STATEMENT_MERGE) {
        dml->places = NEW_ARRAY(b->arena, int, table->columns.count);
        TRY(choice = bind_choice(b, s, rid, both, source_only));
        rel = rel_passing(&b->plan, REL_PROJECT, rel);
        choice = rel_add(&b->plan, rel, choice->type, choice);
    }
    Exprs row = EXPRS(b->arena, rid);
    FOR_EACH (change, s->changes) {
        b->scope = change->kind == CHANGE_INSERT ? source_only : both;
        Expr *taken =
            choice ? CALL_OF(b, "EQUAL_NULL", NOWHERE, choice, expr_int(b->arena, change - s->changes.items)) : NULL;
        TRY(bind_change(dml, s, change, table, source.columns, taken, &row));
    }
    dml->rel = rel_project(&b->plan, rel, row);
    return true;
}

// The rows come in order of their partition, which is their last column.
static bool add_partition(Dml *dml, const Node *node) {
    Binder *b = &dml->binder;
    b->scope = NEW(b->arena, Scope);
    b->scope->columns = dml->created.columns;
    Expr *key = expr_cast(b, bind_scalar(b, node, "PARTITION BY"), type_of(TYPE_VARCHAR));
    TRY(key);
    Rel *keyed = rel_passing(&b->plan, REL_PROJECT, dml->rel);
    key = rel_add(&b->plan, keyed, key->type, key);
    dml->rel = rel_passing(&b->plan, REL_SORT, keyed);
    PUSH(b->arena, dml->rel->order, (SortKey){.expr = key});
    return true;
}

bool dml_bind(Dml *dml, const Statement *s) {
    if (statement_is_dml(s)) return s->dml.query ? bind_insert(dml, &s->dml) : bind_modification(dml, &s->dml);
    bool unloads = s->kind == STATEMENT_UNLOAD;
    TRY(bind_query(&dml->binder, unloads ? s->unload.query : s->create.query, &dml->created));
    dml->rel = dml->created.rel;
    return !unloads || !s->unload.partition || add_partition(dml, s->unload.partition);
}
