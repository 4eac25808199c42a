// Reads the rows of a REL_SOURCE. Only the operator's thread may call.
#pragma once

#include "sql/execute/operator.h"

typedef struct {
    Job *job;
    RowSource *source;
    RowCursor cursor;
    Rows *produced; // by a table function's last call
    Indexes places; // of the live columns among the source's
    Value *args, *row, *live;
    ChunkBuffer buffer; // for the caller to gather rows of the live columns in
} SourceReader;

void source_reader_open(SourceReader *reader, Executor *x, const Rel *rel, RowSource *source);
bool source_reader_produce(SourceReader *reader, Chunk args, int row); // calls the table function
Step source_reader_next(SourceReader *reader);                         // fills `live`
void source_reader_close(SourceReader *reader);
