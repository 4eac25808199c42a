// Column names and stars.
#include "base/syntax/lexer.h"
#include "session/resolve.h"
#include "sql/bind/binder.h"

static bool qualifier_matches(Binder *b, const Visible *column, const char *const *parts, int count) {
    if (!count) return !column->qualified_only;
    if (!same(column->table, parts[count - 1])) return false;
    for (const Object *object = column->object; --count;) {
        if (!object) return false;
        object = object_get(&b->job->catalog, object->parent);
        if (!object || !same(object->name, parts[count - 1])) return false;
    }
    return true;
}

static const char *written(Binder *b, const Name *name) {
    const char *text = NULL;
    FOR_EACH (part, name->parts)
        text = arena_printf(b->arena, "%s%s%s", text ? text : "", text ? "." : "", name_text(b->arena, *part));
    return text ? text : "";
}

static bool find_in(Binder *b, Visibles columns, const Name *name, Visible **found) {
    FOR_EACH (column, columns) {
        if (!same(column->name, name_last(*name)) ||
            !qualifier_matches(b, column, name->parts.items, name->parts.count - 1))
            continue;
        bool one = *found && (*found)->origin == column->origin && same((*found)->table, column->table);
        if (*found && !one) return BIND_FAIL(b, name->at, "the column name %s is ambiguous", written(b, name));
        *found = column;
    }
    return true;
}

bool settle_volatile(Binder *b, Scope *scope, Expr *expr) {
    if (!scope || !scope->input || (expr->has & (HAS_VOLATILE | HAS_AGGREGATE | HAS_WINDOW)) != HAS_VOLATILE)
        return false;
    *scope->input = rel_passing(&b->plan, REL_PROJECT, *scope->input);
    *expr = *rel_add(&b->plan, *scope->input, expr->type, expr_copy(b->arena, expr, expr->args));
    return true;
}

static bool find_visible(Binder *b, Scope *scope, const Name *name, Visible **found) {
    const Scope *own = b->scope;
    while (own->is_lambda && own->outer) own = own->outer;
    bool aliases = name->parts.count == 1 && scope == own;
    if (aliases && scope->aliases_first) TRY(find_in(b, scope->aliases, name, found));
    if (*found) return true;
    TRY(find_in(b, scope->columns, name, found));
    if (*found || !aliases) return true;
    TRY(find_in(b, scope->aliases, name, found));
    if (*found) settle_volatile(b, scope, (*found)->expr); // RANDOM() AS r has one value, however often it is used
    return true;
}

static Expr *bind_next_value(Binder *b, Name name) {
    name.parts.count--;
    const Object *sequence = resolve(b->job, KIND_SEQUENCE, name);
    TRY(sequence && access_require(b->job, sequence, "USAGE", name.at));
    return CALL_OF(b, "NEXT VALUE", name.at, expr_int(b->arena, sequence->id));
}

static Expr *unknown_name(Binder *b, const Name *name) {
    Suggestion suggestion = {.wanted = name_last(*name)};
    const Visible *best = NULL;
    for (const Scope *scope = b->scope; scope; scope = scope->outer)
        FOR_EACH (column, scope->columns) {
            suggestion_offer(&suggestion, column->name);
            if (suggestion.best == column->name) best = column;
        }
    error_set(b->job->error, EINVAL, name->at, "invalid identifier: column %s does not exist", written(b, name));
    b->job->error->sql_code = SQL_INVALID_IDENTIFIER;
    bool qualify = best && best->table && name->parts.count > 1;
    if (best)
        error_append(b->job->error, " (did you mean %s%s%s?)", qualify ? name_text(b->arena, best->table) : "",
                     qualify ? "." : "", name_text(b->arena, best->name));
    return NULL;
}

