// What `check` asks of a column segment.
#pragma once

#include "store/segment.h"

bool segment_agrees(const Catalog *catalog, const Table *table, const Piece *piece); // with the table's rows
