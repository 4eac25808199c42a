// SQL functions and operators. Each is a row in a table; rows with the same name are overloads.
//
// Only the job's thread may call, but for the portable functions of a program (sql/plan/program.h).
#pragma once

#include "base/value/cast.h"
#include "base/value/equality.h"
#include "base/value/json.h"
#include "base/value/type_detail.h"
#include "sql/plan/plan.h"

typedef struct Binder Binder;
typedef struct Loop Loop; // sql/plan/program.h

typedef struct Eval {
    Job *job;
    Arena *arena; // for the text of results
    const Value *slots;
    int64_t number; // results are kept under it; 0 gets a new one
    // For the executor, whose slots are the columns.
    bool (*subquery)(const struct Eval *eval, Expr *expr, Value *out);
    void *executor;
} Eval;

bool expr_eval(const Eval *eval, Expr *expr, Value *out);
int expr_attempt(const Eval *eval, Expr *expr, Value *out); // gives the errno that it failed with, or 0, and no error

// A call being evaluated.
typedef struct {
    const Eval *eval;
    Job *job;
    Arena *arena;
    Expr *expr;
    Value *args; // not filled for a LAZY function
    int count, tag;
    Value *result;
} Call;

// The part of an aggregate's state that has a fixed size.
#define SUMMARY_MEMBERS                                                                                                \
    int64_t count;                                                                                                     \
    Value first, second;                                                                                               \
    double sums[5]
typedef struct {
    SUMMARY_MEMBERS;
} Summary;

// An aggregate's state; it starts zeroed.
typedef struct {
    union {
        struct {
            SUMMARY_MEMBERS;
        };
        Summary summary;
    };
    Buffer buffer, other;
    Arena arena;
    LIST(Value) values;
} Accumulator;

enum {
    TAKES_NULL = 1, // otherwise a NULL argument gives NULL, and an aggregate skips the row
    LAZY = 2,       // evaluates its own arguments
    VOLATILE = 4,   // may differ from call to call
    WRITES = 8,     // changes the store
    INTERNAL = 16,  // made by the binder or the parser, and not listed
    WINDOW_ONLY = 32,
    ORDERED = 64,       // takes WITHIN GROUP
    IS_VIEW = 128,      // a table function that is named like a table
    CLOCKED = 256,      // gives the time
    NEVER_FAILS = 512,  // so it may be called for rows that the query would have left out
    SMALL_STATE = 1024, // an aggregate that keeps only `count` and `first`
    TAKES_LAMBDA = 2048,
    NO_COLLATION = 4096,     // it would have to heed one, and cannot
    TAKES_TUPLE = 8192,      // its first argument may be several in parentheses, which come as an array
    OF_READER = 1 << 14,     // it tells only who is asking
    PORTABLE = 1 << 15,      // as the functions of a portable family are
    EXACT_SUM = 1 << 16,     // an aggregate whose `first` is the sum of its NUMBERs
    COUNTS_TRUTHS = 1 << 17, // an aggregate whose `count` is of the rows where its argument is true
    ORDERLESS = 1 << 18,     // an aggregate whose result is the same for its rows in any order
    DEFINES = 1 << 19,       // it WRITES more than rows, and so needs the write lock
    HAS_EFFECTS = 1 << 20,   // it does more than give a value, so a reader must not set it off unawares
};

// Identifies the operators and aggregates whose meaning the optimiser and the executor know. Others have OP_NONE.
typedef enum {
    OP_NONE,
    OP_AND,
    OP_OR,
    OP_NOT,
    OP_IS_NULL,
    OP_IN,
    OP_SAME,
    OP_EQUAL,
    OP_UNEQUAL,
    OP_LESS,
    OP_AT_MOST,
    OP_GREATER,
    OP_AT_LEAST,
    OP_ADD,
    OP_SUBTRACT,
    OP_MULTIPLY,
    OP_MODULO,
    OP_CAST,
    OP_COUNT,
    OP_MIN,
    OP_MAX,
} Opcode;

// Tags that several families use. A function's tag tells it apart from the others that share its code.
enum { SMALLEST = -1, FIRST_SEEN = 0, LARGEST = 1 }; // each is the sign of the comparison that wins
enum { BIT_AND = 1, BIT_OR, BIT_XOR, BIT_NOT, SHIFT_LEFT, SHIFT_RIGHT, COUNT_TRUE };
enum { COUNTS_ROWS, COUNTS_IF_TRUE }; // COUNT and COUNT_IF

// The tags of the window functions that are not aggregates.
typedef enum {
    WINDOW_ROW_NUMBER,
    WINDOW_RANK,
    WINDOW_DENSE_RANK,
    WINDOW_PERCENT_RANK,
    WINDOW_CUME_DIST,
    WINDOW_NTILE,
    WINDOW_LAG,
    WINDOW_LEAD,
    WINDOW_FIRST_VALUE,
    WINDOW_LAST_VALUE,
    WINDOW_NTH_VALUE,
} WindowKind;

