// Names a plan's columns from the leaves up, and then prints its relations from the root down.
#include "sql/plan/print.h"

#include "base/syntax/lexer.h"
#include "sql/plan/function.h"

#include <inttypes.h>

enum { LONGEST_LINE = 2000 }; // written out, an expression with shared parts can be of any length

typedef struct {
    const Plan *plan;
    Arena *arena;
    const char **names; // by column
    int computed_count, shared_count;
    int *readers, *labels; // by relation
    PlanLines *lines;
} Printer;

typedef struct {
    Printer *printer;
    Rels rels;
} Inputs;

static Expr *add_subquery(Expr *part, void *context) {
    Inputs *inputs = context;
    if (part->concealed) return expr_constant(inputs->printer->arena, part->type, NULL_VALUE); // which ends the walk
    if (part->query) PUSH(inputs->printer->arena, inputs->rels, part->query);
    return part;
}

// Its inputs, and then the subqueries of its expressions.
static Rels children_of(Printer *p, const Rel *rel) {
    if (rel->fence && rel->fence->concealed) return (Rels){0};
    Inputs inputs = {p, {rel->inputs.items, rel->inputs.count, 0}};
    FOR_EACH (output, rel->outputs)
        if (output->expr) expr_rewrite(p->arena, output->expr, add_subquery, &inputs);
    if (rel->condition) expr_rewrite(p->arena, rel->condition, add_subquery, &inputs);
    FOR_EACH (key, rel->order) expr_rewrite(p->arena, key->expr, add_subquery, &inputs);
    return inputs.rels;
}

// Of a scan's output that is a path into one of its columns.
static const char *name_path(Printer *p, const Expr *path) {
    if (path->kind == EXPR_COLUMN) return p->names[path->column];
    return arena_printf(p->arena, "%s:%s", name_path(p, path->args.items[0]), EXCERPT(path->args.items[1]->value.text));
}

static const char *new_name(Printer *p, const Rel *rel, int index) {
    const Expr *expr = rel->outputs.items[index].expr;
    if (expr && expr->kind == EXPR_COLUMN && p->names[expr->column]) return p->names[expr->column];
    if (rel->fence && index < rel->fence->columns.count && rel->fence->columns.items[index])
        return arena_printf(p->arena, "%s.%s", object_bare_name(p->arena, rel->fence->object),
                            rel->fence->columns.items[index]);
    if (rel->kind == REL_SHARED) return p->names[rel->inputs.items[0]->outputs.items[index].id];
    if (rel->source && *rel->source->fields.items[index].name) return rel->source->fields.items[index].name;
    if (!rel->table) return arena_printf(p->arena, "#%d", ++p->computed_count);
    if (expr) return name_path(p, expr);
    static const char *const extras[] = {"$row", "$inserted", "$updated"};
    int extra = index - rel->table->columns.count;
    return arena_printf(p->arena, "%s.%s", rel->table->object->name,
                        extra < 0 ? rel->table->columns.items[index].name : extras[extra]);
}

// A relation is made after all that it reads, so its number is higher than theirs.
static void name_columns(Printer *p, const Rel *rel) {
    if (p->readers[rel->number]++) return;
    Rels children = children_of(p, rel);
    FOR_EACH (child, children) name_columns(p, *child);
    for (int i = 0; i < rel->outputs.count; i++)
        if (!p->names[rel->outputs.items[i].id]) p->names[rel->outputs.items[i].id] = new_name(p, rel, i);
}

static void print_expr(const Printer *p, const Expr *expr, Buffer *out);

static void print_list(const Printer *p, const char *before, Expr *const *items, int count, const char *between,
                       Buffer *out) {
    for (int i = 0; i < count && out->size < LONGEST_LINE; i++) {
        buffer_text(out, i ? between : before);
        print_expr(p, items[i], out);
    }
}

