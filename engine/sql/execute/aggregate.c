// GROUP BY and DISTINCT by hashing, for the aggregates whose state is small.
//
// Once the memory limit is reached, the groups in memory go on, and rows of any other group are dealt out to scratch
// files by their hash. Each file is then a pass of its own. The values that a DISTINCT has seen overflow in the same
// way.
#include "sql/execute/operator.h"
#include "value/key.h"

#include <stdlib.h>
#include <xxhash.h>

enum { FAN_OUT = 16 };

typedef struct {
    Value first;
    int64_t count;
    size_t room; // for the text of `first`, where it is
} State;

typedef struct {
    Text keys; // encoded as a row
    State states[];
} Group;

// Rows that did not fit, and those of them that are still to be read.
typedef struct {
    Rows *parts[FAN_OUT];
    LIST(Rows *) waiting;
    uint64_t pass;
} Overflow;

typedef struct {
    Call call;
    HashTable seen; // for DISTINCT: a group's address and the arguments
    Fields fields;  // of the same, as a row. It is `call.args`, from one place before.
    Overflow overflow;
} Aggregation;

typedef struct {
    Operator base;
    Layout input, keys;
    LIST(Aggregation) calls;
    HashTable groups;
    HashTable *wanted; // by narrowing
    Overflow overflow;
    Accumulator accumulator;
    Buffer key, order; // `order` has the entries of `groups`, as they are to be given
    size_t given;
} Aggregate;

bool aggregate_is_hashed(const Rel *rel) {
    bool distinct = false;
    for (int i = rel->key_count; i < rel->outputs.count; i++) {
        const Expr *call = rel->outputs.items[i].expr;
        TRY((call->function->flags & SMALL_STATE) && !call->details->within);
        distinct |= call->details->distinct;
    }
    return rel->key_count || distinct || !rel->inputs.items[0]->table; // else SQLite need hand over no rows
}

static bool overflow_add(Aggregate *a, Overflow *o, Fields fields, const Value *row) {
    Job *job = a->base.executor->job;
    Rows **part = &o->parts[XXH3_64bits_withSeed(text_in(&a->key).data, a->key.size, o->pass + 1) % FAN_OUT];
    if (!*part) PUSH(&a->base.executor->arena, o->waiting, *part = job_rows(job, fields));
    return rows_add(*part, row, job->error);
}

// Starts the next pass, and gives the caller its rows; or NULL.
static Rows *overflow_next(Overflow *o) {
    memset(o->parts, 0, sizeof o->parts);
    o->pass++;
    return o->waiting.count ? o->waiting.items[--o->waiting.count] : NULL;
}

static void overflow_free(Overflow *o) {
    FOR_EACH (rows, o->waiting) rows_release(*rows);
}

// A table stays full once it is, so nothing is both in it and in a scratch file.
static bool is_full(const Aggregate *a, const HashTable *table) {
    return table->count && hash_memory(table) > a->base.executor->memory_limit;
}

static bool step(Aggregate *a, Call *call, State *state) {
    Accumulator *accumulator = &a->accumulator;
    accumulator->count = state->count, accumulator->first = state->first;
    TRY(call->expr->function->step(call, accumulator) || error_locate(call->job->error, call->expr->at));
    state->count = accumulator->count;
    Text text = accumulator->first.text;
    if (type_holds_text(call->expr->type) && !accumulator->first.null && text.data != state->first.text.data) {
        char *room = (char *)state->first.text.data;
        if (text.size >= state->room)
            room = arena_alloc(&a->groups.arena, state->room = MAX(2 * state->room, text.size + 1));
        accumulator->first.text.data = memcpy(room, text.data, text.size);
    }
    state->first = accumulator->first;
    return true;
}

