// Puts policies and computed columns into a plan.
#include "sql/bind/policy.h"

#include "base/syntax/lexer.h"
#include "base/syntax/parse.h"
#include "session/access.h"
#include "sql/bind/fence.h"
#include "store/computed.h"
#include "store/state.h"

Attachments tags_in_force(const Catalog *catalog, const Object *object, const char *column) {
    Attachments tags = {0};
    IdList seen = {0};
    while (object) {
        Attachments all = attachments_of(catalog, object->id);
        FOR_EACH (tag, all) {
            if (tag->kind != KIND_TAG || !same(tag->column, column) || ids_contain(seen, tag->target)) continue;
            PUSH(catalog->arena, seen, tag->target);
            if (object_is_alive(catalog, object_get(catalog, tag->target))) PUSH(catalog->arena, tags, *tag);
        }
        if (!*column) object = object_get(catalog, object->parent);
        column = "";
    }
    return tags;
}

bool tag_find(const Catalog *catalog, int64_t tag, const Object *object, const char *column, Attachment *out) {
    Attachments tags = tags_in_force(catalog, object, column);
    FOR_EACH (found, tags)
        if (found->target == tag) {
            *out = *found;
            return true;
        }
    return false;
}

// A tag has at most one policy for each kind of type.
static bool add_policy_by_tag(Job *job, const Object *object, const Column *column, Attachments *out) {
    const Catalog *catalog = &job->catalog;
    Attachments tags = tags_in_force(catalog, object, column->name);
    int64_t chosen = 0;
    FOR_EACH (tag, tags) {
        Attachments policies = attachments_of(catalog, tag->target);
        FOR_EACH (use, policies) {
            const Object *policy = use->kind == KIND_MASKING_POLICY ? object_get(catalog, use->target) : NULL;
            Columns parameters = policy ? table_load(catalog, policy)->columns : (Columns){0};
            if (!parameters.count || parameters.items[0].type.kind != column->type.kind || chosen == policy->id)
                continue;
            if (chosen)
                return JOB_FAIL(job, NOWHERE, "column %s gets more than one masking policy from its tags",
                                name_text(job->arena, column->name));
            SCOPED_BUFFER(names);
            FOR_EACH (parameter, parameters) {
                buffer_char(&names, names.size ? ',' : '[');
                json_print_string(&names, text_of(parameter == parameters.items ? column->name : parameter->name));
            }
            PUSH(job->arena, *out,
                 (Attachment){tag->target, column->name, KIND_MASKING_POLICY, chosen = policy->id,
                              arena_printf(job->arena, "%s]", buffer_string(&names))});
        }
    }
    return true;
}

bool policies_of(Job *job, const Object *object, Attachments *out) {
    const Catalog *catalog = &job->catalog;
    *out = (Attachments){0};
    if (!store_has_policies(catalog)) return true;
    Attachments own = attachments_of(catalog, object->id);
    FOR_EACH (attachment, own)
        if (attachment->kind != KIND_TAG) PUSH(job->arena, *out, *attachment);
    Columns columns = store_has_masking_tags(catalog) ? table_load(catalog, object)->columns : (Columns){0};
    FOR_EACH (column, columns) {
        bool masked = false;
        FOR_EACH (policy, own) masked |= policy->kind == KIND_MASKING_POLICY && same(policy->column, column->name);
        TRY(masked || add_policy_by_tag(job, object, column, out));
    }
    return true;
}

bool object_has_policy(Job *job, const Object *object) {
    Attachments policies;
    if (!store_has_policies(&job->catalog)) return false;
    if (object->kind == KIND_STREAM) object = object_get(&job->catalog, stream_load(&job->catalog, object)->source);
    return object && (!policies_of(job, object, &policies) || policies.count);
}

bool object_hides_from_owner(Job *job, const Object *object) {
    return STATE_HAS(TableState, &job->catalog, object->id, foreign_rows) && object_has_policy(job, object);
}

bool require_no_policy(Job *job, const Object *object, const char *what, const char *instead) {
    return !object_has_policy(job, object) ||
           FAIL(job->error, EACCES, "%s has a masking or row access policy, which %s cannot apply; %s",
                name_text(job->arena, object->name), what, instead);
}

// `stored` are the columns as they are before any is masked.
static Expr *bind_policy(Binder *b, const Object *object, Attachment use, Columns declared, Visibles stored) {
    Job *job = b->job;
    const Object *policy = object_get(&job->catalog, use.target);
    if (!object_is_alive(&job->catalog, policy))
        return BIND_NULL(b, NOWHERE, "a %s on %s no longer exists: unset it", KINDS[use.kind]->noun,
                         name_text(b->arena, object->name));
    Columns parameters = table_load(&job->catalog, policy)->columns;
    Exprs args = {0};
    Expr *result;
    for (JsonCursor at = json_open(text_of(use.value)); json_next(&at);) {
        const char *name = text_copy(b->arena, json_string(b->arena, at.value)).data;
        int index = columns_find(declared, name);
        if (index < 0 || index >= stored.count || args.count == parameters.count ||
            stored.items[index].expr->type.kind != parameters.items[args.count].type.kind)
            return BIND_NULL(b, NOWHERE, "%s %s cannot take the column %s of %s as its argument %d",
                             KINDS[use.kind]->noun, name_text(b->arena, policy->name), name_text(b->arena, name),
                             name_text(b->arena, object->name), args.count + 1);
        PUSH(b->arena, args, stored.items[index].expr);
    }
    if (args.count < parameters.count)
        return BIND_NULL(b, NOWHERE, "%s %s takes %d columns", KINDS[use.kind]->noun, name_text(b->arena, policy->name),
                         parameters.count);
    b->plan.policies =
        arena_printf(b->arena, "%s %lld %s %s %s", b->plan.policies ? b->plan.policies : "", (long long)object->id,
                     use.column, use.value, STATE_GET(RoutineState, &job->catalog, policy->id, body));
    Guarding outer = b->guarding;
    b->guarding = (Guarding){object, use.column, job->current.role};
    bool ok = bind_function_body(b, policy, args, &result, NULL);
    b->guarding = outer;
    return ok ? result : NULL;
}