static void print_call(const Printer *p, const Expr *call, Buffer *out) {
    const char *name = function_name(p->arena, call->function);
    const CallDetails *details = call->details;
    int own = details ? details->own : call->args.count;
    if (own > 1 && (!is_letter(*name) || word_in("AND OR", name))) {
        print_list(p, "(", call->args.items, own, arena_printf(p->arena, " %s ", name), out);
    } else {
        buffer_printf(out, "%s(%s", name, details && details->distinct ? "DISTINCT " : "");
        print_list(p, "", call->args.items, own, ", ", out);
        if (expr_is(call, OP_CAST)) buffer_printf(out, " AS %s", TYPE_NAME(call->type));
    }
    buffer_char(out, ')');
    if (!details) return;
    Expr *const *keys = call->args.items + own;
    print_list(p, " WITHIN GROUP ", keys, details->within, ", ", out);
    if (call->kind != EXPR_WINDOW) return;
    buffer_text(out, " OVER (");
    print_list(p, "PARTITION BY ", keys + details->within, details->partition, ", ", out);
    print_list(p, details->partition ? " ORDER BY " : "ORDER BY ", keys + details->within + details->partition,
               details->order, ", ", out);
    buffer_char(out, ')');
}

static void print_expr(const Printer *p, const Expr *expr, Buffer *out) {
    if (expr->concealed) {
        buffer_text(out, "(hidden)");
    } else if (expr->kind == EXPR_CONSTANT) {
        Text text =
            expr->value.null ? text_of("NULL") : value_to_text(p->arena, expr->type, &expr->value, p->plan->job->zone);
        if (expr->value.null || type_is_numeric(expr->type) || expr->type.kind == TYPE_BOOLEAN)
            buffer_add(out, text.data, text.size);
        else
            string_print(out, text_of(EXCERPT(text)));
    } else if (expr->kind == EXPR_COLUMN) {
        buffer_text(out, p->names[expr->column] ? p->names[expr->column] : "?");
    } else if (expr->query) {
        print_list(p, "", expr->args.items, expr->args.count, ", ", out);
        buffer_text(out, expr->kind == EXPR_IN       ? " IN (subquery)"
                         : expr->kind == EXPR_EXISTS ? "EXISTS (subquery)"
                                                     : "(subquery)");
    } else {
        print_call(p, expr, out);
    }
}

static void print_outputs(const Printer *p, const Rel *rel, const char *before, int first, int end, Buffer *out) {
    for (int i = first; i < end && out->size < LONGEST_LINE; i++) {
        const Output *output = &rel->outputs.items[i];
        buffer_printf(out, "%s%s", i > first ? ", " : before, p->names[output->id]);
        if (output->expr && output->expr->kind != EXPR_COLUMN) {
            buffer_text(out, " = ");
            print_expr(p, output->expr, out);
        }
    }
}

static void print_method(const Printer *p, const Rel *join, Buffer *out) {
    FOR_EACH (lookup, join->lookups) {
        buffer_text(out, lookup == join->lookups.items ? " [" : " or ");
        if (!lookup->keys.count && !lookup->bounds.count) buffer_text(out, "every pair");
        FOR_EACH (key, lookup->keys) print_list(p, key == lookup->keys.items ? "hash " : ", ", &key->right, 1, "", out);
        if (lookup->bounds.count)
            print_list(p, lookup->keys.count ? ", sort " : "sort ", &lookup->bounds.items[0].right, 1, "", out);
    }
    if (join->lookups.count) buffer_text(out, join->reduces ? ", left side first]" : "]");
}