static bool step_distinct(Aggregate *a, Aggregation *aggregation, State *state) {
    Call *call = &aggregation->call;
    Value *row = call->args - 1;
    row[0] = value_int((intptr_t)state);
    a->key.size = 0;
    for (int i = 0; i <= call->count; i++) key_encode(&a->key, aggregation->fields.items[i].type, &row[i]);
    if (!is_full(a, &aggregation->seen)) return !hash_add(&aggregation->seen, text_in(&a->key)) || step(a, call, state);
    return hash_find(&aggregation->seen, text_in(&a->key)) ||
           overflow_add(a, &aggregation->overflow, aggregation->fields, row);
}

static bool finish_distinct(Aggregate *a, Aggregation *aggregation) {
    Executor *x = a->base.executor;
    Value *row = aggregation->call.args - 1;
    for (;;) {
        hash_clear(&aggregation->seen);
        SCOPED_ROWS(rows, overflow_next(&aggregation->overflow));
        if (!rows) return true;
        SCOPED_CURSOR(cursor, rows);
        Step read;
        while ((read = row_cursor_next(&cursor, row, x->job->error)) == STEP_ROW)
            TRY(executor_tick(x) &&
                step_distinct(a, aggregation, (State *)(intptr_t)row[0].n)); // NOLINT(performance-no-int-to-ptr)
        TRY(read);
    }
}

static bool feed(Aggregate *a, Aggregation *aggregation, State *state) {
    Call *call = &aggregation->call;
    const Expr *expr = call->expr;
    for (int i = 0; i < call->count; i++) {
        const Expr *argument = expr->args.items[i];
        call->args[i] = argument->kind == EXPR_COLUMN ? a->input.slots[argument->column] : argument->value;
        if (call->args[i].null && !(expr->function->flags & TAKES_NULL)) return true;
    }
    return expr->details->distinct ? step_distinct(a, aggregation, state) : step(a, call, state);
}

static Text encode_slots(Aggregate *a, Expr *const *columns, int count) {
    a->key.size = 0;
    for (int i = 0; i < count; i++) key_encode(&a->key, columns[i]->type, &a->input.slots[columns[i]->column]);
    return text_in(&a->key);
}

static bool is_wanted(Aggregate *a) {
    for (int i = 0; i < a->base.narrowings.count; i++) {
        Exprs columns = a->base.narrowings.items[i].columns;
        TRY(hash_find(&a->wanted[i], encode_slots(a, columns.items, columns.count)));
    }
    return true;
}

// The group of the row in the slots, or NULL if there is no room for it.
static Group *find_group(Aggregate *a) {
    const Output *keys = a->base.rel->outputs.items;
    a->key.size = 0;
    for (int i = 0; i < a->keys.fields.count; i++)
        key_encode(&a->key, keys[i].type, &a->input.slots[keys[i].expr->column]);
    HashEntry *entry = a->groups.last; // a group's rows often come together
    if (!entry || !text_equal(hash_key(&a->groups, entry), text_in(&a->key)))
        entry = hash_find(&a->groups, text_in(&a->key));
    if (entry || is_full(a, &a->groups)) return entry ? (void *)entry->record : NULL;

    Group *group = (void *)hash_enter(&a->groups, text_in(&a->key), &(bool){false})->record;
    for (int i = 0; i < a->keys.fields.count; i++) a->keys.row[i] = a->input.slots[keys[i].expr->column];
    a->key.size = 0;
    row_encode(&a->key, a->keys.fields, a->keys.row);
    group->keys = text_copy(&a->groups.arena, text_in(&a->key));
    return group;
}

static bool add_row(Aggregate *a) {
    if (!is_wanted(a)) return true;
    Group *group = find_group(a);
    if (!group) return overflow_add(a, &a->overflow, a->input.fields, layout_gather(&a->input));
    for (int i = 0; i < a->calls.count; i++) TRY(feed(a, &a->calls.items[i], &group->states[i]));
    return true;
}

static int compare_groups(const void *one, const void *other, void *table) {
    return text_compare(hash_key(table, *(HashEntry *const *)one), hash_key(table, *(HashEntry *const *)other));
}

