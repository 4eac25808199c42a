// A program is the tree of its expressions. A shared part is evaluated once, for all the rows.
#include "sql/plan/program.h"

typedef struct Instruction {
    const Expr *expr;          // a constant, or `call`; NULL for a column
    int column;                // its place among the program's
    Expr *call;                // a copy, whose arguments are constants, or slots numbered as they are
    struct Instruction **args; // NULL for a constant
    bool shared;
    int64_t run; // in which `result` was computed, if it is shared
    Vector result;
} Instruction;

typedef struct {
    const Expr *expr;
    Instruction *instruction;
} SharedPart;

struct Program {
    LIST(Instruction *) results;

    // The run.
    int64_t run;
    Job *job;
    Arena *arena;
    Chunk columns;
};

typedef struct {
    const Job *job;
    Arena *arena;
    Exprs columns;
    LIST(SharedPart) shared;
} Compiler;

static bool is_portable(const Job *job, const Function *function) {
    if (function->flags & PORTABLE) return true;
    const Overload *overload = map_get(&job->firn->functions, (Text){function->names, strcspn(function->names, ",")});
    while (overload && overload->function != function) overload = overload->next;
    return overload && overload->portable;
}

static Expr *require_portable(Expr *part, void *job) {
    return part->kind != EXPR_CALL || is_portable(job, part->function) ? part : NULL;
}

static bool exprs_are_portable(const Job *job, Exprs exprs) {
    SCOPED_ARENA(arena);
    FOR_EACH (expr, exprs)
        if (((*expr)->has & (HAS_QUERY | HAS_VOLATILE)) || !expr_rewrite(&arena, *expr, require_portable, (Job *)job))
            return false;
    return true;
}

static Instruction *compile(Compiler *c, const Expr *expr) {
    for (int i = 0; expr->shared && i < c->shared.count; i++)
        if (c->shared.items[i].expr == expr) return c->shared.items[i].instruction;
    Instruction *instruction = NEW(c->arena, Instruction);
    if (expr->kind == EXPR_CONSTANT) {
        instruction->expr = expr;
        return instruction;
    }
    if (expr->kind == EXPR_COLUMN) {
        while (c->columns.items[instruction->column]->column != expr->column) instruction->column++;
        return instruction;
    }
    assert(expr->kind == EXPR_CALL);
    Exprs slots = exprs_of(c->arena, expr->args.items, expr->args.count);
    instruction->args = NEW_ARRAY(c->arena, Instruction *, slots.count);
    for (int i = 0; i < slots.count; i++) {
        if (slots.items[i]->kind == EXPR_CONSTANT) continue;
        instruction->args[i] = compile(c, slots.items[i]);
        slots.items[i] = expr_column(c->arena, (Output){i, slots.items[i]->type});
    }
    instruction->expr = instruction->call = expr_copy(c->arena, expr, slots);
    instruction->call->shared = false;
    if ((instruction->shared = expr->shared)) PUSH(c->arena, c->shared, (SharedPart){expr, instruction});
    return instruction;
}

Program *program_new(Job *job, Arena *arena, Exprs exprs, Exprs columns) {
    if (!exprs_are_portable(job, exprs)) return NULL;
    Program *program = NEW(arena, Program);
    Compiler compiler = {job, arena, columns};
    FOR_EACH (expr, exprs) PUSH(arena, program->results, compile(&compiler, *expr));
    return program;
}

static bool run_call(Program *p, Instruction *instruction, Selection rows, Vector *out) {
    const Expr *call = instruction->call;
    Loop loop = {p,
                 instruction,
                 p->arena,
                 call,
                 call->function->tag,
                 rows.count,
                 rows,
                 NEW_ARRAY(p->arena, Vector, call->args.count),
                 out};
    if (!(call->function->loop ? call->function->loop : loop_each_row)(&loop)) return false;
    if (rows.count) count_call(call->counter);
    return true;
}

static bool run(Program *p, Instruction *instruction, Selection rows, Vector *out) {
    const Expr *expr = instruction->expr;
    if (!expr) {
        *out = vector_take(p->arena, &p->columns.vectors[instruction->column], rows);
        return true;
    }
    if (!instruction->call) {
        *out = vector_repeat(p->arena, expr->type, &expr->value, rows.count);
        return true;
    }
    if (arena_size(p->arena) > MOST_RESULT_BYTES) return false;
    if (!instruction->shared) return run_call(p, instruction, rows, out);
    if (instruction->run != p->run && !run_call(p, instruction, first_rows(p->columns.count), &instruction->result))
        return false;
    instruction->run = p->run;
    *out = vector_take(p->arena, &instruction->result, rows);
    return true;
}

bool program_run(Program *p, Job *job, Arena *arena, Chunk columns, Vector *out) {
    Error ignored, *error = job->error;
    ignored.code = 0;
    p->run++;
    p->job = job;
    p->arena = arena;
    p->columns = columns;
    job->error = &ignored;
    bool ok = true;
    for (int i = 0; ok && i < p->results.count; i++)
        ok = run(p, p->results.items[i], first_rows(columns.count), &out[i]);
    job->error = error;
    return ok;
}

bool loop_argument_for(Loop *loop, int index, Selection rows, Vector *out) {
    Instruction *argument = loop->instruction->args[index], constant = {loop->expr->args.items[index]};
    return argument ? run(loop->program, argument, selection_within(loop->arena, loop->rows, rows), out)
                    : run(loop->program, &constant, rows, out);
}

const Vector *loop_argument(Loop *loop, int index) {
    Vector *argument = &loop->args[index];
    return argument->items || loop_argument_for(loop, index, first_rows(loop->count), argument) ? argument : NULL;
}

void *loop_start_result(Loop *loop, VectorForm form) {
    Vector *result = loop->result;
    *result = vector_new(loop->arena, form, loop->count);
    for (const Vector *argument = loop->args; argument < loop->args + loop->expr->args.count; argument++) {
        const bool *before = result->nulls;
        if (!argument->nulls) continue;
        result->nulls = before ? RAW_ARRAY(loop->arena, bool, loop->count) : argument->nulls;
        for (int i = 0; before && i < loop->count; i++) result->nulls[i] = before[i] | argument->nulls[i];
    }
    return result->items;
}

bool loop_each_row(Loop *loop) {
    enum { ROWS_BETWEEN_CHECKS = 64 };
    Expr *call = loop->instruction->call;
    Job *job = loop->program->job;
    Indexes varying = {0};
    for (int i = 0; i < call->args.count; i++) {
        if (!loop->instruction->args[i]) continue;
        if (!loop_argument(loop, i)) return false;
        PUSH(loop->arena, varying, i);
    }
    Value *slots = RAW_ARRAY(loop->arena, Value, varying.count ? varying.items[varying.count - 1] + 1 : 0), value;
    Eval eval = {job, loop->arena, slots, .number = 1};
    *loop->result = vector_new(loop->arena, form_of(call->type), loop->count);
    for (int row = 0; row < loop->count; row++) {
        FOR_EACH (i, varying) slots[*i] = vector_get(&loop->args[*i], row);
        if (!expr_eval(&eval, call, &value)) return false;
        vector_put(loop->arena, loop->result, loop->count, row, &value);
        if (arena_size(loop->arena) > MOST_RESULT_BYTES) return false;
        if ((row + 1) % ROWS_BETWEEN_CHECKS == 0 && job->waiter->cancelled) return false;
    }
    return true;
}
