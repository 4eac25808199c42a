// Binds calls of functions in JavaScript and Python. A table function takes the rows on its left, in partitions.
#include "pipeline/script/function.h"
#include "sql/execute/cursor.h"

enum { BATCH_ENTRIES = 1024, BATCH_BYTES = 4 << 20 };

// The input's columns are those that are passed on, then the arguments, the partition's keys and those of its order.
typedef struct {
    Guest *guest;
    Fields types; // of the arguments
    Plan *plan;
    Rel *input;
    int passed, key_count;
    bool *is_key; // for each column that is passed on
    Exprs keys;   // until the input is made
    Ordering order;

} TableCall;

typedef struct {
    const TableCall *call;
    Rows *out;
    Arena arena;
    LIST(Value *) entries; // for each, a row of the result with the passed columns filled
} Batch;

static bool flush(Batch *batch) {
    Guest *guest = batch->call->guest;
    JsonCursor replies;
    TRY(guest_exchange(guest, &batch->arena, &replies));
    for (int i = 0; i < batch->entries.count && json_next(&replies); i++)
        for (JsonCursor rows = json_open(replies.value); json_next(&rows);) {
            Value *own = batch->entries.items[i] + batch->call->passed;
            JsonCursor cells = json_open(rows.value);
            for (int column = 0; json_next(&cells); column++)
                TRY(guest_read_value(guest, &batch->arena, column, cells.value, &own[column]));
            TRY(rows_add(batch->out, batch->entries.items[i], guest->job->error));
        }
    arena_reset(&batch->arena);
    batch->entries.count = batch->entries.capacity = 0;
    return true;
}

// A row that comes at the end of a partition has only the keys of the input's columns.
static bool add_entry(Batch *batch, const Value *input, bool ends) {
    const TableCall *call = batch->call;
    Value *row = NEW_ARRAY(&batch->arena, Value, batch->out->fields.count);
    for (int i = 0; i < call->passed; i++)
        row[i] = ends && !call->is_key[i] ? NULL_VALUE
                                          : value_copy(&batch->arena, batch->out->fields.items[i].type, input[i]);
    PUSH(&batch->arena, batch->entries, row);
    if (ends)
        guest_end_partition(call->guest);
    else
        guest_add_row(call->guest, call->types, input + call->passed);
    return (batch->entries.count < BATCH_ENTRIES && call->guest->request.size < BATCH_BYTES) || flush(batch);
}

// With nothing on its left, or in a correlated subquery, each call is a partition of one row.
static bool produce_alone(Job *job, const RowSource *source, const Value *args, Rows *out) {
    (void)job;
    TableCall alone = *(const TableCall *)source->data;
    alone.passed = 0;
    Batch batch = {&alone, out};
    bool ok = add_entry(&batch, args, false) && add_entry(&batch, args, true) && flush(&batch);
    arena_free(&batch.arena);
    return ok;
}

static bool have_same_keys(const TableCall *call, const Value *one, const Value *other) {
    for (int i = call->passed + call->types.count, end = i + call->key_count; i < end; i++)
        if (!values_equal(call->input->outputs.items[i].type, &one[i], &other[i])) return false;
    return true;
}

static bool run_partitions(Batch *batch) {
    const TableCall *call = batch->call;
    Outputs columns = call->input->outputs;
    SCOPED_PLAN_CURSOR(cursor, call->plan, call->input);
    SCOPED_ARENA(partition);
    Value *row = NEW_ARRAY(call->plan->arena, Value, columns.count), *first = NULL;
    Step step;
    while ((step = cursor_next(cursor, row)) == STEP_ROW) {
        if (!first || !have_same_keys(call, first, row)) {
            TRY(!first || add_entry(batch, first, true));
            arena_reset(&partition);
            first = NEW_ARRAY(&partition, Value, columns.count + 1);
            for (int i = 0; i < columns.count; i++) first[i] = value_copy(&partition, columns.items[i].type, row[i]);
        }
        TRY(add_entry(batch, row, false));
    }
    return step && (!first || add_entry(batch, first, true)) && flush(batch);
}