// A signature is the arguments, '>', and the result. '[' starts the optional arguments and '*' repeats the last.
//
//   s VARCHAR    x BINARY   b BOOLEAN   f FLOAT   i a whole number   n NUMBER, as it is
//   d DATE       T TIME     t any date, time or timestamp (as a result, TIMESTAMP_NTZ)   l, z TIMESTAMP_LTZ, _TZ
//   v VARIANT    a ARRAY    o OBJECT    m MAP    V VECTOR    D DECFLOAT    p a date part    ? anything, as it is
//   c all these arguments, and the result, have one type    k all these are compared with each other
//   I (a result) a count    1, 2 (a result) the type of that argument
//
// A table function's signature names its parameters, as fields_parse() reads them, and `columns` its result.
struct Function {
    const char *names; // with commas between
    const char *signature;
    bool (*run)(Call *call);
    unsigned flags;
    int tag;
    bool (*resolve)(Binder *binder, Expr *call); // adjusts the arguments and the type after the signature has
    Opcode opcode;

    bool (*step)(Call *call, Accumulator *state); // an aggregate's; `finish` may be called after each
    bool (*finish)(Call *call, Accumulator *state);

    // Either of these lets a frame slide in constant time. The first adds the summary of later rows, where neither is
    // empty. The second takes back the first row that was stepped.
    bool (*merge)(Call *call, Summary *summary, const Summary *later);
    bool (*retract)(Call *call, Accumulator *state);
    const char *parameters; // the names of a scalar function's, if a call may give them
    const char *columns;
    bool (*produce)(Job *job, const RowSource *source, const Value *args, Rows *out);
    // If set, many calls cost less at once. `args` has those of each in turn, and the results' text is in the arena.
    bool (*run_batch)(const Expr *call, Arena *arena, const Value *args, int count, Value *results);
    bool (*loop)(Loop *loop);
};

typedef struct {
    const char *title;
    const Function *functions;
    int count;
    bool impure; // its functions read the session or the catalog
    // Unless they are VOLATILE, its functions may run on any thread, and for rows that do not need them. Of the job,
    // they use only its time, its zone and its session's parameters.
    bool portable;

} FunctionFamily;

#define FUNCTION_FAMILY(name, title, rows) const FunctionFamily name = {title, rows, COUNT_OF(rows), false}

#define PORTABLE_FAMILY(name, title, rows) const FunctionFamily name = {title, rows, COUNT_OF(rows), false, true}
#define IMPURE_FAMILY(name, title, rows) const FunctionFamily name = {title, rows, COUNT_OF(rows), true}

extern const FunctionFamily LOGIC_FUNCTIONS, NUMBER_FUNCTIONS, STRING_FUNCTIONS, PATTERN_FUNCTIONS, DATE_FUNCTIONS,
    CONVERSION_FUNCTIONS, JSON_FUNCTIONS, ARRAY_FUNCTIONS, HASH_FUNCTIONS, KEY_FUNCTIONS, CONTEXT_FUNCTIONS,
    AGGREGATE_FUNCTIONS, COLLECTING_FUNCTIONS, WINDOW_FUNCTIONS, TABLE_FUNCTIONS, PROFILE_FUNCTIONS, LAMBDA_FUNCTIONS,
    DECFLOAT_FUNCTIONS, COLLATION_FUNCTIONS, SIMILARITY_FUNCTIONS, NETWORK_FUNCTIONS, MAP_FUNCTIONS, VECTOR_FUNCTIONS,
    XML_FUNCTIONS, CIPHER_FUNCTIONS, COMPRESSION_FUNCTIONS, SKETCH_FUNCTIONS, BITMAP_FUNCTIONS, ROLE_FUNCTIONS,
    STRUCTURED_FUNCTIONS;

typedef struct Overload {
    const char *name;
    const Function *function;
    bool impure, portable;
    struct Overload *next;
    atomic_llong calls; // the first of a name counts for them all
} Overload;

void functions_register(Map *registry, const FunctionFamily *family);
void functions_free(Map *registry);
static inline const Overload *functions_find(const Job *job, const char *name) {
    return map_get(&job->firn->functions, text_of(name));
}

// With -o count_calls, `metrics` tells how often each name has run, which is how the tests know that none is left out.
// The binder gives each call its counter, and that is NULL without the option. A scalar function counts when it has
// given a value or a vector, and a table function when it has given its rows. The binder counts the rest itself:
// aggregates, window functions, and those whose work it does.
atomic_llong *function_counter(const Job *job, const char *name);

const char *function_name(Arena *arena, const Function *function);
bool function_takes_part(const Function *function, int index); // whether that argument is a date part

static inline bool expr_is(const Expr *expr, Opcode opcode) {
    return expr->kind == EXPR_CALL && expr->function->opcode == opcode;
}

