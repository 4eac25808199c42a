// Makes and renews a table's column segments, on a worker. Any thread may call.
#pragma once

#include "session/firn.h"

void segmenter_ask(Firn *firn, int64_t table);
