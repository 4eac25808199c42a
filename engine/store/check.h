// Looks for damage in a store's catalog and tables. It only reads, and may run beside a mount. Any thread may call.
#pragma once

#include "base/error.h"

typedef void FaultVisitor(void *context, const char *fault);

// False if the store could not be read. Faults are only reported.
bool store_check(const char *directory, bool beside_mount, FaultVisitor *report, void *context,
                 bool *has_dynamic_tables, Error *error);
