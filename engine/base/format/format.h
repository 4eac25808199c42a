// The formats of row files.
// It has no state, so any thread may call.
#pragma once

typedef enum { FORMAT_CSV, FORMAT_TSV, FORMAT_JSONL, FORMAT_TABLE } Format; // a table is only ever written
