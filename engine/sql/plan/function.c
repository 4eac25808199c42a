// The registry of functions, and the evaluator.
#include "sql/plan/function.h"

void functions_register(Map *registry, const FunctionFamily *family) {
    for (const Function *function = family->functions; function < family->functions + family->count; function++)
        for (const char *name = function->names, *end; *name; name = *end ? end + 1 : end) {
            end = strchrnul(name, ',');
            Text key = {name, (size_t)(end - name)};
            Overload **link = (Overload **)map_slot(registry, key);
            while (*link) link = &(*link)->next;
            *link = memory_alloc(sizeof **link + key.size + 1);
            **link = (Overload){memcpy(*link + 1, key.data, key.size), function, family->impure, family->portable};
        }
}

atomic_llong *function_counter(const Job *job, const char *name) {
    if (!job->firn->counts_calls) return NULL;
    Overload *first = map_get(&job->firn->functions, text_of(name));
    return &first->calls;
}

static void overloads_free(void *first) {
    for (Overload *overload = first, *next; overload; overload = next) {
        next = overload->next;
        free(overload);
    }
}

void functions_free(Map *registry) {
    map_free_with(registry, overloads_free);
}

const char *function_name(Arena *arena, const Function *function) {
    return arena_bytes(arena, function->names, strcspn(function->names, ","));
}

const Collation *call_collation(const Call *call) {
    Type winner = {0};
    for (int i = 0; i < call->count; i++) type_merge_collation(&winner, call_type(call, i));
    return type_collation(winner);
}

bool call_check_size(Call *call, Int128 size) {
    return size <= LONGEST_VALUE ||
           FAIL(call->job->error, EFBIG, "the result is longer than the limit of %d bytes", LONGEST_VALUE);
}

bool give_buffer(Call *call, const Buffer *buffer) {
    return call_check_size(call, buffer->size) && give_text(call, text_copy(call->arena, text_in(buffer)));
}

static bool run_as_owner(Call *call) {
    Job *job = call->job;
    Authority caller = job->current;
    job->current = *call->expr->authority;
    bool ok = call->expr->function->run(call);
    job->current = caller;
    return ok;
}

static bool eval_call(const Eval *eval, Expr *expr, Value *out) {
    const Function *function = expr->function;
    Value few[4];
    Call call = {eval, eval->job, eval->arena, expr, few, expr->args.count, function->tag, out};
    if (!(function->flags & LAZY)) {
        if (call.count > COUNT_OF(few)) call.args = NEW_ARRAY(eval->arena, Value, call.count);
        for (int i = 0; i < call.count; i++) {
            Expr *argument = expr->args.items[i];
            if (argument->kind == EXPR_COLUMN)
                call.args[i] = eval->slots[argument->column];
            else if (argument->kind == EXPR_CONSTANT)
                call.args[i] = argument->value;
            else
                TRY(expr_eval(eval, argument, &call.args[i]));
            if (call.args[i].null && !(function->flags & TAKES_NULL)) return give_null(&call);
        }
    }
    if (expr->authority ? run_as_owner(&call) : function->run(&call)) {
        count_call(expr->counter);
        return true;
    }
    if (expr->name) error_prefix(eval->job->error, "column %s: ", expr->name);
    return expr_blame(eval->job, expr);
}

// A call's result is kept if another expression shares it.
static bool eval_once(const Eval *eval, Expr *expr, Value *out) {
    if (expr->evaluation != eval->number) {
        TRY(eval_call(eval, expr, out));
        expr->value = *out;
        expr->evaluation = eval->number;
    }
    *out = expr->value;
    return true;
}

static bool eval_numbered(const Eval *eval, Expr *expr, Value *out) {
    Eval numbered = *eval;
    numbered.number = ++eval->job->evaluations;
    return eval_call(&numbered, expr, out);
}

bool expr_eval(const Eval *eval, Expr *expr, Value *out) {
    if (expr->kind == EXPR_CALL)
        return (!eval->number ? eval_numbered : expr->shared ? eval_once : eval_call)(eval, expr, out);
    if (expr->query) return eval->subquery(eval, expr, out);
    *out = expr->kind == EXPR_CONSTANT ? expr->value : eval->slots[expr->column];
    return true;
}

