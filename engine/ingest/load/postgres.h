// Values as PostgreSQL prints them, which is how wal2json sends them.
#pragma once

#include "ingest/load/datum.h"

// `type` is as format_type() names it, such as "numeric(10,2)[]", and is empty if the change does not say.
// `column` is TYPE_NULL for a column that the table is yet to gain. A VARCHAR column gets the text as it is.
bool postgres_decode(const Conversion *with, Text type, Text text, Type column, Datum *out);
