// The formats of row files.
#pragma once

typedef enum { FORMAT_CSV, FORMAT_TSV, FORMAT_JSONL, FORMAT_TABLE } Format; // a table is only ever written