static inline bool expr_is_equality(const Expr *expr) {
    return expr_is(expr, OP_EQUAL) || expr_is(expr, OP_SAME);
}
static inline bool expr_is_ordering(const Expr *expr) {
    return expr->kind == EXPR_CALL && ONE_OF(expr->function->opcode, OP_LESS, OP_AT_MOST, OP_GREATER, OP_AT_LEAST);
}
// Whether an ordering asks for that argument to be the smaller.
static inline bool ordering_wants_smaller(const Expr *ordering, int argument) {
    return ONE_OF(ordering->function->opcode, OP_LESS, OP_AT_MOST) == !argument;
}
static inline bool has_small_state(const Expr *aggregate) {
    return (aggregate->function->flags & SMALL_STATE) && !aggregate->details->within;
}
static inline bool is_count(const Expr *aggregate) {
    return aggregate->function->opcode == OP_COUNT || (aggregate->function->flags & COUNTS_TRUTHS);
}
static inline bool is_extreme(const Expr *aggregate) {
    return ONE_OF(aggregate->function->opcode, OP_MIN, OP_MAX);
}
bool aggregate_depends_on_order(const Expr *call);              // of the rows that it is given
bool rel_depends_on_order(const Rel *rel);                      // its input's order can change which rows it gives
Value aggregate_of_nothing(Job *job, Arena *arena, Expr *call); // its result for no rows

// A table function's argument as an engine time.
static inline int64_t time_or(const Value *time, int64_t fallback) {
    return time->null ? fallback : (int64_t)MAX(MIN(time->n, CLOCK_LIMIT), 0);
}

// For the bodies of functions.
static inline Type call_type(const Call *call, int index) {
    return call->expr->args.items[index]->type;
}
// The collation that wins among its arguments, or NULL.
const Collation *call_collation(const Call *call);
static inline Conversion call_conversion(const Call *call) {
    return (Conversion){call->arena, call->job->zone, call->job->error};
}
static inline bool call_argument(const Call *call, int index, Value *out) {
    return expr_eval(call->eval, call->expr->args.items[index], out);
}

// An `i` argument held within 62 bits, or `fallback` if it was left out.
static inline int64_t call_int(const Call *call, int index, int64_t fallback) {
    const int64_t limit = INT64_MAX / 2;
    return index < call->count ? (int64_t)MAX(MIN(call->args[index].n, limit), -limit) : fallback;
}
static inline Text call_text(const Call *call, int index, const char *fallback) {
    return index < call->count ? call->args[index].text : text_of(fallback);
}

static inline bool give(Call *call, Value value) {
    *call->result = value;
    return true;
}
static inline bool give_int(Call *call, Int128 n) {
    return give(call, value_int(n));
}
static inline bool give_real(Call *call, double real) {
    return give(call, value_real(real));
}
static inline bool give_text(Call *call, Text text) {
    return give(call, value_text(text));
}
static inline bool give_null(Call *call) {
    return give(call, NULL_VALUE);
}
bool give_buffer(Call *call, const Buffer *buffer); // copies it
bool call_check_size(Call *call, Int128 size);

#define CALL_FAIL(call, ...) FAIL((call)->job->error, EINVAL, __VA_ARGS__)

typedef enum {
    PART_YEAR,
    PART_QUARTER,
    PART_MONTH,
    PART_WEEK,
    PART_DAY,
    PART_HOUR,
    PART_MINUTE,
    PART_SECOND,
    PART_MILLISECOND,
    PART_MICROSECOND,
    PART_NANOSECOND,
    PART_DAY_OF_WEEK,
    PART_DAY_OF_WEEK_ISO,
    PART_DAY_OF_YEAR,
    PART_WEEK_ISO,
    PART_YEAR_OF_WEEK,
    PART_YEAR_OF_WEEK_ISO,
    PART_EPOCH_SECOND,
    PART_EPOCH_MILLISECOND,
    PART_EPOCH_MICROSECOND,
    PART_EPOCH_NANOSECOND,
    PART_ZONE_HOUR,
    PART_ZONE_MINUTE,
    PART_COUNT,
} DatePart;

DatePart date_part_find(Text name); // PART_COUNT if it is none

// Snowflake's format models for numbers.
bool number_format(Buffer *out, Text format, Text numeral, Error *error);
bool number_unformat(Buffer *out, Text format, Text text, Error *error); // leaves a plain numeral

// Shared between the families.
bool number_overflow(Call *call);
bool number_divided_by_zero(Call *call);
bool call_rounding(Call *call, Rounding *out); // its tag, unless a third argument names another
bool call_check_utf8(Call *call, Text bytes);
bool call_or_null(Call *call, bool (*run)(Call *call));           // gives NULL where `run` fails
void values_sort(Value *values, int count, int width, Type type); // runs of `width` values, by the first of each
Texts call_elements(const Call *call, Text array);
bool give_object(Call *call, JsonMembers members);
bool give_structured(Call *call); // casts the parts of the result that has been given to their types
bool resolve_precision(Binder *b, Expr *call, int first); // a NUMBER's, and its scale, from argument `first` on
int64_t values_hash(const Call *call);
bool binary_encode(Call *call, Text format, Text bytes, Buffer *out);
bool binary_decode(Call *call, Text format, Text text, Text *out);
Texts text_split(Arena *arena, Text text, Text separator, bool tokens); // tokens: at any of its characters, none empty
Text call_json(const Call *call, int index);
bool give_json(Call *call, Text json); // undefined gives NULL
bool give_array(Call *call, Texts elements);
bool json_follow(Text *json, Text path, Error *error); // leaves undefined where the path leads nowhere
