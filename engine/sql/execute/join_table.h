// The right rows of a join, in memory, and the search for the partners of left rows among them.
// The job's thread fills the table. Then a helper may search it too, if join_table_is_plain().
#pragma once

#include "sql/execute/evaluator.h"
#include "sql/execute/key_table.h"
#include "sql/execute/range_index.h"

// A key that cannot be computed raises no error by itself, since the condition might never have come to it. Its row is
// compared with every row of the other side instead.
enum { KEY_FAILED = -2 };

// One side's keys for a chunk.
typedef struct {
    Selection usable;   // the rows that can match: their keys neither failed nor are NULL
    Chunk keys;         // of those
    const bool *failed; // by row; NULL if none did
} JoinKeys;

Evaluators join_key_evaluators(Operator *join, bool right); // one for each lookup
KeyTable join_key_table(Evaluator *keys);
bool join_keys(Evaluator *evaluator, const JoinLookup *lookup, Chunk chunk, JoinKeys *out);

// The rows with the same keys are a bucket. Those whose keys failed are one more, after all the others.
typedef struct {
    KeyTable keys;
    Buffer buckets;        // by row, while the table is filled
    int *starts, *members; // by bucket: where its rows are in `members`
    RangeIndex **sorted;   // by bucket, if the lookup has bounds
    bool *tried;           // to sort it
} JoinIndex;

typedef struct {
    Operator *join;
    Outputs columns; // that it keeps of the right side's
    Indexes places;
    ChunkBuffer rows; // for a left join, they end with one of NULLs
    int count;        // without that
    Evaluators keys;
    LIST(JoinIndex) indexes;
    bool any_failed;
    Arena arena;
} JoinTable;

JoinTable *join_table_new(Operator *join, Outputs columns);
bool join_table_add(JoinTable *table, Chunk right);
void join_table_finish(JoinTable *table);
void join_table_clear(JoinTable *table); // and frees its memory
size_t join_table_memory(const JoinTable *table);
bool join_table_is_plain(const JoinTable *table); // it has one lookup, with keys that were all known and no bounds

typedef struct {
    Operator *join;
    JoinTable *table;
    Evaluators keys;
    Arena arena;

    Chunk left;
    int **buckets; // by lookup and left row
    bool *matched; // by left row. The join sets it, and one that wants only a first match gets no more.
    bool unkeyed;  // some pairs are not known to have equal keys
    int row;       // the first that may have more partners
    int given;     // of its partners

    int lookup, next, end;
    enum { IN_BUCKET, IN_RANGE, IN_UNKEYED, IN_ALL } phase;
    RangeSearch range;
    int64_t *seen, serial; // by right row, if there are several lookups: the last left row that found it
} JoinSearch;

bool join_search_start(JoinSearch *search, Chunk left);
// Gives the next pairs that may match, in order of their left rows. They are made in the join's scratch arena.
void join_search_next(JoinSearch *search, Selection *lefts, Selection *rights);
void join_search_clear(JoinSearch *search); // when the table changes, and at the end