static Expr *bind_is_frozen(Binder *b, const Name *name) {
    Visibles own = {0};
    for (int i = 0; b->scope && i < b->scope->columns.count; i++) {
        const Visible *column = &b->scope->columns.items[i];
        if (!column->dynamic_table || !qualifier_matches(b, column, name->parts.items, name->parts.count - 1)) continue;
        if (own.count && !same(own.items[0].table, column->table))
            return BIND_NULL(b, name->at, "the column name %s is ambiguous", written(b, name));
        PUSH(b->arena, own, *column);
    }
    return own.count ? bind_frozen(b, own.items[0].dynamic_table, own) : unknown_name(b, name);
}

Expr *bind_name(Binder *b, const Name *name) {
    for (Scope *scope = b->scope; scope; scope = scope->outer) {
        Visible *found = NULL;
        TRY(find_visible(b, scope, name, &found));
        if (!found) continue;

        for (Scope *crossed = b->scope; crossed != scope; crossed = crossed->outer)
            if (crossed->captured) expr_collect_columns(b->arena, found->expr, crossed->captured);
        if (found->expr->kind != EXPR_COLUMN) return expr_share(found->expr);
        Expr *column = expr_copy(b->arena, found->expr, (Exprs){0});
        column->at = name->at;
        column->name = found->name;
        return column;
    }
    Type type;
    Value value;
    const Binds *binds = b->job->binds;
    if (b->bare_binds && binds && binds->find(binds, name, &type, &value))
        return expr_constant(b->arena, type, value_copy(b->arena, type, value));
    if (word_in("METADATA$IS_FROZEN METADATA$IS_IMMUTABLE", name_last(*name))) return bind_is_frozen(b, name);
    return name->parts.count > 1 && same(name_last(*name), "NEXTVAL") ? bind_next_value(b, *name)
                                                                      : unknown_name(b, name);
}

static Visible *find_starred(Binder *b, Visibles *columns, const char *name, Position at) {
    Visible *found = NULL;
    FOR_EACH (column, *columns) {
        if (!same(column->name, name)) continue;
        if (found) return BIND_NULL(b, at, "the column name %s is ambiguous", name_text(b->arena, name));
        found = column;
    }
    return found ? found
                 : BIND_NULL(b, at, "invalid identifier: column %s is not among those of *", name_text(b->arena, name));
}

static bool modify_star(Binder *b, const Node *star, Visibles *columns) {
    const Modifiers *modifiers = star->modifiers;
    Visible *column;
    FOR_EACH (name, modifiers->excluded) {
        TRY(column = find_starred(b, columns, *name, star->at));
        column->hidden = true;
    }
    FOR_EACH (item, modifiers->replaced) {
        TRY((column = find_starred(b, columns, item->alias, item->node->at)) &&
            (column->expr = bind_expr(b, item->node)));
        column->origin = b->plan.column_count++;
    }
    FOR_EACH (item, modifiers->renamed) {
        TRY(column = find_starred(b, columns, name_last(item->node->name), item->node->at));
        column->name = item->alias;
    }
    return true;
}

bool bind_star(Binder *b, const Node *star, Visibles *out) {
    const TextList *table = &star->name.parts;
    const char *pattern = star->modifiers->ilike;
    Visibles columns = {0};
    if (b->scope)
        FOR_EACH (column, b->scope->columns) {
            if (column->hidden || !qualifier_matches(b, column, table->items, table->count)) continue;
            PUSH(b->arena, columns, *column);
            Visible *copy = &columns.items[columns.count - 1];
            copy->expr = expr_copy(b->arena, column->expr, column->expr->args);
            copy->expr->name = column->name;
            copy->expr->at = star->at;
        }
    if (!columns.count)
        return table->count ? BIND_FAIL(b, star->at, "%s is not a table of this query", written(b, &star->name))
                            : BIND_FAIL(b, star->at, "* has no columns to stand for");
    TRY(modify_star(b, star, &columns));
    int before = out->count;
    FOR_EACH (column, columns)
        if (!column->hidden && (!pattern || text_like(text_of(column->name), text_of(pattern), -1, true)))
            PUSH(b->arena, *out, *column);
    return out->count > before || BIND_FAIL(b, star->at, "no column of * is left");
}