// Groups `rows`, or the input if that is NULL.
static bool run_pass(Aggregate *a, const Rows *rows) {
    Operator *op = &a->base;
    SCOPED_CURSOR(cursor, rows);
    hash_clear(&a->groups);
    if (!op->rel->key_count) find_group(a);
    Step read;
    while ((read = rows ? layout_read(&a->input, &cursor, op->executor) : operator_next(op->inputs.items[0])) ==
           STEP_ROW)
        TRY(add_row(a));
    TRY(read);
    FOR_EACH (aggregation, a->calls) TRY(finish_distinct(a, aggregation));

    bool in_order = true;
    a->order.size = a->given = 0;
    for (HashEntry *entry = a->groups.first; entry; entry = entry->next) {
        buffer_add(&a->order, &entry, sizeof(HashEntry *));
        in_order =
            in_order && (!op->rel->sorted || !entry->next || compare_groups(&entry, &entry->next, &a->groups) < 0);
    }
    if (!in_order) qsort_r(a->order.data, a->groups.count, sizeof(HashEntry *), compare_groups, &a->groups);
    return true;
}

static bool start_aggregate(Operator *op) {
    Aggregate *a = (Aggregate *)op;
    Executor *x = op->executor;
    const Rel *rel = op->rel;
    a->input = layout_of(x, rel->inputs.items[0]->live);
    a->keys = layout_of(x, (Outputs){rel->outputs.items, rel->key_count});
    for (int i = rel->key_count; i < rel->outputs.count; i++) {
        Expr *expr = rel->outputs.items[i].expr;
        Value *row = NEW_ARRAY(&x->arena, Value, 1 + expr->details->own);
        Aggregation aggregation = {{NULL, x->job, &op->scratch, expr, row + 1, expr->details->own, expr->function->tag,
                                    &x->slots[rel->outputs.items[i].id]}};
        PUSH(&x->arena, aggregation.fields, (Field){"", type_of(TYPE_NUMBER)});
        FOR_EACH (argument, expr->args) PUSH(&x->arena, aggregation.fields, (Field){"", (*argument)->type});
        PUSH(&x->arena, a->calls, aggregation);
    }
    a->groups.record_size = sizeof(Group) + sizeof(State) * (size_t)a->calls.count;
    a->wanted = NEW_ARRAY(&x->arena, HashTable, op->narrowings.count);
    for (int i = 0; i < op->narrowings.count; i++)
        TRY(narrowing_collect(x, &op->narrowings.items[i], &a->wanted[i], NULL));
    return run_pass(a, NULL);
}

static Step next_group(Operator *op) {
    Aggregate *a = (Aggregate *)op;
    while (a->given == a->groups.count) {
        SCOPED_ROWS(rows, overflow_next(&a->overflow));
        if (!rows) return STEP_END;
        TRY(run_pass(a, rows));
    }
    const Group *group = (void *)((HashEntry **)(void *)a->order.data)[a->given++]->record;
    row_decode(group->keys, a->keys.fields, a->keys.row);
    layout_scatter(&a->keys);
    for (int i = 0; i < a->calls.count; i++) {
        Call *call = &a->calls.items[i].call;
        a->accumulator.count = group->states[i].count, a->accumulator.first = group->states[i].first;
        TRY(call->expr->function->finish(call, &a->accumulator) || error_locate(call->job->error, call->expr->at));
    }
    return STEP_ROW;
}

static void close_aggregate(Operator *op) {
    Aggregate *a = (Aggregate *)op;
    FOR_EACH (aggregation, a->calls) hash_clear(&aggregation->seen), overflow_free(&aggregation->overflow);
    for (int i = 0; i < op->narrowings.count; i++) hash_clear(&a->wanted[i]);
    hash_clear(&a->groups);
    overflow_free(&a->overflow);
    buffer_free(&a->accumulator.buffer);
    buffer_free(&a->key);
    buffer_free(&a->order);
}

const OperatorClass AGGREGATE_OPERATOR = {sizeof(Aggregate), start_aggregate, next_group, close_aggregate};