static bool bind_policies(Binder *b, const Object *object, Attachments policies, Relation *relation) {
    Columns declared = table_load(&b->job->catalog, object)->columns;
    Visibles stored = relation->columns;
    relation->columns = (Visibles){0};
    FOR_EACH (column, stored) PUSH(b->arena, relation->columns, *column);
    FOR_EACH (use, policies) {
        Expr *result = bind_policy(b, object, *use, declared, stored);
        TRY(result);
        if (use->kind == KIND_ROW_ACCESS_POLICY) {
            Relation permitted = {rel_filter(&b->plan, relation->rel, result), stored};
            fence_rows(b, object, object_get(&b->job->catalog, use->target), &permitted);
            relation->rel = permitted.rel;
            continue;
        }
        Visible *column = &relation->columns.items[columns_find(declared, use->column)];
        Type type = column->expr->type;
        if (type.kind == TYPE_VARCHAR) type.length = MAX(type.length, result->type.length);
        if (type.kind == TYPE_NUMBER) type = type_number(DECIMAL_DIGITS, type.scale);
        TRY(column->expr = expr_cast(b, result, type));
    }
    return true;
}

// Makes plain columns of those that are expressions.
static void settle(Binder *b, Relation *relation) {
    relation->rel = rel_passing(&b->plan, REL_PROJECT, relation->rel);
    FOR_EACH (column, relation->columns)
        if (column->expr->kind != EXPR_COLUMN)
            column->expr = rel_add(&b->plan, relation->rel, column->expr->type, column->expr);
}

static Expr *bind_computed(Binder *b, const Object *table, const Column *column, Visibles columns) {
    Context saved = binder_enter(b, table);
    b->scope = &(Scope){.columns = columns};
    const Node *node = parse_only_expression(b->arena, column->computed, b->job->error);
    Expr *expr = node ? bind_scalar(b, node, "a computed column") : NULL;
    if (column->type.kind) expr = expr_cast(b, expr, column->type);
    if (expr && (expr->has & (HAS_QUERY | HAS_VOLATILE)))
        expr = BIND_NULL(b, NOWHERE, "it can have no subquery, and no function that differs from call to call");
    binder_leave(b, saved);
    if (!expr) error_nest(b->job->error, "the computed column", column->name);
    return expr;
}

// Each reads the stored columns, once they are masked, and the computed ones before it.
static bool add_computed(Binder *b, const Object *table, Columns shown, Relation *relation) {
    Visibles readable = {0}, all = {0};
    int stored = 0;
    FOR_EACH (column, relation->columns) PUSH(b->arena, readable, *column);
    FOR_EACH (column, shown) {
        Visible visible = column->computed ? (Visible){.name = column->name,
                                                       .expr = bind_computed(b, table, column, readable),
                                                       .origin = b->plan.column_count++}
                                           : relation->columns.items[stored++];
        TRY(visible.expr);
        PUSH(b->arena, all, visible);
        if (column->computed) PUSH(b->arena, readable, visible);
    }
    while (stored < relation->columns.count) PUSH(b->arena, all, relation->columns.items[stored++]);
    relation->columns = all;
    settle(b, relation);
    return true;
}

bool bind_protected(Binder *b, const Object *object, Relation *relation) {
    Attachments policies;
    if (b->unguarded) return true;
    TRY(policies_of(b->job, object, &policies));
    if (!policies.count) return true;
    TRY(bind_policies(b, object, policies, relation));
    settle(b, relation);
    return true;
}

bool bind_guarded(Binder *b, const Object *object, Relation *relation) {
    const Catalog *catalog = &b->job->catalog;
    TRY(bind_protected(b, object, relation));
    return object->kind != KIND_TABLE || !STATE_HAS(TableState, catalog, object->id, computed) ||
           add_computed(b, object, table_shown_columns(catalog, table_load(catalog, object)), relation);
}

bool object_check_guards(Job *job, const Object *object) {
    const Catalog *catalog = &job->catalog;
    const Table *table = table_load(catalog, object);
    Fields fields = table_fields(job->arena, table);
    Binder b;
    binder_start(&b, job);
    b.describing = true;
    Relation relation = relation_of(&b, rel_source(&b.plan, (RowSource){.fields = fields}), fields);
    TRY(bind_guarded(&b, object, &relation));
    if (object->kind != KIND_TABLE) return true;
    Columns shown = table_shown_columns(catalog, table);
    for (int i = 0; i < shown.count; i++) {
        if (columns_find(shown, shown.items[i].name) < i)
            return JOB_FAIL(job, NOWHERE, "duplicate column name %s", name_text(job->arena, shown.items[i].name));
        Type type = relation.columns.items[i].expr->type;
        if (shown.items[i].computed)
            shown.items[i].type = type.kind ? type : type_of(TYPE_VARCHAR); // one with no type gets its expression's
    }
    table_save_computed(catalog, object->id, shown);
    return true;
}
