// The rows and the time of each operator of a statement, and GET_QUERY_OPERATOR_STATS, which shows them.
#include "base/value/json.h"
#include "session/owner.h"
#include "sql/execute/operator.h"
#include "sql/plan/print.h"

#include <inttypes.h>

enum { MOST_OPERATORS = 10000 };
enum { STEP, ID, PARENT, TYPE, TABLE, INPUT, OUTPUT, TIME, PROFILE_COLUMNS };

static void describe(const Operator *op, int64_t step, Value *row) {
    int64_t input = 0;
    FOR_EACH (beneath, op->inputs)
        input +=
            ((*beneath)->rel == op->rel ? (*beneath)->inputs.items[0] : *beneath)->rows; // past a partial aggregate
    row[STEP] = value_int(step);
    row[ID] = value_int(op->number);
    row[PARENT] = op->reader ? value_int(op->reader->number) : NULL_VALUE;
    row[TYPE] = value_string(rel_name(op->rel));
    row[TABLE] = op->rel->table ? value_int(op->rel->table->id) : NULL_VALUE;
    row[INPUT] = input ? value_int(input) : NULL_VALUE;
    row[OUTPUT] = value_int(op->rows);
    row[TIME] = value_int(MAX(op->nanoseconds, 0));
}

void profile_record(const Executor *x) {
    Profile *profile = x->job->profile;
    if (!profile || !x->operators.count || (profile->rows && profile->rows->count >= MOST_OPERATORS)) return;
    if (!profile->rows)
        profile->rows = job_rows(x->job, fields_parse(x->job->arena, "s:i i:i p:i type t:i in:i out:i time:i"));
    // Each comes after its reader, so its time is still whole when it is taken from the reader's.
    FOR_EACH (op, x->operators)
        if ((*op)->reader) (*op)->reader->nanoseconds -= (*op)->nanoseconds;
    profile->steps++;
    FOR_EACH (op, x->operators) {
        Value row[PROFILE_COLUMNS];
        describe(*op, profile->steps, row);
        profile->nanoseconds += (int64_t)row[TIME].n;
        rows_add(profile->rows, row, &(Error){0}); // a statement does not fail for its profile
    }
}

static Value object_of(Arena *arena, const char *members) {
    Text json = text_of("{}");
    json_parse(arena, text_of(arena_printf(arena, "{%s}", members)), &json, &(Error){0});
    return value_text(json);
}

static const char *member(Arena *arena, const char *name, const Value *count) {
    return count->null ? "" : arena_printf(arena, "%s: %" PRId64 ",", name, (int64_t)count->n);
}

static bool add_operator(Job *job, const PastResult *past, const Value *row, Rows *out) {
    SCOPED_ARENA(arena);
    SCOPED_BUFFER(attributes);
    const Object *table = row[TABLE].null ? NULL : object_get(&job->catalog, (int64_t)row[TABLE].n);
    if (table) {
        buffer_text(&attributes, "table_name: ");
        json_print_string(&attributes, text_of(object_full_name(&job->catalog, table)));
    }
    double time = (double)row[TIME].n;
    Value shown[] = {
        value_string(past->id),
        row[STEP],
        row[ID],
        row[PARENT].null ? NULL_VALUE : value_string(arena_printf(&arena, "[%d]", (int)row[PARENT].n)),
        row[TYPE],
        object_of(&arena, arena_printf(&arena, "%s%s", member(&arena, "input_rows", &row[INPUT]),
                                       member(&arena, "output_rows", &row[OUTPUT]))),
        object_of(&arena, arena_printf(&arena, "overall_percentage: %.3f, milliseconds: %.3f",
                                       time / (double)MAX(past->profile.nanoseconds, 1), time / MILLISECOND)),
        object_of(&arena, buffer_string(&attributes)),
    };
    return rows_add(out, shown, job->error);
}

// Even the operators above a fence are in an order that was chosen by the statistics of the rows beneath it.
static bool add_total(Job *job, const PastResult *past, Rows *out) {
    Value row[PROFILE_COLUMNS] = {[STEP] = value_int(1),
                                  [ID] = value_int(0),
                                  [PARENT] = NULL_VALUE,
                                  [TYPE] = value_string("Fence"),
                                  [TABLE] = NULL_VALUE,
                                  [INPUT] = NULL_VALUE,
                                  [OUTPUT] = value_int(past->rows->count),
                                  [TIME] = value_int(past->profile.nanoseconds)};
    return add_operator(job, past, row, out);
}

static bool produce_statistics(Job *job, const RowSource *source, const Value *args, Rows *out) {
    (void)source;
    const PastResult *past =
        args[0].null || !job_shares_session(job) ? NULL : session_result_of(job->session, args[0].text);
    if (!past)
        return FAIL(job->error, ENOENT, "GET_QUERY_OPERATOR_STATS finds no such query: a session keeps its last %d",
                    RESULTS_KEPT);
    if (past->profile.concealed) return add_total(job, past, out);
    if (!past->profile.rows) return true;
    SCOPED_CURSOR(cursor, past->profile.rows);
    Value row[PROFILE_COLUMNS];
    Step step;
    while ((step = row_cursor_next(&cursor, row, job->error)) == STEP_ROW) TRY(add_operator(job, past, row, out));
    return step == STEP_END;
}

static const Function FUNCTIONS[] = {
    {"GET_QUERY_OPERATOR_STATS", "QUERY_ID",
     .columns = "QUERY_ID STEP_ID:i OPERATOR_ID:i PARENT_OPERATORS:a OPERATOR_TYPE OPERATOR_STATISTICS:v "
                "EXECUTION_TIME_BREAKDOWN:v OPERATOR_ATTRIBUTES:v",
     .produce = produce_statistics},
};
IMPURE_FAMILY(PROFILE_FUNCTIONS, "Table functions", FUNCTIONS);