static void print_details(const Printer *p, const Rel *rel, Buffer *out) {
    if (rel->fence) {
        buffer_printf(out, " %s", object_full_name(&p->plan->job->catalog, rel->fence->object));
        return;
    }
    if (rel->table) buffer_printf(out, " %s", object_full_name(&p->plan->job->catalog, rel->table->object));
    if (ONE_OF(rel->kind, REL_PROJECT, REL_AGGREGATE, REL_SOURCE, REL_COMPUTE, REL_WINDOW)) {
        print_outputs(p, rel, " ", rel->key_count, rel->outputs.count, out);
        print_outputs(p, rel, " BY ", 0, rel->key_count, out);
    }
    if (rel->source) print_list(p, " OF ", rel->source->args.items, rel->source->args.count, ", ", out);
    if (rel->condition)
        print_list(p, rel->kind == REL_JOIN ? " ON " : rel->table ? " WHERE " : " ", &rel->condition, 1, "", out);
    print_method(p, rel, out);
    FOR_EACH (key, rel->order) {
        print_list(p, key == rel->order.items ? " " : ", ", &key->expr, 1, "", out);
        if (key->direction.descending) buffer_text(out, " DESC");
    }
    if (rel->kind == REL_SORT && rel->limit >= 0) buffer_printf(out, " LIMIT %" PRId64, rel->limit);
    if (rel->kind == REL_SORT && rel->offset) buffer_printf(out, " OFFSET %" PRId64, rel->offset);
    if (out->size >= LONGEST_LINE) buffer_text(out, " ...");
    if (rel->note) buffer_printf(out, " [%s]", rel->note);
}

const char *rel_name(const Rel *rel) {
    static const char *const names[] = {
        [REL_ONE_ROW] = "OneRow",     [REL_SCAN] = "Scan",           [REL_CHANGES] = "Changes",
        [REL_SOURCE] = "Rows",        [REL_PROJECT] = "Project",     [REL_FILTER] = "Filter",
        [REL_JOIN] = "Join",          [REL_AGGREGATE] = "Aggregate", [REL_DISTINCT] = "Distinct",
        [REL_UNION_ALL] = "UnionAll", [REL_SORT] = "Sort",           [REL_COMPUTE] = "Compute",
        [REL_WINDOW] = "Window",      [REL_SHARED] = "Shared"};
    if (rel->fence) return "Fence";
    if (rel->lookup) return "Lookup";
    if (rel->kind == REL_JOIN && rel->join == JOIN_LEFT) return rel->first_match ? "SingleJoin" : "LeftJoin";
    return rel->first_match ? "SemiJoin" : names[rel->kind];
}

static bool only_passes_on(const Printer *p, const Rel *rel) {
    if (rel->kind != REL_PROJECT || rel->note || rel->fence || p->readers[rel->number] != 1) return false;
    FOR_EACH (output, rel->outputs)
        if (output->expr && output->expr->kind != EXPR_COLUMN) return false;
    return true;
}

static void print_rel(Printer *p, const Rel *rel, int depth) {
    while (depth && only_passes_on(p, rel)) rel = rel->inputs.items[0];
    SCOPED_BUFFER(line);
    bool printed = p->labels[rel->number];
    buffer_repeat(&line, ' ', 2 * (size_t)depth);
    if (p->readers[rel->number] > 1 && !printed) p->labels[rel->number] = ++p->shared_count;
    if (p->labels[rel->number]) buffer_printf(&line, "[%d] ", p->labels[rel->number]);
    buffer_text(&line, rel_name(rel));
    if (printed)
        buffer_text(&line, " as above");
    else
        print_details(p, rel, &line);
    PUSH(p->arena, *p->lines, (PlanLine){text_copy(p->arena, text_in(&line)).data, rel->estimate});
    Rels children = printed ? (Rels){0} : children_of(p, rel);
    FOR_EACH (child, children) print_rel(p, *child, depth + 1);
}

void plan_print(const Plan *plan, const Rel *root, int depth, PlanLines *lines) {
    Arena *arena = plan->job->arena;
    Printer printer = {.plan = plan,
                       .arena = arena,
                       .names = NEW_ARRAY(arena, const char *, plan->column_count),
                       .readers = NEW_ARRAY(arena, int, plan->rels.count),
                       .labels = NEW_ARRAY(arena, int, plan->rels.count),
                       .lines = lines};
    name_columns(&printer, root);
    print_rel(&printer, root, depth);
}
