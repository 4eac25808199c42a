// Makes the relations of a plan.
#include "sql/plan/plan.h"

int rel_column_index(const Rel *rel, int column) {
    for (int i = 0; i < rel->outputs.count; i++)
        if (rel->outputs.items[i].id == column) return i;
    return -1;
}

bool rel_has_column(const Rel *rel, int column) {
    return rel_column_index(rel, column) >= 0;
}

Rel *rel_new(Plan *plan, RelKind kind, Rel *input) {
    Arena *arena = plan->arena;
    Rel *rel = NEW(arena, Rel);
    *rel = (Rel){.kind = kind, .number = plan->rels.count, .limit = -1};
    assert(!input || input->number < plan->rels.count); // a relation is made after all that it reads
    if (input) PUSH(arena, rel->inputs, input);
    PUSH(arena, plan->rels, rel);
    return rel;
}

static void rel_pass_on(Plan *plan, Rel *rel, const Rel *input) {
    FOR_EACH (output, input->outputs) PUSH(plan->arena, rel->outputs, (Output){output->id, output->type, NULL});
}

Rel *rel_passing(Plan *plan, RelKind kind, Rel *input) {
    Rel *rel = rel_new(plan, kind, input);
    rel_pass_on(plan, rel, input);
    return rel;
}

Expr *rel_column(const Plan *plan, const Rel *rel, int index) {
    return expr_column(plan->arena, rel->outputs.items[index]);
}

Expr *rel_add(Plan *plan, Rel *rel, Type type, Expr *expr) {
    PUSH(plan->arena, rel->outputs, (Output){plan->column_count++, type, expr});
    return rel_column(plan, rel, rel->outputs.count - 1);
}

Rel *rel_project(Plan *plan, Rel *input, Exprs exprs) {
    Rel *rel = rel_new(plan, REL_PROJECT, input);
    FOR_EACH (expr, exprs) rel_add(plan, rel, (*expr)->type, *expr);
    return rel;
}

Rel *rel_filter(Plan *plan, Rel *input, Expr *condition) {
    if (!condition) return input;
    Rel *rel = rel_passing(plan, REL_FILTER, input);
    rel->condition = condition;
    return rel;
}

Rel *rel_join(Plan *plan, JoinKind join, Rel *left, Rel *right, Expr *condition) {
    if (join == JOIN_RIGHT) return rel_join(plan, JOIN_LEFT, right, left, condition);
    Rel *rel = rel_passing(plan, REL_JOIN, left);
    PUSH(plan->arena, rel->inputs, right);
    rel_pass_on(plan, rel, right);
    rel->join = join;
    rel->condition = condition;
    return rel;
}

bool plan_check(const Plan *plan) {
    enum { PLAN_LIMIT = 512 << 20 };
    Job *job = plan->job;
    return job_check(job) &&
           (arena_size(job->arena) - plan->memory_before <= PLAN_LIMIT ||
            FAIL(job->error, EFBIG,
                 "with its views and functions written out, the query is larger than the limit of %d MiB",
                 PLAN_LIMIT >> 20));
}

void plan_obstruct(Plan *plan, const char *obstacle, bool impure) {
    if (!plan->obstacle) plan->obstacle = plan->concealing ? "a secure object or policy" : obstacle;
    plan->impure |= impure;
}

bool rel_is_lateral(const Rel *join) {
    const RowSource *source = join->kind == REL_JOIN ? join->inputs.items[1]->source : NULL;
    unsigned has = 0;
    if (source)
        FOR_EACH (argument, source->args) has |= (*argument)->has;
    return has & HAS_COLUMN;
}

bool expr_reads_only(Arena *arena, Expr *expr, const Rel *rel) {
    Exprs columns = {0};
    expr_collect_columns(arena, expr, &columns);
    FOR_EACH (column, columns)
        if (!rel_has_column(rel, (*column)->column)) return false;
    return columns.count > 0;
}

Rel *rel_group_as(Plan *plan, Rel *input, Outputs keys) {
    Rel *group = rel_new(plan, REL_AGGREGATE, input);
    for (int i = 0; i < keys.count; i++)
        PUSH(plan->arena, group->outputs, (Output){keys.items[i].id, keys.items[i].type, rel_column(plan, input, i)});
    group->key_count = keys.count;
    return group;
}

Rel *rel_union(Plan *plan, Rels arms) {
    Rel *rel = rel_new(plan, REL_UNION_ALL, NULL);
    rel->inputs = arms;
    FOR_EACH (output, arms.items[0]->outputs) rel_add(plan, rel, output->type, NULL);
    return rel;
}

Rel *rel_source(Plan *plan, RowSource source) {
    Rel *rel = rel_new(plan, REL_SOURCE, NULL);
    rel->source = memcpy(NEW(plan->arena, RowSource), &source, sizeof source);
    rel->source->concealed |= plan->concealing;
    if (!source.portable) rel->source->authority = plan->authority;
    FOR_EACH (field, source.fields) rel_add(plan, rel, field->type, NULL);
    return rel;
}

static void guard_error(Job *job, bool concealed) {
    if (concealed)
        error_conceal(job->error);
    else if (job->reads_protected)
        error_mark_confidential(job->error);
}

static bool produce_as_owner(Job *job, const RowSource *source, const Value *args, Rows *out) {
    Authority caller = job->current;
    job->current = *source->authority;
    bool ok = source->produce(job, source, args, out);
    job->current = caller;
    return ok;
}

bool source_produce(Job *job, const RowSource *source, const Value *args, Rows *out) {
    if (source->authority ? produce_as_owner(job, source, args, out) : source->produce(job, source, args, out)) {
        count_call(source->counter);
        return true;
    }
    guard_error(job, source->concealed);
    return false;
}

bool expr_blame(Job *job, const Expr *call) {
    guard_error(job, call->concealed);
    return error_locate(job->error, call->concealed ? NOWHERE : call->at);
}