int expr_attempt(const Eval *eval, Expr *expr, Value *out) {
    if (expr->kind == EXPR_COLUMN) {
        *out = eval->slots[expr->column];
        return 0;
    }
    Error *error = eval->job->error, own;
    own.code = 0;
    eval->job->error = &own;
    bool ok = expr_eval(eval, expr, out);
    eval->job->error = error;
    return ok ? 0 : own.code;
}

Value aggregate_of_nothing(Job *job, Arena *arena, Expr *call) {
    Value result = NULL_VALUE;
    call->function->finish(
        &(Call){.job = job, .arena = arena, .expr = call, .tag = call->function->tag, .result = &result},
        &(Accumulator){0});
    return result;
}

bool aggregate_depends_on_order(const Expr *call) {
    if (is_extreme(call)) return type_has_spellings(call->type);
    return !(call->function->flags & ORDERLESS);
}

bool rel_depends_on_order(const Rel *rel) {
    if (rel->limit >= 0 || rel->offset) return true;
    int key_count = rel->kind == REL_DISTINCT ? rel->outputs.count : rel->key_count;
    for (int i = 0; i < rel->outputs.count; i++) {
        const Expr *expr = rel->outputs.items[i].expr;
        if (i < key_count && type_has_spellings(rel->outputs.items[i].type)) return true;
        if (expr && expr->kind == EXPR_WINDOW) return true;
        if (expr && expr->kind == EXPR_AGGREGATE && aggregate_depends_on_order(expr)) return true;
    }
    return false;
}

DatePart date_part_find(Text name) {
    static const char *const names[PART_COUNT] = {"year y yy yyy yyyy yr years yrs",
                                                  "quarter q qtr qtrs quarters",
                                                  "month mm mon mons months",
                                                  "week w wk weekofyear woy wy weeks",
                                                  "day d dd days dayofmonth",
                                                  "hour h hh hr hours hrs",
                                                  "minute m mi min minutes mins",
                                                  "second s sec seconds secs",
                                                  "millisecond ms msec milliseconds",
                                                  "microsecond us usec microseconds",
                                                  "nanosecond ns nsec nanosec nsecond nanoseconds nanosecs nseconds",
                                                  "dayofweek weekday dow dw",
                                                  "dayofweekiso dayofweek_iso weekday_iso dow_iso dw_iso",
                                                  "dayofyear yearday doy dy",
                                                  "weekiso week_iso weekofyeariso weekofyear_iso",
                                                  "yearofweek",
                                                  "yearofweekiso",
                                                  "epoch_second epoch epoch_seconds",
                                                  "epoch_millisecond epoch_milliseconds",
                                                  "epoch_microsecond epoch_microseconds",
                                                  "epoch_nanosecond epoch_nanoseconds",
                                                  "timezone_hour tzh",
                                                  "timezone_minute tzm"};
    DatePart part = 0;
    while (part < PART_COUNT && word_index(names[part], name) < 0) part++;
    return part;
}

bool give_array(Call *c, Texts elements) {
    SCOPED_BUFFER(out);
    json_add_array(&out, elements.items, elements.count);
    return json_check_depth(text_in(&out), c->job->error) && give_buffer(c, &out);
}

Text call_json(const Call *c, int index) {
    SCOPED_BUFFER(json);
    json_add_value(&json, call_type(c, index), &c->args[index], c->job->zone);
    return text_copy(c->arena, text_in(&json));
}

bool give_object(Call *c, JsonMembers members) {
    SCOPED_BUFFER(out);
    return json_add_object(&out, members, c->job->error) && json_check_depth(text_in(&out), c->job->error) &&
           give_buffer(c, &out);
}

bool call_or_null(Call *c, bool (*run)(Call *call)) {
    Error ignored, *error = c->job->error;
    c->job->error = &ignored;
    bool ok = run(c);
    c->job->error = error;
    return ok || give_null(c);
}

bool number_overflow(Call *c) {
    error_set(c->job->error, EINVAL, NOWHERE, "the result is out of range for %s", TYPE_NAME(c->expr->type));
    c->job->error->sql_code = SQL_OUT_OF_RANGE;
    return false;
}
