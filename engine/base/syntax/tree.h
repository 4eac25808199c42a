// Expressions and queries as they were written. All of a tree lives in the arena that it was parsed into.
#pragma once

#include "base/error.h"
#include "base/value/value.h"

typedef struct Node Node;
typedef struct Query Query;
typedef struct From From;
typedef LIST(Node *) Nodes;
typedef LIST(Nodes) NodeRows;

// Up to database.schema.object.column. The empty middle part of db..table is PUBLIC.
typedef struct {
    TextList parts;
    Position at;
} Name;
typedef LIST(Name) Names;

static inline const char *name_last(Name name) {
    return name.parts.count ? name.parts.items[name.parts.count - 1] : "";
}

typedef enum {
    NODE_LITERAL,    // type, value
    NODE_NAME,       // name
    NODE_POSITION,   // $2 or t.$2: value.n, and the table in name
    NODE_VARIABLE,   // $word
    NODE_BIND,       // :word; ? and :1 have their number as the word
    NODE_CALL,       // word(args); operators too, under their own spelling
    NODE_CAST,       // args[0] to type; word is CAST or TRY_CAST
    NODE_SUBQUERY,   // query
    NODE_EXISTS,     // query
    NODE_QUANTIFIED, // args word ANY (query), which is also IN
    NODE_STAR,       // name.*
    NODE_INTERVAL,   // value.text
    NODE_TUPLE,      // (args)
    NODE_LAMBDA,     // the parameters of its modifiers -> args[0]
    NODE_DEFAULT,
} NodeKind;

typedef enum { NULLS_DEFAULT, NULLS_FIRST, NULLS_LAST } NullOrder;

typedef struct {
    Node *node;
    bool descending;
    NullOrder nulls;
} OrderItem;
typedef LIST(OrderItem) Ordering;

typedef enum { BOUND_START, BOUND_PRECEDING, BOUND_CURRENT, BOUND_FOLLOWING, BOUND_END } BoundKind;

typedef struct {
    BoundKind kind;
    Node *distance;
} FrameBound;

typedef struct {
    Nodes partition;
    Ordering order;
    bool has_frame, range;
    FrameBound start, end;
} WindowSpec;

typedef struct {
    Node *node;
    const char *alias;
} SelectItem;
typedef LIST(SelectItem) SelectItems;

// What few calls and stars have.
typedef struct {
    TextList labels; // for each argument, its name in `name => value` or NULL; empty if none has one
    bool distinct, ignore_nulls, from_last;
    Ordering within_group;
    WindowSpec *over;
    TextList excluded;
    SelectItems replaced, renamed;
    const char *ilike;
    Fields parameters; // of a lambda; a type that was left out is TYPE_NULL
} Modifiers;

struct Node {
    NodeKind kind;
    int height;
    bool repeated; // it stands more than once beneath a node that `repeats`, as x does in x BETWEEN a AND b
    bool repeats;
    Position at;
    Text source;
    const char *word;
    Name name; // of a call too, if it has a qualifier or is quoted
    Nodes args;
    Type type;
    Value value;
    Query *query;
    const Modifiers *modifiers; // never NULL
};

// AT or BEFORE. `kind` is TIMESTAMP, OFFSET, STATEMENT, STREAM or VERSION.
typedef struct {
    bool before;
    const char *kind;
    Node *value;
    Position at;
} Point;

// @stage/path, or a URL.
typedef struct {
    const char *text;
    Position at;
} Location;

// The PATTERN of MATCH_RECOGNIZE.
typedef struct RowPattern {
    enum {
        PATTERN_SYMBOL,
        PATTERN_START,
        PATTERN_END,
        PATTERN_SEQUENCE,
        PATTERN_CHOICE,
        PATTERN_PERMUTATION,
        PATTERN_REPETITION,
        PATTERN_EXCLUSION
    } kind;
    int symbol;
    LIST(struct RowPattern *) parts;
    int least, most; // -1 for no most
    bool reluctant;
} RowPattern;

typedef struct {
    WindowSpec window; // its partition and order
    SelectItems measures, definitions;
    enum { ONE_ROW, ALL_ROWS, ALL_BUT_EMPTY, ALL_AND_UNMATCHED } output;
    enum { SKIP_PAST_LAST_ROW, SKIP_TO_NEXT_ROW, SKIP_TO_FIRST, SKIP_TO_LAST } skip;
    const char *skip_symbol;
    RowPattern *pattern;
    TextList symbols; // those in the pattern
} Recognition;

typedef enum {
    FROM_TABLE,
    FROM_PIPED,
    FROM_RECOGNIZE,
    FROM_STAGE,
    FROM_DIRECTORY,
    FROM_QUERY,
    FROM_FUNCTION,
    FROM_JOIN,
    FROM_PIVOT,
    FROM_UNPIVOT,
    FROM_SAMPLE,
    FROM_RESAMPLE,
} FromKind;
typedef enum { JOIN_INNER, JOIN_LEFT, JOIN_RIGHT, JOIN_FULL } JoinKind;

struct From {
    FromKind kind;
    Position at;
    const char *alias;
    TextList column_aliases;

    Name name; // FROM_TABLE
    Point *point, *end;
    bool changes, append_only;

    Location location;            // FROM_STAGE and FROM_DIRECTORY
    const char *format, *pattern; // FROM_STAGE
    const int *positions;         // the highest $n in the statement

    Query *query; // FROM_QUERY
    bool lateral;
    Node *call; // FROM_FUNCTION; the aggregate of FROM_PIVOT; the size of FROM_SAMPLE

    From *left, *right; // FROM_JOIN; `left` is also the input of the kinds after it
    JoinKind join;
    bool natural;
    bool comma;   // it is written as one
    bool chained; // `left` is the join before it, and is not in parentheses
    Node *on;
    TextList using;
    Node *closest; // the MATCH_CONDITION of ASOF JOIN

    int back; // FROM_PIPED: the n of $n
    Recognition *recognition;

    // FROM_RESAMPLE, whose time is `key_column` and whose step is `call`. `items` are its METADATA_COLUMNS.
    TextList partition;

    const char *key_column, *value_column; // FROM_PIVOT, with `query` for a subquery, and FROM_UNPIVOT
    SelectItems items;                     // empty for ANY
    Ordering order;
    Node *fallback; // DEFAULT ON NULL; the seed of FROM_SAMPLE
    bool include_nulls, by_rows;
};

typedef struct {
    const char *name;
    TextList columns;
    Query *query;
} Cte;

typedef enum { QUERY_SELECT, QUERY_VALUES, QUERY_UNION, QUERY_EXCEPT, QUERY_INTERSECT } QueryKind;

struct Query {
    QueryKind kind;
    Position at;
    LIST(Cte) with;
    Ordering order;
    Node *limit, *offset;

    bool distinct; // QUERY_SELECT, and the set operations without ALL
    SelectItems items;
    TextList into; // Snowflake Scripting's SELECT INTO
    From *from;
    Node *where, *having, *qualify;
    Node *start_with, *connect_by;
    NodeRows groups; // one set for a plain GROUP BY
    bool group_all;

    NodeRows rows;      // QUERY_VALUES
    LIST(Query *) arms; // the set operations. A UNION ALL of one arm is a query in parentheses.
    bool by_name;
};