static bool produce_joined(Job *job, const RowSource *source, const Value *args, Rows *out) {
    (void)job;
    (void)args;
    Batch batch = {source->data, out};
    bool ok = run_partitions(&batch);
    batch.call->guest->request.size = 0;
    arena_free(&batch.arena);
    return ok;
}

static void absorb(Binder *b, Relation *left, Relation *right) {
    const RowSource *source = right->rel->source;
    TableCall *call = (TableCall *)source->data;
    Exprs inputs = relation_exprs(b->arena, left);
    Fields fields = relation_fields(b->arena, left);
    call->passed = inputs.count;
    call->is_key = NEW_ARRAY(b->arena, bool, inputs.count);
    for (int i = 0; i < call->passed; i++)
        call->is_key[i] = exprs_contain((Exprs){call->keys.items, call->key_count}, inputs.items[i]);
    FOR_EACH (argument, source->args) PUSH(b->arena, inputs, *argument);
    FOR_EACH (key, call->keys) PUSH(b->arena, inputs, *key);
    FOR_EACH (field, source->fields) PUSH(b->arena, fields, *field);
    Rel *rows = rel_project(&b->plan, left->rel, inputs);
    call->input = call->keys.count ? rel_passing(&b->plan, REL_SORT, rows) : rows;
    for (int i = 0; i < call->keys.count; i++)
        PUSH(b->arena, call->input->order,
             (SortKey){rel_column(&b->plan, rows, inputs.count - call->keys.count + i),
                       i < call->key_count ? (Direction){0} : direction_of(call->order.items[i - call->key_count])});
    left->rel = right->rel = rel_source(
        &b->plan,
        (RowSource){.fields = fields, .produce = produce_joined, .data = call, .concealed = source->concealed});
    int next = 0;
    FOR_EACH (column, left->columns) column->expr = rel_column(&b->plan, left->rel, next++);
    FOR_EACH (column, right->columns) column->expr = rel_column(&b->plan, left->rel, next++);
}

static bool bind_guest_table(Binder *b, Guest *guest, const Node *node, Exprs args, Relation *out) {
    const WindowSpec *over = node->modifiers->over;
    TableCall *call = NEW(b->arena, TableCall);
    *call = (TableCall){guest, .plan = &b->plan};
    FOR_EACH (argument, args) PUSH(b->arena, call->types, (Field){"", (*argument)->type});
    if (over) {
        call->key_count = over->partition.count;
        call->order = over->order;
        FOR_EACH (key, over->partition) PUSH(b->arena, call->keys, bind_scalar(b, *key, "PARTITION BY"));
        FOR_EACH (key, over->order) PUSH(b->arena, call->keys, bind_scalar(b, key->node, "ORDER BY"));
        FOR_EACH (key, call->keys) TRY(*key);
    }
    plan_obstruct(&b->plan, "a table function in JavaScript or Python", false);
    RowSource source = {.fields = guest->results,
                        .args = args,
                        .produce = produce_alone,
                        .data = call,
                        .absorb = absorb,
                        .must_absorb = over != NULL};
    *out = relation_of(b, rel_source(&b->plan, source), guest->results);
    FOR_EACH (column, out->columns) column->table = guest->definition.name;
    return true;
}

bool bind_guest(Binder *b, const Object *function, const Node *call, Exprs args, Expr **scalar, Relation *table) {
    Guest *guest = guest_of(b->job, function);
    TRY(guest);
    ids_add(b->arena, &b->plan.definitions, function->id);
    if (guest->function.flags & VOLATILE)
        plan_obstruct(&b->plan, arena_printf(b->arena, "%s, which is not IMMUTABLE", guest->definition.name), true);
    if (table) return bind_guest_table(b, guest, call, args, table);
    *scalar = expr_of(b->arena, &guest->function, guest->definition.returns, args);
    (*scalar)->at = call->at;
    return true;
}
