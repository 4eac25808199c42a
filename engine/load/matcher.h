// Pairs a file's rows with a table's, by key or by whole row. It keeps 128-bit hashes, about 50 bytes for each row.
#pragma once

#include "store/table.h"

typedef struct {
    uint64_t key[2], row[2];
    int64_t number; // with a key: the line, and after pairing the row id to update. Without: how many are unpaired.
} MatchEntry;

typedef struct {
    Fields key_fields, row_fields;
    Indexes key_columns, row_columns;
    bool keyed;
    Arena arena;
    Value *values;
    Buffer bytes, entries, entry_of_row, states;
    uint32_t *slots;
    size_t slot_count, count, next;
} Matcher;

// Columns that the file leaves out and that are `computed` are not compared.
void matcher_start(Matcher *matcher, const Table *table, Indexes key, const char *omitted, const bool *computed);
void matcher_free(Matcher *matcher);
bool matcher_add(Matcher *matcher, const Value *row, int64_t line, Error *error); // refuses a repeated key

// Offers a row of the table. False if the file does not have it.
bool matcher_pair(Matcher *matcher, const Value *row, int64_t rid);

// What the file's nth row calls for, once all have been offered. Call it once for each, in order.
typedef enum { MATCH_INSERT, MATCH_UPDATE, MATCH_SAME } MatchState;
MatchState matcher_verdict(Matcher *matcher, int64_t index, int64_t *rid);
